"""How a study's arms relate, which decides what an increment is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from jointutility.analysis.prediction import patients_of
from jointutility.analysis.results import FormulaResult, NormalResult, Result, RowsResult
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, StatedMoments, Study
from jointutility.engine import nonlinear
from jointutility.engine.conventions import Floats
from jointutility.engine.decision import Arms, Decision, between_two
from jointutility.engine.diagnostics import chain_rows
from jointutility.engine.distributions import Joint
from jointutility.engine.estimates import Normal
from jointutility.engine.trial import Association, PatientChances
from jointutility.errors import NUM, InputError
from jointutility.text.wording import quoted

FEWEST_PATIENTS = 2  # one patient says nothing about how patients vary

Stratum = str | None  # its name, or None where the trial has no strata


class Design:
    """Arms that share no draws: each is described, and none is subtracted.

    The other designs add to these answers.
    """

    increment_name = "incremental"

    def __init__(self, arms: Sequence[Result]) -> None:
        self.arms = arms

    def increment(self, new: int, comparator: int) -> Result | None:
        return None

    def decisions(self) -> tuple[Decision | None, Decision] | None:
        """Return which arm is best, joint and independent, if the arms can be compared."""
        return None

    def expected_values(self) -> Sequence[Result]:
        """Return each arm's expected utility, where `arms` describes single patients."""
        return ()

    def associations(self) -> list[Association]:
        """Return how benefit and harm went together among each arm's patients."""
        return []

    def compare_patients(self, effect: Result) -> tuple[PatientChances, PatientChances] | None:
        """Set one patient of each arm against the other, joint and independent, over all pairs."""
        return None

    def warnings(self) -> Iterator[str]:
        """Say where the data are too thin for the design's method."""
        yield from ()

    def limits(self) -> Iterator[str]:
        """Say what the design's method cannot be trusted with."""
        yield from ()


class PairedDraws(Design):
    """Row i is the same draw in every arm."""

    def __init__(self, study: Study, settings: Settings) -> None:
        self._joints = list(map(settings.utility.of, study.arms))
        self._settings, self._names = settings, study.arm_names
        self._rows_by_chain = sampling_order(study.arms[0])
        self._in_order = study.arms[0].draw_ids is not None
        self._differences: dict[tuple[int, int], Joint] = {}
        super().__init__([self._result(at, joint, None) for at, joint in enumerate(self._joints)])

    def increment(self, new: int, comparator: int) -> Result:
        return self._result(new, self._difference(new, comparator), self._names[comparator])

    def decisions(self) -> tuple[Decision, Decision]:
        if len(self._joints) > 2:
            arms = Arms(self._joints)
            return arms.joint(), arms.independent()
        lead, means = self._difference(1, 0), np.array([joint.mean for joint in self._joints])
        return between_two(lead, means), between_two(lead.independent, means)

    def _difference(self, new: int, comparator: int) -> Joint:
        """A difference is kept, with all that has been worked out from it."""
        if (new, comparator) not in self._differences:
            self._differences[new, comparator] = self._joints[new].minus(self._joints[comparator])
        return self._differences[new, comparator]

    def _result(self, arm: int, joint: Joint, comparator: str | None) -> Result:
        name, sampling = self._names[arm], (len(joint), self._rows_by_chain, self._in_order)
        return RowsResult(name, comparator, joint, Basis.DRAWS, self._settings, *sampling)


class PairedUnderFormula(Design):
    """Paired draws, where an increment is the difference between the arms' utilities."""

    def __init__(self, study: Study, settings: Settings, formula: str) -> None:
        joints, first = list(map(settings.utility.of, study.arms)), study.arms[0]
        if settings.predict:
            patients = [patients_of(arm, study, settings) for arm in study.arms]
            self._models = nonlinear.expected_models(formula, joints, patients)
        else:
            self._models = nonlinear.formula_models(formula, joints, first.row_numbers)
        self._names = study.arm_names
        sampling = len(first.benefit), sampling_order(first), first.draw_ids is not None
        self._shared = Basis.DRAWS, settings, *sampling
        arms = zip(self._names, self._models, strict=True)
        super().__init__([FormulaResult(name, None, model, *self._shared) for name, model in arms])

    def increment(self, new: int, comparator: int) -> Result:
        difference = self._models[new].minus(self._models[comparator])
        return FormulaResult(self._names[new], self._names[comparator], difference, *self._shared)

    def decisions(self) -> tuple[Decision, Decision]:
        apart, pairs = [model.independent for model in self._models], self._models[0].pairs
        independent = nonlinear.decide(apart)
        if not pairs.exact:
            error = math.sqrt(sum(arm.variance for arm in apart) / len(pairs))
            independent = replace(independent, subset=pairs, loss_error=error)
        return nonlinear.decide(self._models), independent


