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
drawings = course.drawn_fruit(60, seed=1)
unseen = course.drawn_fruit(900, seed=2)
ax = fn.plots.images(drawings.x[:20])
ax.set_title("Some of the drawings")
plt.show()

# %% [markdown]
# To keep the contest fair, every kind of feature goes to the same linear classifier.


# %%
def accuracy_with(features):
    model = LogisticRegression().fit(features(drawings.x), drawings.y)
    return model.score(features(unseen.x), unseen.y)


def pixels(pictures):
    return pictures / 255


scores = {}
scores["pixels"] = accuracy_with(pixels)

# %% [markdown]
# ## Colour histograms
#
# A **colour histogram** sorts the pixels into bins around the colour wheel, and gives the share in
# each bin. It does not care where they are. Here are three red pixels and a blue one, in 3 bins.

# %%
red = [255, 0, 0]
blue = [0, 0, 255]
tiny = np.array([[red, red], [red, blue]])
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


scores["HOG"] = accuracy_with(shapes)
scores["HOG and colours"] = accuracy_with(both)
for name, score in scores.items():
    print(f"{name}: {score:.1%}")

# %%
figure, ax = plt.subplots(figsize=(6.4, 3), layout="constrained")
percentages = [100 * score for score in scores.values()]
bars = ax.barh(list(scores), percentages, color="0.6")
ax.bar_label(bars, fmt="%.0f%%", padding=-32)
ax.set(xlabel="accuracy on new drawings, %", ylabel="features", xlim=(0, 100))
ax.set_title("One classifier, four kinds of feature")
plt.show()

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
places = line.transform(on_a_line)
print("direction:", line.components_[0])
print("places:", places[:, 0].round(2))

# %% [markdown]
# Digits are like that too, if less perfectly, since neighbouring pixels tend to agree. We squeeze
# some test digits down to a few numbers each, and then rebuild them from those numbers.

# %%
train, test, note = course.digits()
x = train.x[:5000] / 255
y = train.y[:5000]
x_test = test.x[:1000] / 255
y_test = test.y[:1000]


# %%
def rebuilt(pca):
    numbers = pca.transform(x_test[:10])
    pictures = pca.inverse_transform(numbers)
    return pictures.clip(0, 1).reshape(10, 28, 28, 1)


forty = PCA(40).fit(x)
five = PCA(5).fit(x)

# %%
rows = np.concatenate([x_test[:10], rebuilt(forty), rebuilt(five)])
captions = ["784 pixels"] * 10 + ["40 numbers"] * 10 + ["5 numbers"] * 10
ax = fn.plots.images(rows, captions)
ax.set_title(f"Digits rebuilt by PCA{note}")
plt.show()

# %% [markdown]
# Five numbers are too few, but forty keep the digits readable. How few can you manage with?


# %%
def try_components(count=15):
    pca = PCA(count).fit(x)
    ax = fn.plots.images(rebuilt(pca), y_test[:10])
    ax.set_title(f"Digits rebuilt from {count} numbers{note}")
    plt.show()


course.sliders(try_components, count=[1, 2, 5, 10, 15, 25, 40, 100, 300])

# %% [markdown]
# Can a classifier read them too? We give nearest neighbours all 784 pixels, and then the forty
# components. As a control, we also give it forty pixels picked at random.


# %%
def knn_accuracy(features):
    model = KNNClassifier(3).fit(features(x), y)
    return model.score(features(x_test), y_test)


def forty_pixels(pictures):
    picked = np.random.default_rng(1).choice(784, 40, replace=False)
    return fn.flatten(pictures)[:, picked]


# %%
with_pixels = knn_accuracy(fn.flatten)
with_pca = knn_accuracy(forty.transform)
with_forty_pixels = knn_accuracy(forty_pixels)
print(f"784 pixels: {with_pixels:.1%}")
print(f"40 components: {with_pca:.1%}")
print(f"40 pixels: {with_forty_pixels:.1%}")

# %% [markdown]
# The forty components do at least as well as all the pixels, with a twentieth as many numbers to
# search, and not just any forty numbers would do. Notice that the PCA is fitted on the training set
# only. The test set must not help with any step.
#
# ## Augmentation
#
# Another way to teach a model that small shifts do not matter is to show it some. **Augmentation**
# makes new training pictures, by changing the old ones in ways that keep their labels.

# %%
jiggle = vision.Augment(vision.Rotate(12), vision.Shift(2))
copies = np.repeat(x[:1], 10, axis=0)
ax = fn.plots.images(jiggle.apply(copies))
ax.set_title(f"Ten variations on one digit{note}")
plt.show()

# %% [markdown]
# We try it where data is scarce, with 300 digits and 20 variations of each. That makes each epoch
# 21 times as long, and longer training might help by itself. So the control gets 21 unchanged
# copies of each digit.

# %%
jiggled_x, jiggled_y = vision.augmented(x[:300], y[:300], jiggle, copies=20)
repeated_x = np.repeat(x[:300], 21, axis=0)
repeated_y = np.repeat(y[:300], 21)

# %% [markdown]
# `NeuralClassifier` wraps an MLP like that of lesson 6, and its training loop, in the same `fit`
# and `score` as the others.

