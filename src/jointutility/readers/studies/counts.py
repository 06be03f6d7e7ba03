"""Studies from counts: a row a state, a row of four cells, or a paper's numbers of patients."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from jointutility.analysis.study import Arm, Basis, Study, normalise
from jointutility.engine.conventions import Floats
from jointutility.engine.prediction import BENEFIT, HARM
from jointutility.engine.trial import Margins
from jointutility.errors import InputError
from jointutility.readers import roles
from jointutility.readers.columns.selection import has_header
from jointutility.readers.columns.values import ChosenColumn, read_labels, read_numbers
from jointutility.readers.files import Contents
from jointutility.readers.options import ColumnOptions
from jointutility.readers.pairing import STRATUM, Records
from jointutility.readers.studies.reading import Reading
from jointutility.readers.table import InputTable
from jointutility.text.cells import is_gap
from jointutility.text.wording import fold, has_word, listed, quoted

_FOUR_CELLS = np.column_stack([BENEFIT, HARM])
_CELL_WORDS = {"both": "11", "benefitonly": "10", "harmonly": "01", "neither": "00"}
_CELL_DIGITS = re.compile(r"([a-z]*)([01])([a-z]*)([01])")  # R1A0 or n10
_HARM_WORDS = re.compile(r"a|h|s?ae|harm|tox\w*|adverse\w*")
_OUTCOME_WORDS = "outcomes?|end.?points?|effects?|events?|criteri(on|a)|s?aes?|reactions?"
_EVENT_WORDS = "events?|cases|r|x"
_PATIENT_WORDS = "n|total|patients|subjects|participants"
_NO_OUTCOME: tuple[Callable[[str], bool], ...] = (
    roles.names_arms,
    roles.names_counts,
    roles.names_safety_population,
    roles.names_both,
    roles.names_shares,
    roles.names_averages,
)


def refuse_effects_table(contents: Contents, options: ColumnOptions) -> None:
    """A row for each outcome would pass for states or strata, and give a plausible number."""
    if len(contents.tables) == 1 and not options.rows and _has_row_an_outcome(contents.tables[0]):
        raise InputError(_counts_outcomes(contents.tables[0]))


def effects_table_note(table: InputTable) -> str:
    """Point to the template, if a table counts the patients who had each of several outcomes."""
    is_one = _has_row_an_outcome(table) or _has_column_an_outcome(table)
    return _counts_outcomes(table) if is_one else ""


def _counts_outcomes(table: InputTable) -> str:
    return (
        f"{table.grid.place} seems to count the patients who had each of several outcomes. "
        "Type them into the workbook from 'jointutility template effects'."
    )


def _has_row_an_outcome(table: InputTable) -> bool:
    """Outcomes are named down a column, beside only events, patients, percentages and weights."""
    named = [column for column in table.columns if has_word(column.name, _OUTCOME_WORDS)]
    texts = [column for column in named if not table.is_numeric(column)]
    if table.has_id or not any(len(table.labels(column).names) > 1 for column in texts):
        return False
    events, patients = [], []
    for name, values in _numeric_columns(table):
        if roles.names_shares(name) or has_word(name, "weights?"):
            continue
        if has_word(name, _EVENT_WORDS):
            events.append(values)
        elif roles.names_counts(name) or has_word(name, _PATIENT_WORDS):
            patients.append(values)
        else:
            return False
    if len(patients) == 2 and not events:  # as in n and N
        events, patients = [min(patients, key=np.nansum)], [max(patients, key=np.nansum)]
    return 0 < len(events) == len(patients) and all(map(_are_among, events, patients))


def _has_column_an_outcome(table: InputTable) -> bool:
    """Each arm has one row, with its patients and three or more counts among them."""
    arms = [column for column in table.columns if roles.names_arms(column.name)]
    if not arms or table.has_id or four_cell_columns(table, ColumnOptions()):
        return False
    if not 1 < len(table.labels(arms[0]).names) == len(table.rows.draws):
        return False
    columns = _numeric_columns(table)
    patients = [values for name, values in columns if roles.names_counts(name)]
    events = [values for name, values in columns if not any(test(name) for test in _NO_OUTCOME)]
    return bool(patients) and sum(_are_among(each, patients[0]) for each in events) > 2


def _numeric_columns(table: InputTable) -> list[tuple[str, Floats]]:
    return [
        (column.name, table.grid.numbers[column.index, table.rows.draws])
        for column in table.columns
        if column.role is None and table.count(column) and table.is_numeric(column)
    ]


def _are_among(events: Floats, patients: Floats) -> bool:
    """A column of 0 and 1 alone says yes or no, and counts nobody."""
    wrong = (events % 1 > 0) | (events < 0) | (events > patients)
    return bool((events > 1).any() and not wrong.any())


def with_four_cells(contents: Contents, options: ColumnOptions) -> ColumnOptions:
    """Fill in the counts and the arm column of a table whose headers name the four cells."""
    if options.define_arm or len(contents.tables) != 1:
        return options
    (table,), count = contents.tables, options.count
    if not count and not any(has_header(spec, contents) for spec in options.benefit + options.harm):
        count = four_cell_columns(table, options)
    if len(count) != len(_FOUR_CELLS) or options.by or options.pool or "{" in count[0]:
        return replace(options, count=count)
    columns = [c for c in table.columns if c.name and fold(c.name) != fold(options.strata or "")]
    named = [c.name for c in columns if roles.names_arms(c.name)]
    texts = [c.name for c in columns if not (table.is_numeric(c) or roles.names_strata(c.name))]
    return replace(options, count=count, by=next(iter(named + texts), None))


def four_cell_columns(table: InputTable, options: ColumnOptions) -> tuple[str, ...]:
    """Return the headers of both, benefit only, harm only and neither, if it has them all."""
    cells: dict[str, list[str]] = {"11": [], "10": [], "01": [], "00": []}
    for column in table.columns:
        name = re.sub(r"[\W_]", "", fold(column.name))
        if name in _CELL_WORDS:
            cells[_CELL_WORDS[name]].append(column.name)
        elif match := _CELL_DIGITS.fullmatch(name):
            first, first_digit, second, second_digit = match.groups()
            is_harm = first in map(fold, options.harm) or _HARM_WORDS.fullmatch(first)
            swapped = second and is_harm and first not in map(fold, options.benefit)
            digits = second_digit + first_digit if swapped else first_digit + second_digit
            cells[digits].append(column.name)
    found = all(len(names) == 1 for names in cells.values())
    return tuple(names[0] for names in cells.values()) if found else ()


def read_counts(arm: Records, pick: ChosenColumn) -> Floats:
    for at in np.flatnonzero(arm.values[pick] < 0)[:1]:
        raise InputError(
            f"{quoted(pick.name)} in {arm.cite(pick, at)} is negative. Give a count of 0 or more."
        )
    return arm.values[pick]


def study_of_states(reading: Reading) -> Study:
    reading.drop_incomplete("row")
    arms = [_arm_of_states(reading, name) for name in reading.arms]
    are_patients = all(arm.count is not None for arm in arms)
    if are_patients:
        _refuse_adding_up(reading, arms)
        _refuse_totals(reading, are_states=True)
    elif counted := [arm.name for arm in arms if arm.count not in (None, 1, 100)]:
        raise InputError(
            f"Some arms have counts of patients ({listed(map(quoted, counted))}) and others have "
            "probabilities. Give every arm the same kind."
        )
    named = listed(map(quoted, reading.options.count))
    what = "patients" if are_patients else "probability"
    reading.notes[0] = (
        f"Each row was read as a state, with its {what} in {named}."
        if reading.columns.outcomes
        else f"{named} were read as the {what} with both, benefit only, harm only and neither."
    )
    return Study(
        basis=Basis.PATIENTS if are_patients else Basis.PROBABILITIES,
        arms=tuple(arm if are_patients else replace(arm, count=None) for arm in arms),
        paired=len(arms) == 1,
    )


def _arm_of_states(reading: Reading, name: str) -> Arm:
    """List each state of each stratum once, with the total of its counts."""
    arm, picks = reading.arms[name], reading.picks(name)[reading.columns.outcomes :]
    counts = np.concatenate([read_counts(arm, pick) for pick in picks])
    normalise(counts, f"The values of {quoted(picks[0].name)} in arm {quoted(name)}")  # or refuse

    # With four columns of counts, each row of the file has all four states.
    states = reading.outcomes(name).T if len(picks) == 1 else np.repeat(_FOUR_CELLS, len(arm), 0)
    strata = np.tile(arm.values.get(STRATUM, np.zeros(len(arm))), len(picks))
    totals: dict[tuple[float, ...], float] = defaultdict(float)
    for stratum, state, count in zip(strata, states, counts, strict=True):
        totals[stratum, *state] += count
    rows, total = np.array(list(totals)), float(counts.sum())

    benefit, harm = np.hsplit(rows[:, 1:], [len(reading.columns.benefit_names) or 1])
    names = np.array(arm.labels[STRATUM])[rows[:, 0].astype(int)] if STRATUM in arm.values else None
    are_patients = not (counts % 1).any() and not roles.names_shares(picks[0].name)
    shares = np.array(list(totals.values())) / total
    return Arm(name, benefit, harm, shares, total if are_patients else None, strata=names)


def _refuse_adding_up(reading: Reading, arms: list[Arm]) -> None:
    """The rows may be strata, whose sum can mislead, or visits of the same patients."""
    options = reading.options
    for pick in () if options.strata else reading.other_columns:
        if roles.names_strata(pick.name) and len(names := read_labels(pick).names) > 1:
            raise InputError(
                f"{quoted(pick.name)} in {reading.place} seems to name studies or strata "
                f"({listed(map(quoted, names))}). Adding up their counts can reverse a difference.",
                remedy="Name that column with `strata`.",
            )
    for arm in arms:
        if len(arm.benefit) == len(reading.arms[arm.name]) * len(options.count):
            continue
        if not (options.keep_all or options.pool):
            raise InputError(
                f"{reading.place} counts the same outcomes more than once in {quoted(arm.name)}.",
                remedy="If the rows are studies or strata, name their column with `strata`. If "
                "they count patients again, as visits do, keep one set. If they differ only in "
                "outcomes that you did not name, give `keep_all`.",
            )
        reading.opening_notes.append("Rows with the same outcomes were added up.")


def _refuse_totals(reading: Reading, are_states: bool = False) -> None:
    """A paper's table often has all patients, all doses or all strata together."""
    arms = {}
    for name, arm in reading.arms.items():
        rows = np.column_stack([arm.values[pick] for pick in reading.picks(name)])
        if are_states and reading.columns.outcomes:
            rows[:, :-1] *= rows[:, -1:]
        strata = arm.labels[STRATUM] or [""]
        arms[name] = np.zeros((len(strata), rows.shape[1]))
        np.add.at(arms[name], arm.values.get(STRATUM, 0 * arm.rows).astype(int), rows)
    if not (reading.options.arms or reading.options.keep_all) and (total := _sum(arms)):
        raise InputError(
            f"The counts of {quoted(total)} are the sum of other arms', so it may be no treatment.",
            remedy="Name the arms to compare with `arms`.",
        )
    by_stratum = dict(zip(strata, np.stack(list(arms.values()), axis=1), strict=True))
    if not reading.options.keep_all and (total := _sum(by_stratum)):
        raise InputError(
            f"The counts of the stratum {quoted(total)} are the sum of other strata's.",
            remedy="Delete its rows. If they are other patients, give `keep_all`.",
        )


