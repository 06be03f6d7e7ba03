"""A trial's statistics: estimates, their association, the best arm, and single patients."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from jointutility.declarations import Scale, column
from jointutility.engine import conventions
from jointutility.engine.conventions import Floats
from jointutility.engine.decision import Decision, between_two
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import FEWEST_FOR_A_LOSS, Estimates, SamplingError, t_density
from jointutility.engine.pairings import chunks
from jointutility.engine.prediction import BENEFIT, HARM, cells_from_margins, count_cells
from jointutility.engine.sums import Marginal

_BISECTIONS = 24

# Close together in the middle, and reaching 4,000 standard errors into the tails.
_SCORES = np.sinh(np.linspace(-9, 9, 2001))
_NARROWEST = 1e-9  # of the largest mean or SD: the spread given to an arm that has none
_MOST_VALUES = 2_000
_MOST_SUMS = _MOST_VALUES**2


def patient_estimates(patients: Joint, is_yes_no: Sequence[bool]) -> Estimates:
    """Return the mean outcomes of two or more patients, a row each or counted by state."""
    size, shares = patients.effective_size, patients.probabilities
    outcomes = np.vstack([patients.benefit.values, patients.harm.values])
    means, deviations = zip(
        *(conventions.centre(values, shares) for values in outcomes), strict=True
    )
    matrix = np.array(
        [[conventions.covariance(a, b, shares) for a in deviations] for b in deviations]
    )
    matrix /= size - 1
    for at in np.flatnonzero(is_yes_no):
        matrix[at, at] = share_variance(means[at], size)
    errors = (SamplingError(matrix, size - 1),)
    return Estimates(np.array(means), errors, patients.benefit.weights, patients.harm.weights)


def share_variance(share: float, patients: float) -> float:
    """Return the squared standard error of the share of patients who had an event."""
    sample_variance = share * (1 - share) * patients / (patients - 1)
    return (sample_variance + allowance(share, patients)) / patients


def allowance(share: float, patients: float) -> float:
    """Return what half an event more, and half a patient without, add to a sample variance.

    So a count of 0 is not certainty, while the estimate stays the share that was observed.
    """
    adjusted = (share * patients + 0.5) / (patients + 1)
    return adjusted * (1 - adjusted) - share * (1 - share)


def adjusted_estimates(patients: Joint, covariates: Floats, is_yes_no: Sequence[bool]) -> Estimates:
    """Return the intercepts of the outcomes' regressions on covariates, a row each patient."""
    outcomes = np.vstack([patients.benefit.values, patients.harm.values]).T
    size, count = covariates.shape
    # About the arm's own means the regression is well conditioned, whatever the units.
    offset, deviations = covariates.mean(axis=0), outcomes - outcomes.mean(axis=0)
    scales = covariates.std(axis=0)
    basis, triangle = np.linalg.qr((covariates - offset) / scales)
    to_intercept = -np.linalg.solve(triangle.T, offset / scales)
    explained = basis.T @ deviations
    residuals, freedom = deviations - basis @ explained, size - 1 - count
    matrix = residuals.T @ residuals / freedom
    for at in np.flatnonzero(is_yes_no):
        matrix[at, at] += allowance(outcomes[:, at].mean(), size)
    error = SamplingError(matrix * (1 / size + to_intercept @ to_intercept), freedom)
    means = outcomes.mean(axis=0) + to_intercept @ explained
    return Estimates(means, (error,), patients.benefit.weights, patients.harm.weights)


@dataclass(frozen=True)
class Association:
    """How benefit and harm go together among patients, with a confidence interval."""

    measure: str  # "odds ratio" or "correlation"
    name: str = column("Arm")
    # These are None where an outcome did not vary, or the patients are too few.
    estimate: float | None = column("Estimate", Scale.CORRELATION)
    lower: float | None = column("Lower", Scale.CORRELATION, "Lower {level} limit")
    upper: float | None = column("Upper", Scale.CORRELATION, "Upper {level} limit")


