"""What a reviewer of a submission asks for, against numpy."""

import numpy as np
import pandas as pd
import pytest
from support.reference import agrees
from support.said import everything_said

import jointutility as ju
from jointutility.content.outline import exhibits

ARMS = ["Usual", "Cheap", "New", "Dear"]
_RNG = np.random.default_rng(0)
EFFECT, PRICE, *IDLE = _RNG.normal(size=(15, 2000, 1))
QALYS = 5 + np.array([0, 0.1, 0.3, 0.35]) * (1 + EFFECT / 2) + _RNG.normal(0, 0.01, (2000, 4))
COSTS = 9000 + np.array([0, -500, 5000, 9000]) * (1 + PRICE / 4) + _RNG.normal(0, 50, (2000, 4))
INPUTS = {"effect": EFFECT, "price": PRICE} | {f"idle_{at}": x for at, x in enumerate(IDLE)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "psa.csv"
    header = [*(f"{side}_{arm}" for side in ("qalys", "cost") for arm in ARMS), *INPUTS]
    pd.DataFrame(np.hstack([QALYS, COSTS, *INPUTS.values()]), columns=header).to_csv(
        path, index=False
    )
    return lambda **reading: ju.read_study(path, "qalys_{arm}", "cost_{arm}", **reading)


def analysed(study, **settings):
    return ju.analyse(study, **{"wtp": 20_000, "target": "expected"} | settings)


@pytest.mark.parametrize("severity", [1, 1.7])
def test_pairwise_icers_net_health_benefit_and_intervals(model, severity):
    found = ju.results(analysed(model(), qaly_weight=severity))
    qalys, costs = severity * QALYS.mean(axis=0), COSTS.mean(axis=0)
    cheap, *dearer = found["pairwise_icers"]
    icers = (costs - costs[0])[2:] / (qalys - qalys[0])[2:]
    assert (cheap["name"], cheap["comparator"], cheap["icer"]) == ("Cheap", "Usual", None)
    assert [pair["icer"] for pair in dearer] == agrees(list(icers))
    assert [x.get("unweighted_icer", x["icer"]) for x in dearer] == agrees(list(severity * icers))
    health = [arm["net_health_benefit"] for arm in found["by_wtp"][0]["decision"]]
    assert health == agrees(list(qalys - costs / 20_000))
    upper = [arm["benefit"]["upper"] for arm in found["outcome_intervals"]]
    assert upper == agrees(list(np.quantile(severity * QALYS, 0.975, axis=0)))


def test_the_convergence_plots_are_running_means_within_their_errors(model):
    shown = exhibits(analysed(model(arms=["Usual", "New"]), highest_wtp=45_000))
    qalys, cost = QALYS[:, 2] - QALYS[:, 0], COSTS[:, 2] - COSTS[:, 0]
    icers = shown["icer_convergence_figure"].chart().series[0]
    assert icers.y == agrees([cost[:n].mean() / qalys[:n].mean() for n in icers.x])
    so_far, _, lower, upper = shown["net_benefit_convergence_figure"].chart().series
    gains = 20_000 * qalys - cost
    assert so_far.y == agrees([gains[:n].mean() for n in so_far.x])
    assert upper.y[0] - lower.y[0] == agrees(2 * 1.96 * gains.std() / 2000**0.5, rel=0.1)
    assert shown["acceptability_figure"].chart().x.highest == 45_000


def test_groups_may_overlap_and_are_always_shown(model):
    groups = [("Both", "effect"), ("Both", "price"), ("Money", "price"), ("Idle", "idle_1*")]
    analysis = analysed(model(parameters="*", group=groups))
    (found,) = ju.results(analysis)["parameters"]["evppi"]
    values = {value["parameter"]: value["evppi"] for value in found["values"]}
    assert values.keys() == {*INPUTS, "Both", "Money", "Idle"}
    assert values["Money"] == values["price"] < values["effect"] < values["Both"]
    known = np.array([0, 0.1, 0.3, 0.35]) * 20_000 * (1 + EFFECT / 2)
    known -= np.array([0, -500, 5000, 9000]) * (1 + PRICE / 4)
    assert values["Both"] == agrees(known.max(axis=1).mean() - known.mean(axis=0).max(), rel=0.05)
    assert {"Both", "Money", "Idle"} <= {row[0] for row in exhibits(analysis)["evppi_table"].rows}


def test_a_group_cannot_take_an_inputs_name(model):
    with pytest.raises(ju.InputError, match='or group is called "price"'):
        model(parameters="*", group=[("price", "effect")])


@pytest.mark.parametrize("arms", [ARMS[::2], ARMS])
def test_joint_only_says_nothing_of_independence(model, arms):
    study = model(arms=arms, parameters=["effect", "price"])
    for joint_only in False, True:
        said = everything_said(analysed(study, wtp=[20_000, 30_000], joint_only=joint_only))
        assert any("independen" in text.lower() for text in said) != joint_only
