"""`fruitnet lesson`."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from .._util.outputs import GRADEBOOK
from .._util.text import printable
from .outputs import check_out


class Data(StrEnum):
    real = "real"
    bundled = "bundled"


def lesson(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]", help="A lesson's name or number, or a script of your own."),
    ] = None,
    step: Annotated[
        bool, Option("--step", help="Stop after each cell, at a prompt for Python and answers.")
    ] = False,
    notebook: Annotated[
        bool, Option("--notebook", help="Write the lesson as a notebook, and open it in Jupyter.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the figures.  [default: fruitnet-figures]"),
    ] = None,
    data: Annotated[
        Data | None,
        Option(help="The data to use.  [default: real if it can be had, else bundled]"),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write notebooks here instead. No file is ever replaced."),
    ] = None,
    solutions: Annotated[
        bool, Option("--solutions", help="Fill in the answers; with --export, in DIR-solutions.")
    ] = False,
    check: Annotated[
        list[Path] | None,
        Option(metavar="PATH...", help="Score students' files, or a folder. This runs their code."),
    ] = None,
    time_limit: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For each copy that is scored.  [default: 300]"),
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write the scores as a gradebook.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="PATH", help="The answers to lessons of your own.")
    ] = None,
) -> None:
    """List the lessons, run one, open or export notebooks, or score students' copies."""
    from .. import course

    if check:
        _refuse("--check", {"--export": export, "--solutions": solutions, "--notebook": notebook})
        _refuse("--check", {"--out": out, "--step": step})
        # --check takes one path, so any further paths arrive as names.
        more_paths = [] if names is None else [Path(name) for name in names]
        _check(check + more_paths, data, key, time_limit, csv)
        return
    if time_limit is not None or csv is not None:
        raise BadParameter("--time-limit and --csv go with --check")
    if names and len(names) > 1:
        raise BadParameter("give one lesson at a time")
    name = names[0] if names else None
    if name is None and notebook:
        raise BadParameter("--notebook needs a lesson's NAME")
    if notebook or export is not None:
        _refuse("--notebook" if notebook else "--export", {"--out": out, "--step": step})
        folder = Path() if export is None else export
        written = course.export(folder, name, solutions=solutions, data=data, key=key)
        _report_notebooks(written, notebook)
    elif name is not None:
        course.run(name, out=out, data=data, step=step, solutions=solutions, key=key)
    elif solutions:
        raise BadParameter("--solutions needs a lesson's NAME, or --export DIR")
    else:
        _list()


def _list() -> None:
    from ..course import lessons

    width = max((len(each.name) for each in lessons()), default=0)
    for number, each in enumerate(lessons(), 1):
        print(f"{number:2}  {each.name:{width}}  {each.title}")
    print("\nRun one with: fruitnet lesson NAME. Add --step to take part, or --notebook.")


def _report_notebooks(written: dict[Path, bool], opens_the_last: bool) -> None:
    from ..course.notebooks import open_notebook

    for path, is_new in written.items():
        print(f"Wrote {path}" if is_new else f"Kept {path}, which was already there")
    if opens_the_last:
        open_notebook(list(written)[-1])


def _check(
    paths: list[Path],
    data: Data | None,
    key: Path | None,
    time_limit: float | None,
    csv: Path | None,
) -> None:
    from ..course import gradebook, scoring

    if time_limit is None:
        time_limit = scoring.TIME_LIMIT
    if not 0 < time_limit < math.inf:
        raise BadParameter("--time-limit must be a number of seconds above 0")
    copies = gradebook.copies_in(paths)
    scorer = scoring.Scorer(Data.bundled if data is None else data, key, time_limit)
    is_one_file = len(paths) == 1 and copies == paths
    if is_one_file and csv is None:
        print(scorer.score(copies[0]))
        return
    if csv is not None:
        csv = csv.expanduser()
        check_out(csv, GRADEBOOK, *copies)
    rows = []
    for row in gradebook.score_each(copies, scorer):
        result = printable(row.problem) if row.score is None else row.score
        print(f"{printable(str(row.path))}\n{result}\n")
        rows.append(row)
    if csv is not None:
        gradebook.write_gradebook(rows, csv)
        print(f"Wrote the gradebook {csv}")


def _refuse(option: str, others: dict[str, object]) -> None:
    for other, value in others.items():
        if value:
            raise BadParameter(f"{option} does not go with {other}")
