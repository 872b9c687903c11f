"""The exercises' checks, the notebooks for a class, and the scoring of students' copies."""

import os
import sys

import jax.numpy as jnp
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_output

import fruitnet as fn
from fruitnet import course
from fruitnet.cli import main
from fruitnet.course.keys import answer_key, tasks_in

TASKS = {name: each for lesson in answer_key().values() for name, each in lesson.items()}
EXERCISES = {name: each for name, each in TASKS.items() if isinstance(each, course.Exercise)}


def command(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(["lesson", *map(str, arguments)])
    return caught.value.code


def read(path):
    return nbformat.read(path, as_version=4)


def test_each_lesson_asks_its_own_exercises_some_in_code_and_some_on_ideas():
    assert len(TASKS) == sum(map(len, answer_key().values()))  # no name is used twice
    assert {lesson.name for lesson in course.lessons()} == set(answer_key())
    for lesson in course.lessons():
        asked = tasks_in(lesson.path.read_text("utf-8"))
        assert asked == list(answer_key()[lesson.name].values())
        exercises = [each for each in asked if each.name in EXERCISES]
        assert any(each.cases for each in exercises)
        assert all(len(each.cases) >= 3 for each in exercises if each.cases)
        assert any(isinstance(each.answer, str) for each in exercises)
        assert lesson.name == "pictures" or any(isinstance(each, course.Goal) for each in asked)


@pytest.mark.parametrize("name", EXERCISES)
def test_a_check_accepts_the_solution_and_explains_each_typical_mistake(name):
    exercise, typed = EXERCISES[name], {"np": np, "fn": fn, "jnp": jnp}
    exec(exercise.solution, typed)
    assert exercise.mark(typed[name]) == ("right", exercise.why)
    assert exercise.mistakes
    for mistake, advice in exercise.mistakes.items():
        verdict = exercise.mark(mistake)
        assert verdict.outcome == "not yet" and verdict.advice.startswith(advice)
    for nonsense in None, "z", 123.456, [[1], [2, 3]], {}, np.nan, np.zeros(0), lambda *_: "?":
        assert exercise.mark(nonsense).outcome == "not yet"
    assert exercise.mark(...).outcome == "unanswered"


def test_a_right_answer_may_be_written_another_way():
    def by_loops(queries, known):
        return [[sum(abs(q - k)) for k in known] for q in queries]

    def in_place(z, d_a):
        d_a[z <= 0] = 0
        z[:] = 0
        return d_a

    answers = {"city_block": by_loops, "relu_backward": in_place, "confetti": " (A) "}
    answers |= {"halfway": np.float32(-3 / 4), "parameter_count": 51.0}
    for name, answer in [*answers.items()] * 2:
        assert EXERCISES[name].mark(answer).outcome == "right"


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("descend", lambda *_: ..., "Unanswered. Put your answer"),
        ("descend", lambda *_: None, "End it with return"),
        ("descend", lambda *_: 1 / 0, "It raised ZeroDivisionError"),
        ("descend", 0.95, "descend should be a function"),
        ("mean_colour", lambda p: p.mean(0), "shape (3,), but got the shape (4, 3)"),
        ("number_count", 18001, "Not yet. Write down"),
        ("number_count", "many", "expected a single number, but got a str"),
        ("confetti", 1, "one of the letters, in quotes"),
    ],
)
def test_a_check_says_what_is_wrong(name, answer, message, capsys):
    course.check(name, answer)
    assert message in capsys.readouterr().out


def test_an_unknown_exercise_is_an_error():
    with pytest.raises(ValueError, match="no exercise 'confeti'"):
        course.check("confeti", "a")


def test_drawn_fruit_follows_its_seed():
    first, again, other = (course.drawn_fruit(6, seed).x for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_export_writes_valid_notebooks_and_replaces_nothing(tmp_path, capsys):
    (tmp_path / "02-neuron.ipynb").write_text("my work")
    assert command("--export", tmp_path) == 0
    output = capsys.readouterr().out
    assert (output.count("Wrote"), output.count("Kept")) == (9, 1)
    assert not (tmp_path / "solutions").exists()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert command("--export", tmp_path, "--solutions") == 0
    assert {path: path.read_bytes() for path in before} == before
    assert before.pop(tmp_path / "02-neuron.ipynb") == b"my work"
    for path in before:
        blank, solved = read(path), read(tmp_path / "solutions" / path.name)
        for notebook in blank, solved:
            nbformat.validate(notebook)
        for each in answer_key()[course.Lesson(path).name].values():
            assert not any(each.solution in cell.source for cell in blank.cells)
            assert any(each.solution in cell.source for cell in solved.cells)


@pytest.mark.slow
def test_the_exported_answer_key_runs_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("FRUITNET_LESSON_DATA", "real")  # the notebook's own choice must win
    monkeypatch.setenv("FRUITNET_DATA", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    for name in "JUPYTER_DATA_DIR", "IPYTHONDIR":  # so that no kernel of the user's is picked
        monkeypatch.setenv(name, str(tmp_path / name))
    course.export(tmp_path, "layer", solutions=True, data="bundled")
    notebook = read(tmp_path / "solutions" / "03-layer.ipynb")
    slow = "fn.train(loss, layer, [(x, y)], fn.Descent(), epochs=4, callbacks=lambda _: sleep(0.4))"
    notebook.cells.append(new_code_cell(f"from time import sleep\n{slow};"))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Using simulated fruit tables" in printed
    assert printed.count("Right. ") == 3
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1
    assert not [output for output in outputs if output.get("name") == "stderr"]
    (bar,) = notebook.cells[-1].outputs
    assert "training" in bar.data["text/html"] and "4/4" in bar.data["text/html"]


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


def test_the_answer_key_gets_full_marks_and_a_fresh_script_gets_none(tmp_path):
    _, key = course.export(tmp_path, "pictures", solutions=True)
    solved, fresh = course.score(key), course.score(course.lessons()[0].path)
    assert (solved.lesson, solved.right, solved.errors) == ("pictures", 3, [])
    assert (fresh.lesson, fresh.right, fresh.errors) == ("pictures", 0, [])


def test_a_lesson_can_be_run_with_its_solutions(tmp_path, capsys):
    assert command("pictures", "--solutions", "--data", "bundled", "--out", tmp_path) == 0
    assert capsys.readouterr().out.count("\nRight. ") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--check missing.ipynb", "there is no notebook (.ipynb) or script (.py) at missing.ipynb"),
        ("--check other.py", "other.py checks no exercise"),
        ("--check broken.ipynb", "does not appear to be JSON"),
        ("--check other.py --export class", "--check does not go with --export"),
        ("--export other.py", "other.py is a file; name a folder"),
        ("--export class --step", "--export does not go with --step"),
        ("nuron --export class", "there is no lesson 'nuron'"),
        ("--solutions", "--solutions needs a lesson's NAME, or --export DIR"),
    ],
)
def test_a_bad_request_is_refused_before_anything_happens(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.py").write_text("open('ran', 'w')")
    (tmp_path / "broken.ipynb").write_text("{")
    assert command(*arguments.split()) != 0
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 2
