"""A chart as a picture, for Word."""

import io
import textwrap
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jointutility.content.blocks import Chart, Series
from jointutility.documents import theme
from jointutility.text.wording import writable, written

INCHES = (6.0, 3.4)
_ROW_INCHES, _DOTS_AN_INCH = 0.42, 200
_CHARACTERS_ACROSS, _CHARACTERS_FOR_A_KEY = 96, 8

# Dollar signs in a header are text, not mathematics.
_SETTINGS = {"text.parse_math": False, "font.size": 9, "text.color": theme.INK}
_ON_WHITE: dict[str, Any] = {
    "bbox": {"facecolor": theme.WHITE, "alpha": 0.8, "linewidth": 0, "pad": 1},
    "zorder": 5,
}


def picture(chart: Chart) -> bytes:
    """Draw a chart as a PNG. Its title is left to the caption."""
    with rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the caption has the name in Word's own fonts
        figure = Figure((INCHES[0], _height(chart)), _DOTS_AN_INCH)
        canvas, legend_top = FigureCanvasAgg(figure), 0.0
        axes = figure.add_subplot()
        drawn = [_draw(axes, chart, at, series) for at, series in enumerate(chart.series)]
        _set_axes(axes, chart)
        if chart.legend:
            pairs = zip(drawn, chart.series, strict=True)
            listed = {handle: _fitted(each.name, 28) for handle, each in pairs if each.is_listed}
            longest = max(len(line) for name in listed.values() for line in name.split("\n"))
            columns = _CHARACTERS_ACROSS // (longest + _CHARACTERS_FOR_A_KEY)
            legend = figure.legend(
                listed, listed.values(), loc="lower center", ncols=columns, frameon=False
            )
            for handle in legend.legend_handles:
                if isinstance(handle, PathCollection):  # a cloud's own points are too small to see
                    handle.set(sizes=[24], alpha=1)
            legend_top = legend.get_window_extent().y1 / figure.bbox.height
        # This measures the labels once, where a constrained layout and savefig would do so often.
        figure.tight_layout(pad=0.5, rect=(0, legend_top, 1, 1))
        content = io.BytesIO()
        options = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}}
        canvas.print_png(content, **options)  # type: ignore[no-untyped-call]
    return content.getvalue()


def _height(chart: Chart) -> float:
    return 1 + _ROW_INCHES * max(len(chart.y.rows), 3) if chart.y.rows else INCHES[1]


def _set_axes(axes: Axes, chart: Chart) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    if chart.kind == "horizontal bar":
        axes.set(xlabel=_fitted(chart.y.title, 90), xlim=(chart.y.lowest, chart.y.highest))
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(_tick)
        axes.grid(axis="x", color=theme.RULE, linewidth=0.5)
        return
    axes.set(
        xlabel=_fitted(chart.x.title, 50 if chart.y.rows else 90), ylabel=_fitted(chart.y.title, 40)
    )
    axes.set_ylim(chart.y.lowest, chart.y.highest)
    axes.yaxis.set_major_formatter(_tick)
    axes.grid(axis="y", color=theme.RULE, linewidth=0.5)
    if not chart.y.has_scale:
        names = ["\n".join(_fitted(x, 44, 2) for x in row.split("\n")) for row in chart.y.rows]
        axes.set_yticks(-1 - np.arange(len(names)), names)
        axes.tick_params(axis="y", length=0)
    if not chart.has_bars:
        axes.set_xlim(chart.x.lowest, chart.x.highest)
        axes.xaxis.set_major_formatter(_tick)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if chart.kind == "scatter" and not chart.y.rows:
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        if left < 0 < right and bottom < 0 < top:
            for through_origin in axes.axhline, axes.axvline:
                through_origin(0, color=theme.INK, linewidth=0.6, zorder=0.8)


def _tick(value: float, _: object) -> str:
    return written(value, 6) if abs(value) < 1000 or value % 1 else f"{value:,.0f}"


def _draw(axes: Axes, chart: Chart, at: int, series: Series) -> Any:
    look, y = series.look, np.array(series.y, float)
    if chart.kind == "horizontal bar":
        axes.set_yticks(np.arange(len(y)), [_fitted(str(label), 40, 2) for label in series.x])
        return axes.barh(np.arange(len(y)), y, 0.7, color=look.colour)
    if chart.kind == "bar":
        width, places = 0.8 / len(chart.series), np.arange(len(y))
        labels = [_fitted(str(label), 70 // len(y) + 4) for label in series.x]
        axes.set_xticks(places, labels, rotation=90 if len(y) > 10 else 0)
        fill: dict[str, Any] = {"facecolor": look.colour}
        if look.dashed:
            fill = {"facecolor": theme.WHITE, "hatch": "////"}
        return axes.bar(places - 0.4 + (at + 0.5) * width, y, width, edgecolor=look.colour, **fill)
    if chart.mark(series) == "points":
        return axes.scatter(
            series.x, y, s=5, color=look.colour, alpha=0.6, linewidths=0, zorder=2.1
        )
    if chart.mark(series) == "estimates":
        return axes.scatter(series.x, y, s=28, marker="s", color=look.colour, zorder=3)
    if chart.mark(series) == "text":
        return axes.text(series.x[0], y[0], writable(series.name), va="center", **_ON_WHITE)
    if chart.mark(series) == "markers":
        hollow: dict[str, Any] = {"facecolors": "none", "edgecolors": look.colour}
        return axes.scatter(series.x, y, s=24, linewidths=0.8, zorder=3, clip_on=False, **hollow)
    if chart.mark(series) == "label":
        point = axes.scatter(
            series.x, y, s=28, marker="D", color=look.colour, edgecolors=theme.WHITE, zorder=4
        )
        axes.annotate(
            _fitted(series.name, 24),
            (series.x[0], y[0]),
            xytext=(0, 6),
            textcoords="offset points",
            ha="center",
            **_ON_WHITE,
        )
        return point
    style = "--" if look.dashed else "-"
    return axes.plot(series.x, y, color=look.colour, linestyle=style, linewidth=0.8 * look.width)[0]


def _fitted(text: str, width: int, lines: int = 3) -> str:
    """Wrap a name. One that is too long loses its middle, since names often differ at the end."""
    wrapped = textwrap.wrap(writable(text), width)
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    return "\n".join([*wrapped[: lines - 1], f"…{writable(text)[1 - width :]}"])
