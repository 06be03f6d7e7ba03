"""The cost-effectiveness plane: the frontier of the arms' means, and each ICER's uncertainty."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from jointutility.declarations import Scale, column
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, Floats, centre, expectation
from jointutility.engine.distributions import Joint, Outcomes
from jointutility.engine.estimates import Estimates
from jointutility.engine.sums import Marginal, Sums

# Lines through the origin at even angles, then ever closer to each axis. A slope of 1 has equal
# shares of a typical harm and a typical benefit.
_SLOPES = np.concatenate(
    [[1e-9, 1e-4, 1e-2], np.tan(np.linspace(0, np.pi / 2, 34)[1:-1]), [1e2, 1e4, 1e9]]
)
_PRECISION = 1e-11
ELLIPSE_STEPS = 48


class Dominance(StrEnum):
    FRONTIER = "Frontier"
    DOMINATED = "Dominated"  # another arm has no less benefit and no more harm
    EXTENDED = "Extendedly dominated"  # a mixture of two others has


@dataclass(frozen=True)
class Mean:
    value: float
    tolerance: float  # how much of it is rounding

    @classmethod
    def of(cls, side: Outcomes, probabilities: Floats | None) -> "Mean":
        mean, _ = centre(side.points, probabilities)
        return cls(mean, expectation(side.tolerance, probabilities))

    def minus(self, other: "Mean") -> "Mean":
        return Mean(self.value - other.value, self.tolerance + other.tolerance)

    @property
    def beyond_rounding(self) -> float:
        """Return the value, or 0 where it is only rounding."""
        return self.value if abs(self.value) > self.tolerance else 0.0


@dataclass(frozen=True)
class Point:
    """An arm's place on the plane, or the step from one arm to another."""

    benefit: Mean
    harm: Mean

    def minus(self, other: "Point") -> "Point":
        return Point(self.benefit.minus(other.benefit), self.harm.minus(other.harm))

    @property
    def icer(self) -> float | None:
        benefit = self.benefit.beyond_rounding
        return self.harm.beyond_rounding / benefit if benefit else None


def by_rising_harm(points: Sequence[Point]) -> list[int]:
    """Order the arms by harm. Where that is equal, the one with more benefit is first."""

    def place(arm: int) -> tuple[int, float]:
        steps = [points[arm].minus(other) for other in points]
        return sum(step.harm.beyond_rounding > 0 for step in steps), -points[arm].benefit.value

    return sorted(range(len(points)), key=place)


def dominance(points: Sequence[Point]) -> list[Dominance]:
    """Equal arms share a status, and an arm exactly on the line between two others stays."""
    status = []
    for point in points:
        steps = [other.minus(point) for other in points]
        if any(map(_is_better_outright, steps)):
            status.append(Dominance.DOMINATED)
            continue
        # The arm is best between its highest ICER over a lesser arm and the lowest ICER over it.
        ups = [_icer_limits(step) for step in steps if step.benefit.beyond_rounding > 0]
        downs = [_icer_limits(step) for step in steps if step.benefit.beyond_rounding < 0]
        never_best = ups and downs and max(low for low, _ in downs) > min(high for _, high in ups)
        status.append(Dominance.EXTENDED if never_best else Dominance.FRONTIER)
    return status


def _is_better_outright(step: Point) -> bool:
    benefit, harm = step.benefit.beyond_rounding, step.harm.beyond_rounding
    return benefit >= 0 >= harm and benefit != harm


def _icer_limits(step: Point) -> tuple[float, float]:
    """Return the least and the most that the ICER could be without rounding."""
    icer = step.harm.value / step.benefit.value
    tolerance = (step.harm.tolerance + abs(icer) * step.benefit.tolerance) / abs(step.benefit.value)
    return icer - tolerance, icer + tolerance


def _share(label: str, heading: str) -> Any:
    return column(label, Scale.PROBABILITY, heading)


@dataclass(frozen=True)
class Quadrants:
    """Shares of the plane. With `on_an_axis`, they sum to 1."""

    more_benefit_more_harm: float = _share("More benefit, more harm", "More QALYs, more cost")
    more_benefit_less_harm: float = _share("More benefit, less harm", "More QALYs, less cost")
    less_benefit_more_harm: float = _share("Less benefit, more harm", "Fewer QALYs, more cost")
    less_benefit_less_harm: float = _share("Less benefit, less harm", "Fewer QALYs, less cost")
    on_an_axis: float = _share("Same benefit or same harm", "Same QALYs or same cost")


@dataclass(frozen=True)
class IcerInterval:
    """The weights at which neither arm is better with the stated confidence, as in Fieller's."""

    # An end is None where the interval reaches down to 0, has no end, or is empty.
    lower: float | None = column("Lower", Scale.ICER, "Lower {level} limit")
    upper: float | None = column("Upper", Scale.ICER, "Upper {level} limit")
    # Where it is empty: whether the new arm is the better one at every weight.
    always_better: bool | None = None
    in_pieces: bool = False  # other weights, apart from these, are in doubt too

    @property
    def is_plain(self) -> bool:
        """A plain interval is one whose two ends say all that there is to say."""
        return self.lower is not None and self.upper is not None and not self.in_pieces


