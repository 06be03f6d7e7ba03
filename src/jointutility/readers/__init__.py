"""Read benefit and harm from files, keeping each draw's or patient's values together.

The folders are the steps. Files become grids of cells (`formats`), in which tables are found
(`tables`). The columns asked for are looked up and read (`columns`), brought into line
(`pairing.py`) and put together as a `Study` (`studies`). `guessing` tries likely readings of a
file. They load on first use.
"""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jointutility.analysis.settings import WITHIN
from jointutility.analysis.study import Study
from jointutility.declarations import converted
from jointutility.readers.options import ColumnOptions, FileOptions

if TYPE_CHECKING:
    from jointutility.readers.listing import Listing


Files = str | PathLike[str] | Sequence[str | PathLike[str]]
Names = str | Sequence[str]


def read_study(files: Files, benefit: Names = (), harm: Names = (), **reading: Any) -> Study:
    """Read draws, patients or counts from text files, workbooks or a statistics program's files.

    A column is named by its header, a header with `{arm}` in it, a cell range or `HEADER=VALUE`,
    any of them after `FILE:`. The keywords are the command line's options for reading, such as
    `by` and `sheet`. Input that is unusable or could be read in two ways raises `InputError`.
    """
    from jointutility.readers.files import open_files
    from jointutility.readers.studies.assemble import assemble

    opening = {x.name: reading.pop(x.name) for x in fields(FileOptions) if x.name in reading}
    within = {name: reading.pop(name) for name in WITHIN if name in reading}
    columns = converted(ColumnOptions, {"benefit": benefit, "harm": harm, **reading})
    chosen = ColumnOptions(**columns, within={name: str(x) for name, x in within.items() if x})
    return assemble(open_files(_paths(files), FileOptions(**opening)), chosen)


def list_columns(files: Files, **opening: Any) -> "Listing":
    """List the sheets, tables and columns found, with any reading that was tried and works."""
    from jointutility.readers.files import open_files
    from jointutility.readers.listing import list_contents

    chosen = FileOptions(**opening)
    return list_contents(open_files(_paths(files), chosen), chosen)


def _paths(files: Files) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]
