"""Write the package's __init__.pyi from the declarations: python scripts/python_stub.py"""

import dataclasses
import inspect
import subprocess
import sys
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import jointutility
from jointutility.analysis.settings import WITHIN, Settings
from jointutility.declarations import options
from jointutility.functions import FUNCTIONS, WorksheetFunction
from jointutility.readers.options import ColumnOptions, FileOptions

STUB = Path(__file__).parents[1] / "src" / "jointutility" / "__init__.pyi"

HEAD = """\
# Written by scripts/python_stub.py. Edit the declarations, not this file.

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jointutility.functions.tables import Values
from jointutility.readers import Files
"""
TAKING_KEYWORDS = {
    "analyse": ("study: Study", "Analysis", Settings),
    "read_study": ("files: Files", "Study", ColumnOptions, FileOptions),
}


def parameter(declared: inspect.Parameter) -> str:
    star = "*" if declared.kind is declared.VAR_POSITIONAL else ""
    default = "" if declared.default is declared.empty else f" = {declared.default!r}"
    return f"{star}{declared.name}: {declared.annotation}{default}"


def definition(function: WorksheetFunction) -> str:
    signature = inspect.signature(function.python)
    parameters = ", ".join(map(parameter, signature.parameters.values()))
    summary = textwrap.fill(function.summary, 90, subsequent_indent="    ")
    return (
        f"def {function.name.lower()}({parameters}) -> {signature.return_annotation}:\n"
        f'    """{summary}"""\n'
    )


def with_keywords(name: str) -> str:
    """Spell out the keywords of a function that takes the fields of dataclasses."""
    positional, returns, *kinds = TAKING_KEYWORDS[name]
    keywords = [
        f"{keyword(kind, each.name)}: {keyword_type(each.type)} = ..."
        for kind in kinds
        for each in dataclasses.fields(kind)
        if each.name != "within"  # whose entries are keywords of their own
    ]
    if ColumnOptions in kinds:
        keywords += [f"{setting}: str = ..." for setting in WITHIN]
    # The first two are the benefit and the harm, or their weights.
    parameters = ", ".join([positional, *keywords[:2], "*", *keywords[2:]])
    text = inspect.getdoc(getattr(jointutility, name))
    return f'def {name}({parameters}) -> {returns}:\n    """{text}"""\n'


def keyword(kind: type, name: str) -> str:
    declared = options(kind).get(name)
    return (declared and declared.keyword) or name


def keyword_type(declared: object) -> str:
    if get_origin(declared) is tuple:
        one = keyword_type(get_args(declared)[0])
        return f"{one} | Sequence[{one}]"
    if get_origin(declared) in (Union, UnionType):
        return " | ".join(map(keyword_type, get_args(declared)))
    if get_origin(declared) is Literal:
        return f"Literal{list(get_args(declared))}"
    return "None" if declared is NoneType else declared.__name__


def stub() -> str:
    exports = [
        f"from jointutility.{module} import {name} as {name}"
        for name, module in jointutility._MODULES.items()
        if name not in TAKING_KEYWORDS
    ]
    definitions = [*map(with_keywords, TAKING_KEYWORDS), *map(definition, FUNCTIONS.values())]
    text = "\n".join([HEAD + "\n".join(exports), "", *definitions])
    for action in (["check", "--select", "I", "--fix", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *action, "--stdin-filename", str(STUB)]
        text = subprocess.check_output(command, input=text, encoding="utf-8", cwd=STUB.parents[2])
    return text


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
