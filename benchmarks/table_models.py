"""The default models for tables against CatBoost and scikit-learn's tree models.

    python benchmarks/table_models.py FOLDER [--tables german sonar] [--cache scores.json]

FOLDER holds the files named in `TABLES`. Each is split 80/20 three times, with identical rows on
one side. Every model is at its defaults, and handles categories and gaps in its own way. Our
settings were chosen on the tables in `FOR_TUNING`, so the others' means are shown apart.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from timing import timed

import fruitnet as fn


class Task(NamedTuple):
    label: str | None = None  # without one, the file has no header and the label comes last
    is_regression: bool = False
    dropped: tuple[str | int, ...] = ()  # columns that give the label away or identify rows
    dates: tuple[str, ...] = ()


TABLES = {
    "german": Task(),
    "pima-indians-diabetes": Task(),
    "sonar": Task(),
    "glass": Task(),
    "penguins": Task("species"),
    "planets": Task("method"),
    "winequality-red": Task(),
    "phoneme": Task(),
    "abalone": Task(is_regression=True),
    "housing": Task(is_regression=True),
    "mpg": Task("mpg", is_regression=True, dropped=("name",)),
    "ionosphere": Task(),
    "horse-colic": Task(dropped=(2,)),  # the hospital's number for the horse
    "oil-spill": Task(dropped=(0,)),  # the patch's number
    "winequality-white": Task(),
    "mammography": Task(),
    "ecoli": Task(),
    "haberman": Task(),
    "adult-test": Task(),
    "titanic": Task("survived", dropped=("alive",)),
    "taxis": Task("payment", dates=("pickup", "dropoff")),
    "exercise": Task("kind", dropped=("Unnamed: 0", "id")),
    "auto_imports": Task(is_regression=True),
    "diamonds": Task("price", is_regression=True),
}
FOR_TUNING = list(TABLES)[:11]
MODELS = ["fruitnet", "CatBoost", "Boosting", "Forest"]
SPLITS = 3
LEAST_PROBABILITY = 1e-15  # the usual floor in a log loss, without which one 0 makes it infinite


def read(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A table's features and labels, without the rows whose class is too rare to split."""
    task = TABLES[name]
    table = pd.read_csv(
        folder / f"{name}.csv",
        header=0 if task.label else None,
        na_values="?",
        skipinitialspace=True,
        parse_dates=list(task.dates),
    )
    table = table.drop(columns=list(task.dropped)).rename(columns=str)
    label = task.label or table.columns[-1]
    table = table.dropna(subset=label)
    if not task.is_regression:
        table = table[table.groupby(label)[label].transform("size") >= 5]
    y = table.pop(label).to_numpy()
    return table.reset_index(drop=True), y if task.is_regression else pd.factorize(y, sort=True)[0]


def splits(x: pd.DataFrame, y: np.ndarray, task: Task) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to train on and to test on: three of five folds."""
    copies = pd.factorize(pd.util.hash_pandas_object(x, index=False))[0]
    folds = GroupKFold if task.is_regression else StratifiedGroupKFold
    yield from list(folds(5, shuffle=True, random_state=0).split(x, y, copies))[:SPLITS]


def prepared(model: str, x: pd.DataFrame, task: Task) -> tuple[Any, pd.DataFrame]:
    """An untrained model, and the table in the form that it takes."""
    kind = "Regressor" if task.is_regression else "Classifier"
    if model == "fruitnet":
        return getattr(fn.classic, f"Table{kind}")(random_state=0), x
    x = x.assign(**{name: (x[name] - x[name].min()).dt.total_seconds() for name in task.dates})
    text = [name for name in x if x[name].dtype.kind not in "biuf"]
    if model == "CatBoost":
        import catboost

        make = getattr(catboost, f"CatBoost{kind}")
        x = x.assign(**{name: x[name].fillna("missing") for name in text})
        return make(cat_features=text, verbose=False, allow_writing_files=False), x
    if model == "Boosting":
        make = getattr(ensemble, f"HistGradientBoosting{kind}")
        return make(random_state=0), x.astype(dict.fromkeys(text, "category"))
    make = getattr(ensemble, f"RandomForest{kind}")  # it takes gaps, but not categories
    return make(random_state=0), pd.get_dummies(x, columns=text)


def scores_of(fitted: Any, x: pd.DataFrame, y: np.ndarray, task: Task) -> dict[str, float]:
    if task.is_regression:
        return {"RMSE/spread": np.sqrt(np.mean((fitted.predict(x) - y) ** 2)) / y.std()}
    probabilities = fitted.predict_proba(x)
    is_right = np.asarray(fitted.classes_) == y[:, None]
    of_the_label = (probabilities * is_right).sum(axis=1).clip(LEAST_PROBABILITY)
    predicted = fitted.classes_[probabilities.argmax(axis=1)]
    return {"log loss": -np.log(of_the_label).mean(), "accuracy": 100 * (predicted == y).mean()}


def measure(model: str, folder: Path, name: str) -> dict[str, float]:
    """A model's scores on one table and its seconds for one fit, as means over the splits."""
    task = TABLES[name]
    x, y = read(folder, name)
    results = []
    for train, test in splits(x, y, task):
        estimator, table = prepared(model, x, task)
        seconds = timed(estimator.fit, table.iloc[train], y[train]).seconds
        results.append(scores_of(estimator, table.iloc[test], y[test], task) | {"seconds": seconds})
    return pd.DataFrame(results).mean().to_dict()


def report(results: pd.DataFrame) -> None:
    """Print each measure for each table, and its means over the two sets of tables."""
    for title, digits in {"log loss": 3, "accuracy": 1, "RMSE/spread": 3, "seconds": 1}.items():
        if title not in results:
            continue
        table = results[title].dropna().unstack(sort=False)
        was_tuned_on = table.index.isin(FOR_TUNING)
        means = {
            "MEAN, tuned on": table[was_tuned_on].mean(),
            "MEAN, the others": table[~was_tuned_on].mean(),
            "MEAN, all": table.mean(),
        }
        table = pd.concat([table, pd.DataFrame(means).T.dropna()])
        print(table.round(digits).rename_axis(columns=title).to_string(), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results")
    options = parser.parse_args()

    has_cache = options.cache and options.cache.exists()
    cached = json.loads(options.cache.read_text()) if has_cache else {}
    results = {}
    for name in options.tables:
        for model in options.models:
            key = f"{model} on {name}"
            results[name, model] = cached.get(key) or measure(model, options.folder, name)
            if options.cache and model != "fruitnet":
                cached[key] = results[name, model]
                options.cache.write_text(json.dumps(cached))
    report(pd.DataFrame(results).T)


if __name__ == "__main__":
    main()