class Plane:
    """One increment, with unit weights."""

    def __init__(self, increment: Joint) -> None:
        self._probabilities = increment.probabilities
        self._benefit = _beyond_rounding(increment.benefit)
        self._harm = _beyond_rounding(increment.harm)

    def quadrants(self, independent: bool) -> Quadrants:
        benefit, harm = self._benefit, self._harm
        share = partial(self._share_with_both, independent)
        inside = [share(b, h) for b in (benefit > 0, benefit < 0) for h in (harm > 0, harm < 0)]
        on_an_axis = self._share(benefit == 0) + share(benefit != 0, harm == 0)
        return Quadrants(inside[0], inside[1], inside[2], inside[3], on_an_axis)

    def interval(self, independent: bool, level: float, icer: float | None) -> IcerInterval:
        tied = self._share_with_both(independent, self._benefit == 0, self._harm == 0)
        wins = self._wins_of_all_pairs if independent else self._wins
        return _interval(lambda weight: wins(weight) + tied / 2, self._weights, level, icer)

    def _wins(self, weight: float) -> float:
        return self._share(weight * self._benefit > self._harm)

    def _wins_of_all_pairs(self, weight: float) -> float:
        lost, harm = self._marginals
        shortfalls = Sums(Marginal(weight * lost.values, lost.masses), harm)
        return shortfalls.mass_below(0) / shortfalls.total

    @cached_property
    def _marginals(self) -> list[Marginal]:
        return [Marginal.of(side, self._probabilities) for side in (-self._benefit, self._harm)]

    def _share_with_both(self, independent: bool, first: np.ndarray, second: np.ndarray) -> float:
        return (
            self._share(first) * self._share(second) if independent else self._share(first & second)
        )

    @cached_property
    def _weights(self) -> list[float]:
        """Return the weights at which to look first for the curve's crossings."""
        benefit, harm = (self._share(np.abs(side)) for side in (self._benefit, self._harm))
        weights: list[float] = (_SLOPES * (harm / benefit if benefit and harm else 1.0)).tolist()
        return weights

    def _share(self, values: np.ndarray) -> float:
        return expectation(values, self._probabilities)


def fieller_interval(effect: Estimates, level: float, icer: float | None) -> IcerInterval:
    """Return the interval for a trial's effect, whose weights are 1."""

    def acceptability(weight: float) -> float:
        return effect.weighted(weight * effect.w_benefit, effect.w_harm).probability(0)

    moments = effect.moments
    benefit = abs(sum(moments.benefit_means)) + math.sqrt(moments.benefit_term)
    harm = abs(sum(moments.harm_means)) + math.sqrt(moments.harm_term)
    weights = _SLOPES * (harm / benefit if benefit and harm else 1.0)
    return _interval(acceptability, weights.tolist(), level, icer)


def ellipse(
    means: Floats, sds: Floats, correlation: float, level: float, freedom: float = math.inf
) -> Floats:
    """Outline the region that holds this share of a bivariate t or normal distribution."""
    square = -2 * math.log1p(-level)
    if math.isfinite(freedom):
        square = freedom * math.expm1(square / freedom)
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_STEPS + 1)
    unit = np.array([np.cos(angles), np.cos(angles - math.acos(correlation))])
    return np.asarray(means[:, np.newaxis] + math.sqrt(square) * sds[:, np.newaxis] * unit)


def _beyond_rounding(side: Outcomes) -> Floats:
    return np.where(np.abs(side.points) > side.tolerance, side.points, 0.0)


def _interval(
    acceptability: Callable[[float], float], weights: list[float], level: float, icer: float | None
) -> IcerInterval:
    """Find the stretches of doubt among the weights, and return the one nearest the ICER."""

    def verdict(weight: float) -> int:
        """Return 1 where the new arm is confidently better, −1 where worse, and else 0."""
        lead = acceptability(weight) - 0.5
        return int(math.copysign(1, lead)) if abs(lead) > level / 2 + CUMULATIVE_ROUNDING else 0

    def crossing(step: int, sure: int) -> float:
        """Find where the verdict `sure` begins or ends, between this weight and the next."""
        low, high = weights[step], weights[step + 1]
        while high > low * (1 + _PRECISION):
            middle = low * math.sqrt(high / low)
            if (verdict(middle) == sure) == (verdicts[step] == sure):
                low = middle
            else:
                high = middle
        return float(f"{high:.10g}")

    verdicts = [verdict(weight) for weight in weights]
    # A stretch runs from one step of the search to another. None is an open end.
    changes = [step for step in range(len(weights) - 1) if verdicts[step] != verdicts[step + 1]]
    starts: list[int | None] = [step for step in changes if verdicts[step]]
    ends: list[int | None] = [step for step in changes if verdicts[step + 1]]
    if not verdicts[0]:
        starts.insert(0, None)
    if not verdicts[-1]:
        ends.append(None)
    if not starts:
        return IcerInterval(None, None, always_better=verdicts[0] > 0)

    at_icer = int(np.searchsorted(weights, icer or 0.0)) - 1

    def distance(stretch: tuple[int | None, int | None]) -> int:
        start, end = stretch
        return max(0 if start is None else start - at_icer, 0 if end is None else at_icer - end, 0)

    start, end = min(zip(starts, ends, strict=True), key=distance)
    return IcerInterval(
        lower=None if start is None else crossing(start, verdicts[start]),
        upper=None if end is None else crossing(end, verdicts[end + 1]),
        in_pieces=len(starts) > 1,
    )
