"""Formulas for the exact mean and SD of a future patient or group, from draws of the parameters."""

from collections.abc import Mapping

from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.content import terms
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import patients
from jointutility.documents.formulas.models import MomentFormulas, Moments
from jointutility.documents.layout import Cell, Sheet
from jointutility.documents.reports.spreadsheet.inputs import InputCells
from jointutility.documents.reports.spreadsheet.rows import Held, RowCells, moments_of
from jointutility.documents.reports.spreadsheet.workings import Formulas
from jointutility.engine.conventions import expectation
from jointutility.engine.predictive import Dependence

Variances = Mapping[Dependence, xl.Term]  # of one patient's utility, averaged over the draws

# Expected utility is one of the main results, since a mean has nothing of one patient in it.
_MAIN_RESULT = {
    Dependence.JOINT: "joint",
    Dependence.CONDITIONAL: "joint",
    Dependence.INDEPENDENT: "independent",
}


def write_predictions(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, held: Held, formulas: Formulas
) -> Formulas:
    if inputs.formula and not held:
        return {}
    within: dict[str | None, Variances] = {}
    for at, arm in enumerate(analysis.arms):
        sheet.heading(f"{arm.name}: one patient, averaged over the draws")
        rows = held.get((f"arms[{at}]", None))
        if inputs.formula and rows:
            within[arm.name] = _under_formula(sheet, inputs, rows)
        else:
            within[arm.name] = _under_weights(sheet, analysis, inputs, at, rows)
    found: Formulas = {}
    for result in (*analysis.arms, *analysis.increments):
        own, other = within[result.name], within.get(result.comparator)
        # The two arms have separate patients, so their variances add.
        variances = {way: own[way] + other[way] if other else own[way] for way in own}
        found |= _write_groups(sheet, analysis, result, variances, formulas)
    return found


def _under_weights(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, arm: int, rows: RowCells | None
) -> Variances:
    figures: list[xl.Term | float]
    if rows:
        given = rows.outcomes, rows.within
        in_each_draw = *patients.variances(*given), patients.covariance(*given)
        figures = [x if isinstance(x.value, float) else rows.mean_of(x) for x in in_each_draw]
    else:
        own = analysis.predictions[analysis.arms[arm]].patients
        shares = analysis.study.arms[arm].probabilities
        figures = [expectation(each, shares) for each in (*own.variances, own.covariance)]
    matrix = dict(zip([(0, 0), (1, 1), (0, 1)], figures, strict=True))
    means = moments_of(analysis.settings.utility.of(analysis.study.arms[arm]), rows).means
    moments = MomentFormulas(means, lambda pair, _: matrix[pair])
    cells = Moments(sheet, inputs, moments, terms.outcome_labels(analysis))
    joint, unrelated = cells.variances["joint"], cells.variances["independent"]
    return dict(zip(Dependence, (joint, unrelated, unrelated), strict=True))


def _under_formula(sheet: Sheet, inputs: InputCells, rows: RowCells) -> Variances:
    cells = patients.four_cells(rows.outcomes, rows.within["p_both"])
    states = zip(cells, inputs.state_utilities, strict=True)
    squares = xl.total([share * (utility - rows.utility) ** 2 for share, utility in states])
    variance = xl.MAX(0, rows.mean_of(squares))
    return {Dependence.JOINT: xl.step(sheet, "Variance of net utility", variance)}


def _write_groups(
    sheet: Sheet, analysis: Analysis, result: Result, within: Variances, formulas: Formulas
) -> Formulas:
    """A group's variance is that between the draws, plus one patient's over the group's size."""
    path, found = terms.path_of(analysis, result), Formulas()
    sheet.heading(f"{result.title}: the mean of future patients")
    sheet.header(["Dependence", "Patients", "Variance", "SD"])
    for way, of_one in within.items():
        main = f"{path}.{_MAIN_RESULT[way]}."
        expected = {x.removeprefix(main): formulas[x] for x in formulas if x.startswith(main)}
        found |= {f"{path}.expected_utility.{way}.{name}": x for name, x in expected.items()}
        for at, size in enumerate(analysis.predictions[result].groups):
            row = sheet.row([way.label, Cell(size, number=theme.COUNT), None, None])
            variance = expected["variance"] + of_one / xl.cells(row[0, 1])
            variance = xl.cells(sheet.put(row[0, 2], variance))
            sd = xl.cells(sheet.put(row[0, 3], xl.SQRT(variance)))
            for name, cell in ("mean", expected["mean"]), ("variance", variance), ("sd", sd):
                found[f"{path}.predictions[{at}].{way}.{name}"] = cell
    return found
