"""A saved template, read by its defined names, so that rows and sheets may have moved."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jointutility.documents.office.references import LAST_ROW, TOKEN, Area, unquoted
from jointutility.documents.office.workbook import SavedWorkbook
from jointutility.errors import CellError, InputError
from jointutility.functions.kinds import Kind
from jointutility.functions.ranges import Range
from jointutility.text.cells import as_label, bad_cell, is_blank

FORMAT_VERSION = 3  # every earlier format is read too

# How defined names begin. Each of the analyst's cells or ranges that is named your_x is replaced
# by example_x, if there is one, for as long as all of them are empty.
YOURS, EXAMPLE = "your_", "example_"
BESIDE = "beside_"  # the column next to a paste area, where nothing may be
UNCHANGED = "frozen_unchanged"  # in a frozen copy, whether its entries are as they were

Rows = list[list[Any]]


class Place(NamedTuple):
    sheet: str
    area: Area


def is_template(book: SavedWorkbook) -> bool:
    return {"template_kind", "template_format"} <= {each.name for each in book.names}


class SavedTemplate:
    """The cells behind defined names. A formula gives its stored value."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sheets: dict[tuple[str, bool], Rows] = {}
        with closing(self._open(stored=False)) as book:
            self.places = {
                name: Place(sheet, Area.of(found["area"]))
                for name, defined in book.defined_names.items()
                if (found := TOKEN.fullmatch(defined.value or ""))
                and found["area"]
                and (sheet := unquoted(found["qualifier"] or "")) in book.sheetnames
            }
            self.names = set(book.defined_names)
            self.sheet_names: list[str] = book.sheetnames
        if "template_kind" not in self or "template_format" not in self:
            raise self.no_template()
        self.kind, version = self.text("template_kind"), self.text("template_format")
        if version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise InputError(
                f"{path.name} has template format {version}, and this version of jointutility "
                f"reads up to format {FORMAT_VERSION}. Install a later version."
            )
        self.version = int(version)

    def no_template(self) -> InputError:
        return InputError(
            f"{self.path.name} is not a filled-in template.",
            remedy="For a file of draws, say which columns to read with `benefit` and `harm`. "
            "Type an effects table into the workbook from 'jointutility template effects'.",
        )

    @cached_property
    def example_in_use(self) -> bool:
        for name in (name for name in self.places if name.startswith(BESIDE)):
            if any(cell.data_type == "n" for cell in self._filled(name)):
                raise InputError(
                    "There are numbers to the right of its shaded columns, where they cannot be "
                    "used. Remove them, or report on the original file of draws."
                )
        yours = (name.removeprefix(YOURS) for name in self.names if name.startswith(YOURS))
        return not any(map(self.entered, yours))

    def entered(self, name: str) -> bool:
        """Return whether the analyst's cells hold anything but the headings of whole columns."""
        if YOURS + name not in self:
            return False
        has_headings = self.place(YOURS + name).area.bottom == LAST_ROW
        return any(cell.row > 1 or not has_headings for cell in self._filled(YOURS + name))

    def data(self, name: str) -> Range:
        """The analyst's cells or else the example's, as a worksheet function would get them."""
        from_example = self.example_in_use and EXAMPLE + name in self
        return Range.of(name, self[(EXAMPLE if from_example else YOURS) + name])

    def answer(self, name: str) -> str:
        """Return the answer to a question. While the example is in use, its answers stand in."""
        if self.example_in_use:
            return self.text(name) or self.text(EXAMPLE + name)
        return self.text(name)

    def number(self, name: str, kind: Kind) -> float:
        return float(kind.decode(Range.of(name, self[name])))

    def text(self, name: str) -> str:
        """Return a cell as text, which is empty if it is blank or this template lacks it."""
        cell = self[name][0][0] if name in self else None
        if isinstance(cell, CellError):
            raise bad_cell(cell, name)
        return "" if is_blank(cell) else as_label(cell)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Rows:
        return self.values(self.place(name))

    def place(self, name: str) -> Place:
        if name not in self.places:
            raise InputError(
                f"The cells named {name} have been lost. Run “jointutility upgrade” on the file, "
                "and enter them again in the new one."
            )
        return self.places[name]

    def values(self, place: Place) -> Rows:
        """Return the values of some cells. Whole columns stop at the sheet's last row."""
        return [[self._value(cell, place.sheet) for cell in row] for row in self.cells(place)]

    def columns(self, place: Place) -> Rows:
        """Return the values by column, without the blanks at their ends, but at least one cell."""
        rows = self.values(place)
        columns = [list(map(_without_date, column)) for column in zip(*rows, strict=True)]
        for column in columns:
            while len(column) > 1 and column[-1] is None:
                column.pop()
        while len(columns) > 1 and columns[-1] == [None]:
            columns.pop()
        return columns

    def cells(self, place: Place) -> Rows:
        """Return openpyxl's cells, which have formulas and styles."""
        from openpyxl.cell.read_only import EMPTY_CELL

        top, left, bottom, right = place.area
        rows = self.sheet(place.sheet)[top : bottom + 1] or [[]]
        cut = (row[left : right + 1] for row in rows)
        return [row + [EMPTY_CELL] * (right + 1 - left - len(row)) for row in cut]

    def sheet(self, name: str, *, stored: bool = False) -> Rows:
        """Return all of a sheet's cells, with the values stored for formulas if `stored`."""
        if (name, stored) not in self._sheets:
            with closing(self._open(stored)) as book, warnings.catch_warnings(action="ignore"):
                book[name].reset_dimensions()  # a wrong size in the file must not cut the draws
                self._sheets[name, stored] = list(map(list, book[name].rows))
        return self._sheets[name, stored]

    def _filled(self, name: str) -> Iterator[Any]:
        rows = self.cells(self.place(name))
        return (cell for row in rows for cell in row if cell.value is not None)

    def _value(self, cell: Any, sheet: str) -> Any:
        if cell.data_type == "f":
            where = f"{sheet}!{cell.coordinate}"
            cell = self.sheet(sheet, stored=True)[cell.row - 1][cell.column - 1]
            if cell.data_type == "str":  # a formula's empty text
                return ""
            if cell.value is None:
                raise InputError(
                    f"{where} holds a formula that has not been calculated. Open the file in a "
                    "spreadsheet, save it, and try again."
                )
        if cell.data_type == "e":
            return CellError(cell.value)
        return float(cell.value) if type(cell.value) is int else cell.value

    def _open(self, stored: bool) -> Any:
        import openpyxl

        try:
            return openpyxl.load_workbook(self.path, read_only=True, data_only=stored)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        except Exception:  # openpyxl has many ways to say that a file is no workbook
            raise self.no_template() from None


def _without_date(value: Any) -> Any:
    """Return a value as the file holds it: openpyxl makes a date of a number shown as one."""
    if isinstance(value, datetime | time | timedelta):
        from openpyxl.utils.datetime import to_excel

        return float(to_excel(value))
    return value
