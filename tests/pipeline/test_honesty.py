"""Splits that cannot flatter a score, and what the report says of the data."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import SHARED, needs_shared

import fruitnet as fn
from fruitnet.pipeline import Scores, compare, evaluate, train
from fruitnet.pipeline.inputs import TableOptions
from fruitnet.pipeline.reading import read
from fruitnet.pipeline.splits import fold_splits, hold_out

TABLES = SHARED / "data" / "tables"


def noise(count=200, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 3)), columns=list("abc"))
    return table.assign(label=rng.choice(["no", "yes"], count))


def learnable(count=200):
    table = noise(count)
    return table.assign(label=np.where(table.a + table.b > 0, "yes", "no"))


def said(result):
    return " ".join(result.findings)


def test_copies_of_random_labels_score_at_chance():
    table = pd.concat([noise(150)] * 3, ignore_index=True)
    table = table.assign(id=range(450), note=[f"note {n}" for n in range(450)])
    result = train(table, model="knn")
    assert result.scores.accuracy < 0.7
    assert "300 of the 450 rows repeat" in said(result)
    assert "not clearly better" in said(result)
    trials = compare(table, models=["knn"])
    assert trials[0].accuracy < 0.65
    assert "No model is clearly better" in said(trials)


def test_copies_that_differ_only_in_free_text_give_nothing_away():
    table = pd.concat([noise(60)] * 50, ignore_index=True)
    table["note"] = [f"note {n}" for n in range(len(table))]
    assert "gives the answer" not in said(train(table, model="knn"))


def test_copies_of_a_photo_stay_together():
    photos = np.random.default_rng(0).integers(256, size=(20, 16, 16, 3), dtype=np.uint8)
    data = fn.datasets.Dataset(photos.repeat(3, 0), np.arange(60) // 3 % 2, ["a", "b"])
    result = train(data, model="knn")
    seen = {photo.tobytes() for photo in result.training.x}
    assert not any(photo.tobytes() in seen for photo in result.held_out.x)
    assert len(result.held_out) == 12


def test_copies_in_other_spellings_or_of_one_column_are_found():
    table = noise(150).assign(colour=["Red", "Blue"] * 75)
    both = pd.concat([table, table.assign(colour=table.colour.str.lower())], ignore_index=True)
    assert "150 of the 300 rows repeat" in said(train(both, model="knn"))
    thrice = pd.concat([noise(40)[["a", "label"]]] * 3, ignore_index=True)
    assert "80 of the 120 rows repeat" in said(train(thrice, model="knn"))


def test_rows_that_repeat_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    shop, item = rng.integers(8, size=2000), rng.integers(10, size=2000)
    table = pd.DataFrame(
        {"shop": shop, "item": item, "label": rng.random((8, 10))[shop, item] > 0.5}
    )
    result = train(table, model="knn")
    assert (result.findings, result.scores.accuracy) == ([], 1)
    mostly = table.assign(label=(item > 4) ^ (table.index >= 1600))
    assert "gives the answer" not in said(train(mostly, model="knn"))


def test_chance_repeats_undo_neither_the_groups_nor_the_order_of_time():
    table = noise(600).round(0).assign(a=lambda t: t.a * t.b, patient=np.arange(600) // 10)
    table["b"] = np.random.default_rng(1).integers(12, size=600)
    assert len(train(table, group="patient", model="knn").held_out) == 120
    later = train(table, time="patient", ignore=["patient"], model="knn").held_out
    assert sorted(later.x.index) == list(range(480, 600))


def test_row_numbers_are_found_though_a_row_is_left_out():
    table = noise().assign(n=range(200), label=["no"] * 99 + [None] + ["yes"] * 100)
    table["heat index"] = np.random.default_rng(0).integers(150, size=200)
    result = train(table, ignore=table.columns[:2], model="knn")
    assert list(result.ignored) == ["n", "a", "b"]


def test_a_model_that_cannot_follow_a_trend_is_said_to_fail():
    table = noise(300).assign(day=np.arange(300), label=lambda t: t.day + 10 * t.a)
    assert "not clearly better" in said(train(table, time="day"))


def test_clean_data_gets_no_caveat():
    assert train(learnable(), model="logreg").findings == []


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("group", [None, "farm"])
@pytest.mark.parametrize("time", [None, "day"])
def test_no_split_shares_a_group_or_a_copy_or_learns_from_the_future(seed, group, time):
    rng = np.random.default_rng(seed)
    table = noise(120, seed).assign(farm=rng.integers(40, size=120), day=rng.integers(30, size=120))
    table = pd.concat([table, table[:30]], ignore_index=True).assign(label=lambda t: t.a)
    samples = read(table, TableOptions(group=group, time=time))
    for training, held_out in [hold_out(samples), *fold_splits(samples, 5)]:
        earlier, later = table.iloc[training], table.iloc[held_out]
        assert len(later) and set(earlier.a).isdisjoint(later.a)
        assert not group or set(earlier.farm).isdisjoint(later.farm)
        assert not time or earlier.day.max() < later.day.min()


def test_a_group_is_one_however_it_is_spelt_and_is_no_feature():
    table = noise(120).assign(farm=[f"{name} {n}" for name in ("Farm", "FARM") for n in range(60)])
    result = train(table, group="FARM", ignore=["b"], model="knn")
    assert set(result.training.x.index % 60).isdisjoint(result.held_out.x.index % 60)
    assert result.model.encoder.columns == ["a", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "same"}, "all the rows in one group"),
        ({"time": "same"}, "none come later"),
        ({"time": "word"}, "neither dates nor numbers"),
        ({"time": "gappy"}, "row 7 of column 'gappy'"),
        ({"group": "word"}, "the rest all have the same label"),
        ({"task": "guess"}, "task must be one of"),
    ],
)
def test_a_split_that_cannot_be_made_is_explained(options, message):
    table = noise()
    table = table.assign(same=1, word=table.label, gappy=table.a.drop(7))
    with pytest.raises(ValueError, match=message):
        train(table, model="knn", **options)


@pytest.mark.parametrize("kind", ["text", "number", "gap"])
def test_a_column_that_gives_the_answer_away_is_named(kind):
    table = learnable()
    is_yes = table.label == "yes"
    leaks = {"text": table.label + "!", "number": table.c + 10 * is_yes, "gap": table.c[is_yes]}
    assert "'leak' gives the answer" in said(train(table.assign(leak=leaks[kind]), model="knn"))


def test_a_column_that_gives_a_number_away_is_named():
    table = noise().assign(label=lambda t: t.a + t.b, logarithm=lambda t: np.log(t.label + 9))
    trials = compare(table, models=["linear"])
    assert said(trials).count("gives the answer") == said(trials).count("'logarithm'") == 1


def test_an_id_that_repeats_is_ignored_and_grouping_is_suggested():
    result = train(noise(90).assign(id=np.arange(90) // 3), model="knn")
    assert list(result.ignored) == ["id"]
    assert "--group" in said(result)


def test_rows_with_no_label_or_a_class_of_their_own_are_left_out(tmp_path):
    table = learnable().rename(columns={"label": "answer"})
    table.loc[[3, 8, 20], "answer"] = None, "maybe", "?"
    table.to_csv(tmp_path / "t.csv", index=False)
    result = train(tmp_path / "t.csv", model="logreg")
    assert result.left_out == [5, 22, 10]
    assert result.model.classes == ["no", "yes"]
    assert all(part in said(result) for part in ["rows 5, 22", "(maybe): row 10", "--label"])
    with pytest.warns(UserWarning, match="Left out"):
        assert evaluate(result.model, tmp_path / "t.csv").count == 197


def test_a_good_ranking_of_a_rare_class_is_better_than_the_baseline():
    table = noise(600).assign(label=lambda t: t.a + noise(600, 1).a > 2.2)
    assert "not clearly better" not in said(train(table, model="logreg"))


def test_imbalanced_classes_are_ranked_by_auc():
    table = noise(400).assign(label=lambda t: t.a + t.b > 1.9)
    trials = compare(table, models=["knn", "logreg"])
    assert [trial.measure for trial in trials] == ["auc"] * 3
    assert [trial.auc for trial in trials] == sorted((t.auc for t in trials), reverse=True)
    assert trials[-1].auc == 0.5
    assert "imbalanced" in said(trials)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_new_scores_match_scikit_learn_s(classes):
    rng = np.random.default_rng(classes)
    y, found = rng.integers(classes, size=200), rng.dirichlet(np.ones(classes), 200)
    scores = Scores.of_probabilities(y, found, list(range(classes)))
    assert scores.log_loss == pytest.approx(metrics.log_loss(y, found))
    balanced = metrics.balanced_accuracy_score(y, found.argmax(axis=1))
    assert scores.balanced_accuracy == pytest.approx(balanced)
    auc = metrics.roc_auc_score(y, found[:, 1] if classes == 2 else found, multi_class="ovr")
    assert scores.auc == pytest.approx(auc)


def test_a_refit_model_is_never_the_one_that_is_scored():
    plain, refit = (train(noise(), model="knn", refit=refit) for refit in (False, True))
    assert refit.scores == plain.scores
    assert evaluate(refit.model, noise()).accuracy == 1 > evaluate(plain.model, noise()).accuracy
    bars = [each.figures()["importance"].axes[0].patches for each in (plain, refit)]
    assert [bar.get_width() for bar in bars[0]] == [bar.get_width() for bar in bars[1]]


@needs_shared
@pytest.mark.slow
def test_real_tables():
    assert train(TABLES / "german.csv").scores.log_loss < 0.56
    assert train(TABLES / "winequality-white.csv", model="knn").scores.accuracy < 0.6
    assert "'alive' gives" in said(train(TABLES / "titanic.csv", "survived", model="knn"))
    assert "id" in train(TABLES / "exercise.csv", model="knn").ignored
    assert len(train(TABLES / "taxis.csv", "payment", model="knn").left_out) == 44
    assert len(train(TABLES / "planets.csv", "method", model="knn").left_out) == 1


@needs_shared
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Column")
def test_a_model_holds_on_later_dates():
    table = pd.read_csv(TABLES / "taxis.csv", parse_dates=["pickup", "dropoff"])
    result = train(table, "color")
    later = table.loc[result.held_out.x.index]
    later[["pickup", "dropoff"]] += pd.Timedelta(days=90)
    recall = evaluate(result.model, later).classes["green"]["recall"]
    assert recall > result.scores.classes["green"]["recall"] - 0.05
