"""Times `train` beside its peers: python benchmarks/training.py [WORKLOAD ...]

Each library runs in a fresh process. Cold is its import and first training run; warm is the best
of the runs after that. A ratio above 1 means that fruitnet is faster.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time

import numpy as np
from contenders import CONTENDERS, PEERS
from workloads import WORKLOADS


def measure(workload, contender, repeats):
    """Runs in the child process."""
    job = WORKLOADS[workload]
    (x, y, labels), weights = job.arrays(), job.weights()
    times, start = [], time.perf_counter()
    if (train := CONTENDERS[contender](job, x, y, labels)) is None:
        return None
    while len(times) < 2 or (len(times) <= repeats and sum(times[1:]) < 5):
        model = train(weights)
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    scores = np.asarray(model(x[:5000]), float)
    loss = np.mean(np.logaddexp.reduce(scores, 1) - scores[y[:5000] == 1])
    step = min(times[1:]) / job.steps(len(x))
    return {"cold": times[0], "step": step, "loss": loss, "memory": megabytes}


def compare(workload, names, repeats):
    """Print one workload's table, and return whether all reached a like loss."""
    print(f"\n{WORKLOADS[workload].title}")
    print(
        f"{'':18} {'µs a step':>10} {'ratio':>7} {'cold, s':>8} {'ratio':>6} {'MB':>6} {'loss':>7}"
    )
    results = {}
    for name in names:
        if "bfloat16" in name and workload != "wide":
            continue
        command = [sys.executable, __file__, workload, "--child", name, f"--repeats={repeats}"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        if r := json.loads(output.splitlines()[-1]):
            results[name] = r
            warm, cold = (r[key] / results["fruitnet"][key] for key in ("step", "cold"))
            print(
                f"{name:18} {r['step'] * 1e6:10.1f} {warm:7.2f} {r['cold']:8.2f} {cold:6.2f}"
                f" {r['memory']:6.0f} {r['loss']:7.4f}",
                flush=True,
            )
    if peers := [name for name in results if name in PEERS]:
        best = min(peers, key=lambda name: results[name]["step"])
        print(f"Fastest peer: {best}, {results[best]['step'] / results['fruitnet']['step']:.2f}×")
    others = np.median([r["loss"] for r in results.values()])
    unlike = [n for n, r in results.items() if abs(r["loss"] - others) > 0.03 + 0.3 * others]
    if unlike:
        print(f"The loss is unlike the others' for: {', '.join(unlike)}")
    return not unlike


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--against", nargs="*", default=list(CONTENDERS), choices=CONTENDERS)
    parser.add_argument("--repeats", type=int, default=5, help="the most warm runs")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        return print(json.dumps(measure(args.workloads[0], args.child, args.repeats)))
    os.environ |= {"JAX_PLATFORMS": args.device, "JAX_DEFAULT_MATMUL_PRECISION": "highest"}
    names = list(dict.fromkeys(["fruitnet", *args.against]))
    alike = [compare(workload, names, args.repeats) for workload in args.workloads or WORKLOADS]
    return not all(alike)


if __name__ == "__main__":
    sys.exit(main())
