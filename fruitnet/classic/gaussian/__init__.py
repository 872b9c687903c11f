"""Gaussian process classification. Read the files in this order.

The method, as in Rasmussen and Williams (2006), §3.5:

1. `laplace`: Newton's method finds the most probable scores, and a Gaussian around them stands in
   for the posterior.
2. `kernels`: the prior covariance between the scores of two points.
3. `cholesky`: the linear algebra of a Newton step and of a prediction, done exactly.
4. `sampling`: probabilities from uncertain scores.
5. `classifier`: `GPClassifier`, which puts these together.

For speed and memory:

6. `conjugate`: Newton steps by conjugate gradients, which need no factorisation.
7. `solvers`: the choice between the two, and what fits in memory.
"""