def table_of(patients: Joint) -> Floats:
    """Count the four cells of one yes/no benefit and one yes/no harm."""
    (benefit,), (harm,) = patients.benefit.values, patients.harm.values
    return count_cells(benefit, harm, patients.probabilities, patients.count)


def odds_ratio(arm: str, tables: Sequence[Floats], level: float) -> Association:
    """Return the Mantel–Haenszel odds ratio over strata of four cells.

    The interval is that of Robins, Breslow and Greenland, which for one table is Woolf's. If the
    ratio would be 0 or infinite, a half is added to each cell (Haldane and Anscombe).
    """
    varied = [x for x in tables if all(0 < x @ outcome < x.sum() for outcome in (BENEFIT, HARM))]
    if not varied:
        return Association("odds ratio", arm, None, None, None)
    both, benefit_only, harm_only, neither = cells = np.transpose(varied)
    if not (both @ neither and benefit_only @ harm_only):
        both, benefit_only, harm_only, neither = cells = cells + 0.5
    sizes = cells.sum(axis=0)
    concordant, discordant = both * neither / sizes, benefit_only * harm_only / sizes
    spread = (both + neither) / concordant.sum() + (benefit_only + harm_only) / discordant.sum()
    weights = concordant / concordant.sum() + discordant / discordant.sum()
    log_ratio = math.log(concordant.sum() / discordant.sum())
    limits = _with_limits(log_ratio, (spread / sizes) @ weights / 2, level)
    return Association("odds ratio", arm, *map(math.exp, limits))


def correlation(
    arm: str, strata: Iterable[tuple[float | None, float]], level: float
) -> Association:
    """Pool the correlations of strata by the inverse variance of Fisher's z.

    Each comes with its number of patients, less any covariates that it is adjusted for.
    """
    scores, precisions = [], []
    for observed, size in strata:
        if observed is not None and size > 3:
            scores.append(math.atanh(math.nextafter(observed, 0)))  # finite even at ±1
            precisions.append(size - 3)
    if not scores:
        return Association("correlation", arm, None, None, None)
    limits = _with_limits(float(np.average(scores, weights=precisions)), 1 / sum(precisions), level)
    return Association("correlation", arm, *map(math.tanh, limits))


def _with_limits(estimate: float, variance: float, level: float) -> tuple[float, float, float]:
    margin = -conventions.normal_quantile((1 - level) / 2) * math.sqrt(variance)
    return estimate, estimate - margin, estimate + margin


@dataclass(frozen=True)
class Margins:
    """A trial's arm, or one stratum of it, as a paper prints it.

    Where the safety population differs, the smaller is taken to be a random part of the larger.
    """

    name: str
    patients: float
    with_benefit: float
    with_harm: float
    safety_patients: float | None = None  # where harms were counted in another population
    with_both: float | None = None  # where the paper does give the four cells
    stratum: str | None = None

    @property
    def at_risk(self) -> float:
        """The patients among whom harms were counted."""
        return self.patients if self.safety_patients is None else self.safety_patients

    @property
    def shares(self) -> tuple[float, float]:
        return self.with_benefit / self.patients, self.with_harm / self.at_risk

    @property
    def both_range(self) -> tuple[float, float]:
        """The lowest and the highest share of patients who can have had both outcomes."""
        if self.with_both is not None:
            return self.with_both / self.patients, self.with_both / self.patients
        return max(0.0, sum(self.shares) - 1), min(self.shares)

    @property
    def table(self) -> Floats:
        """The counts in the four cells, for a group whose table is known."""
        both, benefit, harm = self.with_both or 0.0, self.with_benefit, self.with_harm
        return np.array([both, benefit - both, harm - both, self.patients - benefit - harm + both])

    def both_at(self, odds_ratio: float) -> float:
        """Return the share with both outcomes at this odds ratio, unless the table is known."""
        lowest, highest = self.both_range
        if lowest == highest or math.isinf(odds_ratio):
            return highest
        return float(cells_from_margins(np.vstack([*self.shares, odds_ratio]), "odds_ratio")[0, 0])

    def estimates(self, both: float, w_benefit: Floats, w_harm: Floats) -> Estimates:
        """Return the estimates, had this share of the patients had both outcomes."""
        sizes = self.patients, self.at_risk
        benefit, harm = map(share_variance, self.shares, sizes)
        across = (both - math.prod(self.shares)) / (max(sizes) - 1)
        error = SamplingError(np.array([[benefit, across], [across, harm]]), min(sizes) - 1)
        return Estimates(np.array(self.shares), (error,), w_benefit, w_harm)


