"""The verdict in words: the decision, what dependence does to it, then how sure that is.

Saved templates show the first sentence of `paragraph`, and search it for "evidence of
independence", which must keep its meaning.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial

from jointutility.analysis.results import Choice, Result
from jointutility.analysis.settings import Settings, Target
from jointutility.analysis.study import ONLY_ARM, Basis
from jointutility.analysis.verdict import PRACTICALLY_THE_SAME, BothWays, Conclusion, Status, meets
from jointutility.engine.conventions import FEW_DRAWS
from jointutility.text.wording import (
    capitalised,
    counted,
    decimals_for,
    exact,
    in_words,
    percent,
    with_units,
    written,
)

PROBABLY, VERY_PROBABLY = 0.6, 0.95
FOR_WHOM: dict[Target, str] = {"patient": "for one patient, ", "group": "for a future group, "}
AMONG_OBSERVED = "among these patients, "
EVPI_NEEDS = "arms to choose between, and a target of expected values"
_LONGEST_LIST = 50  # characters, so that a sentence can be read and fits a cell


def decision(result: Result) -> str:
    settings, verdict = result.settings, result.verdict
    least, chance = _chance(result)
    arms = _compared(result)
    if arms is None:
        mean = with_units(written(_mean_as_known(result)), settings.units)
        return capitalised(
            f"{_conditions(result)}the mean {settings.utility.name} is {mean}, and the probability "
            f"that it is {_side(result)} is {chance}."
        )
    likelier, other = reversed(arms) if verdict.leans_worse else arms
    best = arms[0] if result.model.mean > 0 else arms[1]
    higher = f"{best} has the higher expected {settings.utility.name}"
    if not result.model.mean:
        higher = f"{arms[0]} and {arms[1]} have the same expected {settings.utility.name}"
    if settings.threshold or best != likelier or least < PROBABLY:
        is_usually_worse = best != likelier and least > 0.5 and result.model.mean
        link = "although" if is_usually_worse and not settings.threshold else "and"
        said = f"{higher}, {link} the probability that {event(result)} is {chance}."
        return _opening(result, said)
    probably = "very probably" if least >= VERY_PROBABLY else "probably"
    return _opening(result, f"{likelier} is {probably} better than {other} ({chance}).")


def best_arm(best: Sequence[str], settings: Settings) -> str:
    arms, verb = in_words(list(map(spoken, best))), "has" if len(best) == 1 else "share"
    return f"{arms} {verb} the highest expected {settings.utility.name}."


def best_of_several(best: Sequence[str], choice: Choice | None, settings: Settings) -> str:
    chances = {arm.name: arm.p_best.joint for arm in choice.arms} if choice else {}
    chance = chances.get(best[0])
    if chance is None or len(best) > 1 or _assumes_odds_ratio(settings):
        return best_arm(best, settings)
    arm, shown = spoken(best[0]), percent(chance)
    if chance < 0.5:
        return f"{arm} is best on average, but only {shown} likely to be best."
    return f"{arm} is best ({shown} probable)."


def _assumes_odds_ratio(settings: Settings) -> bool:
    return settings.odds_ratio is not None and not settings.predict


def at_price(weight: float, settings: Settings, *, in_full: bool = True) -> str:
    return f"At {with_units(exact(weight), settings.units)}{' a QALY' if in_full else ''},"


def with_price(sentence: str, arms: Sequence[str], settings: Settings) -> str:
    """Open a sentence with the value of a QALY. An arm's name keeps its own letter case."""
    if not sentence.startswith(tuple(map(spoken, arms))):
        sentence = sentence[0].lower() + sentence[1:]
    return f"{at_price(settings.wtp[0], settings)} {sentence}"


def other_choice(chosen: str, best: Sequence[str]) -> str:
    return (
        "Ignoring dependence changes the conclusion: it would move the means, and choose "
        f"{spoken(chosen)} in place of {in_words(list(map(spoken, best)))}."
    )


