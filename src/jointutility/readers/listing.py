"""What files hold: their tables and columns, and the likeliest way to read them.

It shows no draw's or patient's values.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from jointutility.readers.files import Contents
from jointutility.readers.grid import CATEGORY, FLAG, MISSING, NUMBER, TEXT, UNCALCULATED
from jointutility.readers.guessing import Suggestion, suggest
from jointutility.readers.options import FileOptions
from jointutility.readers.roles import Role
from jointutility.readers.studies.counts import effects_table_note
from jointutility.readers.table import InputColumn, InputTable
from jointutility.text.wording import address, column_letters, listed, quoted

_ROLES = {
    Role.DRAW: "draw id",
    Role.ITERATION: "draw id",
    Role.SUBJECT: "patient id",
    Role.CHAIN: "chain",
    Role.LOG_WEIGHT: "weights",
}
_KINDS = {"numeric": [NUMBER], "yes/no": [FLAG], "text": [TEXT, CATEGORY], "missing": [MISSING]}
_CATEGORIES = 10  # a column with more different texts is not listed by value


@dataclass(frozen=True)
class ListedColumn:
    name: str
    letters: str  # "" in a sampler's output
    is_numeric: bool
    contents: str  # in words, such as "998 numeric, 2 blank"


@dataclass(frozen=True)
class ListedTable:
    path: Path
    sheet: str | None
    place: str  # the file, sheet and cells, in words
    rows: int
    columns: tuple[ListedColumn, ...]
    notes: tuple[str, ...]  # rows left out, and anything that stops it from being read


@dataclass(frozen=True)
class Listing:
    tables: tuple[ListedTable, ...]  # the likeliest to hold the draws comes first
    suggestion: Suggestion | None
    sheets: tuple[str, ...]


def list_contents(contents: Contents, options: FileOptions) -> Listing:
    suggestion = suggest(contents, options.sheet)
    longest_first = sorted(contents.tables, key=lambda table: -len(table.rows.draws))
    tables = dict.fromkeys([*(suggestion.tables if suggestion else ()), *longest_first])
    if suggestion:
        opening = {name: value for name, value in asdict(options).items() if value}
        suggestion = replace(suggestion, options=opening | suggestion.options)
    sheets = tuple(grid.sheet for grid in contents.grids if grid.sheet is not None)
    return Listing(tuple(map(_table, tables)), suggestion, sheets)


def _table(table: InputTable) -> ListedTable:
    grid, draws = table.grid, table.rows.draws
    place = grid.place
    if table.header:
        last = draws[-1] if len(draws) else table.header[-1]
        left, right = table.columns[0].index, table.columns[-1].index
        place += f", {address(left, table.header[0])}:{address(right, last)}"
    columns = tuple(
        ListedColumn(
            table.short_names.get(column.index, column.name),
            column_letters(column.index) if table.header else "",
            table.is_numeric(column),
            _contents(table, column),
        )
        for column in table.columns
        if column.name
    )
    notes = tuple(filter(None, (*table.rows.notes, table.rows.fault, effects_table_note(table))))
    return ListedTable(grid.paths[0], grid.sheet, place, len(draws), columns, notes)


def _contents(table: InputTable, column: InputColumn) -> str:
    grid, rows = table.grid, table.rows.draws
    tally = np.bincount(grid.kinds[column.index, rows], minlength=NUMBER + 1)
    counts = {name: int(tally[members].sum()) for name, members in _KINDS.items()}
    counts["blank"] = len(rows) - sum(counts.values())
    categories = tally[CATEGORY] and not counts["numeric"]
    if categories:  # F beside M is no flag
        counts["text"] += counts.pop("yes/no")
    words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "no draws"
    if counts["missing"] and grid.has_text(column.index, rows, UNCALCULATED.__eq__).any():
        words += "; has formulas with no stored value"
    if categories and len(labels := table.labels(column).names) <= _CATEGORIES:
        words += f": {listed(map(quoted, labels))}"
    return f"{words} ({_ROLES[column.role]})" if column.role in _ROLES else words
