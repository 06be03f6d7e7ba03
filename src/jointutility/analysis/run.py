"""The one analysis: from a study and its settings to every result."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointutility.analysis import designs, sentences
from jointutility.analysis.designs import Design
from jointutility.analysis.economics import AtWeight, Economics
from jointutility.analysis.effects import StatedEffects
from jointutility.analysis.prediction import (
    Predicted,
    assumed_association,
    check_prediction,
    predict,
)
from jointutility.analysis.privacy import refuse_readable_patients
from jointutility.analysis.results import Choice, Result
from jointutility.analysis.settings import Settings, with_qaly_weight, with_weights
from jointutility.analysis.study import Basis, Study, check_arm_count, find_arm
from jointutility.analysis.targets import with_target
from jointutility.analysis.trial import trial_design
from jointutility.analysis.verdict import BothWays, Status, gravest, if_misstated
from jointutility.analysis.warnings import (
    inspect_study,
    mixing_warnings,
    order_warning,
    swap_warning,
    threshold_warning,
    unit_warnings,
    zero_arm_warning,
)
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, ROUNDING, calculated, no_overflow
from jointutility.errors import InputError
from jointutility.text.wording import in_words

_CURVE_POINTS = 21


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    study: Study
    settings: Settings
    design: Design
    arms: tuple[Result, ...]
    increments: tuple[Result, ...]  # over the comparator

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

    @cached_property
    def best_if_independent(self) -> str | None:
        """The arm that independence would choose, if it is not among the best."""
        if self.settings.utility.is_linear:
            return None
        means = {arm.name: arm.model.independent.mean for arm in self.arms}
        chosen = max(means, key=means.__getitem__)
        lead = means[chosen] - max(means[name] for name in self.best)
        return chosen if lead > CUMULATIVE_ROUNDING * max(map(abs, means.values())) else None

    @property
    def status(self) -> Status:
        if self.best_if_independent:
            return Status.CHANGES_CONCLUSION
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
        return len(self.study.outcome_names) > 2 or self.study.effects is not None

    @property
    def has_evpi(self) -> bool:
        return self.choice is not None and (self.is_trial or self.settings.target == "expected")

    @property
    def shows_evpi(self) -> bool:
        """Draws with no stated target get an EVPI too, if the options imply that it is wanted."""
        is_wanted = self.settings.wtp or (self.settings.population and self.choice)
        return self.has_evpi or (bool(is_wanted) and self.economics.may_value_information)

    @property
    def reports_evpi(self) -> bool:
        """A report of benefit and risk leaves the value of information out, unless it was asked."""
        return bool(self.settings.wtp or self.settings.population or self.study.parameters)

    @property
    def decision_sentence(self) -> str:
        if len(self.with_verdicts) == 1 and not self._depends_on_price:
            return sentences.decision(self.with_verdicts[0])
        said = [
            f"{sentences.at_price(each.weight, self.settings, in_full=not at)} "
            f"{sentences.best_of_several(each.best, each.choice, self.settings)}"
            for at, each in enumerate(self._prices)
        ]
        return " ".join(said) or sentences.best_of_several(self.best, self.choice, self.settings)

    @property
    def dependence_sentence(self) -> str:
        return self.dependence(quotes_evpi=True)

    def dependence(self, quotes_evpi: bool) -> str:
        """The EVPI may be quoted where a table gives it."""
        if self.best_if_independent and len(self.with_verdicts) > 1:
            return sentences.other_choice(self.best_if_independent, self.best)
        if len(self.with_verdicts) == 1:
            said = sentences.dependence(
                self.with_verdicts[0],
                after_decision=not (self._depends_on_price or self._mean_moves),
                quotes_evpi=quotes_evpi,
            )
        else:
            evpi = self._misstated_evpi if quotes_evpi else None
            said = sentences.dependence_of_several(self.with_verdicts, evpi)
        if not self._depends_on_price:
            return said
        opening = sentences.at_price(self.settings.wtp[0], self.settings)
        return f"{opening} {said[0].lower()}{said[1:]}"

    @property
    def _depends_on_price(self) -> bool:
        return len(self.arms) > 1 and bool(self._prices)

    @property
    def _mean_moves(self) -> bool:
        moved = any(result.verdict.misstated_mean for result in self.with_verdicts)
        return moved or bool(self.best_if_independent)

    @property
    def _prices(self) -> tuple[AtWeight, ...]:
        """The choice at each value of a QALY, where there are several."""
        return self.economics.at_each_weight if len(set(self.settings.wtp)) > 1 else ()

    @property
    def _misstated_evpi(self) -> BothWays[float] | None:
        """The whole decision's EVPI is quoted only where some comparison shows a gap in its own."""
        verdicts = [result.verdict for result in self.with_verdicts]
        gap_shown = any(each.misstated_evpi and not each.could_be_chance for each in verdicts)
        if not (gap_shown and self.shows_evpi and self.choice):
            return None
        evpi = BothWays(self.choice.evpi.stated, self.choice.evpi.independent)
        return if_misstated(evpi, self.featured.model.variance**0.5)

    @property
    def headline(self) -> str:
        """The decision, then what dependence does to it. A mean that it moves comes first."""
        decision = self.decision_sentence
        if len(set(self.settings.wtp)) == 1 and self.increments:
            decision = sentences.with_price(decision, self.study.arm_names, self.settings)
        if self.settings.joint_only:
            return " ".join([decision, *self._premises])
        said = [decision, self.dependence(self.reports_evpi)]
        if self._mean_moves:
            said.reverse()
        if self.has_several_outcomes and self.settings.utility.is_linear:
            said.append(sentences.all_independent(self.deciding))
        return " ".join(filter(None, [*said, *self._premises]))

    @property
    def _premises(self) -> list[str]:
        """What the analyst chose that could reverse the decision. A headline may stand alone."""
        if covariates := self.study.covariates:
            return [f"The results are adjusted for {in_words(covariates)}."]
        rests_on_association = self.settings.predict and not self.settings.utility.is_linear
        return assumed_association(self.settings) if rests_on_association else []

    @calculated
    def choice(self) -> Choice | None:
        decisions = self.design.decisions() if len(self.arms) > 1 else None
        return Choice.of(self.study.arm_names, *decisions) if decisions else None

    @cached_property
    def economics(self) -> Economics:
        return Economics(self.study, self.settings, self.design, lambda: self.featured)

    @calculated
    def predictions(self) -> dict[Result, Predicted]:
        """Future patients and groups, for each arm and increment, if any were asked for."""
        if not self.settings.predict:
            return {}
        results = (*self.arms, *self.increments)
        return dict(zip(results, predict(self.study, self.settings, results), strict=True))

    @cached_property
    def unadjusted(self) -> "Analysis | None":
        if not self.study.covariates:
            return None
        arms = tuple(replace(arm, covariates={}) for arm in self.study.arms)
        return analyse(replace(self.study, arms=arms), self.settings)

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
        found += [*unit_warnings(study, settings), zero_arm_warning(study, settings)]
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
    check_prediction(study, settings)
    if settings.formula is not None:
        _check_formula(study)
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
    if settings.joint_only and not all(arm.has_joint for arm in design.arms):
        raise InputError(
            "These data give no joint result to show on its own.", remedy="Leave out `joint_only`."
        )
    compared = range(len(names)) if only is None else [find_arm(names, only)]
    others = (at for at in compared if at != comparator)
    increments = tuple(filter(None, (design.increment(at, comparator) for at in others)))
    return Analysis(study, settings, design, tuple(design.arms), increments)


def _check_formula(study: Study) -> None:
    if study.covariates:
        raise InputError(
            "An adjustment is made to each outcome's mean, which a formula does not use.",
            remedy="Give `adjust` with weights, or `utility` without it.",
        )
    if study.are_increments:
        raise InputError(
            "A formula of the increments is not the difference between the arms' utilities.",
            remedy="Give each arm's own outcomes, or weights in place of `utility`.",
        )


def _design(study: Study, settings: Settings) -> Design:
    if study.effects:
        return StatedEffects(study.effects, settings)
    if study.moments:
        return designs.stated_normal(study.moments, settings)
    if study.basis in (Basis.PATIENTS, Basis.MARGINS):
        return trial_design(study, settings)
    if study.basis is Basis.DRAWS and study.paired:
        return designs.paired_draws(study, settings)
    return designs.separate_arms(study, settings)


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
