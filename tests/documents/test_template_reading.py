from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from support.studies import study_of

from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Basis, Intended, StatedMoments, Study
from jointutility.documents.templates import read_template, write_template
from jointutility.errors import InputError


@pytest.fixture
def edited(tmp_path):
    """A template with cells, given by defined name or by address, changed by openpyxl."""

    def edit(name, changes):
        path = tmp_path / f"{name}.xlsx"
        write_template(name, path)
        book = openpyxl.load_workbook(path)
        for place, value in changes.items():
            address = book.defined_names[place].value if place in book.defined_names else place
            sheet, cell = address.split("!")
            book[sheet][cell.replace("$", "")] = value
        book.save(path)
        return path

    return edit


def test_the_example_comes_with_its_own_answers_and_says_what_it_is(edited):
    study, settings = read_template(edited("what-if", {"w_harm": 3}))
    assert (settings.w_benefit, settings.w_harm, settings.target) == ((1,), (3,), "patient")
    assert (study.basis, study.harm_unit) == (Basis.MOMENTS, "points")
    assert study.moments == StatedMoments("All", 12, 3, 4, 2, 0.6)
    assert "synthetic example" in study.warnings[0]


def test_the_analysts_cells_come_without_the_examples_answers(edited):
    draws = {"Draws!A1": "QALYs", "Draws!A2": 1, "Draws!B2": 2, "Draws!A3": "25%", "Draws!B3": 4}
    study, settings = read_template(edited("paired-draws", draws))
    assert (settings.target, settings.are_increments, study.warnings) == (None, None, ())
    assert (study.benefit_names, study.benefit_unit, study.harm_names) == (
        ("QALYs",),
        "",
        ("Harm",),
    )
    assert (study.arm_names, study.arms[0].benefit.tolist()) == (["All"], [[1], [0.25]])


SETTINGS = Settings(
    (3e4,),
    (1,),
    threshold=-2,
    level=0.9,
    required=0.8,
    target="group",
    units="€",
    wtp=(3e4, 2e4, 5e4),
    title="A title",
)
VALUES = np.arange(24.0).reshape(12, 2) ** 2 / 7
IDS = {"chains": np.tile([1.0, 2.0], 6), "draw_ids": np.repeat(np.arange(6.0), 2)}
NAMES = {"benefit_names": ("Health",), "harm_names": ("Cost",), "harm_unit": "€"}


def written_and_read(tmp_path, name, study, settings):
    write_template(name, tmp_path / "mine.xlsx", study=study, settings=settings)
    return read_template(tmp_path / "mine.xlsx")


def assert_same_arms(found, expected):
    assert (found.basis, found.arm_names) == (expected.basis, expected.arm_names)
    for ours, its in zip(found.arms, expected.arms, strict=True):
        np.testing.assert_equal(*(vars(arm) | {"row_numbers": None} for arm in (ours, its)))
    assert {name: getattr(found, name) for name in NAMES} == NAMES


def test_treatments_give_back_what_was_written(tmp_path):
    study = study_of(["Placebo", "New"], VALUES, VALUES / 4, **IDS, **NAMES)
    settings = replace(SETTINGS, comparator="New")
    found = written_and_read(tmp_path, "treatments", study, settings)
    assert_same_arms(found.study, study)
    assert found.settings == settings


def test_paired_draws_give_back_what_was_written(tmp_path):
    intended = Intended(5, 0), Intended(highest=90)
    study = study_of(["A"], VALUES[:, 0], VALUES[:, 1] % 5, **IDS, **NAMES, intended=intended)
    settings = replace(SETTINGS, are_increments=False)
    found = written_and_read(tmp_path, "paired-draws", study, settings)
    assert_same_arms(found.study, study)
    assert (found.settings, found.study.intended) == (settings, intended)


def test_paired_draws_hold_the_increment_of_two_arms(tmp_path):
    study = study_of(["Old", "New"], VALUES, VALUES % 5)
    study, settings = written_and_read(tmp_path, "paired-draws", study, SETTINGS)
    assert (study.arm_names, settings.comparator, settings.are_increments) == (["New"], "Old", True)
    assert study.arms[0].benefit.tolist() == np.diff(VALUES).tolist()


def test_what_if_gives_back_what_was_written(tmp_path):
    study = Study(basis=Basis.MOMENTS, moments=StatedMoments("A", 0.4, 9e3, 0.1, 2e3, -0.3))
    found = written_and_read(tmp_path, "what-if", study, SETTINGS)
    assert (found.study.moments, found.settings) == (study.moments, SETTINGS)


