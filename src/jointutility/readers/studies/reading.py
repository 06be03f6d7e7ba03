"""Each arm's columns, and their values: read, checked for gaps, joined and split into arms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from jointutility.analysis.study import ONLY_ARM, find_arm
from jointutility.engine.conventions import Floats
from jointutility.errors import ColumnError, InputError
from jointutility.readers import pairing
from jointutility.readers.columns.selection import NO_ARM, OutcomeColumns, choose_parameters, select
from jointutility.readers.columns.values import ChosenColumn, check_gaps
from jointutility.readers.files import Contents
from jointutility.readers.grid import MAX_ARMS_READ
from jointutility.readers.options import ColumnOptions
from jointutility.readers.pairing import (
    ARM,
    CHAIN,
    ID,
    LOG_WEIGHT,
    STRATUM,
    Key,
    Records,
    read_records,
)
from jointutility.readers.roles import Role
from jointutility.text.wording import counted, fold, listed, quoted, share_of, tidy

_WORD = re.compile(r"[^\W_]+")
DELETE_OR_KEEP = (
    "Delete such rows, or give cell ranges without them. If every row is data, give `keep_all`."
)


@dataclass(frozen=True)
class ArmColumns:
    picks: Mapping[str, Sequence[ChosenColumn]]  # each arm's benefits, harms and any counts
    benefit_names: tuple[str, ...]
    harm_names: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def outcomes(self) -> int:
        return len(self.benefit_names) + len(self.harm_names)

    @property
    def all_picks(self) -> list[ChosenColumn]:
        return [pick for own in self.picks.values() for pick in own]

    @property
    def outcome_picks(self) -> list[ChosenColumn]:
        return [pick for own in self.picks.values() for pick in own[: self.outcomes]]


def choose_columns(contents: Contents, options: ColumnOptions) -> ArmColumns:
    if options.define_arm:
        names, benefit_specs, harm_specs = zip(*options.define_arm, strict=True)
        benefits = [_defined(contents, names, benefit_specs, "benefit")]
        harms = [_defined(contents, names, harm_specs, "harm")]
    else:
        benefits = [select(spec, contents, options.arms) for spec in options.benefit]
        harms = [select(spec, contents, options.arms) for spec in options.harm]
    outcomes = [*benefits, *harms, *(select(spec, contents) for spec in options.count)]
    per_arm = [outcome for outcome in outcomes if NO_ARM not in outcome.picks]
    notes = [note for outcome in outcomes for note in outcome.notes]
    picks: dict[str, list[ChosenColumn]] = {}
    if per_arm:
        folded = [{fold(arm): pick for arm, pick in each.picks.items()} for each in outcomes]
        if not (options.arms or options.define_arm):
            _refuse_missed_arm(per_arm)
        for arm in _arm_names(per_arm, options):
            picks[arm] = [own.get(NO_ARM) or own[fold(arm)] for own in folded]
        notes += [
            f"The one column {quoted(outcome.name)} was used for every arm."
            for outcome in outcomes
            if NO_ARM in outcome.picks and not options.count
        ]
    elif options.arms and options.by is None:
        raise InputError(
            "The columns that were named hold only one arm.",
            remedy="`arms` chooses among the arms that `by` or a header with {arm} finds.",
        )
    else:
        picks[ONLY_ARM] = [outcome.picks[NO_ARM] for outcome in outcomes]
    benefit_names = tuple(outcome.name for outcome in benefits)
    return ArmColumns(picks, benefit_names, tuple(outcome.name for outcome in harms), tuple(notes))


def kept_arms(found: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """List the wanted arms in the order asked for, as the file spells them; or all of them."""
    names = list(found)
    kept = (names[find_arm(names, name, "Give `arms` some of these.")] for name in wanted)
    if not 0 < len(names := list(dict.fromkeys(kept)) or names) <= MAX_ARMS_READ:
        raise InputError(
            f"There would be {len(names):,} arms, and the limit is {MAX_ARMS_READ}.",
            remedy="Check `by`, write more of the header around {arm}, or choose some with `arms`.",
        )
    return names


def _arm_names(per_arm: Sequence[OutcomeColumns], options: ColumnOptions) -> list[str]:
    """Arms are matched by name, never by order."""
    if options.by is not None:
        raise InputError(
            "The arms cannot be both in columns and in rows.",
            remedy="Use {arm} for a column an arm, or `by` for a long table, not both.",
        )
    first = per_arm[0]
    names = kept_arms(first.picks, options.arms)
    for other in per_arm[1:]:
        if set(map(fold, kept_arms(other.picks, options.arms))) != set(map(fold, names)):
            raise InputError(
                f"{quoted(first.name)} has the arms {listed(map(quoted, first.picks), shown=20)}, "
                f"but {quoted(other.name)} has {listed(map(quoted, other.picks), shown=20)}.",
                remedy="Each arm needs both. Choose the arms with `arms`, or name each arm's "
                "columns with `define_arm`.",
            )
    return names


def _refuse_missed_arm(per_arm: Sequence[OutcomeColumns]) -> None:
    """A comparator's columns may have no arm in their names: qaly beside new.qaly."""
    blocks = {pick.block for outcome in per_arm for pick in outcome.picks.values()}
    beside = {fold(column.name) for block in blocks for column in block.columns}
    if all(fold(outcome.name) in beside for outcome in per_arm):
        raise InputError(
            f"{listed(quoted(outcome.name) for outcome in per_arm)} look like one more arm, but "
            "have no arm's name in them.",
            remedy="Name each arm's columns with `define_arm`, or keep to the other arms by "
            "naming them with `arms`.",
        )


