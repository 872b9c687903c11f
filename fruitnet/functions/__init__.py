"""Flux's functions: activations, losses, initialisers, labels, batches and splits."""
