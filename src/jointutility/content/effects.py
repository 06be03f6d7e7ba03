"""What each outcome adds to net utility: the effects table, and its forest plot."""

from collections.abc import Iterator
from functools import partial

from jointutility.analysis import sentences
from jointutility.analysis.contributions import Effects, OutcomeEffect, effects
from jointutility.analysis.effects import EffectsResult
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.content import looks, terms
from jointutility.content.blocks import Block, Chart, Figure, Number, Part, ReportTable, Section
from jointutility.content.figures import Whisker, interval_chart
from jointutility.content.terms import opening_result
from jointutility.engine.conventions import Summary, summarise
from jointutility.text.wording import capitalised, decimals_for, exact, percent

MOST_IN_A_FOREST = 16  # outcomes, for the plot to fit a page


def effects_table(analysis: Analysis, result: Result) -> ReportTable:
    place = analysis.deciding.index(result)
    found, decimals = effects(analysis, result), terms.utility_decimals(analysis)
    by_name = {arm.name: arm for arm in analysis.arms}
    compared = (result.name, result.comparator or "") if analysis.increments else ()
    arms = [by_name[name] for name in compared]
    columns = [_arm_means(analysis, arm) for arm in arms]
    ends = ("lower", "upper") if found.outcomes[0].lower is not None else ()
    rows: list[list[str | Number]] = []
    for at, label in enumerate(terms.outcome_labels(analysis)):
        outcome, path = found.outcomes[at], f"effects[{place}].outcomes[{at}]"
        means = [*(column[at] for column in columns), (outcome.mean, f"{path}.mean")]
        precision = decimals_for(max(abs(mean) for mean, _ in means))
        means += [(getattr(outcome, end), f"{path}.{end}") for end in ends]
        rows.append(
            [
                f"{label} (weight {weight_in_words(outcome.weight)})",
                *(Number(mean, precision, field) for mean, field in means),
                Number(outcome.contribution, decimals, f"{path}.contribution"),
            ]
        )
    net = Number(result.model.mean, decimals, terms.mean_path(analysis, result))
    rows.append([capitalised(terms.utility_label(analysis)), *[""] * (len(rows[0]) - 2), net])
    header = ["Outcome", *(arm.name for arm in arms), "Difference" if arms else "Mean"]
    header += [f"{end.title()} {terms.level_label(analysis)} limit" for end in ends]
    return ReportTable(
        terms.numbered_key(analysis, result, "effects", "table"),
        f"Each outcome, and its weighted part in the net: {terms.title_of(analysis, result)}",
        [*header, "Weighted"],
        rows,
        list(_notes(analysis, result, found)),
    )


def weight_in_words(weight: float) -> str:
    """Round a weight such as 1/0.35 to five figures. A line can break after a hyphen."""
    rounded = round(weight, decimals_for(weight, 5))
    return exact(rounded).replace("-", "−")


def _arm_means(analysis: Analysis, arm: Result) -> list[tuple[float, str]]:
    """Return the arm's mean outcomes, each with its path in the JSON."""
    moments, path = arm.model.moments, terms.path_of(analysis, arm)
    return [
        (mean, f"{path}.{side}_means[{at}]")
        for side, means in (("benefit", moments.benefit_means), ("harm", moments.harm_means))
        for at, mean in enumerate(means)
    ]


def _notes(analysis: Analysis, result: Result, found: Effects) -> Iterator[str]:
    is_news = analysis.has_several_outcomes and not analysis.study.effects
    if is_news and result.joint and terms.shows_both_ways(analysis):
        sds = result.joint.sd, result.independent.sd, found.sd_all_independent
        joint, cut, apart = (Number(sd, terms.utility_decimals(analysis)) for sd in sds)
        yield (
            f"The SD of the net is {joint}. It would be {cut} with the benefits independent of "
            f"the harms, and {apart} with every outcome independent of every other, as "
            "multi-criteria analyses usually assume."
        )
        if (chance := result.all_independent.probability) is not None:
            shown = percent(chance, analysis.settings.required)
            yield f"The probability that {sentences.event(result)} would then be {shown}."


def _shown(analysis: Analysis) -> tuple[Result, ...]:
    is_wanted = analysis.has_several_outcomes or analysis.is_trial
    return analysis.deciding if is_wanted and analysis.settings.utility.is_linear else ()


def forest_figure(analysis: Analysis, result: Result) -> list[Figure]:
    """Plot a result's outcomes, unless they are single patients' or too many."""
    is_of_means = result.is_estimate or result.may_be_parameter_draws
    fits = len(analysis.study.outcome_names) <= MOST_IN_A_FOREST
    if not (result in _shown(analysis) and is_of_means and fits):
        return []
    key = terms.numbered_key(analysis, result, "forest", "figure")
    return [Figure(key, partial(_forest, analysis, result))]