def _sum(counts: Mapping[str, Floats]) -> str | None:
    """Find the sum of all the others or, if its name says so, of several in a row."""
    for name, own in counts.items():
        others = [counts[each] for each in counts if each != name]
        is_named = has_word(name, "total|overall|all|pooled|combined|both|any")
        runs = combinations(range(len(others)), 2) if is_named else [(0, len(others) - 1)]
        if any(a < b and np.allclose(np.sum(others[a : b + 1], axis=0), own) for a, b in runs):
            return name
    return None


def populations(reading: Reading) -> tuple[str, ...]:
    """Return the columns of all patients and of any safety population, in a paper's table."""
    _refuse_other_summaries(reading)
    given = reading.options.count
    unused = [pick for pick in reading.other_columns if not roles.names_both(pick.name)]
    safety = [pick for pick in unused if roles.names_safety_population(pick.name)]
    if given:
        return (*given, safety[0].name) if len(given) == len(safety) == 1 else given
    patients = [pick for pick in unused if roles.names_counts(pick.name)]
    if not patients:
        raise InputError(
            f"{reading.place} has one row for each arm, or for each arm and stratum.",
            remedy="If the rows give how many patients had the benefit and the harm, name the "
            "column of all patients with `count`, using {arm} if each arm has its own. Otherwise "
            "check `by`.",
        )
    chosen, size = patients[:1] + safety[:1], read_numbers(patients[0])
    others = []
    for pick in unused:  # a copy changes nothing, and any similar whole numbers may be patients
        numbers = read_numbers(pick)
        similar = ((numbers % 1 == 0) & (2 * numbers >= size) & (numbers <= 2 * size)).all()
        similar &= not (roles.names_shares(pick.name) or roles.names_averages(pick.name))
        is_copy = all(np.array_equal(numbers, read_numbers(each)) for each in chosen)
        if pick not in chosen and not is_copy and (similar or pick in patients + safety):
            others.append(pick)
    if others:
        raise InputError(
            f"The outcomes in {reading.place} could be out of "
            f"{listed(quoted(pick.name) for pick in chosen + others)}.",
            remedy="Name the benefit's population with `count`. If the harm has another, give "
            "`count` again for that.",
        )
    return tuple(pick.name for pick in chosen)


