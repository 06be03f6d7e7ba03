"""Future patients: the four cells of yes/no outcomes, and draws that are fixed by their seed."""

import hashlib
import sys
from collections.abc import Sequence
from typing import Literal

import numpy as np

from jointutility.engine.conventions import Floats
from jointutility.errors import NUM, InputError

Measure = Literal["odds_ratio", "correlation", "p_both"]

# The order of the four cells, everywhere: both, benefit only, harm only, neither.
BENEFIT = np.array([1.0, 1.0, 0.0, 0.0])
HARM = np.array([1.0, 0.0, 1.0, 0.0])

# Samplers print six digits, so a draw on the edge of its range can be this far over it.
_PRINTED_ROUNDING = 1e-5
PRIOR = 0.5  # Jeffreys' prior count in each of the four cells

_WEIGHTS_AT_ONCE = 2**18

RowNumbers = range | np.ndarray  # of each row as the user counts them, for messages


def counted_from(first: int) -> range:
    return range(first, sys.maxsize)


FROM_ONE = counted_from(1)


def count_cells(
    benefit: Floats, harm: Floats, shares: Floats | None = None, patients: float | None = None
) -> Floats:
    """Return the four cells of 0/1 rows. Rows with shares of no patients give probabilities."""
    cells = np.bincount((3 - 2 * benefit - harm).astype(np.intp), shares, 4).astype(float)
    return np.round(cells * patients) if patients else cells


def cells_from_margins(parameters: Floats, measure: Measure, rows: RowNumbers = FROM_ONE) -> Floats:
    """The four cells of each draw, from its two margins and its association."""
    p_benefit, p_harm, association = parameters
    lowest, highest = np.maximum(p_benefit + p_harm - 1, 0), np.minimum(p_benefit, p_harm)
    product = p_benefit * p_harm
    if measure == "odds_ratio":
        _check_range(association, 0 * lowest, lowest + np.inf, measure, rows)
        both = _both_from_odds_ratio(p_benefit, p_harm, association)
    elif measure == "correlation":
        sds = np.sqrt(p_benefit * (1 - p_benefit) * p_harm * (1 - p_harm))
        divisor = np.where(sds > 0, sds, np.inf)
        ends = (lowest - product) / divisor, (highest - product) / divisor
        _check_range(association, *ends, measure, rows)
        both = product + association * sds
    else:
        # `lowest` is a difference of numbers near 1, so it carries their rounding, not its own.
        near = (association >= 0) & (association >= lowest - _PRINTED_ROUNDING)
        both = np.where(near, np.maximum(association, lowest), association)
        _check_range(both, lowest, highest, measure, rows)
    both = np.minimum(np.maximum(both, lowest), highest)
    cells = np.array([both, p_benefit - both, p_harm - both, 1 - p_benefit - p_harm + both])
    # A cell emptied by the subtractions must be empty, or it counts as a state a patient can have.
    scale = np.array([0 * both, p_benefit, p_harm, np.ones_like(both)]) + (lowest > 0)
    return np.where(cells > 4 * np.finfo(float).eps * scale, cells, 0.0)


def unrelated_cells(p_benefit: Floats, p_harm: Floats) -> Floats:
    return cells_from_margins(np.array([p_benefit, p_harm, p_benefit * p_harm]), "p_both")


def _both_from_odds_ratio(p_benefit: Floats, p_harm: Floats, ratio: Floats) -> Floats:
    """The root of Plackett's quadratic, in the form that does not cancel."""
    # Divided through by the larger of 1 and the ratio, so that a huge one does not overflow.
    one, ratio = 1 / np.maximum(ratio, 1), np.minimum(ratio, 1)
    middle = one + (p_benefit + p_harm) * (ratio - one)
    root = np.sqrt(np.maximum(middle**2 - 4 * ratio * (ratio - one) * p_benefit * p_harm, 0))
    positive = middle > 0
    top = np.where(positive, 2 * ratio * p_benefit * p_harm, root - middle)
    bottom = np.where(positive, middle + root, 2 * (one - ratio))
    both: Floats = top / bottom
    return both


def _check_range(
    association: Floats, lowest: Floats, highest: Floats, measure: Measure, rows: RowNumbers
) -> None:
    below = association < lowest - _PRINTED_ROUNDING * np.abs(lowest)
    outside = below | (association > highest + _PRINTED_ROUNDING * np.abs(highest))
    if outside.any():
        at = int(outside.argmax())
        place = f" in row {rows[at]}" if len(outside) > 1 else ""
        upper = f"to {highest[at]:.6g}" if np.isfinite(highest[at]) else "upwards"
        raise InputError(
            f"association{place} is not attainable: these margins allow {measure} from "
            f"{lowest[at] + 0:.6g} {upper}. Choose a value in that range.",
            NUM,
        )


