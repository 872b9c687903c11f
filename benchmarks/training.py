"""Times training beside the peers: python benchmarks/training.py [WORKLOAD ...] [--predict]

Each library runs in a fresh process. Cold is its import and first training run; warm is the best
of the runs after that. Compile is what the first run takes beyond a warm one, imports apart. A
ratio above 1 means that fruitnet is faster. For the dense workloads, large float32 matrix products
take turns with the contenders, and the best of them is the machine's peak.
"""

import argparse
import os
import sys

from contenders import NAMES, contenders_for, predictors_for
from contenders.products import PRODUCTS
from reports import check_losses, print_prediction, print_share_of_peak, print_training
from runs import prediction_runs, product_runs, training_runs
from turns import serve, take_turns
from workloads import WORKLOADS

LONGER_ON_A_GPU = 20  # or a deep network's run would be over before its setting up is


def job_named(workload):
    job = WORKLOADS[workload]
    return job.lengthened(LONGER_ON_A_GPU) if os.environ["JAX_PLATFORMS"] == "cuda" else job


def child_runs(job, name, is_predicting):
    if name in PRODUCTS:
        return product_runs(name)
    if is_predicting:
        return prediction_runs(job, name)
    return training_runs(job, name)


def measure(workload, names, repeats, *options):
    command = [sys.executable, __file__, workload, *options]
    return take_turns({name: [*command, "--child", name] for name in names}, repeats + 1)


def compare_training(workload, names, repeats):
    """Print one workload's table, and return whether all reached a like loss."""
    job = job_named(workload)
    names = [name for name in names if name in contenders_for(job)]
    libraries = list(PRODUCTS) if job.is_dense else []
    reports = measure(workload, names + libraries, repeats)
    products = {name: reports.pop(name) for name in libraries}
    print(f"\n{job.title}")
    print_training(job, reports)
    if products:
        print_share_of_peak(job, reports["fruitnet"], products)
    return check_losses(job, reports)


def compare_prediction(workload, names, repeats):
    """The same for predicting with the trained models."""
    job = job_named(workload)
    names = [name for name in names if name in predictors_for(job)]
    reports = measure(workload, names, repeats, "--predict")
    print(f"\n{job.title}: predicting")
    print_prediction(reports)
    return check_losses(job, reports)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--against", nargs="*", default=NAMES, choices=NAMES)
    parser.add_argument("--predict", action="store_true", help="time a sample and a batch instead")
    parser.add_argument("--repeats", type=int, default=4, help="warm runs")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()!r}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    if args.child:
        return serve(child_runs(job_named(args.workloads[0]), args.child, args.predict))
    os.environ |= {"JAX_PLATFORMS": args.device, "JAX_DEFAULT_MATMUL_PRECISION": "highest"}
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the contenders share one GPU
    os.environ.setdefault("KERAS_BACKEND", "jax")
    sys.stdout.reconfigure(line_buffering=True)
    compare = compare_prediction if args.predict else compare_training
    names = list(dict.fromkeys(["fruitnet", *args.against]))
    alike = [compare(workload, names, args.repeats) for workload in args.workloads or WORKLOADS]
    return not all(alike)


if __name__ == "__main__":
    sys.exit(main())
