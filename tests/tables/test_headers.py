"""Telling a header from a first row of data."""

import random

import numpy as np
import pytest
from sample_tables import CLEAN, ROWS, X, read, read_book, workbook

NO_HEADER = CLEAN.split("\n", 1)[1]
FRACTIONS = ["0.25", "0.5", "0.75", "0.125"]
DIGITS = list("0123456789")
FRUITS = ["fig", "pear"]
TRUTHS = ["true", "false"]
UNIQUE = [f"plot-{n}x" for n in range(10_000)]


def rows_of(*columns):
    """Thirty rows, with each cell drawn from its column's choices."""
    rng = random.Random(0)
    return "".join(",".join(map(rng.choice, columns)) + "\n" for _ in range(30))


SAVED = {
    "clean": NO_HEADER,
    "byte-order mark and CRLF": "\ufeff" + NO_HEADER.replace("\n", "\r\n"),
    "decimal commas": NO_HEADER.replace(",", ";").replace(".", ","),
    "aligned by spaces": NO_HEADER.replace(",", "   "),
    "title": "Harvest\n" + NO_HEADER,
    "padded title": "Harvest,,\n,,\n" + NO_HEADER,
    "export details": "Exported by,Ann\nSite,North\n\n" + NO_HEADER,
    "blank first line": "\n" + NO_HEADER,
    "trailing separators": NO_HEADER.replace("\n", ",\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_columns_with_no_header_are_numbered_and_every_row_is_kept(name):
    data = read(SAVED[name])
    assert data.columns == ["1", "2"]
    assert data.x.tolist() == X
    assert data.classes == ["açaí", "pear"]


@pytest.mark.parametrize("title", ["Harvest\n", "Harvest of 2024\n\n"])
@pytest.mark.parametrize("row", ["0.5,12,pear\n", "0,5;12;pear\n"])
def test_a_title_may_stand_above_a_single_row(title, row):
    for features in (None, read(NO_HEADER).columns):
        assert read(title + row, features=features).x.tolist() == [[0.5, 12]]
    with pytest.raises(ValueError, match=r"no column 'fruit'.*no header.*from 1 to 3"):
        read(title + row, "fruit")


@pytest.mark.parametrize(
    ("content", "label"),
    [("price\n1,250\n", None), ('note\n"red, ripe"\n', None), ("Note\nred, ripe\n", "note")],
)
def test_a_name_above_a_single_cell_is_no_title(content, label):
    with pytest.raises(ValueError, match="needs a column of features beside the label"):
        read(content, label)


def test_a_workbook_needs_no_header():
    data = read_book(workbook(Harvest=ROWS[1:]))
    assert data.columns == ["1", "2"]
    assert data.x.tolist() == X


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("0,1,2,3", [DIGITS, DIGITS, DIGITS, ["0", "1"]]),
        ("0,1,fruit", [DIGITS, DIGITS, FRUITS]),
        ("1,2,3,fruit", [DIGITS, DIGITS, DIGITS, FRUITS]),
        ("plot,2019,2020,fruit", [UNIQUE, DIGITS, DIGITS, FRUITS]),
        ("2020-01-01,2020-02-01,fruit", [FRACTIONS, FRACTIONS, FRUITS]),
        ("100m,400m,fruit", [FRACTIONS, FRACTIONS, FRUITS]),
        ("25%,50%,fruit", [FRACTIONS, FRACTIONS, FRUITS]),
        ("size,7,fruit", [FRACTIONS, FRACTIONS, FRUITS]),
        ("size,fig", [FRACTIONS, FRUITS]),
        ("ripe,fruit", [TRUTHS, FRUITS]),
    ],
)
def test_these_first_rows_are_names(first, columns):
    data = read(f"{first}\n{rows_of(*columns)}")
    assert data.columns == first.split(",")[:-1]
    assert len(data) == 30


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("3,4,5", [DIGITS, DIGITS, ["4", "5"]]),
        ("0,1,fig", [DIGITS, DIGITS, FRUITS]),
        ("0.5,0.3,quince", [FRACTIONS, FRACTIONS, FRUITS]),
        ("quince,1,2008,fig", [FRUITS, DIGITS, ["2006", "2011"], FRUITS]),
        ("fig,pear,fig", [FRUITS, FRUITS, FRUITS]),
        ("true,fig", [TRUTHS, FRUITS]),
        ("?,?,fig", [FRACTIONS, FRACTIONS, FRUITS]),
        (",,,fig", [FRACTIONS, FRACTIONS, FRACTIONS, FRUITS]),
    ],
)
def test_these_first_rows_are_data(first, columns):
    data = read(f"{first}\n{rows_of(*columns)}")
    assert data.columns[0] == "1"
    assert len(data) == 31


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("1,2,3", [DIGITS, DIGITS, DIGITS]),
        ("plot,2020,fruit", [UNIQUE, FRACTIONS, FRUITS]),
        ("0.5,O.25,fig", [FRACTIONS, FRACTIONS, FRUITS]),
        ("plot,fig", [UNIQUE, FRUITS]),
    ],
)
def test_a_first_row_that_could_be_either_is_refused(first, columns):
    with pytest.raises(ValueError, match=r"row 1 \(.*\) could be .* put a row of names above it"):
        read(f"{first}\n{rows_of(*columns)}")


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("plot,2020,fruit", [UNIQUE, FRACTIONS, FRUITS]),
        ("a,b,c", [["a", "b"], ["a", "b"], FRUITS]),
    ],
)
def test_a_label_chosen_by_name_settles_the_doubt(first, columns):
    *features, label = first.split(",")
    assert read(f"{first}\n{rows_of(*columns)}", label).columns == features


def test_names_from_training_are_found_above_a_single_row():
    training = read("2019,2020,kind\n" + rows_of(FRACTIONS, FRACTIONS, FRUITS))
    data = read("2020,2019,kind\n2015,2030,fig\n", features=training.columns)
    np.testing.assert_array_equal(data.x, [[2030, 2015]])


def test_a_name_asked_of_a_file_with_no_header():
    with pytest.raises(ValueError, match=r"no column 'fruit'.*no header.*from 1 to 3"):
        read(NO_HEADER, "fruit")
