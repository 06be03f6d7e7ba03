"""Joint and independent results side by side, and what dependence does to each comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial

from jointutility.analysis import sentences
from jointutility.analysis.effects import EffectsResult
from jointutility.analysis.privacy import hides_patients
from jointutility.analysis.results import Result, Sensitivity
from jointutility.analysis.run import Analysis
from jointutility.analysis.verdict import Status
from jointutility.content import looks, prediction, terms
from jointutility.content.blocks import (
    CORRELATION_DECIMALS,
    Axis,
    Block,
    Chart,
    Figure,
    Number,
    Part,
    ReportTable,
    Section,
    Series,
    probability,
)
from jointutility.content.figures import distribution_figure
from jointutility.content.planes import plane_figure
from jointutility.declarations import WAYS, columns, labelled
from jointutility.engine.conventions import Summary
from jointutility.text.wording import capitalised, decimals_for

PLUG_IN = "Plug-in: the utility of the means"

_BRIEF = "mean", "sd", "lower", "upper", "probability"


def side_by_side(analysis: Analysis, result: Result, key: str) -> ReportTable:
    ways = terms.ways(analysis, result.has_joint)
    by_way = [_figures(analysis, result, way) for way in ways]
    measures = {measure: [figures[measure] for figures in by_way] for measure in by_way[0]}
    if not analysis.settings.utility.is_linear:
        measures[PLUG_IN] = [plug_in(analysis, result)] * len(ways)
    quotes_evpi = len(analysis.arms) == 1 and analysis.reports_evpi and len(ways) > 1
    if quotes_evpi and (evpi := result.verdict.misstated_evpi):  # as the verdict does
        decimals = decimals_for(max(evpi.joint, evpi.independent))
        label = "EVPI" if analysis.settings.target else "EVPI, if these are parameter draws"
        measures[label] = [Number(evpi.joint, decimals), Number(evpi.independent, decimals)]
    rows, headings = (
        [],
        list(map(str.title, ways)) if terms.shows_both_ways(analysis) else ["Value"],
    )
    for measure, figures in measures.items():
        first, last = figures[0], figures[-1]
        if isinstance(first, Number) and isinstance(last, Number) and first.value is not None:
            row = {"Measure": measure, **dict(zip(headings, figures, strict=True))}
            rows.append(row | {"Difference": first.minus(last)} if len(ways) > 1 else row)
    label = terms.utility_label(analysis)
    if analysis.is_trial and result.comparator:
        label = terms.increment_label(analysis)
    return terms.table(key, f"{capitalised(label)}: {terms.title_of(analysis, result)}", rows)


def plug_in(analysis: Analysis, result: Result) -> Number:
    path = terms.path_of(analysis, result)
    return Number(result.plug_in, terms.utility_decimals(analysis), path and f"{path}.plug_in")


def exhibits_of(analysis: Analysis, result: Result) -> dict[str, ReportTable | Figure]:
    """Return the table and figures of one arm or increment, for a template that repeats them."""
    blocks: list[ReportTable | Figure] = [
        side_by_side(analysis, result, "comparison"),
        *distribution_figure(analysis, result, "distribution"),
        *plane_figure(analysis, result, "plane"),
    ]
    return {block.key: block for block in blocks}


def _summary(analysis: Analysis, result: Result, way: str) -> Summary:
    summary: Summary = getattr(result, way)
    # A quantile of patients may be one patient's value.
    if result.is_sampled and hides_patients(analysis.study, analysis.settings):
        return replace(summary, lower=None, upper=None)  # type: ignore[arg-type]
    return summary


def _figures(analysis: Analysis, result: Result, way: str, *measures: str) -> terms.Row:
    path = terms.path_of(analysis, result)
    summary = _summary(analysis, result, way)
    return terms.entries(analysis, summary, path and f"{path}.{way}", *measures)


def _several(analysis: Analysis, key: str, caption: str, results: Sequence[Result]) -> ReportTable:
    first = "Comparison" if results[0].comparator else "Arm"
    # Beside increments, an arm's own probability decides nothing, and is usually 1.
    measures = _BRIEF if results[0] in analysis.deciding else _BRIEF[:-1]
    rows = []
    for result in results:
        for way, row in terms.pairings(analysis, first, result.title, result.has_joint).items():
            rows.append(row | _figures(analysis, result, way, *measures))
            if not analysis.settings.utility.is_linear:
                rows[-1]["Plug-in"] = plug_in(analysis, result)
    return terms.table(key, caption, rows)


def _each_arm(analysis: Analysis) -> ReportTable:
    caption = f"{capitalised(terms.utility_label(analysis))} of each arm on its own"
    if analysis.is_trial:
        caption += (
            ", among its patients" if analysis.arms[0].is_sampled else ", as an expected value"
        )
    return _several(analysis, "arms_table", caption, analysis.arms)


def _deciding(analysis: Analysis) -> Iterator[Block]:
    if len(analysis.increments) == 1:
        yield side_by_side(analysis, analysis.increments[0], "increments_table")
    elif analysis.increments:
        caption = capitalised(terms.increment_label(analysis))
        if not analysis.is_trial:
            caption += f" ({analysis.arms[0].size})"
        yield _several(analysis, "increments_table", caption, analysis.with_verdicts)
    elif len(analysis.arms) > 1:
        yield _each_arm(analysis)


def _further(analysis: Analysis) -> Iterator[Block]:
    if analysis.increments:
        yield _each_arm(analysis)
    if not analysis.economics.has_prices and not analysis.is_trial:
        yield from plane_figure(analysis, analysis.featured, "plane_figure")


def _entry(analysis: Analysis, result: Result) -> dict[str, object]:
    moments, verdict = result.model.moments, result.verdict
    ways = WAYS if result.has_joint else WAYS[1:]
    bounds = labelled(result.extremes) if result.extremes else {}
    entry: dict[str, object] = {
        "name": result.name,
        "comparator": result.comparator,
        "n": result.n,
        **{way: asdict(_summary(analysis, result, way)) for way in ways},
        "benefit_means": moments.benefit_means,
        "harm_means": moments.harm_means,
        "correlation": moments.correlation if result.has_joint else None,
        "status": verdict.status,
        "conclusion": {"joint": None} | {way: getattr(verdict, way) for way in ways},
        "bounds": {measure: labelled(span) for measure, span in bounds.items()} or None,
        "diagnostics": {name: labelled(x) for name, x in (result.diagnostics or {}).items()}
        or None,
    }
    if result in analysis.deciding:
        entry["verdict"] = sentences.paragraph(result)
        entry["sensitivity"] = result.sensitivity if result.needs_sensitivity else None
    stated = {key: value for key, value in entry.items() if value is not None}
    if not analysis.settings.utility.is_linear:
        stated["plug_in"] = result.plug_in
    if isinstance(result, EffectsResult):
        stated["least_favourable"], stated["most_favourable"] = result.least_and_most_favourable
    stated |= prediction.entries(analysis, result)
    return stated if result.has_joint else stated | {"joint": None, "correlation": None}


def _data(analysis: Analysis) -> dict[str, object]:
    return {
        "arms": [_entry(analysis, result) for result in analysis.arms],
        "increments": [_entry(analysis, result) for result in analysis.increments],
    }


SECTIONS = [
    Section("The main results", Part.RESULTS, _deciding, _data),
    Section("Further results", Part.APPENDIX, _further),
]


def _findings(analysis: Analysis) -> Iterator[Block]:
    if len(analysis.with_verdicts) > 1 and analysis.status is not Status.HARDLY_MATTERS:
        yield _statuses(analysis)
    if (
        analysis.study.margins or analysis.study.effects
    ):  # their range is the result, and not a detail
        yield from _bounds(analysis)
    yield from _sensitivity(analysis)


def _statuses(analysis: Analysis) -> ReportTable:
    rows = [
        [
            result.title,
            result.verdict.joint.value if result.has_joint else Status.NOT_KNOWN.value,
            result.verdict.independent.value,
            result.verdict.status.in_words,
        ]
        for result in analysis.with_verdicts
    ]
    first = "Comparison" if analysis.increments else "Arm"
    header = first, "Joint", "Independent", "Effect of ignoring dependence"
    notes = [
        f"{result.title}: {said}"
        for result in analysis.with_verdicts
        if result.verdict.status is not Status.HARDLY_MATTERS
        if (said := sentences.details(result)["Precision"])
    ]
    return ReportTable("status_table", "The conclusion, both ways", header, rows, notes)


def details(result: Result) -> list[str]:
    """The verdict's further sentences, less those on a dependence that could not matter."""
    by_topic = sentences.details(result)
    if result.settings.joint_only:
        return list(filter(None, [sentences.few_draws(result), by_topic["Scope"]]))
    if result.verdict.status is Status.HARDLY_MATTERS and not result.needs_sensitivity:
        del by_topic["Evidence"], by_topic["Other pairings"]
    return list(filter(None, by_topic.values()))


