"""Net utility from estimates and their covariance matrix: a trial's arms, or stated moments."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from jointutility.engine import conventions
from jointutility.engine.conventions import Floats, Moments
from jointutility.errors import NA, InputError

# Beyond this the normal is the more accurate, since two huge log-gamma values nearly cancel.
AS_GOOD_AS_NORMAL = 1e7
FEWEST_FOR_A_LOSS = 2  # degrees of freedom: on one, an expected loss is infinite
_CONVERGED = 1e-14


def t_upper_tail(score: float, freedom: float) -> float:
    """Return P(T > score), through the incomplete beta function."""
    if freedom > AS_GOOD_AS_NORMAL:
        return math.erfc(score / math.sqrt(2)) / 2
    if score < 0:
        return 1 - t_upper_tail(-score, freedom)
    half, square = freedom / 2, score**2
    near, far = square / (freedom + square), freedom / (freedom + square)
    leading = score * float(t_density(score, freedom))
    # The continued fraction converges quickly on one side of the beta distribution's mode.
    if far < (half + 1) / (half + 2.5):
        return leading / freedom / _continued_fraction(half, 0.5, far)
    return 0.5 - leading / _continued_fraction(0.5, half, near)


def t_density(scores: Floats | float, freedom: float) -> Floats:
    squares = np.square(scores)
    if freedom > AS_GOOD_AS_NORMAL:
        return np.asarray(np.exp(-squares / 2) / math.sqrt(2 * math.pi))
    gammas = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    shape = np.exp(-(freedom + 1) / 2 * np.log1p(squares / freedom))
    return np.asarray(gammas / math.sqrt(freedom * math.pi) * shape)


def t_quantile(p: float, freedom: float) -> float:
    """Return the score with probability p below it, by Newton's method from the normal's."""
    tail = max(min(p, 1 - p), math.ulp(0.5))
    score = -NormalDist().inv_cdf(tail)
    # The tail is convex and heavier than the normal's, so every step falls short of the answer.
    while freedom <= AS_GOOD_AS_NORMAL:
        step = (t_upper_tail(score, freedom) - tail) / float(t_density(score, freedom))
        score += step
        if step <= 1e-9 * score:
            break
    return score if p >= 0.5 else -score


def expected_excess(score: float, freedom: float) -> float:
    """Return the mean of max(T − score, 0), which is the unit loss integral."""
    freedom = max(freedom, FEWEST_FOR_A_LOSS)
    stretch = (1 + score**2 / freedom) / (1 - 1 / freedom)
    return max(
        0.0, stretch * float(t_density(score, freedom)) - score * t_upper_tail(score, freedom)
    )


def _continued_fraction(a: float, b: float, x: float) -> float:
    """Evaluate 1 + d₁/(1 + d₂/(1 + …)) for the incomplete beta function, by Lentz's method."""
    value, numerator_ratio, denominator_ratio = 1.0, 1.0, 0.0
    for term in _terms(a, b, x):
        numerator_ratio = 1 + term / numerator_ratio
        denominator_ratio = 1 / (1 + term * denominator_ratio)
        value *= numerator_ratio * denominator_ratio
        if not abs(numerator_ratio * denominator_ratio - 1) > _CONVERGED:
            break
    return value


def _terms(a: float, b: float, x: float) -> Iterator[float]:
    for m in count():
        yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))


class SamplingError(NamedTuple):
    """What one group of patients adds to the covariance matrix of the estimates."""

    covariance: Floats
    freedom: float  # infinite where the covariance is stated, and not estimated


