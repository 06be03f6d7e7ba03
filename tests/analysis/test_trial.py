"""Trials through the command line: patients, counts and margins."""

import csv
import json
import re
from pathlib import Path

import docx
import numpy as np
import pytest
from scipy.stats import pearsonr, t
from scipy.stats.contingency import odds_ratio
from support.reference import agrees
from support.trials import cell_patients, estimates_by_hand

from jointutility.cli import main
from jointutility.engine import trial
from jointutility.functions.trials import four_cell_trial, trial_bounds, trial_compare

COLUMNS = "--benefit", "response", "--harm", "ae", "--by", "arm"
WEIGHTS = "--w-benefit", 10, "--w-harm", 4
ENDS = "estimate", "lower", "upper"
HIGH, PLACEBO = [34, 10, 24, 6], [17, 31, 12, 19]


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        assert not main(["compare", "--json", *map(str, arguments)]), capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def cdisc(shared):
    return shared / "data/cdisc_pilot"


@pytest.fixture
def paper(tmp_path):
    def write(*rows):
        lines = ["arm,patients,response,ae", *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "paper.csv").write_text("\n".join(lines))
        return tmp_path / "paper.csv", *COLUMNS

    return write


def patient_columns(cdisc, *names):
    with (cdisc / "patients.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [row["arm"] for row in rows], np.array([[r[n] for n in names] for r in rows], float)


def test_rows_and_counts_give_the_effect_of_the_worksheet_function(compare, cdisc):
    table = four_cell_trial(HIGH, PLACEBO, 10, 4)
    for source in ((cdisc / "patients.csv", *COLUMNS), (cdisc / "four_cell.csv",)):
        found = compare(*source, *WEIGHTS)
        high = found["increments"][0]
        for side in ("joint", "independent"):
            column = side.capitalize()
            assert high[side] == agrees(
                {
                    key: table[key.upper() if key == "sd" else key.title(), column]
                    for key in high[side]
                },
                1e-6,
            )
            assert found["patients"][0]["better"][side] == agrees(
                table["Patient does better", column]
            )
        assert high["conclusion"] == {"joint": "worse", "independent": "worse"}
        assert found["arms"][0]["joint"]["mean"] == agrees((10 * 48 - 4 * 29) / 79)
        assert found["best"] == ["Placebo"]
        assert sum(arm["p_best"]["joint"] for arm in found["decision"]) == agrees(1)
        assert found["break_even"][1]["weight"] == agrees(
            10 * (52 / 81 - 48 / 79) / (60 / 81 - 29 / 79)
        )


def test_the_expected_target_describes_the_mean_and_changes_no_effect(compare, cdisc):
    arguments = cdisc / "patients.csv", "--benefit", "response", "--harm", "n_teae", "--by", "arm"
    patients, expected = (
        compare(*arguments, *WEIGHTS, "--target", t) for t in ("patient", "expected")
    )
    arms, values = patient_columns(cdisc, "response", "n_teae")
    placebo = (values @ [10, -4])[np.array(arms) == "Placebo"]
    assert patients["arms"][0]["joint"]["variance"] == agrees(placebo.var())
    rows = values[np.array(arms) == "Placebo"]
    twice = estimates_by_hand([rows, rows], np.array([10, -4]), 1)[1] ** 2
    assert expected["arms"][0]["joint"]["variance"] == agrees(twice / 2)
    assert patients["expected"][0]["joint"] == expected["arms"][0]["joint"]
    assert patients["increments"] == expected["increments"]
    assert patients["decision"] == expected["decision"]


def test_the_effects_table_adds_up_and_gives_the_sd_with_all_independent(compare, cdisc):
    names, weights = ("response", "n_teae", "adas_change"), np.array([10, -1, -0.2])
    found = compare(
        *(cdisc / "patients.csv", "--by", "arm", "--benefit", names[0], "--w-benefit", 10),
        *("--harm", names[1], "--harm", names[2], "--w-harm", 1, "--w-harm", 0.2),
    )
    arms, values = patient_columns(cdisc, *names)
    high, placebo = (values[np.array(arms) == name] for name in ("High", "Placebo"))
    parts = weights * (high.mean(axis=0) - placebo.mean(axis=0))
    alone = [estimates_by_hand([high, placebo], weights * one, 1)[1] for one in np.eye(3)]
    effects = found["effects"][0]
    assert [each["share"] for each in effects["outcomes"]] == agrees(parts / parts.sum())
    assert effects["sd_all_independent"] == agrees(np.linalg.norm(alone))
    table = trial_compare(arms, values[:, 0], values[:, 1:], 10, [1, 0.2], "High", "Placebo")
    assert found["increments"][0]["joint"]["probability"] == agrees(table["Probability", "Joint"])


@pytest.mark.parametrize("comparator", ["Old", "New"])
@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ((), "not known", "(85% to 99.0%). The effect of dependence is not known"),
        (("--odds-ratio", 1.1), "not known", "Assuming an odds ratio of 1.1, New is probably"),
        (("--odds-ratio", 10), "changes the conclusion", "New is very probably better than Old"),
        (
            ("--required", 0.8),
            "hardly matters",
            "better than Old (85% to 99.0%). Dependence hardly",
        ),
    ],
)
def test_the_status_from_margins(compare, paper, comparator, options, status, words):
    source = paper(("Old", 200, 95, 65), ("New", 200, 120, 75))
    found = compare(*source, "--w-benefit", 10, "--w-harm", 8, "--comparator", comparator, *options)
    assert found["status"] == status
    assert words in found["verdict"]


