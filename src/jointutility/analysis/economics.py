"""A study as an economic evaluation: its ICERs, its curves, and the value of information."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointutility.analysis.designs import Design
from jointutility.analysis.parameters import (
    Drivers,
    PartialInformation,
    dependence_drivers,
    partial_information,
)
from jointutility.analysis.results import Choice, Result
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.analysis.trial import Trial, trial_design
from jointutility.declarations import Scale, column
from jointutility.engine import trial
from jointutility.engine.conventions import Distribution, Floats, calculated, no_overflow
from jointutility.engine.decision import Arms, Decision
from jointutility.engine.distributions import Joint, Sample
from jointutility.engine.estimates import Estimates
from jointutility.engine.pairings import MAX_PAIRS
from jointutility.engine.plane import (
    Dominance,
    IcerInterval,
    Mean,
    Plane,
    Point,
    Quadrants,
    by_rising_harm,
    dominance,
    fieller_interval,
)
from jointutility.text.wording import with_units, written

_PAIRS_TO_DRAW = 100_000  # so a curve's error is under 0.002, which is less than a line's width
MOST_ARMS_ON_CURVES = 15  # beyond it, the independent curve may be past the limit on work
REACH = 2.5  # curves are drawn to this multiple of the weight at which the best arm last changes
WIDE, WIDE_STEPS = 10, 128  # `wide_curves` run this many times as far, in this many steps

_TWO_FIGURES = (*range(10, 20), *range(20, 40, 2), *range(40, 100, 5))
_STEPS, _CLOSE_STEPS = 60, 40
_ROUND_NUMBERS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True, kw_only=True)
class IcerRow:
    """An arm's means, and its increments over the previous arm on the frontier, if it has one."""

    arm: str = column("Arm")
    benefit: float = column("Benefit", Scale.BENEFIT, "Mean {qalys}")
    harm: float = column("Harm", Scale.HARM, "Mean cost{units}")
    comparator: str | None
    incremental_benefit: float | None = column(
        "Incremental benefit", Scale.BENEFIT, "Incremental {qalys}"
    )
    incremental_harm: float | None = column(
        "Incremental harm", Scale.HARM, "Incremental cost{units}"
    )
    # Only an arm on the frontier has one, since no other ratio decides anything.
    icer: float | None = column("ICER", Scale.ICER, "ICER{per_qaly}")
    status: Dominance = column("Status")


@dataclass(frozen=True, kw_only=True)
class PairwiseIcer:
    """An arm's means, less those of the comparator."""

    name: str = column("Arm")
    comparator: str
    incremental_harm: float = column("Incremental harm", Scale.HARM, "Incremental cost{units}")
    incremental_benefit: float = column("Incremental benefit", Scale.BENEFIT, "Incremental {qalys}")
    icer: float | None = column("ICER", Scale.ICER, "ICER{per_qaly}")  # None where one dominates

    @property
    def dominance(self) -> str:
        """Say why there is no ICER, if there is none."""
        if self.icer is not None:
            return ""
        if self.incremental_benefit == self.incremental_harm:  # which are both 0
            return "Equal"
        return "Dominant" if self.incremental_benefit > self.incremental_harm else "Dominated"


@dataclass(frozen=True)
class Interval:
    mean: float
    lower: float
    upper: float

    @classmethod
    def of(cls, distribution: Distribution, level: float) -> "Interval":
        tail = (1 - level) / 2
        return cls(distribution.mean, distribution.quantile(tail), distribution.quantile(1 - tail))


@dataclass(frozen=True)
class OutcomeIntervals:
    """An arm's total QALYs and costs, over its draws or as a trial estimates their means."""

    name: str
    benefit: Interval
    harm: Interval


@dataclass(frozen=True)
class IcerUncertainty:
    interval: IcerInterval
    quadrants: Quadrants | None  # a trial has no draws to count


@dataclass(frozen=True)
class IcerComparison:
    """New minus comparator. The ICER is a ratio of means, so dependence does not move it."""

    incremental_benefit: float
    incremental_harm: float
    icer: float | None  # None where the mean benefits are equal
    level: float
    joint: IcerUncertainty
    independent: IcerUncertainty


