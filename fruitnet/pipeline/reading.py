"""Reading and checking training data. Nothing is learnt from it yet."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._util.text import printable
from ..classic.table.features import useless_columns
from ..classic.table.folds import group_by_value, group_copies, merge_groups
from ..datasets import Dataset
from ..datasets.folders import list_classes
from ..datasets.tables import Table, meanings_of
from ..vision.batches import with_channels
from .columns import choose_features, read_times
from .inputs import CLASSIFICATION, Data, NetworkOptions, TableOptions, as_folder
from .labels import read_labels
from .photos import Photos, digests
from .pretrained.activations import Activations
from .pretrained.choosing import choose_encoder
from .pretrained.encoder import PretrainedEncoder
from .samples import Classes, Metadata, Samples

# Without a pretrained network, photos are resized to squares with a side between these, in pixels.
# Many photos get a smaller side, to save time and memory. The numbers are rough choices.
_SMALLEST_SIDE = 16
_LARGEST_SIDE = 64
_LARGEST_SIDE_OF_MANY = 32
_MANY_PHOTOS = 5000


def read(data: Data, options: TableOptions, network: NetworkOptions | None = None) -> Samples:
    """The samples in a table, a folder with a subfolder for each class, or a `Dataset`.

    Given `network`, photos become a pretrained network's features where they can.
    """
    if not _holds_photos(data):
        if network is not None and network.is_required:
            raise ValueError(
                "a pretrained network needs photos, and this is a table. Choose the model mlp, "
                "without --fine-tune or --weights."
            )
        if isinstance(data, Dataset):
            _refuse_table_options(options)
            return _read_dataset(data)
        return _read_table(data, options)

    _refuse_table_options(options)
    photos, y, classes = _labelled_photos(data)
    if network is not None:
        encoder = choose_encoder(photos, network, fallback="Training a cnn instead.")
        if encoder is not None:
            return feature_samples(photos, y, classes, encoder, network.fine_tune)
    return pixel_samples(photos, y, classes)


def _holds_photos(data: Data) -> bool:
    if isinstance(data, Dataset):
        return data.x.ndim > 2
    return as_folder(data) is not None


def _refuse_table_options(options: TableOptions) -> None:
    for name in "label", "features", "ignore", "group", "time":
        if getattr(options, name) is not None:
            raise ValueError(f"{name} chooses among a table's columns. Leave it out here.")
    if options.task not in (None, CLASSIFICATION):
        raise ValueError("only a table's label can be a number to predict. Leave out the task.")


def _read_table(data: Data, options: TableOptions) -> Samples:
    table = Table(data, options.label, meanings_of(options.features), options.encoding)
    metadata = Metadata(numbered=table.numbering())
    # A column that counts the rows is recognised only before `read_labels` drops any of them.
    names = choose_features(table, options, metadata)
    y, classes = read_labels(table, options.task, metadata)
    columns, meanings = table.features(names)
    metadata.meanings |= meanings
    label = str(table.label_column().name)

    times = None
    if metadata.time_column is not None:
        times = read_times(table, metadata.time_column)
    samples = table_samples(table.frame(columns), y, classes, label, metadata, times)
    if metadata.group_column is not None:
        copies = samples.groups
        samples.groups = merge_groups(group_by_value(table.column(metadata.group_column)), copies)
        metadata.copy_count = _count_repeats(_number_pairs(copies, samples.groups))
    return samples


def _read_dataset(data: Dataset) -> Samples:
    _check_classes(data.y, data.classes, range(len(data)), "sample")
    label = "(class)"  # a name that no feature is likely to have
    frame = pd.DataFrame(data.x, columns=data.columns)
    frame[label] = data.y
    table = Table(frame, label)
    columns, meanings = table.features()
    meanings |= meanings_of(data.columns)  # its numbers may have been dates or lengths in the file
    metadata = Metadata(meanings=meanings)
    return table_samples(table.frame(columns), data.y, data.classes, None, metadata)


def table_samples(
    x: pd.DataFrame,
    y: np.ndarray,
    classes: Classes,
    label: str | None,
    metadata: Metadata,
    times: np.ndarray | None = None,
) -> Samples:
    """Samples in which rows form a group if they agree in their time and every useful column."""
    useful = x.drop(columns=list(useless_columns(x)))
    copies = np.arange(len(x)) if useful.empty else group_copies(useful)
    groups = copies if times is None else _number_pairs(copies, times)
    metadata.copy_count = _count_repeats(groups)
    return Samples(x, y, classes, label, copies, groups, times, metadata)


def _number_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each row, which rows share if they agree in both arrays."""
    pairs = pd.DataFrame({"first": first, "second": second})
    return pairs.groupby(["first", "second"]).ngroup().to_numpy()


