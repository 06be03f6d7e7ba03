"""A cell, the prediction template in Calc and a report, against patients simulated one by one."""

import json
from dataclasses import dataclass, field

import docx
import numpy as np
import openpyxl
import pytest
from scipy.optimize import brentq

from jointutility import InputError
from jointutility.cli import main
from jointutility.documents.reports import analyse_template
from jointutility.documents.templates import read_template, write_template
from jointutility.documents.templates.upgrade import upgrade
from jointutility.functions import evaluate

DRAWS, GROUP, THRESHOLD, GROUPS = 40, 6, 0.7, 200_000
WAYS = "joint", "conditionally_independent", "independent"
MEASURES = "mean", "sd", "lower", "upper", "probability"
LABELS = {"odds_ratio": "odds ratio", "correlation": "correlation", "p_both": "probability of both"}

# Each is arms × draws, with the comparator second. The arms and the outcomes move together.
_RNG = np.random.default_rng(3)
_SHARED = _RNG.uniform(-1, 1, (2, DRAWS)) + _RNG.uniform(-0.5, 0.5, DRAWS)
BENEFIT = np.array([[0.6], [0.45]]) + 0.15 * _SHARED + _RNG.uniform(-0.05, 0.05, (2, DRAWS))
HARM = np.array([[0.35], [0.25]]) + 0.1 * _SHARED + _RNG.uniform(-0.05, 0.05, (2, DRAWS))
P_BOTH = _RNG.uniform(0.7, 0.95, (2, DRAWS)) * np.minimum(BENEFIT, HARM)
SD = _RNG.uniform([[0.5], [0.2]], [[0.9], [0.4]], (2, DRAWS))


@dataclass
class Case:
    arms: int
    measure: str
    association: float | np.ndarray
    sds: dict = field(default_factory=dict)
    both: float | None = None

    @property
    def within(self):
        return {"association": self.association, **self.sds}


