"""Resolve a COL: a header, a header with {arm}, a cell range or HEADER=VALUE, after any FILE:."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jointutility.errors import ColumnError, InputError
from jointutility.readers.columns.values import ChosenColumn, RowBlock
from jointutility.readers.files import Contents
from jointutility.readers.grid import NUMBER, OPEN_AND_SAVE, UNCALCULATED
from jointutility.readers.table import InputColumn, InputTable
from jointutility.text.cells import is_heading
from jointutility.text.wording import column_index, counted, fold, listed, quoted, row_list, tidy

ARM_FIELD = re.compile(r"\{\s*arm\s*\}", re.IGNORECASE)
NO_ARM = ""

_CELL = r"\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,8})"
_RANGE = re.compile(rf"\s*(?:'?(.+?)'?!)?{_CELL}\s*:\s*{_CELL}\s*")
_SUMMARY_SHARE = 10  # a table with this many times fewer values than another summarises it
_MANY = 50  # draws, below which no table is long enough for another to summarise it


@dataclass(frozen=True)
class OutcomeColumns:
    """One benefit or harm: its column in each arm, or under NO_ARM its only column."""

    name: str
    picks: dict[str, ChosenColumn]
    notes: tuple[str, ...] = ()

    def of_arm(self, arm: str) -> ChosenColumn:
        for name, pick in self.picks.items():
            if name == NO_ARM or fold(name) == fold(arm):
                return pick
        raise InputError(
            f"{quoted(self.name)} has no column for the arm {quoted(arm)}, only for "
            f"{listed(map(quoted, self.picks))}."
        )


@dataclass(frozen=True)
class _Match:
    table: InputTable
    column: InputColumn
    alias: str
    arm: str
    may_be_blank: bool = False  # as a flag is, where it does not apply

    @property
    def count(self) -> int:
        return len(self.table.rows.draws) if self.may_be_blank else self.table.count(self.column)

    def __str__(self) -> str:
        return f"{quoted(self.column.name)} ({self.table.cite(self.column)})"


def select(spec: str, contents: Contents, arms: Sequence[str] = ()) -> OutcomeColumns:
    """Find one outcome's columns, for `arms` if any are named."""
    if matches := _exact(spec, contents.tables):
        return _outcome(spec, matches)
    spec, contents = _after_file(spec, contents)
    if matches := _exact(spec, contents.tables) or _by_arm(spec, contents.tables, arms):
        return _outcome(spec, matches)
    if block := _cell_range(spec, contents):
        if len(block) > 1:
            raise InputError(
                f"The range {spec} is more than one column wide. Give one column with a row for "
                "each draw, and repeat the option for a further outcome."
            )
        return OutcomeColumns(spec.strip(), {NO_ARM: replace(block[0], name=spec.strip())})
    for sign in re.finditer("=", spec):
        header, value = spec[: sign.start()], tidy(spec[sign.end() :])
        if matches := _exact(header, contents.tables) or _by_arm(header, contents.tables, arms):
            found = _outcome(header, [replace(match, may_be_blank=True) for match in matches])
            picks = {arm: replace(pick, equals=value) for arm, pick in found.picks.items()}
            return replace(found, name=f"{found.name}={value}", picks=picks)
    raise unknown(spec, contents)


def has_header(spec: str, contents: Contents) -> bool:
    return bool(_exact(spec, contents.tables))


def select_beside(spec: str, block: RowBlock, contents: Contents) -> int | None:
    """Find the arm, stratum or id column of a block that `spec` names, if it has one."""
    tables = [block.table] if block.table else []
    if not (matches := _exact(spec, tables)):
        spec, contents = _after_file(spec, contents)
        if not set(contents.paths) & set(block.grid.paths):
            return None
        matches = _exact(spec, tables)
    if len(matches) > 1:
        raise _ambiguous(spec, matches)
    if not matches and _RANGE.fullmatch(spec):  # it must run alongside every row
        pick = _cell_range(spec, contents)[0]
        covers = pick.block.grid is block.grid and np.isin(block.rows, pick.block.rows).all()
        return pick.column if covers else None
    return matches[0].column.index if matches else None