def _count_repeats(numbers: np.ndarray) -> int:
    return len(numbers) - len(np.unique(numbers))


def _labelled_photos(data: Data) -> tuple[Photos, np.ndarray, Classes]:
    """The photos of a `Dataset` or a folder, their class numbers, and the classes."""
    if isinstance(data, Dataset):
        _check_classes(data.y, data.classes, range(len(data)), "sample")
        return Photos.of(np.asarray(with_channels(data.x))), data.y, data.classes
    folder = as_folder(data)
    assert folder is not None
    files, numbers, classes = list_classes(folder, None)
    y = np.array(numbers)
    _check_classes(y, classes, files, "picture")
    return Photos.of(files), y, classes


def pixel_samples(photos: Photos, y: np.ndarray, classes: Classes) -> Samples:
    """Samples that are small copies of the photos."""
    height, width, channels = photos.usual_shape()
    largest_side = _LARGEST_SIDE if len(photos) <= _MANY_PHOTOS else _LARGEST_SIDE_OF_MANY
    side = int(np.clip(max(height, width), _SMALLEST_SIDE, largest_side))
    pixels = photos.pixels(side, channels)
    return _photo_samples(photos, pixels, y, classes, digests(pixels))


def feature_samples(
    photos: Photos, y: np.ndarray, classes: Classes, encoder: PretrainedEncoder, fine_tune: bool
) -> Samples:
    """Samples that are a pretrained network's features. Each photo is read once."""
    activations = Activations() if fine_tune else None
    features = []
    photo_digests = []
    for pixels in encoder.pixel_chunks(photos):
        photo_digests += digests(pixels)
        if activations is None:
            features.append(encoder.run(encoder.network, pixels))
        else:
            features.append(activations.add(encoder, pixels))
    samples = _photo_samples(photos, np.concatenate(features), y, classes, photo_digests)
    samples.metadata.encoder = encoder
    samples.metadata.activations = activations
    return samples


def _photo_samples(
    photos: Photos, x: np.ndarray, y: np.ndarray, classes: Classes, photo_digests: list[str]
) -> Samples:
    """Samples in which photos with the same pixels, and so the same digest, form a group."""
    copies, _ = pd.factorize(np.array(photo_digests))
    metadata = Metadata(copy_count=_count_repeats(copies))
    return Samples(x, y, classes, None, copies, groups=copies, metadata=metadata, photos=photos)


def _check_classes(y: np.ndarray, classes: Classes, names: Sequence[object], noun: str) -> None:
    """Refuse data with one class, or with a class of one sample. `names` are the samples'."""
    counts = np.bincount(y)
    if np.count_nonzero(counts) < 2:
        raise ValueError(
            f"every {noun} has the one class {str(classes[y[0]])!r}. "
            "A classifier needs at least two classes."
        )
    lone_rows = np.flatnonzero(counts[y] == 1).tolist()
    if not lone_rows:
        return
    row, *other_rows = lone_rows
    sample = f"{noun} {printable(str(names[row]))}"
    others = f" So do {len(other_rows):,} other classes." if other_rows else ""
    raise ValueError(
        f"the class {str(classes[y[row]])!r} has only one {noun} ({sample}), too few to both "
        f"learn and test.{others} Correct it, remove it or add more."
    )