def dependence(result: Result, *, after_decision: bool = True, quotes_evpi: bool = False) -> str:
    verdict, required = result.verdict, result.settings.required
    is_in_question = verdict.status in (Status.NOT_KNOWN, Status.HARDLY_MATTERS)
    if result.basis is Basis.EFFECTS and is_in_question:
        return survival(result, after_decision=after_decision)
    if not result.has_joint:
        return _dependence_from_margins(result)
    moved = _probability_moved(result, after_decision)
    misstatements = _misstatements(result, quotes_evpi)
    match verdict.status:
        case Status.CHANGES_CONCLUSION if verdict.reverses_choice:
            new, comparator = _compared(result) or ("", "")
            chosen = comparator if result.model.mean > 0 else new
            doubt = " That could be chance." if verdict.could_be_chance else ""
            return (
                f"Ignoring dependence changes the conclusion: it would {misstatements[0]}, and so "
                f"choose {chosen}.{doubt}{_chance_association([result])}"
            )
        case Status.CHANGES_CONCLUSION:
            standing = "meets" if meets(verdict.probability.independent, required) else "is below"
            return (
                f"Ignoring dependence changes the conclusion: it would {moved}, which {standing} "
                f"the required {_required(result)}.{_chance_association([result])}"
            )
        case Status.TOO_CLOSE:
            gap = abs(verdict.probability.joint - verdict.probability.independent)
            effects = [moved] if gap >= PRACTICALLY_THE_SAME else []
            more = f"more {result.basis.words.rows} would tell"
            doubt = f"Only {more} if that matters for the required {_required(result)}"
            if verdict.could_be_chance:
                doubt = f"That could be chance, and only {more}"
            return f"Ignoring dependence would {in_words(effects + misstatements)}. {doubt}."
        case Status.CHANGES_UNCERTAINTY:
            effects = [moved] if verdict.probability_misstated else []
            effects += misstatements
            what = "the result" if verdict.misstated_mean else "the uncertainty"
            said = f"Ignoring dependence changes {what}: it would {in_words(effects)}."
            return said + _chance_association([result])
        case Status.NOT_KNOWN if result.alternatives:
            return f"The effect of dependence is not known: {margins_allow(result)}."
        case Status.HARDLY_MATTERS if result.alternatives:
            return f"Dependence hardly matters to the conclusion: {margins_allow(result)}."
        case Status.NOT_KNOWN:
            return f"The effect of dependence is not known: {_why_not_known(result)}."
        case Status.HARDLY_MATTERS:
            return _hardly_matters(result)


def dependence_of_several(results: Sequence[Result], evpi: BothWays[float] | None) -> str:
    """Give what is definite, then what is doubtful. `evpi` is the decision's, if misstated."""
    having = {status: [x for x in results if x.verdict.status is status] for status in Status}
    changed, in_doubt = having[Status.CHANGES_CONCLUSION], having[Status.TOO_CLOSE]
    shown = [result for result in results if not result.verdict.could_be_chance]
    misstated = [x for x in shown if x.verdict.misstated_sd or x.verdict.misstated_evpi]
    moved = [result for result in shown if result.verdict.misstated_mean]
    which, more = partial(_which, results), f"only more {results[0].basis.words.rows} would tell if"

    said: dict[str, Sequence[Result]] = {}  # each sentence, and the results that it is about
    if changed:
        said[f"ignoring dependence changes the conclusion for {which(changed)}."] = changed
    elif moved:
        said[f"ignoring dependence would move the mean for {which(moved)}."] = moved
    if evpi:
        subject = "it" if said else "ignoring dependence"
        said[f"{subject} would {misstatement('EVPI', evpi)}."] = results
    elif misstated and not said:
        said[f"ignoring dependence changes the uncertainty for {which(misstated)}."] = misstated
    if close := [result for result in in_doubt if result in shown]:
        subject = "it" if said else "ignoring dependence"
        said[f"{more} {subject} changes the conclusion for {which(close)}."] = close
    if said:
        caveat = _chance_association(changed or having[Status.CHANGES_UNCERTAINTY])
        return _with_assumption(said) + caveat

    if in_doubt:
        return f"{capitalised(more)} dependence matters for {which(in_doubt)}."
    if results[0].basis is Basis.EFFECTS:
        if unknown := having[Status.NOT_KNOWN]:
            return (
                f"Dependence between the outcomes could change the conclusion for {which(unknown)}."
            )
        return "No dependence between the outcomes could change a conclusion."
    if unknown := having[Status.NOT_KNOWN]:
        why = _why_not_known(unknown[0])
        return f"The effect of dependence is not known for {which(unknown)}: {why}."
    if any(result.alternatives for result in results):
        others = next(x.basis.words.alternative for x in results if x.alternatives)
        return f"Dependence hardly matters: no {others} changes a conclusion."
    return _hardly_matters(results[0])


def _why_not_known(result: Result) -> str:
    if result.settings.utility.is_linear:
        return result.basis.words.why_not_known
    return "the rows show no correlation, and a formula has no bounds over other pairings"


def _with_assumption(findings: Mapping[str, Sequence[Result]]) -> str:
    """Name an assumed odds ratio once, in the first sentence that rests on it."""
    said, is_named = [], False
    for sentence, results in findings.items():
        assumed = [result for result in results if result.alternatives and not is_named]
        said.append(capitalised(_for_whom(assumed[0]) + sentence if assumed else sentence))
        is_named = is_named or bool(assumed)
    return " ".join(said)


