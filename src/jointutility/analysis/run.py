"""The one analysis: from a study and its settings to every result."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from jointutility.analysis import designs, sentences
from jointutility.analysis.designs import Design, PairedDraws
from jointutility.analysis.economics import AtWeight, Economics
from jointutility.analysis.privacy import refuse_readable_patients
from jointutility.analysis.results import Choice, Result
from jointutility.analysis.settings import Settings, with_qaly_weight, with_weights
from jointutility.analysis.study import Basis, Study, check_arm_count, find_arm
from jointutility.analysis.trial import trial_design, with_target
from jointutility.analysis.verdict import BothWays, Status, gravest, if_misstated
from jointutility.analysis.warnings import (
    inspect_study,
    mixing_warnings,
    order_warning,
    swap_warning,
    threshold_warning,
    unit_warnings,
)
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, ROUNDING, calculated, no_overflow
from jointutility.errors import InputError

_CURVE_POINTS = 21


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    study: Study
    settings: Settings
    design: Design
    arms: tuple[Result, ...]
    increments: tuple[Result, ...]  # over the comparator
    quotes_evpi: bool = True  # as it may where a table gives the EVPI

    def __repr__(self) -> str:
        return self.headline

    @property
    def deciding(self) -> tuple[Result, ...]:
        """One arm's own P(U > 0) is usually 1, so conclusions are about increments if any."""
        return self.increments or self.arms

    @cached_property
    def _gains(self) -> list[float]:
        """Each arm's mean utility, over the comparator's where there is one."""
        gains = {result.name: result.model.mean for result in self.deciding}
        return [gains.get(arm.name, 0.0) for arm in self.arms]

    @cached_property
    def ranking(self) -> list[int]:
        """The arms' places, from the highest mean utility to the lowest."""
        return sorted(range(len(self.arms)), key=lambda at: -self._gains[at])

    @cached_property
    def best(self) -> tuple[str, ...]:
        """The arms that share the highest mean utility."""
        least = max(self._gains) - ROUNDING * max(abs(arm.model.mean) for arm in self.arms)
        return tuple(self.arms[at].name for at, gain in enumerate(self._gains) if gain >= least)

    @calculated
    def with_verdicts(self) -> tuple[Result, ...]:
        """The deciding results, and the two best arms where neither is the comparator."""
        if len(self.increments) > 1:
            first, second = self.ranking[:2]
            leaders = {self.arms[first].name, self.arms[second].name}
            if self.settings.comparator not in leaders:
                contest = self.design.increment(first, second)
                return self.increments + ((contest,) if contest else ())
        return self.deciding

    @property
    def status(self) -> Status:
        return gravest([result.verdict for result in self.with_verdicts])

    @property
    def featured(self) -> Result:
        """The result to show when there is room for one: the best arm against the next best."""
        leaders = {self.arms[at].name for at in self.ranking[:2]}
        contests = (
            result for result in self.with_verdicts if {result.name, result.comparator} == leaders
        )
        return next(contests, self.arms[self.ranking[0]])

    def sd_if_unpaired(self, increment: Result) -> BothWays[float]:
        """Return an increment's SD had its two arms come from separate runs."""
        compared = increment.name, increment.comparator
        arms = [arm.model for arm in self.arms if arm.name in compared]
        joint, independent = (x.variance for x in arms), (x.independent.variance for x in arms)
        return BothWays(math.sqrt(sum(joint)), math.sqrt(sum(independent)))

    @property
    def is_trial(self) -> bool:
        """Its increments are treatment effects."""
        return any(increment.is_estimate for increment in self.increments)

    @property
    def has_joint(self) -> bool:
        """Margins alone give no joint result."""
        return any(result.has_joint for result in self.deciding)

    @property
    def has_several_outcomes(self) -> bool:
        return len(self.study.outcome_names) > 2

    @property
    def has_evpi(self) -> bool:
        return self.choice is not None and (self.is_trial or self.settings.target == "expected")

    @property
    def shows_evpi(self) -> bool:
        """Draws with no stated target get an EVPI too, if the options imply that it is wanted."""
        is_wanted = self.settings.wtp or (self.settings.population and self.choice)
        return self.has_evpi or (bool(is_wanted) and self.economics.may_value_information)

    @property
    def decision_sentence(self) -> str:
        if len(self.with_verdicts) == 1 and not self._depends_on_price:
            return sentences.decision(self.with_verdicts[0])
        said = [
            f"{sentences.at_price(each.weight, self.settings)} "
            f"{sentences.best_of_several(each.best, each.choice, self.settings)}"
            for each in self._turning_prices
        ]
        return " ".join(said) or sentences.best_of_several(self.best, self.choice, self.settings)

    @property
    def dependence_sentence(self) -> str:
        if len(self.with_verdicts) == 1:
            said = sentences.dependence(
                self.with_verdicts[0],
                after_decision=not self._depends_on_price,
                quotes_evpi=self.quotes_evpi,
            )
        else:
            said = sentences.dependence_of_several(self.with_verdicts, self._misstated_evpi)
        if not self._depends_on_price:
            return said
        opening = sentences.at_price(self.settings.wtp[0], self.settings)
        return f"{opening} {said[0].lower()}{said[1:]}"

    @property
    def _depends_on_price(self) -> bool:
        return len(self.arms) > 1 and len(self._turning_prices) > 1

    @property
    def _turning_prices(self) -> list[AtWeight]:
        """These are the first of several values of a QALY, and each that changes the best arm."""
        found = self.economics.at_each_weight if len(set(self.settings.wtp)) > 1 else ()
        return [next(same) for _, same in groupby(found, key=lambda each: each.best)]

    @property
    def _misstated_evpi(self) -> BothWays[float] | None:
        """The whole decision's EVPI is quoted only where some comparison shows a gap in its own."""
        verdicts = [result.verdict for result in self.with_verdicts]
        gap_shown = any(each.misstated_evpi and not each.could_be_chance for each in verdicts)
        if not (gap_shown and self.quotes_evpi and self.shows_evpi and self.choice):
            return None
        evpi = BothWays(self.choice.evpi.stated, self.choice.evpi.independent)
        return if_misstated(evpi, self.featured.model.variance**0.5)

    @property
    def headline(self) -> str:
        """The decision first, then what dependence does to it."""
        said = [self.decision_sentence, self.dependence_sentence]
        if self.has_several_outcomes:
            said.append(sentences.all_independent(self.deciding))
        return " ".join(filter(None, said))

    @calculated
    def choice(self) -> Choice | None:
        decisions = self.design.decisions() if len(self.arms) > 1 else None
        return Choice.of(self.study.arm_names, *decisions) if decisions else None

    @cached_property
    def economics(self) -> Economics:
        return Economics(self.study, self.settings, lambda: self.featured)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the rows were read and paired."""
        if any(map(designs.has_uneven_chains, self.study.arms)):
            return (*self.study.notes, "The chains differ in length, so they are taken as one.")
        return self.study.notes

    @calculated
    def warnings(self) -> tuple[str, ...]:
        study, settings = self.study, self.settings
        found = [threshold_warning(settings), swap_warning(study, settings), *study.warnings]
        found += unit_warnings(study, settings)
        if settings.population and not self.shows_evpi:
            found.append(f"The population was not used. An EVPI needs {sentences.EVPI_NEEDS}.")
        if len(self.arms) > 1 and not self.increments:
            found.append(
                "The arms share no draws, so each is described alone and none is subtracted."
            )
        found += [*inspect_study(study), *self.design.warnings(), order_warning(self.deciding)]
        if any(arm.chains is not None for arm in study.arms):  # or else rows may be in any order
            found += mixing_warnings(self.arms)
        return tuple(filter(None, found))


@no_overflow()
def analyse(study: Study, settings: Settings, only: str | None = None) -> Analysis:
    """Analyse a study, or raise `InputError` where the settings do not suit it.

    Every arm is set against the comparator, unless `only` names one.
    """
    names = study.arm_names
    check_arm_count(len(names))
    if settings.odds_ratio is not None and study.basis is not Basis.MARGINS:
        raise InputError(
            "An odds ratio can be assumed only for margins. These data have their own dependence.",
            remedy="Leave out `odds_ratio`.",
        )
    study, settings = with_target(study, with_weights(settings, study))
    study = with_qaly_weight(study, settings)
    refuse_readable_patients(study, settings)
    if len(names) == 1 and settings.are_increments and settings.comparator:
        design = _design(study, settings)
        increment = replace(design.arms[0], comparator=settings.comparator)
        return Analysis(study, settings, design, (increment,), ())
    comparator = find_arm(names, settings.comparator)
    if len(names) > 1:
        settings = replace(settings, comparator=names[comparator])
    design = _design(study, settings)
    compared = range(len(names)) if only is None else [find_arm(names, only)]
    others = (at for at in compared if at != comparator)
    increments = tuple(filter(None, (design.increment(at, comparator) for at in others)))
    return Analysis(study, settings, design, tuple(design.arms), increments)


def _design(study: Study, settings: Settings) -> Design:
    if study.moments:
        return designs.stated_normal(study.moments, settings)
    if not settings.utility.is_linear:
        models = zip(study.arm_names, map(settings.utility.model, study.arms), strict=True)
        return Design([Result(name, None, model, study.basis, settings) for name, model in models])
    if study.basis in (Basis.PATIENTS, Basis.MARGINS):
        return trial_design(study, settings)
    if study.basis is Basis.DRAWS and study.paired:
        return PairedDraws(study, settings)
    return designs.separate_arms(study, settings)


@dataclass(frozen=True)
class OutcomeEffect:
    name: str
    weight: float  # negative for a harm
    mean: float  # for an increment, the difference between the arms
    sd: float
    contribution: float  # to the mean utility
    share: float | None  # of the mean utility; None where that is 0


@dataclass(frozen=True)
class Effects:
    name: str
    comparator: str | None
    outcomes: tuple[OutcomeEffect, ...]
    sd_all_independent: float  # with every outcome independent of every other


def effects(analysis: Analysis, result: Result) -> Effects:
    moments, settings = result.model.moments, analysis.settings
    weights = (*settings.w_benefit, *(-weight for weight in settings.w_harm))
    means, sds = moments.benefit_means + moments.harm_means, moments.benefit_sds + moments.harm_sds
    contributions = [weight * mean for weight, mean in zip(weights, means, strict=True)]
    net = math.fsum(contributions)
    cancels = abs(net) <= CUMULATIVE_ROUNDING * sum(map(abs, contributions))
    shares = [None if cancels else each / net for each in contributions]
    names = analysis.study.outcome_names
    outcomes = tuple(map(OutcomeEffect, names, weights, means, sds, contributions, shares))
    return Effects(result.name, result.comparator, outcomes, result.all_independent.sd.independent)


def break_even_weight(result: Result) -> float | None:
    """Return the trade-off at which an increment's mean is 0, unless one arm is ahead at any."""
    moments = result.model.moments
    (benefit,), (harm,) = moments.benefit_means, moments.harm_means
    return result.settings.utility.break_even(benefit, harm) if benefit * harm > 0 else None


