"""The published MNIST and CIFAR-10 results, each from raw data to its test error."""

from .catalogue import RECIPES, Recipe, Result, reproduce

__all__ = ["RECIPES", "Recipe", "Result", "reproduce"]
