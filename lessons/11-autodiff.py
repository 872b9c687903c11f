# %% [markdown]
# # Automatic differentiation
#
# In lesson 4 we wrote a network's backward pass by hand. It fitted that one network: add a layer
# or change the loss, and we must do the calculus again. Yet `fn.gradient` copes with any function
# that we give it. Today we build such an engine in about 50 lines, train a network with it, and
# then read fruitnet's own `train`.

# %%
import inspect
import textwrap
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

# %% [markdown]
# ## Numbers that remember
#
# Every calculation is made of small steps, and each kind of step has a simple slope. So we need
# only make each result remember where it came from. A **node** holds a value, and a **link** to
# each node that it was made from. Its depth counts the steps on the longest way back to an input.
#
# A `class` describes a new kind of object. `Node(2)` makes one by calling `__init__`, in which
# `self` is the new node. `__add__` and `__mul__` tell Python what `+` and `*` mean for nodes. They
# call two functions that we write next.


# %%
class Node:
    def __init__(self, value, name="", links=()):
        self.value = np.array(value, dtype=float)
        self.name = name
        self.links = links
        self.depth = 0
        for source, _ in links:
            self.depth = max(self.depth, source.depth + 1)

    def __add__(self, other):
        return add(self, other)

    def __mul__(self, other):
        return multiply(self, other)


# %% [markdown]
# A link is a pair: a source node, and a **rule**. The rule is given the slope for the result, and
# returns the source's share of it. A sum passes the slope on unchanged. In a product, a nudge to
# one factor is scaled by the other. (`lambda slope: …` is a short way to write a function.)


# %%
def add(a, b):
    to_a = (a, lambda slope: slope)
    to_b = (b, lambda slope: slope)
    return Node(a.value + b.value, "+", [to_a, to_b])


def multiply(a, b):
    to_a = (a, lambda slope: slope * b.value)
    to_b = (b, lambda slope: slope * a.value)
    return Node(a.value * b.value, "×", [to_a, to_b])


# %% [markdown]
# An ordinary formula now leaves a trail behind it, which is called its **graph**.


# %%
def formula(a, b):
    return (a * b + a) * b


a = Node(2, "a")
b = Node(3, "b")
result = formula(a, b)
print("value:", result.value)
for source, rule in result.links:
    print(f"made from the node {source.name}, whose share of a slope of 1 is {rule(1)}")

# %% [markdown]
# ## Walking backward
#
# A node cannot pass on its slope until it has heard from every node that used it. Those are all
# deeper than it is. So we collect the graph's nodes, and visit the deepest first.


# %%
def deepest_first(result):
    nodes = [result]
    for node in nodes:  # the list grows while we go through it
        for source, _ in node.links:
            if source not in nodes:
                nodes.append(source)
    return sorted(nodes, key=lambda node: node.depth, reverse=True)


# %% [markdown]
# The result's slope with respect to itself is 1. From there, each node hands a share to each of
# its sources. A node that was used twice affects the result in two ways, so its shares **add up**.


# %%
def slopes_of(result):
    slopes = {result: 1.0}
    for node in deepest_first(result):
        for source, rule in node.links:
            share = rule(slopes[node])
            slopes[source] = slopes.get(source, 0) + share
    return slopes


# %% [markdown]
# That is the whole idea. Its name is **reverse-mode automatic differentiation**. Let us draw it at
# work. The next cell is only drawing, and you may skip over its code.


# %%
def draw_graph(a=2, b=3):
    inputs = [Node(a, "a"), Node(b, "b")]
    slopes = slopes_of(formula(inputs[0], inputs[1]))
    places = {node: (node.depth, 0) for node in slopes}
    places[inputs[0]] = (0, 1)
    places[inputs[1]] = (0, -1)
    _, ax = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for node, (across, up) in places.items():
        text = f"{node.name}\nvalue {node.value:g}\nslope {slopes[node]:g}"
        box = {"boxstyle": "round", "facecolor": "white" if node.links else "0.9"}
        ax.text(across, up, text, ha="center", va="center", bbox=box, fontsize=11)
        for source, rule in node.links:
            arrow = {"arrowstyle": "-|>", "color": "crimson", "shrinkA": 42, "shrinkB": 42}
            ax.annotate("", places[source], places[node], arrowprops=arrow)
            middle = np.mean([places[source], places[node]], axis=0)
            share = f"{rule(slopes[node]):g}"
            label = {"boxstyle": "round,pad=0.15", "color": "white"}
            ax.text(
                middle[0], middle[1], share, color="crimson", ha="center", va="center", bbox=label
            )
    ax.set(xlim=(-0.4, 3.4), ylim=(-1.4, 1.4))
    ax.set_title("The graph of (a × b + a) × b, with shares of slope flowing back")
    ax.set_axis_off()
    plt.show()


