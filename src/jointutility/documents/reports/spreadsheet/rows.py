"""The sheets Tables, Draws and Sorted: every row that was analysed, as formulas see it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from jointutility.analysis.designs import FEWEST_PATIENTS, Stratum
from jointutility.analysis.prediction import SDS
from jointutility.analysis.privacy import hides_states
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Basis
from jointutility.analysis.trial import Trial, yes_no_outcomes
from jointutility.content import terms
from jointutility.declarations import PROBABILITY
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import models, patients
from jointutility.documents.formulas.models import Criteria, Measures, MomentFormulas, Pair, Rows
from jointutility.documents.layout import SHEET_ROWS, Content, Sheet, at_least
from jointutility.documents.reports.spreadsheet.inputs import (
    WITHIN_WORDS,
    InputCells,
    Watch,
    is_within,
    limits_of,
)
from jointutility.engine.conventions import ROUNDING, Floats, centre, covariance
from jointutility.engine.distributions import Joint
from jointutility.engine.sums import Marginal
from jointutility.errors import InputError
from jointutility.text.wording import capitalised, with_unit

# Formulas cross a table with itself, and name every outcome. A larger one is written as draws are.
_MOST_STATES, _MOST_OUTCOMES = 256, 40
MAX_CELLS = 6_000_000

_SHEET_COLUMNS = 16_384
_WIDTH = 16
_DECIMALS = 9  # to which probabilities must add up
_FIRST_ROWS = 3  # the title, the overall check and the header
_FURTHER_COLUMNS = 2  # for the best arm in each draw
_STEPS_TO_BOTH = 2  # columns, from an odds ratio
_PRINTED_ROUNDING = 2e-5  # by which a sampler's six digits may take a probability below 0
_BELOW_ALL = -1e307  # so that a search always finds a row


@dataclass(frozen=True)
class SortedCopy:
    """One outcome in order, which turns a count over all pairs into one search a row."""

    is_benefit: bool  # else it is the harm, negated
    values: xl.Term
    cumulative: xl.Term | None  # for weighted rows


@dataclass(frozen=True)
class StateColumns:
    """The further columns of a table that is short enough to cross with itself."""

    counts: xl.Term
    cumulative: xl.Term
    independent_probability: xl.Term | None  # for each state's benefit, over every state's harm


@dataclass(frozen=True, kw_only=True)
class RowCells(Rows):
    utility: xl.Term
    sizes: Sequence[xl.Term] = ()  # for an increment: the size of the numbers behind each outcome
    states: StateColumns | None = None
    sorted_copy: SortedCopy | None = None
    within: patients.Within = field(default_factory=dict)  # to predict: columns, or inputs
    # For a trial under a formula: the utility with a yes/no outcome reversed, by its place.
    flipped: Mapping[int, xl.Term] = field(default_factory=dict)

    @property
    def count(self) -> xl.Term:
        return xl.ROWS(self.utility)  # which is cells, where an increment's outcomes are not

    def interval(self, criteria: Criteria) -> Measures:
        if self.states:
            return models.interval_of_states(criteria, self.utility, self.states.cumulative)
        return self.percentiles(criteria, self.utility)

    def percentiles(self, criteria: Criteria, values: xl.Term) -> Measures:
        """The interval of weighted draws has no formula."""
        if self.probabilities is not None:
            return {}
        return {end: xl.PERCENTILE_INC(values, tail) for end, tail in criteria.tails.items()}

    def independent_probability(self, criteria: Criteria, joint: xl.Term) -> xl.Term | None:
        """Pair every row's benefit with every row's harm."""
        if self.states and self.states.independent_probability is not None:
            return self.mean_of(self.states.independent_probability)
        if (ordered := self.sorted_copy) is None:
            return None
        benefit, harm = criteria.sides_less_rounding(self.outcomes, self.sizes)
        if ordered.is_benefit:
            weight, points_needed = criteria.w_benefit[0], criteria.threshold_plus_rounding + harm
        else:
            weight, points_needed = criteria.w_harm[0], criteria.threshold_plus_rounding - benefit
        needed = points_needed / weight
        if ordered.cumulative is None:
            short = (xl.MATCH(needed, ordered.values, 1) - 1) / self.count
        else:
            short = xl.LOOKUP(needed, ordered.values, ordered.cumulative)
        # With no weight the outcome is a constant, and independence changes nothing.
        return xl.IF(weight.equals(0), joint, 1 - self.mean_of(short))


# The rows that the workbook holds, by the JSON path of their result and by their stratum.
Held = dict[tuple[str, Stratum], RowCells]


class Observed(NamedTuple):
    """The rows of one arm, or of one of its strata."""

    key: tuple[str, Stratum]
    title: str
    joint: Joint
    covariates: Mapping[str, Floats]
    within: Mapping[str, Floats]


def observed(analysis: Analysis) -> list[Observed]:
    design, found = analysis.design, []
    for at, arm in enumerate(analysis.study.arms):
        strata = design.strata[at] if isinstance(design, Trial) else {None: analysis.arms[at].rows}
        for stratum, joint in strata.items():
            assert joint is not None
            covariates = {}
            if arm.covariates:  # which set apart patients who would be counted together
                rows = (
                    np.flatnonzero(arm.strata == stratum) if stratum else np.arange(len(arm.harm))
                )
                joint = analysis.settings.utility.of(arm).take(rows)
                covariates = {name: values[rows] for name, values in arm.covariates.items()}
            key, title = (f"arms[{at}]", stratum), with_unit(arm.name, stratum)
            found.append(Observed(key, title, joint, covariates, arm.within))
    return found


def outcome_values(joint: Joint) -> Floats:
    return np.vstack([joint.benefit.values, joint.harm.values])


def moments_of(joint: Joint, rows: RowCells | None) -> MomentFormulas:
    """The moments of rows that the workbook does not hold are stored."""
    if rows:
        return rows.moments()
    centred = [centre(values, joint.probabilities) for values in outcome_values(joint)]
    means, deviations = zip(*centred, strict=True)

    def of_pair(pair: Pair, _: list[xl.Term]) -> float:
        return covariance(deviations[pair[0]], deviations[pair[1]], joint.probabilities)

    return MomentFormulas(means, of_pair)


def has_tables(analysis: Analysis) -> bool:
    study = analysis.study
    if study.basis is Basis.DRAWS or not study.arms or hides_states(study, analysis.settings):
        return False
    return len(study.outcome_names) <= _MOST_OUTCOMES and all(
        each.joint.probabilities is not None and len(each.joint) <= _MOST_STATES
        for each in observed(analysis)
    )


def _flips(analysis: Analysis) -> dict[int, str]:
    """Head a column for each yes/no outcome of a trial under a formula, by the outcome's place."""
    if analysis.settings.utility.is_linear or not isinstance(analysis.design, Trial):
        return {}
    labels = compress(enumerate(terms.outcome_labels(analysis)), yes_no_outcomes(analysis.study))
    return {at: f"Net utility with {label} reversed" for at, label in labels}