def _sensitivity(analysis: Analysis) -> Iterator[Block]:
    curves = {
        r: r.sensitivity for r in analysis.with_verdicts if r.needs_sensitivity and r.sensitivity
    }
    if not curves:
        return
    # Draws share their assumed correlations, and so one table. Each table of states has its own.
    shared = len({curve.correlations for curve in curves.values()}) == 1
    groups = [list(curves.items())] if shared else [[entry] for entry in curves.items()]
    for number, group in enumerate(groups, 1):
        yield _sensitivity_table("sensitivity_table" + (f"_{number}" if number > 1 else ""), group)
    if not analysis.study.margins:  # odds ratios do not fit the axis of a correlation
        yield Figure("sensitivity_figure", partial(_sensitivity_chart, *groups[0][0]))


def _sensitivity_table(key: str, curves: Sequence[tuple[Result, Sensitivity]]) -> ReportTable:
    outcomes, first = curves[0][0].settings.utility.both_sides, curves[0][1]
    assumed = [str(Number(each, CORRELATION_DECIMALS)) for each in first.correlations]
    rows: list[list[str | Number]] = []
    for result, curve in curves:
        event = sentences.event(result, in_full=len(curves) > 1)
        tipping = Number(curve.tipping, CORRELATION_DECIMALS)
        rows.append([event, *map(probability, curve.probabilities), tipping])
    caption = f"The probability at each assumed {first.measure} of {outcomes}"
    return ReportTable(key, caption, ["Probability that", *assumed, "Turns at"], rows)


