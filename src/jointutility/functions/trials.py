"""The functions for trials: two arms at a time, or every arm of a block of counts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from jointutility.analysis.designs import check_size
from jointutility.analysis.results import EstimatedResult, Result
from jointutility.analysis.run import Analysis, analyse, break_even_weight, weight_curve
from jointutility.analysis.study import Basis, Study, find_arm, numbered_names
from jointutility.analysis.trial import yes_no_outcomes
from jointutility.declarations import WAYS
from jointutility.engine.conventions import LEVEL, REQUIRED, THRESHOLD, Distribution, Floats
from jointutility.engine.prediction import dirichlet_states, posterior_means
from jointutility.engine.trial import Margins
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds, tables
from jointutility.functions.kinds import column, settings_of
from jointutility.functions.ranges import MAX_DRAWS, Range
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import Entry, Row, Table
from jointutility.functions.trial_arms import (
    FOUR_CELLS,
    MARGINS,
    PatientRows,
    four_cell_arm,
    margins_arm,
    read_columns,
    study_of,
)
from jointutility.text.wording import quoted

GROUP = "Trials"
TURNING = "Turning odds ratio"
MAX_DRAWN_CELLS = 8 * MAX_DRAWS
MAX_DRAWN_WEIGHTS = 200_000_000  # draws × patients, which takes a few seconds

_FOUR_CELLS = f"a row or column of four counts: {FOUR_CELLS}."
_MARGINS = f"three counts: {MARGINS}. A fourth is the size of a different safety population."
_PATIENTS = (
    column("Usual care", "New", "Usual care", "New", "Usual care", "New", "Usual care", "New"),
    column(0.62, 0.71, 0.55, 0.80, 0.70, 0.66, 0.48, 0.77),
    column(900.0, 2100.0, 1500.0, 1800.0, 700.0, 3900.0, 2600.0, 1700.0),
)


BREAK_EVEN = "Break-even harm weight"

_EXAMPLE = [["Usual care", "New"], [55.0, 70.0], [40.0, 50.0], [10.0, 5.0], [95.0, 75.0]], 10.0, 8.0

Arms = Annotated[
    Range,
    kinds.Kind(
        "A column an arm: its name; both, benefit only, harm only, neither; then, for an arm whose "
        "four cells are blank, its patients, with the benefit, with the harm, and any different "
        "safety population."
    ),
]
OddsRatio = Annotated[
    float | None,
    kinds.number(
        "The odds ratio of benefit with harm to assume in arms that have only margins.", 0
    ),
]


@worksheet_function(GROUP, [[70.0, 50.0, 5.0, 75.0]], [[55.0, 40.0, 10.0, 95.0]], 10.0, 8.0)
def four_cell_trial(
    new: Annotated[Range, kinds.Kind(f"The new treatment's arm, as {_FOUR_CELLS}")],
    comparator: Annotated[Range, kinds.Kind(f"The comparator's arm, as {_FOUR_CELLS}")],
    weights: kinds.Weights,
    reported: kinds.Reported,
) -> Table:
    """The treatment effect, joint and independent, from the four cells of each arm of a trial.

    The effect is the difference in mean utility, new minus comparator, with Welch's t interval.
    "Patient does better" answers another question: it compares one patient of each arm.
    """
    study = Study(basis=Basis.PATIENTS, arms=(four_cell_arm(comparator), four_cell_arm(new)))
    return _effect_table(analyse(study, settings_of(weights, reported)), {})


@worksheet_function(GROUP, *_PATIENTS, 20_000.0, 1.0, "New", "Usual care")
def trial_compare(
    patients: PatientRows,
    weights: kinds.OutcomeWeights,
    new: Annotated[str, kinds.label("The name of the new treatment's arm.")],
    comparator: Annotated[str, kinds.label("The name of the comparator's arm.")],
    reported: kinds.Reported,
) -> Table:
    """The treatment effect, joint and independent, from a trial's patients, one to a row.

    Yes/no outcomes give the same result as their counts do in FOUR_CELL_TRIAL. For any others,
    such as costs and QALYs, the joint column is Welch's t test on each patient's net utility.
    """
    study = patients.study(weights)
    new, comparator = (study.arm_names[find_arm(study.arm_names, x)] for x in (new, comparator))
    if new == comparator:
        raise InputError(f"new and comparator are both {quoted(new)}. Name two different arms.")
    settings = settings_of(weights, reported, comparator=comparator)
    others = sum(len(each.benefit) for each in study.arms if each.name not in (new, comparator))
    return _effect_table(analyse(study, settings, only=new), {"Patients in other arms": others})


@worksheet_function(GROUP, [[200.0, 120.0, 75.0]], [[200.0, 95.0, 65.0]], 10.0, 8.0)
def trial_bounds(
    new: Annotated[Range, kinds.Kind(f"The new treatment's arm, as {_MARGINS}")],
    comparator: Annotated[Range, kinds.Kind(f"The comparator's arm, as {_MARGINS}")],
    weights: kinds.Weights,
    threshold: kinds.Threshold = THRESHOLD,
    required: kinds.Required = REQUIRED,
    odds_ratio: Annotated[
        float | None,
        kinds.number(
            "An odds ratio of benefit with harm to assume in both arms. It adds a column.", 0
        ),
    ] = None,
) -> Table:
    """The range of the treatment effect when a paper does not say who had both outcomes.

    Lowest and Highest are each row's extremes over every table with these margins. The turning
    odds ratio, taken as the same in both arms, is where the conclusion changes: #N/A if nowhere.
    """
    study = Study(basis=Basis.MARGINS, margins=(margins_arm(comparator), margins_arm(new)))
    settings = settings_of(weights, threshold=threshold, required=required, odds_ratio=odds_ratio)
    (result,) = analyse(study, settings).increments
    assert result.sensitivity
    assumed = [result.model] if result.has_joint else []
    measures: dict[str, Callable[[Distribution], float]] = {
        "Mean": lambda effect: effect.mean,
        "Variance": lambda effect: effect.variance,
        "SD": lambda effect: math.sqrt(effect.variance),
        "Probability": lambda effect: effect.probability(threshold),
        "Probability below": lambda effect: effect.probability_below(threshold),
    }
    rows: list[Row] = []
    for label, measure in measures.items():
        values = [measure(effect) for effect in result.alternatives]
        independent = measure(result.model.independent)
        rows.append((label, min(values), independent, max(values), *map(measure, assumed)))
    header = ("Measure", "Lowest", "Independent", "Highest", *("Assumed" for _ in assumed))
    stated: dict[str, Entry] = {TURNING: result.sensitivity.tipping, "Direction": tables.INCREMENT}
    rows += tables.side_by_side(
        [stated | tables.setting_entries(settings, "required")] * len(header[1:])
    )
    return Table(header, rows)


@worksheet_function(GROUP, *_PATIENTS, 4.0, 1.0)
def trial_draws(patients: PatientRows, draws: kinds.HowManyDraws, seed: kinds.Seed) -> Table:
    """Paired posterior draws of each arm's mean outcomes, from a trial's patients.

    The left columns are the benefits and the right columns the harms, arm by arm, as
    DECISION_COMPARE and DECISION_CURVE take them. No two arms share noise.
    """
    study = patients.study()
    sides = {"Benefit": len(study.benefit_names), "Harm": len(study.harm_names)}
    is_yes_no = yes_no_outcomes(study)
    states = {}
    for each in study.arms:
        check_size(each.name, None, len(each.benefit))
        states[each.name] = dirichlet_states(each.outcomes, is_yes_no)
    _limit_draws(draws, [parameters for _, parameters in states.values()], len(is_yes_no))
    means = [posterior_means(name, *states[name], draws, seed) for name in states]
    benefits, harms = zip(*(np.hsplit(own, [sides["Benefit"]]) for own in means), strict=True)
    header = tuple(
        f"{outcome}: {name}"
        for side, width in sides.items()
        for name in states
        for outcome in numbered_names(side, width)
    )
    return Table(header, np.hstack(benefits + harms))


def _limit_draws(draws: int, parameters: Sequence[Floats], outcomes: int) -> None:
    work = sum(map(len, parameters)) * (1 + outcomes // 16)
    most = min(MAX_DRAWN_WEIGHTS // work, MAX_DRAWN_CELLS // (len(parameters) * outcomes))
    if draws > most:
        raise InputError(
            f"For so many patients, arms and outcomes the limit is {most:,} draws. Ask for fewer, "
            "or use TRIAL_COMPARE, which needs none.",
            NUM,
        )


def _effect_table(analysis: Analysis, further: dict[str, Entry]) -> Table:
    (result,), trial, settings = analysis.increments, analysis.design, analysis.settings
    patients = trial.compare_patients(result)
    assert isinstance(result, EstimatedResult) and result.joint and patients
    columns = result.model, result.model.independent
    joint, apart = patients
    sizes = {arm.name: float(arm.n or 0) for arm in analysis.arms}
    results: list[Row] = [
        *tables.summary_rows([result.joint, result.independent]),
        ("Probability below", *(each.probability_below(settings.threshold) for each in columns)),
        ("Patient does better", joint.better, apart.better),
        ("Patient does worse", joint.worse, apart.worse),
        ("Error bound of the patient rows", joint.error, apart.error),
        *tables.moment_rows([each.moments for each in columns], are_increments=True),
        ("Direction", tables.INCREMENT, tables.INCREMENT),
        ("Posterior", *(f"t on {each.freedom:,.1f} df" for each in columns)),
    ]
    stated: dict[str, Entry] = {"Patients in new": sizes[result.name]}
    stated["Patients in comparator"] = sizes[result.comparator or ""]
    return tables.comparison(results, stated | further | tables.setting_entries(settings))


@worksheet_function(GROUP, *_EXAMPLE)
def trial_verdict_table(
    arms: Arms,
    weights: kinds.Weights,
    rule: kinds.Rule,
    comparator: kinds.Comparator = None,
    odds_ratio: OddsRatio = None,
    units: Annotated[str | None, kinds.label("The unit of net utility, for the sentences.")] = None,
) -> Table:
    """The verdict on a trial, from each arm's four cells or from the margins that a paper prints.

    The headline is the rows Decision and Dependence together. From margins, the status is "not
    known" where some table with those margins gives another conclusion.
    """
    settings = settings_of(weights, rule, comparator=comparator, odds_ratio=odds_ratio, units=units)
    analysis = analyse(study_of(read_columns(arms)), settings)
    entries = {"Status": analysis.status.value, "Headline": analysis.headline}
    entries["Decision"] = analysis.decision_sentence
    entries["Dependence"] = analysis.dependence(quotes_evpi=False)
    return Table(("Item", "Value"), list(entries.items()))


@worksheet_function(GROUP, *_EXAMPLE)
def trial_effects(
    arms: Arms,
    weights: kinds.Weights,
    rule: kinds.Rule,
    comparator: kinds.Comparator = None,
    odds_ratio: OddsRatio = None,
    level: kinds.Level = LEVEL,
) -> Table:
    """Every arm of a trial against the comparator, from four cells or from margins.

    It has a column for each column of arms. Joint results are "not known" for margins with no
    odds ratio. The Lowest and Highest rows give the range that the margins alone allow.
    """
    columns = read_columns(arms)
    settings = settings_of(weights, rule, comparator=comparator, odds_ratio=odds_ratio, level=level)
    settings = replace(settings, target="expected")
    analysis = analyse(study_of(columns), settings)
    stated = list(filter(None, columns))
    margins_only = tuple(replace(arm, with_both=None) for arm in stated)
    published = analyse(Study(basis=Basis.MARGINS, margins=margins_only), settings)
    entries = {arm.name: _of_arm(analysis, at, arm) for at, arm in enumerate(stated)}
    for result, of_margins in zip(analysis.increments, published.increments, strict=True):
        ranged = result if result.alternatives else of_margins
        entries[result.name] |= _of_effect(analysis, result) | _of_margins(ranged)
    labels = entries[analysis.increments[0].name]
    rows = [
        (label, *(entries[arm.name].get(label, "") if arm else "" for arm in columns))
        for label in labels
    ]
    return Table(("Measure", *(arm.name if arm else "" for arm in columns)), rows)


@worksheet_function(GROUP, *_EXAMPLE, "New")
def trial_curve(
    arms: Arms,
    weights: kinds.Weights,
    new: Annotated[str, kinds.label("The name of the arm to set against the comparator.")],
    threshold: kinds.Threshold = THRESHOLD,
    comparator: kinds.Comparator = None,
    odds_ratio: OddsRatio = None,
) -> Table:
    """The probability that a treatment effect exceeds the threshold, at 21 weights of the harm.

    The weights run from 0 to at least twice w_harm, and past the break-even where that is near.
    """
    settings = settings_of(weights, threshold=threshold, comparator=comparator)
    settings = replace(settings, odds_ratio=odds_ratio)
    analysis = analyse(study_of(read_columns(arms)), settings, only=new)
    if not analysis.increments:
        raise InputError(f"new is {quoted(new)}, which is the comparator. Name another arm.")
    curve = weight_curve(analysis, analysis.increments[0])
    rows = [(weight, chance.joint, chance.independent) for weight, chance in curve.items()]
    return Table(("Harm weight", "Joint", "Independent"), rows)


def _of_arm(analysis: Analysis, at: int, arm: Margins) -> dict[str, Entry]:
    assert analysis.choice, "a trial has at least two arms"
    chosen = analysis.choice.arms[at]
    return {
        "Patients": arm.patients,
        "Share with the benefit": arm.shares[0],
        "Share with the harm": arm.shares[1],
        "Expected utility": chosen.mean,
        "P(best), joint": tables.NOT_KNOWN if chosen.p_best.joint is None else chosen.p_best.joint,
        "P(best), independent": chosen.p_best.independent,
        "Status": "comparator",  # until its increment says otherwise
    }


def _of_effect(analysis: Analysis, result: Result) -> dict[str, Entry]:
    entries = {"Status": result.verdict.status.value} | tables.summary_entries(result)
    patients = analysis.design.compare_patients(result) or (None, None)
    for outcome in ("better", "worse"):
        for side, chances in zip(WAYS, patients, strict=True):
            entries[f"Patient does {outcome}, {side}"] = getattr(chances, outcome, tables.NOT_KNOWN)
    return entries | {BREAK_EVEN: break_even_weight(result)}


def _of_margins(result: Result) -> dict[str, Entry]:
    assert result.extremes and result.sensitivity
    sd, probability = result.extremes.sd, result.extremes.probability
    return {
        "Lowest SD": sd.lowest,
        "Highest SD": sd.highest,
        "Lowest probability": probability.lowest,
        "Highest probability": probability.highest,
        TURNING: result.sensitivity.tipping,
    }
