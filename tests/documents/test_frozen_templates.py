"""A frozen template never shows a result beside inputs or data that it was not calculated for."""

import re
import zipfile
from itertools import chain
from pathlib import Path

import openpyxl
import pytest
from openxml_audit import OpenXmlValidator
from support.workbooks import shaded_cells

from jointutility import InputError, freeze
from jointutility.documents.templates import TEMPLATES, write_template
from jointutility.errors import CellError

RELEASED = Path(__file__).parents[1] / "released"
TODAYS = [name for name, template in TEMPLATES.items() if template.read]
SAVED = sorted(f"{path.parent.name}/{path.name}" for path in RELEASED.glob("format-*/*.xlsx"))


@pytest.fixture
def frozen(tmp_path):
    def make(name):
        source = RELEASED / name
        if name in TEMPLATES:
            write_template(name, source := tmp_path / "live.xlsx")
        assert "hides its results" in str(freeze(source, tmp_path / "frozen.xlsx"))
        return tmp_path / "frozen.xlsx"

    return make


def place(cell):
    return f"'{cell.parent.title}'!{cell.coordinate}"


def entries(book):
    """Every shaded cell, but of long lists only the ends, and the first cell past them."""
    pasted = {}
    for name, defined in book.defined_names.items():
        if name.startswith("your_") and not defined.value[-1].isdigit():
            ((sheet, columns),) = defined.destinations
            left, _, right, _ = openpyxl.utils.range_boundaries(columns)
            pasted.setdefault(sheet, set()).update({left, min(left + 1, right), right})
    cells = [cell for cell in shaded_cells(book) if cell.parent.title not in pasted]
    groups = [cell for cell in cells if cell.parent.title == "Groups"]
    cells = [cell for cell in cells if cell not in groups[2:-1]]
    for sheet, columns in pasted.items():
        for column in columns:
            filled = [
                c.row for (c,) in book[sheet].iter_rows(None, None, column, column) if c.value
            ]
            last = max(filled, default=1)
            cells += [book[sheet].cell(row, column) for row in {1, 2, last, last + 1}]
    return cells


class Shown:
    """What the formulas show on the sheets of results, and in the cells that charts draw."""

    def __init__(self, path, live):
        book, archive, self.live = openpyxl.load_workbook(path), zipfile.ZipFile(path), live
        charts = "".join(archive.read(x).decode() for x in archive.namelist() if "s/chart" in x)
        areas = set(re.findall(r"Chart data(?:'|&apos;)!([$A-Z0-9:]+)", charts))
        # Calc counts the points itself, since reading thousands of #N/A out of it is slow.
        self.counts = f"Frozen!A101:A{100 + len(areas)}"
        for row, area in enumerate(areas, 101):
            block = book["Chart data"][area if ":" in area else f"{area}:{area}"]
            fixed = sum(type(cell.value) in (int, float) for line in block for cell in line)
            live.set_formula(f"Frozen!A{row}", f"=COUNT('Chart data'!{area})-{fixed}")
        self.sheets = [book[name] for name in ("Results", "Parameter results") if name in book]
        names = [name for name in ("conclusion", "details", "status") if name in book.defined_names]
        self.sentences = set(map(live.get, names)) - {""}

    def results(self):
        """Every number, each sentence of the verdict as it was, and each series' points."""
        found = [count for (count,) in self.live.rows(self.counts) if count]
        for sheet in self.sheets:
            rows = self.live.rows(f"'{sheet.title}'!{sheet.dimensions}")
            cells = (cell for row in sheet for cell in row if cell.data_type == "f")
            values = (rows[cell.row - 1][cell.column - 1] for cell in cells)
            found += [x for x in values if type(x) is float or x in self.sentences]
        return found

    def assert_hidden(self, change):
        for name in "overall_check", "conclusion":
            assert "copy is frozen" in self.live.get(name), change
        assert self.results() == [], change


@pytest.mark.parametrize("name", [*TODAYS, *SAVED])
def test_a_change_to_any_entry_leaves_no_result(name, frozen, plain_calc):
    path = frozen(name)
    cells = entries(openpyxl.load_workbook(path))
    assert len(cells) > 20
    with plain_calc.open(path) as live:
        live.recalculate()
        shown, verdict = Shown(path, live), live.get("conclusion")
        before = shown.results()
        assert len(before) > 40
        for cell in map(place, cells):
            old = live.get(cell)
            live.set(cell, old * 1.000001 + 1e-9 if type(old) is float else f"{old}x")
            shown.assert_hidden(cell)
            if old == "":
                live.clear(cell)
            else:
                live.set(cell, old)
            assert live.get("conclusion") == verdict, cell
        assert shown.results() == before


