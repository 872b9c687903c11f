# %% [markdown]
# # Uncertainty: knowing when you do not know
#
# All our models name a class, whatever we show them. Give the fruit network a plum, and it will
# not say "I have never seen one of those". In this lesson we meet a model that can, and then we
# put all our classifiers side by side.

# %%
import pickle
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fruitnet as fn
from fruitnet import classic, course

fn.seed(1)

# %% [markdown]
# ## An overconfident network
#
# We train a network on 150 fruits. Its **confidence** is the probability that it gives to its own
# answer. With three classes, 1 means certain and 1/3 means no idea.

# %%
fruit, note = course.fruit()
learning, validation = fn.splitobs((fruit.x, fruit.y), at=150)
x, y = learning
x_valid, y_valid = validation
network = classic.NeuralClassifier(32).fit(x, y)

# %% [markdown]
# Now we show it something dark blue, with little red, unlike any fruit that it has met.

# %%
stranger = np.array([[0.15, 0.7]])


def ask(model):
    probabilities = model.predict_proba(stranger)[0]
    for label, name in enumerate(fruit.classes):
        print(f"{name}: {probabilities[label]:.3f}")


ask(network)

# %% [markdown]
# It is all but certain. Is that a vice of networks alone? We ask two simpler models.

# %%
logistic = classic.LogisticRegression().fit(x, y)
ask(logistic)

# %%
knn = classic.KNNClassifier(5).fit(x, y)
ask(knn)

# %% [markdown]
# They are no better. Each of the three asks which side of a boundary the stranger is on. None of
# them asks whether it has left the data far behind.
#
# ## A Gaussian process
#
# A **Gaussian process**, or GP, starts from one belief: points that are close together have
# similar scores. A function called the **kernel** says how similar. (It shares only its name with
# a convolution's kernel.) The usual one fades with the distance d, measured in **length scales**.

# %%
for d in [0, 1, 2, 4]:
    print(f"{d} length scales apart: similarity {np.exp(-(d**2) / 2):.3f}")

# %% [markdown]
# Instead of choosing one best boundary, a GP averages over all the smooth score functions that fit
# the data. Near the data they agree, and it is sure. Far away they disagree, and it is not. Try it
# with one feature, two apples and two bananas.

# %%
toy = classic.GPClassifier(length_scale=1)
toy.fit([[0], [1], [4], [5]], ["apple", "apple", "banana", "banana"])
for place in [0.5, 2.5, 4.5, 20]:
    chance = toy.predict_proba([[place]])[0, 1]
    print(f"at {place:4}: the chance of a banana is {chance:.2f}")

# %% [markdown]
# It says 0.5 twice, for two different reasons. At 2.5 the evidence is evenly split. At 20 there is
# no evidence at all, even though 20 lies on the bananas' side.
#
# Now for the fruit. Colours that differ by 0.1 look quite different, so that is our length scale.
# The `amplitude` says how large the scores are likely to be.

# %%
gp = classic.GPClassifier(length_scale=0.1, amplitude=10).fit(x, y)
ask(gp)

# %% [markdown]
# About a third each, which is the honest answer. Let us map both models' confidence over all the
# colours there are.


# %%
def confidence(model, samples):
    return model.predict_proba(samples).max(axis=1)


steps = np.linspace(0, 1, 100)
reds, blues = np.meshgrid(steps, steps)
colours = np.column_stack([reds.ravel(), blues.ravel()])


# %%
def draw_confidence(model, title, ax):
    shades = confidence(model, colours).reshape(100, 100)
    image = ax.pcolormesh(reds, blues, shades, cmap="Greys_r", vmin=0, vmax=1, shading="gouraud")
    plt.colorbar(image, ax=ax, label="confidence")
    for label, name in enumerate(fruit.classes):
        points = x[y == label]
        colour = fn.plots.class_colour(label)
        ax.scatter(points[:, 0], points[:, 1], s=8, color=colour, marker="os^"[label], label=name)
    ax.scatter(stranger[:, 0], stranger[:, 1], s=150, color="crimson", marker="*", label="stranger")
    ax.set(title=f"{title}{note}", xlabel="red", ylabel="blue")
    ax.legend(loc="upper right")


# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
draw_confidence(network, "Network", axes[0])
draw_confidence(gp, "Gaussian process", axes[1])
plt.show()

# %% [markdown]
# The network is sure almost everywhere, and doubts only along thin seams. The GP is sure only near
# the fruit that it has seen. Its modesty costs it little on familiar fruit, where both score over
# 95%. (As in lesson 7, that score speaks only for these kinds of fruit.)

# %%
print(f"network: {network.score(x_valid, y_valid):.1%}")
print(f"Gaussian process: {gp.score(x_valid, y_valid):.1%}")

