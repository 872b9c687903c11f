"""The text that `train` prints."""

import textwrap
from typing import TYPE_CHECKING

from .._util.text import printable
from ..tables.cells import listed
from ..tables.meaning import Meaning
from .photo_encoder import PhotoEncoder
from .pretrained.encoder import PretrainedEncoder
from .samples import Samples
from .table_encoder import TableEncoder

if TYPE_CHECKING:
    from .training import Result

LINE_WIDTH = 100  # characters
_MOST_COLUMNS_LISTED = 10  # to keep the report short


def report(result: Result) -> str:
    """What was trained on what, then the scores, then the findings."""
    training = result.training
    lines = [
        f"Trained {result.kind} on {len(training):,} {training.noun}, and held out "
        f"{len(result.held_out):,} for the scores below, split {describe_split(training)}."
    ]
    if result.model is not result.scored_model:
        lines.append(f"It was then trained again on all the {training.noun}, and is kept so.")
    encoder = result.model.encoder
    if isinstance(encoder, TableEncoder):
        lines += _table_lines(encoder, training, result.ignored)
    else:
        lines.append(_photo_line(encoder))
    return "\n".join([*lines, "", repr(result.scores), *findings_lines(result.findings)])


def _table_lines(encoder: TableEncoder, training: Samples, ignored: dict[str, str]) -> list[str]:
    meanings = training.metadata.meanings
    labels = [training.label] if training.label else []
    lists = {
        "Label": [_describe_column(name, meanings.get(name)) for name in labels],
        "Numbers": [_describe_column(name, meanings.get(name)) for name in encoder.numbers],
        "Text": list(encoder.categories),
        "Ignored": [f"{name} ({why})" for name, why in ignored.items()],
    }
    lines = []
    if encoder.numbered:
        lines.append("The file has no header, so its columns are numbered from 1.")
    for title, columns in lists.items():
        if columns:
            lines.append(f"{title}: {listed(columns, _MOST_COLUMNS_LISTED)}")
    return lines


def _photo_line(encoder: PhotoEncoder) -> str:
    height, width, channels = encoder.shape
    if isinstance(encoder, PretrainedEncoder):
        tuned = ", with its last blocks fine-tuned" if encoder.is_fine_tuned else ""
        return f"Network: {encoder.name} at {height} x {width} pixels{tuned}"
    colour = "grey" if channels == 1 else "colour"
    return f"Size: {height} x {width}, {colour}"


def describe_split(samples: Samples) -> str:
    """The words that follow "split", such as "at random" or "by 'date'"."""
    columns = [samples.metadata.time_column, samples.metadata.group_column]
    names = [repr(name) for name in columns if name is not None]
    if not names:
        return "at random"
    return printable(f"by {' and '.join(names)}")


def findings_lines(findings: list[str]) -> list[str]:
    """The lines of a report's last part, which is left out if there is nothing to tell."""
    if not findings:
        return []
    wrapper = textwrap.TextWrapper(
        LINE_WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
    )
    return ["", "Found in this data:", *(wrapper.fill(printable(each)) for each in findings)]


def _describe_column(name: str, meaning: Meaning | None) -> str:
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
