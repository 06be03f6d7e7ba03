"""The utility of one future patient, or the mean of a group, over draws of the parameters.

Means and variances are exact, by the law of total variance. So is everything about one patient
with yes/no outcomes. Other intervals and probabilities come from a simulation with a fixed seed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from jointutility.engine import conventions
from jointutility.engine.conventions import (
    Distribution,
    Floats,
    Summary,
    centre,
    covariance,
    expectation,
)
from jointutility.engine.distributions import Sample
from jointutility.engine.prediction import BENEFIT, HARM, share_of, stream, unrelated_cells
from jointutility.engine.sums import Marginal

SIMULATIONS = 160_000  # so that an error of 0.005 in a probability is four standard errors or more


class Dependence(StrEnum):
    JOINT = "joint"  # both between the draws and within a patient
    CONDITIONAL = "conditionally_independent"  # between the draws alone
    INDEPENDENT = "independent"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class PatientUtility(NamedTuple):
    """U = constant + benefit × B + harm × H + both × B × H. Only yes/no outcomes have the last."""

    constant: float
    benefit: float
    harm: float
    both: float

    @classmethod
    def of_states(cls, utilities: Floats) -> "PatientUtility":
        both, benefit_only, harm_only, neither = utilities.tolist()
        beyond_the_sum = both - benefit_only - harm_only + neither
        if abs(beyond_the_sum) <= conventions.ROUNDING * np.abs(utilities).sum():
            beyond_the_sum = 0.0
        return cls(neither, benefit_only - neither, harm_only - neither, beyond_the_sum)

    def at(self, benefit: Floats, harm: Floats, both: Floats | float = 0.0) -> Floats:
        """Return the mean utility of patients who have these means of B, H and B × H."""
        return self.constant + self.benefit * benefit + self.harm * harm + self.both * both

    @property
    def states(self) -> Floats:
        return self.at(BENEFIT, HARM, BENEFIT * HARM)

    @property
    def tolerance(self) -> float:
        return conventions.ROUNDING * sum(map(abs, self))


@dataclass(frozen=True, eq=False)
class Patients:
    """The distribution of one arm's outcomes among patients, in each draw."""

    means: Floats  # the benefit and the harm × draws
    variances: Floats
    covariance: Floats
    is_yes_no: tuple[bool, bool]  # or else the outcome is normal
    cells: Floats | None = None  # where both are yes/no

    @classmethod
    def of_cells(cls, cells: Floats, means: Floats | None = None) -> "Patients":
        both, benefit_only, harm_only, neither = cells
        if means is None:
            means = np.minimum([both + benefit_only, both + harm_only], 1)
        within = both * neither - benefit_only * harm_only
        return cls(means, means * (1 - means), within, (True, True), cells)

    @classmethod
    def correlated(
        cls, means: Floats, sds: Sequence[Floats | None], correlation: Floats
    ) -> "Patients":
        """An outcome that has no SD is yes/no."""
        pairs = zip(means, sds, strict=True)
        variances = np.array([mean * (1 - mean) if sd is None else sd**2 for mean, sd in pairs])
        within = correlation * np.sqrt(variances[0]) * np.sqrt(variances[1])
        return cls(means, variances, within, (sds[0] is None, sds[1] is None))

    @property
    def margins(self) -> Floats:
        """Each outcome's mean, worked back from the four cells if there are any."""
        return self.means if self.cells is None else self.cells[0] + self.cells[1:3]

    def expected(self, utility: PatientUtility, is_joint: bool) -> Floats:
        benefit, harm = self.means
        return utility.at(benefit, harm, benefit * harm + self.covariance * is_joint)


class Spread(NamedTuple):
    mean: float
    between: float  # the variance of expected utility over the draws
    within: float  # the mean over the draws of one patient's variance

    def variance(self, patients: float) -> float:
        return self.between + self.within / patients


