"""The published MNIST and CIFAR-10 results, each from raw data to its test error.

The settings of a run with `published` are those of https://github.com/yell/mnist-challenge. The
others were chosen on validation images.
"""

from .catalogue import RECIPES, Recipe, Result, reproduce

__all__ = ["RECIPES", "Recipe", "Result", "reproduce"]
