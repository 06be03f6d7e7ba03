"""What a reader must know about the data, the settings and the sampler before using the results.

A sign counts only where chance would hardly give it, so that clean data pass, however skewed
or coarse they are. No finding quotes a row's values.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jointutility.analysis.checks import (
    ENOUGH_ROWS,
    derived_arms,
    missing_code,
    sample,
    suspect_draws,
)
from jointutility.analysis.results import Result
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Basis, Study, find_arm
from jointutility.engine.conventions import Floats
from jointutility.engine.diagnostics import HIGHEST_R_HAT, LOWEST_ESS, mcse_mean
from jointutility.engine.evidence import neighbours_are_alike
from jointutility.text.cells import as_label
from jointutility.text.wording import exact, has_word, quoted, with_unit, written

Finding = tuple[str, str]  # the name of the check, and what it found

_ORDERINGS_BY_CHANCE = math.log(40_000)  # eight different values have just more
_ERRORS_FROM_INTENDED = 3
_LEAVE_OUT = "If it is not data, leave it out."
LOWEST_WILLINGNESS_TO_PAY = 1_000
SWAPPED = (
    "The benefits and the costs look swapped: the benefits are over ten times as large. Check "
    "them, and that the costs are not in millions."
)
_IN_THOUSANDS = re.compile(r"[£$€('] ?000|[£$€] ?[km]\b|thousand|million", re.IGNORECASE)
_FAR_LARGER = 10  # as if ten QALYs cost less than one unit of money


def inspect_study(study: Study) -> Iterator[str]:
    """Yield the warnings for draws or patients, a row each. Counts and summaries have none."""
    are_draws = study.basis is Basis.DRAWS
    for arm, finding in inspect_arms(study, "draw" if are_draws else "patient"):
        yield f"{arm}: {finding[1]}" if len(study.arms) > 1 else finding[1]
    if study.basis is Basis.PATIENTS:
        yield from _coded_one_and_two(study)
    if not are_draws:
        return
    outcomes = [arm.outcomes for arm in study.arms]
    if not any(np.ptp(values, axis=1).any() for values in outcomes):
        yield (
            "Every draw is the same, so the results show no uncertainty. Check that the model was "
            "run with its inputs set to vary."
        )
    if study.paired:
        yield from dict.fromkeys(found.cause for found in derived_arms(study.arm_names, outcomes))


def inspect_arms(study: Study, noun: str, first: int = 1) -> Iterator[tuple[str, Finding]]:
    """Yield each finding with its arm's name. Rows are called `noun`, and count from `first`."""
    are_draws = study.basis is Basis.DRAWS
    arms = [arm for arm in study.arms if are_draws or arm.probabilities is None]
    outcomes = [arm.outcomes for arm in arms]
    for name, *columns in zip(study.outcome_names, *outcomes, strict=True) if arms else ():
        if found := missing_code(columns):
            at, code = found
            where = f"{noun.capitalize()} {code.row + first} of {name}"
            yield arms[at].name, (code.check, f"{where} {code.what}. {_LEAVE_OUT}")
    for arm, values in zip(arms, outcomes, strict=True):
        # Whole rows may be sorted in any way, so look at them in the order of sampling.
        if arm.draw_ids is not None and arm.chains is None and (np.diff(arm.draw_ids) < 0).any():
            values = values[:, np.argsort(arm.draw_ids)]
        named = list(zip(study.outcome_names, values, strict=True))
        findings = list(_sorted_columns(named)) if are_draws else []
        for suspect in suspect_draws(list(values)) if are_draws else ():
            where = f"{noun.capitalize()} {suspect.row + first}"
            findings.append((suspect.check, f"{where} {suspect.what}. {_LEAVE_OUT}"))
        findings += _negated_harms(named[len(study.benefit_names) :])
        for name, column in named:
            if (row := _percentage_among_proportions(column)) is not None:
                mix = f"{name} seems to mix percentages with proportions (see {noun} {row + first})"
                findings.append(("Mixed scales", f"{mix}. Put every row on one scale."))
        # An intended mean is that of one arm's equally likely draws.
        has_mean = are_draws and len(arms) == 1 and arm.probabilities is None
        for (name, column), intended in zip(named, study.intended, strict=False):
            if has_mean and intended.mean is not None:
                findings += _unintended_mean(name, column, intended.mean)
            lowest = -np.inf if intended.lowest is None else intended.lowest
            highest = np.inf if intended.highest is None else intended.highest
            if len(outside := np.flatnonzero((column < lowest) | (column > highest))):
                rows = f"{len(outside):,} rows, first in {noun} {outside[0] + first}"
                findings.append(("Valid range", f"{name} is outside its intended range in {rows}."))
        yield from ((arm.name, finding) for finding in findings)


