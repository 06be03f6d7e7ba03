"""The questions of Import draws and Analyse selection. windows/test_ribbon.py adds VBA and COM."""

import json
import re
import shutil
from itertools import takewhile

import numpy as np
import openpyxl
import pytest
from support.excel import CANCEL, NO, YES

from jointutility.documents.templates import read_template
from jointutility.errors import CellError, InputError
from jointutility.hosts.excel import dialogue, ribbon
from jointutility.hosts.excel.dialogue import SelectedCells, write_selection
from jointutility.readers import read_study

INCREMENTS = "draw,qaly,cost\n1,0.5,900\n2,0.25,400\n3,0.125,650\n"
WEIGHTS = NO, "2", "3"  # not QALYs and costs, and then the two weights
FOR_A_PROGRAMMER = re.compile(r"--\w|`|\{\w+\}|\w=[ .,]|'jointutility ")


class Analyst:
    """Presses a button, and gives the answers in turn. After the last they press Cancel."""

    def __init__(self, folder):
        self.folder = folder
        self.shown = []
        self.opened = None

    def imports(self, text, *answers):
        (self.folder / "draws.csv").write_text(text)
        self.press("import_draws", [self.folder / "draws.csv"], *answers)

    def press(self, button, *answers):
        steps, answers, answer = ribbon.press(button), list(answers), None
        while True:
            try:
                step, *details = steps.send(answer)
            except StopIteration:
                break
            if step == "new_workbook":
                self.opened = shutil.copy(details[0], self.folder)
                continue
            self.shown += details[:1]
            cancel = {"message": CANCEL, "question": ""}.get(step, False)
            answer = answers.pop(0) if answers else cancel
        assert answers == []
        assert not any(map(FOR_A_PROGRAMMER.search, self.shown)), self.shown

    def filling(self, template):
        assert self.opened == str(self.folder / f"{template}.xlsx"), self.shown
        return read_template(self.opened)


@pytest.fixture
def analyst(tmp_path):
    return Analyst(tmp_path)


def csv_line(cells):
    return ",".join(map(str, cells))


def values(side):
    return side.ravel().tolist()


@pytest.mark.parametrize("are_increments", [YES, NO])
def test_the_columns_found_are_confirmed_and_the_answers_reach_the_template(
    analyst, are_increments
):
    analyst.imports(INCREMENTS, YES, *WEIGHTS, are_increments, "2")
    assert "Benefit, where more is better: qaly" in analyst.shown[1]
    study, settings = analyst.filling("paired-draws")
    assert values(study.arms[0].harm) == [900, 400, 650]
    assert (settings.w_benefit, settings.w_harm, settings.target) == ((2,), (3,), "patient")
    assert settings.are_increments == (are_increments == YES)


def test_other_columns_can_be_chosen_by_number_or_by_name(analyst):
    analyst.imports(INCREMENTS, NO, "3", "nothing", None, " QALY", NO, YES, *WEIGHTS, YES, "1")
    assert '"nothing" is not one of the choices. Type the number.' in analyst.shown
    study, _ = analyst.filling("paired-draws")
    assert values(study.arms[0].benefit) == [900, 400, 650]


def test_arms_whose_headers_show_nothing_are_named_one_by_one(analyst):
    text = "draw,p,q,r,s\n1,1.5,20,2.5,35\n2,1.25,30,2.75,60\n3,1.75,28,2.25,41\n"
    columns = "p", "q", YES, "r", "s", NO, "Old", "New"
    analyst.imports(text, *columns, YES, *WEIGHTS, "New", "1")
    study, settings = analyst.filling("treatments")
    assert {arm.name: values(arm.harm) for arm in study.arms} == {
        "Old": [20, 30, 28],
        "New": [35, 60, 41],
    }
    assert settings.comparator == "New"


def test_the_same_header_is_read_from_each_sheet_that_was_chosen(analyst, tmp_path):
    book = openpyxl.Workbook()
    for name, draws in {"First": [1.5, 1.25, 1.75], "Second": [20.5, 30, 28]}.items():
        sheet = book.create_sheet(name)
        for row in [("draw", "value"), *enumerate(draws, 1)]:
            sheet.append(row)
    book.save(tmp_path / "model.xlsx")
    columns = "1", "2", "value", "value", NO
    analyst.press("import_draws", [tmp_path / "model.xlsx"], *columns, YES, *WEIGHTS, YES, "1")
    (arm,) = analyst.filling("paired-draws").study.arms
    assert (values(arm.benefit), values(arm.harm)) == ([1.5, 1.25, 1.75], [20.5, 30, 28])


