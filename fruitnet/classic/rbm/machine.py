"""The restricted Boltzmann machine, with binary units on both sides."""

from functools import partial
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..._util.advice import advised
from ..._util.checks import check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ...engine.randomness import generator, seeded
from ...functions.modes import random_key
from ...layers import Dense, Layer
from ..base import Estimator, Seed, draw_seed
from ..fitting import Stream, annealed, descend, steps_for
from ..inputs import check_schedule
from ..saving import Learnt
from ..scaling import working_type


class Machine(Layer):
    """An RBM's weights, and the visible units of its persistent chains if it has any."""

    buffers = ("chains",)

    def __init__(self, weight: Any, hidden_bias: Any, visible_bias: Any, chains: Any = None):
        self.up = Dense(weight, hidden_bias)
        self.visible_bias = jnp.asarray(visible_bias, jnp.float32)
        self.chains = chains

    def free_energy(self, v: Any) -> Any:
        """−log p(v), up to a constant, averaged over the batch."""
        return -(v.mean(0) * self.visible_bias).sum() - jax.nn.softplus(self.up(v)).sum() / len(v)

    def gibbs(self, v: Any, key: jax.Array, steps: int) -> tuple[Any, Any]:
        """Draw hidden units, then visible ones, `steps` times: those, and their probabilities."""

        def step(i: Any, state: Any) -> Any:
            first, second = jax.random.split(jax.random.fold_in(key, i))
            h = _coins(first, jax.nn.sigmoid(self.up(state[0])))
            p = jax.nn.sigmoid(
                jnp.matmul(h, self.up.weight, precision="highest") + self.visible_bias
            )
            return _coins(second, p), p

        return step(0, (v, v)) if steps == 1 else jax.lax.fori_loop(0, steps, step, (v, v))


@partial(jax.jit, static_argnums=3)  # so that it is traced once, and not at every fit
def _contrast(machine: Machine, v: Any, key: jax.Array, steps: int) -> tuple[Any, Any]:
    """The free energy of a batch less that of the machine's own draws, and those draws."""
    v, fixed = v.astype(jnp.float32), jax.lax.stop_gradient(machine)
    drawn = fixed.gibbs(v if fixed.chains is None else fixed.chains, key, steps)[0]
    return machine.free_energy(v) - machine.free_energy(drawn), drawn


def _coins(key: jax.Array, p: Any) -> Any:
    """1 with probability p. Random bits are slow to make, so each word serves two coins."""
    words = jax.random.bits(key, (len(p), (p.shape[1] + 1) // 2), jnp.uint32)
    halves = jnp.hstack([words >> 16, words & 0xFFFF])[:, : p.shape[1]]
    return (halves.astype(p.dtype) + 0.5 < p * 65536).astype(p.dtype)


@savable
class RBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A Bernoulli restricted Boltzmann machine, for values from 0 to 1.

    Each step lowers the free energy of a batch, and raises that of samples the machine draws for
    itself. `history_` holds the difference, which hovers near zero and need not fall.

    Args:
        n_components: The number of hidden units.
        k: Gibbs steps per draw, as in CD-k (Hinton, 2002).
        persistent: Whether draws go on from the last ones (Tieleman, 2008), or from the batch.
        clip: Whether values outside [0, 1] are moved to its nearer end, and not refused.
        rate: The highest rate of the default optimiser, Adam on a warm-up and a cosine. By
            default 0.01; less for a large machine's persistent chains, which must keep up.
        epochs: Passes over the data. By default 10, or more if that is under 1,000 steps.
        batch_size: Rows per step, and the number of persistent chains.
        opt: A rule or optax transformation in place of the default.
        random_state: Seeds the weights, shuffling and draws. By default it follows `fn.seed`.

    >>> rbm = RBM(4, random_state=0).fit([[1, 1, 0, 0], [0, 0, 1, 1]])
    >>> rbm.transform([[1, 1, 0, 0]]).shape, rbm.sample(3).shape
    ((1, 4), (3, 4))
    """

    learnt: ClassVar[Learnt] = {
        "components_": ("hidden", "features"),
        "intercept_hidden_": ("hidden",),
        "intercept_visible_": ("features",),
        "history_": None,
    }

    @advised
    def __init__(
        self,
        n_components: int = 256,
        *,
        k: int = 1,
        persistent: bool = False,
        clip: bool = False,
        rate: float | None = None,
        epochs: int | None = None,
        batch_size: int = 64,
        opt: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.k = k
        self.persistent = persistent
        self.clip = clip
        self.rate = rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.opt = opt
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table or a stack of images."""
        x = self._in_range(self._begin(X))
        check_schedule(self)
        check_count("n_components", self.n_components)
        check_count("k", self.k)
        usual = min(0.01, 0.048 / self.n_components**0.5) if self.persistent else 0.01
        rate = usual if self.rate is None else self.rate
        check_number("rate", rate)
        k, batch_size = int(self.k), self.batch_size or 64

        def loss(machine: Machine, v: Any) -> Any:
            contrast, drawn = _contrast(machine, v, random_key(), k)
            if machine.chains is not None:
                machine.chains = drawn
            return contrast

        steps = steps_for(self.epochs or 10, len(x), batch_size)
        steps = steps if self.epochs else max(steps, 1000)
        opt = annealed(rate, steps) if self.opt is None else self.opt
        with seeded(draw_seed(self.random_state)):
            machine = Machine(
                generator.normal(0, 0.01, (self.n_components, x.shape[1])),
                np.zeros(self.n_components),
                special.logit(x.mean(axis=0, dtype=float).clip(0.01, 0.99)),
                jnp.asarray(generator.choice(x, batch_size), "f4") if self.persistent else None,
            )
            self.history_ = descend(loss, machine, Stream(x, batch_size, steps), opt)
        self.components_ = np.array(machine.up.weight)
        self.intercept_hidden_ = np.array(machine.up.bias)
        self.intercept_visible_ = np.array(machine.visible_bias)
        return self

    def _in_range(self, x: np.ndarray) -> np.ndarray:
        low, high = float(x.min()), float(x.max())
        if low >= -1e-6 and high <= 1 + 1e-6:
            return x
        if self.clip:
            return x.clip(0, 1)
        raise ValueError(
            f"An RBM takes values from 0 to 1, but X runs from {low:g} to {high:g}. Scale it to "
            "[0, 1]: divide pixels by 255, or put MinMaxScaler(clip=True) before it."
        )

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def transform(self, X: Any) -> np.ndarray:
        """The features: each hidden unit's probability of being on."""
        x = self._in_range(self._read(X))
        weight, bias = self.components_.T.astype(working_type(x)), self.intercept_hidden_
        return by_chunks(lambda rows: special.expit(rows @ weight + bias), x, len(bias))

    def sample(
        self, count: int = 1, steps: int = 1000, *, binary: bool = True, random_state: Seed = None
    ) -> np.ndarray:
        """Draw samples, shaped as in training, by `steps` Gibbs steps from random units.

        With `binary=False` the last step gives probabilities, which make smoother pictures.
        """
        check_is_fitted(self)
        check_count("count", count)
        check_count("steps", steps)
        seed = draw_seed(self.random_state if random_state is None else random_state)
        first, rest = jax.random.split(jax.random.key(seed >> 1))
        machine = Machine(self.components_, self.intercept_hidden_, self.intercept_visible_)
        start = _coins(first, jnp.tile(jax.nn.sigmoid(machine.visible_bias), (count, 1)))
        units, probabilities = machine.gibbs(start, rest, steps)
        return np.array(units if binary else probabilities).reshape(count, *self.sample_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
