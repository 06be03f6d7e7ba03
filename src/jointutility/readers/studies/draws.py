"""Studies with a row for each draw or patient. Their values may raise a question, and no more."""

from collections import Counter
from dataclasses import replace

import numpy as np

from jointutility.analysis import checks
from jointutility.analysis.study import Arm, Basis, Parameters, Study
from jointutility.engine.conventions import Floats
from jointutility.engine.prediction import FROM_ONE
from jointutility.errors import InputError
from jointutility.readers import pairing
from jointutility.readers.columns.values import read_labels
from jointutility.readers.pairing import ARM, CHAIN, ID, LOG_WEIGHT, STRATUM, Records
from jointutility.readers.roles import Role, names_strata
from jointutility.readers.studies.counts import read_counts
from jointutility.readers.studies.reading import DELETE_OR_KEEP, Reading
from jointutility.text.wording import counted, listed, quoted, row_list, tidy

_CHOOSE_ARMS = "Name the arms to compare with `arms`."
_UNLIKE = 6  # standard errors between the means of two blocks, which chance does not give


def study_of_patients(reading: Reading) -> Study:
    reading.drop_incomplete("patient")
    arms = tuple(_arm(reading, name) for name in reading.arms)
    if not reading.options.keep_all:
        _refuse_codes(reading)
        for part in reading.parts:
            _refuse_repeated_patients(part)
    return Study(basis=Basis.PATIENTS, arms=arms, paired=len(arms) == 1)


def study_of_draws(reading: Reading) -> Study:
    options, paired = reading.options, _pair(reading)
    reading.drop_incomplete("draw", paired)
    for name, arm in reading.arms.items():
        if CHAIN in arm.values:  # paired arms have the same chains and ids, so stay in line
            order = np.lexsort([arm.values[key] for key in arm.present(ID, CHAIN)])
            reading.arms[name] = arm if (np.diff(order) > 0).all() else arm.take(order)
    arms = {name: _arm(reading, name, are_draws=True) for name in reading.arms}
    if not options.keep_all:
        _refuse_rows_that_are_no_draws(reading)
        _refuse_codes(reading)
    if not (options.arms or options.define_arm):
        _keep_treatments(reading, paired)
    if not (options.keep_all or options.increments_over):
        headers = [[pick.header for pick in reading.picks(name)] for name in reading.arms]
        if cause := checks.headed_as_increments(
            headers, [arms[name].benefit for name in reading.arms]
        ):
            raise InputError(
                cause,
                remedy="Name it with `increments_over`. If they are totals, give `keep_all`.",
            )
    first, *others = (arms[name] for name in reading.arms)
    if first.probabilities is not None:
        reading.notes.append(f"Draws were weighted by {(*options.count, '.log_weight')[0]}.")
        for other in others if paired else ():
            if not np.allclose(np.asarray(other.probabilities), first.probabilities, atol=0):
                raise InputError(
                    f"The same draws have different weights in arms {quoted(first.name)} and "
                    f"{quoted(other.name)}. Give each draw one weight, or analyse the arms apart."
                )
    parameters = _parameters(reading) if reading.parameters and paired else None
    return Study(basis=Basis.DRAWS, arms=(first, *others), paired=paired, parameters=parameters)


def _pair(reading: Reading) -> bool:
    """Bring the arms into line where they share their draws, and say whether they do."""
    arms, options = reading.arms, reading.options
    first = next(iter(arms.values()))
    keys = first.present(CHAIN, ID)
    if ID in keys and not (options.id and pairing.are_resampled(first, keys)):
        for name, arm in arms.items() if options.by else [("", first)]:
            pairing.check_unique(f"arm {quoted(name)}" if name else reading.place, arm, keys)
    if not options.by or len(arms) == 1:
        return True
    if not pairing.share_ids(arms):
        reading.notes.append("The arms share no draw id, so their rows are separate, not paired.")
        return False
    aligned = pairing.align([(f"arm {quoted(name)}", arm) for name, arm in arms.items()], keys)
    reading.arms = dict(zip(arms, aligned, strict=True))
    reading.notes.append(f"The arms were paired on {pairing.key_names([first], keys)}.")
    return True


