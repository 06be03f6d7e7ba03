"""Cost-effectiveness: the incremental table, the ICERs' intervals, and each willingness to pay."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from jointutility.analysis.economics import (
    IcerRow,
    IcerStep,
    OutcomeIntervals,
    PairwiseIcer,
    Wording,
    icer_meaning,
    interval_meaning,
)
from jointutility.analysis.privacy import hides_patients
from jointutility.analysis.run import Analysis
from jointutility.analysis.sentences import best_arm, spoken
from jointutility.content import terms
from jointutility.content.blocks import Block, Number, Paragraph, Part, ReportTable, Section
from jointutility.declarations import Scale, columns
from jointutility.engine.plane import Dominance, Quadrants
from jointutility.text.wording import capitalised, in_words, with_units

_MEANS_NOTE = "These are means, which dependence does not change."
_DOMINANCE_NOTES = {
    Dominance.DOMINATED: "Dominated: another arm gives no fewer QALYs at no more cost.",
    Dominance.EXTENDED: "Extendedly dominated: a mixture of two other arms gives more for less.",
}


def _applies(analysis: Analysis) -> bool:
    economics = analysis.economics
    return bool(analysis.settings.wtp) and len(economics.names) > 1 and not analysis.study.margins


def icer_sentences(analysis: Analysis) -> list[str]:
    """The steps of the frontier on each side of the best arm, which are why it is best."""
    if not _applies(analysis) or not analysis.increments or len(analysis.best) > 1:
        return []
    (best,), icers = analysis.best, analysis.economics.icers
    steps = [row for row in icers if row.icer and best in (row.arm, row.comparator)]
    if [row.arm for row in icers if row.status is Dominance.FRONTIER] == [best]:
        return [f"{spoken(best)} is dominant: no other arm gives more QALYs, and none costs less."]
    said = []
    for row in steps:
        arms = f"{spoken(row.arm)} against {spoken(row.comparator or '')}"
        without = ""
        if analysis.study.qaly_weight != 1:
            unweighted = _amount(analysis, _unweighted(analysis, row.icer))
            without = f", or {unweighted} with no severity weight"
        said.append(f"The ICER of {arms} is {_amount(analysis, row.icer)} a QALY{without}.")
    return said


def _amount(analysis: Analysis, icer: float | None) -> str:
    figure = Number(icer, terms.precision(analysis, Scale.ICER))
    return with_units(str(figure), analysis.settings.units)


def incremental_table(analysis: Analysis) -> ReportTable:
    icers = analysis.economics.icers
    shown = "arm", "harm", "benefit", "incremental_harm", "incremental_benefit", "icer", "status"
    rows = (
        _with_unweighted(analysis, terms.entries(analysis, row, f"icers[{at}]", *shown))
        for at, row in enumerate(icers)
    )
    statuses = {row.status for row in icers}
    notes = [
        "Increments are over the previous arm on the frontier.",
        *([_MEANS_NOTE] if terms.shows_both_ways(analysis) else []),
        *(note for status, note in _DOMINANCE_NOTES.items() if status in statuses),
    ]
    return terms.table("icers_table", "Fully incremental analysis", rows, notes)


def _with_unweighted(analysis: Analysis, row: terms.Row) -> terms.Row:
    """Follow the ICER with what it would be with no severity weight, if there is one."""
    widened: terms.Row = {}
    is_weighted = analysis.study.qaly_weight != 1
    for heading, entry in row.items():
        widened[heading] = entry
        if is_weighted and isinstance(entry, Number) and entry.field.endswith(".icer"):
            value = _unweighted(analysis, entry.value)
            field = entry.field.removesuffix("icer") + "unweighted_icer"
            widened["Unweighted ICER"] = replace(entry, value=value, field=field)
    return widened


def _unweighted(analysis: Analysis, icer: float | None) -> float | None:
    return icer and icer * analysis.study.qaly_weight


def net_health_benefit(mean: float, wtp: float) -> float | None:
    """Return a net monetary benefit in QALYs."""
    return mean / wtp if wtp else None


def health_entry(analysis: Analysis, price: int, arm: int) -> terms.Row:
    each = analysis.economics.at_each_weight[price]
    value = net_health_benefit(each.choice.arms[arm].mean, each.weight)
    path = f"by_wtp[{price}].decision[{arm}].net_health_benefit"
    label = f"Net health benefit ({terms.qalys(analysis)})"
    return {label: Number(value, _health_decimals(analysis), path)}


def _health_decimals(analysis: Analysis) -> int:
    return terms.precision(analysis, Scale.BENEFIT)


def _pairwise(analysis: Analysis) -> ReportTable:
    pairs, wtp, rows = analysis.economics.pairwise_icers, analysis.settings.wtp[0], []
    for at, pair in enumerate(pairs):
        path = f"pairwise_icers[{at}]"
        row = _with_unweighted(
            analysis, terms.entries(analysis, pair, path, if_none=pair.dominance)
        )
        gain = net_health_benefit(_gain(pair, wtp), wtp)
        field = f"{path}.incremental_net_health_benefit"
        row["Incremental net health benefit"] = Number(gain, _health_decimals(analysis), field)
        rows.append(row)
    notes = ["Net health benefit is the QALYs, less the cost divided by the willingness to pay."]
    if any(pair.icer and pair.incremental_benefit < 0 for pair in pairs):
        notes.append(
            "Where an arm gives fewer QALYs for less cost, its ICER is the saving for each QALY "
            "lost, so a higher one is better."
        )
    return terms.table(
        "pairwise_icers_table", f"Each arm against {pairs[0].comparator}", rows, notes
    )


def _gain(pair: PairwiseIcer, wtp: float) -> float:
    return wtp * pair.incremental_benefit - pair.incremental_harm


def _outcome_intervals(analysis: Analysis) -> Iterator[Block]:
    rows, level = [], terms.level_label(analysis)
    sides = (
        ("harm", Scale.HARM, terms.in_units(analysis, "cost")),
        ("benefit", Scale.BENEFIT, terms.qalys(analysis)),
    )
    for at, arm in enumerate(_intervals_shown(analysis)):
        row: terms.Row = {"Arm": arm.name}
        for side, scale, label in sides:
            decimals = terms.precision(analysis, scale)
            for end, value in asdict(getattr(arm, side)).items():
                heading = f"Mean {label}" if end == "mean" else f"{capitalised(label)}, {end} limit"
                row[heading] = Number(value, decimals, f"outcome_intervals[{at}].{side}.{end}")
        rows.append(row)
    if rows and not analysis.economics.implies_comparator:
        caption = f"Each arm's costs and QALYs, with {level} intervals"
        yield terms.table("outcome_intervals_table", caption, rows)


def _intervals_shown(analysis: Analysis) -> Sequence[OutcomeIntervals]:
    """A quantile of simulated patients may be one patient's value."""
    is_hidden = hides_patients(analysis.study, analysis.settings) and not analysis.is_trial
    return () if is_hidden else analysis.economics.outcome_intervals


