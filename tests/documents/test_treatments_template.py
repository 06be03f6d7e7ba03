"""The economic results of the treatments template in Calc, against separate calculations."""

import json
from dataclasses import astuple

import numpy as np
import openpyxl
import pytest
from support.workbooks import assert_stored_values_are_real

import jointutility as ju
from jointutility.analysis.run import analyse
from jointutility.cli import main
from jointutility.documents.templates import read_template, write_template
from jointutility.documents.templates.upgrade import upgrade

OUTCOMES = "--benefit", "effect_{arm}", "--harm", "cost_{arm}", "--target", "expected"


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    write_template("treatments", path := tmp_path_factory.mktemp("treatments") / "blank.xlsx")
    return path


@pytest.fixture
def book(calc, blank):
    with calc.open(blank) as opened:
        yield opened


def model(draws=400):
    """Three inputs, and arms of which Mixed is extendedly dominated and Worse dominated."""
    response, price, idle = inputs = np.random.default_rng(4).normal(size=(3, draws))
    qalys = np.column_stack([0 * idle + 5, 6 + 0.4 * response, 5.1 + 0 * idle, 4 + 0 * idle])
    costs = np.column_stack(
        [0 * idle + 100, 300 + 40 * response + 20 * price, 250 + 5 * price, 400 + 0 * idle]
    )
    return inputs.T, qalys, costs


def paste(book, qalys, costs, wtp=250):
    for sheet, values in ("Benefits", qalys), ("Harms", costs):
        book.set(f"{sheet}!A1", [["None", "New", "Mixed", "Worse"], *values.tolist()])
    book.set("w_benefit", wtp)
    book.set("wtp_2", 150)
    book.set("target", "Expected utility")


def charted(book, heading):
    """The numbers under a heading of the sheet Chart data."""
    rows = book.rows("'Chart data'!A1:Q2500")
    top = next(at for at, row in enumerate(rows) if str(row[0]).startswith(heading)) + 2
    height = next(at for at, row in enumerate(rows[top:]) if row[0] == "")
    return np.array([[x for x in row if x != ""] for row in rows[top : top + height]])


def across(book, table):
    """The figures of a table that has a column for each arm, by the arm's name."""
    return {name: figures for name, *figures in zip(*book.rows(table), strict=True) if name}


def over_all_pairs(qalys, costs, wtp):
    """Net benefit as draws × arms, joint and independent."""
    return wtp * qalys - costs, (wtp * qalys[:, np.newaxis] - costs).reshape(-1, qalys.shape[1])


def evpi(utilities):
    return utilities.max(axis=1).mean() - utilities.mean(axis=0).max()


