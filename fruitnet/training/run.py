"""A training run: what it has recorded, and where it stands."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(repr=False)
class History:
    """What `train` returns. `plots.history` draws it."""

    losses: list[float] = field(default_factory=list)  # one per step, from before its update
    epoch_ends: list[int] = field(default_factory=list)  # the steps taken by the end of each epoch
    validation_losses: list[float] = field(default_factory=list)
    validation_steps: list[int] = field(default_factory=list)  # when each was measured

    def __repr__(self) -> str:
        facts = [f"{len(self.losses):_} steps"]
        for name, values in ("loss", self.losses), ("validation loss", self.validation_losses):
            facts += [f"last {name} {value:.4g}" for value in values[-1:]]
        return f"History({', '.join(facts)})"


@dataclass
class Run:
    """What a callback is given. `epoch` and `step` count those completed."""

    model: Any
    opt: Any
    history: History = field(default_factory=History)
    stopped: bool = False
    memory: dict[str, Any] = field(default_factory=dict)  # for callbacks; a checkpoint saves it
    code: tuple[Any, ...] = ()  # the loss, the data and the callbacks
    leads: bool = True  # across hosts, true in only one process: the one that should write files

    @property
    def epoch(self) -> int:
        return len(self.history.epoch_ends)

    @property
    def step(self) -> int:
        return len(self.history.losses)

    @property
    def position(self) -> int:
        """The steps taken within the current epoch."""
        return self.step - sum(self.history.epoch_ends[-1:])

    def stop(self) -> None:
        """End training once the current callbacks have run."""
        self.stopped = True
