# %% [markdown]
# # One neuron, and how it learns
#
# Last time we told apples from bananas with a line that we placed by eye. That will not do when
# there are hundreds of features and no plot to look at. So now we build a rule with two knobs,
# turn them by hand, and then teach the computer to turn them for us.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

# %% [markdown]
# We use one feature, blue. It helps to **standardise** it: we subtract its mean and divide by its
# spread, so that 0 is ordinary and −2 is very low. The label `y` is 1 for a banana, else 0.

# %%
fruit, note = course.fruit()
blue = fruit.x[fruit.y < 2, 1]
x = (blue - blue.mean()) / blue.std()
y = fruit.y[fruit.y < 2]

# %% [markdown]
# ## The neuron
#
# A yes or no hides how sure we are. The **sigmoid** function, σ(z) = 1 / (1 + exp(−z)), gives a
# softer answer: near 0 when z is very negative, near 1 when it is large, and 0.5 in the middle.

# %%
for z in [-5, -1, 0, 1, 5]:
    print(f"sigmoid({z:2}) = {fn.sigmoid(z):.2f}")

# %% [markdown]
# A **neuron** multiplies its input by a **weight** w, adds a **bias** b, and takes the sigmoid.
# We will read its output as "how much this looks like a banana".


# %%
def neuron(w, b, x):
    return fn.sigmoid(w * x + b)


# %% [markdown]
# People draw a neuron as a circle, with a line for each weight. fruitnet's name for it is `Dense`,
# which the next lesson explains. This one has w = −4 and b = −3.

# %%
example = fn.Dense([[-4]], [-3], fn.sigmoid)
fn.plots.network(example, inputs=["blue"], outputs=["banana?"])
plt.title("One neuron")
plt.show()

# %% [markdown]
# ## The loss
#
# Which w and b are best? We need to put a number on how well they fit. We take the gap between
# each output and its label, square it, and average. This **loss** is the mean squared error, and
# lower is better.


# %%
def loss(w, b):
    gaps = neuron(w, b, x) - y
    return (gaps**2).mean()


# %%
guesses = [(1, 0), (-2, 0), (-4, -3)]
for w, b in guesses:
    print(f"w = {w:2}, b = {b:2}: loss {loss(w, b):.3f}")

# %% [markdown]
# ## Fitting it by hand
#
# The curve below is the neuron's output, and it should pass close to the fruit. The weight sets
# its direction and steepness, and the bias slides it sideways. Try some values of your own. Can
# you beat all three guesses?


# %%
def try_neuron(w=-2.0, b=0.0):
    across = np.linspace(-2.5, 2.5, 200)
    plt.figure(layout="constrained")
    plt.scatter(x[y == 0], y[y == 0], color=fn.plots.class_colour(0), marker="o", label="apple")
    plt.scatter(x[y == 1], y[y == 1], color=fn.plots.class_colour(1), marker="s", label="banana")
    plt.plot(across, neuron(w, b, across), color="black", label="neuron")
    plt.xlabel("blue, standardised")
    plt.ylabel("output")
    plt.title(f"w = {w:g}, b = {b:g}: loss {loss(w, b):.3f}{note}")
    plt.legend(loc="center right")
    plt.show()


course.sliders(try_neuron, w=(-10, 10, 0.5), b=(-10, 10, 0.5))

# %% [markdown]
# Every pair (w, b) has a loss, so we can picture a landscape, with the loss as its height. With
# only two knobs we can afford to survey it, at 41 values of each.

# %%
weights = np.linspace(-12, 4, 41)
biases = np.linspace(-10, 4, 41)
heights = np.zeros((41, 41))
for row in range(41):
    for column in range(41):
        heights[row, column] = loss(weights[column], biases[row])
print(f"{heights.size:,} places surveyed; the lowest loss is {heights.min():.3f}")

# %% [markdown]
# ## Walking downhill
#
# With ten knobs, the same survey would take 41¹⁰ tries. We need a better way. Imagine standing on
# this landscape in fog: you cannot see the valley, but you can feel the slope under your feet.
# To measure it, nudge one knob a little and see how much the loss changes.

