"""How many steps a network takes when the user gives no `epochs`. The numbers are rough choices."""

from ..fitting import FEWEST_ADAM_STEPS, steps_for
from ..sample_weights import epoch_length
from ..training_set import TrainingSet

_EPOCHS = 20
_FEWEST_STEPS = 2000  # twenty epochs of a small table would be too few steps
_WIDE = 1000  # features; beyond this, a dense layer learns in fewer and costlier steps
_FEWEST_EPOCHS = 2  # text is learnt in so few, and more only overfit it


def default_steps(data: TrainingSet, batch_size: int, is_users_chain: bool) -> int:
    """The steps in some epochs, but no fewer than a floor. Both fall for a wide table."""
    epochs: float = _EPOCHS
    fewest_steps = _FEWEST_STEPS
    feature_count = data.x.shape[1]
    # How a wide table affects a chain of the user's own is unknown.
    if feature_count > _WIDE and not is_users_chain:
        effective_share = data.effective_feature_count() / feature_count
        epochs = max(_EPOCHS * effective_share, _FEWEST_EPOCHS)
        narrowness = _WIDE / feature_count
        fewest_steps = max(int(_FEWEST_STEPS * narrowness**2), FEWEST_ADAM_STEPS)
    row_count = epoch_length(len(data.class_numbers), data.sample_weight)
    return max(steps_for(epochs, row_count, batch_size), fewest_steps)
