"""The stream of batches that the estimators learn from."""

import numpy as np
import pytest
from support import close

from fruitnet.classic import streams


@pytest.mark.parametrize(("count", "size", "steps"), [(10, 4, 5), (3, 8, 3), (7, 2, 21)])
def test_a_stream_uses_each_row_once_a_pass(count, size, steps, monkeypatch):
    monkeypatch.setattr(streams, "_ROWS_AHEAD", 8)
    stream = streams.Stream(np.arange(count), size, steps)
    batches = np.array([batch for _ in range(stream.section_count) for batch in stream])
    assert batches.shape == (steps, size)
    assert (np.sort(batches.reshape(-1, count)) == np.arange(count)).all()


def test_a_stream_holds_each_row_as_often_as_its_whole_weight():
    weights = np.array([1.0, 3.0, 2.0])
    stream = streams.Stream(np.arange(3), 6, 4, weights)
    for batch in stream:
        assert np.bincount(batch).tolist() == [1, 3, 2]


def test_a_light_row_gets_its_share_over_many_passes():
    weights = np.array([0.02, 0.5, 1.48])
    rows = np.concatenate(list(streams.Stream(np.arange(3), 30, 100, weights)))
    close(np.bincount(rows) / len(rows), weights / 2, 0.001)
