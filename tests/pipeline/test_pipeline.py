"""`fn.pipeline`: preprocessing, honest scores, and the saved model."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import datasets, metrics
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fruitnet as fn
from fruitnet.engine.randomness import generator
from fruitnet.pipeline import compare, evaluate, fitting, kinds, train
from fruitnet.pipeline.models import fit_estimator
from fruitnet.pipeline.reading import table_samples
from fruitnet.pipeline.references import reference_estimator
from fruitnet.pipeline.samples import Metadata
from fruitnet.pipeline.table_encoder import TableEncoder

FILES = Path(__file__).parent.parent / "files"
COLOURS = {"apple": (200, 40, 40), "banana": (220, 210, 60), "grape": (90, 40, 160)}


def harvest(count=90):
    """Sorted by class, with an ID, a text column, free text and empty cells."""
    random, y = np.random.default_rng(0), np.arange(count) * 3 // count
    table = pd.DataFrame({"id": np.arange(count) * 7})
    table["red"] = (y == 1) + random.normal(0, 0.1, count)
    table["blue"] = 1e9 + 1000 * (y == 2) + random.normal(0, 100, count)
    table["farm"] = random.choice(np.array(["007", "North", "South", None]), count)
    table["note"] = [f"note {n}" for n in range(count)]
    table["fruit"] = np.array(list(COLOURS))[y]
    table.loc[3, "red"] = np.nan
    return table


def album(folder, classes=COLOURS, count=8):
    random = np.random.default_rng(0)
    for name in classes:
        (folder / name).mkdir(parents=True)
        for n in range(count):
            shape = (16, 16, 3) if n % 2 else (20 + n, 30, 3)
            pixels = (COLOURS[name] + random.normal(0, 10, shape)).clip(0, 255).astype(np.uint8)
            mode, suffix = [("RGB", "jpg"), ("RGBA", "png"), ("P", "gif")][n % 3]
            Image.fromarray(pixels).convert(mode).save(folder / name / f"{n}.{suffix}")
    return folder


@pytest.fixture(scope="module")
def result():
    return train(harvest(), model="knn")


@pytest.mark.parametrize("kind", ["mlp", "logreg", "svm", "knn", "gp"])
def test_each_model_learns_and_is_saved_whole(kind, tmp_path):
    harvest().to_csv(tmp_path / "t.csv", index=False)
    result = train(tmp_path / "t.csv", model=kind)
    assert result.scores.accuracy > 0.9
    fn.save(result.model, tmp_path / "model")
    model, frame = fn.load(tmp_path / "model"), pd.read_csv(tmp_path / "t.csv")
    found = model.predict_proba(frame)
    np.testing.assert_allclose(found, result.model.predict_proba(tmp_path / "t.csv"), atol=1e-7)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (model.predict(frame) == frame.fruit).mean() > 0.95
    assert list(result.figures())[:3] == ["confusion", "learning", "importance"]


def test_the_split_is_stratified_and_ids_and_free_text_are_left_out(result):
    assert np.bincount(result.held_out.y).tolist() == [6, 6, 6]
    assert sorted([*result.training.x.index, *result.held_out.x.index]) == list(range(90))
    assert list(result.ignored) == ["id", "note"]
    assert "id" in train(harvest(), features=["id", "red"], model="knn").model.encoder.columns


def test_preprocessing_sees_only_the_training_rows(result, monkeypatch):
    """Every step is fitted after the split, afresh for each fold."""
    blue = harvest().blue[result.training.x.index]
    encoded = result.model.encoder(result.training.x)[:, 1]
    np.testing.assert_allclose(encoded, (blue - blue.mean()) / blue.std(ddof=0), atol=1e-5)
    seen, learn = [], TableEncoder.of

    def watched(samples, curve_of):
        seen.append(set(samples.x.index))
        return learn(samples, curve_of)

    monkeypatch.setattr(TableEncoder, "of", watched)
    compare(harvest(), models=["knn", "logreg"])  # the two share each fold's encoder
    assert sorted(row for rows in seen for row in set(range(90)) - rows) == list(range(90))


def test_random_labels_score_at_chance(tmp_path):
    """The row number of a file sorted by class does not give the labels away."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 5)), columns=list("abcde"))
    table.assign(label=np.arange(400) // 200).to_csv(tmp_path / "t.csv")
    for trial in compare(tmp_path / "t.csv", models=["mlp", "knn"]):
        assert trial.accuracy == pytest.approx(0.5, abs=0.08)


def test_compare_gives_each_fold_a_network_of_one_shape(monkeypatch):
    """Another shape would be compiled again. Here some folds lack a rare category."""
    table = harvest()
    table.loc[[0, 40], "farm"] = "West"
    widths = []

    def watched(kind, x, samples, seed):
        widths.append(x.shape[1])
        return fit_estimator("knn", x, samples, seed)

    monkeypatch.setattr(fitting, "fit_estimator", watched)
    compare(table, models=["mlp", "knn"])
    assert len(set(widths[:5])) == 1 < len(set(widths[5:]))


def test_an_svm_is_calibrated_on_all_the_classes_of_a_sorted_table(monkeypatch):
    rng = np.random.default_rng(0)
    label = np.arange(900) // 300
    table = pd.DataFrame(rng.normal(size=(900, 2)), columns=["a", "b"]).assign(label=label)
    table["a"] += 20 * (label == 0)  # only the first class is easy to tell
    expected = train(table, model="svm", refit=True).model.sharpness
    monkeypatch.setattr(fitting, "_MOST_CALIBRATED", 300)
    found = train(table, model="svm", refit=True).model.sharpness
    assert found == pytest.approx(expected, rel=0.25)


def test_an_svm_is_calibrated_on_both_classes_of_alternating_rows(monkeypatch):
    rng = np.random.default_rng(0)
    label = np.arange(1200) % 2
    a = np.where(label, rng.normal(1.5, 2.5, 1200), rng.normal(-1, 0.4, 1200))
    table = pd.DataFrame({"a": a, "label": label})
    expected = train(table, model="svm", refit=True).model.sharpness
    monkeypatch.setattr(fitting, "_MOST_CALIBRATED", 600)
    found = train(table, model="svm", refit=True).model.sharpness
    assert found == pytest.approx(expected, rel=0.3)


@pytest.mark.slow
def test_folds_that_train_at_once_score_as_they_do_in_turn(monkeypatch):
    def scores(cores):
        monkeypatch.setattr("os.process_cpu_count", lambda: cores)
        return [trial.log_loss for trial in compare(harvest(), models=["mlp"])]

    assert scores(1) == scores(4)


@pytest.mark.parametrize("value_count", [2, 9, 400])
def test_boosting_answers_as_it_does_at_its_defaults(value_count):
    rng = np.random.default_rng(0)
    x = rng.integers(value_count, size=(500, 3)).astype(np.float32)
    y = (x[:, 0] + rng.normal(0, value_count / 3, 500) > x[:, 1]).astype(int)
    samples = table_samples(pd.DataFrame(x), y, [0, 1], "label", Metadata())
    ours = reference_estimator("boosting", x, samples, seed=0).set_params(max_iter=5)
    default = HistGradientBoostingClassifier(max_iter=5, random_state=0)
    new = x + rng.normal(size=x.shape)
    assert (ours.fit(x, y).predict_proba(new) == default.fit(x, y).predict_proba(new)).all()


def test_a_data_sets_classes_that_differ_only_in_case_are_scored_apart():
    y = np.arange(40) % 2
    x = 10 * y[:, None] + np.random.default_rng(0).normal(size=(40, 2))
    data = fn.datasets.Dataset(x, y, ["Cat", "cat"])
    assert fn.pipeline.evaluate(train(data, model="knn").model, data).accuracy == 1


def test_scores_refuse_a_number_that_is_no_class():
    with pytest.raises(ValueError, match="from 0 to 1"):
        fn.pipeline.Scores.of([0, 1, 1, 0], [0, 1, 2, -1], ["a", "b"])


def test_columns_are_matched_by_name(result):
    """Their order, case and company do not matter, and a missing one is named."""
    table = harvest()
    other = table[["farm", "blue", "red"]].rename(columns=str.upper).assign(extra="?!")
    np.testing.assert_array_equal(*map(result.model.predict_proba, (table, other)))
    with pytest.raises(ValueError, match="no column 'blue'"):
        result.model.predict(table.drop(columns="blue"))
    with pytest.raises(ValueError, match="data frame with the columns"):
        result.model.predict(np.zeros((1, 3)))


def test_new_rows_are_read_as_the_training_rows_were(result):
    row = pd.DataFrame({"red": [0.5], "blue": [1e9], "farm": ["007"]})
    expected = result.model.encoder(result.model.encoder.read(row))
    assert expected[0, -3:].tolist() == [1, 0, 0]
    np.testing.assert_array_equal(
        result.model.encoder(result.model.encoder.read(row.assign(farm=7, red="0,5"))), expected
    )
    with pytest.raises(ValueError, match="row 0 of column 'red' has 'high'"):
        result.model.predict(row.assign(red="high"))
    with pytest.warns(UserWarning, match=r"'farm'.*'West'"):
        result.model.predict(row.assign(farm="West"))


@pytest.mark.parametrize(
    "classes", [[1, 2**32 + 1], ["1", "2"], [False, True], [0.5, 1.5], ["a", 7]]
)
def test_a_data_frame_s_labels_come_back_as_given(classes, tmp_path):
    table = pd.DataFrame({"x": [0.1, 5.2] * 10, "y": classes * 10})
    fn.save(train(table, model="knn").model, tmp_path / "model")
    assert repr(fn.load(tmp_path / "model").predict(table[:2]).tolist()) == repr(classes)


def test_scores_match_scikit_learn_s(result):
    table = harvest().assign(fruit=lambda t: np.roll(t.fruit, 7))[:70]
    scores, predicted = evaluate(result.model, table), result.model.predict(table)
    report = metrics.classification_report(table.fruit, predicted, output_dict=True)
    assert (scores.accuracy, scores.baseline) == (report["accuracy"], 30 / 70)
    for name in COLOURS:
        assert list(scores.classes[name].values()) == pytest.approx(list(report[name].values()))
    with pytest.raises(ValueError, match=r"row 0 .*'kiwi'"):
        evaluate(result.model, table.assign(fruit="kiwi"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    "load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer]
)
def test_the_default_keeps_up_with_scikit_learn_s_network(load):
    table, gaps = load(as_frame=True).frame, []
    for seed in range(10):
        result = train(table, seed=seed)
        peer = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
        with threadpool_limits(1):  # its threads crawl on a busy machine
            peer.fit(result.training.x, result.training.y)
        gaps.append(result.scores.accuracy - peer.score(result.held_out.x, result.held_out.y))
    assert np.mean(gaps) > -0.01


def test_a_seed_decides_the_run_and_leaves_the_user_s_stream_alone():
    before = generator.bit_generator.state
    a, b, c = (train(harvest(), seed=seed) for seed in (1, 1, 2))
    a.figures()
    assert generator.bit_generator.state == before
    np.testing.assert_array_equal(a.probabilities, b.probabilities)
    assert list(a.held_out.x.index) != list(c.held_out.x.index)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.5, 1.6, 5.5, 5.6]},
        {"x": [1, 1, 1, 1], "z": [2, 2, 2, 2], "w": 0},
        {"x": list("ppqq")},
    ],
)
def test_the_smallest_tables_train_and_are_drawn(columns):
    table = pd.DataFrame(columns | {"y": list("aabb")})
    result = train(table, model="knn")
    assert (len(result.training.y), result.scores.count, "confusion" in result.figures()) == (
        3,
        1,
        True,
    )
    assert len(compare(table, models=["knn"])[0].folds) == 4


