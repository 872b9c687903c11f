"""The text that `train` prints."""

import textwrap
from typing import TYPE_CHECKING

from .._util.text import printable
from ..tables.cells import listed
from ..tables.meaning import Meaning
from .pretrained.encoder import PretrainedEncoder
from .samples import Samples
from .table_encoder import TableEncoder

if TYPE_CHECKING:
    from .training import Result

_WIDTH = 100
_MOST_COLUMNS = 10  # that a list names


def report(result: Result) -> str:
    training = result.training
    lines = [
        f"Trained {result.kind} on {len(training):,} {training.unit}, and held out "
        f"{len(result.held_out):,} for the scores below, split {how_split(training)}."
    ]
    if result.model is not result.scored_model:
        lines.append(f"It was then trained again on all the {training.unit}, and is kept so.")
    encoder = result.model.encoder
    if isinstance(encoder, TableEncoder):
        meanings = training.source.meanings
        label = [training.label] if training.label else []
        lists = {
            "Label": [_described(name, meanings.get(name)) for name in label],
            "Numbers": [_described(name, meanings.get(name)) for name in encoder.numbers],
            "Text": list(encoder.categories),
            "Ignored": [f"{name} ({why})" for name, why in result.ignored.items()],
        }
        if encoder.numbered:
            lines.append("The file has no header, so its columns are numbered from 1.")
        lines += [
            f"{title}: {listed(each, _MOST_COLUMNS)}" for title, each in lists.items() if each
        ]
    elif isinstance(encoder, PretrainedEncoder):
        tuned = ", with its last blocks fine-tuned" if encoder.is_fine_tuned else ""
        side = encoder.shape[0]
        lines.append(f"Network: {encoder.name} at {side} x {side} pixels{tuned}")
    else:
        height, width, channels = encoder.shape
        lines.append(f"Size: {height} x {width}, {'grey' if channels == 1 else 'colour'}")
    return "\n".join([*lines, "", repr(result.scores), *found(result.findings)])


def how_split(samples: Samples) -> str:
    source = samples.source
    columns = [repr(name) for name in (source.time, source.group) if name is not None]
    return printable(f"by {' and '.join(columns)}") if columns else "at random"


def found(findings: list[str]) -> list[str]:
    """The lines of a report's last part, which is left out if there is nothing to tell."""
    items = [
        textwrap.fill(
            printable(finding),
            _WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        for finding in findings
    ]
    return ["", "Found in this data:", *items] if items else []


def _described(name: str, meaning: Meaning | None) -> str:
    """A column's name, and what was decided about it that its owner may want to check."""
    if meaning is None:
        return name
    notes = []
    if meaning.unit:
        notes.append(f"in {meaning.unit}")
    if meaning.day_first is not None:
        notes.append("day first" if meaning.day_first else "month first")
    if meaning.is_century_assumed and meaning.first_year is not None:
        notes.append(f"years from {meaning.first_year} to {meaning.first_year + 99}")
    return f"{name} ({'; '.join(notes)})" if notes else name
