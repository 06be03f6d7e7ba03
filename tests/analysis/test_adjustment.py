"""A trial adjusted for baseline, against ordinary least squares and over simulated trials."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.reference import agrees

import jointutility as ju
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.content.outline import exhibits


def trial(rng, sizes=(40, 55), imbalance=0.1):
    """Treatment changes nothing, and the new arm starts healthier."""
    is_new = np.repeat([0, 1], sizes)
    baseline = rng.normal(0.6 + imbalance * is_new, 0.2)
    age, luck, noise = rng.normal(size=(3, len(is_new)))
    return pd.DataFrame(
        {
            "arm": np.where(is_new, "New", "Old"),
            "baseline": baseline,
            "age": 60 + 10 * age,
            "qaly": 0.8 * baseline - 0.02 * age + 0.05 * luck,
            "cost": 2000 + 900 * baseline + 300 * (noise - luck),
        }
    )


def analysed(table, covariates, folder):
    table.to_csv(folder / "trial.csv", index=False)
    reading = {"by": "arm", "rows": "patients", "adjust": covariates}
    return ju.analyse(ju.read_study(folder / "trial.csv", "qaly", "cost", **reading), wtp=20_000)


def test_the_effect_and_the_association_are_those_of_least_squares(tmp_path):
    table, covariates = trial(np.random.default_rng(0)), ["baseline", "age"]
    found = ju.results(analysed(table, covariates, tmp_path))
    means, variances, freedoms = [], [], []
    for (_, arm), association in zip(
        table.groupby("arm", sort=False), found["associations"], strict=True
    ):
        design = np.column_stack([np.ones(len(arm)), arm[covariates] - table[covariates].mean()])
        fitted = np.linalg.lstsq(design, arm[["qaly", "cost"]])[0]
        residuals = arm[["qaly", "cost"]].to_numpy() - design @ fitted
        freedoms.append(len(arm) - 3)
        spread = ((residuals @ [20_000, -1]) ** 2).sum() / freedoms[-1]
        means.append(fitted[0])
        variances.append(spread * np.linalg.inv(design.T @ design)[0, 0])
        assert association["estimate"] == agrees(np.corrcoef(residuals.T)[0, 1])
    qalys, cost = means[1] - means[0]
    freedom = sum(variances) ** 2 / (np.square(variances) / freedoms).sum()
    effect = stats.t(freedom, 20_000 * qalys - cost, np.sqrt(sum(variances)))
    joint = found["increments"][0]["joint"]
    assert [joint["lower"], joint["probability"]] == agrees([effect.ppf(0.025), effect.sf(0)])
    plain = ju.results(analysed(table, [], tmp_path))["increments"][0]
    assert found["unadjusted"][0]["joint"] == plain["joint"]


def test_the_interval_covers_no_effect_as_often_as_it_says():
    rng, covered = np.random.default_rng(1), []
    for _ in range(1000):
        arms = [
            Arm(name, x[["qaly"]].values, x[["cost"]].values, covariates={"u": x.baseline.values})
            for name, x in trial(rng, (8, 15)).groupby("arm")
        ]
        (effect,) = ju.analyse(Study.of_arms(Basis.PATIENTS, arms), wtp=20_000).increments
        covered.append(effect.joint.lower < 0 < effect.joint.upper)
    assert np.mean(covered) == agrees(0.95, abs=0.02)


def test_a_trial_in_money_has_fiellers_interval_a_plane_and_a_curve(tmp_path):
    table = trial(np.random.default_rng(2), (200, 200), imbalance=0.2)
    analysis = analysed(table, [], tmp_path)
    interval = ju.results(analysis)["icer_comparisons"][0]["joint"]["interval"]
    for limit in interval["lower"], interval["upper"]:
        old, new = (limit * x.qaly - x.cost for _, x in table.groupby("arm", sort=False))
        assert stats.ttest_ind(new, old, equal_var=False).pvalue == agrees(0.05, abs=1e-3)
    assert {"plane_figure", "acceptability_figure"} <= exhibits(analysis).keys()


@pytest.mark.parametrize(
    ("covariates", "words"),
    [(["qaly"], "is an outcome"), (["baseline", "twice"], "follows from the other covariates")],
)
def test_an_adjustment_that_means_nothing_is_refused(tmp_path, covariates, words):
    table = trial(np.random.default_rng(3))
    with pytest.raises(ju.InputError, match=words):
        analysed(table.assign(twice=2 * table.baseline), covariates, tmp_path)


def test_the_headline_names_the_adjustment_and_only_an_extrapolation_has_a_warning(tmp_path):
    rng = np.random.default_rng(4)
    for _ in range(20):
        analysis = analysed(trial(rng), ["baseline", "age"], tmp_path)
        assert not [warning for warning in analysis.warnings if "extrapolation" in warning]
    assert analysis.headline.endswith("The results are adjusted for baseline and age.")
    table = trial(rng).assign(day=lambda x: np.sqrt(x.index))
    assert "extrapolation" in analysed(table, ["day"], tmp_path).warnings[0]
