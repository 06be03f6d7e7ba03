"""What a trial adds: its plane, the association, adjustment, break-even and single patients."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from jointutility.analysis import sentences
from jointutility.analysis.results import Result
from jointutility.analysis.run import (
    Analysis,
    break_even_weight,
    range_of_best,
    weight_curve,
)
from jointutility.content import blocks, looks, terms
from jointutility.content.blocks import Axis, Block, Chart, Number, Part, ReportTable, Section
from jointutility.content.icers import icer_sentences
from jointutility.content.planes import trial_plane
from jointutility.declarations import WAYS
from jointutility.text.wording import capitalised, decimals_for, exact, in_words, written

_ASSOCIATION_NOTES = {
    "odds ratio": "Above 1, patients with the benefit had the harm more often than the others. "
    "The interval is Woolf's, and any strata are pooled by Mantel and Haenszel's method. A half is "
    "added to each cell if the ratio would be 0 or infinite.",
    "correlation": "The interval is Fisher's, which is rough for very skewed outcomes.",
}


def _patients_data(analysis: Analysis) -> dict[str, Any]:
    """One observed patient of each arm is compared over all pairs. That is no treatment effect."""
    found = [
        {
            "name": effect.name,
            "comparator": effect.comparator,
            "better": {way: each.better for way, each in zip(WAYS, chances, strict=True)},
            "worse": {way: each.worse for way, each in zip(WAYS, chances, strict=True)},
        }
        for effect in analysis.increments
        if (chances := analysis.design.compare_patients(effect))
    ]
    return {"patients": found} if found else {}


def _patients(analysis: Analysis) -> Iterator[Block]:
    rows = []
    for at, found in enumerate(_patients_data(analysis).get("patients", ())):
        for way, row in terms.pairings(analysis, "Arm", found["name"]).items():
            better, worse = found["better"][way], found["worse"][way]
            row["Patient does better"] = blocks.probability(better, f"patients[{at}].better.{way}")
            row["The same"] = blocks.probability(1 - better - worse)
            row["Patient does worse"] = blocks.probability(worse, f"patients[{at}].worse.{way}")
            rows.append(row)
    if rows:
        caption = f"One patient of each arm against one of {analysis.settings.comparator}"
        note = (
            "These are shares of all pairs of patients. They show how much the arms overlap, "
            "not how sure the treatment effect is, nor how many patients a switch would help."
        )
        yield terms.table("patients_table", caption, rows, [note])


def _expected(analysis: Analysis, alone: bool) -> Iterator[Block]:
    """It is the result for an arm on its own, and a detail beside treatment effects."""
    shown = "mean", "sd", "lower", "upper"
    rows = [
        row | terms.entries(analysis, getattr(result, way), f"expected[{at}].{way}", *shown)
        for at, result in enumerate(analysis.design.expected_values())
        for way, row in terms.pairings(analysis, "Arm", result.name).items()
    ]
    if rows and alone == (not analysis.increments):
        caption = f"Expected {terms.utility_label(analysis)}: the mean over patients like these"
        note = "The SD is a standard error, so it leaves out the variation between patients."
        yield terms.table("expected_table", caption, rows, [note])


def _expected_data(analysis: Analysis) -> dict[str, object]:
    found = [
        {"name": result.name, "joint": result.joint, "independent": result.independent}
        for result in analysis.design.expected_values()
    ]
    return {"expected": found} if found else {}


def _has_one_trade_off(analysis: Analysis) -> bool:
    is_linear = analysis.settings.utility.is_linear
    return analysis.is_trial and is_linear and not analysis.has_several_outcomes


def _weights(analysis: Analysis) -> Iterator[Block]:
    if not _has_one_trade_off(analysis):
        return
    name = analysis.settings.utility.trade_off_name(analysis.study)
    said = [f"The {name} in use is {exact(analysis.settings.utility.trade_off)}."]
    for result in analysis.increments:
        weight = break_even_weight(result)
        arms = " and ".join(map(sentences.spoken, (result.name, result.comparator or "")))
        if weight is None:
            said.append(f"No {name} reverses the order of {arms}.")
        else:
            said.append(f"{arms} break even at {written(weight, 3)}.")
    if len(analysis.arms) > 2 and len(analysis.best) == 1:  # it may first lose to a third arm
        lowest, highest = range_of_best(analysis)
        end = "upwards" if highest == math.inf else f"to {written(highest, 3)}"
        best = sentences.spoken(analysis.best[0])
        said.append(f"{best} stays best at any {name} from {written(lowest, 3)} {end}.")
    yield blocks.Paragraph(" ".join(said))


def _weight_figure(analysis: Analysis) -> Iterator[Block]:
    if _has_one_trade_off(analysis):
        chart = partial(_weight_chart, analysis, terms.opening_result(analysis))
        yield blocks.Figure("weight_figure", chart)


def _weight_chart(analysis: Analysis, result: Result) -> Chart:
    curve, utility = weight_curve(analysis, result), analysis.settings.utility
    weights, name = list(curve), utility.trade_off_name(analysis.study)
    series = [
        blocks.Series(
            way.title(), weights, [getattr(x, way) for x in curve.values()], looks.WAYS[way]
        )
        for way in terms.ways(analysis, result.has_joint)
    ]
    series.append(blocks.Series("In use", [utility.trade_off] * 2, (0, 1), looks.GUIDE))
    axes = Axis(capitalised(name), 0, weights[-1]), Axis("Probability", 0, 1)
    alt_text = f"The probability that {sentences.exceeding(result)}, at each {name}."
    return Chart("line", f"Probability against the {name}", *axes, alt_text, series)


def _weights_data(analysis: Analysis) -> dict[str, object]:
    if not _has_one_trade_off(analysis):
        return {}
    weights = [{"name": x.name, "weight": break_even_weight(x)} for x in analysis.increments]
    return {"break_even": weights}


def _associations_data(analysis: Analysis) -> dict[str, object]:
    found = analysis.design.associations()
    return {"associations": found} if found else {}


def _associations(analysis: Analysis) -> Iterator[Block]:
    if not (found := analysis.design.associations()):
        return
    notes = [_ASSOCIATION_NOTES[found[0].measure]]
    if analysis.study.strata:
        notes.append("It is measured within the strata, which are pooled by their precision.")
    if covariates := analysis.study.covariates:
        notes.append(f"It is what is left after adjusting for {in_words(covariates)}.")
    if any(arm.estimate is None for arm in found):
        notes.append("A dash means that an outcome did not vary, or that the patients are too few.")
    caption = (
        f"The {found[0].measure} of {analysis.settings.utility.both_sides} in each arm's patients"
    )
    rows = (terms.entries(analysis, arm, f"associations[{at}]") for at, arm in enumerate(found))
    yield terms.table("associations_table", caption, rows, [" ".join(notes)])


def _unadjusted(analysis: Analysis) -> Iterator[Block]:
    if (plain := analysis.unadjusted) is None:
        return
    rows = []
    for at, pair in enumerate(zip(analysis.deciding, plain.deciding, strict=True)):
        paths = terms.path_of(analysis, pair[0]), f"unadjusted[{at}]"
        for each, result, path in zip((analysis, plain), pair, paths, strict=True):
            row: terms.Row = {"Comparison": result.title if each is analysis else ""}
            row["Analysis"] = "Adjusted" if each is analysis else "Unadjusted"
            shown = "mean", "lower", "upper", "probability"
            row |= terms.entries(analysis, result.joint, f"{path}.joint", *shown)
            if analysis.economics.is_trial:
                icer = each.economics.pairwise_icers[at]
                own = f"pairwise_icers[{at}]" if each is analysis else path
                row |= terms.entries(analysis, icer, own, "icer", if_none=icer.dominance)
            rows.append(row)
    caption = f"{capitalised(terms.increment_label(analysis))}, with and without the adjustment"
    yield terms.table("unadjusted_table", caption, rows)
    yield _baseline(analysis)


def _baseline(analysis: Analysis) -> ReportTable:
    rows: list[list[str | Number]] = []
    for name in analysis.study.covariates:
        means = [float(arm.covariates[name].mean()) for arm in analysis.study.arms]
        decimals = decimals_for(max(map(abs, means)))
        rows.append([name, *(Number(mean, decimals) for mean in means)])
    header = "Covariate", *analysis.study.arm_names
    return ReportTable("baseline_table", "The mean of each covariate", header, rows)


def without_adjustment(analysis: Analysis) -> list[str]:
    """Say for the first page what the result would be without the adjustment."""
    if (plain := analysis.unadjusted) is None:
        return []
    return [f"Without the adjustment: {plain.decision_sentence}", *icer_sentences(plain)]


def _unadjusted_data(analysis: Analysis) -> dict[str, object]:
    if (plain := analysis.unadjusted) is None:
        return {}
    found: list[dict[str, object]] = [
        {"name": x.name, "comparator": x.comparator, "joint": x.joint, "independent": x.independent}
        for x in plain.deciding
    ]
    if plain.economics.is_trial:
        pairs = zip(found, plain.economics.pairwise_icers, strict=True)
        found = [entry | {"icer": pair.icer} for entry, pair in pairs]
    return {"adjusted_for": analysis.study.covariates, "unadjusted": found}


def _plane(analysis: Analysis) -> Iterator[Block]:
    if analysis.is_trial:
        yield from trial_plane(analysis, analysis.increments, "plane_figure")


ADJUSTMENT = Section("The adjustment", Part.RESULTS, _unadjusted, _unadjusted_data)
PLANE = Section("The plane", Part.RESULTS, _plane)
SECTIONS = [
    Section(
        "The observed association",
        Part.RESULTS,
        _associations,
        _associations_data,
        terms.shows_both_ways,
    ),
    Section("The expected value", Part.RESULTS, partial(_expected, alone=True), _expected_data),
    Section("Where the arms break even", Part.RESULTS, _weights, _weights_data),
    # With a willingness to pay, the acceptability curves show the same.
    Section(
        "Other weights", Part.RESULTS, _weight_figure, shown=lambda x: not x.economics.is_trial
    ),
    Section("Single patients", Part.RESULTS, _patients, _patients_data),
    Section("Each arm's expected value", Part.APPENDIX, partial(_expected, alone=False)),
]