def _sensitivity_chart(result: Result, curve: Sensitivity) -> Chart:
    event, required = sentences.event(result, in_full=True), result.settings.required
    assumed = capitalised(f"assumed {curve.measure} of {result.settings.utility.both_sides}")
    axes = Axis(assumed, -1, 1), Axis("Probability", highest=1)
    series = [Series("Probability", curve.correlations, curve.probabilities, looks.MARKED)]
    series.append(Series("Required", (-1, 1), (required, required), looks.GUIDE))
    alt_text = f"The probability that {event}, at each assumed {curve.measure}."
    return Chart("line", "Probability against an assumed correlation", *axes, alt_text, series)


def _dependence_in_detail(analysis: Analysis) -> Iterator[Block]:
    if len(analysis.with_verdicts) > 1 and analysis.status is Status.HARDLY_MATTERS:
        yield _statuses(analysis)
    if not (analysis.study.margins or analysis.study.effects):
        yield from _bounds(analysis)


def _bounds(analysis: Analysis) -> Iterator[Block]:
    decimals = terms.utility_decimals(analysis)
    rows: list[list[str | Number]] = [
        [
            result.title,
            Number(extremes.sd.lowest, decimals, f"{path}.bounds.SD.Lowest"),
            Number(extremes.sd.highest, decimals, f"{path}.bounds.SD.Highest"),
            probability(extremes.probability.lowest, f"{path}.bounds.Probability.Lowest"),
            probability(extremes.probability.highest, f"{path}.bounds.Probability.Highest"),
        ]
        for result in analysis.deciding
        if (extremes := result.extremes) and (path := terms.path_of(analysis, result))
    ]
    if rows:
        others = analysis.study.basis.words.alternative
        above = terms.heading(analysis, columns(Summary)["probability"].heading)
        header = "Result", "SD, lowest", "SD, highest", f"{above}, lowest", f"{above}, highest"
        yield ReportTable("bounds_table", f"The extremes over every {others}", header, rows)


DEPENDENCE = [
    Section("What dependence does", Part.RESULTS, _findings, shown=terms.shows_both_ways),
    Section(
        "Dependence in detail", Part.APPENDIX, _dependence_in_detail, shown=terms.shows_both_ways
    ),
]
