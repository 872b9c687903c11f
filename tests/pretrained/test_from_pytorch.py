"""`from_pytorch`, against what PyTorch computed in make_pytorch_cases.py."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import save_file
from support import close, weights

import fruitnet as fn
from fruitnet.pretrained import from_pytorch

CASES = dict(np.load(Path(__file__).with_name("pytorch-cases.npz")))


def state_dict(case):
    prefix = f"{case}/weights/"
    return {name.removeprefix(prefix): CASES[name] for name in CASES if name.startswith(prefix)}


class Attention(fn.Layer):
    def __init__(self, keys=4):
        self.keys = keys
        self.start = fn.zeros(1, 1, 4)
        self.attend = fn.MultiHeadAttention((4, keys, keys), 4, 4, nheads=2, bias=True)

    def __call__(self, x):
        return self.attend(x + self.start, x[..., : self.keys])[0]


def convolutional(conv=fn.Conv, flatten=fn.flatten):
    return fn.Chain(
        conv((3, 2), 2, 3), fn.BatchNorm(3, fn.relu), fn.MaxPool((2, 2)),
        flatten, fn.BatchNorm(18), fn.Dense(18, 6), fn.Dense(6, 2),
    )  # fmt: skip


def both_ways():
    return fn.Bidirectional(fn.LSTM(4, 2), fn.LSTM(4, 2))


MODELS = {
    "dense": lambda: fn.Chain(*[fn.Dense(4, 4, fn.tanh) for _ in range(6)]),
    "flattened": convolutional,
    "grouped": lambda: fn.Chain(
        fn.CrossCor((3,), 2, 4, stride=2, pad=1, groups=2, bias=False),
        fn.GroupNorm(4, 2),
        fn.ConvTranspose((3,), 4, 6, stride=2, groups=2),
        fn.InstanceNorm(6, affine=True),
    ),
    "transposed": lambda: fn.ConvTranspose((4, 3), 2, 3, stride=2, pad=1),
    "shuffled": lambda: fn.Chain(fn.Conv((1, 1), 2, 8), fn.PixelShuffle(2)),
    "embedding": lambda: fn.Chain(fn.Embedding(7, 4), fn.LayerNorm(4)),
    "rnn": lambda: fn.RNN(4, 3),
    "gru": lambda: fn.Chain(fn.GRU(4, 4), fn.GRU(4, 4)),
    "lstm": lambda: fn.Chain(both_ways(), both_ways()),
    "cell": lambda: fn.Chain(fn.LSTMCell(4, 3), lambda pair: pair[0]),
    "attention": Attention,
    "narrow_keys": lambda: Attention(keys=3),
}


@pytest.mark.parametrize("case", MODELS)
def test_it_computes_what_pytorch_does_from_a_dict_and_from_a_file(case, tmp_path):
    save_file(state_dict(case), tmp_path / "weights.safetensors")
    for given in state_dict(case), tmp_path / "weights.safetensors":
        model = from_pytorch(MODELS[case](), given)
        close(model(CASES[f"{case}/x"]), CASES[f"{case}/y"], 1e-4)


def test_a_gru_keeps_its_second_bias_in_files_and_in_large_batches(tmp_path):
    fn.save(from_pytorch(MODELS["gru"](), state_dict("gru")), tmp_path / "gru")
    blank = fn.Chain(*[fn.GRU(4, 4, recurrent_bias=True) for _ in range(2)])
    fn.loadmodel(blank, tmp_path / "gru")
    many = np.tile(CASES["gru/x"], (3000, 1, 1))  # so many would suit the kernel
    for model in fn.load(tmp_path / "gru"), blank:
        close(model(many)[-2:], CASES["gru/y"], 1e-4)


def test_a_flattening_that_cannot_be_seen_is_asked_about():
    model = convolutional(fn.CrossCor, flatten=lambda x: x.reshape(len(x), -1))
    with pytest.raises(ValueError, match=r"flattened=\{'5': 3, '6': 3\}"):
        from_pytorch(model, state_dict("flattened"))
    from_pytorch(model, state_dict("flattened"), flattened={"5": 3, "6": 3})
    close(model(CASES["flattened/x"]), CASES["flattened/y"], 1e-4)


def test_pixels_that_may_be_in_colour_are_asked_about():
    weight = np.arange(12.0)[None]
    model = fn.Chain(fn.flatten, fn.Dense(12, 1, bias=False))
    with pytest.raises(ValueError, match="may read a flattened image"):
        from_pytorch(model, {"1.weight": weight})
    from_pytorch(model, {"1.weight": weight}, flattened={"1": 3})
    image = np.random.default_rng(0).normal(size=(1, 2, 2, 3))
    close(model(image), image.transpose(0, 3, 1, 2).reshape(1, -1) @ weight.T)


def scalars(**values):
    return {f"{name}.weight": np.full((1, 1), value) for name, value in values.items()}


def one():
    return fn.Dense(1, 1, bias=False)


def test_layers_of_one_shape_go_by_name_or_order_but_never_by_the_alphabet():
    assert weights(from_pytorch(fn.Chain(one(), one()), scalars(up=1, down=2))).tolist() == [1, 2]
    alphabetical = scalars(decoder=2, encoder=1)
    with pytest.raises(ValueError, match=r"'decoder', 'encoder' all fit.*order="):
        from_pytorch(fn.Chain(one(), one()), alphabetical)
    listed = from_pytorch(fn.Chain(one(), one()), alphabetical, order=["encoder", "decoder"])
    named = from_pytorch(fn.Chain(encoder=one(), decoder=one()), alphabetical)
    assert weights(listed).tolist() == weights(named).tolist() == [1, 2]


def test_projections_go_by_their_names():
    given = scalars(**{"a.k_proj": 2, "a.v_proj": 3, "a.q_proj": 1, "a.out_proj": 4})
    assert weights(from_pytorch(fn.MultiHeadAttention(1, nheads=1), given)).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (
            [fn.Dense(6, 5)],
            r"'7.weight' has shape \(2, 6\), but Dense\(6 => 5\) at 6 needs \(5, 6\)",
        ),
        ([fn.Dense(6, 2, bias=False)], r"'7.bias' has shape \(2,\), but .* has no bias"),
        ([], r"no place for '7.weight', of shape \(2, 6\)"),
        ([fn.Dense(6, 2), fn.Dense(2, 9)], r"nothing left for Dense\(2 => 9\) at 7"),
    ],
)
def test_a_mismatch_is_named_and_changes_nothing(last, message):
    model = fn.Chain(*convolutional()[:-1], *last)
    before = weights(model)
    with pytest.raises(ValueError, match=message):
        from_pytorch(model, state_dict("flattened"))
    assert (weights(model) == before).all()


def test_your_own_projections_keep_their_places():
    model = fn.Chain(key=one(), query=one(), value=one())
    assert weights(from_pytorch(model, scalars(key=1, query=2, value=3))).tolist() == [1, 2, 3]


def test_an_order_that_was_lost_is_not_trusted():
    model = fn.Chain(one(), one(), one())
    shuffled = scalars(**{"10": 3, "2": 2, "0": 1})
    assert weights(from_pytorch(model, shuffled)).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="all fit"):
        from_pytorch(model, scalars(fc=3, fc1=1, fc2=2))


def test_names_match_through_data_parallel():
    model = fn.Chain(down=one(), up=one())
    given = scalars(**{"module.up": 2, "module.down": 1})
    assert weights(from_pytorch(model, given)).tolist() == [1, 2]


def test_a_shared_layer_may_be_listed_at_each_use_or_once():
    shared = one()
    model = fn.Chain(shared, shared, one())
    for given in {"0": 2, "1": 2, "2": 5}, {"0": 2, "2": 5}:
        assert from_pytorch(model, scalars(**given))([1]).item() == 20


def test_every_head_that_reads_a_flattened_image_is_put_right():
    random = np.random.default_rng(0)
    given = {"0.weight": np.eye(2)[..., None, None]}
    given |= {name: random.normal(size=(3, 8)) for name in ("mean.weight", "spread.weight")}
    heads = fn.Parallel(lambda *both: both, *[fn.Dense(8, 3, bias=False) for _ in range(2)])
    model = fn.Chain(fn.Conv((1, 1), 2, 2, bias=False), fn.flatten, heads)
    image = random.normal(size=(1, 2, 2, 2))
    outputs = from_pytorch(model, given, order=["0", "mean", "spread"])(image)
    for output, name in zip(outputs, ["mean.weight", "spread.weight"], strict=True):
        close(output, image.transpose(0, 3, 1, 2).reshape(1, 8) @ given[name].T)


def test_tied_weights_stay_tied():
    first = one()
    model = fn.Chain(first, fn.Dense(first.weight, False))
    assert len(fn.trainables(from_pytorch(model, scalars(b=3, a=3)))) == 1
    with pytest.raises(ValueError, match="shares an array"):
        from_pytorch(model, scalars(b=1, a=2))


def test_short_floats_take_the_models_type(tmp_path):
    save_file({"weight": np.full((1, 1), 1.5, jnp.bfloat16)}, tmp_path / "short")
    weight = from_pytorch(one(), tmp_path / "short").weight
    assert weight.dtype == np.float32 and weight.item() == 1.5


def test_only_safetensors_and_dicts_of_arrays_are_read(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"PK\x03\x04 a zip of pickles")
    with pytest.raises(ValueError, match="not a whole safetensors file"):
        from_pytorch(one(), tmp_path / "model.pt")
    with pytest.raises(FileNotFoundError, match="Check its name"):
        from_pytorch(one(), tmp_path / "absent")
    with pytest.raises(TypeError, match="'state_dict' is not an array"):
        from_pytorch(one(), {"state_dict": scalars(a=1)})
    with pytest.raises(TypeError, match="PyTorch has no layer"):
        from_pytorch(fn.GRUv3(4, 4), state_dict("gru"))
