"""`RBM`: the restricted Boltzmann machine as a scikit-learn transformer."""

import math
from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from ..._util.advice import advised
from ..._util.checks import check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ...engine.randomness import generator, seeded
from ...functions.modes import random_key
from ...optimisers.state import Optimiser
from ..base import Estimator, Seed, draw_seed
from ..fitting import annealed, descend, steps_for
from ..inputs import MatrixLike, check_schedule
from ..saving import Learnt
from ..scaling import working_type
from ..streams import Stream
from .coins import flip_coins
from .model import Machine, contrastive_divergence

# The defaults are rough choices.
_RATE = 0.01
_PERSISTENT_RATE = 0.048  # divided by √(hidden units), which gives 0.003 for the default 256
_BATCH_SIZE = 64
_EPOCHS = 10
_FEWEST_STEPS = 1000

_INITIAL_SPREAD = 0.01  # of the weights; small, so that no hidden unit starts stuck on or off
_LEAST_SHARE = 0.01  # a unit that is never on, or never off, would start with an infinite bias
_ROUNDING = 1e-6  # how far outside [0, 1] a value may be without counting as outside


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
        batch_size: int = _BATCH_SIZE,
        opt: Optimiser | None = None,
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

    def fit(self, X: MatrixLike, y: ArrayLike | None = None) -> Self:
        """Learn from a table or a stack of images."""
        x = self._in_range(self._begin(X))
        check_schedule(self)
        check_count("n_components", self.n_components)
        check_count("k", self.k)
        rate = self._default_rate() if self.rate is None else self.rate
        check_number("rate", rate)
        gibbs_steps = int(self.k)

        def loss(machine: Machine, batch: jax.Array) -> jax.Array:
            difference, draws = contrastive_divergence(machine, batch, random_key(), gibbs_steps)
            if machine.chains is not None:
                machine.chains = draws
            return difference

        batch_size = _BATCH_SIZE if self.batch_size is None else self.batch_size
        if self.epochs is None:
            steps = max(steps_for(_EPOCHS, len(x), batch_size), _FEWEST_STEPS)
        else:
            steps = steps_for(self.epochs, len(x), batch_size)
        opt = annealed(rate, steps) if self.opt is None else self.opt
        with seeded(draw_seed(self.random_state)):
            machine = self._initial_machine(x, batch_size)
            self.history_ = descend(loss, machine, Stream(x, batch_size, steps), opt)
        self.components_ = np.array(machine.to_hidden.weight)
        self.intercept_hidden_ = np.array(machine.to_hidden.bias)
        self.intercept_visible_ = np.array(machine.visible_bias)
        return self

    def _default_rate(self) -> float:
        """Persistent chains must keep up with the changing weights, so they need a lower rate."""
        if self.persistent:
            return min(_RATE, _PERSISTENT_RATE / math.sqrt(self.n_components))
        return _RATE

    def _initial_machine(self, x: np.ndarray, batch_size: int) -> Machine:
        """Small random weights, and biases that turn each visible unit on as often as in `x`."""
        weight = generator.normal(0, _INITIAL_SPREAD, (self.n_components, x.shape[1]))
        share_on = x.mean(axis=0, dtype=float).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        machine = Machine(weight, np.zeros(self.n_components), special.logit(share_on))
        if self.persistent:
            machine.chains = jnp.asarray(generator.choice(x, batch_size), jnp.float32)
        return machine

    def _in_range(self, x: np.ndarray) -> np.ndarray:
        """`x`, once it is known to lie from 0 to 1, or has been clipped to that."""
        low = float(x.min())
        high = float(x.max())
        if low >= -_ROUNDING and high <= 1 + _ROUNDING:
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

    def transform(self, X: MatrixLike) -> np.ndarray:
        """The features: each hidden unit's probability of being on."""
        x = self._in_range(self._read(X))
        weight = self.components_.T.astype(working_type(x))
        bias = self.intercept_hidden_
        return by_chunks(lambda rows: special.expit(rows @ weight + bias), x, len(bias))

    def sample(
        self, count: int = 1, steps: int = 1000, *, binary: bool = True, random_state: Seed = None
    ) -> np.ndarray:
        """Draw samples, shaped as in training, by `steps` Gibbs steps from random units.

        With `binary=False` the last step gives probabilities, which make smoother pictures.
        """
        self._check_fitted()
        check_count("count", count)
        check_count("steps", steps)
        seed = draw_seed(self.random_state if random_state is None else random_state)
        key = jax.random.key(seed // 2)  # halved to fit a signed 32-bit integer
        start_key, gibbs_key = jax.random.split(key)
        machine = Machine(self.components_, self.intercept_hidden_, self.intercept_visible_)
        start_probabilities = jnp.tile(jax.nn.sigmoid(machine.visible_bias), (count, 1))
        start = flip_coins(start_key, start_probabilities)
        units, probabilities = machine.gibbs(start, gibbs_key, steps)
        samples = np.array(units if binary else probabilities)
        return samples.reshape(count, *self.sample_shape_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