CASES = {
    "yes/no": Case(1, "odds_ratio", 5.0),
    "yes/no, two arms": Case(2, "p_both", P_BOTH),
    "both is worse": Case(1, "p_both", P_BOTH, both=-3.0),
    "both is better, two arms": Case(2, "correlation", -0.15, both=9.5),
    "normal": Case(1, "correlation", 0.6, {"sd_benefit": 0.4, "sd_harm": 0.8}),
    "normal, two arms": Case(2, "correlation", -0.5, {"sd_benefit": SD, "sd_harm": 0.8}),
    "mixed": Case(1, "correlation", 0.7, {"sd_benefit": SD}),
    "mixed, two arms": Case(2, "correlation", 0.7, {"sd_harm": 0.9}),
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def chance_of_both(case, arm):
    benefit, harm = BENEFIT[arm], HARM[arm]
    if case.measure == "p_both":
        return case.association[arm]
    if case.measure == "correlation":
        sds = np.sqrt(benefit * (1 - benefit) * harm * (1 - harm))
        return benefit * harm + case.association * sds

    def gap(x, b, h):
        return x * (1 - b - h + x) - case.association * (b - x) * (h - x)

    return np.array([brentq(gap, 0, min(x), x) for x in zip(benefit, harm, strict=True)])


def simulate(case, way):
    """Return simulated expected utilities, groups' means and patients, from the definitions."""
    rng = np.random.default_rng(1)
    own = np.tile(np.arange(DRAWS), GROUPS // DRAWS)[:, np.newaxis]
    other = np.repeat(own[:DRAWS], GROUPS // DRAWS, axis=0) if way == "independent" else own
    extra = 0 if case.both is None else case.both - (10 - 4)
    expected, patients, shape = 0, 0, (GROUPS, GROUP)
    for arm, sign in zip(range(case.arms), (1, -1), strict=False):
        means = BENEFIT[arm][own], HARM[arm][other]
        sds = [
            np.broadcast_to(case.sds[name], SD.shape)[arm][rows] if name in case.sds else None
            for name, rows in (("sd_benefit", own), ("sd_harm", other))
        ]
        both = means[0] * means[1]
        if case.sds:
            correlation = case.association if way == "joint" else 0
            benefit, harm = correlated_outcomes(means, sds, correlation, rng)
        else:
            both = chance_of_both(case, arm)[own] if way == "joint" else both
            benefit = rng.random(shape) < means[0]
            risk = np.where(benefit, both / means[0], (means[1] - both) / (1 - means[0]))
            harm = rng.random(shape) < risk
        expected += sign * (10 * means[0] - 4 * means[1] + extra * both)
        patients += sign * (10 * benefit - 4 * harm + extra * benefit * harm)
    return expected.ravel(), patients.mean(axis=1), patients[:, 0]


def correlated_outcomes(means, sds, correlation, rng):
    first = 1 if sds[1] is None else 0  # a yes/no outcome is drawn first
    mean, shape = means[first], (GROUPS, GROUP)
    if sds[first] is None:
        sd, drawn = np.sqrt(mean * (1 - mean)), 1.0 * (rng.random(shape) < mean)
    else:
        sd, drawn = sds[first], rng.normal(mean, sds[first], shape)
    score = correlation * (drawn - mean) / sd + np.sqrt(1 - correlation**2) * rng.normal(size=shape)
    second = means[1 - first] + sds[1 - first] * score
    return (second, drawn) if first else (drawn, second)


def cells(values, arms=1):
    return values[:arms].T.tolist() if isinstance(values, np.ndarray) else values


def from_a_cell(case):
    """Return ways × measures × questions, as the template lays them out."""
    comparator = (cells(BENEFIT[1:]), cells(HARM[1:])) if case.arms == 2 else (None, None)
    table = evaluate(
        "PREDICTION_COMPARE",
        *(cells(BENEFIT), cells(HARM), 10, 4, cells(case.association, case.arms), case.measure),
        *(GROUP, *comparator),
        *(cells(case.sds.get(name), case.arms) for name in ("sd_benefit", "sd_harm")),
        *(case.both, THRESHOLD, 0.9),
    )
    rows = {row[0].lower(): row[1:] for row in table}
    questions = "expected utility", "group", "patient"
    return np.array([[rows[f"{each}: {x}"] for each in questions] for x in MEASURES]).transpose(
        2, 0, 1
    )


def from_json(arguments, capsys):
    capsys.readouterr()
    assert main(["compare", *map(str, arguments), "--json"]) == 0
    output = json.loads(capsys.readouterr().out)
    (result,) = output["increments"] or output["arms"]
    by_size = {each["patients"]: each for each in result["predictions"]}
    questions = result["expected_utility"], by_size[GROUP], by_size[1]
    return np.array([[[each[way][x] for each in questions] for x in MEASURES] for way in WAYS])


def on_the_sheet(book):
    return np.array([[row[1:] for row in book.rows(f"{way}_results")] for way in WAYS])


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    write_template("prediction", path := tmp_path_factory.mktemp("prediction") / "blank.xlsx")
    return path


@pytest.fixture
def book(calc, blank):
    with calc.open(blank) as opened:
        yield opened


def fill(book, case):
    for arm, place in zip(range(case.arms), ("Draws!A2", "Draws!C2"), strict=False):
        book.set(place, np.column_stack([BENEFIT[arm], HARM[arm]]).tolist())
    places = {"association": "Draws!E2", "sd_benefit": "Draws!G2", "sd_harm": "Draws!I2"}
    for name, value in case.within.items():
        book.set(places[name] if isinstance(value, np.ndarray) else name, cells(value, case.arms))
    typed = {"measure": LABELS[case.measure], "group_size": GROUP, "threshold": THRESHOLD}
    for name, value in (typed | {"level": 0.9, "utility_of_both": case.both}).items():
        if value is not None:
            book.set(name, value)


@every_case
def test_a_cell_agrees_with_simulated_patients(case):
    for way, figures in zip(WAYS, from_a_cell(case), strict=True):
        # The limits of expected utility are interpolated between draws, so may be one draw out.
        errors = 1 / DRAWS, 0.005, 0.005
        for values, found, error in zip(simulate(case, way), figures.T, errors, strict=True):
            mean, sd, lower, upper, probability = found
            assert mean == pytest.approx(values.mean(), abs=0.01 * sd), way
            assert sd == pytest.approx(values.std(), rel=0.007), way
            assert probability == pytest.approx(np.mean(values > THRESHOLD + 1e-9), abs=0.007), way
            for limit, share in (lower, 0.05), (upper, 0.95):
                least, most = np.quantile(values, [share - error, share + error])
                assert least - 1e-9 <= limit <= most + 1e-9, way


@every_case
def test_the_template_and_its_report_agree_with_a_cell(book, case, tmp_path, capsys):
    fill(book, case)
    expected = from_a_cell(case)
    assert not book.get("overall_check").startswith("Problem"), book.get("overall_check")
    assert on_the_sheet(book) == pytest.approx(expected)
    joint, conditional, apart = expected[:, MEASURES.index("sd")] ** 2
    parts = np.array([row[1:] for row in book.rows("dependence")[:4]])
    assert parts == pytest.approx(
        np.array([apart, conditional - apart, joint - conditional, joint])
    )
    book.save(saved := tmp_path / "saved.xlsx")
    assert from_json([saved], capsys) == pytest.approx(expected)


def test_word_gives_the_sheets_figures(book, tmp_path):
    fill(book, CASES["both is better, two arms"])
    book.save(saved := tmp_path / "saved.xlsx")
    assert main(["report", str(saved), "--out", str(tmp_path / "report.docx")]) == 0
    document = docx.Document(tmp_path / "report.docx")
    rows = [[cell.text for cell in row.cells] for each in document.tables for row in each.rows]
    for label, figures in zip(
        ("The mean of 6 patients", "One patient"), on_the_sheet(book)[0].T[1:], strict=True
    ):
        written = next(row[2:] for row in rows if row[:2] == [label, "Joint"])
        assert [float(x.replace("−", "-")) for x in written] == pytest.approx(figures, abs=0.006)
    assert any("+ 3.5*B*H" in paragraph.text for paragraph in document.paragraphs)


def test_the_example_lends_no_association_to_pasted_draws(book, tmp_path):
    assert book.get("Results!A3").startswith("Synthetic example")
    book.set("Draws!A2", np.column_stack([BENEFIT[0], HARM[0]]).tolist())
    for name, value in ("group_size", 10), ("measure", "odds ratio"):
        book.set(name, value)
        assert "never assumed" in book.get("conclusion")
        assert set(on_the_sheet(book).ravel()) == {"–"}
        book.save(saved := tmp_path / f"{name}.xlsx")
        with pytest.raises(InputError, match="never assumed"):
            analyse_template(saved)
    book.set("association", 1)
    assert on_the_sheet(book)[0] == pytest.approx(on_the_sheet(book)[1], abs=0.05)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"association": 0.1}, "on both the Inputs sheet and the Draws sheet"),
        ({"Draws!F7": 0.9}, "row 7 is not attainable"),
        ({"Draws!C9": 1.2}, "row 9 is 1.2"),
        ({"Draws!D41": None}, "row 41 is blank"),
        ({"Draws!F2:F41": None}, "a column for each arm"),
        ({"Draws!C2:D41": None}, "2 columns, for 1 arm"),
        ({"arm_name": "Drug", "comparator": "drug"}, "different names"),
        ({"sd_harm": 2}, "A normal outcome has no odds ratio"),
        ({"group_size": 2.5}, "whole number"),
    ],
)
def test_the_sheet_and_its_report_refuse_the_same_mistakes(book, tmp_path, changes, words):
    fill(book, CASES["yes/no, two arms"])
    for place, value in changes.items():
        book.clear(place) if value is None else book.set(place, value)
    assert book.get("conclusion").startswith("No results")
    assert words in book.get("conclusion")
    book.save(saved := tmp_path / "saved.xlsx")
    with pytest.raises(InputError, match=words):
        analyse_template(saved).predictions  # noqa: B018


