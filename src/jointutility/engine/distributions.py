"""Net utility over weighted points: as they are paired, and with the pairing cut.

A model keeps its rows and its answers. Whatever else is as long as the rows is `working`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointutility.engine import conventions
from jointutility.engine.conventions import Distribution, Floats, Moments, quantile, working
from jointutility.engine.sums import Marginal, Sums

_BINS, _MARGIN = 60, 8  # the margin's bins feed the smoothing, and are not shown
_TAIL = 0.005


@dataclass(frozen=True, eq=False)
class Outcomes:
    values: Floats  # outcomes × draws
    weights: Floats
    subtracted: "tuple[Outcomes, Outcomes] | None" = None  # the two arms behind an increment

    @classmethod
    def single(cls, values: Floats, weight: float) -> "Outcomes":
        return cls(values[np.newaxis], np.array([weight], dtype=float))

    def minus(self, comparator: "Outcomes") -> "Outcomes":
        return Outcomes(self.values - comparator.values, self.weights, (self, comparator))

    def take(self, rows: np.ndarray) -> "Outcomes":
        if self.subtracted:
            return self.subtracted[0].take(rows).minus(self.subtracted[1].take(rows))
        return Outcomes(self.values[:, rows], self.weights)

    @working
    def points(self) -> Floats:
        """The weighted total in each draw, in utility points."""
        return weigh(list(self.values), self.weights)

    @working
    def operands(self) -> Floats:
        """The size of the numbers behind each value, which sets how much of it is rounding."""
        if self.subtracted:
            return self.subtracted[0].operands + self.subtracted[1].operands
        return np.abs(self.values)

    @working
    def tolerance(self) -> Floats:
        """How far `points` may be moved by rounding alone."""
        return weigh(list(self.operands), conventions.ROUNDING * self.weights)

    @property
    def less_rounding(self) -> Floats:
        """Count a win only when it is larger than the rounding error of both sides."""
        return self.points - self.tolerance

    @property
    def plus_rounding(self) -> Floats:
        return self.points + self.tolerance


class Spread:
    """How one side varies about its mean."""

    def __init__(self, outcomes: Outcomes, probabilities: Floats | None) -> None:
        self._outcomes = outcomes
        self._probabilities = probabilities
        self.means = tuple(mean for mean, _ in self._centred)
        self.mean = float(sum(outcomes.weights * self.means))

    @working
    def _centred(self) -> list[tuple[float, Floats]]:
        outcomes = self._outcomes
        centred = [conventions.centre(values, self._probabilities) for values in outcomes.values]
        if outcomes.subtracted:  # a fixed increment varies in its last digits
            for (_, deviations), operands in zip(centred, outcomes.operands, strict=True):
                if np.ptp(deviations) <= conventions.ROUNDING * operands.max():
                    deviations.fill(0)
        return centred

    @property
    def _each(self) -> list[Floats]:
        return [deviations for _, deviations in self._centred]

    @working
    def deviations(self) -> Floats:
        # Weighted after centring, so that a large mean costs the deviations no digits.
        return weigh(self._each, self._outcomes.weights)

    @cached_property
    def variance(self) -> float:
        return conventions.covariance(self.deviations, self.deviations, self._probabilities)

    @cached_property
    def sds(self) -> tuple[float, ...]:
        return tuple(
            math.sqrt(conventions.covariance(each, each, self._probabilities))
            for each in self._each
        )

    @working
    def standardised(self) -> Floats | None:
        """Deviations in SDs, or None for a constant. A lone outcome has them at any weight."""
        if len(self._each) == 1:
            deviations, sd = self._each[0], self.sds[0]
            rounding = conventions.ROUNDING * self._outcomes.operands.max()
        else:
            deviations, sd = self.deviations, math.sqrt(self.variance)
            rounding = self._outcomes.tolerance.max()
        return deviations / sd if sd > rounding else None


def weigh(columns: list[Floats], weights: Floats) -> Floats:
    total: Floats = columns[0] * weights[0]
    for column, weight in zip(columns[1:], weights[1:], strict=True):
        total += column * weight
    return total


@dataclass(frozen=True, eq=False)
class Sample:
    """Utilities that are listed one by one."""

    values: Floats
    tolerance: Floats  # how much of each is rounding
    masses: Floats | None  # on any scale; None is 1 each
    draws: int | None  # how many draws they stand for; None for states

    @working
    def _probabilities(self) -> Floats | None:
        return None if self.masses is None else self.masses / self.masses.sum()

    @working
    def _centred(self) -> tuple[float, Floats]:
        return conventions.centre(self.values, self._probabilities)

    @working
    def _sorted(self) -> Marginal:
        return Marginal.of(self.values, self.masses)

    @property
    def mean(self) -> float:
        return self._centred[0]

    @property
    def variance(self) -> float:
        return conventions.covariance(self._centred[1], self._centred[1], self._probabilities)

    @property
    def without_rounding(self) -> Floats:
        """The values, with 0 for those that differ from it by rounding alone."""
        return np.where(np.abs(self.values) > self.tolerance, self.values, 0.0)

    def above(self, threshold: float) -> np.ndarray:
        return self.values - self.tolerance > conventions.plus_tolerance(threshold)

    def probability(self, threshold: float) -> float:
        return self._share(self.above(threshold))

    def probability_below(self, threshold: float) -> float:
        return self._share(self.values + self.tolerance < -conventions.plus_tolerance(-threshold))

    def quantile(self, p: float) -> float:
        return quantile(p, self._sorted.select, self._sorted.total, self.draws)

    def evpi(self, threshold: float) -> float:
        informed = conventions.expectation(np.maximum(self.values, threshold), self._probabilities)
        return informed - max(self.mean, threshold)

    def _share(self, chosen: np.ndarray) -> float:
        if self.masses is None:
            return int(np.count_nonzero(chosen)) / len(chosen)
        # As a share of the two parts, so that "always" is exactly 1.
        within, outside = (
            conventions.expectation(chosen, self.masses),
            conventions.expectation(~chosen, self.masses),
        )
        return within / (within + outside)


@dataclass(frozen=True, eq=False)
class Joint:
    """U = benefit − harm, row by row. Rows are equally likely draws, or states."""

    benefit: Outcomes
    harm: Outcomes
    probabilities: Floats | None = None
    count: float | None = None  # the total, where the probabilities came from counts

    def __len__(self) -> int:
        return len(self.benefit.values[0])

    @property
    def draws(self) -> int | None:
        return len(self) if self.probabilities is None else None

    @property
    def effective_size(self) -> float:
        """The patients counted, or the equally weighted draws that would be as informative."""
        p = self.probabilities
        return self.count or (len(self) if p is None else 1 / conventions.dot(p, p))

    def minus(self, comparator: "Joint") -> "Joint":
        """The increment, new minus comparator, between arms whose rows are the same draws."""
        if self.count is not None or comparator.count is not None or len(self) != len(comparator):
            raise ValueError("Only paired draws can be subtracted row by row.")
        benefit, harm = self.benefit.minus(comparator.benefit), self.harm.minus(comparator.harm)
        return Joint(benefit, harm, self.probabilities)

    def take(self, rows: np.ndarray) -> "Joint":
        """Return the distribution of some of the draws."""
        return Joint(self.benefit.take(rows), self.harm.take(rows))

    @cached_property
    def negated(self) -> "Joint":
        """Harm minus benefit, in which what was below a threshold is above its negative."""
        return Joint(self.harm, self.benefit, self.probabilities, self.count)

    @cached_property
    def independent(self) -> "Independent":
        return Independent(self)

    @cached_property
    def spreads(self) -> tuple[Spread, Spread]:
        return Spread(self.benefit, self.probabilities), Spread(self.harm, self.probabilities)

    @working
    def deviations(self) -> Floats:
        return self.spreads[0].deviations - self.spreads[1].deviations

    @working
    def utilities(self) -> Sample:
        values = self.benefit.points - self.harm.points
        tolerance = self.benefit.tolerance + self.harm.tolerance
        return Sample(values, tolerance, self.probabilities, self.draws)

    @cached_property
    def moments(self) -> Moments:
        benefit, harm = self.spreads
        correlation = None
        if benefit.standardised is not None and harm.standardised is not None:
            raw = conventions.covariance(
                benefit.standardised, harm.standardised, self.probabilities
            )
            correlation = min(1.0, max(-1.0, raw))
        across = conventions.covariance(benefit.deviations, harm.deviations, self.probabilities)
        terms = benefit.variance, harm.variance, -2 * across
        return Moments(benefit.means, benefit.sds, harm.means, harm.sds, *terms, correlation)

    @property
    def mean(self) -> float:
        return self.spreads[0].mean - self.spreads[1].mean

    @cached_property
    def variance(self) -> float:
        return conventions.covariance(self.deviations, self.deviations, self.probabilities)

    def probability(self, threshold: float) -> float:
        return self.utilities.probability(threshold)

    def probability_below(self, threshold: float) -> float:
        return self.utilities.probability_below(threshold)

    def losses(self, threshold: float) -> Floats:
        """Return what each row loses when U is taken to be on its mean's side of the threshold."""
        lead = self.mean - threshold
        margins = self.deviations + lead
        return -np.minimum(margins, 0) if lead >= 0 else np.maximum(margins, 0)

    def evpi(self, threshold: float) -> float:
        return conventions.expectation(self.losses(threshold), self.probabilities)

    def quantile(self, p: float) -> float:
        return self.utilities.quantile(p)


