"""Each kernel in machine code gives its formula's values and gradients, for sizes drawn at random.

The formulas run in float64 with the engine off. The layers' own tests check those against NumPy.
"""

import os
import subprocess
import sys
from collections import OrderedDict

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT, run_python, weights

import fruitnet as fn
from fruitnet._util.machine_code import HAS_AVX2, HAS_AVX512
from fruitnet.engine import cache
from fruitnet.engine.context import switched
from fruitnet.kernels import shortcuts
from fruitnet.kernels.native.bridge import Kernel

pytestmark = [
    pytest.mark.slow,  # a new install first compiles the kernels
    pytest.mark.skipif(
        not HAS_AVX2 or sys.platform != "linux" or jax.default_backend() != "cpu",
        reason="the kernels need Linux and a CPU with AVX2",
    ),
]

SEEDS = range(int(os.environ.get("FRUITNET_TEST_SEEDS", 6)))
CHANNELS = [1, 3, 8, 15, 16, 17, 33, 50, 64, 83, 130]  # around each width of a tile


@pytest.fixture
def used(monkeypatch):
    """Lets the kernels take the smallest jobs too, and collects the names of those that run."""
    names, call = set(), Kernel.__call__

    def noting(kernel, *args, **options):
        names.add(kernel._function.__name__)
        return call(kernel, *args, **options)

    monkeypatch.setattr(Kernel, "__call__", noting)
    monkeypatch.setattr(cache, "_entries", OrderedDict())  # so that all is traced afresh
    for threshold in "LEAST_PRODUCTS", "LEAST_NUMBERS":
        monkeypatch.setattr(shortcuts, threshold, 0)
    return names


def randomised(layer):
    """With every parameter nudged, so that no bias is 0 and no scale is 1."""
    flat, remake = fn.destructure(layer)
    return remake(np.asarray(flat) + 0.1 * np.random.default_rng(0).normal(size=flat.shape))


def check(layer, *inputs, call=lambda layer, *inputs: layer(*inputs), tolerance=1e-5):
    """Outputs, gradients and running statistics agree, relative to each array's largest value."""

    def f(layer, *inputs):
        outputs = jax.tree.leaves(call(layer, *inputs))
        mixes = [jnp.sin(jnp.arange(y.size) % 1000.0).reshape(y.shape) for y in outputs]
        return sum((y * mix).sum() for y, mix in zip(outputs, mixes, strict=True)), outputs

    layer = randomised(layer)
    inputs = jax.tree.map(np.float32, inputs)

    @jax.jit
    def formula(layer, inputs):
        (_, outputs), grads = fn.withgradient(f, layer, *inputs)
        return outputs, grads, layer

    with jax.enable_x64(), switched(False):
        expected = jax.tree.leaves(formula(fn.f64(layer), fn.f64(inputs)))
    (_, outputs), grads = fn.withgradient(f, layer, *inputs)
    for got, wanted in zip(jax.tree.leaves((outputs, grads, layer)), expected, strict=True):
        wanted = np.asarray(wanted)
        assert got.shape == wanted.shape
        assert abs(np.asarray(got) - wanted).max() <= tolerance * (1 + abs(wanted).max())


def draw(rng, low, high, count):
    return tuple(rng.integers(low, high + 1, count).tolist())


def random_convolution(rng, kind, n_in, n_out, groups, **more):
    rank = rng.choice([1, 2, 2, 2])
    layer = kind(
        draw(rng, 1, 4, rank),
        n_in * groups,
        n_out * groups,
        stride=draw(rng, 1, 3, rank),
        pad=draw(rng, 0, 3, 2 * rank),
        groups=groups,
        bias=bool(rng.integers(2)),
        **{"dilation": draw(rng, 1, 2, rank)} | more,
    )
    return layer, rng.normal(size=(*draw(rng, 1, 5, 1), *draw(rng, 8, 30, rank), n_in * groups))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [fn.Conv, fn.ConvTranspose])
