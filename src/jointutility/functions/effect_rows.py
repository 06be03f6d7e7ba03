"""From the cells of a typed effects table to its study. Nothing that is left blank is guessed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from typing import Annotated, Any

import numpy as np

from jointutility.analysis.effects import OutcomeRow, study_of_effects
from jointutility.analysis.settings import MAX_PATIENTS, Settings
from jointutility.analysis.study import StatedEffect, Study
from jointutility.engine.conventions import COVARIANCE_ROUNDING, LEVEL, Floats, normal_quantile
from jointutility.errors import NUM, CellError, InputError
from jointutility.functions import kinds
from jointutility.functions.ranges import Range
from jointutility.text.cells import as_label, as_number, bad_cell, is_blank
from jointutility.text.wording import exact, fold, quoted

OUTCOME_COLUMNS = "Outcome", "More is", "Weight", "Typed as"
ARM_COLUMNS = "Events or estimate", "Patients", "Standard error", "Lower limit", "Upper limit"
DIRECTIONS = BETTER, WORSE = "Better", "Worse"
PER_CENT = 100

_MOST_LOPSIDED = 0.1  # of an interval's width, between its middle and the estimate


class TypedAs(StrEnum):
    COUNTS = "Counts"
    PERCENTAGE = "Percentage"
    PROPORTION = "Proportion"
    AMOUNT = "Mean or rate"


# What all the patients would come to, for an estimate that is a share of them.
_WHOLE = {TypedAs.PERCENTAGE: PER_CENT, TypedAs.PROPORTION: 1}


@dataclass(frozen=True)
class TypedEffects:
    outcomes: Annotated[
        Range,
        kinds.Kind(
            "A row for each outcome, with the columns of the effects template and no header."
        ),
    ]
    arms: Annotated[Range, kinds.Kind("The arms' names, in the order of their columns.")]
    correlations: Annotated[
        Range | None,
        kinds.optional_range(
            "A row and a column for each row of outcomes. Either half of the square is enough."
        ),
    ] = None
    typed_level: Annotated[
        float, kinds.proportion("Coverage of the confidence intervals that were typed.")
    ] = LEVEL

    def study(self, settings: Settings) -> tuple[Study, Settings]:
        """Return the study, and the settings with its weights."""
        names = self.arm_names()
        used = [at for at in range(len(self.outcomes)) if _any_filled(self.outcomes.row(at))]
        if not 0 < len(used) <= kinds.MAX_OUTCOMES:
            raise InputError(f"The effects table has {len(used)} outcomes. Give each one a row.")
        warnings: list[str] = []
        rows = {at: self._outcome(at, names, warnings) for at in used}
        _refuse_repeats("outcomes", [row.name for row in rows.values()])
        if not any(row.weight for row in rows.values()):
            raise InputError("Every weight is 0. Give the outcomes that matter a weight above 0.")
        matrix = None if self.correlations is None else _correlations(self.correlations, rows)
        study, settings = study_of_effects(list(rows.values()), matrix, settings)
        return replace(study, warnings=tuple(dict.fromkeys(warnings))), settings

    def names_in_order(self) -> list[str]:
        """List the outcomes as they were typed. A study has its benefits first."""
        return [as_label(cell) for cell in self.outcomes.column(0) if not is_blank(cell)]

    def arm_names(self) -> dict[int, str]:
        """Return the names of the arms in use, by their places."""
        cells = self.arms.as_column().column(0)
        width = len(OUTCOME_COLUMNS) + len(ARM_COLUMNS) * len(cells)
        if self.outcomes.width != width:
            raise InputError(
                f"outcomes has {self.outcomes.width} columns, and needs {width}: "
                f"{len(OUTCOME_COLUMNS)} for the outcome, then {len(ARM_COLUMNS)} for each arm."
            )
        rows = [self.outcomes.row(at) for at in range(len(self.outcomes))]
        names = {
            arm: _name(cell, f"The name of arm {arm + 1}")
            for arm, cell in enumerate(cells)
            if not is_blank(cell) or any(_any_filled(_of_arm(row, arm)) for row in rows)
        }
        if len(names) < 2:
            raise InputError("An effects table needs at least two arms. Name and fill in each.")
        _refuse_repeats("arms", list(names.values()))
        return names

    def _outcome(self, at: int, arms: dict[int, str], warnings: list[str]) -> OutcomeRow:
        row = self.outcomes.row(at)
        name = _name(row[0], f"The name of outcome {at + 1}")
        place = f"Outcome {at + 1}, {quoted(name)}"
        direction = _chosen(row[1], f"{place}: “More is”", DIRECTIONS)
        weight = _number(row[2], f"{place}: the weight")
        if weight < 0:
            raise InputError(
                f"{place}: the weight is negative. Enter 0 or more: “More is” gives the sign.", NUM
            )
        typed_as = TypedAs(_chosen(row[3], f"{place}: “Typed as”", list(TypedAs)))
        effects = {}
        for arm, arm_name in arms.items():
            figures = _Figures(_of_arm(row, arm), f"{place}, in {quoted(arm_name)}")
            if typed_as is TypedAs.COUNTS:
                effects[arm_name] = figures.counted()
            else:
                effects[arm_name] = figures.estimated(_WHOLE.get(typed_as), self.typed_level)
                warnings += figures.warnings()
        # A spreadsheet stores 12.5% as 0.125.
        largest = PER_CENT * max(each.estimate for each in effects.values())
        if typed_as is TypedAs.PERCENTAGE and 0 < largest < 1:
            raise InputError(
                f"{place}: every percentage is below 1, as if typed with a % sign. Choose "
                "Proportion, and type each with its sign, such as 12.5% or 0.4%.",
                NUM,
            )
        is_share = typed_as is not TypedAs.AMOUNT
        return OutcomeRow(name, direction == BETTER, weight, effects, is_share)


class _Figures:
    """The cells of one outcome in one arm."""

    def __init__(self, cells: Sequence[Any], place: str) -> None:
        self._place = place
        self._value = _number(cells[0], f"{place}: “{ARM_COLUMNS[0]}”")
        self._patients, self._error, self._lower, self._upper = (
            None if is_blank(cell) else _number(cell, f"{place}: “{heading}”")
            for cell, heading in zip(cells[1:], ARM_COLUMNS[1:], strict=True)
        )
        self._limits = [limit for limit in (self._lower, self._upper) if limit is not None]

    def counted(self) -> StatedEffect:
        events, patients = self._value, self._patients
        if patients is None or self._error is not None or self._limits:
            raise self._fault("counts need the events and the patients, and nothing else.")
        if events % 1 or patients % 1:
            raise self._fault("counts are whole numbers of patients, and not percentages.")
        if not 2 <= patients <= MAX_PATIENTS:
            raise self._fault(f"the patients must number from 2 to {MAX_PATIENTS:,}.")
        if not 0 <= events <= patients:
            raise self._fault(
                f"there are {exact(events)} events among {exact(patients)} patients. Count each "
                "patient once, or type a rate."
            )
        return StatedEffect.counted(events, patients)

    def estimated(self, whole: float | None, level: float) -> StatedEffect:
        """`whole` is 100 for a percentage and 1 for a proportion. Any other measure has none."""
        if self._patients is not None:
            raise self._fault(
                "patients go only with Counts. An estimate needs its standard error or its limits."
            )
        error = self._standard_error(level)
        if whole is None:
            return StatedEffect(self._value, error)
        for figure in self._value, *self._limits:
            if not 0 <= figure <= whole:
                raise self._fault(
                    f"{exact(figure)} is not between 0 and {whole}. Check “Typed as”: 12.5 in 100 "
                    "is a Percentage of 12.5, or a Proportion of 0.125."
                )
        if error > whole / 2:
            raise self._fault("no share has so large a standard error. Use the estimate's scale.")
        return StatedEffect(self._value / whole, error / whole)

    def warnings(self) -> Iterator[str]:
        if self._limits:
            lower, upper = self._limits
            if abs(self._value - (lower + upper) / 2) > _MOST_LOPSIDED * (upper - lower):
                yield (
                    f"{self._place}: the interval is lopsided, but was taken as symmetric. Give "
                    "counts if you have them, and never a ratio."
                )

    def _standard_error(self, level: float) -> float:
        if self._error is not None and not self._limits:
            if self._error < 0:
                raise self._fault("the standard error is negative.")
            return self._error
        if self._error is not None or len(self._limits) < 2:
            raise self._fault("give either the standard error, or both limits of the interval.")
        lower, upper = self._limits
        if not lower <= self._value <= upper:
            raise self._fault("the estimate must lie between the lower limit and the upper.")
        return (upper - lower) / (2 * normal_quantile((1 + level) / 2))

    def _fault(self, what: str) -> InputError:
        return InputError(f"{self._place}: {what}", NUM)


def _correlations(square: Range, rows: dict[int, OutcomeRow]) -> Floats:
    """Return the matrix of the outcomes in use. `rows` are keyed by their places in the square."""
    given: dict[tuple[int, int], float] = {}
    for at, cell in enumerate(square.cells):
        if is_blank(cell):
            continue
        first, second = sorted(divmod(at, square.stride))
        place = f"The correlation of outcomes {first + 1} and {second + 1}"
        value = _number(cell, place)
        if first not in rows or second not in rows:
            raise InputError(f"{place} is given, but the effects table lacks one. Clear it.")
        if abs(value) > 1 or (first == second and value != 1):
            allowed = "1, or nothing" if first == second else "a number from -1 to 1"
            raise InputError(f"{place} is {exact(value)}. Enter {allowed}.", NUM)
        if abs(given.setdefault((first, second), value) - value) > COVARIANCE_ROUNDING:
            raise InputError(f"{place} is given twice, and the two differ. Clear one.", NUM)
    matrix = np.identity(max(rows) + 1)
    for first, second in combinations(rows, 2):
        if (first, second) not in given:
            raise InputError(
                f"The correlation of {quoted(rows[first].name)} with {quoted(rows[second].name)} "
                "is blank. Give every pair, with 0 for those that are independent, or give none."
            )
        matrix[first, second] = matrix[second, first] = given[first, second]
    return matrix[np.ix_(list(rows), list(rows))]


def _of_arm(row: Sequence[Any], arm: int) -> Sequence[Any]:
    start = len(OUTCOME_COLUMNS) + arm * len(ARM_COLUMNS)
    return row[start : start + len(ARM_COLUMNS)]


def _any_filled(cells: Sequence[Any]) -> bool:
    return not all(map(is_blank, cells))


def _name(cell: object, place: str) -> str:
    if is_blank(cell):
        raise InputError(f"{place} is blank. Enter it, or clear its other cells.")
    if isinstance(cell, CellError):
        raise bad_cell(cell, place)
    return as_label(cell)


def _number(cell: object, place: str) -> float:
    """Text is refused even where it looks like a number, since "12.5%" has two readings here."""
    number = None if isinstance(cell, str) else as_number(cell)
    if number is None:
        raise bad_cell(cell, place)
    return number


def _chosen(cell: object, place: str, choices: Sequence[str]) -> str:
    for choice in choices:
        if isinstance(cell, str) and cell.strip(" ").lower() == choice.lower():
            return choice
    found = "blank" if is_blank(cell) else quoted(as_label(cell))
    raise InputError(f"{place} is {found}. Choose {', '.join(choices[:-1])} or {choices[-1]}.")


def _refuse_repeats(what: str, names: Sequence[str]) -> None:
    for first, second in combinations(names, 2):
        if fold(first) == fold(second):
            raise InputError(f"Two {what} are called {quoted(first)}. Give each its own name.")