def all_independent(results: Sequence[Result]) -> str:
    """Harms can go together, and so can benefits, which the verdict does not look at."""
    if changed := [result for result in results if result.all_independent.changes_conclusion]:
        concerned = changed[0]
        chance = percent(concerned.all_independent.probability or 0, concerned.settings.required)
        effect = f"change the conclusion: the probability that {event(concerned)} would be {chance}"
    elif misstated := [result for result in results if result.all_independent.sd.misstated]:
        concerned = misstated[0]
        effect = misstatement("SD", concerned.all_independent.sd)
    else:
        return ""
    opening = f"For {_which(results, [concerned])}, taking" if len(results) > 1 else "Taking"
    return f"{opening} every outcome as independent of every other would {effect}."


def _which(results: Sequence[Result], concerned: Sequence[Result]) -> str:
    """Name some of the results or, if that would be long, count them."""
    names = in_words([" against ".join(_named(result)) for result in concerned])
    if len(concerned) == 1 or len(names) <= _LONGEST_LIST:
        return names
    kind = "comparisons" if results[0].comparator else "arms"
    if len(concerned) == len(results):
        return f"both {kind}" if len(results) == 2 else f"all {len(results)} {kind}"
    return f"{len(concerned)} of the {len(results)} {kind}"


def _chance_association(findings: Sequence[Result]) -> str:
    """A trial's two analyses do differ, but another trial's patients might not make them."""
    by_chance = findings and all(result.has_chance_association for result in findings)
    return " The association behind that could be chance." if by_chance else ""


def _chance(result: Result) -> tuple[float, str]:
    """Return the probability of the likelier side, and its words. Margins give only a range."""
    if not result.has_joint and result.basis is Basis.MARGINS:
        return result.likelier_range[0], _range_allowed(result)
    probability = result.verdict.probability.joint
    return probability, percent(probability, result.settings.required)


def _range_allowed(result: Result) -> str:
    ends = [percent(end, result.settings.required) for end in result.likelier_range]
    return ends[0] if ends[0].startswith("over") else " to ".join(dict.fromkeys(ends))


def _turning(result: Result, subject: str = "the conclusion") -> str:
    if result.sensitivity is None or result.sensitivity.tipping is None:
        return ""
    return f", and {subject} turns at an odds ratio of {written(result.sensitivity.tipping, 2)}"


def margins_allow(result: Result) -> str:
    """Give the range of the probability that the decision's sentence is about."""
    return f"the margins allow {_range_allowed(result)}{_turning(result)}"


def survival(result: Result, *, after_decision: bool = True) -> str:
    """Say whether an effects table's conclusion holds however its outcomes are correlated."""
    what = "that" if after_decision else f"the probability that {event(result, in_full=True)}"
    span = _range_allowed(result)
    span = f"anything from {span}" if " to " in span else span
    conclusions = result.conclusions_possible
    if len(conclusions) > 1:
        return (
            f"Dependence between the outcomes could make {what} {span}, so it could change the "
            f"conclusion, which requires {_required(result)}."
        )
    outcome = "the conclusion survives"
    if conclusions == {Conclusion.INCONCLUSIVE}:
        outcome = f"it cannot reach the required {_required(result)}"
    return f"Whatever the dependence between the outcomes, {what} is {span}, so {outcome}."


def _dependence_from_margins(result: Result) -> str:
    if result.verdict.status is Status.NOT_KNOWN:
        why = f"{result.basis.words.why_not_known}{_turning(result, 'it')}"
        return f"The effect of dependence is not known: {why}."
    if result.verdict.status is Status.HARDLY_MATTERS:
        return "Dependence hardly matters to the conclusion, which holds whoever had both outcomes."
    independent = percent(result.verdict.probability.independent, result.settings.required)
    return (
        f"Ignoring dependence changes the conclusion: it would give {independent}, where "
        f"{_required(result)} is required."
    )


def probability_of_event(result: Result) -> str:
    said = f"The probability that {event(result, in_full=True)} is {_chance(result)[1]}"
    is_assumed = result.basis is Basis.MARGINS and result.has_joint
    return f"{said}; {margins_allow(result)}." if is_assumed else f"{said}."