def _reversed(outcomes: Sequence[xl.Term], place: int) -> list[xl.Term]:
    return [1 - each if at == place else each for at, each in enumerate(outcomes)]


def _require_values(inputs: InputCells, title: str, rows: RowCells) -> None:
    """An edit may take a row outside the domain of a formula, as for the log of 0."""
    for column in (rows.utility, *rows.flipped.values()) if inputs.formula else ():
        filled = xl.COUNT(column).equals(xl.ROWS(column))
        inputs.watch.rules.append((f"The utility has a value in every row of {title}", filled))


def table_widths(analysis: Analysis) -> list[int]:
    return [16] * len(_header(analysis, counted=True))


def write_tables(sheet: Sheet, analysis: Analysis, inputs: InputCells) -> Held:
    sheet.note("Change a boxed value, and every formula follows.")
    found, watch = {}, inputs.watch
    for key, title, arm, _, _ in observed(analysis):
        sheet.heading(title)
        sheet.header(_header(analysis, counted=bool(arm.count)), text_columns=0)
        rows = found[key] = _table(sheet, inputs, arm, _flips(analysis))
        _require_values(inputs, title, rows)
        assert rows.states
        counts = rows.states.counts
        for label, cells in zip(terms.outcome_labels(analysis), rows.outcomes, strict=True):
            watch.data.append((f"{label}, {title}", cells))
        watch.data.append((f"the table, {title}", counts))
        filled = xl.COUNT(counts).equals(xl.ROWS(counts))
        allowed = xl.AND(filled, xl.MIN(counts) >= 0, xl.SUM(counts) > 0)
        watch.rules.append((f"The table for {title} has 0 or more in every cell", allowed))
        if (arm.count or 0) >= FEWEST_PATIENTS:
            enough = xl.SUM(counts) >= FEWEST_PATIENTS
            watch.rules.append((f"It has at least {FEWEST_PATIENTS} patients", enough))
    return found


