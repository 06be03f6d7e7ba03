"""A trial's arms, which are separate patients: each one known, or only as a paper prints them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointutility.analysis import designs
from jointutility.analysis.designs import Design, Stratum
from jointutility.analysis.results import BoundedResult, EstimatedResult, Result, Sensitivity
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, Study
from jointutility.analysis.verdict import Conclusion
from jointutility.engine import nonlinear, trial
from jointutility.engine.conventions import calculated, no_overflow
from jointutility.engine.decision import Decision
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Estimates, standardised
from jointutility.engine.prediction import FROM_ONE
from jointutility.engine.trial import Margins, PatientChances
from jointutility.errors import NUM, InputError
from jointutility.text.wording import in_words, quoted

ODDS_RATIO = "odds ratio"

_COLLINEAR = 1e-7  # as in R's lm
_ASSUMED_ODDS_RATIOS = (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)
# From the fewest who can have had both outcomes to the most. The variance falls steadily along
# the way, but a probability can peak in between, as the degrees of freedom change.
_STEPS = (0, 0.25, 0.5, 0.75, 1)
CELL_KEYS = "both", "benefit_only", "harm_only", "neither"
SPARSE = 5  # a combination of outcomes with fewer patients says little about their association


@dataclass(frozen=True, eq=False)
class PublishedArm:
    strata: dict[Stratum, Margins]
    shares: dict[Stratum, float]
    settings: Settings

    @property
    def has_table(self) -> bool:
        return all(margins.with_both is not None for margins in self.strata.values())

    @property
    def assumed(self) -> Estimates:
        """The estimates at the odds ratio that is assumed, or else at 1."""
        return self.at(1 if self.settings.odds_ratio is None else self.settings.odds_ratio)

    def at(self, odds_ratio: float) -> Estimates:
        return self._with_both(lambda margins: margins.both_at(odds_ratio))

    @cached_property
    def possible(self) -> list[Estimates]:
        return list(map(self._along_range, _STEPS))

    def _along_range(self, step: float) -> Estimates:
        return self._with_both(lambda margins: float(np.interp(step, (0, 1), margins.both_range)))

    def _with_both(self, both: Callable[[Margins], float]) -> Estimates:
        weights = np.array(self.settings.w_benefit), np.array(self.settings.w_harm)
        each = [margins.estimates(both(margins), *weights) for margins in self.strata.values()]
        return standardised(each, [self.shares[stratum] for stratum in self.strata])


@dataclass(frozen=True, eq=False, kw_only=True)
class PublishedResult(BoundedResult):
    """An arm or a treatment effect whose dependence was not observed.

    Unless an odds ratio is assumed, it has no joint result, and its model is the independent one.
    """

    arm: PublishedArm
    against: PublishedArm | None = None

    @property
    def has_joint(self) -> bool:
        return self.settings.odds_ratio is not None

    @calculated
    def alternatives(self) -> list[Estimates]:
        """The estimates under tables that span all those with these margins."""
        if self.against is None:
            return self.arm.possible
        return [
            ours.minus(theirs) for ours in self.arm.possible for theirs in self.against.possible
        ]

    @calculated
    def sensitivity(self) -> Sensitivity:
        chances = tuple(self._likelier_side(self._at(ratio)) for ratio in _ASSUMED_ODDS_RATIOS)
        turning = trial.turning_odds_ratio(
            lambda ratio: self._conclusion(self._at(ratio)) is not Conclusion.INCONCLUSIVE
        )
        return Sensitivity(ODDS_RATIO, _ASSUMED_ODDS_RATIOS, chances, turning)

    def _at(self, odds_ratio: float) -> Estimates:
        own = self.arm.at(odds_ratio)
        return own.minus(self.against.at(odds_ratio)) if self.against else own


class PublishedTrial(Design):
    """Arms of which one or more has only its margins."""

    increment_name = "treatment effect on"

    def __init__(self, stated: Sequence[Margins], settings: Settings) -> None:
        sizes: dict[str, dict[Stratum, float]] = {}
        for group in stated:
            sizes.setdefault(group.name, {})[group.stratum] = group.patients
        if len(sizes) < 2:
            raise InputError("Margins can compare arms, but not describe one. Give two or more.")
        self._names, self._settings = list(sizes), settings
        self.shares = designs.stratum_shares(sizes)
        self._sizes = [round(sum(strata.values())) for strata in sizes.values()]
        for name, strata in sizes.items():
            for stratum in self.shares:
                designs.check_size(name, stratum, strata.get(stratum, 0))
        groups: dict[str, dict[Stratum, Margins]] = {name: {} for name in sizes}
        for group in stated:
            designs.check_size(group.name, group.stratum, group.at_risk)
            groups[group.name][group.stratum] = group
        self.published = [PublishedArm(strata, self.shares, settings) for strata in groups.values()]
        super().__init__([self._result(at, None) for at in range(len(self._names))])

    def increment(self, new: int, comparator: int) -> Result:
        return self._result(new, comparator)

    def decisions(self) -> tuple[Decision | None, Decision]:
        arms = [arm.assumed for arm in self.published]
        has_joint = all(arm.has_joint for arm in self.arms)
        independent = trial.decide([arm.independent for arm in arms])
        return trial.decide(arms) if has_joint else None, independent

    def compare_patients(self, effect: Result) -> tuple[PatientChances, PatientChances] | None:
        """Two arms whose tables are known are a trial of their own."""
        if effect.alternatives or None not in self.shares:
            return None
        arms = dict(zip(self._names, self.published, strict=True))
        pair = [arms[name].strata[None] for name in (effect.name, effect.comparator or "")]
        return Trial(Study.of_margins(pair), self._settings).compare_patients(effect)

    def associations(self) -> list[trial.Association]:
        return [
            trial.odds_ratio(name, [x.table for x in arm.strata.values()], self._settings.level)
            for name, arm in zip(self._names, self.published, strict=True)
            if arm.has_table
        ]

    def warnings(self) -> Iterator[str]:
        for name, size, arm in zip(self._names, self._sizes, self.published, strict=True):
            yield from designs.size_warnings(name, size, len(self.shares), arm.at(1).means)

    def _result(self, new: int, comparator: int | None) -> Result:
        name, arm, size = self._names[new], self.published[new], self._sizes[new]
        model, against, against_name = arm.assumed, None, None
        if comparator is not None:
            against, against_name = self.published[comparator], self._names[comparator]
            model, size = model.minus(against.assumed), size + self._sizes[comparator]
        if arm.has_table and (against is None or against.has_table):
            return EstimatedResult(name, against_name, model, Basis.PATIENTS, self._settings, size)
        if self._settings.odds_ratio is None:
            model = model.independent
        return PublishedResult(
            name, against_name, model, Basis.MARGINS, self._settings, size, arm=arm, against=against
        )


class Trial(Design):
    """Patients whose outcomes are all known, a row each or counted by state."""

    increment_name = "treatment effect on"

    def __init__(self, study: Study, settings: Settings) -> None:
        self._names, self._settings, self._arms = study.arm_names, settings, study.arms
        self._joints = [_patients(arm, settings) for arm in study.arms]
        self._sizes = [round(joint.effective_size) for joint in self._joints]
        self.is_yes_no = yes_no_outcomes(study)
        # For each arm, the patients in each of its strata.
        self.strata: list[dict[Stratum, Joint]] = [
            {None: joint} if arm.strata is None else _by_stratum(arm, arm.strata, settings)
            for arm, joint in zip(study.arms, self._joints, strict=True)
        ]
        sizes = [{key: each.effective_size for key, each in arm.items()} for arm in self.strata]
        self.shares = designs.stratum_shares(dict(zip(self._names, sizes, strict=True)))
        self.patients = [
            designs.rows_result(arm, joint, Basis.PATIENTS, settings, size)
            for arm, joint, size in zip(study.arms, self._joints, self._sizes, strict=True)
        ]
        super().__init__(self.expected if settings.target == "expected" else self.patients)

    @property
    def has_estimates(self) -> bool:
        return min(self._sizes) >= designs.FEWEST_PATIENTS

    @cached_property
    def expected(self) -> list[EstimatedResult]:
        """Each arm's expected utility."""
        return [
            EstimatedResult(arm.name, None, self._estimates(at), arm.basis, arm.settings, arm.n)
            for at, arm in enumerate(self.patients)
        ]

    def expected_values(self) -> Sequence[Result]:
        return self.expected if self.arms is self.patients and self.has_estimates else []

    def increment(self, new: int, comparator: int) -> Result:
        effect = self._estimates(new).minus(self._estimates(comparator))
        names = self._names[new], self._names[comparator]
        size = self._sizes[new] + self._sizes[comparator]
        return EstimatedResult(*names, effect, Basis.PATIENTS, self._settings, size)

    def decisions(self) -> tuple[Decision, Decision]:
        arms = [self._estimates(at) for at in range(len(self._names))]
        return trial.decide(arms), trial.decide([arm.independent for arm in arms])

    @no_overflow()
    def associations(self) -> list[trial.Association]:
        level, found = self._settings.level, []
        for at, (name, strata) in enumerate(zip(self._names, self.strata, strict=True)):
            if self.is_yes_no == [True, True] and not self._arms[at].covariates:
                tables = list(map(trial.table_of, strata.values()))
                found.append(trial.odds_ratio(name, tables, level))
            else:
                found.append(trial.correlation(name, self._correlations(at), level))
        return found

    def _correlations(self, at: int) -> Iterator[tuple[float | None, float]]:
        """After an adjustment, it is the residuals' correlation that the results rest on."""
        covariates = len(self._arms[at].covariates)
        for stratum, patients in self.strata[at].items():
            model = self.adjusted(at, stratum) if covariates else patients
            yield model.moments.correlation, patients.effective_size - covariates

    @no_overflow()
    def compare_patients(self, effect: Result) -> tuple[PatientChances, PatientChances] | None:
        # Patients in different strata, or with different baselines, are not comparable.
        are_unlike = None not in self.shares or self._arms[0].covariates
        if are_unlike or not self._settings.utility.is_linear:
            return None
        places = map(self._names.index, (effect.name, effect.comparator or ""))
        arms = [self._joints[at] for at in places]
        return trial.patient_chances(*arms), trial.independent_patient_chances(*arms)

    def warnings(self) -> Iterator[str]:
        if len(self._names) == 1:
            return
        for name, size, joint in zip(self._names, self._sizes, self._joints, strict=True):
            means = np.array(joint.moments.benefit_means + joint.moments.harm_means)
            yield from designs.size_warnings(name, size, len(self.shares), means[self.is_yes_no])
        for name in self._arms[0].covariates:
            overall = np.concatenate([arm.covariates[name] for arm in self._arms]).mean()
            owns = {arm.name: arm.covariates[name] for arm in self._arms}
            if apart := [arm for arm, own in owns.items() if not own.min() <= overall <= own.max()]:
                yield (
                    f"In {in_words(apart)}, every patient's {quoted(name)} is on one side of the "
                    "overall mean, so the adjustment is an extrapolation."
                )

    def limits(self) -> Iterator[str]:
        if not all(self.is_yes_no):
            yield (
                "The t interval is too narrow on one side for a very skewed outcome in a small "
                "arm, such as costs whose rare large values have not been seen."
            )
        elif len(self.is_yes_no) == 2:
            arms = zip(self._names, self._joints, strict=True)
            if sparse := [name for name, joint in arms if trial.table_of(joint).min() < SPARSE]:
                yield (
                    f"Sparse cells: in {in_words(sparse)}, a combination of outcomes has fewer "
                    f"than {SPARSE} patients, so the association is poorly estimated."
                )

    @no_overflow()
    def _estimates(self, arm: int) -> Estimates:
        strata = self.strata[arm]
        for stratum in self.shares:
            size = strata[stratum].effective_size if stratum in strata else 0
            designs.check_size(self._names[arm], stratum, size)
        shares, formula = list(self.shares.values()), self._settings.formula
        if self._arms[arm].covariates:
            return standardised([self.adjusted(arm, key) for key in self.shares], shares)
        each = [trial.patient_estimates(strata[key], self.is_yes_no) for key in self.shares]
        outcomes = standardised(each, shares)
        if formula is None:
            return outcomes
        models = [nonlinear.formula_models(formula, [strata[x]], FROM_ONE)[0] for x in self.shares]
        return nonlinear.formula_estimates(formula, models, shares, outcomes, self.is_yes_no)

    def adjusted(self, at: int, stratum: Stratum) -> Estimates:
        """Estimate an arm's means at the mean covariates of all the patients in the stratum."""
        arms = [_in_stratum(arm, stratum) for arm in self._arms]
        covariates = [np.column_stack(list(arm.covariates.values())) for arm in arms]
        _check_covariates(arms[at], stratum, covariates[at])
        centred = covariates[at] - np.vstack(covariates).mean(axis=0)
        return trial.adjusted_estimates(
            self._settings.utility.of(arms[at]), centred, self.is_yes_no
        )


