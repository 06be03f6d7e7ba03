"""The results for an arm, an increment or the choice of arm. Each is worked out on first use.

There is a class for each kind of model. `Result` gives the answers of one that has nothing to add.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Basis
from jointutility.analysis.verdict import (
    BothWays,
    Conclusion,
    Model,
    SampledRows,
    Status,
    Tails,
    Verdict,
    judge,
)
from jointutility.declarations import Scale, column
from jointutility.engine import conventions
from jointutility.engine.conventions import Distribution, Floats, Summary
from jointutility.engine.decision import Decision
from jointutility.engine.diagnostics import Diagnostics, diagnose
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Estimates, Normal
from jointutility.engine.evidence import shows_association
from jointutility.engine.nonlinear import FormulaEstimates, FormulaModel
from jointutility.engine.pairings import Pairings, Pairs, probability_bounds, variance_bounds
from jointutility.errors import InputError

ASSUMED_CORRELATIONS = (-0.9, -0.6, -0.3, 0.0, 0.3, 0.6, 0.9)


@dataclass(frozen=True)
class Span:
    """A result over every dependence that the marginals allow."""

    lowest: float = column("Lowest")
    joint: float | None = column("Joint")  # margins alone give none
    independent: float = column("Independent")
    highest: float = column("Highest")


@dataclass(frozen=True)
class Extremes:
    variance: Span = column("Variance")
    sd: Span = column("SD")
    probability: Span = column("Probability")


@dataclass(frozen=True)
class Sensitivity:
    """The probability of the likelier side of the threshold, under assumed correlations."""

    measure: str  # "correlation", "rank correlation" or "odds ratio"
    correlations: tuple[float, ...]
    probabilities: tuple[float, ...]
    tipping: float | None  # where it crosses the required probability


@dataclass(frozen=True)
class AllIndependent:
    """A result with every outcome independent of every other. Rows give only its SD."""

    sd: BothWays[float]
    probability: float | None = None  # of the side to which the verdict leans
    changes_conclusion: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    comparator: str | None  # None for an arm on its own
    model: Model
    basis: Basis
    settings: Settings
    n: int | None = None  # draws or patients
    rows_by_chain: np.ndarray | None = None  # for draws: row numbers as chains × iterations
    in_order: bool = False  # draw ids gave the order within each chain

    is_estimate: ClassVar = False  # of a trial's mean, and not the distribution of its values
    is_assumed: ClassVar = False  # the dependence was not observed

    @property
    def title(self) -> str:
        return self.name if self.comparator is None else f"{self.name} minus {self.comparator}"

    @property
    def size(self) -> str:
        rows = self.basis.words.rows
        return rows if self.n is None else f"{self.n:,} {rows}"

    @property
    def has_joint(self) -> bool:
        """The dependence was given, observed or assumed."""
        return True

    @property
    def is_increment(self) -> bool:
        return self.comparator is not None or bool(self.settings.are_increments)

    @property
    def could_matter(self) -> bool:
        """Dependence does nothing unless both sides vary."""
        moments = self.model.moments
        return moments.correlation is not None and bool(moments.benefit_term and moments.harm_term)

    @property
    def plug_in(self) -> float | None:
        """A formula's value at the mean outcomes. A linear utility's would be its mean."""
        model = self.model
        return model.plug_in if isinstance(model, FormulaModel | FormulaEstimates) else None

    @property
    def rows(self) -> Joint | None:
        """Its draws, patients or states, if it is their distribution."""
        return None

    @property
    def is_sampled(self) -> bool:
        """It is the distribution of draws or patients, and so has an error."""
        return self.rows is not None and self.basis is not Basis.PROBABILITIES

    @property
    def listed_rows(self) -> Joint | None:
        """Its single draws or patients, unless it has only counts of states."""
        rows = self.rows if self.is_sampled else None
        return rows if rows and rows.count is None else None

    @property
    def may_be_parameter_draws(self) -> bool:
        return self.basis is Basis.DRAWS and self.settings.target in (None, "expected")

    @property
    def needs_sensitivity(self) -> bool:
        """The conclusion rests on a dependence that was assumed, or is not known."""
        matters = self.verdict.status is not Status.HARDLY_MATTERS
        return self.is_assumed or (self.verdict.no_dependence_shown and matters)

    @property
    def has_chance_association(self) -> bool:
        """It is a trial's estimate, and the association among its patients could be chance."""
        return False

    @property
    def alternatives(self) -> Sequence[Estimates]:
        """The models among which the data cannot choose."""
        return ()

    @property
    def conclusions_possible(self) -> set[Conclusion]:
        return set(map(self._conclusion, self.alternatives))

    def _conclusion(self, estimates: Estimates) -> Conclusion:
        return Tails.of(estimates, self.settings.threshold).conclusion(self.settings.required)

    @property
    def likelier_range(self) -> tuple[float, float]:
        """The lowest and highest probability of the side to which the verdict leans."""
        return self.verdict.probability.joint, self.verdict.probability.joint

    @cached_property
    def joint(self) -> Summary | None:
        return self._summarise(self.model) if self.has_joint else None

    @cached_property
    def independent(self) -> Summary:
        return self._summarise(self.model.independent)

    @cached_property
    def all_independent(self) -> AllIndependent:
        moments, weights = self.model.moments, self.settings.w_benefit + self.settings.w_harm
        sd = math.hypot(*np.multiply(weights, moments.benefit_sds + moments.harm_sds))
        return AllIndependent(BothWays(math.sqrt(self.model.variance), sd))

    @conventions.calculated
    def verdict(self) -> Verdict:
        return self.judged(None, with_evpi=self.is_estimate and bool(self.comparator))

    def judged(self, sampled: SampledRows | None, *, with_evpi: bool) -> Verdict:
        return judge(
            self.model,
            self.settings.threshold,
            self.settings.required,
            sampled,
            could_matter=self.could_matter,
            with_evpi=with_evpi,
            is_increment=self.is_increment,
        )

    @cached_property
    def extremes(self) -> Extremes | None:
        return None

    @cached_property
    def sensitivity(self) -> Sensitivity | None:
        """What the method asks for where dependence is assumed, or none shows."""
        return None

    @property
    def utilities(self) -> Floats | None:
        """The net utility of each of its rows."""
        return None

    @property
    def traces(self) -> dict[str, Floats]:
        """Equally weighted draws, as chains × iterations. A side's outcomes are added up."""
        if self.rows_by_chain is None or not self.rows or not self.rows.draws:
            return {}
        benefit, harm = (
            side.values[0] if len(side.values) == 1 else side.points
            for side in (self.rows.benefit, self.rows.harm)
        )
        series = {"Benefit": benefit, "Harm": harm, "Utility": np.asarray(self.utilities)}
        return {name: values[self.rows_by_chain] for name, values in series.items()}

    @conventions.calculated
    def diagnostics(self) -> dict[str, Diagnostics] | None:
        return {name: diagnose(draws) for name, draws in self.traces.items()} or None

    @conventions.no_overflow()
    def _summarise(self, distribution: Distribution) -> Summary:
        summary = conventions.summarise(distribution, self.settings.threshold, self.settings.level)
        if not all(map(math.isfinite, vars(summary).values())):
            raise OverflowError
        return summary