def _header(analysis: Analysis, *, counted: bool) -> list[str]:
    crossed = ["Probability above the threshold, with any row's harm"]
    return [
        *terms.outcome_labels(analysis),
        "Patients" if counted else "Stated",
        "Probability",
        capitalised(analysis.settings.utility.name),
        "Cumulative probability",
        *(crossed if analysis.settings.utility.is_linear else _flips(analysis).values()),
    ]


def _table(sheet: Sheet, inputs: InputCells, arm: Joint, flips: Iterable[int]) -> RowCells:
    """Write one arm's columns from left to right, as in the header."""
    body = sheet.reserve(len(arm), len(sheet.widths))
    empty_columns = (body[:, at] for at in range(body.width))

    def column(
        contents: Iterable[Content], number: str = theme.GENERAL, style: theme.Style = theme.BODY
    ) -> xl.Term:
        cells = next(empty_columns)
        for row, content in enumerate(contents):
            sheet.put(cells[row, 0], content, style, number)
        return xl.cells(cells)

    assert arm.probabilities is not None
    given = np.round(arm.probabilities * arm.count, 9) if arm.count else arm.probabilities
    outcomes = [column(values) for values in outcome_values(arm).tolist()]
    counts = column(given.tolist(), style=theme.INPUT)
    sheet.validate(counts.place, at_least(0))
    shares = column([count / xl.SUM(counts) for count in counts.entries], theme.PROBABILITY)
    states = list(zip(*(each.entries for each in outcomes), strict=True))
    utility = column(map(inputs.utility, states))
    rows = RowCells(outcomes, shares, utility=utility)
    cumulative = column(rows.cumulative(utility), theme.PROBABILITY)
    if inputs.formula:
        flipped = {at: column(inputs.utility(_reversed(x, at)) for x in states) for at in flips}
        return replace(rows, states=StateColumns(counts, cumulative, None), flipped=flipped)
    needed = inputs.sides_less_rounding(outcomes)[1] + inputs.threshold_plus_rounding
    benefits = [inputs.sides_less_rounding(state)[0] for state in states]
    wins = [rows.mean_of(xl.one_if(benefit > needed)) for benefit in benefits]
    return replace(rows, states=StateColumns(counts, cumulative, column(wins, theme.PROBABILITY)))


