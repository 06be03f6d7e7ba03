"""Expected utility, a future group and a future patient, side by side."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from jointutility.analysis import sentences
from jointutility.analysis.prediction import (
    SDS,
    WITHIN_WORDS,
    ThreeWays,
    assumed_association,
    given,
)
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Basis
from jointutility.analysis.verdict import BothWays
from jointutility.content import looks, terms
from jointutility.content.blocks import (
    Block,
    Chart,
    Figure,
    Number,
    Paragraph,
    Part,
    ReportTable,
    Section,
)
from jointutility.content.figures import Whisker, interval_chart
from jointutility.engine.conventions import centre, expectation
from jointutility.engine.predictive import SIMULATIONS, Dependence
from jointutility.text.wording import capitalised, decimals_for, exact, in_words, percent

_LOOKS = dict(zip(Dependence, (looks.JOINT, looks.CONDITIONAL, looks.INDEPENDENT), strict=True))
_MEASURES = "mean", "sd", "lower", "upper", "probability"
_EXPECTED = math.inf  # patients, whose mean utility is the expected one
_NOTABLE_TIE = 0.01  # a probability, which a reader would otherwise count against the arm
_WAYS_NOTE = (
    "Joint keeps all the dependence. Conditionally independent keeps that between the draws, and "
    "has none within a patient. Independent has neither."
)


def entries(analysis: Analysis, result: Result) -> dict[str, object]:
    """Return what an arm or an increment gains in the JSON."""
    if (found := analysis.predictions.get(result)) is None:
        return {}
    groups = [
        {"patients": size, **{way.value: summary for way, summary in ways.items()}}
        | {"joint_probability_below": found.below[size]}
        for size, ways in found.groups.items()
    ]
    expected = {way.value: summary for way, summary in found.expected.items()}
    parts = {way.value: spread._asdict() for way, spread in found.spreads.items()}
    return {"predictions": groups, "expected_utility": expected, "variance_parts": parts}


def _questions(analysis: Analysis, result: Result) -> dict[float, tuple[ThreeWays, str]]:
    """Return the results and their JSON paths by the number of patients, from most to fewest."""
    found, path = analysis.predictions[result], terms.path_of(analysis, result)
    questions = {_EXPECTED: (found.expected, f"{path}.expected_utility")}
    for at, (size, ways) in enumerate(found.groups.items()):
        questions[size] = ways, f"{path}.predictions[{at}]"
    return dict(sorted(questions.items(), reverse=True))


def _name(size: float) -> str:
    if size == _EXPECTED:
        return "Expected utility"
    return "One patient" if size == 1 else f"The mean of {size:,} patients"


def _ways(analysis: Analysis) -> list[Dependence]:
    return list(Dependence) if terms.shows_both_ways(analysis) else [Dependence.JOINT]


def opening(analysis: Analysis) -> str:
    """Say for the first page what a future group and a future patient can expect."""
    result, said = terms.opening_result(analysis), []
    decimals = max(0, terms.utility_decimals(analysis) - 1)
    for size, (ways, _) in _questions(analysis, result).items():
        if size == _EXPECTED:
            continue
        summary = ways[Dependence.JOINT]
        who = "one future patient" if size == 1 else f"the mean of {size:,} future patients"
        event = f"{analysis.settings.utility.name} is above {exact(analysis.settings.threshold)}"
        if result.comparator:
            who, event = f"{who} on each arm", sentences.exceeding(result)
        elif len(analysis.arms) > 1:
            who += f" on {sentences.spoken(result.name)}"
        mean, sd = (Number(figure, decimals) for figure in (summary.mean, summary.sd))
        said.append(
            f"For {who}, the probability that {event} is {percent(summary.probability)} (mean "
            f"{mean}, SD {sd})."
        )
        below = analysis.predictions[result].below[int(size)]
        if (tied := 1 - summary.probability - below) >= _NOTABLE_TIE:
            said.append(f"That of a tie is {percent(tied)}, and of the opposite {percent(below)}.")
    if analysis.settings.utility.is_linear:  # or else the headline has said it
        said += assumed_association(analysis.settings)
    return " ".join(said)


def figure(analysis: Analysis) -> Figure:
    return Figure("prediction_figure", partial(_spreads, analysis, terms.opening_result(analysis)))


def _spreads(analysis: Analysis, result: Result) -> Chart:
    rows = {
        _name(size): [
            Whisker(way.label, _LOOKS[way], ways[way].mean, ways[way].lower, ways[way].upper)
            for way in _ways(analysis)
        ]
        for size, (ways, _) in _questions(analysis, result).items()
    }
    axis = _measured(analysis, result)
    alt_text = (
        f"The mean and the central {terms.level_label(analysis)} interval for each question: "
        f"{terms.title_of(analysis, result)}. The fewer the patients, the wider the spread."
    )
    return interval_chart("Three questions", axis, alt_text, rows, analysis.settings.threshold)


def _measured(analysis: Analysis, result: Result) -> str:
    label = terms.utility_label(analysis)
    return f"Difference in {label}" if result.comparator else capitalised(label)


def prediction_table(analysis: Analysis, result: Result, key: str) -> ReportTable:
    measures, rows = _MEASURES if result in analysis.deciding else _MEASURES[:-1], []
    for size, (ways, path) in _questions(analysis, result).items():
        for way in _ways(analysis):
            row: terms.Row = {"For": _name(size) if way is Dependence.JOINT else ""}
            if terms.shows_both_ways(analysis):
                row["Dependence"] = way.label
            rows.append(row | terms.entries(analysis, ways[way], f"{path}.{way}", *measures))
    caption = f"{_measured(analysis, result)}: {terms.title_of(analysis, result)}"
    is_first = result is terms.opening_result(analysis) and terms.shows_both_ways(analysis)
    return terms.table(key, caption, rows, [_WAYS_NOTE] if is_first else [])


def _meanings(analysis: Analysis) -> str:
    said = [
        "Expected utility asks how good a treatment is on average, and is uncertain only because "
        "the parameters are. It is the one to choose a treatment by."
    ]
    if analysis.study.basis is not Basis.DRAWS:
        said.append(
            "Here it comes from the posterior of the counts, which allows for outcomes that none "
            "of these patients had, so it differs from the observed mean."
        )
    if max(analysis.settings.predict) > 1:
        said.append("A group's mean asks what a future trial or clinic of that size would see.")
    if 1 in analysis.settings.predict:
        said.append("One patient asks what may happen to the next person treated.")
    if analysis.increments:
        said.append(
            "A difference is between separate patients on the two arms, so it does not say how "
            "many would gain by switching. A tie is not counted as above the threshold."
        )
    return " ".join(said)


def _parts(analysis: Analysis, result: Result) -> Iterator[Block]:
    """Split the gap between the independent and the joint variance by where it arises."""
    questions = _questions(analysis, result)
    rows: list[list[str | Number]] = []
    variances = [ways[Dependence.INDEPENDENT].variance for ways, _ in questions.values()]
    decimals = decimals_for(min(filter(None, variances), default=0))
    for size, (ways, path) in questions.items():
        joint, conditional, apart = (
            Number(ways[way].variance, decimals, f"{path}.{way}.variance") for way in Dependence
        )
        rows.append([_name(size), apart, conditional.minus(apart), joint.minus(conditional), joint])
    added = "Added between draws", "Added within a patient"
    header = "For", "Independent variance", *added, "Joint variance"
    caption = f"Where the dependence lies: {terms.title_of(analysis, result)}"
    key = terms.numbered_key(analysis, result, "dependence_parts", "table")
    yield ReportTable(key, caption, header, rows)
    gaps = " ".join(filter(None, (_gap(size, ways) for size, (ways, _) in questions.items())))
    yield Paragraph(gaps or "Ignoring dependence would change none of these SDs by as much as 1%.")


def _gap(size: float, ways: ThreeWays) -> str:
    joint, conditional, apart = (ways[way] for way in Dependence)
    sd, opening = BothWays(joint.sd, apart.sd), f"For {_name(size).lower()}, ignoring dependence"
    if abs(sd.ratio - 1) < 0.01:
        return ""
    said = f"{opening} would {sentences.misstatement('SD', sd)}"
    within = (joint.variance - conditional.variance) / (joint.variance - apart.variance)
    if not 0 <= within <= 1:
        larger = "within a patient" if within > 1 else "between the draws"
        return f"{said}, through the dependence {larger}, which the other kind partly offsets."
    if size == _EXPECTED and not within:
        return f"{said}."
    return f"{said}: {within:.0%} of that arises within a patient, and the rest between the draws."


def _predicted(analysis: Analysis, results: Sequence[Result]) -> list[Result]:
    """Return those that have predictions, with the opening result first."""
    found = [result for result in results if result in analysis.predictions]
    return sorted(found, key=lambda result: result is not terms.opening_result(analysis))


def _results(analysis: Analysis) -> Iterator[Block]:
    if analysis.settings.predict:
        yield Paragraph(_meanings(analysis))
    for result in _predicted(analysis, analysis.deciding):
        key = terms.numbered_key(analysis, result, "prediction", "table")
        yield prediction_table(analysis, result, key)
        if terms.shows_both_ways(analysis):
            yield from _parts(analysis, result)


def _each_arm(analysis: Analysis) -> Iterator[Block]:
    for at, arm in enumerate(_predicted(analysis, analysis.arms) if analysis.increments else (), 1):
        yield prediction_table(analysis, arm, f"arm_{at}_prediction_table")
    if analysis.settings.predict:
        yield _margins(analysis)


def _margins(analysis: Analysis) -> ReportTable:
    """The method's check that joining the outcomes has left each of them as it was."""
    rows: list[list[str | Number]] = []
    for arm, data in zip(analysis.arms, analysis.study.arms, strict=True):
        patients = analysis.predictions[arm].patients
        weights = data.probabilities if analysis.study.basis is Basis.DRAWS else None
        for at, label in enumerate(terms.outcome_labels(analysis)):
            own = expectation(data.outcomes[at], data.probabilities)
            mean, deviations = centre(patients.margins[at], weights)
            sd = math.sqrt(expectation(deviations**2 + patients.variances[at], weights))
            figures = (Number(x, decimals_for(sd or abs(mean))) for x in (own, mean, sd))
            rows.append(["" if at else arm.name, label, *figures])
    of_data = "Mean of the draws" if analysis.study.basis is Basis.DRAWS else "Share observed"
    header = "Arm", "Outcome", of_data, "Predicted mean", "Predicted SD of a patient"
    return ReportTable("margins_table", "The predicted margins, beside the data", header, rows)


