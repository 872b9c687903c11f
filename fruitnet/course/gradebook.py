"""Scoring a whole class's copies, and the table of their marks."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._util.outputs import GRADEBOOK, writing
from .._util.text import inert
from ..datasets.folders import HIDDEN
from .keys import Place, read_key
from .scoring import TIME_LIMIT, Score, score

HEADER = ("copy", "lesson", "right", "out of", "solved", "not yet", "unanswered", "problems")
_NO_COPIES = (".csv", ".jpeg", ".jpg", ".model", ".png")  # data, figures and the like


class Row(NamedTuple):
    """A copy, and its score or else why it has none."""

    path: Path
    score: Score | None
    problem: str = ""

    def cells(self) -> list[object]:
        if self.score is None:
            return [inert(self.path), "", 0, "", "", "", "", inert(self.problem)]
        verdicts = self.score.verdicts
        lists = [
            " ".join(name for name, verdict in verdicts.items() if verdict.outcome == outcome)
            for outcome in ("right", "not yet", "unanswered")
        ]
        texts = map(inert, [*lists, " ".join(self.score.errors)])
        return [inert(self.path), inert(self.score.lesson), self.score.right, len(verdicts), *texts]


def copies_in(places: Iterable[Place]) -> list[Path]:
    """The files named, and all in the folders named that may be someone's work, each once."""
    found: list[Path] = []
    for place in (Path(place).expanduser() for place in places):
        if not place.exists():
            raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {place}")
        files = sorted(_visible_copies(place)) if place.is_dir() else [place]
        if not files:
            raise FileNotFoundError(f"{place} holds no notebook (.ipynb) or script (.py)")
        found += files
    return list(dict.fromkeys(found))


def _visible_copies(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(HIDDEN) for part in path.relative_to(folder).parts)
        if not is_hidden and path.is_file() and path.suffix.lower() not in _NO_COPIES:
            yield path


def score_each(
    copies: Iterable[Path], data: str, key: Place | None, time_limit: float = TIME_LIMIT
) -> Iterator[Row]:
    """One at a time, so that no copy is slowed towards its time limit by another."""
    if key is not None:
        read_key(key)  # a fault in it is the teacher's, and no student's
    for path in copies:
        try:
            yield Row(path, score(path, data=data, key=key, time_limit=time_limit))
        except (ValueError, OSError) as error:
            yield Row(path, None, str(error))


def write_gradebook(rows: Iterable[Row], path: Path) -> None:
    """UTF-8 with the mark that lets a spreadsheet read accents in names."""
    with (
        writing(path, GRADEBOOK) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows([HEADER, *(row.cells() for row in rows)])