@dataclass(frozen=True, eq=False)
class PairedResult(Result):
    """A model whose benefit and harm could be paired in other ways."""

    model: Joint | Normal

    @conventions.calculated
    def extremes(self) -> Extremes:
        threshold, ways = self.settings.threshold, (self.model, self.model.independent)

        def span(ends: tuple[float, float], joint: float, independent: float) -> Span:
            # The pairing given is one of those bounded, even in the last digit.
            bounded = *ends, joint, independent
            return Span(min(bounded), joint, independent, max(bounded))

        variance = span(variance_bounds(self.model), *(way.variance for way in ways))
        chances = (way.probability(threshold) for way in ways)
        probability = span(probability_bounds(self.model, threshold), *chances)
        return Extremes(variance, Span(*map(math.sqrt, astuple(variance))), probability)


@dataclass(frozen=True, eq=False)
class RowsResult(PairedResult):
    """The distribution of draws, of patients, or of states with their probabilities."""

    model: Joint

    @property
    def rows(self) -> Joint:
        return self.model

    @conventions.calculated
    def verdict(self) -> Verdict:
        return _judged_as_rows(self, self.model)

    @conventions.calculated
    def sensitivity(self) -> Sensitivity:
        model, threshold = self.model, self.settings.threshold
        if self.verdict.leans_worse:
            model, threshold = model.negated, -threshold
        pairings = Pairings(model, threshold, thinned=True)
        probabilities = tuple(map(pairings.probability, ASSUMED_CORRELATIONS))
        tipping = pairings.tipping(self.settings.required)
        if self.listed_rows:
            return Sensitivity("rank correlation", ASSUMED_CORRELATIONS, probabilities, tipping)
        # A table's ties keep it far from the rank correlation asked for, so give the one reached.
        reached = tuple(pairings.at(each).pearson or 0.0 for each in ASSUMED_CORRELATIONS)
        if tipping is not None:
            tipping = pairings.at(tipping).pearson or 0.0
        return Sensitivity("correlation", reached, probabilities, tipping)

    @property
    def utilities(self) -> Floats:
        return self.model.utilities.values


