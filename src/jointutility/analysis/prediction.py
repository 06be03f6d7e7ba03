"""From draws of the parameters, or from a trial's counts, to future patients and groups."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast, get_args

import numpy as np

from jointutility.analysis.results import Result
from jointutility.analysis.settings import WITHIN, Settings
from jointutility.analysis.study import ONLY_ARM, Arm, Basis, Study
from jointutility.declarations import Limits, options
from jointutility.engine import prediction
from jointutility.engine.conventions import Distribution, Floats, Summary
from jointutility.engine.nonlinear import state_utilities
from jointutility.engine.prediction import PRIOR, Measure
from jointutility.engine.predictive import (
    SIMULATIONS,
    Dependence,
    Patients,
    PatientUtility,
    PredictedArm,
    Prediction,
    Spread,
    dirichlet_spreads,
)
from jointutility.errors import NUM, InputError
from jointutility.text.wording import exact, quoted

MAX_PREDICTIONS = 10
SDS = "sd_benefit", "sd_harm"

WITHIN_WORDS = {
    "p_both": "probability of both outcomes",
    "odds_ratio": "odds ratio",
    "correlation": "correlation",
    "sd_benefit": "SD of the benefit",
    "sd_harm": "SD of the harm",
}

_ASSOCIATIONS = "`p_both`, `odds_ratio` or `correlation`"

ThreeWays = Mapping[Dependence, Summary]


@dataclass(frozen=True)
class Predicted:
    """The predictions for one arm, or for one less the comparator."""

    expected: ThreeWays  # which is the limit for a very large group
    groups: dict[int, ThreeWays]  # by the number of patients, as they were asked for
    below: dict[int, float]  # the joint probability of falling below the threshold, likewise
    spreads: Mapping[Dependence, Spread]
    patients: Patients  # the arm's own


def given(study: Study, settings: Settings) -> list[str]:
    """Name the settings that describe a patient and were given, as numbers or as columns."""
    columns = study.arms[0].within if study.arms else {}
    return [name for name in WITHIN if name in columns or getattr(settings, name) is not None]


def assumed_association(settings: Settings) -> list[str]:
    """Say what association was typed, if it was one number."""
    return [
        f"Within a patient, the {WITHIN_WORDS[name]} is assumed to be {exact(value)}."
        for name in get_args(Measure)
        if (value := getattr(settings, name)) is not None
    ]


def check_prediction(study: Study, settings: Settings) -> None:
    """Refuse to predict from data that are not parameters, or to leave such a setting unused."""
    names = given(study, settings)
    if not settings.predict:
        _refuse_unused(names, study, settings)
        return
    if len(set(settings.predict)) > MAX_PREDICTIONS:
        raise InputError(f"The limit is {MAX_PREDICTIONS} sizes of group.", NUM)
    if settings.qaly_weight not in (None, 1):
        raise InputError(
            "A severity weight is for a decision, and is not applied to a patient's outcomes.",
            remedy="Leave out `qaly_weight`, or `predict`.",
        )
    if len(study.outcome_names) != 2:
        raise InputError(
            "A prediction is for one benefit and one harm, since it needs their association.",
            remedy="Give `benefit` and `harm` once each, or leave out `predict`.",
        )
    is_counted = study.basis is Basis.PATIENTS and all(arm.is_yes_no for arm in study.arms)
    if is_counted and not (study.strata or study.covariates):
        if names:
            raise InputError(
                "Counts have their own association.", remedy=f"Leave out `{names[0]}`."
            )
        return
    if study.basis is Basis.MARGINS:
        raise InputError(
            "A prediction from counts needs each arm's four cells, and margins do not give them.",
            remedy="Give the number who had both outcomes, or leave out `predict`.",
        )
    if study.basis is not Basis.DRAWS or settings.target in ("patient", "group"):
        raise InputError(
            "A prediction starts from draws of the parameters, or from a trial's yes/no outcomes "
            "with no strata or covariates. These rows are neither.",
            remedy="Check `rows` and `target`, or leave out `predict`.",
        )
    if settings.are_increments or not all(arm.outcomes.any() for arm in study.arms):
        raise InputError(
            "A prediction needs each arm's own parameters, and increments do not give them.",
            remedy="Give the columns of both arms.",
        )
    if settings.formula is not None and set(SDS) & set(names):
        raise InputError(
            "A formula can predict yes/no outcomes, but not normal ones.",
            remedy="Give `w_benefit` and `w_harm`. Or simulate patients with "
            "PREDICTIVE_NORMAL_DRAWS, and give those rows with `target` patient.",
        )


def rows_are_outcomes(settings: Settings) -> bool:
    """SDs of 0 say that nothing lies between a row's values and a patient's."""
    return settings.sd_benefit == settings.sd_harm == 0


def _refuse_unused(names: Iterable[str], study: Study, settings: Settings) -> None:
    for name in names:
        is_for_margins = name == "odds_ratio" and study.basis is Basis.MARGINS
        if not is_for_margins and not (name in SDS and rows_are_outcomes(settings)):
            instead = {Basis.DRAWS: "predict", Basis.MARGINS: "odds_ratio"}.get(study.basis)
            remedy = f"Leave out `{name}`" + (f", or give `{instead}`." if instead else ".")
            raise InputError(
                "How outcomes vary and go together within a patient is given only to predict from "
                "draws, or as an odds ratio for margins.",
                remedy=remedy,
            )


def patients_of(arm: Arm, study: Study, settings: Settings) -> Patients:
    """Return how an arm's patients vary in each draw. What no patient could have is refused."""
    within = {name: _in_each_draw(name, arm, settings) for name in given(study, settings)}
    means, sds = arm.outcomes, [within.get(name) for name in SDS]
    for outcome, values, name in zip(study.outcome_names, means, SDS, strict=True):
        if name not in within:
            remedy = f"If its draws are the means of a normal outcome, give `{name}`."
            _check(arm, f"probability of {quoted(outcome)}", values, Limits(0, 1), remedy)
    measure = _measure(within)
    if any(sd is not None for sd in sds):
        correlation = within.get("correlation", np.zeros(len(arm.benefit)))
        return Patients.correlated(means, sds, correlation)
    try:
        parameters = np.array([*means, within[measure]])
        cells = prediction.cells_from_margins(parameters, cast(Measure, measure), arm.row_numbers)
    except InputError as error:
        raise _of_arm(arm, error.cause) from None
    return Patients.of_cells(cells, means)


