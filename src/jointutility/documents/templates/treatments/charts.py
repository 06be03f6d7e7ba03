"""The acceptability curves, the EVPI curve and the cost-effectiveness plane.

The add-in gives them over a wide range, which does not depend on the weights. Formulas then cut
that range to suit the weights in use.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jointutility.analysis.economics import WIDE, WIDE_STEPS
from jointutility.content import looks
from jointutility.content.blocks import Chart, Series
from jointutility.content.choice import curve_look
from jointutility.content.figures import LABEL_ROOM
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.charts import LiveAxis, follow
from jointutility.documents.formulas import Term
from jointutility.documents.layout import Ref
from jointutility.documents.templates import blocks
from jointutility.documents.templates.frame import TOLERANCE, Call
from jointutility.documents.templates.inputs import with_unit
from jointutility.documents.templates.treatments.arms import MOST_ARMS, NativeMoments, PastedArms
from jointutility.engine.plane import ELLIPSE_STEPS, Dominance

_POINTS = WIDE_STEPS + MOST_ARMS  # with 0, and an ICER between each two arms
_DOTS = 25
_BELOW_THE_AXIS = -1  # where an unused arm's curves are put out of sight
_PAST_THE_WEIGHT, _FAR_PAST_THE_WEIGHT = 1.5, 10
POINTS = 200

_NO_LABEL = "\N{NO-BREAK SPACE}"  # for an empty one, Calc shows the point's value


class CurveCharts:
    def __init__(self, arms: PastedArms, highest: Term) -> None:
        self._arms, self._frame, self._highest = arms, arms.frame, highest
        name, arguments = (
            "ACCEPTABILITY_CURVES",
            (*arms.draws, xl.N(highest), arms.inputs.qaly_weight),
        )
        height = _POINTS + 2  # with its headings, and perhaps a note
        self._call = self._frame.call(name, *arguments, height=height, width=4 + 2 * MOST_ARMS)

    def cut(self, weights: Sequence[Term]) -> None:
        """`weights` are the values of willingness to pay in use, each per unit of harm."""
        frame, work, grid = self._frame, self._frame.work, self._call.column("Weight")
        frame.workings.heading("The range of the curves")
        last = xl.INDEX(grid, work("Points calculated", xl.COUNT(grid)))
        grid, end = xl.span(grid[0, 0], last), work("The last of them", last)
        close_up = work("Past the last change of best arm", end / WIDE)
        chosen = work("Highest willingness to pay in use", xl.MAX(*weights))
        wanted = work(
            "Upper end of the axis, to suit that value",
            xl.MAX(_PAST_THE_WEIGHT * chosen, xl.MIN(close_up, _FAR_PAST_THE_WEIGHT * chosen)),
        )
        automatic = xl.IF(xl.AND(wanted > 0, wanted <= end), wanted, close_up)
        top = work("Highest wanted", xl.IF(xl.N(self._highest) > 0, end, automatic))
        nudge = work("So that rounding never misses a point", 1 + TOLERANCE)
        shown = work("Points shown", xl.MATCH(top * nudge, grid, 1))
        top = work("Highest shown", xl.INDEX(grid, shown))
        self.note = xl.IF(
            chosen > top,
            "Your willingness to pay lies beyond the end of the curves. To see it, enter a highest "
            "value on the Inputs sheet.",
            "Dots mark the frontier: the arm that is most often best need not be best on average.",
        )
        # One that is beyond the end is drawn on the axis, where it does not show.
        self._weights = [xl.IF(weight <= top, weight, 0) for weight in weights]

        sheet = frame.chart_data
        sheet.heading("Points on the curves: the last one shown is repeated")
        points = xl.this_row(sheet.columns(["Point"], [np.arange(1, _POINTS + 1)]))
        self._rows = xl.this_row(sheet.columns(["Row"], [xl.IF(points < shown, points, shown)]))
        sheet.heading("Dots on the frontier, about evenly spaced")
        shares = xl.this_row(sheet.columns(["Share"], [np.linspace(0, 1, _DOTS + 1)]))
        nearest = xl.MATCH(shares * top * nudge, grid, 1)
        self._dotted = xl.this_row(sheet.columns(["Row"], [nearest]))
        inputs = self._arms.inputs
        priced = xl.IF(inputs.units.equals(""), "per QALY", xl.joined(inputs.units, " per QALY"))
        priced = with_unit(xl.term("Willingness to pay"), priced)
        title = xl.IF(inputs.is_wtp, priced, "Benefit weight ÷ harm weight")
        self._x = blocks.titled(inputs, "Willingness to pay", title, lowest=0)

    def acceptability(self) -> Chart:
        frame, call = self._frame, self._call
        each_arm = call.result[1:, -2 * MOST_ARMS :]  # joint, then independent
        columns = {"Weight": xl.INDEX(call.column("Weight"), self._rows)}
        for at in range(2 * MOST_ARMS):
            label = f"Arm {at // 2 + 1}, {'independent' if at % 2 else 'joint'}"
            probability = xl.INDEX(each_arm[:, at], self._rows)
            columns[label] = xl.IF(self._arms.number > at // 2, probability, _BELOW_THE_AXIS)
        data = frame.plotted(f"Acceptability ({_BELOW_THE_AXIS} hides an unused arm)", columns)
        lines = [
            follow(name, data[:, 0], data[:, at + 1], _look(at // 2, independent=at % 2 == 1))
            for at, name in enumerate(list(columns)[1:])
        ]
        dotted = {x: xl.INDEX(call.column(x), self._dotted) for x in ("Weight", "Frontier")}
        frontier = frame.plotted("The frontier", dotted)
        return Chart(
            "line",
            "Acceptability curves",
            self._x,
            LiveAxis("Probability of being best", 0, 1, number=theme.WHOLE_PERCENT),
            "Each arm's probability of being best at each willingness to pay. Wide lines are joint "
            "and dashed lines are independent. Dots mark the arm that is best on average.",
            [
                *lines,
                follow("Best on average", frontier[:, 0], frontier[:, 1], looks.MARKED, "markers"),
                *self._weights_in_use(xl.term(1)),
            ],
            legend=False,
        )

    def evpi(self) -> Chart:
        arms, inputs = self._arms, self._arms.inputs
        columns = {"Weight": xl.INDEX(self._call.column("Weight"), self._rows)}
        for name in "EVPI, joint", "EVPI, independent":
            evpi = inputs.w_harm * xl.INDEX(self._call.column(name), self._rows)
            columns[name] = xl.IF(arms.has_evpi, evpi, xl.NOT_AVAILABLE)
        data = self._frame.plotted("The EVPI", columns)
        title = with_unit(xl.term("EVPI per patient"), inputs.units)
        return Chart(
            "line",
            "Expected value of perfect information",
            self._x,
            blocks.titled(inputs, "EVPI per patient", title, lowest=0),
            "The expected value of perfect information (EVPI) per patient, joint and independent.",
            [
                *blocks.both_ways(data[:, 0], data[:, 1], data[:, 2]),
                *self._weights_in_use(xl.MAX(xl.cells(data[:, 1:]))),
            ],
        )

    def _weights_in_use(self, height: Term) -> list[Series]:
        lines: list[Series] = []
        for weight in self._weights:
            columns = {"Weight": [weight, weight], "Height": [xl.term(0), height]}
            ends = self._frame.plotted("A willingness to pay in use", columns)
            name = "Willingness to pay"
            lines.append(follow(name, ends[:, 0], ends[:, 1], looks.GUIDE, in_legend=not lines))
        return lines


def _look(arm: int, *, independent: bool) -> looks.Look:
    """A workbook draws a wide line translucent, so its colour needs no paling."""
    look = curve_look(arm, independent=independent)
    return look if independent else replace(look, colour=looks.arm_look(arm).colour)


def plane(arms: PastedArms, moments: NativeMoments, icers: Call, weights: Sequence[Term]) -> Chart:
    """`weights` are the benefit weights in use, each of which has a line."""
    frame, inputs = arms.frame, arms.inputs
    benefit = inputs.worded(arms.gain, inputs.benefit)
    benefits, harms = _clouds(arms)
    ellipses, outlines = _ellipses(arms, moments)
    covered = (xl.cells(benefits), xl.cells(outlines[0])), (xl.cells(harms), xl.cells(outlines[1]))
    limits = blocks.limits(frame, *covered)
    centre = [xl.INDEX(side, arms.comparator) for side in (moments.benefits, moments.harms)]
    return Chart(
        "scatter",
        "Each arm against the comparator",
        blocks.titled(inputs, "Incremental benefit", xl.joined("Incremental ", benefit)),
        blocks.titled(inputs, "Incremental cost or harm", xl.joined("Incremental ", inputs.harm)),
        "The cost-effectiveness plane, with the comparator at the origin: each arm's draws, its "
        "mean, and its joint and independent ellipses, the frontier and the willingness to pay.",
        [
            *(
                follow(f"Arm {arm + 1}", benefits[:, arm], harms[:, arm], looks.arm_look(arm))
                for arm in range(MOST_ARMS)
            ),
            *ellipses,
            *(blocks.threshold_line(inputs, weight, limits) for weight in weights),
            _frontier(arms, icers, centre),
            *_means(arms, moments, centre, limits),
        ],
        legend=False,
    )


def _clouds(arms: PastedArms) -> list[Ref]:
    frame = arms.frame
    numbers = blocks.thinned(frame, arms.count, POINTS)
    clouds = []
    for side, body in zip(("benefit", "harm"), arms.bodies, strict=True):
        base, columns = xl.INDEX(body, numbers, arms.comparator), {}
        for arm in range(1, MOST_ARMS + 1):
            step = xl.INDEX(body, numbers, arm) - base
            step = arms.inputs.qaly_weight * step if side == "benefit" else step
            columns[f"Arm {arm}"] = xl.IF(arms.number >= arm, step, 0)
        clouds.append(frame.plotted(f"Incremental {side}", columns))
    return clouds


def _ellipses(arms: PastedArms, moments: NativeMoments) -> tuple[list[Series], list[Ref]]:
    """Return normal ellipses, and the cells of their benefits and harms."""
    frame = arms.frame
    frame.workings.heading("The ellipses")
    radius = frame.work("Radius, in SDs", xl.SQRT(-2 * xl.LN(1 - arms.inputs.level)))
    angles = np.linspace(0, 2 * math.pi, ELLIPSE_STEPS + 1)
    frame.chart_data.heading("A circle")
    circle = frame.chart_data.columns(["Across", "Up"], [np.cos(angles), np.sin(angles)])
    across, up = xl.this_row(circle[:, 0]), xl.this_row(circle[:, 1])
    benefits, harms = {}, {}
    for number, its in enumerate(moments.increments, 1):
        correlation = frame.work(f"Correlation {number}", xl.IFERROR(its.correlation, 0))
        leaning = correlation * across + xl.SQRT(xl.MAX(0, 1 - correlation**2)) * up
        benefits[f"Increment {number}"] = its.benefit + radius * its.sd_benefit * across
        harms[f"{number}, joint"] = its.harm + radius * its.sd_harm * leaning
        harms[f"{number}, independent"] = its.harm + radius * its.sd_harm * up
    x, y = frame.plotted("Ellipses: benefit", benefits), frame.plotted("Ellipses: harm", harms)
    series: list[Series] = [
        follow(f"Ellipse, {side}", x[:, at], y[:, 2 * at + place], look, "line")
        for at in range(MOST_ARMS - 1)
        for place, (side, look) in enumerate(looks.WAYS.items())
    ]
    return series, [x, y]


def _frontier(arms: PastedArms, icers: Call, centre: Sequence[Term]) -> Series:
    """An arm that is off the frontier repeats the point before it. The cheapest is always on it."""
    frame, sheet = arms.frame, arms.frame.workings
    sheet.heading("The frontier on the plane")
    sheet.header(["Incremental benefit", "Incremental harm"])
    points: list[list[Term]] = []
    for row, status in enumerate(icers.column("Status").entries):
        means = [icers.column(side)[row, 0] for side in ("Benefit", "Harm")]
        point = [mean - origin for mean, origin in zip(means, centre, strict=True)]
        if points:
            is_on_it = xl.IF(arms.number > row, status.reads(Dominance.FRONTIER.value), False)
            point = [xl.IF(is_on_it, *either) for either in zip(point, points[-1], strict=True)]
        points.append(xl.cells(sheet.row(point)).entries)
    benefits, harms = zip(*points, strict=True)
    data = frame.plotted("The frontier on the plane", {"Benefit": benefits, "Harm": harms})
    return follow("Frontier", data[:, 0], data[:, 1], looks.MARKED, "line")


def _means(
    arms: PastedArms, moments: NativeMoments, centre: Sequence[Term], limits: blocks.Limits
) -> list[Series]:
    """A mean too near an earlier one has no label, since its colour tells which arm it is."""
    frame = arms.frame
    columns = {
        name: [xl.IF(arms.number > arm, mean - origin, 0) for arm, mean in enumerate(side.entries)]
        for name, side, origin in zip(
            ("Benefit", "Harm"), (moments.benefits, moments.harms), centre, strict=True
        )
    }
    means = xl.cells(frame.plotted("Mean increments", columns))
    room = [
        frame.work(f"Room for a label, {way}", share * (highest - lowest))
        for way, share, (lowest, highest) in zip(("across", "up"), LABEL_ROOM, limits, strict=True)
    ]
    labels = [arms.names[0, 0]]
    for arm in range(1, MOST_ARMS):
        near = (xl.one_if(xl.ABS(means[:arm, at] - means[arm, at]) < room[at]) for at in (0, 1))
        is_hidden = xl.OR(xl.SUMPRODUCT(*near) > 0, arms.number <= arm)
        labels.append(frame.guarded(xl.IF(is_hidden, _NO_LABEL, arms.names[arm, 0]), _NO_LABEL))
    names = frame.chart_data.columns(["Label"], [labels])
    return [
        follow(names[arm, 0], means.place[arm, 0], means.place[arm, 1], looks.MARKED, "label")
        for arm in range(MOST_ARMS)
    ]