def treatment_effect(result: Result, decimals: int) -> str:
    """Give its size, from the side of the arm that is new."""
    settings, summary = result.settings, result.joint or result.independent
    new, comparator = _named(result)
    if not summary.mean and not summary.sd:
        return f"{new} and {comparator} do not differ."
    ends, side = (summary.lower, summary.upper), "better"
    if summary.mean < 0:
        ends, side = (-summary.upper, -summary.lower), "worse"
    size, lower, upper = (f"{x:z,.{decimals}f}" for x in (abs(summary.mean), *ends))
    outcomes = "the outcomes" if result.basis is Basis.EFFECTS else "benefit and harm"
    assumed = "" if result.has_joint else f", if {outcomes} are independent"
    return (
        f"{new} is estimated to be {side} than {comparator} by "
        f"{with_units(size, settings.units)} ({exact(100 * settings.level)}% interval {lower} to "
        f"{upper}{assumed})."
    )


def details(result: Result) -> dict[str, str]:
    """Return sentences by topic, always the same ones. One with nothing to say is empty."""
    return {
        "Uncertainty": _uncertainty(result),
        "Evidence": _evidence(result),
        "Other pairings": _other_pairings(result),
        "Precision": _precision(result),
        "Scope": _scope(result),
    }


def paragraph(result: Result) -> str:
    """Give the whole verdict, opening on what dependence does."""
    opening = dependence(result, after_decision=False)
    return " ".join(filter(None, [opening, decision(result), *details(result).values()]))


def event(result: Result, *, in_full: bool = False) -> str:
    """Name the event whose probability is judged. `in_full` names every arm concerned."""
    arms = _compared(result)
    if arms is None:
        whose = f"{result.name}'s " if in_full and result.name != ONLY_ARM else ""
        return f"{whose}{result.settings.utility.name} is {_side(result)}"
    if result.settings.threshold:
        return f"the gain from {arms[0]} over {arms[1]} is {_side(result)}"
    likelier, other = reversed(arms) if result.verdict.leans_worse else arms
    return f"{likelier} is better than {other}" if in_full else f"{likelier} is better"


def exceeding(result: Result) -> str:
    """Say that an increment is above the threshold, whichever side is the likelier."""
    new, comparator = _named(result)
    if threshold := result.settings.threshold:
        return f"the gain from {new} over {comparator} is above {exact(threshold)}"
    return f"{new} is better than {comparator}"


def spoken(arm: str) -> str:
    """Name an arm in a sentence, where a bare number would read as a result."""
    return f"Arm {arm}" if re.fullmatch(r"[\d.,]+", arm) else arm


def _mean_as_known(result: Result) -> float:
    """The mean of draws is known to no more digits than their SD."""
    if result.basis is not Basis.DRAWS or not result.model.variance:
        return result.model.mean
    return round(result.model.mean, decimals_for(math.sqrt(result.model.variance)))


def _named(result: Result) -> list[str]:
    """Name the arm, and its comparator if it has one."""
    return [spoken(name) for name in (result.name, result.comparator) if name is not None]


def _compared(result: Result) -> tuple[str, str] | None:
    """Name the new arm and its comparator, where the values are increments."""
    if result.comparator is not None:
        return spoken(result.name), spoken(result.comparator)
    return ("the new treatment", "its comparator") if result.settings.are_increments else None


def _opening(result: Result, sentence: str) -> str:
    """An arm's name keeps its own letter case."""
    if conditions := _conditions(result):
        return capitalised(conditions) + sentence
    return sentence if result.comparator is not None else capitalised(sentence)


def _conditions(result: Result) -> str:
    """Of several values of a QALY, the decision is for the first."""
    settings = result.settings
    price = f"{at_price(settings.wtp[0], settings)} " if len(set(settings.wtp)) > 1 else ""
    return price + _for_whom(result)


def _for_whom(result: Result) -> str:
    odds_ratio = result.settings.odds_ratio
    if result.basis is Basis.EFFECTS:
        given = "with the correlations given, "
        return given if result.has_joint else "if the outcomes are independent, "
    if result.alternatives and odds_ratio is not None:
        return f"assuming an odds ratio of {exact(odds_ratio)}, "
    if result.is_estimate or result.settings.target is None:
        return ""
    return (
        AMONG_OBSERVED
        if result.basis is Basis.PATIENTS
        else FOR_WHOM.get(result.settings.target, "")
    )


def _side(result: Result) -> str:
    settings = result.settings
    side = "below" if result.verdict.leans_worse else "above"
    return f"{side} {with_units(exact(settings.threshold), settings.units)}"


def _probability_moved(result: Result, after_decision: bool) -> str:
    probability, required = result.verdict.probability, result.settings.required
    verb = "lower" if probability.independent < probability.joint else "raise"
    start, end = percent(probability.joint, required), percent(probability.independent, required)
    if after_decision:
        return f"{verb} that to {end}"
    return f"{verb} the probability that {event(result)} from {start} to {end}"


