"""Net utility in formulas: the models that the templates and the reviewer's copy share.

Wherever outcomes are listed, the benefits come before the harms.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Term
from jointutility.documents.layout import Sheet

Pair = tuple[int, int]  # the places of two outcomes
Measures = dict[str, Term]  # by the fields of a Summary


@dataclass(frozen=True)
class Weights:
    w_benefit: list[Term]
    w_harm: list[Term]

    @property
    def weights(self) -> list[Term]:
        return self.w_benefit + self.w_harm

    @property
    def signed_weights(self) -> list[Term]:
        return self.w_benefit + [-weight for weight in self.w_harm]

    def sides(self, outcomes: Sequence[Term]) -> tuple[Term, Term]:
        """Return the weighted total of the benefits, and that of the harms."""
        weighted = [weight * each for weight, each in zip(self.weights, outcomes, strict=True)]
        benefits = len(self.w_benefit)
        return xl.total(weighted[:benefits]), xl.total(weighted[benefits:])

    def utility(self, outcomes: Sequence[Term]) -> Term:
        benefit, harm = self.sides(outcomes)
        return benefit - harm


@dataclass(frozen=True)
class Criteria(Weights):
    """The weights, and all else that an interval or a probability depends on."""

    threshold: Term
    level: Term
    rounding: Term
    cumulative_rounding: Term

    @property
    def tails(self) -> Measures:
        """These are the probabilities below the two limits of the interval."""
        return {"lower": (1 - self.level) / 2, "upper": (1 + self.level) / 2}

    @property
    def threshold_plus_rounding(self) -> Term:
        return self.threshold + self.rounding * xl.ABS(self.threshold)

    def sides_less_rounding(
        self, outcomes: Sequence[Term], sizes: Sequence[Term] = ()
    ) -> tuple[Term, Term]:
        """Return both totals, each moved by its rounding error so as to lower the utility.

        An outcome that is a difference needs the size of the numbers that were subtracted.
        """
        errors = [self.rounding * size for size in sizes or map(xl.ABS, outcomes)]
        pairs, benefits = list(zip(outcomes, errors, strict=True)), len(self.w_benefit)
        lowered = [value - error for value, error in pairs[:benefits]]
        raised = [value + error for value, error in pairs[benefits:]]
        return self.sides(lowered + raised)

    def is_above(self, outcomes: Sequence[Term], sizes: Sequence[Term] = ()) -> Term:
        """Return 1 where utility is above the threshold by more than rounding, and else 0."""
        benefit, harm = self.sides_less_rounding(outcomes, sizes)
        return xl.one_if(benefit > harm + self.threshold_plus_rounding)

    def is_below(self, outcomes: Sequence[Term]) -> Term:
        size = xl.total(self.sides(list(map(xl.ABS, outcomes)))) + xl.ABS(self.threshold)
        return xl.one_if(self.threshold - self.utility(outcomes) > self.rounding * size)


@dataclass(frozen=True)
class MomentFormulas:
    """Each outcome's mean, and a covariance for any pair given the cells that hold the means."""

    means: Sequence[Term | float]
    covariance: Callable[[Pair, list[Term]], Term | float]
    has_joint: bool = True  # or else no covariance of a benefit with a harm is known
    has_independent: bool = True  # which a formula's utility, taken as one outcome, has not

    @classmethod
    def of_two(
        cls, means: Sequence[Term], variances: Sequence[Term], covariance: Term | None
    ) -> "MomentFormulas":
        matrix = {(0, 0): variances[0], (1, 1): variances[1]}
        if covariance is not None:
            matrix[0, 1] = covariance
        return cls(means, lambda pair, _: matrix[pair], has_joint=covariance is not None)


class Moments:
    """A table of means and covariances, each beside what it adds to those of net utility."""

    def __init__(
        self,
        sheet: Sheet,
        weights: Weights,
        formulas: MomentFormulas,
        labels: Sequence[str] = ("the benefit", "the harm"),
    ) -> None:
        is_stored = not isinstance(formulas.means[0], Term)
        sheet.header(["Moment (stored)" if is_stored else "Moment", "Value", "Weighted"])

        def write(label: str, value: Term | float, factor: Term) -> tuple[Term, Term]:
            row = sheet.row([label, value, None])
            cell = xl.cells(row[0, 1])
            return cell, xl.cells(sheet.put(row[0, 2], factor * cell))

        rows = list(
            map(write, [f"Mean of {x}" for x in labels], formulas.means, weights.signed_weights)
        )
        self.means = [mean for mean, _ in rows]
        self.weighted_means = [weighted for _, weighted in rows]
        self.mean = xl.SUM(_span(self.weighted_means))

        # Independence removes the covariances across the two sides, so those come last.
        pairs = list(combinations_with_replacement(range(len(labels)), 2))
        across = [(a, b) for a, b in pairs if a < len(weights.w_benefit) <= b]
        within = [pair for pair in pairs if pair not in across]
        self.covariances: dict[Pair, Term] = {}
        self.variance_terms: dict[Pair, Term] = {}
        for a, b in within + across if formulas.has_joint else within:
            if a == b:
                label, factor = f"Variance of {labels[a]}", weights.weights[a] ** 2
            else:
                label = f"Covariance of {labels[a]} and {labels[b]}"
                factor = (-2 if (a, b) in across else 2) * weights.weights[a] * weights.weights[b]
            covariance = formulas.covariance((a, b), self.means)
            self.covariances[a, b], self.variance_terms[a, b] = write(label, covariance, factor)
        terms = list(self.variance_terms.values())
        self._terms = {"joint": _span(terms)} if formulas.has_joint else {}
        if formulas.has_independent:
            self._terms["independent"] = _span(terms[: len(within)])
        self.variances = {side: xl.MAX(0, xl.SUM(cells)) for side, cells in self._terms.items()}

    def variance_or_0(self, side: str, criteria: Criteria) -> Term:
        terms = self._terms[side]
        return _unless_cancelled(xl.SUM(terms), xl.SUMPRODUCT(xl.ABS(terms)), criteria)


