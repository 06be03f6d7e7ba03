"""How sure the rows make us of their dependence, and of what it does to each result.

Each test is a textbook one, with the effective sample size in place of the number of rows.
docs/method.md gives the sources.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from jointutility.engine.conventions import (
    Floats,
    centre,
    covariance,
    expectation,
    mid_ranks,
    normal_quantile,
    plus_tolerance,
)
from jointutility.engine.diagnostics import efficiency, standardise
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Estimates
from jointutility.engine.nonlinear import FormulaModel

INTERVAL = normal_quantile(0.975)  # standard errors, either side, in a 95% interval
TEST = normal_quantile(0.995)  # standard errors in a two-sided test at the 1% level
_RARELY = normal_quantile(0.9999)  # for a warning, which clean draws should hardly ever raise
_HANDFUL = 30
_EXTREME = 3  # SDs from the mean


class Evidence:
    """Monte Carlo error for draws, and sampling error for patients. Both sides must vary.

    `chains` holds row numbers as chains × iterations. `in_order` says that draw ids gave the order
    within each chain. Nothing here depends on the order of the rows themselves.
    """

    shows_mean_gap = False  # dependence leaves the mean of a linear utility alone

    def __init__(
        self, joint: Joint, threshold: float, chains: np.ndarray | None, in_order: bool
    ) -> None:
        self._joint, self._threshold = joint, threshold
        self._chains, self._in_order = chains, in_order
        self._scores = [side.deviations / math.sqrt(side.variance) for side in joint.spreads]

    @cached_property
    def shows_dependence(self) -> bool:
        return (
            self._shows_correlation(*self._scores)
            or self.shows_probability_gap
            or self._shows_correlation(*self._ranks)
        )

    @cached_property
    def shows_probability_gap(self) -> bool:
        """Test the count of rows above the threshold against its permutation distribution."""
        independent, threshold = self._joint.independent, self._threshold
        benefit, harm = independent.benefit_less_rounding, independent.harm_plus_rounding
        harms_beaten = harm.share_below(benefit.values - plus_tolerance(threshold), "left")
        benefits_beating = 1 - benefit.share_below(harm.values + plus_tolerance(threshold), "right")
        squares = expectation(harms_beaten**2, benefit.masses)
        squares += expectation(benefits_beating**2, harm.masses)
        apart, size = independent.probability(threshold), self._size_for_probability
        gap = abs(self._joint.probability(threshold) - apart) - 0.5 / size  # for continuity
        return gap > 0 and gap**2 * (size - 1) > TEST**2 * (apart + apart**2 - squares)

    def shows_evpi_gap(self, gap: float) -> bool:
        losses = self._joint.losses(0)
        losses = losses - expectation(losses, self._joint.probabilities)
        variance = covariance(losses, losses, self._joint.probabilities)
        return abs(gap) > INTERVAL * math.sqrt(variance / self._size(losses))

    def could_be(self, found: float, probability: float) -> bool:
        """Say whether a probability is in Wilson's interval around the one that was found."""
        return _is_in_wilsons_interval(found, probability, self._size_for_probability)

    @property
    def rests_on_a_handful(self) -> bool:
        """Say whether a few extreme rows make most of the covariance."""
        products, weights = self._scores[0] * self._scores[1], self._joint.probabilities
        parts = products / len(products) if weights is None else products * weights
        shares = parts[np.abs(products) > _EXTREME**2] / parts.sum()
        return bool(np.sort(shares)[-_HANDFUL:].sum() > 0.5)

    def _shows_correlation(self, benefit: Floats, harm: Floats) -> bool:
        size = self._size(benefit * harm)
        return _is_correlated(benefit, harm, self._joint.probabilities, size, TEST)

    @cached_property
    def _ranks(self) -> list[Floats]:
        return [_standard_ranks(side, self._joint.probabilities) for side in self._scores]

    @cached_property
    def _size_for_probability(self) -> float:
        return self._size(self._joint.utilities.above(self._threshold))

    def _size(self, values: np.ndarray) -> float:
        """Return the number of independent rows that would give as sure a mean of these values."""
        size, weights = self._joint.effective_size, self._joint.probabilities
        if weights is not None and self._joint.count is None:
            squares = (values - expectation(values, weights)) ** 2
            if variance_of_mean := expectation(squares, weights**2):
                size = min(size, expectation(squares, weights) / variance_of_mean)
        return size * self._efficiency

    @cached_property
    def _efficiency(self) -> float:
        """The share of an independent draw that a draw is worth, in the slowest series."""
        if self._chains is None or (len(self._chains) == 1 and not self._in_order):
            return 1.0
        as_sampled = (side[self._chains.ravel()] for side in self._scores)
        if self._in_order and not any(_is_autocorrelated(side, TEST) for side in as_sampled):
            return 1.0
        series = *self._scores, *self._ranks, self._scores[0] * self._scores[1]
        return min(efficiency(values[self._chains], self._in_order) for values in series)


