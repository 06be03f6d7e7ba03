"""The planes of harm against benefit: an arm's rows, a trial's effects, and a model's arms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.sentences import spoken
from jointutility.content import looks, terms
from jointutility.content.blocks import Axis, Chart, Figure, Series
from jointutility.content.figures import LABEL_ROOM, MOST_ARMS_DRAWN, around
from jointutility.content.looks import Look
from jointutility.engine.conventions import Floats
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Estimates
from jointutility.engine.plane import Dominance, ellipse
from jointutility.engine.sums import Marginal
from jointutility.text.wording import capitalised, in_words

ELLIPSE_LOOKS = {
    "joint": replace(looks.JOINT, width=1.25),
    "independent": replace(looks.INDEPENDENT, width=1),
}

_MOST_POINTS, _MOST_CLOUD_POINTS = 1_000, 1_500
_MOST_OUTLINED = 3  # arms, since more ellipses would hide the draws
_TAIL = 0.005  # of an arm's draws, which the axes may leave out at each end
_PRICE_ROOM = 0.12, 0.07  # for a line's name, as shares of the axes
_NO_LABEL = "\N{NO-BREAK SPACE}"  # a workbook labels a series that has no name by its value


def plane_figure(analysis: Analysis, result: Result, key: str) -> Iterator[Figure]:
    if result.is_estimate and result.comparator:
        yield from trial_plane(analysis, [result], key)
    elif result.listed_rows and analysis.settings.with_draws:
        yield Figure(key, partial(_plane, analysis, result, result.listed_rows))


def trial_plane(analysis: Analysis, effects: Sequence[Result], key: str) -> Iterator[Figure]:
    if effects and analysis.settings.utility.is_linear and not analysis.study.effects:
        yield Figure(key, partial(_trial_plane, analysis, effects[:MOST_ARMS_DRAWN]))


def _axis_scales(analysis: Analysis) -> tuple[list[str], Floats]:
    """Name the axes, and give the utility of a unit of each. Several outcomes are added up."""
    utility, study = analysis.settings.utility, analysis.study
    names, weights = [], []
    for labels, own, total in (
        (utility.benefit_labels(study), utility.w_benefit, "weighted benefit"),
        (utility.harm_labels(study), utility.w_harm, "weighted harm"),
    ):
        names.append(labels[0] if len(labels) == 1 else total)
        weights.append(own[0] if len(labels) == 1 else 1.0)
    return names, np.array(weights)


def _trial_plane(analysis: Analysis, effects: Sequence[Result]) -> Chart:
    names, weights = _axis_scales(analysis)
    means, outlines = {str(effects[0].comparator): np.zeros(2)}, list[Series]()
    for effect in effects:
        assert isinstance(effect.model, Estimates)
        own = effect.model.w_benefit, effect.model.w_harm
        model = effect.model.weighted(*(np.ones(1) if len(side) == 1 else side for side in own))
        benefits, harms = np.split(model.weights * model.means, [len(own[0])])
        means[effect.name] = np.array([benefits.sum(), -harms.sum()])
        ways = terms.ways(analysis, effect.has_joint)
        outlines += _outlines(analysis, model, means[effect.name], ways, effect.model.freedom)
    covered = np.hstack([np.zeros((2, 1)), *([each.x, each.y] for each in outlines)])
    axes = [around(f"Difference in {x}", values) for x, values in zip(names, covered, strict=True)]
    x, y = map(_ends, axes)
    if analysis.settings.wtp and len(analysis.study.benefit_names) == 1:
        lines, rule = _price_lines(analysis, x, y, means.values()), "the line of willingness to pay"
    else:
        lines, rule = _threshold_line(weights, 0, x, "No net difference"), "the dashed grey line"
    alt_text = (
        f"{analysis.settings.utility.plane}, with {effects[0].comparator} at the origin. Each "
        f"ellipse is a {terms.level_label(analysis)} confidence region for an arm's mean "
        f"differences. The arm is better to the right of {rule}."
    )
    series = [*_listed_once(outlines), *lines, *_means(means, np.ptp([x, y], axis=1))]
    title = capitalised(analysis.settings.utility.both_sides)
    return Chart("scatter", title, axes[0], axes[1], alt_text, series)


def _outlines(
    analysis: Analysis,
    model: Joint | Estimates,
    means: Floats,
    ways: Sequence[str],
    freedom: float = math.inf,
) -> Iterator[Series]:
    moments, name = model.moments, f"{terms.level_label(analysis)} ellipse"
    sds = np.sqrt([moments.benefit_term, moments.harm_term])
    for way in ways:
        correlation = (moments.correlation or 0.0) if way == "joint" else 0.0
        outline = ellipse(means, sds, correlation, analysis.settings.level, freedom)
        yield _series(terms.with_way(analysis, name, way), outline, ELLIPSE_LOOKS[way])


def _listed_once(series: Sequence[Series]) -> Iterator[Series]:
    names = [each.name for each in series]
    return (replace(x, in_legend=names.index(x.name) == at) for at, x in enumerate(series))


def _threshold_line(weights: Floats, threshold: float, x: Floats, name: str) -> list[Series]:
    if not weights[1]:
        return []
    return [_series(name, np.array([x, (weights[0] * x - threshold) / weights[1]]), looks.GUIDE)]


def _price_lines(analysis: Analysis, x: Floats, y: Floats, means: Iterable[Floats]) -> list[Series]:
    """Each line is named near its upper end, a little lower than any name that is in the way."""
    lines, corner, spans = [], np.array([x[1], y[1]]), np.ptp([x, y], axis=1)
    # A price starts at its place, and an arm's name is centred above its mean.
    places = [mean + spans * _PRICE_ROOM * (-0.5, 0.7) for mean in means]
    for wtp in analysis.economics.weights:
        ends, price = _through_origin(wtp, x, y), terms.price(analysis, wtp)
        lines.append(_series("Willingness to pay", ends, looks.GUIDE))
        for share in np.linspace(1, 0, 21):
            place = ends[:, 0] + share * (ends[:, 1] - ends[:, 0])
            has_room = (corner - place > spans * _PRICE_ROOM * (1, 0.5)).all()
            if has_room and not any((abs(place - p) < spans * _PRICE_ROOM).all() for p in places):
                places.append(place)
                lines.append(Series(price, [place[0]], [place[1]], looks.GUIDE, "text"))
                break
    return list(_listed_once(lines))


def shown_rows(model: Joint) -> np.ndarray:
    """Evenly spaced rows for a scatter plot, in proportion to their weights."""
    rows = Marginal(np.arange(len(model), dtype=float), model.probabilities)
    return np.unique(rows.evenly_spaced(min(len(model), _MOST_POINTS))).astype(np.intp)


def _plane(analysis: Analysis, result: Result, model: Joint) -> Chart:
    shown = shown_rows(model)
    names, weights = _axis_scales(analysis)
    sides = model.benefit, model.harm
    values = [(side.values[0] if len(side.values) == 1 else side.points)[shown] for side in sides]
    axes = [
        around(f"Incremental {name}", np.append(own, 0))
        if result.comparator
        else around(capitalised(name), own)
        for name, own in zip(names, values, strict=True)
    ]
    rows = capitalised(analysis.study.basis.value)
    series = [Series(rows, values[0].tolist(), values[1].tolist(), looks.JOINT)]
    if analysis.settings.utility.is_linear:
        series += _threshold_line(weights, analysis.settings.threshold, _ends(axes[0]), "Threshold")
    alt_text = f"{analysis.settings.utility.plane}: {terms.title_of(analysis, result)}."
    if len(shown) < len(model):
        alt_text += f" {len(shown):,} are shown."
    if (correlation := model.moments.correlation) is not None:
        alt_text += f" The correlation is {correlation:z.2f}."
    title = capitalised(analysis.settings.utility.both_sides)
    return Chart("scatter", title, axes[0], axes[1], alt_text, series)


def economic_plane(analysis: Analysis) -> Chart:
    economics = analysis.economics
    comparator = economics.names[economics.comparator]
    rows = {row.arm: row for row in economics.icers}
    origin = np.array([rows[comparator].benefit, rows[comparator].harm])
    means = {name: np.array([row.benefit, row.harm]) - origin for name, row in rows.items()}
    frontier = [name for name, row in rows.items() if row.status is Dominance.FRONTIER]
    others = [name for name in dict.fromkeys([*frontier, *rows]) if name != comparator]
    drawn = outlined = others[:MOST_ARMS_DRAWN]
    if len(drawn) > _MOST_OUTLINED:
        ranked = (economics.names[at] for at in analysis.ranking)
        outlined = [next(name for name in ranked if name in drawn)]

    clouds: list[Series] = []
    outlines: list[Series] = []
    increments: list[Joint] = []
    covered = [np.transpose(list(means.values()))]
    for at, colour in looks.colour_numbers(list(map(economics.names.index, drawn))).items():
        increment = economics.arms[at].minus(economics.arms[economics.comparator])
        if analysis.settings.with_draws:
            increments.append(increment)
            points = _points(increment, len(drawn))
            name, look = economics.names[at], looks.arm_look(colour)
            clouds.append(Series(name, points[0].tolist(), points[1].tolist(), look))
            covered.append(np.quantile(points, [_TAIL, 1 - _TAIL], axis=1).T)
        if (name := economics.names[at]) in outlined:
            outlines += _outlines(analysis, increment, means[name], terms.ways(analysis))
    covered += [np.array([each.x, each.y]) for each in outlines]

    titles = f"Incremental {terms.qalys(analysis)}", terms.in_units(analysis, "Incremental cost")
    axes = [around(*each) for each in zip(titles, np.hstack(covered), strict=True)]
    x, y = map(_ends, axes)
    prices = in_words([terms.price(analysis, wtp) for wtp in economics.weights])
    lines = _price_lines(analysis, x, y, means.values())
    if len(frontier) > 1:
        steps = np.transpose([means[name] for name in frontier])
        lines.append(_series("Frontier", steps, looks.MARKED))
    alt_text = (
        f"The cost-effectiveness plane, with {spoken(comparator)} at the origin. An arm is better "
        f"than that to the right of the line of willingness to pay ({prices} a QALY). The "
        "ellipses are those of a normal distribution, and diamonds mark the means."
    )
    if outlined != drawn:
        alt_text += f" Only {spoken(outlined[0])} has ellipses."
    if drawn != others:
        alt_text += f" {len(drawn)} of the other {len(others)} arms are drawn, the frontier first."
    if increments:
        alt_text += _outside(increments, axes)
    marks = _means({name: means[name] for name in [comparator, *drawn]}, np.ptp([x, y], axis=1))
    series = [*clouds, *_listed_once(outlines), *lines, *marks]
    return Chart("scatter", "Cost-effectiveness plane", axes[0], axes[1], alt_text, series)


def _points(increment: Joint, arms: int) -> Floats:
    rows = shown_rows(increment)
    rows = rows[:: math.ceil(len(rows) * arms / _MOST_CLOUD_POINTS)]
    return np.array([increment.benefit.points[rows], increment.harm.points[rows]])


def _series(name: str, points: Floats, look: Look) -> Series:
    """Return a line through the points."""
    return Series(name, points[0].tolist(), points[1].tolist(), look, "line")


def _ends(axis: Axis) -> Floats:
    return np.array([axis.lowest, axis.highest], float)


def _outside(draws: Sequence[Joint], axes: Sequence[Axis]) -> str:
    """Say how many draws the axes leave out, since a few far ones can decide the EVPI."""
    points = np.vstack([np.column_stack([x.benefit.points, x.harm.points]) for x in draws])
    lowest, highest = np.transpose([_ends(axis) for axis in axes])
    count = ((points < lowest) | (points > highest)).any(axis=1).sum()
    return f" The axes leave out {count:,} of the {len(points):,} points." if count else ""


def _through_origin(slope: float, x: Floats, y: Floats) -> Floats:
    """The ends of the line, where it leaves the axes."""
    ends = np.clip(x, y[0] / slope, y[1] / slope) if slope else np.array(x)
    return np.array([ends, slope * ends])


def _means(means: dict[str, Floats], spans: Floats) -> Iterator[Series]:
    """A mean too near a labelled one goes without, since its colour tells which arm it is."""
    labelled: list[Floats] = []
    for name, mean in means.items():
        crowded = any((np.abs(mean - other) < spans * LABEL_ROOM).all() for other in labelled)
        if not crowded:
            labelled.append(mean)
        yield Series(_NO_LABEL if crowded else name, [mean[0]], [mean[1]], looks.MARKED, "label")
