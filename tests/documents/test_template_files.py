"""The templates as files: no spreadsheet program runs here."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.formula import Tokenizer
from openxml_audit import OpenXmlValidator
from support.studies import study_of

from jointutility.analysis.settings import Settings
from jointutility.documents.templates import TEMPLATES, write_template
from jointutility.errors import InputError
from jointutility.functions import FUNCTIONS

COMMITTED = Path(__file__).parents[2] / "workbooks"
REGENERATE = "Out of date. Run: python -m jointutility.documents.templates workbooks"
EXCEL_2016 = {
    *("ABS", "AND", "AVERAGE", "COUNT", "COUNTA", "COUNTIF", "FIXED", "IF", "IFERROR", "INDEX"),
    *("INT", "ISERROR", "ISNUMBER", "LEN", "LN", "LOG10", "MATCH", "MAX", "MEDIAN", "MIN", "N"),
    *("NA", "NOT", "NOW", "OR", "ROUND", "SMALL", "SQRT", "SUM", "SUMPRODUCT", "TRIM"),
    *("_xlfn.COVARIANCE.P", "_xlfn.NORM.S.DIST", "_xlfn.NORM.S.INV", "_xlfn.VAR.P"),
    *("EXP", "REPT", "SIGN", "_xlfn.PERCENTILE.INC", "_xlfn.BETA.DIST", "_xlfn.BETA.INV"),
}  # without FIND, SEARCH or LEFT: no template searches a sentence
# numpy may change its streams, and the four-cell template stores posterior draws.
SAME_RANDOM_STREAM = np.random.default_rng(0).standard_gamma(12.5) == pytest.approx(12.6105136)

every_template = pytest.mark.parametrize("name", TEMPLATES)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    subprocess.run([sys.executable, "-m", "jointutility.documents.templates", folder], check=True)
    return folder


def cells(path, **options):
    book = openpyxl.load_workbook(path, **options)
    return {(s.title, c.coordinate): c for s in book for row in s for c in row}


def formula(cell):
    return getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None


def design(path):
    """All but the stored results, in terms that no library's version changes."""
    book, archive = openpyxl.load_workbook(path), zipfile.ZipFile(path)
    found = {name: defined.value for name, defined in book.defined_names.items()}
    for sheet in book:
        found[sheet.title] = (
            {key: round(column.width) for key, column in sheet.column_dimensions.items()},
            [(str(rule.sqref), rule.formula1) for rule in sheet.data_validations.dataValidation],
            [page.id for page in sheet.row_breaks.brk],
        )
        for cell in (cell for row in sheet for cell in row):
            text = cell.value if cell.data_type == "s" else formula(cell)
            found[sheet.title, cell.coordinate] = text, cell.font.sz, cell.fill.fgColor.rgb
    for part in (part for part in archive.namelist() if "charts/chart" in part):
        found[part] = re.findall(
            r'<(?:c:f>|a:t>|a:srgbClr val=")([^<"]*)', archive.read(part).decode()
        )
    return found


@every_template
def test_committed_template_is_up_to_date(fresh, name):
    old, new = COMMITTED / f"{name}.xlsx", fresh / f"{name}.xlsx"
    before, after = design(old), design(new)
    assert [key for key in before | after if before.get(key) != after.get(key)][:5] == [], (
        REGENERATE
    )
    if name != "four-cell" or SAME_RANDOM_STREAM:
        before, after = cells(old, data_only=True), cells(new, data_only=True)
        for place, cell in after.items():
            close = cell.data_type == "n" and cell.value is not None
            expected = pytest.approx(cell.value, rel=1e-7, abs=1e-9) if close else cell.value
            assert before[place].value == expected, REGENERATE


def test_committed_example_is_up_to_date(fresh):
    old, new = ((folder / "example-draws.csv").read_text() for folder in (COMMITTED, fresh))
    assert old.splitlines() == new.splitlines(), REGENERATE


@every_template
@pytest.mark.slow
def test_passes_the_audit(fresh, name):
    assert OpenXmlValidator().validate(fresh / f"{name}.xlsx").errors == []


