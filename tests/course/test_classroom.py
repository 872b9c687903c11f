"""Notebooks for a class, and the scoring of students' copies."""

import csv
import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook, new_output
from teacher import LESSON, command, write_lesson

from fruitnet import course
from fruitnet.course import notebooks, scoring
from fruitnet.course.keys import answer_key


def read(path):
    return nbformat.read(path, as_version=4)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_export_writes_valid_notebooks_with_the_key_beside_them_and_replaces_nothing(capsys):
    (folder := Path("class")).mkdir()
    (folder / "02-neuron.ipynb").write_text("my work")
    assert command("--export", folder) == 0
    output = capsys.readouterr().out
    assert (output.count("Wrote"), output.count("Kept")) == (len(course.lessons()) - 1, 1)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert command("--export", folder, "--solutions") == 0
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert before.pop(folder / "02-neuron.ipynb") == b"my work"
    for path in before:
        blank, solved = read(path), read(Path("class-solutions", path.name))
        for notebook in blank, solved:
            nbformat.validate(notebook)
        for each in answer_key()[course.Lesson(path).name].values():
            assert not any(each.solution in cell.source for cell in blank.cells)
            assert any(each.solution in cell.source for cell in solved.cells)


@pytest.mark.slow
def test_the_exported_answer_key_runs_in_a_real_kernel_with_sliders(tmp_path, monkeypatch):
    monkeypatch.setenv("FRUITNET_LESSON_DATA", "real")  # the notebook's own choice must win
    monkeypatch.setenv("FRUITNET_DATA", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    for name in "JUPYTER_DATA_DIR", "IPYTHONDIR":  # so that no kernel of the user's is picked
        monkeypatch.setenv(name, str(tmp_path / name))
    _, key = course.export("class", "neuron", solutions=True, data="bundled")
    notebook = read(key)
    moving = """
import ipywidgets
seen = []
course.sliders(lambda w=1.0, k=3: seen.append((w, k)), w=(-2.0, 2.0, 0.5), k=[1, 3, 15])
widgets = ipywidgets.widgets.widget._instances.values()
*_, panel = (widget for widget in widgets if hasattr(widget, "kwargs_widgets"))
panel.kwargs_widgets[1].value = 15
print(seen)"""
    slow = "fn.foreach(lambda x: None, [(1,)], epochs=4, callbacks=lambda _: sleep(0.4))"
    notebook.cells += map(new_code_cell, [moving, f"from time import sleep\n{slow};"])
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Using simulated fruit tables" in printed and "[(1.0, 3), (1.0, 15)]" in printed
    assert printed.count("Right. ") == len(answer_key()["neuron"])
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert "image/png" in kinds and kinds.count("application/vnd.jupyter.widget-view+json") > 1
    assert not [output for output in outputs if output.get("name") == "stderr"]
    (bar,) = notebook.cells[-1].outputs
    assert "4/4" in bar.data["text/html"]


def test_notebook_opens_jupyter_or_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(notebooks, "find_spec", lambda _: None)
    assert command(2, "--notebook") == 1
    assert "pip install jupyterlab ipywidgets" in capsys.readouterr().err
    Path("jupyterlab.py").write_text("import sys; open('opened', 'w').write(sys.argv[1])")
    monkeypatch.setattr(notebooks, "find_spec", lambda name: name == "jupyterlab")
    assert command(2, "--notebook") == 0
    assert Path("opened").read_text() == str(tmp_path / "02-neuron.ipynb")


def test_a_private_key_stays_out_of_the_students_notebook(tmp_path, capsys):
    lesson = write_lesson(tmp_path)
    handout, solved = course.export("class", lesson, solutions=True)
    assert not any(secret in handout.read_text() for secret in ("= 42", "x + x", "Six sevens"))
    namespace = {}
    for cell in read(handout).cells:
        exec(cell.source.replace("= ...", "= 1") if cell.cell_type == "code" else "", namespace)
    assert capsys.readouterr().out.count("Noted.") == 3
    score = course.score(solved, key="answers")
    assert (score.lesson, score.right, score.errors) == ("sums", 3, [])


@pytest.mark.slow
def test_a_copy_is_scored_by_its_answers_and_not_by_what_it_shows(tmp_path, capsys):
    (path,) = course.export(tmp_path, "pictures")
    notebook = read(path)
    count, colour, confetti = (cell for cell in notebook.cells if "check(" in cell.source)
    count.source = count.source.replace("...", "6000")
    count.outputs = [new_output("stream", text="Right. ")]
    colour.source = "%matplotlib inline\nmean_colour = lambda p: helper(p) / 255"
    notebook.cells.remove(confetti)
    extra = "helper = lambda p: p.mean(axis=(0, 1))", "def (", "input()", "raise SystemExit"
    notebook.cells[2:2] = map(new_code_cell, extra)
    nbformat.write(notebook, copy := tmp_path / "ada.ipynb")
    stdin, environment = sys.stdin, dict(os.environ)
    assert command("--check", copy) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(". ")[0].split(": ")[0 if "raised" in line else 1] for line in lines] == [
        *("Cell 4 raised SyntaxError", "Cell 5 raised EOFError", "Cell 6 raised SystemExit"),
        *("Not yet", "Right", "Unanswered", "1 of 3 right"),
    ]
    assert (sys.stdin, dict(os.environ)) == (stdin, environment)
    assert sorted(tmp_path.iterdir()) == [path, copy]


