"""The economic sections of a report, on synthetic studies and on the smoking model."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from support.reference import agrees, data_set
from support.said import everything_said

import jointutility as ju
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Population, Settings
from jointutility.analysis.study import Arm, Basis, Parameters, Study
from jointutility.content.blocks import Figure, Number, ReportTable
from jointutility.content.outline import as_data, as_text, exhibits
from jointutility.content.planes import economic_plane
from jointutility.documents.reports.pictures import picture

EFFECT, PRICE, IDLE = np.random.default_rng(0).normal(size=(3, 1000))
QALYS = {"Usual": 5 + 0 * EFFECT, "Poor": 4.9 + EFFECT / 50, "New": 5.1 + EFFECT / 25}
COSTS = {"Usual": 0 * PRICE, "Poor": 500 + 0 * PRICE, "New": 2000 + 400 * EFFECT + 100 * PRICE}
INPUTS = {"effect": EFFECT, "price": PRICE, "idle": IDLE}
SETTINGS = Settings(
    wtp=(18_000, 30_000), units="£", target="expected", population=Population(100, 3, 0.25)
)


def study(qalys=QALYS, costs=COSTS, names=None, **changes):
    arms = tuple(Arm(n, qalys[n][:, None], costs[n][:, None]) for n in names or qalys)
    return replace(Study(basis=Basis.DRAWS, arms=arms), **changes)


def with_parameters(names=None):
    inputs = Parameters(tuple(INPUTS), np.column_stack(list(INPUTS.values())))
    return study(names=names, parameters=inputs)


def text_of(analysis):
    return " ".join(as_text(analysis).split())


def series(analysis, key):
    return {each.name: each for each in exhibits(analysis)[key].chart().series}


def test_the_json_agrees_with_the_worksheet_functions():
    data = as_data(analyse(with_parameters(), SETTINGS))
    assert [(row["arm"], row["status"]) for row in data["icers"]] == [
        ("Usual", "Frontier"),
        ("Poor", "Dominated"),
        ("New", "Frontier"),
    ]
    (comparison,) = data["icer_comparisons"]
    table = ju.icer_compare(QALYS["New"] - QALYS["Usual"], COSTS["New"])
    assert data["icers"][2]["icer"] == agrees(table["ICER", "Joint"])
    assert comparison["independent"]["interval"]["upper"] == agrees(table["Upper", "Independent"])
    for wtp, entry, evppi in zip(
        SETTINGS.wtp, data["by_wtp"], data["parameters"]["evppi"], strict=True
    ):
        evpi = min(ju.decision_compare(QALYS, COSTS, wtp, 1).column("Expected loss joint"))
        assert entry["evpi"]["joint"] == agrees(evpi)
        assert entry["population_evpi"]["joint"] == agrees(evpi * (100 + 80 + 64))
        expected = ju.evppi(INPUTS, QALYS, COSTS, wtp, 1).column("EVPPI")
        assert [value["evppi"] for value in evppi["values"]] == agrees(expected)
        marks = {value["parameter"]: value["within_error"] for value in evppi["values"]}
        assert marks["idle"]
    assert [entry["best"] for entry in data["by_wtp"]] == [["Usual"], ["New"]]
    first = data["parameters"]["drivers"]["terms"][0]
    assert (first["parameter"], first["term"]) == ("effect", agrees(-2 * 720 * 400, rel=0.1))


def test_reports_list_every_input_and_mark_those_within_their_error():
    tables = exhibits(analyse(with_parameters(), SETTINGS))
    for table in tables["evppi_table"], tables["drivers_table"]:
        marks = {row[0]: row[table.header.index("Within error")] for row in table.rows}
        assert (marks["effect"], marks["idle"]) == ("No", "Yes")
        assert "price" in marks


def test_every_number_in_a_table_is_at_its_path_in_the_json():
    analysis = analyse(with_parameters(), SETTINGS)
    data, tables = as_data(analysis), exhibits(analysis)
    for name in "icers", "icer_intervals", "quadrants", "wtp", "evpi", "evppi", "drivers":
        for number in (cell for row in tables[f"{name}_table"].rows for cell in row):
            if isinstance(number, Number) and number.field:
                entry = data
                for step in number.field.replace("]", "").replace("[", ".").split("."):
                    entry = entry[int(step) if step.isdigit() else step]
                assert entry == (None if number.value is None else agrees(number.value))


def test_a_negative_icer_is_put_in_words_and_not_printed():
    analysis = analyse(study(names=["Usual", "Poor"]), SETTINGS)
    assert "Usual dominates" in text_of(analysis)
    assert exhibits(analysis)["icer_intervals_table"].rows[0][2].value is None


def test_the_ellipses_hold_their_share_and_only_the_joint_one_leans():
    analysis = analyse(study(names=["Usual", "New"]), SETTINGS)
    drawn, points = (
        series(analysis, "cost_effectiveness_plane_figure"),
        (QALYS["New"] - 5, COSTS["New"]),
    )
    for side, correlation in ("joint", np.corrcoef(points)[0, 1]), ("independent", 0):
        outline = drawn[f"95% ellipse, {side}"]
        scores = [
            (edge - p.mean()) / p.std()
            for edge, p in zip((outline.x, outline.y), points, strict=True)
        ]
        distances = np.einsum(
            "in,ij,jn->n", scores, np.linalg.inv([[1, correlation], [correlation, 1]]), scores
        )
        assert distances == agrees(np.full(len(distances), -2 * np.log(0.05)), rel=1e-6)
    assert (drawn["Frontier"].x, drawn["Frontier"].y) == (
        agrees([0, points[0].mean()]),
        agrees([0, points[1].mean()]),
    )
    hidden = analyse(study(names=["Usual", "New"]), replace(SETTINGS, with_draws=False))
    marks = exhibits(hidden)["cost_effectiveness_plane_figure"].chart()
    assert "points" not in map(marks.mark, marks.series)


def test_the_curves_follow_the_smoking_data(shared):
    columns, r = data_set(shared, "bcea_smoking")
    qalys, costs = ({a: columns[f"{side}_{a}"] for a in r["arms"]} for side in ("effect", "cost"))
    analysis = analyse(study(qalys, costs), SETTINGS)
    weights = [50, 100, 150, 200, 300, 500, 1000, 5000, 25_000]
    exact, drawn = (
        ju.decision_curve(qalys, costs, weights, 1),
        series(analysis, "acceptability_figure"),
    )
    for arm in qalys:
        read_off = np.interp(weights, drawn[arm].x, drawn[arm].y)
        assert read_off == agrees(exact.column(arm), abs=0.02)
    assert exhibits(analysis)["acceptability_close_up_figure"].chart().x.highest == 600


def test_without_a_willingness_to_pay_there_are_curves_and_no_icers():
    analysis = analyse(with_parameters(), Settings((18_000,), (1,)))
    assert "icers" not in as_data(analysis)
    assert {"acceptability_figure", "evppi_table", "drivers_table"} <= set(exhibits(analysis))


def test_draws_of_patients_have_no_value_of_information():
    analysis = analyse(with_parameters(), replace(SETTINGS, target="patient"))
    assert not {"evpi_table", "evpi_figure", "evppi_table"} & set(exhibits(analysis))
    assert "evpi" not in as_data(analysis)["by_wtp"][0]


def test_one_arm_is_taken_as_increments_and_the_report_says_so():
    analysis = analyse(study({"All": QALYS["New"] - 5}, {"All": COSTS["New"]}), SETTINGS)
    assert as_data(analysis)["icers"][1]["icer"] == agrees(20_000, rel=0.02)
    assert "only if its costs and QALYs are increments" in text_of(analysis)


def weighted():
    base, shares = with_parameters(), np.exp(EFFECT) / np.exp(EFFECT).sum()
    return replace(base, arms=tuple(replace(arm, probabilities=shares) for arm in base.arms))


def many_arms(count):
    sides = np.random.default_rng(count).normal(size=(2, count, 50))
    return study(*({f"Arm {at}": draws for at, draws in enumerate(side)} for side in sides))


STUDIES = {
    "usual": with_parameters,
    "one arm": lambda: with_parameters(["New"]),
    "equal arms": lambda: study({"A": IDLE, "B": IDLE}, {"A": PRICE, "B": PRICE}),
    "constant arms": lambda: study(*[{"A": np.ones(30), "B": np.full(30, 2.0)}] * 2),
    "unpaired": lambda: study(paired=False),
    "patients": lambda: study(basis=Basis.PATIENTS, paired=False),
    "weighted": weighted,
    "ten arms": lambda: many_arms(10),
    "twenty arms": lambda: many_arms(20),
}


@pytest.mark.parametrize("wtp", [(20_000, 0), (0,)])
@pytest.mark.parametrize("name", STUDIES)
def test_any_study_gives_icers_and_finite_charts(name, wtp):
    analysis = analyse(STUDIES[name](), replace(SETTINGS, wtp=wtp))
    assert json.loads(json.dumps(as_data(analysis), allow_nan=False))["icers"]
    for exhibit in exhibits(analysis).values():
        if isinstance(exhibit, ReportTable):
            assert {len(row) for row in exhibit.rows} == {len(exhibit.header)}
        else:
            drawn = [y for each in exhibit.chart().series for y in each.y if y is not None]
            assert np.isfinite(drawn).all()


def test_each_figure_can_be_drawn():
    figures = exhibits(analyse(with_parameters(), SETTINGS))
    for key in "cost_effectiveness_plane", "acceptability", "drivers":
        assert isinstance(figure := figures[f"{key}_figure"], Figure)
        assert picture(figure.chart()).startswith(b"\x89PNG")


def test_the_first_page_gives_the_icers_that_make_an_arm_the_best():
    icer = COSTS["New"].mean() / (QALYS["New"].mean() - 5)
    for wtp in 10_000, 50_000:
        opening = text_of(analyse(study(), replace(SETTINGS, wtp=(wtp,)))).split("The arms")[0]
        assert f"The ICER of New against Usual is £{icer:,.0f} a QALY." in opening
    assert "Usual is dominant" in text_of(analyse(study(names=["Poor", "Usual"]), SETTINGS))


@pytest.mark.parametrize("target", [None, "expected", "patient"])
def test_a_willingness_to_pay_brings_the_fields_own_words_throughout(target):
    unrelated = study({"A": EFFECT / 9, "B": 0.1 + 0 * EFFECT}, {"A": 0 * IDLE, "B": 2000 * IDLE})
    trial = replace(unrelated, basis=Basis.PATIENTS, paired=False)
    for each in with_parameters(), unrelated, trial, study(names=["New"]):
        said = " ".join(everything_said(analyse(each, replace(SETTINGS, target=target))))
        assert not re.findall(
            r".{30}(?:\butility|harm|(?<!monetary )(?<!net health )benefit)", said.lower()
        )


def test_a_trial_is_shown_at_each_willingness_to_pay():
    trial = study(names=["Usual", "New"], basis=Basis.PATIENTS, paired=False)
    analysis = analyse(trial, replace(SETTINGS, wtp=(10_000, 50_000), target=None))
    entries = as_data(analysis)["by_wtp"]
    assert [entry["best"] for entry in entries] == [["Usual"], ["New"]]
    arms, qalys, costs = (
        ["Usual"] * 1000 + ["New"] * 1000,
        *(np.append(side["Usual"], side["New"]) for side in (QALYS, COSTS)),
    )
    for entry in entries:
        effect = ju.trial_compare(arms, qalys, costs, entry["wtp"], 1, "New", "Usual")
        gain = entry["decision"][1]["mean"] - entry["decision"][0]["mean"]
        assert gain == agrees(effect["Mean", "Joint"])
    assert "At £50,000 a QALY, New has the highest" in text_of(analysis)


def test_the_plane_says_how_many_draws_it_leaves_out():
    costs = COSTS | {"New": np.append(COSTS["New"][:-1], 60_000)}
    chart = exhibits(analyse(study(costs=costs, names=["Usual", "New"]), SETTINGS))[
        "cost_effectiveness_plane_figure"
    ].chart()
    points = zip(QALYS["New"] - QALYS["Usual"], costs["New"], strict=True)
    x, y = chart.x, chart.y
    outside = sum(
        not (x.lowest <= q <= x.highest and y.lowest <= c <= y.highest) for q, c in points
    )
    assert y.highest < 60_000
    assert f"leave out {outside} of the 1,000 points" in chart.alt_text
    assert {"£18,000", "£30,000"} <= {series.name for series in chart.series}


def test_no_two_of_many_arms_share_a_colour_on_the_plane():
    qalys = {f"Arm {arm}": 5 + arm / 10 + EFFECT / (20 + arm) for arm in range(10)}
    costs = {f"Arm {arm}": 100 * arm + PRICE * (20 + arm) for arm in range(10)}
    costs["Arm 9"] += 5000  # so that it is on the frontier, as Arm 8 is
    plane = economic_plane(analyse(study(qalys, costs), SETTINGS))
    clouds = [each for each in plane.series if each.name in qalys and len(each.x) > 1]
    colours = [cloud.look.colour for cloud in clouds]
    assert len(colours) == len(set(colours)) == 8


@pytest.mark.parametrize(
    ("benefit", "harm", "words"),
    [
        ("LYs", "Cost", "is called QALYs"),
        ("total_DALYs", "Cost", "more is better"),
        ("QALYs", "Cost (£000)", "in thousands"),
        ("QALYs", "Cost, $m", "or millions"),
        ("QALYs", "Cost (£)", None),
        ("Quality-adjusted life years", "Cost per 1000 (£ mean)", None),
        ("effect", "Cost at 2000 prices", None),
    ],
)
def test_a_header_that_is_not_qalys_or_plain_money_is_pointed_out(benefit, harm, words):
    warnings = analyse(study(benefit_names=(benefit,), harm_names=(harm,)), SETTINGS).warnings
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_a_population_that_cannot_be_used_is_not_passed_over():
    (warning,) = analyse(study(), replace(SETTINGS, target="patient")).warnings
    assert warning.startswith("The population was not used")