class PredictedArm:
    """One arm's patients under a utility. Arms that are compared need different seeds."""

    def __init__(
        self, patients: Patients, utility: PatientUtility, weights: Floats | None, seed: int
    ) -> None:
        self.patients, self.utility, self.weights, self._seed = patients, utility, weights, seed
        self._last: tuple[int, dict[Dependence, Floats]] = (0, {})

    def within(self, dependence: Dependence) -> float:
        patients, utility = self.patients, self.utility
        if dependence is Dependence.JOINT and patients.cells is not None:
            deviations = np.subtract.outer(utility.states, patients.expected(utility, True))
            return expectation((patients.cells * deviations**2).sum(axis=0), self.weights)
        (benefit, harm), (var_benefit, var_harm) = patients.means, patients.variances
        # Each term is a factor from the benefit's parameters, times one from the harm's.
        terms = (
            (var_benefit, (utility.benefit + utility.both * harm) ** 2),
            ((utility.harm + utility.both * benefit) ** 2, var_harm),
            (utility.both**2 * var_benefit, var_harm),
        )
        if dependence is Dependence.INDEPENDENT:
            return sum(self._mean(first) * self._mean(second) for first, second in terms)
        apart = sum(self._mean(first * second) for first, second in terms)
        if dependence is Dependence.CONDITIONAL:
            return apart
        across = 2 * utility.benefit * utility.harm * self._mean(patients.covariance)
        return max(0.0, apart + across)

    def expected_apart(self) -> Floats:
        benefit, harm = self.patients.means
        benefit, harm = benefit[self._draws], harm[self._other_draws]
        return self.utility.at(benefit, harm, benefit * harm)

    def simulated(self, size: int) -> dict[Dependence, Floats]:
        """Return the groups' mean utilities. The last are kept for the arm's increments."""
        if self._last[0] != size:
            simulate = self._normal if self.patients.cells is None else self._yes_no
            groups = simulate(size, stream(self._seed, size))
            self._last = size, dict(zip(Dependence, groups, strict=True))
        return self._last[1]

    def _yes_no(self, size: int, random: "np.random.RandomState") -> Iterator[Floats]:
        assert self.patients.cells is not None
        both, benefit_only, harm_only, neither = self.patients.cells
        helped, harmed = (random.binomial(size, p[self._draws]) for p in self.patients.means)
        with_both = random.binomial(helped, share_of(both, benefit_only)[self._draws])
        harmed_alone = random.binomial(size - helped, share_of(harm_only, neither)[self._draws])
        counts = [(with_both + harmed_alone, with_both)]
        for unrelated in harmed, harmed[_shuffle()]:
            by_chance = 0 * unrelated
            if self.utility.both:
                by_chance = random.hypergeometric(helped, size - helped, np.maximum(unrelated, 1))
            counts.append((unrelated, np.minimum(by_chance, unrelated)))
        for harms, boths in counts:
            yield self.utility.at(helped / size, harms / size, boths / size)

    def _normal(self, size: int, random: "np.random.RandomState") -> list[Floats]:
        """Return each group's mean utility given its yes/no outcome, if it has one."""
        utility, draws = self.utility, self._draws
        benefit, harm = self.patients.means
        paired = utility.at(benefit, harm)[draws]
        apart = utility.at(benefit, 0 * harm)[draws] + (utility.harm * harm)[self._other_draws]
        if not any(self.patients.is_yes_no):
            return [paired, paired, apart]
        counted = self.patients.is_yes_no.index(True)
        chances = self.patients.means[counted][draws]
        luck = random.binomial(size, chances) / size - chances
        direct = (utility.benefit, utility.harm)[counted] * luck
        apart += direct[_shuffle()] if counted else direct
        return [paired + direct + self._slopes[draws] * luck, paired + direct, apart]

    def normal_variances(self, dependence: Dependence) -> Floats:
        """Return a patient's variance in each simulated group, given any yes/no outcome."""
        patients, utility = self.patients, self.utility
        variances = np.array([[utility.benefit], [utility.harm]]) ** 2 * patients.variances
        across = 2 * utility.benefit * utility.harm * patients.covariance
        if any(patients.is_yes_no):
            counted = patients.is_yes_no.index(True)
            across, variances[counted] = -(self._slopes**2) * patients.variances[counted], 0
        if dependence is Dependence.INDEPENDENT:
            apart: Floats = variances[0][self._draws] + variances[1][self._other_draws]
            return apart
        total = variances.sum(axis=0) + across * (dependence is Dependence.JOINT)
        return np.take(np.maximum(total, 0), self._draws)

    @cached_property
    def _slopes(self) -> Floats:
        """The regression of the normal outcome's utility on the yes/no outcome, in each draw."""
        patients, counted = self.patients, self.patients.is_yes_no.index(True)
        weight = (self.utility.harm, self.utility.benefit)[counted]
        spread = patients.variances[counted]
        return weight * patients.covariance / np.where(spread > 0, spread, 1)

    @cached_property
    def _other_draws(self) -> np.ndarray:
        """The draw behind each simulated group's harms, under independence."""
        return self._draws.take(_shuffle())

    @cached_property
    def _draws(self) -> np.ndarray:
        """The draw behind each simulated group. Every draw has its share of them."""
        draws = np.arange(len(self.patients.covariance), dtype=float)
        return Marginal(draws, self.weights).evenly_spaced(SIMULATIONS).astype(np.intp)

    def _mean(self, values: Floats) -> float:
        return expectation(values, self.weights)


