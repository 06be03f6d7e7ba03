"""Formulas for the choice among arms: the best on average, and the best in each draw."""

from jointutility.analysis import sentences
from jointutility.analysis.results import FormulaResult
from jointutility.analysis.run import Analysis
from jointutility.content import terms
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.layout import Cell, Content, Sheet
from jointutility.documents.reports.spreadsheet.inputs import InputCells
from jointutility.documents.reports.spreadsheet.rows import Held, LongColumns, RowCells
from jointutility.documents.reports.spreadsheet.workings import Formulas

_TIE = "A smaller lead is a tie"


def write_best_arm(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, formulas: Formulas
) -> xl.Term | None:
    """Returns a sentence that names the arm with the highest mean, or those that share it."""
    if any(terms.mean_path(analysis, arm) not in formulas for arm in analysis.arms):
        return None
    means = _competing_means(analysis, formulas)
    if len(means) < 2:
        return None
    sheet.heading("The best arm on average")
    header = "Arm", "Mean increment" if analysis.increments else "Mean", "Is best", "Best so far"
    body = sheet.table(header, [[name, mean, None, None] for name, mean in means.items()])
    gains = xl.cells(body[:, 1])
    sizes = [xl.ABS(formulas[terms.mean_path(analysis, arm)]) for arm in analysis.arms]
    least = xl.MAX(gains) - xl.step(sheet, _TIE, inputs.rounding * xl.MAX(*sizes))
    names = xl.term("")
    for at, each in enumerate(gains.entries):
        is_best = xl.cells(sheet.put(body[at, 2], xl.one_if(each >= least), number=theme.COUNT))
        with_it = xl.joined(names, xl.IF(names.equals(""), "", " and "), xl.cells(body[at, 0]))
        names = xl.cells(sheet.put(body[at, 3], xl.IF(is_best, with_it, names), theme.FIGURE))
    # The report's own sentence for one arm and for several, with their names left out.
    one, several = (sentences.best_arm([""] * count, analysis.settings) for count in (1, 2))
    sentence = xl.joined(names, xl.IF(xl.SUM(xl.cells(body[:, 2])) > 1, several, one))
    return xl.cells(sheet.paragraph(sentence, lines=2))


def _competing_means(analysis: Analysis, formulas: Formulas) -> dict[str, xl.Term | float]:
    """Return the means by the arms' names. Among increments, the comparator's is 0."""
    means: dict[str, xl.Term | float] = dict.fromkeys(analysis.study.arm_names, 0.0)
    for result in analysis.deciding:
        means[result.name] = formulas[terms.mean_path(analysis, result)]
    first = analysis.arms[0]
    if first.comparator:
        return {first.comparator: 0.0} | means
    if len(means) == 1 and analysis.settings.are_increments:
        return {"The comparator": 0.0, "The new treatment": means[first.name]}
    return means


def is_in_each_draw(analysis: Analysis) -> bool:
    """Only with a willingness to pay does a report take one arm's draws for increments."""
    if isinstance(analysis.featured, FormulaResult):
        return bool(analysis.increments)
    return analysis.economics.has_choice and bool(analysis.increments or analysis.settings.wtp)


def write_best_in_each_draw(
    sheet: Sheet,
    draws: LongColumns,
    analysis: Analysis,
    inputs: InputCells,
    held: Held,
) -> Formulas:
    """Write the joint probability that each arm is best, its expected loss, and the EVPI."""
    economics = analysis.economics
    arms = [held[f"arms[{at}]", None] for at in range(len(analysis.arms))]
    sheet.heading("The best arm in each draw")
    margin = _tie_margin(sheet, analysis, inputs, arms)
    columns = [arm.utility for arm in arms]
    # One arm's increments compete with a comparator whose utility is 0.
    nothing = [xl.term(0.0)] if economics.implies_comparator else []
    all_arms = xl.this_row(xl.span(columns[0], columns[-1]))
    highest = draws.add("Highest of the arms", xl.MAX(*nothing, all_arms))
    in_row = [*nothing, *map(xl.this_row, columns)]
    are_best = [each >= xl.this_row(highest) - margin for each in in_row]
    ties = draws.add("Arms that tie for it", xl.total(are_best))

    mean_of = arms[0].mean_of
    figures: list[list[Content]] = []
    for name, utility in zip(economics.names, nothing + columns, strict=True):
        p_best = Cell(mean_of((utility >= highest - margin) / ties), number=theme.PROBABILITY)
        figures.append([name, p_best, mean_of(highest - utility)])
    sheet.skip()
    header = "Arm", "Probability best, joint", "Expected loss, joint"
    body = xl.cells(sheet.table(header, figures))
    formulas = _information(sheet, analysis, xl.MIN(body[:, 2]))
    for at in range(len(figures)):
        formulas[f"decision[{at}].p_best.joint"] = body[at, 1]
        formulas[f"decision[{at}].expected_loss.joint"] = body[at, 2]
    return formulas


def _tie_margin(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, arms: list[RowCells]
) -> xl.Term:
    """Write the rounding error of two utilities."""
    if errors := [x.model.tolerance.max() for x in analysis.arms if isinstance(x, FormulaResult)]:
        return xl.step(sheet, f"{_TIE} (stored)", 2 * float(max(errors)), theme.SCIENTIFIC)
    sizes = []
    for at, label in enumerate(terms.outcome_labels(analysis)):
        columns = [arm.outcomes[at] for arm in arms]
        largest = xl.MAX(xl.MAX(*columns), -xl.MIN(*columns))
        sizes.append(xl.step(sheet, f"Largest size of {label}", largest))
    return xl.step(sheet, _TIE, 2 * inputs.rounding * xl.total(inputs.sides(sizes)))


def _information(sheet: Sheet, analysis: Analysis, smallest_loss: xl.Term) -> Formulas:
    def row(label: str, content: xl.Term | float) -> xl.Term:
        return xl.cells(sheet.row([label, None, content])[0, 2])

    if not (analysis.has_evpi or analysis.economics.may_value_information):
        return {}
    formulas = {"evpi.joint": row("EVPI: the smallest expected loss", smallest_loss)}
    if population := analysis.settings.population:
        patients = row("Discounted patients (stored)", population.discounted_patients)
        total = patients * formulas["evpi.joint"]
        formulas["population_evpi.joint"] = row("Population EVPI", total)
    return formulas
