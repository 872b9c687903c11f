# %% [markdown]
# # Handwritten digits, and how to trust a score
#
# The fruit network had two inputs, and we judged it on the rows it had learned from. Now we give
# the same building blocks a harder job, reading handwriting, and we judge them properly: on
# pictures that they have never seen.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

fn.seed(1)

# %% [markdown]
# ## The data
#
# MNIST is a collection of digits written by hand, each 28 by 28 grey pixels. It comes in two
# parts: a training set to learn from, and a **test set** that is kept for the final score.

# %%
train, test, note = course.digits()
print(train.x.shape, test.x.shape)

# %%
ax = fn.plots.images(train.x[:30], train.y[:30])
ax.set_title(f"The first 30 digits, with their labels{note}")
plt.show()

# %% [markdown]
# We lay each picture out as one row of 784 numbers, and scale them from 0–255 down to 0–1.

# %%
pixels = fn.flatten(train.x) / 255
x_test = fn.flatten(test.x) / 255
labels = fn.onehotbatch(train.y, range(10))

# %% [markdown]
# We have choices to make, such as how long to train. If we made them by looking at the test
# score, that score would stop being a fair test. So we hold back a tenth of the training set, as
# a **validation set**, and make our choices with that.

# %%
learning, validation = fn.splitobs((pixels, labels), at=0.9)
x, y = learning
x_valid, y_valid = validation
print(len(x), "to learn from,", len(x_valid), "to validate on")

# %% [markdown]
# ## One layer
#
# One `Dense` layer with softmax and cross-entropy is called **logistic regression**.
# `logitcrossentropy` does the softmax and the cross-entropy in one go, with less rounding error,
# so the model itself can end in plain scores.


# %%
def loss(model, x, y):
    return fn.logitcrossentropy(model(x), y)


# %% [markdown]
# One step for each picture is slow, and one step for each epoch is too few. A `DataLoader` finds
# the middle way: it shuffles the data, and deals it out in **minibatches**.

# %%
batches = fn.DataLoader((x, y), batchsize=128, shuffle=True)
linear = fn.Dense(784, 10)
fn.train(loss, linear, batches, fn.Adam(0.002), epochs=10)
print(f"validation accuracy: {fn.accuracy(linear(x_valid), y_valid):.1%}")

# %% [markdown]
# ## A hidden layer
#
# About nine in ten. To do better we add a hidden layer of 256 neurons. They use `relu`, which keeps
# positive numbers and turns negative ones into 0. A network like this is called a multilayer
# perceptron, or MLP. In the diagram each circle is a neuron, and each line is a weight, which
# starts out random.

# %%
crammer = fn.Chain(fn.Dense(784, 256, fn.relu), fn.Dense(256, 10))
ax = fn.plots.network(crammer)
ax.set_title("784 pixels, 256 hidden neurons and 10 scores")
plt.show()

# %% [markdown]
# ## Overfitting
#
# The diagram shows only a few of the 200,000 or so weights, which are enough to learn a small set
# of pictures by heart. To watch that happen, we let the network study only 500. After each epoch we
# measure its loss on 1,000 of the validation pictures, which it never learns from.

# %%
few = fn.DataLoader((x[:500], y[:500]), batchsize=50, shuffle=True)
watched = (x_valid[:1000], y_valid[:1000])
cramming = fn.train(loss, crammer, few, fn.Adam(0.002), epochs=60, validation=watched)

# %%
seen = fn.accuracy(crammer(x[:500]), y[:500])
unseen = fn.accuracy(crammer(x_valid), y_valid)
print(f"on the pictures it studied: {seen:.1%}")
print(f"on new pictures: {unseen:.1%}")

# %%
ax = fn.plots.history(cramming)
ax.set(title=f"Learning 500 digits by heart{note}", yscale="linear", ylim=(0, 1.2))
plt.show()

# %% [markdown]
# It has full marks on the pictures it studied, yet it misreads more than one new picture in ten.
# The training loss falls to nearly zero, while the validation loss turns round and creeps up.
# This is **overfitting**: the network is learning the accidents of these particular pictures.
#
# It also does worse than our single layer. Is the hidden layer to blame? We changed two things at
# once, the model and the amount of data, so we cannot tell. We need a **control**: an experiment
# that differs in one thing only. Here is the single layer on the same 500 pictures.

# %%
control = fn.Dense(784, 10)
fn.train(loss, control, few, fn.Adam(0.002), epochs=60)
control_unseen = fn.accuracy(control(x_valid), y_valid)
print(f"one layer, on new pictures: {control_unseen:.1%}")

# %% [markdown]
# It is a little worse still. So the trouble was the shortage of pictures, and not the hidden layer.
#
# ## Three remedies
#
# The best remedy is **more data**, so we shall go back to the whole training set.
#
# The second is **dropout**. At each training step it silences a random share of the hidden
# neurons, so that the network cannot lean on any one of them. It scales up the rest to fill
# the gap. Outside training it does nothing, unless we switch it on to watch.

