"""Keeping single patients' values out of a report that leaves out the rows."""

import numpy as np

from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.engine.conventions import Floats
from jointutility.errors import InputError

FEWEST_PATIENTS = 10
# With fewer patients apart from the rest, a mean and a variance give their values away.
_FEWEST_APART = 3


def hides_patients(study: Study, settings: Settings) -> bool:
    """Say whether rows are withheld that are, or may be, patients with measured outcomes.

    Their quantiles and histograms would show single values. Counts of yes/no outcomes would not.
    """
    if settings.with_draws or not study.arms:
        return False
    people = study.basis is Basis.PATIENTS or (
        study.basis is Basis.DRAWS and settings.target == "patient"
    )
    return people and not all(arm.is_yes_no for arm in study.arms)


def hides_states(study: Study, settings: Settings) -> bool:
    """Say whether patients' counts by state are withheld too.

    Beyond four cells, many a state holds one patient, and so is that patient's row.
    """
    is_long = study.basis is Basis.PATIENTS and len(study.outcome_names) > 2
    return hides_patients(study, settings) or (is_long and not settings.with_draws)


def refuse_readable_patients(study: Study, settings: Settings) -> None:
    is_measured = hides_patients(study, settings)
    if settings.with_draws or not (is_measured or study.basis is Basis.PATIENTS):
        return
    for arm in study.arms:
        patients = arm.count or len(arm.benefit)
        if patients < FEWEST_PATIENTS:
            raise InputError(
                f'Arm "{arm.name}" has only {patients:g} patients, so their values could be '
                f"worked out from its summaries. A report without rows needs {FEWEST_PATIENTS}.",
                remedy="Choose the other arms with `arms`.",
            )
        # Adjusted and unadjusted means give away a patient whom a covariate picks out.
        if is_measured or arm.covariates:
            _refuse_patients_apart(arm, patients, (*study.outcome_names, *arm.covariates))


def _refuse_patients_apart(arm: Arm, patients: float, names: tuple[str, ...]) -> None:
    outcomes = np.column_stack([arm.benefit, arm.harm, *arm.covariates.values()])
    counts = np.ones(len(outcomes)) if arm.probabilities is None else arm.probabilities * patients
    what = "outcomes and covariates" if arm.covariates else "outcomes"
    remedy = f"Leave out one of the {what}, or choose the other arms with `arms`."
    for name, values in zip(names, outcomes.T, strict=True):
        commonest = np.bincount(np.unique(values, return_inverse=True)[1], counts).max()
        if 0 < round(patients - commonest) < _FEWEST_APART and not np.isin(values, (0, 1)).all():
            raise InputError(
                f'In arm "{arm.name}", all but one or two patients have the same "{name}", so '
                "the others' values could be worked out from its summaries.",
                remedy=remedy,
            )
    if np.isclose(_leverages(outcomes, counts), 1).any():
        raise InputError(
            f'In arm "{arm.name}", the {what} single out one patient, such as the only one with '
            "an event. That patient's values could be worked out from the arm's covariances.",
            remedy=remedy,
        )


def _leverages(outcomes: Floats, counts: Floats) -> Floats:
    """A patient's is 1 where some weighted sum of the outcomes is the same for all the others."""
    outcomes, counts = outcomes[counts > 0], counts[counts > 0]
    ranges = np.ptp(outcomes, axis=0)
    scaled = (outcomes - outcomes[0])[:, ranges > 0] / ranges[ranges > 0]
    design = np.sqrt(counts)[:, np.newaxis] * np.column_stack([np.ones(len(counts)), scaled])
    leverages: Floats = np.sum(design * np.linalg.pinv(design, 1e-10).T, axis=1) / counts
    return leverages
