"""Memory and speed of training on data that stays in a file: python benchmarks/streaming.py

Each run is a fresh process that trains 784-128-10 on 600,000 images. Memory is the peak of what
the process has allocated (Linux's RssAnon); the file's pages are the system's to drop.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import fruitnet as fn


def watch_memory(peak):
    while True:
        peak[0] = max(peak[0], int(re.findall(r"RssAnon:\s*(\d+)", STATUS.read_text())[0]) / 1024)
        time.sleep(0.05)


STATUS = Path("/proc/self/status")


def measure(folder, copies, place):
    x, y = (np.load(f"{folder}/{n}.npy", "r")[: 60_000 * int(copies)] for n in "xy")
    x, y = (x, y) if place == "mapped" else (np.array(x), np.array(y))
    model = fn.Chain(fn.flatten, fn.Dense(784, 128, fn.relu), fn.Dense(128, 10))
    loader, peak, times = fn.DataLoader((x, y), 64, shuffle=True), [0], []
    threading.Thread(target=watch_memory, args=(peak,), daemon=True).start()

    def loss(model, x, y):
        return fn.logitcrossentropy(model(x / 255), y)

    for _ in range(4):
        start = time.perf_counter()
        fn.train(loss, model, loader, fn.Adam(), epochs=10 // int(copies), progress=False)
        times.append(time.perf_counter() - start)
    print(f"{copies:>2} × MNIST, {place:8} {600_000 / min(times):9,.0f} images/s {peak[0]:6.0f} MB")


def main():
    digits = fn.datasets.mnist("train")
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", np.concatenate([digits.x] * 10))
        np.save(f"{folder}/y.npy", np.concatenate([fn.onehotbatch(digits.y, range(10))] * 10))
        for run in ("1", "mapped"), ("10", "mapped"), ("10", "resident"):
            subprocess.run([sys.executable, __file__, folder, *run], check=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