@dataclass(frozen=True, eq=False)
class Estimates:
    """Net utility has Student's t distribution, on Welch's degrees of freedom.

    Its centre is the weighted total of the estimates, and its scale is the standard error.
    """

    means: Floats  # benefits, then harms
    errors: tuple[SamplingError, ...]  # independent of each other
    w_benefit: Floats
    w_harm: Floats
    subtracted: Floats | float = 0.0  # the comparator's means, which add to the rounding

    @staticmethod
    def of_one(mean: float, variance: float, freedom: float = math.inf) -> "Estimates":
        """Return an estimate of net utility itself."""
        error = SamplingError(np.array([[variance]]), freedom)
        return Estimates(np.array([mean]), (error,), np.ones(1), np.ones(0))

    def minus(self, comparator: "Estimates") -> Self:
        """Return the treatment effect. The arms are separate patients, so their errors add."""
        means, errors = self.means - comparator.means, self.errors + comparator.errors
        return replace(self, means=means, errors=errors, subtracted=comparator.means)

    @cached_property
    def independent(self) -> "Estimates":
        """The same estimates, with no covariance between a benefit and a harm."""
        return self._keeping(np.equal.outer(self._is_benefit, self._is_benefit))

    @property
    def all_independent(self) -> Self:
        """The same estimates, with no covariance between any two outcomes."""
        return self._keeping(np.identity(len(self.means), bool))

    def _keeping(self, covariances: np.ndarray) -> Self:
        errors = [
            SamplingError(each.covariance * covariances, each.freedom) for each in self.errors
        ]
        return replace(self, errors=tuple(errors))

    def weighted(self, w_benefit: Floats, w_harm: Floats) -> Self:
        return replace(self, w_benefit=w_benefit, w_harm=w_harm)

    def of_outcome(self, at: int) -> "Estimates":
        """Return the estimate of one outcome, in its own units."""
        errors = tuple(
            SamplingError(each.covariance[np.ix_([at], [at])], each.freedom) for each in self.errors
        )
        return Estimates(self.means[[at]], errors, np.ones(1), np.ones(0))

    @property
    def negated(self) -> Self:
        return replace(self, means=-self.means)

    @cached_property
    def weights(self) -> Floats:
        return np.append(self.w_benefit, -self.w_harm)

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(sum(each.covariance for each in self.errors))

    @cached_property
    def mean(self) -> float:
        return math.fsum(self.weights * self.means)

    @cached_property
    def variance(self) -> float:
        """The squared standard error."""
        return sum(self._variances)

    @cached_property
    def freedom(self) -> float:
        """The Welch–Satterthwaite degrees of freedom."""
        inverse = sum(
            (variance / self.variance) ** 2 / error.freedom
            for variance, error in zip(self._variances, self.errors, strict=True)
            if variance
        )
        return 1 / inverse if inverse else math.inf

    @cached_property
    def moments(self) -> Moments:
        means, sds = tuple(self.means.tolist()), tuple(np.sqrt(np.diag(self.covariance)).tolist())
        (benefit_term, across), (_, harm_term) = self.totals(self.w_benefit, self.w_harm).tolist()
        cut, terms = len(self.w_benefit), (benefit_term, harm_term, -2 * across)
        return Moments(means[:cut], sds[:cut], means[cut:], sds[cut:], *terms, self._correlation())

    def totals(self, w_benefit: Floats, w_harm: Floats) -> Floats:
        """Return the 2 × 2 covariance matrix of the weighted benefits and the weighted harms."""
        sides = np.append(w_benefit, w_harm) * [self._is_benefit, ~self._is_benefit]
        return np.asarray(sides @ self.covariance @ sides.T)

    def probability(self, threshold: float) -> float:
        if self.variance:
            score = (threshold - self.mean) / math.sqrt(self.variance)
            return t_upper_tail(score, self.freedom)
        operands = np.abs(self.weights) @ (np.abs(self.means) + 2 * np.abs(self.subtracted))
        return float(
            self.mean - conventions.ROUNDING * operands > conventions.plus_tolerance(threshold)
        )

    def probability_below(self, threshold: float) -> float:
        return self.negated.probability(-threshold)

    def quantile(self, p: float) -> float:
        return self.mean + math.sqrt(self.variance) * t_quantile(p, self.freedom)

    def evpi(self, threshold: float) -> float:
        sd = math.sqrt(self.variance)
        if not sd:
            return 0.0
        return sd * expected_excess(abs(self.mean - threshold) / sd, self.freedom)

    @property
    def _is_benefit(self) -> np.ndarray:
        return np.arange(len(self.means)) < len(self.w_benefit)

    @cached_property
    def _variances(self) -> list[float]:
        """Each error's part of the variance. Terms that cancel to within rounding give 0."""
        terms = [np.outer(self.weights, self.weights) * each.covariance for each in self.errors]
        return [
            float(each.sum()) if each.sum() > conventions.ROUNDING * np.abs(each).sum() else 0.0
            for each in terms
        ]

    def _correlation(self) -> float | None:
        # A lone outcome has its correlation at any weight, even 0.
        sides = [np.ones(1) if len(side) == 1 else side for side in (self.w_benefit, self.w_harm)]
        (benefit, across), (_, harm) = self.totals(*sides).tolist()
        if min(benefit, harm) <= 0:
            return None
        return min(1.0, max(-1.0, across / math.sqrt(benefit) / math.sqrt(harm)))


