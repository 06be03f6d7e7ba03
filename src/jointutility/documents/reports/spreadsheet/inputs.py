"""The sheets Inputs and Checks: what a reviewer may change, and noticing that they have."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from jointutility.analysis.run import Analysis
from jointutility.analysis.settings import LEVELS, WITHIN, Settings
from jointutility.analysis.study import Basis, StatedMoments
from jointutility.content import terms
from jointutility.declarations import ANY_NUMBER, NOT_NEGATIVE, Limits, options
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas.models import Criteria, StatedCells
from jointutility.documents.formulas.utility import translated
from jointutility.documents.layout import INPUT_HEADER, Cell, Input, Ref, Sheet, within
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, ROUNDING
from jointutility.engine.prediction import BENEFIT, HARM
from jointutility.errors import InputError
from jointutility.text.wording import capitalised

STALE = "Stale"
LONGEST_FORMULA = 8_000  # Excel's limit is 8,192 characters
# The label and the unit of each setting that describes a patient.
WITHIN_WORDS = {
    "p_both": ("probability of both outcomes", "probability"),
    "odds_ratio": ("odds ratio within a patient", "odds ratio"),
    "correlation": ("correlation within a patient", ""),
    "sd_benefit": ("SD of a patient's benefit", "benefit"),
    "sd_harm": ("SD of a patient's harm", "harm"),
}

_UNCHANGED = "Unchanged"
_FINGERPRINT_ROUNDING = 1e-11
_ALLOWANCES = Limits(0, 1e-6)
_MOST_IN_WORDS = 8
_STATES = "both outcomes", "the benefit only", "the harm only", "neither outcome"


@dataclass(frozen=True)
class Guards:
    """Cells that are TRUE while some results hold."""

    formulas_hold: xl.Term  # the inputs are allowed, and there are as many rows as there were
    data_unchanged: xl.Term
    others_unchanged: xl.Term  # all but the first input, which is any willingness to pay
    all_unchanged: xl.Term
    overall: xl.Term  # the same in a sentence

    def show(self, sheet: Sheet, row: int) -> None:
        cell = sheet.put(Ref(sheet, row, 0), self.overall, theme.TEXT, theme.GENERAL)
        looks = {"OK": theme.GOOD, STALE: theme.BAD}
        sheet.highlight(cell, {start: replace(look, fill=None) for start, look in looks.items()})


@dataclass
class Watch:
    """Everything that results depend on, by its label."""

    inputs: list[tuple[str, xl.Term]] = field(default_factory=list)
    data: list[tuple[str, xl.Term]] = field(default_factory=list)
    fixed: list[tuple[str, xl.Term]] = field(default_factory=list)  # data that no formula follows
    long_columns: list[tuple[str, xl.Term]] = field(default_factory=list)
    rules: list[tuple[str, xl.Term]] = field(default_factory=list)  # each must be TRUE

    def write(self, sheet: Sheet) -> Guards:
        sheet.note("Stored values hold only while everything here is unchanged.")
        sheet.header(["What is watched", "As analysed", "Now", "Status"])
        inputs = [_compared(sheet, label, cell, theme.GENERAL) for label, cell in self.inputs]
        data = [_fingerprint(sheet, label, cells) for label, cells in self.data]
        sizes = [_size(sheet, label, cells) for label, cells in self.long_columns]
        sizes += [_fingerprint(sheet, label, cells) for label, cells in self.fixed]
        statuses = xl.span(inputs[0], [*inputs, *data, *sizes][-1]).place
        sheet.highlight(statuses, {_UNCHANGED: theme.GOOD, "CHANGED": theme.BAD})

        sheet.skip()
        sheet.header(["Rule", "Holds"])
        rules = [_test(sheet, label, xl.IFERROR(rule, False)) for label, rule in self.rules]

        sheet.skip()
        sheet.header(["In all", "Holds"])
        allowed = _test(sheet, "Every rule holds", xl.AND(xl.span(rules[0], rules[-1])))
        intact, broken = "There are as many rows as were analysed", "rows were added or removed"
        if self.fixed:
            intact, broken = "The fixed data are as analysed", "data that are fixed have changed"
        same_size = _test(sheet, intact, _unchanged(sizes))
        holds = _test(sheet, "The formulas hold", xl.AND(allowed, same_size), "formulas_hold")
        of_data, of_others, of_all = (
            _test(sheet, f"{what} are as analysed", _unchanged(watched + data + sizes), name)
            for what, watched, name in (
                ("The data", [], "data_unchanged"),
                ("The data and all inputs but the first", inputs[1:], "others_unchanged"),
                ("The data and all inputs", inputs, "all_unchanged"),
            )
        )
        sheet.skip()
        overall = sheet.paragraph(_overall(allowed, same_size, of_all, broken), lines=2)
        return Guards(holds, of_data, of_others, of_all, xl.cells(overall.named("overall_check")))


def _overall(allowed: xl.Term, same_size: xl.Term, all_unchanged: xl.Term, broken: str) -> xl.Term:
    changed = f"{STALE}: an input or the data changed. Only the formulas are up to date."
    resized = f"{STALE}: {broken}, so no result holds. Write a new report."
    refused = f"{STALE}: an input is blank or not allowed, so no result holds. See Checks."
    trouble = xl.IF(same_size, xl.IF(allowed, changed, refused), resized)
    return xl.IF(all_unchanged, "OK: the inputs and data are as analysed.", trouble)


def _size(sheet: Sheet, label: str, cells: xl.Term) -> xl.Term:
    """Formulas cover a fixed number of rows, so the whole column must hold exactly that many."""
    column = xl.cells(cells.place.sheet.whole_columns(cells.place.left, 1))
    return _compared(sheet, f"Numbers in {label}", xl.COUNT(column), theme.COUNT)


def _compared(sheet: Sheet, label: str, now: xl.Term, number: str) -> xl.Term:
    row = xl.cells(sheet.row([label, now.value, now, None], number=number))
    return _status(row, xl.AND(xl.ISNUMBER(now), row[0, 2].equals(row[0, 1])))


def _fingerprint(sheet: Sheet, label: str, cells: xl.Term) -> xl.Term:
    """The sum is weighted by row, so that sorting one column alone shows as well as an edit."""
    weights = xl.SQRT(xl.ROW(cells))
    now = xl.SUMPRODUCT(cells, weights)
    row = xl.cells(sheet.row([f"Fingerprint of {label}", now.value, now, None]))
    rounding = _FINGERPRINT_ROUNDING * np.sum(np.abs(cells.value) * weights.value)
    same = xl.ABS(row[0, 2] - row[0, 1]) <= float(f"{rounding:.1e}")
    return _status(row, xl.AND(xl.COUNT(cells).equals(xl.ROWS(cells)), same))


def _status(row: xl.Term, same: xl.Term) -> xl.Term:
    status = xl.IF(xl.IFERROR(same, False), _UNCHANGED, "CHANGED")
    return xl.cells(row.place.sheet.put(row.place[0, 3], status, theme.FIGURE))


def _unchanged(statuses: list[xl.Term]) -> xl.Term:
    if not statuses:
        return xl.term(True)
    block = xl.span(statuses[0], statuses[-1])
    return xl.COUNTIF(block, _UNCHANGED).equals(xl.ROWS(block))


def _test(sheet: Sheet, label: str, holds: xl.Term, name: str = "") -> xl.Term:
    cell = xl.step(sheet, label, Cell(holds, theme.FIGURE, theme.GENERAL))
    return xl.cells(cell.place.named(name)) if name else cell


@dataclass(frozen=True)
class InputCells(Criteria):
    """Under a formula, the weights are those of net utility itself, as the only outcome."""

    formula: Callable[[Sequence[xl.Term]], xl.Term] | None
    state_utilities: list[xl.Term]  # of the four cells, where a formula is used to predict
    wtp: xl.Term | None
    severity: xl.Term | None  # by which the willingness to pay is multiplied in `w_benefit`
    within: dict[str, xl.Term]  # the settings that describe a patient, where they are numbers
    stated: StatedCells | None  # where the study has only means, SDs and a correlation
    in_words: xl.Term  # the weights and the threshold as they are now
    watch: Watch  # over the inputs, to which the data are then added

    def utility(self, outcomes: Sequence[xl.Term]) -> xl.Term:
        if self.formula is None:
            return super().utility(outcomes)
        utility = self.formula(outcomes)
        if len(str(utility)) > LONGEST_FORMULA:
            cause = "The utility is too long for a worksheet's formula."
            raise InputError(cause, remedy="Write a .docx.")
        return utility

    def with_severity(self, qalys: xl.Term) -> xl.Term:
        return qalys if self.severity is None else self.severity * qalys


def is_within(cells: xl.Term, limits: Limits) -> xl.Term:
    """Test a cell or a column, since pasting gets past a cell's validation."""
    is_one = cells.place.is_one_cell
    tests = [xl.ISNUMBER(cells) if is_one else xl.COUNT(cells).equals(xl.ROWS(cells))]
    least, most = (cells, cells) if is_one else (xl.MIN(cells), xl.MAX(cells))
    if math.isfinite(limits.lowest):
        tests.append(least >= limits.lowest if limits.with_ends else least > limits.lowest)
    if math.isfinite(limits.highest):
        tests.append(most <= limits.highest if limits.with_ends else most < limits.highest)
    return xl.AND(*tests)


