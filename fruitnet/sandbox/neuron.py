"""One neuron, whose weights are set by hand, and which picks out one class from the others."""

import jax
import jax.numpy as jnp
import numpy as np

import fruitnet as fn

from .experiment import Score
from .points import GRID, Points

REACH = 8  # the largest weight; on standardised inputs it makes a sharp edge
LANDSCAPE = 64  # weights tried along each side of the picture of the loss
_DOWNHILL_RATE = 1  # on standardised inputs this loss is too gently curved to be overshot
_DOWNHILL_STEPS = 20  # so that a press of the button makes a visible change


class Neuron:
    """σ(w₁a + w₂b + bias), which should give 1 for the class numbered `wanted`, and else 0."""

    def __init__(self, points: Points, wanted: int) -> None:
        self.points = points
        self.wanted = wanted
        rows = points.training_rows
        self.x = jnp.asarray(points.inputs(points.x[rows]))
        self.y = jnp.asarray(points.labels[rows, None] == wanted, float)
        self._grid = jnp.asarray(points.inputs(points.grid()))
        self.set(0, 0, 0)

    def set(self, w1: float, w2: float, bias: float) -> None:
        self.weights = (w1, w2, bias)
        self.model = fn.Dense([[float(w1), float(w2)]], [float(bias)], fn.σ)

    def score(self) -> Score:
        """The mean squared error and the accuracy, on the training rows."""
        output = self.model(self.x)
        is_right = (np.asarray(output) > 0.5) == np.asarray(self.y)
        return Score(float(fn.mse(output, self.y)), float(is_right.mean()))

    def response(self) -> np.ndarray:
        """The output in each cell of the grid."""
        return np.asarray(self.model(self._grid)).reshape(GRID, GRID)

    def landscape(self) -> np.ndarray:
        """The loss at the present bias, with a column for each w₁ and a row for each w₂."""
        _, _, bias = self.weights
        return np.asarray(_landscape(self.x, self.y, float(bias)))

    def go_downhill(self) -> None:
        """Take some steps of gradient descent, and round the weights as the sliders do."""
        data = [(self.x, self.y)]
        descent = fn.Descent(_DOWNHILL_RATE)
        fn.train(_loss, self.model, data, descent, epochs=_DOWNHILL_STEPS, progress=False)
        weights = np.concatenate([np.ravel(array) for array in fn.trainables(self.model)])
        weights = weights.clip(-REACH, REACH)
        self.set(*(round(weight, 2) for weight in weights.tolist()))


def _loss(model: fn.Dense, x: jax.Array, y: jax.Array) -> jax.Array:
    return fn.mse(model(x), y)


@jax.jit
def _landscape(x: jax.Array, y: jax.Array, bias: float) -> jax.Array:
    shares = (jnp.arange(LANDSCAPE) + 0.5) / LANDSCAPE  # the middle of each cell, from 0 to 1
    centres = (2 * shares - 1) * REACH
    w1, w2 = jnp.meshgrid(centres, centres)
    outputs = fn.σ(w1[..., None] * x[:, 0] + w2[..., None] * x[:, 1] + bias)
    return ((outputs - y[:, 0]) ** 2).mean(axis=-1)