def paired_draws(study: Study, settings: Settings) -> Design:
    if settings.formula is None:
        return PairedDraws(study, settings)
    return PairedUnderFormula(study, settings, settings.formula)


def separate_arms(study: Study, settings: Settings) -> Design:
    if study.basis is Basis.DRAWS:
        alone = (replace(study, arms=(arm,)) for arm in study.arms)
        return Design([paired_draws(each, settings).arms[0] for each in alone])
    return Design(
        [rows_result(x, settings.utility.of(x), study.basis, settings) for x in study.arms]
    )


def rows_result(
    arm: Arm, rows: Joint, basis: Basis, settings: Settings, size: int | None = None
) -> RowsResult | FormulaResult:
    """Describe one arm's patients or states."""
    if settings.formula is None:
        return RowsResult(arm.name, None, rows, basis, settings, size)
    (model,) = nonlinear.formula_models(settings.formula, [rows], arm.row_numbers)
    return FormulaResult(arm.name, None, model, basis, settings, size)


def stated_normal(moments: StatedMoments, settings: Settings) -> Design:
    means, sds = (moments.mean_benefit, moments.mean_harm), (moments.sd_benefit, moments.sd_harm)
    weights = settings.w_benefit[0], settings.w_harm[0]
    normal = Normal.stated(means, sds, moments.correlation or 0.0, *weights)
    return Design([NormalResult(moments.name, None, normal, Basis.MOMENTS, settings)])


def has_uneven_chains(arm: Arm) -> bool:
    return arm.chains is not None and bool(np.ptp(np.unique(arm.chains, return_counts=True)[1]))


def sampling_order(arm: Arm) -> np.ndarray:
    """Return row numbers as chains × iterations. Uneven chains are joined end to end."""
    if arm.chains is None or not has_uneven_chains(arm):
        return chain_rows(arm.chains, len(arm.benefit), arm.draw_ids)
    (rows,) = chain_rows(None, len(arm.benefit), arm.draw_ids)
    joined: np.ndarray = rows[np.argsort(arm.chains[rows], kind="stable")]
    return joined[np.newaxis]


def stratum_shares(sizes: Mapping[str, Mapping[Stratum, float]]) -> dict[Stratum, float]:
    """Return each stratum's share of all the patients, from its size in each arm."""
    strata = dict.fromkeys(stratum for arm in sizes.values() for stratum in arm)
    totals = {stratum: sum(arm.get(stratum, 0) for arm in sizes.values()) for stratum in strata}
    return {stratum: total / sum(totals.values()) for stratum, total in totals.items()}


def check_size(arm: str, stratum: Stratum, patients: float) -> None:
    if patients >= FEWEST_PATIENTS:
        return
    has = f"The arm {quoted(arm)} has {'only one patient' if patients else 'no patients'}"
    if stratum is None:
        raise InputError(
            f"{has}, which says nothing about how patients vary. Check the arm names: each arm "
            "needs at least two patients.",
            NUM,
        )
    raise InputError(
        f"{has} in the stratum {quoted(stratum)}. Every arm needs at least two in every stratum.",
        NUM,
        remedy="Join small strata in the file, or choose arms that share their strata with `arms`.",
    )


def size_warnings(arm: str, patients: int, strata: int, shares: Floats) -> Iterator[str]:
    """Warn of an arm too small for its estimates. `shares` had each of its yes/no outcomes."""
    if patients == FEWEST_PATIENTS:
        yield (
            f"{quoted(arm)} has only two patients, so it could be far better or worse than it "
            "looks. That may make up most of the expected losses and the EVPI."
        )
    if strata > 1 and (np.minimum(shares, 1 - shares) * patients < strata).any():
        yield (
            f"{quoted(arm)} has more strata than patients with, or without, one of its outcomes. "
            "Each stratum allows for half an unseen event, so the SD is too large. Join small "
            "strata, or leave them out if they were balanced."
        )