def _refuse_other_summaries(reading: Reading) -> None:
    for pick in reading.columns.outcome_picks:
        is_share = roles.names_shares(pick.name)
        if is_share or roles.names_averages(pick.name, pick.block.header(pick.column + 1)):
            raise InputError(
                f"{quoted(pick.name)} in {reading.place} seems to hold "
                f"{'percentages or proportions' if is_share else 'means or rates'}. A paper's "
                "table needs numbers of patients. Give those, under a header that says so. For "
                "means and SDs, fill in the workbook from 'jointutility template what-if'."
            )
    if reading.columns.outcomes != 2:
        raise InputError(
            f"Each row of {reading.place} sums up a group of patients. From such a table, only "
            "one benefit and one harm can be analysed.",
            remedy="Give `benefit` and `harm` once each. To weigh more outcomes, type them into "
            "the workbook from 'jointutility template effects'.",
        )
    if len(reading.arms) < 2:
        raise InputError(
            f"Each row of {reading.place} sums up a group of patients, and there is only one arm.",
            remedy="Such a table needs two or more arms to compare. Check `by` and `arms`.",
        )


def study_of_margins(reading: Reading) -> Study:
    reading.drop_incomplete("row")
    tallies: dict[tuple[str, str | None], Floats] = {}
    for name, arm in reading.arms.items():
        if not len(arm):
            raise InputError(f"Arm {quoted(name)} has no complete row. Fill in its counts.")
        counts = _checked_margins(reading, name)
        for at, row in enumerate(np.column_stack([_with_both(reading, name, counts), counts])):
            key = name, arm.label(STRATUM, at) if STRATUM in arm.values else None
            if key in tallies:
                _allow_adding_up(reading, *key)
            tallies[key] = tallies.get(key, 0) + row
    _refuse_totals(reading)
    margins = []
    for (name, stratum), row in tallies.items():
        both, with_benefit, with_harm, patients, *safety = row.tolist()
        margin = Margins(name, patients, with_benefit, with_harm, *safety)
        margins.append(replace(margin, with_both=None if np.isnan(both) else both, stratum=stratum))
    patients, *safety = map(quoted, reading.options.count)
    reading.notes[0] = (
        f"Each row was read as a group of {patients} patients, with how many had the benefit and "
        "how many the harm."
    )
    reading.notes += [f"The harm was counted out of {name}." for name in safety]
    return Study.of_margins(margins)


