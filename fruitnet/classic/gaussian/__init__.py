"""Gaussian process classification.

The `classifier` builds a matrix from one of the `kernels`, and `laplace` finds the most probable
scores under it. Each Newton step solves a system, by `cholesky` or by `conjugate` gradients.
Probabilities come from `sampling` around those scores.
"""
