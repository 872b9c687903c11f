"""Reading a user's table: files as people save them, and messages for what is ambiguous."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fruitnet.datasets import fruit_files, read_table
from fruitnet.tables import sheets
from fruitnet.tables.numerals import readings

CLEAN = "red,weight,fruit\n0.5,1200.5,açaí\n-0.25,980,pear\n0.75,2000,açaí\n1.5,15,pear\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
X = [[0.5, 1200.5], [-0.25, 980], [0.75, 2000], [1.5, 15]]


@pytest.fixture
def read(tmp_path):
    def read(content, label=None, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, label, **options)

    return read


def assert_clean(data):
    assert data.x.dtype == np.float64
    assert (data.x.tolist(), data.y.tolist()) == (X, [0, 1, 0, 1])
    assert data.classes == ["açaí", "pear"]
    assert [name.lower() for name in data.columns] == ["red", "weight"]


SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned by spaces": CLEAN.replace(",", "   "),
    "NumPy's comments": "# The harvest of the north field\n# " + CLEAN.replace(",", " "),
    "long title": "Red, weight, and fruit, by Ann\n" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "thousands points": SEMICOLONS.replace("1200", "1.200").replace("2000", "2.000"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("2000", '"2,000"'),
    "accounts": CLEAN.replace("-0.25", "(0.25)").replace("980", "$980"),
    "percentages": CLEAN.replace("0.75", "75%").replace("-0.25", "\u221225 %"),
    "padded header": CLEAN.replace("red,weight,fruit", " RED , Weight,Fruit "),
    "title": "Harvest, 2024\n\n" + CLEAN,
    "mixed line ends": "Harvest, 2024\n\n\r" + CLEAN,
    "padded title": "Harvest;;\n;;\n" + SEMICOLONS,
    "export details": "Exported by,Ann\nSite,North\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "group names": "Measured,,Known\n" + CLEAN,
    "empty rows": CLEAN.replace("pear\n", "pear\n\n  \n,,\n\t\n"),
    "gap below the header": CLEAN.replace("fruit\n", "fruit\n\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("í\n", "í,\n").replace("r\n", "r,\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "spellings of a class": CLEAN.replace("15,pear", "15, PEAR ").replace(
        "2000,aç", "2000,ac\u0327"
    ),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("label", [None, "fruit"])
def test_a_saved_file_reads_like_the_clean_one(read, name, label):
    assert_clean(read(SAVED[name], label))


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
        (CLEAN.split("\n", 1)[1], "row 1 .* holds values"),
        ("5.1,3.5,0\n4.9,3.0,1\n4.7,3.2,0\n", "row 1 .* holds values"),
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
def test_a_bad_file_is_named_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*({message})"):
        read(content)


def test_a_typo_far_down_a_long_file_is_found(read):
    with pytest.raises(ValueError, match=r"row 400002 of column 'a' has '1\.\.5'"):
        read("a,b\n" + "1.5,x\n2.5,y\n" * 200_000 + "1..5,x\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("note", ["one line", '"two\nlines"'])
def test_a_short_row_is_told_from_one_with_an_empty_last_cell(read, end, note):
    content = f"label,note,size\nx,{note},1\ny,b,\nx,c,3\n\n"
    assert np.isnan(read(content.replace("\n", end), features=["size"]).x[1, 0])
    with pytest.raises(ValueError, match="row 6 has 2 cells"):
        read((content + "y,4\nx,d,5").replace("\n", end))


@pytest.mark.parametrize(
    "header", ['"red","weight,",fruit', 'red, "weight,", fruit', 'red,"wei\nght",fruit']
)
def test_quotes_in_the_header_cost_no_row(read, header):
    assert read(CLEAN.replace("red,weight,fruit", header)).x.tolist() == X


def test_a_spelling_that_fits_two_classes_is_refused(read):
    with pytest.raises(ValueError, match="'aA', which is not one of the classes"):
        read("x,y\n1.5,AA\n2.5,aA\n", classes=["AA", "Aa"])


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


def test_text_gaps_truth_and_dates(read):
    data = read(
        "label,doors,town,ripe,picked,size\n"
        + "a,2,Oslo,TRUE,31/01/1900,n/a\nb,5+,,false,01/03/1900,3\n" * 3
    )
    assert pd.DataFrame(data.x[:2]).fillna("gap").to_numpy().tolist() == [
        ["2", "Oslo", 1, 32, "gap"],
        ["5+", "gap", 0, 61, 3],
    ]


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,kind", ",Na,kind", "0,1,target"])
def test_unusual_names_are_still_names(read, header):
    assert read(f"{header}\n5,0.5,1\n6,0.25,0\n7,0.75,1\n").x[:, 1].tolist() == [0.5, 0.25, 0.75]


def test_a_table_of_text_alone(read):
    data = read("Survey\nsky,wind,play\nsun,,no\nrain,weak,yes\nsun,weak,no\nsun,strong,yes\n")
    assert (data.columns, data.y.tolist()) == (["sky", "wind"], [0, 1, 0, 1])


def test_the_fruit_tables_can_be_read(read):
    lines = fruit_files(simulated=True)[3].read_text().splitlines()
    content = "\n".join(f"{line}\t{'banana' if n else 'fruit'}" for n, line in enumerate(lines))
    np.testing.assert_allclose(read(content, name="b.dat").x, np.loadtxt(lines[1:]), rtol=1e-12)


def test_numbers_survive_each_way_of_writing_them():
    generator = np.random.default_rng(0)
    for value in (generator.normal(size=300) * 10.0 ** generator.integers(0, 9, 300)).round(2):
        english = f"{value:,.2f}"
        german = english.translate(str.maketrans(",.", ".,"))
        assert readings(english) == {".": value}
        assert readings(german) == readings(german.replace(".", " ")) == {",": value}
    assert not any(map(readings, ["", ".", "-", "1.2.3", "1,2,3", "e5", "10²", "1_000", "--1"]))


def workbook(path, **contents):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in contents.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


ROWS = [
    ["red", "weight", "fruit"],
    *([*x, c] for x, c in zip(X, ["açaí", "pear"] * 2, strict=True)),
]


def test_a_workbook_reads_like_the_clean_file(tmp_path):
    rows = [["Harvest"], [], *([None, *row] for row in ROWS)]
    rows[3][2] = "1.200,5"
    assert_clean(read_table(workbook(tmp_path / "t.XLSX", notes=[["Read me"]], data=rows)))


def test_a_workbook_s_faults_are_named(tmp_path, read):
    with pytest.raises(ValueError, match=r"sheets \['a', 'b'\]"):
        read_table(workbook(tmp_path / "t.xlsx", a=ROWS, b=ROWS))
    rows = [*ROWS, [datetime.datetime(2024, 5, 1), 3, "pear"]]  # what Excel makes of 1.5
    with pytest.raises(ValueError, match="row 6 of column 'red'"):
        read_table(workbook(tmp_path / "t.xlsx", a=rows))
    with pytest.raises(ValueError, match="not a workbook"):
        read(CLEAN, name="t.xlsx")


def test_limits_are_enforced_before_parsing(tmp_path, read, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", None)
    with pytest.raises(ValueError, match="limit of 10,000"):
        read(",".join(f"c{n}" for n in range(10_001)) + "\n" + "1," * 10_000 + "1\n")
    monkeypatch.setattr(sheets, "MOST_CELLS", 14)
    with pytest.raises(ValueError, match="15 cells"):
        read(CLEAN)
    monkeypatch.setattr(sheets, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="bytes, above the limit"):
        read(CLEAN)
