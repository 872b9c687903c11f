"""Scoring a whole class's copies, and the table of their marks."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._util.outputs import GRADEBOOK, writing
from .._util.text import inert
from ..datasets.folders import HIDDEN
from .keys import StrPath
from .scoring import Score, Scorer

HEADER = ("copy", "lesson", "right", "out of", "solved", "not yet", "unanswered", "problems")
_OTHER_FILES = (".csv", ".jpeg", ".jpg", ".model", ".png")  # data, figures and the like


class Row(NamedTuple):
    """A copy, and its score or else why it has none."""

    path: Path
    score: Score | None
    problem: str = ""

    def cells(self) -> list[object]:
        if self.score is None:
            return [inert(self.path), "", 0, "", "", "", "", inert(self.problem)]
        verdicts = self.score.verdicts.items()
        names_by_outcome = [
            " ".join(name for name, verdict in verdicts if verdict.outcome == outcome)
            for outcome in ("right", "not yet", "unanswered")
        ]
        return [
            inert(self.path),
            inert(self.score.lesson),
            self.score.right,
            len(self.score.verdicts),
            *map(inert, names_by_outcome),
            inert(" ".join(self.score.errors)),
        ]


def copies_in(paths: Iterable[StrPath]) -> list[Path]:
    """The files named, and all in the folders named that may be someone's work, each once."""
    found: list[Path] = []
    for given in paths:
        path = Path(given).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {path}")
        files = sorted(_visible_copies(path)) if path.is_dir() else [path]
        if not files:
            raise FileNotFoundError(f"{path} holds no notebook (.ipynb) or script (.py)")
        found += files
    return list(dict.fromkeys(found))


def _visible_copies(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
        if not is_hidden and path.is_file() and path.suffix.lower() not in _OTHER_FILES:
            yield path


def score_each(copies: Iterable[Path], scorer: Scorer) -> Iterator[Row]:
    """Score the copies one at a time, so that none is slowed towards its time limit by another."""
    for path in copies:
        try:
            yield Row(path, scorer.score(path))
        except (ValueError, OSError) as error:
            yield Row(path, None, str(error))


def write_gradebook(rows: Iterable[Row], path: Path) -> None:
    """Write CSV in UTF-8, with the byte order mark that a spreadsheet needs to read accents."""
    with (
        writing(path, GRADEBOOK) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows([HEADER, *(row.cells() for row in rows)])
