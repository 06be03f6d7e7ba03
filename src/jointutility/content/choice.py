"""Choosing an arm: the acceptability curves, the expected loss and the value of information."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from jointutility.analysis.results import Choice
from jointutility.analysis.run import Analysis
from jointutility.analysis.sentences import spoken
from jointutility.analysis.verdict import NEGLIGIBLE_EVPI
from jointutility.content import blocks, looks, terms
from jointutility.content.blocks import Axis, Block, Chart, Figure, Number, Part, Section, Series
from jointutility.content.figures import MOST_ARMS_DRAWN
from jointutility.text.wording import capitalised, decimals_for, exact, with_units

EVPI_CAVEAT = (
    "The EVPI holds only if each row is a draw of the model's parameters, and not one simulated "
    "patient."
)
_MARKER_STEPS = 30


def _remarks(analysis: Analysis, choice: Choice) -> Iterator[str]:
    if likeliest := choice.likelier_than(analysis.best):
        yield f"{spoken(likeliest)} is best more often, but is not best on average."
    if not analysis.has_evpi:
        return
    evpi = choice.evpi
    largest = max(evpi.stated, evpi.independent)
    joint, independent = (
        with_units(str(Number(value, decimals_for(largest))), analysis.settings.units)
        for value in (evpi.stated, evpi.independent)
    )
    if largest <= NEGLIGIBLE_EVPI * math.sqrt(analysis.featured.model.variance):
        yield "The EVPI is next to nothing."
    elif choice.evpi.joint is None:
        yield f"Under independence, the EVPI is {independent} a patient."
    elif evpi.misstated and joint != independent and terms.shows_both_ways(analysis):
        yield f"The EVPI is {joint} a patient, and would be {independent} under independence."
        if all(result.verdict.could_be_chance for result in analysis.with_verdicts):
            yield "That gap could be chance."
    else:
        yield f"The EVPI is {joint} a patient."


def _losses(analysis: Analysis) -> Iterator[Block]:
    if (choice := analysis.choice) is None:
        return
    rows = (
        terms.entries(analysis, arm, f"decision[{at}]", "name", "expected_loss")
        for at, arm in enumerate(choice.arms)
    )
    caption = f"Expected loss in {terms.utility_label(analysis)} from choosing each arm"
    notes = choice.notes if terms.shows_both_ways(analysis) else ()
    yield terms.table("expected_loss_table", caption, rows, notes)
    if remarks := " ".join(_remarks(analysis, choice)):
        yield blocks.Paragraph(remarks)


def _losses_data(analysis: Analysis) -> dict[str, object]:
    if (choice := analysis.choice) is None:
        return {}
    remarks = [analysis.decision_sentence, *_remarks(analysis, choice), *choice.notes]
    data: dict[str, object] = {"decision": choice.arms, "decision_remarks": remarks}
    return data | {"evpi": choice.evpi} if analysis.has_evpi else data


def curve_look(arm: int, independent: bool) -> looks.Look:
    """Dark dashes on a wide, pale line of the arm's colour, so that both show where they meet."""
    channels = bytes.fromhex(looks.arm_look(arm).colour.removeprefix("#"))
    if independent:
        darker = bytes(round(0.65 * channel) for channel in channels)
        return looks.Look(f"#{darker.hex()}", dashed=True, width=1.25)
    paler = bytes(round(0.75 * channel + 0.25 * 255) for channel in channels)
    return looks.Look(f"#{paler.hex()}", width=3.5)


def _has_curves(analysis: Analysis) -> bool:
    """Without a willingness to pay, nothing suggests that one arm's values are increments."""
    is_choice = len(analysis.arms) > 1 or bool(analysis.settings.wtp)
    return is_choice and analysis.economics.has_curves


def _weight_label(analysis: Analysis) -> str:
    if analysis.settings.wtp:
        return terms.per_qaly(analysis, "Willingness to pay")
    return f"Weight on {terms.outcome_labels(analysis)[0]}"


def _weights_in_use(analysis: Analysis, top: float, height: float) -> list[Series]:
    name = "Willingness to pay" if analysis.settings.wtp else "Weight in use"
    shown = [weight for weight in analysis.economics.weights if weight <= top]
    return [
        Series(name, (weight, weight), (0, height), looks.GUIDE, in_legend=not at)
        for at, weight in enumerate(shown)
    ]


