# %% [markdown]
# # Uncertainty: knowing when you do not know
#
# All our models name a class, whatever we show them. Give the fruit network a plum, and it will
# not say "I have never seen one of those". In this last lesson we meet a model that can, and then
# we put all our classifiers side by side.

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
(x, y), (x_valid, y_valid) = fn.splitobs((fruit.x, fruit.y), at=150)
network = classic.NeuralClassifier(32).fit(x, y)

# %% [markdown]
# Now we show it something dark blue, with little red, unlike any fruit that it has met.

# %%
stranger = [[0.15, 0.7]]
print(dict(zip(fruit.classes, network.predict_proba(stranger)[0].round(3).tolist(), strict=True)))

# %% [markdown]
# It is all but certain. A network's confidence grows with the distance from its boundary, and it
# has no way to notice that it has also left the data far behind.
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
toy = classic.GPClassifier(length_scale=1).fit([[0], [1], [4], [5]], ["apple"] * 2 + ["banana"] * 2)
places = [0.5, 2.5, 4.5, 20]
chances = toy.predict_proba(np.array(places)[:, None])[:, 1]
for place, chance in zip(places, chances, strict=True):
    print(f"at {place:4}: the chance of a banana is {chance:.2f}")

# %% [markdown]
# It says 0.5 twice, for two different reasons. At 2.5 the evidence is evenly split. At 20 there is
# no evidence at all, even though 20 lies on the bananas' side.
#
# Now for the fruit. Colours that differ by 0.1 look quite different, so that is our length scale.

# %%
gp = classic.GPClassifier(length_scale=0.1, amplitude=10).fit(x, y)
print(dict(zip(fruit.classes, gp.predict_proba(stranger)[0].round(3).tolist(), strict=True)))

# %% [markdown]
# About a third each, which is the honest answer. Let us map both models' confidence over all the
# colours there are.

# %%
plane = np.stack(np.meshgrid(np.linspace(0, 1, 140), np.linspace(0, 1, 140)), axis=-1)
pair = {"Network": network, "Gaussian process": gp}
confidence = {name: m.predict_proba(plane.reshape(-1, 2)).max(axis=1) for name, m in pair.items()}

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4.4), sharey=True, layout="constrained")
for ax, name in zip(axes, pair, strict=True):
    shades = {"cmap": "Greys_r", "vmin": 0, "vmax": 1, "interpolation": "bilinear"}
    image = ax.imshow(
        confidence[name].reshape(140, 140), origin="lower", extent=(0, 1, 0, 1), **shades
    )
    for label, marker in enumerate("os^"):
        style = {"color": fn.plots.class_colour(label), "marker": marker, "s": 8}
        ax.scatter(*x[y == label].T, label=fruit.classes[label], **style)
    ax.plot(*stranger[0], "*", color="crimson", markersize=12, label="the stranger")
    ax.set(title=f"{name}{note}", xlabel="red", ylabel="blue")
axes[0].legend(loc="upper right")
figure.colorbar(image, ax=axes, label="confidence")
plt.show()

# %% [markdown]
# The network is sure almost everywhere, and doubts only along thin seams. The GP is sure only near
# the fruit that it has seen. Its modesty costs it little on familiar fruit, where both score over
# 95%. (The rows are consecutive frames of a rotating fruit, so a random split like this one
# flatters any model.)

# %%
held_out = {name: model.score(x_valid, y_valid) for name, model in pair.items()}
print({name: f"{score:.1%}" for name, score in held_out.items()})

# %% [markdown]
# ## Which classifier should you use?
#
# Here are all five, on 500 training digits. Besides accuracy, we measure their time and their
# size, and how confident they are about pictures of pure noise. With ten classes, 0.1 would be
# the honest answer to those.

# %%
train, test, _ = course.digits()
train, test = train[:500], test[:1000]
noise = np.random.default_rng(1).random((100, 28, 28, 1))

# %%
contenders = {
    "nearest neighbours": classic.KNNClassifier(3),
    "linear SVM": classic.LinearSVM(l2=0.01),
    "logistic regression": classic.LogisticRegression(l2=0.003),
    "neural network": classic.NeuralClassifier(128),
    "Gaussian process": classic.GPClassifier(length_scale=6, amplitude=10),
}


# %%
def report(model):
    start = time.perf_counter()
    model.fit(train.x / 255, train.y)
    fitted = time.perf_counter()
    row = {"accuracy": model.score(test.x / 255, test.y)}
    row |= {"fit, s": fitted - start, "predict, s": time.perf_counter() - fitted}
    row["size, MB"] = len(pickle.dumps(model)) / 1e6
    if hasattr(model, "predict_proba"):  # an SVM gives no probabilities
        row["sure of noise"] = model.predict_proba(noise).max(axis=1).mean()
    return row


# %%
table = pd.DataFrame([report(model) for model in contenders.values()], index=list(contenders))
print(table.to_string(float_format="{:.2f}".format, na_rep="-"))

# %% [markdown]
# No row wins every column. The linear models are the smallest by far, and only the GP admits that
# it cannot read noise. (The times include compiling, and vary from run to run.) In general:
#
# | Classifier | Choose it for | Its price |
# |---|---|---|
# | Nearest neighbours | No training; it shows its reasons | Keeps all the data, and searches it |
# | Linear SVM | A tiny, quick model | Straight boundaries; no probabilities |
# | Logistic regression | The same, with probabilities | Straight boundaries |
# | Neural network | Plenty of data; it learns features | Many settings; overconfident |
# | Gaussian process | Little data; it knows when to doubt | Memory grows as the rows squared |
#
# Start with the simplest one that might work, score it on data that it has never seen, and look at
# its mistakes. That habit will serve you better than any one model.
#
# ## Exercises
#
# **1.** A careful classifier may pass. Given a row of probabilities for each sample, return each
# sample's likeliest class, or −1 where its probability is below `threshold`. Try `np.where`.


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