class LongColumns:
    """Long columns, added to a sheet from left to right."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._header_row, self._count = sheet, sheet.next_row, 0
        sheet.freeze(_FIRST_ROWS)
        sheet.print_nothing()

    def add(self, header: str, content: Floats | xl.Term) -> xl.Term:
        self._sheet.next_row = self._header_row
        self._count += 1
        return xl.cells(self._sheet.columns([header], [content], left=self._count - 1))


def has_draws(analysis: Analysis) -> bool:
    has_rows = bool(analysis.study.arms) and not has_tables(analysis)
    return has_rows and analysis.settings.with_draws


def draw_widths(analysis: Analysis) -> list[int]:
    return [_WIDTH] * (_column_count(analysis) + _FURTHER_COLUMNS)


def refuse_too_many(analysis: Analysis) -> None:
    """Refuse before any result is worked out, so that the refusal is immediate."""
    if not has_draws(analysis):
        return
    rows = max(len(each.joint) for each in observed(analysis))
    most = min(MAX_CELLS // _column_count(analysis), SHEET_ROWS - _FIRST_ROWS - 1)
    if len(draw_widths(analysis)) > _SHEET_COLUMNS:
        cause = f"The rows would need more columns than the {_SHEET_COLUMNS:,} that a sheet has."
        raise InputError(cause, remedy="Write a .docx.")
    if rows > most:
        raise InputError(
            f"There are {rows:,} rows, and with these columns an .xlsx report has a limit of "
            f"{most:,}.",
            remedy="Leave them out with `no_draws`, or write a .docx.",
        )


def _column_count(analysis: Analysis) -> int:
    """Count the row number, each arm's data, and a utility and a sorted copy for each result."""
    study, arms = analysis.study, len(observed(analysis))
    results = arms + sum(each.rows is not None for each in analysis.increments)
    of_an_arm = len(study.outcome_names) + len(study.covariates) + len(_flips(analysis))
    if analysis.settings.predict:
        of_an_arm += len(study.arms[0].within) + _STEPS_TO_BOTH
    count = 1 + arms * of_an_arm + 2 * results
    if any(each.joint.probabilities is not None for each in observed(analysis)):
        count += arms + results
    return count


def write_draws(
    columns: LongColumns, copies: LongColumns | None, analysis: Analysis, inputs: InputCells
) -> Held:
    """The arms' utilities stand side by side, after all their data."""
    arms, watch = observed(analysis), inputs.watch
    numbering = "Draw" if analysis.study.basis is Basis.DRAWS else "Row"
    columns.add(numbering, np.arange(1.0, 1 + max(len(arm.joint) for arm in arms)))

    def data(label: str, name: str, values: Floats) -> xl.Term:
        label = f"{label}, {name}" if len(arms) > 1 else label
        cells = columns.add(capitalised(label), values)
        # The regression on covariates is stored, so it holds only for the data as analysed.
        (watch.fixed if analysis.study.covariates else watch.data).append((label, cells))
        watch.long_columns.append((label, cells))
        return cells

    labels, entered = terms.outcome_labels(analysis), []
    is_yes_no = analysis.design.is_yes_no if isinstance(analysis.design, Trial) else []
    for _, name, joint, covariates, of_a_patient in arms:
        shares = None
        if joint.probabilities is not None:
            shares = data("probability", name, joint.probabilities)
            allowed = xl.AND(xl.MIN(shares) >= 0, xl.ROUND(xl.SUM(shares), _DECIMALS).equals(1))
            watch.rules.append((f"The probabilities for {name} add up to 1", allowed))
        values = zip(labels, outcome_values(joint), strict=True)
        outcomes = [data(label, name, column) for label, column in values]
        for label, cells in compress(zip(labels, outcomes, strict=True), is_yes_no):
            flags = xl.COUNTIF(cells, 0) + xl.COUNTIF(cells, 1)
            watch.rules.append((f"Every {label} in {name} is 0 or 1", flags.equals(xl.ROWS(cells))))
        for label, column in covariates.items():
            data(label, name, column)
        within = dict(inputs.within)
        for setting, column in of_a_patient.items():
            label = WITHIN_WORDS[setting][0]
            within[setting] = data(label, name, column)
            allowed = is_within(within[setting], limits_of(setting))
            watch.rules.append((f"Every {label} in {name} is allowed", allowed))
        if analysis.settings.predict:
            within = _for_prediction(columns, name, outcomes, within, watch)
        entered.append((outcomes, shares, within))

    heading, held = capitalised(analysis.settings.utility.name), Held()
    for arm, (outcomes, shares, within) in zip(arms, entered, strict=True):
        utility = columns.add(f"{heading}, {arm.title}", _utility(inputs, outcomes, within))
        held[arm.key] = RowCells(outcomes, shares, utility=utility, within=within)
    for arm in arms:
        in_row, flipped = list(map(xl.this_row, held[arm.key].outcomes)), {}
        for at, label in _flips(analysis).items():
            flipped[at] = columns.add(
                f"{label}, {arm.title}", inputs.utility(_reversed(in_row, at))
            )
        held[arm.key] = replace(held[arm.key], flipped=flipped)
        _require_values(inputs, arm.title, held[arm.key])
    by_name = {arm.title: held[arm.key] for arm in arms}
    for result in (*analysis.arms, *analysis.increments):
        key = terms.path_of(analysis, result), None
        if result.rows is not None and key not in held:
            new, comparator = by_name[result.name], by_name[str(result.comparator)]
            held[key] = _increment(columns, f"{heading}, {result.title}", new, comparator)
        if copies and isinstance(result.model, Joint):
            ordered = _sorted_copy(copies, result.title, result.model, watch)
            held[key] = replace(held[key], sorted_copy=ordered)
    return held