def _measure(within: Mapping[str, Floats]) -> str:
    measures = [name for name in get_args(Measure) if name in within]
    sds = [within[name] for name in SDS if name in within]
    if not measures and any(not sd.any() for sd in sds):  # a constant goes with nothing
        return "correlation"
    if len(measures) > 1:
        raise InputError(
            "The association within a patient was given in more than one way.",
            remedy=f"Give only one of {_ASSOCIATIONS}.",
        )
    if not measures:
        raise InputError(
            "A prediction needs one measure of how benefit and harm go together within a patient. "
            "Draws of the parameters do not show it, and independence is never assumed.",
            remedy=f"Give one of {_ASSOCIATIONS}. A correlation of 0 says that they are unrelated.",
        )
    if sds and measures != ["correlation"]:
        raise InputError(
            "A normal outcome has no odds ratio, and no probability of both.",
            remedy=f"Give `correlation` in place of `{measures[0]}`.",
        )
    return str(measures[0])


def _in_each_draw(name: str, arm: Arm, settings: Settings) -> Floats:
    if (number := getattr(settings, name)) is not None:
        if name in arm.within:
            raise InputError(
                f"The data have a column for the {WITHIN_WORDS[name]}, and a number was given too.",
                remedy=f"Leave out `{name}` as a number, or clear the column.",
            )
        return np.full(len(arm.benefit), float(number))
    limits = options(Settings)[name].takes
    assert isinstance(limits, Limits)
    _check(arm, name, arm.within[name], limits, f"Check the column given for `{name}`.")
    return arm.within[name]


def _check(arm: Arm, what: str, values: Floats, limits: Limits, remedy: str) -> None:
    for at in np.flatnonzero((values < limits.lowest) | (values > limits.highest))[:1]:
        cause = f"{what} in row {arm.row_numbers[at]} is {values[at]:.6g}, and must be {limits}."
        raise _of_arm(arm, cause, remedy)


def _of_arm(arm: Arm, cause: str, remedy: str = "") -> InputError:
    whose = "The" if arm.name == ONLY_ARM else f"In arm {quoted(arm.name)}, the"
    return InputError(f"{whose} {cause}", NUM, remedy=remedy)


def patient_utility(settings: Settings) -> PatientUtility:
    if settings.formula is not None:
        return state_utilities(settings.formula)
    return PatientUtility(0.0, settings.w_benefit[0], -settings.w_harm[0], 0.0)


def predict(study: Study, settings: Settings, results: Sequence[Result]) -> list[Predicted]:
    """Predict for each of these arms and increments, a size of group at a time."""
    utility = patient_utility(settings)
    is_counted = study.basis is Basis.PATIENTS
    posteriors = {arm.name: np.array(arm.cells) + PRIOR for arm in study.arms if is_counted}
    arms = {}
    for arm in study.arms:
        seed = int(len(study.arms) > 1 and arm.name == settings.comparator)
        if is_counted:
            cells = prediction.posterior_cells(posteriors[arm.name], 0, SIMULATIONS, seed)
            arms[arm.name] = PredictedArm(Patients.of_cells(cells), utility, None, seed)
        else:
            patients = patients_of(arm, study, settings)
            arms[arm.name] = PredictedArm(patients, utility, arm.probabilities, seed)

    predictions = []
    for result in results:
        names = [name for name in (result.name, result.comparator) if name in arms]
        predictions.append(Prediction(*(arms[name] for name in names)))
        if is_counted and not utility.both:
            predictions[-1].spreads = dirichlet_spreads([posteriors[x] for x in names], utility)
    found = [
        Predicted(_expected(each, result), {}, {}, each.spreads, arms[result.name].patients)
        for each, result in zip(predictions, results, strict=True)
    ]
    for size in dict.fromkeys(map(int, settings.predict)):
        for each, predicted in zip(predictions, found, strict=True):
            predicted.groups[size], predicted.below[size] = _group(each, size, settings)
    return found


def _group(prediction: Prediction, size: int, settings: Settings) -> tuple[ThreeWays, float]:
    """Return a group's results, and its joint probability of falling below the threshold."""
    summaries = {}
    for way in Dependence:
        sample = prediction.sample(size, way)
        summaries[way] = prediction.summary(sample, way, size, settings.threshold, settings.level)
        if way is Dependence.JOINT:
            below = sample.probability_below(settings.threshold)
    return summaries, below


def _expected(prediction: Prediction, result: Result) -> ThreeWays:
    """For draws these are the main results. Counts have those of their posterior."""
    rule = result.settings.threshold, result.settings.level
    known: dict[Dependence, Distribution] = {}
    if result.basis is Basis.DRAWS:
        known = {Dependence.JOINT: result.model, Dependence.INDEPENDENT: result.model.independent}
    each = {way: known[way] if way in known else prediction.expected(way) for way in Dependence}
    return {way: prediction.summary(each[way], way, math.inf, *rule) for way in Dependence}
