"""Every arm of a model at once: the results that the treatments template shows, a call each."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from jointutility.analysis.economics import MOST_ARMS_ON_CURVES
from jointutility.analysis.results import Result, decision_notes
from jointutility.analysis.run import Analysis, analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Study
from jointutility.analysis.warnings import inspect_study, order_warning
from jointutility.declarations import WAYS, labelled
from jointutility.engine.conventions import LEVEL
from jointutility.engine.plane import IcerInterval
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.checks import NO_FINDINGS
from jointutility.functions.decisions import GROUP, ArmDraws, QalyWeight
from jointutility.functions.draws import Chains, sampler_ids
from jointutility.functions.kinds import ARMS, settings_of
from jointutility.functions.ranges import Range, columns
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import Entry, Table, summary_entries
from jointutility.functions.verdict import DrawIds, TargetName, Wording, verdict_settings

MOST_CELLS = 2_000_000  # draws × arms, which keeps a call to a few seconds

Highest = Annotated[
    float | None, kinds.number("The highest willingness to pay. Omit it to follow the ICERs.", 0)
]


@worksheet_function(GROUP, *ARMS, 10.0, 4.0)
def decision_results(
    arms: ArmDraws,
    weights: kinds.Weights,
    rule: kinds.Rule,
    comparator: kinds.Comparator = None,
    level: kinds.Level = LEVEL,
    target: TargetName = None,
    wording: Wording = "utility",
    chains: Chains = None,
    draw_ids: DrawIds = None,
    qaly_weight: QalyWeight = 1,
) -> Table:
    """Every arm's results, its increment over the comparator and the verdict, in one table.

    It has a column for each arm. The rows that begin "Increment" are empty for the comparator.
    The rows from Status onwards are about the whole decision, and have one entry each. The number
    of draws times the number of arms may be up to 2 million.
    """
    study = _with_ids(arms.study(MOST_CELLS, qaly_weight), chains, draw_ids)
    settings = settings_of(weights, rule, level=level, target=target, comparator=comparator)
    analysis = analyse(study, verdict_settings(settings, wording))
    names, choice = analysis.study.arm_names, analysis.choice
    assert choice is not None
    by_arm = {arm.name: labelled(arm) for arm in choice.arms}
    for increment in analysis.increments:
        by_arm[increment.name] |= _of_increment(analysis, increment)
    _, *labels = by_arm[analysis.increments[0].name]  # the first is the name
    rows = [(label, *(by_arm[name].get(label, "") for name in names)) for label in labels]
    overall: dict[str, Entry] = {
        "Status": analysis.status.value,
        "Best": " = ".join(analysis.best),
        "Decision": analysis.decision_sentence,
        "Dependence": analysis.dependence_sentence,
        "Draws": analysis.arms[0].n,
        "Note": " ".join(choice.notes),
    }
    rows += [(label, entry, *[""] * (len(names) - 1)) for label, entry in overall.items()]
    return Table(("Measure", *names), rows)


def _with_ids(study: Study, chains: Range | None, draw_ids: Range | None) -> Study:
    draws = len(study.arms[0].benefit)
    ids = sampler_ids(_beside_arms(chains, draws), _beside_arms(draw_ids, draws), draws)
    return replace(study, arms=tuple(replace(arm, **ids) for arm in study.arms))


def _beside_arms(ids: Range | None, draws: int) -> Range | None:
    """Return a column of ids without any heading."""
    if ids is None or len(ids.cells) == 1:
        return ids
    (ids,) = columns(ids)
    if len(ids) == draws + 1:
        ids = replace(ids, skipped=ids.skipped + 1)
    if len(ids) != draws:
        raise InputError(f"{ids.name} has {len(ids):,} ids, but there are {draws:,} draws.")
    return ids


def _of_increment(analysis: Analysis, increment: Result) -> dict[str, Entry]:
    entries = summary_entries(increment)
    entries["SD if arms unpaired"] = analysis.sd_if_unpaired(increment).joint
    entries["Status"] = increment.verdict.status.value
    return {f"Increment: {label}": entry for label, entry in entries.items()}


@worksheet_function(GROUP, *ARMS)
def acceptability_curves(
    arms: ArmDraws, highest: Highest = None, qaly_weight: QalyWeight = 1
) -> Table:
    """The acceptability curves, their frontier and the EVPI, on a grid that follows the data.

    A weight is a willingness to pay, with a weight of 1 on the harm. The grid has 0, round values
    over four powers of ten, and every ICER on the frontier. Unless you give the highest, it runs
    to about 25 times the last ICER. The limits are 15 arms and 2 million draws × arms.
    """
    economics = analyse(arms.study(MOST_CELLS, qaly_weight), Settings((1,), (1,))).economics
    if not economics.has_curves:
        limit = f"These curves have a limit of {MOST_ARMS_ON_CURVES} arms."
        raise InputError(f"{limit} Give fewer, or use DECISION_CURVE.", NUM)
    curves = economics.wide_curves(highest)
    both_ways = (f"{name}, {side}" for name in ("EVPI", *economics.names) for side in WAYS)
    each_arm = np.stack([curves.joint.p_best, curves.independent.p_best], axis=2)
    overall = curves.weights, curves.frontier, curves.joint.evpi, curves.independent.evpi
    rows = np.column_stack([*overall, each_arm.reshape(len(curves.weights), -1)])
    return Table(("Weight", "Frontier", *both_ways), rows, decision_notes(curves.independent))


@worksheet_function(GROUP, *ARMS)
def icer_intervals(
    arms: ArmDraws, level: kinds.Level = LEVEL, qaly_weight: QalyWeight = 1
) -> Table:
    """The interval of each ICER on the frontier, joint and independent.

    The limits are those of ICER_COMPARE, and one that does not exist is given as "none". Two arms
    are compared even if one dominates, and then there is no ICER. The last column says at which
    weights neither arm is better with that confidence. The limit is 2 million draws × arms.
    """
    analysis = analyse(arms.study(MOST_CELLS, qaly_weight), Settings((1,), (1,), level=level))
    rows = []
    for step in analysis.economics.icer_steps:
        found = step.result
        joint, independent = found.joint.interval, found.independent.interval
        icer = found.icer if found.icer is not None and found.icer > 0 else None
        figures = icer, joint.lower, joint.upper, independent.lower, independent.upper
        entries = ("none" if each is None else each for each in figures)
        rows.append((step.name, step.comparator, *entries, _in_doubt(joint)))
    ends = (f"{end}, {side}" for side in WAYS for end in ("Lower", "Upper"))
    return Table(("Arm", "Against", "ICER", *ends, "In doubt, joint"), rows)


def _in_doubt(interval: IcerInterval) -> str:
    """Say at which weights the choice is in doubt, which limits of "none" would leave unclear."""
    if interval.always_better is not None:
        return "at no value"
    if interval.in_pieces:
        return "in separate ranges"
    if interval.lower is None:
        return "at every value" if interval.upper is None else "below the upper limit"
    return "above the lower limit" if interval.upper is None else "between the limits"


@worksheet_function(GROUP, *ARMS)
def decision_check(arms: ArmDraws, chains: Chains = None, draw_ids: DrawIds = None) -> Table:
    """Looks for pasting mistakes in every arm's draws, and says what it finds.

    It finds a column sorted alone, summary and unfilled rows, codes such as -999, a block pasted
    twice, negated harm, draws that do not vary, and benefits that are also given as the harms. The
    limit is 2 million draws × arms.
    """
    study = _with_ids(arms.study(MOST_CELLS), chains, draw_ids)
    found = list(inspect_study(study))
    if ask_for_ids := order_warning(analyse(study, Settings((1,), (1,))).deciding):
        found.append(ask_for_ids)
    if all(np.array_equal(arm.benefit, arm.harm) for arm in study.arms):
        found.insert(0, "The benefits and the harms are the same numbers. One was given twice.")
    return Table(("Finding",), [(finding,) for finding in found or [NO_FINDINGS]])
