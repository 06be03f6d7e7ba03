"""A forest plot that follows cells: names to the left, and figures to the right."""

from collections.abc import Iterator
from typing import NamedTuple

from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart, Series
from jointutility.documents import formulas as xl
from jointutility.documents.charts import follow
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.templates.frame import Call, Frame

PATIENTS = 1_000  # among whom a difference in a share is counted

_OUT_OF_SIGHT = -1  # below the plot, whose heights run from 0 to 1
_NO_LABEL = "\N{NO-BREAK SPACE}"  # for an empty one, Calc shows the point's value
_LABEL_ROOM = 0.6  # on each side, as a share of the width that the intervals cover
_GAP = 0.05  # of that room, before the figures
_NET_LOOKS = {
    "joint": looks.JOINT,
    "independent": looks.INDEPENDENT,
    "least favourable": looks.arm_look(0),
    "most favourable": looks.arm_look(1),
}


class _Row(NamedTuple):
    name: Operand
    figures: Term  # in words
    drawn: tuple[Term, Term, Term]  # the estimate and its limits, which are numbers if in use
    look: looks.Look


def plot(frame: Frame, net: Call, outcomes: Call) -> Chart:
    """The rows in use share the plot's height, and the others lie out of sight."""
    rows, sheet = [*_outcome_rows(frame, outcomes), *_net_rows(frame, net)], frame.chart_data
    sheet.heading("Rows of the forest plot")
    in_use = [xl.ISNUMBER(row.drawn[-1]) for row in rows]
    used = xl.cells(sheet.columns(["In use"], [list(map(xl.one_if, in_use))]))
    frame.workings.heading("The forest plot")
    step = frame.work("Height of a row", 1 / (xl.SUM(used) + 1))
    zero = frame.plotted(
        "No difference", {"At": [xl.term(0)] * 2, "Height": [xl.term(0), xl.term(1)]}
    )
    series: list[Series] = [follow("No difference", zero[:, 0], zero[:, 1], looks.GUIDE, "line")]
    points = []
    for at, (row, is_used) in enumerate(zip(rows, in_use, strict=True)):
        height = xl.IF(is_used, 1 - step * xl.SUM(used[: at + 1, 0]), _OUT_OF_SIGHT)
        columns = {"Weighted": [xl.IF(is_used, x, 0) for x in row.drawn], "Height": [height] * 3}
        cells = frame.plotted(f"Row {at + 1}", columns)
        points.append(xl.cells(cells))
        series.append(follow("Estimate", cells[0, 0], cells[0, 1], row.look, "estimates"))
        series.append(follow("Interval", cells[1:, 0], cells[1:, 1], row.look, "line"))

    lowest = frame.work("Lowest drawn", xl.MIN(0, *(each[:, 0] for each in points)))
    highest = frame.work("Highest drawn", xl.MAX(0, *(each[:, 0] for each in points)))
    room = frame.work("Room for labels", _LABEL_ROOM * (highest - lowest))
    heights = [each[0, 1] for each in points]
    for title, start, texts in (
        ("Names", lowest - room, [row.name for row in rows]),
        ("Figures", highest + _GAP * room, [row.figures for row in rows]),
    ):
        places = frame.plotted(title, {"Start": [start] * len(rows), "Height": heights})
        shown = (xl.IF(*each, _NO_LABEL) for each in zip(in_use, texts, strict=True))
        labels = sheet.columns(["Label"], [[frame.guarded(text, _NO_LABEL) for text in shown]])
        series += [
            follow(labels[at, 0], places[at, 0], places[at, 1], looks.MARKED, "text")
            for at in range(len(rows))
        ]
    # An axis makes room for points, and not for their labels.
    end = frame.plotted("The axis", {"End": [highest + room], "Height": [xl.term(0)]})
    series.append(follow(_NO_LABEL, end[:, 0], end[:, 1], looks.MARKED, "text"))
    return Chart(
        "scatter",
        "Each outcome's difference, and its weighted part in the net benefit",
        Axis("Difference times weight: left of 0 favours the comparator"),
        Axis("", 0, 1, has_scale=False, step=1),
        "A forest plot of each outcome's weighted difference with its interval, and of the net "
        "benefit with the outcomes independent and at either extreme of dependence.",
        series,
        legend=False,
    )


def with_weight(name: Term, weight: Term) -> Term:
    """A weight that was worked out, such as 1/0.35, is rounded to five figures."""
    decimals = xl.MAX(0, 4 - xl.INT(xl.LOG10(xl.ABS(weight))))
    rounded = xl.IF(weight.equals(0), 0, xl.ROUND(weight, decimals))
    return xl.joined(name, " (weight ", rounded, ")")


def _outcome_rows(frame: Frame, outcomes: Call) -> Iterator[_Row]:
    for at in range(1, outcomes.result.place.height):
        name, kind, mean, lower, upper, weight, weighted = outcomes.result[at, :].entries
        frame.workings.heading(f"Outcome {at} on the forest plot")
        is_share = kind.reads("share")
        scale = frame.work("Scale", xl.IFERROR(xl.IF(is_share, PATIENTS, 1), 1))
        unit = xl.IF(is_share, f" per {PATIENTS:,}", "")
        figures = _in_words(frame, scale * mean, scale * lower, scale * upper, unit)
        drawn = weighted, weight * lower, weight * upper
        yield _Row(with_weight(name, weight), figures, drawn, looks.MARKED)


def _net_rows(frame: Frame, net: Call) -> Iterator[_Row]:
    for way, look in _NET_LOOKS.items():
        frame.workings.heading(f"Net benefit on the forest plot, {way}")
        mean, lower, upper = map(net.only_entry, ("Mean", f"Lower, {way}", f"Upper, {way}"))
        figures = _in_words(frame, mean, lower, upper, "", net.only_entry("SD, independent"))
        name = "Net, with your correlations" if way == "joint" else f"Net, {way}"
        yield _Row(name, figures, (mean, lower, upper), look)


def _in_words(
    frame: Frame, mean: Term, lower: Term, upper: Term, unit: Operand, size: Term | None = None
) -> Term:
    """Write an estimate as in "+20 per 1,000 (-13 to +53)", to suit `size` or else its width."""
    if size is None:
        size = xl.IF(upper - lower > 0, upper - lower, xl.ABS(mean))
    decimals = frame.work("Decimals", xl.IFERROR(xl.MAX(0, 1 - xl.INT(xl.LOG10(size))), 2))
    middle, start, end = (
        xl.joined(xl.IF(x > 0, "+", ""), xl.FIXED(x, decimals)) for x in (mean, lower, upper)
    )
    written = xl.joined(middle, unit, " (", start, " to ", end, ")")
    return frame.work("In words", xl.IFERROR(written, ""))
