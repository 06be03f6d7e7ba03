"""Upgrading the filled-in templates of each released format. All their data are synthetic."""

import datetime
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openxml_audit import OpenXmlValidator
from support.workbooks import shaded_cells

from jointutility import InputError, Population, freeze
from jointutility.cli import main
from jointutility.documents.templates import read_template, write_template
from jointutility.documents.templates.saved import FORMAT_VERSION
from jointutility.documents.templates.upgrade import upgrade
from jointutility.hosts.lite.bundle import for_lite

HERE = Path(__file__).parent
FIXTURES = sorted(f"{path.parent.name}/{path.name}" for path in HERE.glob("format-*/*.xlsx"))
every_fixture = pytest.mark.parametrize("fixture", FIXTURES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "upgraded.xlsx"


def named(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    left, top, right, bottom = openpyxl.utils.range_boundaries(address)
    return [list(row) for row in book[sheet].iter_rows(top, bottom, left, right)]


def cell(book, name):
    return named(book, name)[0][0]


def entries(path):
    """What is in the shaded cells, by defined name and position, and each input's source."""
    book = openpyxl.load_workbook(path, data_only=True)
    shaded, found = set(shaded_cells(book)), {}
    for name, defined in book.defined_names.items():
        if defined.type != "RANGE" or "(" in defined.value:
            continue
        rows = named(book, name)
        for at, row in enumerate(rows):
            found |= {(name, at, x): c.value for x, c in enumerate(row) if c in shaded}
        if name.startswith("your_") and len(rows) > 20:
            found |= {(name, 0, x): heading.value for x, heading in enumerate(rows[0])}
        if rows[0][0].parent.title == "Inputs" and len(rows) == 1:
            found[name, "source"] = rows[0][0].offset(0, 2).value
    return {key: value for key, value in found.items() if value is not None}


def numbers(rows):
    return [value for row in rows for value in row if type(value) in (int, float)]


def edited(fixture, tmp_path, change):
    book = openpyxl.load_workbook(HERE / fixture)
    change(book)
    book.save(tmp_path / "edited.xlsx")
    return tmp_path / "edited.xlsx"


@pytest.mark.slow
@every_fixture
def test_keeps_the_data_and_every_input(fixture, out):
    original = (HERE / fixture).read_bytes()
    upgraded = upgrade(HERE / fixture, out)
    assert (HERE / fixture).read_bytes() == original
    before, after = entries(HERE / fixture), entries(out)
    assert len(before) > 10
    if fixture.startswith("format-1"):
        dropped = [key for key in before if key not in after]
        assert {name for name, *_ in dropped} <= {"target", "increments"}
        assert len(upgraded.left_behind) == len(dropped)
        before = {key: before[key] for key in before if key not in dropped and key[0] != "measure"}
        added = {key[0] for key in after if key not in before}
        assert added <= {"weight_is_wtp", "measure", "confidence", "discount_rate", "your_weights"}
    else:
        assert upgraded.left_behind == upgraded.changed == ()
        added = {("prior", 0, 0)} if "calculator" in fixture else set()
        assert after.keys() == before.keys() | added
    assert {key: after[key] for key in before} == before
    assert cell(openpyxl.load_workbook(out), "template_format").value == FORMAT_VERSION


@every_fixture
def test_recalculates_to_the_same_results(fixture, out, tmp_path, calc):
    upgrade(HERE / fixture, out)
    stored = openpyxl.load_workbook(out, data_only=True)["Results"]
    with calc.open(out) as book:
        book.recalculate()
        live = book.rows(f"Results!{stored.dimensions}")
        assert not book.get("overall_check").startswith("Problem")
    assert numbers(live) == pytest.approx(numbers(stored.values), 1e-9, 1e-12)
    expected = HERE / fixture
    if "trial" in fixture:  # whose statistics have changed since
        expected, (study, settings) = tmp_path / "today.xlsx", read_template(HERE / fixture)
        write_template("trial", expected, study=study, settings=settings)
    old, new = (openpyxl.load_workbook(path, data_only=True) for path in (expected, out))
    tables = ["comparison", "decision_results", "increment_results", "wtp_results"]
    compared = 0
    for name in (name for name in tables if name in old.defined_names):
        before = numbers([[c.value for c in row] for row in named(old, name)])
        if fixture.startswith("format-1"):  # whose tables had other rows and columns
            after = numbers([*new["Results"].values, *new["Workings"].values])
            assert [x for x in before if pytest.approx(x, 1e-9, 1e-12) not in after] == []
        else:
            rows = named(new, name.replace("decision", "arm"))
            if name in ("decision_results", "increment_results"):  # whose arms now go across
                rows = zip(*rows, strict=True)
            after = numbers([[c.value for c in row] for row in rows])
            assert after == pytest.approx(before, 1e-9, 1e-12)
        compared += len(before)
    assert compared >= 10


@pytest.mark.slow
def test_carries_what_the_analyst_typed_and_names_the_rest(tmp_path, out):
    def change(book):
        weight = cell(book, "w_benefit")
        weight.offset(0, 1).value = "points a response"
        weight.offset(0, 2).value = "=HYPERLINK(1)"
        weight.offset(0, 2).data_type = "s"
        weight.comment = Comment("Agreed in March", "")
        cell(book, "w_harm").offset(0, 2).value = datetime.datetime(2024, 3, 1)
        cell(book, "arm_name").value = "007"
        book["Results"]["A1"].comment = Comment("Mine", "")
        book["Inputs"]["F6"], book["Inputs"]["F7"], book["Workings"]["T3"] = "note", 3, "=1+1"
        book.create_sheet("My costs")["A1"] = 1

    said = str(upgrade(edited("format-2/four-cell.xlsx", tmp_path, change), out))
    for words in 'sheet "My costs"', "in Inputs!F6:F7 and Workings!T3.", "attached to Results!A1.":
        assert words in said
    book = openpyxl.load_workbook(out)
    weight = cell(book, "w_benefit")
    assert weight.offset(0, 1).value == "points a response"
    assert (weight.offset(0, 2).value, weight.offset(0, 2).data_type) == ("=HYPERLINK(1)", "s")
    assert weight.comment.text == "Agreed in March"
    assert cell(book, "w_harm").offset(0, 2).value == "2024-03-01"
    assert cell(book, "arm_name").value == "007"
    assert OpenXmlValidator().validate(out).errors == []


def test_a_formula_in_an_input_becomes_its_value(tmp_path, out, plain_calc):
    with plain_calc.open(HERE / "format-2/what-if.xlsx") as book:
        book.set_formula("w_harm", "=5/2")
        book.save(tmp_path / "formula.xlsx")
    assert "values in Inputs!B28." in str(upgrade(tmp_path / "formula.xlsx", out))
    assert cell(openpyxl.load_workbook(out), "w_harm").value == 2.5


@pytest.mark.parametrize(
    ("fixture", "place", "mistake"),
    [
        ("format-1/four-cell.xlsx", "Inputs!B6", None),
        ("format-1/paired-draws.xlsx", "Draws!B9", "n/a"),
        ("format-1/treatments.xlsx", "Inputs!B6", None),
        ("format-2/what-if.xlsx", "Inputs!B27", "1,5"),
    ],
)
def test_a_half_filled_template_stores_no_result_and_works_once_mended(
    fixture, place, mistake, tmp_path, out, calc
):
    sheet, address = place.split("!")
    right = openpyxl.load_workbook(HERE / fixture)[sheet][address].value
    half = edited(fixture, tmp_path, lambda book: book[sheet].__setitem__(address, mistake))
    assert "no results yet" in str(upgrade(half, out))
    stored = openpyxl.load_workbook(out, data_only=True)
    assert numbers(stored["Results"].values) == []
    assert OpenXmlValidator().validate(out).errors == []
    upgrade(HERE / fixture, tmp_path / "whole.xlsx")
    whole = openpyxl.load_workbook(tmp_path / "whole.xlsx", data_only=True)
    with calc.open(out) as book:
        assert book.get("overall_check").startswith("Problem")
        book.set(place, right)
        assert book.get("conclusion") == cell(whole, "conclusion").value


@pytest.mark.slow
def test_format_1_is_put_into_todays_words_and_units(tmp_path, out):
    def measure(book):
        cell(book, "measure").value, cell(book, "association").value = "p_both", 0.1

    def curves(book):
        cell(book, "w_harm").value, cell(book, "highest_weight").value = 2, 90_000

    upgrade(edited("format-1/four-cell.xlsx", tmp_path, measure), out)
    book = openpyxl.load_workbook(out, data_only=True)
    assert named(book, "associations")[-1][1].value == pytest.approx(0.1)
    upgrade(edited("format-1/treatments.xlsx", tmp_path, curves), out, force=True)
    assert cell(openpyxl.load_workbook(out), "highest_weight").value == 45_000


@pytest.mark.slow
def test_keeps_the_inputs_that_only_a_report_uses(tmp_path, out):
    study, settings = read_template(HERE / "format-1/paired-draws.xlsx")
    population = Population(500, 4, 0.02)
    settings = replace(settings, title="Mine", w_harm=(1,), wtp=(10, 30), population=population)
    write_template("paired-draws", tmp_path / "titled.xlsx", study=study, settings=settings)
    assert upgrade(tmp_path / "titled.xlsx", out).left_behind == ()
    kept = read_template(out).settings
    assert (kept.title, kept.wtp, kept.population) == ("Mine", (10, 30), population)


@pytest.mark.slow
def test_a_frozen_copy_comes_alive_and_a_lite_copy_stays_one(tmp_path, out, capsys):
    original = HERE / "format-2/four-cell.xlsx"
    freeze(original, tmp_path / "frozen.xlsx")
    assert upgrade(tmp_path / "frozen.xlsx", out).left_behind == ()
    assert entries(out) == entries(original)
    assert freeze(out, tmp_path / "again.xlsx").count > 0

    (tmp_path / "lite.xlsx").write_bytes(for_lite(original, "# an old script"))
    assert main(["upgrade", str(tmp_path / "lite.xlsx"), "--out", str(out), "--force"]) == 0
    assert "today's script" in capsys.readouterr().out
    assert entries(out) == entries(original)
    calls = [
        getattr(c.value, "text", "") for row in openpyxl.load_workbook(out)["Workings"] for c in row
    ]
    assert any("_xldudf_FOUR_CELL_COMPARE(" in text for text in calls)


def test_broken_names_stop_nothing_and_a_lost_weight_is_left_blank(tmp_path, out):
    def change(book):
        book.defined_names["w_harm"].value = "Inputs!#REF!"
        for name, formula in ("mine", "Costs[Price]"), ("alias", "w_benefit"), ("gone", "#REF!"):
            book.defined_names[name] = DefinedName(name, attr_text=formula)

    said = str(upgrade(edited("format-1/what-if.xlsx", tmp_path, change), out))
    assert "w_harm had been deleted" in said and "no results yet" in said
    assert cell(openpyxl.load_workbook(out), "w_harm").value is None


def test_says_that_the_link_to_a_source_is_left_behind(tmp_path, out):
    def change(book):
        book["Inputs"]["D28"] = "The protocol"
        book["Inputs"]["D28"].hyperlink = "protocol.pdf"

    upgraded = upgrade(edited("format-2/what-if.xlsx", tmp_path, change), out)
    assert upgraded.left_behind == ("the hyperlinks in Inputs!D28",)
    assert openpyxl.load_workbook(out)["Inputs"]["D28"].value == "The protocol"


def test_refuses_a_block_whose_rows_have_changed(tmp_path, out):
    def change(book):
        book.defined_names["your_arms"].value = "Trial!$B$7:$E$11"

    with pytest.raises(InputError, match="Trial!B7:E11"):
        upgrade(edited("format-2/trial.xlsx", tmp_path, change), out)


def test_refuses_without_writing(tmp_path, out):
    original = Path(shutil.copy(HERE / "format-1/what-if.xlsx", tmp_path))
    openpyxl.Workbook().save(tmp_path / "model.xlsx")
    uncalculated = edited(
        "format-1/what-if.xlsx", tmp_path, lambda book: book["Inputs"].__setitem__("B6", "=1+1")
    )
    for book, target, words in [
        (original, original, "is an input"),
        (original, tmp_path / "new.xlsm", "must end in .xlsx"),
        (tmp_path / "model.xlsx", out, "not a template"),
        (tmp_path / "absent.xlsx", out, "Cannot read"),
        (uncalculated, out, "not been calculated"),
    ]:
        with pytest.raises(InputError, match=words):
            upgrade(book, target, force=True)
    assert not out.exists()
