"""Times whole commands beside the scripts in scripts/: python benchmarks/commands.py [NAME ...]

Each run is a fresh process. Cold is the first after installing, when no compiled code is on the
disk. `real` reads `$FRUITNET_DATA/tables`, which is described in table_models.py. `million` and
`lessons` have no peer, and print seconds.
"""

import compileall
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import table_models
from ratios import Ratio, run_parts
from readers import DATA, in_scratch_folder, write_table
from sklearn import datasets
from timing import just_installed, python, take_turns, timed

import fruitnet as fn
from fruitnet.course.catalogue import lessons as all_lessons

SCRIPTS = Path(__file__).absolute().with_name("scripts")
REAL = "penguins", "housing", "german", "phoneme", "mammography", "adult-test", "diamonds"


def command(line):
    return partial(python, "-m", "fruitnet", *line.split())


def script(name, *arguments):
    return partial(python, SCRIPTS / f"{name}.py", "t.csv", *arguments)


def compare(case, line, peer_name, peer):
    with just_installed():
        runs = take_turns({"fruitnet": command(line), peer_name: peer}, turns=2)
    yield Ratio.of("Commands", case, runs)
    for name, each in runs.items():
        output, megabytes = each.result
        accuracy = [" ".join(row.split()[:2]) for row in output.splitlines() if "ccuracy" in row]
        print(f"  {name}: {megabytes:.0f} MB", *accuracy[:1], sep=", ")


def small():
    for table in "iris", "digits":
        getattr(datasets, f"load_{table}")(as_frame=True).frame.to_csv("t.csv", index=False)
        for name, line in {
            "train": "train t.csv --out m",
            "predict": "predict m t.csv --out p.csv",
            "evaluate": "evaluate m t.csv",
            "compare": "compare t.csv",
        }.items():
            yield from compare(f"{name}, {table}", line, "scikit-learn", script(name))


def real():
    for name in REAL:
        x, y = table_models.read(DATA / "tables", name)
        x.add_prefix("x").assign(target=y).to_csv("t.csv", index=False)
        kind = "Regressor" if table_models.TABLES[name].is_regression else "Classifier"
        peer = script("train_catboost", f"CatBoost{kind}")
        yield from compare(f"train, {name}", "train t.csv --out m", "CatBoost", peer)


def write_large_table(rows):
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
        os.replace(pool.submit(write_table, rows).result(), "t.csv")


def large():
    write_large_table(100_000)
    yield from compare(
        "train, 100,000 rows", "train t.csv --out m", "scikit-learn", script("train")
    )
    line = "predict m t.csv --out p.csv"
    yield from compare("predict, 100,000 rows", line, "scikit-learn", script("predict"))


def million():
    write_large_table(1_000_000)
    for line in "train t.csv --out m", "predict m t.csv --out p.csv":
        run = timed(command(line))
        _, megabytes = run.result
        print(f"{line}: {run.seconds:.0f} s, {megabytes:.0f} MB", flush=True)
    return []


def lessons():
    with just_installed():
        for lesson in all_lessons():
            run = command(f"lesson {lesson.name} --data real --out figures")
            first, second = take_turns({"fruitnet": run}, turns=2)["fruitnet"].seconds
            print(f"{lesson.name}: {first:.0f} s at first, then {second:.0f} s", flush=True)
    return []


if __name__ == "__main__":
    compileall.compile_dir(Path(fn.__file__).parent, quiet=2)  # as pip does when it installs
    os.environ["MPLBACKEND"] = "Agg"
    in_scratch_folder(partial(run_parts, __doc__, [small, real, large, million, lessons]))