@pytest.fixture
def options(tmp_path):
    names = ",".join(f"{x}_{arm}" for x in ("b", "h", "both") for arm in ("New", "Old"))
    values = np.vstack([BENEFIT, HARM, P_BOTH]).T
    np.savetxt(path := tmp_path / "draws.csv", values, delimiter=",", header=names, comments="")
    columns = "--benefit b_{arm} --harm h_{arm} --comparator Old"
    return [str(path), *f"{columns} --predict {GROUP} --threshold {THRESHOLD} --level 0.9".split()]


def test_a_file_fills_the_template_and_an_upgrade_keeps_it(options, tmp_path, capsys):
    first, second = tmp_path / "first.xlsx", tmp_path / "second.xlsx"
    options += ["--p-both", "both_{arm}", "--utility", "10*B - 4*H - 9*B*H"]
    assert main(["template", "prediction", *options, "--out", str(first)]) == 0
    assert upgrade(first, second).left_behind == ()
    expected = from_a_cell(Case(2, "p_both", P_BOTH, both=-3.0))
    assert from_json([*options, "--predict", 1], capsys) == pytest.approx(expected)
    for path in first, second:
        assert from_json([path], capsys) == pytest.approx(expected)
        assert read_template(path).study.arm_names == ["New", "Old"]
        stored = openpyxl.load_workbook(path, data_only=True)["Results"]
        assert [cell.value for cell in stored[5 + 1]][1:] == pytest.approx(expected[0, -1])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("--w-benefit 10 --w-harm 4", "Give one of --p-both, --odds-ratio or --correlation"),
        ("--utility 1+B-H --odds-ratio 2", "neither outcome"),
        ("--utility B+H --odds-ratio 2", "a negative weight"),
        ("--utility B-H --odds-ratio 2 --predict 50", "more than one size"),
    ],
)
def test_what_the_template_cannot_hold_is_refused(options, tmp_path, capsys, more, words):
    out = tmp_path / "out.xlsx"
    assert main(["template", "prediction", *options, *more.split(), "--out", str(out)]) == 2
    assert words in " ".join(capsys.readouterr().err.split())
    assert not out.exists()


