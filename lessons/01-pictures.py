# %% [markdown]
# # Pictures are arrays
#
# You can tell an apple from a banana at a glance. This course is about teaching a computer to do
# the same, from examples. All you need to begin is a little Python.
#
# A computer has only numbers to go on, so our first job is to see a picture the way it does.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

# %% [markdown]
# ## A picture you can read
#
# An **array** is a grid of numbers. Let 0 stand for black and 255 for white. Can you see the
# letter in this one before we draw it?

# %%
letter = np.array([[255, 255, 255], [0, 255, 0], [0, 255, 0], [0, 128, 0]])
print(letter)
print("shape:", letter.shape)

# %%
_, ax = plt.subplots(figsize=(3, 3.5), layout="constrained")
ax.imshow(letter, cmap="gray")
ax.set(xlabel="column", ylabel="row", xticks=range(3), yticks=range(4), title="Twelve pixels")
plt.show()

# %% [markdown]
# The **shape** says that there are 4 rows and 3 columns. Both are counted from 0, starting at the
# top left, so the grey pixel is `letter[3, 1]`.
#
# ## Colour
#
# A colour picture has three numbers at each pixel: how much red, green and blue light it gives
# off. Here are some small drawings of fruit, stacked in one array.

# %%
drawings = course.drawn_fruit(10, seed=2)
print(drawings.x.shape, "means: pictures, rows, columns, colours")

# %%
ax = fn.plots.images(drawings.x, [drawings.classes[label] for label in drawings.y])
ax.set_title("Ten drawings")
plt.show()

# %% [markdown]
# Take the banana that comes second. `banana[:, :, 0]` means every row, every column, and colour
# number 0, which is red. Such a slice is called a **channel**.

# %%
banana = drawings.x[1]
channels = [banana[:, :, 0], banana[:, :, 1], banana[:, :, 2]]

# %%
_, axes = plt.subplots(1, 4, figsize=(9, 2.8), sharey=True, layout="constrained")
names = ["in colour", "red channel", "green channel", "blue channel"]
for ax, picture, name in zip(axes, [banana, *channels], names, strict=True):
    ax.imshow(picture, cmap="gray", vmin=0, vmax=255)
    ax.set(title=name, xlabel="column")
axes[0].set_ylabel("row")
plt.show()

# %% [markdown]
# The banana is bright in red and green, and dark in blue. That is what yellow is.
#
# ## Features
#
# Even this tiny picture holds 3,072 numbers. It is easier to think about a few that sum it up,
# and we call those **features**. The average of each channel, scaled to run from 0 to 1, is a
# good start.

# %%
averages = [channel.mean() / 255 for channel in channels]
print("red {:.2f}, green {:.2f}, blue {:.2f}".format(*averages))

# %% [markdown]
# The same has been done for nearly 3,000 photographs of fruit. In the array `x`, each row is one
# photograph, and the two columns are its average red and blue. `y` holds the **labels**: 0 for an
# apple, 1 for a banana and 2 for grapes. We leave the grapes for later.

# %%
fruit, note = course.fruit()
two = fruit[fruit.y < 2]
x, y = two.x, two.y
print(x[:3], y[:3], x.shape, sep="\n")

# %% [markdown]
# Two features make a point on a page. `x[y == 1]` picks out the rows whose label is 1.

# %%
_, ax = plt.subplots(layout="constrained")
for label, marker in enumerate("os"):
    colour = fn.plots.class_colour(label)
    ax.scatter(*x[y == label].T, s=7, color=colour, marker=marker, label=fruit.classes[label])
ax.axhline(0.25, color="black", linestyle="--", label="blue = 0.25")
ax.set(xlabel="red", ylabel="blue", title=f"Apples and bananas{note}")
ax.legend(markerscale=2)
plt.show()

# %% [markdown]
# ## A first classifier
#
# The bananas sit lower down, with less blue. That suggests a rule: below the dashed line, say
# "banana". Its **accuracy** is the share of the fruit that it gets right.

# %%
says_banana = x[:, 1] < 0.25
rule_accuracy = np.mean(says_banana == (y == 1))
print(f"our rule: {rule_accuracy:.1%}")

# %% [markdown]
# Is that good? Always compare a score with the laziest rule you can think of. Three quarters of
# these fruits are apples, so we would score 75% by saying "apple" with our eyes shut.

# %%
lazy_accuracy = np.mean(y == 0)
print(f'always "apple": {lazy_accuracy:.1%}')

# %% [markdown]
# Our rule does far better, with over 95%. But it was we who looked at the plot and chose 0.25.
# In the next lesson the computer will find its own numbers.
#
# ## Exercises
#
# Replace each `...` with your answer and run the cell. The check tells you how you did.
#
# **1.** How many numbers are there in a stack of 10 colour pictures, each 20 by 30 pixels?

# %%
number_count = ...
course.check("number_count", number_count)

# %% [markdown]
# **2.** Write a function that gives a colour picture's average red, green and blue, as three
# numbers from 0 to 1. It may help to know that `mean` takes an argument called `axis`.


# %%
def mean_colour(picture):
    return ...


course.check("mean_colour", mean_colour)

# %% [markdown]
# **3.** We shuffle a picture's pixels, until it looks like confetti. What happens to its
# average red and blue?
#
# - (a) They do not change.
# - (b) They both move towards 0.5.
# - (c) They change at random.

# %%
confetti = ...  # "a", "b" or "c"
course.check("confetti", confetti)