@every_template
def test_formulas_suit_excel_2016(fresh, name):
    path, called = fresh / f"{name}.xlsx", set()
    for cell in filter(formula, cells(path).values()):
        tokens = Tokenizer(formula(cell)).items
        functions = {t.value[:-1].rpartition(":")[2] for t in tokens if t.value.endswith("(")} - {
            ""
        }
        called |= functions
        assert all(len(t.value) <= 255 for t in tokens if t.subtype == "TEXT")
        assert len(formula(cell)) <= 8192
        if functions & FUNCTIONS.keys():
            assert not isinstance(cell.value, str), f"{cell} is not an array formula"
            # Excel may refuse a computed array of over 65,536 rows on its way into a function.
            assert not re.search(r"_in_use[^,]*[-+*/]|[-+*/][^,]*_in_use", formula(cell)), cell
        elif not TEMPLATES[name].needs_addin:
            assert isinstance(cell.value, str), f"{cell} is an array formula, which Calc can miss"
    assert called - FUNCTIONS.keys() <= EXCEL_2016
    assert bool(called & FUNCTIONS.keys()) == TEMPLATES[name].needs_addin
    assert "xl/metadata.xml" not in zipfile.ZipFile(path).namelist()  # which a spill needs


@every_template
def test_opens_without_errors_or_hidden_parts(fresh, name):
    book = openpyxl.load_workbook(fresh / f"{name}.xlsx", data_only=True)
    assert book.sheetnames[0] == "Results"
    for sheet in book:
        assert [cell for row in sheet for cell in row if cell.data_type == "e"] == []
        assert (sheet.sheet_state, sheet.merged_cells.ranges) == ("visible", set())
        assert sheet.sheet_properties.pageSetUpPr.fitToPage


def test_the_self_test_stores_no_yes(fresh):
    book = openpyxl.load_workbook(fresh / "worked-examples.xlsx", data_only=True)
    ((sheet, address),) = book.defined_names["addin_status"].destinations
    assert book[sheet][address].value == "Not calculated yet"


def draws(arms=("A", "B"), rows=5, harm=None, comparator=None, settings=(), **others):
    values = np.arange(rows * len(arms), dtype=float).reshape(rows, -1)
    study = study_of(arms, values, values % 3 if harm is None else harm, **others)
    chosen = {"w_benefit": (2,), "w_harm": (1,), "comparator": comparator} | dict(settings)
    return {"study": study, "settings": Settings(**chosen)}


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        ("paired-draws", draws("ABC"), "one arm"),
        ("paired-draws", draws("A", rows=100_001), "100,000 draws"),
        ("paired-draws", draws("A", harm=np.full((5, 1), np.nan)), "missing"),
        ("paired-draws", draws("A", settings={"w_harm": (1, 1)}), "several benefits or harms"),
        ("paired-draws", {"study": draws()["study"]}, "both a study and its settings"),
        ("treatments", draws("ABCDEFGHI"), "2 to 8 arms"),
        ("treatments", draws(paired=False), "not paired"),
        ("treatments", draws(comparator="C"), 'no arm "C"'),
        ("treatments", draws(["A", "a"]), "twice"),
        ("treatments", draws(settings={"w_benefit": (), "w_harm": (), "formula": "B"}), "formula"),
        ("four-cell", draws("A"), "1 or 0"),
        ("what-if", draws(), "only means and SDs"),
        ("worked-examples", draws(), "holds no data"),
        ("forest-plot", {}, "no template"),
    ],
)
def test_refuses_what_does_not_fit(tmp_path, name, given, words):
    with pytest.raises(InputError, match=words):
        write_template(name, tmp_path / "out.xlsx", **given)
    assert list(tmp_path.iterdir()) == []


def test_replaces_a_file_only_by_force_and_an_input_never(tmp_path):
    path = tmp_path / "mine.xlsx"
    path.write_text("mine")
    for options in {}, {"force": True, "inputs": [path]}:
        with pytest.raises(InputError):
            write_template("worked-examples", path, **options)
    assert path.read_text() == "mine"
    write_template("worked-examples", path, force=True)
    assert zipfile.is_zipfile(path)


@pytest.mark.slow
def test_names_from_a_file_stay_text(tmp_path):
    path, arms = tmp_path / "names.xlsx", ["=1+1", "https://example.org", '<r>"a"\x07&</r>']
    write_template("treatments", path, **draws(arms, comparator="=1+1", benefit_names=("=2+2",)))
    assert OpenXmlValidator().validate(path).errors == []
    written = cells(path)
    heading = [written["Benefits", f"{column}1"] for column in "ABC"]
    assert [(cell.value.strip(), cell.data_type) for cell in heading] == [
        (arm.replace("\x07", ""), "s") for arm in arms
    ]
    assert not [c for c in written.values() if re.search(r"1\+1|2\+2", formula(c) or "")]
