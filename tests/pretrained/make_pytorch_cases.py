"""Writes pytorch-cases.npz, with PyTorch's weights, input and output for each of `MODULES`.

Run it where PyTorch is installed. The tests need only its file.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn


class Attention(nn.Module):
    def __init__(self, **sizes):
        super().__init__()
        self.token = nn.Parameter(torch.zeros(1, 1, 4))
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True, **sizes)

    def forward(self, x):
        keys = x[..., : self.attention.kdim]
        return self.attention(x + self.token, keys, keys)[0]


def images(*sides):
    return torch.randn(2, 2, *sides)


torch.manual_seed(0)
SEQUENCES = torch.randn(2, 5, 4)
MODULES = {
    "dense": (
        nn.Sequential(*[part for _ in range(6) for part in (nn.Linear(4, 4), nn.Tanh())]),
        torch.randn(3, 4),
    ),
    "flattened": (
        nn.Sequential(
            nn.Conv2d(2, 3, (3, 2)), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2),
            nn.Flatten(), nn.BatchNorm1d(18), nn.Linear(18, 6), nn.Linear(6, 2),
        ),
        images(6, 7),
    ),
    "grouped": (
        nn.Sequential(
            nn.Conv1d(2, 4, 3, stride=2, padding=1, groups=2, bias=False), nn.GroupNorm(2, 4),
            nn.ConvTranspose1d(4, 6, 3, stride=2, groups=2), nn.InstanceNorm1d(6, affine=True),
        ),
        images(7),
    ),
    "transposed": (nn.ConvTranspose2d(2, 3, (4, 3), stride=2, padding=1), images(3, 4)),
    "shuffled": (nn.Sequential(nn.Conv2d(2, 8, 1), nn.PixelShuffle(2)), images(3, 4)),
    "embedding": (nn.Sequential(nn.Embedding(7, 4), nn.LayerNorm(4)), torch.tensor([[1, 6, 0]])),
    "rnn": (nn.RNN(4, 3, batch_first=True), SEQUENCES),
    "gru": (nn.GRU(4, 4, num_layers=2, batch_first=True), SEQUENCES),
    "lstm": (nn.LSTM(4, 2, num_layers=2, bidirectional=True, batch_first=True), SEQUENCES),
    "cell": (nn.LSTMCell(4, 3), torch.randn(2, 4)),
    "attention": (Attention(), SEQUENCES),
    "narrow_keys": (Attention(kdim=3, vdim=3), SEQUENCES),
}  # fmt: skip


def channels_last(name, array):
    has_channels = name in ("flattened", "grouped", "transposed", "shuffled")
    return np.moveaxis(array, 1, -1) if has_channels else array


arrays = {}
for name, (module, x) in MODULES.items():
    for role, tensor in module.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5 if role.endswith("running_var") else -1, 1)
        arrays[f"{name}/weights/{role}"] = tensor.numpy()
    y = module.eval()(x)
    y = y[0] if isinstance(y, tuple) else y
    arrays[f"{name}/x"] = channels_last(name, x.numpy())
    arrays[f"{name}/y"] = channels_last(name, y.detach().numpy())
np.savez_compressed(Path(__file__).with_name("pytorch-cases.npz"), **arrays)