@dataclass(frozen=True, eq=False)
class FormulaResult(Result):
    """The same rows under a formula, which has no bounds over other pairings."""

    model: FormulaModel

    @property
    def rows(self) -> Joint:
        return self.model.outcomes

    @property
    def utilities(self) -> Floats:
        return self.model.values

    @property
    def could_matter(self) -> bool:
        """Two arms' benefits may vary, and act on their harms, though their difference is fixed."""
        sides = (side.subtracted or (side,) for side in (self.rows.benefit, self.rows.harm))
        both_vary = all(any(np.ptp(arm.values, axis=1).any() for arm in side) for side in sides)
        return both_vary or bool(self.settings.predict)

    @conventions.calculated
    def verdict(self) -> Verdict:
        return _judged_as_rows(self, self.model)


def _judged_as_rows(result: Result, model: Joint | FormulaModel) -> Verdict:
    sampled = SampledRows(model, result.rows_by_chain, result.in_order)
    return result.judged(
        sampled if result.is_sampled else None, with_evpi=result.may_be_parameter_draws
    )


@dataclass(frozen=True, eq=False)
class NormalResult(PairedResult):
    """Stated means and SDs, with a correlation that is assumed."""

    model: Normal

    is_assumed = True

    @conventions.calculated
    def sensitivity(self) -> Sensitivity:
        model, threshold, required = self.model, self.settings.threshold, self.settings.required
        if self.verdict.leans_worse:
            model, threshold = model.negated, -threshold
        chances = tuple(model.at(each).probability(threshold) for each in ASSUMED_CORRELATIONS)
        try:
            tipping = model.tipping_correlation(required, threshold) if 0 < required < 1 else None
        except InputError:
            tipping = None
        return Sensitivity("correlation", ASSUMED_CORRELATIONS, chances, tipping)


@dataclass(frozen=True, eq=False)
class EstimatedResult(Result):
    """A trial's treatment effect, or the expected utility of one of its arms."""

    model: Estimates

    is_estimate = True

    @property
    def could_matter(self) -> bool:
        return super().could_matter or not self.settings.utility.is_linear

    @property
    @conventions.no_overflow()
    def has_chance_association(self) -> bool:
        models = [self.model]
        if isinstance(self.model, FormulaEstimates):  # whose mean opposite associations move most
            whole = self.model.outcomes
            models = [whole, *(replace(whole, errors=(group,)) for group in whole.errors)]
        return self.basis is Basis.PATIENTS and not any(map(shows_association, models))

    @cached_property
    def all_independent(self) -> AllIndependent:
        tails = Tails.of(self.model.all_independent, self.settings.threshold)
        return AllIndependent(
            super().all_independent.sd,
            tails.below if self.verdict.leans_worse else tails.above,
            tails.conclusion(self.settings.required) != self.verdict.joint,
        )


