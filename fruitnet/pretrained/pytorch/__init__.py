"""Filling a model with PyTorch's weights. `filling.py` has the steps, and the others one each."""
