# %% [markdown]
# # Sequences: memory and attention
#
# Every model so far has taken a fixed set of numbers, such as two colours or 784 pixels. A text
# can be of any length, and its meaning lies in the order of its words. Today we teach a network
# the task that language models learn from: to guess the next word.

# %%
import random

import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np

import fruitnet as fn
from fruitnet import course

fn.seed(1)
random.seed(1)

# %% [markdown]
# ## Stories
#
# We make up our own text, in a language of 13 words. A story tells a few facts, and then begins
# to repeat one. Which word comes next? (`fickle` is for an exercise.)

# %%
fruits = ["figs", "plums", "pears", "limes", "dates", "grapes"]
names = ["Ann", "Bob", "Cho", "Dev", "Eve", "Flo"]
words = fruits + names
words.append("likes")


def tell_story(facts, fickle=False):
    people = random.sample(names, facts)
    if fickle:
        people = random.choices(names, k=facts)  # a name may come up again
    liked = random.sample(fruits, facts)
    story = ""
    favourite = {}
    for person, fruit in zip(people, liked, strict=True):
        story += f"{person} likes {fruit} "
        favourite[person] = fruit
    asked = random.choice(people)
    return story + f"{asked} likes", favourite[asked]


# %%
for _ in range(3):
    story, answer = tell_story(facts=2)
    print(f"{story} … {answer}")

# %% [markdown]
# A network needs numbers, so we swap each word for its place in our list, which is its **token**.


# %%
def tokens_of(story):
    return np.array([words.index(word) for word in story.split()])


print(tokens_of("Ann likes figs Bob likes plums Ann likes"))


# %%
def stories(count, facts, fickle=False):
    rows = []
    answers = []
    for _ in range(count):
        story, answer = tell_story(facts, fickle)
        rows.append(tokens_of(story))
        answers.append(fruits.index(answer))
    return fn.datasets.Dataset(np.array(rows), np.array(answers), fruits)


short = stories(4000, facts=2)
new_short = stories(500, facts=2)

# %% [markdown]
# There are only 1,800 different stories of two facts, so most of the fresh ones will have come up
# in training. These stories are an easy test: even learning by heart would do.
#
# ## A bag of words
#
# We begin with the simplest thing that might work. An **embedding** is a table that gives each
# token a few numbers, which are learnt like any other weights. Averaging them over the story gives
# a fixed set of numbers again, and we know what to do with those.


# %%
def average(steps):  # its shape is (stories, words, numbers)
    return steps.mean(axis=1)


bag = fn.Chain(fn.Embedding(len(words), 16), average, fn.Dense(16, 32, fn.relu), fn.Dense(32, 6))

# %% [markdown]
# Choosing among six fruits is classification. All of today's models get the same training.


# %%
def loss(model, x, y):
    return fn.logitcrossentropy(model(x), y)


def fit(model, data, epochs=8):
    answers = fn.onehotbatch(data.y, range(6))
    batches = fn.DataLoader((data.x, answers), batchsize=50, shuffle=True)
    return fn.train(loss, model, batches, fn.Adam(0.01), epochs=epochs)


# %%
fit(bag, short)
bag_short = fn.accuracy(bag(new_short.x), new_short.y)
print(f"a bag of words, two facts: {bag_short:.0%}")

# %% [markdown]
# It gets about half. That beats one in six, because it has learnt to pick a fruit that the story
# mentions. But no amount of training will tell it which. These two stories have different
# answers, and exactly the same words.

# %%
one = tokens_of("Ann likes figs Bob likes plums Ann likes")
other = tokens_of("Ann likes plums Bob likes figs Ann likes")
pair = np.array([one, other])
for chances in fn.softmax(bag(pair)):
    print(f"figs {chances[0]:.0%}, plums {chances[1]:.0%}")

# %% [markdown]
# ## A network with a memory
#
# A **recurrent network**, or RNN, reads one word at a time. It keeps a **state**, some numbers
# that sum up what it has read, and at each word it makes a new state from the old one:
#
# new state = tanh(w_input × input + w_state × old state)
#
# The function tanh is an S-shaped curve from −1 to 1. The same weights serve at every step, so
# the text can be of any length. Drawn once for each word, the network is said to be **unrolled**.


