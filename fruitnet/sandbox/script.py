"""The scripts that do what the page has done. The learner's text enters only through `repr`."""

from itertools import pairwise

from .experiment import Experiment, Stage
from .neuron import Neuron
from .points import INPUTS, TRAINING_SHARE
from .settings import Design, Method
from .sources import Source


def network_script(experiment: Experiment) -> str:
    """A script that ends with the experiment's weights in `model`, and prints its two losses."""
    design = experiment.design
    columns = ", ".join(INPUTS[name].code for name in design.inputs)
    lines = [
        *_points(experiment.points.source, design),
        f"inputs = np.column_stack([{columns}])",
        f"targets = fn.onehotbatch(data.y, range({experiment.sizes[-1]}))",
        "training = (inputs[rows], targets[rows])",
        "held_out = (inputs[rest], targets[rest])",
        "",
        *_model(experiment.sizes, design.activation),
    ]
    earlier = None
    for stage in experiment.stages:
        lines += _stage(stage, earlier)
        earlier = stage.method
    if experiment.has_overflowed:
        lines[-1] += "  # this diverges"
    if earlier is None or earlier.loss != experiment.method.loss:
        lines += _loss(experiment.method)
    lines += [
        'print("training loss", loss(model, *training))',
        'print("held-out loss", loss(model, *held_out))',
    ]
    return "\n".join(lines) + "\n"


def neuron_script(neuron: Neuron, design: Design) -> str:
    """A script that builds the neuron, and prints its loss."""
    w1, w2, bias = map(float, neuron.weights)
    lines = [
        *_points(neuron.points.source, design),
        "inputs = np.column_stack([a, b])[rows]",
        f"targets = (data.y[rows, None] == {neuron.wanted}).astype(float)",
        "",
        f"neuron = fn.Dense([[{w1}, {w2}]], [{bias}], fn.sigmoid)",
        'print("loss", fn.mse(neuron(inputs), targets))',
    ]
    return "\n".join(lines) + "\n"


def _points(source: Source, design: Design) -> list[str]:
    lines = [
        "import numpy as np",
        "from sklearn.preprocessing import StandardScaler",
        "import fruitnet as fn",
        "",
        f"fn.seed({design.seed})",
        f"rng = np.random.default_rng({design.seed})",
        *source.code,
        "x = data.x",
    ]
    if design.noise:
        lines.append(f"x = x + rng.normal(0, {design.noise} * x.std(axis=0), x.shape)")
    return [
        *lines,
        f"rows, rest = fn.splitobs(len(x), {TRAINING_SHARE}, stratified=data.y)",
        "a, b = StandardScaler().fit(x[rows]).transform(x).T",
    ]


def _model(sizes: list[int], activation: str) -> list[str]:
    *hidden, last = pairwise(sizes)
    return [
        "model = fn.Chain(",
        *(f"    fn.Dense({inputs}, {outputs}, fn.{activation})," for inputs, outputs in hidden),
        f"    fn.Dense({last[0]}, {last[1]}),",
        "    fn.softmax,",
        ")",
    ]


def _loss(method: Method) -> list[str]:
    return ["", "def loss(model, x, y):", f"    return fn.{method.loss}(model(x), y)", ""]


def _stage(stage: Stage, earlier: Method | None) -> list[str]:
    """The lines that change whatever differs from the `earlier` method, and then train."""
    method = stage.method
    lines = []
    if earlier is None or method.loss != earlier.loss:
        lines += _loss(method)
    if earlier is None or not method.shares_state_with(earlier):
        rule = f"fn.{method.optimiser}({method.rate})"
        if method.decay:
            rule = f"fn.OptimiserChain(fn.WeightDecay({method.decay}), {rule})"
        lines.append(f"opt = fn.setup({rule}, model)")
    elif method.rate != earlier.rate:
        lines.append(f"fn.adjust(opt, {method.rate})")
    if earlier is None or method.batch_size != earlier.batch_size:
        arguments = f"training, {method.batch_size}, shuffle=True, rng=rng"
        lines.append(f"batches = fn.DataLoader({arguments})")
    lines.append(f"fn.train(loss, model, batches, opt, epochs={stage.epochs})")
    return lines