def test_formulas_and_tex_stay_text():
    classes = ["=1+1", "@x", "-1", "-ve", "+", r"$\bad{$"]
    table = pd.DataFrame({r"$\x$": np.arange(60) % 6 + 0.5, "y": classes * 10})
    result = train(table, model="knn")
    written = pd.read_csv(io.StringIO(result.model.to_csv(table[:6])), dtype=str)
    assert written.prediction.tolist() == ["'=1+1", "'@x", "-1", "'-ve", "+", r"$\bad{$"]
    assert all(name.startswith("p") for name in written.columns)
    for figure in result.figures().values():
        figure.savefig(io.BytesIO(), dpi=20)  # TeX would fail to parse


def test_limits_are_enforced(monkeypatch):
    monkeypatch.setattr(kinds, "MOST_FOR_GP", 50)
    with pytest.raises(ValueError, match="above gp's limit"):
        train(harvest(), model="gp")
    monkeypatch.setattr(fitting, "MOST_NUMBERS", 100)
    with pytest.raises(ValueError, match="above the limit of 100 numbers"):
        train(harvest())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cnn", "logreg"])
def test_photos_are_matched_to_the_stored_classes(kind, tmp_path):
    """A test folder may lack a class; hidden entries are skipped, strangers named."""
    (album(tmp_path / "train") / ".ipynb_checkpoints").mkdir()
    result = train(tmp_path / "train", model=kind)
    assert "mistakes" in result.figures()
    fn.save(result.model, tmp_path / "model")
    model, test = fn.load(tmp_path / "model"), album(tmp_path / "test", ["apple", "grape"], 4)
    assert evaluate(model, test).confusion == [[4, 0, 0], [0, 0, 0], [0, 0, 4]]
    written = pd.read_csv(io.StringIO(model.to_csv(test)))
    assert written.prediction.tolist() == [Path(file).parent.name for file in written.file]
    assert model.predict(test / "grape" / "0.jpg").tolist() == ["grape"]
    (test / "grape" / "9.jpg").write_text("not a picture")
    with pytest.raises(ValueError, match=r"9\.jpg"):
        evaluate(model, test)
    (test / "grape").rename(test / "kiwi")
    with pytest.raises(ValueError, match="kiwi is not one of the classes"):
        evaluate(model, test)


