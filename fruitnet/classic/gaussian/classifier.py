"""The Gaussian process classifier."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import psutil
from scipy.special import softmax

from ..._util.advice import advised
from ..._util.checks import check_choice, check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ..base import Classifier, Seed, draw_seed
from ..saving import Learnt
from ..scaling import centre_and_spread
from ..threads import threads_for
from .cholesky import Factors
from .conjugate import Products
from .kernels import BY_DISTANCE, KERNELS, Kernel
from .laplace import find_mode
from .sampling import mean_softmax

SOLVERS = ("auto", "cholesky", "cg")
_FACTOR_BYTES = 1 << 30  # what Cholesky factors may take, unless they are asked for by name
_WORKING_MATRICES = 4  # of the kernel's size, which factorising takes besides one for each class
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

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from samples, a table or a stack of images, and their labels."""
        x = self._begin(X)
        codes = self._learn_classes(y, len(x))
        self._check_settings()
        self.seed_ = draw_seed(self.random_state)
        rng, classes = np.random.default_rng(self.seed_), len(self.classes_)
        if self.max_points is not None and self.max_points < len(x):
            rows = _stratified(codes, self.max_points, rng)
            x, codes = x[rows], codes[rows]
        is_small = len(x) <= _most_factorised(classes)
        exact = self.solver == "cholesky" or (self.solver == "auto" and is_small)
        _check_memory(len(x), classes + _WORKING_MATRICES if exact else 1)
        self.solver_, self.points_ = "cholesky" if exact else "cg", x.copy()
        self._learn_kernel(x)
        with threads_for(len(x)):
            self._approximate(x, codes, rng)
        return self

    def _approximate(self, x: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> None:
        classes, exact = len(self.classes_), self.solver_ == "cholesky"
        points = self._scaled(x)
        kernel = Kernel(**self.kernel_)(points, points)
        # Factorising costs about as much as len(x) / 4 products, so those are tried first.
        cg_steps = len(x) // 4 * (self.solver == "auto") if exact else 10_000
        try:
            onehot = np.equal.outer(np.arange(classes), codes)
            mode = find_mode(kernel, onehot, self.tol, cg_steps, exact)
            p = softmax(mode.scores, axis=0)
            if exact:
                self._factors = Factors(kernel, p)
                log_determinant = self._factors.log_determinant
            else:
                log_determinant = Products(kernel, p).log_determinant(rng)
        except np.linalg.LinAlgError as error:
            raise ValueError(
                f"The kernel's values reach {kernel.max():.3g}, too large to solve for. Lower the "
                "amplitude, or leave length_scale=None so that the features are scaled."
            ) from error
        self.weights_, self.latent_, self.n_iter_ = mode.weights.T, mode.scores.T, mode.steps
        self.log_marginal_likelihood_ = float(mode.value - log_determinant / 2)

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

    def _learn_kernel(self, x: np.ndarray) -> None:
        shape = {"amplitude": self.amplitude, "alpha": self.alpha, "degree": self.degree}
        self.kernel_: dict[str, Any] = {"name": self.kernel, **shape}
        self.centre_, spread = centre_and_spread(x)
        if self.length_scale is None:  # points then lie about 1 from the centre
            self.length_scale_ = spread * (np.sqrt(((x - self.centre_) / spread).var(0).sum()) or 1)
        else:
            self.length_scale_ = np.full(len(spread), float(self.length_scale))
            self.centre_ *= self.kernel in BY_DISTANCE  # there it changes nothing but the rounding

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre_) / self.length_scale_

    def _scores(self, x: np.ndarray) -> np.ndarray:
        return self._from_posterior(x, lambda new, cross: cross @ self.weights_)

    def _from_posterior(self, x: np.ndarray, f: Callable[..., Any], width: int = 0) -> np.ndarray:
        """`f` of some scaled rows at a time, and their covariance with the training points."""
        kernel, points = Kernel(**self.kernel_), self._scaled(self.points_)

        def answer(rows: np.ndarray) -> np.ndarray:
            new = self._scaled(rows)
            return f(new, kernel(new, points))

        with threads_for(len(points)):
            return by_chunks(answer, x, max(len(points), width))

    def _probabilities(self, x: np.ndarray) -> np.ndarray:
        kernel, classes = Kernel(**self.kernel_), len(self.classes_)
        p = softmax(self.latent_.T, axis=0)
        rows: Any = slice(None)
        if self.solver_ == "cg":  # the rows in most doubt say most about the variance
            rows = np.sort(np.argsort((p**2).sum(axis=0))[: _most_factorised(classes)])
        if not hasattr(self, "_factors"):
            points = self._scaled(self.points_[rows])
            _check_memory(len(points), classes + _WORKING_MATRICES)
            with threads_for(len(points)):
                self._factors = Factors(kernel(points, points), p[:, rows])

        def probabilities(new: np.ndarray, cross: np.ndarray) -> np.ndarray:
            prior = kernel.diagonal(new)[:, None, None] * np.eye(classes)
            covariances = prior - self._factors.explained(cross[:, rows])
            return mean_softmax(cross @ self.weights_, covariances, self.n_samples, self.seed_)

        return self._from_posterior(x, probabilities, classes**2)

    def predict_proba(self, X: Any) -> np.ndarray:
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


def _most_factorised(classes: int) -> int:
    return int(np.sqrt(_FACTOR_BYTES / 8 / (classes + _WORKING_MATRICES)))


def _stratified(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows, with each class in proportion and none left out."""
    turn = np.empty(len(codes))
    for code, size in enumerate(np.bincount(codes)):
        turn[codes == code] = rng.permutation(size) / size
    return np.sort(np.argsort(turn, kind="stable")[:count])


def _check_memory(count: int, matrices: int) -> None:
    """Refuse a fit that memory cannot hold, before any is taken."""
    needed, free = 8 * matrices * count**2, psutil.virtual_memory().available
    if needed > 0.75 * free:
        raise MemoryError(
            f"A Gaussian process on {count:,} rows needs {needed / 1e9:,.1f} GB, and can take "
            f"{0.75 * free / 1e9:.1f} GB here. Learn from a subset, as with "
            "GPClassifier(max_points=3000)."
        )