def _pairing_rows(
    analysis: Analysis, steps: Sequence[IcerStep]
) -> Iterator[tuple[terms.Row, IcerStep, str, str]]:
    """Yield each comparison twice: its first two cells, then itself, its way and its JSON path."""
    for at, step in enumerate(steps):
        title = f"{step.name} against {step.comparator}"
        for way, row in terms.pairings(analysis, "Comparison", title).items():
            yield row, step, way, f"icer_comparisons[{at}]"


def _intervals(analysis: Analysis, steps: Sequence[IcerStep]) -> ReportTable:
    decimals, rows = terms.precision(analysis, Scale.ICER), []
    for row, step, way, path in _pairing_rows(analysis, steps):
        icer, interval = step.result.icer, getattr(step.result, way).interval
        row["ICER"] = Number(icer if icer and icer > 0 else None, decimals, f"{path}.icer")
        absent = "–" if interval.lower is None and interval.upper is None else "No limit"
        ends = terms.entries(analysis, interval, f"{path}.{way}.interval", if_none=absent)
        rows.append(row | ends)
    concerned: dict[str, list[str]] = {}  # by what is said of them
    for step in steps:
        if remark := _remark(analysis, step):
            concerned.setdefault(remark, []).append(f"{step.name} against {step.comparator}")
    remarks = [f"{in_words(x)}: {said}" if steps[1:] else said for said, x in concerned.items()]
    caption = terms.per_qaly(analysis, "Uncertainty in the ICER")
    return terms.table("icer_intervals_table", caption, rows, remarks)


def _remark(analysis: Analysis, step: IcerStep) -> str:
    """Say what the figures alone would not tell, or would tell wrongly."""
    result, said = step.result, []
    terms_of_cost = "health", "cost", "willingness to pay", analysis.settings.units
    wording = Wording(step.name, step.comparator, *terms_of_cost)
    if min(result.incremental_benefit, result.incremental_harm) <= 0:
        said.append(icer_meaning(result, wording))
    joint, independent = result.joint.interval, result.independent.interval
    if not joint.is_plain:
        said.append(interval_meaning(joint, wording))
    elif not independent.is_plain and terms.shows_both_ways(analysis):
        said.append(f"Under independence: {interval_meaning(independent, wording)}")
    return " ".join(said)


