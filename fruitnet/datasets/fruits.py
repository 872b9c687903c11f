"""The fruit tables: the size and mean colour of photographs of apples, bananas and grapes."""

import csv
from pathlib import Path

import numpy as np

from .._util.resources import shipped
from .dataset import Dataset
from .files import Source, check_content, reading

FRUIT = Source(
    "fruit",
    [
        "https://raw.githubusercontent.com/JuliaAcademy/JuliaAcademyMaterials/"
        "eac0587d5703f37630e918771b1be7add475c6aa/Courses/Deep%20learning%20with%20Flux/data/"
    ],
    {
        "Apple_Golden_1.dat": "813cac5fe1d86245bc23d623792ed8dfff3241fae2bc0f646ddfaa3f2714352e",
        "Apple_Golden_2.dat": "dc665769ef00323d47c0870c817885e45720a843831232621c792ba07e173c80",
        "Apple_Golden_3.dat": "e0936145dbf49d211f807aedf7f79db0bb5b4b575e4d85103250b1ba9f0b5954",
        "Banana.dat": "0c55726930521ad07018fc32880e36a447be32010249d9f23468ac5ee8751012",
        "Grape_White.dat": "cc1e89d9d000c1307e001596e7e2b72f4d560a585c7c82fac5685e69be0c45ab",
        "Grape_White_2.dat": "0bfb0531e23df05f7da020b9ad62ff1e7c62d62b0842aa2e83037c3dff46c329",
    },
)
ROWS = {
    "Apple_Golden_1.dat": 492,
    "Apple_Golden_2.dat": 492,
    "Apple_Golden_3.dat": 481,
    "Banana.dat": 490,
    "Grape_White.dat": 490,
    "Grape_White_2.dat": 490,
}
CLASSES = ("apple", "banana", "grape")
LABELS = (0, 0, 0, 1, 2, 2)  # the class number of each of those tables


def fruit(simulated: bool = False) -> Dataset:
    """The mean red and blue of 2,935 photographs, as float32 (N, 2), sorted by class.

    Rows are consecutive frames of a rotating fruit, so a random split flatters any model.
    `simulated=True` gives look-alike rows, which ship with fruitnet.

    >>> fruit(simulated=True)
    Dataset(x: float32 (2935, 2), classes: apple, banana, grape)
    """
    tables = list(_tables(simulated).values())
    labels = np.repeat(LABELS, [len(table) for table in tables])
    return Dataset(np.concatenate(tables), labels, list(CLASSES))


def fruit_files(simulated: bool = False) -> list[Path]:
    """The six tab-separated tables: three of apples, one of bananas and two of grapes.

    >>> fruit_files(simulated=True)[3].name
    'Banana.dat'
    """
    return list(_tables(simulated))


def _tables(simulated: bool) -> dict[Path, np.ndarray]:
    """Each table's path, with its red and blue columns."""
    if simulated:
        folder = shipped("data") / "fruit-simulated"
        return {folder / file: _read(folder / file) for file in ROWS}
    tables = {}
    for file in ROWS:
        path = FRUIT.fetch(file)
        # A download must still be exact, but a user's copy may have been saved again by an editor.
        is_users_copy = path.parent == FRUIT.local()
        sha256 = None if is_users_copy else FRUIT.hashes[file]
        tables[path] = _read(path, sha256)
    return tables


def _read(path: Path, sha256: str | None = None) -> np.ndarray:
    """A table's red and blue columns. pandas is not used, since it is slow to import."""
    with reading(path):
        check_content(path.read_bytes(), sha256)
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        reader = csv.reader(lines, delimiter="\t")
        header = next(reader, [])
        rows = list(reader)

        names = [name.strip().lower() for name in header]
        if "red" not in names or "blue" not in names:
            raise ValueError("its first line should name columns red and blue, with tabs between")
        if len(rows) != ROWS[path.name]:
            raise ValueError(f"it has {len(rows)} rows instead of {ROWS[path.name]}")
        for number, row in enumerate(rows, 1):
            if len(row) != len(names):
                raise ValueError(f"row {number} has {len(row)} values instead of {len(names)}")

        red = names.index("red")
        blue = names.index("blue")
        colours = np.array([(float(row[red]), float(row[blue])) for row in rows], np.float32)
        in_range = (colours >= 0) & (colours <= 1)
        bad_rows = np.flatnonzero(~in_range.all(axis=1))
        if len(bad_rows) > 0:
            raise ValueError(f"row {bad_rows[0] + 1} has a colour outside 0 to 1")
        return colours
