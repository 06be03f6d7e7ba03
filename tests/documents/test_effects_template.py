"""The effects template, typed in a real spreadsheet. Every figure here is made up."""

import json
import re
from itertools import combinations
from statistics import NormalDist

import docx
import numpy as np
import openpyxl
import pytest
from support.reference import labelled
from support.workbooks import assert_stored_values_are_real

from jointutility import InputError, evaluate
from jointutility.analysis.run import analyse
from jointutility.cli import main
from jointutility.documents.templates import read_template, write_template
from jointutility.documents.templates.upgrade import upgrade

NORMAL = NormalDist()
NAMES = ["Old", "New*", "2", "Other\N{NO-BREAK SPACE}drug"]
ARMS = [["Old"], ["New"]]


def counts(events, patients):
    return [events, patients, None, None, None]


def stated(value, error=None, lower=None, upper=None):
    return [value, None, error, lower, upper]


RESPONSE = ["Response", "Better", 10, "Counts", *counts(80, 200), *counts(120, 200)]
NAUSEA = ["Nausea", "Worse", 4, "Percentage", *stated(10, 2), *stated(12.5, 2.5)]
CLOT = ["Clot", "Worse", 20, "Counts", *counts(9, 200), *counts(0, 200)]


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    path = tmp_path_factory.mktemp("effects") / "effects.xlsx"
    write_template("effects", path)
    return path


@pytest.fixture
def book(calc, blank):
    with calc.open(blank) as opened:
        yield opened


def enter(book, arms, rows, correlations=None, **inputs):
    for name in "your_arms", "your_outcomes", "your_correlations":
        book.clear(name)
    book.set("your_arms", arms)
    width = max(map(len, rows))
    book.set("your_outcomes", [[*row, *[None] * (width - len(row))] for row in rows])
    if correlations:
        book.set("your_correlations", correlations)
    for name, value in inputs.items():
        book.set(name, value)


def random_cells(rng, kind):
    """Return an arm's cells, and the estimate and standard error that they stand for."""
    if kind == "Counts":
        patients = int(rng.integers(30, 300))
        events = int(rng.choice([0, rng.integers(patients + 1)], p=[0.1, 0.9]))
        people = np.arange(patients) < events
        p, q = people.mean(), (events + 0.5) / (patients + 1)
        variance = people.var(ddof=1) + q * (1 - q) - p * (1 - p)
        return counts(events, patients), p, np.sqrt(variance / patients)
    value, error = rng.uniform(0.3, 0.5), rng.uniform(0.01, 0.1)
    typed = 100 if kind == "Percentage" else 1
    half = NORMAL.inv_cdf(0.9) * error
    if rng.random() < 0.5:
        return stated(typed * value, typed * error), value, error
    limits = typed * (value - half), typed * (value + half)
    return stated(typed * value, None, *limits), value, error


def random_table(rng, outcomes, arms):
    """Return rows, their signed weights, and outcomes × arms × (estimate, standard error)."""
    rows, weights, figures = [], rng.normal(size=outcomes) * 5, []
    for at, weight in enumerate(weights.tolist()):
        kind = str(rng.choice(["Counts", "Percentage", "Proportion", "Mean or rate"]))
        each = [random_cells(rng, kind) for _ in range(arms)]
        more_is = "Better" if weight > 0 else "Worse"
        rows.append([f"Item {at}", more_is, abs(weight), kind, *(x for y in each for x in y[0])])
        figures.append([arm[1:] for arm in each])
    return rows, weights, np.array(figures)


def searched_variance(lengths, sign, rng):
    """Turn each error in turn to lengthen or shorten their sum: cosines are correlations."""
    errors = np.abs(lengths) * np.exp(2j * np.pi * rng.random(len(lengths)))
    for at in list(range(len(errors))) * 500:
        errors[at] = sign * abs(errors[at]) * np.exp(1j * np.angle(errors.sum() - errors[at]))
    return abs(errors.sum()) ** 2


