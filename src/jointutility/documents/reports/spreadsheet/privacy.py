"""What a workbook without its rows must refuse, beyond what any report must."""

from dataclasses import replace

import numpy as np

from jointutility.analysis.privacy import refuse_readable_patients
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Arm
from jointutility.documents.reports.spreadsheet.rows import observed
from jointutility.errors import InputError


def refuse_readable_strata(analysis: Analysis) -> None:
    """Welch's formula needs each stratum's moments, so each needs the protection of an arm."""
    if analysis.settings.with_draws or not analysis.study.strata:
        return
    strata = tuple(Arm.of(each.title, each.joint) for each in observed(analysis))
    try:
        refuse_readable_patients(replace(analysis.study, arms=strata), analysis.settings)
    except InputError as error:
        raise InputError(
            f"An .xlsx report holds the summaries of each arm in each stratum. {error.cause}",
            remedy="Write a .docx, which does not, or join small strata in the file.",
        ) from None


def refuse_readable_covariates(analysis: Analysis) -> None:
    """Adjusted and unadjusted means give away a patient whom a covariate picks out."""
    study = analysis.study
    if analysis.settings.with_draws or not study.covariates:
        return
    arms = []
    for each in observed(analysis):
        arm = Arm.of(each.title, each.joint)
        arms.append(replace(arm, harm=np.column_stack([arm.harm, *each.covariates.values()])))
    as_outcomes = replace(
        study, arms=tuple(arms), harm_names=(*study.harm_names, *study.covariates)
    )
    try:
        refuse_readable_patients(as_outcomes, analysis.settings)
    except InputError as error:
        cause = f"An adjustment's covariates need the protection that outcomes have. {error.cause}"
        raise InputError(cause, remedy="Give `adjust` fewer or other columns.") from None