def choose_parameters(
    specs: Sequence[str], contents: Contents, outcomes: Collection[ChosenColumn]
) -> list[ChosenColumn]:
    """List the model inputs. A pattern passes over the outcomes, ids and columns of text."""
    found = (pick for spec in specs for pick in _parameters(spec, contents, outcomes))
    return list({(pick.block, pick.column): pick for pick in found}.values())


def _parameters(
    spec: str, contents: Contents, outcomes: Collection[ChosenColumn]
) -> list[ChosenColumn]:
    rest, within = _after_file(spec, contents)
    if not has_header(rest, within):
        if "*" in rest:
            return _matching(rest, within, outcomes)
        if picks := _cell_range(rest, within):
            return picks
    return list(select(spec, contents).picks.values())


def _matching(
    spec: str, contents: Contents, outcomes: Collection[ChosenColumn]
) -> list[ChosenColumn]:
    pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", fold(spec)))))
    taken = {(pick.block.grid, pick.column) for pick in outcomes}
    matches = [
        (table, column)
        for table in contents.tables
        for column in table.columns
        if column.role is None and (table.grid, column.index) not in taken
        if any(pattern.fullmatch(fold(alias)) for alias in column.aliases)
        if table.is_numeric(column) and not column.name.endswith("__")  # Stan's lp__
    ]
    if not matches:
        raise unknown(spec, contents)
    beside = [match for match in matches if any(match[0] is pick.block.table for pick in outcomes)]
    if any(table.grid.origin for table, _ in beside):  # not the rows that it was spread from
        matches = beside
    # A workbook lists its inputs once more beside their distributions, in a shorter table.
    longest = max(len(table.rows.draws) for table, _ in matches)
    matches = [(table, column) for table, column in matches if len(table.rows.draws) == longest]
    if len(places := {table.grid.place for table, _ in matches}) > 1:
        raise InputError(
            f"{quoted(spec)} fits columns in {listed(sorted(places))}.",
            remedy="Give `parameters` a longer pattern, FILE:* or a block of cells.",
        )
    return [RowBlock.of(table).pick(column.index) for table, column in matches]


def _cell_range(spec: str, contents: Contents) -> list[ChosenColumn]:
    """List the columns of a range such as 'PSA'!$O$3:$O$502. Nothing within it is passed over."""
    if not (match := _RANGE.fullmatch(spec)):
        return []
    sheet, left, top, right, bottom = match.groups()
    first, stop = sorted([int(top), int(bottom)])
    column, last_column = sorted([column_index(left), column_index(right)])
    named = [grid for grid in contents.grids if not sheet or fold(sheet) == fold(grid.sheet or "")]
    grids = [grid for grid in named if grid.kinds[column : column + 1, first - 1 : stop].any()]
    if not grids:
        raise InputError(
            f"The range {spec} has no values in {listed(g.place for g in named) or 'the files'}. "
            "Check the sheet and the cells, or run the simulation and save the file."
        )
    if len(grids) > 1:
        raise InputError(
            f"The range {spec} has values in {listed(grid.place for grid in grids)}.",
            remedy="Write SHEET! or FILE: before the range, or choose a sheet with `sheet`.",
        )
    (grid,), start = grids, first - 1
    last = start + int(np.flatnonzero(grid.kinds[column, start:stop])[-1])
    above = [
        table
        for table in contents.tables
        if table.grid is grid and table.header.start <= start and table.header.stop <= last
        if table.columns[0].index <= column <= table.columns[-1].index
    ]
    table = above[-1] if above and (above[-1].rows.draws >= start).any() else None
    beside = range(grid.width)
    if table:
        if table.rows.fault:
            raise InputError(table.rows.fault)
        start = max(start, table.header.stop)
        beside = range(table.columns[0].index, table.columns[-1].index + 1)
    # Blank rows at the end are dropped only where the whole table has ended.
    rows = range(start, start + np.flatnonzero(grid.kinds[beside, start:stop].any(axis=0))[-1] + 1)
    if table and (labelled := [row for row in table.rows.labelled if row in rows]):
        raise InputError(
            f"The range {spec} of {grid.place} takes in {row_list(labelled)}: a label or a "
            "summary, not a draw. Give a range that leaves it out."
        )
    block = RowBlock(grid, table, rows)
    return [block.pick(at) for at in range(column, min(last_column + 1, grid.width))]


