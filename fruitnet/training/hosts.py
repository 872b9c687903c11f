"""Starting a run that several hosts share."""

import operator
from typing import Any

import numpy as np

from .._util.arrays import is_array
from .._util.fields import fields
from ..engine.devices import Devices
from ..engine.items import on_device
from ..engine.randomness import generator
from ..functions.batching import DataLoader, count_samples, select
from .run import Run


def align_hosts(devices: Devices, run: Run) -> None:
    """Give all hosts the first one's weights and random state, and refuse if their data differs."""
    data = run.data
    generators = [generator]
    sample: Any = data[0] if isinstance(data, list | tuple) else ()
    if isinstance(data, DataLoader):
        sample = select(data.data, 0), np.array(count_samples(data.data))
        if data.rng:
            generators.append(data.rng)
    arrays = filter(is_array, fields(on_device(sample)))
    devices.agree(run.body, generators, [run.step, operator.length_hint(data), *arrays])