# %%
nudge = 0.01
felt_w = (loss(1 + nudge, 0) - loss(1, 0)) / nudge
felt_b = (loss(1, 0 + nudge) - loss(1, 0)) / nudge
print(f"slope along w: {felt_w:.3f}, along b: {felt_b:.3f}")

# %% [markdown]
# The slopes along all the knobs make up the **gradient**. `fn.gradient` works it out exactly,
# with no nudging; lesson 4 shows how.

# %%
exact_w, exact_b = fn.gradient(loss, 1.0, 0.0)
print(f"slope along w: {exact_w:.3f}, along b: {exact_b:.3f}")

# %% [markdown]
# Both slopes are positive, so making w and b smaller will lower the loss. **Gradient descent**
# takes a step against the slope, feels the ground again, and repeats. The **learning rate** sets
# the size of the steps. We start from our worst guess, and note every place that we visit.


# %%
def walk(loss, rate, steps):
    w = 1.0
    b = 0.0
    path = [(w, b)]
    for _ in range(steps):
        slope_w, slope_b = fn.gradient(loss, w, b)
        w = w - rate * slope_w
        b = b - rate * slope_b
        path.append((w, b))
    return np.array(path)


# %%
path = walk(loss, rate=5, steps=300)
w, b = path[-1]
print(f"w = {w:.2f}, b = {b:.2f}: loss {loss(w, b):.3f}")

# %% [markdown]
# That is lower than any of our three guesses. Let us see the walk on the landscape.


# %%
def try_rate(rate=5):
    path = walk(loss, rate, steps=300)
    w, b = path[-1]
    plt.figure(layout="constrained")
    plt.contourf(weights, biases, heights, 20, cmap="Greys")
    plt.colorbar(label="loss")
    plt.plot(path[:, 0], path[:, 1], ".-", color="crimson")
    plt.plot(path[0, 0], path[0, 1], "o", color="crimson", markerfacecolor="white")
    plt.xlabel("weight w")
    plt.ylabel("bias b")
    plt.title(f"From the white dot to a loss of {loss(w, b):.3f}{note}")
    plt.show()


course.sliders(try_rate, rate=[0.05, 0.5, 5, 50, 500])

# %% [markdown]
# The steps are long where the ground is steep, and short on the valley floor. Try other rates. At
# 0.05 the walk is still on the hillside when it stops, and at 500 its first step leaves the map.
#
# Let us call a fruit a banana when the output is above 0.5.

# %%
says_banana = neuron(w, b, x) > 0.5
accuracy = np.mean(says_banana == y)
print(f"accuracy: {accuracy:.1%}")

# %% [markdown]
# That is within a point of the line that we placed by eye, and no wonder: this neuron also just
# compares blue with a level. What is new is that nobody had to look at a plot. Every network in
# this course learns in this way, with a model, a loss and a walk downhill.
#
# ## Exercises
#
# **1.** A neuron has w = −4 and b = −3. At which x is its output exactly 0.5?

# %%
halfway = ...
course.check("halfway", halfway)

# %% [markdown]
# **2.** Write one step of gradient descent. Given a weight, the slope of the loss there, and the
# learning rate, return the new weight.


# %%
def descend(weight, slope, rate):
    return ...


course.check("descend", descend)

# %% [markdown]
# **3.** We start the walk again from w = 100 and b = 0, a steep curve that faces the wrong way.
# What do the first steps do? Think first, and then try it.
#
# - (a) They are huge, since the loss is large.
# - (b) They hardly move, since the ground there is high but flat.
# - (c) They go uphill.

# %%
far_start = ...  # "a", "b" or "c"
course.check("far_start", far_start)

# %% [markdown]
# **4.** Train a neuron of your own, to tell grapes from the other fruit. Here is the blue of every
# second fruit, standardised, with the label 1 for grapes.

# %%
practice = fruit[::2]
practice_blue = practice.x[:, 1]
grape_x = (practice_blue - practice_blue.mean()) / practice_blue.std()
grape_y = np.where(practice.y == 2, 1, 0)

# %% [markdown]
# Set `grape_knobs` to your neuron's pair (w, b). The check tries it on the other half of the fruit,
# where it must reach an accuracy of at least 99% and a loss of at most 0.01.

# %%
grape_knobs = ...
course.check("grape_knobs", grape_knobs)
