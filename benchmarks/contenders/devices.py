"""Putting each library on the device that the benchmark was asked to use."""

import os


def _is_cuda():
    return os.environ["JAX_PLATFORMS"] == "cuda"


def for_fruitnet(data):
    import fruitnet as fn

    return fn.gpu(data) if _is_cuda() else data


def pytorch_device():
    import torch

    torch.backends.cudnn.allow_tf32 = False  # full float32, as the others compute
    torch.backends.cudnn.benchmark = True  # tries each algorithm, as XLA does
    return "cuda" if _is_cuda() else "cpu"
