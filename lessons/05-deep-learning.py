# %% [markdown]
# # Deep learning: apples, bananas and grapes
#
# We want a program that looks at the colour of a fruit and names it. We will see how far a single
# layer of neurons can go, what a second layer adds, and where a second layer is the only way.
#
# This lesson goes from raw tables to a trained network, so you can start the course here.
# Lessons 1 to 4 take the same ideas more slowly.

# %%
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fruitnet as fn
from fruitnet import course

fn.seed(1)

# %% [markdown]
# ## The data
#
# There are six tables: three of apples, one of bananas and two of grapes. Each row describes one
# photograph by its size and its average red, green and blue, on a scale from 0 to 1.

# %%
paths, note = course.fruit_tables()
print(paths[0].name)
print(pd.read_csv(paths[0], sep="\t").head())

# %% [markdown]
# A file's name tells us which fruit it holds. We note that in a new column, and join the tables.

# %%
tables = []
for path in paths:
    table = pd.read_csv(path, sep="\t")
    table.columns = table.columns.str.strip()  # some of the names have spaces around them
    table["fruit"] = path.stem.split("_")[0].lower()
    tables.append(table)
fruit = pd.concat(tables)
print(fruit["fruit"].value_counts())

# %% [markdown]
# Half of them are apples, so a model that always says "apple" scores 50%. That is the mark to beat.
#
# We shuffle the rows, or else every round of training would end on a long run of grapes and
# forget the rest. We keep two **features**, red and blue, since two numbers make a point on a page.

# %%
fruit = fruit.sample(frac=1, random_state=1)
colours = fruit[["red", "blue"]]
xs = list(colours.to_numpy())

# %% [markdown]
# The model will have one output for each fruit. So we write each label as a **one-hot** row,
# with a 1 in the place of the right fruit and 0 in the other two.

# %%
classes = ["apple", "banana", "grape"]
ys = [fn.onehot(name, classes) for name in fruit["fruit"]]
print(xs[0], "is labelled", ys[0].astype(int))

# %% [markdown]
# ## Layers, and chains of layers
#
# `Dense(2, 4, σ)` is a layer of four neurons, each with two inputs. A neuron multiplies its
# inputs by its weights, adds its bias, and squeezes the sum to between 0 and 1 with the sigmoid
# function σ (you can also type `fn.sigmoid`). One layer's outputs can be the next one's inputs.

# %%
first = fn.Dense(2, 4, fn.σ)
second = fn.Dense(4, 3, fn.σ)
by_hand = second(first(xs[0]))
print(by_hand)

# %% [markdown]
# A `Chain` passes the numbers along for us, and gives the same result. The weights are still
# random, so the result means nothing yet.

# %%
chain = fn.Chain(first, second)
print(chain)
print(chain(xs[0]))

# %%
fn.plots.network(chain, inputs=["red", "blue"], outputs=classes)
plt.title("A chain of two layers, before training")
plt.show()

# %% [markdown]
# ## Training one layer
#
# Always try the simplest model first. A **loss** says how wrong a model is; `mse` is the mean
# squared difference between its outputs and the label.


# %%
def squared_loss(model, x, y):
    return fn.mse(model(x), y)


# %% [markdown]
# `train` takes the fruits one at a time. After each, `Descent` nudges every weight in the
# direction that lowers the loss. A pass through all the data is an **epoch**. We make 100.

# %%
layer = fn.Dense(2, 3, fn.σ)
pairs = list(zip(xs, ys, strict=True))
history = fn.train(squared_loss, layer, pairs, fn.Descent(), epochs=100)
print(f"{len(history.losses):,} steps")

# %% [markdown]
# To score it, we stack the samples into a **batch**: a matrix with one row for each fruit, which a
# layer can take all at once. The fruit that it names is the one whose output is largest.

# %%
x = fn.batch(xs)
y = fn.batch(ys)
layer_accuracy = fn.accuracy(layer(x), y)
print(f"{x.shape} goes in, and {layer(x).shape} comes out")
print(f"named correctly: {layer_accuracy:.1%}")

# %% [markdown]
# Now we draw what it has learned. The tint shows which output is largest, and each line shows
# where the output of that colour crosses 0.5.

