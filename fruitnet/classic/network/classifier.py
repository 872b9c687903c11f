"""The network of `model.py` as a scikit-learn estimator."""

import copy
from collections.abc import Sequence
from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from ..._util.advice import advised
from ..._util.checks import check_count, check_number
from ..._util.registry import savable
from ...engine.randomness import seeded
from ...functions.activations import relu
from ...layers import Chain, Layer, Scale
from ...optimisers.state import Optimiser
from ...storage.decoding import NeedsCode, decode
from ...storage.encoding import encode
from ..base import Seed, draw_seed
from ..fitting import annealed, descend, steps_for
from ..inputs import Matrix, MatrixLike, check_schedule
from ..sample_weights import ClassWeight, epoch_length
from ..saving import Learnt, State, check_shape
from ..scaling import as_dense, centre_and_spread, centre_that_keeps_sparse, standardised
from ..sparse_batches import starts_with_dense
from ..streams import labelled_stream
from ..training_set import TrainingSet, WeightedClassifier
from .model import Activation, class_scores, multilayer_perceptron, objective_for
from .prediction import dense_scores, sparse_scores
from .training_length import default_steps

_BATCH_SIZE = 128  # small enough for many steps an epoch, large enough for fast matrix products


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
        epochs: Passes over the data. By default 20, or as many as make 2,000 steps if that is
            more. Unless `layers` is a chain, a table of over 1,000 features gets fewer: as few as
            100 steps, and as few as 2 passes if it is nearly all zeros, as word counts are.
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
    centre_: np.ndarray | None  # both are None without `standardise`
    spread_: np.ndarray | None

    @advised
    def __init__(
        self,
        layers: int | Sequence[int] | Layer = 128,
        *,
        act: Activation = relu,
        dropout: float = 0.0,
        l2: float = 1e-4,
        class_weight: ClassWeight = None,
        rate: float = 3e-3,
        epochs: int | None = None,
        batch_size: int = _BATCH_SIZE,
        opt: Optimiser | None = None,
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

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from samples and their labels. A row of weight 2 counts as two rows.

        The samples may be a table, a sparse matrix or a stack of images.
        """
        data = self._training_set(X, y, sample_weight)
        self._check_settings()
        self._learn_scaling(data)
        if sparse.issparse(data.x):
            x, offset = self._sparse_inputs(data.x)
        else:
            x = self._dense_inputs(data.x)
            offset = None

        batch_size = _BATCH_SIZE if self.batch_size is None else self.batch_size
        steps = self._steps(data, batch_size)
        stream = labelled_stream(x, data.class_numbers, batch_size, steps, data.sample_weight)
        objective = objective_for(len(self.classes_), float(self.l2), offset)
        opt = annealed(self.rate, steps) if self.opt is None else self.opt
        with seeded(draw_seed(self.random_state)):
            network = self._new_network()
            self.history_ = descend(objective, network, stream, opt)
        self.model_ = self._with_scale_layer(network)
        return self

    def _check_settings(self) -> None:
        check_schedule(self)
        check_number("l2", self.l2, zero=True)
        check_number("rate", self.rate)
        check_number("dropout", self.dropout, zero=True)

    def _new_network(self) -> Chain:
        if isinstance(self.layers, Layer):
            network = copy.deepcopy(self.layers)
            return network if type(network) is Chain else Chain(network)
        hidden_sizes = np.array(self.layers, object, ndmin=1).tolist()  # one size, or several
        for size in hidden_sizes:
            check_count("layers, unless it is a Chain,", size)
        return multilayer_perceptron(
            self.sample_shape_, hidden_sizes, len(self.classes_), self.act, self.dropout
        )

    def _steps(self, data: TrainingSet, batch_size: int) -> int:
        if self.epochs is None:
            return default_steps(data, batch_size, is_users_chain=isinstance(self.layers, Layer))
        row_count = epoch_length(len(data.class_numbers), data.sample_weight)
        return steps_for(self.epochs, row_count, batch_size)

    # Standardising

    def _channel_count(self) -> int:
        """How many centres there are: one for each column, or for each channel of images."""
        is_grey_image = len(self.sample_shape_) == 2
        return 1 if is_grey_image else self.sample_shape_[-1]

    def _learn_scaling(self, data: TrainingSet) -> None:
        if not self.standardise:
            self.centre_ = None
            self.spread_ = None
            return
        # Each pixel becomes a row of channels. A row of a table counts as a single pixel.
        pixels = data.x.reshape(-1, self._channel_count())
        pixel_weights = None
        if data.sample_weight is not None:
            pixels_per_sample = self.n_features_in_ // self._channel_count()
            pixel_weights = data.sample_weight.repeat(pixels_per_sample)
        self.centre_, self.spread_ = centre_and_spread(pixels, pixel_weights)

    def _dense_inputs(self, x: Matrix) -> np.ndarray:
        """What the network takes: the rows standardised, and in the shape of the samples."""
        inputs = as_dense(x)
        if self.centre_ is not None and self.spread_ is not None:
            pixels = inputs.reshape(-1, self._channel_count())
            inputs = standardised(pixels, self.centre_, self.spread_)
        return inputs.reshape(-1, *self.sample_shape_)

    def _sparse_inputs(self, x: sparse.csr_array) -> tuple[sparse.csr_array, jax.Array]:
        """A sparse table and an offset for each feature, whose sum is the standardised table."""
        if self.centre_ is None or self.spread_ is None:
            return x, jnp.zeros(self.n_features_in_)
        centre = centre_that_keeps_sparse(x, self.centre_)
        offset = (centre - self.centre_) / self.spread_
        return standardised(x, centre, self.spread_), jnp.asarray(offset, jnp.float32)

    def _with_scale_layer(self, network: Chain) -> Chain:
        """The network for raw samples: it standardises them itself, if the fit did."""
        if self.centre_ is None or self.spread_ is None:
            return network
        scale = Scale(1 / self.spread_, -self.centre_ / self.spread_)
        named_layers = {name: layer for name, layer in network.parts() if name}
        if named_layers:
            return Chain(standardised=scale, **named_layers)
        return Chain(scale, *network)

    def _without_scale_layer(self) -> Chain:
        """`model_` without its float32 `Scale` layer, which would lose a large offset's digits."""
        return self.model_ if self.centre_ is None else self.model_[1:]

    # Predicting

    def _scores(self, x: Matrix) -> np.ndarray:
        network = self._without_scale_layer()
        class_count = len(self.classes_)
        is_table = len(self.sample_shape_) == 1
        if sparse.issparse(x) and is_table and starts_with_dense(network, x.shape[1]):
            inputs, offset = self._sparse_inputs(x)
            return sparse_scores(network, inputs, offset, class_count)
        return dense_scores(network, x, self._dense_inputs, class_count)

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        scores = self._checked(self._scores, X)
        return special.softmax(scores.astype(float), axis=1)

    # Saving

    def saved_state(self) -> State:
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
            check_shape("centre_", self.centre_, (self._channel_count(),))
            check_shape("spread_", self.spread_, (self._channel_count(),))
        # This follows the shapes through the layers, and neither computes nor allocates.
        sample = jax.ShapeDtypeStruct((1, *self.sample_shape_), jnp.float32)
        network = self._without_scale_layer()
        jax.eval_shape(lambda x: class_scores(network(x), len(self.classes_)), sample)