def _defined(
    contents: Contents, arms: Sequence[str], specs: Sequence[str], side: str
) -> OutcomeColumns:
    """Find the benefit or harm of arms that are defined one by one, and name it by shared words."""
    picks: dict[str, ChosenColumn] = {}
    notes: list[str] = []
    for arm, spec in zip(map(tidy, arms), specs, strict=True):
        outcome = select(spec, contents)
        if not arm or fold(arm) in map(fold, picks) or NO_ARM not in outcome.picks:
            raise InputError(
                f"Arm {quoted(arm)} needs a name of its own, one benefit and one harm.",
                remedy="Correct `define_arm`.",
            )
        picks[arm] = outcome.picks[NO_ARM]
        notes += outcome.notes
    first, *others = (_WORD.findall(pick.header) for pick in picks.values())
    shared = [word for word in first if all(word in words for words in others)]
    return OutcomeColumns(" ".join(shared) or side, picks, tuple(notes))


@dataclass
class Reading:
    """A study on its way from the cells. Each step adds its notes."""

    options: ColumnOptions
    columns: ArmColumns
    parameters: Mapping[ChosenColumn, set[str]]  # each with the groups that it is in
    covariates: Mapping[str, OutcomeColumns]
    within: Mapping[str, OutcomeColumns]  # by the name of the setting
    parts: Sequence[Records]  # as they were read, one for each block
    arms: dict[str, Records]
    notes: list[str]
    opening_notes: list[str]  # what was assumed or left out, for the first page

    @property
    def place(self) -> str:
        return self.parts[0].block.grid.place

    @property
    def other_columns(self) -> list[ChosenColumn]:
        """List the columns not asked for. What passed for an id may be a stratum or a count."""
        first = self.parts[0]
        used = [pick for key, pick in first.picks.items() if key != ID or self.options.id]
        return [
            first.block.pick(column.index)
            for column in first.block.columns
            if column.name and column.role in (None, Role.RECORD)
            if all(pick.column != column.index for pick in used)
        ]

    def picks(self, arm: str) -> Sequence[ChosenColumn]:
        return self.columns.picks.get(arm) or self.columns.picks[ONLY_ARM]

    def outcomes(self, arm: str) -> Floats:
        """Return outcomes × rows."""
        own = [self.arms[arm].values[pick] for pick in self.picks(arm)[: self.columns.outcomes]]
        return np.array(own).reshape(len(own), len(self.arms[arm]))

    def values(self, columns: Mapping[str, OutcomeColumns], arm: str) -> dict[str, Floats]:
        return {key: self.arms[arm].values[own.of_arm(arm)] for key, own in columns.items()}

    def every_pick(self, arm: str) -> list[ChosenColumn]:
        """List an arm's outcomes and counts, then the further columns that go with them."""
        further = (*self.covariates.values(), *self.within.values())
        return [*self.picks(arm), *(columns.of_arm(arm) for columns in further)]

    def in_each_arm(self, other: ChosenColumn) -> list[Floats]:
        return [other.block.grid.numbers[other.column, arm.rows] for arm in self.arms.values()]

    def drop_incomplete(self, noun: str, paired: bool = False) -> None:
        """Leave out rows with a gap, if asked to. Paired arms lose such a draw together."""
        if not self.options.drop_incomplete:
            return
        keys: list[Key] = [STRATUM, CHAIN, ID, LOG_WEIGHT, *self.parameters]
        filled = [
            arm.filled(arm.present(*self.every_pick(name), *keys))
            for name, arm in self.arms.items()
        ]
        if paired:
            filled = [np.all(filled, axis=0)] * len(filled)
        # Rows that had no id to join on, or no arm, are gone already.
        long = [part for part in self.parts if ARM in part.values]
        source = max(long or self.parts, key=len)
        lost = []
        for (name, arm), kept in zip(self.arms.items(), filled, strict=True):
            self.arms[name] = arm.take(kept)
            read = int(_is_in_arm(source, name).sum()) if long else len(source)
            lost.append(share_of(read - kept.sum(), read, noun) + f" in {name}" * (len(filled) > 1))
        if long and (no_arm := int(np.isnan(source.values[ARM]).sum())):
            lost.append(f"{counted(no_arm, noun)} with no arm")
        gaps = [
            f"{count:,} in {quoted(part.picks[key].name)}"
            for part in self.parts
            for key, column in part.values.items()
            if (count := np.count_nonzero(np.isnan(column)))
        ]
        if gaps:
            self.opening_notes.append(f"Left out as incomplete: {listed(lost, shown=len(lost))}.")
            self.notes.append(f"The gaps were {listed(gaps)}.")


