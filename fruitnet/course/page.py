"""A lesson's cells, shown and run in a terminal."""

from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.syntax import Syntax

from .catalogue import Lesson
from .cells import execute, new_namespace
from .figures import Figures


class Page:
    """The cells, numbered from 0, and the variables that they share."""

    def __init__(self, lesson: Lesson, solutions: bool, console: Console, figures: Figures) -> None:
        self.name = lesson.name
        self.cells = lesson.cells(solutions)
        self.namespace = new_namespace(lesson.path)
        self.console = console
        self.figures = figures

    def run_all(self) -> None:
        for number in range(len(self.cells)):
            self.show(number)
            self.run(number)
            self.console.print()

    def show(self, number: int) -> None:
        cell = self.cells[number]
        if cell.cell_type == "markdown":
            self.console.print(Markdown(cell.source))
        elif cell.cell_type == "code":
            code = Syntax(cell.source, "python", theme="ansi_dark", word_wrap=True)
            self.console.print(Padding.indent(code, 4))

    def code(self, number: int) -> str:
        cell = self.cells[number]
        return cell.source if cell.cell_type == "code" else ""

    def run(self, number: int) -> None:
        if not self.code(number):
            return
        try:
            self.execute(self.code(number), f"<{self.name}, cell {number + 1}>")
        except Exception as error:
            error.add_note(f"(in cell {number + 1} of the lesson {self.name})")
            raise

    def execute(self, source: str, filename: str) -> None:
        """Run any code, and show the figures that it leaves."""
        self.figures.protect_windows()
        execute(source, filename, self.namespace)
        self.figures.show()