def limits_of(setting: str) -> Limits:
    limits = options(Settings)[setting].takes
    assert isinstance(limits, Limits)
    return limits


def as_typed(number: xl.Term) -> xl.Term:
    """Prepare a number for joining to text, with thousands separators if it is whole."""
    return xl.IF(number.equals(xl.INT(number)), xl.FIXED(number, 0), number)


@dataclass(frozen=True)
class _Asking:
    sheet: Sheet
    watch: Watch

    def ask(
        self,
        label: str,
        value: float,
        name: str,
        unit: str,
        limits: Limits = ANY_NUMBER,
        source: str = "As analysed",
    ) -> xl.Term:
        entry = Input(label, float(value), name, unit, source, within(limits))
        cell = xl.cells(self.sheet.input(entry))
        self.watch.rules.append((f"{label} is allowed", is_within(cell, limits)))
        self.watch.inputs.append((label, cell))
        return cell


def write_inputs(sheet: Sheet, analysis: Analysis, qaly_weight: float) -> InputCells:
    sheet.note("Change a boxed value, and every formula follows.")
    sheet.header(INPUT_HEADER, text_columns=len(INPUT_HEADER))
    settings, study, watch = analysis.settings, analysis.study, Watch()
    asking = _Asking(sheet, watch)
    units = settings.units or settings.utility.name

    def weights(name: str, values: Sequence[float], outcomes: Sequence[str]) -> list[xl.Term]:
        names = [name, *(f"{name}_{number}" for number in range(2, len(values) + 1))]
        return [
            asking.ask(f"Weight on {outcome}", value, each, f"{units} per unit", NOT_NEGATIVE)
            for value, outcome, each in zip(values, outcomes, names, strict=False)
        ]

    formula = wtp = severity = None
    if settings.formula is not None:
        formula = partial(translated, settings.formula, len(study.benefit_names))
        w_benefit = [xl.term(1)]
    elif settings.wtp:
        unit = f"{settings.units or 'cost'} per QALY"
        wtp = asking.ask("Willingness to pay", settings.wtp[0], "w_benefit", unit, NOT_NEGATIVE)
        if qaly_weight != 1:
            label, limits = "Severity weight on QALYs", limits_of("qaly_weight")
            severity = asking.ask(label, qaly_weight, "qaly_weight", "multiplier", limits)
        w_benefit = [wtp if severity is None else wtp * severity] * len(settings.w_benefit)
    else:
        w_benefit = weights("w_benefit", settings.w_benefit, settings.utility.benefit_labels(study))
    harms = settings.utility.harm_labels(study)
    w_harm = [] if formula else weights("w_harm", settings.w_harm, harms)
    label = f"Threshold for {settings.utility.name}"
    threshold = asking.ask(label, settings.threshold, "threshold", units)
    in_words = _in_words([cell for _, cell in watch.inputs])
    level = asking.ask("Interval level", settings.level, "level", "probability", LEVELS)
    stated = _stated(asking, study.moments) if study.moments else None
    is_predicted = bool(settings.predict) and study.basis is Basis.DRAWS
    patient = _within(asking, settings) if is_predicted and settings.with_draws else {}
    states = []
    if formula:
        sheet.heading("The utility")
        sheet.paragraph(f"{terms.definition(analysis)} For another, write a new report.")
        states = _state_utilities(sheet, formula) if is_predicted else []
    sheet.heading("Allowances for rounding error")
    sheet.header(INPUT_HEADER, text_columns=len(INPUT_HEADER))
    allow = partial(asking.ask, limits=_ALLOWANCES, source="Convention")
    tied, short = "A smaller difference is a tie", "A quantile may fall short by"
    tie = allow(tied, ROUNDING, "rounding", "share of the values compared")
    shortfall = allow(short, CUMULATIVE_ROUNDING, "cumulative_rounding", "probability")
    criteria = w_benefit, w_harm, threshold, level, tie, shortfall
    return InputCells(*criteria, formula, states, wtp, severity, patient, stated, in_words, watch)