def _arm(reading: Reading, name: str, are_draws: bool = False) -> Arm:
    rows = reading.arms[name]
    if len(rows) < 2:
        where = f" ({row_list(rows.rows)})" if len(rows) and not rows.block.grid.origin else ""
        raise InputError(
            f"Arm {quoted(name)} has {counted(len(rows), 'complete row')}{where}, and at least 2 "
            "are needed.",
            remedy="Check the columns. If it is no arm, name the others with `arms`.",
        )
    benefit, harm = np.vsplit(reading.outcomes(name), [len(reading.columns.benefit_names)])
    strata = chains = None
    if STRATUM in rows.values:
        strata = np.array(rows.labels[STRATUM])[rows.values[STRATUM].astype(int)]
    numbers = FROM_ONE if rows.block.grid.origin else rows.rows + 1
    arm = Arm(name, benefit.T, harm.T, row_numbers=numbers)
    if not are_draws:
        return replace(arm, strata=strata, covariates=reading.values(reading.covariates, name))
    if CHAIN in rows.values:
        chains = np.unique(rows.values[CHAIN], return_inverse=True)[1] + 1
    ids = _draw_ids(rows, bool(reading.options.id))
    weights, within = _weights(reading, name), reading.values(reading.within, name)
    return replace(arm, probabilities=weights, chains=chains, draw_ids=ids, within=within)


def _draw_ids(rows: Records, is_given: bool) -> Floats | None:
    """Row names and patient ids join tables, but say nothing of the order of sampling."""
    if ID not in rows.values:
        return None
    pick = rows.picks[ID]
    others = [column.index for column in pick.block.with_role(Role.ROW_NAME, Role.SUBJECT)]
    if pick.column in others and not is_given:
        return None
    ids = rows.values[ID] + (ID in rows.labels)
    if (np.diff(ids) > 0).all():
        return ids
    if CHAIN in rows.values:  # the rows are in order, and iterations start again in each chain
        return np.arange(1.0, len(ids) + 1)
    return ids if len(np.unique(ids)) == len(ids) else None  # resampled sets have no order


def _weights(reading: Reading, name: str) -> Floats | None:
    rows = reading.arms[name]
    if reading.options.count:
        weights = read_counts(rows, reading.picks(name)[-1])
    elif LOG_WEIGHT in rows.values:
        logs = rows.values[LOG_WEIGHT]
        weights = np.exp(logs - logs.max()) if np.isfinite(logs).any() else np.zeros(len(logs))
    else:
        return None
    if not weights.any():
        raise InputError(f"No draw of arm {quoted(name)} has any weight. Check the weights.")
    return weights / float(weights.sum())


def _parameters(reading: Reading) -> Parameters:
    """In a long table, an input that differs between the arms is one parameter for each."""
    names: list[str] = []
    groups: dict[str, list[int]] = {tidy(name): [] for name, _ in reading.options.group}
    columns = []
    for pick, its_groups in reading.parameters.items():
        start = len(names)
        own = {name: arm.values[pick] for name, arm in reading.arms.items() if pick in arm.values}
        first = next(iter(own.values()))
        if all(np.array_equal(column, first) for column in own.values()):
            names.append(pick.header or pick.name)
            columns.append(first)
        else:
            names += [f"{pick.name} ({arm})" for arm in own]
            columns += own.values()
        for group in its_groups:
            groups[group] += range(start, len(names))
    uses = Counter([*names, *groups])
    if repeated := [quoted(name) for name, times in uses.items() if times > 1]:
        kind = "model input or group" if groups else "model input"
        raise InputError(
            f"More than one {kind} is called {listed(repeated)}.",
            remedy="Rename them, or give `parameters` fewer columns.",
        )
    reading.notes.append(f"The model's inputs are {listed(map(quoted, names), shown=20)}.")
    for group, places in groups.items():
        members = listed([quoted(names[at]) for at in places], shown=20)
        reading.notes.append(f"The group {quoted(group)} is {members}.")
    return Parameters(tuple(names), np.array(columns).T, further_groups=groups)


