"""Principal component analysis."""

from .transformer import PCA

__all__ = ["PCA"]
