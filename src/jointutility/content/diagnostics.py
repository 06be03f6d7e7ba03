"""Whether the draws can be trusted: the chains' mixing, and how the results settle."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from jointutility.analysis.privacy import hides_patients
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.content import looks, terms
from jointutility.content.blocks import Axis, Block, Chart, Figure, Paragraph, Part, Section, Series
from jointutility.content.figures import around
from jointutility.engine.conventions import Floats, normal_quantile
from jointutility.engine.diagnostics import HIGHEST_R_HAT, LOWEST_ESS, Diagnostics, mcse_mean
from jointutility.text.wording import capitalised

_MOST_TRACED_CHAINS, _MOST_TRACED_DRAWS = 8, 500
_TRACE_KEYS = "benefit_trace_figure", "harm_trace_figure", "trace_figure"
_STEPS = 100  # at which the results so far are plotted
_UNSETTLED = 10  # of those steps, whose values the axis need not hold
_LIMITS = looks.Look(looks.GUIDE.colour, width=0.75)


def _is_sound(found: Diagnostics) -> bool:
    sizes = found.bulk_ess or LOWEST_ESS, found.tail_ess or LOWEST_ESS
    return (found.r_hat or 1) <= HIGHEST_R_HAT and min(sizes) >= LOWEST_ESS


def _diagnostics(analysis: Analysis) -> Iterator[Block]:
    names = *analysis.settings.utility.sides, analysis.settings.utility.name
    # An arm's own mixing matters for a sampler's chains. The JSON has it in any case.
    has_chains = any(arm.chains is not None for arm in analysis.study.arms)
    results = (*analysis.increments, *analysis.arms) if has_chains else analysis.deciding
    found = [
        (f"{result.title}: {name}" if len(analysis.arms) > 1 else capitalised(name), each)
        for result in results
        if result.diagnostics
        for name, each in zip(names, result.diagnostics.values(), strict=True)
    ]
    if not any(each.bulk_ess for _, each in found):
        return
    rule = f"R-hat at most {HIGHEST_R_HAT} and effective sample sizes of at least {LOWEST_ESS}"
    rows = [
        {"Variable": name} | terms.entries(analysis, each, "", "r_hat", "bulk_ess", "tail_ess")
        for name, each in found
        if not _is_sound(each)
    ]
    if rows:
        yield terms.table("diagnostics_table", f"Draws that do not have {rule}", rows)
    else:
        yield Paragraph(f"All {names[0]}, {names[1]} and net results have {rule}.")
    result = analysis.featured
    traceable = has_chains and analysis.settings.with_draws
    if analysis.has_several_outcomes:
        sides = [f"weighted {side}" for side in analysis.settings.utility.sides]
    else:
        sides = terms.outcome_labels(analysis)
    labels = *sides, terms.utility_label(analysis)
    traces = result.traces.values() if traceable else ()
    for key, label, draws in zip(_TRACE_KEYS, labels, traces, strict=False):
        yield Figure(key, partial(_trace, analysis, result, label, draws))


def _trace(analysis: Analysis, result: Result, label: str, draws: np.ndarray) -> Chart:
    shown = np.arange(0, draws.shape[1], math.ceil(draws.shape[1] / _MOST_TRACED_DRAWS))
    series = [
        Series(
            f"Chain {at + 1}",
            (shown + 1).tolist(),
            chain[shown].tolist(),
            looks.Look(looks.arm_look(at).colour, width=0.6),
        )
        for at, chain in enumerate(draws[:_MOST_TRACED_CHAINS])
    ]
    return Chart(
        "line",
        "Trace plot",
        Axis("Iteration", 0),
        Axis(f"Difference in {label}" if result.comparator else capitalised(label)),
        f"Trace plot of {label}: {terms.title_of(analysis, result)}. Chains that have converged "
        "overlap.",
        series,
    )


def _settling(analysis: Analysis) -> Iterator[Block]:
    """Plot the best arm against the next best, as the draws are taken in order."""
    result = analysis.featured
    if not analysis.economics.has_prices or hides_patients(analysis.study, analysis.settings):
        return
    assert result.rows and result.rows_by_chain is not None
    order = result.rows_by_chain.T.ravel()  # so that every chain grows at once
    counts = np.unique(np.linspace(0, len(order), _STEPS + 1)[1:].round().clip(1).astype(np.intp))
    shares = result.rows.probabilities
    weights = np.ones(len(order)) if shares is None else shares[order]
    totals = weights.cumsum()[counts - 1]
    counts, totals = counts[totals > 0], totals[totals > 0]
    drawn = [side.values.sum(axis=0) for side in (result.rows.benefit, result.rows.harm)]
    qalys, cost = ((side[order] * weights).cumsum()[counts - 1] / totals for side in drawn)
    chart, chains = partial(_so_far, analysis, result, counts), result.rows_by_chain

    def error(wtp: float) -> float:
        """Return the Monte Carlo error of the mean net benefit. Weighted draws are given none."""
        return 0.0 if shares is not None else mcse_mean((wtp * drawn[0] - drawn[1])[chains]) or 0.0

    if qalys[-1] * cost[-1] > 0:  # or else one arm dominates
        icers = np.divide(cost, qalys, out=np.full(len(cost), np.nan), where=qalys != 0)
        by_delta_method = error(icers[-1]) / abs(qalys[-1])
        label = terms.per_qaly(analysis, "ICER")
        yield Figure("icer_convergence_figure", partial(chart, label, icers, by_delta_method))
    wtp, label = analysis.settings.wtp[0], f"incremental {terms.utility_label(analysis)}"
    gains = wtp * qalys - cost
    yield Figure("net_benefit_convergence_figure", partial(chart, label, gains, error(wtp)))


def _so_far(
    analysis: Analysis, result: Result, counts: np.ndarray, label: str, values: Floats, error: float
) -> Chart:
    heights = [None if math.isnan(value) else value for value in values.tolist()]
    series = [
        Series("So far", counts.tolist(), heights, looks.JOINT),
        Series("With all the draws", (0, int(counts[-1])), heights[-1:] * 2, looks.GUIDE),
    ]
    limits = values[-1] + error * normal_quantile(0.975) * np.array([-1, 1] if error else [])
    series += [
        Series("95% Monte Carlo limits", series[1].x, (limit, limit), _LIMITS, in_legend=not at)
        for at, limit in enumerate(limits.tolist())
    ]
    later = np.append(values[len(values) * _UNSETTLED // _STEPS :], limits)
    axes = Axis("Draws", 0, int(counts[-1])), around(capitalised(label), later[~np.isnan(later)])
    alt_text = f"The {label} as draws are added: {terms.title_of(analysis, result)}."
    if error:
        alt_text += " Four times the draws would halve the gap between the limits."
    return Chart("line", f"The {label}, as draws are added", *axes, alt_text, series)


SECTIONS = [
    Section("How the results settle", Part.APPENDIX, _settling),
    Section("Diagnostics", Part.APPENDIX, _diagnostics),
]