def read_arms(contents: Contents, options: ColumnOptions) -> Reading:
    contents = _with_arm_column(contents, options.by or options.strata)
    if len(options.count) == 4:  # the four cells, beside which the outcomes are only names
        columns = choose_columns(contents, replace(options, benefit=(), harm=()))
    elif options.define_arm or (options.benefit and options.harm):
        columns = choose_columns(contents, options)
    else:
        raise ColumnError(
            "A benefit column and a harm column are needed.", remedy="Give `benefit` and `harm`."
        )
    covariates = _covariates(contents, options, columns)
    within = {name: select(spec, contents, options.arms) for name, spec in options.within.items()}
    further = (*covariates.values(), *within.values())
    picks = [*columns.all_picks, *(pick for each in further for pick in each.picks.values())]
    parameters = _parameters(contents, options, columns)
    parts, notes = read_records([*picks, *parameters], contents, options)
    parts = [_checked(part, options) for part in parts]

    # Beside a long table, a table of inputs has a row a draw, so it joins once arms are split.
    blocks = {pick.block for pick in picks}
    later = [p for p in parts if options.by and ARM not in p.values and p.block not in blocks]
    joined, how = pairing.join([part for part in parts if part not in later])
    notes = [how, *notes, *columns.notes]
    arms = dict.fromkeys(columns.picks, joined)
    if options.by:
        names = kept_arms(joined.labels[ARM], options.arms)
        arms = {name: joined.take(_is_in_arm(joined, name)) for name in names}
    if later:
        first = next(iter(arms))
        arms[first], how = pairing.join([arms[first], *later])
        notes.append(how)
    left_out = [note for part in parts for note in part.block.notes]
    return Reading(options, columns, parameters, covariates, within, parts, arms, notes, left_out)


def _covariates(
    contents: Contents, options: ColumnOptions, columns: ArmColumns
) -> dict[str, OutcomeColumns]:
    found = [select(spec, contents, options.arms) for spec in options.adjust]
    outcomes = {(pick.block, pick.column) for pick in columns.all_picks}
    for each in found:
        if any((pick.block, pick.column) in outcomes for pick in each.picks.values()):
            raise InputError(
                f"{quoted(each.name)} is an outcome, so adjusting for it would remove the effect.",
                remedy="Give `adjust` a column that was measured before treatment.",
            )
    return {each.name: each for each in found}


def _parameters(
    contents: Contents, options: ColumnOptions, columns: ArmColumns
) -> dict[ChosenColumn, set[str]]:
    specs = [*options.parameters, *(spec for _, spec in options.group)]
    groups: dict[tuple[object, int], set[str]] = defaultdict(set)
    for name, spec in options.group:
        for pick in choose_parameters([spec], contents, columns.all_picks):
            groups[pick.block, pick.column].add(tidy(name))
    chosen = choose_parameters(specs, contents, columns.all_picks)
    return {pick: groups[pick.block, pick.column] for pick in chosen}


def _with_arm_column(contents: Contents, by: str | None) -> Contents:
    """Tell each table which column names the arms or strata, so that none passes for a label."""
    tables = list(contents.tables)
    for at, table in enumerate(tables):
        arms = [c.index for c in table.columns if by and fold(by) in map(fold, c.aliases)]
        if arms and table.header:
            tables[at] = replace(table, find_rows=partial(table.find_rows, arms[0]))
    return replace(contents, tables=tuple(tables))


def _is_in_arm(records: Records, name: str) -> np.ndarray:
    return np.asarray(records.values[ARM] == records.labels[ARM].index(name))


def _checked(part: Records, options: ColumnOptions) -> Records:
    """Keep to the arms asked for. Refuse gaps, and rows that the layout leaves in doubt."""
    if options.arms and ARM in part.values:
        wanted = [_is_in_arm(part, name) for name in kept_arms(part.labels[ARM], options.arms)]
        part = part.take(np.any([*wanted, np.isnan(part.values[ARM])], axis=0))
    table, complete = part.block.table, part.without_gaps(list(part.values))
    doubts = table.rows.doubts if table and not (part.block.span or options.keep_all) else {}
    for row in complete.rows[np.isin(complete.rows, list(doubts))][:1]:
        raise InputError(
            f"{part.block.grid.place}, row {row + 1} {doubts[row]}, so it may not be data.",
            remedy=DELETE_OR_KEEP,
        )
    for key, column in part.values.items():
        if len(gaps := part.rows[np.isnan(column)]):
            is_outcome, is_name = isinstance(key, ChosenColumn), key in (ARM, STRATUM)
            check_gaps(part.picks[key], gaps, options.drop_incomplete, is_outcome, is_name)
    return part