@pytest.mark.parametrize("name", ["four-cell", "four-cell-calculator"])
def test_counts_predict_a_harm_that_was_not_seen(calc, tmp_path, name):
    write_template(name, path := tmp_path / "blank.xlsx")
    counts = {"your_both": 0, "your_benefit_only": 16, "your_harm_only": 0, "your_neither": 4}
    with calc.open(path) as book:
        for place, value in (counts | {"w_benefit": 1, "w_harm": 20}).items():
            book.set(place, value)
        observed, predicted = (
            [row[1] for row in book.rows(x)] for x in ("comparison", "prediction")
        )
        independent = [row[2] for row in book.rows("prediction")]
        assert "The patients observed" in book.get("Results!A7")
        book.save(saved := tmp_path / "saved.xlsx")
        book.set("prior", 1)
        assert book.rows("prediction")[0][1] == pytest.approx((-19 + 17 - 20) / 24)
        book.save(other := tmp_path / "other prior.xlsx")
    assert observed[:2] == pytest.approx([0.8, 0.4])
    assert predicted[:2] == pytest.approx([-0.14, 4.25], abs=0.005)
    analysis = analyse_template(saved)
    (found,) = analysis.predictions.values()
    for way, figures in ("joint", predicted), ("independent", independent):
        reported = [getattr(found.groups[1][way], x) for x in MEASURES]
        assert reported == pytest.approx(figures, abs=0.002)
    assert not any("prediction differs" in each for each in analysis.warnings)
    assert any("prediction differs" in each for each in analyse_template(other).warnings)
