"""The manual stays true."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pandas as pd
import pytest
from docx import Document
from openpyxl import Workbook
from scipy import stats

import jointutility as ju
from jointutility.cli import main
from jointutility.functions import FUNCTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.fixture
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "workbooks", tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)


def test_the_function_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/function_reference.py"))
    assert text("docs/functions.md") == script["page"](), "Run scripts/function_reference.py"


def test_the_function_reference_has_every_function_once():
    headings = re.findall(r"^### (\w+)$", text("docs/functions.md"), re.M)
    assert sorted(headings) == sorted(FUNCTIONS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", text(page)):
        headings = re.findall(r"^#+ (.*)$", text(page.parent / target if target else page), re.M)
        anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        assert anchor in anchors, target


def test_the_python_examples_run(in_a_copy, capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", text("docs/python.md"), re.S)), {})
    assert "Usual care" in capsys.readouterr().out


def test_the_example_utilities_rise_with_benefit_and_fall_with_harm():
    formulas = re.findall(r"^\| .* \| `(.*B.*)` \|$", text("docs/method.md"), re.M)
    assert len(formulas) == 5
    for formula in formulas:
        base, helped, harmed = ju.formula_utility([0.6, 0.7, 0.6], [0.4, 0.4, 0.5], formula)
        assert harmed < base < helped


def run_readme_commands(*, reading):
    commands = re.findall(r"^jointutility (.*)$", text("README.md"), re.M)
    chosen = [command for command in commands if any(file in command for file in reading)]
    assert [main(shlex.split(command)) for command in chosen] == [0] * len(chosen)
    return len(chosen)


def paragraphs(path):
    return " ".join(paragraph.text for paragraph in Document(path).paragraphs)


def test_the_readme_quotes_what_its_first_command_prints(in_a_copy, capsys):
    assert run_readme_commands(reading=["compare workbooks/example-draws.csv"]) == 1
    quoted = " ".join(re.findall(r"^> (.*)$", text("README.md"), re.M))
    assert " ".join(capsys.readouterr().out.split()).startswith(quoted)


def test_the_readme_predicts_a_patient_and_reports_an_effects_table(in_a_copy):
    assert run_readme_commands(reading=["--predict", "effects.xlsx"]) == 2
    assert "For one future patient on each arm" in paragraphs("prediction.docx")
    assert "The correlation that matters most" in paragraphs("effects.docx")


def test_the_readme_takes_a_models_sheet_and_a_house_template_to_reports(in_a_copy):
    book = Workbook()
    book.active.append(["Run", "QALYs Usual", "QALYs New", "Cost Usual", "Cost New"])
    draws = np.random.default_rng(0).normal([5, 6, 2000, 9000], [0.2, 0.2, 100, 300], (200, 4))
    for run, row in enumerate(draws.tolist(), 1):
        book.active.append([run, *row])
    book.save("model.xlsx")
    house = Document()
    house.add_paragraph("{{ verdict }}")
    house.add_paragraph("{{ icers_table }}")
    house.save("house.docx")
    assert run_readme_commands(reading=["model.xlsx", "treatments.xlsx"]) == 4
    assert "At £20,000 a QALY, New is best" in paragraphs("psa.docx")
    assert " is best" in paragraphs("submission.docx")


def test_the_readme_takes_a_real_trial_to_reports_from_each_layout(in_a_copy, shared):
    shutil.copy(shared / "data/cdisc_pilot/patients.csv", "patients.csv")
    patients = pd.read_csv("patients.csv")
    responded, harmed = patients.response == 1, patients.ae == 1
    layouts = {
        "cells.csv": {
            "both": responded & harmed,
            "benefit only": responded & ~harmed,
            "harm only": ~responded & harmed,
            "neither": ~responded & ~harmed,
        },
        "paper.csv": {"patients": 1, "response": responded, "ae": harmed},
    }
    for name, columns in layouts.items():
        pd.DataFrame(columns).groupby(patients.arm, sort=False).sum().to_csv(name)
    assert run_readme_commands(reading=["patients.csv", *layouts]) == 3
    for report in "patients.docx", "cells.docx", "paper.docx":
        assert "High is estimated to be worse than Placebo by 1.80" in paragraphs(report)


@pytest.mark.slow
@pytest.mark.parametrize("rows", ["draws", "patients"])
def test_the_three_edits_put_a_result_into_a_report(tmp_path, rows):
    page = text("docs/architecture.md")
    statistic, method, section = map(dedent, re.findall(r"```python\n(.*?)```", page, re.S)[:3])
    package = shutil.copytree(ROOT / "src/jointutility", tmp_path / "jointutility")
    for name, addition in (("engine/conventions", statistic), ("content/comparisons", section)):
        with (package / f"{name}.py").open("a", encoding="utf-8") as module:
            module.write(addition)
    results, last_field = package / "analysis/results.py", "    is_estimate: ClassVar"
    source = results.read_text("utf-8").replace(last_field, indent(method, "    ") + last_field)
    imported = "from jointutility.engine.conventions import interquartile_range\n"
    results.write_text(source + imported, "utf-8")

    old, new = np.random.default_rng(0).normal(0, 30, (2, 201))
    data = pd.DataFrame({"arm": ["Old"] * 201 + ["New"] * 201, "b": [*old, *new], "h": 0})
    if rows == "draws":
        data["draw"] = data.index % 201 + 1
    data.to_csv(tmp_path / "data.csv", index=False)
    options = "data.csv --by arm --benefit b --harm h --w-benefit 1 --w-harm 1 --out out.docx"
    command = [sys.executable, "-m", "jointutility", "report", *options.split(), "--rows", rows]
    subprocess.run([*command, "--target", "expected"], cwd=tmp_path, check=True)

    expected = stats.iqr(new - old)
    if rows == "patients":
        expected = np.ptp(stats.ttest_ind(new, old, equal_var=False).confidence_interval(0.5))
    tables = Document(tmp_path / "out.docx").tables
    last_rows = [[cell.text for cell in table.rows[-1].cells] for table in tables]
    assert ["New minus Old", f"{expected:.2f}"] in last_rows
