"""The details that training.py prints about each contender's runs."""

import numpy as np
from runs import PRODUCT_SIDE


def print_training(job, runs):
    ours = runs["fruitnet"]
    print(f"  {'':18}  µs a step   ratio  cold, s  import, s  compile, s     MB    loss")
    for name, theirs in runs.items():
        details = theirs.result
        step = theirs.best / job.steps(details["rows"])
        compiling = theirs.first - details["importing"] - theirs.best
        print(
            f"  {name:18} {step * 1e6:10.1f} {theirs.best / ours.best:7.2f} {theirs.first:8.2f}"
            f" {details['importing']:10.2f} {compiling:11.2f}"
            f" {details['megabytes']:6.0f} {details['loss']:7.4f}"
        )


def print_share_of_peak(job, ours, products):
    fastest = min(products, key=lambda name: products[name].best)
    peak = 2 * PRODUCT_SIDE**3 / products[fastest].best
    reached = job.flops(ours.result["rows"]) / ours.best
    print(
        f"  Share of peak: {reached / peak:.0%},"
        f" at {reached / 1e9:.0f} of the {fastest}'s {peak / 1e9:.0f} GFLOP/s"
    )


def check_losses(job, runs):
    """Refuse a comparison in which some contender did not reach the others' loss."""
    losses = {name: each.result["loss"] for name, each in runs.items()}
    usual = np.median(list(losses.values()))
    tolerance = job.tolerance(usual)
    unlike = [name for name, loss in losses.items() if not abs(loss - usual) <= tolerance]  # or NaN
    if unlike:
        raise RuntimeError(f"The loss is unlike the others' for {', '.join(unlike)}: {losses}")
