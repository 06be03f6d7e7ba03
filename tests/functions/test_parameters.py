"""EVPPI and the drivers of dependence, on synthetic models whose answers are known."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from support import markov
from support.reference import agrees, column

from jointutility import CellError, InputError, decision_compare, evaluate, joint_utility_compare
from jointutility.functions.economics import dependence_drivers, evppi


def value_of(parameters, gain, groups=None, marked="no"):
    """The EVPPI table when the second arm gains this much over the first."""
    benefits = np.column_stack([np.zeros(len(gain)), gain])
    return evppi(parameters, benefits, np.zeros_like(benefits), 1, 1, groups, marked)


def normal_loss(mean, sd):
    """E max(X, 0) − max(E X, 0) for a normal X."""
    z = abs(mean) / sd
    return sd * (NormalDist().pdf(z) - z * NormalDist().cdf(-z))


@pytest.mark.parametrize("mean", [0, 1.5])
def test_linear_normal_model_singly_and_in_groups(mean):
    slopes = np.array([3, 2, 1, 0.5, 0])
    inputs = np.random.default_rng(0).normal(size=(40_000, 5))
    gain = mean + inputs @ slopes
    close = 0.02 * normal_loss(mean, math.hypot(*slopes))
    table = value_of(inputs, gain)
    assert table.column("Parameter")[:3] == ["1", "2", "3"]
    for name, slope in zip("12345", slopes, strict=True):
        assert table[name, "EVPPI"] == agrees(normal_loss(mean, slope) if slope else 0, abs=close)
    grouped = value_of(inputs, gain, ["", "Rest", "rest", "Rest", "Rest"])
    assert grouped.column("Parameter") == ["1", "Rest"]
    assert grouped["Rest", "EVPPI"] == agrees(normal_loss(mean, math.hypot(*slopes[1:])), abs=close)


A, B, C, D, NOISE = np.random.default_rng(1).normal(size=(5, 20_000))
SHAPES = {
    "square": ([A], A**2),
    "wave": ([A], np.sin(2 * A)),
    "kink": ([A], np.abs(A)),
    "log of a skewed input": ([np.exp(2 * A)], A),
    "a skewed input itself": ([np.exp(1.5 * A)], np.exp(1.5 * A)),
    "rare event": ([1.0 * (A > 2)], 1.0 * (A > 2)),
    "unordered levels": ([np.floor(A).clip(-3, 2)], np.floor(A).clip(-3, 2) % 2),
    "tiny units": ([1e-200 * A], A),
    "large mean": ([1e9 + A], A),
    "product of two": ([A, B], A * B),
    "product of three": ([A, B, C], A * B * C),
    "a slope for each level": ([np.floor(A).clip(-3, 2), B], np.floor(A).clip(-3, 2) % 2 * B),
    "ratio of skewed inputs": (np.exp(np.array([A, B, C]) / 2), np.exp((A + B - C) / 2)),
    "derived and constant members": ([A, B, A + B, A, np.ones_like(A)], A * B + A),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_curves_levels_and_interactions(shape):
    inputs, expected = SHAPES[shape]
    expected = (expected - expected.mean()) / expected.std()
    gain = expected + NOISE / 2
    table = value_of(np.transpose(inputs), gain, ["Group"] * len(inputs))
    close = 0.04 * np.maximum(gain, 0).mean()
    assert table["Group", "EVPPI"] == agrees(np.maximum(expected, 0).mean(), abs=close)


@pytest.mark.parametrize("group_size", [1, 4])
@pytest.mark.parametrize("skewed", [False, True])
def test_inputs_that_do_nothing_are_marked_at_500_draws(skewed, group_size):
    random = np.random.default_rng(2)
    inputs = [random.normal(size=(500, 40)), random.lognormal(0, 2, (500, 40))]
    inputs = np.hstack([*inputs, random.poisson(0.3, (500, 40))])
    gain = random.lognormal(0, 1.5, 500) if skewed else random.normal(size=500)
    # With equal means any pattern changes the choice, so noise is worth most here.
    table = value_of(inputs, gain - gain.mean(), [at // group_size for at in range(120)], "yes")
    assert table.column("Within error").count("no") <= 1
    assert np.mean(table.column("Share of EVPI")) < 0.06 * math.sqrt(group_size)


def test_an_input_that_only_widens_the_spread_is_marked():
    table = value_of(np.column_stack([A, B])[:500], (A * B)[:500], marked="yes")
    assert table.column("Within error") == ["yes", "yes"]


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_polynomial_gives_what_a_plain_least_squares_fit_gives(degree):
    values, gain = A[:2000], (A**degree + NOISE / 2 - 0.5)[:2000]
    fitted = np.polyval(np.polyfit(values, gain, degree), values)
    expected = np.maximum(fitted, 0).mean() - max(fitted.mean(), 0)
    assert value_of(values[:, None], gain)["1", "EVPPI"] == agrees(expected)


GROUPS = {
    "Costs": ["c_well", "c_ill", "c_drug", "c_event"],
    "Idle": ["idle_normal", "idle_skewed", "idle_scenario"],
}
IDLE = ["Idle", *GROUPS["Idle"]]


@pytest.fixture(scope="module")
def markov_truth():
    """The EVPI, and the share of it that some inputs and a group are worth."""
    gain = markov.gain(markov.sample(np.random.default_rng(1), 400_000))
    evpi = np.maximum(gain, 0).mean() - max(gain.mean(), 0)
    members = {name: [name] for name in ("hazard_ratio", "p_progress", "u_well")}
    members["Costs"] = GROUPS["Costs"]
    return evpi, {label: markov.nested_evppi(names) / evpi for label, names in members.items()}


@pytest.mark.slow
@pytest.mark.parametrize(("draws", "typical_miss"), [(500, 0.08), (1000, 0.06)])
def test_the_evppi_of_a_markov_model_is_calibrated(markov_truth, draws, typical_miss):
    evpi, truth = markov_truth
    assert truth["Costs"] == agrees(0.2, abs=0.03)
    assert truth["u_well"] == agrees(0.1, abs=0.02)
    random, runs = np.random.default_rng(draws), []
    for _ in range(200):
        inputs = markov.sample(random, draws)
        groups = [next((x for x in GROUPS if name in GROUPS[x]), "") for name in inputs]
        model = inputs, *markov.outcomes(inputs), markov.WTP, 1
        rows = *evppi(*model, None, "yes"), *evppi(*model, groups, "yes")
        runs.append({row[0]: (row[1] / evpi, row[2] / evpi, row[-1] == "yes") for row in rows})

    for name, share in truth.items():
        shares, errors, _ = np.transpose([run[name] for run in runs])
        assert shares.mean() == agrees(share, abs=0.02), name
        assert math.sqrt(np.mean((shares - share) ** 2)) < typical_miss, name
        assert np.mean(shares == 0) <= 0.02, name
        assert np.mean(np.abs(shares - share) <= 2 * errors) >= 0.92, name
    for name in IDLE:
        shares, _, marked = np.transpose([run[name] for run in runs])
        assert shares.mean() < 0.05, name
        assert marked.mean() >= 0.97, name
    assert not any(run["hazard_ratio"][2] for run in runs)
    assert np.mean([run["Costs"][2] for run in runs]) < (0.4 if draws == 500 else 0.05)


def test_a_constant_is_worth_nothing_and_a_sure_choice_has_no_shares():
    assert value_of(np.full((500, 1), 0.3), A[:500]).rows == [("1", 0, 0, 0)]
    assert value_of(A[:, None], 10 + A).rows == [("1", 0, 0, None)]


def test_several_arms_in_any_order_of_arms_or_draws():
    inputs = np.column_stack([A, B, C.round()])
    benefits = np.column_stack([D, D + A, D + 0.5 * B - A + 0.2, D + C.round()])
    harms = np.column_stack([NOISE, 0 * A, 0.3 * A, 0 * A])
    table = evppi(inputs, benefits, harms, 2, 1)
    given_a = np.column_stack([0 * A, 2 * A, 0.4 - 2.3 * A, 0 * A])
    evpi = min(decision_compare(benefits, harms, 2, 1).column("Expected loss joint"))
    expected = given_a.max(axis=1).mean() - given_a.mean(axis=0).max()
    assert table["1", "EVPPI"] == agrees(expected, abs=0.02 * evpi)
    assert table["1", "Share of EVPI"] == agrees(table["1", "EVPPI"] / evpi)
    turned = evppi(inputs[::-1], benefits[::-1, ::-1], harms[::-1, ::-1], 2, 1)
    assert turned.column("EVPPI") == agrees(table.column("EVPPI"), rel=1e-6)


def test_the_errors_of_evppi_cover_the_truth():
    random, covered = np.random.default_rng(3), []
    for _ in range(100):
        inputs = random.normal(size=(1000, 3))
        table = value_of(inputs, 0.5 + inputs @ [2, 1, 0.3])
        for name, slope in ("1", 2), ("2", 1), ("3", 0.3):
            miss = abs(table[name, "EVPPI"] - normal_loss(0.5, slope))
            covered.append(miss <= 1.96 * table[name, "Error"])
    assert 0.92 <= np.mean(covered) < 1


def driven(random, draws):
    """With weights 2 and 3, the terms are −12 times each covariance."""
    line, curve, one_sided, idle, unlisted = random.normal(size=(5, draws))
    level = random.integers(0, 2, draws)
    benefit = line + curve**2 / 2 + level + one_sided + unlisted / 2
    harm = 2 * line - curve**2 + level + unlisted / 2
    inputs = {"line": line, "curve": curve, "level": level, "one-sided": one_sided, "idle": idle}
    return inputs, benefit, harm, 2, 3


TERMS = {"line": -24, "curve": 12, "level": -3, "one-sided": 0, "idle": 0, "Remainder": -3}


def test_drivers_recover_known_terms_and_sum_to_the_covariance_term():
    inputs, *draws = driven(np.random.default_rng(4), 50_000)
    table = dependence_drivers(inputs, *draws)
    assert table.column("Parameter") == list(TERMS)
    assert table.column("Covariance term") == agrees(list(TERMS.values()), abs=0.6)
    whole = joint_utility_compare(*draws)
    assert sum(table.column("Covariance term")) == agrees(whole["Covariance term", "Joint"])
    assert sum(table.column("Share of variance")) == agrees(
        whole["Covariance term", "Joint"] / whole["Variance", "Joint"]
    )


def test_the_errors_of_drivers_cover_the_truth():
    random = np.random.default_rng(5)
    tables = [dependence_drivers(*driven(random, 1000)) for _ in range(150)]
    for name, truth in TERMS.items():
        misses = np.array([table[name, "Covariance term"] - truth for table in tables])
        errors = np.array([table[name, "Error"] for table in tables])
        assert np.mean(np.abs(misses) <= 1.96 * errors) >= 0.89, name
        if truth:
            assert errors.mean() == agrees(misses.std(), rel=0.25), name


def test_drivers_that_move_only_one_side_or_neither_are_marked():
    random = np.random.default_rng(7)
    tables = [dependence_drivers(*driven(random, 500), "yes") for _ in range(100)]
    for name, fewest, most in ("line", 0, 0), ("one-sided", 92, 100), ("idle", 95, 100):
        assert fewest <= [table[name, "Within error"] for table in tables].count("yes") <= most
    assert all(table["level", "Covariance term"] for table in tables)


def test_a_constant_side_has_no_drivers():
    table = dependence_drivers({"a": A}, A, np.ones_like(A), 1, 1)
    assert table.column("Covariance term") == [0, 0]


ARMS = [["Old", "New"], *([0.0, gain] for gain in A[:30].tolist())]
ROWS = np.column_stack([A, B])[:30].tolist()


@pytest.mark.parametrize(
    ("parameters", "groups", "words"),
    [
        (ROWS, None, "header row"),
        ([["a", "b"], *ROWS[1:]], None, "29 draws but benefits has 30"),
        ([["a", "a"], *ROWS], None, '"a" twice'),
        ([["a", None], *ROWS], None, "Column 2 of parameters has no name"),
        ([["a", "b"], [1.0, None], *ROWS[1:]], None, "parameters row 2, column 2 is blank"),
        ([["a", "b"], *ROWS], [["x", "y", "z"]], "3 cells but there are 2 parameters"),
        ([["a", "b"], *ROWS], [["x", True]], "groups, cell 2, is TRUE"),
    ],
)
def test_bad_ranges_are_named(parameters, groups, words):
    assert words in evaluate("EVPPI", parameters, ARMS, ARMS, 2, 1, groups).message


def test_blank_rows_and_columns_beyond_the_draws_are_ignored():
    padded = [[*row, None] for row in [["a", "b"], *ROWS, [None, None]]]
    draws = column(["Benefit", *A[:30]]), column(["Harm", *A[:30]]), 2, 1
    exact = evaluate("DEPENDENCE_DRIVERS", [["a", "b"], *ROWS], *draws)
    assert not isinstance(exact, CellError)
    assert evaluate("DEPENDENCE_DRIVERS", padded, *draws) == exact


def test_data_frames_in_different_orders_are_refused():
    inputs, benefit = pd.DataFrame({"a": A[:50]}), pd.Series(A[:50])
    with pytest.raises(InputError, match="different orders"):
        dependence_drivers(inputs[::-1], benefit, benefit, 1, 1)


@pytest.mark.parametrize(
    ("shape", "group_size", "words"),
    [
        ((19, 1), 1, "at least 20"),
        ((50, 1001), 1, "limit is 1,000"),
        ((2000, 21), 21, "limit is 20"),
        ((60, 4), 4, "at least 70 draws"),
        ((12_000, 1000), 1, "limit on work"),
    ],
)
def test_limits(shape, group_size, words):
    inputs = np.random.default_rng(6).random(shape)
    with pytest.raises(InputError, match=words):
        value_of(inputs, inputs[:, 0], [at // group_size for at in range(shape[1])])


@pytest.mark.parametrize(
    "shares", [[0.45, 0.02, 0.03, 0.02, 0.03, 0.02, 0.43], [1 / 20] * 20, [1 / 40] * 40]
)
def test_a_choice_of_scenario_is_valued_level_by_level(shares):
    rng = np.random.default_rng(0)
    scenario = rng.choice(len(shares), 10_000, p=shares)
    gains = np.resize([1.0, -4, 3, -4, 3, -4, 1], len(shares))[scenario]
    worth = np.maximum(gains, 0).mean() - max(gains.mean(), 0)
    nothing, noise = np.zeros(10_000), rng.normal(size=10_000)
    parameters = {"scenario": scenario, "idle": rng.permutation(scenario)}
    table = evppi(
        parameters, {"A": nothing, "B": gains + noise}, {"A": nothing, "B": nothing}, 1, 1
    )
    assert table["scenario", "EVPPI"] == pytest.approx(worth, abs=0.02)
    assert table["idle", "EVPPI"] <= 2 * table["idle", "Error"]
    drivers = dependence_drivers(parameters, gains + noise, gains, 1, 1)
    assert drivers["scenario", "Covariance term"] == pytest.approx(-2 * gains.var(), rel=0.02)


def test_the_cube_of_a_very_skewed_input_does_not_drown_its_spline():
    score, noise = np.random.default_rng(8).normal(size=(2, 200_000))
    table = value_of(np.exp(3 * score)[:, None], np.sin(2 * score) + noise / 2)
    assert table["1", "EVPPI"] == agrees(np.maximum(np.sin(2 * score), 0).mean(), rel=0.02)


def test_an_evppi_of_zero_is_not_given_as_certain():
    # Each input changes the choice only beyond 2.5 SDs, and so is worth a little.
    truth = NormalDist().pdf(2.5) - 2.5 * NormalDist().cdf(-2.5)
    random, errors = np.random.default_rng(11), []
    for _ in range(100):
        known, noise = random.normal(size=(2, 200))
        ((_, value, error, _),) = value_of(known[:, np.newaxis], 2.5 + known + 2 * noise).rows
        if value == 0:
            errors.append(error)
    assert len(errors) > 10
    assert 2 * min(errors) >= truth
