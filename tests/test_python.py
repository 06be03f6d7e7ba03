"""The package as a Python user, an editor and a notebook see it."""

import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.reference import agrees

import jointutility as ju

ROOT = Path(__file__).parents[1]
RESPONSE, EVENT = [0.6, 0.7, 0.5, 0.8], [0.1, 0.2, 0.05, 0.25]


def test_the_stub_is_up_to_date():
    pytest.importorskip("ruff")
    script = runpy.run_path(str(ROOT / "scripts/python_stub.py"))
    assert script["STUB"].read_text("utf-8") == script["stub"](), "Run scripts/python_stub.py"


@pytest.mark.slow
def test_a_type_checker_sees_each_functions_arguments(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import numpy as np, jointutility as ju",
        "sd: float = ju.joint_utility_sd(np.ones(3), [1, 2, 3.5], w_benefit=10, w_harm=[4])",
        "ju.decision_compare({'A': [1], 'B': [2]}, {'A': [1], 'B': [2]}, 1, 1).column('Mean')",
        "ju.joint_utility_sd([1], [2], 10, w_cost=4)",
        "text: str = ju.joint_utility_var([1], [2], 10, 4)",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout
    faulted = {line.split("use.py:")[1][0] for line in output.splitlines() if ": error:" in line}
    assert faulted == {"4", "5"}, output


def test_help_shows_what_to_pass():
    assert "benefit: 'Values'" in str(inspect.signature(ju.joint_utility_var))
    assert {"joint_utility_var", "analyse"} <= set(ju.__all__) & set(dir(ju))


def test_a_table_converts_to_pandas_and_escapes_its_html():
    frame = ju.joint_utility_compare(RESPONSE, EVENT, 10, 4).to_pandas()
    assert frame.loc["Variance"].tolist() == agrees([0.65, 1.35, -0.7])
    assert frame["Difference"].dtype == float
    table = ju.decision_compare({"<b>": [1, 2], "B": [2, 0]}, {"<b>": [0, 0], "B": [0, 1]}, 1, 1)
    assert "<td>&lt;b&gt;</td>" in table._repr_html_()


def test_a_footnote_is_a_row_only_in_a_spreadsheet():
    benefits, harms = np.random.default_rng(0).normal(size=(2, 1500, 3))
    table = ju.decision_compare(benefits, harms, 1, 1)
    assert len(table) == len(table.to_pandas()) == 3
    assert min(table.column("Expected loss joint")) > 0
    cells = ([list("ABC"), *side.tolist()] for side in (benefits, harms))
    assert ju.evaluate("DECISION_COMPARE", *cells, 1, 1)[-1][0] == table.notes[0]


def test_a_whole_analysis_of_values_in_memory():
    alone = ju.analyse(ju.study_of(RESPONSE, EVENT), 10, 4)
    assert ju.results(alone)["arms"][0]["independent"]["variance"] == agrees(1.35)
    benefits = pd.DataFrame({"Old": [0.5] * 4, "New": RESPONSE})
    harms = pd.DataFrame({"New": EVENT, "Old": [0.1] * 4})
    (increment,) = ju.analyse(ju.study_of(benefits, harms), 10, 4).increments
    assert (increment.title, increment.joint.mean) == ("New minus Old", agrees(1.3))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"w_benefit": 10}, "w_harm="),
        ({"w_benefit": -1, "w_harm": 1}, "0 or more"),
        ({"w_benefit": 10, "w_harm": 4, "wtp": 20_000}, "either wtp="),
        ({"wtp": 20_000, "required": 95}, "from 0 to 1"),
        ({"wtp": 20_000, "target": "patients"}, "expected, patient, group"),
    ],
)
def test_bad_settings_are_named_in_pythons_words(settings, words):
    with pytest.raises(ju.InputError, match=words):
        ju.analyse(ju.study_of(RESPONSE, EVENT), **settings)


@pytest.mark.parametrize(
    ("benefit", "harm", "rows", "words"),
    [
        ({"A": RESPONSE, "B": EVENT}, {"A": EVENT, "B": RESPONSE}, "patients", "trial_compare"),
        (RESPONSE, {"A": EVENT, "B": RESPONSE}, "draws", "a column for each arm"),
        (RESPONSE, EVENT, "moments", "draws or patients"),
        (0.6, 0.1, "draws", "only one draw"),
    ],
)
def test_values_in_memory_that_would_be_misread_are_refused(benefit, harm, rows, words):
    with pytest.raises(ju.InputError, match=words):
        ju.study_of(benefit, harm, rows)


def test_the_population_is_given_as_on_the_command_line():
    # Each draw's net benefit is 1 or -1, so the EVPI is 0.5 a patient.
    study = ju.study_of({"A": [0, 0], "B": [2, 0]}, {"A": [0, 0], "B": [1, 1]})
    settings = {"yearly_patients": 100, "years": 2, "discount_rate": 0.25}
    results = ju.results(ju.analyse(study, wtp=1, target="expected", **settings))
    assert results["population_evpi"]["joint"] == agrees(0.5 * (100 + 80))


def test_the_columns_of_a_dict_are_paired_as_pandas_would_pair_them():
    draws = pd.DataFrame({"Old": EVENT, "New": RESPONSE})
    benefits, backwards = dict(draws.items()), {"Old": draws.Old, "New": draws.New[::-1]}
    for harms in backwards, dict(draws[::-1].items()):
        with pytest.raises(ju.InputError, match="indexes that overlap"):
            ju.decision_compare(benefits, harms, 10, 4)
    # The arms of a long table have rows of their own.
    from_long = {"Old": draws.Old, "New": draws.New.set_axis(range(4, 8))}
    assert ju.decision_compare(from_long, from_long, 10, 4)["New", "Mean"] == agrees(6 * 0.65)


def test_a_number_names_an_arm_and_none_leaves_a_default():
    doses = {0: EVENT, 10: RESPONSE}
    analysis = ju.analyse(ju.study_of(doses, doses), 10, 4, comparator=10.0, threshold=None)
    assert (analysis.increments[0].title, analysis.settings.threshold) == ("0 minus 10", 0)


@pytest.mark.parametrize(("yes", "no"), [(True, False), ("yes", "no")])
def test_patients_in_memory_may_have_yes_and_no(yes, no):
    study = ju.study_of([yes, yes, yes, no], [no, yes, no, no], "patients")
    assert ju.analyse(study, 10, 4).arms[0].joint.mean == agrees(6.5)


def test_one_patient_is_too_few():
    with pytest.raises(ju.InputError, match="only one patient"):
        ju.study_of([1.5], [2.0], "patients")


def test_only_draws_are_searched_for_a_total_row():
    benefit, harm = np.random.default_rng(1).lognormal(size=(2, 30))
    benefit, harm = np.append(benefit, benefit.sum()), np.append(harm, harm.sum())
    with pytest.raises(ju.InputError, match="Row 31 of benefit is the total"):
        ju.study_of(benefit, harm)
    (patients,) = ju.analyse(ju.study_of(benefit, harm, "patients"), 10, 4).arms
    assert patients.joint.mean == agrees(np.mean(10 * benefit - 4 * harm))
