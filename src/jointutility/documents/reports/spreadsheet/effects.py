"""An effects table in formulas: the table as it was typed, and the net benefit that follows."""

from collections.abc import Sequence
from typing import NamedTuple

from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import EffectsTable, StatedEffect
from jointutility.content import terms
from jointutility.declarations import ANY_NUMBER, NOT_NEGATIVE, Limits
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas.estimates import MEASURES, share_variance
from jointutility.documents.layout import Ref, Sheet, within
from jointutility.documents.reports.spreadsheet.inputs import InputCells, Watch, is_within
from jointutility.documents.reports.spreadsheet.workings import Formulas, outcome_formulas

_TYPED = "Outcome", "Events", "Patients", "Estimate", "Standard error"
_MEASURES = "variance", "sd", "lower", "upper", "probability"


class TypedTable(NamedTuple):
    arms: dict[str, tuple[xl.Term, xl.Term]]  # columns of estimates and of standard errors
    correlations: xl.Term | None


def table_widths(table: EffectsTable) -> list[int]:
    return [40, *[14] * max(len(_TYPED) - 1, len(table.is_share))]


def write_table(sheet: Sheet, table: EffectsTable, labels: list[str], watch: Watch) -> TypedTable:
    sheet.note("Change a boxed value, and every formula follows.")
    arms = {}
    for name, outcomes in table.arms.items():
        sheet.heading(name)
        body = sheet.table(_TYPED, [[label, None, None, None, None] for label in labels])
        for at, stated in enumerate(outcomes):
            allowed = _write_outcome(body[at, :], stated)
            watch.rules.append((f"{labels[at]} in {name} is allowed", allowed))
        estimates, errors = arms[name] = xl.cells(body[:, 3]), xl.cells(body[:, 4])
        watch.data += [(f"the estimates, {name}", estimates), (f"their errors, {name}", errors)]
    if table.correlations is None:
        return TypedTable(arms, None)
    sheet.heading("Correlations within an arm")
    sheet.note("These are fixed, since no plain formula can check that they could hold together.")
    rows = [[label, *row] for label, row in zip(labels, table.correlations.tolist(), strict=True)]
    matrix = xl.cells(sheet.table(["Outcome", *labels], rows)[:, 1:])
    watch.fixed += [(f"the correlations with {x}", matrix[:, at]) for at, x in enumerate(labels)]
    return TypedTable(arms, matrix)


def _write_outcome(row: Ref, stated: StatedEffect) -> xl.Term:
    """Fill in one outcome in one arm, and return a test that its figures are allowed."""
    sheet, tests = row.sheet, []

    def typed(column: int, value: float, limits: Limits) -> xl.Term:
        cell = xl.cells(sheet.put(row[0, column], float(value), theme.INPUT, theme.GENERAL))
        sheet.validate(cell.place, within(limits))
        tests.append(is_within(cell, limits))
        return cell

    if stated.patients is None:
        typed(3, stated.estimate, ANY_NUMBER)
        typed(4, stated.standard_error, NOT_NEGATIVE)
        return xl.AND(*tests)
    events = typed(1, round(stated.estimate * stated.patients, 9), NOT_NEGATIVE)
    patients = typed(2, stated.patients, Limits(2))
    share = xl.cells(sheet.put(row[0, 3], events / patients))
    sheet.put(row[0, 4], xl.SQRT(share_variance(share, patients)))
    return xl.AND(*tests, events <= patients)


def write_effects(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, table: TypedTable
) -> Formulas:
    found: Formulas = {}
    variances: dict[str | None, dict[str, xl.Term]] = {}
    for at, (name, (estimates, errors)) in enumerate(table.arms.items()):
        for place, cells in enumerate(zip(estimates.entries, errors.entries, strict=True)):
            path = f"stated_effects[{at}].outcomes[{place}]"
            found[f"{path}.estimate"], found[f"{path}.standard_error"] = cells
        sheet.heading(f"{name}: the variance of its net utility")
        variances[name] = _variances(sheet, analysis, inputs, errors, table.correlations)
    for result in (*analysis.arms, *analysis.increments):
        means, own = table.arms[result.name][0].entries, variances[result.name]
        if result.comparator:
            others = table.arms[result.comparator][0].entries
            means = [a - b for a, b in zip(means, others, strict=True)]
            own = {way: x + variances[result.comparator][way] for way, x in own.items()}
        found |= _write_net(sheet, analysis, inputs, result, means, own)
    return found


