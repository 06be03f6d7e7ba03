"""From the contents of files to a study. What a row is, is stated or shown, and otherwise asked.

Mistaking patients for draws is wrong by the square root of their number, and mistaking a study's
counts for one patient's outcomes can reverse a verdict.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from jointutility.analysis.checks import ENOUGH_ROWS
from jointutility.analysis.study import ONLY_ARM, Basis, Source, Study
from jointutility.engine.conventions import Floats
from jointutility.errors import InputError
from jointutility.readers import roles
from jointutility.readers.columns.values import read_labels
from jointutility.readers.files import Contents
from jointutility.readers.grid import CATEGORY
from jointutility.readers.options import ColumnOptions
from jointutility.readers.pairing import CHAIN, LOG_WEIGHT, STRATUM, Records, share_ids
from jointutility.readers.roles import DRAW_IDS, Role
from jointutility.readers.studies import counts, draws
from jointutility.readers.studies.reading import Reading, read_arms
from jointutility.readers.table import Labels
from jointutility.text.wording import address, counted, fold, listed, quoted, tidy

_SAY_WHICH = "Say which with `rows` draws or `rows` patients."


class Kind(Enum):
    DRAW = auto()
    PATIENT = auto()
    STATE = auto()  # every patient whom the row counts had the row's outcomes
    GROUP = auto()  # the outcomes are numbers of the row's patients, as in a paper's table


def row_kind(reading: Reading) -> tuple[Kind, str]:
    """Return what each row is and, unless the user said so, a sentence that says why."""
    options = reading.options
    if not reading.columns.outcomes:
        return Kind.STATE, ""  # four cells
    if len(reading.arms) == 1 and not (options.by or options.pool or options.define_arm):
        _refuse_mixed_arms(reading)
    if options.by and all(len(arm) == 1 for arm in reading.arms.values()):
        return Kind.GROUP, ""
    if options.rows == "draws":
        return Kind.DRAW, ""
    if options.rows == "patients":
        return Kind.STATE if options.count else Kind.PATIENT, ""
    if options.strata and _is_row_a_stratum(reading):
        return Kind.GROUP, ""
    if options.count:
        _refuse_unless_states(reading)
        return Kind.STATE, ""
    _refuse_uncounted_rows(reading)
    return _draw_or_patient(reading)


def _is_row_a_stratum(reading: Reading) -> bool:
    """Most strata have one row in an arm. A few may have more, as a study of two doses has."""
    sizes = [np.unique(a.values[STRATUM], return_counts=True)[1] for a in reading.arms.values()]
    return bool(np.mean(np.concatenate(sizes) == 1) >= 0.5)


def _refuse_unless_states(reading: Reading) -> None:
    """States are shown by probabilities, yes/no outcomes, a header, or recurring in each arm."""
    arms = [reading.outcomes(name) for name in reading.arms]
    counts = [arm.values[reading.picks(name)[-1]] for name, arm in reading.arms.items()]
    states = [set(map(tuple, arm[:, ~np.isnan(arm).any(axis=0)].T)) for arm in arms]
    every_state = set().union(*states)
    levels = [len(set(outcome)) for outcome in zip(*every_state, strict=True)]
    # Two groups may share a count by chance, so one repeated row or value shows nothing.
    if len(arms) > 1:
        recur = len(every_state) == max(map(len, states)) and min(map(len, states)) > 1
    else:
        recur = len(every_state) == np.prod(levels) and min(levels, default=0) > 1
    if not (
        any((own % 1 > 0).any() for own in counts)
        or roles.names_shares(reading.options.count[0])
        or _is_yes_no(arms)
        or any(roles.names_states(pick.name) for pick in reading.other_columns)
        or recur
    ):
        raise InputError(
            f"Each row of {reading.place} may sum up a group of patients, such as a study or a "
            "stratum, or may give outcomes that all its patients had.",
            remedy="If the outcomes are numbers of patients, name the column of studies or strata "
            "with `strata`. If every patient in a row had its outcomes, give `rows` patients. "
            "Percentages and means cannot be used.",
        )


def _refuse_uncounted_rows(reading: Reading) -> None:
    """A table of states or studies would pass for a few patients or draws, all equally likely."""
    has_id = reading.parts[0].block.with_role(*DRAW_IDS, Role.SUBJECT, Role.CHAIN)
    for pick in reading.other_columns:
        columns = reading.in_each_arm(pick)
        if not all((own >= 0).all() for own in columns) or _is_yes_no(columns):
            continue
        whole = not any((own % 1).any() for own in columns)
        if _are_probabilities(pick.name, columns):
            what = "probability"
        elif whole and not has_id and (roles.names_counts(pick.name) or _lists_states(reading)):
            what = "number of patients"
        else:
            continue
        raise InputError(
            f"{quoted(pick.name)} in {reading.place} seems to give each row's {what}.",
            remedy="Name that column with `count`, and any column of studies or strata with "
            "`strata`. If each row is one draw or one patient, say which with `rows`.",
        )


def _are_probabilities(name: str, columns: list[Floats]) -> bool:
    if not any(len(own) and np.ptp(own) for own in columns):
        return False
    sums = [own.sum() for own in columns]
    # Many draws of a probability may add up to about 1 or 100 by chance.
    named = max(map(len, columns)) < ENOUGH_ROWS and (
        roles.names_shares(name) or name.lower() in ("p", "weight")
    )
    roughly = any(np.allclose(sums, whole, rtol=0.02) for whole in (1, 100))
    return np.allclose(sums, 1, rtol=1e-6) or (named and roughly)


def _lists_states(reading: Reading) -> bool:
    """Each arm has three or more combinations of yes and no, all equally often."""
    arms = [reading.outcomes(name) for name in reading.arms]
    times = (np.unique(arm, axis=1, return_counts=True)[1] for arm in arms)
    return _is_yes_no(arms) and all(len(own) > 2 and not np.ptp(own) for own in times)


def _draw_or_patient(reading: Reading) -> tuple[Kind, str]:
    options, arms = reading.options, reading.arms
    first = next(iter(arms.values()))
    blocks = {pick.block for pick in first.picks.values()}
    patient_ids = [column.name for block in blocks for column in block.with_role(Role.SUBJECT)]
    draw_ids = [column.name for block in blocks for column in block.with_role(*DRAW_IDS)]
    if first.present(CHAIN, LOG_WEIGHT) or (draw_ids and not patient_ids):
        return Kind.DRAW, ""
    if draw_ids:
        raise InputError(
            f"{quoted(draw_ids[0])} suggests that each row is a draw, and "
            f"{quoted(patient_ids[0])} that it is a patient.",
            remedy=_SAY_WHICH,
        )
    outcomes = [reading.outcomes(name) for name in arms]
    side_by_side = len(arms) > 1 and (not options.by or (bool(options.id) and share_ids(arms)))
    if patient_ids:
        sign = f"{quoted(patient_ids[0])} is a patient id"
    elif _is_yes_no(outcomes):
        sign = "every outcome is yes or no"
    elif not options.id and _could_be_counts(outcomes):
        raise InputError(
            f"The outcomes in {reading.place} are all whole numbers, and nothing shows whether a "
            "row is a draw, a patient or a study's counts.",
            remedy="For studies, name the column of all patients with `count`, using {arm} if "
            "each arm has its own, and the column of studies with `strata`. Otherwise give `rows` "
            "draws or `rows` patients.",
        )
    elif options.strata or options.adjust:
        sign = "they have strata" if options.strata else "they have covariates"
    elif side_by_side or len(arms) == 1:
        _refuse_trace(reading)
        return Kind.DRAW, "Nothing says what a row is, so each was assumed to be a draw."
    elif len({len(arm) for arm in arms.values()}) > 1:
        sign = "the arms differ in size and have no draw id"
    else:
        raise InputError(
            f"Nothing in {reading.place} shows whether a row is a draw from a model or a patient "
            "in a trial, and the two give very different uncertainty.",
            remedy=_SAY_WHICH,
        )
    if side_by_side:
        raise InputError(
            f"The rows look like patients, as {sign}, yet the arms share them.",
            remedy="Give `rows` draws to compare the arms row by row, or `rows` patients if each "
            "arm has patients of its own.",
        )
    return Kind.PATIENT, f"Each row was read as a patient, as {sign}."


def _could_be_counts(arms: list[Floats]) -> bool:
    """Many studies would not all count 0 or 1 of an outcome."""
    if any(((own % 1 > 0) | (own < 0)).any() for own in arms):
        return False
    has_yes_no = any(_is_yes_no(list(outcome)) for outcome in zip(*arms, strict=True))
    return not has_yes_no or min(own.shape[1] for own in arms) < ENOUGH_ROWS


def _is_yes_no(columns: list[Floats]) -> bool:
    # The first few values spare a pass over most columns.
    parts = [column[..., :10] for column in columns] + columns
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in parts)


def _refuse_trace(reading: Reading) -> None:
    block = reading.parts[0].block
    if block.table and not block.span and (time := block.table.time_column):
        raise InputError(
            f"The rows of {reading.place} run down {quoted(time.name)}, so they look like a "
            "trace over time and not like draws.",
            remedy="Choose other columns or another `sheet`, or say what a row is with `rows`.",
        )


def _refuse_mixed_arms(reading: Reading) -> None:
    """An arm column is known by its header, or by labels that come in equal runs or in turn."""
    block = reading.parts[0].block
    positions = np.arange(len(block.rows))
    for pick in reading.other_columns:
        named = roles.names_arms(pick.name)
        is_text = block.grid.kinds[pick.column, block.rows[0]] == CATEGORY
        if not (named or (is_text and not block.with_role(Role.SUBJECT))):
            continue
        labels = read_labels(pick)
        size = len(positions) // max(len(labels.names), 1)
        regular = size >= ENOUGH_ROWS / 2 and any(
            np.array_equal(labels.codes, pattern)
            for pattern in (positions // size, positions % max(len(labels.names), 1))
        )
        # Beside numbered draws, a column called "strategy" may give each draw's best arm.
        if len(labels.names) > 1 and (regular or (named and not block.with_role(*DRAW_IDS))):
            raise InputError(
                f"{quoted(pick.name)} in {reading.place} seems to name arms "
                f"({listed(map(quoted, labels.names))}), and their rows would be mixed.",
                remedy="Name the arm column with `by`, or give `pool` if the rows are one group.",
            )


def _scenario_warnings(reading: Reading) -> Iterator[str]:
    """Scenarios are stacked in long runs. One that is sampled in each draw changes all the time."""
    arm = next(iter(reading.arms.values()))
    for pick in reading.other_columns:
        if pick.block != arm.block or not roles.names_scenarios(pick.name):
            continue
        labels = Labels.of(pick.block.grid, pick.column, arm.rows)
        runs = 1 + np.count_nonzero(np.diff(labels.codes))
        if 1 < runs == len(labels.names) and len(arm) >= runs * ENOUGH_ROWS:
            yield (
                f"The draws were pooled over {quoted(pick.name)} "
                f"({listed(map(quoted, labels.names))}), so these results are for a mixture. If "
                "each is an analysis of its own, give each its own file or sheet."
            )


_STUDIES = {
    Kind.DRAW: draws.study_of_draws,
    Kind.PATIENT: draws.study_of_patients,
    Kind.STATE: counts.study_of_states,
    Kind.GROUP: counts.study_of_margins,
}


def assemble(contents: Contents, options: ColumnOptions) -> Study:
    counts.refuse_effects_table(contents, options)
    options = counts.with_four_cells(contents, options)
    reading = read_arms(contents, options)
    kind, why = row_kind(reading)
    if kind is Kind.GROUP and (populations := counts.populations(reading)) != options.count:
        reading = read_arms(contents, replace(options, count=populations))
    if reading.columns.outcomes and len(options.count) > (2 if kind is Kind.GROUP else 1):
        raise InputError(
            f"There are {len(options.count)} columns of counts.",
            remedy="Give `count` once for a row a state, or four times for both, benefit only, "
            "harm only and neither.",
        )
    study = _STUDIES[kind](reading)
    if reading.parameters and study.parameters is None:
        raise InputError(
            "Model inputs go with draws that are paired across the arms, and these rows are not.",
            remedy="Leave out `parameters`, or check `rows` and `id`.",
        )
    if options.strata and not study.basis.is_observed:
        raise InputError(
            f"Strata go with patients or their counts, and these rows are {study.basis}.",
            remedy="Leave out `strata`, or check `rows`.",
        )
    if options.adjust and kind is not Kind.PATIENT:
        raise InputError(
            "An adjustment needs a row for each patient, and these rows are not.",
            remedy="Leave out `adjust`, or check `rows`.",
        )
    if options.within and kind is not Kind.DRAW:
        raise InputError(
            "A column that describes patients goes with draws, and these rows are not.",
            remedy=f"Leave out `{next(iter(options.within))}`, or check `rows`.",
        )
    if kind is Kind.DRAW and not options.pool:
        study = replace(study, warnings=(*study.warnings, *_scenario_warnings(reading)))
    if options.increments_over is not None:
        study = replace(_with_comparator(study, tidy(options.increments_over)), are_increments=True)
    opening = [*filter(None, [why]), *reading.opening_notes, *study.notes]
    used = {path for part in reading.parts for path in part.block.grid.paths}
    if unused := [path.name for path in contents.paths if path not in used]:
        opening.append(f"No column was taken from {listed(unused)}.")
    return replace(
        study,
        benefit_names=reading.columns.benefit_names or options.benefit[:1] or ("benefit",),
        harm_names=reading.columns.harm_names or options.harm[:1] or ("harm",),
        sources=tuple(source for part in reading.parts for source in _sources(part)),
        notes=tuple(dict.fromkeys([*reading.notes, *opening])),
        opening_notes=tuple(dict.fromkeys(opening)),
    )


def _with_comparator(study: Study, name: str) -> Study:
    """Put first an arm of zeros, in the same draws as the increments over it."""
    if study.basis is not Basis.DRAWS:
        raise InputError(
            "Only draws can be increments over a comparator that has no rows.",
            remedy="Leave out `increments_over`, or give `rows` draws.",
        )
    if not name or fold(name) in map(fold, study.arm_names):
        raise InputError(
            f"The comparator needs a name that no arm has, and {quoted(name)} is not one.",
            remedy="If the comparator has rows of its own, leave out `increments_over`.",
        )
    first, *others = study.arms
    if first.name == ONLY_ARM and not others:
        first = replace(first, name="The new treatment")
    note = f"Every arm was read as an increment over {name}, which was added as zeros."
    return replace(study, arms=(first.as_zeros(name), first, *others), notes=(note,))


def _sources(part: Records) -> tuple[Source, ...]:
    block = part.block
    if block.table and block.table.sources:
        return block.table.sources
    rows = block.rows
    columns = sorted({pick.column for pick in part.picks.values()})
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    cells = listed(f"{address(run[0], rows[0])}:{address(run[-1], rows[-1])}" for run in runs)
    sheet = "" if block.grid.sheet is None else f"sheet {quoted(block.grid.sheet)}, "
    return (Source(block.grid.paths[0], f"{sheet}{cells}, {counted(len(rows), 'row')}"),)
