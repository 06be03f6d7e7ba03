"""Parsing and running a command. Whatever stops it becomes a message and an exit status."""

import argparse
import io
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from jointutility.cli import commands
from jointutility.cli.options import add_analysis, add_files, expand_wildcards, flag, show
from jointutility.errors import InputError
from jointutility.progress import showing_progress
from jointutility.version import __version__

FAILED = 1
BAD_INPUT = 2


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # -1e3 is a value, not an option

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="jointutility",
        description="Net utility with and without the dependence between benefit and harm.",
    )
    top.add_argument("--version", action="version", version=f"jointutility {__version__}")
    subcommands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int | None], writes: str = "") -> _Parser:
        added = subcommands.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        added.set_defaults(run=run)
        if writes:
            required = run is not commands.template
            added.add_argument("--out", type=Path, required=required, help=writes)
            added.add_argument("--force", action="store_true", help="replace an existing output")
        return added

    compare = command(commands.compare)
    add_analysis(compare, "+")
    compare.add_argument("--json", action="store_true", help="print the results as JSON")

    report = command(commands.report, "the .xlsx or .docx to write")
    add_analysis(report, "+")
    report.add_argument("--style", type=Path, help="a .docx whose styles and headers to take")
    report.add_argument("--template", type=Path, help="your own .docx or .xlsx, to fill in")

    fields = command(commands.fields)
    add_analysis(fields, "*")
    fields.add_argument("--all", action="store_true", help="list every field, not just the usual")
    for each in report, fields:
        each.add_argument("--no-draws", action="store_true", help="leave out all row-level data")

    starter = command(commands.starter, "the .docx or .xlsx to write")
    starter.add_argument("kind", choices=["economic", "benefit-risk"], help="what it reports")

    columns = command(commands.columns)
    add_files(columns, "+")
    columns.add_argument("--all", action="store_true", help="list the columns of every table")

    template = command(commands.template, "the workbook to write (default: NAME.xlsx)")
    template.add_argument("name", nargs="?", metavar="NAME", help="omit it to list the templates")
    add_analysis(template, "*")
    template.add_argument("--arm", help="the one arm to hold, less the comparator if paired")

    upgrade = command(commands.upgrade, "the new .xlsx to write")
    upgrade.add_argument("book", type=Path, metavar="BOOK", help="a filled-in template")

    freeze = command(commands.freeze, "the copy to write")
    freeze.add_argument("book", type=Path, metavar="BOOK", help="a calculated .xlsx or .xlsm")

    command(commands.build).add_argument("--out", type=Path, required=True, metavar="DIR")
    for run in commands.install, commands.uninstall, commands.doctor:
        command(run)
    command(commands.selftest).add_argument(
        "--out",
        type=Path,
        default=Path("jointutility-selftest.txt"),
        help="the file to write the result to (default: %(default)s)",
    )
    return top


def run(arguments: Sequence[str] | None) -> int:
    try:
        return _dispatch(arguments)
    except InputError as error:
        return _fail(error.spelled(flag), BAD_INPUT)
    except OSError as error:  # such as a full disk
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}.", FAILED)
    except MemoryError:
        return _fail("There is not enough memory. Close other programs, or read less.", FAILED)


def _dispatch(arguments: Sequence[str] | None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its local code page, which has no minus sign.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    options = parser().parse_args(arguments)
    if getattr(options, "files", None):
        options.files = expand_wildcards(options.files)
    with showing_progress():
        return int(options.run(options) or 0)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        show(f"jointutility: {message}", sys.stderr)
    return status
