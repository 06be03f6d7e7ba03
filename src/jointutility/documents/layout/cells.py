"""What a cell can hold, references to cells, and the values that they store."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_rowcol_to_cell

from jointutility.declarations import Limits
from jointutility.documents import theme
from jointutility.documents.theme import Style
from jointutility.errors import CellError
from jointutility.text.wording import writable

if TYPE_CHECKING:
    from jointutility.documents.layout.sheets import Sheet

Value = float | str | bool | CellError | None

SHEET_ROWS = 1_048_576

_LONGEST_TEXT = 32_000
_LONGEST_LITERAL = 120  # Excel allows 255 units of UTF-16, and a character can take two
Rule = Mapping[str, Any]

INPUT_HEADER = ("Input", "Value", "Unit", "Source")
_LONG = 1_000  # rows, past which it pays to keep a block that has been asked for


def clean(text: str) -> str:
    """Return text that a cell can hold."""
    text = writable(text)[:_LONGEST_TEXT]
    # XlsxWriter takes a string of this shape for its own markup.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def literal(text: str) -> str:
    """Any text, as it is written inside a formula."""
    text = clean(text)
    pieces = [text[at : at + _LONGEST_LITERAL] for at in range(0, len(text), _LONGEST_LITERAL)]
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces or [""])


def as_array(rows: Any) -> np.ndarray:
    """Cells as an array: of floats or of booleans if they are all such, or else of objects."""
    grid = np.asarray(rows, dtype=object)
    types = set(map(type, grid.ravel().tolist()))
    if types <= {float, int}:
        return grid.astype(float)
    return grid.astype(bool) if types == {bool} else grid


@dataclass(frozen=True, eq=False)
class Formula:
    """`value` is what it calculates to: rows of values for `Sheet.array`, or to fill down."""

    text: str
    value: Any
    array: bool = False  # entered with Ctrl+Shift+Enter
    filled_down: bool = False  # `text` is that of the first row of a column

    def __str__(self) -> str:
        return self.text.removeprefix("=")


@dataclass(frozen=True)
class Cell:
    """Content that departs from its block's style or number format."""

    content: Value | Formula
    style: Style | None = None
    number: "NumberFormat | None" = None
    lines: int = 1  # of room, for text that may grow when the data change


Content = Value | Formula | Cell


@dataclass(frozen=True)
class Ref:
    """Cells of a sheet. In an f-string it is its defined name, or else its absolute address."""

    sheet: "Sheet"
    top: int
    left: int
    height: int = 1
    width: int = 1
    name: str = ""

    def __str__(self) -> str:
        return self.name or self.address

    def __getitem__(self, at: tuple[int | slice, int | slice]) -> "Ref":
        """`ref[row, column]`, where either may be a slice."""
        rows = range(self.top, self.top + self.height)[at[0]]
        columns = range(self.left, self.left + self.width)[at[1]]
        rows, columns = (range(i, i + 1) if isinstance(i, int) else i for i in (rows, columns))
        return Ref(self.sheet, rows.start, columns.start, len(rows), len(columns))

    @property
    def corners(self) -> tuple[int, int, int, int]:
        return self.top, self.left, self.top + self.height - 1, self.left + self.width - 1

    @property
    def address(self) -> str:
        top, left, bottom, right = self.corners
        if self.height == SHEET_ROWS:
            ends = [xl_col_to_name(column, True) for column in (left, right)]
        else:
            corners = dict.fromkeys([(top, left), (bottom, right)])
            ends = [xl_rowcol_to_cell(*corner, True, True) for corner in corners]
        return f"{quote_sheetname(self.sheet.name)}!{':'.join(ends)}"

    @property
    def first_row_address(self) -> str:
        """Return the address of the first row, which moves down as a formula is filled down."""
        columns = dict.fromkeys([self.left, self.left + self.width - 1])
        ends = [xl_rowcol_to_cell(self.top, column, col_abs=True) for column in columns]
        return f"{quote_sheetname(self.sheet.name)}!{':'.join(ends)}"

    @property
    def is_one_cell(self) -> bool:
        return self.height == self.width == 1

    @property
    def values(self) -> np.ndarray:
        """Return what these cells store. Whole columns stop at the sheet's last row."""
        return self.sheet.stored.block(self)

    @property
    def rows(self) -> list[list[Value]]:
        rows: list[list[Value]] = self.values.tolist()
        return rows

    @property
    def value(self) -> Any:
        """The value stored in one cell, or the rows of more."""
        return self.sheet.stored.cell(self.top, self.left) if self.is_one_cell else self.rows

    def named(self, name: str) -> "Ref":
        book, named = self.sheet.book, replace(self, name=name)
        book.define(name, self.address)
        if book.on_input and self.sheet.is_input(self):
            book.on_input(named)
        return named


# A format code, or theme.SCALED, or a named cell: then the precision is the one that suits that
# cell's size, so that figures in the same unit can share it.
NumberFormat = str | Ref


def at_least(lowest: float) -> Rule:
    return _rule(f"Enter a number of {lowest:g} or more.", criteria=">=", value=lowest)


def between(lowest: float, highest: float) -> Rule:
    message = f"Enter a number from {lowest:g} to {highest:g}."
    return _rule(message, criteria="between", minimum=lowest, maximum=highest)


def any_number() -> Rule:
    return _rule("Enter a number.", criteria="between", minimum=-1e300, maximum=1e300)


def within(limits: Limits) -> Rule:
    if limits.highest == math.inf:
        return at_least(limits.lowest) if limits.lowest > -math.inf else any_number()
    margin = 0 if limits.with_ends else 1e-6
    return between(limits.lowest + margin, limits.highest - margin)


def one_of(choices: Sequence[str] | Ref) -> Rule:
    source = f"={choices}" if isinstance(choices, Ref) else list(choices)
    return _rule("Choose from the list.", validate="list", source=source)


def _rule(message: str, **options: Any) -> Rule:
    return {"validate": "decimal", "error_message": message, **options}


@dataclass(frozen=True)
class Input:
    label: str
    value: Value
    name: str
    unit: str | Formula = ""
    source: Content = ""
    rule: Rule | None = None
    number: str = theme.GENERAL


class StoredValues:
    def __init__(self) -> None:
        self._columns: dict[int, list[Value]] = {}
        self._long_blocks: dict[tuple[int, int, int, int], np.ndarray] = {}

    def put(self, start: Ref, values: Sequence[Value]) -> None:
        """Store values down from a cell."""
        column = self._columns.setdefault(start.left, [])
        column += [None] * (start.top - len(column))
        column[start.top : start.top + len(values)] = values
        self._long_blocks = {
            corners: block
            for corners, block in self._long_blocks.items()
            if not corners[1] <= start.left <= corners[3]
        }

    def cell(self, row: int, column: int) -> Any:
        values = self._columns.get(column, [])
        return values[row] if row < len(values) else None

    def block(self, ref: Ref) -> np.ndarray:
        if ref.corners in self._long_blocks:
            return self._long_blocks[ref.corners]
        top, left, bottom, right = ref.corners
        columns = [self._columns.get(at, [])[top : bottom + 1] for at in range(left, right + 1)]
        height = max(1, *map(len, columns)) if bottom == SHEET_ROWS - 1 else ref.height
        grid = np.full((height, ref.width), None)
        for at, column in enumerate(columns):
            grid[: len(column), at] = column
        block = as_array(grid)
        if height > _LONG:
            self._long_blocks[ref.corners] = block
        return block
