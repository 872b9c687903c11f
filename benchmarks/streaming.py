"""Memory and speed of training on data that stays in a file: python benchmarks/streaming.py

Each run is a fresh process that trains 784-128-10 on 600,000 images. Memory is the peak of what
the process has allocated (Linux's RssAnon); the file's pages are the system's to drop.
"""

import re
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from timing import python, take_turns

import fruitnet as fn

STATUS = Path("/proc/self/status")


def watch_memory(peak):
    while True:
        peak[0] = max(peak[0], int(re.findall(r"RssAnon:\s*(\d+)", STATUS.read_text())[0]) / 1024)
        time.sleep(0.05)


def measure(folder, copies, place):
    x, y = (np.load(f"{folder}/{n}.npy", "r")[: 60_000 * int(copies)] for n in "xy")
    x, y = (x, y) if place == "mapped" else (np.array(x), np.array(y))
    model = fn.Chain(fn.flatten, fn.Dense(784, 128, fn.relu), fn.Dense(128, 10))
    loader = fn.DataLoader((x, y), 64, shuffle=True)
    peak = [0]
    threading.Thread(target=watch_memory, args=(peak,), daemon=True).start()

    def loss(model, x, y):
        return fn.logitcrossentropy(model(x / 255), y)

    def train():
        fn.train(loss, model, loader, fn.Adam(), epochs=10 // int(copies), progress=False)

    seconds = take_turns({"fruitnet": train})["fruitnet"].best
    print(f"{copies:>2} × MNIST, {place:8} {600_000 / seconds:9,.0f} images/s {peak[0]:6.0f} MB")


def main():
    digits = fn.datasets.mnist("train")
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", np.concatenate([digits.x] * 10))
        np.save(f"{folder}/y.npy", np.concatenate([fn.onehotbatch(digits.y, range(10))] * 10))
        for run in ("1", "mapped"), ("10", "mapped"), ("10", "resident"):
            output, _ = python(__file__, folder, *run)
            print(output, end="")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
