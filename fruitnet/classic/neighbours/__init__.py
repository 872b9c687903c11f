"""Exact nearest neighbours. Read the files in this order.

The method, as a textbook gives it:

1. `brute_force`: measure the distance to every point, and keep the k smallest.
2. `voting`: the k neighbours vote for a class.
3. `tree`: the vantage-point tree, which skips points that cannot be near.

What users call:

4. `classifier`, `selection` and `vptree`: `KNNClassifier`, `find_best_k` and `VPTree`.

Faster ways to the same answers, bit for bit:

5. `shortlist`: rough distances rule out most points, so brute force has few left to measure.
6. `index` chooses a way for each job, and gathers its `results`. `budget` tells it when compiling
   is worth the wait.
7. `compiled/`: loops for large jobs, which numba compiles. Nothing else imports numba.
"""
