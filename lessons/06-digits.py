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
pixels, x_test = fn.flatten(train.x) / 255, fn.flatten(test.x) / 255
labels = fn.onehotbatch(train.y, range(10))

# %% [markdown]
# We have choices to make, such as how long to train. If we made them by looking at the test
# score, that score would stop being a fair test. So we hold back a tenth of the training set, as
# a **validation set**, and make our choices with that.

# %%
(x, y), (x_valid, y_valid) = fn.splitobs((pixels, labels), at=0.9)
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
# ## Overfitting
#
# About nine in ten. A hidden layer helped with the fruit, so we add one here, with 256 neurons.
# They use `relu`, which keeps positive numbers and turns negative ones into 0. A network like
# this is called a multilayer perceptron, or MLP.
#
# It has some 200,000 weights. To see the danger in that, we let it study only 500 pictures.

# %%
few = fn.DataLoader((x[:500], y[:500]), batchsize=50, shuffle=True)
crammer = fn.Chain(fn.Dense(784, 256, fn.relu), fn.Dense(256, 10))
cramming = fn.train(loss, crammer, few, fn.Adam(0.002), epochs=60, validation=(x_valid, y_valid))

# %%
seen, unseen = fn.accuracy(crammer(x[:500]), y[:500]), fn.accuracy(crammer(x_valid), y_valid)
print(f"on the pictures it studied: {seen:.1%}\non new pictures: {unseen:.1%}")

# %%
ax = fn.plots.history(cramming)
ax.set(title=f"Learning 500 digits by heart{note}", yscale="linear", ylim=(0, 1.2))
plt.show()

# %% [markdown]
# Full marks on the pictures it studied, yet on new ones it does worse than our single layer.
# The training loss falls to nearly zero, while the validation loss turns round and creeps up.
# This is **overfitting**: the network is learning the accidents of these particular pictures.
#
# ## Three remedies
#
# The best remedy is **more data**, so we go back to the whole training set.
#
# The second is **dropout**. At each training step it silences a random share of the hidden
# neurons, so that the network cannot lean on any one of them. It scales up the rest to fill
# the gap. Outside training it does nothing, unless we switch it on to watch.

# %%
dropout = fn.Dropout(0.5)
resting = dropout(np.ones(8))
working = fn.trainmode(dropout)(np.ones(8))
print("when predicting:", resting, "\nwhen training:  ", working)

# %% [markdown]
# The third is **early stopping**. We stop once the validation loss has failed to improve for
# three epochs in a row, and keep the weights from the best epoch.

# %%
mlp = fn.Chain(fn.Dense(784, 256, fn.relu), fn.Dropout(0.3), fn.Dense(256, 10))
history = fn.train(
    loss,
    mlp,
    batches,
    fn.Adam(0.002),
    epochs=30,
    validation=(x_valid, y_valid),
    callbacks=fn.EarlyStopping(patience=3),
)
print(f"stopped after {len(history.validation_losses)} epochs")
print(f"validation accuracy: {fn.accuracy(mlp(x_valid), y_valid):.1%}")

# %% [markdown]
# ## The test
#
# Our choices are made, so now we may open the test set.

# %%
linear_accuracy = fn.accuracy(linear(x_test), test.y)
mlp_accuracy = fn.accuracy(mlp(x_test), test.y)
print(f"logistic regression: {linear_accuracy:.1%}\nMLP: {mlp_accuracy:.1%}")

# %% [markdown]
# On all of MNIST, logistic regression scores a little over 92%, and the MLP 97.5% or better.
# The bundled sample has a sixth as many pictures to learn from, and gives about 90% and 95%.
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
    fn.save(mlp, Path(folder) / "digits.safetensors")
    restored = fn.load(Path(folder) / "digits.safetensors")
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