def _acceptability(analysis: Analysis, close_up: bool) -> Chart:
    economics = analysis.economics
    curves = economics.curves
    top = economics.close_up if close_up else curves.weights[-1]
    assert top is not None
    shown = curves.weights <= top
    weights = curves.weights[shown].tolist()
    likeliest = np.argsort(-curves.joint.p_best.max(axis=0), kind="stable")[:MOST_ARMS_DRAWN]
    series = []
    for arm, colour in looks.colour_numbers(likeliest.tolist()).items():
        for way in terms.ways(analysis):
            decision, apart = getattr(curves, way), way == "independent"
            label = f"{economics.names[arm]}, independent" if apart else economics.names[arm]
            chances, look = decision.p_best[shown, arm].tolist(), curve_look(colour, apart)
            series.append(Series(label, weights, chances, look, in_legend=not apart))
    # Markers about evenly spaced, or they would hide the curves where the grid is finest.
    marked = np.unique(np.searchsorted(weights, np.linspace(0, weights[-1], _MARKER_STEPS + 1)))
    frontier = curves.weights[marked].tolist(), curves.frontier[marked].tolist()
    series.append(Series("Best on average", *frontier, looks.MARKED, "markers"))
    title = "Acceptability curves, close up" if close_up else "Acceptability curves"
    alt_text = f"{title}: each arm's probability of being best."
    if terms.shows_both_ways(analysis):
        alt_text += " Wide lines are joint and dashed lines are independent."
    alt_text += " Circles mark the frontier, the arm that is best on average."
    if close_up:
        alt_text = f"{title}, over the low values at which the best arm changes."
    elif len(likeliest) < len(economics.names):
        alt_text += f" The {MOST_ARMS_DRAWN} likeliest arms are drawn."
    x, y = Axis(_weight_label(analysis), 0, top), Axis("Probability of being best", 0, 1)
    return Chart("line", title, x, y, alt_text, [*series, *_weights_in_use(analysis, top, 1)])


def _curves(analysis: Analysis) -> Iterator[Block]:
    if _has_curves(analysis):
        yield Figure("acceptability_figure", partial(_acceptability, analysis, False))
        if analysis.economics.close_up:
            yield Figure("acceptability_close_up_figure", partial(_acceptability, analysis, True))


def _evpi_curve(analysis: Analysis) -> Chart:
    curves = analysis.economics.curves
    weights, top = curves.weights.tolist(), float(curves.weights[-1])
    evpis = {way: getattr(curves, way).evpi.tolist() for way in terms.ways(analysis)}
    series = [
        Series(way.title() if len(evpis) > 1 else "EVPI", weights, evpi, looks.WAYS[way])
        for way, evpi in evpis.items()
    ]
    height = max(map(max, evpis.values()))
    alt_text = "The expected value of perfect information (EVPI) per patient"
    return Chart(
        "line",
        "Expected value of perfect information",
        Axis(_weight_label(analysis), 0, top),
        Axis(terms.in_units(analysis, "EVPI per patient"), 0),
        f"{terms.with_way(analysis, alt_text, 'joint and independent')}.",
        [*series, *_weights_in_use(analysis, top, height)],
    )


def _is_priced(analysis: Analysis) -> bool:
    return bool(analysis.settings.wtp and analysis.economics.at_each_weight)


def evpi_table(analysis: Analysis) -> blocks.ReportTable:
    settings = analysis.settings
    scales, notes = {"evpi": ("EVPI per patient", 1.0)}, []
    if population := settings.population:
        patients = population.discounted_patients
        scales["population_evpi"] = "population EVPI", patients
        notes.append(
            f"The population is {exact(population.yearly_patients)} patients a year for "
            f"{population.years:g} years. Discounted at {exact(100 * population.discount_rate)}% a "
            f"year after the first, that is {patients:,.0f} patients."
        )
    if _is_priced(analysis):
        found = {
            terms.price(analysis, each.weight): (each.choice.evpi, f"by_wtp[{at}].")
            for at, each in enumerate(analysis.economics.at_each_weight)
        }
    else:
        assert analysis.choice is not None
        found = {"In use": (analysis.choice.evpi, "")}
    largest = max(max(evpi.stated, evpi.independent) for evpi, _ in found.values())
    sides = terms.ways(analysis, all(evpi.joint is not None for evpi, _ in found.values()))
    rows: list[list[str | Number]] = []
    for label, (evpi, path) in found.items():
        rows.append([label])
        for key, (_, scale) in scales.items():
            scaled, decimals = vars(evpi.times(scale)), decimals_for(scale * largest)
            rows[-1] += [Number(scaled[way], decimals, f"{path}{key}.{way}") for way in sides]
    header = [
        "Willingness to pay" if _is_priced(analysis) else "Weights",
        *(
            capitalised(terms.with_way(analysis, name, side))
            for name, _ in scales.values()
            for side in sides
        ),
    ]
    caption = terms.in_units(analysis, "Expected value of perfect information")
    return blocks.ReportTable("evpi_table", caption, header, rows, notes)


def _information(analysis: Analysis) -> Iterator[Block]:
    if not analysis.shows_evpi:
        return
    if _is_priced(analysis) or analysis.settings.population:
        yield evpi_table(analysis)
    if analysis.settings.target is None:
        yield blocks.Paragraph(EVPI_CAVEAT)
    if _has_curves(analysis):
        yield Figure("evpi_figure", partial(_evpi_curve, analysis))


def _data(analysis: Analysis) -> dict[str, object]:
    population = analysis.settings.population
    if not population or not analysis.shows_evpi or analysis.choice is None:
        return {}
    return {"population_evpi": analysis.choice.evpi.times(population.discounted_patients)}


def _is_wanted(analysis: Analysis) -> bool:
    return analysis.reports_evpi


SECTIONS = [
    Section("Acceptability", Part.RESULTS, _curves),
    Section("The cost of a wrong choice", Part.RESULTS, _losses, _losses_data, _is_wanted),
    Section("The value of information", Part.RESULTS, _information, _data, _is_wanted),
]