def _coded_one_and_two(study: Study) -> Iterator[str]:
    """Case report forms often have 1 for yes and 2 for no, which as numbers reverse a result."""
    for name, *arms in zip(study.outcome_names, *(a.outcomes for a in study.arms), strict=True):
        values = np.concatenate(arms)
        if (values.min(), values.max()) == (1, 2) and not (values % 1).any():
            yield (
                f"{name} holds only 1 and 2, which were used as amounts. If they are codes for yes "
                "and no, recode them as 1 and 0."
            )


def _negated_harms(harms: Sequence[tuple[str, Floats]]) -> Iterator[Finding]:
    for name, values in harms:
        if values.max() <= 0 and values.min() < 0:
            yield (
                "Sign of harm",
                f"{name} is never above 0, so it looks negated. Harm is subtracted: more must be "
                "worse. This is right only for an increment where the new arm always harms less.",
            )


def inspect_ids(ids: Mapping[str, np.ndarray], first_row: int) -> Iterator[Finding]:
    if len(ids) == 2:
        benefit, harm = ids.values()
        if benefit.dtype != harm.dtype:
            benefit, harm = (np.array([as_label(id_) for id_ in side]) for side in (benefit, harm))
        differ = np.flatnonzero(benefit != harm)
        if len(differ):
            at = differ[0]
            yield (
                "Ids differ",
                f"The ids differ in {len(differ):,} rows, first in row {at + first_row}: "
                f"{quoted(as_label(benefit[at]))} beside {quoted(as_label(harm[at]))}. These rows "
                "are not paired: sort both by id.",
            )
    for name, values in ids.items():
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) < len(values):
            yield (
                "Ids repeat",
                f"{name} has {quoted(as_label(distinct[counts.argmax()]))} {counts.max():,} times. "
                "Unless ids restart in each chain, draws have been pasted twice.",
            )


def _unintended_mean(name: str, values: Floats, mean: float) -> Iterator[Finding]:
    error = mcse_mean(values[np.newaxis]) or values.std() / len(values) ** 0.5
    if abs(values.mean() - mean) > _ERRORS_FROM_INTENDED * error + 1e-9 * abs(mean):
        yield (
            "Intended mean",
            f"{name} has mean {written(values.mean(), 6)}, but {written(mean, 6)} was intended. "
            f"That is more than {_ERRORS_FROM_INTENDED} times its Monte Carlo error of "
            f"{written(error, 2)}.",
        )


def _sorted_columns(columns: Sequence[tuple[str, Floats]]) -> Iterator[Finding]:
    steps = {name: np.diff(values) for name, values in columns if np.ptp(values)}
    ordered = [
        name
        for name, step in steps.items()
        if (step.min() >= 0 or step.max() <= 0)
        and np.count_nonzero(step) > 1
        and _orderings(step) > _ORDERINGS_BY_CHANCE
    ]
    if ordered and len(ordered) == len(steps) > 1:
        yield (
            "Sorted columns",
            "Every column is sorted. If each was sorted alone, the pairing is lost: paste the "
            "draws again in their original order.",
        )
    elif ordered and len(steps) > 1:
        yield (
            "Sorted column",
            f"{ordered[0]} is sorted and other columns are not. If it was sorted alone, the "
            "pairing is lost: paste the draws again. If whole rows were sorted, all is well.",
        )


def _orderings(steps: Floats) -> float:
    """Return the logarithm of how many orders the values of a sorted column could come in."""
    ties = np.diff(np.flatnonzero(np.r_[1, steps, 1]))
    return math.lgamma(len(steps) + 2) - sum(math.lgamma(tied + 1) for tied in ties[ties > 1])


def _percentage_among_proportions(values: Floats) -> int | None:
    """Find a row of the smaller of two groups that are far apart, but agree on one scale."""
    if len(values) < ENOUGH_ROWS or values.min() < 0 or not 1 < values.max() <= 100:
        return None
    large, small = values > 1, (values < 1) & (values > 0)
    percentages, proportions = values[large] / 100, values[small]
    if not len(proportions) or percentages.min() < proportions.max() / 10:
        return None
    fewer, more = sorted([percentages, proportions], key=len)
    # A long tail has such gaps by itself, so most values must keep within a narrow band.
    low, high = np.quantile(sample(more), [0.1, 0.9])
    # Widely spread percentages also reach below 1 now and then.
    band = 3 if fewer is proportions and len(fewer) < len(more) / 5 else 10
    agree = high < band * low and more.min() / 2 <= np.median(fewer) <= 2 * more.max()
    return int((large if fewer is percentages else small).argmax()) if agree else None


