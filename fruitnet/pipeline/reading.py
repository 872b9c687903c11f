"""Reading and checking training data. Nothing is learnt from it yet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._util.text import printable
from ..classic.table.features import useless_columns
from ..classic.table.folds import copies_in, joined, spelt_alike
from ..datasets import Dataset
from ..datasets.folders import list_classes
from ..datasets.tables import Table, meanings_of
from ..vision.batches import with_channels
from .columns import choose_features, times_in
from .labels import read_labels
from .photos import Photos, digests
from .pretrained.activations import Activations
from .pretrained.encoder import PretrainedEncoder
from .pretrained.plan import Wishes, encoder_for
from .samples import Choices, Samples, Source, is_folder

MANY_PHOTOS = 5000  # up to here their pixels are learnt at 64 a side, and beyond at 32


def read(data: Any, choices: Choices, wishes: Wishes | None = None) -> Samples:
    """The samples in a table, a folder with a subfolder for each class, or a `Dataset`.

    With `wishes`, photos become a pretrained network's features where they can.
    """
    is_dataset = isinstance(data, Dataset)
    are_photos = data.x.ndim > 2 if is_dataset else is_folder(data)
    if wishes is not None and wishes.are_binding and not are_photos:
        raise ValueError(
            "a pretrained network needs photos, and this is a table. Choose the model mlp, "
            "without --fine-tune or --weights."
        )
    if not (are_photos or is_dataset):
        return _from_table(data, choices)
    for name in "label", "features", "ignore", "group", "time":
        if getattr(choices, name) is not None:
            raise ValueError(f"{name} chooses among a table's columns. Leave it out here.")
    if choices.task not in (None, "classification"):
        raise ValueError("only a table's label can be a number to predict. Leave out the task.")
    if not are_photos:
        return _from_dataset(data)
    photos, y, classes = _labelled_photos(data)
    if wishes is not None and (encoder := encoder_for(photos, wishes, "Training a cnn instead.")):
        return of_features(photos, y, classes, encoder, wishes.fine_tune)
    return of_pixels(photos, y, classes)


def of_pixels(photos: Photos, y: np.ndarray, classes: list[Any]) -> Samples:
    """Samples that are small copies of the photos."""
    *sides, channels = photos.usual_shape()
    side = int(np.clip(max(sides), 16, 64 if len(photos) <= MANY_PHOTOS else 32))
    x = photos.pixels(side, channels)
    return _of_photos(photos, x, y, classes, digests(x))


def of_features(
    photos: Photos, y: np.ndarray, classes: list[Any], encoder: PretrainedEncoder, fine_tune: bool
) -> Samples:
    """Samples that are a pretrained network's features. Each photo is read once."""
    activations = Activations() if fine_tune else None
    features, marks = [], []
    for pixels in encoder.parts(photos):
        marks += digests(pixels)
        if activations is None:
            features.append(encoder.run(encoder.network, pixels))
        else:
            features.append(activations.add(encoder, pixels))
    samples = _of_photos(photos, np.concatenate(features), y, classes, marks)
    samples.source.encoder = encoder
    samples.source.activations = activations
    return samples


def _of_photos(
    photos: Photos, x: np.ndarray, y: np.ndarray, classes: list[Any], marks: list[str]
) -> Samples:
    """Samples in which photos with the same pixels, and so the same mark, form a group."""
    copies = pd.factorize(np.array(marks))[0]
    source = Source(copies=_count(copies))
    return Samples(x, y, classes, None, copies, source=source, photos=photos)


def of_rows(
    x: pd.DataFrame,
    y: np.ndarray,
    classes: list[Any],
    label: str | None,
    source: Source,
    times: np.ndarray | None = None,
) -> Samples:
    """Samples in which rows form a group if a model cannot tell them apart, and time cannot."""
    useful = x.drop(columns=list(useless_columns(x)))
    copies = np.arange(len(x)) if useful.empty else copies_in(useful)
    if times is not None:
        copies = pd.Series(times).groupby([copies, times]).ngroup().to_numpy()
    source.copies = _count(copies)
    return Samples(x, y, classes, label, copies, times, source)


def _count(copies: np.ndarray) -> int:
    return len(copies) - len(np.unique(copies))


def _from_table(data: Any, choices: Choices) -> Samples:
    table = Table(data, choices.label, meanings_of(choices.features), choices.encoding)
    source = Source(numbered=table.numbering())
    names = choose_features(table, choices, source)  # while row numbers still have no gaps
    y, classes = read_labels(table, choices.task, source)
    columns, meanings = table.features(names)
    source.meanings |= meanings
    label = str(table.label_column().name)
    times = None if source.time is None else times_in(table, source.time)
    samples = of_rows(table.frame(columns), y, classes, label, source, times)
    if source.group is not None:
        _group(samples, spelt_alike(table.column(source.group)))
    return samples


def _group(samples: Samples, given: np.ndarray) -> None:
    copies = samples.groups
    samples.groups = joined(given, copies)
    kept_together = pd.Series(copies).groupby([copies, samples.groups]).ngroups
    samples.source.copies = len(samples) - kept_together


def _from_dataset(data: Dataset) -> Samples:
    _check_classes(data.y, data.classes, range(len(data)), "sample")
    frame = pd.DataFrame(data.x, columns=data.columns).assign(**{"(class)": data.y})
    table = Table(frame, "(class)")
    columns, meanings = table.features()
    meanings |= meanings_of(data.columns)  # its numbers may have been dates or lengths in the file
    return of_rows(table.frame(columns), data.y, data.classes, None, Source(meanings=meanings))


def _labelled_photos(data: Any) -> tuple[Photos, np.ndarray, list[str]]:
    """The photos of a `Dataset` or a folder, their class numbers, and the classes."""
    if isinstance(data, Dataset):
        _check_classes(data.y, data.classes, range(len(data)), "sample")
        return Photos.of(with_channels(data.x)), data.y, data.classes
    files, labels, classes = list_classes(Path(data).expanduser(), None)
    _check_classes(np.array(labels), classes, files, "picture")
    return Photos.of(files), np.array(labels), classes


def _check_classes(y: np.ndarray, classes: list[Any], places: Sequence[Any], unit: str) -> None:
    counts = np.bincount(y)
    if np.count_nonzero(counts) < 2:
        raise ValueError(
            f"every {unit} has the one class {str(classes[y[0]])!r}. "
            "A classifier needs at least two classes."
        )
    if (lone := counts[y] == 1).any():
        n = int(lone.argmax())
        others = f" So do {lone.sum() - 1:,} other classes." if lone.sum() > 1 else ""
        place = f"{unit} {printable(str(places[n]))}"
        raise ValueError(
            f"the class {str(classes[y[n]])!r} has only one {unit} ({place}), too few to both "
            f"learn and test.{others} Correct it, remove it or add more."
        )
