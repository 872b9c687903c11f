"""Times training beside the peers: python benchmarks/training.py [WORKLOAD ...] [--predict]

Each library runs in a fresh process. Cold is its import and first training run; warm is the best
of the runs after that. Compile is what the first run takes beyond a warm one, imports apart. With
--peak, large float32 matrix products take turns with the contenders of a dense workload, and the
best of them is the machine's peak.
"""

import argparse
import math
import os
import sys

from contenders import NAMES, contenders_for, predictors_for
from contenders.products import PRODUCTS
from ratios import Ratio, command_line, show
from reports import check_losses, print_share_of_peak, print_training
from runs import prediction_runs, product_runs, training_runs
from timing import Runs, children, serve, take_turns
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


def measure(workload, names, turns, *options):
    command = [sys.executable, __file__, workload, *options]
    with children({name: [*command, "--child", name] for name in names}) as contenders:
        return take_turns(contenders, turns, long_run=math.inf)  # peers compile too


def compare_training(workload, names, options):
    job = job_named(workload)
    names = [name for name in names if name in contenders_for(job)]
    libraries = list(PRODUCTS) if job.is_dense and options.peak else []
    runs = measure(workload, names + libraries, 1 + options.repeats)
    products = {name: runs.pop(name) for name in libraries}
    check_losses(job, runs)
    yield Ratio.of(job.area, workload, runs)
    print(f"  {job.title}")
    print_training(job, runs)
    if products:
        print_share_of_peak(job, runs["fruitnet"], products)


def compare_prediction(workload, names, options):
    job = job_named(workload)
    names = [name for name in names if name in predictors_for(job)]
    cases = [f"{workload}, one sample", f"{workload}, a batch"]  # their runs alternate
    runs = measure(workload, names, len(cases) * (1 + options.repeats), "--predict")
    check_losses(job, runs)
    for start, case in enumerate(cases):
        its_runs = {name: Runs(each.seconds[start :: len(cases)]) for name, each in runs.items()}
        yield Ratio.of("Predicting", case, its_runs)


def main():
    parser = command_line(__doc__, WORKLOADS)
    parser.add_argument("--against", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--predict", action="store_true", help="time a sample and a batch instead")
    parser.add_argument("--peak", action="store_true", help="compare with the machine's peak")
    parser.add_argument("--repeats", type=int, default=4, help="warm runs")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.child:
        serve(child_runs(job_named(options.names[0]), options.child, options.predict))
        return
    os.environ |= {"JAX_PLATFORMS": options.device, "JAX_DEFAULT_MATMUL_PRECISION": "highest"}
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the contenders share one GPU
    os.environ.setdefault("KERAS_BACKEND", "jax")
    compare = compare_prediction if options.predict else compare_training
    names = list(dict.fromkeys(["fruitnet", *options.against]))
    workloads = options.names or WORKLOADS
    show((ratio for each in workloads for ratio in compare(each, names, options)), options)


if __name__ == "__main__":
    main()
