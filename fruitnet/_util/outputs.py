"""Writing a file without losing another.

There is one rule. An output replaces only an earlier output of its own kind, or an empty file, and
only once the new content is complete. What is read-only, or is no plain file, is never replaced.
"""

import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_START_BYTES = 1 << 20  # enough for a header that names a thousand classes
_WRITE_BITS = 0o222
_PERMISSION_BITS = 0o777
_OWNER_ONLY = 0o600
_DOTS_PER_INCH = 120


class Kind(NamedTuple):
    """A kind of output, and a pattern for how its files start."""

    description: str
    start: bytes


def _json_start(*words: bytes) -> bytes:
    """A pattern for JSON that opens with these words, by itself or inside a safetensors header."""
    punctuation = rb'[\s\\"{}:,]+'
    return rb"(?s:.{8}\W+__metadata__\W+fruitnet)?" + punctuation + punctuation.join(words)


_SAVED = b"format", b"fruitnet", b"version"
SAVED_FILE = Kind("a file that fruitnet saved", _json_start(*_SAVED))
TRAINED_MODEL = Kind(
    "a model from fruitnet train",
    _json_start(*_SAVED, rb"\d+", b"model", b"class", b"(Regression)?Predictor"),
)
_PREDICTED = rb'prediction((,p_[^,\r\n]*|,"p_([^"]|"")*")+|,low_90,high_90)'
PREDICTIONS = Kind("a file from fruitnet predict", _PREDICTED)
GRADEBOOK = Kind(
    "a gradebook with only the columns that fruitnet writes",
    rb"\xef\xbb\xbfcopy,lesson,right,out of,solved,not yet,unanswered,problems\r?\n",
)
PLOT = Kind("a plot that fruitnet drew", rb"(?s)\x89PNG.{0,100}Software\x00fruitnet")


def predictions_like(content: bytes) -> Kind:
    """Predictions with these IDs or none. A column that the user has added makes a file theirs."""
    ids = re.sub(rb"\A" + _PREDICTED, b"", content.partition(b"\n")[0])
    header = _PREDICTED + b"(,file|" + re.escape(ids) + rb")?\r?\n"
    return Kind(f"{PREDICTIONS.description} with only the columns that it would write", header)


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a path that an output of this kind may not take. Call it before the work, too."""
    if path.exists():
        _check_existing(path, kind)
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise PermissionError(f"{path} cannot be written, as {folder} is not a writable folder.")


def _check_existing(path: Path, kind: Kind) -> None:
    if not path.is_file():
        raise FileExistsError(f"{path} is a folder, a pipe or a device. Give the name of a file.")
    # The bits count as well, since an administrator has access to everything.
    if not os.access(path, os.W_OK) or not path.stat().st_mode & _WRITE_BITS:
        raise PermissionError(f"{path} is read-only. Choose another name, or make it writable.")
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start and not re.match(kind.start, start):
        raise FileExistsError(
            f"{path} is not {kind.description}, and would be overwritten. Choose another name, or "
            "delete it first."
        )


def may_write(path: Path, kind: Kind) -> bool:
    """Whether the path is free, or holds what an output of this kind may replace."""
    try:
        if path.exists():
            _check_existing(path, kind)
    except OSError:
        return False
    return True


@contextmanager
def writing(path: Path, kind: Kind) -> Iterator[Path]:
    """A draft to write an output to. If all goes well, it then becomes `path`."""
    check_output(path, kind)
    with drafting(path) as draft:
        yield draft


def save_plot(figure: Figure, path: Path) -> None:
    """Write a PNG file that says where it came from, so that a later run may replace it."""
    with writing(path, PLOT) as draft:
        figure.savefig(draft, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": "fruitnet"})


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path`, with its permissions or else the usual ones."""
    path = path.resolve()
    # A folder, since libraries make temporary files of their own beside the one they write.
    folder = path.with_name(_draft_name(path, secrets.token_hex(8)))
    folder.mkdir(parents=True)
    try:
        draft = folder / "draft"
        draft.touch()
        permissions = (path if path.exists() else draft).stat().st_mode & _PERMISSION_BITS
        draft.chmod(_OWNER_ONLY)
        yield draft
        with draft.open("rb+") as file:
            draft.chmod(permissions)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_drafts(path: Path) -> None:
    """Delete what processes left behind when they were killed while writing `path`."""
    path = path.resolve()
    for folder in path.parent.glob(_draft_name(path, "*")):
        shutil.rmtree(folder, ignore_errors=True)


def _draft_name(path: Path, token: str) -> str:
    return f".fruitnet-{zlib.crc32(os.fsencode(path.name)):08x}-{token}.tmp"
