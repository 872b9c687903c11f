# %% [markdown]
# # A layer of neurons, and the limit of straight lines
#
# One neuron answers one question: banana or not? Now the grapes arrive, and one answer is no
# longer enough. We will give each fruit a neuron of its own and see how far that goes, which is a
# long way. Then we meet a problem that no single layer can solve.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

fn.seed(1)

# %% [markdown]
# This time we use both features, red and blue, standardised as before.

# %%
fruit, note = course.fruit()
x = (fruit.x - fruit.x.mean(axis=0)) / fruit.x.std(axis=0)

# %% [markdown]
# ## One-hot labels
#
# The labels are 0, 1 and 2, but those are only names. If one neuron had to output them, a fruit
# that might be an apple (0) or a grape (2) would come out as a banana (1)! So we turn each label
# into three yes-or-no answers, of which exactly one is "hot".

# %%
examples = fn.onehotbatch(["grape", "apple", "banana", "apple"], fruit.classes)
print(examples.astype(int))

# %%
y = fn.onehotbatch(fruit.y, [0, 1, 2])
print(y.shape)

# %% [markdown]
# `onecold` goes the other way. It picks the class with the highest score.

# %%
print(fn.onecold([0.1, 0.7, 0.4], fruit.classes))

# %% [markdown]
# ## Three neurons side by side
#
# With two inputs, a neuron has two weights and a bias: σ(w₁ × red + w₂ × blue + b). Three neurons
# that read the same inputs make a **layer**. We keep their weights in a matrix, a row for each.

# %%
weight = np.array([[1.0, 0.0], [0.0, -2.0], [1.0, 1.0]])
bias = np.array([0.0, 1.0, -1.0])

# %% [markdown]
# The matrix product `@` multiplies each row by the inputs and adds up. Check it by eye: for the
# input (1, 2), the second neuron's sum is 0 × 1 − 2 × 2 + 1 = −3.

# %%
sums = weight @ [1, 2] + bias
print(sums, "->", fn.sigmoid(sums))

# %% [markdown]
# fruitnet calls this a `Dense` layer, since every input is joined to every neuron.

# %%
example = fn.Dense(weight, bias, fn.sigmoid)
print(example([1, 2]))

# %%
fn.plots.network(example, inputs=["red", "blue"], outputs=fruit.classes)
plt.title("A layer of three neurons")
plt.show()

# %% [markdown]
# ## Training
#
# `Dense(2, 3, sigmoid)` starts with random weights. `fn.train` runs the loop that we wrote last
# time: find the gradient of the loss, take a step downhill, and repeat. Here it does so 5,000
# times, at a learning rate of 1.


# %%
def loss(model, x, y):
    return fn.mse(model(x), y)


layer = fn.Dense(2, 3, fn.sigmoid)
fn.train(loss, layer, [(x, y)], fn.Descent(1.0), epochs=5000)

# %% [markdown]
# How often does each neuron answer its own question correctly?

# %%
says_yes = layer(x) > 0.5
marks = np.mean(says_yes == y, axis=0)
for number in range(3):
    print(f"{fruit.classes[number]} or not? {marks[number]:.1%}")

# %% [markdown]
# The banana and grape neurons score over 95%. The apple neuron is far behind. To see why, we shade
# the plane by each neuron's output. Red runs across and blue runs up, so the bananas are the orange
# points at the bottom and the grapes are the green ones at the top.

# %%
fn.plots.neurons(layer, x, y, names=fruit.classes)
plt.title(f"Dark is where a neuron says yes{note}")
plt.show()

# %% [markdown]
# A neuron changes its mind where w₁ × red + w₂ × blue + b = 0, and that is a **straight line**.
# One line can cut off the bananas, and one can cut off the grapes. The apples lie in between, so
# no one line can cut them off.
#
# ## The loudest neuron wins
#
# Is the layer a failure, then? Let us measure before we say so. To name a fruit, we do not need
# three right answers. We need only the right neuron to be the loudest.

# %%
guesses = fn.onecold(layer(x))
layer_accuracy = np.mean(guesses == fruit.y)
print(f"named correctly: {layer_accuracy:.1%}")