# The annotations are quoted so that numpy.random loads only when it is used.
def stream(seed: int, *parameters: Floats | float) -> "np.random.RandomState":
    """Hashing the parameters in gives different inputs different noise from one seed."""
    digest = hashlib.sha256(str(seed).encode())
    for parameter in parameters:
        digest.update(np.asarray(np.add(parameter, 0.0), "<f8").tobytes())  # -0 + 0 is 0
    # RandomState's samplers are frozen; Generator's may change with numpy, and a report with them.
    return np.random.RandomState(np.random.PCG64(int.from_bytes(digest.digest())))


def posterior_cells(counts: Floats, prior: float, draws: int, seed: int) -> Floats:
    """Dirichlet draws of the cell probabilities, as cells × draws."""
    cells, possible = np.zeros((len(counts), draws)), counts + prior > 0
    cells[possible] = stream(seed, counts, prior).dirichlet((counts + prior)[possible], draws).T
    return cells


def binary_outcomes(
    cells: Floats, patients: int, random: "np.random.RandomState"
) -> tuple[Floats, Floats]:
    """The shares of a group with benefit and with harm, for each draw of the four cells."""
    both, benefit_only, harm_only, neither = cells
    helped = random.binomial(patients, np.minimum(both + benefit_only, 1))
    harmed = random.binomial(helped, share_of(both, benefit_only))
    harmed += random.binomial(patients - helped, share_of(harm_only, neither))
    return helped / patients, harmed / patients


def normal_outcomes(parameters: Floats, patients: int, seed: int) -> tuple[Floats, Floats]:
    """A group's mean benefit and harm, for each draw of the two means, two SDs and correlation."""
    mean_benefit, mean_harm, sd_benefit, sd_harm, correlation = parameters
    shared, own = stream(seed, parameters, patients).standard_normal((2, len(correlation)))
    harm = correlation * shared + np.sqrt(1 - correlation**2) * own
    root = np.sqrt(patients)
    return mean_benefit + sd_benefit * shared / root, mean_harm + sd_harm * harm / root


def share_of(part: Floats, rest: Floats) -> Floats:
    share: Floats = part / np.where(part + rest > 0, part + rest, 1)
    return share


def dirichlet_states(outcomes: Floats, is_yes_no: Sequence[bool]) -> tuple[Floats, Floats]:
    """From outcomes × patients, return outcomes × states and each state's Dirichlet parameter.

    Four cells have Jeffreys' prior. Anything else has the Bayesian bootstrap, since a prior
    spread over many combinations would add patients who have half of all the rare harms.
    """
    if list(is_yes_no) == [True, True]:
        cells = np.bincount((outcomes[0] + 2 * outcomes[1]).astype(np.intp), minlength=4)
        return np.array([[0.0, 1, 0, 1], [0, 0, 1, 1]]), cells.astype(float) + PRIOR
    states, parameters = outcomes[:, np.lexsort(outcomes)], np.ones(outcomes.shape[1])
    # A count of 0 is not certainty: the unseen events share half an otherwise average patient.
    unvaried = np.flatnonzero(np.logical_and(is_yes_no, np.ptp(outcomes, axis=1) == 0))
    for at in unvaried:
        unseen = np.sort(outcomes).mean(axis=1)
        unseen[at] = 1 - unseen[at]
        states = np.column_stack([states, unseen])
        parameters = np.append(parameters, PRIOR / len(unvaried))
    return states, parameters


def posterior_means(name: str, states: Floats, parameters: Floats, draws: int, seed: int) -> Floats:
    """Return draws × outcomes. The seed includes the name, so that equal arms share no noise."""
    random = stream(seed, np.array([ord(letter) for letter in name]), states, parameters)
    states = np.ascontiguousarray(states)
    means = np.empty((draws, len(states)))
    at_once = max(1, _WEIGHTS_AT_ONCE // len(parameters))
    for start in range(0, draws, at_once):
        weights = random.dirichlet(parameters, min(at_once, draws - start))
        means[start : start + at_once] = np.einsum("ds,os->do", weights, states)
    # Weights that sum to a last digit over 1 must not give a proportion above 1.
    return np.clip(means, states.min(axis=1), states.max(axis=1))
