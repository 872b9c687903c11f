# %% [markdown]
# # Linear classifiers: margins and templates
#
# Nearest neighbours must keep every example, and search them at every query. A **linear
# classifier** goes to the other extreme, and keeps just one row of weights for each class. It is a
# single `Dense` layer, as in lesson 3. This time we ask which of all the possible lines is best.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course
from fruitnet.classic import KNNClassifier, LinearSVM, LogisticRegression

fn.seed(1)

# %% [markdown]
# ## The widest street
#
# Here are eight made-up fruits, four of each kind. Many lines would separate them. But a line that
# brushes past an apple is risky, since the next apple may fall just on the other side.

# %%
x = np.array([[1, 1], [0, 2], [1, 3], [3, 1], [3, 3], [5, 3], [4, 5], [3, 5]])
y = np.array(["apple"] * 4 + ["banana"] * 4)

# %% [markdown]
# A **support vector machine**, or SVM, lays the widest street that it can between the classes, and
# draws its line down the middle. The distance from the line to the kerb is the **margin**.

# %%
svm = LinearSVM(l2=0.01).fit(x, y)
print("weights", svm.coef_[0].round(1), "bias", svm.intercept_.round(1))
print("scores ", svm.decision_function(x).round(1))

# %% [markdown]
# Check it by eye: the score is first feature + second feature − 5. It is 0 on the line, and −1 and
# +1 on the two kerbs. The points on the kerbs are the **support vectors**.


# %%
def draw_street(model, title):
    ax = fn.plots.decision_boundaries(model, x, y)
    weights = model.coef_[0]
    bias = model.intercept_[0]
    first = np.array([-1, 6])
    for score in [-1, 0, 1]:
        second = (score - bias - weights[0] * first) / weights[1]  # where it gives that score
        ax.plot(first, second, "k--", linewidth=1)
    support = x[model.support_]
    ax.scatter(support[:, 0], support[:, 1], s=250, facecolors="none", edgecolors="black")
    ax.set(aspect="equal", xlabel="first feature", ylabel="second feature", title=title)
    ax.get_legend().set_loc("lower left")
    plt.show()


draw_street(svm, "The widest street, with its support vectors ringed")

# %% [markdown]
# Those three hold the line in place, and the others have no say. Throw the others away, and we get
# the same line.

# %%
lean = LinearSVM(l2=0.01).fit(x[svm.support_], y[svm.support_])
print("weights", lean.coef_[0].round(1), "bias", lean.intercept_.round(1))

# %% [markdown]
# The margin is 1 divided by the length of the weight vector, so small weights mean a wide street.
# That is what `l2` is for: it adds a penalty for large weights to the loss. Raise it, and the SVM
# widens the street, even though more points then stand inside it. Try some values.


# %%
def try_penalty(l2=0.5):
    model = LinearSVM(l2=l2).fit(x, y)
    margin = 1 / np.linalg.norm(model.coef_)
    draw_street(model, f"With l2 = {l2}, the margin is {margin:.2f}")


course.sliders(try_penalty, l2=[0.01, 0.1, 0.3, 0.5, 1, 2, 5])

# %% [markdown]
# ## Hinge against softmax
#
# An SVM learns by gradient descent like our other models. Only its loss is new. The **hinge loss**
# wants the right class to lead each wrong class by at least 1, and charges for any shortfall.


# %%
def hinge(scores, right):
    shortfalls = 1 + np.delete(scores, right) - scores[right]
    return np.maximum(shortfalls, 0).sum()


def cross_entropy(scores, right):
    return -np.log(fn.softmax(scores)[right])


# %% [markdown]
# Say that class 0 is the right one. With the scores (2, 1.5, −1), it leads class 1 by only 0.5, so
# the hinge loss is 0.5. Watch both losses as the lead grows.

# %%
for first in [2, 3, 6]:
    scores = [first, 1.5, -1]
    print(f"{scores}: hinge {hinge(scores, 0):.2f}, cross-entropy {cross_entropy(scores, 0):.2f}")

# %%
leads = np.linspace(-3, 4, 141)
hinges = []
cross_entropies = []
for lead in leads:
    hinges.append(hinge([lead, 0], 0))
    cross_entropies.append(cross_entropy([lead, 0], 0))

# %%
figure, ax = plt.subplots(layout="constrained")
ax.plot(leads, hinges, "k-", label="hinge")
ax.plot(leads, cross_entropies, "k--", label="softmax loss")
ax.set(xlabel="the right class's lead over the wrong one", ylabel="loss", title="Hinge and softmax")
ax.legend()
plt.show()

