"""A workbook and its sheets, written block by block."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from jointutility.documents import theme
from jointutility.documents.layout.cells import (
    SHEET_ROWS,
    Cell,
    Content,
    Formula,
    Input,
    NumberFormat,
    Ref,
    Rule,
    StoredValues,
    Value,
    clean,
    literal,
)
from jointutility.documents.layout.storing import QuickWorkbook, StoringWorksheet
from jointutility.documents.theme import Style
from jointutility.errors import CellError

_TALLEST_ROW = 409
_ROW_PIXELS = 20
_PAGE_POINTS = 523, 715  # A4 within its margins, with some height to spare
_AN_EMPTY_ROW = 40  # below any line of text that runs on past its column

LongColumn = np.ndarray | Formula | Sequence[Any]


class Book:
    def __init__(self, title: str) -> None:
        self.native = QuickWorkbook()
        # A fixed date gives the same bytes every time.
        self.native.set_properties({"title": clean(title), "created": datetime(2000, 1, 1)})
        # Stored values are real, so opening the file need not recalculate it.
        self.native.set_calc_mode("auto", calc_id=191029)
        self.native.calc_on_load = False
        self.sheets: dict[str, Sheet] = {}
        # Called as each input gets its name, and so before any formula has read it.
        self.on_input: Callable[[Ref], None] | None = None
        self._formats: dict[tuple[Style, str], Any] = {}

    def sheet(self, name: str, widths: Sequence[float], *, landscape: bool = False) -> "Sheet":
        """Sheets stand in the order of their making, and can be filled in any order."""
        self.sheets[name] = Sheet(self, name, widths, landscape)
        return self.sheets[name]

    def define(self, name: str, formula: str) -> None:
        self.native.define_name(name, f"={formula}")

    def format(self, style: Style, number: str = theme.GENERAL) -> Any:
        if (style, number) not in self._formats:
            options = {"font_name": theme.FONT, "font_size": style.size, "valign": style.valign}
            options |= {"italic": style.italic, "text_wrap": style.wrap, "num_format": number}
            if style.shrink:
                options |= {"shrink": True}
            if style.align:
                options |= {"align": style.align, "indent": style.indent}
            if style.rule:
                options |= {"bottom": 1, "bottom_color": style.rule}
            if style.box:
                options |= {"border": 1, "border_color": style.box}
            self._formats[style, number] = self.native.add_format(options | _colours(style))
        return self._formats[style, number]

    def forget_values(self) -> None:
        """Store no result in any cell or chart, so that a spreadsheet calculates on opening."""
        self.native.forget_values()

    def to_bytes(self) -> bytes:
        for sheet in self.sheets.values():
            sheet.finish()
        return self.native.to_bytes()


@dataclass(eq=False, repr=False)
class Sheet:
    """Blocks go under one another, from the first column. `widths` are in characters."""

    book: Book
    name: str
    widths: Sequence[float]
    landscape: bool = False
    next_row: int = 0
    stored: StoredValues = field(default_factory=StoredValues)

    def __post_init__(self) -> None:
        self.native = self.book.native.add_worksheet(self.name, StoringWorksheet)
        self.native.hide_gridlines(2)
        self.native.set_paper(9)  # A4
        self.native.fit_to_pages(1, 0)
        self.native.set_margins(0.5, 0.5, 0.6, 0.7)
        self.native.set_footer("&L&A&RPage &P of &N")
        if self.landscape:
            self.native.set_landscape()
        for column, width in enumerate(self.widths):
            self.native.set_column(column, column, width)
        self._heights: dict[int, float] = {}
        self._styles: dict[tuple[int, int], Style] = {}  # by row and column
        self._scaled: dict[str, list[Ref]] = {}  # by the name that sets their precision, if any
        self._breaks: list[int] = []
        self._chart_rows: list[int] = []
        self._print_columns = False

    def title(self, text: str) -> Ref:
        return self.row([text], theme.TITLE)

    def heading(self, text: Content, *, new_page: bool = False) -> Ref:
        self.skip()
        if new_page:
            self.new_page()
        return self.row([text], theme.HEADING)

    def new_page(self) -> None:
        self._breaks.append(self.next_row)

    def keep_on_one_page(self, top: int) -> None:
        """Start an upright page at row `top`, if the rows since then would run off this one."""
        start = max(self._breaks, default=0)
        height = sum(self._heights.get(row, 15) for row in range(start, self.next_row))
        width = 0.75 * sum(7 * each + 5 for each in self.widths)
        if top > start and height * min(1, _PAGE_POINTS[0] / width) > _PAGE_POINTS[1]:
            self._breaks.append(top)

    def note(self, text: Content) -> Ref:
        """Write one line of small print, which runs across the page."""
        return self.row([text], theme.NOTE)

    def paragraph(self, text: Content, style: Style = theme.TEXT, *, lines: int = 1) -> Ref:
        """Text wrapped in the first column. `lines` keeps room for a formula's longest text."""
        return self.row([text], replace(style, wrap=True), lines=lines)

    def skip(self, rows: int = 1) -> None:
        self.next_row += rows

    def header(self, labels: Sequence[Content], *, text_columns: int = 1) -> Ref:
        """Labels stand over numbers, to the right, except in the first `text_columns`."""
        right = replace(theme.HEADER, align="right")
        cells = [
            label if at < text_columns or isinstance(label, Cell) else Cell(label, right)
            for at, label in enumerate(labels)
        ]
        return self.row(cells, theme.HEADER)

    def row(
        self,
        cells: Sequence[Content],
        style: Style = theme.BODY,
        number: NumberFormat = theme.SCALED,
        *,
        lines: int = 1,
    ) -> Ref:
        ref = self.reserve(1, len(cells))
        for column, content in enumerate(cells):
            self.put(ref[0, column], content, style, number, lines=lines)
        return ref

    def table(self, header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Ref:
        """Write a table, and return its body: with its labels and without its header."""
        headings = self.header(header)
        if any(isinstance(each, Formula) for each in header):
            self.blank_unless_filled(headings)
        top = headings.top + 1
        for cells in rows:
            self.row(cells)
        return Ref(self, top, 0, self.next_row - top, len(header))

    def input(self, given: Input) -> Ref:
        """A row under INPUT_HEADER. Returns the value's cell, by its defined name."""
        value = Cell(given.value, replace(theme.INPUT, align="right", indent=1), given.number)
        unit = Cell(given.unit, replace(theme.BODY, align="left", indent=1))
        cell = self.row([given.label, value, unit, given.source])[0, 1]
        if given.rule:
            self.validate(cell, given.rule)
        return cell.named(given.name)

    def array(self, formula: Formula, number: NumberFormat = theme.SCALED) -> Ref:
        """Write one array formula over as many cells as it has values, a header first."""
        rows = np.asarray(formula.value, dtype=object).tolist()
        ref = self.reserve(len(rows), len(rows[0]))
        for row, values in enumerate(rows):
            style = replace(theme.BODY if row else theme.HEADER, wrap=not row)
            for column, value in enumerate(values):
                over_numbers = not row and isinstance(rows[len(rows) > 1][column], int | float)
                aligned = replace(style, align="right") if over_numbers else style
                self.put(ref[row, column], Formula("", value), aligned, number)
        self.native.spread(str(formula), *ref.corners)
        return ref

    def columns(
        self, header: Sequence[str], columns: Sequence[LongColumn], *, left: int = 0
    ) -> Ref:
        """Long columns, each as `fill` takes it. Returns their body."""
        top = self.next_row + 1
        heights = []
        for at, (label, values) in enumerate(zip(header, columns, strict=True), left):
            self.put(Ref(self, top - 1, at), label, replace(theme.HEADER, align="right"))
            heights.append(self.fill(Ref(self, top, at), values).height)
        self.next_row = top + max(heights)
        return Ref(self, top, left, self.next_row - top, len(header))

    def fill(self, start: Ref, content: LongColumn) -> Ref:
        """Write down from a cell, in the column's own style.

        An array of numbers and a filled-down formula are written in bulk. A list may hold anything.
        """
        if isinstance(content, Formula):
            if content.array or not content.filled_down or content.value.shape[1] > 1:
                raise ValueError(f"{content} is not a formula with one value for each row.")
            values = content.value.ravel().tolist()
            self.native.write_in_bulk(start.top, start.left, values, str(content))
        elif isinstance(content, np.ndarray) and content.dtype.kind in "fiu":
            values = content.astype(float).ravel().tolist()
            self.native.write_in_bulk(start.top, start.left, values)
        else:
            values = list(map(_stored_for, content))
            for row, each in enumerate(content, start.top):
                self.native.write_content(row, start.left, each, None)
        self.stored.put(start, values)
        return Ref(self, start.top, start.left, len(values))

    def reserve(self, height: int = 1, width: int = 1) -> Ref:
        """Keep rows to `put` things in later."""
        self.next_row += height
        return Ref(self, self.next_row - height, 0, height, width)

    def whole_columns(self, left: int, width: int, style: Style | None = None) -> Ref:
        if style:
            for at in range(left, left + width):
                shown = self.native.column_formats[at] = self.book.format(style)
                self.native.set_column(at, at, self.widths[at], shown)
        return Ref(self, 0, left, SHEET_ROWS, width)

    def put(
        self,
        at: Ref,
        content: Content,
        style: Style = theme.BODY,
        number: NumberFormat = theme.SCALED,
        *,
        lines: int = 1,
    ) -> Ref:
        """Write one cell, anywhere, and make its row tall enough."""
        if isinstance(content, Cell):
            style, number = content.style or style, content.number or number
            lines = max(lines, content.lines)
            content = content.content
        value = _stored_for(content)
        if isinstance(number, Ref):
            self._scaled.setdefault(number.name, []).append(at)
            number = theme.number_format(number.value)
        elif number == theme.SCALED:
            if isinstance(content, Formula):
                self._scaled.setdefault("", []).append(at)
            number = theme.number_format(value) if isinstance(value, int | float) else theme.GENERAL
        self.native.write_content(at.top, at.left, content, self.book.format(style, number))
        self.stored.put(at, [value])
        self._styles[at.top, at.left] = style
        if style.wrap and isinstance(value, str):
            room = self.widths[at.left] * (11 / style.size) * (1.0 if style.bold else 1.06)
            wrapped = (textwrap.wrap(part, int(room)) or [""] for part in value.split("\n"))
            lines = max(lines, sum(map(len, wrapped)))
        height = min(lines * style.size * 1.33 + 3, _TALLEST_ROW)
        self._heights[at.top] = max(round(height), self._heights.get(at.top, 0))
        return at

    def is_input(self, cells: Ref) -> bool:
        """Return whether the first of these cells is shaded, or heads a column that is."""
        style = self._styles.get((cells.top, cells.left), theme.TEXT)
        return style.fill == theme.INPUT.fill or cells.left in self.native.column_formats

    def enter(self, start: Ref, values: Sequence[Value]) -> None:
        """Type values down from a cell, in the styles that are already there."""
        for done, value in enumerate(values):
            at = Ref(self, start.top + done, start.left)
            style = self._styles.get((at.top, at.left))
            if style is None:
                rest = values[done:]
                self.fill(at, np.array(rest) if set(map(type, rest)) == {float} else rest)
                return
            self.put(at, value, style, theme.GENERAL)

    def validate(self, cells: Ref, rule: Rule) -> None:
        self.native.data_validation(*cells.corners, dict(rule))

    def prompt(self, cell: Ref, text: str) -> None:
        """Show some text while the cell is selected."""
        self.validate(cell, {"validate": "any", "input_message": text})

    def highlight(self, cells: Ref, styles: Mapping[str, Style]) -> None:
        """Colour each row by what its first cell begins with. The first match wins."""
        first = xl_rowcol_to_cell(cells.top, cells.left, col_abs=True)
        for start, style in styles.items():
            shown = self.book.native.add_format(_colours(style))
            begins = f"=LEFT({first},{len(start)})={literal(start)}"
            options = {"type": "formula", "criteria": begins, "format": shown}
            self.native.conditional_format(*cells.corners, options | {"stop_if_true": True})

    def blank_unless_filled(self, header: Ref) -> None:
        """Take the colour off each heading that is empty, so that an unused one leaves no trace."""
        first = xl_rowcol_to_cell(header.top, header.left)
        shown = self.book.native.add_format({"bg_color": theme.WHITE})
        options = {"type": "formula", "criteria": f'={first}=""', "format": shown}
        self.native.conditional_format(*header.corners, options)

    def freeze(self, rows: int = 1) -> None:
        """Keep the first rows in view, and on every printed page."""
        self.native.freeze_panes(rows, 0)
        self.native.repeat_rows(0, rows - 1)

    def print_columns(self) -> None:
        """Print only the columns that have widths, however far a line of text runs on."""
        self._print_columns = True

    def print_nothing(self) -> None:
        """Leave this sheet out when the whole workbook is printed, by printing an empty cell."""
        beyond = len(self.widths) + 1
        self.native.print_area(_AN_EMPTY_ROW, beyond, _AN_EMPTY_ROW, beyond)

    def draw(self, charts: Sequence[tuple[Any, str]], rows: int, columns: int) -> Ref:
        """Native charts with their alt text, side by side. Returns the cells to their right."""
        width = sum(int(7 * each + 5) for each in self.widths[:columns]) // len(charts)
        top = self.reserve(rows).top
        for at, (chart, alt_text) in enumerate(charts):
            chart.set_size({"width": width - 6, "height": rows * _ROW_PIXELS - 8})
            options = {"x_offset": at * width + 1, "y_offset": 4, "description": clean(alt_text)}
            self.native.insert_chart(top, 0, chart, options)
        self._chart_rows += range(top, top + rows)
        return Ref(self, top, columns, rows)

    def finish(self) -> None:
        self._heights |= dict.fromkeys(self._chart_rows, _ROW_PIXELS * 0.75)
        for row, height in self._heights.items():
            self.native.set_row(row, height)
        self.native.set_h_pagebreaks(self._breaks)
        if self._print_columns:
            self.native.print_area(0, 0, self.next_row - 1, len(self.widths) - 1)
        for name, cells in self._scaled.items():
            follow_scale(self, cells, name)


def _stored_for(content: Any) -> Any:
    value = content
    if isinstance(content, Formula):
        value = 0.0 if content.value is None else content.value  # as for a reference to a blank
    if not isinstance(value, str | float | int | CellError | np.number | None):
        raise ValueError(f"{content} has no single value that a cell could store.")
    return value.item() if isinstance(value, np.number) else value


def _colours(style: Style) -> dict[str, Any]:
    fill = {"bg_color": style.fill} if style.fill else {}
    return {"bold": style.bold, "font_color": style.colour, **fill}


def follow_scale(sheet: "Sheet", cells: list[Ref], name: str) -> None:
    """Each cell goes by the size of the cell with this name, or without one by its own."""
    runs: list[list[int]] = []
    for column, row in sorted({(cell.left, cell.top) for cell in cells}):
        if runs and runs[-1][2:] == [row - 1, column]:
            runs[-1][2] = row
        else:
            runs.append([row, column, row, column])
    where = {"multi_range": " ".join(xl_range(*run) for run in runs), "stop_if_true": True}
    for limit, number in theme.SCALES:
        test: dict[str, Any]
        if name:
            test = {"type": "formula", "criteria": f"=ABS({name})<={limit:G}"}
        else:
            test = {"type": "cell", "criteria": "between", "minimum": -limit, "maximum": limit}
        shown = sheet.book.native.add_format({"num_format": number})
        sheet.native.conditional_format(*runs[0], where | test | {"format": shown})
