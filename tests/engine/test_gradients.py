"""A compiled `gradient` must give what JAX's own differentiation of the same function gives."""

import contextlib
import copy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import X, Y, close, compilations, loss, network, weights

import fruitnet as fn

reverse = jax.custom_vjp(lambda x: x)
reverse.defvjp(lambda x: (x, None), lambda _, g: (-g,))
straight = jax.custom_jvp(lambda x: fn.relu(x))
straight.defjvps(lambda t, out, x: t)


def swallowing(m):
    scores = m(X)
    with contextlib.suppress(Exception):
        scores = jnp.sin(scores)
    return fn.mse(scores, Y)


def leaves(model):
    return jax.tree.leaves(model, is_leaf=lambda leaf: leaf is None)


def penalty(m):
    return sum(jnp.sum(w**2) for w in jax.tree.leaves(m) if isinstance(w, jax.Array))


LOSSES = {
    "built-in": lambda m: loss(m, X, Y),
    "options": lambda m: fn.focal_loss(m(X), Y, gamma=1.5, axis=0),
    "an array option": lambda m: fn.mse(fn.leakyrelu(m[:2](X), np.float32([1, 2, 3])), Y),
    "a weight as the target": lambda m: fn.mse(m(X[0]), m[1].bias),
    "extra outputs": lambda m: (loss(m, X, Y), m(X)),
    "a constant output": lambda m: (loss(m, X, Y), 3.0),
    "a stopped gradient": lambda m: fn.mse(m[1](jax.lax.stop_gradient(m[0](X))), Y),
    "a custom gradient": lambda m: fn.mse(reverse(m(X)), Y),
    "a custom tangent": lambda m: fn.mse(straight(m[:2](X)), Y),
    "a caught error": swallowing,
    "a test of type": lambda m: loss(m, X, Y) + penalty(m),
    "a comparison": lambda m: fn.mse(m(X), Y if loss(m, X, Y) == 0 else -Y),
    "a truth value": lambda m: fn.mse(m(X), Y if fn.mse(m(X), m(X)) else -Y),
    "vmap": lambda m: fn.mse(jax.vmap(m)(X), Y),
    "jit": lambda m: jax.jit(lambda: loss(m, X, Y))(),
    "an inner gradient": lambda m: fn.mse(fn.gradient(lambda x: loss(m, x, Y), X)[0], X),
    "a copy": lambda m: loss(copy.copy(m), X, Y),
    "arithmetic": lambda m: ((Y - m(X)) ** 2 / 3).sum(1).mean() - 2 * -m[0].bias.sum(axis=0),
    "reflected": lambda m: (1 / (2 + (X @ m[0].weight.T) ** 2) * np.float64(0.5)).mean(),
    "a mask": lambda m: ((Y > 0) * m(X)).sum(-1, keepdims=True).mean(),
    "a fractional power": lambda m: (m(X) ** 0.5).sum(),
    "a JAX array first": lambda m: (jnp.asarray(Y) * m(X)).sum(),
    "an argument of sum": lambda m: m(X).sum(where=Y > 0),
    "zeros_like": lambda m: fn.mse(p := m(X), jnp.zeros_like(p)),
}


@pytest.mark.parametrize("name", LOSSES)
def test_values_and_gradients_match_jax(name):
    f, model = LOSSES[name], network()
    expected = jax.value_and_grad(lambda m: jax.tree.leaves(f(m))[0])(model)
    for _ in range(2):
        value, (grad,) = fn.withgradient(f, model)
        close(jax.tree.leaves(value)[0], expected[0])
        for ours, theirs in zip(leaves(grad), leaves(expected[1]), strict=True):
            close(0 * theirs if ours is None else ours, theirs)


def test_a_second_call_is_not_traced(monkeypatch):
    images = np.random.default_rng(0).integers(256, size=(24, 6, 6, 1), dtype=np.uint8)
    model = fn.Chain(
        fn.Conv((3, 3), 1, 2, fn.relu), fn.MeanPool((2, 2)), fn.flatten, fn.Dropout(0.5),
        fn.Dense(8, 3), fn.softmax,
    )  # fmt: skip

    def run(strength):
        fn.gradient(lambda m: loss(m, images, Y) + strength * (m[4].weight ** 2).sum(), model)
        fn.train(loss, model, ((images, Y) for _ in range(2)), fn.Descent(1e-4))

    run(0.5)
    with compilations() as seen:
        run(2.0)
    assert not seen
    monkeypatch.setattr(jax, "make_jaxpr", None)
    run(2.0)


def test_a_gradient_sees_current_values_without_compiling():
    x, model = X.copy(), network()

    def f(m):
        return fn.huber_loss(m(x), Y, delta=delta)

    for delta in 0.1, 0.2, 0.5:
        x *= 2
        with compilations() as seen:
            value = fn.withgradient(f, model).val
        close(value, f(model))
        assert not seen or delta == 0.1


def test_a_loss_may_start_to_keep_or_read_values():
    model, kept, calls = network(), [], [0]

    def f(m):
        calls[0] += 1
        value = loss(m, X, Y)
        if calls[0] == 2:
            kept.append(value)
        if calls[0] == 3:
            kept.append(value.item())
        return value

    values = [fn.withgradient(f, model).val for _ in range(4)]
    assert calls == [4]
    close(kept, values[:2])


def test_a_generator_s_steps_may_have_side_effects(capsys):
    results = []
    for compile in False, True:
        model, rng = network(), np.random.default_rng(0)

        def noisy(m, x, y, rng=rng):
            return loss(m, x, y) * rng.random()

        fn.train(noisy, model, ((X, Y) for _ in range(5)), fn.Descent(), compile=compile)
        results.append([*weights(model), rng.random()])
    close(*results)
    assert "it can reach rng, a Generator" in capsys.readouterr().err