# %%
plain = NeuralClassifier(128, epochs=10).fit(repeated_x, repeated_y)
jiggled = NeuralClassifier(128, epochs=10).fit(jiggled_x, jiggled_y)
print(f"with plain copies: {plain.score(x_test, y_test):.1%}")
print(f"with variations: {jiggled.score(x_test, y_test):.1%}")

# %% [markdown]
# That is several points better, with no more training and without one new label.
#
# ## A first convolution
#
# HOG looks for edges in the same way all over the picture. A **convolution** lets a network do
# that too. It slides one small grid of weights, the **kernel**, across the picture, and takes a
# weighted sum at each stop. The kernel (−1, 1) answers wherever the brightness changes.

# %%
strip = np.array([0, 0, 1, 1, 1, 0])
changes = []
for place in range(5):
    window = strip[place : place + 2]
    changes.append(window[1] - window[0])
print(np.array(changes))

# %% [markdown]
# Move the bright patch, and the answers move with it. One pair of weights serves every place.
#
# On a picture the window is a square. This kernel takes the left column of its window from the
# right column, so it answers to upright edges.

# %%
picture = np.zeros((6, 6))
picture[1:5, 2:4] = 1
kernel = np.array([[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]])

# %%
answers = np.zeros((4, 4))
for row in range(4):
    for column in range(4):
        window = picture[row : row + 3, column : column + 3]
        answers[row, column] = (window * kernel).sum()


# %%
def draw_grid(numbers, title, ax):
    ax.imshow(numbers, cmap="RdBu_r", vmin=-5, vmax=5)
    for row, column in np.ndindex(numbers.shape):
        ax.text(column, row, f"{numbers[row, column]:.0f}", ha="center", va="center")
    ax.set_title(title)
    ax.set_axis_off()


def draw_frame(row, column, size, ax):
    corner = (column - 0.5, row - 0.5)
    ax.add_patch(plt.Rectangle(corner, size, size, fill=False, linewidth=3, clip_on=False))


# %% [markdown]
# Multiply the framed pixels by the kernel and add them up, and you get the framed answer. Move the
# window, and check some by eye.


# %%
def try_window(row=1, column=0):
    _, axes = plt.subplots(1, 3, figsize=(9, 4.4), width_ratios=[6, 3, 4], layout="constrained")
    draw_grid(picture, "A window on the picture", axes[0])
    draw_grid(kernel, "times the kernel", axes[1])
    draw_grid(answers, "adds up to one answer", axes[2])
    draw_frame(row, column, 3, axes[0])
    draw_frame(row, column, 1, axes[2])
    plt.show()


course.sliders(try_window, row=(0, 3), column=(0, 3))

# %% [markdown]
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


labels = fn.onehotbatch(y, range(10))
batches = fn.DataLoader((x, labels), batchsize=50, shuffle=True)
fn.train(loss, network, batches, fn.Adam(0.01), epochs=10)
conv_accuracy = fn.accuracy(network(x_test), y_test)
print(f"test accuracy: {conv_accuracy:.1%}")

# %% [markdown]
# It scores about 96%, well ahead of nearest neighbours on the same 5,000 digits. But any network
# might do that. The fair rivals are an MLP with the same data and epochs, and HOG.

# %%
mlp = NeuralClassifier(128, epochs=10, batch_size=50).fit(x, y)
mlp_accuracy = mlp.score(x_test, y_test)
print(f"MLP: {mlp_accuracy:.1%}")

# %%
on_hog = LogisticRegression().fit(vision.hog(x, cell=7), y)
hog_accuracy = on_hog.score(vision.hog(x_test, cell=7), y_test)
print(f"HOG and logistic regression: {hog_accuracy:.1%}")

# %% [markdown]
# The convolution beats the MLP by a couple of points, with a thirtieth as many weights. It only
# draws level with HOG, but nobody had to design its kernels. Here is what each of them picks out of
# one digit.

# %%
convolution = network[0]
maps = convolution(x_test[:1])[0]  # rows, columns, kernels
maps = np.moveaxis(maps, 2, 0)  # kernels, rows, columns
captions = [f"kernel {number}" for number in range(8)]
ax = fn.plots.images(maps, captions)
ax.set_title(f"What the learned kernels see in a {y_test[0]}{note}")
plt.show()

# %% [markdown]
# Different kernels light up along strokes of different slants, much as HOG's bins do.
#
# Last, we go back to the trouble that we began with, and slide the test digits by four pixels.

# %%
slid = np.roll(x_test, 4, axis=2)
mlp_slid = mlp.score(slid, y_test)
conv_slid = fn.accuracy(network(slid), y_test)
print(f"MLP: {mlp_slid:.1%}")
print(f"convolution: {conv_slid:.1%}")

# %% [markdown]
# The convolution suffers less, but it is far from cured. Its kernels find the strokes anywhere, yet
# the `Dense` layer at its end still expects each stroke in its usual square. The cure is left to
# you, in the last exercise.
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

# %% [markdown]
# **4.** The check moves each test digit by up to four pixels, up or down and left or right. Train a
# model that reads **at least 85%** of them. It may be a classifier with `predict`, or a network or
# function that gives ten scores for each picture. It is given pictures like those in `x`.

# %%
steady_reader = ...
course.check("steady_reader", steady_reader)
