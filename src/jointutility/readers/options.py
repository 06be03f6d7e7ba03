"""What the user says about the files: which columns to read, and what the files cannot show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, get_args

from jointutility.declarations import check_options, option
from jointutility.errors import InputError
from jointutility.text.cells import Mark

RowKind = Literal["draws", "patients"]

_column = partial(option, value_name="COL")


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    sheet: str | None = option(None, "the sheet to read, if not all", value_name="NAME")
    decimal: Mark | None = option(None, "the decimal mark, where numbers read two ways", (".", ","))
    separator: str | None = option(None, "between fields, if it is not found", value_name="CHAR")
    encoding: str | None = option(None, "of a text file, such as cp1250", value_name="NAME")

    def __post_init__(self) -> None:
        check_options(self)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(
                "A separator is one character, such as a comma or a semicolon.",
                remedy="Correct `separator`.",
            )


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    benefit: tuple[str, ...] = _column((), "a benefit, where more is better")
    harm: tuple[str, ...] = _column((), "a harm or cost, where more is worse")
    define_arm: tuple[tuple[str, ...], ...] = option(
        (),
        "an arm's benefit and harm, in place of --benefit and --harm",
        value_name=("NAME", "COL", "COL"),
    )
    arms: tuple[str, ...] = option((), "an arm to keep, leaving out the others", value_name="NAME")
    by: str | None = _column(None, "the arm column of a long table")
    pool: bool = option(False, "read a table that has an arm column as one group")
    strata: str | None = _column(None, "the rows of each arm are in these strata or studies")
    increments_over: str | None = option(
        None, "every arm is an increment over this comparator, which has no rows", value_name="NAME"
    )
    id: str | None = _column(None, "the draw id to pair rows on")
    rows: RowKind | None = option(
        None, "what a row is, if the file does not show it", get_args(RowKind)
    )
    count: tuple[str, ...] = _column((), "the patients, or the probability, that a row stands for")
    parameters: tuple[str, ...] = _column(
        (), "model inputs: a header, a pattern with *, a block of cells, or FILE:*"
    )
    group: tuple[tuple[str, ...], ...] = option(
        (), "model inputs to value together, given as for --parameters", value_name=("NAME", "COL")
    )
    adjust: tuple[str, ...] = _column((), "a baseline covariate to adjust a trial's means for")
    drop_incomplete: bool = option(False, "leave out rows with a gap, and count them")
    keep_all: bool = option(
        False, "every row is data, even if it looks like a total, a code such as -999 or a repeat"
    )
    # The columns of settings that describe a patient, such as p_both, by the settings' names.
    within: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_options(self)
        if any(len(group) != 2 or not group[0].strip() for group in self.group):
            raise InputError("A group has a name and its columns.", remedy="Give `group` both.")
        if any(len(definition) != 3 for definition in self.define_arm):
            raise InputError(
                "An arm is defined by its name, its benefit column and its harm column.",
                remedy="Give `define_arm` all three.",
            )
        if self.define_arm and (self.benefit or self.harm or self.by):
            raise InputError(
                "The arms' columns are named twice.",
                remedy="With `define_arm`, leave out `benefit`, `harm` and `by`.",
            )
        if self.by and self.pool:
            raise InputError(
                "Rows cannot be both split and pooled.", remedy="Give `by` or `pool`, not both."
            )
