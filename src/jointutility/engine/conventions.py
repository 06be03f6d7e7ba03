"""The numerical conventions, each owned here and nowhere else, and the moments of net utility."""

import math
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache, wraps
from statistics import NormalDist
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from jointutility.declarations import Scale, column
from jointutility.errors import NUM, InputError

Floats = NDArray[np.float64]
Value = TypeVar("Value")

THRESHOLD = 0.0
LEVEL = 0.95
REQUIRED = 0.95
FEW_DRAWS = 1_000  # fewer give rough intervals and probabilities

# A difference below this share of its operands is a tie: 3 * 0.1 - 0.3 is not above 0.
ROUNDING = 1e-14
# A cumulative probability this close to p has reached it.
CUMULATIVE_ROUNDING = 1e-12
normal_quantile = NormalDist().inv_cdf

# A covariance that a sheet has calculated can be this far past its limit by rounding.
COVARIANCE_ROUNDING = 1e-10

_MOST_KEEPERS = 4  # both sides of two arms


class Distribution(Protocol):
    """A distribution of net utility."""

    @property
    def mean(self) -> float: ...

    @property
    def variance(self) -> float: ...

    def probability(self, threshold: float) -> float:
        """P(U > threshold), where a tie is not above."""

    def probability_below(self, threshold: float) -> float: ...

    def quantile(self, p: float) -> float: ...

    def evpi(self, threshold: float) -> float:
        """Return the mean loss from taking U to be on its mean's side of the threshold."""


@dataclass(frozen=True)
class Summary:
    mean: float = column("Mean", Scale.UTILITY)
    variance: float = column("Variance", Scale.VARIANCE)
    sd: float = column("SD", Scale.UTILITY)
    lower: float = column("Lower", Scale.UTILITY, "Lower {level} limit")
    upper: float = column("Upper", Scale.UTILITY, "Upper {level} limit")
    probability: float = column("Probability", Scale.PROBABILITY, "Probability above {threshold}")


def summarise(distribution: Distribution, threshold: float, level: float) -> Summary:
    tail = (1 - level) / 2
    return Summary(
        mean=distribution.mean,
        variance=distribution.variance,
        sd=math.sqrt(distribution.variance),
        lower=distribution.quantile(tail),
        upper=distribution.quantile(1 - tail),
        probability=distribution.probability(threshold),
    )


@contextmanager
def no_overflow() -> Iterator[None]:
    """Turn arithmetic that leaves the range of a float into a message, not a result."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except (FloatingPointError, OverflowError):
        raise InputError(
            "The numbers are too large to calculate with. Use larger units, such as thousands.", NUM
        ) from None


def calculated(method: Callable[[Any], Value]) -> cached_property[Value]:
    """Declare a result that is worked out when it is first asked for, and must not overflow."""
    return cached_property(no_overflow()(method))


class working(cached_property[Value]):
    """Declare arrays that only the last few objects to work them out keep.

    The others work them out again if asked, so memory does not grow with the number of results.
    """

    def __init__(self, method: Callable[[Any], Value]) -> None:
        keepers: deque[weakref.ref[Any]] = deque()

        @wraps(method)
        def work_out(owner: Any) -> Value:
            if len(keepers) >= _MOST_KEEPERS and (oldest := keepers.popleft()()) is not None:
                vars(oldest).pop(method.__name__, None)
            keepers.append(weakref.ref(owner))
            return method(owner)

        super().__init__(work_out)


def plus_tolerance(threshold: float) -> float:
    """Return what a utility must exceed to be above the threshold by more than rounding."""
    return threshold + ROUNDING * abs(threshold)


def quantile(
    p: float, select: Callable[[Sequence[float]], Sequence[float]], total: float, draws: int | None
) -> float:
    """The quantile rule. `select` gives the values at which cumulative mass passes each target.

    States (`draws` is None) give a value that one of them has. Draws give PERCENTILE.INC over
    `draws` evenly spaced values of the `total` sorted points.
    """
    if draws is None:
        return select([(p - CUMULATIVE_ROUNDING) * total if p < 1 else total])[0]
    index, fraction = divmod((draws - 1) * p, 1)
    indices = [int(index), int(index) + 1] if fraction else [int(index)]
    ranks = [math.ceil(Fraction((2 * i + 1) * round(total), 2 * draws)) for i in indices]
    values = select([rank - 0.5 for rank in ranks])
    return values[0] + fraction * (values[-1] - values[0])


def expectation(values: np.ndarray, probabilities: Floats | None) -> float:
    """The mean over equally likely draws, or over states with their probabilities."""
    if probabilities is None:
        return float(values.sum() / len(values))
    return dot(values, probabilities)


def covariance(a: Floats, b: Floats, probabilities: Floats | None) -> float:
    """Return the covariance of two columns of deviations, with divisor n."""
    return dot(a, b) / len(a) if probabilities is None else dot(a * probabilities, b)


def centre(values: Floats, probabilities: Floats | None) -> tuple[float, Floats]:
    """The mean and the deviations from it."""
    # Subtracting one of the values first is exact, however large the mean is beside the spread.
    anchor = values[0 if probabilities is None else probabilities.argmax()]
    deviations = values - anchor
    offset = expectation(deviations, probabilities)
    deviations -= offset
    return float(anchor + offset), deviations


def dot(a: np.ndarray, b: np.ndarray) -> float:
    # Not `@`: BLAS threads stall on a busy laptop, and their number changes the last digit.
    return float(np.einsum("i,i", a, b))


@dataclass(frozen=True)
class Moments:
    """Each outcome's mean and SD, and the three terms that add up to the variance of utility."""

    benefit_means: tuple[float, ...]
    benefit_sds: tuple[float, ...]
    harm_means: tuple[float, ...]
    harm_sds: tuple[float, ...]
    benefit_term: float
    harm_term: float
    covariance_term: float
    correlation: float | None  # None where a side is constant

    @property
    def independent(self) -> "Moments":
        correlation = None if self.correlation is None else 0.0
        return replace(self, covariance_term=0.0, correlation=correlation)