def threshold_warning(settings: Settings) -> str:
    """To health economists "threshold" means willingness to pay, and here it does not."""
    if not settings.w_benefit or settings.w_harm != (1,) or settings.formula is not None:
        return ""
    if settings.threshold < max(LOWEST_WILLINGNESS_TO_PAY, settings.w_benefit[0] / 4):
        return ""
    return (
        f"The threshold of {exact(settings.threshold)} is not the willingness to pay: it is a net "
        "benefit that must be exceeded, and is usually 0. The willingness to pay in use is "
        f"{exact(settings.w_benefit[0])}."
    )


def unit_warnings(study: Study, settings: Settings) -> Iterator[str]:
    """With a willingness to pay, reports speak of QALYs and money, whatever the headers say."""
    if not settings.wtp:
        return
    for name in study.benefit_names:
        if has_word(name, "DALYs?|LYs?|LYG|life.years?") and not has_word(name, "quality|QALYs?"):
            yield f"The benefit is {quoted(name)}, but is called QALYs here, and more is better."
    for name in (with_unit(name, study.harm_unit) for name in study.harm_names):
        if _IN_THOUSANDS.search(name) and settings.wtp[0] >= LOWEST_WILLINGNESS_TO_PAY:
            yield (
                f"{quoted(name)} seems to be in thousands or millions, but was used as it stands. "
                "Give the costs and the willingness to pay in the same unit."
            )


def signs_of_swap(wtp: Any, sizes: Sequence[Any], gaps: Sequence[Any]) -> list[Any]:
    """Return the conditions that together show costs given as QALYs, and QALYs as costs.

    `sizes` are the largest mean benefit and cost, and `gaps` the largest mean or SD of an
    increment in each. They may be numbers or formulas. Only ratios count, so totals for a cohort
    pass. A cheap vaccine has more QALYs than pounds, but its arms differ far more in pounds.
    """
    (benefit, cost), (benefit_gap, cost_gap) = sizes, gaps
    are_larger = benefit > _FAR_LARGER * cost, benefit_gap > _FAR_LARGER * cost_gap
    return [wtp >= LOWEST_WILLINGNESS_TO_PAY, cost > 0, *are_larger]


def swap_warning(study: Study, settings: Settings) -> str:
    has_increments = study.basis is Basis.DRAWS and study.paired and len(study.arms) > 1
    if not has_increments or settings.w_harm != (1,) or len(settings.w_benefit) > 1:
        return ""
    comparator = study.arms[find_arm(study.arm_names, settings.comparator)]
    sizes, gaps = [], []
    for side in "benefit", "harm":
        sizes.append(max(abs(getattr(arm, side).mean()) for arm in study.arms))
        increments = (getattr(arm, side) - getattr(comparator, side) for arm in study.arms)
        gaps.append(max(max(abs(each.mean()), each.std()) for each in increments))
    return SWAPPED if all(signs_of_swap(settings.w_benefit[0], sizes, gaps)) else ""


def order_warning(results: Sequence[Result]) -> str:
    """Ask for ids where a sampler's draws may have been taken as independent."""
    for result in results:
        chains = result.rows_by_chain
        has_no_ids = chains is not None and len(chains) == 1 and not result.in_order
        if has_no_ids and result.rows and neighbours_are_alike(result.rows):
            return (
                "Neighbouring draws are alike, but were taken as independent. Unless they were "
                "sorted, give draw ids: add a Draw column, or in a formula give chains as 1."
            )
    return ""


def mixing_warnings(arms: Sequence[Result]) -> Iterator[str]:
    remedy = "Run them for longer" + ("." if arms[0].in_order else ", or give draw ids if sorted.")
    checks = [check for arm in arms for check in (arm.diagnostics or {}).values()]
    r_hat = max((check.r_hat for check in checks if check.r_hat), default=1)
    sizes = [size for check in checks for size in (check.bulk_ess, check.tail_ess) if size]
    if any(check.r_hat is None and (check.bulk_ess or LOWEST_ESS) < LOWEST_ESS for check in checks):
        yield "The chains are stuck at different values. Check the sampler before using them."
        return
    if r_hat > HIGHEST_R_HAT:
        yield (
            f"The chains disagree: R-hat is up to {r_hat:.3f}, and should be at most "
            f"{HIGHEST_R_HAT}. {remedy}"
        )
    if min(sizes, default=LOWEST_ESS) < LOWEST_ESS:
        yield (
            f"The chains are worth as few as {min(sizes):,.0f} independent draws, and should be "
            f"worth {LOWEST_ESS}. {remedy}"
        )


def zero_arm_warning(study: Study, settings: Settings) -> str:
    """An arm of zeros may be no treatment, but is more often the comparator of increments."""
    zeros = [arm.name for arm in study.arms if not arm.outcomes.any()]
    if settings.formula is None or not zeros or study.basis is not Basis.DRAWS:
        return ""
    return (
        f"Arm {quoted(zeros[0])} is all zeros. If the other arms are increments over it, these "
        "results are wrong, since a formula needs each arm's own outcomes."
    )