def _forest(analysis: Analysis, result: Result) -> Chart:
    rows = {}
    labels, outcomes = terms.outcome_labels(analysis), effects(analysis, result).outcomes
    for label, outcome in zip(labels, outcomes, strict=True):
        ends = sorted(outcome.weight * (end or 0) for end in (outcome.lower, outcome.upper))
        name = f"{capitalised(label)}\n{_in_own_units(outcome)} × {weight_in_words(outcome.weight)}"
        rows[name] = [Whisker("Outcome", looks.MARKED, outcome.contribution, *ends)]
    net = []
    for way in terms.ways(analysis, result.has_joint):
        summary, name = getattr(result, way), terms.with_way(analysis, "Net", way)
        net.append(Whisker(name, looks.WAYS[way], summary.mean, summary.lower, summary.upper))
    if result.alternatives and terms.shows_both_ways(analysis):
        for at, (name, summary) in enumerate(_extremes(result).items()):
            look = looks.arm_look(at)
            net.append(Whisker(f"Net, {name}", look, summary.mean, summary.lower, summary.upper))
    rows[capitalised(analysis.settings.utility.name)] = net
    axis = f"Weighted part in {terms.utility_label(analysis)}"
    what = "difference" if result.comparator else "mean"
    alt_text = (
        f"Each outcome's {what} with its {terms.level_label(analysis)} interval, which times its "
        f"weight is its part in the net: {terms.title_of(analysis, result)}."
    )
    if result.comparator:
        alt_text += f" Values to the right of 0 favour {sentences.spoken(result.name)}."
    return interval_chart("Forest plot", axis, alt_text, rows, 0)


def _extremes(result: Result) -> dict[str, Summary]:
    """Name the limits of dependence as the report's tables do."""
    if isinstance(result, EffectsResult):
        least, most = result.least_and_most_favourable
        return {"least favourable": least, "most favourable": most}
    by_spread = sorted(result.alternatives, key=lambda each: each.variance)
    narrowest, widest = (summarise(by_spread[at], 0, result.settings.level) for at in (0, -1))
    return {"narrowest possible": narrowest, "widest possible": widest}


def _in_own_units(outcome: OutcomeEffect) -> str:
    """Write an estimate as in "+20 per 1,000 (-13 to +53)"."""
    scale, unit = (1000, " per 1,000") if outcome.is_share else (1, "")
    figures = [scale * (each or 0) for each in (outcome.mean, outcome.lower, outcome.upper)]
    decimals = decimals_for(figures[2] - figures[1] or abs(figures[0]), 2)
    mean, lower, upper = (f"{each:+z,.{decimals}f}" for each in figures)
    return f"{mean}{unit} ({lower} to {upper})"


def telling_pair(analysis: Analysis) -> list[str]:
    """Name the correlation in an effects table that it would be most useful to know."""
    result = opening_result(analysis)
    if not isinstance(result, EffectsResult) or not (pair := result.model.most_telling_pair):
        return []
    first, second = (terms.outcome_labels(analysis)[at] for at in pair)
    # With several arms, the headline names the best but does not say how sure that is.
    are_several = len(analysis.increments) > 1
    return [
        *([sentences.survival(result, after_decision=False)] if are_several else []),
        f"The correlation that matters most is that between {first} and {second}. If they tend to "
        f"go together in the same patients, the result is {result.if_pair_goes_together}.",
    ]


def range_table(analysis: Analysis) -> ReportTable:
    """Set the independent result between the least and the most that dependence could give."""
    rows, shown = [], ("mean", "lower", "upper", "probability")
    for result in analysis.increments:
        assert isinstance(result, EffectsResult)
        path = terms.path_of(analysis, result)
        found = {"Independent outcomes": (result.independent, f"{path}.independent")}
        if result.joint:
            found = {"The correlations given": (result.joint, f"{path}.joint")} | found
        least, most = result.least_and_most_favourable
        found["Least favourable"] = least, f"{path}.least_favourable"
        found["Most favourable"] = most, f"{path}.most_favourable"
        for at, (label, (summary, own)) in enumerate(found.items()):
            row: terms.Row = {"Comparison": "" if at else result.title, "Dependence": label}
            rows.append(row | terms.entries(analysis, summary, own, *shown))
    caption = f"{capitalised(terms.increment_label(analysis))}, and what dependence could do to it"
    note = (
        "Least and most favourable are the lowest and the highest probability that any "
        "correlations could give. At one limit the outcomes' errors add up, and at the other they "
        "cancel, perhaps entirely. Real outcomes seldom reach either."
    )
    return terms.table("range_table", caption, rows, [note])


def _is_on_first_page(analysis: Analysis, result: Result) -> bool:
    return analysis.has_several_outcomes and result is opening_result(analysis)


def _blocks(analysis: Analysis) -> Iterator[Block]:
    for result in _shown(analysis):
        yield effects_table(analysis, result)
        if not _is_on_first_page(analysis, result):
            yield from forest_figure(analysis, result)


def _effects_data(analysis: Analysis) -> dict[str, object]:
    found = [effects(analysis, result) for result in _shown(analysis)]
    return {"effects": found} if found else {}


SECTION = Section("What each outcome contributes", Part.RESULTS, _blocks, _effects_data)