# %% [markdown]
# Once the lead reaches 1, the hinge is content. Its slope is zero there, which is why points away
# from the street have no say. Softmax with cross-entropy, the loss of **logistic regression**, is
# never quite content. In return, it gives probabilities.
#
# Does the choice matter? We try both on 10,000 digits.

# %%
train, test, note = course.digits()
train = train[:10_000]
pictures = train.x / 255
test_pictures = test.x / 255

# %%
digit_svm = LinearSVM(l2=0.03).fit(pictures, train.y)
svm_accuracy = digit_svm.score(test_pictures, test.y)
print(f"SVM: {svm_accuracy:.1%}")

# %%
logistic = LogisticRegression(l2=0.003).fit(pictures, train.y)
logistic_accuracy = logistic.score(test_pictures, test.y)
print(f"logistic regression: {logistic_accuracy:.1%}")

# %% [markdown]
# Hardly at all: both get about nine in ten.
#
# ## What the weights look like
#
# Each digit has one weight for each pixel, so we can fold its weights back into a picture. Ink on
# a red pixel raises that digit's score, and ink on a blue pixel lowers it.

# %%
figure, axes = plt.subplots(2, figsize=(9, 3.2), layout="constrained")
fn.plots.templates(digit_svm, ax=axes[0])
fn.plots.templates(logistic, ax=axes[1])
axes[0].set_title(f"The SVM's weights{note}")
axes[1].set_title(f"Logistic regression's weights{note}")
plt.show()

# %% [markdown]
# They are **templates**. A 0 wants a ring of ink with nothing in the middle, and a 1 wants ink
# just there. So a linear classifier compares a picture with ten templates, where nearest neighbours
# compared it with thousands of examples.
#
# But a template is pinned to its pixels. See what happens when we slide every test digit four
# pixels to the right, which you or I would barely notice.

# %%
slid = np.roll(test_pictures, 4, axis=2)
slid_accuracy = logistic.score(slid, test.y)
print(f"after sliding: {slid_accuracy:.1%}")

# %% [markdown]
# It now gets more than half of them wrong. Are straight boundaries to blame? Nearest neighbours can
# draw any boundary at all, so it makes a good control.

# %%
knn = KNNClassifier(3).fit(pictures, train.y)
knn_slid_accuracy = knn.score(slid[:1000], test.y[:1000])
print(f"nearest neighbours, after sliding: {knn_slid_accuracy:.1%}")

# %% [markdown]
# It fails just as badly. Both compare pictures pixel by pixel, and neither has met a digit that is
# off centre. The next lesson looks for a cure.
#
# ## Exercises
#
# **1.** Three classes have the scores (3, 2.5, 4), and the first is the right one. Work out the
# hinge loss by hand.

# %%
hinge_by_hand = ...
course.check("hinge_by_hand", hinge_by_hand)

# %% [markdown]
# **2.** Write a linear classifier's `predict`. `x` has a row for each sample, and `weight` has a
# row for each class. Return the number of each sample's highest-scoring class.


# %%
def linear_predict(x, weight, bias):
    return ...


course.check("linear_predict", linear_predict)

# %% [markdown]
# **3.** We take the banana at (4, 5), move it out to (6, 7), and fit the first SVM again. What
# happens to the line?
#
# - (a) It moves towards the bananas, following their average.
# - (b) It moves towards the apples.
# - (c) It stays where it is.

# %%
moved_banana = ...  # "a", "b" or "c"
course.check("moved_banana", moved_banana)

# %% [markdown]
# **4.** A cheap camera adds heavy *snow* to every picture: a random number on each pixel. Our SVM
# and our logistic regression suffer from it, and so will you.

# %%
snow = np.random.default_rng(1).normal(0, 1, (1000, 28, 28, 1))
snowy = test_pictures[:1000] + snow
print(f"SVM: {digit_svm.score(snowy, test.y[:1000]):.1%}")
print(f"logistic regression: {logistic.score(snowy, test.y[:1000]):.1%}")

# %%
ax = fn.plots.images(snowy[:10], test.y[:10])
ax.set_title(f"Ten digits in the snow{note}")
plt.show()

# %% [markdown]
# Fit a `LinearSVM` or a `LogisticRegression` that reads **at least 65%** of the test digits in
# fresh snow, and still reads **at least 80%** of the clean ones. Choose its settings on some
# pictures that you hold back from `pictures`.

# %%
snow_reader = ...
course.check("snow_reader", snow_reader)
