"""Which arm is best, and what choosing each one is expected to lose.

In one draw each arm's utility is a line in the weight, so an arm is best on one interval.
Adding up where intervals start and stop gives the whole curve with no loop over weights.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from jointutility.engine.conventions import ROUNDING, Distribution, Floats, dot
from jointutility.engine.distributions import Joint, Outcomes
from jointutility.engine.pairings import MAX_PAIRS, Pairs, chunks, cross
from jointutility.engine.sums import Side
from jointutility.errors import NUM, InputError

MAX_COMPARISONS = 400_000_000  # of an arm with a rival in a draw, which is a few seconds of work

_FEW_ARMS = 15  # up to here every arm is set against every other, and no curve is refused
_NOTHING = 1e-13  # what is left when thirds of a draw are added and taken away again
MAX_SEARCHES = 150_000_000  # weights × draws for two arms under independence: a few seconds

_CELLS_AT_ONCE = 65_536  # arms × draws, which stay in the processor's cache
_BUCKETS = 4096  # so many that few hold two points of a grid


@dataclass(frozen=True, eq=False)
class Lines:
    """Each arm's utility in each draw, as arms × draws. Arms within each other's tolerance tie."""

    slopes: Floats
    slope_tolerance: Floats
    intercepts: Floats
    intercept_tolerance: Floats
    masses: Floats | None

    def raised(self) -> tuple[Floats, Floats]:
        """Return the most that the slopes and intercepts could be without rounding."""
        return self.slopes + self.slope_tolerance, self.intercepts + self.intercept_tolerance

    def lowered(self) -> tuple[Floats, Floats]:
        return self.slopes - self.slope_tolerance, self.intercepts - self.intercept_tolerance


def best_at_weights(weights: Floats, batches: Iterable[Lines], draws: int) -> tuple[Floats, Floats]:
    """Return P(best) as weights × arms, and the mean of the best utility at each weight."""
    grid, as_given = np.unique(weights, return_inverse=True)
    *shares, slope, intercept = np.cumsum(sum(_changes(grid, x, draws) for x in batches), axis=1)
    total = sum(share[0] for share in shares)
    p_best = np.transpose(shares)[as_given] / total
    p_best[p_best < _NOTHING] = 0
    p_best[p_best > 1 - _NOTHING] = 1
    return p_best, (weights * slope[as_given] + intercept[as_given]) / total


def _changes(grid: Floats, lines: Lines, all_draws: int) -> Floats:
    """Return the steps along the grid in each arm's mass, and in the best slope and intercept."""
    arms, draws = lines.slopes.shape
    if arms <= _FEW_ARMS:
        lowest, highest = _against_every_rival(lines)
    else:
        lowest, highest = _against_leaders(lines, grid, MAX_COMPARISONS / (arms * all_draws))
    # A cell is one arm in one draw. Most are never best, and need no place on the grid.
    cells = np.flatnonzero((lowest <= highest) & (lowest <= grid[-1]))
    starts = _places(grid, lowest.take(cells), "left")
    stops = _places(grid, highest.take(cells), "right")
    cell_arms = cells // draws
    cell_draws = cells - draws * cell_arms
    changes = np.zeros((arms + 2, len(grid) + 1))

    def add(row: int, start: np.ndarray, stop: np.ndarray, amounts: Floats) -> None:
        changes[row] += np.bincount(start, amounts, len(grid) + 1)
        changes[row] -= np.bincount(stop, amounts, len(grid) + 1)

    masses = np.ones(draws) if lines.masses is None else lines.masses
    tied = np.bincount(cell_draws, stops - starts, draws) != len(grid)
    if tied.any():
        ends = np.zeros((2, arms, draws), np.intp)
        ends[0].put(cells, starts)
        ends[1].put(cells, stops)
        shared, start, stop, best = _pieces(np.flatnonzero(tied), ends[0], ends[1])
        shares = best * (masses[shared] / best.sum(axis=0))
        for arm, share in enumerate(shares):
            add(arm, start, stop, share)
        for row, part in (-2, lines.slopes), (-1, lines.intercepts):
            add(row, start, stop, np.einsum("ij,ij->j", shares, part.take(shared, axis=1)))
        masses = np.where(tied, 0.0, masses)
    masses = masses.take(cell_draws)
    for arm, (first, last) in enumerate(pairwise(cell_arms.searchsorted(range(arms + 1)))):
        add(arm, starts[first:last], stops[first:last], masses[first:last])
    for row, part in (-2, lines.slopes), (-1, lines.intercepts):
        add(row, starts, stops, part.take(cells) * masses)
    return changes


