# %% [markdown]
# # Deep learning: apples, bananas and grapes
#
# We want a program that looks at the colour of a fruit and names it. We will try a single layer
# of neurons, see where it falls short, and mend it by stacking a second layer on top.
#
# This lesson goes from raw tables to a trained network, so you can start the course here.
# Lessons 1 to 4 take the same ideas more slowly.

# %%
import itertools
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
tables = [pd.read_csv(path, sep="\t").rename(columns=str.strip) for path in paths]
print(tables[0].head())

# %% [markdown]
# A file's name tells us which fruit it holds. We keep two **features**, red and blue, because
# two numbers can be drawn as a point on a page.

# %%
classes = ["apple", "banana", "grape"]
for path, table in zip(paths, tables, strict=True):
    table["fruit"] = path.stem.split("_")[0].lower()
fruit = pd.concat(tables, ignore_index=True)
colours = fruit[["red", "blue"]]
print(fruit["fruit"].value_counts())

# %% [markdown]
# The model will have one output for each fruit. So we write each label as a **one-hot** row,
# with a 1 in the place of the right fruit and 0 in the other two.

# %%
xs = list(colours.to_numpy())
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

# %% [markdown]
# ## Training one layer
#
# Let us see first how far one layer gets. A **loss** says how wrong the model is; `mse` is the
# mean squared difference between its outputs and the label.

# %%
layer = fn.Dense(2, 3, fn.σ)


def squared_loss(model, x, y):
    return fn.mse(model(x), y)


# %% [markdown]
# `train` takes the fruits one at a time. After each, `Descent` nudges every weight in the
# direction that lowers the loss. A pass through all the data is an **epoch**. We make 1,000.

# %%
history = fn.train(squared_loss, layer, zip(xs, ys, strict=True), fn.Descent(), epochs=1000)
print(f"{len(history.losses):,} steps")

# %% [markdown]
# ## All the fruit at once
#
# That was nearly three million small steps. We can instead stack the samples into a **batch**,
# a matrix with one row for each fruit, and hand the layer all of them together.

# %%
x, y = fn.batch(xs), fn.batch(ys)
print(x.shape, y.shape, layer(x).shape)

# %% [markdown]
# Is that faster? We time 100 passes through the data each way, on a spare layer. The first call
# of a new kind is slow, since fruitnet has to compile it, so we keep the best of three tries.


# %%
def seconds_for_100_passes(data):
    spare, times = fn.Dense(2, 3, fn.σ), []
    for _ in range(3):
        start = time.perf_counter()
        fn.train(squared_loss, spare, data, fn.Descent(), epochs=100)
        times.append(time.perf_counter() - start)
    return min(times)


# %%
singly = seconds_for_100_passes(list(zip(xs, ys, strict=True)))
batched = seconds_for_100_passes([(x, y)])
print(f"one fruit at a time: {singly:.3f} s\none batch:           {batched:.3f} s")

# %% [markdown]
# The batch wins, and the reason is a **matrix product**. Multiplying the weights by each row in
# turn gives the same numbers as multiplying once by the whole matrix, and a processor can work
# on many rows of that one product at the same moment.

# %%
weight, bias = np.array(layer.weight), np.array(layer.bias)
row_by_row = np.array([weight @ row + bias for row in xs])
one_product = x @ weight.T + bias
print("the same:", np.allclose(row_by_row, one_product, atol=1e-4))

# %% [markdown]
# A batch makes only one step for each pass, but it is a fair step: it listens to every fruit.
# Our tables are sorted, so the small steps always ended on a long run of grapes. We go on from
# where they left off, with 10,000 batched steps.

# %%
singly_accuracy = fn.accuracy(layer(x), y)
fn.train(squared_loss, layer, itertools.repeat((x, y), 10_000), fn.Descent())
layer_accuracy = fn.accuracy(layer(x), y)
print(f"named correctly: {singly_accuracy:.1%} before, {layer_accuracy:.1%} after")

