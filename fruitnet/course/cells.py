"""Running a cell of code as a notebook would."""

import ast
import linecache
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

type Namespace = dict[str, Any]

# Jupyter's additions to Python. `%time code` and `x = %time code` run their code; the others are
# of no use to an answer. Group 1 of each pattern is the start of the line, which is kept.
_TIMED = re.compile(r"^(\s*(?:[\w, ]+=\s*)?)%time\s+")
_MAGIC = re.compile(
    r"""^(\s*)(?:
        [%!?].*                     # %magic, !command or ?name
        | (?:pip|conda|cd|ls)[ ].*  # commands that Jupyter takes without a !
        | [\w.]+\?\??\s*            # name? or name??
        | [\w, ]+=\s*[%!].*         # x = %magic or x = !command
    )$""",
    re.VERBOSE,
)


def new_namespace(path: Path) -> Namespace:
    """Variables for a script to start with, including the two functions that notebooks have."""
    namespace: Namespace = {"__name__": "__main__", "__file__": str(path), "display": _display}
    namespace["get_ipython"] = lambda: _Shell(namespace)
    return namespace


@dataclass
class _Shell:
    """When Jupyter saves a notebook as a script, it writes each magic as a call of one of these."""

    namespace: Namespace

    def run_line_magic(self, name: str, line: str) -> None:
        if name == "time":
            execute(line, "<magic>", self.namespace)

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        execute(cell, "<magic>", self.namespace)

    def system(self, command: str) -> None:
        """A line that starts with !, which is skipped."""


def _display(*values: object, **_: object) -> None:
    for value in values:
        print(repr(value))


def execute(source: str, filename: str, namespace: Namespace) -> None:
    """Run a cell, and print the value of its last expression unless a semicolon follows it."""
    source = plain_python(source)
    # This lets a traceback show the cell's lines, although they are in no file.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    body = ast.parse(source, filename).body
    last = None
    if body and isinstance(body[-1], ast.Expr) and not source.rstrip().endswith(";"):
        last = ast.Expression(body[-1].value)
        body.pop()
    exec(compile(ast.Module(body, []), filename, "exec"), namespace)
    if last is not None:
        value = eval(compile(last, filename, "eval"), namespace)
        if value is not None:
            print(repr(value))


def plain_python(source: str) -> str:
    """The code without Jupyter's magics. Only lines that Python itself cannot read are changed.

    >>> print(plain_python("%%time\\n%time x = (7\\n% 4)"))
    pass
    x = (7
    % 4)
    """
    lines = source.split("\n")
    while (number := _unreadable_line(lines)) is not None:
        untimed = _TIMED.sub(r"\1", lines[number])
        plain = _MAGIC.sub(r"\1pass", untimed)
        if plain == lines[number]:
            break  # an ordinary mistake, which Python will explain
        lines[number] = plain
    return "\n".join(lines)


def statements(source: str) -> list[str]:
    """Each outermost statement by itself, or all the code as one if it cannot be read."""
    try:
        return [ast.unparse(statement) for statement in ast.parse(plain_python(source)).body]
    except SyntaxError:
        return [source]


def _unreadable_line(lines: list[str]) -> int | None:
    """The index of the line at which Python finds a syntax error, if it finds one."""
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        if not error.lineno:
            return 0
        return min(error.lineno, len(lines)) - 1  # the error may lie just past the end
    return None
