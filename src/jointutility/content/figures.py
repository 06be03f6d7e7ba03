"""The figures of arms and increments: their distributions, and their planes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from jointutility.analysis.privacy import hides_patients
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.content import looks, terms
from jointutility.content.blocks import Axis, Chart, Figure, Series
from jointutility.content.looks import Look
from jointutility.engine.conventions import Distribution, Floats
from jointutility.engine.distributions import Joint, densities
from jointutility.engine.nonlinear import FormulaModel
from jointutility.text.wording import capitalised, written

_MOST_BARS = 16

MOST_ARMS_DRAWN = 8  # each has a colour of its own
LABEL_ROOM = 0.2, 0.08  # as shares of the axes

_ROW_SPACING = 0.22  # between the intervals of one row


class Whisker(NamedTuple):
    """An estimate with its interval. Those of one name share a look, and an entry in the legend."""

    name: str
    look: Look
    mean: float
    lower: float
    upper: float


def distribution_figure(analysis: Analysis, result: Result, key: str) -> Iterator[Figure]:
    """Draw the distribution, unless it would show single patients' values or nothing varies.

    An effects table has its forest plot, since its narrowest distribution is often a spike.
    """
    hidden = result.is_sampled and hides_patients(analysis.study, analysis.settings)
    if not hidden and not analysis.study.effects and result.model.independent.variance:
        yield Figure(key, partial(_distribution, analysis, result))


def _distribution(analysis: Analysis, result: Result) -> Chart:
    name = terms.increment_label(analysis) if result.comparator else terms.utility_label(analysis)
    title, utility = f"Distribution of {name}", Axis(capitalised(name))
    model, ways = result.model, terms.ways(analysis, result.has_joint)
    shown = " and ".join(ways) if result.has_joint else "over every dependence that is possible"
    alt_text = f"{terms.with_way(analysis, title, shown)}: {terms.title_of(analysis, result)}."
    if result.rows and not result.listed_rows and (bars := _bars(result)):
        return Chart("bar", title, utility, Axis("Probability", 0), alt_text, bars[: len(ways)])
    rows = result.rows.effective_size if result.rows else None
    curves: list[tuple[str, Look, Distribution]] = [
        (way.title(), looks.WAYS[way], model if way == "joint" else model.independent)
        for way in ways
    ]
    if not terms.shows_both_ways(analysis):
        curves = [(capitalised(name), looks.JOINT, model)]
    if result.alternatives and terms.shows_both_ways(analysis):
        by_spread = sorted(result.alternatives, key=lambda effect: effect.variance)
        curves += [
            ("Narrowest possible", looks.arm_look(0), by_spread[0]),
            ("Widest possible", looks.arm_look(1), by_spread[-1]),
        ]
    grid, heights = densities([distribution for _, _, distribution in curves], rows)
    series = [
        Series(side, grid.tolist(), height.tolist(), look)
        for (side, look, _), height in zip(curves, heights, strict=True)
    ]
    threshold = analysis.settings.threshold
    if grid[0] < threshold < grid[-1]:
        top = float(heights.max())
        series.append(Series("Threshold", (threshold, threshold), (0, top), looks.GUIDE))
    density = Axis("Probability density", 0, has_scale=False)
    return Chart("line", title, utility, density, alt_text, series)


def _bars(result: Result) -> list[Series]:
    """A bar for each utility that a patient can have, if those are few."""
    model = result.model
    if isinstance(model, FormulaModel):
        ways = [(each.values, each.masses) for each in (model, model.independent)]
    elif isinstance(model, Joint) and model.probabilities is not None and len(model) <= _MOST_BARS:
        crossed = np.subtract.outer(model.benefit.points, model.harm.points).ravel()
        shares = model.probabilities
        ways = [(crossed, np.diag(shares).ravel()), (crossed, np.outer(shares, shares).ravel())]
    else:
        return []
    utilities = np.unique(np.concatenate([values for values, _ in ways]))
    states = list(dict.fromkeys(map(written, utilities[: _MOST_BARS**2].tolist())))
    if len(states) > _MOST_BARS:
        return []
    series = []
    for (way, look), (values, masses) in zip(looks.WAYS.items(), ways, strict=True):
        places = [states.index(written(value)) for value in values.tolist()]
        heights = np.bincount(places, masses, len(states)).tolist()
        series.append(Series(way.title(), states, heights, look))
    return series


def interval_chart(
    title: str, axis: str, alt_text: str, rows: Mapping[str, Sequence[Whisker]], guide: float
) -> Chart:
    """Draw named rows of intervals on one axis, with a line down it at `guide`."""
    by_name: dict[str, list[tuple[Whisker, float]]] = {}
    for row, whiskers in enumerate(rows.values(), 1):
        for at, whisker in enumerate(whiskers):
            height = _ROW_SPACING * ((len(whiskers) - 1) / 2 - at) - row
            by_name.setdefault(whisker.name, []).append((whisker, height))
    y = Axis("", -len(rows) - 0.5, -0.3, has_scale=False, rows=list(rows))
    series = [
        Series(
            f"Line at {written(guide)}",
            [guide] * 2,
            [y.lowest, y.highest],
            looks.GUIDE,
            "line",
            False,
        )
    ]
    for name, drawn in by_name.items():
        look, means = drawn[0][0].look, [each.mean for each, _ in drawn]
        ends = [end for each, _ in drawn for end in (each.lower, each.upper, each.upper)]
        heights = [end for _, height in drawn for end in (height, height, None)]
        series.append(Series(name, ends, heights, look, "line"))
        series.append(Series(name, means, heights[::3], look, "estimates", in_legend=False))
    x = around(axis, np.concatenate([each.x for each in series]))
    return Chart("scatter", title, x, y, alt_text, series, legend=len(by_name) > 1)


def around(title: str, values: Floats) -> Axis:
    """A workbook's labels count up from an axis's lower end, so the ends are whole steps from 0."""
    margin = 0.02 * float(np.ptp(values)) or 1.0
    lowest, highest = float(values.min()) - margin, float(values.max()) + margin
    power = 10.0 ** math.floor(math.log10(highest - lowest))
    step = next(power * share for share in (0.2, 0.5, 1) if highest - lowest <= 10 * power * share)
    return Axis(
        title, step * math.floor(lowest / step), step * math.ceil(highest / step), step=step
    )
