"""What a column means: the decision that a trained model remembers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .._util.registry import savable

Kind = Literal["number", "truth", "date", "duration", "text", "unknown"]

# A bare number may stand for a percentage or a duration, as it does inside a spreadsheet. Above
# this many times the largest value otherwise seen, it is more likely to be on another scale.
PLAUSIBLE_GROWTH = 3


@savable
@dataclass(frozen=True)
class Meaning:
    """How a column was read. A model keeps it, and reads new rows in the same way.

    A field is None where the column gave no reason to decide it.
    """

    kind: Kind
    largest: float = 0.0  # the largest magnitude among the values

    # Numbers
    units: tuple[str, ...] = ()  # all that were seen; the values are in the first
    decimal: str | None = None
    separator: str = ""  # between the file's cells, if it was a text file

    # Dates
    day_first: bool | None = None
    first_year: int | None = None  # two-digit years fall in the hundred that start here
    is_century_assumed: bool = False  # no year was written in full

    # Durations
    has_short_times: bool = False  # such as 8:30, which was read as hours and minutes

    @property
    def unit(self) -> str:
        """The unit that the values are in, or "" if there is none."""
        return self.units[0] if self.units else ""


TEXT = Meaning("text")
# A model from an early file format knows only that a column was not text. It was trained in 2027,
# with two-digit years taken to lie within fifty years of then.
NOT_REMEMBERED = Meaning("unknown", first_year=1977)


def agree(choices: Iterable[object]) -> bool:
    """Whether the columns that made a choice all made the same one."""
    return len(set(choices) - {None}) <= 1
