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
plt.figure(figsize=(3, 3.5), layout="constrained")
plt.imshow(letter, cmap="gray")
plt.xticks([0, 1, 2])
plt.yticks([0, 1, 2, 3])
plt.xlabel("column")
plt.ylabel("row")
plt.title("Twelve pixels")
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
names = [drawings.classes[label] for label in drawings.y]
fn.plots.images(drawings.x, names)
plt.title("Ten drawings")
plt.show()

# %% [markdown]
# Take the banana that comes second. `banana[:, :, 0]` means every row, every column, and colour
# number 0, which is red. Such a slice is called a **channel**.

# %%
banana = drawings.x[1]
red = banana[:, :, 0]
green = banana[:, :, 1]
blue = banana[:, :, 2]

# %%
figure, axes = plt.subplots(1, 4, figsize=(9, 2.8), sharey=True, layout="constrained")
panels = [banana, red, green, blue]
titles = ["in colour", "red channel", "green channel", "blue channel"]
for number in range(4):
    axes[number].imshow(panels[number], cmap="gray", vmin=0, vmax=255)
    axes[number].set(title=titles[number], xlabel="column")
axes[0].set_ylabel("row")
plt.show()

# %% [markdown]
# The banana itself is bright in red and green, and dark in blue. That is what yellow is. The pale
# background is bright in all three.
#
# ## Features
#
# Even this tiny picture holds 3,072 numbers. It is easier to think about a few that sum it up,
# and we call those **features**. Let us try the average of a channel, scaled to run from 0 to 1.

# %%
picture_blue = blue.mean() / 255
print(f"blue in the whole picture: {picture_blue:.2f}")

# %% [markdown]
# That is a lot of blue for something yellow! Nine pixels in ten are background, so we have mostly
# measured that. The comparison `blue < 128` gives True or False for each pixel, and such a **mask**
# can pick out the fruit.

# %%
is_fruit = blue < 128
banana_blue = blue[is_fruit].mean() / 255
print(f"pixels that are fruit: {is_fruit.mean():.0%}")
print(f"blue in the banana alone: {banana_blue:.2f}")

# %% [markdown]
# ## A table of fruit
#
# We have the average colours of nearly 3,000 photographs of fruit. In the array `x`, each row is
# one photograph, and the two columns are its red and its blue. `y` holds the **labels**: 0 for an
# apple, 1 for a banana and 2 for grapes. Another mask leaves the grapes for later.

# %%
fruit, note = course.fruit()
x = fruit.x[fruit.y < 2]
y = fruit.y[fruit.y < 2]
print(x.shape)
print(x[0], "has the label", y[0])

# %% [markdown]
# ## A first classifier
#
# Two features make a point on a page. We draw every fruit, and a dashed line across them.

# %%
apples = x[y == 0]
bananas = x[y == 1]


def draw_fruit(level):
    plt.figure(layout="constrained")
    plt.scatter(apples[:, 0], apples[:, 1], s=7, color=fn.plots.class_colour(0), marker="o")
    plt.scatter(bananas[:, 0], bananas[:, 1], s=7, color=fn.plots.class_colour(1), marker="s")
    plt.axhline(level, color="black", linestyle="--")
    plt.legend(["apple", "banana", f"blue = {level:.2f}"], markerscale=2)
    plt.xlabel("red")
    plt.ylabel("blue")


# %%
draw_fruit(0.25)
plt.title(f"Apples and bananas{note}")
plt.show()

# %% [markdown]
# The bananas sit lower down, with less blue. That suggests a rule: below the dashed line, say
# "banana". Its **accuracy** is the share of the fruit that it gets right.


# %%
def accuracy_of_rule(level):
    says_banana = x[:, 1] < level
    is_banana = y == 1
    return np.mean(says_banana == is_banana)


print(f"our rule: {accuracy_of_rule(0.25):.1%}")

# %% [markdown]
# Is that good? Always compare a score with the laziest rule you can think of. Three quarters of
# these fruits are apples, so we would score 75% by saying "apple" with our eyes shut.

# %%
lazy_accuracy = np.mean(y == 0)
print(f'always "apple": {lazy_accuracy:.1%}')

# %% [markdown]
# Our rule does far better, with over 95%. But is 0.25 the best level? Here is a worse one. Try
# some others, and see whether you can beat our rule.


# %%
def try_level(level=0.3):
    draw_fruit(level)
    plt.title(f"Accuracy {accuracy_of_rule(level):.1%}{note}")
    plt.show()


course.sliders(try_level, level=(0.15, 0.4, 0.005))

# %% [markdown]
# No level gets them all, because some apples have less blue than some bananas. And a rule suits
# only data like that which it was made from. Our drawn banana is below the line, but so is our
# drawn apple, which has less blue than the apples in the table.

# %%
apple_pixels = drawings.x[0, :, :, 2]
apple_blue = apple_pixels[apple_pixels < 128].mean() / 255
print(f"blue in the drawn apple: {apple_blue:.2f}")

# %% [markdown]
# It was we who looked at the plot and chose the level. In the next lesson the computer will find
# its own numbers.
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