def utility_variance(matrix: Floats, w_benefit: Floats, w_harm: Floats) -> float:
    """Return the variance of net utility, from a covariance matrix with the benefits first."""
    weights = np.concatenate([w_benefit, -w_harm])
    return max(0.0, float(weights @ matrix @ weights))


def check_covariance(matrix: Floats) -> None:
    """Refuse a matrix that no outcomes can have."""
    variances = np.diag(matrix)
    sds = np.sqrt(np.abs(variances))
    limits = np.outer(sds, sds)
    uneven = np.argwhere(np.abs(matrix - matrix.T) > COVARIANCE_ROUNDING * limits)
    if len(uneven):
        row, column = uneven[0]
        raise InputError(
            f"covariance is not symmetric: row {row + 1}, column {column + 1} is "
            f"{matrix[row, column]:g}, but row {column + 1}, column {row + 1} is "
            f"{matrix[column, row]:g}. Give both halves the same values.",
            NUM,
        )
    impossible = "covariance is not positive semidefinite, so no outcomes can have it"
    if (variances < 0).any():
        raise InputError(f"{impossible}: the variance {variances.min():g} is negative.", NUM)
    beyond = np.argwhere(np.abs(matrix) > limits * (1 + COVARIANCE_ROUNDING))
    if len(beyond):
        row, column = beyond[0]
        raise InputError(
            f"{impossible}: variances {variances[row]:g} and {variances[column]:g} allow a "
            f"covariance within ±{limits[row, column]:.6g}, not {matrix[row, column]:g}.",
            NUM,
        )
    # On the correlation scale, so that costs beside QALYs do not hide a fault.
    smallest = np.linalg.eigvalsh(matrix / np.where(limits > 0, limits, 1))[0]
    if smallest < -COVARIANCE_ROUNDING:
        raise InputError(
            f"{impossible}: its correlations contradict each other (eigenvalue {smallest:.3g}). "
            "Check their signs, and use unrounded values.",
            NUM,
        )


def mid_ranks(values: Floats, masses: Floats | None = None) -> Floats:
    """Return the mass below each value and half of that at it, so that ties share a rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    at_each = counts if masses is None else np.bincount(which, masses)
    return np.asarray(np.cumsum(at_each) - at_each / 2)[which]


@lru_cache(maxsize=2)
def normal_scores(n: int, step: float = 1.0) -> Floats:
    """Return Blom's normal scores of the ranks 1 to n. A step of ½ adds the ranks that ties get."""
    shares = (np.arange(1, (n + 1) / 2, step) - 3 / 8) / (n + 1 / 4)
    lower = np.fromiter(map(normal_quantile, shares.tolist()), float, len(shares))
    return np.concatenate([lower, [0] if n % 2 or step < 1 else [], -lower[::-1]])