def _at_each_price(analysis: Analysis) -> Iterator[Block]:
    if len(set(analysis.settings.wtp)) < 2 or not analysis.economics.at_each_weight:
        return
    rows = (
        {"Willingness to pay": "" if place else terms.price(analysis, each.weight)}
        | terms.entries(analysis, arm, f"by_wtp[{at}].decision[{place}]", "name", "mean")
        | health_entry(analysis, at, place)
        | terms.entries(analysis, arm, f"by_wtp[{at}].decision[{place}]", "p_best")
        for at, each in enumerate(analysis.economics.at_each_weight)
        for place, arm in enumerate(each.choice.arms)
    )
    yield terms.table("wtp_table", "The arms at each willingness to pay", rows)
    yield Paragraph(" ".join(_best_at_each_price(analysis)))


def _best_at_each_price(analysis: Analysis) -> Iterator[str]:
    found = analysis.economics.at_each_weight
    for best in dict.fromkeys(each.best for each in found):
        prices = in_words([terms.price(analysis, x.weight) for x in found if x.best == best])
        yield f"At {prices} a QALY, {best_arm(best, analysis.settings)}"
    for each in found:
        if likeliest := each.choice.likelier_than(each.best):
            price = terms.price(analysis, each.weight)
            yield f"At {price}, {likeliest} is best more often, but not on average."


def _results(analysis: Analysis) -> Iterator[Block]:
    if not _applies(analysis):
        return
    economics = analysis.economics
    if economics.implies_comparator and not analysis.settings.are_increments:
        yield Paragraph(
            "There is one arm, so these results hold only if its costs and QALYs are increments "
            "over a comparator."
        )
    yield incremental_table(analysis)
    yield _pairwise(analysis)
    yield from _outcome_intervals(analysis)
    if economics.icer_steps:
        yield _intervals(analysis, economics.icer_steps)


def _quadrants(analysis: Analysis) -> Iterator[Block]:
    if not _applies(analysis) or analysis.is_trial or not (steps := analysis.economics.icer_steps):
        return
    shown = list(columns(Quadrants))
    if not any((shares := step.result.joint.quadrants) and shares.on_an_axis for step in steps):
        shown.remove("on_an_axis")
    rows = []
    for row, step, way, path in _pairing_rows(analysis, steps):
        quadrants = getattr(step.result, way).quadrants
        rows.append(row | terms.entries(analysis, quadrants, f"{path}.{way}.quadrants", *shown))
    yield terms.table("quadrants_table", "The share of draws in each quadrant", rows)


def _methods(analysis: Analysis) -> Iterator[Block]:
    if _applies(analysis) and analysis.economics.icer_steps:
        yield Paragraph(
            "Each ICER is a ratio of mean increments. Its limits are the values of willingness to "
            "pay between which neither of its two arms is better with the stated confidence. For "
            "a trial, or normal draws, this is Fieller's interval. Each comparison is of those two "
            "arms alone."
        )


def _data(analysis: Analysis) -> dict[str, object]:
    if not analysis.settings.wtp:
        return {}
    economics, population = analysis.economics, analysis.settings.population
    by_wtp = []
    for each in economics.at_each_weight:
        arms = [
            vars(arm) | {"net_health_benefit": net_health_benefit(arm.mean, each.weight)}
            for arm in each.choice.arms
        ]
        entry = {"wtp": each.weight, "best": each.best, "decision": arms}
        if analysis.shows_evpi:
            entry["evpi"] = each.choice.evpi
            if population:
                entry["population_evpi"] = each.choice.evpi.times(population.discounted_patients)
        by_wtp.append(entry)
    comparisons = [
        {"name": step.name, "comparator": step.comparator, **asdict(step.result)}
        for step in economics.icer_steps
    ]
    data: dict[str, object] = {"icers": (), "icer_comparisons": comparisons, "by_wtp": by_wtp}
    if not analysis.study.arms:
        return data
    wtp = analysis.settings.wtp[0]
    pairs = [
        _icer_data(analysis, pair)
        | {"incremental_net_health_benefit": net_health_benefit(_gain(pair, wtp), wtp)}
        for pair in economics.pairwise_icers
    ]
    return data | {
        "icers": [_icer_data(analysis, row) for row in economics.icers],
        "pairwise_icers": pairs,
        "outcome_intervals": _intervals_shown(analysis),
    }


def _icer_data(analysis: Analysis, row: IcerRow | PairwiseIcer) -> dict[str, object]:
    if analysis.study.qaly_weight == 1:
        return asdict(row)
    return asdict(row) | {"unweighted_icer": _unweighted(analysis, row.icer)}


SECTIONS = [
    Section("Cost-effectiveness", Part.RESULTS, _results, _data),
    Section("Each willingness to pay", Part.RESULTS, _at_each_price),
    Section("Methods for the ICER", Part.METHODS, _methods),
    Section("Quadrants of the plane", Part.APPENDIX, _quadrants),
]
