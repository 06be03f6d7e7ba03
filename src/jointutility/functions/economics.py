"""Cost-effectiveness, and the value of information on parameters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from jointutility.analysis.economics import IcerUncertainty, Wording, icer_meaning, interval_meaning
from jointutility.analysis.parameters import (
    MAX_GROUP,
    MAX_PARAMETERS,
    Driver,
    ParameterValue,
    check_work,
)
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Parameters, Study
from jointutility.declarations import labelled
from jointutility.engine.conventions import LEVEL
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.decisions import ArmDraws, QalyWeight
from jointutility.functions.draws import Draws
from jointutility.functions.kinds import ARMS, column, settings_of
from jointutility.functions.ranges import Range, align, check_indexes
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import Entry, Row, Table, comparison, side_by_side
from jointutility.text.cells import as_label, as_number, bad_cell, is_blank, is_heading
from jointutility.text.wording import quoted

GROUP = "Cost-effectiveness and parameters"

ParameterColumns = Annotated[
    Range,
    kinds.Kind(
        "The model's inputs in the same draws, one column each, under a header row that names "
        f"them. The limits are {MAX_PARAMETERS:,} parameters and about 10,000,000 cells."
    ),
]
Groups = Annotated[
    Range | None,
    kinds.optional_range(
        "A row with a label for each parameter. Those that share a label are valued together, up "
        f"to {MAX_GROUP} in a group. A blank leaves a parameter on its own."
    ),
]
Marked = Annotated[
    str,
    kinds.choice(
        'With "yes", a last column says which estimates are within two errors of 0, and so could '
        "be chance.",
        "yes",
        "no",
    ),
]

# A synthetic model, in which response raises both benefit and harm, and price only harm.
_DRAWS = [(0.3 + draw / 50, 1.0 + draw * 7 % 20 / 20) for draw in range(20)]
_PARAMETERS = [["Response", "Price"], *([round(r, 2), round(p, 2)] for r, p in _DRAWS)]
_BENEFIT = [round(response, 2) for response, _ in _DRAWS]
_HARM = [round(2 * response + price / 10, 3) for response, price in _DRAWS]
_TWO_ARMS = [[["Usual care", "New"], *([0.0, x] for x in side)] for side in (_BENEFIT, _HARM)]


@worksheet_function(GROUP, *ARMS)
def icer_table(arms: ArmDraws, qaly_weight: QalyWeight = 1) -> Table:
    """The fully incremental analysis: each arm's means, ICER and dominance, by rising mean harm.

    Increments are over the previous arm on the frontier, and only arms on the frontier have an
    ICER. It uses means alone, so dependence does not change it. The best arm is the last on the
    frontier whose ICER is below the willingness to pay, even if another is more often best.
    """
    icers = analyse(arms.study(qaly_weight=qaly_weight), Settings((1,), (1,))).economics.icers
    rows = [labelled(row) | {"Status": row.status.value} for row in icers]
    return Table.of([{label: "" if x is None else x for label, x in row.items()} for row in rows])


@worksheet_function(GROUP, column(0.1, 0.15, -0.02, 0.2), column(500, 1200, 100, 1500))
def icer_compare(
    benefit: Annotated[
        Range, kinds.Kind("Incremental benefit in each draw, new minus comparator.")
    ],
    harm: Annotated[Range, kinds.Kind("Incremental harm or cost in the same draws.")],
    level: kinds.Level = LEVEL,
) -> Table:
    """An increment's ICER, its interval and the quadrants of the plane, joint and independent.

    Lower and Upper are the weights at which the acceptability curve crosses (1 − level)/2 and
    (1 + level)/2, the smaller first. An end is #N/A where no positive weight gives it. Two rows
    say in words what the ratio and the interval mean.
    """
    study = Draws(benefit, harm, kinds.OutcomeWeights(np.ones(1), np.ones(1))).study()
    found = analyse(study, Settings((1,), (1,), level=level)).economics.icer_steps[0].result
    joint, independent = _uncertainty_rows(found.joint), _uncertainty_rows(found.independent)
    results: list[Row] = [("ICER", found.icer, found.icer), *side_by_side([joint, independent])]
    settings: dict[str, Entry] = {
        "ICER in words": icer_meaning(found, Wording()),
        "Incremental benefit": found.incremental_benefit,
        "Incremental harm": found.incremental_harm,
        "Draws": len(study.arms[0].benefit),
        "Level": level,
    }
    return comparison(results, settings)


@worksheet_function(GROUP, _PARAMETERS, *_TWO_ARMS, 9.0, 4.0)
def evppi(
    parameters: ParameterColumns,
    arms: ArmDraws,
    weights: kinds.Weights,
    groups: Groups = None,
    marked: Marked = "no",
) -> Table:
    """The expected value of perfect information on each parameter or group, largest first.

    It comes from a regression of net utility on the parameters, with curves and interactions.
    Error is the standard error for independent draws, together with the upward bias. An EVPPI
    within two errors of 0 could be chance. Groups and further arms lower the limit on cells.
    """
    study = _with_parameters(arms.study(), parameters, arms.benefits, groups)
    (found,) = analyse(study, settings_of(weights)).economics.partial_information
    return _estimates(found.values, marked)


@worksheet_function(GROUP, _PARAMETERS, column(*_BENEFIT), column(*_HARM), 10.0, 4.0)
def dependence_drivers(
    parameters: ParameterColumns,
    draws: Draws,
    marked: Marked = "no",
) -> Table:
    """What each parameter adds to the variance of utility by moving benefit and harm together.

    A negative term means that they rise together and offset each other. The largest in size is
    first, and with Remainder they sum to the covariance term. Correlated or derived parameters
    count the same dependence more than once, and Remainder takes that back. Error is a standard
    error, and a term within two errors of 0 could be chance.
    """
    study = _with_parameters(draws.study(), parameters, draws.benefit)
    return _drivers(study, settings_of(draws.weights), marked)


@worksheet_function(GROUP, _PARAMETERS, *_TWO_ARMS, 10.0, 4.0)
def decision_drivers(
    parameters: ParameterColumns,
    arms: ArmDraws,
    weights: kinds.Weights,
    marked: Marked = "no",
) -> Table:
    """DEPENDENCE_DRIVERS for the best arm against the next best, from a column for each arm."""
    study = _with_parameters(arms.study(), parameters, arms.benefits)
    return _drivers(study, settings_of(weights), marked)


def _drivers(study: Study, settings: Settings, marked: str) -> Table:
    found = analyse(study, settings).economics.drivers
    assert found is not None
    return _estimates([*found.terms, found.remainder], marked)


def _estimates(estimates: Sequence[ParameterValue | Driver], marked: str) -> Table:
    """The last column is there only on request, since saved arrays have no room for it."""
    rows = list(map(labelled, estimates))
    for row in rows:
        label, is_within_error = row.popitem()
        if marked == "yes":
            row[label] = "yes" if is_within_error else "no"
    return Table.of(rows)


def _uncertainty_rows(found: IcerUncertainty) -> dict[str, Entry]:
    meaning = interval_meaning(found.interval, Wording())
    return labelled(found.interval) | labelled(found.quadrants) | {"Interval in words": meaning}


def _with_parameters(
    study: Study, cells: Range, outcomes: Range, groups: Range | None = None
) -> Study:
    parameters = read_parameters(cells, outcomes, len(study.arms[0].benefit))
    if groups is not None:
        parameters = replace(parameters, groups=read_groups(groups, parameters.names))
    check_work(parameters, len(study.arms))
    return replace(study, parameters=parameters)


def read_parameters(cells: Range, outcomes: Range, draws: int) -> Parameters:
    """`outcomes` is a range that must have the same draws. Python's arrays need no header."""
    check_indexes([cells, outcomes])
    (cells,) = align([cells], heading=lambda _: False)
    if cells.names:
        names = cells.names
    elif any(map(is_heading, cells.row(0))):
        names, cells = _labels(cells.row(0), "The header of parameters"), replace(cells, skipped=1)
    elif cells.from_python:
        names = tuple(str(number + 1) for number in range(cells.width))
    else:
        raise InputError(
            "parameters must start with a header row that names them, above the draws. "
            "Include it in the range."
        )
    if "" in names:
        raise InputError(f"Column {names.index('') + 1} of parameters has no name. Give it one.")
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise InputError(f"The header of parameters has {quoted(name)} twice. Rename one of them.")
    if len(cells) != draws:
        raise InputError(
            f"parameters has {len(cells):,} draws but {outcomes.name} has {draws:,}. "
            "Give the same draws, in the same order."
        )
    return Parameters(names, cells.numbers().T)


def read_groups(cells: Range, names: tuple[str, ...]) -> tuple[str, ...]:
    if min(cells.height, cells.width) > 1:
        raise InputError("groups must be one row, with a label for each parameter.")
    labels = _labels(list(cells.cells), "groups")
    if len(labels) < len(names) or any(labels[len(names) :]):
        raise InputError(
            f"groups has {len(labels)} cells but there are {len(names)} parameters. "
            "Give a label or a blank for each."
        )
    spelling = {label.lower(): label for label in reversed(labels)}
    return tuple(spelling[x.lower()] or name for x, name in zip(labels, names, strict=False))


def _labels(cells: Sequence[object], place: str) -> tuple[str, ...]:
    for number, cell in enumerate(cells, 1):
        if not (is_blank(cell) or isinstance(cell, str) or as_number(cell) is not None):
            raise bad_cell(cell, f"{place}, cell {number},", "a name")
    return tuple("" if is_blank(cell) else as_label(cell) for cell in cells)
