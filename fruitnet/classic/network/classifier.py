"""A neural network as a scikit-learn classifier."""

import copy
import itertools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse, special

from ..._util.advice import advised
from ..._util.arrays import origin, power_of_two
from ..._util.checks import check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ...engine.randomness import seeded
from ...functions.activations import relu
from ...functions.losses import logitcrossentropy
from ...layers import Chain, Dense, Dropout, Layer, Scale, flatten, trainables
from ...storage.decoding import NeedsCode, decode
from ...storage.encoding import encode
from ..base import Seed, draw_seed
from ..entries import Entries, call_on_entries, entries_of, reads_entries
from ..fitting import annealed, descend, labelled_stream, steps_for
from ..inputs import Table, check_schedule
from ..linear.convex import per_class
from ..saving import Learnt, check_shape
from ..scaling import affordable_centre, as_dense, centre_and_spread, standardised
from ..weighted import TrainingSet, WeightedClassifier
from ..weights import ClassWeight, epoch_length

_EPOCHS = 20
_STEPS = 2000  # the default for a small table, of which twenty epochs would be too few steps
_FEWEST_STEPS = 100  # Adam's averages need about so many to settle
_WIDE = 1000  # features; beyond this, a dense layer learns in fewer and costlier steps
_FEWEST_EPOCHS = 2  # text is learnt in so few, and more only teach it by heart
_BATCH_SIZE = 128  # small enough for many steps an epoch, large enough for fast matrix products
_LAYER_WIDTH = 1024  # numbers a row to allow for the hidden layers, however few the features
# A prediction within both of these costs about as much as one of two rows.
_CHEAP_ROWS = 256
_CHEAP_CELLS = 1 << 18
_ENTRIES_AT_ONCE = 1 << 17  # each meets a column of weights: 64 MB for 128 hidden units
_LEAST_ENTRIES = 64  # a row counts as so many or more, since its hidden layers take memory too


