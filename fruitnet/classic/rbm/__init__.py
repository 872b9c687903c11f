"""The restricted Boltzmann machine. Read the files in this order.

1. `model`: the method as a textbook gives it. Free energy, Gibbs sampling, contrastive divergence.
2. `machine`: `RBM`, the estimator that trains one and uses it.
3. `coins`: a faster way to draw binary units.
"""

from .machine import RBM

__all__ = ["RBM"]
