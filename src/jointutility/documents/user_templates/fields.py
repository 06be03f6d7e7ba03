"""What a template can ask for: everything in `--json`, and the tables and figures."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, reduce
from typing import Any

import numpy as np

from jointutility.analysis.run import Analysis, analyse
from jointutility.analysis.settings import Population, Settings
from jointutility.analysis.study import Arm, Basis, Parameters, Study
from jointutility.content.blocks import Chart, Figure, ReportTable
from jointutility.content.comparisons import exhibits_of
from jointutility.content.effects import effects_table
from jointutility.content.outline import as_data, exhibits
from jointutility.engine.trial import Margins
from jointutility.errors import InputError
from jointutility.text.wording import counted, fold

Step = str | int  # the steps of arms[0].n are "arms", 0 and "n"

_ENTRIES_TO_SUGGEST = 5
# The fields that most templates use, which every list begins with.
COMMON = (
    *("verdict", "summary", "best", "definition", "warnings", "methods", "limits"),
    *("arms[0].name", "arms[0].joint.mean", "increments[0].name", "increments[0].comparator"),
    *(f"increments[0].joint.{x}" for x in ("mean", "sd", "lower", "upper", "probability")),
    *("increments[0].independent.sd", "increments[0].independent.probability"),
    *("icers[0].icer", "pairwise_icers[0].icer", "decision[0].p_best.joint"),
    *("evpi.joint", "evpi.independent", "settings.wtp"),
    *("overview", "icers_table", "increments_table", "wtp_table", "evpi_table", "evppi_table"),
    *("effects_table", "record_table", "overview_figure", "cost_effectiveness_plane_figure"),
    *("acceptability_figure", "prediction_table"),
)


@dataclass(frozen=True, eq=False)
class TableField:
    table: ReportTable
    style: str | None = None  # the name of a table style in Word

    @property
    def caption(self) -> str:
        return self.table.caption

    def __str__(self) -> str:
        return f"Table: {self.caption}"


@dataclass(frozen=True, eq=False)
class FigureField:
    figure: Figure

    @cached_property
    def chart(self) -> Chart:
        return self.figure.chart()

    @property
    def caption(self) -> str:
        return self.chart.alt_text

    def __str__(self) -> str:
        return f"Figure: {self.caption}"


Exhibit = TableField | FigureField


def template_fields(analysis: Analysis) -> dict[str, object]:
    data = as_data(analysis)
    for key, results in (("arms", analysis.arms), ("increments", analysis.increments)):
        for entry, result in zip(data[key], results, strict=True):
            entry |= {name: _field(each) for name, each in exhibits_of(analysis, result).items()}
    for entry, result in zip(data.get("effects", []), analysis.deciding, strict=False):
        entry["table"] = _field(effects_table(analysis, result))
    return data | {name: _field(each) for name, each in exhibits(analysis).items()}


def fields(analysis: Analysis | None = None) -> dict[str, object]:
    """List a report template's fields with their values. A table or a figure is described.

    Without an analysis, they are those of synthetic examples, for the first entry of each list.
    """
    if analysis:
        found = leaves(template_fields(analysis))
    else:
        merged = reduce(_merged, map(template_fields, _examples()))
        found = leaves(merged | {"sources": [{"file": "draws.csv", "read": "1,000 draws"}]})
    shown = {path: str(value) if isinstance(value, Exhibit) else value for path, value in found}
    return {path: shown[path] for path in COMMON if path in shown} | shown


def follow(fields: object, steps: Sequence[Step]) -> tuple[object, int]:
    """Return the value as far along a path as it exists, and the number of steps taken."""
    if not all(isinstance(step, Step) for step in steps):
        raise InputError("Square brackets take a whole number, or a name in quotes.")
    value = fields
    for taken, step in enumerate(steps):
        try:
            value = _entry(value, step)
        except LookupError:
            return value, taken
    return value, len(steps)


def value_at(fields: object, steps: Sequence[Step]) -> object:
    """Return a field's value. Every part of an undefined result, such as `joint`, is undefined."""
    value, taken = follow(fields, steps)
    if taken == len(steps) or value is None:
        return value
    wanted, start = reduce(_extended, steps, ""), reduce(_extended, steps[:taken], "")
    real = [path for path, _ in leaves(value, start, _ENTRIES_TO_SUGGEST)]
    if isinstance(value, Exhibit):
        real.append(f"{start}.caption")
    if isinstance(value, dict):
        real += [_extended(start, key) for key in value]
    same_ending = [path for path in real if path.endswith(f".{steps[-1]}")]
    nearest = get_close_matches(wanted, same_ending or real or [start], n=1, cutoff=0)[0]
    message = f"There is no field {wanted}. The nearest is {nearest}."
    if isinstance(value, list):
        message += f" The list {start} has {counted(len(value), 'item')}, numbered from 0."
    raise InputError(message)


