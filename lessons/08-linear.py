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
from fruitnet.classic import LinearSVM, LogisticRegression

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
ax = fn.plots.decision_boundaries(svm, x, y)
(w1, w2), (b,), across = svm.coef_[0], svm.intercept_, np.array([-1, 6])
for score, style in [(-1, "k--"), (0, "k-"), (1, "k--")]:
    ax.plot(across, (score - b - w1 * across) / w2, style)
ax.scatter(*x[svm.support_].T, s=250, facecolors="none", edgecolors="black")
ax.set(aspect="equal", xlabel="first feature", ylabel="second feature")
ax.set_title("The widest street, with its support vectors ringed")
ax.get_legend().set_loc("lower left")
plt.show()

# %% [markdown]
# Those three hold the line in place, and the others have no say. Throw the others away, and we get
# the same line.

# %%
lean = LinearSVM(l2=0.01).fit(x[svm.support_], y[svm.support_])
print("weights", lean.coef_[0].round(1), "bias", lean.intercept_.round(1))

# %% [markdown]
# The margin is 1 divided by the length of the weight vector, so small weights mean a wide street.
# That is what `l2` is for: it adds a penalty for large weights to the loss. Raise it, and the SVM
# widens the street, even though more points then stand inside it.

# %%
wide = LinearSVM(l2=0.5).fit(x, y)
for model in svm, wide:
    margin = 1 / np.linalg.norm(model.coef_)
    print(f"l2 = {model.l2}: margin {margin:.2f}, {len(model.support_)} support vectors")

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
for scores in [2, 1.5, -1], [3, 1.5, -1], [6, 1.5, -1]:
    print(f"{scores}: hinge {hinge(scores, 0):.2f}, cross-entropy {cross_entropy(scores, 0):.2f}")

# %%
leads = np.linspace(-3, 4, 141)
_, ax = plt.subplots(layout="constrained")
ax.plot(leads, [hinge([lead, 0], 0) for lead in leads], "k-", label="hinge")
ax.plot(leads, [cross_entropy([lead, 0], 0) for lead in leads], "k--", label="softmax loss")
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
digit_svm = LinearSVM(l2=0.03).fit(train.x / 255, train.y)
logistic = LogisticRegression(l2=0.003).fit(train.x / 255, train.y)

# %%
svm_accuracy = digit_svm.score(test.x / 255, test.y)
logistic_accuracy = logistic.score(test.x / 255, test.y)
print(f"SVM: {svm_accuracy:.1%}\nlogistic regression: {logistic_accuracy:.1%}")

# %% [markdown]
# Hardly at all: both get about nine in ten.
#
# ## What the weights look like
#
# Each digit has one weight for each pixel, so we can fold its weights back into a picture. Ink on
# a red pixel raises that digit's score, and ink on a blue pixel lowers it.

# %%
_, (top, bottom) = plt.subplots(2, figsize=(9, 3.2), layout="constrained")
fn.plots.templates(digit_svm, ax=top).set_title(f"The SVM's weights{note}")
fn.plots.templates(logistic, ax=bottom).set_title(f"Logistic regression's weights{note}")
plt.show()

# %% [markdown]
# They are **templates**. A 0 wants a ring of ink with nothing in the middle, and a 1 wants ink
# just there. So a linear classifier compares a picture with ten templates, where nearest neighbours
# compared it with thousands of examples.
#
# But a template is pinned to its pixels. See what happens when we slide every test digit four
# pixels to the right, which you or I would barely notice.

# %%
slid = np.roll(test.x, 4, axis=2)
slid_accuracy = logistic.score(slid / 255, test.y)
print(f"after sliding: {slid_accuracy:.1%}")

# %% [markdown]
# It now gets more than half of them wrong. The fault lies less with the classifier than with what
# we feed it, and the next lesson feeds it something better.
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