# %% [markdown]
# Now we draw what it has learned. The tint shows which output is largest, and each line shows
# where the output of that colour crosses 0.5.

# %%
ax = fn.plots.decision_boundaries(layer, colours, y, classes=classes)
ax.set_title(f"One layer: {layer_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# Each neuron can only cut the plane with one straight line. That suits the bananas, at the
# bottom, and the grapes, at the top. But the apples lie between them, and no single line has
# the apples on one side and everything else on the other. We need another layer.
#
# ## A better loss
#
# Before adding it, we make two repairs. Suppose the model gives the right fruit the probability
# p. The squared error is (1 − p)², which never exceeds 1, however wrong the model is. The
# **cross-entropy** is −log p, which climbs without limit as p nears 0.

# %%
p = np.linspace(0.01, 1, 200)
_, ax = plt.subplots(layout="constrained")
ax.plot(p, -np.log(p), "k-", label="cross-entropy, −log p")
ax.plot(p, (1 - p) ** 2, "k--", label="squared error, (1 − p)²")
ax.set(xlabel="probability p given to the right fruit", ylabel="loss", title="Two losses")
ax.legend()
plt.show()

# %% [markdown]
# So cross-entropy pushes hardest on confident mistakes. But it looks only at the right fruit's
# output, and that leaves a loophole. A model that says "yes" to everything has no loss at all.

# %%
cheat = fn.crossentropy([1.0, 1.0, 1.0], [0, 1, 0])
print(f"{abs(cheat):.3f}")

# %% [markdown]
# The second repair closes it: the outputs must **sum to one**, so that raising one lowers the
# others. Our three sigmoids do not. `softmax` turns any scores into positive numbers that do.

# %%
totals = layer(x).sum(axis=1)
print(f"the layer's outputs sum to anything from {totals.min():.2f} to {totals.max():.2f}")
shares = fn.softmax([2.0, 1.0, -1.0])
print(shares, f"sum to {shares.sum():.2f}")

# %% [markdown]
# ## A deeper model
#
# Here is the whole network. The four neurons in the middle are called **hidden**, since no label
# tells them what to say. Each draws a line, and the next layer combines those lines.

# %%
fn.seed(0)  # another seed gives other starting weights
model = fn.Chain(fn.Dense(2, 4, fn.σ), fn.Dense(4, 3), fn.softmax)


def loss(model, x, y):
    return fn.crossentropy(model(x), y)


# %%
fn.train(loss, model, itertools.repeat((x, y), 5000), fn.Descent())
descent_accuracy = fn.accuracy(model(x), y)
print(f"named correctly: {descent_accuracy:.1%}")

# %%
ax = fn.plots.decision_boundaries(model, colours, y, classes=classes)
ax.set_title(f"Two layers, 5,000 steps of descent: {descent_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# The apples now have a band of their own, with an edge on each side. The score depends on the
# random starting weights, and is usually between 92% and 97%. An unlucky start needs more steps.
#
# ## A better optimiser
#
# The edges are still nearly straight, because plain descent creeps wherever the slope is gentle.
# `Adam` gives each weight a step size of its own, and gathers speed while the direction holds.

# %%
fn.train(loss, model, itertools.repeat((x, y), 20_000), fn.Adam(0.03))
adam_accuracy = fn.accuracy(model(x), y)
print(f"named correctly: {adam_accuracy:.1%}")

# %%
ax = fn.plots.decision_boundaries(model, colours, y, classes=classes)
ax.set_title(f"Two layers, trained on with Adam: {adam_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# The boundaries bend around the fruit, and the same small network reaches 98.5% or a little
# more. Most of what it still gets wrong lies where apples and bananas have the same colour.
#
# One caution: we scored the model on the very rows it learned from. The next lesson shows how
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
# **2.** Write softmax with NumPy, for a batch with one row of scores for each sample: take `exp`
# of every score, then divide each row by its own sum.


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
