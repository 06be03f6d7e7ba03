"""The command line's options, made from their declarations, and what every command shares."""

import errno
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from jointutility.analysis.settings import WITHIN, Population, Settings, as_keywords
from jointutility.analysis.study import Study
from jointutility.analysis.warnings import threshold_warning
from jointutility.declarations import Limits, Option, options
from jointutility.errors import ColumnError, InputError
from jointutility.functions import kinds
from jointutility.functions.ranges import Range
from jointutility.progress import announce, progress_hidden
from jointutility.readers import read_study
from jointutility.readers.options import ColumnOptions, FileOptions

_WEIGHTS = {"w_benefit", "w_harm", "wtp", "formula"}
_COLUMNS = """\
COL is a header (case and spacing are ignored), a header with {arm} in it for one column an arm,
a cell range such as O3:O502, HEADER=VALUE for 1 where the cell has that value, or any of these
after FILE: or SHEET!. Repeat --benefit with --w-benefit, or --harm with --w-harm, for several
outcomes."""


def show(text: str, stream: TextIO | None = None) -> None:
    """Print without letting a header from someone's file send commands to the terminal.

    If a reader such as `head` has seen enough, the rest is dropped and the command goes on.
    """
    stream = stream or sys.stdout
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
    try:
        with progress_hidden():
            print(text, file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python tries again at exit
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows calls a closed pipe invalid
            raise


def expand_wildcards(files: Sequence[Path]) -> list[Path]:
    """Windows leaves names such as chain*.csv to the program."""
    expanded = []
    for path in files:
        if re.search(r"[*?]", str(path)) and not os.path.lexists(path):
            pattern = str(path.relative_to(path.anchor)).replace("[", "[[]")
            expanded += sorted(Path(path.anchor).glob(pattern)) or [path]
        else:
            expanded.append(path)
    return expanded


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def add_files(command: ArgumentParser, how_many: str) -> None:
    command.add_argument("files", type=Path, nargs=how_many, metavar="FILE")
    _add_options(command, FileOptions)


def add_analysis(command: ArgumentParser, how_many_files: str) -> None:
    """Add everything that says what to read, and how to analyse it."""
    add_files(command, how_many_files)
    command.epilog = _COLUMNS
    _add_options(command, ColumnOptions, Settings, Population)


def _add_options(command: ArgumentParser, *declared: type) -> None:
    for kind in declared:
        for name, option in options(kind).items():
            command.add_argument(flag(option.keyword or name), dest=name, **_argument(option))


def _argument(option: Option) -> dict[str, Any]:
    argument: dict[str, Any] = {"help": option.help}
    if option.default is False:
        return argument | {"action": "store_true", "default": None}
    if option.default == ():
        argument = {"action": "append", "help": f"{option.help}; repeat it for more"}
    elif option.default is not None:
        argument["help"] += f" (default: {option.default:g})"
    if isinstance(option.takes, tuple):
        return argument | {"choices": option.takes}
    if isinstance(option.takes, Limits):
        argument["type"] = _number
    if option.may_be_column:
        argument |= {"type": _number_or_column, "help": f"{option.help}; a number or a COL"}
    if isinstance(option.value_name, tuple):
        argument["nargs"] = len(option.value_name)
    return argument | {"metavar": option.value_name}


def _number(text: str) -> float:
    """Read a point as a decimal point, except in the like of 20.000, which may be thousands."""
    if re.fullmatch(r"[-+]?\d+\.\d(?!00$)\d*", text):
        return float(text)
    try:
        return float(kinds.number("").decode(Range.of("it", text)))
    except InputError as error:
        raise ArgumentTypeError(error.message.rstrip(".")) from None


def _number_or_column(text: str) -> float | str:
    return _number(text) if re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?%?", text.strip()) else text


def _columns_within(arguments: Namespace) -> dict[str, str]:
    """Return those settings that name a column, and so are read with the data."""
    values = {name: getattr(arguments, name) for name in WITHIN}
    return {name: value for name, value in values.items() if isinstance(value, str)}


def given(arguments: Namespace, *declared: type) -> dict[str, Any]:
    """Return the options of these dataclasses that the command line gives."""
    values = {name: getattr(arguments, name) for kind in declared for name in options(kind)}
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if value is not None
    }


def says_what_to_read(arguments: Namespace) -> bool:
    """A filled-in template needs no columns and no weights."""
    weights = _WEIGHTS & set(given(arguments, Settings))
    return bool(
        weights or given(arguments, FileOptions, ColumnOptions) or _columns_within(arguments)
    )


def given_settings(arguments: Namespace) -> dict[str, Any]:
    chosen, columns = given(arguments, Settings, Population), _columns_within(arguments)
    settings = as_keywords({name: chosen[name] for name in chosen if name not in columns})
    if getattr(arguments, "no_draws", False):
        settings["with_draws"] = False
    return settings


def settings_from(arguments: Namespace) -> Settings:
    settings = Settings(**given_settings(arguments))
    if not (settings.wtp or settings.formula or (settings.w_benefit and settings.w_harm)):
        raise InputError(
            "Give --w-benefit and --w-harm, --wtp for QALYs and costs, or --utility. A filled-in "
            "template holds its own weights and columns, so give it none."
        )
    if settings.wtp:
        as_weights = replace(settings, w_benefit=settings.wtp, w_harm=(1.0,))
        if slip := threshold_warning(as_weights):
            raise InputError(
                f"{slip} Leave out --threshold, and give each willingness to pay with --wtp. If "
                "you do mean that threshold, give the weights as --w-benefit and --w-harm."
            )
    return settings


def study_from(arguments: Namespace) -> Study:
    if not arguments.files:
        raise InputError("Give the FILE that holds the draws.")
    try:
        reading = given(arguments, FileOptions, ColumnOptions) | _columns_within(arguments)
        study = read_study(arguments.files, **reading)
    except ColumnError as error:
        hint = "'jointutility columns FILE' lists the columns and suggests a command."
        raise InputError(error.cause, remedy=f"{error.remedy} {hint}".strip()) from error
    announce("Analysing")
    return study