def expected_row(mean, variance, threshold):
    sd = max(variance, 1e-30) ** 0.5
    half = NORMAL.inv_cdf(0.95) * sd
    return [mean, mean - half, mean + half, NORMAL.cdf((mean - threshold) / sd)]


@pytest.mark.parametrize(("outcomes", "arms"), [(1, 2), (2, 2), (3, 3), (5, 2), (12, 4)])
def test_the_sheet_the_function_and_the_report_agree_with_a_search(book, tmp_path, outcomes, arms):
    rng, threshold = np.random.default_rng(outcomes), 0.1
    rows, weights, figures = random_table(rng, outcomes, arms)
    matrix = np.atleast_2d(np.corrcoef(rng.normal(size=(outcomes, 30)))).round(6)
    half = np.where(np.tri(outcomes), matrix, None).tolist()
    names, old = NAMES[:arms], arms - 1
    settings = {"comparator": names[old], "threshold": threshold, "level": 0.9, "typed_level": 0.8}
    enter(book, [[name] for name in names], rows, half, **settings)
    assert book.get("overall_check") == "OK: all checks pass."

    gains = weights @ (figures[:, :old, 0] - figures[:, [old], 0])
    new, mean = gains.argmax(), gains.max()
    lengths = [weights * figures[:, arm, 1] for arm in (new, old)]
    variances = [sum(x @ each @ x for x in lengths) for each in (matrix, np.identity(outcomes))]
    extremes = [sum(searched_variance(x, sign, rng) for x in lengths) for sign in (-1, 1)]
    expected = [expected_row(mean, x, threshold) for x in variances]
    expected += sorted((expected_row(mean, x, threshold) for x in extremes), key=lambda x: x[3])
    shown = np.array([row[1:] for row in book.rows("comparison")])
    assert shown == pytest.approx(np.array(expected), abs=1e-6)
    assert book.rows("each_arm")[1][:old] == pytest.approx(sorted(gains, reverse=True))

    arguments = figures[:, new].tolist(), figures[:, old].tolist(), weights.tolist()
    table = labelled(evaluate("EFFECTS_COMPARE", *arguments, matrix.tolist(), threshold, 0.9))
    assert list(table["Probability"].values()) == pytest.approx(shown[:, 3])

    listed = [row for row in book.rows("each_outcome") if row[0]]
    scales = np.array([1 if row[3] == "Mean or rate" else 1000 for row in rows])
    differences = figures[:, new, 0] - figures[:, old, 0]
    reach = NORMAL.inv_cdf(0.95) * np.hypot(figures[:, new, 1], figures[:, old, 1])
    in_own_units = scales * np.array([differences, differences - reach, differences + reach])
    columns = np.array([row[1:] for row in listed]).T
    assert columns == pytest.approx(np.array([*in_own_units, weights * differences]))
    assert ["per 1,000" in row[0] for row in listed] == list(scales == 1000)

    if pairs := list(combinations(range(outcomes), 2)):
        pair = max(pairs, key=lambda at: sum(abs(x[at[0]] * x[at[1]]) for x in lengths))
        assert set(re.findall(r"Item (\d+)", book.get("matters_most"))) == set(map(str, pair))

    book.save(tmp_path / "saved.xlsx")
    analysis = analyse(*read_template(tmp_path / "saved.xlsx"))
    assert analysis.headline == book.get("conclusion")
    found = analysis.increments[new]
    for summary, row in zip((found.joint, found.independent), expected, strict=False):
        assert [summary.mean, summary.lower, summary.upper, summary.probability] == pytest.approx(
            row
        )


@pytest.mark.parametrize(
    ("responders", "answer"),
    [(160, "Yes:"), (108, "No:"), (86, "None is reached"), (30, "Yes, and it is unfavourable")],
)
def test_whether_the_conclusion_survives(book, responders, answer):
    response = [*RESPONSE[:9], *counts(responders, 200)]
    enter(book, ARMS, [response, ["Nausea", "Worse", 10, *NAUSEA[3:]]])
    assert f"? {answer}" in book.get("survives")
    assert book.rows("comparison")[0][2:] == ["not known"] * 3