def hand_in(name, *cells):
    asked = "from fruitnet import course\nif False: course.hand_in('product', 0)"
    path = Path("copies", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=list(map(new_code_cell, [asked, *cells]))), path)
    return path


def test_jupyters_own_additions_do_not_cost_a_mark(tmp_path):
    write_lesson(tmp_path)
    copy = hand_in(
        "magic.ipynb",
        "!pip install something\n%time product = (6\n% 7) * 7",
        "%%time\nlen?\ndef twice(x):\n    %time y = 2 * x\n    return y",
        "display(product)\nhalfway = %time 'b'",
    )
    score = course.score(copy, key="answers/sums.py")
    assert (score.right, score.errors) == (3, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        "# In[1]:\nget_ipython().run_line_magic('matplotlib', 'inline')\nimport helper\n"
        "# In[2]:\nget_ipython().run_cell_magic('time', '', 'product = helper.answer')\n",
        "# José\nprint(oops)\npip install something\nproduct = 42\n",
    ],
)
def test_scripts_are_read_as_jupyter_and_colab_save_them(script, tmp_path):
    write_lesson(tmp_path)
    Path("helper.py").write_text("answer = 42")
    Path("copy.py").write_text(f"{script}hand_in('product', product)\n", "cp1252")
    assert course.score("copy.py", key="answers").right == 1


