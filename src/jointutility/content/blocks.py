"""What a section is made of. A chart is plain data, for a workbook or a picture to draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

from jointutility.analysis.run import Analysis
from jointutility.content.looks import Look
from jointutility.text.wording import written

Mark = Literal["line", "points", "markers", "estimates", "label", "text"]

PROBABILITY_DECIMALS = 3
CORRELATION_DECIMALS = 2

_MOST_DECIMALS, _LARGEST_PLAIN = 8, 1e15


@dataclass(frozen=True)
class Series:
    """`x` holds the categories of a bar chart, and None is a gap.

    `mark` departs from the chart's kind: a line across a scatter, open markers on a line, or the
    squares of a forest plot's estimates. A label is one point with the series' name above it, and
    text is that name alone, starting at the point. Neither has an entry in the legend.
    """

    name: str
    x: Sequence[Any]
    y: Sequence[float | None]
    look: Look
    mark: Mark | None = None
    in_legend: bool = True

    @property
    def is_listed(self) -> bool:
        return self.in_legend and self.mark not in ("label", "text")


@dataclass(frozen=True)
class Axis:
    title: str
    lowest: float | None = None
    highest: float | None = None
    has_scale: bool = True  # False where only the shape matters, as for a density
    step: float | None = None  # between its labels
    rows: Sequence[str] = ()  # in place of a y scale: the names of the heights -1, -2 and so on


@dataclass(frozen=True)
class Chart:
    """A line has a numeric x axis. Bars have their categories on x, even when they lie down."""

    kind: Literal["line", "scatter", "bar", "horizontal bar"]
    title: str
    x: Axis
    y: Axis
    alt_text: str  # also its caption in Word
    series: Sequence[Series]
    legend: bool = True

    @property
    def has_bars(self) -> bool:
        return self.kind in ("bar", "horizontal bar")

    def mark(self, series: Series) -> Mark:
        return series.mark or ("points" if self.kind == "scatter" else "line")


@dataclass(frozen=True)
class Number:
    """`field` is its path in the JSON, by which a workbook finds a live formula for it."""

    value: float | None
    decimals: int
    field: str = ""
    if_none: str = "–"
    subtracted: str = ""  # for a difference, the path of the figure that is taken away

    def minus(self, other: "Number") -> "Number":
        value = None if self.value is None or other.value is None else self.value - other.value
        return Number(value, self.decimals, self.field, subtracted=other.field)

    def __str__(self) -> str:
        if self.value is None:
            return self.if_none
        if self.decimals > _MOST_DECIMALS or abs(self.value) >= _LARGEST_PLAIN:
            return written(self.value)
        return f"{self.value:z,.{self.decimals}f}"


def probability(value: float | None, field: str = "") -> Number:
    return Number(value, PROBABILITY_DECIMALS, field)


class Emphasis(Enum):
    HEADLINE = auto()
    BODY = auto()
    WARNING = auto()


@dataclass(frozen=True)
class Paragraph:
    text: str
    emphasis: Emphasis = Emphasis.BODY


@dataclass(frozen=True)
class ReportTable:
    """`key` is how a user's template asks for it, so it never changes."""

    key: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Number]]
    notes: Sequence[str] = ()

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)


@dataclass(frozen=True)
class Figure:
    """Its chart is worked out only by a renderer that draws it."""

    key: str
    chart: Callable[[], Chart]


Block = Paragraph | ReportTable | Figure


class Part(Enum):
    OPENING = auto()  # the first page: the decision, one table and one figure
    RESULTS = auto()  # the terminal shows up to here
    METHODS = auto()
    APPENDIX = auto()


@dataclass(frozen=True)
class Section:
    """A section with no blocks for an analysis is left out, with its title.

    `data` gives its entries in the JSON, which are also the fields of users' templates. They may
    be typed results. Users' templates can also ask for the tables and figures of a section that
    is not `shown`.
    """

    title: str
    part: Part
    blocks: Callable[[Analysis], Iterable[Block]]
    data: Callable[[Analysis], Mapping[str, object]] = lambda _: {}
    shown: Callable[[Analysis], bool] = lambda _: True