@savable
class NeuralClassifier(WeightedClassifier):
    """A network trained on the cross-entropy; by default, of two layers.

    `model_` is the trained `Chain`. It takes samples as `fit` got them, so it starts with a
    `Scale` layer if they were standardised. `model_[:-1]` gives the last hidden layer.

    Args:
        layers: A hidden size, a list of them, or any `Chain` with one output per class. A chain
            is copied, and each fit starts from its weights. It may end in softmax or not.
        act: The activation after each hidden size.
        dropout: The share of each hidden size that is dropped in training.
        l2: Adds ½·l2·‖weights‖² to the mean loss. Biases are left out.
        class_weight: A dict from labels to weights, or "balanced" to give each class an equal
            share of the loss. It multiplies the `sample_weight` given to `fit`.
        rate: The highest rate of the default optimiser, Adam on a warm-up and a cosine.
        epochs: Passes over the data. By default 20, or more if that is under 2,000 steps; that
            floor falls to 100 as hidden sizes meet 1,000 to 4,500 features. The 20 falls too,
            as far as 2, on a wide table that is nearly all zeros, such as word counts.
        batch_size: Rows per step.
        opt: A rule or optax transformation in place of the default.
        standardise: Whether to centre and scale each column, or each image channel, first.
        random_state: Seeds the weights, shuffling and dropout. By default it follows `fn.seed`.

    >>> x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> NeuralClassifier(8, random_state=0).fit(x, y).predict(x).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    learnt: ClassVar[Learnt] = dict.fromkeys(
        ["classes_", "centre_", "spread_", "model_", "history_"]
    )
    centre_: Any  # None without `standardise`
    spread_: Any

    @advised
    def __init__(
        self,
        layers: int | Sequence[int] | Layer = 128,
        *,
        act: Callable[..., Any] = relu,
        dropout: float = 0.0,
        l2: float = 1e-4,
        class_weight: ClassWeight = None,
        rate: float = 3e-3,
        epochs: int | None = None,
        batch_size: int = _BATCH_SIZE,
        opt: Any = None,
        standardise: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.layers = layers
        self.act = act
        self.dropout = dropout
        self.l2 = l2
        self.class_weight = class_weight
        self.rate = rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.opt = opt
        self.standardise = standardise
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from samples and their labels. A row of weight 2 counts as two rows.

        The samples may be a table, a sparse matrix or a stack of images.
        """
        data = self._training_set(X, y, sample_weight)
        check_schedule(self)
        check_number("l2", self.l2, zero=True)
        check_number("rate", self.rate)
        check_number("dropout", self.dropout, zero=True)
        self.centre_, self.spread_ = self._scaling(data) if self.standardise else (None, None)
        l2 = float(self.l2)
        classes = len(self.classes_)
        x, offset = self._inputs_and_offset(data.x)

        def loss(network: Chain, x: Any, y: Any) -> Any:
            penalty = sum((w**2).sum() for w in trainables(network) if w.ndim > 1) if l2 else 0
            is_sparse = isinstance(x, Entries)
            output = call_on_entries(network, x, len(y), offset) if is_sparse else network(x)
            scores = class_scores(output, classes)
            return logitcrossentropy(scores, jax.nn.one_hot(y, classes)) + l2 / 2 * penalty

        batch_size = self.batch_size or _BATCH_SIZE
        steps = self._steps(data, batch_size)
        opt = annealed(self.rate, steps) if self.opt is None else self.opt
        stream = labelled_stream(x, data.codes, batch_size, steps, data.sample_weight)
        with seeded(draw_seed(self.random_state)):
            network = self._network()
            self.history_ = descend(loss, network, stream, opt)
        self.model_ = self._with_scale(network) if self.standardise else network
        return self

    def _steps(self, data: TrainingSet, batch_size: int) -> int:
        count = epoch_length(len(data.codes), data.sample_weight)
        if self.epochs:
            return steps_for(self.epochs, count, batch_size)
        if isinstance(self.layers, Layer):  # what width does to a user's own chain is unknown
            return max(steps_for(_EPOCHS, count, batch_size), _STEPS)
        width = self.n_features_in_
        fewest = int(np.clip(_STEPS * (_WIDE / width) ** 2, _FEWEST_STEPS, _STEPS))
        share_in_play = self._features_in_play(data) / width
        epochs = max(_EPOCHS * share_in_play, _FEWEST_EPOCHS)
        return max(steps_for(epochs, count, batch_size), fewest)

    def _channels(self) -> int:
        """How many centres there are: one for each column, or for each channel of images."""
        is_grey_image = len(self.sample_shape_) == 2
        return 1 if is_grey_image else self.sample_shape_[-1]

    def _scaling(self, data: TrainingSet) -> tuple[Any, Any]:
        """The centre and spread of each column, or of each channel of images."""
        pixel_weight = data.sample_weight
        if pixel_weight is not None:
            pixel_weight = pixel_weight.repeat(self.n_features_in_ // self._channels())
        return centre_and_spread(data.x.reshape(-1, self._channels()), pixel_weight)

    def _with_scale(self, network: Chain) -> Chain:
        scale = Scale(1 / self.spread_, -self.centre_ / self.spread_)
        named = {name: layer for name, layer in network.parts() if name}
        return Chain(standardised=scale, **named) if named else Chain(scale, *network)

    def _inputs(self, x: Table) -> Table:
        if self.centre_ is not None:
            x = standardised(x.reshape(-1, len(self.centre_)), self.centre_, self.spread_)
        return x.reshape(-1, *self.sample_shape_)

    def _inputs_and_offset(self, x: Table) -> tuple[Table, jax.Array | None]:
        """The inputs. Those of a sparse table stay sparse, and lack an offset for each feature."""
        if not sparse.issparse(x):
            return self._inputs(x), None
        if self.centre_ is None:
            return x, jnp.zeros(self.n_features_in_)
        centre = affordable_centre(x, self.centre_)
        offset = (centre - self.centre_) / self.spread_
        return standardised(x, centre, self.spread_), jnp.asarray(offset, jnp.float32)

    def _network(self) -> Chain:
        if isinstance(self.layers, Layer):
            network = copy.deepcopy(self.layers)
            return network if type(network) is Chain else Chain(network)
        hidden = np.atleast_1d(np.array(self.layers, object)).tolist()
        for size in hidden:
            check_count("layers, unless it is a Chain,", size)
        layers: list[Any] = [flatten] if len(self.sample_shape_) > 1 else []
        sizes = [self.n_features_in_, *hidden]
        for n_in, n_out in itertools.pairwise(sizes):
            layers += [Dense(n_in, n_out, self.act)]
            layers += [Dropout(self.dropout)] if self.dropout else []
        return Chain(*layers, Dense(sizes[-1], len(self.classes_)))

    def _trained_network(self) -> Chain:
        """`model_` without its float32 `Scale` layer, which would lose a large offset's digits."""
        return self.model_ if self.centre_ is None else self.model_[1:]

    def _scores(self, x: Table) -> np.ndarray:
        is_table = len(self.sample_shape_) == 1
        if sparse.issparse(x) and is_table and reads_entries(self._trained_network(), x.shape[1]):
            return self._sparse_scores(x)
        return self._dense_scores(x)

    def _dense_scores(self, x: Table) -> np.ndarray:
        """Each batch size compiles, so the rows are padded to one of a few."""
        network = self._trained_network()
        count, features = x.shape
        width = power_of_two(max(features, _LAYER_WIDTH))
        fewest_rows = min(_CHEAP_ROWS, _CHEAP_CELLS // width) if count > 1 else 1

        def scores(rows: Table) -> np.ndarray:
            inputs = self._inputs(as_dense(rows))
            size = max(power_of_two(len(inputs)), fewest_rows)
            padded = inputs.take(np.arange(size), axis=0, mode="clip")
            return np.asarray(class_scores(network(padded), len(self.classes_)))[: len(inputs)]

        return by_chunks(scores, x, width)

    def _sparse_scores(self, x: sparse.csr_array) -> np.ndarray:
        """As `_dense_scores`, but the first layer reads only the entries."""
        network = self._trained_network()
        inputs, offset = self._inputs_and_offset(x)

        def scores(rows: sparse.csr_array) -> np.ndarray:
            count = rows.shape[0]
            size = power_of_two(max(count, _CHEAP_ROWS))
            output = call_on_entries(network, entries_of(rows), size, offset)
            return np.asarray(class_scores(output, len(self.classes_)))[:count]

        return by_chunks(scores, inputs, _LEAST_ENTRIES, _ENTRIES_AT_ONCE)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return special.softmax(self._checked(self._scores, X).astype(float), axis=1)

    def saved_state(self) -> dict[str, Any]:
        """The state for `save`, which must not write a classifier that `load` cannot build."""
        try:
            decode(*encode(self.layers))
        except NeedsCode as error:
            raise TypeError(
                f"This NeuralClassifier uses your own {error}, and a file never holds code. Save "
                "its model_ and classes_, and later fill a network like it with loadmodel."
            ) from None
        return super().saved_state()

    def _check_restored(self) -> None:
        if not isinstance(self.model_, Chain):
            raise ValueError("model_ is not a Chain")
        if self.centre_ is not None:
            check_shape("centre_", self.centre_, (self._channels(),))
            check_shape("spread_", self.spread_, (self._channels(),))
        # This follows the shapes through the layers, and neither computes nor allocates.
        sample = jax.ShapeDtypeStruct((1, *self.sample_shape_), jnp.float32)
        network = self._trained_network()
        jax.eval_shape(lambda x: class_scores(network(x), len(self.classes_)), sample)


def class_scores(output: Any, classes: int) -> Any:
    """One raw score per class, from a network that ends in scores, softmax or a single sigmoid."""
    is_single = output.shape[1:] == (1,) and classes == 2
    if output.shape[1:] != (classes,) and not is_single:
        raise ValueError(
            f"y has {classes} classes, but the network's output for one sample has shape "
            f"{output.shape[1:]}. End it with a Dense layer of {classes} outputs."
        )
    if origin(output) == "softmax":
        return jnp.log(output + 1e-30)
    if origin(output) == "sigmoid":
        return jnp.log((jnp.hstack([1 - output, output]) if is_single else output) + 1e-7)
    return per_class(output)
