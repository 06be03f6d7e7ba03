"""From cells to a trial's study: patients, four counts, margins, or a block of arms."""

from dataclasses import astuple, dataclass, replace
from typing import Annotated, Any

import numpy as np

from jointutility.analysis.settings import MAX_PATIENTS
from jointutility.analysis.study import Arm, Basis, Study, arm_spellings, check_arm_count
from jointutility.engine.conventions import Floats
from jointutility.engine.trial import Margins
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.draws import limit_outcomes, orient, outcomes
from jointutility.functions.ranges import Range, align, columns, one_column
from jointutility.text.cells import (
    as_flag,
    as_label,
    as_number,
    bad_cell,
    is_blank,
    is_flag_heading,
)
from jointutility.text.wording import fold, quoted

CELL_ROWS = "Both benefit and harm", "Benefit only", "Harm only", "Neither"
MARGIN_ROWS = "Patients", "With the benefit", "With the harm", "Safety population"
ROWS = ("Name", *CELL_ROWS, *MARGIN_ROWS)
MAX_COLUMNS = 10

Counts = list[float | None]

_OUTCOMES = "One column for each outcome, of numbers or of yes and no."
FOUR_CELLS = "both, benefit only, harm only, neither"
MARGINS = "patients, with the benefit, with the harm"


def read_columns(block: Range) -> list[Margins | None]:
    """An entry for each column, and None for one that is empty."""
    height = block.height + bool(block.names)
    if height not in (1 + len(CELL_ROWS), len(ROWS) - 1, len(ROWS)):
        raise InputError(
            f"{block.name} needs a column for each arm, with these rows: {', '.join(ROWS)}. "
            "The last one, or the last four, may be left off."
        )
    if block.width > MAX_COLUMNS:
        raise InputError(f"There are {block.width:,} arms, and the limit is {MAX_COLUMNS}.", NUM)
    headings = [[name] for name in block.names] if block.names else [[]] * block.width
    arms = [_arm(at + 1, [*heading, *block.column(at)]) for at, heading in enumerate(headings)]
    names = [fold(arm.name) for arm in arms if arm]
    if len(names) < 2:
        raise InputError("A trial needs at least two arms. Enter the counts of each.")
    if len(set(names)) < len(names):
        raise InputError("Two arms have the same name. Give each its own.")
    return arms


def study_of(columns: list[Margins | None]) -> Study:
    return Study.of_margins(list(filter(None, columns)))


def columns_of(study: Study) -> list[list[str | float | None]]:
    """The cells that `read_columns` reads as this study."""
    unused = [None] * len(MARGIN_ROWS)
    columns: list[list[Any]] = [[arm.name, *arm.cells, *unused] for arm in study.arms]
    for stated in study.margins:
        name, *margins, both, _ = astuple(stated)
        table = [*unused, *margins] if both is None else [*stated.table.tolist(), *unused]
        columns.append([name, *table])
    return columns


def _arm(number: int, cells: list[Any]) -> Margins | None:
    if all(map(is_blank, cells)):
        return None
    label, *entries = cells + [None] * (len(ROWS) - len(cells))
    if not isinstance(label, str | None) and as_number(label) is None:
        raise bad_cell(label, f"The name of arm {number}", "a name")
    name = f"Arm {number}" if is_blank(label) else as_label(label)
    counts = list(map(_count, entries, (f"“{row}” of {quoted(name)}" for row in ROWS[1:])))
    table, margins = counts[: len(CELL_ROWS)], counts[len(CELL_ROWS) :]
    if any(count is not None for count in table):
        arm = _from_table(name, table, margins)
    else:
        patients, with_benefit, with_harm = _all_given(name, MARGIN_ROWS[:3], margins[:3])
        arm = Margins(name, patients, with_benefit, with_harm, margins[3])
    return _checked(arm, quoted(name))


def _checked(arm: Margins, name: str) -> Margins:
    counted = ("benefit", arm.with_benefit, arm.patients), ("harm", arm.with_harm, arm.at_risk)
    for outcome, events, among in counted:
        if not among:
            raise InputError(f"{name} has no patients in whom the {outcome} was counted.", NUM)
        if events > among:
            has = f"{name} has {events:,.0f} with the {outcome} among {among:,.0f} patients"
            raise InputError(f"{has}. Check the counts and their order.", NUM)
    return arm


