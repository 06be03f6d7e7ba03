"""What a workbook without its rows must refuse, beyond what any report must."""

from dataclasses import replace

from jointutility.analysis.privacy import refuse_readable_patients
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Arm
from jointutility.documents.reports.spreadsheet.rows import observed
from jointutility.errors import InputError


def refuse_readable_strata(analysis: Analysis) -> None:
    """Welch's formula needs each stratum's moments, so each needs the protection of an arm."""
    if analysis.settings.with_draws or not analysis.study.strata:
        return
    strata = tuple(
        replace(Arm.of(each.title, each.joint), covariates=each.covariates)
        for each in observed(analysis)
    )
    try:
        refuse_readable_patients(replace(analysis.study, arms=strata), analysis.settings)
    except InputError as error:
        raise InputError(
            f"An .xlsx report holds the summaries of each arm in each stratum. {error.cause}",
            remedy="Write a .docx, which does not, or join small strata in the file.",
        ) from None
