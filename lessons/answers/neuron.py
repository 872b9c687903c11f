"""Answers and hints for the lesson neuron."""

from fruitnet.course import Exercise


def descend(weight, slope, rate):
    return weight - rate * slope


EXERCISES = [
    Exercise(
        "halfway",
        -0.75,
        why="σ(0) is 0.5, and w × x + b is 0 at x = −b / w. That is the neuron's dividing line.",
        hint="The sigmoid gives 0.5 when its input is 0. Solve −4x − 3 = 0.",
        mistakes={
            0.75: "Check the sign: put your x into −4x − 3, and see whether you get 0.",
            -0.875: "It is the sigmoid's output that should be 0.5. Its input should be 0.",
        },
    ),
    Exercise(
        "descend",
        descend,
        why="A positive slope means that the loss rises with the weight, so we go the other way.",
        hint="Move away from the old weight by rate × slope, in the direction that goes down.",
        mistakes={
            lambda w, s, r: w + r * s: "That climbs the hill. Step against the slope.",
            lambda w, s, r: w - s: "The direction is right. Now scale the step by the rate.",
            lambda w, s, r: -r * s: "That is the step. Add it to the old weight.",
        },
        cases=[(1.0, 0.5, 0.1), (-2.0, -3.0, 0.5)],
    ),
    Exercise(
        "far_start",
        "b",
        why="Nearly every output is stuck at 0 or 1, where the sigmoid is flat, so a nudge changes "
        "almost nothing. This is why networks start with small weights.",
        hint="Does the curve look any different at w = 99?",
        mistakes={
            "a": "A step depends on the slope, not the height. Is w = 99 much better than 100?",
            "c": "Descent steps against the slope. Ask how large that slope is.",
        },
    ),
]
