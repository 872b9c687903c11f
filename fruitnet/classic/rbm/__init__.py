"""The restricted Boltzmann machine."""

from .machine import RBM

__all__ = ["RBM"]