def test_any_convolution(kind, seed, used):
    rng = np.random.default_rng(seed)
    more = {"outpad": int(rng.integers(4))} if kind is fn.ConvTranspose else {}
    n_in, n_out = rng.choice(CHANNELS[1:], 2).tolist()
    check(*random_convolution(rng, kind, n_in, n_out, 1 + seed % 3 // 2, **more))
    assert {"_correlate", "_gradient"} <= used


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [fn.Conv, fn.ConvTranspose])
def test_a_convolution_of_volumes(kind, seed, used):
    rng = np.random.default_rng(seed)
    more = {"outpad": int(rng.integers(4))} if kind is fn.ConvTranspose else {}
    n_in, n_out = rng.choice(CHANNELS[:6], 2).tolist()
    groups = 1 + seed % 3
    window = draw(rng, 1, 3, 3)
    more |= {
        "stride": draw(rng, 1, 2, 3),
        "dilation": draw(rng, 1, 2, 3),
        "pad": draw(rng, 0, 2, 6),
    }
    layer = kind(window, n_in * groups, n_out * groups, groups=groups, bias=seed != 1, **more)
    check(layer, rng.normal(size=(2, *draw(rng, 6, 9, 3), n_in * groups)))
    assert used


@pytest.mark.parametrize("seed", SEEDS)
def test_interpolation_to_larger_and_smaller_sizes(seed, used):
    rng = np.random.default_rng(seed)
    rank = 1 + seed % 3
    lengths = draw(rng, 1, 9, rank)
    size = tuple(int(rng.integers(1, 4 * length)) for length in lengths)
    layer = fn.Upsample(size=size, mode=["linear", "bilinear", "trilinear"][rank - 1])
    channels = CHANNELS[seed % len(CHANNELS)]
    check(fn.Chain(fn.Scale(channels), layer), rng.normal(size=(2, *lengths, channels)))
    assert "_mix" in used


@pytest.mark.parametrize("seed", SEEDS)
def test_a_depthwise_convolution(seed, used):
    rng = np.random.default_rng(seed)
    kind = [fn.CrossCor, fn.ConvTranspose][seed % 2]
    check(*random_convolution(rng, kind, 1, 1, int(rng.choice(CHANNELS[1:]))))
    assert {"_depthwise", "_depthwise_gradient"} <= used


@pytest.mark.parametrize("seed", SEEDS)
def test_a_convolution_from_or_back_to_few_channels(seed, used):
    rng = np.random.default_rng(seed)
    few, many = int(rng.integers(1, 8)), int(rng.choice(CHANNELS))
    check(*random_convolution(rng, fn.Conv, few, many, 1, dilation=1))
    check(*random_convolution(rng, fn.ConvTranspose, many, few, 1, dilation=1, outpad=seed % 4))
    assert "_scatter" in used


@pytest.mark.parametrize("seed", SEEDS)
def test_a_three_by_three_convolution(seed, used):
    rng = np.random.default_rng(seed)
    n_in, n_out = rng.choice(CHANNELS[6:], 2).tolist()
    layer = fn.Conv((3, 3), n_in, n_out, pad=draw(rng, 0, 3, 4), bias=bool(seed % 2))
    shape = (7, *draw(rng, 14, 19, 2)) if seed % 2 else (1, *draw(rng, 40, 70, 2))
    check(layer, rng.normal(size=(*shape, n_in)), tolerance=3e-5)
    assert {"_winograd", "_winograd_gradient"} <= used


@pytest.mark.parametrize("seed", SEEDS)
def test_max_pooling_with_ties(seed, used):
    rng = np.random.default_rng(seed)
    layer = fn.MaxPool(draw(rng, 1, 4, 2), stride=draw(rng, 1, 4, 2))
    x = rng.integers(-2, 3, size=(3, *draw(rng, 4, 13, 2), rng.choice(CHANNELS))).astype(float)
    check(layer, x)
    x[rng.random(x.shape) < 0.3] = rng.choice([np.nan, np.inf, -np.inf])
    with switched(False):
        expected = layer(x)
    np.testing.assert_array_equal(layer(x), expected)
    assert "_max_pool_back" in used


@pytest.mark.parametrize("seed", SEEDS)
def test_dense(seed, used):
    rng = np.random.default_rng(seed)
    n_in, n_out = draw(rng, 16, 300, 2)
    layer = fn.Dense(n_in, n_out, fn.tanh, bias=seed > 1)
    check(layer, rng.normal(size=(*draw(rng, 16, 25, 2), n_in)))
    assert "_matmul" in used and "_dots" not in used
    check(layer, rng.normal(size=(*draw(rng, 1, 15, seed % 3), n_in)))
    assert "_dots" in used


@pytest.mark.parametrize("n_out", [1, 2, 100])
def test_a_dense_layer_whose_weight_the_threads_share(n_out, used):
    layer = fn.Dense(5003, n_out)
    check(layer, np.random.default_rng(0).normal(size=(250, 5003)))
    assert "_dots" in used


def test_kernels_load_from_disk_without_scipy():
    script = (
        "import sys, numpy as np, fruitnet as fn\n"
        "assert fn.Dense(np.ones((99, 300)))(np.ones((99, 300))).min() == 300\n"
    )
    run_python(script)
    run_python(script + "assert 'numba' in sys.modules and 'scipy.linalg' not in sys.modules")


@pytest.mark.parametrize("seed", SEEDS)
def test_batch_normalisation(seed, used):
    rng = np.random.default_rng(seed)
    channels = int(rng.choice(CHANNELS))
    layer = fn.BatchNorm(channels, [fn.relu, fn.identity, fn.tanh][seed % 3], momentum=0.5)
    check(layer, rng.normal(3, 2, size=(*draw(rng, 3, 14, 1 + 2 * (seed % 2)), channels)))
    assert "_input_slopes" in used


def test_a_large_offset_costs_the_variance_no_digits(used):
    x = np.float32(1e4 + np.random.default_rng(0).normal(size=(5000, 8)))
    layer = fn.trainmode(fn.BatchNorm(8, momentum=1))
    layer(x)
    np.testing.assert_allclose(layer.variance, x.astype(float).var(0, ddof=1), rtol=1e-4)
    assert "_task_moments" in used


@pytest.mark.parametrize("seed", SEEDS)
def test_layer_normalisation(seed, used):
    rng = np.random.default_rng(seed)
    width = int(rng.choice(CHANNELS[1:]))
    check(fn.LayerNorm(width, fn.tanh), rng.normal(3, 2, size=(*draw(rng, 1, 20, seed % 3), width)))
    assert "_row_slopes" in used


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [fn.LSTM, fn.GRU])
def test_recurrence(kind, seed, used):
    rng = np.random.default_rng(seed)
    n_in, units = rng.choice(CHANNELS, 2).tolist()
    samples, time = draw(rng, 1, 60, min(seed, 1)), int(rng.integers(1, 12))
    lengths = rng.integers(time + 1, size=samples) if seed % 2 else None
    layer = kind(n_in, units, return_state=True, bias=seed % 3 > 0)
    state = jax.tree.map(lambda _: rng.normal(size=(*samples, units)), fn.initialstates(layer))
    x = rng.normal(size=(*samples, time, n_in))
    if lengths is not None:
        x[np.arange(time) >= lengths[:, None]] = np.nan
    check(layer, x, state, call=lambda layer, x, state: layer(x, state, lengths=lengths))
    assert {"_recur", "_recur_back"} <= used