@dataclass(frozen=True)
class Wording:
    """What a sentence about an ICER calls things."""

    new: str = "the new arm"
    comparator: str = "the comparator"
    benefit: str = "benefit"
    harm: str = "harm"
    weight: str = "weight"
    units: str | None = None

    def amount(self, weight: float | None) -> str:
        return with_units(written(weight, 3), self.units)


def icer_table(names: Sequence[str], arms: Sequence[Joint]) -> tuple[IcerRow, ...]:
    """List arms that have unit weights, by rising mean harm."""
    points = [_point(arm) for arm in arms]
    status = dominance(points)
    rows = []
    previous: int | None = None
    for arm in by_rising_harm(points):
        step = None if previous is None else points[arm].minus(points[previous])
        on_frontier = status[arm] is Dominance.FRONTIER
        rows.append(
            IcerRow(
                arm=names[arm],
                benefit=points[arm].benefit.value,
                harm=points[arm].harm.value,
                comparator=None if previous is None else names[previous],
                incremental_benefit=step.benefit.beyond_rounding if step else None,
                incremental_harm=step.harm.beyond_rounding if step else None,
                icer=step.icer if step and on_frontier else None,
                status=status[arm],
            )
        )
        if on_frontier:
            previous = arm
    return tuple(rows)


def compare_icer(increment: Joint, level: float) -> IcerComparison:
    """Give the ICER and its uncertainty, for an increment that has unit weights."""
    point, plane = _point(increment), Plane(increment)
    joint, independent = (
        IcerUncertainty(plane.interval(apart, level, point.icer), plane.quadrants(apart))
        for apart in (False, True)
    )
    benefit, harm = point.benefit.beyond_rounding, point.harm.beyond_rounding
    return IcerComparison(benefit, harm, point.icer, level, joint, independent)


def compare_estimates(effect: Estimates, point: Point, level: float) -> IcerComparison:
    """Give a trial's ICER and its uncertainty, for a treatment effect that has unit weights."""
    joint, independent = (
        IcerUncertainty(fieller_interval(each, level, point.icer), None)
        for each in (effect, effect.independent)
    )
    benefit, harm = point.benefit.beyond_rounding, point.harm.beyond_rounding
    return IcerComparison(benefit, harm, point.icer, level, joint, independent)


def icer_meaning(comparison: IcerComparison, words: Wording) -> str:
    """Say how to read the ratio, which alone does not say which arm is better."""
    more_benefit, more_harm = comparison.incremental_benefit, comparison.incremental_harm
    if not more_benefit and not more_harm:
        return "The arms have the same means, so there is no ICER."
    if np.sign(more_benefit) != np.sign(more_harm):
        winner = words.new if more_benefit > more_harm else words.comparator
        negative = " A negative ICER is not a result." if more_benefit and more_harm else ""
        return (
            f"On average {winner} dominates, with no less {words.benefit} and no more "
            f"{words.harm}.{negative}"
        )
    side, direction = ("above", "more") if more_benefit > 0 else ("below", "less")
    return (
        f"With {direction} {words.benefit} and {direction} {words.harm}, {words.new} is better on "
        f"average at a {words.weight} {side} {words.amount(comparison.icer)}."
    )


def interval_meaning(interval: IcerInterval, words: Wording) -> str:
    if interval.always_better is not None:
        winner = words.new if interval.always_better else words.comparator
        return f"There is no interval: at this level {winner} is better at every {words.weight}."
    lower, upper = words.amount(interval.lower), words.amount(interval.upper)
    doubt = f"the choice is in doubt at any {words.weight}"
    if interval.lower is None and interval.upper is None:
        return f"The interval has no ends: at this level {doubt}."
    if interval.upper is None:
        said = f"The interval has no upper end: {doubt} above {lower}."
    elif interval.lower is None:
        said = f"The interval has no lower end: {doubt} below {upper}."
    else:
        said = f"At this level {doubt} from {lower} to {upper}."
    if interval.in_pieces:
        said += " It is also in doubt in a separate range: see the acceptability curve."
    return said


