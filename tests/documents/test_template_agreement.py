"""The same data get one status from a cell, a template in Calc, `compare` and both reports."""

import json
from functools import partial
from typing import NamedTuple

import docx
import numpy as np
import openpyxl
import pytest
from support.reports import without_evpi

from jointutility.cli import main
from jointutility.documents.templates import write_template

ARMS = "--benefit", "b_{arm}", "--harm", "h_{arm}"
ONE_ARM = "--benefit", "b", "--harm", "h"
UNIT_WEIGHTS = "--w-benefit", "1", "--w-harm", "1", "--target", "expected"
PATIENTS = [14, 112, 38, 36]
TRIAL = {"Old": [55, 40, 10, 95], "New": [70, 50, 5, 75]}
STATES = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])


class Case(NamedTuple):
    template: str
    columns: dict  # of the file
    options: tuple
    call: tuple  # of a function whose table has a row Status
    status: str


def cells(*columns):
    return np.column_stack(columns).tolist()


def headed(names, columns):
    return [list(names), *cells(*columns)]


def related(draws=4_000):
    """Net utility is 2.1 ± 1 joint and 2.1 ± 1.4 independent: 98% and 93% above 0."""
    shared, benefit, harm = 0.7 * np.random.default_rng(1).normal(size=(3, draws))
    return 2.1 + shared + benefit, shared + harm


def plain_draws():
    b, h = related()
    call = "JOINT_UTILITY_VERDICT_TABLE", cells(b), cells(h), 1, 1
    return Case(
        "paired-draws", {"b": b, "h": h}, (*ONE_ARM, *UNIT_WEIGHTS), call, "changes the conclusion"
    )


def weighted_draws():
    """The weights shift the mean, so that both probabilities meet the required one."""
    b, h = related()
    weights = np.exp(0.6 * (b - h)) / np.exp(0.6 * (b - h)).sum()
    call = "JOINT_UTILITY_VERDICT_TABLE", cells(b), cells(h), 1, 1, 0.95, 0, cells(weights)
    columns = {"b": b, "h": h, ".log_weight": np.log(weights)}
    return Case("paired-draws", columns, (*ONE_ARM, *UNIT_WEIGHTS), call, "changes the uncertainty")