def _keep_treatments(reading: Reading, paired: bool) -> None:
    """Leave out an arm only where both its name and its values show it to be an increment."""
    outcomes = {name: reading.outcomes(name) for name in reading.arms} if paired else {}
    while found := checks.derived_arms(list(outcomes), list(outcomes.values())):
        named = next((arm for arm in found if arm.increment), None)
        if named is None or named.increment is None:
            raise InputError(found[0].cause, remedy=_CHOOSE_ARMS)
        del reading.arms[named.increment], outcomes[named.increment]
        reading.opening_notes.append(f"{named.cause} It was left out.")
    if cause := checks.undiscounted_arm(list(reading.arms)):
        raise InputError(cause, remedy=_CHOOSE_ARMS)


def _refuse_codes(reading: Reading) -> None:
    names = list(reading.arms)
    outcomes = (reading.picks(name)[: reading.columns.outcomes] for name in names)
    covariates = ([each.of_arm(name) for name in names] for each in reading.covariates.values())
    for picks in (*zip(*outcomes, strict=True), *covariates):
        columns = [reading.arms[name].values[pick] for name, pick in zip(names, picks, strict=True)]
        if found := checks.missing_code(columns):
            at, code = found
            cell = reading.arms[names[at]].cite(picks[at], code.row)
            raise InputError(
                f"{quoted(picks[at].name)} in {cell} {code.what}.",
                remedy="If it is, clear such cells and give `drop_incomplete`. If it is a value, "
                "give `keep_all`.",
            )


def _refuse_rows_that_are_no_draws(reading: Reading) -> None:
    """Arms that share their rows are tried together, since a summary is one in all of them."""
    for name in list(reading.arms)[: None if reading.options.by else 1]:
        arm = reading.arms[name]
        order = ""
        if ID in arm.values and CHAIN not in arm.values and (np.diff(arm.values[ID]) < 0).any():
            arm = arm.take(np.argsort(arm.values[ID], kind="stable"))
            order = ", when the rows are in the order of their ids"
        picks = list(dict.fromkeys(reading.columns.outcome_picks))
        columns = [arm.values[pick] for pick in picks]
        doubts = [(suspect.row, suspect.what) for suspect in checks.suspect_draws(columns)]
        for at, what in (doubts or _unlike_blocks(arm, columns))[:1]:
            row = "The draw" if arm.block.grid.origin else f"Row {arm.rows[at] + 1}"
            raise InputError(
                f"{row} ({arm.cite(picks[0], at)}) {what}{order}.", remedy=DELETE_OR_KEEP
            )


def _unlike_blocks(arm: Records, columns: list[Floats]) -> list[tuple[int, str]]:
    """Draws with no numbers may be two arms, with nothing but a blank row between them."""
    if arm.present(ID, CHAIN, ARM):
        return []
    for start in 1 + np.flatnonzero(np.diff(arm.rows) > 1)[: checks.ENOUGH_ROWS]:
        for before, after in (np.split(column, [start]) for column in columns):
            error = np.sqrt(before.var() / len(before) + after.var() / len(after))
            differ = abs(before.mean() - after.mean()) > _UNLIKE * error
            if differ and min(len(before), len(after)) >= checks.ENOUGH_ROWS:
                return [(start, "follows a blank row, and starts a block with other means")]
    return []


def _refuse_repeated_patients(part: Records) -> None:
    """A row for each visit or imputation would count each patient several times."""
    block = part.block
    ids = block.with_role(Role.SUBJECT, Role.RECORD)
    if not (ids := [column for column in ids if not names_strata(column.name)]):
        return
    # Patients may be numbered afresh in each arm, and at each site.
    keys = [ids[0], *(column for column in block.columns if names_strata(column.name))]
    at = np.searchsorted(block.rows, part.rows)
    codes = [read_labels(block.pick(key.index)).codes[at] for key in keys]
    patients = np.column_stack([*codes, *(part.values[key] for key in part.present(ARM, STRATUM))])
    known = np.flatnonzero(codes[0] >= 0)
    if len(again := np.delete(known, np.unique(patients[known], axis=0, return_index=True)[1])):
        raise InputError(
            f"{quoted(ids[0].name)} repeats in {counted(len(again), 'row')} of {block.grid.place}, "
            f"first in row {part.rows[again[0]] + 1}, so patients would be counted twice.",
            remedy="Keep one row for each patient. If they are all different, give `keep_all`.",
        )
