# %% [markdown]
# # Backpropagation by hand
#
# Two layers can do what one cannot, but we had to set the second by hand. To train both, we need
# the slope of the loss for every weight, however deep inside it sits. `fn.gradient` has been
# finding slopes for us. Today we do its job ourselves, with nothing but NumPy.

# %%
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

# %% [markdown]
# ## The chain rule
#
# If one gear turns a second 3 times as fast, and the second turns a third 2 times as fast, then
# the first turns the third 6 times as fast. Slopes along a chain **multiply**.
#
# Try it on one neuron with the input 2 and the label 1. We go **forward** in small steps, and keep
# every result.


# %%
def sigmoid(z):
    return 1 / (1 + np.exp(-z))


w = 0.5
b = -1.0
z = w * 2 + b
a = sigmoid(z)
error = (a - 1) ** 2
print(f"z = {z}, a = {a}, error = {error}")

# %% [markdown]
# Now we go **backward**. Write `d_a` for the slope of the error with respect to `a`, and so on.
# Each line takes the slope so far, and multiplies it by the slope of one step. The sigmoid's own
# slope is a × (1 − a).

# %%
d_a = 2 * (a - 1)
d_z = d_a * a * (1 - a)
d_w = d_z * 2
print(f"d_a = {d_a}, d_z = {d_z}, d_w = {d_w}")

# %% [markdown]
# So raising w a little lowers the error by half as much. That is all there is to
# **backpropagation**: forward to get the values, then backward to get the slopes.
#
# ## A whole network
#
# Our network takes red and blue to four **hidden** neurons, and those to three outputs. We keep
# it in a dictionary. Its weights start small and random.


# %%
def new_net(hidden, outputs, seed=1):
    random = np.random.default_rng(seed)
    return {
        "w1": random.normal(0, 0.5, (hidden, 2)),
        "b1": np.zeros(hidden),
        "w2": random.normal(0, 0.5, (outputs, hidden)),
        "b2": np.zeros(outputs),
    }


start = new_net(hidden=4, outputs=3)

# %% [markdown]
# To draw it, we put the same numbers into a fruitnet model. The lines on the left are `w1`, and
# those on the right are `w2`. Values flow to the right, and slopes will flow back to the left.


# %%
def as_model(net):
    first = fn.Dense(net["w1"], net["b1"], fn.sigmoid)
    second = fn.Dense(net["w2"], net["b2"], fn.sigmoid)
    return fn.Chain(first, second)


# %%
fruit, note = course.fruit()
fn.plots.network(as_model(start), inputs=["red", "blue"], outputs=fruit.classes)
plt.title("The network before training")
plt.show()

# %% [markdown]
# As before, the features are standardised and the labels are one-hot. The forward pass handles all
# the fruit at once, a row for each. `.T` swaps a matrix's rows and columns, so that the shapes fit.

# %%
x = (fruit.x - fruit.x.mean(axis=0)) / fruit.x.std(axis=0)
y = np.eye(3)[fruit.y]


# %%
def forward(net, x):
    hidden = sigmoid(x @ net["w1"].T + net["b1"])
    output = sigmoid(hidden @ net["w2"].T + net["b2"])
    return hidden, output


def loss(net, x, y):
    _, output = forward(net, x)
    return np.mean((output - y) ** 2)


# %% [markdown]
# The backward pass is the one we did above, twice over. Three things are new:
#
# - A weight's slope is its neuron's `d_z` times the input that it carries, summed over the fruit.
# - A bias is a weight whose input is always 1.
# - A hidden neuron feeds all three outputs, so it collects blame from all three, through the same
#   weights that it spoke through.


# %%
def backward(net, x, y):
    hidden, output = forward(net, x)
    d_output = 2 * (output - y) / y.size
    d_z2 = d_output * output * (1 - output)
    d_hidden = d_z2 @ net["w2"]
    d_z1 = d_hidden * hidden * (1 - hidden)
    return {
        "w1": d_z1.T @ x,
        "b1": d_z1.sum(axis=0),
        "w2": d_z2.T @ hidden,
        "b2": d_z2.sum(axis=0),
    }


# %%
ours = backward(start, x, y)
print(ours["w1"])

# %% [markdown]
# ## Is it right?
#
# A wrong gradient raises no error. It just learns badly. So we check ours twice.
#
# The first check is the nudge from lesson 2, now made both ways for better accuracy. Its name is
# **finite differences**. `np.ndindex` visits every place in an array.


# %%
def by_nudging(net, name, nudge=0.00001):
    array = net[name]
    slopes = np.zeros(array.shape)
    for place in np.ndindex(array.shape):
        original = array[place]
        array[place] = original + nudge
        above = loss(net, x, y)
        array[place] = original - nudge
        below = loss(net, x, y)
        array[place] = original
        slopes[place] = (above - below) / (2 * nudge)
    return slopes


