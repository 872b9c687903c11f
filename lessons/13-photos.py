# %% [markdown]
# # Your own photos
#
# Our digit networks learnt from thousands of examples. You will not want to take thousands of
# photos, and from a handful a network cannot learn to see. So we borrow one that can see already,
# and teach it new classes from a few pictures each.
#
# To use your own pictures, make a folder with one subfolder for each class, such as `photos/mug`
# and `photos/glass`, and name it below. Each class needs at least 6 photos, and 20 is better. They
# may be of any size, and a phone's HEIC files will do. They never leave your computer.

# %%
FOLDER = None  # such as "photos"; with None, drawn fruit stands in

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course, vision
from fruitnet.classic import KNNClassifier, LogisticRegression

fn.seed(1)
random = np.random.default_rng(1)

# %%
if FOLDER is None:
    photos = course.drawn_fruit(60, seed=1)
else:
    photos = fn.datasets.image_folder(FOLDER, size=96, channels=3)
classes = np.array(photos.classes)
if len(classes) < 2 or np.bincount(photos.y).min() < 6:
    raise ValueError("This lesson needs two classes or more, with at least 6 photos in each.")
print(photos)

# %%
some = photos[random.permutation(len(photos.y))[:20]]
fn.plots.images(some.x, classes[some.y]).set_title("Some of the pictures")
plt.show()

# %% [markdown]
# The results that we quote are for the drawings. Yours will differ, and that is worth a look.
#
# ## A fair test with few pictures
#
# We keep the classifier simple, so that any gain is due to the features: a picture gets the label
# of its nearest neighbour, as in lesson 7. It may know only a few pictures of each class, and is
# tested on all the others.


# %%
def pick(count, random):
    is_known = np.zeros(len(photos.y), dtype=bool)
    for label in range(len(classes)):
        rows = np.flatnonzero(photos.y == label)
        is_known[random.choice(rows, count, replace=False)] = True
    return is_known


# %% [markdown]
# Much depends on which few we happen to pick, so we average over 20 picks. (`~` means "not".)


# %%
def accuracy_from(features, count):
    random = np.random.default_rng(2)  # every kind of feature gets the same picks
    scores = []
    for _ in range(20):
        is_known = pick(count, random)
        model = KNNClassifier(1).fit(features[is_known], photos.y[is_known])
        scores.append(model.score(features[~is_known], photos.y[~is_known]))
    return np.mean(scores)


# %% [markdown]
# Our controls are the raw pixels, and the features that we designed in lesson 9.


