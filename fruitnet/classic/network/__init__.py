"""A neural network as a scikit-learn classifier."""

from .classifier import NeuralClassifier

__all__ = ["NeuralClassifier"]
