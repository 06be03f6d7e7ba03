"""A result is never said to describe more than its rows do. All data are made up."""

import numpy as np
import pytest
from support.studies import study_of

from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.content.outline import as_text
from jointutility.errors import InputError

PATIENT = Settings((10,), (4,), target="patient")


@pytest.mark.parametrize("arms", ["A", "AB"])
def test_probabilities_are_not_a_patients_outcomes(arms):
    study = study_of(arms, *np.random.default_rng(0).beta(20, 30, (2, 400, len(arms))))
    with pytest.raises(InputError, match=r"use predict.*PREDICTION_COMPARE"):
        analyse(study, PATIENT)


@pytest.mark.parametrize("seed", range(20))
def test_outcomes_that_a_patient_can_have_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    flags, scores = rng.random((2, 200)) < 0.3, rng.beta(5, 2, (2, 200))
    for benefit, harm in (
        flags,
        (scores[0], flags[1]),
        (100 * scores[0], scores[1]),
        (scores[0], rng.lognormal(5, 1, 200)),
        rng.normal(0.5, 0.3, (2, 200)),
    ):
        analysis = analyse(study_of("A", benefit, harm), PATIENT)
        assert analysis.headline.startswith("For one patient,")


def test_counts_describe_the_patients_observed_and_probabilities_a_future_one():
    def said(basis, cells):
        study = Study(basis=basis, arms=(Arm.of_cells("A", np.array(cells)),))
        return " ".join(as_text(analyse(study, PATIENT)).split())

    observed = said(Basis.PATIENTS, [0.0, 16, 0, 4])
    assert observed.startswith("Among these patients, the mean net utility is 8,")
    assert "future" not in observed
    assert "Target: a future patient's" in said(Basis.PROBABILITIES, [0, 0.8, 0, 0.2])


def test_a_group_of_probabilities_is_questioned_and_other_draws_are_not():
    shares = np.random.default_rng(0).beta(20, 30, (2, 400))
    group = Settings((1,), (1,), target="group")
    (warning,) = analyse(study_of(["All"], *shares), group).warnings
    assert "predict a group from them" in warning
    assert not analyse(study_of(["All"], *(100 * shares)), group).warnings