def _unless_cancelled(variance: Term, size: Term, criteria: Criteria) -> Term:
    """Terms of this size that cancel to within rounding give a variance of 0."""
    return xl.IF(variance > criteria.rounding * size, variance, 0)


def _span(column: Sequence[Term]) -> Term:
    return xl.span(column[0], column[-1])


@dataclass(frozen=True)
class Rows:
    """Draws or patients that count equally, or states with their probabilities."""

    outcomes: list[Term]  # each is a column, or a difference of two
    probabilities: Term | None = None

    @property
    def count(self) -> Term:
        return xl.ROWS(self.outcomes[0])

    def mean_of(self, values: Term) -> Term:
        if self._is_plain(values):
            return xl.AVERAGE(values)
        if self.probabilities is None:
            return xl.SUMPRODUCT(values) / self.count
        return xl.SUMPRODUCT(self.probabilities, values)

    def variance_of(self, values: Term, mean: Term) -> Term:
        return xl.VAR_P(values) if self._is_plain(values) else self.mean_of((values - mean) ** 2)

    def moments(self) -> MomentFormulas:
        def covariance(pair: Pair, means: list[Term]) -> Term:
            a, b = pair
            x, y = self.outcomes[a], self.outcomes[b]
            if a == b:
                return self.variance_of(x, means[a])
            if self._is_plain(x):
                return xl.COVARIANCE_P(x, y)
            return self.mean_of((x - means[a]) * (y - means[b]))

        return MomentFormulas(list(map(self.mean_of, self.outcomes)), covariance)

    def cumulative(self, utility: Term) -> list[Term]:
        """Return, for each state, the probability of a utility that is no higher."""
        return [self.mean_of(xl.one_if(utility <= each)) for each in utility.entries]

    def _is_plain(self, values: Term) -> bool:
        """AVERAGE and VAR.P need cells that count equally, and not arithmetic on them."""
        return self.probabilities is None and not values.array


def interval_of_states(criteria: Criteria, utility: Term, cumulative: Term) -> Measures:
    """Each limit is the lowest utility whose cumulative probability reaches its tail."""
    reached = cumulative + criteria.cumulative_rounding
    return {
        end: xl.SMALL(utility, 1 + xl.SUMPRODUCT(xl.one_if(reached < tail)))
        for end, tail in criteria.tails.items()
    }


class StatedCells(NamedTuple):
    """The cells that hold the figures of a `StatedMoments`."""

    mean_benefit: Term
    mean_harm: Term
    sd_benefit: Term
    sd_harm: Term
    correlation: Term

    def moments(self) -> MomentFormulas:
        return MomentFormulas.of_two(
            [self.mean_benefit, self.mean_harm],
            [self.sd_benefit**2, self.sd_harm**2],
            xl.N(self.correlation) * self.sd_benefit * self.sd_harm,
        )


class NormalUtility:
    """Net utility at any correlation, when the benefit and the harm are jointly normal."""

    def __init__(self, sheet: Sheet, criteria: Criteria, stated: StatedCells) -> None:
        self._criteria, write = criteria, partial(xl.step, sheet)
        self.moments = Moments(sheet, criteria, stated.moments())
        self.mean = write("Mean net utility", self.moments.mean)
        benefit, harm = criteria.sides([stated.sd_benefit, stated.sd_harm])
        self.sds = write("Weighted SD of the benefit", benefit), write("And of the harm", harm)
        means = self.moments.means
        self._above = write("The mean is above the threshold", criteria.is_above(means))
        self._below = write("The mean is below it", criteria.is_below(means))

    def variance(self, correlation: Term) -> Term:
        benefit, harm = self.sds
        apart, across = benefit**2 + harm**2, 2 * correlation * benefit * harm
        return _unless_cancelled(apart - across, apart + xl.ABS(across), self._criteria)

    def above_and_below(self, sd: Term) -> tuple[Term, Term]:
        """Return the probability of each side of the threshold."""
        score, varies = (self.mean - self._criteria.threshold) / sd, sd > 0
        above = xl.IF(varies, xl.NORM_S_DIST(score, True), self._above)
        return above, xl.IF(varies, xl.NORM_S_DIST(-score, True), self._below)

    def measures(self, sd: Term) -> Measures:
        tails = self._criteria.tails
        limits = {end: self.mean + sd * xl.NORM_S_INV(tail) for end, tail in tails.items()}
        return limits | {"probability": self.above_and_below(sd)[0]}


def both_at_odds_ratio(sheet: Sheet, p_benefit: Term, p_harm: Term, odds_ratio: Term) -> Term:
    return plackett_root(partial(xl.step, sheet), p_benefit, p_harm, odds_ratio)


def plackett_root(
    write: Callable[[str, Term], Term], p_benefit: Term, p_harm: Term, odds_ratio: Term
) -> Term:
    """Return the probability of both outcomes. `write` gives a step a cell of its own."""
    label = "Middle term of Plackett's quadratic"
    middle = write(label, 1 + (p_benefit + p_harm) * (odds_ratio - 1))
    root = xl.SQRT(xl.MAX(0, middle**2 - 4 * odds_ratio * (odds_ratio - 1) * p_benefit * p_harm))
    # Of the root's two forms, this takes the one that does not subtract nearly equal numbers.
    usual = 2 * odds_ratio * p_benefit * p_harm / (middle + root)
    return xl.IF(middle > 0, usual, (middle - root) / (2 * (odds_ratio - 1)))