# %%
fn.plots.decision_boundaries(layer, x, y, classes=fruit.classes)
plt.xlabel("red, standardised")
plt.ylabel("blue, standardised")
plt.title(f"The tint shows the loudest neuron: {layer_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# Over 95%! The apple neuron may be below 0.5 and still win, where the other two are quieter. We
# can do a little better by training the neurons to compete. The tools for that are `softmax`,
# `crossentropy` and `Adam`, which lesson 5 explains. It is still just one layer.


# %%
def competing_loss(model, x, y):
    return fn.crossentropy(model(x), y)


rivals = fn.Chain(fn.Dense(2, 3), fn.softmax)
fn.train(competing_loss, rivals, [(x, y)], fn.Adam(0.1), epochs=2000)
print(f"named correctly: {fn.accuracy(rivals(x), y):.1%}")

# %% [markdown]
# ## Where one layer fails
#
# So straight lines are enough for our fruit. Now here are some made-up points, in which one class
# surrounds the other. We train a layer on them in the way that has just worked best.

# %%
rings = fn.datasets.toy("rings")
ring_labels = fn.onehotbatch(rings.y, [0, 1])
flat = fn.Chain(fn.Dense(2, 2), fn.softmax)
fn.train(competing_loss, flat, [(rings.x, ring_labels)], fn.Adam(0.1), epochs=2000)
flat_accuracy = fn.accuracy(flat(rings.x), rings.y)

# %%
fn.plots.decision_boundaries(flat, rings.x, rings.y, classes=["inner", "outer"])
plt.title(f"One layer on the rings: {flat_accuracy:.1%}")
plt.show()

# %% [markdown]
# That is little better than tossing a coin. More training cannot mend it, for no straight line has
# the inner ring on one side and the outer ring on the other.
#
# ## Using neurons as features
#
# Four lines could make a fence around the inner ring, though. We set four neurons by hand, as
# guards. The first says yes when 20 × across − 10 is above 0, which is to the right of 0.5.

# %%
directions = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
guards = fn.Dense(20 * directions, [-10, -10, -10, -10], fn.sigmoid)
fn.plots.neurons(guards, rings.x, rings.y, names=["right", "left", "top", "bottom"])
plt.title("Each guard watches one side")
plt.show()

# %% [markdown]
# A point is in the outer ring if *any* guard says yes. A fifth neuron can work that out, if it
# listens to the guards instead of to the point. One yes adds 10, which outweighs its bias of −5.
# A `Chain` passes one layer's outputs to the next.

# %%
any_guard = fn.Dense([[10, 10, 10, 10]], [-5], fn.sigmoid)
fence = fn.Chain(guards, any_guard)
fn.plots.network(fence, inputs=["across", "up"], outputs=["outer?"])
plt.title("A network of two layers")
plt.show()

# %% [markdown]
# Let us see it at work. Try moving the guards in and out, and making them less sharp.


# %%
def try_fence(distance=0.5, sharpness=20):
    biases = np.full(4, -sharpness * distance)
    guards = fn.Dense(sharpness * directions, biases, fn.sigmoid)
    fence = fn.Chain(guards, any_guard)
    says_outer = fence(rings.x)[:, 0] > 0.5
    accuracy = np.mean(says_outer == rings.y)
    fn.plots.decision_boundaries(fence, rings.x, rings.y, classes=["inner", "outer"])
    plt.title(f"Two layers on the rings: {accuracy:.1%}")
    plt.show()


course.sliders(try_fence, distance=(0.1, 1.0, 0.05), sharpness=(2, 40, 2))

# %% [markdown]
# With the guards at 0.5, two layers get over 98% right. We chose the weights ourselves, but
# `fn.train` can learn a whole `Chain` too. For that it needs the slope of the loss for weights
# buried inside the network, and finding those is the next lesson.
#
# ## Exercises
#
# **1.** Write one-hot encoding with NumPy. Given an array of labels and the number of classes,
# return a row of zeros for each label, with a 1 in that label's place.


# %%
def my_onehot(labels, count):
    return ...


course.check("my_onehot", my_onehot)

# %% [markdown]
# **2.** A neuron has the weights (2, −1) and the bias 3. What goes into its sigmoid when the
# input is (1, 4)?

# %%
weighted_sum = ...
course.check("weighted_sum", weighted_sum)

# %% [markdown]
# **3.** Four points sit at the corners of a square: (0, 0), (0, 1), (1, 0) and (1, 1). For which
# of these tasks can one neuron *never* get all four right? Sketch them.
#
# - (a) Say yes when both inputs are 1.
# - (b) Say yes when at least one input is 1.
# - (c) Say yes when exactly one input is 1.

# %%
impossible_task = ...  # "a", "b" or "c"
course.check("impossible_task", impossible_task)

# %% [markdown]
# **4.** These points make a chequerboard of four squares.

# %%
board = fn.datasets.toy("xor")
board_labels = fn.onehotbatch(board.y, [0, 1])

# %% [markdown]
# Make a network that tells the two colours apart. You may train it, or set its weights by hand. It
# must get at least 95% right on 1,000 new points of the same pattern. To see how it is doing, use
# `fn.plots.decision_boundaries(board_network, board.x, board.y)`.

# %%
board_network = ...
course.check("board_network", board_network)