def _in_row(cells: xl.Term) -> xl.Term:
    """An input is the same in every row."""
    return cells if cells.place.name else xl.this_row(cells)


def _utility(inputs: InputCells, outcomes: list[xl.Term], within: patients.Within) -> xl.Term:
    """Where a formula is used to predict, a draw's utility is the mean of the four states'."""
    means = list(map(xl.this_row, outcomes))
    if not inputs.state_utilities:
        return inputs.utility(means)
    cells = patients.four_cells(means, _in_row(within["p_both"]))
    return xl.total([a * b for a, b in zip(inputs.state_utilities, cells, strict=True)])


def _for_prediction(
    columns: LongColumns, arm: str, means: list[xl.Term], within: patients.Within, watch: Watch
) -> dict[str, xl.Term]:
    """Give two yes/no outcomes their probability of both, and require that it can be reached."""

    def add(label: str, formula: xl.Term) -> xl.Term:
        return xl.this_row(columns.add(f"{label}, {arm}", formula))

    found = dict(within)
    if any(sd in within for sd in SDS):
        for mean, sd in zip(means, SDS, strict=True):
            if sd not in within:
                watch.rules.append((f"{arm} has probabilities", is_within(mean, PROBABILITY)))
        return found
    if "p_both" not in within:
        in_row = {name: _in_row(cells) for name, cells in within.items()}
        both = patients.with_both(add, list(map(xl.this_row, means)), in_row)
        found["p_both"] = columns.add(f"Probability of both outcomes, {arm}", both)
    cells = patients.four_cells(means, found["p_both"])
    impossible = xl.SUMPRODUCT(xl.total([xl.one_if(cell < -_PRINTED_ROUNDING) for cell in cells]))
    watch.rules.append((f"Every draw of {arm} allows its association", impossible.equals(0)))
    return found


def _increment(columns: LongColumns, header: str, new: RowCells, comparator: RowCells) -> RowCells:
    pairs = list(zip(new.outcomes, comparator.outcomes, strict=True))
    utility = columns.add(header, xl.this_row(new.utility) - xl.this_row(comparator.utility))
    sizes = [xl.ABS(a) + xl.ABS(b) for a, b in pairs]
    return RowCells([a - b for a, b in pairs], new.probabilities, utility=utility, sizes=sizes)


def _sorted_copy(columns: LongColumns, title: str, model: Joint, watch: Watch) -> SortedCopy | None:
    """Only an outcome that is alone on its side keeps its order whatever the weights are."""
    if min(len(model.benefit.values), len(model.harm.values)) > 1:
        return None
    is_benefit = len(model.benefit.values) == 1
    if is_benefit:
        label, side, signed = "benefit", model.benefit, model.benefit.values[0]
    else:
        label, side, signed = "negated harm", model.harm, -model.harm.values[0]
    ordered = Marginal.of(signed - ROUNDING * side.operands[0], model.probabilities)
    label = f"{label} less rounding, in order, {title}"
    values = columns.add(capitalised(label), np.append(_BELOW_ALL, ordered.values))
    watch.data.append((label, values[1:, 0]))
    if model.probabilities is None:
        return SortedCopy(is_benefit, values, None)
    return SortedCopy(is_benefit, values, columns.add("Cumulative probability", ordered.cumulative))