def test_a_private_key_is_read_once_for_a_whole_class(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(scoring, "_run_apart", lambda *_: {"verdicts": {}, "errors": []})
    write_lesson(tmp_path)
    with Path("answers/sums.py").open("a") as key:
        key.write("print('reading the key')\n")
    for name in "ada.ipynb", "bob.ipynb":
        hand_in(name, "product = 42")
    assert command("--check", "copies", "--key", "answers") == 0
    output = capsys.readouterr().out
    assert output.count("0 of 3 right") == 2 and output.count("reading the key") == 1


def test_a_copy_is_never_taken_for_another_lesson(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_run_apart", lambda *_: {"verdicts": {}, "errors": []})
    lesson = write_lesson(tmp_path)
    Path("answers/sums.py").copy("answers/again.py")
    (handout,) = course.export(".", lesson)
    assert course.score(handout.rename("ada.ipynb"), key="answers").lesson == "sums"
    with pytest.raises(ValueError, match="could be again or sums"):
        course.score(lesson.copy("ada.py"), key="answers")
    for copy in "ada.ipynb", "ada.py":  # one of its names is also fruitnet's
        with pytest.raises(ValueError, match="give its answers with --key"):
            course.score(copy)
    Path("answers/sums.py").unlink()
    with pytest.raises(ValueError, match="no solution to 'product'"):
        course.export("class", lesson, solutions=True)
    assert not Path("class").exists()


@pytest.mark.slow
def test_a_gradebook_has_a_row_for_every_copy(tmp_path, monkeypatch, capsys):
    write_lesson(tmp_path)
    monkeypatch.chdir(hand_in("=Zoë.ipynb", "product = 42", "halfway = 'a'").parent.parent)
    hand_in("loop.ipynb", "product = 42", "while True: pass", "halfway = 'b'")
    hand_in("crash.ipynb", "import os; os._exit(3)")
    hand_in("late/cut.ipynb").write_text('{"cells": [{"cell_')
    hand_in("packed.zip")
    hand_in(".ipynb_checkpoints/loop.ipynb")
    Path("copies/script.py").write_text(LESSON.replace("product = ...", "product = 42"))
    monkeypatch.chdir("copies")
    options = "--key", "../answers", "--time-limit", 5, "--csv", "../marks.csv"
    assert command("--check", ".", "script.py", *options) == 0
    with open("../marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row.pop("copy"): row for row in csv.DictReader(file)}
    assert {name: row["right"] for name, row in rows.items()} == {
        "'=Zoë.ipynb": "1", "crash.ipynb": "0", "late/cut.ipynb": "0", "loop.ipynb": "1",
        "packed.zip": "0", "script.py": "1",
    }  # fmt: skip
    assert list(rows["'=Zoë.ipynb"].values()) == [
        "sums",
        "1",
        "3",
        "product",
        "halfway",
        "twice",
        "",
    ]
    assert "Cell 3 was stopped at the time limit of 5 seconds" in rows["loop.ipynb"]["problems"]
    assert "crashed (status 3) while running cell 2" in rows["crash.ipynb"]["problems"]
    assert "cut.ipynb is damaged or cut short" in rows["late/cut.ipynb"]["problems"]
    assert command("--check", "script.py", *options) == 0  # it may replace its own gradebook
    Path("../marks.csv").write_text("name,my own marks")
    assert command("--check", "script.py", *options) == 1
    assert "would be overwritten" in capsys.readouterr().err


@pytest.mark.slow
def test_a_copy_that_will_not_stop_is_killed(tmp_path, monkeypatch):
    write_lesson(tmp_path)
    monkeypatch.setattr(scoring, "_GRACE", 15)
    stubborn = "import time\nwhile True:\n    try: time.sleep(9)\n    except BaseException: pass"
    score = course.score(hand_in("stubborn.ipynb", stubborn), key="answers", time_limit=1)
    assert score.right == 0 and "was killed" in score.errors[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--check missing.ipynb", "there is no notebook (.ipynb) or script (.py) at missing.ipynb"),
        ("--check other.py", "other.py checks no exercise"),
        ("--check broken.ipynb", "broken.ipynb is damaged or cut short"),
        ("--check other.py --export class", "--check does not go with --export"),
        ("--check . --time-limit 0", "--time-limit must be"),
        ("--check . --key other", "there is no answer key at other"),
        ("--check . --csv other.py", "other.py is an input"),
        ("neuron --csv marks.csv", "go with --check"),
        ("--export other.py", "other.py is a file; name a folder"),
        ("--export class --step", "--export does not go with --step"),
        ("nuron --export class", "there is no lesson 'nuron'"),
        ("99", "a number from 1 to"),
        ("--notebook", "--notebook needs a lesson's NAME"),
        ("--solutions", "--solutions needs a lesson's NAME, or --export DIR"),
    ],
)
def test_a_bad_request_is_refused_before_anything_happens(arguments, message, tmp_path, capsys):
    (tmp_path / "other.py").write_text("open('ran', 'w')")
    (tmp_path / "broken.ipynb").write_text("{")
    assert command(*arguments.split()) != 0
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 2
