"""What the learner can choose."""

from dataclasses import dataclass

# These are fruitnet's own names, which the page and the script show as they are.
ACTIVATIONS = ("tanh", "relu", "sigmoid", "leakyrelu", "gelu", "identity")
LOSSES = ("crossentropy", "mse", "mae", "focal_loss")
OPTIMISERS = ("Adam", "Descent", "Momentum", "RMSProp")

RATES = (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100)  # too slow to far too fast
BATCH_SIZES = (1, 4, 16, 32, 64, 128, 512)
DECAYS = (0, 0.0001, 0.001, 0.01, 0.1)

# A larger network's diagram would not be legible on a projector.
MOST_LAYERS = 5
MOST_NEURONS = 8


@dataclass(frozen=True)
class Design:
    """The settings that cannot change without starting again."""

    noise: float = 0.1  # as a share of each column's standard deviation
    inputs: tuple[str, ...] = ("a", "b")
    hidden: tuple[int, ...] = (8, 8)
    activation: str = "tanh"
    seed: int = 0


@dataclass(frozen=True)
class Method:
    """The settings that may change in the middle of a run."""

    loss: str = "crossentropy"
    optimiser: str = "Adam"
    rate: float = 0.03
    decay: float = 0
    batch_size: int = 32

    def shares_state_with(self, earlier: Method) -> bool:
        """Whether the optimiser can keep its momentum, since at most its rate has changed."""
        return self.optimiser == earlier.optimiser and self.decay == earlier.decay