def test_the_incremental_table_and_the_plane(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    rows = [row for row in book.rows("icer_results") if row[0]]
    assert [(row[0], row[-1]) for row in rows] == [
        ("None", "Frontier"),
        ("Mixed", "Extendedly dominated"),
        ("New", "Frontier"),
        ("Worse", "Dominated"),
    ]
    gain = np.array([qalys[:, 1] - qalys[:, 0], costs[:, 1] - costs[:, 0]])
    mean = gain.mean(axis=1)
    assert rows[2][3:6] == pytest.approx([*mean, mean[1] / mean[0]])
    frontier = np.unique(charted(book, "The frontier on the plane").round(9), axis=0)
    assert frontier == pytest.approx(np.array([[0, 0], mean]))
    # Every point of a 95% ellipse is at the same Mahalanobis distance.
    covariance = np.cov(gain, bias=True)
    for at, matrix in enumerate([covariance, np.diag(np.diag(covariance))]):
        sides = charted(book, "Ellipses: benefit")[:, 0], charted(book, "Ellipses: harm")[:, at]
        offsets = np.transpose(sides) - mean
        distances = (offsets @ np.linalg.inv(matrix) * offsets).sum(axis=1)
        assert distances == pytest.approx(5.991465)


def test_several_values_of_willingness_to_pay_and_a_population(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    book.set("yearly_patients", 1_000)
    assert "For the population" in book.get("conclusion")
    book.set("years", 3)
    patients = 1_000 * (1 + 1 / 1.035 + 1 / 1.035**2)
    table = {row[0]: row[1:] for row in book.rows("wtp_results")}
    assert table["Best on average"] == ["New", "None", "", ""]
    for column, wtp in enumerate([250, 150]):
        for side, values in zip(
            ("joint", "independent"), over_all_pairs(qalys, costs, wtp), strict=True
        ):
            p_best = (values.argmax(axis=1) == values.mean(axis=0).argmax()).mean()
            assert table[f"Its probability of being best, {side}"][column] == pytest.approx(p_best)
            assert table[f"EVPI per patient, {side}"][column] == pytest.approx(evpi(values))
            population = table[f"Population EVPI, {side}"][column]
            assert population == pytest.approx(patients * evpi(values))
    book.set("target", "A future patient")
    table = {row[0]: row[1:] for row in book.rows("wtp_results")}
    assert "EVPI per patient, joint" not in table
    assert table["Population EVPI, joint"][0] == "–"


@pytest.mark.parametrize(
    ("wtp", "highest", "end"), [(250, "", 500), (30_000, "", 500), (250, 30_000, 30_000)]
)
def test_the_curves_follow_the_data(book, wtp, highest, end):
    _, qalys, costs = model()
    paste(book, qalys, costs, wtp)
    if highest:
        book.set("highest_weight", highest)
    curves, information = charted(book, "Acceptability"), charted(book, "The EVPI")
    assert 0.9 * end <= curves[-1, 0] <= 1.2 * end
    assert len(np.unique(curves[curves[:, 0] < 400, 0])) > 50  # the best arm changes near 200
    for at in 0, 70, 90, -1:
        both = over_all_pairs(qalys, costs, curves[at, 0])
        p_best = [(values.argmax(axis=1) == arm).mean() for arm in range(4) for values in both]
        assert curves[at, 1:9] == pytest.approx(p_best)
        assert information[at, 1:] == pytest.approx([evpi(values) for values in both], abs=1e-8)
    is_noted = any("beyond the end" in str(row[0]) for row in book.rows("Results!A1:A70"))
    assert is_noted == (wtp > end)


def test_a_willingness_to_pay_of_0_chooses_the_cheapest_arm(book):
    paste(book, *model()[1:], wtp=0)
    assert book.get("conclusion").startswith("None is best")


def test_weights_that_are_not_money_scale_the_curves(book):
    _, qalys, costs = model()
    paste(book, qalys, costs, 500)
    book.set("weight_is_wtp", "No")
    book.set("w_harm", 2)
    assert "QALY" not in str(book.rows("Results!A1:I160"))
    ratio, joint, _ = charted(book, "The EVPI")[-1]
    assert joint == pytest.approx(evpi(2 * ratio * qalys - 2 * costs))


def test_pasted_parameters_and_their_groups(book, tmp_path):
    inputs, qalys, costs = model(2_000)
    paste(book, qalys, costs)
    assert {cell for row in book.rows("evppi_results") for cell in row} == {""}
    book.set("Parameters!A1", [["Response", "Price", "Idle"], *inputs.tolist()])
    assert book.get("overall_check") == "OK: all checks pass."
    gain = 250 * (qalys[:, 1] - qalys[:, 0]) - (costs[:, 1] - costs[:, 0])
    given_response = gain.mean() + 60 * (inputs[:, 0] - inputs[:, 0].mean())
    (name, value, *_), *_ = book.rows("evppi_results")
    assert name == "Response"
    assert value == pytest.approx(np.maximum(given_response, 0).mean() - gain.mean(), rel=0.05)
    marks = {row[0]: row[-1] for row in book.rows("evppi_results")}
    assert (marks["Response"], marks["Idle"]) == ("No", "Yes")
    bars = [bar.count("█") for (bar,) in book.rows("'Parameter results'!F1:F20") if bar]
    assert bars == [round(30 * row[1] / value) for row in book.rows("evppi_results")[:3]]
    # Response adds 0.4 QALYs and costs 40, so its term is −2 × 250 × 0.4 × 40.
    assert book.rows("driver_results")[0][:2] == ["Response", pytest.approx(-8_000, rel=0.1)]
    assert ["What drives the dependence: New against None"] in book.rows(
        "'Parameter results'!A1:A60"
    )

    book.set("parameter_groups", [["Both"], ["Both"]])
    assert book.rows("evppi_results")[0][0::3] == ["Both", pytest.approx(1, abs=0.01)]
    book.save(tmp_path / "saved.xlsx")
    study, settings = read_template(tmp_path / "saved.xlsx")
    assert (study.parameters.groups, settings.wtp) == (("Both", "Both", "Idle"), (250, 150))
    assert study.parameters.values == pytest.approx(inputs)


@pytest.mark.parametrize(
    ("place", "cells", "begins", "words"),
    [
        ("Parameters!A402", [[1.0]], "Problem", "no more rows than"),
        ("Parameters!D2", [[1.0]], "Problem", "each with a name"),
        ("Parameters!B7", [["high"]], "Warning", "parameters row 7, column 2"),
        ("wtp_3", [["lots"]], "Problem", "further willingness to pay"),
        ("threshold", [[250.0]], "Warning", "not the willingness to pay"),
    ],
)
def test_slips_are_named(book, place, cells, begins, words):
    inputs, qalys, costs = model()
    paste(book, qalys, costs)
    book.set("Parameters!A1", [["Response", "Price", "Idle"], *inputs.tolist()])
    book.set(place, cells)
    assert book.get("overall_check").startswith(begins)
    assert words in book.get("overall_check")


def test_parameters_never_go_with_the_examples_draws(book):
    book.set("Parameters!A1", [["Response"], *[[x] for x in range(1_000)]])
    assert book.get("conclusion").startswith("No results")


def test_the_smoking_data_from_the_command_line(calc, tmp_path, shared):
    file, out = shared / "data/bcea_smoking/draws.csv", tmp_path / "smoking.xlsx"
    assert (
        main(["template", "treatments", str(file), *OUTCOMES, "--wtp", "250", "--out", str(out)])
        == 0
    )
    assert_stored_values_are_real(calc, out, tmp_path)
    with calc.open(out) as book:
        assert book.get("overall_check") == "OK: all checks pass."
        icers = [row[5] for row in book.rows("icer_results") if row[-1] == "Frontier"]
        assert icers == ["", pytest.approx(158.66, abs=0.01), pytest.approx(224.67, abs=0.01)]


@pytest.mark.slow
def test_a_report_reads_back_all_that_the_command_line_gave(tmp_path, shared, capsys):
    files = [str(shared / f"data/voi_chemo/{name}.csv") for name in ("draws", "parameters")]
    options = [*files, *OUTCOMES, "--parameters", "parameters.csv:*"]
    options += "--wtp", "20000", "--wtp", "30000", "--yearly-patients", "46000", "--years", "10"
    assert main(["template", "treatments", *options, "--out", str(tmp_path / "chemo.xlsx")]) == 0
    assert (
        main(["report", str(tmp_path / "chemo.xlsx"), "--out", str(tmp_path / "chemo.docx")]) == 0
    )
    capsys.readouterr()
    assert main(["compare", *options, "--json"]) == 0
    direct = json.loads(capsys.readouterr().out)
    assert main(["compare", str(tmp_path / "chemo.xlsx"), "--json"]) == 0
    read_back = json.loads(capsys.readouterr().out)
    for key in "icers", "by_wtp", "parameters":
        assert read_back[key] == direct[key]


def test_the_icer_limits_are_where_each_curve_crosses_its_tail(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    ((name, row),) = across(book, "icer_interval_results").items()
    assert (name, row[0], row[-1]) == ("New", "None", "between the limits")
    gain, extra = qalys[:, 1] - qalys[:, 0], costs[:, 1] - costs[:, 0]
    assert row[1] == pytest.approx(extra.mean() / gain.mean())
    for benefit, limits in (gain, row[2:4]), (gain[:, np.newaxis], row[4:6]):
        chances = [np.mean(wtp * benefit > extra) for wtp in limits]
        assert chances == pytest.approx([0.025, 0.975], abs=1.01 / len(gain))


@pytest.mark.parametrize(("gain", "doubt"), [(10, "at no value"), (0, "at every value")])
def test_an_icer_without_limits_says_whether_the_choice_is_in_doubt(gain, doubt):
    qalys, costs = np.random.default_rng(0).normal(size=(2, 200))
    found = ju.icer_intervals(
        {"Old": 0 * qalys, "New": qalys + gain}, {"Old": 0 * costs, "New": costs - gain}
    )
    assert list(found.rows[0][3:]) == [*["none"] * 4, doubt]


def test_draw_numbers_are_not_taken_for_an_arm(book):
    _, qalys, costs = model()
    qalys[:, 0] = costs[:, 0] = np.arange(1, len(qalys) + 1)
    paste(book, qalys, costs)
    assert book.get("conclusion").startswith('No results: "None" holds the number of each draw')


def test_slips_in_pasting_are_warned_of(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    assert book.get("overall_check").startswith("OK")
    paste(book, qalys, np.sort(costs, axis=0))
    assert book.get("overall_check").startswith("Warning: New: harm is sorted")
    paste(book, qalys, qalys)
    assert "One was given twice" in book.get("overall_check")
    paste(book, *(np.vstack([side, side.mean(axis=0)]) for side in (qalys, costs)))
    assert book.get("overall_check").startswith("Warning: New: Draw 401")


def test_parameters_of_another_length_are_explained_where_their_results_would_be(book):
    inputs, qalys, costs = model()
    paste(book, qalys, costs)
    book.set("Parameters!A1", [["Response", "Price", "Idle"], *inputs[:300].tolist()])
    notes = [str(cell) for (cell,) in book.rows("'Parameter results'!A1:A70")]
    assert sum(note.startswith("No results: ") for note in notes) == 2


def test_an_unclear_answer_does_not_switch_off_the_economic_results(book):
    book.set("weight_is_wtp", "Y")
    assert "answer Yes or No" in book.get("conclusion")


def test_longer_names_than_the_examples_are_not_cut_off(blank):
    """Rows have fixed heights, so a name must shrink, or have lines to spare."""
    workbook = openpyxl.load_workbook(blank)

    def cells(name):
        ((sheet, area),) = workbook.defined_names[name].destinations
        return workbook[sheet][area]

    for table in "pairwise", "increment", "interval", "outcome", "arm", "icer_interval":
        name = cells(f"{table}_results")[0][0]
        assert name.alignment.wrap_text
        assert name.parent.row_dimensions[name.row].height >= 3 * 15
    for table in "icer", "wtp":
        assert all(row[0].alignment.shrink_to_fit for row in cells(f"{table}_results"))
    best = cells("wtp_results")[0][1]
    assert best.alignment.wrap_text
    assert best.parent.row_dimensions[best.row].height >= 4 * 15


@pytest.mark.parametrize("weight", [1, 1.7])
def test_pairwise_icers_and_net_health_benefit(book, weight):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    book.set("qaly_weight", weight)
    book.set("comparator", "Mixed")
    gains, extras = ((side - side[:, [2]]).mean(axis=0) for side in (weight * qalys, costs))
    table = across(book, "pairwise_results")
    assert list(table) == ["None", "New", "Worse"]
    for at, name, reading in (
        (0, "None", "saving per QALY lost"),
        (1, "New", "cost per QALY gained"),
    ):
        gain, extra = gains[at], extras[at]
        unweighted = "" if weight == 1 else extra / (gain / weight)
        expected = [gain, extra, extra / gain, reading, 250 * gain - extra, gain - extra / 250]
        assert table[name] == pytest.approx([*expected, unweighted])
    assert table["Worse"][2:4] == ["Dominated", "–"]
    book.set("comparator", "Worse")
    assert {figures[2] for figures in across(book, "pairwise_results").values()} == {"Dominant"}


def test_means_that_differ_only_by_rounding_have_no_icer(book):
    _, qalys, costs = model()
    qalys[:, 2], qalys[:, 3] = qalys[::-1, 1], qalys[:, 1] * (1 + 4e-15)
    costs[:, 2], costs[:, 3] = costs[::-1, 1], costs[:, 1] + 50
    paste(book, qalys, costs)
    book.set("comparator", "New")
    table = across(book, "pairwise_results")
    assert (table["Mixed"][2], table["Worse"][2]) == ("Equal", "Dominated")


def test_each_arms_intervals(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    book.set("qaly_weight", 1.2)
    book.set("level", 0.9)
    table = across(book, "outcome_results")
    assert list(table) == ["None", "New", "Mixed", "Worse"]
    for figures, qaly, cost in zip(table.values(), 1.2 * qalys.T, costs.T, strict=True):
        expected = [
            x for side in (qaly, cost) for x in (side.mean(), *np.percentile(side, [5, 95]))
        ]
        assert figures == pytest.approx([*expected, np.mean(qaly - cost / 250)])


def test_a_severity_weight_gives_every_figure_that_weighted_qalys_give(book):
    inputs, qalys, costs = model()
    book.set("Parameters!A1", [["Response", "Price", "Idle"], *inputs.tolist()])

    def figures():
        places = "Results!B1:I160", "'Parameter results'!B1:E50", "'Chart data'!A1:Q2500"
        cells = [cell for place in places for row in book.rows(place) for cell in row]
        return {at: cell for at, cell in enumerate(cells) if isinstance(cell, float)}

    paste(book, 1.7 * qalys, costs)
    expected = figures()
    paste(book, qalys, costs)
    book.set("qaly_weight", 1.7)
    assert book.get("overall_check") == "OK: all checks pass."
    found = figures()
    assert len(expected) > 5_000
    assert {at: found[at] for at in expected} == pytest.approx(expected, rel=1e-7, abs=1e-9)
    (new,) = (row for row in book.rows("icer_results") if row[0] == "New")
    icer = np.mean(costs[:, 1] - costs[:, 0]) / np.mean(qalys[:, 1] - qalys[:, 0])
    assert new[5:7] == pytest.approx([icer / 1.7, icer])


@pytest.mark.parametrize(
    ("weight", "is_wtp"), [(0, "Yes"), (-1.2, "Yes"), ("x1.2", "Yes"), (1.2, "No")]
)
def test_a_severity_weight_that_cannot_apply_stops_the_results(book, weight, is_wtp):
    book.set("qaly_weight", weight)
    book.set("weight_is_wtp", is_wtp)
    assert book.get("conclusion").startswith("No results")
    assert "severity weight" in book.get("conclusion")


@pytest.mark.slow
def test_a_severity_weight_is_filled_in_read_back_and_upgraded(calc, tmp_path, shared, capsys):
    options = [str(shared / "data/bcea_smoking/draws.csv"), *OUTCOMES, "--wtp", "250"]
    options += "--qaly-weight", "1.2", "--highest-wtp", "800"
    filled, upgraded = tmp_path / "filled.xlsx", tmp_path / "upgraded.xlsx"
    assert main(["template", "treatments", *options, "--out", str(filled)]) == 0
    assert main(["report", str(filled), "--out", str(tmp_path / "report.docx")]) == 0
    upgrade(filled, upgraded)
    assert_stored_values_are_real(calc, upgraded, tmp_path)
    results = []
    for given in options, [str(upgraded)]:
        capsys.readouterr()
        assert main(["compare", *given, "--json"]) == 0
        results.append(json.loads(capsys.readouterr().out))
    direct, read_back = results
    assert read_back["verdict"] == direct["verdict"]
    assert read_back["evpi"] == pytest.approx(direct["evpi"])
    analysis = analyse(*read_template(upgraded))
    assert (analysis.settings.qaly_weight, analysis.settings.highest_wtp) == (1.2, 800)
    with calc.open(upgraded) as book:
        book.recalculate()
        assert book.get("key_figures")[0][3:5] == pytest.approx(list(direct["evpi"].values()))
        pairwise, outcomes = across(book, "pairwise_results"), across(book, "outcome_results")
    assert pairwise["SelfHelp"][-1] == pytest.approx(158.66, abs=0.01)  # as BCEA has it
    for each in analysis.economics.pairwise_icers:
        assert pairwise[each.name][2] == pytest.approx(each.icer)
    for each in analysis.economics.outcome_intervals:
        assert outcomes[each.name][:6] == pytest.approx(
            [*astuple(each.benefit), *astuple(each.harm)]
        )
    write_template(
        "treatments", filled, study=analysis.study, settings=analysis.settings, force=True
    )
    again = analyse(*read_template(filled))
    assert again.study.arms[1].benefit == pytest.approx(analysis.study.arms[1].benefit)


def test_another_template_refuses_a_severity_weight(tmp_path, shared, capsys):
    options = [str(shared / "data/bcea_vaccine/draws.csv"), *OUTCOMES, "--wtp", "20000"]
    options += "--qaly-weight", "1.2", "--out", str(tmp_path / "paired.xlsx")
    assert main(["template", "paired-draws", *options]) == 2
    assert "cannot hold a severity weight" in capsys.readouterr().err


def test_without_parameters_their_page_has_only_a_note(book):
    paste(book, *model()[1:])
    (note,) = (cell for row in book.rows("'Parameter results'!A3:F60") for cell in row if cell)
    assert note.startswith("For these results, paste")


def test_the_evpi_stops_at_the_third_figure_of_the_sd(book):
    _, qalys, costs = model()
    paste(book, qalys, costs)
    expected = evpi(250 * qalys - costs)
    assert book.text("Results!E6") == f"{expected:.0f}"  # the largest SD is about 110