def chains(names):
    """Four autocorrelated chains, shuffled, whose gap looks real if their order is ignored."""
    rng = np.random.default_rng(5)
    noise = rng.normal(size=(3, 4, 500))
    for step in range(1, 500):
        noise[..., step] = 0.97 * noise[..., step - 1] + 0.243 * noise[..., step]
    order = rng.permutation(2_000)
    shared, benefit, harm = 0.7 * noise.reshape(3, -1)[:, order]
    ids = {".chain": order // 500 + 1.0, ".draw": order + 1.0}
    benefits = [5 + number * (2.1 + shared + benefit) for number in range(len(names))]
    harms = [3 + number * (shared + harm) for number in range(len(names))]
    call = (
        *("DECISION_RESULTS", headed(names, benefits), headed(names, harms), 1, 1, 0.95, 0),
        *(names[0], 0.95, "expected", "utility", *map(cells, ids.values())),
    )
    template = "paired-draws" if len(names) == 2 else "treatments"
    columns = ids | by_arm(names, benefits, harms)
    return Case(template, columns, (*ARMS, *UNIT_WEIGHTS), call, "too close to call")


def by_arm(names, benefits, harms):
    labels = [f"{side}_{name}" for side in "bh" for name in names]
    return dict(zip(labels, [*benefits, *harms], strict=True))


def arms():
    (b, h), names = related(), ["None", "Low", "High"]
    benefits, harms = [5 + 0 * b, 5 + b, 9 + b[::-1]], [3 + 0 * h, 3 + h, 3 + h[::-1]]
    call = "DECISION_RESULTS", headed(names, benefits), headed(names, harms), 1, 1
    options = *ARMS, "--wtp", "1", "--target", "expected"
    return Case(
        "treatments", by_arm(names, benefits, harms), options, call, "changes the conclusion"
    )


def four_cells(template):
    b, h = np.repeat(STATES, PATIENTS, axis=0).T
    options = *ONE_ARM, "--w-benefit", "6", "--w-harm", "8", "--target", "patient"
    call = "JOINT_UTILITY_VERDICT_TABLE", *map(cells, STATES.T), 6, 8, 0.95, 0, cells(PATIENTS)
    return Case(template, {"b": b, "h": h}, options, call, "changes the uncertainty")


def trial():
    b, h = np.vstack([np.repeat(STATES, counts, axis=0) for counts in TRIAL.values()]).T
    columns = {"arm": np.repeat(list(TRIAL), 200), "b": b, "h": h}
    options = *ONE_ARM, "--by", "arm", "--w-benefit", "10", "--w-harm", "8"
    call = "TRIAL_VERDICT_TABLE", headed(TRIAL, TRIAL.values()), 10, 8
    return Case("trial", columns, options, call, "changes the conclusion")


CASES = {
    "plain draws": plain_draws,
    "weighted draws": weighted_draws,
    "chains": partial(chains, ["Old", "New"]),
    "chains of doses": partial(chains, ["Placebo", "2.5", "5"]),
    "arms": arms,
    "four-cell table": partial(four_cells, "four-cell"),
    "four-cell calculator": partial(four_cells, "four-cell-calculator"),
    "patients' rows": partial(four_cells, "paired-draws"),
    "trial": trial,
}


@pytest.fixture
def everywhere(calc, capsys, tmp_path):
    """Asserts that these inputs give a status and a headline, from `compare` and in reports."""

    def assert_gives(status, headline, *inputs):
        capsys.readouterr()
        assert main(["compare", *inputs, "--json"]) == 0
        compared = json.loads(capsys.readouterr().out)
        assert compared["status"] == status
        assert without_evpi(headline).startswith(without_evpi(compared["verdict"]))
        for suffix in "docx", "xlsx":
            out = tmp_path / f"report.{suffix}"
            assert main(["report", *inputs, "--out", str(out), "--force"]) == 0
            assert compared["verdict"] in text_of(out)

    return assert_gives


def text_of(report):
    if report.suffix == ".docx":
        return " ".join(paragraph.text for paragraph in docx.Document(report).paragraphs)
    summary = openpyxl.load_workbook(report, data_only=True)["Summary"]
    return " ".join(cell for row in summary.values for cell in row if isinstance(cell, str))


def in_template(calc, path):
    with calc.open(path) as book:
        book.recalculate()
        assert "Inputs sheet" not in book.get("overall_check")  # nothing is left to answer
        return book.get("status"), book.get("conclusion")


@pytest.mark.parametrize("kind", CASES)
def test_one_status_everywhere(calc, everywhere, tmp_path, kind):
    case, file, template = CASES[kind](), tmp_path / "data.csv", tmp_path / "filled.xlsx"
    rows = [case.columns, *zip(*case.columns.values(), strict=True)]
    file.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    with calc.new() as book:
        table = book.call(*case.call, shape=(30, 4))
    assert next(row[1] for row in table if row[0] == "Status") == case.status
    assert main(["template", case.template, str(file), *case.options, "--out", str(template)]) == 0
    status, headline = in_template(calc, template)
    assert status == case.status
    everywhere(status, headline, str(file), *case.options)
    everywhere(status, headline, str(template))


def test_one_status_everywhere_for_a_normal_model(calc, everywhere, tmp_path):
    """No file holds one, and no function gives its status: the cell has both probabilities."""
    write_template("what-if", template := tmp_path / "what-if.xlsx")
    with calc.new() as book:
        table = book.call("NORMAL_UTILITY_COMPARE", 12, 3, 4, 2, 0.6, 1, 2, shape=(25, 4))
    joint, independent = next(row[1:3] for row in table if row[0] == "Probability")
    assert joint > 0.95 > independent
    status, headline = in_template(calc, template)
    assert status == "changes the conclusion"
    everywhere(status, headline, str(template))


def test_arms_that_are_named_by_their_doses(calc, everywhere, tmp_path, shared):
    options = "--benefit", "q_{arm}", "--harm", "c_{arm}", "--wtp", "30000", "--comparator", "2.5"
    inputs = str(shared / "files/pitfalls/doses.csv"), *options, "--target", "expected"
    assert main(["template", "treatments", *inputs, "--out", str(tmp_path / "doses.xlsx")]) == 0
    everywhere(*in_template(calc, tmp_path / "doses.xlsx"), *inputs)
    with calc.open(tmp_path / "doses.xlsx") as book:
        labels = list(filter(None, book.rows("increment_results")[0]))
        assert ["Each arm against 2.5"] in book.rows("Results!A1:A20")
    assert labels == ["Placebo", "5"]