def test_gates_keep_their_digits_near_zero_and_saturate_far_from_it(used):
    x = np.float32([0, 1e-30, -1e-6, 0.01, -0.3, 0.35, 2, -9, 40, -100, 1e30, -np.inf, np.nan])
    layer = fn.GRU(1, 1, init_recurrent_kernel=fn.zeros)
    layer.cell.Wi, layer.cell.bias = [[0], [0], [1]], [0, -200, 0]  # h = tanh(x)
    finite = np.isfinite(x)
    y = np.ravel(layer(x[:, None, None]))
    np.testing.assert_allclose(y[finite], np.tanh(x[finite].astype(float)), rtol=5e-7)
    assert np.isnan(y[-1]) and "_recur" in used


@pytest.mark.parametrize("seed", SEEDS)
def test_attention(seed, used):
    rng = np.random.default_rng(seed)
    heads, samples = draw(rng, 1, 4, 2)
    key_size, value_size, queries, keys = draw(rng, 1, 40, 4)
    shapes = [None, (keys,), (queries, 1), (queries, keys), (samples, 1, 1, keys)]
    shape = [*shapes, (samples, heads, queries, keys)][seed % 6]
    mask = None if shape is None else rng.random(shape) < 0.3
    layer = fn.MultiHeadAttention(5, (heads * key_size, heads * value_size), 4, nheads=heads)
    q, k = rng.normal(size=(samples, queries, 5)), rng.normal(size=(samples, keys, 5))
    check(layer, q, k, call=lambda layer, q, k: layer(q, k, mask=mask))
    assert {"_attend", "_attend_back"} <= used


