"""Does ignoring dependence matter? The rule, and no words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from jointutility.engine.conventions import CUMULATIVE_ROUNDING, Distribution, Moments
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Normal
from jointutility.engine.evidence import Evidence, FormulaEvidence
from jointutility.engine.nonlinear import FormulaModel
from jointutility.engine.pairings import probability_bounds

Known = TypeVar("Known", bound=float | None)

MISSTATED = 0.1  # of the SD or the EVPI
PRACTICALLY_THE_SAME = 0.01  # between two probabilities
NEGLIGIBLE_EVPI = 0.001  # of the SD: any ratio of two EVPIs this small changes no decision
NO_CORRELATION = 1e-9  # of the SD: a stated dependence that does so little is rounding


class Status(StrEnum):
    """In order of precedence."""

    CHANGES_CONCLUSION = "changes the conclusion"
    TOO_CLOSE = "too close to call"
    CHANGES_UNCERTAINTY = "changes the uncertainty"
    NOT_KNOWN = "not known"
    HARDLY_MATTERS = "hardly matters"

    @property
    def in_words(self) -> str:
        """A committee would take "too close to call" for a remark on the decision itself."""
        return "needs more data" if self is Status.TOO_CLOSE else self.value


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    INCONCLUSIVE = "inconclusive"


class Model(Distribution, Protocol):
    """A joint distribution of net utility, with its independent counterpart."""

    @property
    def independent(self) -> Distribution: ...

    @property
    def moments(self) -> Moments: ...


@dataclass(frozen=True)
class BothWays(Generic[Known]):
    joint: Known  # margins alone give none
    independent: float

    @property
    def stated(self) -> float:
        """The joint figure, or else the independent one."""
        return self.independent if self.joint is None else self.joint

    @property
    def ratio(self) -> float:
        """Independent over joint."""
        if not self.stated:
            return math.inf if self.independent else 1.0
        return self.independent / self.stated

    @property
    def misstated(self) -> bool:
        return abs(self.ratio - 1) >= MISSTATED - CUMULATIVE_ROUNDING

    def times(self, factor: float) -> "BothWays[float | None]":
        joint = None if self.joint is None else factor * self.joint
        return BothWays(joint, factor * self.independent)


@dataclass(frozen=True)
class Verdict:
    status: Status
    joint: Conclusion
    independent: Conclusion
    leans_worse: bool  # whether utility is more probably below the threshold than above it
    probability: BothWays[float]  # of the side to which it leans
    misstated_mean: BothWays[float] | None = None  # which takes a utility that is not linear
    reverses_choice: bool = False  # independence gives an increment's mean the other sign
    misstated_sd: BothWays[float] | None = None
    misstated_evpi: BothWays[float] | None = None
    probability_misstated: bool = False
    borderline: bool = False  # a probability is within its error of the required one
    could_be_chance: bool = False  # no test confirms the dependence or its gap, or none is stated
    rests_on_a_handful: bool = False  # a few extreme rows make the gap in the SD

    @property
    def no_dependence_shown(self) -> bool:
        gaps = self.misstated_mean, self.misstated_sd, self.misstated_evpi
        return self.could_be_chance and not any(gaps)


class SampledRows(NamedTuple):
    rows: Joint | FormulaModel
    chains: np.ndarray | None
    in_order: bool

    def evidence(self, threshold: float, leans_worse: bool) -> Evidence | FormulaEvidence:
        if isinstance(self.rows, FormulaModel):
            return FormulaEvidence(self.rows, threshold, self.chains, self.in_order)
        likelier, limit = (self.rows.negated, -threshold) if leans_worse else (self.rows, threshold)
        return Evidence(likelier, limit, self.chains, self.in_order)


class Tails(NamedTuple):
    above: float
    below: float

    @classmethod
    def of(cls, distribution: Distribution, threshold: float) -> "Tails":
        return cls(distribution.probability(threshold), distribution.probability_below(threshold))

    def conclusion(self, required: float) -> Conclusion:
        """Both sides may meet a requirement of a half or less, and then the likelier wins."""
        if not meets(max(self), required) or abs(self.above - self.below) < CUMULATIVE_ROUNDING:
            return Conclusion.INCONCLUSIVE
        return Conclusion.BETTER if self.above > self.below else Conclusion.WORSE


def meets(probability: float, required: float) -> bool:
    return probability >= required - CUMULATIVE_ROUNDING


def judge(
    model: Model,
    threshold: float,
    required: float,
    sampled: SampledRows | None = None,
    *,
    could_matter: bool,
    with_evpi: bool = False,
    is_increment: bool = False,
) -> Verdict:
    """Compare the joint and independent results, allowing for the error of any sampled rows."""
    joint, independent = Tails.of(model, threshold), Tails.of(model.independent, threshold)
    conclusions = joint.conclusion(required), independent.conclusion(required)
    leans_worse = max(joint.below, independent.below) > max(joint.above, independent.above)
    # From here on the likelier side is "above", so that swapping the arms changes nothing.
    if leans_worse:
        joint, independent = Tails(*reversed(joint)), Tails(*reversed(independent))
    probability = BothWays(joint.above, independent.above)
    if not could_matter:
        return Verdict(Status.HARDLY_MATTERS, *conclusions, leans_worse, probability)

    sd = BothWays(math.sqrt(model.variance), math.sqrt(model.independent.variance))
    mean = BothWays(model.mean, model.independent.mean)
    mean_moves = _moves(mean, sd.joint)
    reverses_choice = is_increment and mean_moves and mean.joint * mean.independent < 0
    evpi = doubtful_evpi = None
    if with_evpi:  # of the choice between an increment's two arms, whatever the threshold
        values = BothWays(model.evpi(0), model.independent.evpi(0))
        evpi = if_misstated(values, max(sd.joint, sd.independent))
    gap, conclusions_differ = abs(joint.above - independent.above), conclusions[0] != conclusions[1]
    gap_matters = gap >= PRACTICALLY_THE_SAME
    if sampled:
        evidence = sampled.evidence(threshold, leans_worse)
        mean_moves = mean_moves and (reverses_choice or evidence.shows_mean_gap)
        dependence_shown = evidence.shows_dependence
        probability_misstated = gap_matters and evidence.shows_probability_gap
        if evpi and not evidence.shows_evpi_gap(evpi.joint - evpi.independent):
            evpi, doubtful_evpi = None, evpi
        borderline = any(
            evidence.could_be(tails.above, max(required, tails.below))
            for tails in (joint, independent)
        )
        rests_on_a_handful = sd.misstated and evidence.rests_on_a_handful
    else:
        dependence_shown = (
            gap > CUMULATIVE_ROUNDING or abs(sd.ratio - 1) > NO_CORRELATION or mean_moves
        )
        probability_misstated, borderline, rests_on_a_handful = gap_matters, False, False

    could_be_chance = not dependence_shown
    if could_be_chance:  # noise alone often moves a small EVPI by a tenth
        evpi = doubtful_evpi = None

    if reverses_choice or (conclusions_differ and dependence_shown and not borderline):
        status = Status.CHANGES_CONCLUSION
    elif (conclusions_differ or borderline) and gap_matters:
        status = Status.TOO_CLOSE
    elif mean_moves or sd.misstated or evpi:
        status = Status.TOO_CLOSE if could_be_chance else Status.CHANGES_UNCERTAINTY
    elif doubtful_evpi:
        status, evpi, could_be_chance = Status.TOO_CLOSE, doubtful_evpi, True
    elif not dependence_shown and _another_pairing_differs(model, threshold, required):
        status = Status.NOT_KNOWN
    else:
        status = Status.HARDLY_MATTERS
    return Verdict(
        status,
        *conclusions,
        leans_worse,
        probability,
        misstated_mean=mean if mean_moves else None,
        reverses_choice=reverses_choice,
        misstated_sd=sd if sd.misstated else None,
        misstated_evpi=evpi,
        probability_misstated=probability_misstated,
        borderline=borderline,
        could_be_chance=could_be_chance,
        rests_on_a_handful=rests_on_a_handful,
    )


def _moves(mean: BothWays[float], sd: float) -> bool:
    """Say whether independence moves the mean by a tenth of itself or of the SD."""
    gap = abs(mean.independent - mean.joint)
    return gap > max(MISSTATED * min(sd, abs(mean.joint)), NO_CORRELATION * (sd + abs(mean.joint)))


def gravest(verdicts: Sequence[Verdict]) -> Status:
    """Return the status of a whole decision. A finding comes before a gap that could be chance."""
    if any(each.status is Status.CHANGES_UNCERTAINTY for each in verdicts):
        verdicts = [x for x in verdicts if not (x.status is Status.TOO_CLOSE and x.could_be_chance)]
    return min((each.status for each in verdicts), key=list(Status).index)


def if_misstated(evpi: BothWays[float], sd: float) -> BothWays[float] | None:
    """Return an EVPI that independence misstates, unless it is negligible beside this SD."""
    negligible = max(evpi.joint, evpi.independent) < NEGLIGIBLE_EVPI * sd
    return evpi if evpi.misstated and not negligible else None


def _another_pairing_differs(model: Model, threshold: float, required: float) -> bool:
    """A trial's estimates have no pairing to change: its dependence was observed."""
    if isinstance(model, FormulaModel):  # which has no bounds, so nothing rules it out
        return True
    if not isinstance(model, Joint | Normal):
        return False
    above = probability_bounds(model, threshold)
    below = probability_bounds(model.negated, -threshold)
    most_favourable, least_favourable = Tails(above[1], below[0]), Tails(above[0], below[1])
    return most_favourable.conclusion(required) != least_favourable.conclusion(required)
