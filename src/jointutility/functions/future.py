"""Expected utility, a future group and a future patient, from draws of the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from jointutility.analysis.prediction import SDS
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import ONLY_ARM, Arm, Basis, Study
from jointutility.declarations import Limits, options
from jointutility.engine.conventions import LEVEL, THRESHOLD, Floats
from jointutility.engine.prediction import counted_from
from jointutility.engine.predictive import Dependence, PatientUtility
from jointutility.errors import InputError
from jointutility.functions import kinds, tables
from jointutility.functions.draws import refuse_unless_draws
from jointutility.functions.kinds import EVENT, RESPONSE, settings_of
from jointutility.functions.prediction import GROUP, MeasureName, Patients
from jointutility.functions.ranges import Range, align, columns
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import INCREMENT, Entry, Row, Table
from jointutility.text.wording import counted

QUESTIONS = "Expected utility", "Group", "Patient"
NO_ASSOCIATION = (
    "Say how benefit and harm go together within a patient. Draws of the parameters do not show "
    "it, and independence is never assumed."
)

_EACH = "One value, or a column beside the draws. A second column is the comparator's."
_MEAN = "in each draw: its probability, or its mean if it has an SD."


@worksheet_function(GROUP, RESPONSE, EVENT, 10.0, 4.0, 2.0, "odds_ratio", 100.0)
def prediction_compare(
    benefit: Annotated[Range, kinds.Kind(f"The benefit {_MEAN}")],
    harm: Annotated[Range, kinds.Kind(f"The harm {_MEAN}")],
    weights: kinds.Weights,
    association: Annotated[
        Range, kinds.Kind(f"How the outcomes go together within a patient. {_EACH}")
    ],
    measure: MeasureName,
    patients: Patients,
    benefit_comparator: Annotated[
        Range | None, kinds.optional_range("The comparator's benefit, in the same draws.")
    ] = None,
    harm_comparator: Annotated[
        Range | None, kinds.optional_range("The comparator's harm, in the same draws.")
    ] = None,
    sd_benefit: Annotated[
        Range | None, kinds.optional_range(f"For a normal benefit, its SD among patients. {_EACH}")
    ] = None,
    sd_harm: Annotated[
        Range | None, kinds.optional_range(f"For a normal harm, its SD among patients. {_EACH}")
    ] = None,
    utility_of_both: Annotated[
        float | None,
        kinds.number("For yes/no outcomes: the utility of having both, if not w_benefit - w_harm."),
    ] = None,
    threshold: kinds.Threshold = THRESHOLD,
    level: kinds.Level = LEVEL,
) -> Table:
    """Expected utility, the mean of a future group and one future patient, from parameter draws.

    Joint keeps all the dependence. Conditionally independent keeps that between the draws, and has
    none within a patient. Independent has neither. With a comparator, each result is a difference
    between separate patients on the two arms. A normal outcome needs the measure correlation.
    """
    if (benefit_comparator is None) != (harm_comparator is None):
        raise InputError("Give both benefit_comparator and harm_comparator, or neither.")
    draws = {ONLY_ARM: (benefit, harm)}
    if benefit_comparator is not None and harm_comparator is not None:
        draws = {"new": (benefit, harm), "comparator": (benefit_comparator, harm_comparator)}
    within = {measure: association, "sd_benefit": sd_benefit, "sd_harm": sd_harm}
    settings = settings_of(weights, threshold=threshold, level=level, predict=(1, patients))
    arms, settings = read_parameters(draws, within, settings)
    valued = with_utility_of_both(settings, arms[0], utility_of_both)
    analysis = analyse(Study.of_arms(Basis.DRAWS, arms), valued)
    (result,) = analysis.deciding
    found = analysis.predictions[result]

    rows: list[Row] = []
    answers = found.expected, found.groups[patients], found.groups[1]
    for question, ways in zip(QUESTIONS, answers, strict=True):
        summaries = tables.summary_rows([ways[way] for way in Dependence])
        rows += [(f"{question}: {label}", *figures) for label, *figures in summaries]
    stated: dict[str, Entry] = {
        "Direction": INCREMENT if result.comparator else "One arm",
        "Draws": float(len(arms[0].benefit)),
        "Patients in the group": float(patients),
    }
    rows += tables.side_by_side([stated | tables.setting_entries(settings)] * len(Dependence))
    return Table(("Measure", *(way.label for way in Dependence)), rows)


def read_parameters(
    draws: Mapping[str, tuple[Range, Range]], within: Mapping[str, Range | None], settings: Settings
) -> tuple[tuple[Arm, ...], Settings]:
    """Return the arms, and the settings with the comparator and any single numbers.

    `draws` has each arm's benefit and harm, with the comparator last. `within` has the cells of
    the settings that describe a patient, by name.
    """
    outcomes = columns(*(side for sides in draws.values() for side in sides))
    values = [side.numbers()[0] for side in outcomes]
    refuse_unless_draws(outcomes[0], values)
    if np.isin(values, (0, 1)).all():
        raise InputError(
            "Every draw is 1 or 0, as patients' outcomes are. Give draws of the probabilities, "
            "which FOUR_CELL_POSTERIOR makes from counts."
        )
    numbers: dict[str, Any] = {}
    by_arm = {}
    for name, cells in within.items():
        if cells is None or not cells.used_height():
            if name not in SDS:
                raise InputError(f"association is blank. {NO_ASSOCIATION}")
        elif len(cells.cells) == 1:
            numbers[name] = kinds.within(_limits(name)).decode(cells)
        else:
            by_arm[name] = _in_each_arm(cells, _limits(name), outcomes[0], len(draws))
    arms = tuple(
        Arm(
            arm,
            values[2 * at][:, np.newaxis],
            values[2 * at + 1][:, np.newaxis],
            within={name: own[at] for name, own in by_arm.items()},
            row_numbers=counted_from(outcomes[0].first_row),
        )
        for at, arm in enumerate(draws)
    )
    comparator = arms[1].name if len(arms) > 1 else None
    return arms, replace(settings, comparator=comparator, **numbers)


def _limits(setting: str) -> Limits:
    limits = options(Settings)[setting].takes
    assert isinstance(limits, Limits)
    return limits


def _in_each_arm(cells: Range, limits: Limits, benefit: Range, arms: int) -> Sequence[Floats]:
    """Return each arm's column. One row stands for every draw, but no arm for another."""
    if (width := cells.used_width()) != arms:
        raise InputError(
            f"{cells.name} has {counted(width, 'column')}, for {counted(arms, 'arm')}. Give one "
            "value, or a column for each arm, with the comparator's second."
        )
    if cells.height > 1:
        _, cells = align([replace(benefit, skipped=0), cells])
    values = replace(cells, width=arms).numbers(limits.lowest, limits.highest)
    return list(np.broadcast_to(values, (arms, len(benefit))))


def with_utility_of_both(settings: Settings, arm: Arm, both: float | None) -> Settings:
    """Put a formula in place of the weights, if having both is not worth their sum."""
    if both is None:
        return settings
    if any(name in arm.within or getattr(settings, name) is not None for name in SDS):
        raise InputError("The utility of having both is for yes/no outcomes. Clear it, or the SDs.")
    (w_benefit,), (w_harm,) = settings.w_benefit, settings.w_harm
    extra = PatientUtility.of_states(np.array([both, w_benefit, -w_harm, 0])).both
    if not extra:
        return settings
    sign = "+" if extra > 0 else "-"
    formula = f"{w_benefit:.15g}*B - {w_harm:.15g}*H {sign} {abs(extra):.15g}*B*H"
    return replace(settings, formula=formula, w_benefit=(), w_harm=(), wtp=())
