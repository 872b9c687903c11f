"""The `fruitnet` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from typing import Annotated

import typer

from .._util.text import legible_output, printable
from .apply import evaluate, predict
from .compiled import keep_compiled_code
from .learn import compare, train
from .lesson import lesson
from .playground import playground
from .reproduce import reproduce

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in lesson, playground, train, compare, predict, evaluate, reproduce:
    app.command()(command)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Julia's Flux for Python, on JAX. Start with: fruitnet lesson deep-learning"""
    if version:
        from importlib import metadata

        print("fruitnet", metadata.version("fruitnet"))
    elif context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and report any failure in one line."""
    if arguments is None:  # the process is ours
        _start_sooner()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with legible_output(), warnings.catch_warnings():
        warnings.showwarning = _note
        try:
            status = app(arguments, prog_name="fruitnet", standalone_mode=False)
        except Exception as error:
            print(f"fruitnet: error: {printable(_one_line(error))}", file=sys.stderr)
            status = getattr(error, "exit_code", 1)
    sys.exit(status or 0)


def _start_sooner() -> None:
    """Settings that hold for a whole process, which a library may not make but a command may."""
    keep_compiled_code()
    # The garbage collector would sweep the imported modules again and again, for a second in all.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Where Jupyter is installed, reading a lesson would load this, which builds a grammar of web
    # addresses for some seconds. No lesson is checked against it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def _note(message: Warning | str, *_: object, **__: object) -> None:
    line = " ".join(str(message).split())
    print(f"fruitnet: note: {printable(line)}", file=sys.stderr)


def _one_line(error: Exception) -> str:
    if hasattr(error, "format_message"):  # a mistake on the command line
        message = f"{error.format_message().rstrip('.')}. See --help."
    elif isinstance(error, ValueError | OSError | ModuleNotFoundError):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
    return " ".join(" ".join([message, *getattr(error, "__notes__", ())]).split())