def test_margins_give_the_bounds_of_the_worksheet_function(compare, paper):
    source = paper(("Placebo", 79, 48, 29), ("Low", 81, 52, 60))
    (low,) = compare(*source, *WEIGHTS, "--odds-ratio", 3)["increments"]
    table = trial_bounds([81, 52, 60], [79, 48, 29], 10, 4, odds_ratio=3)
    for row in ("Variance", "Probability"):
        expected = table[row]
        expected["Joint"] = expected.pop("Assumed")
        assert low["bounds"][row] == agrees(expected)
    assert low["sensitivity"]["tipping"] == agrees(table["Turning odds ratio", "Lowest"])


def test_an_odds_ratio_of_1_is_independence(compare, paper):
    source = paper(("Old", 30, 11, 4), ("New", 300, 170, 60))
    found = compare(*source, *WEIGHTS, "--odds-ratio", 1)
    (effect,) = found["increments"]
    assert effect["joint"] == agrees(effect["independent"])
    assert found["status"] in ("not known", "hardly matters")
    chances = effect["bounds"]["Probability"]
    assert chances["Lowest"] < effect["joint"]["probability"] < chances["Highest"]


def joint_entries(value):
    if isinstance(value, dict):
        own = [entry for key, entry in value.items() if key.lower() == "joint"]
        return own + joint_entries(list(value.values()))
    return [x for entry in value for x in joint_entries(entry)] if isinstance(value, list) else []


@pytest.mark.parametrize("weights", [WEIGHTS, ("--wtp", 2, "--wtp", 3)])
@pytest.mark.parametrize("arms", [2, 3])
def test_margins_alone_give_no_joint_result_anywhere(compare, paper, tmp_path, arms, weights):
    rows = ("Old", 200, 95, 65), ("New", 200, 120, 75), ("High", 100, 70, 50)
    arguments = *paper(*rows[:arms]), *weights, "--yearly-patients", 100, "--years", 3
    entries = joint_entries(compare(*arguments))
    assert len(entries) > 10 and set(entries) == {None}
    out = tmp_path / "report.docx"
    assert not main(list(map(str, ("report", *arguments, "--out", out))))
    for table in docx.Document(out).tables:
        for column in table.columns:
            header, *cells = (cell.text for cell in column.cells)
            assert "Joint" not in cells
            assert "joint" not in header.lower() or set(cells) == {"not known"}


def test_each_arm_has_its_observed_association(compare, cdisc):
    found = compare(cdisc / "four_cell.csv", *WEIGHTS)["associations"]
    (high,) = (arm for arm in found if arm["name"] == "High")
    woolf = odds_ratio(np.reshape(HIGH, (2, 2)), kind="sample")
    assert [high[key] for key in ENDS] == agrees([woolf.statistic, *woolf.confidence_interval()])
    measured = cdisc / "patients.csv", "--benefit", "response", "--harm", "n_teae", "--by", "arm"
    placebo = compare(*measured, *WEIGHTS)["associations"][0]
    arms, values = patient_columns(cdisc, "response", "n_teae")
    fisher = pearsonr(*values[np.array(arms) == "Placebo"].T)
    assert [placebo[key] for key in ENDS] == agrees(
        [fisher.statistic, *fisher.confidence_interval()]
    )


def test_the_pooled_odds_ratio_is_calibrated_in_small_strata():
    rng, cells = np.random.default_rng(0), [0.375, 0.125, 0.125, 0.375]  # an odds ratio of 9
    found = [trial.odds_ratio("", rng.multinomial(4, cells, 60), 0.95) for _ in range(400)]
    assert np.median([each.estimate for each in found]) == pytest.approx(9, rel=0.1)
    assert 0.93 < np.mean([each.lower < 9 < each.upper for each in found]) < 0.99


@pytest.mark.parametrize(("harm", "is_warned"), [(0.005, True), (0.5, False)])
def test_a_harm_that_most_strata_lack_brings_a_warning(compare, tmp_path, harm, is_warned):
    rng = np.random.default_rng(0)
    rows = [
        f"{arm},{site},{rng.integers(2)},{int(rng.random() < harm or site == patient == 0)}"
        for arm in ("Old", "New")
        for site in range(40)
        for patient in range(5)
    ]
    path = tmp_path / "sites.csv"
    path.write_text("\n".join(["arm,site,response,ae", *rows]))
    warnings = compare(path, *COLUMNS, *WEIGHTS, "--strata", "site")["warnings"]
    assert any("more strata than patients" in each for each in warnings) is is_warned


