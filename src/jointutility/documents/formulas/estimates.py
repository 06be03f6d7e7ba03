"""A trial's estimates in formulas, as `engine.estimates` has them in numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jointutility.declarations import WAYS
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.formulas.models import Criteria, Measures, MomentFormulas, Moments, Pair
from jointutility.documents.layout import Ref, Sheet
from jointutility.engine.estimates import AS_GOOD_AS_NORMAL

MEASURES = {
    "mean": "Mean",
    "variance": "Variance",
    "sd": "SD",
    "freedom": "Degrees of freedom, by Welch's formula",
    "score": "t: standard errors above the threshold",
    "probability": "Probability above the threshold",
    "beta": "Beta quantile at the level",
    "multiple": "Standard errors from the mean to either limit",
    "lower": "Lower limit of the interval",
    "upper": "Upper limit of the interval",
}


def of_patients(observed: Moments, patients: Term, is_yes_no: Sequence[bool]) -> MomentFormulas:
    """Turn the moments of patients, with divisor n, into those of their mean outcomes."""

    def covariance(pair: Pair, means: list[Term]) -> Term:
        a, b = pair
        if a == b and is_yes_no[a]:
            return share_variance(means[a], patients)
        return observed.covariances[pair] / (patients - 1)

    return MomentFormulas(observed.means, covariance)


class MarginCells(NamedTuple):
    """One group as a paper prints it."""

    patients: Term
    benefit_share: Term
    safety_patients: Term
    harm_share: Term

    @property
    def freedom(self) -> Term:
        return xl.MIN(self.patients, self.safety_patients) - 1

    def moments(self, both_share: Term | None) -> MomentFormulas:
        means, covariance = [self.benefit_share, self.harm_share], None
        variances = list(map(share_variance, means, [self.patients, self.safety_patients]))
        if both_share is not None:
            larger = xl.MAX(self.patients, self.safety_patients)
            covariance = (both_share - self.benefit_share * self.harm_share) / (larger - 1)
        return MomentFormulas.of_two(means, variances, covariance)


def share_variance(p: Term, n: Term) -> Term:
    return (p * (1 - p) * n / (n - 1) + allowance(p, n)) / n


def allowance(p: Term, n: Term) -> Term:
    """With q in place of p, a count of 0 is not certainty."""
    q = (p * n + 0.5) / (n + 1)
    return q * (1 - q) - p * (1 - p)


class Group(NamedTuple):
    """One arm in one stratum."""

    name: str
    share: Operand  # the stratum's, of all the patients
    freedom: Term
    moments: Moments  # of its mean outcomes


@dataclass(frozen=True)
class Estimates:
    """The mean outcomes of an arm or of a treatment effect, and the parts of their error."""

    means: list[Term]
    sizes: list[Term]  # of the numbers behind each mean, which set its rounding
    freedoms: list[Term]  # a column for each arm, with a row for each stratum
    variances: dict[str, list[Term]]  # the same, for joint and for independent

    @classmethod
    def of_arm(
        cls, sheet: Sheet, criteria: Criteria, groups: Sequence[Group], outcomes: Sequence[str]
    ) -> "Estimates":
        """Write a row for each stratum. The arm's means are theirs, weighted by their shares."""
        sides = [way for way in WAYS if all(way in group.moments.variances for group in groups)]
        header = ["Stratum", "Share", "Degrees of freedom"]
        header += [f"Adds to the variance, {side}" for side in sides]
        header += [f"Mean of {outcome}" for outcome in outcomes]
        sheet.header(header)
        body = sheet.reserve(len(groups), len(header))
        for row, group in enumerate(groups):
            sheet.put(body[row, 0], group.name)
            share = xl.cells(sheet.put(body[row, 1], group.share, number=theme.PROBABILITY))
            sheet.put(body[row, 2], group.freedom, number=theme.COUNT)
            parts = [share**2 * group.moments.variance_or_0(side, criteria) for side in sides]
            for column, formula in enumerate(parts + group.moments.means, 3):
                sheet.put(body[row, column], formula)
        sheet.skip()
        shares, freedoms, *columns = (xl.cells(body[:, at]) for at in range(1, body.width))
        means = [xl.SUMPRODUCT(shares, column) for column in columns[len(sides) :]]
        variances = {side: [column] for side, column in zip(sides, columns, strict=False)}
        return cls(means, list(map(xl.ABS, means)), [freedoms], variances)

    def minus(self, comparator: "Estimates") -> "Estimates":
        """Return the treatment effect. The arms are separate patients, so their errors add."""
        sides = [side for side in self.variances if side in comparator.variances]
        return Estimates(
            [a - b for a, b in zip(self.means, comparator.means, strict=True)],
            [a + b for a, b in zip(self.sizes, comparator.sizes, strict=True)],
            self.freedoms + comparator.freedoms,
            {side: self.variances[side] + comparator.variances[side] for side in sides},
        )

    def write(self, sheet: Sheet, criteria: Criteria, outcomes: Sequence[str]) -> "EstimateCells":
        """Write each outcome's mean, and then the measures of net utility."""
        rows = [[label, mean, None, None] for label, mean in zip(outcomes, self.means, strict=True)]
        body = sheet.table(["Outcome", "Mean", "Weighted", "Rounding"], rows)
        for row, weight in enumerate(criteria.signed_weights):
            sheet.put(body[row, 2], weight * xl.cells(body[row, 1]))
            sheet.put(body[row, 3], criteria.rounding * criteria.weights[row] * self.sizes[row])
        means, weighted, rounding = (xl.cells(body[:, at]) for at in (1, 2, 3))
        sheet.skip()
        header = ["Measure", *(side.capitalize() for side in self.variances)]
        table = sheet.table(header, [[label] for label in MEASURES.values()])
        measures = {
            side: self._measures(table[:, at], side, criteria, xl.SUM(weighted), xl.SUM(rounding))
            for at, side in enumerate(self.variances, 1)
        }
        sheet.note("The SD is a standard error. Student's t is found from the beta distribution.")
        return EstimateCells(means.entries, weighted.entries, measures)

    def _measures(
        self, column: Ref, side: str, criteria: Criteria, mean: Term, rounding: Term
    ) -> Measures:
        """Student's t comes from the beta distribution here.

        T.DIST and T.INV would round Welch's degrees of freedom down to a whole number.
        """
        found: Measures = {}

        def put(name: str, formula: Term) -> Term:
            found[name] = xl.cells(column.sheet.put(column[list(MEASURES).index(name), 0], formula))
            return found[name]

        mean, variance = put("mean", mean), put("variance", xl.SUM(*self.variances[side]))
        sd = put("sd", xl.SQRT(variance))
        varies = sd > rounding
        parts = zip(self.variances[side], self.freedoms, strict=True)
        welch = 1 / xl.total([xl.SUMPRODUCT((part / variance) ** 2 / df) for part, df in parts])
        freedom = put("freedom", xl.IF(varies, xl.MIN(welch, AS_GOOD_AS_NORMAL), 1))
        score = put("score", xl.IF(varies, (mean - criteria.threshold) / sd, 0))
        nearer = xl.BETA_DIST(score**2 / (freedom + score**2), 0.5, freedom / 2, True)
        is_above = xl.one_if(mean - rounding > criteria.threshold_plus_rounding)
        put("probability", xl.IF(varies, (1 + xl.SIGN(score) * nearer) / 2, is_above))
        beta = put("beta", xl.BETA_INV(criteria.level, 0.5, freedom / 2))
        multiple = put("multiple", xl.SQRT(freedom * beta / (1 - beta)))
        put("lower", mean - multiple * sd)
        put("upper", mean + multiple * sd)
        return found


class EstimateCells(NamedTuple):
    means: list[Term]
    weighted_means: list[Term]
    measures: dict[str, Measures]  # joint, where it is known, and independent
