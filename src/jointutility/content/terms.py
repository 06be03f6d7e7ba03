"""The names, the precision and the tables that every section shares."""

import math
from collections.abc import Iterable, Mapping, Sequence

from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import ONLY_ARM, Basis
from jointutility.content.blocks import Number, ReportTable
from jointutility.declarations import WAYS, Scale, columns
from jointutility.text.wording import decimals_for, exact, with_unit, with_units

Row = dict[str, str | Number]  # by heading

_DECIMALS = {Scale.COUNT: 0, Scale.PROBABILITY: 3, Scale.RATIO: 3, Scale.CORRELATION: 2}


def ways(analysis: Analysis, has_joint: bool = True) -> tuple[str, ...]:
    """Return the columns to show. Margins alone have no joint one."""
    if analysis.settings.joint_only:
        return WAYS[:1]
    return WAYS if has_joint else WAYS[1:]


def shows_both_ways(analysis: Analysis) -> bool:
    return not analysis.settings.joint_only


def with_way(analysis: Analysis, label: str, way: str) -> str:
    return f"{label}, {way}" if shows_both_ways(analysis) else label


def opening_result(analysis: Analysis) -> Result:
    """Where there is room for one comparison with the comparator, it is that of the best mean."""
    return max(analysis.deciding, key=lambda result: result.model.mean)


def numbered_key(analysis: Analysis, result: Result, name: str, kind: str) -> str:
    """Key an exhibit that each deciding result has. That of the opening result has no number."""
    others = [each for each in analysis.deciding if each is not opening_result(analysis)]
    return f"{name}_{others.index(result) + 2}_{kind}" if result in others else f"{name}_{kind}"


def report_title(analysis: Analysis) -> str:
    utility = analysis.settings.utility
    return analysis.settings.title or (
        utility.title if shows_both_ways(analysis) else utility.topic
    )


def outcome_labels(analysis: Analysis) -> list[str]:
    utility = analysis.settings.utility
    return utility.benefit_labels(analysis.study) + utility.harm_labels(analysis.study)


def utility_label(analysis: Analysis) -> str:
    return in_units(analysis, analysis.settings.utility.name)


def increment_label(analysis: Analysis) -> str:
    return f"{analysis.design.increment_name} {utility_label(analysis)}"


def target_label(analysis: Analysis) -> str:
    if analysis.is_trial:
        return f"The treatment effect, a difference in expected {analysis.settings.utility.name}"
    return analysis.settings.target_words(analysis.study.basis)


def definition(analysis: Analysis) -> str:
    return analysis.settings.utility.definition(analysis.study)


def level_label(analysis: Analysis) -> str:
    return f"{exact(100 * analysis.settings.level)}%"


def price(analysis: Analysis, weight: float) -> str:
    """Write a willingness to pay that the user gave."""
    return with_units(exact(weight), analysis.settings.units)


def in_units(analysis: Analysis, name: str) -> str:
    return with_unit(name, analysis.settings.units)


def qalys(analysis: Analysis) -> str:
    return "QALYs" if analysis.study.qaly_weight == 1 else "weighted QALYs"


def per_qaly(analysis: Analysis, name: str) -> str:
    return with_unit(name, f"{analysis.settings.units or 'cost'} per QALY")


def utility_decimals(analysis: Analysis) -> int:
    """Every amount of utility has one precision. Exact results deserve a digit more."""
    sds = [math.sqrt(result.model.independent.variance) for result in analysis.deciding]
    scale = max(sds) or max(abs(result.model.mean) for result in analysis.arms)
    approximate = analysis.study.basis is Basis.DRAWS or analysis.is_trial
    return decimals_for(scale, 3 if approximate else 4)


def path_of(analysis: Analysis, result: Result) -> str:
    """Return where a result stands in the JSON, such as "increments[0]", if it does."""
    for key, results in (("arms", analysis.arms), ("increments", analysis.increments)):
        if result in results:
            return f"{key}[{results.index(result)}]"
    return ""


def mean_path(analysis: Analysis, result: Result) -> str:
    """Return where the mean stands in the JSON. It is the same with or without dependence."""
    return f"{path_of(analysis, result)}.{ways(analysis, result.has_joint)[0]}.mean"


def title_of(analysis: Analysis, result: Result) -> str:
    """Give a result's title with its size. A lone arm with no name needs only its size."""
    if len(analysis.arms) == 1 and result.name == ONLY_ARM:
        return result.size
    if result.basis is Basis.EFFECTS:
        return result.title
    return f"{result.title} ({result.size})"


def table(key: str, caption: str, rows: Iterable[Row], notes: Sequence[str] = ()) -> ReportTable:
    rows = list(rows)
    return ReportTable(key, caption, list(rows[0]), [list(row.values()) for row in rows], notes)


def entries(
    analysis: Analysis,
    result: object,
    path: str,
    *names: str,
    decimals: Mapping[Scale, int] | None = None,
    if_none: str = "–",
) -> Row:
    """Return the named columns of a result, or else all. `path` is its place in the JSON."""
    declared = columns(type(result))
    row: Row = {}
    for name in names or declared:
        column, value = declared[name], getattr(result, name)
        label = heading(analysis, column.heading)
        if column.scale is Scale.TEXT:
            row[label] = ("Yes" if value else "No") if isinstance(value, bool) else str(value)
            continue
        places = (decimals or {}).get(column.scale)
        places = precision(analysis, column.scale) if places is None else places
        field = path and f"{path}.{name}"
        if column.both_ways:
            for way in ways(analysis, value.joint is not None):
                figure = Number(getattr(value, way), places, f"{field}.{way}")
                row[with_way(analysis, label, way)] = figure
        else:
            row[label] = Number(value, places, field, if_none)
    return row


def heading(analysis: Analysis, declared: str) -> str:
    return declared.format(
        level=level_label(analysis),
        threshold=exact(analysis.settings.threshold),
        utility=utility_label(analysis),
        units=in_units(analysis, ""),
        per_qaly=per_qaly(analysis, ""),
        qalys=qalys(analysis),
    )


def precision(analysis: Analysis, scale: Scale) -> int:
    """Return the decimal places of every figure on this scale."""
    match scale:
        case Scale.UTILITY:
            return utility_decimals(analysis)
        case Scale.VARIANCE:
            return decimals_for(max(x.model.independent.variance for x in analysis.deciding), 4)
        case Scale.BENEFIT | Scale.HARM:  # increments are small beside totals, so they set it
            name = f"incremental_{scale.name.lower()}"
            increments = [abs(getattr(row, name) or 0) for row in analysis.economics.icers]
            return decimals_for(max(increments, default=0.1))  # margins, which are shares
        case Scale.ICER:
            ratios = [row.icer for row in analysis.economics.icers if row.icer]
            return decimals_for(min(ratios, default=analysis.settings.utility.trade_off))
    return _DECIMALS[scale]


def pairings(analysis: Analysis, first: str, title: str, has_joint: bool = True) -> dict[str, Row]:
    """Begin a row for each way of pairing. Only the first has the title."""
    if not shows_both_ways(analysis):
        return {"joint": {first: title}}
    shown = ways(analysis, has_joint)
    return {way: {first: title if way == shown[0] else "", "Pairing": way.title()} for way in shown}
