# %% [markdown]
# # Nearest neighbours
#
# Our networks needed a loss, a learning rate and thousands of steps, and they cannot tell us why
# they chose an answer. Here is a classifier with none of those troubles. To name a new thing, it
# finds the most similar things that it has seen, and lets them vote.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course
from fruitnet.classic import KNNClassifier, VPTree, find_best_k

fn.seed(1)

# %% [markdown]
# ## Distances
#
# "Similar" will mean "close together", by Pythagoras. Here are three known points, and two
# **queries** that we would like to name.

# %%
known = np.array([[0, 0], [3, 4], [6, 0]])
known_names = np.array(["apple", "banana", "grape"])
queries = np.array([[0, 4], [6, 1]])

# %% [markdown]
# We want the distance from every query to every known point, without a slow Python loop. `None`
# adds an axis of length 1, and NumPy repeats an array along such an axis to make the shapes match.
# That is called **broadcasting**.

# %%
gaps = queries[:, None, :] - known[None, :, :]
distances = np.sqrt((gaps**2).sum(axis=2))
print(gaps.shape, "means: queries, known points, features")
print(distances.round(1))

# %% [markdown]
# Each row belongs to a query, and its smallest entry marks the nearest neighbour.

# %%
print(known_names[distances.argmin(axis=1)])

# %% [markdown]
# ## How many neighbours?
#
# `KNNClassifier(k)` lets the k nearest points vote. Its `fit` only stores the data. We give it 600
# fruits, picked at random, and keep the rest for validation.

# %%
fruit, note = course.fruit()
stored, validation = fn.splitobs((fruit.x, fruit.y), at=600)
x, y = stored
x_valid, y_valid = validation


# %%
def draw_vote(k, ax):
    model = KNNClassifier(k).fit(x, y)
    fn.plots.decision_boundaries(model, x, y, classes=fruit.classes, resolution=150, ax=ax)
    ax.set(title=f"k = {k}", xlabel="red", ylabel="blue")


# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.9), sharey=True, layout="constrained")
draw_vote(1, axes[0])
draw_vote(15, axes[1])
draw_vote(300, axes[2])
figure.suptitle(f"More neighbours, smoother boundaries{note}")
plt.show()

# %% [markdown]
# The tint shows the winner, and each line shows where a class has exactly half of the votes.
# With k = 1 every stray point gets its way, and the boundary is ragged. With k = 15 it is calmer.
# With k = 300 the bananas, of which there are only 100, are outvoted everywhere. Try other values.
# At which k do the bananas lose their last patch?


# %%
def try_k(k=120):
    figure, ax = plt.subplots(layout="constrained")
    draw_vote(k, ax)
    figure.suptitle(f"The vote among the nearest fruits{note}")
    plt.show()


course.sliders(try_k, k=[1, 3, 5, 15, 30, 60, 120, 160, 200, 250, 300, 600])

# %% [markdown]
# Let us measure the error, in per cent, both on the stored fruit and on the rest.

# %%
ks = [1, 3, 5, 9, 15, 30, 60, 120, 300]
training_errors = []
validation_errors = []
for k in ks:
    model = KNNClassifier(k).fit(x, y)
    training_errors.append(100 * (1 - model.score(x, y)))
    validation_errors.append(100 * (1 - model.score(x_valid, y_valid)))

# %%
figure, ax = plt.subplots(layout="constrained")
ax.semilogx(ks, training_errors, "ko--", markerfacecolor="white", label="training")
ax.semilogx(ks, validation_errors, "ko-", label="validation")
ax.set(xlabel="neighbours, k", ylabel="error, %", title=f"Training and validation error{note}")
ax.set_xticks(ks, ks)
ax.legend()
plt.show()

# %% [markdown]
# At k = 1 the training error is zero, and that tells us nothing: each point is its own nearest
# neighbour. Only the validation error shows the mistakes. At large k both errors are high,
# because the model is too blunt to follow the data. That is **underfitting**.
#
# Do not trust even the validation score too far. Each of the six fruit tables comes from pictures
# of one kind of fruit, so after a random split every held-out row has close relatives among the
# stored ones. A harder test is to hold out a whole table, such as the last one, with its 490 rows
# of one kind of grape.

# %%
random_split = KNNClassifier(5).fit(x, y).score(x_valid, y_valid)
print(f"a random split: {random_split:.1%}")

# %%
others = fruit[:-490]
last_table = fruit[-490:]
without_it = KNNClassifier(5).fit(others.x, others.y)
new_variety = without_it.score(last_table.x, last_table.y)
print(f"a kind of grape it has never seen: {new_variety:.1%}")

# %% [markdown]
# From nearly all of them to none! Those grapes lie closer to some apples than to the other grapes.
# A held-out score speaks only for data that is like the data we held out.
#
# ## Cross-validation
#
# One validation set may be lucky or unlucky. **Cross-validation** cuts the data into five folds,
# holds out each in turn, and averages the five scores. We use it to choose k for 5,000 digits,
# treating each picture as a point with 784 coordinates.

# %%
train, test, digits_note = course.digits()
train = train[:5000]
test = test[:1000]
result = find_best_k(train.x, train.y, k_choices=[1, 3, 5, 9, 15, 30, 60], folds=5)