def _in_stratum(arm: Arm, stratum: Stratum) -> Arm:
    if stratum is None:
        return arm
    rows = arm.strata == stratum
    covariates = {name: values[rows] for name, values in arm.covariates.items()}
    return Arm(arm.name, arm.benefit[rows], arm.harm[rows], covariates=covariates)


def _check_covariates(arm: Arm, stratum: Stratum, covariates: np.ndarray) -> None:
    size, count = covariates.shape
    where = f"the arm {quoted(arm.name)}" + (
        f" in the stratum {quoted(stratum)}" if stratum else ""
    )
    remedy = "Give `adjust` fewer or other columns."
    if size < count + designs.FEWEST_PATIENTS:
        needed = f"This adjustment needs {count + designs.FEWEST_PATIENTS} patients"
        raise InputError(f"{needed}, and {where} has {size}.", NUM, remedy=remedy)
    deviations = (covariates - covariates[0]) / np.maximum(np.ptp(covariates, axis=0), 1e-300)
    for at, name in enumerate(arm.covariates):
        if np.linalg.matrix_rank(deviations[:, : at + 1], rtol=_COLLINEAR) <= at:
            cause = f"{quoted(name)} is constant in {where}, or follows from the other covariates."
            raise InputError(cause, NUM, remedy=remedy)