def _variances(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, errors: xl.Term, matrix: xl.Term | None
) -> dict[str, xl.Term]:
    """Errors add as vectors do: at most all in line, and at least the longest less the others."""
    each = zip(terms.outcome_labels(analysis), inputs.signed_weights, errors.entries, strict=True)
    rows = [(label, weight * error) for label, weight, error in each]
    weighted = xl.cells(sheet.table(["Outcome", "Weighted standard error"], rows)[:, 1])
    sizes = list(map(xl.ABS, weighted.entries))
    in_line = xl.step(sheet, "Their total size", xl.total(sizes))
    found = {"independent": xl.SUMPRODUCT(weighted, weighted)}
    if matrix is not None:
        parts = [
            x * xl.SUMPRODUCT(matrix[:, at], weighted) for at, x in enumerate(weighted.entries)
        ]
        found["joint"] = xl.MAX(0, xl.total(parts))
    found |= {"narrowest": xl.MAX(0, 2 * xl.MAX(*sizes) - in_line) ** 2, "widest": in_line**2}
    return {way: xl.step(sheet, f"Variance, {way}", variance) for way, variance in found.items()}


def _write_net(
    sheet: Sheet,
    analysis: Analysis,
    inputs: InputCells,
    result: Result,
    means: Sequence[xl.Term],
    variances: dict[str, xl.Term],
) -> Formulas:
    sheet.heading(result.title)
    each = zip(terms.outcome_labels(analysis), means, inputs.signed_weights, strict=True)
    rows = [(label, mean, weight * mean) for label, mean, weight in each]
    body = xl.cells(sheet.table(["Outcome", "Mean", "Weighted"], rows))
    found = outcome_formulas(analysis, inputs, result, body[:, 1].entries, body[:, 2].entries)
    mean = xl.step(sheet, "Mean net utility", xl.SUM(body[:, 2]))
    rounding = inputs.rounding * xl.SUMPRODUCT(xl.ABS(body[:, 2]))
    is_above = xl.one_if(mean - rounding > inputs.threshold_plus_rounding)
    path = terms.path_of(analysis, result)
    sheet.header(["Dependence", *(MEASURES[name] for name in _MEASURES)])
    for way, variance in variances.items():
        row = sheet.row([way.capitalize(), variance, xl.SQRT(variance), None, None, None])
        sd = xl.cells(row[0, 2])
        for column, tail in enumerate(inputs.tails.values(), 3):
            sheet.put(row[0, column], mean + sd * xl.NORM_S_INV(tail))
        chance = xl.NORM_S_DIST((mean - inputs.threshold) / sd, True)
        sheet.put(row[0, 5], xl.IF(sd > rounding, chance, is_above), number=theme.PROBABILITY)
        cells = zip(("mean", *_MEASURES), [mean, *xl.cells(row[0, 1:]).entries], strict=True)
        found |= {f"{path}.{way}.{name}": cell for name, cell in cells}
    # A wider spread draws the probability towards a half, from whichever side.
    for name in "mean", *_MEASURES:
        narrow, wide = found[f"{path}.narrowest.{name}"], found[f"{path}.widest.{name}"]
        found[f"{path}.least_favourable.{name}"] = xl.IF(mean > inputs.threshold, wide, narrow)
        found[f"{path}.most_favourable.{name}"] = xl.IF(mean > inputs.threshold, narrow, wide)
    for name, label in ("sd", "SD"), ("probability", "Probability"):
        ends = found[f"{path}.narrowest.{name}"], found[f"{path}.widest.{name}"]
        found[f"{path}.bounds.{label}.Lowest"] = xl.MIN(*ends)
        found[f"{path}.bounds.{label}.Highest"] = xl.MAX(*ends)
    return found