@pytest.mark.parametrize(
    ("cells", "basis", "count"),
    [((1, 2, 3, 14), Basis.PATIENTS, 20), ((0.05, 0.1, 0.15, 0.7), Basis.PROBABILITIES, None)],
)
def test_four_cells_are_patients_or_probabilities(edited, cells, basis, count):
    names = "your_both", "your_benefit_only", "your_harm_only", "your_neither"
    study, settings = read_template(edited("four-cell", dict(zip(names, cells, strict=True))))
    (arm,) = study.arms
    assert (study.basis, arm.count, settings.target) == (basis, count, "patient")
    assert np.hstack([arm.benefit, arm.harm]).tolist() == [[1, 1], [1, 0], [0, 1], [0, 0]]
    assert arm.probabilities == pytest.approx([0.05, 0.1, 0.15, 0.7])


def test_reads_a_file_that_calc_saved_with_formulas_among_the_inputs(calc, tmp_path):
    write_template("paired-draws", tmp_path / "blank.xlsx")
    with calc.open(tmp_path / "blank.xlsx") as book:
        book.set("Draws!A2", [[1.0, 2.0, 1.0], [3.0, 5.0, 1.0]])
        for place, formula in ("Draws!A3", "=A2*7"), ("w_benefit", "=2*6"), ("Draws!A4", '=""'):
            book.set_formula(place, formula)
        book.set("target", "A future patient")
        book.set("intended", 4.0)
        book.save(tmp_path / "saved.xlsx")
    study, settings = read_template(tmp_path / "saved.xlsx")
    assert (settings.w_benefit, settings.target) == ((12,), "patient")
    assert study.arms[0].benefit.tolist() == [[1], [7]]
    assert study.arms[0].chains.tolist() == [1, 1]
    assert study.intended == (Intended(4), Intended())


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("what-if", {"w_harm": "=1+1"}, "Inputs!B28 .* not been calculated"),
        ("what-if", {"w_harm": None}, "w_harm is blank"),
        ("what-if", {"level": 95}, "level is 95"),
        ("what-if", {"target": "Everyone"}, "Choose Expected utility"),
        ("what-if", {"template_format": 4}, "format 4"),
        ("paired-draws", {"Draws!A2": 1, "Draws!A900": "=A2"}, "not been calculated"),
        ("paired-draws", {"Draws!G2": 1}, "right of its shaded columns"),
        ("paired-draws", {"Draws!A2": 1, "Draws!B2": "#N/A"}, "harm row 2 is the error #N/A"),
        ("four-cell", {"your_harm_only": 7}, "both is blank"),
        ("treatments", {"w_harm": 2}, "the harm weight is 1"),
        ("worked-examples", {}, "not a filled-in template"),
    ],
)
def test_refuses_with_the_reason(edited, name, changes, words):
    with pytest.raises(InputError, match=words):
        read_template(edited(name, changes))


def test_refuses_other_files(tmp_path):
    for name in "draws.csv", "draws.xlsx":
        (tmp_path / name).write_text("benefit,harm\n1,2\n")
        with pytest.raises(InputError, match="benefit="):
            read_template(tmp_path / name)
    with pytest.raises(InputError, match="Cannot read"):
        read_template(tmp_path / "absent.xlsx")


@pytest.mark.parametrize("name", ["treatments", "paired-draws", "prediction"])
@pytest.mark.parametrize(
    "further",
    [
        {"formula": "10*B - 4*H - 3*B*H", "w_benefit": (), "w_harm": ()},
        {"predict": (1, 30), "odds_ratio": 2},
        {"odds_ratio": 2},
        {"qaly_weight": 1.2, "wtp": (2e4,), "w_benefit": (), "w_harm": ()},
        {"highest_wtp": 5e4, "wtp": (2e4,), "w_benefit": (), "w_harm": ()},
        {"joint_only": True},
    ],
)
def test_no_template_drops_a_setting(tmp_path, name, further):
    study = study_of(["A", "B"], *np.random.default_rng(0).beta(20, 30, (2, 50, 2)))
    settings, setting = replace(Settings((10,), (4,)), **further), next(iter(further))
    try:
        found = written_and_read(tmp_path, name, study, settings).settings
    except InputError:
        assert not list(tmp_path.iterdir())
    else:
        assert getattr(found, setting) == further[setting]


def test_no_template_drops_an_adjustment(tmp_path):
    benefit, harm, baseline = np.random.default_rng(0).integers(2, size=(3, 40, 2))
    study = study_of(["A", "B"], benefit, harm, basis=Basis.PATIENTS)
    arms = tuple(replace(x, covariates={"u": baseline[:, at]}) for at, x in enumerate(study.arms))
    with pytest.raises(InputError, match="cannot hold an adjustment"):
        written_and_read(tmp_path, "trial", replace(study, arms=arms), Settings((10,), (4,)))
