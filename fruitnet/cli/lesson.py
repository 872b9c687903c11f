"""`fruitnet lesson`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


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
) -> None:
    """List the lessons, or run one and save its figures."""
    from ..course import lessons, run

    if name is not None:
        run(name, out=out, data=data, step=step)
        return
    width = max((len(each.name) for each in lessons()), default=0)
    for each in lessons():
        print(f"{each.name:{width}}  {each.title}")
    print("\nRun one with: fruitnet lesson NAME")