class Independent:
    """The product of the marginals: every benefit row with every harm row, exactly."""

    def __init__(self, joint: Joint) -> None:
        # Not the Joint itself: a cycle would keep a million draws alive until a collection.
        self._benefit, self._harm, self._spreads = joint.benefit, joint.harm, joint.spreads
        self._probabilities, self._draws = joint.probabilities, joint.draws
        self.mean = joint.mean
        # Each is a search of all the pairs, and several results need the same one.
        self._above: dict[float, float] = {}
        self._below: dict[float, float] = {}
        self._evpi: dict[float, float] = {}

    @property
    def variance(self) -> float:
        return self._spreads[0].variance + self._spreads[1].variance

    @working
    def benefit_less_rounding(self) -> Marginal:
        return Marginal.of(self._benefit.less_rounding, self._probabilities)

    @working
    def harm_plus_rounding(self) -> Marginal:
        return Marginal.of(self._harm.plus_rounding, self._probabilities)

    @working
    def _utilities(self) -> Sums:
        sides = (self._benefit.points, -self._harm.points)
        return Sums(*(Marginal.of(points, self._probabilities) for points in sides))

    def probability(self, threshold: float) -> float:
        if threshold not in self._above:
            benefit, harm = self.benefit_less_rounding, self.harm_plus_rounding
            self._above[threshold] = _share_of_wins(benefit, harm, threshold)
        return self._above[threshold]

    def probability_below(self, threshold: float) -> float:
        if threshold not in self._below:
            harm = Marginal.of(self._harm.less_rounding, self._probabilities)
            benefit = Marginal.of(self._benefit.plus_rounding, self._probabilities)
            self._below[threshold] = _share_of_wins(harm, benefit, -threshold)
        return self._below[threshold]

    def evpi(self, threshold: float) -> float:
        if threshold not in self._evpi:
            lead = self.mean - threshold
            sides = [Marginal.of(side.deviations, self._probabilities) for side in self._spreads]
            ahead, behind = sides if lead >= 0 else reversed(sides)
            losses = ahead.mean_shortfall(behind.values - abs(lead))
            self._evpi[threshold] = max(0.0, conventions.expectation(losses, behind.masses))
        return self._evpi[threshold]

    def quantile(self, p: float) -> float:
        return quantile(p, self._utilities.select, self._utilities.total, self._draws)

    @property
    def extremes(self) -> tuple[float, float]:
        """The lowest and highest utility of any pair."""
        return self._utilities.select([0])[0], self._utilities.select([self._utilities.total])[0]


