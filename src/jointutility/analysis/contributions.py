"""What each outcome adds to net utility, with its interval: the rows of a forest plot."""

import math
from dataclasses import dataclass

import numpy as np

from jointutility.analysis.economics import Interval
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Basis, Study
from jointutility.analysis.trial import yes_no_outcomes
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, Distribution
from jointutility.engine.distributions import Sample
from jointutility.engine.estimates import Estimates


@dataclass(frozen=True)
class OutcomeEffect:
    name: str
    weight: float  # negative for a harm
    mean: float  # for an increment, the difference between the arms
    sd: float
    lower: float | None  # single patients have no interval
    upper: float | None
    is_share: bool  # of patients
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
    lowers, uppers = zip(*(_ends(result, at) for at in range(len(names))), strict=True)
    figures = means, sds, lowers, uppers, _are_shares(analysis.study), contributions, shares
    outcomes = tuple(OutcomeEffect(*each) for each in zip(names, weights, *figures, strict=True))
    return Effects(result.name, result.comparator, outcomes, result.all_independent.sd.independent)


def _ends(result: Result, at: int) -> tuple[float, float] | tuple[None, None]:
    outcome: Distribution
    if isinstance(result.model, Estimates):
        outcome = result.model.of_outcome(at)
    elif (rows := result.rows) and result.may_be_parameter_draws:
        values = [*rows.benefit.values, *rows.harm.values][at]
        outcome = Sample(values, np.zeros(1), rows.probabilities, rows.draws)
    else:
        return None, None
    interval = Interval.of(outcome, result.settings.level)
    return interval.lower, interval.upper


def _are_shares(study: Study) -> list[bool]:
    if study.effects:
        return list(study.effects.is_share)
    if study.basis is Basis.PATIENTS:
        return yes_no_outcomes(study)
    return [study.basis is Basis.MARGINS] * len(study.outcome_names)
