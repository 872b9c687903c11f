"""The prompt of `--step`: Python in the lesson's namespace, answers, and moving about."""

import ast
import codeop
import itertools
import re
import select
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Real

from .cells import plain_python
from .exercises import Exercise
from .keys import Task, asked_in, hand_in, task_named
from .page import Page

HELP = """\
Enter   go on to the next step
back    go back a step
again   run this step again
quit    leave the lesson
help    show this
Anything else is run as Python, with the lesson's variables. End a def or a loop with an empty line.
At an exercise, type name = your answer, or the def. A number or a letter may also stand alone."""

_COMMANDS = ("back", "again", "quit", "exit", "help")
_PASTING_SECONDS = 0.02  # lines that come closer together than this were not typed
_LETTER = re.compile(r"\(?([a-eA-E])\)?")


class Prompt:
    """Leads a student through a page. A step is a cell of code, with the prose before it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.namespace = page.namespace
        self.steps = _steps(page)
        self.asked: list[str] = []  # the exercises so far
        self.current: list[str] = []  # those of this step
        self.input_numbers = itertools.count(1)
        self.has_input = True

    def lead(self) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):  # Windows has no such module, and edits lines by itself
                import readline  # noqa: F401
        self._say("Press Enter to go on, or type Python. Type help for more.\n")
        position = 0
        while position < len(self.steps):
            self._run_step(self.steps[position])
            match self._converse(f"[{position + 1}/{len(self.steps)}] "):
                case "quit" | "exit":
                    return
                case "back":
                    position = max(position - 1, 0)
                case "":
                    position += 1

    def _run_step(self, step: list[int]) -> None:
        """Show and run a step. A repeated exercise is only marked, as its cell wipes the answer."""
        for number in step:
            self.page.console.print()
            self.page.show(number)
        names = asked_in(self.page.code(step[-1]))
        is_repeat = len(names) > 0 and all(name in self.asked for name in names)
        with self._surviving_errors():
            if is_repeat:
                self._mark(names)
            else:
                self.page.run(step[-1])
        self.asked += names
        self.current = names

    def _converse(self, progress: str) -> str:
        """Run what is typed, until it is a command to move. An empty one means to go on."""
        while self.has_input:
            self.page.figures.open_windows()
            try:
                typed = self._read(progress)
            except KeyboardInterrupt:
                self._say("\nType quit to leave the lesson.")
                continue
            except EOFError:
                if sys.stdin.isatty():
                    return "quit"
                self.has_input = False  # answers that were piped in have run out
                break
            command = self._command(typed)
            if command == "help":
                self._say(HELP)
            elif command is not None:
                return command
            else:
                with self._surviving_errors():
                    self._run(self._as_answer(typed))
        return ""

    def _read(self, progress: str) -> str:
        """One statement, which may take several lines, or all that was pasted."""
        typed = input(f"{progress}>>> ").lstrip()
        while _is_unfinished(typed) or (typed and _is_pasting()):
            typed += "\n" + input(" " * len(progress) + "... ")
        return typed

    def _command(self, typed: str) -> str | None:
        """The command that was typed, "" for none at all, or None if it is Python."""
        word = typed.strip().removesuffix("()").lower()
        if word == "":
            return ""
        is_variable = typed.strip() in self.namespace
        return word if word in _COMMANDS and not is_variable else None

    def _as_answer(self, typed: str) -> str:
        """A letter or a number by itself answers the exercise at hand, if that asks for one."""
        if len(self.current) != 1:
            return typed
        (name,) = self.current
        task = task_named(name)
        letter = _LETTER.fullmatch(typed.strip())
        if letter is not None and _asks_for(task, str):
            return f"{name} = {letter[1].lower()!r}"
        is_text = typed.startswith(("'", '"'))
        is_expected = task is None or _asks_for(task, str if is_text else Real)
        if _is_constant(typed) and is_expected:
            # The bracket closes on a new line in case of a comment. The last line shows the value.
            return f"{name} = ({typed}\n)\n{name}"
        return typed

    def _run(self, source: str) -> None:
        """Run code, then mark each answer that it set, or that it named and so may have trained."""
        before = {name: self.namespace.get(name) for name in self.asked}
        self.page.execute(source, f"<input {next(self.input_numbers)}>")
        changed = [name for name, old in before.items() if self.namespace.get(name) is not old]
        trained = [name for name in self.current if re.search(rf"\b{name}\b", source)]
        checked = asked_in(source)
        self._mark([name for name in dict.fromkeys(changed + trained) if name not in checked])

    def _mark(self, names: list[str]) -> None:
        for name in names:
            answer = self.namespace.get(name, ...)
            task = task_named(name)
            if task is not None:
                print(task.mark(answer))
            else:
                hand_in(name, answer)

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        """Show an error with only the lines that the student has seen, and carry on."""
        try:
            yield
        except KeyboardInterrupt:
            self._say("\nStopped.")
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own_files = ("<input", f"<{self.page.name},")
            seen = [frame for frame in frames if frame.filename.startswith(own_files)]
            lines = traceback.format_list(seen) + traceback.format_exception_only(error)
            print("".join(lines), end="")

    def _say(self, text: str) -> None:
        self.page.console.print(text, style="dim", highlight=False, markup=False)


def _steps(page: Page) -> list[list[int]]:
    """The numbers of the cells in each step."""
    steps: list[list[int]] = [[]]
    for number in range(len(page.cells)):
        steps[-1].append(number)
        if page.code(number):
            steps.append([])
    return [step for step in steps if step]


def _is_unfinished(source: str) -> bool:
    try:
        return codeop.compile_command(plain_python(source)) is None
    except SyntaxError, ValueError:
        return False  # running it will explain


def _is_pasting() -> bool:
    """Whether more has arrived at the terminal already, sooner than anyone could type it."""
    if not sys.stdin.isatty():
        return False
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.kbhit()
    waiting, _, _ = select.select([sys.stdin], [], [], _PASTING_SECONDS)
    return bool(waiting)


def _is_constant(source: str) -> bool:
    """Whether it is a value such as -3 / 4, with no variable in it."""
    try:
        expression = ast.parse(source, mode="eval")
    except SyntaxError, ValueError:
        return False
    return not any(isinstance(node, ast.Name) for node in ast.walk(expression))


def _asks_for(task: Task | None, kind: type) -> bool:
    return isinstance(task, Exercise) and not task.cases and isinstance(task.answer, kind)
