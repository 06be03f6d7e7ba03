"""Predictions against patients who are enumerated or simulated one by one."""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.reference import agrees
from support.said import everything_said

import jointutility as ju
from jointutility.content.outline import exhibits

WAYS = "joint", "conditionally_independent", "independent"
STATES = list(product((1, 0), repeat=2))
UTILITIES = {
    "10*B - 4*H": lambda b, h: 10 * b - 4 * h,
    "10*B - 4*H - 5*B*H + 1": lambda b, h: 10 * b - 4 * h - 5 * b * h + 1,
}


def parameters(draws, seed=0):
    """Return the chances of benefit, harm and both, as draws × arms. A shared factor links them."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(draws, 1))
    benefit = stats.norm.cdf([-0.2, 0.4] + 0.4 * shared + 0.2 * rng.normal(size=(draws, 2)))
    harm = stats.norm.cdf([-0.9, -0.4] + [0.1, 0.5] * shared + 0.2 * rng.normal(size=(draws, 2)))
    return benefit, harm, 0.3 * benefit * harm + 0.7 * np.minimum(benefit, harm)


def arms(values):
    return {"Old": values[:, 0], "New": values[:, 1]}


def predicted(benefit, harm, within, **settings):
    study = ju.study_of(arms(benefit), arms(harm), **{x: arms(within[x]) for x in within})
    return ju.results(ju.analyse(study, **settings))


def mean_of_group(chances, utility, size):
    """Return one draw's distribution of a group's mean utility, over every list of patients."""
    benefit, harm, both = chances
    cells = both, benefit - both, harm - both, 1 - benefit - harm + both
    found = Counter()
    for patients in product(range(4), repeat=size):
        mean = sum(utility(*STATES[at]) for at in patients) / size
        found[mean] += np.prod([cells[at] for at in patients])
    return found


def enumerated(benefit, harm, both, way, utility, size):
    """Return the values and probabilities of New less Old."""
    draws, found = range(len(benefit)), Counter()
    pairs = list(product(draws, draws) if way == "independent" else zip(draws, draws, strict=True))
    for i, j in pairs:
        together = both[i] if way == "joint" else benefit[i] * harm[j]
        old, new = (
            mean_of_group(each, utility, size)
            for each in zip(benefit[i], harm[j], together, strict=True)
        )
        for (x, p), (y, q) in product(new.items(), old.items()):
            found[round(x - y, 12)] += p * q / len(pairs)
    return np.array(list(found.items())).T


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("formula", UTILITIES)
def test_yes_no_outcomes_agree_with_every_list_of_patients(formula, size):
    benefit, harm, both = parameters(6)
    settings = {"utility": formula} if "B*H" in formula else {"w_benefit": 10, "w_harm": 4}
    found = predicted(benefit, harm, {"p_both": both}, predict=size, **settings)
    (prediction,) = found["increments"][0]["predictions"]
    assert prediction["patients"] == size
    values, chances = enumerated(benefit, harm, both, "joint", UTILITIES[formula], size)
    assert prediction["joint_probability_below"] == agrees(chances[values < 0].sum(), abs=0.005)
    for way in WAYS:
        values, chances = enumerated(benefit, harm, both, way, UTILITIES[formula], size)
        mean, tolerance = values @ chances, 1e-12 if size == 1 else 0.005
        assert prediction[way]["mean"] == agrees(mean)
        assert prediction[way]["variance"] == agrees((values - mean) ** 2 @ chances)
        assert prediction[way]["probability"] == agrees(chances[values > 0].sum(), abs=tolerance)


@pytest.mark.parametrize("size", [1, 8])
@pytest.mark.parametrize("harm_is_normal", [True, False])
def test_normal_outcomes_agree_with_simulated_patients(harm_is_normal, size):
    (benefit, harm, _), rho, groups = parameters(50), -0.6, 400_000
    sds = 0.5 + benefit
    settings = {"sd_harm": 0.7} if harm_is_normal else {}
    found = predicted(
        benefit,
        harm,
        {"sd_benefit": sds},
        w_benefit=2,
        w_harm=3,
        predict=size,
        correlation=rho,
        **settings,
    )
    (prediction,), rng = found["increments"][0]["predictions"], np.random.default_rng(1)
    for way in WAYS:
        i = rng.integers(50, size=groups)
        j, r = rng.integers(50, size=groups) if way == "independent" else i, rho * (way == "joint")
        total = 0
        for _ in range(size):
            if harm_is_normal:
                score = rng.normal(size=(groups, 2))
                harms = harm[j] + 0.7 * score
            else:
                harms = rng.random((groups, 2)) < harm[j]
                score = (harms - harm[j]) / np.sqrt(harm[j] * (1 - harm[j]))
            noise = r * score + np.sqrt(1 - r**2) * rng.normal(size=(groups, 2))
            total += 2 * (benefit[i] + sds[i] * noise) - 3 * harms
        gains = (total[:, 1] - total[:, 0]) / size
        assert prediction[way]["probability"] == agrees((gains > 0).mean(), abs=0.005)
        assert prediction[way]["sd"] == agrees(gains.std(), rel=0.005)
        assert (gains < prediction[way]["lower"]).mean() == agrees(0.025, abs=0.003)


def test_each_measure_of_one_association_gives_one_prediction():
    benefit, harm, both = parameters(40)
    odds = both * (1 - benefit - harm + both) / ((benefit - both) * (harm - both))
    phi = (both - benefit * harm) / np.sqrt(benefit * (1 - benefit) * harm * (1 - harm))
    first, *others = (
        predicted(benefit, harm, within, w_benefit=10, w_harm=4, predict=1)["increments"][0]
        for within in ({"p_both": both}, {"odds_ratio": odds}, {"correlation": phi})
    )
    for other in others:
        assert other["predictions"][0]["joint"] == agrees(first["predictions"][0]["joint"])


def test_counts_predict_through_their_posterior():
    study = ju.study_of([1] * 16 + [0] * 4, [0] * 20, rows="patients")
    (arm,) = ju.results(ju.analyse(study, 1, 20, predict=1))["arms"]
    chances, utilities = (np.array([0, 16, 0, 4]) + 0.5) / 22, np.array([-19, 1, -20, 0])
    patient = arm["predictions"][0]["joint"]
    assert patient["mean"] == agrees(chances @ utilities)
    assert patient["variance"] == agrees(chances @ utilities**2 - (chances @ utilities) ** 2)
    assert (round(patient["mean"], 2), round(patient["sd"], 2)) == (-0.14, 4.25)


def test_independence_within_a_patient_is_never_assumed():
    benefit, harm, _ = parameters(40)
    with pytest.raises(ju.InputError, match="independence is never assumed"):
        predicted(benefit, harm, {}, w_benefit=10, w_harm=4, predict=1)


@pytest.mark.parametrize("utility", [{"w_benefit": 10, "w_harm": 4}, {"utility": "B - B*H"}])
def test_the_opening_gives_the_ties_and_the_association_that_was_assumed(utility):
    benefit, harm, _ = parameters(40)
    found = predicted(benefit, harm, {}, predict=1, odds_ratio=20, **utility)
    opening = " ".join([found["verdict"], *found["summary"]])
    assert opening.count("the odds ratio is assumed to be 20") == 1
    assert ("assumed to be 20" in found["verdict"]) == ("utility" in utility)
    assert "That of a tie is" in opening


def test_a_severity_weight_never_scales_a_probability():
    benefit, harm, both = parameters(40)
    with pytest.raises(ju.InputError, match="severity weight"):
        predicted(benefit, harm, {"p_both": both}, wtp=20, qaly_weight=1.2, predict=1)


@pytest.mark.parametrize(("column", "value"), [("b", 1.2), ("both", 0.99), ("both", -0.1)])
def test_what_no_patient_could_have_is_refused_with_its_row_in_the_file(tmp_path, column, value):
    benefit, harm, both = parameters(40)
    table = pd.DataFrame({"b": benefit[:, 0], "h": harm[:, 0], "both": both[:, 0]})
    table.loc[17, column] = value
    table.to_csv(tmp_path / "draws.csv", index=False)
    study = ju.read_study(tmp_path / "draws.csv", "b", "h", p_both="both")
    with pytest.raises(ju.InputError, match=r"row 19\b"):
        ju.results(ju.analyse(study, 10, 4, predict=1))


def test_a_report_has_the_three_questions_the_margins_and_the_traces(tmp_path):
    benefit, harm, _ = parameters(800)
    table = pd.DataFrame({"chain": np.repeat([1, 2], 400), "b": benefit[:, 0], "h": harm[:, 0]})
    table.to_csv(tmp_path / "draws.csv", index=False)
    study = ju.read_study(tmp_path / "draws.csv", "b", "h")
    analysis = ju.analyse(study, 10, 4, predict=[1, 50], odds_ratio=5)
    shown = exhibits(analysis)
    questions = ["Expected utility", "The mean of 50 patients", "One patient"]
    assert shown["prediction_figure"].chart().y.rows == questions
    for row, draws in zip(shown["margins_table"].rows, (table.b, table.h), strict=True):
        assert [row[2].value, row[3].value] == agrees([draws.mean()] * 2)
    assert shown["harm_trace_figure"].chart().series[1].y == agrees(list(table.h[400:]))
    assert "arises within a patient" in " ".join(everything_said(analysis))