# %%
def hog_and_colours(pictures):
    shapes = vision.hog(pictures, cell=pictures.shape[1] // 2)
    return np.hstack([shapes, vision.colour_histogram(pictures)])


features = {}
features["pixels"] = photos.x.reshape(len(photos.x), -1) / 255
features["HOG and colours"] = hog_and_colours(photos.x)
for name in features:
    print(f"{name}, from 2 pictures a class: {accuracy_from(features[name], 2):.0%}")

# %% [markdown]
# Both get more than a fifth of the drawings wrong. Move an apple sideways, or make it green,
# and its numbers change a great deal, though it is still an apple.
#
# ## A network that has seen a million photos
#
# **ResNet-18** is a convolutional network of 18 layers. Its makers trained it to sort over a
# million photos into 1,000 classes. Its last layer is a linear classifier, so the layers before it
# had to learn to make features that a simple rule can use. We cut that last layer off, and keep
# the 512 features. This is called **transfer learning**.
#
# The weights take 47 MB, and are downloaded once. If they cannot be had, the next cell says so,
# and HOG and colours take the network's place for the rest of the lesson.

# %%
resnet = course.pretrained_resnet(size=96)
best = "pretrained ResNet"
if resnet is None:
    best = "HOG and colours"
print(f"We go on with these features: {best}.")

# %% [markdown]
# Nothing in the network is trained today, so each picture goes through it just once. We send a
# few at a time, to spare the computer's memory.


# %%
def through(network, pictures):
    batches = []
    for start in range(0, len(pictures), 12):
        batches.append(network(pictures[start : start + 12]))
    return np.concatenate(batches)


def describe(pictures):
    if resnet is None:
        return hog_and_colours(pictures)
    return through(resnet, pictures)


features[best] = describe(photos.x)
print(features[best].shape)

# %% [markdown]
# Perhaps any deep stack of convolutions would do, trained or not? To find out, we build the same
# network with random weights, as a third control. Each `stage` is four convolutions in a row, with
# shortcuts around them.

# %%
from fruitnet.pretrained.resnet import stage

untrained = fn.Chain(
    fn.pretrained.PrepareImages(96),
    fn.Conv((7, 7), 3, 64, fn.relu, stride=2, pad=3),
    fn.MaxPool((3, 3), stride=2, pad=1),
    stage(64, 64, stride=1),
    stage(64, 128, stride=2),
    stage(128, 256, stride=2),
    stage(256, 512, stride=2),
    fn.GlobalMeanPool(),
    fn.flatten,
)
features["untrained ResNet"] = through(untrained, photos.x)

# %%
counts = [1, 2, 3, 5]
curves = {}
for name in features:
    curves[name] = [100 * accuracy_from(features[name], count) for count in counts]
    print(f"{name}: {np.round(curves[name])}")

# %%
_, ax = plt.subplots(layout="constrained")
for name, marker in zip(curves, "os^D", strict=False):
    ax.plot(counts, curves[name], marker=marker, label=name)
ax.axhline(100 / len(classes), color="0.5", linestyle=":", label="guessing")
ax.set(xlabel="known pictures of each class", ylabel="accuracy on the others, %")
ax.set(xticks=counts, ylim=(0, 102), title="One classifier on different features")
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# The untrained network is no better than HOG and colours, so depth alone is not the secret. If you
# have the pretrained weights, the same layers get over 90% from a single picture of each class,
# which is more than any control gets from five. What we have borrowed is the training.
#
# ## What counts as alike?
#
# Features decide which pictures are neighbours. Here is one picture, with its nearest by pixels
# and its nearest by our best features. Try other pictures, and look for what each row has in
# common: the fruit, the colour or the place?


# %%
def nearest(name, row):
    distances = np.linalg.norm(features[name] - features[name][row], axis=1)
    return np.argsort(distances)[1:7]  # the very nearest is the picture itself


def show_neighbours(row=2):
    _, axes = plt.subplots(2, 1, figsize=(8, 3.6), layout="constrained")
    for ax, name in zip(axes, ["pixels", best], strict=True):
        near = photos[nearest(name, row)]
        fn.plots.neighbours(photos.x[row], near.x, classes[near.y], ax=ax)
        ax.set_title(f"The nearest by {name}")
    plt.show()


# %%
course.sliders(show_neighbours, row=(0, len(photos.y) - 1))

# %% [markdown]
# One picture proves little, so we count over them all.

# %%
agreement = {}
for name in ["pixels", best]:
    matches = [photos.y[nearest(name, row)] == photos.y[row] for row in range(len(photos.y))]
    agreement[name] = np.mean(matches)
    print(f"{name}: {agreement[name]:.0%} of neighbours are of the picture's own class")

# %% [markdown]
# ## The mistakes
#
# Always look at what a model gets wrong. We give it the hardest task, with one picture of each
# class, and show the mistakes of the worst pick in 20.

# %%
attempts = []
for _ in range(20):
    is_known = pick(1, random)
    model = KNNClassifier(1).fit(features[best][is_known], photos.y[is_known])
    attempts.append(model.predict(features[best]))
worst = min(attempts, key=lambda guesses: np.mean(guesses == photos.y))
print(f"{np.sum(worst != photos.y)} of {len(worst)} pictures are named wrongly")

# %%
ax = fn.plots.mistakes(photos.x, photos.y, worst, classes=photos.classes, count=20)
ax.set_title(f"Mistakes from one picture of each class, with {best}")
plt.show()

# %% [markdown]
# One example cannot show what may vary within a class. Look for what the mistakes share, and then
# take more photos of that kind.
#
# ## With no code at all
#
# With all the pictures to learn from, a linear classifier on the features is the usual choice.

# %%
classifier = LogisticRegression().fit(features[best], photos.y)


def namer(pictures):
    return classifier.predict(describe(pictures))


# %% [markdown]
# `fruitnet train` does the same from a terminal. For a small folder it uses a stronger network,
# DINOv2. It holds some photos out to test on, and saves a model that can name new ones.
#
# ```sh
# fruitnet train photos --out photos.model
# fruitnet predict photos.model new-photos
# ```
#
# ## Exercises
#
# **1.** Features are often compared by direction and not by distance. The **cosine similarity** of
# two rows is their dot product, divided by both of their lengths. Given one row `query` and a table
# `known`, return the number of the row that is most similar to it.


# %%
def most_alike(query, known):
    return ...


course.check("most_alike", most_alike)

# %% [markdown]
# **2.** You photograph all your mugs on the kitchen table, and all your glasses on the garden
# table. The model gets every held-out photo right. What should you do next?
#
# - (a) Trust it, since it never saw those photos.
# - (b) Test it on mugs in the garden and glasses in the kitchen.
# - (c) Take more photos in the same way, to be surer of the score.

# %%
kitchen_photos = ...  # "a", "b" or "c"
course.check("kitchen_photos", kitchen_photos)

# %% [markdown]
# **3.** A faulty camera watches drawn fruit go by on a belt. The fruit may lie any way up. The
# camera swaps each picture's left and right halves, and muddles red, green and blue. Half of its
# pictures come out as negatives.


# %%
def faulty_camera(pictures):
    taken = []
    for picture in pictures:
        picture = np.rot90(picture, random.integers(4))
        picture = np.roll(picture, picture.shape[1] // 2, axis=1)
        picture = picture[:, :, random.permutation(3)]
        if random.random() < 0.5:
            picture = 255 - picture
        taken.append(picture)
    return np.array(taken)


fn.plots.images(faulty_camera(course.drawn_fruit(10).x)).set_title("What the camera sees")
plt.show()

# %% [markdown]
# Write a function like `namer` that gives the right label, 0, 1 or 2, to 95% of this camera's
# pictures. `course.drawn_fruit(count, seed)` gives as many drawings as you like.

# %%
belt_namer = ...
course.check("belt_namer", belt_namer)
