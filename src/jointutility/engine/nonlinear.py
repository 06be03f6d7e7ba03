"""The distribution of a utility that a formula gives, in which dependence can move the mean too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jointutility.engine import formula
from jointutility.engine.conventions import Floats, Moments, expectation
from jointutility.engine.decision import Decision
from jointutility.engine.distributions import Joint, Sample
from jointutility.engine.estimates import Estimates, standardised
from jointutility.engine.pairings import Pairs, cross
from jointutility.engine.prediction import BENEFIT, HARM, RowNumbers
from jointutility.engine.predictive import Patients, PatientUtility
from jointutility.engine.trial import allowance


@dataclass(frozen=True, eq=False)
class FormulaModel(Sample):
    """The utilities of rows of outcomes, whose weights play no part."""

    outcomes: Joint
    pairs: Pairs  # of one row's benefits with another's harms
    independent: Sample  # over those pairs
    plug_in: float | None  # the formula at the means, if it is defined there

    @property
    def moments(self) -> Moments:
        return self.outcomes.moments

    def minus(self, comparator: "FormulaModel") -> "FormulaModel":
        return FormulaModel(
            *_difference(self, comparator),
            self.outcomes.minus(comparator.outcomes),
            self.pairs,
            Sample(*_difference(self.independent, comparator.independent)),
            _plug_in_gain(self.plug_in, comparator.plug_in),
        )


def _difference(new: Sample, old: Sample) -> tuple[Floats, Floats, Floats | None, int | None]:
    return new.values - old.values, new.tolerance + old.tolerance, new.masses, new.draws


def _plug_in_gain(new: float | None, comparator: float | None) -> float | None:
    return None if new is None or comparator is None else new - comparator


def formula_models(text: str, arms: Sequence[Joint], rows: RowNumbers) -> list[FormulaModel]:
    """Apply a formula to arms that share their rows, and so share their pairs of rows."""
    own, pairs = formula.own_rows(len(arms[0]), arms[0].probabilities), _all_pairs(arms)

    def over(chosen: Pairs, arm: Joint) -> tuple[Floats, Floats, Floats | None, int | None]:
        sides = arm.benefit.values, arm.harm.values
        return *formula.evaluate(text, *sides, chosen, rows), chosen.masses, arm.draws

    return [
        FormulaModel(*over(own, arm), arm, pairs, Sample(*over(pairs, arm)), _plug_in(text, arm))
        for arm in arms
    ]


def state_utilities(text: str) -> PatientUtility:
    sides = BENEFIT[np.newaxis], HARM[np.newaxis]
    return PatientUtility.of_states(formula.defined_at(text, *sides, "where B and H are 0 or 1"))


def expected_models(
    text: str, arms: Sequence[Joint], patients: Sequence[Patients]
) -> list[FormulaModel]:
    """For draws of yes/no outcomes' probabilities: the mean of the four states' utilities."""
    utility, models = state_utilities(text), []
    own, pairs = formula.own_rows(len(arms[0]), arms[0].probabilities), _all_pairs(arms)
    tolerance = np.array(utility.tolerance)
    for arm, given in zip(arms, patients, strict=True):
        benefit, harm = given.means[0][pairs.benefit], given.means[1][pairs.harm]
        apart = Sample(
            utility.at(benefit, harm, benefit * harm), tolerance, pairs.masses, arm.draws
        )
        joint = given.expected(utility, is_joint=True)[own.benefit], tolerance, own.masses
        models.append(FormulaModel(*joint, arm.draws, arm, pairs, apart, _plug_in(text, arm)))
    return models


def _all_pairs(arms: Sequence[Joint]) -> Pairs:
    benefits = np.vstack([arm.benefit.values for arm in arms])
    return cross(benefits, np.vstack([arm.harm.values for arm in arms]), arms[0].probabilities)


def _plug_in(text: str, arm: Joint) -> float | None:
    means = arm.moments.benefit_means, arm.moments.harm_means
    return _at_means(text, *means)


def _at_means(text: str, benefits: Sequence[float], harms: Sequence[float]) -> float | None:
    (value,) = formula.values_at(text, np.array([benefits]).T, np.array([harms]).T)
    return float(value) if np.isfinite(value) else None


def decide(arms: Sequence[Sample]) -> Decision:
    """Decide among arms whose utilities are listed in the same rows. Ties share a row."""
    masses = arms[0].masses
    shares = None if masses is None else masses / masses.sum()
    surely_reached = np.max([arm.values - arm.tolerance for arm in arms], axis=0)
    are_best = np.array([arm.values + arm.tolerance >= surely_reached for arm in arms])
    ties, highest = are_best.sum(axis=0), np.max([arm.values for arm in arms], axis=0)
    p_best = [expectation(is_best / ties, shares) for is_best in are_best]
    losses = [expectation(highest - arm.values, shares) for arm in arms]
    means = np.array([arm.mean for arm in arms])
    best = means >= means.max() - 2 * max(arm.tolerance.max() for arm in arms)
    return Decision(means[np.newaxis], np.array([p_best]), np.array([losses]), best[np.newaxis])


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaEstimates(Estimates):
    """The mean of patients' utilities, estimated as if utility were their one outcome."""

    outcomes: Estimates
    apart: Estimates  # had each patient's benefits come with any other's harms
    plug_in: float | None

    @property
    def independent(self) -> Estimates:
        return self.apart

    @property
    def moments(self) -> Moments:
        return self.outcomes.moments

    def minus(self, comparator: Estimates) -> "FormulaEstimates":
        assert isinstance(comparator, FormulaEstimates)
        return replace(
            super().minus(comparator),
            outcomes=self.outcomes.minus(comparator.outcomes),
            apart=self.apart.minus(comparator.apart),
            plug_in=_plug_in_gain(self.plug_in, comparator.plug_in),
        )


def formula_estimates(
    text: str,
    strata: Sequence[FormulaModel],
    shares: Sequence[float],
    outcomes: Estimates,
    is_yes_no: Sequence[bool],
) -> FormulaEstimates:
    """Return one arm's estimates, from its patients in each stratum and its mean outcomes."""
    joint: list[Estimates] = []
    apart: list[Estimates] = []
    for patients in strata:
        size = patients.outcomes.effective_size
        unseen = _allowances(text, patients.outcomes, is_yes_no)
        for found, sample in (joint, patients), (apart, patients.independent):
            variance = sample.variance / (size - 1) + unseen / size
            found.append(Estimates.of_one(sample.mean, variance, size - 1))
    own = standardised(joint, shares)
    return FormulaEstimates(
        own.means,
        own.errors,
        own.w_benefit,
        own.w_harm,
        outcomes=outcomes,
        apart=standardised(apart, shares),
        plug_in=_at_means(text, outcomes.moments.benefit_means, outcomes.moments.harm_means),
    )


def _allowances(text: str, patients: Joint, is_yes_no: Sequence[bool]) -> float:
    """A count of 0 is not certainty. What an event does to utility takes the place of a weight."""
    rows, total = np.vstack([patients.benefit.values, patients.harm.values]), 0.0
    benefits = len(patients.benefit.values)
    for at in np.flatnonzero(is_yes_no):
        flipped = rows.copy()
        flipped[at] = 1 - rows[at]
        before, after = (
            formula.defined_at(text, each[:benefits], each[benefits:], "for some yes/no outcomes")
            for each in (rows, flipped)
        )
        share = expectation(rows[at], patients.probabilities)
        squared_effect = expectation((after - before) ** 2, patients.probabilities)
        total += allowance(share, patients.effective_size) * squared_effect
    return total
