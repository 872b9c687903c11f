"""Finding the pictures in a folder, and the classes that its subfolders name."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._util.text import printable
from .pictures import is_picture

# Subfolders with just these names are the splits of a data set, and not its classes.
_SPLITS = {"train", "training", "test", "val", "valid", "validation"}
HIDDEN = (".", "__MACOSX", "__pycache__")  # how the names of skipped entries begin
# Files that often lie among pictures, and that nobody would take for one.
_COMPANIONS = {
    ".aae", ".csv", ".db", ".html", ".ini", ".ipynb", ".json", ".md", ".py", ".txt", ".xml", ".xmp",
    ".yaml",
}  # fmt: skip


def list_classes(
    root: Path, classes: Iterable[object] | None
) -> tuple[list[str], list[int], list[str]]:
    """Every picture's path and label, and the names of the classes."""
    if not root.is_dir():
        raise FileNotFoundError(f"{root} is not a folder; image_folder reads FOLDER/CLASS/PICTURE")
    pictures = _pictures_by_class(root)
    names = sorted(pictures) if classes is None else [_class_name(name) for name in classes]
    if len(set(names)) < len(names):
        raise ValueError(f"classes must not repeat a name, but they are {names}")
    if not any(pictures.values()):
        raise ValueError(f"{root} has no pictures in subfolders; make one subfolder for each class")
    if classes is None and {name.lower() for name in pictures} <= _SPLITS:
        raise ValueError(f"{root} holds splits, not classes; read one, such as {root / names[-1]}")
    for name, files in pictures.items():
        if files and name not in names:
            raise ValueError(f"{root / name} is not one of the classes {names}; rename or move it")
        if not files and classes is None:
            raise ValueError(f"{root / name} has no pictures; add some, or remove the folder")

    paths = []
    labels = []
    for label, name in enumerate(names):
        for path in pictures.get(name, []):
            paths.append(path)
            labels.append(label)
    return paths, labels, names


def list_pictures(folder: str | Path) -> list[str]:
    """The pictures in a folder and its subfolders, in order of name."""
    others: list[str] = []
    pictures = list(_pictures_in(folder, others))
    _warn_of_skipped(others)
    return pictures


def _class_name(name: object) -> str:
    """A folder's name in one standard form, since macOS may store é as an e and an accent."""
    return printable(unicodedata.normalize("NFC", str(name)))


def _pictures_by_class(root: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    others: list[str] = []
    for entry in _visible(root):
        if entry.is_dir():
            paths = found.setdefault(_class_name(entry.name), [])
            paths.extend(_pictures_in(entry.path, others))
    _warn_of_skipped(others)
    return found


def _pictures_in(folder: str | Path, others: list[str]) -> Iterator[str]:
    """The paths of the pictures. Those of all other files are added to `others`."""
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _pictures_in(entry.path, others)
        elif is_picture(entry.name):
            yield entry.path
        else:
            others.append(entry.path)


def _warn_of_skipped(paths: list[str]) -> None:
    """Warn of skipped files that may be pictures in a format that is not known here."""
    unknown = [path for path in paths if Path(path).suffix.lower() not in _COMPANIONS]
    if not unknown:
        return
    endings: Counter[str] = Counter()
    for path in unknown:
        ending = Path(path).suffix.lower()
        endings[ending if ending else "without an ending"] += 1
    counts = ", ".join(f"{count:,} {ending}" for ending, count in endings.most_common())
    message = (
        f"Files that are not named as pictures were skipped ({counts}), such as {unknown[0]}. "
        "If they are pictures, save them as PNG or JPEG."
    )
    warnings.warn(printable(message), stacklevel=2)


def _visible(folder: str | Path) -> list[os.DirEntry[str]]:
    entries = (entry for entry in os.scandir(folder) if not entry.name.startswith(HIDDEN))
    return sorted(entries, key=lambda entry: entry.name)
