"""Drawing a chart natively in a workbook, where it can follow cells."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart, Mark, Series
from jointutility.content.looks import Look
from jointutility.documents import theme
from jointutility.documents.layout import Book, Ref, Sheet, clean

DATA_SHEET = "Chart data"

_POINTS = {"type": "scatter", "subtype": "straight_with_markers"}  # a line has a numeric x axis too
_BARS = {"bar": {"type": "column"}, "horizontal bar": {"type": "bar"}}
_TITLE_ROWS, _AXIS_ROWS = 2, 3  # of the sheet, above and below a plot that has named rows
_ROW_NAME = theme.Style(size=10, shrink=True)
_RULED = replace(_ROW_NAME, rule=theme.RULE)  # under each named row
_FONT = {"name": theme.FONT, "size": 10, "color": theme.INK, "bold": False}


@dataclass(frozen=True, kw_only=True)
class LiveSeries(Series):
    """A series whose points, and perhaps whose name, are in cells."""

    x_ref: Ref
    y_ref: Ref
    name_ref: Ref | None = None


@dataclass(frozen=True)
class LiveAxis(Axis):
    number: str = theme.GENERAL  # a format with conditions loses its minus sign in Calc
    title_ref: Ref | None = None  # a cell that holds the title


def follow(
    name: str | Ref, x: Ref, y: Ref, look: Look, mark: Mark | None = None, *, in_legend: bool = True
) -> LiveSeries:
    """A series that follows cells which are already written."""
    xs = x.values.ravel().tolist()
    ys = [v if isinstance(v, int | float) else None for v in y.values.ravel().tolist()]
    text, cell = (name.value, name) if isinstance(name, Ref) else (name, None)
    return LiveSeries(text, xs, ys, look, mark, in_legend, x_ref=x, y_ref=y, name_ref=cell)


def place(sheet: Sheet, *charts: Chart, rows: int = 16, columns: int | None = None) -> Ref:
    """Draw charts side by side. Series without cells get some, on the sheet DATA_SHEET.

    They cover the first `columns`, or else all. Returns the next column's cells beside them.
    """
    drawn = [
        (_native(sheet.book, chart, gridlines=not chart.y.rows), chart.alt_text) for chart in charts
    ]
    return sheet.draw(drawn, rows, columns or len(sheet.widths))


def place_beside_names(sheet: Sheet, chart: Chart, legend_rows: int, columns: int) -> None:
    """Draw a chart of named rows over cells that hold the names, which it would cut or wrap."""
    room = int(sheet.widths[0])
    names = [
        [line for part in name.split("\n") for line in textwrap.wrap(part, room)]
        for name in chart.y.rows or chart.series[0].x
    ]
    depth = max(map(len, names))
    if chart.has_bars:
        chart = replace(chart, x=Axis("", has_scale=False))
    else:
        depth = depth if depth > 1 else 3  # for several intervals, with the name at their middle
        chart = replace(chart, y=Axis("", -len(names) - 0.5, -0.5, has_scale=False))
    rows = _TITLE_ROWS + depth * len(names) + _AXIS_ROWS + legend_rows
    for at, lines in enumerate(names):
        top = sheet.next_row + _TITLE_ROWS + at * depth
        for column in range(columns):
            sheet.put(Ref(sheet, top + depth - 1, column), None, _RULED)
        for row, line in enumerate(lines, (depth - len(lines)) // 2):
            sheet.put(Ref(sheet, top + row, 0), line, _RULED if row == depth - 1 else _ROW_NAME)
    longest = max(len(line) for lines in names for line in lines)
    left = min(room + 1, longest + 2) / sum(sheet.widths[:columns])
    layout = {"x": left, "width": 0.96 - left}
    layout |= {"y": _TITLE_ROWS / rows, "height": depth * len(names) / rows}
    native = _native(sheet.book, chart, gridlines=chart.has_bars)
    native.set_plotarea({"layout": layout, "fill": {"none": True}})
    native.set_chartarea({"border": {"none": True}, "fill": {"none": True}})
    sheet.draw([(native, chart.alt_text)], rows, columns)


def _native(book: Book, chart: Chart, *, gridlines: bool) -> Any:
    native = book.native.add_chart(_BARS.get(chart.kind, _POINTS))
    for series in chart.series:
        drawn = _bars(series.look) if chart.has_bars else _marks(chart.mark(series), series.look)
        if not series.name.strip():  # or else Calc would label its point with a value
            drawn.pop("data_labels", None)
        native.add_series(_source(book, chart, series) | drawn)
    native.set_title({"name": _plain(chart.title), "name_font": _FONT | {"size": 12, "bold": True}})
    grid = {"visible": gridlines, "line": {"color": theme.RULE, "width": 0.5}}
    x, y = _axis(chart.x), _axis(chart.y) | {"major_gridlines": grid}
    if chart.kind == "horizontal bar":
        # The first category goes at the top, and the values' axis stays at the bottom.
        x, y = y | {"label_position": "high"}, x | {"reverse": True}
    native.set_x_axis(x)
    native.set_y_axis(y)
    unlisted = [at for at, each in enumerate(chart.series) if not each.is_listed]
    legend = {"position": "bottom", "font": _FONT, "delete_series": unlisted}
    native.set_legend(legend if chart.legend else {"none": True})
    native.set_chartarea({"border": {"color": theme.RULE}})
    return native


def _source(book: Book, chart: Chart, series: Series) -> dict[str, Any]:
    if not isinstance(series, LiveSeries):
        if DATA_SHEET not in book.sheets:
            book.sheet(DATA_SHEET, (30, 30)).print_nothing()
        sheet = book.sheets[DATA_SHEET]
        sheet.heading(chart.title)
        cells = sheet.columns([chart.x.title, series.name], [list(series.x), list(series.y)])
        series = LiveSeries(**vars(series), x_ref=cells[:, 0], y_ref=cells[:, 1])
    return {
        "name": f"={series.name_ref.address}" if series.name_ref else _plain(series.name),
        "name_data": [clean(series.name)],
        "categories": f"={series.x_ref.address}",
        "categories_data": [_cached(x) for x in series.x],
        "values": f"={series.y_ref.address}",
        "values_data": [_cached(y) for y in series.y],
    }


def _cached(value: Any) -> Any:
    return clean(value) if isinstance(value, str) else value if hasattr(value, "real") else None


def _bars(look: Look) -> dict[str, Any]:
    hatched = {"pattern": "wide_upward_diagonal", "fg_color": look.colour, "bg_color": theme.WHITE}
    fill = {"pattern": hatched} if look.dashed else {"fill": {"color": look.colour}}
    return fill | {"border": {"color": look.colour}, "gap": 70}


def _marks(mark: Mark, look: Look) -> dict[str, Any]:
    if mark == "line":
        line = {
            "color": look.colour,
            "width": look.width,
            # Excel draws the last series on top and Calc the first, so a wide line must let a
            # dashed one show through.
            "transparency": 45 if look.width >= looks.JOINT.width else 0,
            "dash_type": "dash" if look.dashed else "solid",
        }
        return {"line": line, "marker": {"type": "none"}}
    marker = {"type": "circle", "size": 3, "fill": {"color": look.colour}, "border": {"none": True}}
    if mark == "points":
        return {"line": {"none": True}, "marker": marker}
    if mark == "estimates":
        return {"line": {"none": True}, "marker": marker | {"type": "square", "size": 7}}
    if mark == "text":
        name = {"series_name": True, "position": "right", "font": _FONT | {"size": 9}}
        name["fill"] = {"color": theme.WHITE, "transparency": 15}
        return {"line": {"none": True}, "marker": {"type": "none"}, "data_labels": name}
    if mark != "label":
        # Calc draws a marker in its fill alone, so a hollow one would not show.
        return {"line": {"none": True}, "marker": marker | {"size": 5}}
    side = "below" if look == looks.INDEPENDENT else "above"  # it may lie on top of the joint one
    return {
        "line": {"none": True},
        "marker": marker | {"type": "diamond", "size": 8, "border": {"color": theme.INK}},
        "data_labels": {
            "series_name": True,
            "position": side,
            "font": _FONT | {"bold": True},
            "fill": {"color": theme.WHITE, "transparency": 15},
        },
    }


def _axis(given: Axis) -> dict[str, Any]:
    axis = given if isinstance(given, LiveAxis) else LiveAxis(**vars(given))
    return {
        "name": f"={axis.title_ref.address}" if axis.title_ref else _plain(axis.title),
        "data": [clean(axis.title)],
        "name_font": _FONT,
        "num_font": _FONT | {"size": 9},
        "num_format": axis.number,
        "min": axis.lowest,
        "max": axis.highest,
        "major_unit": axis.step,
        "crossing": None if axis.lowest is None else "min",
        # Low keeps the numbers clear of the data when an axis crosses at 0.
        "label_position": "low" if axis.has_scale else "none",
        # With no scale it would only hide a threshold of 0.
        "line": {"color": theme.GREY} if axis.has_scale else {"none": True},
    }


def _plain(text: str) -> str:
    """XlsxWriter takes anything like Sheet!A1 for a reference. An invisible joiner stops that."""
    return clean(text).replace("!", "!\u2060")
