"""Files and data frames as grids of cells, and messages that name a file's fault."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sample_tables import (
    CLEAN,
    SEMICOLONS,
    days,
    read,
)

from fruitnet.datasets import read_table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("red,fruit\n", "no rows"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("980", "98O"), r"row 3 of column 'weight' has '98O'"),
        ("Title\n\n" + CLEAN.replace("980", "#DIV/0!"), r"row 5 of column 'weight'"),
        (SEMICOLONS.replace("0,75", "0,7,5"), r"row 4 of column 'red'"),
        (CLEAN.replace("980", "inf"), r"row 3 of column 'weight'.*too large"),
        (CLEAN.replace("980", "$980").replace("15", "€15"), r"row 5.*others are in \$"),
        (CLEAN.replace("980,", ""), "row 3 has 2 cells"),
        (CLEAN.replace("0.75", "0,75"), "row 4 has 4 cells"),
        (CLEAN + "1,2,pear\n" * 300 + "1,5,2,pear\n", "row 306 has 4 cells"),
        (CLEAN.replace("pear", '"pear', 1), "row 3 has|quote"),
        (CLEAN.replace("980,pear", "980,"), "row 3 of column 'fruit' has nothing"),
        (CLEAN.replace("980,pear", "980,NA"), "row 3 of column 'fruit' has 'NA'"),
        (CLEAN + "Total,4195.5,\n", "row 6 is a row of totals"),
        (CLEAN.replace("weight", "red"), "columns 1 and 2 are all named 'red'"),
        ("a\tb\n1,234\tx\n980\ty\n", "row 2 of column 'a'.*decimals or thousands"),
        ("a;b\n1.234;x\n980;y\n", "row 2 of column 'a'.*decimals or thousands"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "row 2 .*day or month"),
        ("a,b\n2024-02-30,x\n2024-02-01,y\n2024-02-02,y\n", "row 2 .*holds dates"),
        ("a,b\n" + "".join(f"{n},{n / 7}\n" for n in range(50)), "'b' is continuous"),
        ("a,b\n" + "".join(f"{n},{n * 7}\n" for n in range(50)), "'b' is continuous"),
        ("a,b\n" + "".join(f"{n},c{n}\n" for n in range(1001)), "limit of 1,000 classes"),
        ("fruit\napple\npear\n", "needs a column of features"),
    ],
    ids=lambda value: ascii(value)[-25:],
)
def test_a_bad_file_is_named_with_the_cause(content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*({message})"):
        read(content)


def test_a_polars_frame_keeps_its_types():
    frame = pl.DataFrame(
        {
            "ripe": [True, None],
            "until": [datetime.date(9999, 12, 31), None],
            "stored": [datetime.timedelta(hours=36), None],
            "price": [Decimal("1.234"), None],
            "fruit": ["pear", "apple"],
        }
    )
    data = read_table(frame)
    np.testing.assert_array_equal(data.x, [[1, days(9999, 12, 31), 1.5, 1.234], [np.nan] * 4])
    assert data.classes == ["apple", "pear"]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("cell", [[1, 2], {"a": 1, "b": 2}])
def test_nested_cells_are_refused_only_if_they_are_features(library, cell):
    frame = library.DataFrame({"tags": [cell, cell], "size": [1, 2], "label": ["x", "y"]})
    assert read_table(frame, features=["size"]).x.tolist() == [[1], [2]]
    with pytest.raises(ValueError, match=r"column 'tags' .*more than one value"):
        read_table(frame)