# %%
def draw_box(ax, place, text, colour):
    box = {"boxstyle": "round,pad=0.5", "facecolor": colour}
    ax.text(place[0], place[1], text, ha="center", va="center", bbox=box)


def draw_arrow(ax, start, end, colour):
    arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 24, "shrinkB": 24}
    ax.annotate("", end, start, arrowprops=arrow)


# %%
_, ax = plt.subplots(figsize=(10.5, 3.2), layout="constrained")
draw_box(ax, (-1, 1), "zeros", "white")
for step, token in enumerate(one):
    draw_box(ax, (step, 0), words[token], "0.9")
    draw_box(ax, (step, 1), f"state {step + 1}", "mistyrose")
    draw_arrow(ax, (step, -0.1), (step, 1.1), "black")
    draw_arrow(ax, (step - 1, 1), (step, 1), "crimson")
draw_box(ax, (7, 2), "figs?", "white")
draw_arrow(ax, (7, 0.9), (7, 2.1), "0.5")
ax.set(xlim=(-1.5, 7.5), ylim=(-0.4, 2.4))
ax.set_title("An RNN, unrolled: every black arrow is w_input, and every red one is w_state")
ax.set_axis_off()
plt.show()

# %% [markdown]
# Try it with a state of one number, w_input = 1 and w_state = 0.5. We feed it a 1 and a 0, in
# both orders. Their average is the same either way, but the last state is not.

# %%
for inputs in [[1, 0], [0, 1]]:
    first = np.tanh(inputs[0] + 0.5 * 0)
    second = np.tanh(inputs[1] + 0.5 * first)
    print(f"inputs {inputs}: the state is {first:.2f}, and then {second:.2f}")

# %% [markdown]
# `fn.RNN` does this with matrices for weights, and gives its state after every word. Ours has a
# state of 32 numbers, and we guess from the last one.


# %%
def last(states):
    return states[:, -1]


def new_rnn():
    return fn.Chain(fn.Embedding(len(words), 16), fn.RNN(16, 32), last, fn.Dense(32, 6))


# %%
rnn = new_rnn()
fit(rnn, short)
rnn_short = fn.accuracy(rnn(new_short.x), new_short.y)
print(f"an RNN, two facts: {rnn_short:.0%}")

# %% [markdown]
# Over 70%, which no bag could reach. Now we lengthen the stories to five facts. There are over
# two million of these, so learning by heart is no use.

# %%
long = stories(4000, facts=5)
new_long = stories(500, facts=5)
strained = new_rnn()
rnn_history = fit(strained, long)
rnn_long = fn.accuracy(strained(new_long.x), new_long.y)
print(f"an RNN, five facts: {rnn_long:.0%}")

# %% [markdown]
# It gets less than half. The question comes last, so the network has to carry every fact in its
# state, which is rewritten at every word. `fn.GRU` and `fn.LSTM` have learnt gates that protect
# the state, but they too must carry it all. You would not memorise the story. You would look back.
#
# ## Attention
#
# Looking something up takes three things. The **query** says what we want. Each place has a
# **key**, which says what it is about, and a **value**, which is what it has to tell.
#
# A place's score is the **dot product** of its key and the query: we multiply them number by
# number, and add up. It is large when the two point the same way. Softmax turns the scores into
# weights that add up to 1, and the output is the values, blended by those weights. A blend changes
# smoothly, so it has slopes and can be trained, as picking a single place could not.


# %%
def attend(query, keys, values):
    scores = keys @ query
    weights = np.exp(scores) / np.exp(scores).sum()
    return weights @ values, weights


# %% [markdown]
# Here are three places. The query (2, 0) gives them the scores 2, 0 and −2.

# %%
keys = np.array([[1, 0], [0, 1], [-1, 0]])
values = np.array([10, 20, 30])


def look_up(first=2, second=0):
    output, weights = attend(np.array([first, second]), keys, values)
    print(f"weights {weights.round(2)}, output {output:.1f}")


course.sliders(look_up, first=(-6, 6), second=(-6, 6))

# %% [markdown]
# The output is mostly the first value. Try other queries. Which fetches the 30? Which gives the
# plain average, as the bag did?
#
# Now we let the network do this. Its states are the values. One dense layer makes a key from each
# state, and another makes the query from the last. Dividing by the square root of the width keeps
# the scores modest, so that the softmax does not start out stuck on one word.
#
# A layer of our own is a class built on `fn.Layer`. `__init__` makes its parts, and `__call__` is
# what happens when we call it. `jnp` is JAX's copy of NumPy, in which slopes can be taken.


