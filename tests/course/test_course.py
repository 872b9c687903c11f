"""The lesson runner, on little lessons, and the choice between real and bundled data."""

import os
import shutil

import matplotlib.pyplot as plt
import pooch
import pytest
from PIL import Image

import fruitnet.course as course
from fruitnet._util.resources import shipped
from fruitnet.course import catalogue
from fruitnet.datasets import DataUnavailable, fruit_files, fruits, idx
from fruitnet.datasets.files import Source

pytestmark = pytest.mark.filterwarnings("error")

FIGURES = """import matplotlib.pyplot as plt
plt.figure(figsize=(1, 1))
plt.show()
plt.figure(figsize=(2, 1))
plt.show(block=True)"""


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRUITNET_DATA", str(tmp_path / "local"))
    monkeypatch.delenv("FRUITNET_LESSON_DATA", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setattr(fruits.FRUIT, "mirrors", [])
    monkeypatch.setattr(idx.MNIST, "mirrors", [])


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "shipped", lambda _: tmp_path)

    def write(*cells, name="little", title="A little lesson"):
        prose = f"# %% [markdown]\n# # {title}\n#\n# Some *prose* about σ.\n"
        path = tmp_path / f"{name}.py"
        path.write_text(prose + "".join(f"\n# %%\n{cell}\n" for cell in cells), "utf-8")
        return path

    return write


def test_lessons_are_listed_by_number_and_named_without_it(write):
    write("which = 2", name="02-apples", title="Second")
    write("which = 1", name="01-zebras", title="First")
    listed = [(lesson.name, lesson.title) for lesson in course.lessons()]
    assert listed == [("zebras", "First"), ("apples", "Second")]
    assert [course.run(name)["which"] for name in ("apples", 1, "02", "Zebras")] == [2, 1, 2, 1]
    with pytest.raises(ValueError, match="no lesson 'aples'; choose zebras, apples"):
        course.run("aples")


def test_prose_code_and_results_come_in_order(write, capsys):
    cells = "a = 6\nprint('six')\na * 7", "a * 100;", "None", "# only a comment", "'[b]' * 2"
    assert course.run(write(*cells))["a"] == 6
    lines = [line.strip() for line in capsys.readouterr().out.splitlines() if line.strip()]
    assert lines == [
        *("A little lesson", "Some prose about σ."),
        *("a = 6", "print('six')", "a * 7", "six", "42"),
        *("a * 100;", "None", "# only a comment", "'[b]' * 2", "'[b][b]'"),
    ]


def test_the_last_expression_runs_once(write):
    assert course.run(write("calls = []\ncalls.append(1) or 'shown'"))["calls"] == [1]


def test_every_figure_is_saved_once_shown_or_not(write, tmp_path, capsys):
    show = plt.show
    course.run(write(FIGURES, "plt.figure(figsize=(3, 1));"), out=tmp_path / "a" / "b")
    paths, output = sorted((tmp_path / "a" / "b").iterdir()), capsys.readouterr().out
    assert [path.name for path in paths] == ["little-01.png", "little-02.png", "little-03.png"]
    for inches, path in enumerate(paths, 1):
        with Image.open(path) as image:
            assert image.width == 120 * inches
        assert str(path) in output
    assert plt.show is show
    assert not plt.get_fignums()


def test_a_second_run_replaces_its_own_figures_and_nothing_else(write, tmp_path):
    (folder := tmp_path / "fruitnet-figures").mkdir()
    (folder / "little-01.png").write_text("mine")
    for _ in range(2):
        course.run(write(FIGURES))
    assert (folder / "little-01.png").read_text() == "mine"
    assert len(list(folder.iterdir())) == 3


def test_a_slider_must_be_able_to_show_its_default():
    with pytest.raises(ValueError, match="k=2 is not on its slider"):
        course.sliders(lambda k=2: k, k=[1, 3])
    with pytest.raises(ValueError, match="needs a parameter w with a default"):
        course.sliders(lambda w: w, w=(0, 1))


def test_a_failing_cell_is_named_and_leaves_nothing_changed(write):
    show = plt.show
    with pytest.raises(ZeroDivisionError, match="in cell 3 of the lesson little"):
        course.run(write("a = 0", "1 / a"), data="bundled")
    assert plt.show is show
    assert "FRUITNET_LESSON_DATA" not in os.environ


def test_offline_a_lesson_gets_the_bundled_data_and_is_told(capsys):
    assert course.fruit_tables() == (fruit_files(simulated=True), " (simulated data)")
    train, test, note = course.digits()
    assert (len(train), len(test), note) == (10_000, 1000, " (MNIST sample)")
    output = capsys.readouterr().out
    assert "Using simulated fruit tables" in output
    assert "Using the MNIST sample" in output


def test_real_data_is_preferred_and_damage_is_not_covered_up(tmp_path, capsys):
    folder = shutil.copytree(shipped("data") / "fruit-simulated", tmp_path / "local" / "fruit")
    paths, note = course.fruit_tables()
    assert (sorted(paths), note) == (sorted(folder.iterdir()), "")
    assert capsys.readouterr().out == "Using the real fruit tables.\n"
    paths[0].write_text("")
    with pytest.raises(ValueError, match="damaged"):
        course.fruit_tables()


@pytest.mark.parametrize("call", ["fruit_tables()", "digits()"])
def test_the_choice_of_data_is_binding(write, monkeypatch, call):
    lesson = write(f"import fruitnet.course\nnote = fruitnet.course.{call}[-1]")
    monkeypatch.setenv("FRUITNET_LESSON_DATA", "bundled")
    with pytest.raises(DataUnavailable):
        course.run(lesson, data="real")
    monkeypatch.delattr(Source, "fetch")
    assert course.run(lesson)["note"]
    monkeypatch.setenv("FRUITNET_LESSON_DATA", "real")
    assert course.run(lesson, data="bundled")["note"]


def test_an_unknown_choice_of_data_is_refused(write, monkeypatch):
    with pytest.raises(ValueError, match="data must be one of 'real', 'bundled'; got 'fake'"):
        course.run(write(), data="fake")
    monkeypatch.setenv("FRUITNET_LESSON_DATA", "fake")
    with pytest.raises(ValueError, match="FRUITNET_LESSON_DATA must be"):
        course.digits()
