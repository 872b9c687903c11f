"""Principal component analysis. Read the files in this order.

1. `axes`: the method as a textbook gives it. The axes are eigenvectors of the covariance matrix.
2. `transformer`: `PCA`, the estimator that projects samples onto them.
3. `solvers`: what is done instead for a wide table, and when rounding could pass for an axis.
4. `moments`: the covariance of a large table, without a centred copy of it.
"""

from .transformer import PCA

__all__ = ["PCA"]
