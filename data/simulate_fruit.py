"""Draw the simulated fruit tables from `fruit-summary.json`.

python data/simulate_fruit.py          # draw the tables again, byte for byte
python data/simulate_fruit.py --fit    # first fit the summary to the real tables
"""

import argparse
import json
from pathlib import Path

import numpy as np

import fruitnet as fn

HERE = Path(__file__).parent
SUMMARY = HERE / "fruit-summary.json"
HEADER = "height \t width \t red \t green \t blue"
GAUSSIANS = 6


def fit() -> None:
    """Summarise each real table as a few Gaussians: rows, mean and Cholesky factor of each."""
    from sklearn.mixture import GaussianMixture

    scale = np.array([1000, 1000, 1, 1, 1])  # so that colour, not size, decides the clusters
    entries = []
    for path in fn.datasets.fruit_files():
        table = np.loadtxt(path, skiprows=1) / scale
        mixture = GaussianMixture(GAUSSIANS, n_init=5, random_state=0).fit(table)
        counts = np.bincount(mixture.predict(table), minlength=GAUSSIANS)
        for rows, mean, covariance in zip(
            counts, mixture.means_, mixture.covariances_, strict=True
        ):
            factor = scale[:, None] * np.linalg.cholesky(covariance)
            entries.append(
                {
                    "file": path.name,
                    "rows": int(rows),
                    "mean": (scale * mean).round(4).tolist(),
                    "factor": factor.round(4).tolist(),
                }
            )
    SUMMARY.write_text("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n")


def draw(folder: Path) -> None:
    """Write the six tables into `folder`."""
    random = np.random.RandomState(0)  # unlike Generator, it gives the same numbers in every NumPy
    tables: dict[str, list[np.ndarray]] = {}
    for gaussian in json.loads(SUMMARY.read_text()):
        noise = random.standard_normal((gaussian["rows"], 5))
        rows = gaussian["mean"] + noise @ np.transpose(gaussian["factor"])
        tables.setdefault(gaussian["file"], []).append(rows)
    for file, parts in tables.items():
        table = random.permutation(np.concatenate(parts)).clip(0, [99, 99, 1, 1, 1])
        with open(folder / file, "wb") as out:
            np.savetxt(out, table, "%.0f\t%.0f\t%.6f\t%.6f\t%.6f", header=HEADER, comments="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Draw the simulated fruit tables.")
    parser.add_argument("--fit", action="store_true", help="first fit the summary again")
    if parser.parse_args().fit:
        fit()
    draw(HERE / "fruit-simulated")