def test_a_dataset_is_learnt_and_scored():
    digits = fn.datasets.mnist("test", sample=True)
    assert evaluate(train(digits[:500], model="knn").model, digits[500:]).accuracy > 0.8
    flat = fn.datasets.Dataset(digits.x[:500, ..., 0], digits.y[:500], digits.classes)
    assert evaluate(train(flat, model="knn").model, flat).accuracy > 0.8


def test_models_saved_by_the_first_release_still_open(tmp_path):
    model = fn.load(FILES / "pipeline-table-0.1.model")
    rows = pd.DataFrame(
        {"red": [0, 1, None], "blue": 1e9 + np.array([0, 0, 900]), "farm": ["007", None, "south"]}
    )
    assert model.predict(rows).tolist() == list(COLOURS)
    np.testing.assert_allclose(
        model.predict_proba(rows).diagonal(), [0.96267, 0.97576, 0.91186], atol=1e-4
    )
    photos = (
        np.zeros((3, 16, 16, 3), np.uint8)
        + np.array(list(COLOURS.values()), np.uint8)[:, None, None]
    )
    model = fn.load(FILES / "pipeline-photos-0.1.model")
    np.testing.assert_allclose(
        model.predict_proba(photos).diagonal(), [0.84803, 0.99495, 0.89226], atol=1e-4
    )