def _pieces(draws: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, ...]:
    """Split these draws' grid wherever an arm joins or leaves those that are tied for best.

    Return each piece's draw, its start and its stop, and the best arms as arms × pieces.
    """
    breaks = np.concatenate([starts[:, draws], stops[:, draws]]).T.astype(np.int32, order="C")
    breaks = np.sort(breaks).ravel()
    # Each draw's breaks run from 0 to the grid's end, so no piece spans two draws.
    pieces = np.flatnonzero(breaks[1:] > breaks[:-1])
    start, stop = breaks[pieces].astype(np.intp), breaks[pieces + 1].astype(np.intp)
    draws = draws[pieces // (2 * len(starts))]
    best = (starts.take(draws, axis=1) <= start) & (start < stops.take(draws, axis=1))
    return draws, start, stop, best


def _against_every_rival(lines: Lines) -> tuple[Floats, Floats]:
    """Return the weights between which each arm is behind no other by more than rounding."""
    (slopes, intercepts), (rival_slopes, rival_intercepts) = lines.raised(), lines.lowered()
    lowest, highest = np.zeros_like(slopes), np.full_like(slopes, np.inf)
    for arm, rival in permutations(range(len(slopes)), 2):
        gaining = slopes[arm] - rival_slopes[rival]
        _narrow(lowest[arm], highest[arm], gaining, rival_intercepts[rival] - intercepts[arm])
    return lowest, highest


def _against_leaders(lines: Lines, grid: Floats, most_rivals: float) -> tuple[Floats, Floats]:
    """Return those weights for many arms, by trying only the rivals that lead somewhere.

    Start from the leader at the first weight, and go on to whichever arm still in the running is
    soonest. `most_rivals` is the limit on the mean number that are tried in a draw.
    """
    by_draw = (np.ascontiguousarray(side.T) for side in (*lines.raised(), *lines.lowered()))
    slopes, intercepts, rival_slopes, rival_intercepts = by_draw
    lowest, highest = np.full(slopes.shape, grid[0]), np.full(slopes.shape, grid[-1])
    untried = np.full(slopes.shape, True)
    draws, rivals = np.arange(len(slopes)), (grid[0] * slopes + intercepts).argmax(axis=1)
    while len(draws):
        low, high = lowest[draws], highest[draws]
        gaining = slopes[draws] - rival_slopes[draws, rivals, np.newaxis]
        _narrow(low, high, gaining, rival_intercepts[draws, rivals, np.newaxis] - intercepts[draws])
        lowest[draws], highest[draws], untried[draws, rivals] = low, high, False
        running = untried[draws] & (low <= high)
        going_on = running.any(axis=1)
        draws, rivals = draws[going_on], np.where(running, low, np.inf).argmin(axis=1)[going_on]
    if np.count_nonzero(~untried) > most_rivals * len(slopes):
        raise InputError(
            f"This curve for {len(lines.slopes)} arms is past the limit on work. Give fewer arms, "
            "fewer draws, or a narrower range of weights.",
            NUM,
        )
    return np.ascontiguousarray(lowest.T), np.ascontiguousarray(highest.T)


def _narrow(low: Floats, high: Floats, gaining: Floats, behind: Floats) -> None:
    """Keep the weights at which a line that starts behind a rival has gained enough on it."""
    # Dividing by zero does the work of branches: ±inf is "never" or "always", and fmax and fmin
    # pass over the NaN of two equal lines.
    zeros = np.zeros(gaining.shape)  # numpy is far slower to compare with a lone 0
    with np.errstate(all="ignore"):
        np.fmax(low, behind / np.abs(np.maximum(gaining, zeros)), out=low)
        np.fmin(high, np.abs(behind / np.minimum(gaining, zeros)), out=high)


def _places(grid: Floats, weights: Floats, side: Side) -> np.ndarray:
    """Count the grid's points below each weight. Even buckets save nearly all of the searches."""
    buckets, span = _BUCKETS + len(grid), grid[-1] - grid[0] or 1.0

    def bucket(values: Floats) -> np.ndarray:
        shares: Floats = (np.clip(values, grid[0], grid[-1]) - grid[0]) / span
        return (shares * buckets).astype(np.intp)

    in_each = np.bincount(bucket(grid))
    places: np.ndarray = (np.cumsum(in_each) - in_each).take(bucket(weights))
    is_below, points = np.less if side == "left" else np.less_equal, np.append(grid, np.nan)
    places += is_below(points.take(places), weights)
    crowded = np.flatnonzero(is_below(points.take(places), weights))
    places[crowded] = grid.searchsorted(weights[crowded], side)
    return places


@dataclass(frozen=True, eq=False)
class Decision:
    """Each array is weights × arms."""

    means: Floats
    p_best: Floats
    losses: Floats
    best: np.ndarray  # the arms tied for the highest mean
    subset: Pairs | None = None  # what stood in for all pairs, where there were too many
    loss_error: float = 0.0  # a bound on the standard error that the subset adds to a loss

    @property
    def evpi(self) -> Floats:
        smallest: Floats = self.losses.min(axis=1)
        return smallest


def between_two(increment: Distribution, means: Floats) -> Decision:
    """Decide from the second arm less the first, so that it agrees with that increment exactly."""
    above, below = increment.probability(0), increment.probability_below(0)
    p_best = np.array([below, above]) + max(0.0, 1 - above - below) / 2
    # An arm that is never behind loses nothing, whatever the sums have left over.
    evpi = increment.evpi(0) if above and below else 0.0
    shortfalls = np.maximum([increment.mean, -increment.mean], 0)
    losses = np.where([above, below], evpi + shortfalls, 0)
    best = shortfalls <= ROUNDING * np.abs(means).sum()
    return Decision(means[np.newaxis], p_best[np.newaxis], losses[np.newaxis], best[np.newaxis])


@dataclass(frozen=True, eq=False)
class _Side:
    """What the benefits, or the harms, add to utility: arms × draws, less the first arm's."""

    points: Floats
    tolerance: Floats
    means: Floats  # each arm's own

    @classmethod
    def of(cls, arms: Sequence[Outcomes], sign: float, probabilities: Floats | None) -> "_Side":
        points = np.array([arm.points for arm in arms])
        points *= sign
        means = np.average(points, axis=1, weights=probabilities)
        points -= points[0].copy()
        return cls(points, np.array([arm.tolerance for arm in arms]), means)

    def take(self, rows: np.ndarray) -> tuple[Floats, Floats]:
        return self.points.take(rows, axis=1), self.tolerance.take(rows, axis=1)


class Arms:
    """Arms that share their draws. `grid` multiplies one side's weights, and 1 leaves them be."""

    def __init__(self, arms: Sequence[Joint], vary_harm: bool = False) -> None:
        self._arms, self._vary_harm = arms, vary_harm
        self._probabilities = arms[0].probabilities
        benefit = _Side.of([arm.benefit for arm in arms], 1.0, self._probabilities)
        harm = _Side.of([arm.harm for arm in arms], -1.0, self._probabilities)
        # Utility is multiplier × varied + fixed.
        self._varied, self._fixed = (harm, benefit) if vary_harm else (benefit, harm)

    def joint(self, grid: Sequence[float] | Floats = (1.0,)) -> Decision:
        rows = np.arange(len(self._arms[0]))
        return self._over(Pairs(rows, rows, self._probabilities, exact=True), np.asarray(grid))

    def independent(
        self, grid: Sequence[float] | Floats = (1.0,), subset: int = MAX_PAIRS
    ) -> Decision:
        """Decide with the benefits cut from the harms. The arms stay paired within each side.

        `subset` is the number of pairs to take, where there are too many to take them all.
        """
        if len(self._arms) == 2:
            return self._two_arms(np.asarray(grid))
        pairs = cross(
            np.array([arm.benefit.points for arm in self._arms]),
            np.array([arm.harm.points for arm in self._arms]),
            self._probabilities,
            subset,
        )
        decision = self._over(pairs, np.asarray(grid))
        if pairs.exact:
            return decision
        # The variance of a maximum is at most the sum of the variances.
        variance = max(grid) ** 2 * self._variance(self._varied) + self._variance(self._fixed)
        return replace(decision, subset=pairs, loss_error=math.sqrt(variance / len(pairs)))

    def _mean(self, values: Floats) -> Floats:
        return np.asarray(np.average(values, axis=1, weights=self._probabilities))

    def _variance(self, side: _Side) -> float:
        deviations = side.points - self._mean(side.points)[:, np.newaxis]
        return float(self._mean(deviations**2).sum())

    def _batches(self, pairs: Pairs) -> Iterator[tuple[np.ndarray, np.ndarray, Floats | None]]:
        """Yield some pairs at a time: the varied side's rows, the fixed side's, and the masses."""
        varied, fixed = pairs.benefit, pairs.harm
        if self._vary_harm:
            varied, fixed = fixed, varied
        for part in chunks(len(pairs), _CELLS_AT_ONCE // len(self._arms)):
            yield varied[part], fixed[part], None if pairs.masses is None else pairs.masses[part]

    def _over(self, pairs: Pairs, grid: Floats) -> Decision:
        if len(grid) == 1:
            return self._decision(grid, *self._at_one_weight(pairs, grid[0]))
        lines = (
            Lines(*self._varied.take(varied), *self._fixed.take(fixed), masses)
            for varied, fixed, masses in self._batches(pairs)
        )
        return self._decision(grid, *best_at_weights(grid, lines, len(pairs)))

    def _at_one_weight(self, pairs: Pairs, weight: float) -> tuple[Floats, Floats]:
        """Return P(best) and the mean of the best utility, each as one row."""
        varied, fixed = self._varied, self._fixed
        weighted = weight * varied.points
        widest_tie = 2 * (weight * varied.tolerance.max() + fixed.tolerance.max())
        shares, highest = np.zeros(len(self._arms)), 0.0
        for rows, partners, masses in self._batches(pairs):
            utilities = weighted.take(rows, axis=1) + fixed.points.take(partners, axis=1)
            top = utilities.max(axis=0)
            highest += top.sum() if masses is None else dot(top, masses)
            best = utilities >= top - widest_tie
            if np.count_nonzero(best) > len(top):  # some arms may be tied, and would share a draw
                tolerance = weight * varied.tolerance.take(rows, axis=1)
                tolerance += fixed.tolerance.take(partners, axis=1)
                best = utilities + tolerance >= (utilities - tolerance).max(axis=0)
                masses = (1.0 if masses is None else masses) / best.sum(axis=0)
            for arm, won in enumerate(best):
                shares[arm] += np.count_nonzero(won) if masses is None else dot(won, masses)
        return shares[np.newaxis] / shares.sum(), np.array([highest / shares.sum()])

    def _two_arms(self, grid: Floats) -> Decision:
        draws = len(self._arms[0])
        if len(grid) * draws > MAX_SEARCHES:
            raise InputError(
                f"With {draws:,} draws, the exact independent curve has a limit of "
                f"{MAX_SEARCHES // draws:,} weights. Give fewer.",
                NUM,
            )
        lead = Lines(
            slopes=self._varied.points[1:],
            slope_tolerance=self._varied.tolerance.sum(axis=0, keepdims=True),
            intercepts=self._fixed.points[1:],
            intercept_tolerance=self._fixed.tolerance.sum(axis=0, keepdims=True),
            masses=self._probabilities,
        )
        return self._decision(grid, *all_pairs(lead, grid))

    def _decision(self, grid: Floats, p_best: Floats, highest: Floats) -> Decision:
        """`highest` is the mean of the best utility, less the first arm's."""
        varied, fixed = self._varied, self._fixed
        gains = np.outer(grid, self._mean(varied.points)) + self._mean(fixed.points)
        tolerance = np.outer(grid, self._mean(varied.tolerance)) + self._mean(fixed.tolerance)
        losses = highest[:, np.newaxis] - gains
        # An arm that is best in every draw loses nothing, whatever the sums have left over.
        losses[(losses < tolerance) | (p_best > 1 - ROUNDING)] = 0
        best = gains + tolerance >= (gains - tolerance).max(axis=1, keepdims=True)
        return Decision(np.outer(grid, varied.means) + fixed.means, p_best, losses, best)


def all_pairs(lead: Lines, grid: Floats) -> tuple[Floats, Floats]:
    """P(best) as weights × arms, and the mean of the best utility less the first arm's.

    `lead` is the second arm less the first, as one line. Any slope may meet any intercept, and
    the second arm wins the pair when weight × slope is above its threshold, −intercept.
    """
    slopes, thresholds = lead.slopes[0], -lead.intercepts[0]
    masses = np.ones(len(slopes)) if lead.masses is None else lead.masses
    order = np.argsort(slopes)  # numpy searches faster for ascending values
    slopes, slope_masses, tolerance = slopes[order], masses[order], lead.slope_tolerance[0][order]
    least, most, weighted = slopes - tolerance, slopes + tolerance, slope_masses * slopes

    # Count a win only when it is larger than the rounding error of both sides.
    order = np.argsort(thresholds + lead.intercept_tolerance[0])
    to_win = (thresholds + lead.intercept_tolerance[0])[order]
    won_mass, won_thresholds = _running(masses[order]), _running((masses * thresholds)[order])
    order = np.argsort(thresholds - lead.intercept_tolerance[0])
    to_tie = np.append((thresholds - lead.intercept_tolerance[0])[order], np.inf)
    unbeaten_mass = _running(masses[order])

    shares, gains = np.empty((2, len(grid)))
    for at, weight in enumerate(grid):
        cleared = to_win.searchsorted(weight * least)
        won = won_mass.take(cleared)
        gains[at] = weight * dot(weighted, won) - dot(slope_masses, won_thresholds.take(cleared))
        # Only a slope that reaches the next threshold too has ties, and needs a second search.
        reach = weight * most
        tied = np.flatnonzero(to_tie.take(cleared) <= reach)
        ties = unbeaten_mass[to_tie.searchsorted(reach[tied], "right")] - won[tied]
        shares[at] = dot(slope_masses, won) + dot(slope_masses[tied], ties) / 2
    second = np.clip(shares / masses.sum() ** 2, 0, 1)
    return np.column_stack([1 - second, second]), gains / masses.sum() ** 2


def _running(values: Floats) -> Floats:
    """Entry i is the sum of the first i values."""
    return np.append(0, np.cumsum(values))