# %%
dropout = fn.Dropout(0.5)
resting = dropout(np.ones(8))
working = fn.trainmode(dropout)(np.ones(8))
print("when predicting:", resting)
print("when training:  ", working)

# %% [markdown]
# The third is **early stopping**. We stop once the validation loss has failed to improve for
# three epochs in a row, and keep the weights from the best epoch.

# %%
mlp = fn.Chain(fn.Dense(784, 256, fn.relu), fn.Dropout(0.3), fn.Dense(256, 10))
stop = fn.EarlyStopping(patience=3)
history = fn.train(
    loss, mlp, batches, fn.Adam(0.002), epochs=30, validation=validation, callbacks=stop
)
print(f"stopped after {len(history.validation_losses)} epochs")
print(f"validation accuracy: {fn.accuracy(mlp(x_valid), y_valid):.1%}")

# %% [markdown]
# That is far better, but which remedy did it? This function uses dropout and early stopping, and
# goes back to 500 pictures. Try other amounts of each, one at a time.


# %%
def try_remedies(pictures=500, dropout=0.3):
    model = fn.Chain(fn.Dense(784, 256, fn.relu), fn.Dropout(dropout), fn.Dense(256, 10))
    some = fn.DataLoader((x[:pictures], y[:pictures]), batchsize=50, shuffle=True)
    stop = fn.EarlyStopping(patience=3)
    fn.train(loss, model, some, fn.Adam(0.002), epochs=30, validation=watched, callbacks=stop)
    print(f"validation accuracy: {fn.accuracy(model(x_valid), y_valid):.1%}")


course.sliders(try_remedies, pictures=[100, 500, 2000, 8000], dropout=[0.0, 0.3, 0.6, 0.9])

# %% [markdown]
# On 500 pictures it is back within a point or two of the network that crammed. So nearly all of the
# gain came from more data. Dropout and early stopping are cheap, and here their help is small.
#
# ## The test
#
# Our choices are made, so now we may open the test set.

# %%
linear_accuracy = fn.accuracy(linear(x_test), test.y)
mlp_accuracy = fn.accuracy(mlp(x_test), test.y)
print(f"logistic regression: {linear_accuracy:.1%}")
print(f"MLP: {mlp_accuracy:.1%}")

# %% [markdown]
# On all of MNIST, logistic regression scores a little over 92%, and the MLP 97.5% or better.
# The bundled sample has a sixth as many pictures to learn from, and gives about 90% and 95%.
# So the hidden layer, given enough pictures, removes a good share of the mistakes.
#
# ## The worst mistakes
#
# A score does not tell you what goes wrong, so always look. These are the mistakes that the
# network was surest of. Would you have read them all correctly?

# %%
ax = fn.plots.mistakes(test.x, test.y, mlp(x_test), count=20)
ax.set_title(f"The most confident mistakes{note}")
plt.show()

# %% [markdown]
# ## Keeping the model
#
# `save` writes the layers and their weights to one file, and `load` brings them back, today or
# next year. We use a temporary folder here; give a path of your own to keep the file.

# %%
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "digits.safetensors"
    fn.save(mlp, path)
    restored = fn.load(path)
print("the same answers:", np.array_equal(restored(x_test), mlp(x_test)))

# %% [markdown]
# ## Exercises
#
# **1.** Write your own accuracy. `scores` has one row of scores for each picture, and `digits`
# holds the true digits. Return the share of rows whose largest score is in the right place.


# %%
def my_accuracy(scores, digits):
    return ...


course.check("my_accuracy", my_accuracy)

# %% [markdown]
# **2.** Epochs 1 to 7 end with the validation losses 0.50, 0.31, 0.33, 0.28, 0.29, 0.32 and
# 0.30, and then early stopping ends the run. Which epoch's weights does it keep?

# %%
kept_epoch = ...
course.check("kept_epoch", kept_epoch)

# %% [markdown]
# **3.** A friend trains 200 networks, and reports the test score of the one that did best on the
# test set. On brand new digits, that network will probably score…
#
# - (a) the same, since it never trained on the test set.
# - (b) higher, since it is the best of 200.
# - (c) lower, since part of its lead was luck.

# %%
best_of_many = ...  # "a", "b" or "c"
course.check("best_of_many", best_of_many)

# %% [markdown]
# **4.** Our MLP is too large for a small gadget, and our single layer makes too many mistakes.
# Build and train a network of **at most 60,000 weights and biases** that reads **at least 93%** of
# the first 1,000 test digits. It takes rows of 784 numbers, like `x`. Printing a `Chain` shows its
# size. Make your choices on the validation set, and run the check when you have made them.

# %%
small_reader = ...
course.check("small_reader", small_reader)