def test_an_arm_of_two_patients_has_a_finite_loss_and_a_warning(compare, tmp_path):
    arms = {"Old": [9.999, 10.001] * 50, "Same": [7.999, 8.001] * 50, "Pilot": [4, 6]}
    path = tmp_path / "pilot.csv"
    rows = [f"{arm},{value},0.5" for arm, values in arms.items() for value in values]
    path.write_text("\n".join(["arm,response,ae", *rows]))
    found = compare(path, *COLUMNS, *WEIGHTS, "--rows", "patients")
    assert found["evpi"]["joint"] == pytest.approx(t(2, -50, 10).expect(lb=0), rel=0.01)
    assert sum("only two patients" in each for each in found["warnings"]) == 1


def test_nothing_is_associated_where_nobody_was_harmed(compare, tmp_path):
    path = tmp_path / "cells.csv"
    path.write_text("arm,both,benefit only,harm only,neither\nOld,0,76,0,24\nNew,0,86,0,14\n")
    found = compare(path, *WEIGHTS)
    assert found["status"] == "hardly matters"
    assert found["increments"][0]["joint"] == found["increments"][0]["independent"]
    assert [arm["estimate"] for arm in found["associations"]] == [None, None]


def test_an_odds_ratio_is_refused_where_dependence_was_observed(capsys, cdisc):
    arguments = "compare", cdisc / "four_cell.csv", *WEIGHTS, "--odds-ratio", 2
    assert main(list(map(str, arguments)))
    assert "Leave out --odds-ratio." in capsys.readouterr().err


def test_the_word_report_opens_on_the_treatment_effect(cdisc, tmp_path):
    out = tmp_path / "report.docx"
    assert not main(list(map(str, ("report", cdisc / "four_cell.csv", *WEIGHTS, "--out", out))))
    opening = " ".join(paragraph.text for paragraph in docx.Document(out).paragraphs[:4])
    arms = [np.hstack(cell_patients(cells)) for cells in (PLACEBO, HIGH)]
    mean, sd, freedom = estimates_by_hand(arms, np.array([10, -4]), 1)
    lower, upper = t.interval(0.95, freedom, mean, sd)
    assert f"worse than Placebo by {mean:.2f} (95% interval {lower:.2f} to {upper:.2f})" in opening


def test_trials_whose_conclusions_are_known(compare, shared, monkeypatch):
    monkeypatch.chdir(shared / "files/pitfalls")
    cases = json.loads((shared / "cases/pitfalls.json").read_text())
    trials = [
        case for case in cases if case["args"][0].startswith("trial-") and "increments" in case
    ]
    assert trials
    for case in trials:
        (found,), expected = compare(*case["args"])["increments"], case["increments"]["New"]
        assert {key: found["joint"][key] for key in expected["joint"]} == agrees(expected["joint"])
        assert found["status"] == expected.get("status", found["status"])


def test_the_manual_gives_the_figures_of_its_paper(compare, paper, tmp_path, monkeypatch):
    source = paper(("Usual care", 180, 81, 52), ("New treatment", 180, 106, 63))
    page = (Path(__file__).parents[2] / "docs/trials.md").read_text(encoding="utf-8")
    found = compare(*source, "--w-benefit", 10, "--w-harm", 8)
    (effect,) = found["increments"]
    chances = effect["bounds"]["Probability"]
    for words in (
        f"effect is {effect['independent']['mean']:.2f}",
        f"from {chances['Lowest']:.0%} to {chances['Highest']:.1%}",
        f"odds ratio of {effect['sensitivity']['tipping']:.1f}",
        f"that is {found['break_even'][0]['weight']:.1f}",
    ):
        assert words in page
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^jointutility (.*)$", page, re.M)
    assert [main(command.split()) for command in commands] == [0, 0, 0]


def test_the_best_of_three_arms_is_given_the_weights_at_which_it_stays_best(paper, capsys):
    file = paper(("Placebo", 120, 40, 0), ("Low", 118, 60, 12), ("High", 121, 72, 30))
    assert not main(["compare", *map(str, file), "--w-benefit", "10", "--w-harm", "8"])
    lowest = 10 * (72 / 121 - 60 / 118) / (30 / 121 - 12 / 118)
    highest = 10 * (60 / 118 - 40 / 120) / (12 / 118)
    said = f"Low stays best at any weight of ae from {lowest:.3g} to {highest:.3g}."
    assert said in " ".join(capsys.readouterr().out.split())


def test_an_assumed_odds_ratio_is_not_credited_with_what_was_observed(compare, tmp_path):
    rows = "arm,patients,response,ae,both", "U,200,95,65,55", "N,200,120,75,70", "M,190,120,60,"
    (tmp_path / "paper.csv").write_text("\n".join(rows))
    weights = "--w-benefit", 10, "--w-harm", 8
    found = compare(tmp_path / "paper.csv", *COLUMNS, *weights, "--odds-ratio", 2)
    assert ". Ignoring dependence changes the conclusion for N against U." in found["verdict"]


def test_a_range_that_is_all_but_certain_has_one_end(compare, paper):
    found = compare(*paper(("A", 150, 57, 88), ("B", 150, 123, 58)), *WEIGHTS)
    assert "B is very probably better than A (over 99.9%)." in found["verdict"]
