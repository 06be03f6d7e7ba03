"""Net benefit from an effects table, as regulators and multi-criteria analyses publish them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from jointutility.analysis import sentences
from jointutility.analysis.contributions import effects
from jointutility.analysis.effects import EffectsResult, OutcomeRow, study_of_effects
from jointutility.analysis.run import Analysis, analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import StatedEffect, find_arm
from jointutility.analysis.verdict import Conclusion
from jointutility.declarations import labelled
from jointutility.engine.conventions import LEVEL, REQUIRED, THRESHOLD, Floats, summarise
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.effect_rows import TypedEffects
from jointutility.functions.kinds import MAX_OUTCOMES, column
from jointutility.functions.ranges import Range, align
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import INCREMENT, NOT_KNOWN, Entry, Row, Table
from jointutility.functions.trials import GROUP
from jointutility.text.wording import quoted

_ARMS = "the new arm", "the comparator"
_ROWS = "A row for each outcome, with its estimate and its standard error."
_TYPED_EXAMPLE = (
    [
        ["Response", "Better", 10.0, "Counts", *(80, 200, "", "", ""), *(120, 200, "", "", "")],
        ["Nausea", "Worse", 4.0, "Percentage", *(10, "", 2.1, "", ""), *(20, "", "", 14.5, 25.5)],
    ],
    column("Usual care", "New"),
)

WAYS_OF_DEPENDENCE = "joint", "independent", "least favourable", "most favourable"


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


@dataclass(frozen=True)
class Contrast:
    """Which two arms to compare."""

    comparator: kinds.Comparator = None
    arm: Annotated[
        str | None, kinds.label("The arm to set against it. Omit it for the most favourable.")
    ] = None

    def ordered(self, analysis: Analysis) -> list[EffectsResult]:
        """Return every arm's increment, with the chosen one first."""
        increments = [each for each in analysis.increments if isinstance(each, EffectsResult)]
        if self.arm is None:
            return sorted(increments, key=lambda each: -each.model.mean)
        names = analysis.study.arm_names
        chosen = names[find_arm(names, self.arm)]
        if chosen == analysis.settings.comparator:
            raise InputError(f"The arm to show, {quoted(chosen)}, is the comparator. Name another.")
        return sorted(increments, key=lambda each: (each.name != chosen, -each.model.mean))


@worksheet_function(GROUP, *_TYPED_EXAMPLE)
def effects_results(
    table: TypedEffects,
    contrast: Contrast,
    threshold: kinds.Threshold = THRESHOLD,
    required: kinds.Required = REQUIRED,
    level: kinds.Level = LEVEL,
) -> Table:
    """Each arm's net benefit over the comparator, from an effects table as a paper prints it.

    The chosen arm comes first. Least and most favourable are the dependences that give the lowest
    and the highest probability. The last rows are about the whole table.
    """
    rule = Settings(
        comparator=contrast.comparator, threshold=threshold, required=required, level=level
    )
    analysis = analyse(*table.study(rule))
    increments = contrast.ordered(analysis)
    numbers = {name: at + 1.0 for at, name in table.arm_names().items()}
    comparator = str(analysis.settings.comparator)
    columns = [_findings(analysis, x) | {"Arm's number": numbers[x.name]} for x in increments]
    rows: list[Row] = [(label, *(each[label] for each in columns)) for label in columns[0]]
    whole: dict[str, Entry] = {
        "Comparator": comparator,
        "Comparator's number": numbers[comparator],
        "Status": analysis.status.value,
        "Decision": analysis.decision_sentence,
        "Dependence": analysis.dependence(quotes_evpi=False),
        "Warning": next(iter(analysis.study.warnings), "none"),
    }
    rows += [(label, entry, *[""] * (len(columns) - 1)) for label, entry in whole.items()]
    return Table(("Measure", *(each.name for each in increments)), rows)


@worksheet_function(GROUP, *_TYPED_EXAMPLE)
def effects_outcomes(table: TypedEffects, contrast: Contrast, level: kinds.Level = LEVEL) -> Table:
    """Each outcome's difference between two arms of an effects table, for a forest plot.

    A share of patients is given as a proportion. The weight is negative where more is worse.
    """
    analysis = analyse(*table.study(Settings(comparator=contrast.comparator, level=level)))
    found = effects(analysis, contrast.ordered(analysis)[0]).outcomes
    in_order = sorted(found, key=lambda each: table.names_in_order().index(each.name))
    return Table.of(
        [
            {
                "Outcome": each.name,
                "Kind": "share" if each.is_share else "amount",
                "Difference": each.mean,
                "Lower": each.lower,
                "Upper": each.upper,
                "Weight": each.weight,
                "Weighted": each.contribution,
            }
            for each in in_order
        ]
    )


def _findings(analysis: Analysis, effect: EffectsResult) -> dict[str, Entry]:
    found: dict[str, Entry] = {"Mean": effect.model.mean}
    summaries = effect.joint, effect.independent, *effect.least_and_most_favourable
    for way, summary in zip(WAYS_OF_DEPENDENCE, summaries, strict=True):
        for measure in "SD", "Lower", "Upper", "Probability":
            found[f"{measure}, {way}"] = labelled(summary)[measure] if summary else NOT_KNOWN
    conclusions = effect.conclusions_possible
    survives = "Yes" if len(conclusions) == 1 else "No"
    found["Survives"] = "None reached" if conclusions == {Conclusion.INCONCLUSIVE} else survives
    pair = [analysis.study.outcome_names[at] for at in effect.model.most_telling_pair or ()]
    found["Matters most"] = " with ".join(pair) or "none"
    found["If they go together"] = effect.if_pair_goes_together or "none"
    return found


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
