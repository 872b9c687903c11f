"""The exercises' checks."""

import jax.numpy as jnp
import numpy as np
import pytest

import fruitnet as fn
from fruitnet import course
from fruitnet.course import keys
from fruitnet.course.keys import answer_key, asked_in

TASKS = {name: each for lesson in answer_key().values() for name, each in lesson.items()}
EXERCISES = {name: each for name, each in TASKS.items() if isinstance(each, course.Exercise)}


def test_each_lesson_asks_its_own_exercises_some_in_code_and_some_on_ideas():
    assert len(TASKS) == sum(map(len, answer_key().values()))  # no name is used twice
    assert {lesson.name for lesson in course.lessons()} == set(answer_key())
    for lesson in course.lessons():
        asked = [TASKS[name] for name in asked_in(lesson.path.read_text("utf-8"))]
        assert asked == list(answer_key()[lesson.name].values())
        exercises = [each for each in asked if each.name in EXERCISES]
        assert any(each.cases for each in exercises)
        assert all(len(each.cases) >= 3 for each in exercises if each.cases)
        assert any(isinstance(each.answer, str) for each in exercises)
        assert lesson.name == "pictures" or any(isinstance(each, course.Goal) for each in asked)


@pytest.mark.parametrize("name", EXERCISES)
def test_a_check_accepts_the_solution_and_explains_each_typical_mistake(name):
    exercise, typed = EXERCISES[name], {"np": np, "fn": fn, "jnp": jnp}
    exec(exercise.solution, typed)
    assert exercise.mark(typed[name]) == ("right", exercise.why)
    assert exercise.mistakes
    for mistake, advice in exercise.mistakes.items():
        verdict = exercise.mark(mistake)
        assert verdict.outcome == "not yet" and verdict.advice.startswith(advice)
    for nonsense in None, "z", 123.456, [[1], [2, 3]], {}, np.nan, np.zeros(0), lambda *_: "?":
        assert exercise.mark(nonsense).outcome == "not yet"
    assert exercise.mark(...).outcome == "unanswered"


def test_a_right_answer_may_be_written_another_way():
    def by_loops(queries, known):
        return [[sum(abs(q - k)) for k in known] for q in queries]

    def in_place(z, d_a):
        d_a[z <= 0] = 0
        z[:] = 0
        return d_a

    answers = {"city_block": by_loops, "relu_backward": in_place, "confetti": " (A) "}
    answers |= {"halfway": np.float32(-3 / 4), "parameter_count": 51.0}
    for name, answer in [*answers.items()] * 2:
        assert EXERCISES[name].mark(answer).outcome == "right"


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("descend", lambda *_: ..., "Unanswered. Put your answer"),
        ("descend", lambda *_: None, "End it with return"),
        ("descend", lambda *_: 1 / 0, "It raised ZeroDivisionError"),
        ("descend", 0.95, "descend should be a function"),
        ("mean_colour", lambda p: p.mean(0), "shape (3,), but got the shape (4, 3)"),
        ("number_count", 18001, "Not yet. Write down"),
        ("number_count", "many", "expected a single number, but got a str"),
        ("confetti", 1, "one of the letters, in quotes"),
    ],
)
def test_a_check_says_what_is_wrong(name, answer, message, capsys):
    course.check(name, answer)
    assert message in capsys.readouterr().out


def test_an_unknown_exercise_is_an_error():
    with pytest.raises(ValueError, match="no exercise 'confeti'"):
        course.check("confeti", "a")


def test_drawn_fruit_follows_its_seed():
    first, again, other = (course.drawn_fruit(6, seed).x for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_wrong_function_is_shown_beside_the_right_result_but_a_number_is_not():
    double = course.Exercise(
        "double", lambda x: 2 * x, "Yes.", "Hm.", {}, [(np.zeros(2),), (np.ones(2),)]
    )
    assert str(double.mark(lambda x: x)).splitlines() == [
        *("Not yet. Hm.", "  Given:    [1., 1.]", "  Expected: [2., 2.]", "  Got:      [1., 1.]")
    ]
    assert str(course.Exercise("count", 51, "Yes.", "Hm.", {}).mark(50)) == "Not yet. Hm."


@pytest.mark.parametrize(
    "code",
    [
        "my_softmax = fn.softmax",
        "softmax = 1\ndef my_softmax(x): return fn.softmax(x)",
        "from scipy.special import softmax as s\nmy_softmax = lambda x: s(x, axis=-1)",
        "def helper(x): return fn.softmax(x)\ndef my_softmax(x): return helper(x)",
        "class Own:\n def softmax(_, x): return fn.softmax(x)\n"
        "def my_softmax(x): return Own().softmax(x)",
        "class Own:\n def run(_, x): return fn.softmax(x)\nmy_softmax = Own().run",
        "def my_softmax(x):\n import fruitnet as f\n def softmax(v): return f.softmax(v)\n"
        " return softmax(x)",
        "class Unused:\n def softmax(_): pass\n"
        "def my_softmax(x, library=fn): return library.softmax(x)",
    ],
)
def test_a_librarys_function_is_no_answer(code):
    typed = {"fn": fn}
    exec(code, typed)
    assert EXERCISES["my_softmax"].mark(typed["my_softmax"]).outcome == "not yet"


@pytest.mark.parametrize(
    "code",
    [
        "class Own:\n def softmax(_, x): return by_hand(x)\n"
        "def my_softmax(x): return Own().softmax(x)",
        "class Own:\n @staticmethod\n def softmax(x): return by_hand(x)\n"
        "def my_softmax(x): return Own.softmax(x)",
        "def my_softmax(x):\n class Own:\n  def softmax(_): return by_hand(x)\n"
        " return Own().softmax()",
    ],
)
def test_a_learners_own_method_may_share_a_librarys_name(code):
    exercise = EXERCISES["my_softmax"]
    typed = {"by_hand": exercise.answer}
    exec(code, typed)
    assert exercise.mark(typed["my_softmax"]).outcome == "right"


def test_a_check_loads_only_its_own_lessons_key():
    keys.shipped_key.cache_clear()
    course.check("number_count", ...)
    assert keys.shipped_key.cache_info().currsize == 1
    assert all(keys.task_named(name).name == name for name in TASKS)


def test_numbers_are_compared_by_their_own_size():
    def outcome(answer, given):
        return course.Exercise("number", answer, "", "", {}).mark(given).outcome

    assert outcome(1 / 3, 0.333) == "right"
    assert {outcome(1e-5, 0), outcome(1 / 3, 0.33), outcome(5000, 5001)} == {"not yet"}


def test_a_goal_shows_each_measure_beside_its_range():
    def measure(model):
        return [course.Measure("Output", model([1.0]).item(), at_least=2, at_most=3)]

    goal = course.Goal("big", "big = fn.Dense([[2]])", measure, "Yes.", "Hm.")
    assert goal.mark(fn.Dense([[2]])) == (
        "right",
        "Yes.\n  Output: 2 (goal: at least 2 and at most 3)",
    )
    for wrong in fn.Dense([[1]]), fn.Dense([[np.nan]]), fn.Dense(2, 1), 5:
        assert goal.mark(wrong).outcome == "not yet"
    assert goal.mark(...).outcome == "unanswered"


def test_a_lesson_can_be_run_with_its_solutions(tmp_path, capsys):
    course.run("pictures", solutions=True, data="bundled", out=tmp_path)
    assert capsys.readouterr().out.count("\nRight. ") == len(answer_key()["pictures"])
