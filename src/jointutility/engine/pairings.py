"""The same marginals paired in other ways: every pair, the extremes, and at a rank correlation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointutility.engine.conventions import Floats, covariance, normal_scores, plus_tolerance
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Normal
from jointutility.engine.sums import Marginal

MAX_PAIRS = 1_000_000
CHUNK = 16_384  # rows worked on at once, so that they stay in the processor's cache
# Few draws are repeated up to this many points, so that a pairing can be fine-grained.
_FEWEST_POINTS = 20_000
_GOLDEN = (math.sqrt(5) - 1) / 2
_SEARCH_STEPS = 10  # from 0 to each end
_HALVINGS = 11


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row numbers into each side, and the mass of each pair."""

    benefit: np.ndarray
    harm: np.ndarray
    masses: Floats | None
    exact: bool

    def __len__(self) -> int:
        return len(self.benefit)

    @property
    def probability_error(self) -> float:
        """A bound on the standard error that the subset adds to any probability."""
        return 0.0 if self.exact else 0.5 / math.sqrt(len(self))


def chunks(length: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def cross(
    benefit: Floats, harm: Floats, probabilities: Floats | None, subset: int = MAX_PAIRS
) -> Pairs:
    """List all pairs of distinct rows, or a fixed balanced subset. Sides are variables × rows."""
    (b_rows, b_masses), (h_rows, h_masses) = (
        _distinct(side, probabilities) for side in (benefit, harm)
    )
    if len(b_rows) * len(h_rows) <= MAX_PAIRS:
        masses = np.outer(b_masses, h_masses).ravel()
        equal = probabilities is None and masses.max() == 1
        pairs = np.repeat(b_rows, len(h_rows)), np.tile(h_rows, len(b_rows))
        return Pairs(*pairs, None if equal else masses, exact=True)

    if probabilities is None:
        b_rows = np.repeat(b_rows, b_masses.astype(np.intp))
        h_rows = np.repeat(h_rows, h_masses.astype(np.intp))
    else:
        b_rows, h_rows = _in_proportion(b_rows, b_masses), _in_proportion(h_rows, h_masses)
    # Two fixed shuffles turn against each other like rings: each turn uses every row once, and
    # no two turns share a pair. Left in order, a row would meet only partners of one size.
    turns, shuffle = math.ceil(subset / len(b_rows)), np.random.RandomState(0).permutation
    b_rows, h_rows = shuffle(b_rows), shuffle(h_rows)
    turned = np.concatenate([np.roll(h_rows, turn) for turn in range(turns)])
    return Pairs(np.tile(b_rows, turns), turned, None, exact=False)


def _distinct(side: Floats, probabilities: Floats | None) -> tuple[np.ndarray, Floats]:
    """Return a row for each distinct value, with its mass, in an order set by the values alone."""
    order = np.argsort(side[0])
    if len(side) > 1 and (np.diff(side[0][order]) == 0).any():
        order = np.lexsort(side[::-1])
    ordered = side[:, order]
    starts = np.flatnonzero(np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)))
    each = np.ones(len(order)) if probabilities is None else probabilities[order]
    masses = np.add.reduceat(each, starts)
    return order[starts][masses > 0], masses[masses > 0]


def _in_proportion(rows: np.ndarray, masses: Floats) -> np.ndarray:
    """Return MAX_PAIRS equally likely rows, each repeated in proportion to its mass."""
    return Marginal(rows.astype(float), masses).evenly_spaced(MAX_PAIRS).astype(np.intp)


def variance_bounds(joint: Joint | Normal) -> tuple[float, float]:
    """Return the lowest and the highest over every pairing. A normal model stays jointly normal."""
    if isinstance(joint, Normal):
        return joint.at(1).variance, joint.at(-1).variance
    benefit, harm = (Marginal.of(side.deviations, joint.probabilities) for side in joint.spreads)
    return _ordered_variance(benefit, harm, 1), _ordered_variance(benefit, harm.negated, -1)


def _ordered_variance(benefit: Marginal, harm: Marginal, sign: int) -> float:
    """Return the variance of benefit − sign × harm, when the two rise together."""
    if benefit.masses is None:
        utility = benefit.values - sign * harm.values
        return covariance(utility, utility, None)
    edges = np.union1d(benefit.cumulative, harm.cumulative)
    middles = (edges[1:] + edges[:-1]) / 2
    utility = benefit.values[benefit.index(middles)] - sign * harm.values[harm.index(middles)]
    return covariance(utility, utility, np.diff(edges))