def turning_odds_ratio(is_conclusive: Callable[[float], bool]) -> float | None:
    """Return the odds ratio at which the answer changes, unless it is the same at 0 and ∞."""
    at_zero = is_conclusive(0)
    if at_zero == is_conclusive(math.inf):
        return None
    low, high = 0.0, 1.0  # on the scale of odds / (1 + odds)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if is_conclusive(middle / (1 - middle)) == at_zero:
            low = middle
        else:
            high = middle
    return middle / (1 - middle)


def decide(arms: Sequence[Estimates]) -> Decision:
    """Two arms decide as their treatment effect does. More are integrated numerically."""
    means = np.array([arm.mean for arm in arms])
    if len(arms) == 2:
        return between_two(arms[1].minus(arms[0]), means)
    shortfalls, sds = means.max() - means, np.sqrt([arm.variance for arm in arms])
    scale = max(np.abs(means).max(), sds.max()) or 1.0
    best = shortfalls <= conventions.ROUNDING * scale
    shortfalls[best] = 0
    knots = np.outer(np.maximum(sds, _NARROWEST * scale), _SCORES) - shortfalls[:, np.newaxis]
    edges = np.unique(knots)
    freedoms = np.array([arm.freedom for arm in arms])
    wins = _wins(edges, knots, freedoms)
    p_best = wins.sum(axis=1) / wins.sum()
    if freedoms.min() < FEWEST_FOR_A_LOSS:
        wins = _wins(edges, knots, np.maximum(freedoms, FEWEST_FOR_A_LOSS))
    highest = conventions.dot(wins.sum(axis=0), (edges[1:] + edges[:-1]) / 2) if sds.any() else 0.0
    losses = max(highest, 0.0) + shortfalls
    return Decision(means[np.newaxis], p_best[np.newaxis], losses[np.newaxis], best[np.newaxis])


def _wins(edges: Floats, knots: Floats, freedoms: Floats) -> Floats:
    """Return each arm's chance of falling between two edges with all the others below it."""
    arms = zip(knots, freedoms, strict=True)
    below = np.array([np.interp(edges, own, _cumulative(freedom)) for own, freedom in arms])
    halfway = (below[:, 1:] + below[:, :-1]) / 2
    others_below = np.divide(halfway.prod(0), halfway, out=0 * halfway, where=halfway > 0)
    return np.asarray(np.diff(below) * others_below)


def _cumulative(freedom: float) -> Floats:
    """Return the t distribution function at each of the scores."""
    masses = t_density((_SCORES[1:] + _SCORES[:-1]) / 2, freedom) * np.diff(_SCORES)
    return np.append(0, np.cumsum(masses) / masses.sum())


@dataclass(frozen=True)
class PatientChances:
    """That the new arm's patient does better, or worse. The rest of the pairs are ties."""

    better: float
    worse: float
    error: float = 0.0  # the most by which either can be off, where there were too many pairs


def patient_chances(new: Joint, comparator: Joint) -> PatientChances:
    ours, theirs = (_marginal(arm.utilities.values, arm.probabilities) for arm in (new, comparator))
    return PatientChances(*_signs(ours, theirs.negated, _rounding(new, comparator)))


