"""A formula for utility, against every pair of draws and against a t-test of patients."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.reference import agrees

import jointutility as ju


def analysed(benefit, harm, formula):
    sides = ({"A": side[:, 0], "B": side[:, 1]} for side in (benefit, harm))
    return ju.analyse(ju.study_of(*sides), utility=formula, target="expected")


@pytest.mark.parametrize(
    ("formula", "utility"),
    [
        ("B*(1-H)", lambda b, h: b * (1 - h)),
        ("SQRT(B) - IF(H>0.5, 2*H, H)", lambda b, h: np.sqrt(b) - np.where(h > 0.5, 2 * h, h)),
        ("MIN(B, 1-H)", lambda b, h: np.minimum(b, 1 - h)),
    ],
)
def test_draws_agree_with_every_pair(formula, utility):
    benefit, noise = np.random.default_rng(0).random((2, 150, 2))
    harm = 0.6 * benefit[:, ::-1] + 0.4 * noise
    found = ju.results(analysed(benefit, harm, formula))
    (increment,) = found["increments"]
    paired, crossed = utility(benefit, harm), utility(benefit[:, np.newaxis], harm).reshape(-1, 2)
    for way, values in ("joint", paired), ("independent", crossed):
        gains = values[:, 1] - values[:, 0]
        figures = [increment[way][name] for name in ("mean", "variance", "probability")]
        assert figures == agrees([gains.mean(), gains.var(), (gains > 0).mean()])
        assert found["decision"][1]["p_best"][way] == agrees((gains > 0).mean())
    at_means = utility(benefit.mean(axis=0), harm.mean(axis=0))
    assert increment["plug_in"] == agrees(at_means[1] - at_means[0])


def test_a_change_of_the_best_arm_is_said_first():
    spread = np.random.default_rng(1).uniform(-0.4, 0.4, (1000, 1))
    benefit, harm = np.array([0.52, 0.5]) + spread, 0.5 + spread * [1, -1]
    analysis = analysed(benefit, harm, "B*(1-H)")
    assert (analysis.best, analysis.status) == (("B",), "changes the conclusion")
    assert analysis.headline.startswith("Ignoring dependence changes the conclusion")
    assert "choose A" in analysis.headline


def test_an_additive_formula_is_the_same_as_weights():
    benefit, harm = np.random.default_rng(2).normal(size=(2, 200, 2))
    by_formula = analysed(benefit, harm + benefit, "3*B - H")
    by_weights = ju.analyse(by_formula.study, 3, 1, target="expected")
    ours, its = (ju.results(each)["increments"][0] for each in (by_formula, by_weights))
    assert ours["joint"] == agrees(its["joint"])
    assert ours["independent"]["probability"] == agrees(its["independent"]["probability"])


def test_a_trial_applies_the_formula_to_each_patient(tmp_path):
    benefit, harm = np.random.default_rng(3).random((2, 70))
    table = pd.DataFrame({"arm": ["Old"] * 30 + ["New"] * 40, "b": benefit, "h": harm})
    table.to_csv(tmp_path / "trial.csv", index=False)
    study = ju.read_study(tmp_path / "trial.csv", "b", "h", by="arm", rows="patients")
    (effect,) = ju.results(ju.analyse(study, utility="B*(1-H)"))["increments"]
    utilities = benefit * (1 - harm)
    test = stats.ttest_ind(utilities[30:], utilities[:30], equal_var=False)
    assert [effect["joint"]["lower"], effect["joint"]["upper"]] == agrees(
        list(test.confidence_interval())
    )


def test_a_formula_that_fails_in_a_draw_names_it():
    benefit, harm = np.random.default_rng(4).random((2, 50, 2))
    benefit[6, 1] = -1
    with pytest.raises(ju.InputError, match=r"row 7\b"):
        analysed(benefit, harm, "LN(B) - H")


def test_a_formula_is_not_applied_to_increments(tmp_path):
    benefit, harm = np.random.default_rng(5).random((2, 50))
    pd.DataFrame({"b_New": benefit, "h_New": harm}).to_csv(tmp_path / "gains.csv", index=False)
    study = ju.read_study(tmp_path / "gains.csv", "b_{arm}", "h_{arm}", increments_over="Old")
    with pytest.raises(ju.InputError, match="formula of the increments"):
        ju.analyse(study, utility="SQRT(B) - H")
    sides = np.column_stack([0 * benefit, benefit]), np.column_stack([0 * harm, harm])
    assert "all zeros" in analysed(*sides, "SQRT(B) - H").warnings[0]
    assert not analysed(*np.random.default_rng(6).random((2, 50, 2)), "SQRT(B) - H").warnings


def test_opposite_associations_in_a_trial_are_not_put_down_to_chance(tmp_path):
    cells = "arm,both,benefit only,harm only,neither\nOld,40,210,210,40\nNew,210,40,40,210\n"
    (tmp_path / "cells.csv").write_text(cells)
    headline = ju.analyse(ju.read_study(tmp_path / "cells.csv"), utility="B - H - B*H").headline
    assert "changes the conclusion" in headline
    assert "could be chance" not in headline
