# %% [markdown]
# # Better features, and a first convolution
#
# Sliding a digit by four pixels was enough to baffle a linear classifier. Raw pixels say *where*
# the ink is, when we want to know *what* is in the picture. In this lesson we design features
# that say so, and then let a network learn its own.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course, vision
from fruitnet.classic import PCA, KNNClassifier, LogisticRegression, NeuralClassifier

fn.seed(1)

# %% [markdown]
# We start with the drawings from lesson 1. Their fruit wanders about the frame, and any of the
# three kinds may be green. We have only 60 to learn from.

# %%
drawings, unseen = course.drawn_fruit(60, seed=1), course.drawn_fruit(900, seed=2)
fn.plots.images(drawings.x[:20]).set_title("Some of the drawings")
plt.show()

# %% [markdown]
# To keep the contest fair, every kind of feature goes to the same linear classifier.


# %%
def accuracy_with(features):
    model = LogisticRegression().fit(features(drawings.x), drawings.y)
    return model.score(features(unseen.x), unseen.y)


scores = {"pixels": accuracy_with(lambda pictures: pictures / 255)}

# %% [markdown]
# ## Colour histograms
#
# A **colour histogram** sorts the pixels into bins around the colour wheel, and gives the share in
# each bin. It does not care where they are. Here are three red pixels and a blue one, in 3 bins.

# %%
tiny = np.array([[[255, 0, 0], [255, 0, 0]], [[255, 0, 0], [0, 0, 255]]])
shares = vision.colour_histogram([tiny], bins=3)[0]
print(shares)
scores["colours"] = accuracy_with(vision.colour_histogram)

# %% [markdown]
# ## Histograms of oriented gradients
#
# Colour cannot tell a green apple from green grapes. For that we need shape, and shape shows in
# edges. **HOG** cuts a picture into cells, and in each cell it adds up how strongly the brightness
# changes in each direction. Here is one cell with an upright edge, and then the same cell on its
# side. The bins stand for 0°, 45°, 90° and 135°.

# %%
edge = np.zeros((8, 8))
edge[:, 4:] = 1
directions = vision.hog([edge, edge.T], bins=4, cell=8, block=None)
print(directions)

# %% [markdown]
# An edge can move about within its cell, and these numbers stay the same. Since colour and shape
# tell us different things, we also try the two side by side.


# %%
def shapes(pictures):
    return vision.hog(pictures, cell=16)


def both(pictures):
    return np.hstack([shapes(pictures), vision.colour_histogram(pictures)])


scores |= {"HOG": accuracy_with(shapes), "HOG and colours": accuracy_with(both)}

# %%
_, ax = plt.subplots(figsize=(6.4, 3), layout="constrained")
bars = ax.barh(list(scores), [100 * score for score in scores.values()], color="0.6")
ax.bar_label(bars, fmt="%.0f%%", padding=-32)
ax.set(xlabel="accuracy on new drawings, %", ylabel="features", xlim=(0, 100))
ax.set_title("One classifier, four kinds of feature")
plt.show()
print({name: f"{score:.1%}" for name, score in scores.items()})

# %% [markdown]
# A few dozen well-chosen numbers beat all 3,072 pixels.
#
# ## Principal components
#
# We designed those features. **PCA** finds some from the data itself: the directions in which the
# samples differ most. These three points all lie along one direction, so a single number is
# enough to say where each of them is.

# %%
on_a_line = np.array([[0, 0], [3, 4], [6, 8]])
line = PCA(1).fit(on_a_line)
print("direction:", line.components_[0], "places:", line.transform(on_a_line).ravel().round(2))

# %% [markdown]
# Digits are like that too, if less perfectly, since neighbouring pixels tend to agree. We squeeze
# some test digits down to a few numbers each, and then rebuild them from those numbers.

# %%
train, test, note = course.digits()
train, test = train[:5000], test[:1000]
rows, captions = [test.x[:10]], ["784 pixels"] * 10
for count in 40, 5:
    pca = PCA(count).fit(train.x)
    rebuilt = pca.inverse_transform(pca.transform(test.x[:10])).clip(0, 255)
    rows, captions = [*rows, rebuilt.reshape(10, 28, 28, 1)], captions + [f"{count} numbers"] * 10

# %%
fn.plots.images(np.concatenate(rows), captions).set_title(f"Digits rebuilt by PCA{note}")
plt.show()

# %% [markdown]
# Five numbers are too few, but forty keep the digits readable. Nearest neighbours does at least as
# well with those forty as with all 784, and has a twentieth as many numbers to search. Notice that
# the PCA is fitted on the training set only. The test set must not help with any step.