def standardised(strata: Sequence[Estimates], shares: Sequence[float]) -> Estimates:
    """Return one arm's estimates as the mean of its strata, weighted by their shares."""
    weighted = list(zip(shares, strata, strict=True))
    means = sum(share * stratum.means for share, stratum in weighted)
    errors = [
        SamplingError(share**2 * error.covariance, error.freedom)
        for share, stratum in weighted
        for error in stratum.errors
    ]
    return replace(strata[0], means=np.asarray(means), errors=tuple(errors))


class Multicriteria(Estimates):
    """An effects table's estimates. Independent means every outcome of every other."""

    @cached_property
    def independent(self) -> Estimates:
        return self.all_independent

    @property
    def variance_bounds(self) -> tuple[float, float]:
        """The lowest and the highest over every correlation matrix in each arm.

        Errors add as vectors do. The longest sum has them all in line, and the shortest is 0
        unless one is longer than all the others together.
        """
        lengths = self._weighted_errors
        shortest = np.maximum(2 * lengths.max(axis=1) - lengths.sum(axis=1), 0)
        return float(np.sum(shortest**2)), float(np.sum(lengths.sum(axis=1) ** 2))

    @property
    def most_telling_pair(self) -> tuple[int, int] | None:
        """The two outcomes whose correlation moves the variance most, if any does."""
        products = np.triu(self._weighted_errors.T @ self._weighted_errors, 1)
        first, second = divmod(int(products.argmax()), len(products))
        return (first, second) if products.any() else None

    @property
    def _weighted_errors(self) -> Floats:
        """Each standard error in units of utility, as arms × outcomes."""
        variances = [np.diag(each.covariance) for each in self.errors]
        return np.asarray(np.abs(self.weights) * np.sqrt(variances))


class Normal(Estimates):
    """One benefit and one harm that are jointly normal, with stated means and SDs."""

    @classmethod
    def stated(
        cls,
        means: Sequence[float],
        sds: Sequence[float],
        correlation: float,
        w_benefit: float,
        w_harm: float,
    ) -> "Normal":
        covariance = np.outer(sds, sds) * [[1, correlation], [correlation, 1]]
        errors = (SamplingError(covariance, math.inf),)
        return cls(np.array(means, float), errors, np.array([w_benefit]), np.array([w_harm]))

    def at(self, correlation: float) -> "Normal":
        """Return the same means and SDs with another correlation."""
        sds = self.moments.benefit_sds + self.moments.harm_sds
        return self.stated(self.means.tolist(), sds, correlation, self.w_benefit[0], self.w_harm[0])

    def tipping_correlation(self, probability: float, threshold: float) -> float:
        """Return the correlation at which P(U > threshold) equals the probability."""
        benefit, harm = math.sqrt(self.moments.benefit_term), math.sqrt(self.moments.harm_term)
        score = conventions.normal_quantile(probability)
        sd = (self.mean - threshold) / score if score else 0
        if sd > 0 and benefit * harm > 0:
            correlation = (benefit**2 + harm**2 - sd**2) / (2 * benefit * harm)
            if abs(correlation) <= 1 + conventions.COVARIANCE_ROUNDING:
                return min(1.0, max(-1.0, correlation))
        ends = [self.at(end).probability(threshold) for end in (-1, 1)]
        raise InputError(
            f"No single correlation gives probability {probability:g}: as the correlation goes "
            f"from -1 to 1, P(U > {threshold:g}) goes from {ends[0]:.6g} to {ends[1]:.6g}.",
            NA,
        )