def independent_patient_chances(new: Joint, comparator: Joint) -> PatientChances:
    """Each patient's benefit and harm are drawn apart within the arm."""
    terms = [
        _marginal(new.benefit.points, new.probabilities),
        _marginal(new.harm.points, new.probabilities).negated,
        _marginal(comparator.benefit.points, comparator.probabilities).negated,
        _marginal(comparator.harm.points, comparator.probabilities),
    ]
    error = 0.0
    if _longest_list(terms) > _MOST_SUMS:
        error = sum(len(term) > _MOST_VALUES for term in terms) / (2 * _MOST_VALUES)
        terms = [_thinned(term) for term in terms]
    while len(terms) > 2:
        shortest, second, *rest = sorted(terms, key=len)
        terms = [_all_sums(shortest, second), *rest]
    return PatientChances(*_signs(terms[0], terms[1], _rounding(new, comparator)), error)


def _rounding(new: Joint, comparator: Joint) -> float:
    sides = new.benefit, new.harm, comparator.benefit, comparator.harm
    return sum(float(side.tolerance.max()) for side in sides)


def _marginal(values: Floats, masses: Floats | None) -> Marginal:
    """Ties are merged only where many, because values without masses sort far faster."""
    distinct, places = np.unique(values, return_inverse=True)
    if masses is None and len(values) <= min(4 * len(distinct), _MOST_VALUES):
        return Marginal.of(values)
    return Marginal.of(distinct, np.bincount(places, masses).astype(float))


def _longest_list(terms: list[Marginal]) -> int:
    """Return the size of the largest array that the sum needs."""
    first, second, third, fourth = sorted(map(len, terms))
    return max(first * second, third * min(first * second, fourth))


def _thinned(term: Marginal) -> Marginal:
    """Evenly spaced quantiles, which move the distribution function by half a step at most."""
    if len(term) <= _MOST_VALUES:
        return term
    shares = (np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES
    # From both ends alike, so that swapping the arms picks the same patients.
    lower = term.values[term.index(shares[: _MOST_VALUES // 2] * term.total)]
    upper = -term.negated.values[term.negated.index(shares[: _MOST_VALUES // 2] * term.total)]
    return Marginal.of(np.append(lower, upper))


def _all_sums(x: Marginal, y: Marginal) -> Marginal:
    sums = np.add.outer(x.values, y.values).ravel()
    if x.masses is None and y.masses is None:
        sums.sort()
        return _with_ties_merged(sums)
    return Marginal.of(sums, np.outer(_masses(x), _masses(y)).ravel())


def _with_ties_merged(ordered: Floats) -> Marginal:
    """Sums of rounded outcomes mostly repeat, and each need be searched for only once."""
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    if 2 * np.count_nonzero(is_first) > len(ordered):
        return Marginal(ordered)
    firsts = np.flatnonzero(is_first)
    return Marginal(ordered[firsts], np.diff(firsts, append=len(ordered)).astype(float))


def _masses(term: Marginal) -> Floats:
    return np.ones(len(term)) if term.masses is None else term.masses


def _signs(x: Marginal, y: Marginal, rounding: float) -> tuple[float, float]:
    """The chances that x + y is above 0 and below 0, by more than rounding."""
    opposite = y.negated
    below = not_above = 0.0
    for chunk in chunks(len(opposite)):
        limits = opposite.values[chunk]
        # Both are in order, so a chunk of limits need search only a short stretch of x.
        start = x.values.searchsorted(limits[0] - rounding, "left")
        stop = x.values.searchsorted(limits[-1] + rounding, "right")
        stretch = np.append(x.values[start:stop], np.inf)
        ends = stretch.searchsorted(limits - rounding, "left")
        below += _mass(x, start + ends, opposite, chunk)
        tied = stretch[ends] <= limits + rounding
        ends[tied] = stretch.searchsorted(limits[tied] + rounding, "right")
        not_above += _mass(x, start + ends, opposite, chunk)
    total = x.total * y.total
    return max(1 - not_above / total, 0.0), min(below / total, 1.0)


def _mass(x: Marginal, ends: np.ndarray, y: Marginal, chunk: slice) -> float:
    """Return the mass of the pairs that each y in the chunk makes with every x before its end."""
    each = ends.astype(float) if x.masses is None else x.cumulative[ends]
    return float(each.sum()) if y.masses is None else conventions.dot(each, y.masses[chunk])
