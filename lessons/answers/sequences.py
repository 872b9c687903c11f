"""Answers and hints for the lesson sequences."""

import numpy as np

from fruitnet.course import Exercise, Goal, Measure

# The lesson's tokens: six fruits, six names, and then the word "likes".
CHOICES = 6
FIRST_NAME = 6
LIKES = 12


def last_state(inputs, w_input, w_state):
    state = 0.0
    for value in inputs:
        state = np.tanh(w_input * value + w_state * state)
    return state


def without_memory(inputs, w_input, w_state):
    return np.tanh(w_input * inputs[-1])


def without_tanh(inputs, w_input, w_state):
    return sum(w_input * value * w_state**age for age, value in enumerate(inputs[::-1]))


def causal_weights(scores):
    is_allowed = np.tril(np.ones_like(scores))
    raised = np.exp(scores) * is_allowed
    return raised / raised.sum(axis=1, keepdims=True)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


UP_TO_DATE = """
up_to_date = fn.Chain(fn.Embedding(len(words), 16), fn.RNN(16, 32), LookBack(32), fn.Dense(32, 6))
fit(up_to_date, stories(4000, facts=5, fickle=True), epochs=16)
"""


def fickle_stories(count):
    """Stories of five facts, in which the person who is asked about has changed their mind."""
    random = np.random.default_rng(412)
    rows, answers = [], []
    while len(rows) < count:
        people = FIRST_NAME + random.integers(CHOICES, size=5)
        fruits = random.permutation(CHOICES)[:5]
        asked = random.choice(people)
        liked = fruits[people == asked]
        if len(liked) > 1:
            facts = np.column_stack([people, np.full(5, LIKES), fruits])
            rows.append([*facts.ravel(), asked, LIKES])
            answers.append(liked[-1])
    return np.array(rows), np.array(answers)


def on_changes_of_mind(model):
    tokens, answers = fickle_stories(500)
    accuracy = np.mean(np.argmax(model(tokens), axis=1) == answers)
    return [Measure("Accuracy after a change of mind", accuracy, at_least=0.9, form=".1%")]


EXERCISES = [
    Exercise(
        "last_state",
        last_state,
        why="That loop is all that fn.RNN does, with a matrix in the place of each weight.",
        hint="Keep the state in a variable, and replace it once for each input, from first to "
        "last. The diagram shows what each new state is made from.",
        mistakes={
            without_memory: "That depends on the last input alone. Carry the state along.",
            without_tanh: "Nothing keeps your state between −1 and 1. What is missing?",
            lambda x, a, b: last_state(x, b, a): "The two weights have changed places.",
        },
        cases=[([1.0], 0.5, 2.0), ([1.0, 0.0], 1.0, 0.5), ([2.0, -1.0, 0.5, 3.0], 0.3, -1.2)],
        without=("RNN", "RNNCell"),
    ),
    Exercise(
        "causal_weights",
        causal_weights,
        why="This is a causal mask. With it, a transformer practises guessing every word of a "
        "text at once, and never sees the word that it is to guess.",
        hint="Take one row at a time. Which scores may it use, and what must its weights add up "
        "to?",
        mistakes={
            softmax: "The first word is still looking at the words after it.",
            lambda s: np.tril(softmax(s)): "The zeros are right. Now add up each row.",
            lambda s: softmax(np.tril(s)): "A score of 0 still earns some weight, as exp(0) is 1.",
        },
        cases=[
            (np.zeros((2, 2)),),
            (np.array([[1.0, 5.0], [0.0, 2.0]]),),
            (np.array([[0.5, 1.0, -1.0], [2.0, -1.0, 3.0], [0.0, 1.0, -2.0]]),),
        ],
        without=("make_causal_mask", "dot_product_attention", "dot_product_attention_scores"),
    ),
    Exercise(
        "shuffled_pairs",
        "a",
        why="Each weight moves with its value, and a sum does not care about order. Attention is "
        "a weighted bag. Order has to be put into the keys and values, which our RNN did.",
        hint="Call attend with the rows of keys and values both reversed.",
        mistakes={
            "b": "The weights are shuffled, but the output is a single blend. Does it change?",
            "c": "Does a key's score depend on where in the list it stands?",
        },
    ),
    Goal(
        "up_to_date",
        UP_TO_DATE,
        on_changes_of_mind,
        why="Nobody gave it the rule that the latest fact counts. It found that in the stories.",
        hint="A model learns only what its stories call for, so look at what yours was trained "
        "on. If those are right, plot its losses, and ask whether it had finished learning.",
    ),
]
