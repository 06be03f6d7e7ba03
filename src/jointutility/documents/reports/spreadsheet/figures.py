"""Fitting a report's charts to a sheet, so that every name, line and legend can be read."""

import math
from dataclasses import replace

from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart, Series
from jointutility.documents import theme
from jointutility.documents.charts import LiveAxis, place, place_beside_names
from jointutility.documents.layout import Sheet

CHART_COLUMNS = 4

_ROWS, _PLANE_ROWS = 19, 24
_LEGEND_WIDTH, _KEY_WIDTH = 100, 12  # in characters
_LONG_AXIS = 100


def draw(sheet: Sheet, chart: Chart, threshold: float) -> None:
    if chart.y.rows or chart.kind == "horizontal bar":
        series = [_listed_if_at(threshold, each) for each in chart.series]
        chart = replace(chart, series=series)
        place_beside_names(sheet, chart, _legend_rows(chart), CHART_COLUMNS + 1)
        return
    chart = replace(chart, series=_above_the_points(chart))
    if not chart.has_bars:
        x = _with_separators(chart.x, [x for each in chart.series for x in each.x])
        y = _with_separators(chart.y, [y for each in chart.series for y in each.y if y is not None])
        chart = replace(chart, x=x, y=y)
    rows = _PLANE_ROWS if chart.kind == "scatter" else _ROWS
    place(sheet, chart, rows=rows + _legend_rows(chart), columns=CHART_COLUMNS)


def _legend_rows(chart: Chart) -> int:
    """A legend's columns are as wide as its longest name, and what does not fit is dropped."""
    names = [each.name for each in chart.series if each.is_listed]
    if not (chart.legend and names):
        return 0
    in_a_row = max(1, _LEGEND_WIDTH // (_KEY_WIDTH + max(map(len, names))))
    return math.ceil(len(names) / in_a_row)


def _listed_if_at(threshold: float, series: Series) -> Series:
    is_threshold = series.look == looks.GUIDE and series.x[0] == threshold
    return replace(series, in_legend=True) if is_threshold else series


def _above_the_points(chart: Chart) -> list[Series]:
    """Excel draws the last series on top and Calc the first, so lines and means go at both ends."""
    if all(chart.mark(each) != "points" for each in chart.series):
        return list(chart.series)
    marks = [each for each in chart.series if each.look in (looks.GUIDE, looks.MARKED)]
    copies = [replace(each, in_legend=False) for each in marks if each.mark != "text"]
    return [*copies, *chart.series]


def _with_separators(axis: Axis, values: list[float]) -> Axis:
    """An axis this long has whole numbers for its labels."""
    lowest = min(values) if axis.lowest is None else axis.lowest
    highest = max(values) if axis.highest is None else axis.highest
    return LiveAxis(**vars(axis), number=theme.COUNT) if highest - lowest > _LONG_AXIS else axis