def trial_design(study: Study, settings: Settings) -> Trial | PublishedTrial:
    if study.basis is Basis.MARGINS:
        return PublishedTrial(study.margins, settings)
    return Trial(study, settings)


def yes_no_outcomes(study: Study) -> list[bool]:
    """Say for each outcome, benefits first, whether it is 0 or 1 in every row of every arm."""
    outcomes = np.hstack([arm.outcomes for arm in study.arms])
    return [bool(flag) for flag in ((outcomes == 0) | (outcomes == 1)).all(axis=1)]


def _by_stratum(arm: Arm, strata: np.ndarray, settings: Settings) -> dict[Stratum, Joint]:
    found: dict[Stratum, Joint] = {}
    for name in dict.fromkeys(strata.tolist()):
        rows = strata == name
        own = Arm(arm.name, arm.benefit[rows], arm.harm[rows])
        if arm.probabilities is not None and arm.count:
            counts = np.round(arm.probabilities[rows] * arm.count)
            if not counts.any():
                continue
            own = replace(own, probabilities=counts / counts.sum(), count=float(counts.sum()))
        found[str(name)] = _patients(own, settings)
    return found


def _patients(arm: Arm, settings: Settings) -> Joint:
    """Return an arm's patients. If all outcomes are yes or no, they are counted by state."""
    if arm.count is not None or not arm.is_yes_no:
        return settings.utility.of(arm)
    if len(arm.outcomes) == 2:
        return settings.utility.of(Arm.of_cells(arm.name, np.array(arm.cells)))
    _, firsts, counts = np.unique(arm.outcomes, axis=1, return_index=True, return_counts=True)
    states = settings.utility.of(arm).take(firsts)
    return replace(states, probabilities=counts / len(arm.benefit), count=len(arm.benefit))