def _within(asking: _Asking, settings: Settings) -> dict[str, xl.Term]:
    found = {}
    for name in WITHIN:
        label, unit = WITHIN_WORDS[name]
        if (value := getattr(settings, name)) is not None:
            found[name] = asking.ask(capitalised(label), value, name, unit, limits_of(name))
    return found


def _state_utilities(
    sheet: Sheet, formula: Callable[[Sequence[xl.Term]], xl.Term]
) -> list[xl.Term]:
    return [
        xl.step(sheet, f"Utility of {state}", formula([xl.term(benefit), xl.term(harm)]))
        for state, benefit, harm in zip(_STATES, BENEFIT, HARM, strict=True)
    ]


def _in_words(cells: Sequence[xl.Term]) -> xl.Term:
    if len(cells) > _MOST_IN_WORDS:
        return xl.term("The weights and the threshold are on the sheet Inputs.")
    parts: list[xl.Operand] = []
    for cell in cells:
        label = xl.cells(Ref(cell.place.sheet, cell.place.top, 0))
        parts += [label, ": ", xl.IFERROR(as_typed(cell), cell), ". "]
    return xl.joined(*parts, "Change these on the sheet Inputs.")


def _stated(asking: _Asking, stated: StatedMoments) -> StatedCells:
    def ask(label: str, name: str, unit: str, limits: Limits = ANY_NUMBER) -> xl.Term:
        return asking.ask(label, getattr(stated, name) or 0.0, name, unit, limits)

    return StatedCells(
        ask("Mean benefit", "mean_benefit", "benefit"),
        ask("Mean harm", "mean_harm", "harm"),
        ask("SD of benefit", "sd_benefit", "benefit", NOT_NEGATIVE),
        ask("SD of harm", "sd_harm", "harm", NOT_NEGATIVE),
        ask("Correlation", "correlation", "", Limits(-1, 1)),
    )