# %%
class LookBack(fn.Layer):
    def __init__(self, width):
        self.to_query = fn.Dense(width, width)
        self.to_key = fn.Dense(width, width)

    def weights(self, states):
        query = self.to_query(states[:, -1])
        keys = self.to_key(states)
        scores = (keys * query[:, None, :]).sum(axis=2)  # a dot product for each word
        return fn.softmax(scores / jnp.sqrt(keys.shape[2]))

    def __call__(self, states):
        weights = self.weights(states)
        return (weights[:, :, None] * states).sum(axis=1)


# %% [markdown]
# The model is the one that has just failed, with `LookBack` in the place of `last`.

# %%
reader = fn.Chain(fn.Embedding(len(words), 16), fn.RNN(16, 32), LookBack(32), fn.Dense(32, 6))
reader_history = fit(reader, long)
reader_long = fn.accuracy(reader(new_long.x), new_long.y)
print(f"an RNN with attention, five facts: {reader_long:.0%}")

# %%
_, ax = plt.subplots(layout="constrained")
ax.plot(rnn_history.losses, color="0.5", label="the last state")
ax.plot(reader_history.losses, color="crimson", label="attention")
ax.set(xlabel="step", ylabel="loss", title="Learning stories of five facts")
ax.legend(title="An RNN that guesses from")
plt.show()

# %% [markdown]
# Over 95%, from the same stories and the same number of steps.
#
# ## Where does it look?
#
# We tell it one story, ask about each person in turn, and draw the weights.

# %%
told = "Dev likes plums Ann likes dates Flo likes figs Bob likes limes Eve likes pears"
people = told.split()[::3]
questions = np.array([tokens_of(f"{told} {person} likes") for person in people])
states = reader[:2](questions)  # the first two layers alone
attention = reader[2].weights(states)
print(fn.onecold(reader(questions), fruits))

# %%
figure, ax = plt.subplots(figsize=(10, 3.6), layout="constrained")
figure.colorbar(ax.imshow(attention, cmap="Reds", vmin=0, vmax=1), label="weight", shrink=0.7)
ax.set_xticks(range(17), f"{told} (name) likes".split(), rotation=45)
ax.set_yticks(range(5), [f"{person} likes …" for person in people])
ax.set(xlabel="word of the story", ylabel="question", title="Where the network looks")
plt.show()

# %% [markdown]
# Each question looks hardest at the fruit that answers it. We never said where to look; we only
# marked the guesses. The RNN's job is now easy, as it need only carry a name for two words, so
# that a fruit's key can say whose it is. (With another seed it may settle on other words, since
# a state also carries the words just before it.)
#
# A **transformer** goes further, and drops the RNN. Every word makes a query of its own, and each
# embedding is told its position. `fn.MultiHeadAttention` is that layer, and a large language model
# is a deep stack of such layers and dense ones.
#
# ## Exercises
#
# **1.** Write an RNN whose state is one number, which starts at 0. Given a list of inputs, of any
# length, and the two weights, return the last state.


# %%
def last_state(inputs, w_input, w_state):
    return ...


course.check("last_state", last_state)

# %% [markdown]
# **2.** When every word has a query, the scores form a square: `scores[i, j]` is for word i
# looking at word j. A word may look at itself and at earlier words, but a look ahead would be
# cheating. Return the square of weights, in which each row adds up to 1.


# %%
def causal_weights(scores):
    return ...


course.check("causal_weights", causal_weights)

# %% [markdown]
# **3.** We shuffle the places that `attend` is given, keeping each key with its value. What
# happens to the output?
#
# - (a) It stays the same.
# - (b) Its numbers are shuffled too.
# - (c) It leans towards whichever value now comes last.

# %%
shuffled_pairs = ...  # "a", "b" or "c"
course.check("shuffled_pairs", shuffled_pairs)

# %% [markdown]
# **4.** People change their minds. With `fickle=True`, a story may speak of someone twice, and
# then the latest fact counts. Build and train a model that gets 90% right, on new stories of five
# facts in which the person asked about has changed their mind. Does `reader` manage it?

# %%
up_to_date = ...
course.check("up_to_date", up_to_date)