@dataclass(frozen=True, eq=False)
class BoundedResult(EstimatedResult):
    """Estimates whose dependence was not observed, but lies among their `alternatives`."""

    is_assumed = True

    @conventions.calculated
    def verdict(self) -> Verdict:
        """An assumed dependence can show that it matters, but never that it does not."""
        verdict = super().verdict
        if self.has_joint and verdict.status is not Status.HARDLY_MATTERS:
            return verdict
        conclusions = self.conclusions_possible
        if len(conclusions) > 1:
            return replace(verdict, status=Status.NOT_KNOWN)
        if conclusions != {verdict.independent}:  # which another arm's known table can bring about
            return replace(verdict, status=Status.CHANGES_CONCLUSION, joint=conclusions.pop())
        return verdict

    @cached_property
    def likelier_range(self) -> tuple[float, float]:
        chances = list(map(self._likelier_side, self.alternatives))
        return min(chances), max(chances)

    @conventions.calculated
    def extremes(self) -> Extremes:
        def span(measure: Callable[[Estimates], float]) -> Span:
            values = list(map(measure, self.alternatives))
            joint = measure(self.model) if self.has_joint else None
            return Span(min(values), joint, measure(self.model.independent), max(values))

        variance, sd = span(lambda each: each.variance), span(lambda each: math.sqrt(each.variance))
        return Extremes(variance, sd, span(lambda each: each.probability(self.settings.threshold)))

    def _likelier_side(self, estimates: Estimates) -> float:
        tails = Tails.of(estimates, self.settings.threshold)
        return tails.below if self.verdict.leans_worse else tails.above


@dataclass(frozen=True)
class ArmChoice:
    name: str = column("Arm")
    mean: float = column("Mean", Scale.UTILITY, "Mean {utility}")
    p_best: BothWays[float | None] = column(
        "P(best)", Scale.PROBABILITY, "Probability best", both_ways=True
    )
    expected_loss: BothWays[float | None] = column("Expected loss", Scale.UTILITY, both_ways=True)


@dataclass(frozen=True, eq=False)
class Choice:
    arms: tuple[ArmChoice, ...]
    evpi: BothWays[float | None]  # the smallest expected loss; an EVPI only over parameter draws
    notes: tuple[str, ...]

    @classmethod
    def of(cls, names: Sequence[str], joint: Decision | None, independent: Decision) -> "Choice":
        def both_ways(figures: Callable[[Decision], Floats], at: int) -> BothWays[float | None]:
            known = float(figures(joint)[at]) if joint else None
            return BothWays(known, float(figures(independent)[at]))

        arms = tuple(
            ArmChoice(
                name,
                float((joint or independent).means[0, at]),
                both_ways(lambda decision: decision.p_best[0], at),
                both_ways(lambda decision: decision.losses[0], at),
            )
            for at, name in enumerate(names)
        )
        return cls(arms, both_ways(lambda decision: decision.evpi, 0), decision_notes(independent))

    def likelier_than(self, best: Sequence[str]) -> str | None:
        """Name the arm that is most often best, unless it is among those that are on average."""
        likeliest = max(self.arms, key=lambda arm: (arm.p_best.stated, arm.name in best))
        return None if likeliest.name in best else likeliest.name


def subset_note(pairs: Pairs) -> str:
    return (
        f"Independent uses a fixed, balanced subset of {len(pairs):,} pairs, which adds a "
        f"standard error of at most {pairs.probability_error:.1g} to a probability"
    )


def decision_notes(decision: Decision) -> tuple[str, ...]:
    if decision.subset is None:
        return ()
    return (f"{subset_note(decision.subset)} and {decision.loss_error:.2g} to an expected loss.",)