@pytest.mark.parametrize("name", [*TODAYS, "format-1/four-cell.xlsx", "format-2/trial.xlsx"])
def test_a_change_hides_the_frozen_tables_and_the_checks(name, frozen, tmp_path, plain_calc):
    path = frozen(name)
    source = tmp_path / "live.xlsx" if name in TEMPLATES else RELEASED / name
    tables = freeze(source, tmp_path / "again.xlsx").cells
    original = openpyxl.load_workbook(source, data_only=True)
    with plain_calc.open(path) as live:
        live.recalculate()
        for table in tables:
            sheet, area = table.split("!")
            stored = original[sheet][area if ":" in area else f"{area}:{area}"]
            for cell, value in zip(chain(*stored), chain(*live.rows(table)), strict=True):
                assert cell.data_type == "e" or value == ("" if cell.value is None else cell.value)
        live.set("threshold", 1.25)
        left = [x for table in tables if ":" in table for x in chain(*live.rows(table))]
        assert {x for x in left if not isinstance(x, CellError)} <= {"", "OK"}
        assert "copy is frozen" in live.get("Checks!A2")
        assert set(chain(*live.rows("Checks!B5:D80"))) <= {"", "Add-in", "Native formula", "Result"}
        for sheet in {"Results", "Parameter results", "Checks"} & set(live.sheets()):
            for shown in chain(*live.rows(f"'{sheet}'!A1:L200")):
                assert not isinstance(shown, CellError), sheet
                assert not re.search("not loaded|disagree|holds an error", str(shown)), sheet
        assert not re.search("not loaded|holds an error", str(live.rows("Workings!B1:B1100")))


def test_an_input_that_reads_a_call_on_the_analysts_sheet_makes_no_circle(tmp_path, calc):
    book = openpyxl.load_workbook(RELEASED / "format-2/what-if.xlsx")
    book.create_sheet("Mine")
    book.save(tmp_path / "own.xlsx")
    with calc.open(tmp_path / "own.xlsx") as live:
        live.set_formula("Mine!A1", "=MOMENT_UTILITY_VAR(1,1,0,1,1)")
        live.set_formula("w_harm", "=Mine!A1")
        live.recalculate()
        live.save(tmp_path / "saved.xlsx")
    assert freeze(tmp_path / "saved.xlsx", tmp_path / "frozen.xlsx").cells == ("Mine!A1",)
    with calc.open(tmp_path / "frozen.xlsx") as live:
        live.recalculate()
        assert live.get("overall_check").startswith("OK")


def test_finds_changes_that_keep_the_sums(frozen, plain_calc):
    path = frozen("format-2/treatments-chains.xlsx")
    with plain_calc.open(path) as live:
        shown = Shown(path, live)
        (a,), (b,) = live.rows("Benefits!B30:B31")
        for where, rows in [
            ("Benefits!B30:B31", [[b], [a]]),
            ("Benefits!B30:B31", [[a + 0.25], [b - 0.25]]),
            ("Benefits!B30:B31", [[a + 1e-12], [b]]),
            ("Benefits!B30:B31", [[str(a)], [b]]),
            ("Harms!A10:C11", live.rows("Harms!A10:C11")[::-1]),
            ("Parameters!A5:C5", [live.rows("Parameters!A5:C5")[0][::-1]]),
            ("Ids!A31:A32", [[2], [1]]),
            ("Benefits!A1", [["a"]]),
            ("Benefits!A2", [[{"error": "#N/A"}]]),
        ]:
            old = live.rows(where)
            live.set(where, rows)
            shown.assert_hidden(rows)
            live.set(where, old)
            assert live.get("overall_check").startswith("OK")


def test_an_edit_of_the_example_is_a_change_too(frozen, plain_calc):
    path = frozen("paired-draws")
    with plain_calc.open(path) as live:
        shown = Shown(path, live)
        live.set("example_benefit", [["Benefit"], [0.5]])
        shown.assert_hidden("the example")


def test_freezing_a_changed_copy_again_does_not_bring_its_results_back(
    frozen, tmp_path, plain_calc
):
    with plain_calc.open(frozen("format-2/trial.xlsx")) as live:
        live.set("w_harm", 1.5)
        live.save(tmp_path / "changed.xlsx")
    freeze(tmp_path / "changed.xlsx", tmp_path / "again.xlsx")
    with plain_calc.open(tmp_path / "again.xlsx") as live:
        live.recalculate()
        assert "copy is frozen" in live.get("conclusion")


def test_the_analysts_own_name_for_a_result_makes_no_circle(tmp_path, plain_calc):
    with plain_calc.open(RELEASED / "format-2/what-if.xlsx") as live:
        live.set_formula("Inputs!F6", "=conclusion")
        live.define("my_echo", "$Inputs.$F$6")
        live.save(tmp_path / "own.xlsx")
    freeze(tmp_path / "own.xlsx", tmp_path / "frozen.xlsx")
    with plain_calc.open(tmp_path / "frozen.xlsx") as live:
        live.recalculate()
        assert live.get("overall_check").startswith("OK")


def test_the_copy_is_a_valid_file(frozen):
    assert OpenXmlValidator().validate(frozen("format-2/trial.xlsx")).errors == []


def test_the_test_of_the_addin_cannot_be_frozen(tmp_path):
    write_template("worked-examples", tmp_path / "examples.xlsx")
    with pytest.raises(InputError, match="Send it as it is"):
        freeze(tmp_path / "examples.xlsx", tmp_path / "frozen.xlsx")
