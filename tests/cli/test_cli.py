"""The `fruitnet` command."""

import os
import subprocess
import sys

import pytest

from fruitnet.cli import main
from fruitnet.course import catalogue

LESSON = """# %% [markdown]
# # All about σ

# %%
import matplotlib.pyplot as plt
from fruitnet.course import fruit_tables

plt.title("fruit" + fruit_tables()[1])
plt.show()
"""


@pytest.fixture(autouse=True)
def lessons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "shipped", lambda _: tmp_path)
    (tmp_path / "01-little.py").write_text(LESSON, "utf-8")
    (tmp_path / "02-broken.py").write_text("# %%\nraise KeyError('oops')\n")
    (tmp_path / "03-stopped.py").write_text("# %%\nraise KeyboardInterrupt\n")


def status(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(list(arguments))
    return caught.value.code


def test_without_a_name_the_lessons_are_listed(capsys):
    assert status("lesson") == 0
    assert capsys.readouterr().out.splitlines()[0] == " 1  little   All about σ"


@pytest.mark.parametrize("arguments", [(), ("--help",), ("lesson", "--help")])
def test_help_is_shown(arguments, capsys):
    assert status(*arguments) == 0
    assert "List the lessons" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fruitnet", "lesson", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split()[-1] for line in report.splitlines()}
    assert "typer" in loaded
    assert not {"jax", "numpy", "matplotlib", "jupytext"} & loaded


@pytest.mark.slow
def test_a_lesson_runs_without_warnings_where_only_ascii_can_be_shown(tmp_path):
    command = [sys.executable, "-m", "fruitnet", "lesson", "01-little.py", "--data", "bundled"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, "--out", "out"], capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"Using simulated fruit tables" in done.stdout
    assert (tmp_path / "out" / "little-01.png").is_file()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("lesson litle", 1, "there is no lesson 'litle'; choose little, broken"),
        ("lesson broken", 1, "KeyError: 'oops' (in cell 1 of the lesson broken)"),
        ("lesson broken --out 01-little.py", 1, "01-little.py is a file; name a folder"),
        ("lesson broken --data fake", 2, "'real', 'bundled'"),
        ("lesson --steps", 2, "--step"),
        ("lessons", 2, "lessons"),
    ],
)
def test_a_failure_is_one_line(arguments, code, message, capsys):
    assert status(*arguments.split()) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("fruitnet: error: ")
    assert message in line


def test_ctrl_c_ends_quietly(capsys):
    assert status("lesson", "stopped") == 130
    assert not capsys.readouterr().err.strip()