@cache
def _shuffle() -> np.ndarray:
    """Return the group whose harms each group gets under independence, the same in every arm."""
    return stream(0).permutation(SIMULATIONS)


@cache
def _noise() -> Floats:
    """Return every normal score once, in an order that spreads each draw's over the whole range."""
    golden_steps = np.arange(SIMULATIONS) * (math.sqrt(5) - 1) / 2 % 1
    noise = np.empty(SIMULATIONS)
    noise[np.argsort(golden_steps)] = conventions.normal_scores(SIMULATIONS)
    return noise


class Prediction:
    """One arm, or one less its comparator: patients in the same draw, and otherwise unrelated."""

    def __init__(self, *arms: PredictedArm) -> None:
        self._arms, self._signs = arms, (1, -1)[: len(arms)]
        self._utility, self._weights = arms[0].utility, arms[0].weights
        self._tolerance = np.array(len(arms) * self._utility.tolerance)

    def sample(self, size: int, dependence: Dependence) -> Sample:
        """Return the distribution of the mean utility of a group of this size."""
        is_exact = size == 1 and self._arms[0].patients.cells is not None
        return self._states(dependence) if is_exact else self._group(size, dependence)

    def summary(
        self,
        means: Distribution,
        dependence: Dependence,
        size: float,
        threshold: float,
        level: float,
    ) -> Summary:
        """Summarise the means of groups of this size, with their exact mean and variance."""
        spread, tail = self.spreads[dependence], (1 - level) / 2
        return Summary(
            mean=spread.mean,
            variance=spread.variance(size),
            sd=math.sqrt(spread.variance(size)),
            lower=means.quantile(tail),
            upper=means.quantile(1 - tail),
            probability=means.probability(threshold),
        )

    def expected(self, dependence: Dependence) -> Sample:
        """Return expected utility in each draw, or in each simulated pair of draws."""
        if dependence is Dependence.INDEPENDENT:
            values = self._net([arm.expected_apart() for arm in self._arms])
            return Sample(values, self._tolerance, None, None)
        is_joint = dependence is Dependence.JOINT
        values = self._net([arm.patients.expected(self._utility, is_joint) for arm in self._arms])
        draws = len(values) if self._weights is None else None
        return Sample(values, self._tolerance, self._weights, draws)

    @cached_property
    def spreads(self) -> dict[Dependence, Spread]:
        paired = {each: self.expected(each) for each in (Dependence.JOINT, Dependence.CONDITIONAL)}
        moments = {each: (sample.mean, sample.variance) for each, sample in paired.items()}
        moments[Dependence.INDEPENDENT] = self._over_all_pairs()
        return {
            each: Spread(*moments[each], sum(arm.within(each) for arm in self._arms))
            for each in Dependence
        }

    def _over_all_pairs(self) -> tuple[float, float]:
        """Return the mean and variance of expected utility, with any draw's harms.

        About the means it is the sum of three uncorrelated terms: one in the benefits, one in the
        harms, and one in their product.
        """
        utility, weights = self._utility, self._weights
        means, of_benefit, of_harm, deviations = [], [], [], []
        for arm in self._arms:
            (benefit, dx), (harm, dy) = (centre(side, weights) for side in arm.patients.means)
            means.append(utility.at(np.array(benefit), np.array(harm), benefit * harm))
            of_benefit.append((utility.benefit + utility.both * harm) * dx)
            of_harm.append((utility.harm + utility.both * benefit) * dy)
            deviations.append((dx, dy))
        terms = self._net(of_benefit), self._net(of_harm)
        variance = sum(covariance(term, term, weights) for term in terms)
        for one, other in product(range(len(self._arms)), repeat=2):
            pairs = zip(deviations[one], deviations[other], strict=True)
            across = math.prod(covariance(first, second, weights) for first, second in pairs)
            variance += self._signs[one] * self._signs[other] * utility.both**2 * across
        return float(self._net(means)), max(0.0, variance)

    def _states(self, dependence: Dependence) -> Sample:
        """List one patient's four states, or the sixteen of a patient on each arm."""
        arms = [arm.patients for arm in self._arms]
        if dependence is Dependence.JOINT:
            masses = self._mixture([np.asarray(arm.cells) for arm in arms])
        elif dependence is Dependence.CONDITIONAL:
            masses = self._mixture([unrelated_cells(*arm.means) for arm in arms])
        else:
            benefits, harms = (
                self._mixture([np.array([arm.means[side], 1 - arm.means[side]]) for arm in arms])
                for side in (0, 1)
            )
            masses = np.asarray(np.kron(benefits, harms), float)
        states = self._utility.states
        utilities = states if len(arms) == 1 else np.subtract.outer(states, states)
        return Sample(utilities.ravel(), self._tolerance, masses.ravel(), None)

    def _mixture(self, arms: Sequence[Floats]) -> Floats:
        """Average over the draws the chance of each combination of the arms' states."""
        together = arms[0] if len(arms) == 1 else arms[0][:, np.newaxis] * arms[1]
        return np.asarray(np.average(together, axis=-1, weights=self._weights))

    def _group(self, size: int, dependence: Dependence) -> Sample:
        values = self._net([arm.simulated(size)[dependence] for arm in self._arms])
        if self._arms[0].patients.cells is None:
            values = values + self._normal_errors[dependence] / math.sqrt(size)
        return Sample(values, self._tolerance, None, None)

    @cached_property
    def _normal_errors(self) -> dict[Dependence, Floats]:
        """What the normal outcomes add to one patient. They serve every size of group."""
        return {
            way: np.sqrt(sum(arm.normal_variances(way) for arm in self._arms)) * _noise()
            for way in Dependence
        }

    def _net(self, of_each_arm: Sequence[Floats]) -> Floats:
        return of_each_arm[0] - of_each_arm[1] if len(of_each_arm) > 1 else of_each_arm[0]


def dirichlet_spreads(
    parameters: Sequence[Floats], utility: PatientUtility
) -> dict[Dependence, Spread]:
    """Return exact spreads under an additive utility, where each arm's cells are Dirichlet.

    A share of 1 / (total + 1) of any covariance of one patient's outcomes lies between the draws.
    """
    means, parts = [], np.zeros((2, 2))  # between and within × joint and apart
    for counts in parameters:
        patient = Patients.of_cells(counts[:, np.newaxis] / counts.sum())
        arm, between = PredictedArm(patient, utility, None, 0), 1 / (counts.sum() + 1)
        means.append(float(patient.expected(utility, True)[0]))
        variances = arm.within(Dependence.JOINT), arm.within(Dependence.CONDITIONAL)
        parts += np.outer([between, 1 - between], variances)
    mean = means[0] - sum(means[1:])
    (between_joint, between_apart), (within_joint, within_apart) = parts.tolist()
    return {
        Dependence.JOINT: Spread(mean, between_joint, within_joint),
        Dependence.CONDITIONAL: Spread(mean, between_joint, within_apart),
        Dependence.INDEPENDENT: Spread(mean, between_apart, within_apart),
    }