# %%
course.sliders(draw_graph, a=(-5, 5), b=(-5, 5))

# %% [markdown]
# The values were worked out from left to right, and the slopes from right to left. With a = 2 and
# b = 3, two arrows bring 9 and 3 to a, so its slope is 12. Calculus agrees: the formula is
# ab² + ab, and its slope for a is b² + b. Try other values. Which make a's slope vanish, and why?
#
# ## Whole arrays
#
# A node for every single number would make a network very slow. But our nodes hold NumPy arrays
# already, so we need only a few more kinds of step. The first two have the rules that we found in
# lesson 4. A bias is added to every row, so it collects a share from every row.


# %%
def matmul(a, b):
    to_a = (a, lambda slope: slope @ b.value.T)
    to_b = (b, lambda slope: a.value.T @ slope)
    return Node(a.value @ b.value, "@", [to_a, to_b])


def add_bias(rows, bias):
    to_rows = (rows, lambda slope: slope)
    to_bias = (bias, lambda slope: slope.sum(axis=0))
    return Node(rows.value + bias.value, "+", [to_rows, to_bias])


# %% [markdown]
# For the activation we take **tanh**, an S-shaped curve from −1 to 1, whose slope is 1 − tanh².
# A mean shares its slope out equally.


# %%
def tanh(a):
    value = np.tanh(a.value)
    to_a = (a, lambda slope: slope * (1 - value**2))
    return Node(value, "tanh", [to_a])


def mean(a):
    shares = np.ones_like(a.value) / a.value.size
    to_a = (a, lambda slope: slope * shares)
    return Node(a.value.mean(), "mean", [to_a])


# %% [markdown]
# The engine is finished. Unlike a library's, it trusts us: if the two sides of a `+` or a `*`
# differ in shape, NumPy will stretch one of them, and its slope will come out wrong.
#
# ## A network with no backward pass
#
# Our task is to tell an inner ring of points from an outer one. A network is a list of layers,
# each with a weight and a bias. Here a weight has a row for each input. `pairwise` turns the
# sizes 2, 8, 1 into the pairs (2, 8) and (8, 1).

# %%
rings = fn.datasets.toy("rings", 200)
random = np.random.default_rng(1)


def new_layers(sizes):
    layers = []
    for inputs, outputs in pairwise(sizes):
        weight = Node(random.normal(0, 1.5 / np.sqrt(inputs), (inputs, outputs)))
        bias = Node(random.normal(0, 0.5, outputs))
        layers.append((weight, bias))
    return layers


# %% [markdown]
# We write the way forward, and nothing else. The one output should be 0 for the inner ring and 1
# for the outer, and the loss is the mean squared error.


# %%
def forward(layers, points):
    node = Node(points)
    for weight, bias in layers[:-1]:
        node = tanh(add_bias(matmul(node, weight), bias))
    weight, bias = layers[-1]
    return add_bias(matmul(node, weight), bias)


def loss(layers, data):
    labels = data.y.reshape(-1, 1)
    gap = forward(layers, data.x) + Node(-labels)
    return mean(gap * gap)


# %% [markdown]
# ## Is it right?
#
# We ask for the slopes of the first weight, which lies furthest from the loss.

# %%
layers = new_layers([2, 6, 1])
weight, bias = layers[0]
ours = slopes_of(loss(layers, rings))[weight]
print(ours.round(3))

# %% [markdown]
# As in lesson 4, we check by nudging each of its numbers both ways. `np.ndindex` goes through
# every place in an array.

# %%
nudged = np.zeros_like(ours)
for place in np.ndindex(ours.shape):
    step = np.zeros_like(ours)
    step[place] = 1e-5
    above = loss([(Node(weight.value + step), bias), layers[1]], rings)
    below = loss([(Node(weight.value - step), bias), layers[1]], rings)
    nudged[place] = (above.value - below.value) / 2e-5
print(f"largest gap from nudging: {np.abs(ours - nudged).max():.0e}")

# %% [markdown]
# Then we ask fruitnet. Its weights have a row for each output, so `.T` turns ours round.

