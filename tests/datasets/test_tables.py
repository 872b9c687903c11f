"""`read_table` and `Table`: choosing the label, the features, the classes and the rows."""

import re

import numpy as np
import openpyxl
import pytest

from fruitnet.datasets import read_table
from fruitnet.datasets.tables import Table

CLEAN = "red,weight,fruit\n0.5,1200.5,açaí\n-0.25,980,pear\n0.75,2000,açaí\n1.5,15,pear\n"


@pytest.fixture
def read(tmp_path):
    def read(content, label=None, **options):
        (tmp_path / "table.csv").write_text(content, "utf-8")
        return read_table(tmp_path / "table.csv", label, **options)

    return read


def test_a_spelling_that_fits_two_classes_is_refused(read):
    with pytest.raises(ValueError, match="'aA', which is not one of the classes"):
        read("x,y\n1.5,AA\n2.5,aA\n", classes=["AA", "Aa"])


@pytest.mark.parametrize("classes", [["pear", "fig", "pear"], ["pear", "fig", " Pear"], [7, "7"]])
def test_two_classes_that_are_spelt_alike_are_refused(read, classes):
    with pytest.raises(ValueError, match="cannot tell them apart"):
        read(f"x,y\n1.5,{classes[0]}\n2.5,{classes[-1]}\n", classes=classes)


def test_missing_columns_and_classes_are_named(read):
    with pytest.raises(ValueError, match=r"no column 'friut'. Did you mean 'fruit'"):
        read(CLEAN, "friut")
    with pytest.raises(ValueError, match="cannot also be a feature"):
        read(CLEAN, features=["red", "Fruit"])
    with pytest.raises(ValueError, match=r"row 3 .*'pear', which is not one of the classes"):
        read(CLEAN, classes=["açaí"])


def test_a_test_file_is_matched_to_the_training_one(read):
    training = read(CLEAN)
    test = read(
        "Fruit,Weight,Red\npear,1,2\n", "fruit", features=training.columns, classes=training.classes
    )
    assert (test.x.tolist(), test.y.tolist()) == ([[2, 1]], [1])
    assert test[:1].columns == ["Red", "Weight"]


@pytest.mark.parametrize(
    "classes",
    [
        ["007", "08"],
        ["1.1", "1.10"],
        ["AA", "Aa", "aa"],
        ["EU", "NA"],
        ["None", "Some"],
        ["2", "10"],
    ],
)
def test_classes_keep_their_spelling(read, classes):
    assert read("x,y\n" + "".join(f"1.5,{name}\n" for name in classes * 2)).classes == classes


@pytest.fixture
def table(tmp_path):
    def table(content, **options):
        (tmp_path / "table.csv").write_text(content, "utf-8")
        return Table(tmp_path / "table.csv", **options)

    return table


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\n1,x\n,\n2,y\n", [3]),
        ("a,b\n,\n1,x\n\n,\n2,y\n,\n", [2, 5]),
        ("Harvest,,\n,,\na,b,c\n1,2,x\n3,4,y\n", []),
        (",\n5,x\n,\n2,x\n", [1, 3]),
        ('a,b\n1,"x\n\nx"\n,\n2,y\n', [3]),
        ("a\n1\n\n2\n", [3]),
    ],
)
def test_empty_rows_among_the_data_are_listed(table, content, rows):
    found = table(content)
    assert found.empty_rows == rows
    assert len(found.cells) == 2


def test_the_empty_rows_of_a_workbook_are_listed(tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, "x"], [], [2, "y"]:
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    assert Table(tmp_path / "table.xlsx").empty_rows == [3]


def test_an_empty_column_counts_only_if_it_has_a_heading(table):
    assert table("0.5,,x\n0.25,,y\n").filled_names() == ["1", "3"]
    assert table("a,b,c\n0.5,,x\n0.25,,y\n").filled_names() == ["a", "b", "c"]


def test_chosen_columns_keep_their_spelling(table):
    found = table("id,size,fruit\n007,007,fig\n010,010,pear\n", as_written=re.compile("id"))
    assert found.column("id").tolist() == ["007", "010"]
    assert found.column("size").tolist() == [7, 10]


@pytest.mark.parametrize(
    "source",
    [
        {"red": [0.5, None], "fruit": ["pear", "fig"]},
        {"red": np.array([0.5, np.nan]), "fruit": ("pear", "fig")},
        [{"red": 0.5, "fruit": "pear"}, {"fruit": "fig"}],
    ],
)
def test_dicts_are_tables(source):
    data = read_table(source)
    np.testing.assert_array_equal(data.x, [[0.5], [np.nan]])
    assert data.y.tolist() == [1, 0]


def test_a_dict_of_single_values_is_one_row():
    assert read_table({"red": 0.5, "fruit": "pear"}).x.tolist() == [[0.5]]


def test_what_is_not_a_table_is_refused():
    with pytest.raises(ValueError, match="'red' has 2 and 'fruit' has 1"):
        read_table({"red": [0.5, 0.25], "fruit": "pear"})
    with pytest.raises(ValueError, match="empty"):
        read_table([])
    with pytest.raises(TypeError, match="a list of dicts"):
        read_table([[0.5, "pear"]])
