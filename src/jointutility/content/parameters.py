"""The model's inputs: which are worth learning, and which move benefit and harm together."""

from collections.abc import Iterator
from functools import partial

from jointutility.analysis.parameters import Driver, Drivers, ParameterValue, PartialInformation
from jointutility.analysis.run import Analysis
from jointutility.analysis.sentences import EVPI_NEEDS
from jointutility.content import looks, terms
from jointutility.content.blocks import Axis, Block, Chart, Figure, Paragraph, Part, Section, Series
from jointutility.declarations import Scale
from jointutility.text.wording import counted, decimals_for, percent, with_units, written

MOST_SHOWN = 12

_MATERIAL_SHARE = 0.05  # of the variance; below it no driver is worth a sentence
_MARK_NOTE = "An estimate within two errors of 0 could be chance."


def _information(analysis: Analysis) -> list[PartialInformation]:
    economics = analysis.economics
    return economics.partial_information if economics.may_value_information else []


def _left_out(count: int) -> list[str]:
    return [f"The largest {MOST_SHOWN} of {count:,} are shown."] if count > MOST_SHOWN else []


def _bar_name(estimate: ParameterValue | Driver) -> str:
    return estimate.parameter + (" (within error)" if estimate.within_error else "")


def _bars(title: str, axis: str, alt_text: str, bars: dict[str, float]) -> Chart:
    series = Series(title, list(bars), list(bars.values()), looks.JOINT)
    return Chart("horizontal bar", title, Axis("Parameter"), Axis(axis), alt_text, [series], False)


def _evppi_sentence(analysis: Analysis, found: PartialInformation, at_price: str) -> str:
    if not found.evpi:
        return f"One arm is best in every draw{at_price}, so no parameter has an EVPPI."
    best = next((value for value in found.values if not value.within_error), None)
    if best is None:
        return f"Every EVPPI is within its error{at_price}, so each could be chance."
    most = "is worth most" if best is found.values[0] else "has the clearest value"
    learning = f"Learning {best.parameter} {most}"
    worth = with_units(written(best.evppi, 3), analysis.settings.units)
    return f"{learning}{at_price}: {worth} a patient, or {percent(best.share or 0)} of the EVPI."


def _evppi(analysis: Analysis) -> Iterator[Block]:
    found, weights = _information(analysis), analysis.economics.weights
    at_price = f" at {terms.price(analysis, weights[0])} a QALY" if analysis.settings.wtp else ""
    yield Paragraph(_evppi_sentence(analysis, found[0], at_price))
    if not any(each.evpi for each in found):
        return
    places = [{value.parameter: at for at, value in enumerate(each.values)} for each in found]
    # Those that come highest at any weight, in their order at the first.
    highest = sorted(places[0], key=lambda name: min(at[name] for at in places))[:MOST_SHOWN]
    inputs = analysis.study.parameters.names if analysis.study.parameters else ()
    shown = [x for x in found[0].values if x.parameter in highest or x.parameter not in inputs]
    decimals = {Scale.UTILITY: decimals_for(max(each.evpi for each in found))}

    def entries(weight: int, name: str) -> terms.Row:
        at = places[weight][name]
        path = f"parameters.evppi[{weight}].values[{at}]"
        return terms.entries(analysis, found[weight].values[at], path, decimals=decimals)

    rows = [entries(0, value.parameter) for value in shown]
    for row, value in zip(rows, shown, strict=True):
        for at, weight in enumerate(weights[1 : len(found)], 1):
            row[f"EVPPI at {terms.price(analysis, weight)}"] = entries(at, value.parameter)["EVPPI"]
    label = terms.in_units(analysis, "EVPPI per patient")
    notes = [
        f"Error is the standard error together with the upward bias. {_MARK_NOTE} The values of "
        "separate parameters do not add up.",
    ]
    if others := len(places[0]) - len(shown):
        notes.append(f"The table leaves out {counted(others, 'parameter')} of less value.")
    yield terms.table("evppi_table", f"{label}{at_price}", rows, notes)
    if bars := {_bar_name(value): value.evppi for value in shown if value.evppi}:
        alt_text = f"The expected value of perfect information on each parameter{at_price}."
        yield Figure("evppi_figure", partial(_bars, "EVPPI", label, alt_text, bars))


def _clearest(drivers: Drivers) -> Driver | None:
    return next((driver for driver in drivers.terms if not driver.within_error), None)