def _allow_adding_up(reading: Reading, arm: str, stratum: str | None) -> None:
    if not reading.options.keep_all:
        raise InputError(
            f"{reading.place} has several rows for {quoted(arm)} in {quoted(stratum or '')}.",
            remedy="If they count patients again, as visits do, keep one. If they are different "
            "patients, as with several doses, give `keep_all` to add them up.",
        )
    reading.opening_notes.append("An arm's rows within one stratum were added up.")


def _with_both(reading: Reading, name: str, counts: Floats) -> Floats:
    """Return how many of each row had both outcomes, or NaN where the table does not say."""
    arm, own = reading.arms[name], "" if reading.options.by else name
    pick = next((p for p in reading.other_columns if roles.names_both(p.name, own)), None)
    if pick is None:
        return np.full(len(arm), np.nan)
    both = read_numbers(pick)[np.searchsorted(pick.block.rows, arm.rows)]
    for at, (benefit, harm, patients, *safety) in enumerate(counts):
        text = pick.block.grid.text(pick.column, arm.rows[at])
        fewest, most = max(benefit + harm - patients, 0), min(benefit, harm)
        if is_gap(text):
            continue
        if safety and safety[0] != patients:
            cause = "the benefit and the harm were counted in different patients"
        elif not fewest <= both[at] <= most or both[at] % 1:
            cause = f"the row's other counts allow a whole number from {fewest:.0f} to {most:.0f}"
        else:
            continue
        raise InputError(
            f"{quoted(pick.name)} in {arm.cite(pick, at)} is {text}, but {cause}. Correct the "
            "row, or clear the cell if the number with both outcomes is not known."
        )
    reading.notes.append(f"{quoted(pick.name)} was read as the number who had both outcomes.")
    return both


def _checked_margins(reading: Reading, name: str) -> Floats:
    """Return rows of those with the benefit, those with the harm, and one or two populations."""
    arm, picks = reading.arms[name], reading.picks(name)
    values = np.column_stack([arm.values[pick] for pick in picks])
    wrong = (values % 1 != 0) | (values < 0)
    wrong[:, :2] |= values[:, :2] > values[:, [2, -1]]
    wrong[:, 2:] |= values[:, 2:] < 1
    for row, column in np.argwhere(wrong)[:1]:
        raise InputError(
            f"{quoted(picks[column].name)} in {arm.cite(picks[column], row)} is "
            f"{values[row, column]:.10g}. Each row needs its patients, and how many of them had "
            "the benefit and the harm, as whole numbers."
        )
    return values