def range_of_best(analysis: Analysis) -> tuple[float, float]:
    """Return the trade-offs between which the best arm stays ahead of every other."""
    best, *others = analysis.ranking
    leads = filter(None, (analysis.design.increment(best, other) for other in others))
    turns = list(filter(None, map(break_even_weight, leads)))
    in_use = analysis.settings.utility.trade_off
    lowest = max((weight for weight in turns if weight < in_use), default=0.0)
    return lowest, min((weight for weight in turns if weight > in_use), default=math.inf)


def weight_curve(analysis: Analysis, result: Result) -> dict[float, BothWays[float | None]]:
    """Return an increment's probability of exceeding the threshold, at each trade-off.

    The weights go past the one in use, and past the break-even unless that is far away.
    """
    study, settings = analysis.study, analysis.settings
    in_use = settings.utility.trade_off or settings.w_benefit[0] or 1.0
    highest = in_use * min(max(2, math.ceil(1.5 * (break_even_weight(result) or 0) / in_use)), 10)
    place, comparator = map(study.arm_names.index, (result.name, result.comparator or ""))
    curve = {}
    for weight in np.linspace(0, highest, _CURVE_POINTS).tolist():
        traded = settings.utility.at_trade_off(weight)
        changed = replace(settings, w_benefit=traded.w_benefit, w_harm=traded.w_harm)
        model = trial_design(study, changed).increment(place, comparator).model
        joint = model.probability(settings.threshold) if result.has_joint else None
        curve[weight] = BothWays(joint, model.independent.probability(settings.threshold))
    return curve