def _share_of_wins(gains: Marginal, losses: Marginal, threshold: float) -> float:
    """The share of all pairs in which gain − loss is above the threshold."""
    shortfalls = Sums(gains.negated, losses)
    return shortfalls.mass_below(-conventions.plus_tolerance(threshold)) / shortfalls.total


@dataclass(frozen=True, eq=False)
class Histogram:
    """Both distributions on one set of bins. A bin holds its upper edge; the first holds both."""

    edges: Floats
    joint: Floats  # P(U <= upper edge)
    independent: Floats

    @property
    def middles(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def shares(self) -> Floats:
        """The probability in each bin, as a joint row and an independent row."""
        return np.diff([self.joint, self.independent], prepend=0)


def histogram(joint: Joint, bins: int) -> Histogram:
    lowest, highest = joint.independent.extremes
    if highest - lowest <= 2 * bins * joint.utilities.tolerance.max():
        lowest, highest = lowest - max(0.5, abs(lowest) / 2), highest + max(0.5, abs(highest) / 2)
    edges = np.linspace(lowest, highest, bins + 1)
    thresholds = np.array([conventions.plus_tolerance(edge) for edge in edges[1:-1]])
    less_rounding = Marginal.of(
        joint.utilities.values - joint.utilities.tolerance, joint.probabilities
    )
    independent = [1 - joint.independent.probability(edge) for edge in edges[1:-1]]
    # Sums of probabilities can dip by a last digit, which would show as a negative bar.
    steady = np.maximum.accumulate(np.clip([*independent, 1.0], 0, 1))
    return Histogram(edges, np.append(less_rounding.share_below(thresholds, "right"), 1.0), steady)


def densities(distributions: Sequence[Distribution], rows: float | None) -> tuple[Floats, Floats]:
    """A grid that covers where the probability is, and each density on it.

    Distributions of `rows` draws are smoothed alike, so that their shapes can be compared.
    """
    lowest = min(each.quantile(_TAIL) for each in distributions)
    highest = max(each.quantile(1 - _TAIL) for each in distributions)
    if lowest == highest:
        spread = max(math.sqrt(each.variance) for each in distributions)
        lowest, highest = lowest - spread, highest + spread
    step = (highest - lowest) / _BINS
    edges = lowest + step * np.arange(-_MARGIN, _BINS + _MARGIN + 1)
    above = np.array([[each.probability(edge) for edge in edges] for each in distributions])
    heights = np.maximum(-np.diff(above), 0) / step
    if rows is not None:
        # Silverman's rule, with the spread taken from the quartiles.
        spread = min(each.quantile(0.75) - each.quantile(0.25) for each in distributions) / 1.34
        bandwidth = min(max(1.2 * spread * rows**-0.2 / step, 0.7), _MARGIN / 2)
        kernel = np.exp(-0.5 * (np.arange(-_MARGIN, _MARGIN + 1) / bandwidth) ** 2)
        heights = np.array([np.convolve(row, kernel / kernel.sum(), "same") for row in heights])
    shown = slice(_MARGIN // 2, -_MARGIN // 2)
    return ((edges[1:] + edges[:-1]) / 2)[shown], heights[:, shown]
