"""What the rows describe: expected utility, a patient or a group."""

from dataclasses import replace

import numpy as np

from jointutility.analysis.prediction import rows_are_outcomes
from jointutility.analysis.settings import Settings, Target
from jointutility.analysis.study import Basis, Study
from jointutility.errors import InputError


def with_target(study: Study, settings: Settings) -> tuple[Study, Settings]:
    """The target says how each arm is described on its own, and the data limit the choice.

    Between arms the result is always the treatment effect.
    """
    target: Target
    if study.basis is Basis.MARGINS:
        target, reason = "expected", "Margins do not show single patients"
    elif study.effects:
        target, reason = "expected", "An effects table does not show single patients"
    elif study.strata:
        target, reason = "expected", "Strata are combined by their means"
    elif study.covariates:
        target, reason = "expected", "An adjustment is made to the means"
    elif study.basis is Basis.PATIENTS and settings.target != "expected":
        target, reason = "patient", "These are single patients"
    elif settings.predict and study.basis is Basis.DRAWS:
        target, reason = "expected", "A prediction starts from parameters"
    else:
        return _with_target_checked(study, settings), settings
    described = replace(settings, target=target)
    if settings.target not in (None, target):
        warning = f"{reason}, so each arm's target is: {described.target_words(study.basis)}."
        study = replace(study, warnings=(*study.warnings, f"{warning} That was not asked for."))
    return study, described


def _with_target_checked(study: Study, settings: Settings) -> Study:
    """Patients vary far more than the probabilities of their outcomes do."""
    is_predicted = settings.target in ("patient", "group") and study.basis is Basis.DRAWS
    if not is_predicted or rows_are_outcomes(settings) or not _may_be_probabilities(study):
        return study
    if settings.target == "group":  # whose mean of a yes/no outcome looks the same
        warning = (
            "Every draw lies between 0 and 1, and was taken as a future group's own result. If "
            "they are probabilities, predict a group from them, as it would vary more."
        )
        return replace(study, warnings=(*study.warnings, warning))
    raise InputError(
        "Every draw lies between 0 and 1, as probabilities do, so the target should be expected "
        "utility and not a patient.",
        remedy="To predict a patient from them, use `predict`, or in a sheet PREDICTION_COMPARE. "
        "If they really are a patient's outcomes, give `sd_benefit` and `sd_harm` as 0, or in a "
        "sheet multiply one by 100 and divide its weight by 100.",
    )


def _may_be_probabilities(study: Study) -> bool:
    values = np.hstack([arm.outcomes for arm in study.arms])
    varying = values[np.ptp(values, axis=1) > 0]
    if not varying.size or values.min() < 0 or values.max() > 1:
        return False
    return bool((varying % 1).any(axis=1).all())  # a yes/no outcome shows that they are patients
