"""The reviewer's copy as a file: what it holds, and what it must not."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from openxml_audit import OpenXmlValidator
from support.reports import STUDIES, analysed, hostile, parts, study, written, yes_no

from jointutility import InputError
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.content import outline
from jointutility.content.blocks import Number, Part, ReportTable, Section
from jointutility.documents.reports.spreadsheet import rows


def cells_of(path, **options):
    return [
        cell for sheet in openpyxl.load_workbook(path, **options) for row in sheet for cell in row
    ]


@pytest.mark.parametrize("name", ["priced", "weighted", "yes/no patients"])
def test_the_file_is_valid(tmp_path, name):
    assert OpenXmlValidator().validate(written(tmp_path, analysed(name))).errors == []


def test_it_opens_on_the_decision_and_keeps_its_sheets_and_names(tmp_path):
    analysis = analysed("two harms")
    book = openpyxl.load_workbook(written(tmp_path, analysis), data_only=True)
    assert book.active.title == "Summary"
    assert book.active["A3"].value == analysis.headline
    assert {"Inputs", "Workings", "Checks", "Draws"} < set(book.sheetnames)
    assert {"w_benefit", "w_harm", "w_harm_2", "threshold", "level"} < set(book.defined_names)
    for sheet in book:
        assert sheet["A2"].value.startswith("OK"), sheet.title
        assert sheet.sheet_state == "visible"
        assert not sheet.merged_cells.ranges
        assert sheet.sheet_properties.pageSetUpPr.fitToPage
    assert ":" not in book["Draws"].print_area  # one empty cell


def test_every_figure_is_a_native_chart_with_alt_text(tmp_path):
    analysis = analysed("priced")
    figures = [x for x in outline.exhibits(analysis).values() if not isinstance(x, ReportTable)]
    package = parts(written(tmp_path, analysis))
    drawings = b"".join(part for name, part in package.items() if "drawings/drawing" in name)
    assert len(re.findall(rb'descr="[^"]{20,}"', drawings)) == len(figures) > 4


def test_long_names_of_parameters_are_whole_beside_their_bars(tmp_path):
    source = STUDIES["priced"]
    start = "Probability of a severe adverse event in the first cycle of treatment with"
    names = f"{start} the new drug", f"{start} the old drug"
    source = replace(source, parameters=replace(source.parameters, names=names))
    analysis = analysed(source, w_benefit=(), w_harm=(), wtp=(20_000.0,))
    sheet = openpyxl.load_workbook(written(tmp_path, analysis), data_only=True)["Summary"]
    under_charts = [
        " ".join(
            str(cell.value) for cell in sheet["A"][chart.anchor._from.row : chart.anchor.to.row]
        )
        for chart in sheet._charts
    ]
    assert any(names[0] in text for text in under_charts)


def test_a_chart_grows_with_its_legend(tmp_path):
    def rows_of_the_plane(name):
        source = STUDIES["priced"]
        arms = tuple(replace(arm, name=f"{name} {arm.name}") for arm in source.arms)
        analysis = analysed(replace(source, arms=arms), w_benefit=(), w_harm=(), wtp=(20_000.0,))
        anchor = openpyxl.load_workbook(written(tmp_path, analysis))["Summary"]._charts[0].anchor
        return anchor.to.row - anchor._from.row

    assert rows_of_the_plane("Pembrolizumab with platinum chemotherapy") > rows_of_the_plane("Arm")


def test_formulas_use_nothing_newer_than_excel_2010_and_no_arrays(tmp_path):
    used = set()
    for name in "priced", "weighted", "counted trial", "counts", "moments":
        sheets = b"".join(parts(written(tmp_path, analysed(name))).values())
        assert b't="array"' not in sheets
        for formula in re.findall(rb"<f(?: [^/>]*)?>(.*?)</f>", sheets):
            used |= set(re.findall(r"([\w.]+)\(", re.sub('"[^"]*"', "", formula.decode())))
    plain = """ABS AND AVERAGE COUNT COUNTIF FIXED IF IFERROR INT ISNUMBER LOOKUP MATCH MAX MIN N
        NOT ROUND ROW ROWS SIGN SMALL SQRT SUBSTITUTE SUM SUMPRODUCT"""
    of_2010 = "VAR.P", "COVARIANCE.P", "PERCENTILE.INC", "NORM.S.DIST", "NORM.S.INV"
    of_2010 += "BETA.DIST", "BETA.INV"
    assert used == {*plain.split(), *(f"_xlfn.{name}" for name in of_2010)}


@pytest.mark.slow
@pytest.mark.parametrize("basis", [Basis.DRAWS, Basis.PATIENTS])
def test_no_formula_is_too_long_for_excel_however_many_outcomes(tmp_path, basis):
    arm = Arm("All", yes_no(12), yes_no(12, 90))
    package = parts(written(tmp_path, analysed(study(arm, basis=basis), w_harm=(1.0,) * 90)))
    formulas = re.findall(rb"<f(?: [^/>]*)?>(.*?)</f>", b"".join(package.values()))
    assert 1_000 < max(map(len, formulas)) <= 8_192


def test_margins_alone_have_no_joint_figure_even_in_the_workings(tmp_path):
    def labels(name):
        book = openpyxl.load_workbook(written(tmp_path, analysed(name)), data_only=True)
        return {str(cell.value) for row in book["Workings"] for cell in row}

    joint = re.compile("[Jj]oint|Covariance")
    assert any(map(joint.search, labels("margins")))
    assert not any(map(joint.search, labels("margins alone")))


def test_text_from_a_file_stays_text(tmp_path):
    path = written(tmp_path, hostile())
    cells = cells_of(path)
    assert any(cell.value == "=1+1" and cell.data_type == "s" for cell in cells)
    assert not any(cell.hyperlink for cell in cells)
    formulas = [getattr(cell.value, "text", cell.value) for cell in cells if cell.data_type == "f"]
    assert not any(re.search(r"1\+1|example|=A1", formula) for formula in formulas)
    assert OpenXmlValidator().validate(path).errors == []


def with_a_section(monkeypatch, *figures):
    table = ReportTable("new_table", "A new table", list("ABC"), [["New", *figures]])
    section = Section("A new section", Part.RESULTS, lambda _: [table])
    monkeypatch.setattr(outline, "SECTIONS", (*outline.SECTIONS, section))


def test_a_new_section_appears_with_a_formula_where_its_path_has_one(tmp_path, monkeypatch):
    analysis = analysed("one arm")
    mean = Number(analysis.arms[0].joint.mean, 2, "arms[0].joint.mean")
    with_a_section(monkeypatch, mean, Number(7.0, 0, "unknown"))
    sheet = openpyxl.load_workbook(written(tmp_path, analysis))["Summary"]
    (found,) = (cells[1:3] for cells in sheet.rows if cells[0].value == "New")
    assert ["Workings!" in cell.value for cell in found] == [True, False]
    assert [cell.number_format for cell in found] == ["#,##0.00_†", '#,##0"†"']


def test_a_formula_that_disagrees_with_the_analysis_stops_the_report(tmp_path, monkeypatch):
    analysis = analysed("one arm")
    wrong = Number(analysis.arms[0].joint.mean + 0.01, 2, "arms[0].joint.mean")
    with_a_section(monkeypatch, wrong, "")
    with pytest.raises(InputError, match=r"formula for arms\[0\].joint.mean"):
        written(tmp_path, analysis)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_rounding_in_a_small_difference_of_huge_variances_does_not_stop_it(tmp_path, seed):
    benefit = 1e9 + np.random.default_rng(seed).normal(size=(40, 1))
    source = study(Arm("All", benefit, np.zeros((40, 1))))
    assert written(tmp_path, analysed(source, w_benefit=(20_000.0,))).exists()


def test_too_many_draws_are_refused_before_any_analysis_with_a_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_CELLS", 100)
    analysis = analysed("one arm")
    with pytest.raises(InputError, match=r"limit of 20.*no_draws"):
        written(tmp_path, analysis)
    assert not {"joint", "verdict"} & set(vars(analysis.arms[0]))
    assert written(tmp_path, analysed("one arm", with_draws=False)).exists()


@pytest.mark.parametrize(("arms", "most"), [(1, 1_000_000), (4, 250_000)])
def test_the_limit_is_as_documented(arms, most):
    def of_size(size):
        zeros = np.zeros((size, 1))
        return analysed(study(*(Arm(f"Arm {at}", zeros, zeros) for at in range(arms))))

    rows.refuse_too_many(of_size(most))
    with pytest.raises(InputError, match="limit"):
        rows.refuse_too_many(of_size(round(1.05 * most)))


def test_a_fixed_increment_has_no_spread_in_its_last_digits(tmp_path):
    qalys, costs = np.random.default_rng(0).normal([[5], [900]], [[1], [50]], (2, 500))[..., None]
    arms = Arm("Old", qalys, costs), Arm("New", qalys + 0.1, costs + 100.3)
    settings = Settings(wtp=(20_000,), target="expected")
    analysis = analyse(Study(basis=Basis.DRAWS, arms=arms), settings)
    assert analysis.increments[0].joint.sd == analysis.increments[0].independent.sd == 0
    assert openpyxl.load_workbook(written(tmp_path, analysis)).active.title == "Summary"