# %% [markdown]
# The doubt is only as good as the length scale, which decides what counts as far. Make it long, and
# the GP is sure about the stranger too. Try some values.


# %%
def try_length_scale(length_scale=1):
    model = classic.GPClassifier(length_scale=length_scale, amplitude=10).fit(x, y)
    ask(model)
    _, ax = plt.subplots(layout="constrained")
    draw_confidence(model, f"A length scale of {length_scale}", ax)
    plt.show()


course.sliders(try_length_scale, length_scale=[0.02, 0.05, 0.1, 0.2, 0.5, 1])

# %% [markdown]
# ## Which classifier should you use?
#
# Here are all five, on 500 training digits. Besides accuracy, we measure their time and their
# size, and how confident they are about pictures of pure noise. With ten classes, 0.1 would be
# the honest answer to those. A model that doubted everything would pass that test, so as a control
# we also measure their confidence about real digits.

# %%
train, test, digits_note = course.digits()
train = train[:500]
test = test[:1000]
noise = np.random.default_rng(1).random((100, 28, 28, 1))

# %%
contenders = {
    "nearest neighbours": classic.KNNClassifier(3),
    "linear SVM": classic.LinearSVM(l2=0.01),
    "logistic regression": classic.LogisticRegression(l2=0.003),
    "neural network": classic.NeuralClassifier(128, epochs=50),
    "Gaussian process": classic.GPClassifier(length_scale=10, amplitude=10),
}


# %%
def report(model):
    row = {}
    start = time.perf_counter()
    model.fit(train.x / 255, train.y)
    row["accuracy"] = model.score(test.x / 255, test.y)
    row["seconds"] = time.perf_counter() - start
    row["size, MB"] = len(pickle.dumps(model)) / 1e6
    if hasattr(model, "predict_proba"):  # an SVM gives no probabilities
        row["sure of noise"] = confidence(model, noise).mean()
        row["sure of digits"] = confidence(model, test.x[:100] / 255).mean()
    return row


# %%
rows = []
for model in contenders.values():
    rows.append(report(model))
table = pd.DataFrame(rows, index=list(contenders))
print(table.round(2).to_string(na_rep="-"))

# %% [markdown]
# No row wins every column, and the linear models are the smallest by far. Only the GP comes near to
# the honest answer about noise. But the control shows its price: it is also much too unsure about
# real digits, most of which it gets right. Its confidence can tell digits from noise, but should
# not be read as the chance of being right. (The times include compiling, and vary from run to run.)
#
# | Classifier | Choose it for | Its price |
# |---|---|---|
# | Nearest neighbours | No training; it shows its reasons | Keeps all the data, and searches it |
# | Linear SVM | A tiny, quick model | Straight boundaries; no probabilities |
# | Logistic regression | The same, with probabilities | Straight boundaries |
# | Neural network | Plenty of data; it learns features | Many settings; overconfident |
# | Gaussian process | Little data; it doubts strangers | Memory grows as the rows squared |
#
# Start with the simplest one that might work, score it on data that it has never seen, and look at
# its mistakes. That habit will serve you better than any one model.
#
# ## Exercises
#
# **1.** A careful classifier may pass. Given a row of probabilities for each sample, return each
# sample's likeliest class, or −1 where its probability is below `threshold`.


# %%
def answer_or_pass(probabilities, threshold):
    return ...


course.check("answer_or_pass", answer_or_pass)

# %% [markdown]
# **2.** A GP keeps a table of the similarity between every two training points, at 8 bytes an
# entry. How many gigabytes (10⁹ bytes) is that for 50,000 digits?

# %%
gigabytes = ...
course.check("gigabytes", gigabytes)

# %% [markdown]
# **3.** We give the fruit GP a length scale of 0.000001. What does it say about a new fruit?
#
# - (a) It is certain, since it can follow every detail.
# - (b) About a third for each class.
# - (c) The same as before, only more slowly.

# %%
tiny_length_scale = ...  # "a", "b" or "c"
course.check("tiny_length_scale", tiny_length_scale)

# %% [markdown]
# **4.** Here are 200 points on two spirals, all within about 1 of the origin.

# %%
spirals = fn.datasets.toy("spirals", 200, seed=1)
first_try = classic.GPClassifier().fit(spirals.x, spirals.y)
ax = fn.plots.decision_boundaries(first_try, spirals.x, spirals.y, resolution=100)
ax.set(title="A first try at two spirals", xlabel="first feature", ylabel="second feature")
plt.show()

# %% [markdown]
# Fit a better classifier, which knows what it knows. On new points from the spirals, it must get
# **at least 97%** right, with a mean confidence of **at least 0.75**. On strangers that lie 1.5
# from the origin, its mean confidence must be **at most 0.6**.

# %%
modest_model = ...
course.check("modest_model", modest_model)
