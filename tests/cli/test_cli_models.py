"""The commands train, compare, predict and evaluate."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import run_python

import fruitnet as fn
from fruitnet.cli import main

TABLE = "Red;Blue;Fruit\n" + "".join(
    f"{n % 3},{n:02};0,{n % 7};{['01', 'pêche', '1.50'][n % 3]}\n" for n in range(45)
)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE, "utf-8")

    def run(line, status=0):
        with pytest.raises(SystemExit) as caught:
            main(line.split())
        out, err = capsys.readouterr()
        assert caught.value.code == status, err
        return err if status else out

    return run


@pytest.mark.slow
def test_train_then_predict_and_evaluate(run):
    report = run("train t.csv --out out/m")
    assert all(part in report for part in ["held out 9", "100.0%", "Baseline: 33.3%", "pêche"])
    assert sorted(os.listdir("out")) == [
        "m",
        "m-boundaries.png",
        "m-confusion.png",
        "m-importance.png",
        "m-learning.png",
    ]

    written = run("predict out/m t.csv")
    table = pd.read_csv(io.StringIO(written), dtype={"prediction": str})
    assert list(table.columns) == ["prediction", "p_01", "p_1.50", "p_pêche"]
    assert table.prediction.tolist() == ["01", "pêche", "1.50"] * 15
    model, frame = fn.load("out/m"), pd.read_csv("t.csv", sep=";", decimal=",")
    assert model.predict(frame).tolist() == table.prediction.tolist()
    np.testing.assert_allclose(model.predict_proba(frame), table.iloc[:, 1:], atol=1e-6)
    assert not run("predict out/m t.csv --out p.csv")
    assert Path("p.csv").read_text("utf-8") == written

    assert not run("predict out/m t.csv --out p.csv")  # older predictions may be replaced
    Path("new.csv").write_text("Red,Blue\n0.5,0.2\n")
    assert "not a file from fruitnet predict" in run("predict out/m new.csv --out t.csv", 1)
    assert Path("t.csv").read_text("utf-8") == TABLE
    assert "model comes first" in run("predict t.csv out/m", 1)
    assert run("--version").startswith("fruitnet 0.")

    assert "100.0% on 45" in run("evaluate out/m t.csv")
    assert json.loads(run("evaluate out/m t.csv --json"))["classes"]["pêche"]["count"] == 15


def test_options_reach_the_model(run):
    facts = json.loads(
        run("train t.csv --label fruit --features red --model knn --seed 3 --out m --json")
    )
    assert (facts["model"], facts["label"], facts["accuracy"]) == ("knn", "Fruit", 1)
    for content in "red\n1.1\n", "class,red,label\nx,1.1,\n":
        Path("new.csv").write_text(content)
        assert run("predict m new.csv").splitlines()[1].startswith("pêche,")


@pytest.mark.parametrize(
    "line",
    [
        "train windows.csv --model knn --out n --json",
        "predict m windows.csv",
        "evaluate m windows.csv",
        "compare windows.csv",
    ],
)
def test_each_command_takes_an_encoding(run, monkeypatch, line):
    monkeypatch.setattr("fruitnet.pipeline.comparison.kinds_to_compare", lambda _: ["knn"])
    fn.save(fn.pipeline.train("t.csv", model="knn").model, "m")
    Path("windows.csv").write_text(TABLE, "cp1252")
    error = run(line, status=1)
    assert "windows.csv: it is not UTF-8" in error and "--encoding" in error
    expected = "baseline" if line.startswith("compare") else "che"
    assert expected in run(line + " --encoding cp1252")


def test_a_feature_s_name_may_have_a_comma(run):
    Path("t.csv").write_text(TABLE.replace("Red", "Red,raw"), "utf-8")
    report = run('train t.csv --features blue,"red,raw" --model logreg --out m')
    assert "Numbers: Blue, Red,raw" in report


@pytest.mark.slow
def test_predicting_imports_nothing_that_only_training_needs(run):
    run("train t.csv --out m")
    code = "import sys, fruitnet.cli\ntry: fruitnet.cli.main()\nfinally: print(*sys.modules)"
    loaded = set(run_python(code, "predict", "m", "t.csv").stdout.split())
    assert "fruitnet.classic.table.estimators" in loaded
    assert not {"matplotlib", "numba", "sklearn.metrics"} & loaded


def test_compare_lists_the_best_first(run):
    trials = json.loads(run("compare t.csv --json"))
    expected = {"mlp", "logreg", "svm", "knn", "gp", "boosting", "forest"}
    assert {t["model"] for t in trials[:-1]} == expected
    assert trials[-1]["model"] == "baseline"
    assert trials[0]["accuracy"] == np.mean(trials[0]["folds"]) > 0.9


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("train none.csv --out m", "", "none.csv is not a file"),
        ("train t.csv --label colour --out m", "", "t.csv: there is no column 'colour'"),
        (
            "train t.csv --label red --ignore fruit --model knn --out m",
            "",
            "'Red' is a number to predict",
        ),
        ("train t.csv --ignore fruit --out m", "", "'Fruit' is the label"),
        ("train t.csv --ignore red,blue --out m", "", "needs a column of features"),
        ("train t.csv --task regression --out m", "", "'Fruit'"),
        ("compare t.csv --group farm", "", "no column 'farm'"),
        ("predict m t.csv --threshold 0.3", "", "this model has 3"),
        ("train t.csv --model cnn --out m", "", "a cnn needs photos"),
        (
            "train bad.csv --out m",
            "a,b\n1,x\n2,x\n",
            "bad.csv: every row of column 'b' has the one",
        ),
        ("train bad.csv --out m", "a,b\n1,x\n2,y\n3,z\n", "Choose another with --label"),
        ("compare bad.csv", TABLE + "1;l;01\n", "bad.csv: row 47 of column 'Blue'"),
        ("train t.csv --out ./t.csv", "", "is an input"),
        ("train t.csv --out bad.csv", "", "named like a table"),
        ("train t.csv --out .", "", "is a folder"),
        ("train t.csv --out t.csv/m", "", "not a writable folder"),
        ("train . --out sub/m", "", "among your pictures"),
        ("predict m t.csv --out t.csv", "", "is an input"),
        ("predict m t.csv --out m", "", "is an input"),
        ("predict t.csv m", "", "not a fruitnet file"),
        ("predict m t.csv --out bad.csv", TABLE + "1;l;01\n", "not a file from fruitnet predict"),
        ("predict m t.csv --out bad.csv", "prediction,p_a,notes\n", "not a file from fruitnet"),
        ("predict m t.csv --out bad.csv", "prediction,p_a,id\n", "not a file from fruitnet"),
        ("predict m bad.csv --out p.csv", "red\n1\n", "bad.csv: there is no column 'Blue'"),
        ("evaluate m bad.csv", "red,blue\n1,2\n", "no column 'Fruit'"),
        ("evaluate m .", "", "trained on a table"),
    ],
    ids=lambda value: value[:40] if "\n" not in value else "",
)
def test_a_failure_is_one_line_and_loses_nothing(run, line, content, message):
    fn.save(fn.pipeline.train("t.csv", model="knn").model, "m")
    Path("bad.csv").write_text(content, "utf-8")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (error,) = run(line, status=1).splitlines()
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failure_after_training_leaves_the_old_model(run, monkeypatch):
    fn.save(fn.pipeline.train("t.csv", model="logreg").model, "m")
    old = Path("m").read_bytes()
    monkeypatch.setattr(fn.pipeline.Result, "figures", lambda _: 1 / 0)
    run("train t.csv --model knn --out m", status=1)
    assert Path("m").read_bytes() == old


def test_each_output_replaces_only_its_own_kind(run):
    run("train t.csv --model knn --out m")
    run("train t.csv --model logreg --out m")
    fn.save(fn.load("m"), "copy.json")
    run("train t.csv --model knn --out copy.json")
    fn.save(fn.Dense(2, 3), "network")
    Path("thesis").write_text("years of work")
    Image.new("L", (4, 4)).save("n-confusion.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for line in [
        "train t.csv --out network",
        "train t.csv --out thesis",
        "train t.csv --out n",
        "predict m t.csv --out copy.json",
        "predict m t.csv --out m-confusion.png",
    ]:
        assert "would be overwritten" in run(line, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_folder_s_name_never_steers_the_terminal(run):
    for name in "\x1b[2Ja/1.png", "\x1b[2Ja/2.png", "b/3.png", "b/4.png":
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), int(name[-5])).save(f"photos/{name}")
    shown = run("train photos --model knn --out m") + run("evaluate m photos")
    shown += run("predict m photos")
    Path("photos/\x1b[2Ja/5.png").touch()
    shown += run("evaluate m photos", status=1)
    assert "\x1b" not in shown and "[2Ja" in shown


def test_a_class_of_one_photo_is_named(run):
    for name in "a/1.png", "a/2.png", "b/3.png":
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4)).save(f"photos/{name}")
    assert "3.png" in run("train photos --out m", status=1)


def test_a_bare_network_is_refused(run):
    fn.save(fn.Dense(2, 3), "m")
    assert "holds a Dense" in run("predict m t.csv", status=1)


def test_a_number_is_predicted_by_all_four_commands(run):
    Path("t.csv").write_text(TABLE.replace(";01", ";fig").replace(";1.50", ";plum"), "utf-8")
    run("train t.csv --model knn --out m")
    facts = json.loads(run("train t.csv --label red --refit --out m --json"))
    assert facts["rmse"] < 0.5 * facts["baseline_rmse"]
    assert sorted(os.listdir()) == [
        "m",
        "m-importance.png",
        "m-learning.png",
        "m-predicted.png",  # the plots of the model before are gone
        "t.csv",
    ]
    for _ in range(2):  # its own predictions may be replaced
        run("predict m t.csv --out p.csv")
    written = pd.read_csv("p.csv")
    assert list(written.columns) == ["prediction", "low_90", "high_90"]
    true = pd.read_csv("t.csv", sep=";", decimal=",").Red
    scores = json.loads(run("evaluate m t.csv --json"))
    assert scores["mae"] == pytest.approx(abs(written.prediction - true).mean(), abs=1e-5)
    assert "this model predicts numbers" in run("predict m t.csv --threshold 0.5", status=1)
    assert "ranked by RMSE" in run("compare t.csv --label red")


def test_ids_and_empty_rows_come_through_predictions(run):
    run("train t.csv --model knn --out m")
    Path("new.csv").write_text("Order ID,Red,Blue\n007,0.1,0.2\n,,\n=1+1,1.1,0\n,2.1,0\n\n9,,\n")
    for _ in range(2):
        run("predict m new.csv --out p.csv")
    written = pd.read_csv("p.csv", dtype=str, keep_default_na=False)
    assert written["Order ID"].tolist() == ["007", "", "'=1+1", "", "9"]
    assert written.prediction.tolist()[:4] == ["01", "", "pêche", "1.50"]


def test_a_file_needs_no_header(run):
    Path("t.csv").write_text(TABLE.partition("\n")[2], "utf-8")
    assert "Label: 3" in run("train t.csv --model knn --out m")
    assert "100.0% on 45" in run("evaluate m t.csv")
    Path("new.csv").write_text("1,1;0,2\n")
    assert run("predict m new.csv").splitlines()[1].startswith("pêche,")
