"""Public tables, as they come, if they are in ../shared/data."""

import random
from pathlib import Path

import numpy as np
import pytest

from fruitnet.datasets.tables import Table

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "tables"
LABELS = {
    "diamonds": "price",
    "exercise": "kind",
    "mpg": "mpg",
    "penguins": "species",
    "planets": "method",
    "taxis": "payment",
    "titanic": "survived",
}
NO_HEADER = [
    "abalone", "adult-test", "auto_imports", "ecoli", "german", "glass", "haberman", "horse-colic",
    "housing", "ionosphere", "mammography", "oil-spill", "phoneme", "pima-indians-diabetes",
    "sonar", "winequality-red", "winequality-white",
]  # fmt: skip
QUANTITIES = ["abalone", "auto_imports", "diamonds", "housing", "mpg"]

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="../shared/data/tables is absent")


def lines_of(name):
    return [line for line in (FOLDER / f"{name}.csv").read_text().splitlines() if line.strip()]


@pytest.mark.parametrize("name", [*LABELS, *NO_HEADER])
def test_every_row_is_read_and_the_task_is_recognised(name):
    table = Table(FOLDER / f"{name}.csv", LABELS.get(name))
    columns, _ = table.features()
    assert table.has_header == (name in LABELS)
    assert len(table.frame(columns)) == len(lines_of(name)) - table.has_header
    assert table.label_is_quantity() == (name in QUANTITIES)


@pytest.mark.parametrize("name", NO_HEADER)
def test_a_few_unlabelled_rows_read_as_they_did_in_training(name, tmp_path):
    training = Table(FOLDER / f"{name}.csv")
    columns, meanings = training.features()
    lines = lines_of(name)
    path = tmp_path / "new.csv"
    for count in 1, 3:
        rows = random.Random(count).sample(range(len(lines)), count)
        path.write_text("\n".join(lines[row].rpartition(",")[0] for row in rows))
        table = Table(path, remembered=meanings, numbered=training.numbering())
        for column, values in columns.items():
            np.testing.assert_equal(table.read(column)[0].tolist(), values[rows].tolist())


@pytest.mark.parametrize("name", NO_HEADER)
def test_a_shuffled_table_keeps_its_first_row(name, tmp_path):
    lines = lines_of(name)
    path = tmp_path / "shuffled.csv"
    for seed in range(3):
        path.write_text("\n".join(random.Random(seed).sample(lines, 30)))
        assert len(Table(path).cells) == 30
