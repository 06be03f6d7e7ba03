"""The starter templates, filled with each kind of analysis that they are for."""

import re
import subprocess
import sys
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pytest
from support.packages import differing, faults, part
from support.reports import analysed
from support.studies import study_of

import jointutility as ju
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.cli import main
from jointutility.documents.templates import synthetic
from jointutility.documents.user_templates.starters import OUTLINES, starter_template

COMMITTED = Path(__file__).parents[3] / "report-templates"
REGENERATE = (
    "Out of date. Run: python -m jointutility.documents.user_templates.starters report-templates"
)
EXAMPLES = {"economic": synthetic.four_arms, "benefit-risk": synthetic.two_arms}
REAL = {
    "economic": "bcea_smoking/draws.csv --benefit effect_{arm} --harm cost_{arm} --wtp 250 "
    "--target expected",
    "benefit-risk": "cdisc_pilot/patients.csv --benefit response --harm ae --by arm "
    "--w-benefit 10 --w-harm 4",
}


def lines(path):
    return ["".join(p.xpath(".//w:t/text()")) for p in docx.Document(path).element.xpath("//w:p")]


def cell_texts(path):
    return [
        str(cell.value or "")
        for sheet in openpyxl.load_workbook(path)
        for row in sheet
        for cell in row
    ]


def design(path):
    """In terms that no library's version changes."""
    if path.suffix == ".docx":
        return lines(path), [paragraph.style.name for paragraph in docx.Document(path).paragraphs]
    return {
        sheet.title: (
            [(cell.value, cell.number_format) for row in sheet for cell in row],
            [rule.formula for area in sheet.conditional_formatting for rule in area.rules],
        )
        for sheet in openpyxl.load_workbook(path)
    }


@pytest.mark.slow
def test_the_committed_starters_are_up_to_date_and_valid(tmp_path):
    command = [sys.executable, "-m", "jointutility.documents.user_templates.starters", tmp_path]
    subprocess.run(command, check=True)
    assert len(list(tmp_path.iterdir())) == 4
    for fresh in tmp_path.iterdir():
        assert design(COMMITTED / fresh.name) == design(fresh), REGENERATE
        assert not faults(COMMITTED / fresh.name)


def test_the_command_writes_a_starter(tmp_path):
    assert main(["starter", "economic", "--out", str(tmp_path / "ours.xlsx")]) == 0
    assert design(tmp_path / "ours.xlsx") == design(COMMITTED / "economic.xlsx")
    assert main(["starter", "economic", "--out", str(tmp_path / "ours.pdf")]) == 2


def test_each_table_and_figure_that_they_ask_for_exists():
    """They leave out what an analysis lacks, so a wrong name would go unnoticed."""
    lines = "\n".join(outline.lines for outline in OUTLINES.values())
    asked = set(re.findall(r"^(?:Table|Figure) (\w+)$", lines, re.MULTILINE))
    asked |= {field for outline in OUTLINES.values() for field in outline.table_sheets.values()}
    assert {"overview", "weight_figure"} < asked
    assert asked | {"effects[0].table"} <= ju.fields().keys()


def test_word_does_not_open_them_in_compatibility_mode(tmp_path):
    (path := tmp_path / "ours.docx").write_bytes(starter_template("economic", path))
    assert re.search(r'"compatibilityMode"[^>]* w:val="15"', part(path, "word/settings.xml"))


@pytest.mark.parametrize("ending", [".docx", ".xlsx"])
def test_a_trial_known_only_by_its_margins_fills_them(ending, tmp_path):
    template, out = tmp_path / f"ours{ending}", tmp_path / f"report{ending}"
    template.write_bytes(starter_template("benefit-risk", template))
    analysis = analysed("margins", odds_ratio=None)
    ju.write_report(analysis, out, template=template)
    text = "\n".join(lines(out) if ending == ".docx" else cell_texts(out))
    assert not re.search(r"undefined|#N/A|\{|None\b(?!\.$)", text, re.MULTILINE)
    if ending == ".docx":
        mean = ju.results(analysis)["increments"][0]["independent"]["mean"]
        assert f"the mean difference in net utility is {mean:.3f}" in text


@pytest.mark.parametrize("kind", REAL)
@pytest.mark.slow
def test_real_data_fill_them_and_the_captions_are_numbered_again(
    kind, shared, tmp_path, monkeypatch
):
    monkeypatch.chdir(shared / "data")
    document, workbook = tmp_path / "report.docx", tmp_path / "report.xlsx"
    for out in document, workbook:
        template = COMMITTED / (kind + out.suffix)
        options = ["--template", str(template), "--out", str(out)]
        assert main(["report", *REAL[kind].split(), *options]) == 0
        assert not faults(out)
    text = "\n".join(lines(document))
    numbers = [int(number) for number in re.findall(r"^Table (\d+)\.", text, re.MULTILINE)]
    assert numbers == list(range(1, len(docx.Document(document).tables) + 1))
    assert "{" not in text
    sheets = openpyxl.load_workbook(workbook)
    assert all(sheet["A3"].value for sheet in sheets.worksheets[1:])  # each has its table


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_workbook_starter_still_fills_after_calc_has_saved_it(kind, tmp_path, plain_calc):
    analysis = analyse(*EXAMPLES[kind]())
    saved, out = tmp_path / "saved.xlsx", tmp_path / "report.xlsx"
    with plain_calc.open(COMMITTED / f"{kind}.xlsx") as book:
        book.save(saved)
    ju.write_report(analysis, out, template=saved)
    report = openpyxl.load_workbook(out)
    assert report["Summary"]["A2"].value == analysis.headline
    assert report["Arms"]["B3"].value == pytest.approx(analysis.study.arms[0].benefit.mean())
    assert all(name.startswith("xl/worksheets/sheet") for name in differing(saved, out))
    assert not faults(out) - faults(saved)


def test_the_word_starter_tells_close_arms_apart(tmp_path):
    means = np.array([10.64, 10.66, 10.68, 10.69])
    qalys, costs = np.random.default_rng(0).normal(size=(2, 500, 4))
    study = study_of("ABCD", means + qalys / 100, [900, 1_000, 1_200, 1_700] + 50 * costs)
    analysis = analyse(study, Settings(wtp=(20_000,), target="expected"))
    ju.write_report(analysis, tmp_path / "report.docx", template=COMMITTED / "economic.docx")
    columns = (
        x.cells for table in docx.Document(tmp_path / "report.docx").tables for x in table.columns
    )
    shown = [
        [float(x.text) for x in cells[1:]] for cells in columns if cells[0].text == "Mean QALYs"
    ]
    assert shown
    assert all(column == pytest.approx(means, abs=0.002) for column in shown)