def _after_file(spec: str, contents: Contents) -> tuple[str, Contents]:
    """Take off a FILE: prefix and a SHEET! prefix, and keep to that file and sheet."""
    for naming in (str, lambda path: path.name, lambda path: path.stem):
        for colon in re.finditer(":", spec):
            prefix = fold(spec[: colon.start()]).removeprefix("./")
            paths = [path for path in contents.paths if fold(naming(path)) == prefix]
            if len(paths) == 1:
                return _after_sheet(spec[colon.end() :], contents.within(paths[0]))
    return _after_sheet(spec, contents)


def _after_sheet(spec: str, contents: Contents) -> tuple[str, Contents]:
    prefix, _, rest = spec.rpartition("!")
    wanted = fold(prefix.strip("'"))
    sheets = [grid.sheet for grid in contents.grids if grid.sheet is not None]
    named = [sheet for sheet in sheets if fold(sheet) == wanted]
    # R's psa$cost may be called cost, as a shell would take $cost for a variable.
    named = named or [sheet for sheet in sheets if fold(sheet).endswith(f"${wanted}")]
    if named and not _RANGE.fullmatch(rest):
        return rest, contents.on_sheets(*named)
    return spec, contents


def _exact(spec: str, tables: Iterable[InputTable]) -> list[_Match]:
    wanted = fold(spec)
    matches = []
    for table in tables:
        found = [
            _Match(table, column, alias, NO_ARM)
            for column in table.columns
            if (alias := next((a for a in column.aliases if fold(a) == wanted), None))
        ]
        # In a model, b and B may be different parameters.
        as_written = [match for match in found if match.alias == tidy(spec)]
        matches += _lowest(as_written if len(as_written) == 1 and not table.header else found)
    return matches


def _by_arm(spec: str, tables: Iterable[InputTable], arms: Sequence[str]) -> list[_Match]:
    parts = ARM_FIELD.split(tidy(spec))
    if len(parts) != 2:
        return []
    # "Discounted" is not the end of "Undiscounted": a space next to {arm} is a word's edge.
    edges = [
        r"(?!(?<=[a-z])[a-z])" if edge == " " else "" for edge in (parts[0][-1:], parts[1][:1])
    ]
    before, after = (r"\s*".join(map(re.escape, part.replace(" ", ""))) for part in parts)
    pattern = re.compile(rf"(?i:{before}){edges[0]}[\s_.]*(\S.*?)[\s_.]*{edges[1]}(?i:{after})")
    matches = []
    for table in tables:
        fits = [
            _Match(table, column, found[0], found[1])
            for column in table.columns
            if column.role is None
            if (found := next(filter(None, map(pattern.fullmatch, column.aliases)), None))
        ]
        matches += _lowest(fits)
    wanted = [match for match in matches if fold(match.arm) in map(fold, arms)]
    return wanted if len({fold(m.arm) for m in wanted}) == len(set(arms)) > 0 else matches


def _lowest(matches: list[_Match]) -> list[_Match]:
    """Within a table, a column's own name wins over a title or heading that reads the same."""
    return [match for match in matches if match.alias not in match.column.headings] or matches


def _outcome(spec: str, matches: list[_Match]) -> OutcomeColumns:
    matches, notes = _of_draws(matches)
    arms: dict[str, list[_Match]] = defaultdict(list)
    for match in matches:
        arms[fold(match.arm)].append(match)
    picks = {}
    for first, *others in arms.values():
        if others:
            raise _ambiguous(spec, [first, *others])
        picks[first.arm] = RowBlock.of(first.table).pick(first.column.index)
        if first.alias in first.column.headings:
            notes.append(_units_note(first))
    if first.arm == NO_ARM:
        return OutcomeColumns(first.alias, picks, tuple(notes))
    _check_one_simulation(spec, matches)
    return OutcomeColumns(_without_arm(spec) or first.table.title, picks, tuple(notes))


