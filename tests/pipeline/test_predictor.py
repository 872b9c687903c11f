"""What a trained model does next: numbers, thresholds, notes, and scikit-learn's tools."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import inspection, metrics
from sklearn.model_selection import cross_val_score

import fruitnet as fn
from fruitnet.pipeline import evaluate, train

FILES = Path(__file__).parent.parent / "files"

_rng = np.random.default_rng(0)
FEATURES = pd.DataFrame(_rng.normal(size=(300, 2)), columns=["sugar", "noise"])
FEATURES["farm"] = _rng.choice(["north", "south"], 300)
PRICE = 1e9 + 10 * FEATURES.sugar + 5 * (FEATURES.farm == "north") + _rng.normal(size=300)
STATE = np.where(FEATURES.sugar + _rng.normal(0, 0.5, 300) > 1, "rotten", "sound")


@pytest.fixture(scope="module")
def of_numbers():
    return train(FEATURES.assign(target=PRICE))


@pytest.fixture(scope="module")
def of_classes():
    return train(FEATURES.assign(target=STATE), model="logreg")


def test_a_numeric_label_is_predicted_as_a_number(of_numbers, tmp_path):
    fn.save(of_numbers.model, tmp_path / "model")
    model = fn.load(tmp_path / "model")
    predicted = model.predict(FEATURES)
    scores = evaluate(model, FEATURES.assign(target=PRICE))
    assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(PRICE, predicted))
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(PRICE, predicted))
    assert scores.r2 == pytest.approx(metrics.r2_score(PRICE, predicted))
    assert of_numbers.scores.rmse < 1.6
    assert 0.85 < scores.coverage < 1
    written = pd.read_csv(io.StringIO(model.to_csv(FEATURES)))
    expected = np.column_stack([predicted, model.predict_interval(FEATURES)])
    np.testing.assert_allclose(written, expected, rtol=0, atol=0.01)
    assert list(of_numbers.figures()) == ["predicted", "learning", "importance"]


def test_the_task_overrides_the_guess():
    grades = FEATURES.assign(target=FEATURES.sugar.round())
    assert train(grades, task="regression").scores.r2 > 0.8
    ages = FEATURES.assign(target=(8 * FEATURES.sugar).round())
    assert len(train(ages, task="classification", model="knn").model.classes) > 20


def test_new_labels_are_read_in_the_training_unit():
    millimetres = (PRICE - 1e9 + 100).round(1)
    model = train(FEATURES.assign(target=millimetres.astype(str) + " mm")).model
    centimetres = FEATURES.assign(length=(millimetres / 10).round(2).astype(str) + " cm")
    assert evaluate(model, centimetres, "length").rmse < 1.6


def test_a_threshold_is_for_the_rarer_class_unless_one_is_called_yes(of_classes):
    model = of_classes.model
    rotten = model.predict_proba(FEATURES)[:, 0]
    assert ((model.predict(FEATURES, threshold=0.2) == "rotten") == (rotten >= 0.2)).all()
    assert "rotten" in of_classes.figures()["precision-recall"].axes[0].get_title()
    assert train(FEATURES.assign(target=STATE == "sound"), model="logreg").model.positive == 1
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict(FEATURES, threshold=20)


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [(1, 2, 2), (1, 0, 1), ("true", "unknown", "true"), ("no", "odd", "odd"), ("Y", "N", "Y")],
)
def test_the_positive_class(common, rare, positive):
    table = FEATURES.assign(target=np.where(STATE == "sound", common, rare))
    model = train(table, model="knn", refit=True).model
    assert model.classes[model.positive] == positive


def test_values_far_from_training_are_noted(of_classes):
    with pytest.warns(UserWarning, match="'sugar' is far outside .* in 2 of 3 rows") as caught:
        of_classes.model.predict(FEATURES[:3].assign(sugar=[9999, 0, -50]))
    assert [warning.filename for warning in caught] == [__file__]


def test_dicts_are_taken_for_rows(of_classes):
    model = of_classes.model
    expected = model.predict_proba(FEATURES[:2])
    for rows in FEATURES[:2].to_dict("list"), FEATURES[:2].to_dict("records"):
        np.testing.assert_allclose(model.predict_proba(rows), expected)
    np.testing.assert_allclose(model.predict_proba(FEATURES.iloc[0].to_dict()), expected[:1])
    columns = FEATURES.assign(target=STATE).to_dict("list")
    assert train(columns, model="logreg").scores == of_classes.scores


@pytest.mark.parametrize(("name", "y"), [("of_numbers", PRICE), ("of_classes", STATE)])
def test_scikit_learn_inspects_a_saved_model(name, y, request, tmp_path):
    result = request.getfixturevalue(name)
    fn.save(result.model, tmp_path / "model")
    model = fn.load(tmp_path / "model")
    found = inspection.permutation_importance(model, FEATURES, y, n_repeats=2, random_state=0)
    assert found.importances_mean.argmax() == 0
    assert result.figures()["importance"].axes[0].get_yticklabels()[0].get_text() == "sugar"
    curve = inspection.partial_dependence(model, FEATURES, ["sugar"], grid_resolution=4).average[0]
    assert abs(np.sign(np.diff(curve)).sum()) == 3
    assert cross_val_score(model, FEATURES, y, cv=2, error_score="raise").min() > 0.8
    assert type(model).__name__ in model._repr_html_()


def test_the_learning_plot_has_the_held_out_loss(of_numbers, of_classes):
    curve = of_numbers.figures()["learning"].axes[0].get_lines()[-1]
    assert list(curve.get_ydata()) == of_numbers.model.estimator.history_.validation_losses
    level = of_classes.figures()["learning"].axes[0].get_lines()[-1]
    assert level.get_ydata()[0] == of_classes.scores.log_loss


def test_boundaries_are_drawn_only_on_a_plane_that_shows_them():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("x")
    assert "boundaries" not in train(x.assign(y=x.x0 > 0), model="logreg").figures()
    together = x.add(3 * x.x0, axis=0)
    assert "boundaries" in train(together.assign(y=x.x0 > 0), model="logreg").figures()


def test_files_of_version_4_open():
    saved = fn.load(FILES / "pipeline-tables-4.safetensors")
    rows = {"day": ["2024-03-02", "2024-03-05"], "farm": ["north", None]}
    np.testing.assert_allclose(saved["of numbers"].predict_interval(rows), saved["ends"], 1e-4)
    np.testing.assert_allclose(saved["of classes"].predict_proba(rows), saved["chances"], 1e-4)