def every_kind():
    return fn.Chain(
        fn.Conv((3, 3), 2, 16, pad=1),
        fn.BatchNorm(16, fn.tanh, track_stats=False),
        fn.MaxPool((2, 2)),
        lambda x: x.reshape(len(x), -1, 16),
        fn.LayerNorm(16),
        fn.MultiHeadAttention(16, nheads=2),
        lambda pair: fn.tanh(pair[0]),
        fn.GRU(16, 3),
    )


IMAGES = np.random.default_rng(0).normal(size=(3, 4, 4, 2)).astype(np.float32)
TRANSFORMED = {
    "a gradient of a gradient": lambda m, x: fn.gradient(lambda x: (m(x) ** 2).sum(), x)[0],
    "jax.grad": lambda m, x: jax.grad(lambda x: (m(x) ** 2).sum())(x),
    "jax.jvp": lambda m, x: jax.jvp(m, (x,), (x,))[1],
    "jax.vmap": lambda m, x: jax.vmap(m)(jnp.stack([x, 2 * x])),
}


@pytest.mark.parametrize("way", TRANSFORMED)
def test_other_transformations_fall_back_on_the_formulas(way, used):
    check(every_kind(), IMAGES, call=TRANSFORMED[way], tolerance=1e-4)
    assert not used


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: fn.Conv((3, 3), 16, 16), "bias"),
        (lambda: fn.ConvTranspose((3, 3), 16, 16), "bias"),
        (lambda: fn.BatchNorm(16), "scale"),
        (lambda: fn.LayerNorm(16), "bias"),
    ],
)
def test_an_array_that_is_broadcast_falls_back_on_the_formula(make, name, used):
    layer = make()
    setattr(layer, name, fn.ones(1))
    check(layer, np.random.default_rng(0).normal(size=(2, 5, 5, 16)))
    assert not used


def test_float64_falls_back_on_the_formulas(used):
    with jax.enable_x64():
        assert fn.f64(every_kind())(IMAGES).dtype == np.float64
    assert not used


def test_a_seed_fixes_training_to_the_last_bit_whichever_thread_takes_a_task(used):
    images = np.random.default_rng(0).normal(size=(40, 16, 16, 2))

    def trained():
        fn.seed(0)
        model = every_kind()
        fn.train(lambda m, x: (m(x) ** 2).mean(), model, [images] * 20, fn.Adam())
        return weights(model).tolist()

    assert trained() == trained() and used


def test_a_small_model_never_loads_numba():
    run_python(
        "import sys, support, fruitnet as fn\n"
        "fn.train(support.loss, support.network(), [(support.X, support.Y)], fn.Adam(), epochs=3)\n"
        "assert 'numba' not in sys.modules"
    )


def test_several_devices_fall_back_on_the_formulas():
    run_python(
        "import sys, numpy as np, fruitnet as fn\n"
        "model, x = fn.Conv((3, 3), 32, 32), np.ones((8, 16, 16, 32))\n"
        "fn.train(lambda m, x: m(x).mean(), model, [x], fn.Descent(), devices=2)\n"
        "assert 'numba' not in sys.modules",
        JAX_NUM_CPU_DEVICES="2",
    )


@pytest.mark.skipif(not HAS_AVX512, reason="the other tests have used the narrower registers")
def test_the_kernels_are_right_without_avx512_and_on_more_threads():
    settings = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
        "NUMBA_NUM_THREADS": "5",
        "FRUITNET_TEST_SEEDS": "2",
    }
    command = [sys.executable, "-m", "pytest", __file__, "-n0", "-m", "slow", "-k", "not back"]
    done = subprocess.run(command, env=os.environ | settings, cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
