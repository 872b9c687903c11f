"""`--step`, and figures in a terminal."""

import io
import os
import select
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from rich.console import Console
from teacher import write_lesson

from fruitnet import course
from fruitnet.course import figures, terminal


@pytest.fixture
def type_in(tmp_path, monkeypatch, capsys):
    lesson = write_lesson(tmp_path)

    def type_in(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return course.run(lesson, step=True, out=tmp_path), capsys.readouterr().out

    return type_in


def test_python_runs_in_the_lessons_namespace_and_the_end_of_input_ends_the_pauses(type_in):
    variables, output = type_in("len(runs) + 100", "for n in 1, 2:", "    runs.append(n)", "")
    assert ">>> 101\n" in output
    assert variables["runs"] == ["start", 1, 2] and variables["finished"]


def test_answers_are_marked_however_they_are_typed(type_in):
    _, output = type_in(
        *("", "product = 41", "6 * 7", 'course.check("product", product)', ""),
        *("def twice(x):", "    return 2 * x", "", ""),
        "(B)",
    )
    assert output.count("Not yet. Count again.") == 1
    assert output.count("Right. Six sevens.") == 2
    assert output.count("Right. Doubled.") == output.count("Right. A name that") == 1


def test_going_back_runs_a_step_again_but_keeps_an_answer(type_in):
    variables, output = type_in("again", "back", "", "42", "back", "", "again", "quit")
    assert variables["runs"] == ["start"] * 4
    assert variables["product"] == 42 and output.count("Right. Six") == 3
    assert "twice" not in variables


def test_mistakes_do_not_end_the_lesson(type_in):
    variables, output = type_in(
        "1 / 0", "1 +* 2", "raise KeyboardInterrupt", "help", "del course", ""
    )
    assert "ZeroDivisionError" in output and "SyntaxError" in output and "Stopped." in output
    assert "go back a step" in output and "NameError" in output
    assert "cells.py" not in output and variables["finished"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no such terminal")
def test_pasted_code_runs_as_a_whole(tmp_path):
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "fruitnet", "lesson", write_lesson(tmp_path), "--step"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, cwd=tmp_path) as lesson:
        try:
            read_until(keyboard, b">>> ")
            os.write(keyboard, b"def f(x):\r    y = 3 * x\r\r    return y\r\rprint(f(14))\r")
            assert read_until(keyboard, b">>> ").endswith(b"[1/5] >>> ")
            os.write(keyboard, b"f(14) + 100\r")
            assert b"142" in read_until(keyboard, b">>> ")
        finally:
            lesson.kill()
            os.close(keyboard)
            os.close(terminal)


def read_until(descriptor, end):
    shown = b""
    while not shown.endswith(end):
        assert select.select([descriptor], [], [], 120)[0], shown
        shown += os.read(descriptor, 1)
    return shown


def halves():
    figure, ax = plt.subplots()
    ax.imshow(np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8), aspect="auto")
    ax.plot([], [], color="lime", label="[b]\x1b[2Jline")
    ax.set(title="Halves", xlabel="width", ylabel="height")
    ax.legend()
    return figure


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("colours", ["truecolor", None])
def test_a_figure_is_drawn_in_characters_with_its_words_as_text(colours):
    file = io.StringIO()
    console = Console(file=file, force_terminal=True, color_system=colours, width=60, height=30)
    figure = halves()
    terminal.draw(figure, console)
    title, *picture, ranges, legend = file.getvalue().splitlines()
    assert "Halves" in title and "Across: width, -0.5 to 1.5. Up: height" in ranges
    assert "[b]\\x1b[2Jline" in legend and 12 < len(picture) <= 23
    middle = picture[len(picture) // 2]
    if colours:
        assert 0 < middle.index("48;2;255;0;0m") < middle.index("48;2;0;0;255m")
    else:
        assert (
            middle.isascii() and len(middle) <= 60 and 0 < middle.index("ooo") < middle.index("&&&")
        )
    assert figure.axes[0].title.get_visible()
    plt.close(figure)


@pytest.mark.parametrize("has_display", [False, True])
def test_figures_go_to_a_window_if_there_can_be_one(has_display, type_in, monkeypatch):
    shown = []
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setattr(figures, "has_display", lambda: has_display)
    monkeypatch.setattr("matplotlib.figure.Figure.show", lambda figure: shown.append(figure))
    _, output = type_in("import matplotlib.pyplot as plt", "plt.plot([1, 2]);", "plt.plot([3]);")
    assert [len(figure.axes[0].lines) for figure in shown] == [1, 1] * has_display
    assert ("Across: x" in output) != has_display and "sums-02.png" in output