def _methods(analysis: Analysis) -> Iterator[Block]:
    if not (settings := analysis.settings).predict:
        return
    names = given(analysis.study, settings)
    if analysis.study.basis is Basis.DRAWS:
        kinds = [
            f"{label} is {'normal' if sd in names else 'yes or no'}"
            for label, sd in zip(terms.outcome_labels(analysis), SDS, strict=True)
        ]
        said = [f"Each draw gives the distribution of a patient, in whom {in_words(kinds)}."]
    else:
        said = [
            "Each arm's counts gave a Dirichlet posterior, with half a patient added to each of "
            "the four cells. So a predicted mean differs from the observed one."
        ]
    for name in names:
        value = getattr(settings, name)
        source = "read from each draw" if value is None else f"assumed to be {exact(value)}"
        said.append(f"The {WITHIN_WORDS[name]} among patients was {source}.")
    said.append(
        "Means and variances are exact, as is all else for one patient with yes/no outcomes. "
        f"Other intervals and probabilities come from {SIMULATIONS:,} simulations with a fixed "
        "seed, so a probability is within 0.005."
    )
    yield Paragraph(" ".join(said))


SECTIONS = [
    Section("A future patient or group", Part.RESULTS, _results),
    Section("Methods for the prediction", Part.METHODS, _methods),
    Section("Each arm's prediction", Part.APPENDIX, _each_arm),
]
