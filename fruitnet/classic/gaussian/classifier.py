"""The Gaussian process classifier."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..._util.advice import advised
from ..._util.checks import check_choice, check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.classes import stratified_order
from ..._util.registry import savable
from ..base import Classifier, Seed, draw_seed
from ..inputs import MatrixLike
from ..saving import Learnt
from ..scaling import centre_and_spread
from ..threads import threads_for
from .cholesky import Factors
from .conjugate import Products
from .kernels import BY_DISTANCE, KERNELS, Kernel
from .laplace import find_mode
from .sampling import mean_softmax
from .solvers import (
    SOLVERS,
    StepSolver,
    check_room_for_factors,
    choose_solver,
    most_rows_factorised,
)

_MOST_DRAWS = 10**6  # the scores are float32, so more draws add no digit, and only take memory


@savable
class GPClassifier(Classifier):
    """A Gaussian process for each class, joined by a softmax, in Laplace's approximation.

    Memory grows with the square of the number of rows. The kernel's settings are not tuned;
    compare them by `log_marginal_likelihood_`, or by cross-validation.

    Args:
        kernel: amplitude² times "rbf", exp(−d²/2); "rational_quadratic", (1 + d²/2α)^−α;
            "linear", 1 + a·b; or "polynomial", (1 + a·b)^degree. Points a and b are measured in
            length scales, and d is the distance between them.
        amplitude: The prior standard deviation of the scores.
        length_scale: In the features' units. By default they are centred and scaled first, so
            their units do not matter.
        alpha: The rational quadratic's α.
        degree: The polynomial's degree.
        tol: Newton's method stops when the log marginal likelihood moves by less than this.
        n_samples: How many draws of the scores are averaged for each probability.
        solver: "cholesky", "cg" for conjugate gradients, or "auto" to choose by size.
        max_points: Learn from at most this many rows, drawn from each class in proportion.
        random_state: Seeds those rows and the draws. By default it follows `fn.seed`.

    >>> model = GPClassifier().fit([[0], [1], [5], [6], [10], [11]], list("aabbcc"))
    >>> model.predict([[0.5], [5.5], [12]]).tolist()
    ['a', 'b', 'c']
    """

    learnt: ClassVar[Learnt] = {
        "classes_": None,
        "centre_": ("features",),
        "length_scale_": ("features",),
        "kernel_": None,
        "points_": ("points", "features"),
        "weights_": ("points", "classes"),
        "latent_": ("points", "classes"),
        "seed_": None,
        "solver_": None,
        "n_iter_": None,
        "log_marginal_likelihood_": None,
    }
    caches = ("_factors",)
    _factors: Factors

    @advised
    def __init__(
        self,
        kernel: str = "rbf",
        *,
        amplitude: float = 5.0,
        length_scale: float | None = None,
        alpha: float = 1.0,
        degree: int = 3,
        tol: float = 1e-6,
        n_samples: int = 1000,
        solver: str = "auto",
        max_points: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.amplitude = amplitude
        self.length_scale = length_scale
        self.alpha = alpha
        self.degree = degree
        self.tol = tol
        self.n_samples = n_samples
        self.solver = solver
        self.max_points = max_points
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Learn from samples, a table or a stack of images, and their labels."""
        x = self._begin(X)
        class_numbers = self._learn_classes(y, len(x))
        self._check_settings()
        self.seed_ = draw_seed(self.random_state)
        rng = np.random.default_rng(self.seed_)
        if self.max_points is not None and self.max_points < len(x):
            rows = _subset(class_numbers, self.max_points, rng)
            x = x[rows]
            class_numbers = class_numbers[rows]
        self.solver_ = choose_solver(self.solver, len(x), len(self.classes_))
        self.points_ = x.copy()
        self._set_up_kernel(x)
        with threads_for(len(x)):
            self._approximate_posterior(class_numbers, rng)
        return self

    def _approximate_posterior(self, class_numbers: np.ndarray, rng: np.random.Generator) -> None:
        points = self._scaled(self.points_)
        kernel = Kernel(**self.kernel_)(points, points)
        onehot = np.equal.outer(np.arange(len(self.classes_)), class_numbers)
        is_exact = self.solver_ == "cholesky"
        try:
            mode = find_mode(kernel, onehot, self.tol, StepSolver(kernel, self.solver, is_exact))
            p = softmax(mode.scores, axis=0)
            if is_exact:
                self._factors = Factors(kernel, p)
                log_determinant = self._factors.log_determinant
            else:
                log_determinant = Products(kernel, p).log_determinant(rng)
        except np.linalg.LinAlgError as error:
            raise ValueError(
                f"The kernel's values reach {kernel.max():.3g}, too large to solve for. Lower the "
                "amplitude, or leave length_scale=None so that the features are scaled."
            ) from error
        self.weights_ = mode.weights.T
        self.latent_ = mode.scores.T
        self.n_iter_ = mode.steps
        self.log_marginal_likelihood_ = mode.log_marginal_likelihood(log_determinant)

    def _check_settings(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)
        check_choice("solver", self.solver, SOLVERS)
        for name in "amplitude", "alpha", "tol":
            check_number(name, getattr(self, name))
        check_count("degree", self.degree)
        _check_draws(self.n_samples)
        if self.length_scale is not None:
            check_number("length_scale", self.length_scale)
        if self.max_points is not None:
            check_count("max_points", self.max_points, len(self.classes_))

    def _set_up_kernel(self, x: np.ndarray) -> None:
        """Note the kernel's settings, and the centre and length scale by which it sees points."""
        self.kernel_: dict[str, Any] = {
            "name": self.kernel,
            "amplitude": self.amplitude,
            "alpha": self.alpha,
            "degree": self.degree,
        }
        self.centre_, spread = centre_and_spread(x)
        if self.length_scale is None:  # choose one that puts the points about 1 from the centre
            standardised = (x - self.centre_) / spread
            radius = np.sqrt(standardised.var(axis=0).sum())
            self.length_scale_ = spread * radius if radius > 0 else spread
            return
        self.length_scale_ = np.full(len(spread), float(self.length_scale))
        if self.kernel not in BY_DISTANCE:  # centring keeps distances, but would change a·b
            self.centre_ = np.zeros_like(self.centre_)

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre_) / self.length_scale_

    def _scores(self, x: np.ndarray) -> np.ndarray:
        """The mean of each class's score."""
        return self._in_chunks(lambda new, cross: cross @ self.weights_, x)

    def _probabilities(self, x: np.ndarray) -> np.ndarray:
        kernel = Kernel(**self.kernel_)
        classes = len(self.classes_)
        p = softmax(self.latent_.T, axis=0)
        rows = self._factorised_rows(p)
        if not hasattr(self, "_factors"):
            points = self._scaled(self.points_[rows])
            check_room_for_factors(len(points), classes)
            with threads_for(len(points)):
                self._factors = Factors(kernel(points, points), p[:, rows])

        def probabilities(new: np.ndarray, cross: np.ndarray) -> np.ndarray:
            means = cross @ self.weights_
            covariances = self._factors.posterior_covariances(kernel.diagonal(new), cross[:, rows])
            return mean_softmax(means, covariances, self.n_samples, self.seed_)

        return self._in_chunks(probabilities, x, width=classes**2)

    def _factorised_rows(self, p: np.ndarray) -> slice | np.ndarray:
        """The training rows from which variances are worked out. With "cg", not all may fit."""
        if self.solver_ == "cholesky":
            return slice(None)
        certainty = (p**2).sum(axis=0)  # the least certain rows say most about the variance
        return np.sort(np.argsort(certainty)[: most_rows_factorised(len(p))])

    def _in_chunks(
        self, f: Callable[[np.ndarray, np.ndarray], np.ndarray], x: np.ndarray, width: int = 0
    ) -> np.ndarray:
        """`f(new, cross)` for a few rows of `x` at a time, where it needs `width` numbers a row.

        `new` holds the scaled rows, and `cross` their covariances with the training points.
        """
        kernel = Kernel(**self.kernel_)
        points = self._scaled(self.points_)

        def answer(rows: np.ndarray) -> np.ndarray:
            new = self._scaled(rows)
            return f(new, kernel(new, points))

        with threads_for(len(points)):
            return by_chunks(answer, x, max(len(points), width))

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """Each class's probability, averaged over `n_samples` draws of the scores.

        `predict` gives the class of highest mean score. Any that the draws put ahead of it are
        levelled with it, so `argmax` agrees with `predict`.
        """
        _check_draws(self.n_samples)
        return self._checked(self._probabilities, X)

    def _check_restored(self) -> None:
        kernel = Kernel(**self.kernel_)
        check_choice("kernel", kernel.name, KERNELS)
        check_number("amplitude", kernel.amplitude)
        check_number("alpha", kernel.alpha)
        check_count("degree", kernel.degree)
        check_choice("solver_", self.solver_, ("cholesky", "cg"))
        check_count("seed_", self.seed_, least=0)
        check_count("The number of points_", len(self.points_), least=len(self.classes_))
        _check_draws(self.n_samples)


def _check_draws(n_samples: int) -> None:
    check_count("n_samples", n_samples)
    if n_samples > _MOST_DRAWS:
        raise ValueError(f"n_samples must be {_MOST_DRAWS:,} or fewer; got {n_samples:,}.")


def _subset(class_numbers: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows, with each class in proportion and none left out."""
    order = stratified_order(class_numbers, rng)
    first_of_each_class = np.unique(class_numbers[order], return_index=True)[1]
    rows = np.concatenate([order[first_of_each_class], np.delete(order, first_of_each_class)])
    return np.sort(rows[:count])