def _of_draws(matches: list[_Match]) -> tuple[list[_Match], list[str]]:
    """A model uses the same headers over its summaries and its trace. Pass over those."""
    filled = [match for match in matches if match.count > 1]
    draws = [match for match in filled if not match.table.time_column]
    unfilled = [match for match in matches if match.table.has_id and match not in filled]
    if not filled or (unfilled and not draws):
        raise InputError(
            f"There are too few values under {listed(unfilled or matches, shown=2)}. "
            "A column needs at least two. Fill it in, or run the simulation and save the file, or "
            "name another column."
        )
    longest = max(draws or filled, key=lambda match: match.count)
    least = longest.count / _SUMMARY_SHARE if longest.count >= _MANY else 0
    draws = [m for m in draws or filled if m.count > least or _continues(m.table, longest.table)]
    passed = listed(match for match in matches if match not in draws)
    return draws, [f"Passed over {passed}, in a summary or a trace over time."] if passed else []


def _continues(short: InputTable, long: InputTable) -> bool:
    """Numbered rows under a repeat of the header are more draws, however few they are."""
    headers = [[column.aliases[:1] for column in table.columns] for table in (short, long)]
    repeats = short.grid is long.grid and short.rows.numbered and headers[0] == headers[1]
    return repeats or short is long


def _check_one_simulation(spec: str, matches: Sequence[_Match]) -> None:
    """Arms on different sheets go together only if each sheet numbers its draws."""
    sheets = {match.table.grid: match for match in matches}
    in_one_file = len({grid.paths for grid in sheets}) < len(sheets)
    if in_one_file and not all(match.table.has_id for match in matches):
        raise InputError(
            f"{quoted(spec)} fits columns on different sheets, which may not hold the same draws: "
            f"{listed(sheets.values())}.",
            remedy="Choose the sheet with `sheet`, or name each arm's columns with `define_arm`.",
        )


def _units_note(match: _Match) -> str:
    """The name was found above the header's lowest row, which should then hold units."""
    table, lowest = match.table, match.column.aliases[0]
    if not is_heading(lowest):
        raise InputError(
            f"{quoted(lowest)} in {table.cite(match.column)} is neither a number nor a unit. "
            "Correct or delete the row."
        )
    return f"{table.grid.place}: row {table.header[-1] + 1} was read as part of the header."


def _without_arm(spec: str) -> str:
    """Return Cost for Cost ({arm}), and pR for pR[{arm}]."""
    name = re.sub(rf"[(\[]\s*{ARM_FIELD.pattern}\s*[)\]]", "", spec, flags=re.IGNORECASE)
    is_an_index = re.search(rf"[(\[][^)\]]*{ARM_FIELD.pattern}", name, re.IGNORECASE)
    name = ARM_FIELD.sub("arm" if is_an_index else "", name)
    return tidy(name).strip(" _.-:")


def _ambiguous(spec: str, matches: Sequence[_Match]) -> InputError:
    places = (f"{match} with {counted(match.count, 'value')}" for match in matches)
    remedy = "Choose one by its full name, by its cell range, or with FILE: or `sheet`."
    if len({(match.table.grid, match.column.index) for match in matches}) == 1:
        remedy += " If they are parts of one table, delete the header that repeats."
    return InputError(
        f"{quoted(spec)} fits {len(matches)} columns: {listed(places, len(matches))}.",
        remedy=remedy,
    )


def unknown(spec: str, contents: Contents) -> ColumnError:
    files = listed(path.name for path in contents.paths)
    named = re.match(r"(.+\.[A-Za-z]\w{1,4}):", spec)
    if named and fold(Path(named[1]).name) not in fold(files):
        return ColumnError(
            f"{quoted(spec)} names {named[1]}, which is not one of the input files. "
            f"List it with them, after {contents.paths[-1].name}."
        )
    names = {fold(c.name): c.name for t in contents.tables for c in t.columns if c.name}
    if any(UNCALCULATED in grid.texts for grid in contents.grids):
        advice = f"Some formulas there have no stored value. {OPEN_AND_SAVE}"
    elif names:
        advice = ""
    elif any(grid.width in (2, 3) and grid.kinds[-1, 0] == NUMBER for grid in contents.grids):
        advice = "For CODA give the index and its chains together; with no header, a cell range."
    else:
        advice = "No header with values beneath was found. Add one, or give a cell range."
    nearest = difflib.get_close_matches(fold(ARM_FIELD.sub("", spec)), names, n=5, cutoff=0)
    if nearest:
        advice = f"Nearest to it: {listed(quoted(names[n]) for n in nearest)}. {advice}"
    return ColumnError(f"There is no column {quoted(spec)} in {files}. {advice}".strip())
