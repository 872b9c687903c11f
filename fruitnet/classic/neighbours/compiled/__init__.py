"""Compiled loops for large jobs. Importing any of these files loads numba.

They give the answers of `brute_force` and `tree` in the folder above, bit for bit.

1. `distances`: the exact distance between two rows.
2. `heap`: each query's k best points so far.
3. `tree`: the vantage-point tree, which is fastest with few features.
4. `scan`: a pass over all the points. It measures only those that `projection` cannot rule out.
5. `gpu`: the same filter on a GPU.
6. `plan`: estimates which of these is fastest for a job.
7. `compiling` and `intrinsics`: what the loops need from numba.
"""