def _misstatements(result: Result, quotes_evpi: bool = False) -> list[str]:
    """The EVPI has a figure only if a table gives it. Otherwise the SD's figure is enough."""
    verdict = result.verdict
    found = [misstatement("SD", verdict.misstated_sd)] if verdict.misstated_sd else []
    if mean := verdict.misstated_mean:
        decimals = decimals_for(max(abs(mean.joint), abs(mean.independent)), 2)
        start, end = (f"{value:z,.{decimals}f}" for value in (mean.joint, mean.independent))
        whose = f" of {' minus '.join(_named(result))}" if result.comparator else ""
        found.insert(0, f"move the mean{whose} from {start} to {end}")
    has_evpi = result.is_estimate or result.settings.target == "expected"
    if verdict.misstated_evpi and (not found or (quotes_evpi and has_evpi)):
        direction = f"{'under' if verdict.misstated_evpi.ratio < 1 else 'over'}state the EVPI"
        said = misstatement("EVPI", verdict.misstated_evpi) if quotes_evpi else direction
        found.append(said if has_evpi else f"{said}, if these are parameter draws")
    return found


def misstatement(measure: str, values: BothWays[float]) -> str:
    if values.ratio < 1:
        return f"understate the {measure} by {1 - values.ratio:.0%}"
    if values.ratio < 2:
        return f"overstate the {measure} by {values.ratio - 1:.0%}"
    if values.ratio < 100:
        return f"overstate the {measure} {written(values.ratio, 2)}-fold"
    return f"overstate the {measure} more than 100-fold"


def _hardly_matters(result: Result) -> str:
    return f"Dependence between {result.settings.utility.both_sides} hardly matters here."


def _uncertainty(result: Result) -> str:
    effects = _misstatements(result)[int(result.verdict.reverses_choice) :]
    if not effects or result.verdict.status is not Status.CHANGES_CONCLUSION:
        return ""
    return f"Ignoring dependence would also {in_words(effects)}."


def _evidence(result: Result) -> str:
    reason = result.basis.words.why_none_may_show
    if result.verdict.no_dependence_shown and reason:
        return f"Seeing no dependence is not evidence of independence: {reason}."
    if result.basis is Basis.PATIENTS and result.model.moments.correlation is None:
        return "An outcome did not vary among these patients. That is not evidence of independence."
    return ""


def _other_pairings(result: Result) -> str:
    if result.alternatives:
        said_already = result.verdict.status in (Status.NOT_KNOWN, Status.HARDLY_MATTERS)
        if not result.has_joint or said_already:
            return ""
        if result.basis is Basis.EFFECTS:
            return survival(result, after_decision=False)
        return f"{capitalised(margins_allow(result))}."
    assumed = result.basis is Basis.MOMENTS
    if not (assumed or result.verdict.no_dependence_shown) or result.sensitivity is None:
        return ""
    if (tipping := result.sensitivity.tipping) is not None:
        measure = result.sensitivity.measure
        return f"The conclusion would turn at a {measure} of {round(tipping, 2) + 0:.2f}."
    if result.verdict.status is Status.NOT_KNOWN:
        return "No correlation alone would turn the conclusion: it would take an unusual pairing."
    return "No correlation would turn the conclusion."


def _precision(result: Result) -> str:
    verdict, said = result.verdict, []
    if verdict.borderline and verdict.status is not Status.TOO_CLOSE:
        error = result.basis.words.error
        said.append(f"The probability is within {error} of the required {_required(result)}.")
    if few := few_draws(result):
        said.append(few)
    elif result.basis is Basis.DRAWS and verdict.rests_on_a_handful:
        said.append("The gap in the SD rests on a few extreme draws, so run more.")
    return " ".join(said)


def few_draws(result: Result) -> str:
    rows = result.rows if result.basis is Basis.DRAWS else None
    if rows is None or (size := round(rows.effective_size)) >= FEW_DRAWS:
        return ""
    worth = "" if rows.draws else "weights that are worth "
    return f"This rests on {worth}only {counted(size, 'draw')}."


def _scope(result: Result) -> str:
    verdict, settings = result.verdict, result.settings
    always = verdict.joint is Conclusion.BETTER and verdict.probability.joint == 1
    if not always or result.is_estimate or settings.threshold or _compared(result):
        return ""
    return (
        f"{capitalised(settings.utility.name)} is always above 0, which says little unless the "
        "values are increments over a comparator."
    )


def _required(result: Result) -> str:
    return f"{exact(100 * result.settings.required)}%"