def _drivers_sentence(analysis: Analysis, drivers: Drivers) -> str:
    outcomes = analysis.settings.utility.both_sides
    variance = f"the variance of {analysis.settings.utility.name}"
    if (first := _clearest(drivers)) is None:
        return f"No parameter on its own moves both {outcomes} by more than chance."
    share = first.share or 0.0
    if abs(share) < _MATERIAL_SHARE:
        return f"No parameter clearly changes {variance} much by moving both {outcomes}."
    way, verb = ("in opposite directions", "adds") if share > 0 else ("together", "removes")
    how = "most" if first is drivers.terms[0] else "most clearly"
    return (
        f"The dependence comes {how} from {first.parameter}, which moves {outcomes} {way}. "
        f"That {verb} an amount equal to {abs(share):.0%} of {variance}."
    )


def _drivers(analysis: Analysis) -> Iterator[Block]:
    if analysis.study.parameters is None or (drivers := analysis.economics.drivers) is None:
        return
    outcomes = analysis.settings.utility.both_sides
    variance = f"the variance of {analysis.settings.utility.name}"
    yield Paragraph(_drivers_sentence(analysis, drivers))
    if not drivers.terms[0].term:
        return
    listed = {f"terms[{at}]": driver for at, driver in enumerate(drivers.terms[:MOST_SHOWN])}
    decimals = {Scale.VARIANCE: decimals_for(abs(drivers.terms[0].term))}
    rows = (
        terms.entries(analysis, driver, f"parameters.drivers.{path}", decimals=decimals)
        for path, driver in (listed | {"remainder": drivers.remainder}).items()
    )
    notes = [
        f"A negative term means that {outcomes} rise together, and offset each other. Error is a "
        f"standard error. {_MARK_NOTE} Remainder is what no parameter explains on its own, less "
        "what correlated or derived parameters count twice.",
        *_left_out(len(drivers.terms)),
    ]
    title = terms.title_of(analysis, analysis.featured)
    yield terms.table("drivers_table", f"What drives the dependence: {title}", rows, notes)
    if drivers.variance:
        bars = {_bar_name(driver): driver.share or 0 for driver in listed.values()}
        alt_text = f"What each parameter adds to {variance} by moving both {outcomes}: {title}."
        chart = partial(_bars, "Drivers of dependence", "Share of variance", alt_text, bars)
        yield Figure("drivers_figure", chart)


def _blocks(analysis: Analysis) -> Iterator[Block]:
    if analysis.study.parameters is None:
        return
    if not analysis.economics.has_regression:
        needs = "equally weighted draws and a linear utility"
        yield Paragraph(f"The parameters are not analysed, since that needs {needs}.")
        return
    if not _information(analysis):
        yield Paragraph(f"There is no EVPPI, since that needs {EVPI_NEEDS}.")
    else:
        if analysis.economics.implies_comparator and not analysis.settings.are_increments:
            yield Paragraph("The EVPPI holds only if the values are increments over a comparator.")
        yield from _evppi(analysis)
    drivers = analysis.economics.drivers
    if drivers and terms.shows_both_ways(analysis) and not _drivers_matter(analysis):
        yield Paragraph(_drivers_sentence(analysis, drivers))


def _drivers_matter(analysis: Analysis) -> bool:
    is_wanted = analysis.study.parameters and terms.shows_both_ways(analysis)
    drivers = analysis.economics.drivers if is_wanted else None
    clear = _clearest(drivers) if drivers else None
    return clear is not None and abs(clear.share or 0) >= _MATERIAL_SHARE


def _methods(analysis: Analysis) -> Iterator[Block]:
    if analysis.study.parameters is None or not analysis.economics.has_regression:
        return
    said = [
        "The EVPPI comes from a least-squares regression of the outcomes on each parameter or "
        "group (Strong, Oakley and Brennan, 2014). Generalised cross-validation chose between a "
        "straight line, a quadratic, a cubic and a cubic spline. The errors assume that the draws "
        "are not autocorrelated."
    ]
    if terms.shows_both_ways(analysis):
        utility = analysis.settings.utility
        said.append(
            "The drivers come from the same regressions. A driver's term is minus twice the "
            f"covariance between the {utility.both_sides} that are expected given that parameter, "
            f"in units of {utility.name}."
        )
    yield Paragraph(" ".join(said))


def _data(analysis: Analysis) -> dict[str, object]:
    if analysis.study.parameters is None:
        return {}
    economics = analysis.economics
    prices = economics.weights if analysis.settings.wtp else (None,)
    evppi = [
        {"wtp": wtp, "evpi": each.evpi, "values": each.values}
        for wtp, each in zip(prices, _information(analysis), strict=False)
    ]
    found = {"evppi": evppi, "drivers": economics.drivers, "drivers_of": analysis.featured.title}
    return {"parameters": found}


SECTIONS = [
    Section("The model's parameters", Part.RESULTS, _blocks, _data),
    Section("What drives the dependence", Part.RESULTS, _drivers, shown=_drivers_matter),
    Section("Methods for the parameters", Part.METHODS, _methods),
]
