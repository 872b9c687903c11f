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
# fruits, and keep the rest for validation.

# %%
fruit, note = course.fruit()
(x, y), (x_valid, y_valid) = fn.splitobs((fruit.x, fruit.y), at=600)

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.9), sharey=True, layout="constrained")
for k, ax in zip([1, 15, 300], axes, strict=True):
    model = KNNClassifier(k).fit(x, y)
    fn.plots.decision_boundaries(model, x, y, classes=fruit.classes, resolution=150, ax=ax)
    ax.set(title=f"k = {k}", xlabel="red", ylabel="blue")
    ax.label_outer()
figure.suptitle(f"More neighbours, smoother boundaries{note}")
plt.show()

# %% [markdown]
# The tint shows the winner, and each line shows where a class has exactly half of the votes.
# With k = 1 every stray point gets its way, and the boundary is ragged. With k = 15 it is calmer.
# With k = 300 the bananas, of which there are only 100, are outvoted everywhere.
#
# Let us measure the error, both on the stored fruit and on the rest.

# %%
ks = [1, 3, 5, 9, 15, 30, 60, 120, 300]
models = [KNNClassifier(k).fit(x, y) for k in ks]
training_errors = np.array([1 - model.score(x, y) for model in models])
validation_errors = np.array([1 - model.score(x_valid, y_valid) for model in models])

# %%
_, ax = plt.subplots(layout="constrained")
ax.semilogx(ks, 100 * training_errors, "ko--", markerfacecolor="white", label="training")
ax.semilogx(ks, 100 * validation_errors, "ko-", label="validation (a random split, which flatters)")
ax.set(xlabel="neighbours, k", ylabel="error, %", title=f"Training and validation error{note}")
ax.set_xticks(ks, ks)
ax.legend()
plt.show()

# %% [markdown]
# At k = 1 the training error is zero, and that tells us nothing: each point is its own nearest
# neighbour. Only the validation error shows the mistakes. At large k both errors are high,
# because the model is too blunt to follow the data. That is **underfitting**.
#
# Do not trust even the validation score too far. The rows of the fruit tables are consecutive
# frames of a rotating fruit, so a random split flatters any model: nearly every held-out row has
# a near twin among the stored ones. A harder test is to hold out a whole table, such as the last
# one, with its 490 rows of one kind of grape.

# %%
random_split = KNNClassifier(5).fit(x, y).score(x_valid, y_valid)
others, last_table = fruit[:-490], fruit[-490:]
new_variety = KNNClassifier(5).fit(others.x, others.y).score(last_table.x, last_table.y)
print(f"a random split: {random_split:.1%}\na kind of grape it has never seen: {new_variety:.1%}")

# %% [markdown]
# From nearly all of them to almost none! Those grapes lie closer to some apples than to the other
# grapes. A held-out score speaks only for data that is like the data we held out.
#
# ## Cross-validation
#
# One validation set may be lucky or unlucky. **Cross-validation** cuts the data into five folds,
# holds out each in turn, and averages the five scores. We use it to choose k for 5,000 digits,
# treating each picture as a point with 784 coordinates.

# %%
train, test, digits_note = course.digits()
train, test = train[:5000], test[:1000]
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
# About nine in ten, with no training at all. And this classifier can show its reasons. Here is
# a 4 whose very nearest neighbour is a 9: one voter gets it wrong, and three would get it right.

# %%
(lengths,), (rows,) = knn.kneighbors(test.x[6:7], k=8)
ax = fn.plots.neighbours(test.x[6], train.x[rows], train.y[rows], lengths)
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
fruit_tree = VPTree(others.x)
tree_distances, _ = fruit_tree.query(last_table.x)
every_distance = np.sqrt(((last_table.x[:, None] - others.x[None]) ** 2).sum(axis=2))
print("the same distances:", np.allclose(tree_distances[:, 0], every_distance.min(axis=1)))

# %%
digit_tree = VPTree(train.x)
digit_tree.query(test.x[:100])
fruit_share = fruit_tree.distances_computed.mean() / len(others)
digit_share = digit_tree.distances_computed.mean() / len(train)
print(f"points examined: {fruit_share:.0%} of the fruit, {digit_share:.0%} of the digits")

# %% [markdown]
# With two features the tree skips most of the points. With 784 it has to examine most of them,
# since in so many dimensions nearly everything is about equally far from everything else. This is
# known as the **curse of dimensionality**.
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