def test_a_row_with_a_gap_is_left_out_only_when_the_analyst_says_so(analyst):
    text = INCREMENTS + "4,,700\n5,0.75,800\n"
    analyst.imports(text)
    assert "B5" in analyst.shown[1]
    assert analyst.opened is None
    analyst.imports(text, "Leave out each row that has a gap", YES, *WEIGHTS, YES, "1")
    assert values(analyst.filling("paired-draws").study.arms[0].harm) == [900, 400, 650, 800]


def test_a_weight_that_could_be_read_in_two_ways_is_asked_again(analyst):
    analyst.imports(INCREMENTS, YES, YES, "20,000", None, "-1", None, "20000", YES, "1")
    assert analyst.filling("paired-draws").settings.w_benefit == (20_000,)


def test_patients_in_two_arms_open_the_trial_template(analyst):
    outcomes = [("Placebo", "Better", 0)] * 3 + [("Placebo", "Worse", 1)] * 5
    outcomes += [("Drug", "Better", 1)] * 6 + [("Drug", "Same", 0)] * 2
    rows = (f"{n},{arm},{change},{rash}" for n, (arm, change, rash) in enumerate(outcomes, 1))
    text = "\n".join(["patient,arm,change,rash", *rows])
    columns = "change", "Better", "rash", NO, "arm"
    analyst.imports(text, *columns, YES, "2", "3", "Placebo")
    study, _ = analyst.filling("trial")
    responded = [np.average(values(arm.benefit), weights=arm.probabilities) for arm in study.arms]
    assert responded == pytest.approx([3 / 8, 6 / 8])


@pytest.mark.parametrize(("answer", "arms"), [("given", ["1", "2"]), ("1", ["All"])])
def test_a_column_that_may_name_the_arms_is_asked_about(analyst, answer, arms):
    rows = (f"{n},{1 + n // 6},{0.5 + n % 5 / 8},{300.5 + n * 37 % 11}" for n in range(12))
    analyst.imports("\n".join(["patient,given,qaly,cost", *rows]), answer)
    assert analyst.shown[1].startswith("Which column names the arms?")
    assert ("Arms: 1 and 2" in analyst.shown[2]) == (len(arms) == 2)