def test_the_forest_plot_has_evenly_spaced_rows_and_no_others(book):
    assert book.get("Results!A3").startswith("Synthetic example")
    enter(book, [["Old"], [None], ["New"]], [_spread(RESPONSE), [None], _spread(CLOT)])
    assert book.get("Results!A3") == "Your data."
    cells = book.rows("'Chart data'!A1:B300")
    points = [
        cells[at + 2] for at, row in enumerate(cells) if re.fullmatch(r"Row \d+", str(row[0]))
    ]
    drawn = np.array([point for point in points if point[1] > 0])
    assert drawn[:, 0] == pytest.approx([2, 0.9, 2.9, 2.9, 2.9])  # fewer clots count in favour
    assert drawn[:, 1] == pytest.approx(np.arange(5, 0, -1) / 6)
    assert ["-45 per 1,000 (-75 to -15)", ""] in cells


def _spread(row):
    """Leave the second arm's columns empty."""
    return [*row[:9], *[None] * 5, *row[9:]]


def changed(row, column, *values):
    return [*row[:column], *values, *row[column + len(values) :]]


MISTAKES = [
    (changed(NAUSEA, 1, None), 'Outcome 2, "Nausea": “More is” is blank'),
    (changed(NAUSEA, 1, "Lower"), "Choose Better or Worse"),
    (changed(NAUSEA, 0, None), "name of outcome 2 is blank"),
    (changed(NAUSEA, 0, "response"), "Two outcomes"),
    (changed(NAUSEA, 2, None), "weight is blank"),
    (changed(NAUSEA, 2, -4), "weight is negative"),
    (changed(NAUSEA, 3, None), "“Typed as” is blank"),
    (changed(NAUSEA, 3, "Proportion"), "10 is not between 0 and 1"),
    (changed(NAUSEA, 3, "Counts"), "counts need the events and the patients"),
    (changed(NAUSEA, 3, "Proportion", *stated(0.1, 2)), "so large a standard error"),
    (changed(NAUSEA, 9, *stated(None, 2)), 'in "New": “Events or estimate” is blank'),
    (changed(NAUSEA, 9, *stated("12.5%", 2)), "is the text"),
    (changed(NAUSEA, 9, *stated(12.5)), "either the standard error"),
    (changed(NAUSEA, 9, *stated(12.5, None, 8)), "both limits"),
    (changed(NAUSEA, 9, *stated(12.5, 2, 8, 17)), "either the standard error"),
    (changed(NAUSEA, 9, *stated(12.5, None, 17, 8)), "between the lower limit"),
    (changed(NAUSEA, 4, *stated(0.1, 0.02), *stated(0.125, 0.02)), "typed with a % sign"),
    (changed(NAUSEA, 9, *stated(12.5, -2)), "error is negative"),
    (changed(NAUSEA, 9, *counts(12.5, 200)), "patients go only with Counts"),
    (changed(CLOT, 9, *counts(12.5, 200)), "not percentages"),
    (changed(CLOT, 9, *counts(200, 12)), "200 events among 12"),
    (changed(CLOT, 9, *counts(1, 1)), "must number from 2"),
    ([*CLOT, *counts(3, 200)], "name of arm 3 is blank"),
]
BAD_ELSEWHERE = [
    ({"arms": [["Old"], ["old"]]}, "Two arms"),
    ({"arms": [*ARMS, ["Third"]]}, 'in "Third"'),
    ({"correlations": [[None, 0.3, 0.1]]}, '"Nausea" with "Clot" is blank'),
    ({"correlations": [[None, 30]]}, "from -1 to 1"),
    ({"correlations": [[0.5]]}, "Enter 1, or nothing"),
    ({"correlations": [[None, 0.3], [0.4, None]]}, "given twice"),
    ({"correlations": [[None, None, None, 0.3]]}, "lacks one"),
    ({"correlations": [[1, 0.9, 0.9], [None, 1, -0.9]]}, "cannot hold together"),
    ({"comparator": "Placebo"}, 'no arm "Placebo"'),
    ({"comparator": "", "typed_level": 95}, "typed_level is 95"),
]


