"""Labels: their gaps, and whether they are classes or a quantity."""

import numpy as np
import pandas as pd
import pytest

from fruitnet.datasets.tables import Table

BELL = np.random.default_rng(0).normal(size=500)


@pytest.fixture
def labelled(tmp_path):
    def labelled(cells, name="y"):
        path = tmp_path / "table.csv"
        path.write_text(f"x;{name}\n" + "".join(f"1;{cell}\n" for cell in cells), "utf-8")
        return Table(path)

    return labelled


@pytest.mark.parametrize(
    ("cells", "is_quantity"),
    [
        pytest.param(BELL.round(2), True, id="fractions"),
        pytest.param((30 + 6 * BELL).astype(int), True, id="counts"),
        pytest.param([f"{n},5 €" for n in range(10)], True, id="prices"),
        pytest.param([*range(100), "?"], True, id="a gap"),
        pytest.param((5 + BELL).astype(int), False, id="grades"),
        pytest.param([*range(26)] * 10, False, id="codes of letters"),
        pytest.param([0.5, 1.5, 2.5] * 10, False, id="few fractions"),
        pytest.param([f"kind {n}" for n in range(50)], False, id="words"),
    ],
)
def test_a_quantity_is_told_from_classes(labelled, cells, is_quantity):
    assert labelled(cells).label_is_quantity() is is_quantity


def test_a_name_or_a_type_can_mark_numbers_as_classes(labelled):
    assert not labelled(range(50), "Class").label_is_quantity()
    assert not Table({"x": range(50), "y": pd.Categorical(range(50))}).label_is_quantity()


def test_any_numbers_can_be_classes_on_request(labelled):
    table = labelled(range(49, -1, -1))
    with pytest.raises(ValueError, match="continuous"):
        table.labels()
    y, classes = table.labels(any_numbers=True)
    assert y.tolist() == list(range(49, -1, -1))
    assert classes == [str(n) for n in range(50)]


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1,1200.5\n2,\n3,7\n",
        "x,y\n1,1200.5\n2,?\n3,7\n",
        'x,y\n1,"$1,200.50"\n2,\n3,$7\n',
        "x;y\n1;1.200,5\n2;\n3;7\n",
    ],
)
def test_a_label_can_be_read_as_numbers(tmp_path, content):
    (tmp_path / "table.csv").write_text(content)
    y, meaning = Table(tmp_path / "table.csv").read("y")
    np.testing.assert_array_equal(y, [1200.5, np.nan, 7])
    assert meaning.kind == "number"


def test_unlabelled_rows_can_be_dropped_and_the_rest_keep_their_numbers(labelled):
    table = labelled(["fig", "", "None", "?", "n/a", "fig"])
    assert table.unlabelled().tolist() == [False, True, False, True, True, False]
    table.drop(table.unlabelled())
    assert table.cells.index.tolist() == [2, 4, 7]
    assert table.labels()[1] == ["fig", "None"]
    assert len(table.read("x")[0]) == 3


def test_the_label_is_a_guess_unless_it_is_given_or_named_as_one():
    assert Table({"x": 1, "fruit": "fig"}).label_is_guess
    assert not Table({"x": 1, "fruit": "fig"}, "fruit").label_is_guess
    assert not Table({"Target": "fig", "x": 1}).label_is_guess
