"""Reading new rows by position, after training on a file with no header."""

import numpy as np
import pandas as pd
import pytest
from sample_tables import read

from fruitnet.datasets.tables import Table

TRAINING = "north,fig,0.5,12\nsouth,pear,0.25,30\nnorth,pear,0.75,18\nsouth,fig,1.5,25\n"


@pytest.fixture
def new_rows(tmp_path):
    """Read a file's text, or a frame, as a model whose label is column 2 would."""

    def saved(content):
        path = tmp_path / "rows.csv"
        path.write_text(content)
        return path

    def new_rows(content, training=TRAINING):
        trained = Table(saved(training), "2")
        _, meanings = trained.features()
        source = saved(content) if isinstance(content, str) else content
        table = Table(source, remembered=meanings, numbered=trained.numbering())
        return table.frame({name: table.read(name)[0] for name in meanings}).to_numpy().tolist()

    return new_rows


def test_only_a_file_with_no_header_has_a_numbering(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(TRAINING)
    assert not Table(path).has_header
    assert Table(path).numbering() == (4, "4")
    assert Table(path, "2").numbering() == (4, "2")
    path.write_text("farm,fruit,red,weight\n" + TRAINING)
    assert Table(path).has_header
    assert Table(path).numbering() is None


@pytest.mark.parametrize(
    "content",
    [
        "east,fig,0.5,7",
        "east,0.5,7",
        "east,,0.5,7",
        "New rows,,\n,,\neast,0.5,7\n",
        "1,3,4\neast,0.5,7\n",
        "0,1,2,3\neast,fig,0.5,7\n",
        pd.DataFrame([["east", 0.5, 7]]),
        pd.DataFrame([["east", "fig", 0.5, 7]]).drop(columns=1),
        {"4": 7, "3": 0.5, "1": "east"},
    ],
    ids=range(9),
)
def test_one_row_is_read_with_or_without_its_label(new_rows, content):
    assert new_rows(content) == [["east", 0.5, 7]]


def test_a_first_row_of_gaps_is_not_taken_for_a_title(new_rows):
    first, second = new_rows("east,,\nwest,0.5,7\n")
    np.testing.assert_equal(first, ["east", np.nan, np.nan])
    assert second == ["west", 0.5, 7]


def test_a_row_that_happens_to_count_the_columns_is_kept(new_rows):
    assert new_rows("1,3,4\n2,2,6\n", training="5,0,2,1\n3,1,7,2\n") == [[1, 3, 4], [2, 2, 6]]


def test_a_few_rows_of_words_are_all_kept(new_rows):
    training = "sun,no,weak\nrain,yes,weak\nsun,yes,strong\nsun,no,weak\n"
    assert len(new_rows("rain,strong\n" + "sun,weak\n" * 3, training)) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0.5,7\n", "it has 2 columns, but the training file had 4"),
        ("east,fig,0.5,7,1\n", "it has 5 columns, but the training file had 4"),
        ("farm,red,weight\neast,0.5,7\n", "row 1 .* is a header, but the training file had none"),
        ("east,0.5,7,\n", "Delete the separator that ends each row"),
    ],
)
def test_rows_that_cannot_be_matched_are_refused(new_rows, content, message):
    with pytest.raises(ValueError, match=message):
        new_rows(content)


def test_read_table_remembers_the_place_of_the_label():
    training = read(TRAINING, "2")
    test = read("east,pear,0.5,7\n", features=training.columns, classes=training.classes)
    assert test.x.tolist() == [["east", 0.5, 7]]
    assert test.y.tolist() == [1]
    with pytest.raises(ValueError, match="lacks the label"):
        read("east,0.5,7\n", features=training.columns)