def probability_bounds(joint: Joint | Normal, threshold: float) -> tuple[float, float]:
    """Makarov's bounds, which pairings attain.

    For any s, a pair with benefit > harm has benefit > s or harm < s, and every pair with
    benefit >= s > harm is one. The tightest s gives each extreme.
    """
    if isinstance(joint, Normal):
        ends = [joint.at(end).probability(threshold) for end in (1, -1)]
        return min(ends), max(ends)
    benefit, harm = joint.independent.benefit_less_rounding, joint.independent.harm_plus_rounding
    harm_under = harm.share_below(benefit.values - plus_tolerance(threshold), "left")
    # Among equal benefits, the first gives P(benefit < s) and the last gives P(benefit <= s).
    benefit_under = benefit.cumulative / benefit.total
    lowest = max(0.0, float((harm_under - benefit_under[:-1]).max()))
    highest = min(1.0, float((harm_under + (1 - benefit_under[1:])).min()))
    return min(lowest, highest), highest


@dataclass(frozen=True)
class Pairing:
    sd: float
    probability: float
    pearson: float | None  # None where a side is constant


class Pairings:
    """Pairs the sorted sides through a Gaussian copula laid on a lattice, so nothing is random.

    With `thinned`, evenly spaced values stand for many draws. That serves for probabilities, but
    not for the SD, which rests on the tails.
    """

    def __init__(self, joint: Joint, threshold: float, *, thinned: bool = False) -> None:
        self._joint, self._threshold = joint, threshold
        self._points = len(joint) * math.ceil(_FEWEST_POINTS / len(joint))
        if thinned:
            self._points = min(self._points, 2 * _FEWEST_POINTS)
        self._scores = normal_scores(self._points)
        self._noise = np.empty(self._points)
        self._noise[np.argsort((np.arange(self._points) + 0.5) * _GOLDEN % 1)] = self._scores
        independent = joint.independent
        self._benefit = independent.benefit_less_rounding.evenly_spaced(self._points)
        self._harm = independent.harm_plus_rounding.evenly_spaced(self._points)
        self._known = {0.0: independent.probability(threshold)}

    def at(self, rank_correlation: float) -> Pairing:
        joint = self._joint
        if rank_correlation == 0:
            sd = math.sqrt(joint.independent.variance)
            return Pairing(sd, self.probability(0), joint.moments.independent.correlation)
        partners = self._partners(rank_correlation)
        utility = self._deviations[0][partners] - self._deviations[1]
        pearson = None
        if self._standardised is not None:
            pearson = covariance(self._standardised[0][partners], self._standardised[1], None)
        sd = math.sqrt(covariance(utility, utility, None))
        return Pairing(sd, self._share_above(partners), pearson)

    def probability(self, rank_correlation: float) -> float:
        if rank_correlation not in self._known:
            self._known[rank_correlation] = self._share_above(self._partners(rank_correlation))
        return self._known[rank_correlation]

    def tipping(self, probability: float) -> float | None:
        """Find the rank correlation nearest to 0 at which the probability is reached, if any."""
        start = self.probability(0) - probability
        if start == 0:
            return 0.0

        def reached(rank_correlation: float) -> bool:
            return (self.probability(rank_correlation) - probability) * start <= 0

        for step in range(_SEARCH_STEPS):
            found = []
            for direction in (1, -1):
                short, far = (direction * at / _SEARCH_STEPS for at in (step, step + 1))
                if reached(far):
                    for _ in range(_HALVINGS):
                        middle = (short + far) / 2
                        short, far = (short, middle) if reached(middle) else (middle, far)
                    found.append(far)
            if found:
                return min(found, key=abs)
        return None

    def _partners(self, rank_correlation: float) -> np.ndarray:
        """Return the rank of the benefit that goes with each harm, in ascending order of harm."""
        latent = 2 * math.sin(math.pi * rank_correlation / 6)
        return np.argsort(latent * self._scores + math.sqrt(max(0, 1 - latent**2)) * self._noise)

    def _share_above(self, partners: np.ndarray) -> float:
        above = self._benefit[partners] - plus_tolerance(self._threshold) > self._harm
        return int(np.count_nonzero(above)) / self._points

    @cached_property
    def _deviations(self) -> list[Floats]:
        return [self._ascending(side.deviations) for side in self._joint.spreads]

    @cached_property
    def _standardised(self) -> list[Floats] | None:
        benefit, harm = (side.standardised for side in self._joint.spreads)
        if benefit is None or harm is None:
            return None
        return [self._ascending(benefit), self._ascending(harm)]

    def _ascending(self, values: Floats) -> Floats:
        return Marginal.of(values, self._joint.probabilities).evenly_spaced(self._points)
