"""The page's widgets, worked from Python, and the tables that it takes or refuses."""

import base64

import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document

import fruitnet as fn
from fruitnet.sandbox.views.look import class_picture
from fruitnet.sandbox.views.page import Page
from fruitnet.sandbox.views.plane import BACKGROUND, boundary_picture

ROWS = "".join(f"{n % 2},{n * 1.5},{n * n},7,{'pq'[n % 2]}\n" for n in range(30))
TABLE = "odd,length,area,same,kind\n" + ROWS


def upload(page, text, name="mine.csv"):
    content = None if text is None else base64.b64encode(text.encode()).decode()
    page.panel.upload.data = {"name": [name], "content": [content]}


def receive(page, number):
    page.network.frames.receipt.data = {"number": [number]}


@pytest.fixture
def page():
    return Page(Document())


def test_a_frame_waits_until_the_browser_has_shown_the_last(page):
    view = page.network
    view.toggle()
    assert (view.play.label, view.experiment.epoch) == ("Pause", 1)
    receive(page, view.frames.number - 1)
    assert view.experiment.epoch == 1
    receive(page, view.frames.number)
    assert view.experiment.epoch == 2
    view.take_step()
    receive(page, view.frames.number)
    assert (view.play.label, view.experiment.epoch) == ("Play", 3)


def test_a_new_rate_goes_on_but_a_new_design_starts_again(page):
    view = page.network
    view.take_step()
    view.training.menus["rate"].value = 0.1
    view.take_step()
    assert "fn.adjust(opt, 0.1)" in view.frames.cells["script"]
    view.designing.widen(1, -1)
    assert (view.experiment.epoch, view.experiment.sizes) == (0, [2, 8, 7, 2])


def test_each_line_of_the_diagram_joins_its_weights_neurons(page):
    diagram = page.network.diagram
    shown = page.network.frames.cells[f"{diagram.lines.id}.weight"]
    heights = dict(zip(diagram.neurons, diagram.tiles.data["y"], strict=True))
    lines = diagram.lines.data
    [line] = np.flatnonzero(shown == page.network.experiment.model[1].weight[4, 2])
    assert (lines["y0"][line], lines["y1"][line]) == (heights[1, 2], heights[2, 4])


def test_the_boundary_is_white_where_two_classes_tie():
    probabilities = np.array([[[0.5, 0, 0.5], [0, 0, 1]]], np.float32)
    [[tie, sure]] = boundary_picture(probabilities)
    assert tie == 0xFFFFFFFF
    assert sure == class_picture(2, np.array(BACKGROUND))


def test_a_network_without_inputs_is_refused(page):
    page.network.designing.inputs.active = []
    assert "Choose at least one" in page.notices.cells["problem"]
    page.panel.choice.value = "fruit"
    page.network.designing.inputs.active = [0, 1]
    assert (page.notices.cells["problem"], page.notices.cells["across"]) == ("", "red")


def test_the_learner_chooses_among_a_tables_columns(page):
    upload(page, TABLE)
    across, up, label = page.panel.columns
    assert [across.value, up.value, label.value] == ["length", "area", "kind"]
    assert page.panel.noise.value == 0
    assert "table = 'mine.csv'" in page.network.frames.cells["script"]
    up.value = "length"
    assert "three different columns" in page.notices.cells["problem"]
    up.value = "same"
    assert "'same' is the same in every" in page.notices.cells["problem"]
    up.value = "odd"
    assert (page.notices.cells["problem"], page.notices.cells["up"]) == ("", "odd")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "mine.csv"),
        ("\0\1\2" * 50, "mine.csv"),
        ("name,kind\n" + "ann,p\nbob,q\n" * 9, "mine.csv: the playground needs two columns"),
        ("a,b,c\n" + "".join(f"{n},{n}.5,{-n}\n" for n in range(30)), "a column of labels"),
        ("a,b,kind\n1,2,p\n3,5,q\n4,4,p\n", "needs 10 rows"),
        (None, "larger than 20 MB"),
    ],
)
def test_a_bad_table_gets_a_message_and_the_run_is_kept(page, text, message):
    experiment = page.network.experiment
    upload(page, text)
    assert message in page.notices.cells["problem"]
    assert "fruitnet-" not in page.notices.cells["problem"]  # the folder of the private copy
    assert page.network.experiment is experiment


def test_a_broken_workbook_gets_a_message(page):
    upload(page, "PK\3\4 and no more", "mine.xlsx")
    assert page.notices.cells["problem"].startswith("mine.xlsx")


def test_the_page_starts_with_what_it_is_given(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(TABLE)
    for data, across in ("fruit", "red"), (path, "length"), (pd.read_csv(path), "length"):
        cells = Page(Document(), data).notices.cells
        assert (cells["problem"], cells["across"]) == ("", across)
    wide = fn.datasets.Dataset(np.zeros((20, 3)), np.arange(20) % 2, ["p", "q"])
    assert "needs two columns" in Page(Document(), wide).notices.cells["problem"]
