"""Attention, against a loop over samples, heads and queries in float64."""

import numpy as np
import pytest
from scipy.special import softmax
from support import close, weights

import fruitnet as fn

_rng = np.random.default_rng(0)
Q, K, V = (_rng.normal(size=shape) for shape in [(3, 4, 6), (3, 5, 6), (3, 5, 4)])


def attend(q, k, v, nheads, bias=0.0, mask=True):
    shape = (len(q), nheads, q.shape[1], k.shape[1])
    bias, mask = np.broadcast_to(bias, shape), np.broadcast_to(mask, shape)
    shares = np.zeros(shape)
    heads = np.zeros((*shape[:3], v.shape[-1] // nheads))
    for sample, head, query in np.ndindex(shape[:3]):
        own_q, own_k, own_v = (np.split(a[sample], nheads, axis=1)[head] for a in (q, k, v))
        scores = own_k @ own_q[query] / np.sqrt(own_q.shape[1]) + bias[sample, head, query]
        allowed = mask[sample, head, query]
        if allowed.any():
            shares[sample, head, query, allowed] = softmax(scores[allowed])
        heads[sample, head, query] = shares[sample, head, query] @ own_v
    return np.concatenate(heads.swapaxes(0, 1), axis=-1), shares


def project(dense, x):
    return x @ np.asarray(dense.weight, float).T + (0 if dense.bias is None else dense.bias)


@pytest.mark.parametrize("shape", [(4, 5), (2, 4, 5), (3, 1, 1, 5), (3, 2, 4, 5)])
def test_attention_follows_its_formula_with_a_bias_and_a_mask(shape):
    bias, mask = _rng.normal(size=shape), _rng.random(shape) < 0.4
    result = fn.dot_product_attention(Q, K, V, bias, mask=mask, nheads=2)
    for got, expected in zip(result, attend(Q, K, V, 2, bias, mask), strict=True):
        close(got, expected)


def test_the_layer_projects_before_and_after():
    layer = fn.MultiHeadAttention((6, 6, 4), (8, 2), 3, nheads=2, bias=True)
    layer = fn.fmap(lambda array: fn.randn(*array.shape), layer)
    projections = layer.q_proj, layer.k_proj, layer.v_proj
    y, shares = attend(*map(project, projections, (Q, K, V), strict=True), nheads=2)
    close(layer(Q, K, V)[0], project(layer.out_proj, y), 1e-4)
    close(layer(Q, K, V)[1], shares, 1e-4)
    close(layer(Q[1], K[1], V[1])[1], shares[1], 1e-4)


def test_keys_default_to_the_queries_and_values_to_the_keys():
    layer = fn.MultiHeadAttention(6, nheads=3)
    close(layer(Q)[0], layer(Q, Q.copy(), Q.copy())[0])
    close(layer(Q, K)[0], layer(Q, K, K.copy())[0])


def test_with_a_causal_mask_later_steps_change_nothing():
    layer = fn.MultiHeadAttention(6, nheads=3)
    whole, _ = layer(Q, mask=fn.make_causal_mask(Q))
    start, _ = layer(Q[:, :2], mask=fn.make_causal_mask(Q[:, :2]))
    close(whole[:, :2], start)


@pytest.mark.parametrize("way", ["mask", "bias"])
def test_a_query_that_may_attend_nowhere_gives_zeros_and_a_finite_gradient(way):
    mask = np.arange(4)[:, None] > np.arange(5)
    options = {"mask": mask} if way == "mask" else {"bias": np.where(mask, 0, -np.inf)}
    layer = fn.MultiHeadAttention(6, nheads=3)
    y, shares = layer(Q, K, **options)
    assert not y[:, 0].any() and not shares[:, :, 0].any()
    close(shares[:, :, 1:].sum(-1), np.ones((3, 3, 3)))
    assert np.isfinite(weights(fn.gradient(lambda m: m(Q, K, **options)[0].sum(), layer))).all()


def test_padding_gets_no_attention():
    layer = fn.MultiHeadAttention(6, nheads=3)
    x = fn.batch_sequence([Q[0], Q[1, :2]], pad=np.nan)
    y, _ = layer(x, lengths=[4, 2])
    close(y[1, :2], layer(Q[1, :2])[0])
    causal, _ = layer(x, mask=fn.make_causal_mask(x), lengths=[4, 2])
    close(causal[1, :2], layer(Q[1, :2], mask=np.tri(2, dtype=bool))[0])
    assert np.isfinite(y).all()


def test_dropout_acts_on_the_weights_in_training_only():
    layer = fn.MultiHeadAttention(6, nheads=3, dropout_prob=0.5)
    _, whole = layer(Q)
    _, dropped = fn.trainmode(layer)(Q)
    assert 0.3 < np.mean(dropped == 0) < 0.7
    close(dropped[dropped > 0], 2 * whole[dropped > 0])


@pytest.mark.parametrize(
    ("sizes", "options", "printed"),
    [
        ((64,), {}, "64; nheads=8"),
        ((4, 8, 2), {"nheads": 2, "bias": True}, "4 => 8 => 2; nheads=2, bias=true"),
        ((4, (8, 16), 4), {"dropout_prob": 0.1}, "4 => (8, 16) => 4; nheads=8, dropout_prob=0.1"),
        (((3, 4, 5), 8, 2), {}, "(3, 4, 5) => (8, 8) => 2; nheads=8"),
    ],
)
def test_it_prints_as_in_flux(sizes, options, printed):
    assert repr(fn.MultiHeadAttention(*sizes, **options)).startswith(
        f"MultiHeadAttention({printed})  # "
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m(V), r"expects queries as \(samples, time, 6\)"),
        (lambda m: m(Q, K[:2]), "equal samples"),
        (lambda m: m(Q, K, Q), "one value for each key"),
        (lambda m: m(Q, mask=np.tri(4)), "must be boolean"),
        (lambda m: m(Q, mask=np.ones((3, 4), bool)), r"mask\[:, None, None\]"),
        (lambda m: m(Q, mask=np.ones((3, 4, 4), bool)), "a matrix for each sample"),
        (lambda m: m(Q, Q, Q, np.tri(4, dtype=bool)), "mask="),
        (lambda m: fn.dot_product_attention(Q, V, V), "equally many features"),
        (lambda m: fn.MultiHeadAttention(6), "6 features do not divide into 8 heads"),
        (lambda m: fn.MultiHeadAttention(8, 2), r"MultiHeadAttention\(size, nheads=8\)"),
        (lambda m: fn.MultiHeadAttention((8, 8), 8, 8), r"\(q, k, v\)"),
        (lambda m: fn.make_causal_mask(np.ones(3)), "samples, time, features"),
        (lambda m: fn.make_causal_mask(np.ones((2, 5), int)), "embedded"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(fn.MultiHeadAttention(6, nheads=3))