def leaves(value: object, path: str = "", most: int | None = None) -> Iterator[tuple[str, object]]:
    """Yield each path that ends in something to show, through at most `most` entries of a list."""
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from leaves(entry, _extended(path, key), most)
    elif isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
        for index, entry in enumerate(value[:most]):
            yield from leaves(entry, _extended(path, index), most)
    else:
        yield path, value


def _extended(path: str, step: Step) -> str:
    if isinstance(step, str) and step.isidentifier():
        return f"{path}.{step}" if path else step
    return f"{path}[{json.dumps(step, ensure_ascii=False)}]"


def _entry(container: object, step: Step) -> object:
    """Only lists and dicts are opened, so that a template cannot reach Python's objects."""
    if isinstance(container, dict):
        return container[step]
    if isinstance(container, Exhibit) and step == "caption":
        return container.caption
    if not isinstance(container, list):
        raise LookupError
    if isinstance(step, int):
        return container[step]
    # An entry's first value is its name, such as that of an arm or a parameter.
    named = [(str(next(iter(e.values()))), e) for e in container if isinstance(e, dict) and e]
    found = [entry for name, entry in named if name == step]
    found = found or [entry for name, entry in named if fold(name) == fold(step)]
    if len(found) != 1:
        raise LookupError
    return found[0]


def _field(block: ReportTable | Figure) -> Exhibit:
    return TableField(block) if isinstance(block, ReportTable) else FigureField(block)


def _merged(first: Any, second: Any) -> Any:
    """Return the fields of both, with the first one's values."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _merged(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, list) and isinstance(second, list):
        groups = [entry for entry in first + second if isinstance(entry, dict)]
        return [reduce(_merged, groups)] if groups else first or second
    if first is None and second is not None:
        return _merged(second, second)
    if second is None and first is not None:
        return _merged(first, first)
    return first


def _examples() -> Iterator[Analysis]:
    """Yield a model with its parameters, two trials, stated means and a prediction."""
    from jointutility.documents.templates import synthetic

    study, settings = synthetic.four_arms()
    gains = [study.arms[arm].benefit - study.arms[0].benefit for arm in (1, 2)]
    inputs = Parameters(("Effect of drug A", "Effect of drug B"), np.hstack(gains))
    yield analyse(
        replace(study, parameters=inputs),
        replace(settings, wtp=(20_000, 30_000), population=Population(1_000, 10, 0.035)),
    )

    trial = (
        Margins("Placebo", 200, 80, 30, None, 10),
        Margins("New treatment", 200, 120, 50, None, 30),
    )
    yield analyse(Study.of_margins(trial), Settings((6,), (8,)))

    yield analyse(*synthetic.WHAT_IF)

    patients = [
        Arm(x.name, x.benefit[:50], x.harm[:50], covariates={"baseline": x.benefit[50:100, 0]})
        for x in study.arms[:2]
    ]
    yield analyse(Study.of_arms(Basis.PATIENTS, patients), Settings(wtp=(20_000,)))

    study, _ = synthetic.two_arms()
    chains = np.repeat([1, 2], 100)  # too short to pass the diagnostics
    arms = (Arm(x.name, x.benefit[:200], x.harm[:200], chains=chains) for x in study.arms)
    predicted = Settings(formula="10*B - 4*H - 3*B*H", predict=(1,), odds_ratio=4)
    yield analyse(replace(study, arms=tuple(arms)), predicted)
