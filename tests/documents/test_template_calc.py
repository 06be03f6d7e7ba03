"""The templates in a real spreadsheet, against separate calculations over all pairs."""

import re
from statistics import NormalDist

import numpy as np
import openpyxl
import pytest
from support.calc import calc_version
from support.studies import study_of
from support.workbooks import assert_stored_values_are_real

from jointutility.analysis.settings import Settings
from jointutility.documents.templates import TEMPLATES, write_template
from jointutility.errors import CellError

FILLABLE = [name for name, each in TEMPLATES.items() if each.needs_addin and each.read]
VERDICTS = re.compile("VERDICT_TABLE|DECISION_RESULTS|PREDICTION_COMPARE|EFFECTS_RESULTS")


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    for name in TEMPLATES:
        write_template(name, folder / f"{name}.xlsx")
    return {name: folder / f"{name}.xlsx" for name in TEMPLATES}


@pytest.fixture
def paired(calc, blank):
    with calc.open(blank["paired-draws"]) as book:
        yield book


@pytest.fixture
def treatments(calc, blank):
    with calc.open(blank["treatments"]) as book:
        yield book


def correlated(draws, arms=1, seed=0):
    """QALYs near 0.001 and costs near 100,000."""
    shared, own = np.random.default_rng(seed).normal(size=(2, draws, arms))
    return 0.001 + 0.0004 * shared + 0.0001 * np.arange(arms), 1e5 + 2e4 * shared + 1e4 * own


def all_pairs(benefit, harm, w_benefit, w_harm):
    joint = w_benefit * benefit - w_harm * harm
    return joint, np.subtract.outer(w_benefit * benefit, w_harm * harm)


def shown(book, label):
    """Joint and independent, from the side-by-side table."""
    return next(row[1:3] for row in book.rows("comparison") if row[0].startswith(label))


def enter(book, **inputs):
    for name, value in inputs.items():
        book.set(name, value)


def assert_stopped(book, words):
    assert book.get("overall_check").startswith("Problem")
    assert words in book.get("overall_check")
    assert words in book.get("conclusion")
    cells = [cell for row in book.rows("Results!A1:G100") for cell in row]
    assert [cell for cell in cells if not isinstance(cell, str)] == []


@pytest.mark.parametrize("name", TEMPLATES)
def test_stored_values_of_the_example_are_real(calc, blank, tmp_path, name):
    assert_stored_values_are_real(calc, blank[name], tmp_path)


