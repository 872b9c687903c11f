"""Every lesson runs from top to bottom, and what its prose claims is true on both kinds of data."""

import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import claims_on_classifiers
import claims_on_later_lessons
import claims_on_networks
import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import fruitnet as fn
from fruitnet import course
from fruitnet.course.keys import answer_key

REAL = Path(__file__).resolve().parents[3] / "shared" / "data"
NO_DOWNLOAD = ("autodiff", "sequences", "photos")  # their data is the same either way
CLAIMS = vars(claims_on_networks) | vars(claims_on_classifiers) | vars(claims_on_later_lessons)


def run(name, data, folder, monkeypatch):
    """A lesson's variables, what it printed, and its figures."""
    figures, save = [], Figure.savefig

    def keep(figure, path, **options):
        figures.append(figure)
        save(figure, path, **options | {"dpi": 30})

    monkeypatch.setattr(Figure, "savefig", keep)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        variables = course.run(name, out=folder, data=data, solutions=data == "bundled")
    return SimpleNamespace(**variables), output.getvalue(), figures


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("data", ["bundled", "real"])
@pytest.mark.parametrize("name", [lesson.name for lesson in course.lessons()])
def test_a_lesson_does_what_it_says(name, data, tmp_path, monkeypatch):
    """Every lesson runs, and reaches what it claims. On the bundled data it is also solved."""
    if data == "real" and not REAL.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    monkeypatch.setenv("FRUITNET_DATA", str(REAL))
    variables, output, figures = run(name, data, tmp_path, monkeypatch)
    CLAIMS[name.replace("-", "_")](variables, data == "real")
    verdict = "\nRight." if data == "bundled" else "\nUnanswered."
    assert output.count(verdict) == len(answer_key()[name])
    assert ("bundled with fruitnet" in output) == (data == "bundled" and name not in NO_DOWNLOAD)
    texts = " ".join(text.get_text() for figure in figures for text in figure.findobj(Text))
    is_marked = "(simulated data)" in texts or "(MNIST sample)" in texts
    assert is_marked == (data == "bundled" and name not in NO_DOWNLOAD)
    for figure in figures:
        assert_readable(figure)


def assert_readable(figure):
    """A figure has a title and labelled axes, and a fruit keeps its colour."""
    plots = [ax for ax in figure.axes if ax.axison and ax.get_label() != "<colorbar>"]
    assert figure.get_suptitle() or figure.axes[0].get_title()
    assert all(ax.get_xlabel() for ax in plots) and (not plots or plots[0].get_ylabel())
    fruits = ["apple", "banana", "grape"]
    for legend in filter(None, (ax.get_legend() for ax in plots)):
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
            if text.get_text() in fruits:
                colour = fn.plots.class_colour(fruits.index(text.get_text()))
                assert tuple(handle.get_facecolor()[0, :3]) == colour
    plt.close(figure)


def test_a_lesson_runs_as_a_plain_script_without_a_display(tmp_path):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"FRUITNET_LESSON_DATA": "bundled", "PYTHONUTF8": "1"}
    if sys.platform != "linux":  # where there is always a display
        environment["MPLBACKEND"] = "agg"
    command = [sys.executable, course.lessons()[0].path]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert b"our rule: 96" in done.stdout and b"Unanswered." in done.stdout
    assert not list(tmp_path.iterdir())
