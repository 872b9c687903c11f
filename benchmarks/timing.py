"""The timing loop that all the benchmarks share.

A contender is a function without arguments. Contenders take turns, so that a machine whose speed
drifts treats all alike. One may run here, in a fresh process, or in a child process that stays.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

OURS = "fruitnet"
TURNS = 4  # a cold run, and three to take the best of
LONG_RUN = 5.0  # seconds; starting up is a small part of such a run, and repeating it is tedious
PAUSE = 0.3  # seconds, for which a library's idle threads go on spinning


@dataclass(frozen=True)
class Timed:
    """A contender returns one of these if only a part of its work counts."""

    seconds: float
    result: object = None


@dataclass
class Runs:
    """One contender's times, in order, and the result of its first run."""

    seconds: list[float] = field(default_factory=list)
    result: object = None

    @property
    def first(self):
        return self.seconds[0]

    @property
    def best(self):
        return min(self.seconds)


def timed(function, *arguments):
    """Call a function once."""
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    return result if isinstance(result, Timed) else Timed(seconds, result)


def take_turns(contenders, turns=TURNS, long_run=LONG_RUN, pause=PAUSE):
    """The `Runs` of each named contender. Those that take over `long_run` get fewer turns."""
    runs = {name: Runs() for name in contenders}
    for turn in range(turns):
        for name, contender in contenders.items():
            if _has_run_enough(runs, name, turn, long_run):
                continue
            run = timed(contender)
            runs[name].seconds.append(run.seconds)
            if turn == 0:
                runs[name].result = run.result
            time.sleep(pause)
    return runs


def _has_run_enough(runs, name, turn, long_run):
    """Long runs are made twice, cold and warm. Once is enough for a peer that is far behind."""
    if turn == 0 or runs[name].best < long_run:
        return False
    peers = [each.best for other, each in runs.items() if other != OURS]
    is_far_behind = name != OURS and runs[name].best > 2 * min(peers) + long_run
    return turn >= 2 or is_far_behind


def repeatedly(function, seconds=0.2):
    """The mean time of a call that is too short to time once."""
    start = time.perf_counter()
    calls = 0
    while time.perf_counter() - start < seconds:
        function()
        calls += 1
    return Timed((time.perf_counter() - start) / calls)


# Contenders in other processes


def python(*arguments):
    """Run a fresh interpreter. Returns what it printed, and its peak memory in MB."""
    command = [sys.executable, "-W", "ignore", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed.")
    return output, usage.ru_maxrss / 1024


@contextmanager
def just_installed():
    """Processes that start within find none of fruitnet's compiled code on the disk."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = f"{folder}/numba"
        os.environ["FRUITNET_COMPILED"] = f"{folder}/jax"
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def children(commands):
    """A contender for each named command, whose process calls `serve` and holds one library."""
    with ExitStack() as stack:
        started = {}

        def run(name):
            if name not in started:  # not before its turn, or it would disturb another's
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
                started[name] = stack.enter_context(subprocess.Popen(commands[name], **pipes))
            print(file=started[name].stdin, flush=True)
            line = started[name].stdout.readline()
            if not line:
                raise RuntimeError(f"The process for {name} ended without a report.")
            return Timed(*json.loads(line))

        yield {name: partial(run, name) for name in commands}


def serve(runs):
    """In a child: for each line that it reads, make the next `Timed` run and print it."""
    for _ in sys.stdin:
        run = next(runs)
        print(json.dumps([run.seconds, run.result]), flush=True)