# %%
for name in start:
    gaps = np.abs(ours[name] - by_nudging(start, name))
    print(f"{name}: largest gap from nudging {gaps.max():.0e}")

# %% [markdown]
# A gap such as 1e-11 means 1 divided by 10¹¹. The second check is to ask `fn.gradient`. Its answer
# is shaped like the model, with a slope in the place of each weight.


# %%
def model_loss(model):
    return fn.mse(model(x), y)


slopes = fn.gradient(model_loss, as_model(start))[0]
theirs = {
    "w1": slopes[0].weight,
    "b1": slopes[0].bias,
    "w2": slopes[1].weight,
    "b2": slopes[1].bias,
}

# %%
for name in start:
    gaps = np.abs(ours[name] - theirs[name])
    print(f"{name}: largest gap from fn.gradient {gaps.max():.0e}")

# %% [markdown]
# All three agree to better than a millionth. Why not always nudge, then? Because nudging ran the
# network twice for each of its 27 numbers. Backpropagation got every slope from one trip forward
# and one back, and it would do the same for a million weights.
#
# ## Learning
#
# With a gradient we trust, training is the loop from lesson 2.


# %%
def train(net, x, y, rate, steps):
    for _ in range(steps):
        slopes = backward(net, x, y)
        for name in net:
            net[name] = net[name] - rate * slopes[name]


def accuracy(net, x, labels):
    _, output = forward(net, x)
    return np.mean(output.argmax(axis=1) == labels)


# %%
fruit_net = new_net(hidden=4, outputs=3)
train(fruit_net, x, y, rate=5, steps=2000)
fruit_accuracy = accuracy(fruit_net, x, fruit.y)
print(f"loss {loss(start, x, y):.3f} before, {loss(fruit_net, x, y):.3f} after")
print(f"named correctly: {fruit_accuracy:.1%}")

# %%
fn.plots.decision_boundaries(as_model(fruit_net), x, y, classes=fruit.classes)
plt.xlabel("red, standardised")
plt.ylabel("blue, standardised")
plt.title(f"Trained with NumPy alone: {fruit_accuracy:.1%}{note}")
plt.show()

# %% [markdown]
# It learns! But last time a single layer named about 98% of the fruit too, so this does not show
# that our hidden layer is any use. The rings are the real test, since one layer failed on them.

# %%
rings = fn.datasets.toy("rings")
ring_labels = np.eye(2)[rings.y]


# %%
def try_rings(hidden=4, steps=2000):
    net = new_net(hidden, outputs=2)
    train(net, rings.x, ring_labels, rate=5, steps=steps)
    fn.plots.decision_boundaries(as_model(net), rings.x, rings.y, classes=["inner", "outer"])
    plt.title(f"Trained with NumPy alone: {accuracy(net, rings.x, rings.y):.1%}")
    plt.show()


course.sliders(try_rings, hidden=(1, 8, 1), steps=(0, 3000, 100))

# %% [markdown]
# The network has built its own fence, and gets over 98% right. Try fewer steps, to watch the fence
# close. Then try fewer hidden neurons: how many does it take to surround something?
#
# You now know what happens inside `fn.gradient` and `fn.train`, so from here on we let them do the
# work.
#
# ## Exercises
#
# **1.** Let z = w × x and error = (z − y)². With w = 2, x = 3 and y = 4, what is the slope of
# the error with respect to w?

# %%
slope_of_w = ...
course.check("slope_of_w", slope_of_w)

# %% [markdown]
# **2.** Many networks use relu(z) = max(z, 0) in place of the sigmoid. Write its backward step.
# Given the array `z` and the slopes `d_a` for relu's outputs, return the slopes for `z`.


# %%
def relu_backward(z, d_a):
    return ...


course.check("relu_backward", relu_backward)

# %% [markdown]
# **3.** Suppose that we had started every weight and bias at the same value, 0.1. After training,
# the four hidden neurons would be…
#
# - (a) all alike, so no more use than one.
# - (b) all different, as before.
# - (c) still at 0.1.

# %%
equal_start = ...  # "a", "b" or "c"
course.check("equal_start", equal_start)

# %% [markdown]
# **4.** Write the backward step of the matrix product `out = left @ right`. Given the two matrices
# and the slopes `d_out`, return the pair `d_left, d_right`. Each has the shape of its own matrix.


# %%
def matmul_backward(left, right, d_out):
    return ...


course.check("matmul_backward", matmul_backward)

# %% [markdown]
# **5.** These points make two half moons, each reaching into the other's hollow.

# %%
moons = fn.datasets.toy("moons")
moon_labels = np.eye(2)[moons.y]

# %% [markdown]
# Make a dictionary of weights with `new_net`, and train it with our own NumPy code. It must get at
# least 97% right on 1,000 new points of the same pattern. The settings that suited the rings will
# not quite do.

# %%
moon_net = ...
course.check("moon_net", moon_net)