def _from_table(name: str, table: Counts, margins: Counts) -> Margins:
    both, benefit_only, harm_only, neither = _all_given(name, CELL_ROWS, table)
    patients = both + benefit_only + harm_only + neither
    implied = patients, both + benefit_only, both + harm_only, patients
    for row, given, total in zip(MARGIN_ROWS, margins, implied, strict=True):
        if given not in (None, total):
            raise InputError(
                f"“{row}” of {quoted(name)} is {given:,.0f}, but its four cells give "
                f"{total:,.0f}. Correct one, or enter only the cells or only the margins.",
                NUM,
            )
    return Margins(name, *implied[:3], with_both=both)


def _all_given(name: str, rows: tuple[str, ...], counts: Counts) -> list[float]:
    for row, count in zip(rows, counts, strict=True):
        if count is None:
            raise bad_cell(None, f"“{row}” of {quoted(name)}", "a count")
    return [count for count in counts if count is not None]


def _count(cell: object, place: str) -> float | None:
    if is_blank(cell):
        return None
    count = as_number(cell)
    if count is None:
        raise bad_cell(cell, place, "a count")
    if count % 1 or not 0 <= count <= MAX_PATIENTS:
        raise InputError(
            f"{place} is {count:.10g}. Enter a whole count of patients, not a percentage.", NUM
        )
    return count


@dataclass(frozen=True)
class PatientRows:
    arm: Annotated[Range, kinds.Kind("The name of each patient's arm, one row a patient.")]
    benefit: Annotated[Range, kinds.Kind(f"Each patient's benefit. {_OUTCOMES}")]
    harm: Annotated[Range, kinds.Kind(f"Each patient's harm or cost. {_OUTCOMES}")]

    def study(self, weights: kinds.OutcomeWeights | None = None) -> Study:
        """Letter case does not part two arms, or a "placebo" among "Placebo" would be left out."""
        sides = [self.benefit, self.harm]
        if weights is None:
            sides = [side.as_column() if len(self.arm) == 1 else side for side in sides]
            limit_outcomes(*sides)
        each = vars(weights).values() if weights else [np.ones(x.used_width()) for x in sides]
        arm, *sides = align([self.arm.as_column(), *map(orient, sides, each)], is_flag_heading)

        labels = one_column(arm).labels().tolist()
        as_text = {label: as_label(label) for label in dict.fromkeys(labels)}
        spellings = arm_spellings(as_text.values())
        names = list(dict.fromkeys(spellings.values()))
        check_arm_count(len(names))
        places = {label: names.index(spellings[text]) for label, text in as_text.items()}
        in_arm = np.array([places[label] for label in labels])

        read = map(outcomes, map(flags_as_numbers, sides), each, ("w_benefit", "w_harm"))
        benefit, harm = (side.values.T for side in read)
        arms = (Arm(x, benefit[in_arm == at], harm[in_arm == at]) for at, x in enumerate(names))
        return Study.of_arms(Basis.PATIENTS, arms)


def flags_as_numbers(outcomes: Range) -> Range:
    """Read columns of yes and no as 1 and 0. Among other numbers, "n" stays a mistake."""
    if isinstance(outcomes.cells, np.ndarray):
        return outcomes
    cells = outcomes.cells
    for at in range(outcomes.width):
        column = list(outcomes.column(at))
        if set(map(type, column)) <= {float, int}:
            continue
        flags = [as_flag(cell) for cell in column]
        if set(flags) <= {0.0, 1.0, None}:
            cells = list(cells) if cells is outcomes.cells else cells
            start = outcomes.skipped * outcomes.stride + at
            cells[start : outcomes.height * outcomes.stride : outcomes.stride] = [
                cell if flag is None else flag for cell, flag in zip(column, flags, strict=True)
            ]
    return replace(outcomes, cells=cells)


def four_cell_arm(cells: Range) -> Arm:
    counts = _counts(cells, (4,), f"four counts: {FOUR_CELLS}")
    if not counts.any():
        raise InputError(f"The counts of {cells.name} are all 0. An arm needs patients.", NUM)
    return Arm.of_cells(cells.name, counts)


def margins_arm(cells: Range) -> Margins:
    wanted = f"three counts: {MARGINS}. A fourth is the size of a different safety population"
    return _checked(Margins(cells.name, *_counts(cells, (3, 4), wanted).tolist()), cells.name)


def _counts(cells: Range, lengths: tuple[int, ...], wanted: str) -> Floats:
    line = columns(cells)[0] if min(cells.height, cells.width) == 1 else None
    if line is None or len(line) not in lengths:
        raise InputError(f"{cells.name} must be one row or one column of {wanted}.")
    counts: Floats = line.numbers(0, MAX_PATIENTS)[0]
    if (counts % 1).any():
        raise InputError(
            f"{cells.name} must be whole counts of patients: proportions do not say how much "
            "evidence there is.",
            NUM,
        )
    return counts
