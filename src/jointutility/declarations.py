"""Options and results' columns are declared once, on the fields of dataclasses.

The command line, Python, the templates, the cell tables and the reports all read them from there.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from jointutility.errors import NUM, InputError

WAYS = "joint", "independent"


@dataclass(frozen=True)
class Limits:
    """The numbers that an option may take."""

    lowest: float = -math.inf
    highest: float = math.inf
    with_ends: bool = True
    whole: bool = False

    def allow(self, value: float) -> bool:
        is_inside = self.lowest < value < self.highest
        is_an_end = self.with_ends and value in (self.lowest, self.highest)
        return math.isfinite(value) and (is_inside or is_an_end) and not (self.whole and value % 1)

    def __str__(self) -> str:
        number = "a whole number" if self.whole else "a number"
        if not self.with_ends and self.highest == math.inf:
            return f"{number} above {self.lowest:g}"
        if not self.with_ends:
            return f"{number} above {self.lowest:g} and below {self.highest:g}"
        if self.whole:
            return f"{number} from {self.lowest:,.0f} to the limit of {self.highest:,.0f}"
        if self.highest < math.inf:
            return f"{number} from {self.lowest:g} to {self.highest:g}"
        return f"{number} of {self.lowest:g} or more" if self.lowest > -math.inf else number


ANY_NUMBER, NOT_NEGATIVE, PROBABILITY = Limits(), Limits(0), Limits(0, 1)
POSITIVE = Limits(0, with_ends=False)


@dataclass(frozen=True)
class Option:
    """Something that the user chooses. One whose default is () may be given several times."""

    default: Any
    help: str
    takes: Limits | tuple[str, ...] | None = None  # numbers or choices, or else any text
    value_name: str | tuple[str, ...] = "X"  # in the command line's help
    label: str = ""  # on a workbook's Inputs sheet
    unit: str = ""
    keyword: str = ""  # what users call it, if not by its field's name
    may_be_column: bool = False  # it may have a value in each row, which is read with the data

    def convert(self, value: Any) -> Any:
        if isinstance(self.value_name, tuple):
            return (value,) if isinstance(value, str) else tuple(map(str, value))
        if isinstance(self.takes, Limits):
            if self.may_be_column and isinstance(value, str):
                raise InputError(
                    f'"{value}" is not a number. Give columns to read_study or study_of.'
                )
            return int(value) if self.takes.whole and float(value).is_integer() else float(value)
        if self.default is False:
            return bool(value)
        return f"{value:.15g}" if isinstance(value, float) else str(value)  # such as a dose

    def check(self, name: str, given: Any) -> None:
        for value in given if isinstance(given, tuple) else [given]:
            if value is None or self.takes is None:
                continue
            remedy = f"Correct `{name}`."
            if isinstance(self.takes, Limits) and not self.takes.allow(value):
                raise InputError(f"{value:.10g} is not {self.takes}.", NUM, remedy=remedy)
            if isinstance(self.takes, tuple) and value not in self.takes:
                raise InputError(f'"{value}" is not one of {", ".join(self.takes)}.', remedy=remedy)


def option(default: Any, help: str, *details: Any, **named: Any) -> Any:
    """Declare a dataclass's field as an `Option`."""
    return field(default=default, metadata={Option: Option(default, help, *details, **named)})


def options(kind: type) -> dict[str, Option]:
    return {each.name: each.metadata[Option] for each in fields(kind) if Option in each.metadata}


def converted(kind: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return keywords for a dataclass. An option that repeats takes one value or any sequence."""
    renamed = {declared.keyword: name for name, declared in options(kind).items()}
    keywords = {renamed.get(keyword, keyword): value for keyword, value in given.items()}
    for name in keywords.keys() & options(kind).keys():
        declared, value = options(kind)[name], keywords[name]
        if value is None:
            keywords[name] = declared.default
        elif declared.default != ():
            keywords[name] = declared.convert(value)
        else:
            is_one = isinstance(value, str) or not isinstance(value, Iterable)
            keywords[name] = tuple(map(declared.convert, [value] if is_one else value))
    return keywords


def check_options(chosen: object) -> None:
    for name, declared in options(type(chosen)).items():
        declared.check(name, getattr(chosen, name))


class Scale(Enum):
    """What a column measures. A report gives figures on one scale the same precision."""

    TEXT = auto()
    COUNT = auto()
    PROBABILITY = auto()
    RATIO = auto()
    CORRELATION = auto()
    UTILITY = auto()
    VARIANCE = auto()
    BENEFIT = auto()
    HARM = auto()
    ICER = auto()


@dataclass(frozen=True)
class Column:
    """A field of a result. Its name is also its key in the JSON."""

    label: str  # in cells, where templates and users' formulas look it up
    scale: Scale
    heading: str  # in reports. It may quote a setting, such as {level}, {utility} or {units}
    both_ways: bool  # it holds a joint and an independent figure


def column(
    label: str, scale: Scale = Scale.TEXT, heading: str = "", *, both_ways: bool = False
) -> Any:
    """Declare a dataclass's field as a `Column`."""
    return field(metadata={Column: Column(label, scale, heading or label, both_ways)})


def columns(kind: type) -> dict[str, Column]:
    return {each.name: each.metadata[Column] for each in fields(kind) if Column in each.metadata}


def labelled(result: object, separator: str = ", ") -> dict[str, Any]:
    """Return a result's entries by their labels. One that is given both ways has two."""
    entries: dict[str, Any] = {}
    for name, declared in columns(type(result)).items():
        value = getattr(result, name)
        if declared.both_ways:
            entries |= {f"{declared.label}{separator}{way}": getattr(value, way) for way in WAYS}
        else:
            entries[declared.label] = value
    return entries
