"""Running a cell of code as a notebook would."""

import ast
import linecache
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

type Namespace = dict[str, Any]

# Jupyter's additions to Python. `%time code` and `x = %time code` run their code; the others are
# of no use to an answer.
_TIMED = re.compile(r"^(\s*(?:[\w, ]+=\s*)?)%time\s+")
_MAGIC = re.compile(r"^(\s*)(?:[%!?].*|(?:pip|conda|cd|ls) .*|[\w.]+\?\??\s*|[\w, ]+=\s*[%!].*)$")


def new_namespace(path: Path) -> Namespace:
    """With the two functions that every notebook has without an import."""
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
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    body = ast.parse(source, filename).body
    last = None
    if body and isinstance(body[-1], ast.Expr) and not source.rstrip().endswith(";"):
        last = ast.Expression(body[-1].value)
        body.pop()
    exec(compile(ast.Module(body, []), filename, "exec"), namespace)
    if last and (value := eval(compile(last, filename, "eval"), namespace)) is not None:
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
        plain = _MAGIC.sub(r"\1pass", _TIMED.sub(r"\1", lines[number]))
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
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    return None