def _point(arm: Joint) -> Point:
    return Point(Mean.of(arm.benefit, arm.probabilities), Mean.of(arm.harm, arm.probabilities))


@dataclass(frozen=True)
class IcerStep:
    """One arm against another."""

    name: str
    comparator: str
    result: IcerComparison


@dataclass(frozen=True, eq=False)
class Curves:
    """Which arm is best as the weight on the benefit changes."""

    weights: Floats  # ascending, and closest together where the curves change
    joint: Decision
    independent: Decision

    @property
    def frontier(self) -> Floats:
        """The joint probability that the arm which is best on average is best."""
        highest: Floats = np.where(self.joint.best, self.joint.p_best, 0).max(axis=1)
        return highest


@dataclass(frozen=True, eq=False)
class AtWeight:
    weight: float
    best: tuple[str, ...]
    choice: Choice


class Economics:
    """Each result is worked out when it is first asked for.

    One arm's draws are taken as increments over a comparator, unless they are known not to be.
    """

    def __init__(
        self, study: Study, settings: Settings, design: Design, featured: Callable[[], Result]
    ) -> None:
        self._study, self._settings, self._featured = study, settings, featured
        self._design = design
        # All that follows needs a linear utility.
        self.is_paired = study.basis is Basis.DRAWS and study.paired and settings.utility.is_linear
        self.is_trial = bool(settings.wtp) and study.basis is Basis.PATIENTS and len(study.arms) > 1
        self._arms = list(study.arms)
        self.implies_comparator = (
            self.is_paired and len(self._arms) == 1 and settings.are_increments is not False
        )
        if self.implies_comparator:
            (arm,) = study.arms
            self._arms = [arm.as_zeros("Comparator"), replace(arm, name="New treatment")]
        elif study.basis is Basis.PATIENTS:
            self._arms = list(map(_mean_outcomes, design.arms))
        self.names = [arm.name for arm in self._arms] or study.arm_names
        self.comparator = self.names.index(settings.comparator or "") if study.arm_names[1:] else 0
        self.has_choice = self.is_paired and len(self._arms) > 1
        self.has_one_benefit = bool(settings.wtp) or len(settings.w_benefit) == 1
        self.weights = tuple(dict.fromkeys(settings.wtp)) or settings.w_benefit[:1]

    @cached_property
    def featured(self) -> Result:
        """Finding it takes every increment, which a table of ICERs can do without."""
        return self._featured()

    @cached_property
    def arms(self) -> list[Joint]:
        """The arms with a weight of 1 on the benefit, so that a multiplier of it is a weight."""
        return self._weighted(1.0)

    @calculated
    def icers(self) -> tuple[IcerRow, ...]:
        return icer_table(self.names, self.arms)

    @calculated
    def pairwise_icers(self) -> tuple[PairwiseIcer, ...]:
        points = dict(zip(self.names, map(_point, self.arms), strict=True))
        comparator = self.names[self.comparator]
        origin = points.pop(comparator)
        steps = {name: point.minus(origin) for name, point in points.items()}
        return tuple(
            PairwiseIcer(
                name=name,
                comparator=comparator,
                incremental_harm=step.harm.beyond_rounding,
                incremental_benefit=step.benefit.beyond_rounding,
                icer=step.icer if (step.icer or 0) > 0 else None,
            )
            for name, step in steps.items()
        )

    @calculated
    def outcome_intervals(self) -> tuple[OutcomeIntervals, ...]:
        level = self._settings.level
        return tuple(
            OutcomeIntervals(name, Interval.of(benefit, level), Interval.of(harm, level))
            for name, (benefit, harm) in zip(self.names, self._sides(), strict=False)
        )

    def _sides(self) -> Iterator[Sequence[Distribution]]:
        """Yield the distributions of each arm's QALYs and costs."""
        for each in self._estimates(1.0) if self.is_trial else ():
            costs = each.weighted(0 * each.w_benefit, each.w_harm).negated
            yield each.weighted(each.w_benefit, 0 * each.w_harm), costs
        for arm in self.arms if self._study.basis is Basis.DRAWS else ():
            rows = arm.probabilities, arm.draws
            yield [Sample(side.points, side.tolerance, *rows) for side in (arm.benefit, arm.harm)]

    @calculated
    def icer_steps(self) -> tuple[IcerStep, ...]:
        """Each step along the frontier. Two arms are compared whichever of them dominates."""
        if not (self.has_choice or self.is_trial):
            return ()
        steps = [(row.arm, row.comparator) for row in self.icers if row.icer is not None]
        if len(self.names) == 2:
            steps = [(self.names[1 - self.comparator], self.names[self.comparator])]
        elif not steps:
            steps = [(self.featured.name, self.featured.comparator)]
        return tuple(IcerStep(new, old, self._compared(new, old)) for new, old in steps if old)

    def _compared(self, new: str, old: str) -> IcerComparison:
        at, against, level = self.names.index(new), self.names.index(old), self._settings.level
        if not self.is_trial:
            return compare_icer(self.arms[at].minus(self.arms[against]), level)
        arms, step = self._estimates(1.0), _point(self.arms[at]).minus(_point(self.arms[against]))
        return compare_estimates(arms[at].minus(arms[against]), step, level)

    def _estimates(self, weight: float) -> list[Estimates]:
        """Return the estimates of a trial's arms at a willingness to pay."""
        assert isinstance(self._design, Trial)
        arms = (each.model for each in self._design.expected)
        return [arm.weighted(np.full(len(arm.w_benefit), weight), arm.w_harm) for arm in arms]

    @calculated
    def at_each_weight(self) -> tuple[AtWeight, ...]:
        found = []
        for weight, (joint, independent) in zip(self.weights, self._decisions(), strict=False):
            best = tuple(np.compress(independent.best[0], self.names).tolist())
            found.append(AtWeight(weight, best, Choice.of(self.names, joint, independent)))
        return tuple(found)

    def _decisions(self) -> Iterator[tuple[Decision | None, Decision]]:
        """Yield the joint and independent decisions at each weight, if the arms can be compared."""
        if self.has_choice:
            arms = Arms(self.arms)
            for weight in self.weights:
                yield arms.joint([weight]), arms.independent([weight])
        elif self.featured.is_estimate and self.featured.comparator is not None:
            for weight in self.weights:
                yield trial_design(self._study, self._at(weight)).decisions()

    @property
    def has_prices(self) -> bool:
        """Arms can be chosen between at a willingness to pay."""
        return bool(self._settings.wtp) and self.has_choice

    @property
    def may_value_information(self) -> bool:
        """The EVPI has a meaning only over draws of the parameters."""
        return self.has_choice and self.featured.may_be_parameter_draws

    @property
    def has_curves(self) -> bool:
        can_choose = self.is_trial or (self.has_choice and self.has_one_benefit)
        return can_choose and len(self.names) <= MOST_ARMS_ON_CURVES

    @property
    def close_up(self) -> float | None:
        """A weight past the last change of best arm, if that is far below those in use."""
        return _rounded_up(self._reach) if self._switches and 5 * self._reach < self._top else None

    @calculated
    def curves(self) -> Curves:
        top = self._top
        overall = top * np.linspace(0, 1, _STEPS + 1) ** 2
        close = np.linspace(0, self.close_up or min(self._reach, top), _CLOSE_STEPS + 1)
        weights = np.concatenate([overall, close, self._switches, self.weights])
        return self._curves_at(weights, top, _PAIRS_TO_DRAW)

    @no_overflow()
    def wide_curves(self, highest: float | None) -> Curves:
        """Return curves that serve any weight in use, so that a spreadsheet can keep them.

        Their weights are 0, the ICERs on the frontier, and round numbers a tenth or less apart.
        """
        top = highest or WIDE * _rounded_up(self._reach)
        power = math.floor(math.log10(top))
        rounded = [float(f"{x}e{power - at}") for at in range(5, 0, -1) for x in _TWO_FIGURES]
        below = [weight for weight in rounded if weight < top][-(WIDE_STEPS - 1) :]
        return self._curves_at(np.array([0, *below, top, *self._switches]), top, MAX_PAIRS)

    def _curves_at(self, weights: Floats, top: float, pairs: int) -> Curves:
        grid = np.unique(weights[weights <= top])
        if self.is_trial:
            trials = list(map(self._estimates, grid))
            apart = [[arm.independent for arm in arms] for arms in trials]
            return Curves(grid, _decided(trials), _decided(apart))
        arms = Arms(self.arms)
        return Curves(grid, arms.joint(grid), arms.independent(grid, pairs))

    @no_overflow()
    def one_curve(self, multipliers: Floats, vary_harm: bool, independent: bool) -> Decision:
        """Decide at each multiple of the weight on the benefit, or of that on the harm."""
        arms = Arms(self._as_weighted(), vary_harm)
        return arms.independent(multipliers) if independent else arms.joint(multipliers)

    @property
    def has_regression(self) -> bool:
        """The regression on parameters is for equally weighted draws."""
        return self.is_paired and self._arms[0].probabilities is None

    @calculated
    def partial_information(self) -> list[PartialInformation]:
        """The EVPPIs at each willingness to pay, or at the weights given, if there is a choice."""
        parameters = self._study.parameters
        if not (parameters and self.has_regression and self.has_choice):
            return []
        if self._settings.wtp:
            return partial_information(parameters, list(map(self._weighted, self.weights)))
        return partial_information(parameters, [self._as_weighted()])

    @calculated
    def drivers(self) -> Drivers | None:
        """The drivers of dependence in the featured comparison."""
        parameters, draws = self._study.parameters, self.featured.rows
        if parameters and self.has_regression and draws:
            return dependence_drivers(parameters, draws)
        return None

    def _at(self, weight: float) -> Settings:
        return replace(self._settings, w_benefit=(weight,) * len(self._settings.w_benefit))

    def _as_weighted(self) -> list[Joint]:
        return list(map(self._settings.utility.of, self._arms))

    def _weighted(self, weight: float) -> list[Joint]:
        return list(map(self._at(weight).utility.of, self._arms))

    @property
    def _switches(self) -> list[float]:
        """The weights at which the best arm changes."""
        return [row.icer for row in self.icers if row.icer]

    @property
    def _reach(self) -> float:
        """A weight past those at which the curves change."""
        if self._switches:
            return REACH * max(self._switches)
        # Where one arm dominates, they change near the typical ratio of harm to benefit.
        steps = [arm.minus(self.arms[0]) for arm in self.arms[1:]]
        benefit = sum(float(np.abs(step.benefit.points).mean()) for step in steps)
        harm = sum(float(np.abs(step.harm.points).mean()) for step in steps)
        return REACH * (harm / benefit if benefit and harm else 1.0)

    @property
    def _top(self) -> float:
        """The upper end of the axis, near enough to the weights in use to keep them in view."""
        if self._settings.highest_wtp:
            return self._settings.highest_wtp
        chosen = max(self.weights) or self._reach
        return _rounded_up(max(1.5 * chosen, min(self._reach, 10 * chosen)))


def _decided(at_each_weight: Sequence[Sequence[Estimates]]) -> Decision:
    each = [(x.means, x.p_best, x.losses, x.best) for x in map(trial.decide, at_each_weight)]
    means, p_best, losses, best = map(np.vstack, zip(*each, strict=True))
    return Decision(means, p_best, losses, best)


def _mean_outcomes(arm: Result) -> Arm:
    """Return one row of the arm's means, which over strata are not those of its patients."""
    moments = arm.model.moments
    return Arm(arm.name, np.array([moments.benefit_means]), np.array([moments.harm_means]))


def _rounded_up(weight: float) -> float:
    power = 10.0 ** math.floor(math.log10(weight))
    return next(power * number for number in _ROUND_NUMBERS if power * number >= weight)