# %%
last_weight, last_bias = layers[1]
twin = fn.Chain(
    fn.Dense(weight.value.T, bias.value, fn.tanh),
    fn.Dense(last_weight.value.T, last_bias.value),
)
gradients = fn.gradient(lambda model: fn.mse(model(rings.x), rings.y.reshape(-1, 1)), twin)
theirs = gradients[0][0].weight.T  # the first argument's first layer
print(f"largest gap from fn.gradient: {np.abs(ours - theirs).max():.0e}")

# %% [markdown]
# All three agree to five decimal places or more.
#
# ## Training
#
# Each step builds a new graph, walks back through it, and moves every weight and bias downhill.


# %%
def fit(layers, data, rate, steps):
    losses = []
    for _ in range(steps):
        result = loss(layers, data)
        slopes = slopes_of(result)
        for weight, bias in layers:
            weight.value -= rate * slopes[weight]
            bias.value -= rate * slopes[bias]
        losses.append(float(result.value))
    return losses


# %%
losses = fit(layers, rings, rate=0.1, steps=1000)


def ring_network(points):
    return forward(layers, points).value


# %%
new_rings = fn.datasets.toy("rings", 400, seed=1)
is_outer = ring_network(new_rings.x)[:, 0] > 0.5
accuracy = np.mean(is_outer == new_rings.y)
print(f"loss {losses[0]:.3f} to {losses[-1]:.3f}; accuracy on new points: {accuracy:.1%}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.semilogy(losses, color="black")
left.set(xlabel="step", ylabel="loss")
fn.plots.decision_boundaries(
    lambda points: ring_network(points).clip(0, 1),
    rings.x,
    rings.y,
    classes=["inner", "outer"],
    ax=right,
)
right.set(xlabel="first coordinate", ylabel="second coordinate")
figure.suptitle("A network trained by our own engine")
plt.show()

# %% [markdown]
# It gets over 95% of new points right, and we never worked out this network's gradient.
#
# ## The real thing
#
# You now know enough to read fruitnet's own training code. Python's `inspect` fetches the source
# of the copy on your computer. We leave out the docstrings.


# %%
def show_source(function):
    source = textwrap.dedent(inspect.getsource(function))
    pieces = source.split('"""')
    if len(pieces) == 3:
        source = pieces[0].rstrip() + pieces[2]
    print(source)


show_source(fn.train)

# %% [markdown]
# Read past the options, and one thing happens: `foreach` runs a `TrainingStep` on each batch of
# the data. That is the outer loop of our `fit`. Here is the step.

# %%
from fruitnet.training.step import TrainingStep

show_source(TrainingStep.__call__)

# %% [markdown]
# `value_and_gradient` is our `loss` and `slopes_of`, and `move_weights` is our inner loop. Of the
# rest, some keeps a loss that is not a finite number from spoiling the weights, and some lets an
# optimiser try other weights before it chooses. We go one level further down.

# %%
from fruitnet.training.gradients import value_and_gradient

show_source(value_and_gradient)

# %% [markdown]
# The forward pass leaves behind a function, `back`, which walks the graph. It is started with
# `ones_like(loss)`, the same slope of 1 that we started with. The graph and the rules belong to
# JAX, the library beneath fruitnet. Last comes the optimiser, which turns a slope `g` into a step.

# %%
show_source(fn.Descent.step)

# %% [markdown]
# That is our `rate * slopes[weight]`. JAX has rules for many more kinds of step than our six, and
# it compiles a graph once where we build ours again at every step. The idea is the same.
#
# ## Exercises
#
# **1.** Our engine cannot divide. Write the two rules for a / b. Given the values `a` and `b`,
# and the slope for their quotient, return two things: the share for `a`, and the share for `b`.


# %%
def divide_backward(a, b, slope):
    return ...


course.check("divide_backward", divide_backward)

# %% [markdown]
# **2.** Suppose that `slopes_of` did not add the shares up, but said `slopes[source] = share`.
# Which formulas could then get wrong slopes?
#
# - (a) Every formula of more than one step.
# - (b) None, since the deepest node goes first.
# - (c) Only those that use some value more than once.

# %%
overwritten_slope = ...  # "a", "b" or "c"
course.check("overwritten_slope", overwritten_slope)

# %% [markdown]
# **3.** Here are two spirals, wound round each other.

# %%
spirals = fn.datasets.toy("spirals", 300)

# %% [markdown]
# Use our engine to train a network that gets 95% of new points on them right. Hand in a function
# like `ring_network`, whose output is above 0.5 for the label 1. The layers' sizes, the rate and
# the number of steps are yours to choose.

# %%
spiral_network = ...
course.check("spiral_network", spiral_network)