# %%
pca = PCA(40).fit(train.x)
with_pixels = KNNClassifier(3).fit(train.x, train.y).score(test.x, test.y)
squeezed = KNNClassifier(3).fit(pca.transform(train.x), train.y)
with_pca = squeezed.score(pca.transform(test.x), test.y)
print(f"784 pixels: {with_pixels:.1%}\n40 components: {with_pca:.1%}")

# %% [markdown]
# ## Augmentation
#
# Another way to teach a model that small shifts do not matter is to show it some. **Augmentation**
# makes new training pictures, by changing the old ones in ways that keep their labels.

# %%
jiggle = vision.Augment(vision.Rotate(12), vision.Shift(2))
copies = jiggle.apply(np.repeat(train.x[:1], 10, axis=0))
fn.plots.images(copies).set_title(f"Ten variations on one digit{note}")
plt.show()

# %% [markdown]
# It helps most when data is scarce, so we try it with 300 digits. `NeuralClassifier` wraps an MLP
# like that of lesson 6, and its training loop, in the same `fit` and `score` as the others.

# %%
few = train[:300]
more_x, more_y = vision.augmented(few.x, few.y, jiggle, copies=20)
plain = NeuralClassifier(128).fit(few.x, few.y).score(test.x, test.y)
jiggled = NeuralClassifier(128).fit(more_x, more_y).score(test.x, test.y)
print(f"300 digits: {plain:.1%}\nwith 20 variations of each: {jiggled:.1%}")

# %% [markdown]
# That is several points better, without one new label.
#
# ## A first convolution
#
# HOG looks for edges in the same way all over the picture. A **convolution** lets a network do
# that too. It slides one small grid of weights, the **kernel**, across the picture, and takes a
# weighted sum at each stop. The kernel (−1, 1) answers wherever the brightness changes.

# %%
strip = np.array([0, 0, 1, 1, 1, 0])
changes = np.array([strip[i : i + 2] @ [-1, 1] for i in range(5)])
print(changes)

# %% [markdown]
# Move the bright patch, and the answers move with it. One pair of weights serves every place.
#
# `Conv((5, 5), 1, 8)` learns eight kernels of 5 by 5, for pictures with one channel. (It mirrors
# each kernel before sliding it, which makes no difference to what it can learn.) `MaxPool` then
# keeps the strongest answer in each small square, so that the exact place matters less.

# %%
network = fn.Chain(
    fn.Conv((5, 5), 1, 8, fn.relu),
    fn.MaxPool((4, 4)),
    fn.flatten,
    fn.Dense(6 * 6 * 8, 10),
)
print(network)


# %%
def loss(model, x, y):
    return fn.logitcrossentropy(model(x), y)


labels = fn.onehotbatch(train.y, range(10))
batches = fn.DataLoader((train.x / 255, labels), batchsize=50, shuffle=True)
fn.train(loss, network, batches, fn.Adam(0.01), epochs=10)
conv_accuracy = fn.accuracy(network(test.x / 255), test.y)
print(f"test accuracy: {conv_accuracy:.1%}")

# %% [markdown]
# It has fewer than half as many weights as logistic regression. Yet it scores about 96%, well ahead
# of nearest neighbours on the same 5,000 digits. Here is what each kernel picks out of one digit.

# %%
maps = np.array(network[0](test.x[:1] / 255))[0].transpose(2, 0, 1)
ax = fn.plots.images(maps, [f"kernel {number}" for number in range(8)])
ax.set_title(f"What the learned kernels see in a {test.y[0]}{note}")
plt.show()

# %% [markdown]
# Different kernels light up along strokes of different slants. Nobody told the network about
# edges. It found them useful, just as the inventors of HOG did.
#
# ## Exercises
#
# **1.** Slide a `kernel` of any length along a `strip`, without mirroring it. Return the weighted
# sum at each place where the whole kernel fits.


# %%
def slide(strip, kernel):
    return ...


course.check("slide", slide)

# %% [markdown]
# **2.** How many numbers does `Conv((3, 3), 1, 16)` learn, for pictures of 28 by 28? Each kernel
# has one bias.

# %%
kernel_numbers = ...
course.check("kernel_numbers", kernel_numbers)

# %% [markdown]
# **3.** Which of these would be a *bad* augmentation for handwritten digits?
#
# - (a) Turning them by any angle, up to a full circle.
# - (b) Shifting them by a pixel or two.
# - (c) Making them 10% larger or smaller.

# %%
bad_augmentation = ...  # "a", "b" or "c"
course.check("bad_augmentation", bad_augmentation)