class FormulaEvidence:
    """The same questions for a formula. Each gap is set against the joint result's own error.

    Those tests are cautious, since the joint and the independent result share their margins.
    """

    rests_on_a_handful = False

    def __init__(
        self, model: FormulaModel, threshold: float, chains: np.ndarray | None, in_order: bool
    ) -> None:
        self._model, self._threshold, rows = model, threshold, model.outcomes
        self._shares = None if model.masses is None else model.masses / model.masses.sum()
        self._size = rows.effective_size
        if chains is not None and rows.draws and model.variance and (len(chains) > 1 or in_order):
            self._size *= efficiency(model.values[chains], in_order)
        both_vary = rows.moments.correlation is not None
        self._of_outcomes = Evidence(rows, 0, chains, in_order) if both_vary else None

    @cached_property
    def shows_dependence(self) -> bool:
        model = self._model
        squares = (model.values - model.mean) ** 2
        return (
            self.shows_mean_gap
            or self._is_beyond_error(model.variance - model.independent.variance, squares, TEST)
            or self.shows_probability_gap
            or bool(self._of_outcomes and self._of_outcomes.shows_dependence)
        )

    @property
    def shows_mean_gap(self) -> bool:
        model = self._model
        return self._is_beyond_error(model.mean - model.independent.mean, model.values, TEST)

    @property
    def shows_probability_gap(self) -> bool:
        joint = self._model.probability(self._threshold)
        apart = self._model.independent.probability(self._threshold)
        gap = abs(joint - apart) - 0.5 / self._size  # for continuity
        return gap > TEST * math.sqrt(apart * (1 - apart) / self._size)

    def shows_evpi_gap(self, gap: float) -> bool:
        losses = np.maximum(-math.copysign(1, self._model.mean) * self._model.values, 0)
        return self._is_beyond_error(gap, losses, INTERVAL)

    def could_be(self, found: float, probability: float) -> bool:
        return _is_in_wilsons_interval(found, probability, self._size)

    def _is_beyond_error(self, gap: float, values: Floats, errors: float) -> bool:
        """Say whether a gap in the mean of these values is larger than their error allows."""
        deviations = centre(values, self._shares)[1]
        error = math.sqrt(covariance(deviations, deviations, self._shares) / self._size)
        return abs(gap) > errors * error + float(self._model.tolerance.max())


def _is_in_wilsons_interval(found: float, probability: float, size: float) -> bool:
    return abs(found - probability) <= INTERVAL * math.sqrt(probability * (1 - probability) / size)


def shows_association(estimates: Estimates) -> bool:
    """Test a trial's covariance against its permutation variance within each arm and stratum."""
    total, variance = estimates.independent.variance or 1.0, 0.0  # in shares, lest it overflow
    for group in estimates.errors:
        moments = replace(estimates, errors=(group,)).moments
        benefit, harm = moments.benefit_term, moments.harm_term
        variance += 4 * (benefit / total) * (harm / total) / group.freedom
    return abs(estimates.moments.covariance_term) > TEST * total * math.sqrt(variance)


def neighbours_are_alike(joint: Joint) -> bool:
    sides = (side.standardised for side in joint.spreads)
    return any(side is not None and _is_autocorrelated(side, _RARELY) for side in sides)


def _is_autocorrelated(values: Floats, errors: float) -> bool:
    """Test the correlation of each value with the one before it. Weights play no part in that."""
    scores = standardise(values)[1]
    if covariance(scores[1:], scores[:-1], None) <= 0:
        return False
    return _is_correlated(scores[1:], scores[:-1], None, len(scores) - 1, errors)


def _is_correlated(
    first: Floats, second: Floats, weights: Floats | None, size: float, errors: float
) -> bool:
    """Test the correlation of two standardised columns against its permutation distribution.

    Rare events and long tails skew that distribution, and Cornish and Fisher's term allows for it.
    """
    correlation = covariance(first, second, weights)
    z = abs(correlation) * math.sqrt(max(0, size - 1))
    if z <= errors:
        return False
    cubes = covariance(first**2, first, weights) * covariance(second**2, second, weights)
    skewness = max(0, math.copysign(1, correlation) * cubes / math.sqrt(size))
    return z > errors + skewness * (errors**2 - 1) / 6


def _standard_ranks(values: Floats, weights: Floats | None) -> Floats:
    ranks = centre(mid_ranks(values, weights), weights)[1]
    return ranks / (math.sqrt(covariance(ranks, ranks, weights)) or 1)