@pytest.mark.parametrize(
    ("name", "arms", "rows"),
    [("paired-draws", 1, 600), ("paired-draws", 1, 2), ("treatments", 8, 60), ("four-cell", 1, 90)],
)
def test_stored_values_of_an_analysts_draws_are_real(calc, tmp_path, name, arms, rows):
    benefit, harm = correlated(rows, arms)
    if name == "four-cell":
        benefit, harm = benefit > 0.001, harm > 1.1e5
    names = [f"={arm}*" for arm in "ABCDEFGH"[:arms]]
    study = study_of(names, benefit, harm, chains=np.repeat([1, 2], rows // 2), harm_unit="€")
    settings = Settings(
        (3 if name == "four-cell" else 1.2e8,), (1,), comparator=names[arms // 2], target="group"
    )
    write_template(name, tmp_path / "filled.xlsx", study=study, settings=settings)
    assert_stored_values_are_real(calc, tmp_path / "filled.xlsx", tmp_path)


def test_paired_draws_follow_longer_and_shorter_pastes_and_a_weight(paired):
    assert paired.get("Results!A3").startswith("Synthetic example")
    for draws, weight in (2_500, 1.2e8), (300, 1.5e8):
        benefit, harm = correlated(draws, seed=draws)
        paired.clear("Draws!A2:B3000")
        paired.set("Draws!A2", np.hstack([benefit, harm]).tolist())
        enter(paired, w_benefit=weight, w_harm=1)
        utilities = all_pairs(benefit[:, 0], harm[:, 0], weight, 1)
        assert paired.get("key_figures")[0][-1] == draws
        assert shown(paired, "Standard") == pytest.approx([u.std() for u in utilities])
        assert shown(paired, "Probability") == pytest.approx([(u > 0).mean() for u in utilities])
        assert shown(paired, "95% interval, lower")[0] == pytest.approx(
            np.quantile(utilities[0], 0.025)
        )
    assert paired.get("Results!A3") == "Your data."
    assert "Target: not stated" in paired.get("Results!A7")
    assert "Response" not in paired.get("Results!A8")
    paired.clear("Draws!A2:B3000")
    assert paired.get("Results!A3").startswith("Synthetic example")


def test_a_full_paste_is_used_and_one_more_row_is_refused(paired):
    paired.set("Draws!A2", np.hstack(correlated(100_000)).tolist())
    assert paired.get("key_figures")[0][-1] == 100_000
    paired.set("Draws!A100002", [[0.001, 1e5]])
    assert_stopped(paired, "past row 100,001")


def test_weighted_draws(paired):
    benefit, harm = correlated(1_000)
    weights = np.random.default_rng(2).dirichlet(np.ones(1_000))
    paired.set("Draws!A2", np.hstack([benefit, harm]).tolist())
    paired.set("Draws!F2", weights[:, np.newaxis].tolist())
    enter(paired, w_benefit=1.2e8, w_harm=1, target="A group")
    joint, independent = all_pairs(benefit[:, 0], harm[:, 0], 1.2e8, 1)
    expected = [weights @ (joint > 0), weights @ (independent > 0) @ weights]
    assert shown(paired, "Probability") == pytest.approx(expected)
    assert paired.get("overall_check") == "OK: all checks pass."


def test_a_tie_at_the_threshold_is_not_above_it(paired):
    paired.set("Draws!A2", [[0.1, 0.3], [0.2, 0.3], [0.1, 0.3], [0.0, 0.3]])
    enter(paired, w_benefit=3, w_harm=1)
    assert shown(paired, "Probability") == [0.25, 0.25]


@pytest.mark.parametrize(
    ("place", "cells", "words"),
    [
        ("Draws!A2", [["QALYs", "Cost"]], 'benefit row 2 is the text "QALYs"'),
        ("Draws!A1", [[0.5, 0.5]], "need headings"),
        ("Draws!A30", [[0.5, 0.5]], "benefit row 22 is blank"),
        ("Draws!A22", [[0.5]], "harm row 22 is blank"),
        ("Draws!A200000", [[0.5, 0.5]], "past row 100,001"),
        ("Draws!B9", [[CellError("#N/A")]], "holds an error"),
        ("Draws!B9", [["0.5"]], "stored as text"),
        ("Draws!B9", [[True]], "harm row 9 is TRUE"),
        ("Draws!G2", [[1.0]], "right of the shaded columns"),
        ("Draws!F2", [[2.0]] * 20, "must sum to 1"),
        ("Draws!C2", [[1.0]], "chains row 3 is blank"),
        ("w_harm", [["one"]], "Enter a number for both weights"),
        ("w_harm", [[-1.0]], "0 or more"),
        ("required", [[95.0]], "from 0 to 1"),
    ],
)
def test_a_bad_paste_gives_a_message_and_no_number(paired, place, cells, words):
    paired.set("Draws!A2", np.hstack(correlated(20)).tolist())
    paired.set(place, cells)
    assert_stopped(paired, words)


def test_warnings_name_what_is_left_to_do(paired):
    benefit, harm = correlated(2_000)
    paired.set("Draws!A2", np.hstack([benefit, harm]).tolist())
    assert "weights are still the example's" in paired.get("overall_check")
    enter(paired, w_benefit=1.2e8, w_harm=1)
    assert "State the target" in paired.get("overall_check")
    enter(paired, target="A group", increments="No")
    assert paired.get("overall_check") == "OK: all checks pass."
    paired.set("Draws!D2", [[draw, draw + (draw == 5)] for draw in range(2_000)])
    assert "ids differ in 1 row" in paired.get("overall_check")


def test_a_cross_check_that_fails_hides_the_results(paired):
    labels = paired.rows("Workings!A1:A200")
    row = labels.index(["Covariance of the benefit and the harm"]) + 1
    paired.set(f"Workings!B{row}", 0.0)
    assert_stopped(paired, "disagree")


def paste_arms(book, benefit, harm, names):
    for sheet, values in ("Benefits", benefit), ("Harms", harm):
        book.clear(f"{sheet}!A1:H2000")
        book.set(f"{sheet}!A1", [list(names), *values.tolist()])


def of_each_arm(book, table):
    return [column for column in zip(*book.rows(table), strict=True) if column[0]]


def test_treatments_follow_the_arms_and_the_comparator(treatments):
    enter(treatments, w_benefit=1.2e8, w_harm=1, comparator="B*")
    for names, draws in (["BB", "B*", "C", "D", "E"], 200), (["A", "B*"], 1_200):
        benefit, harm = correlated(draws, len(names))
        paste_arms(treatments, benefit, harm, names)
        rows = of_each_arm(treatments, "increment_results")
        assert [row[0] for row in rows] == [name for name in names if name != "B*"]
        for row, arm in zip(rows, [0, 2, 3, 4], strict=False):
            both = all_pairs(benefit[:, arm] - benefit[:, 1], harm[:, arm] - harm[:, 1], 1.2e8, 1)
            expected = [both[0].mean(), *(u.std() for u in both), *((u > 0).mean() for u in both)]
            assert row[1:6] == pytest.approx(expected)
        joint = 1.2e8 * benefit - harm
        cut = (1.2e8 * benefit[:, np.newaxis] - harm).reshape(-1, len(names))
        rows = of_each_arm(treatments, "arm_results")
        assert [row[0] for row in rows] == names
        for arm, row in enumerate(rows):
            best = [(u.argmax(axis=1) == arm).mean() for u in (joint, cut)]
            losses = [(u.max(axis=1) - u[:, arm]).mean() for u in (joint, cut)]
            assert row[1:6] == pytest.approx([joint[:, arm].mean(), *best, *losses])
        assert treatments.get("conclusion").startswith(names[joint.mean(axis=0).argmax()])


def test_treatments_do_not_call_monte_carlo_noise_a_finding(treatments):
    assert of_each_arm(treatments, "increment_results")[0][-1] == "changes the conclusion"
    benefit, harm = np.random.default_rng(3).normal(size=(2, 400, 2))
    paste_arms(treatments, benefit, harm, "AB")
    enter(treatments, w_benefit=1, target="Expected utility")
    treatments.set("required", sum(of_each_arm(treatments, "increment_results")[0][4:6]) / 2)
    assert not treatments.get("status").startswith("changes")


@pytest.mark.parametrize(
    ("place", "cells", "words"),
    [
        ("Harms!A1", [["B", "A"]], "same order"),
        ("Harms!B22", [[1.0]], "row 22"),
        ("Benefits!I2", [[1.0]], "right of the shaded columns"),
        ("comparator", [["Usual care"]], "not one of the arms"),
    ],
)
def test_arms_that_do_not_match_give_a_message(treatments, place, cells, words):
    paste_arms(treatments, *correlated(20, 2), "AB")
    treatments.set(place, cells)
    assert_stopped(treatments, words)


def test_four_cell_counts_give_expected_utility_and_probabilities_do_not(calc, blank):
    with calc.open(blank["four-cell"]) as book:
        enter(book, your_both=0.08, w_benefit=10, w_harm=4)
        assert_stopped(book, "needed is blank")
        enter(book, your_benefit_only=0.52, your_harm_only=0.12, your_neither=0.28)
        assert shown(book, "Standard") == pytest.approx([29.76**0.5, 26.56**0.5])
        assert book.rows("expected_utility")[1][1:] == ["–"] * 3
        enter(book, your_both=80, your_benefit_only=520, your_harm_only=120, your_neither=280)
        # The variance of a Dirichlet mean is one patient's, over the total with the prior plus 1.
        assert book.rows("expected_utility")[1][1] ** 2 == pytest.approx(29.76 / 1003, rel=0.1)


def test_four_cell_predicts_a_harm_that_was_not_seen(calc, blank):
    with calc.open(blank["four-cell"]) as book:
        enter(book, your_both=0, your_benefit_only=16, your_harm_only=0, your_neither=4)
        enter(book, w_benefit=1, w_harm=20)
        assert book.get("conclusion").startswith("Among these patients,")
        assert shown(book, "Mean") == pytest.approx([0.8, 0.8])
        # Each patient stands for two halves, and the prior adds a half to every cell.
        halves = np.repeat([-19, 1, -20, 0], [1, 33, 1, 9])
        mean, sd = (row[1] for row in book.rows("prediction")[:2])
        assert (mean, sd) == pytest.approx((halves.mean(), halves.std()))


def test_a_threshold_that_was_meant_as_a_willingness_to_pay_is_caught(treatments):
    treatments.set("threshold", 30_000)
    assert_stopped(treatments, "not the willingness to pay")
    treatments.set("weight_is_wtp", "No")
    assert treatments.get("overall_check").startswith(
        "Warning: The net utility to exceed is 30,000"
    )


def test_other_pairings_are_shown_only_where_no_dependence_shows(paired):
    assert {cell for row in paired.rows("other_pairings") for cell in row} == {""}
    benefit, harm = np.random.default_rng(1).normal(size=(2, 2_000))
    paired.set("Draws!A2", np.column_stack([benefit + 2, harm]).tolist())
    enter(paired, w_benefit=1, w_harm=1)
    assert paired.get("status") == "not known"
    # For normal margins, the variance is 2 − 2r, and 95% is reached at r = 0.26.
    label, sd, probability = paired.rows("other_pairings")[-2]
    assert label.endswith("0.6")
    assert (sd, probability) == pytest.approx((0.87, NormalDist().cdf(2 / 0.87)), abs=0.03)
    assert "would turn at a rank correlation of 0.2" in paired.get("details")


def test_the_self_test_says_yes_only_while_every_example_passes(calc, blank):
    with calc.open(blank["worked-examples"]) as book:
        assert book.get("addin_status").startswith("Yes")
        rows = book.rows("example_results")
        assert {row[3] for row in rows} == {"Pass"}
        assert {12.8, 32, 0.65, 1.35, 29.76, 26.56, 34} <= {round(row[2], 9) for row in rows}
        labels = book.rows("Inputs!A1:A60")
        book.set(f"Inputs!B{labels.index(['Correlation']) + 1}", 0.5)
        assert book.get("addin_status").startswith("No: 2 of the examples failed")


def test_the_self_test_fails_without_the_add_in(plain_calc, blank):
    with plain_calc.open(blank["worked-examples"]) as book:
        assert book.get("addin_status").startswith("No: The jointutility add-in is not loaded")
        assert {row[3] for row in book.rows("example_results")} == {"Fail"}


@pytest.mark.parametrize(
    ("name", "place"),
    [
        *((name, "required") for name in FILLABLE),
        ("paired-draws", "Draws!A2"),
        ("treatments", "Harms!A2"),
        ("four-cell", "your_both"),
    ],
)
def test_without_the_add_in_no_stored_result_outlives_a_change(plain_calc, blank, name, place):
    with plain_calc.open(blank[name]) as book:
        assert "add-in is not loaded" in book.get("overall_check")
        assert any("add-in is not loaded" in str(text) for (text,) in book.rows("Checks!A4:A6"))
        calculated_on_opening = calc_version() >= (25, 2)
        assert book.get("conclusion").startswith("No results") == calculated_on_opening
        book.set(place, 0.25)
        assert "add-in is not loaded" in book.get("overall_check")
        assert book.get("conclusion").startswith("No results: The jointutility add-in is not")
        assert all(isinstance(cell, str) for row in book.rows("Results!A1:G100") for cell in row)


@pytest.mark.parametrize("name", FILLABLE)
def test_a_call_that_fails_never_reads_as_a_finding(calc, blank, name):
    workings = openpyxl.load_workbook(blank[name])["Workings"]
    calls = [
        cell.value.ref for cell in workings["A"] if VERDICTS.search(getattr(cell.value, "text", ""))
    ]
    assert calls
    with calc.open(blank[name]) as book:
        for cells in calls:
            book.clear(f"Workings!{cells}")
            book.set_array_formula(f"Workings!{cells}", "=NA()")
        assert book.get("overall_check").startswith("Problem")
        assert book.get("conclusion").startswith("No results")
        if name != "prediction":  # which has three questions, and no one status
            assert book.get("status") == "–"


def test_draw_numbers_are_not_taken_for_the_benefit(paired):
    benefit = np.random.default_rng(0).normal(size=50)
    paired.set("Draws!A2", np.column_stack([np.arange(1, 51), benefit]).tolist())
    assert paired.get("conclusion").startswith("No results: Column A of the Draws sheet counts")


def test_a_trial_with_cells_for_one_arm_and_margins_for_the_other(calc, blank):
    with calc.open(blank["trial"]) as book:
        arms = ["Old", 43, 38, 9, 90, "", "", ""], ["New", "", "", "", "", 180, 106, 63]
        book.set("your_arms", list(zip(*arms, strict=True)))
        assert book.get("status") == book.rows("comparison")[-1][1] == "not known"
        book.set("odds_ratio", 3)
        assert book.get("conclusion").startswith("Assuming an odds ratio of 3")
        book.clear("your_arms")
        assert "Clear the odds ratio on the Inputs sheet" in book.get("conclusion")


def test_the_four_cell_template_and_its_calculator_round_a_half_alike(calc, blank):
    for name in "four-cell", "four-cell-calculator":
        with calc.open(blank[name]) as book:
            assert "lower that to 47%" in book.get("conclusion")  # 0.62 × 0.75 = 0.465