# %%
fn.plots.decision_boundaries(layer, colours, y, classes=classes)
plt.title(f"One layer, a first try: {layer_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# It gets more than one fruit in ten wrong. Is the model too simple, or have we trained it badly?
# Before we add a layer, let us improve the training, in three ways.
#
# ## All the fruit at once
#
# We can train on the batch too. That makes only one step in each epoch, but the step listens to
# every fruit. Is an epoch faster that way? The first call of a new kind is slow, since fruitnet
# has to compile it, so we keep the best of three tries.


# %%
def seconds_for_20_epochs(data):
    spare = fn.Dense(2, 3, fn.σ)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        fn.train(squared_loss, spare, data, fn.Descent(), epochs=20)
        times.append(time.perf_counter() - start)
    return min(times)


# %%
singly = seconds_for_20_epochs(pairs)
batched = seconds_for_20_epochs([(x, y)])
print(f"one fruit at a time: {singly:.3f} s")
print(f"one batch:           {batched:.3f} s")

# %% [markdown]
# The batch wins. It changes the weights less often, and it uses one **matrix product** for all the
# fruit, in which a processor can work on many rows at the same moment. Each row of that product is
# just what the fruit would have got alone.

# %%
alone = layer.weight @ x[0] + layer.bias
together = x @ layer.weight.T + layer.bias
print(alone)
print(together[0])

# %% [markdown]
# ## A better loss
#
# Suppose the model gives the right fruit the probability p. The squared error of that output is
# (1 − p)², which never exceeds 1, however wrong the model is. The **cross-entropy** is −log p,
# which climbs without limit as p nears 0.

# %%
p = np.linspace(0.01, 1, 200)
plt.figure(layout="constrained")
plt.plot(p, -np.log(p), color="black", label="cross-entropy, −log p")
plt.plot(p, (1 - p) ** 2, color="black", linestyle="--", label="squared error, (1 − p)²")
plt.xlabel("probability p given to the right fruit")
plt.ylabel("loss")
plt.title("Two losses")
plt.legend()
plt.show()

# %% [markdown]
# So cross-entropy pushes hardest on confident mistakes. But it looks only at the right fruit's
# output, and that leaves a loophole. A model that says "yes" to everything has no loss at all.

# %%
cheat = fn.crossentropy([1.0, 1.0, 1.0], [0, 1, 0])
print(f"{abs(cheat):.3f}")

# %% [markdown]
# To close the loophole, the outputs must **sum to one**, so that raising one lowers the
# others. Our three sigmoids do not. `softmax` turns any scores into positive numbers that do.

# %%
totals = layer(x).sum(axis=1)
print(f"the layer's outputs sum to anything from {totals.min():.2f} to {totals.max():.2f}")

# %%
shares = fn.softmax([2.0, 1.0, -1.0])
print(shares, f"sum to {shares.sum():.2f}")


# %%
def loss(model, x, y):
    return fn.crossentropy(model(x), y)


# %% [markdown]
# ## A better optimiser
#
# `Descent` creeps wherever the slope is gentle. `Adam` gives each weight a step size of its own,
# and gathers speed while the direction holds. We give each 2,000 steps, still with one layer.

# %%
slow = fn.Chain(fn.Dense(2, 3), fn.softmax)
fn.train(loss, slow, [(x, y)], fn.Descent(0.1), epochs=2000)
descent_accuracy = fn.accuracy(slow(x), y)
print(f"with Descent: {descent_accuracy:.1%}")

# %%
shallow = fn.Chain(fn.Dense(2, 3), fn.softmax)
fn.train(loss, shallow, [(x, y)], fn.Adam(0.1), epochs=2000)
shallow_accuracy = fn.accuracy(shallow(x), y)
print(f"with Adam: {shallow_accuracy:.1%}")

# %%
fn.plots.decision_boundaries(shallow, colours, y, classes=classes)
plt.title(f"One layer, trained well: {shallow_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# One layer now names about 97% of the fruit. Most of the fault was in the training, then, and not
# in the model. But the edges between the tints are straight, and one layer can draw no others.
#
# ## A deeper model
#
# Now we add a layer, and train in just the same way. The four neurons in the middle are called
# **hidden**, since no label tells them what to say.

# %%
model = fn.Chain(fn.Dense(2, 4, fn.σ), fn.Dense(4, 3), fn.softmax)
fn.train(loss, model, [(x, y)], fn.Adam(0.1), epochs=2000)
deep_accuracy = fn.accuracy(model(x), y)
print(f"named correctly: {deep_accuracy:.1%}")

# %%
fn.plots.decision_boundaries(model, colours, y, classes=classes)
plt.title(f"Two layers: {deep_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# The boundaries can bend now, and that gains about one point. Most of what is still wrong lies
# where apples and bananas have the same colour. For this fruit, depth is only a small help.
#
# ## Where depth matters
#
# Here are some made-up points, in which one class surrounds the other. We train both kinds of
# model on them.

# %%
rings = fn.datasets.toy("rings")
ring_data = [(rings.x, fn.onehotbatch(rings.y, [0, 1]))]
one_layer = fn.Chain(fn.Dense(2, 2), fn.softmax)
two_layers = fn.Chain(fn.Dense(2, 4, fn.σ), fn.Dense(4, 2), fn.softmax)
fn.train(loss, one_layer, ring_data, fn.Adam(0.1), epochs=2000)
fn.train(loss, two_layers, ring_data, fn.Adam(0.1), epochs=2000)


# %%
def draw_rings(model, name, ax):
    accuracy = fn.accuracy(model(rings.x), rings.y)
    fn.plots.decision_boundaries(model, rings.x, rings.y, classes=["inner", "outer"], ax=ax)
    ax.set_title(f"{name}: {accuracy:.1%}")


figure, axes = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
draw_rings(one_layer, "One layer", axes[0])
draw_rings(two_layers, "Two layers", axes[1])
plt.show()

# %% [markdown]
# One layer does little better than tossing a coin, and two get nearly everything right. To see how,
# we look at each hidden neuron. It can only cut the plane along a straight line, but the next layer
# joins those lines into a fence.

# %%
fn.plots.neurons(two_layers, rings.x, rings.y)
plt.title("Dark is where a hidden neuron says yes")
plt.show()

# %% [markdown]
# How many hidden neurons does a fence need? Here it has only two. Try some other numbers.


# %%
def try_hidden(hidden=2):
    model = fn.Chain(fn.Dense(2, hidden, fn.σ), fn.Dense(hidden, 2), fn.softmax)
    fn.train(loss, model, ring_data, fn.Adam(0.1), epochs=2000)
    _, ax = plt.subplots(layout="constrained")
    draw_rings(model, f"A hidden layer of {hidden}", ax)
    plt.show()


course.sliders(try_hidden, hidden=(1, 8, 1))

# %% [markdown]
# One caution: we scored every model on the very rows it learned from. The next lesson shows how
# misleading that can be, and what to do instead.
#
# ## Exercises
#
# Replace each `...` with your answer and run the cell. The check tells you how you did.
#
# **1.** How many numbers does `Chain(Dense(2, 8, σ), Dense(8, 3), softmax)` have to learn?

# %%
parameter_count = ...
course.check("parameter_count", parameter_count)

# %% [markdown]
# **2.** Write softmax with NumPy, for a batch with one row of scores for each sample: each output
# is the `exp` of its score, as a share of the total of those in its row.


# %%
def my_softmax(scores):
    return ...


course.check("my_softmax", my_softmax)

# %% [markdown]
# **3.** We take the σ out, leaving `Chain(Dense(2, 4), Dense(4, 3), softmax)`. What boundaries
# can this network draw?
#
# - (a) Curved ones as before, since it still has two layers.
# - (b) Only straight ones, like `Chain(Dense(2, 3), softmax)`.
# - (c) None, since it cannot be trained without σ.

# %%
without_sigmoid = ...  # "a", "b" or "c"
course.check("without_sigmoid", without_sigmoid)

# %% [markdown]
# **4.** These points make two spirals, each wound inside the other.

# %%
spirals = fn.datasets.toy("spirals")
spiral_data = [(spirals.x, fn.onehotbatch(spirals.y, [0, 1]))]

# %% [markdown]
# Build and train a network that gets at least 97% right on 1,000 new points of the same pattern.
# To see how it is doing, use `fn.plots.decision_boundaries(spiral_chain, spirals.x, spirals.y)`.

# %%
spiral_chain = ...
course.check("spiral_chain", spiral_chain)