# %%
ax = fn.plots.cross_validation(result)
ax.set_title(f"Choosing k for 5,000 digits{digits_note}")
plt.show()

# %% [markdown]
# A small k is best. The first few are closer to one another than the folds are, so it hardly
# matters which of them we take.

# %%
knn = KNNClassifier(result.best_k).fit(train.x, train.y)
digit_accuracy = knn.score(test.x, test.y)
print(f"k = {result.best_k}: {digit_accuracy:.1%} of the test digits")

# %% [markdown]
# About nine in ten, with no weights to learn. And this classifier can show its reasons. We picked
# out a 4 whose very nearest neighbour is a 9: one voter gets it wrong, and three get it right.

# %%
lengths, rows = knn.kneighbors(test.x[6:7], k=8)  # each has a row for our one query
nearest = train[rows[0]]
ax = fn.plots.neighbours(test.x[6], nearest.x, nearest.y, lengths[0])
ax.set_title(f"A test digit's neighbours, with their labels and distances{digits_note}")
plt.show()

# %% [markdown]
# ## Searching less: the VP tree
#
# The price is paid at every query, which is compared with every stored point. We can do better.
# Suppose that the query is 2 away from some **vantage point**, and that we have already found a
# neighbour 1 away from the query. Then anything more than 3 from the vantage point must be more
# than 1 from the query, and we need not look at it.
#
# A **vantage-point tree** splits the points into those near a vantage point and those far from it,
# and then splits each half again. A search skips whole branches, and still finds the very same
# neighbour.

# %%
fruit_tree = VPTree(x)
tree_distances, tree_rows = fruit_tree.query(x_valid)

# %%
gaps = x_valid[:, None, :] - x[None, :, :]
every_distance = np.sqrt((gaps**2).sum(axis=2))
print("the same distances:", np.allclose(tree_distances[:, 0], every_distance.min(axis=1)))

# %%
digit_tree = VPTree(train.x)
digit_tree.query(test.x[:100])
fruit_share = fruit_tree.distances_computed.mean() / len(x)
digit_share = digit_tree.distances_computed.mean() / len(train)
print(f"points examined: {fruit_share:.0%} of the fruit, {digit_share:.0%} of the digits")

# %% [markdown]
# With two features the tree skips most of the points. With 784 it has to examine most of them. To
# see why, we ask how many times farther away the average stored point is than the nearest one.


# %%
def contrast(queries, known):
    ratios = []
    for query in queries:
        lengths = np.sqrt(((known - query) ** 2).sum(axis=1))
        ratios.append(lengths.min() / lengths.mean())
    return 1 / np.mean(ratios)


fruit_contrast = contrast(x_valid[:20], x)
digit_contrast = contrast(test.x[:20].reshape(20, 784) / 255, train.x.reshape(5000, 784) / 255)
print(f"fruit: {fruit_contrast:.0f} times, digits: {digit_contrast:.1f} times")

# %% [markdown]
# The average digit is only about twice as far away as the nearest, so the tree can rule out very
# little. In many dimensions, distances grow alike. This is the **curse of dimensionality**.
#
# ## Exercises
#
# **1.** The *city block* distance adds up the sizes of the gaps, with no squares and no root. Write
# it without a loop: one row for each query, and one column for each known point.


# %%
def city_block(queries, known):
    return ...


course.check("city_block", city_block)

# %% [markdown]
# **2.** We store N labelled points, a few of them with the wrong label. What do k = 1 and k = N do
# to unseen data, and why?
#
# - (a) k = 1 is always right, since its training error is zero. k = N guesses at random.
# - (b) k = 1 copies any wrong label that is nearest. k = N always names the commonest class.
# - (c) k = 1 always names the commonest class. k = N is the best, since it uses all the data.

# %%
extremes_of_k = ...  # "a", "b" or "c"
course.check("extremes_of_k", extremes_of_k)

# %% [markdown]
# **3.** A query is 7 away from a vantage point, and a stored point is 3 away from that vantage
# point. How close to the query could the stored point be, at the very closest?

# %%
closest_possible = ...
course.check("closest_possible", closest_possible)

# %% [markdown]
# **4.** Here are two spirals, labelled by someone careless: about a quarter of the labels are
# wrong.

# %%
spirals = fn.datasets.toy("spirals", 1500, seed=1)
is_wrong = np.random.default_rng(5).random(1500) < 0.25
careless_y = np.where(is_wrong, 1 - spirals.y, spirals.y)

# %%
figure, ax = plt.subplots(layout="constrained")
for label in [0, 1]:
    points = spirals.x[careless_y == label]
    ax.scatter(points[:, 0], points[:, 1], s=10, color=fn.plots.class_colour(label))
ax.set(aspect="equal", xlabel="first feature", ylabel="second feature")
ax.set_title("Two spirals, carelessly labelled")
plt.show()

# %% [markdown]
# Fit a `KNNClassifier` to `spirals.x` and `careless_y`, so that it gives the true label to **at
# least 97%** of new points. Can a model really be more accurate than the labels it learned from?

# %%
spiral_voter = ...
course.check("spiral_voter", spiral_voter)
