"""An effects table: each outcome's estimate in each arm, with little or nothing on dependence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointutility.analysis.designs import Design
from jointutility.analysis.results import AllIndependent, BoundedResult, Result
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Basis, EffectsTable, StatedEffect, Study
from jointutility.analysis.verdict import BothWays
from jointutility.engine import trial
from jointutility.engine.conventions import COVARIANCE_ROUNDING, Floats, Summary, summarise
from jointutility.engine.decision import Decision
from jointutility.engine.estimates import Estimates, Multicriteria, SamplingError
from jointutility.errors import NUM, InputError


@dataclass(frozen=True)
class OutcomeRow:
    """A row of an effects table."""

    name: str
    more_is_better: bool
    weight: float  # 0 or more
    arms: Mapping[str, StatedEffect]
    is_share: bool = False


def study_of_effects(
    rows: Sequence[OutcomeRow], correlations: Floats | None, settings: Settings
) -> tuple[Study, Settings]:
    """Return the study, and the settings with its weights. The correlations follow the rows."""
    benefits = [at for at, row in enumerate(rows) if row.more_is_better]
    harms = [at for at, row in enumerate(rows) if not row.more_is_better]
    order = benefits + harms
    if correlations is not None:
        _check_correlations(correlations)
        correlations = correlations[np.ix_(order, order)]
    arms = {arm: [rows[at].arms[arm] for at in order] for arm in rows[0].arms}
    study = Study(
        basis=Basis.EFFECTS,
        effects=EffectsTable(arms, tuple(rows[at].is_share for at in order), correlations),
        paired=False,
        benefit_names=tuple(rows[at].name for at in benefits),
        harm_names=tuple(rows[at].name for at in harms),
    )
    w_benefit, w_harm = (tuple(rows[at].weight for at in side) for side in (benefits, harms))
    return study, replace(settings, w_benefit=w_benefit, w_harm=w_harm)


def _check_correlations(matrix: Floats) -> None:
    faults = {
        "is not between -1 and 1": np.abs(matrix) > 1 + COVARIANCE_ROUNDING,
        "must be 1": np.diag(np.abs(np.diag(matrix) - 1)) > COVARIANCE_ROUNDING,
        "differs from its mirror image": np.abs(matrix - matrix.T) > COVARIANCE_ROUNDING,
    }
    for fault, where in faults.items():
        for row, column in np.argwhere(where)[:1]:
            place = f"in row {row + 1}, column {column + 1}"
            raise InputError(f"The correlation {place}, {matrix[row, column]:g}, {fault}.", NUM)
    if np.linalg.eigvalsh(matrix)[0] < -COVARIANCE_ROUNDING:
        raise InputError(
            "These correlations cannot hold together: their matrix is not positive semidefinite. "
            "Check their signs, and use unrounded values.",
            NUM,
        )


@dataclass(frozen=True, eq=False)
class EffectsResult(BoundedResult):
    """Without correlations it has no joint result, and its model is the independent one."""

    model: Multicriteria
    has_correlations: bool = False

    @property
    def has_joint(self) -> bool:
        return self.has_correlations

    @property
    def could_matter(self) -> bool:
        return self.model.most_telling_pair is not None

    @cached_property
    def alternatives(self) -> list[Estimates]:
        """The narrowest and the widest, between which every probability and limit lies."""
        lowest, highest = self.model.variance_bounds
        return [Estimates.of_one(self.model.mean, variance) for variance in (lowest, highest)]

    @cached_property
    def least_and_most_favourable(self) -> list[Summary]:
        """The alternatives with the lowest and the highest probability above the threshold."""
        threshold, level = self.settings.threshold, self.settings.level
        narrowest, widest = (summarise(each, threshold, level) for each in self.alternatives)
        # Not by their probabilities, which can both round to 0 or to 1.
        return [widest, narrowest] if self.model.mean > threshold else [narrowest, widest]

    @property
    def if_pair_goes_together(self) -> str | None:
        """Say what a positive correlation between the most telling outcomes does to the result."""
        if not (pair := self.model.most_telling_pair):
            return None
        first, second = (self.model.weights[at] for at in pair)
        return "less certain" if first * second > 0 else "more certain"

    @cached_property
    def all_independent(self) -> AllIndependent:
        """Its independent result is this already, so there is nothing to add."""
        sd = math.sqrt(self.model.variance)
        return AllIndependent(BothWays(sd, sd))


class StatedEffects(Design):
    increment_name = "treatment effect on"

    def __init__(self, table: EffectsTable, settings: Settings) -> None:
        self._names, self._settings = list(table.arms), settings
        self._has_correlations = table.correlations is not None
        unrelated = np.identity(len(table.is_share))
        correlations = unrelated if table.correlations is None else table.correlations
        weights = np.array(settings.w_benefit), np.array(settings.w_harm)
        self.estimates = []
        for outcomes in table.arms.values():
            means, errors = np.transpose([(x.estimate, x.standard_error) for x in outcomes])
            error = SamplingError(np.outer(errors, errors) * correlations, math.inf)
            self.estimates.append(Multicriteria(means, (error,), *weights))
        arms = zip(self._names, self.estimates, strict=True)
        super().__init__([self._result(name, None, model) for name, model in arms])

    def increment(self, new: int, comparator: int) -> Result:
        effect = self.estimates[new].minus(self.estimates[comparator])
        return self._result(self._names[new], self._names[comparator], effect)

    def decisions(self) -> tuple[Decision | None, Decision]:
        independent = trial.decide([arm.independent for arm in self.estimates])
        return trial.decide(self.estimates) if self._has_correlations else None, independent

    def _result(self, name: str, comparator: str | None, model: Multicriteria) -> Result:
        described = name, comparator, model, Basis.EFFECTS, self._settings
        return EffectsResult(*described, has_correlations=self._has_correlations)
