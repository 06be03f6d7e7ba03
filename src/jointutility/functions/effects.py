"""Net benefit from an effects table, as regulators and multi-criteria analyses publish them."""

from typing import Annotated

import numpy as np

from jointutility.analysis import sentences
from jointutility.analysis.effects import EffectsResult, OutcomeRow, study_of_effects
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import StatedEffect
from jointutility.declarations import labelled
from jointutility.engine.conventions import LEVEL, THRESHOLD, Floats, summarise
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.kinds import MAX_OUTCOMES, column
from jointutility.functions.ranges import Range, align
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import INCREMENT, NOT_KNOWN, Entry, Row, Table
from jointutility.functions.trials import GROUP

_ARMS = "the new arm", "the comparator"
_ROWS = "A row for each outcome, with its estimate and its standard error."


@worksheet_function(
    GROUP,
    [[0.6, 0.035], [0.2, 0.028], [0.05, 0.015]],
    [[0.4, 0.035], [0.1, 0.021], [0.03, 0.012]],
    column(10.0, -4.0, -20.0),
)
def effects_compare(
    new: Annotated[Range, kinds.Kind(f"The new arm. {_ROWS}")],
    comparator: Annotated[Range, kinds.Kind("The comparator, with the same rows.")],
    weights: Annotated[
        Floats,
        kinds.numbers(
            "The utility of one unit of each outcome, negative where more is worse.",
            MAX_OUTCOMES,
            -np.inf,
        ),
    ],
    correlations: Annotated[
        Range | None,
        kinds.optional_range("The outcomes' correlation matrix within an arm, the same in both."),
    ] = None,
    threshold: kinds.Threshold = THRESHOLD,
    level: kinds.Level = LEVEL,
) -> Table:
    """Net benefit from an effects table, with the least and the most that dependence could give.

    Independent means every outcome of every other, and Joint needs the correlations. Lowest and
    Highest are each row's extremes over every correlation matrix in each arm. Further rows
    number the two outcomes whose correlation matters most, and judge a conclusion at 95%.
    """
    arms = dict(zip(_ARMS, (_stated(new, weights), _stated(comparator, weights)), strict=True))
    outcomes = [
        OutcomeRow(str(at + 1), weight >= 0, abs(weight), {x: arms[x][at] for x in arms})
        for at, weight in enumerate(weights.tolist())
    ]
    settings = Settings(comparator=_ARMS[1], threshold=threshold, level=level)
    study, settings = study_of_effects(outcomes, _matrix(correlations, len(weights)), settings)
    (effect,) = analyse(study, settings).increments
    assert isinstance(effect, EffectsResult)
    pair = [float(study.outcome_names[at]) for at in effect.model.most_telling_pair or ()]
    first, second = sorted(pair) or ("none", "none")
    single: dict[str, Entry] = {
        "Matters most: outcome": first,
        "Matters most: with outcome": second,
        "Dependence": sentences.survival(effect, after_decision=False),
        "Direction": INCREMENT,
        "Threshold": settings.threshold,
        "Level": settings.level,
    }
    rows = [*_measures(effect), *((label, entry, "", "", "") for label, entry in single.items())]
    return Table(("Measure", "Joint", "Independent", "Lowest", "Highest"), rows)


def _measures(effect: EffectsResult) -> list[Row]:
    rule = effect.settings.threshold, effect.settings.level
    joint = labelled(effect.joint) if effect.joint else {}
    ends = [labelled(summarise(each, *rule)) for each in effect.alternatives]
    return [
        (label, joint.get(label, NOT_KNOWN), independent, *sorted(end[label] for end in ends))
        for label, independent in labelled(effect.independent).items()
    ]


def _stated(cells: Range, weights: Floats) -> list[StatedEffect]:
    (cells,) = align([cells])
    if (len(cells), cells.width) != (len(weights), 2):
        raise InputError(
            f"{cells.name} has {len(cells)} rows and {cells.width} columns. Give two columns, the "
            f"estimate and its standard error, and a row for each of the {len(weights)} weights."
        )
    estimates, errors = cells.numbers()
    for at in np.flatnonzero(errors < 0)[:1]:
        raise InputError(f"The standard error in {cells.place(at, 1)} is negative.", NUM)
    return list(map(StatedEffect, estimates.tolist(), errors.tolist()))


def _matrix(cells: Range | None, outcomes: int) -> Floats | None:
    if cells is None:
        return None
    (cells,) = align([cells])
    if (len(cells), cells.width) != (outcomes, outcomes):
        raise InputError(
            f"correlations has {len(cells)} rows and {cells.width} columns. Select a square with "
            f"a row and a column for each of the {outcomes} outcomes."
        )
    return cells.numbers().T
