"""Formulas at a willingness to pay: ICERs, net health benefit, and each arm's intervals."""

from collections.abc import Mapping

from jointutility.analysis.run import Analysis
from jointutility.content import terms
from jointutility.documents import formulas as xl
from jointutility.documents.layout import Sheet
from jointutility.documents.reports.spreadsheet.inputs import STALE, Guards, InputCells
from jointutility.documents.reports.spreadsheet.rows import Held
from jointutility.documents.reports.spreadsheet.workings import Formulas

_MEAN = "independent.mean"  # which is the joint one too, and margins alone have no other
_ICER_COLUMNS = {
    "harm": "Mean cost",
    "benefit": "Mean QALYs",
    "incremental_harm": "Incremental cost",
    "incremental_benefit": "Incremental QALYs",
    "icer": "ICER",
}


def write_icers(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, formulas: Formulas, guards: Guards
) -> Formulas:
    """The frontier is as analysed, so the steps along it hold only while the data do."""
    economics, settings = analysis.economics, analysis.settings
    if len(economics.names) < 2 or not analysis.study.arms:
        return {}
    sheet.heading("ICERs")
    rows = [[row.arm, *[None] * len(_ICER_COLUMNS)] for row in economics.icers]
    body = sheet.table(["Arm", *_ICER_COLUMNS.values()], rows)
    found: Formulas = {}

    def put(at: int, field: str, formula: xl.Term) -> xl.Term:
        cell = xl.cells(sheet.put(body[at, 1 + list(_ICER_COLUMNS).index(field)], formula))
        found[f"icers[{at}].{field}"] = cell
        return cell

    def mean(arm: str, side: str, kinds: int) -> xl.Term:
        """Several kinds of cost, or of QALYs, add up."""
        fields = [f"{side}_means[{kind}]" for kind in range(kinds)]
        return xl.total([_of_arm(analysis, formulas, arm, field) for field in fields])

    costs, qalys = {}, {}
    for at, row in enumerate(economics.icers):
        costs[row.arm] = put(at, "harm", mean(row.arm, "harm", len(settings.w_harm)))
        qalys[row.arm] = put(at, "benefit", mean(row.arm, "benefit", len(settings.w_benefit)))
        if row.comparator is None:
            continue
        more_cost = costs[row.arm] - costs[row.comparator]
        more_qalys = qalys[row.arm] - qalys[row.comparator]
        put(at, "incremental_harm", xl.IF(guards.data_unchanged, more_cost, STALE))
        put(at, "incremental_benefit", xl.IF(guards.data_unchanged, more_qalys, STALE))
        if row.icer is not None:
            icer = put(at, "icer", xl.IF(guards.data_unchanged, more_cost / more_qalys, STALE))
            found[f"icers[{at}].unweighted_icer"] = _unweighted(inputs, icer)

    steps = {}
    for at, pair in enumerate(economics.pairwise_icers):
        more = costs[pair.name] - costs[pair.comparator], qalys[pair.name] - qalys[pair.comparator]
        steps[f"pairwise_icers[{at}]"] = pair.name, *more
        means = [_of_arm(analysis, formulas, x, _MEAN) for x in (pair.name, pair.comparator)]
        gain = _in_qalys(inputs, means[0] - means[1])
        found[f"pairwise_icers[{at}].incremental_net_health_benefit"] = gain
    for at, effect in enumerate(analysis.increments if analysis.study.covariates else ()):
        sides = (_total(formulas, f"unadjusted[{at}].{x}_means") for x in ("harm", "benefit"))
        steps[f"unadjusted[{at}]"] = f"{effect.name}, unadjusted", next(sides), next(sides)
    for at, name in enumerate(economics.names):
        found[f"outcome_intervals[{at}].harm.mean"] = costs[name]
        found[f"outcome_intervals[{at}].benefit.mean"] = qalys[name]
    found |= _write_pairwise(sheet, inputs, steps)
    return found


def _write_pairwise(
    sheet: Sheet, inputs: InputCells, steps: Mapping[str, tuple[str, xl.Term, xl.Term]]
) -> Formulas:
    """`steps` has each arm's name, extra cost and extra QALYs, by its path in the JSON."""
    sheet.heading("Each arm against the comparator")
    sheet.header(["Arm", *list(_ICER_COLUMNS.values())[2:]])
    found = {}
    for path, step in steps.items():
        row = xl.cells(sheet.row([*step, None]))
        _, cost, qalys, _ = row.entries
        dominance = xl.IF(qalys.equals(cost), "Equal", xl.IF(qalys > cost, "Dominant", "Dominated"))
        icer = xl.cells(
            sheet.put(row.place[0, 3], xl.IF(cost * qalys > 0, cost / qalys, dominance))
        )
        found[f"{path}.incremental_harm"], found[f"{path}.incremental_benefit"] = cost, qalys
        found[f"{path}.icer"], found[f"{path}.unweighted_icer"] = icer, _unweighted(inputs, icer)
    return found


def _total(formulas: Formulas, means: str) -> xl.Term:
    return xl.total([cell for path, cell in formulas.items() if path.startswith(means)])


def _unweighted(inputs: InputCells, icer: xl.Term) -> xl.Term:
    return xl.IF(xl.ISNUMBER(icer), inputs.with_severity(icer), icer)


def _in_qalys(inputs: InputCells, money: xl.Term) -> xl.Term:
    assert inputs.wtp is not None
    return xl.IF(inputs.wtp > 0, money / inputs.wtp, "–")


def write_outcome_intervals(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, held: Held
) -> Formulas:
    """Write the limits of each arm's draws of cost and QALYs, where each is one column."""
    if len(analysis.arms) < 2 or len(analysis.study.outcome_names) > 2:
        return {}
    sheet.heading("Each arm's intervals")
    found = {}
    for at, arm in enumerate(analysis.arms):
        rows = held[f"arms[{at}]", None]
        qalys, costs = (rows.percentiles(inputs, column) for column in rows.outcomes)
        for end in qalys:
            limits = {"benefit": inputs.with_severity(qalys[end]), "harm": costs[end]}
            for (side, limit), label in zip(
                limits.items(), terms.outcome_labels(analysis), strict=True
            ):
                cell = xl.step(sheet, f"{arm.name}: {end} limit of {label}", limit)
                found[f"outcome_intervals[{at}].{side}.{end}"] = cell
    return found


def at_first_price(analysis: Analysis, inputs: InputCells, formulas: Formulas) -> Formulas:
    """The input is the first willingness to pay, so these are other paths to the same figures."""
    means = {}
    for at, name in enumerate(analysis.economics.names):
        mean = means[f"decision[{at}].mean"] = _of_arm(analysis, formulas, name, _MEAN)
        means[f"decision[{at}].net_health_benefit"] = _in_qalys(inputs, mean)
    return {f"by_wtp[0].{path}": cell for path, cell in (formulas | means).items()}


def _of_arm(analysis: Analysis, formulas: Formulas, name: str, field: str) -> xl.Term:
    """An implied comparator stands before the arms, and all its figures are 0."""
    economics = analysis.economics
    at = economics.names.index(name)
    if economics.implies_comparator:
        at -= 1
    return formulas[f"arms[{at}].{field}"] if at >= 0 else xl.term(0.0)