def test_the_sheet_and_its_report_refuse_the_same_mistakes(book, tmp_path):
    cases = [({"rows": [RESPONSE, row]}, words) for row, words in MISTAKES] + BAD_ELSEWHERE
    for changes, words in cases:
        enter(book, **{"arms": ARMS, "rows": [RESPONSE, NAUSEA, CLOT], **changes})
        assert words in book.get("conclusion")
        assert {type(cell) for row in book.rows("Results!A1:E90") for cell in row} == {str}
        book.save(tmp_path / "saved.xlsx")
        with pytest.raises(InputError, match=re.escape(words)):
            analyse(*read_template(tmp_path / "saved.xlsx"))


def test_a_lopsided_interval_is_used_with_a_warning(book, tmp_path):
    figures, words = [*stated(10, 2), *stated(2, None, 0.5, 7)], "lopsided"
    enter(book, ARMS, [RESPONSE, changed(NAUSEA, 4, *figures)])
    assert re.match(f"Warning: .*Nausea.*{words}", book.get("overall_check"))
    book.save(tmp_path / "saved.xlsx")
    assert words in analyse(*read_template(tmp_path / "saved.xlsx")).warnings[0]


def test_the_arm_in_detail_can_be_chosen_but_is_never_the_comparator(book):
    enter(book, [*ARMS, ["Weak"]], [[*RESPONSE, *counts(90, 200)]], arm_in_detail="weak")
    assert book.get("key_figures")[0][0] == pytest.approx(0.5)
    book.set("arm_in_detail", "Old")
    assert "is the comparator" in book.get("overall_check")


def test_a_filled_template_is_upgraded_compared_and_reported(calc, book, tmp_path, capsys):
    saved, new, word = (tmp_path / name for name in ("saved.xlsx", "new.xlsx", "report.docx"))
    enter(book, ARMS, [NAUSEA, [None], RESPONSE], [[None, None, 0.4]], comparator="New")
    book.recalculate()  # or Calc shifts some styles as it saves, and they pass for entries
    book.save(saved)
    assert upgrade(saved, new).left_behind == ()
    assert_stored_values_are_real(calc, new, tmp_path)
    assert main(["compare", str(new), "--json"]) == 0
    joint = json.loads(capsys.readouterr().out)["increments"][0]["joint"]
    assert joint["mean"] == pytest.approx(10 * (0.4 - 0.6) - 4 * (0.1 - 0.125))
    assert joint["probability"] == pytest.approx(book.rows("comparison")[0][4])
    assert main(["report", str(new), "--out", str(word)]) == 0
    said = [paragraph.text for paragraph in docx.Document(word).paragraphs]
    assert book.get("conclusion") in said
    assert any("between Response and Nausea" in text and "more certain" in text for text in said)


def test_a_half_filled_template_is_upgraded_without_loss(book, tmp_path):
    enter(book, ARMS, [RESPONSE, changed(NAUSEA, 1, None)])
    book.save(tmp_path / "saved.xlsx")
    assert "no results yet" in str(upgrade(tmp_path / "saved.xlsx", tmp_path / "new.xlsx"))
    upgraded = openpyxl.load_workbook(tmp_path / "new.xlsx")
    ((sheet, area),) = upgraded.defined_names["your_outcomes"].destinations
    assert [cell.value for cell in upgraded[sheet][area][1][:14]] == changed(NAUSEA, 1, None)


def test_a_table_that_has_just_grown_can_be_printed(book, tmp_path):
    rows, _, _ = random_table(np.random.default_rng(0), 12, 4)
    enter(book, [[name] for name in NAMES], rows)
    book.save(tmp_path / "printed.pdf")
    assert (tmp_path / "printed.pdf").read_bytes().startswith(b"%PDF")
