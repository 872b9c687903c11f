"""`fruitnet lesson`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


class Data(StrEnum):
    real = "real"
    bundled = "bundled"


def lesson(
    name: Annotated[
        str | None, Argument(help="A lesson's name, or the path of a script of your own.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the figures.  [default: fruitnet-figures]"),
    ] = None,
    step: Annotated[bool, Option("--step", help="Wait for Enter between cells.")] = False,
    data: Annotated[
        Data | None,
        Option(help="The data to use.  [default: real if it can be had, else bundled]"),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write notebooks here instead. No file is ever replaced."),
    ] = None,
    solutions: Annotated[
        bool, Option("--solutions", help="Fill in the answers; with --export, in DIR/solutions.")
    ] = False,
    check: Annotated[
        Path | None,
        Option(metavar="FILE", help="Score a student's notebook or script. This runs its code."),
    ] = None,
) -> None:
    """List the lessons, run one and save its figures, export notebooks, or score a copy."""
    from .. import course

    if check is not None:
        _refuse("--check", {"NAME": name, "--export": export, "--solutions": solutions})
        _refuse("--check", {"--out": out, "--step": step})
        print(course.score(check, data=data or "bundled"))
    elif export is not None:
        _refuse("--export", {"--out": out, "--step": step})
        for path, is_new in course.export(export, name, solutions=solutions, data=data).items():
            print(f"Wrote {path}" if is_new else f"Kept {path}, which was already there")
    elif name is not None:
        course.run(name, out=out, data=data, step=step, solutions=solutions)
    elif solutions:
        raise BadParameter("--solutions needs a lesson's NAME, or --export DIR")
    else:
        width = max((len(each.name) for each in course.lessons()), default=0)
        for each in course.lessons():
            print(f"{each.name:{width}}  {each.title}")
        print("\nRun one with: fruitnet lesson NAME")


def _refuse(option: str, others: dict[str, object]) -> None:
    for other, value in others.items():
        if value:
            raise BadParameter(f"{option} does not go with {other}")