def test_the_comparator_of_increments_is_asked_for(analyst):
    draws = [(n // 2, "XY"[n % 2], n % 7 / 8 - 0.3, 300.5 + n * 37 % 11) for n in range(24)]
    text = "\n".join(["draw,arm,Incremental QALYs,Incremental cost", *map(csv_line, draws)])
    offer = "Name the comparator that every arm is an increment over"
    analyst.imports(text, offer, "Usual care", YES, YES, "20000", "1", "1")
    study, settings = analyst.filling("treatments")
    assert (study.arm_names, settings.comparator) == (["Usual care", "X", "Y"], "Usual care")


def test_the_column_of_studies_is_asked_for(analyst):
    counts = [("P", "Old", 90, 30, 4), ("P", "New", 80, 41, 9)]
    counts += [("Q", "Old", 50, 12, 3), ("Q", "New", 70, 33, 8)]
    text = "\n".join(["source,arm,patients,response,ae", *map(csv_line, counts)])
    analyst.imports(text, "Name the column of studies or strata", "source")
    assert "Arms: Old and New" in analyst.shown[-1]


def test_what_no_template_holds_is_offered_as_a_report(analyst, tmp_path):
    text = "qaly,cost,probability\n0.5,900,0.25\n0.25,400,0.5\n0.125,650,0.25\n"
    analyst.imports(text, YES, *WEIGHTS, "2", YES, str(tmp_path / "report.xlsx"))
    assert analyst.shown[-1] == f"The report is in {tmp_path / 'report.xlsx'}."
    assert analyst.opened is None


def test_a_file_that_cannot_be_read_is_explained(analyst, tmp_path):
    analyst.press("import_draws", [tmp_path / "gone.csv"])
    assert "gone.csv" in analyst.shown[-1]


@pytest.mark.parametrize(("cases", "folder"), [("files", "files"), ("pitfalls", "files/pitfalls")])
def test_no_real_file_ends_in_a_crash_or_in_advice_for_the_command_line(
    analyst, shared, cases, folder
):
    for case in json.loads((shared / "cases" / f"{cases}.json").read_bytes()):
        names = takewhile(lambda word: not word.startswith("--"), case["args"])
        analyst.press("import_draws", [shared / folder / name for name in names])


def test_without_a_template_the_fields_listed_are_said_to_be_synthetic(analyst):
    analyst.press("list_fields", None, YES)
    header, *rows = openpyxl.load_workbook(analyst.opened).active.values
    assert header == ("Field", "Value in a synthetic example")
    assert "{{ verdict }}" in dict(rows)


def test_a_long_menu_keeps_its_question_and_takes_a_name_that_it_does_not_show():
    steps = dialogue.choose("Which? " * 30, [f"{'long ' * 20}{n}" for n in range(150)])
    _, text = next(steps)
    assert len(text) <= 1000
    assert text.count("Which?") == 30
    assert text.endswith("or the name of one of the other 130.")
    with pytest.raises(StopIteration) as chosen:
        steps.send("long " * 20 + "149")
    assert chosen.value.value.endswith(" 149")


def test_a_selection_without_headers_is_named_by_its_columns(tmp_path):
    blocks = [
        SelectedCells(4, 1, [[1.5], [2.5], [2.0]]),
        SelectedCells(4, 27, [[7.0], [9.5], [8.0]]),
    ]
    write_selection(tmp_path / "model.xlsx", "PSA", blocks)
    (arm,) = read_study(tmp_path / "model.xlsx", "Column B", "Column AB").arms
    assert (values(arm.benefit), values(arm.harm)) == ([1.5, 2.5, 2], [7, 9.5, 8])


def test_a_bad_cell_in_a_selection_is_named_by_its_own_address(tmp_path):
    rows = [["qaly", "=cost"], [1.5, 7.0], [2.5, CellError("#DIV/0!")], [2.0, 8.0]]
    write_selection(tmp_path / "model.xlsx", "PSA", [SelectedCells(9, 3, rows)])
    with pytest.raises(InputError, match="E12"):
        read_study(tmp_path / "model.xlsx", "qaly", "=cost")


@pytest.mark.parametrize(
    "blocks",
    [
        [],
        [SelectedCells(0, 0, [[1.0], [2.0]])],
        [SelectedCells(0, 0, [[1.0], [2.0]]), SelectedCells(1, 1, [[1.0], [2.0]])],
    ],
    ids=["a chart", "one column", "different rows"],
)
def test_a_selection_that_cannot_be_paired_is_refused(tmp_path, blocks):
    with pytest.raises(InputError, match="Select the columns"):
        write_selection(tmp_path / "model.xlsx", "PSA", blocks)


PARAMETERS = "draw,response,ae\n1,0.6,0.1\n2,0.7,0.2\n3,0.5,0.05\n4,0.8,0.25\n"


def test_parameters_open_the_prediction_template_once_the_association_is_possible(analyst):
    impossible = "correlation", "0.9", None
    patients = "4", "30", YES, YES, *impossible, "odds ratio", "2.5"
    analyst.imports(PARAMETERS, YES, *WEIGHTS, NO, *patients)
    assert any("not attainable" in text for text in analyst.shown)
    study, settings = analyst.filling("prediction")
    assert values(study.arms[0].harm) == [0.1, 0.2, 0.05, 0.25]
    assert (settings.predict, settings.odds_ratio, settings.correlation) == ((1, 30), 2.5, None)


def test_a_mean_that_is_no_probability_needs_an_sd_and_a_correlation(analyst):
    answers = YES, *WEIGHTS, NO, "4", "30", NO, "0.3", "250"
    analyst.imports(INCREMENTS, *answers)
    assert "correlation of benefit with harm" in analyst.shown[-1]
    assert analyst.opened is None
    analyst.imports(INCREMENTS, *answers, "-0.2")
    _, settings = analyst.filling("prediction")
    assert (settings.sd_benefit, settings.sd_harm, settings.correlation) == (0.3, 250, -0.2)
