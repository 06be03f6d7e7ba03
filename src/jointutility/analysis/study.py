"""What is analysed: the arms, what their rows are, and where they came from."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from jointutility.engine.conventions import Floats
from jointutility.engine.distributions import Joint
from jointutility.engine.prediction import BENEFIT, FROM_ONE, HARM, RowNumbers, count_cells
from jointutility.engine.trial import Margins, share_variance
from jointutility.errors import NUM, InputError
from jointutility.text.wording import fold, listed, quoted, tidy

ONLY_ARM = "All"
MAX_ARMS = 50
CELL_NAMES = "both, benefit_only, harm_only and neither"

_SUM_ROUNDING = 1e-4  # sampler output is rounded


def find_arm(names: Sequence[str], wanted: str | None, remedy: str = "") -> int:
    """Return the place of the arm with this name, whatever its letter case and spacing.

    With no name, it is the first arm.
    """
    if wanted is None:
        return 0
    if wanted in names:
        return names.index(wanted)
    folded = [fold(name) for name in names]
    if folded.count(fold(wanted)) != 1:
        arms = listed(map(quoted, names), shown=20)
        raise InputError(f"There is no arm {quoted(wanted)}. The arms are {arms}.", remedy=remedy)
    return folded.index(fold(wanted))


def arm_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each label to its arm's name, which is the first spelling of it."""
    first: dict[str, str] = {}
    return {label: first.setdefault(fold(label), tidy(label)) for label in labels}


def check_arm_count(arms: int) -> None:
    if arms > MAX_ARMS:
        raise InputError(f"There are {arms:,} arms, and the limit is {MAX_ARMS}.", NUM)


def numbered_names(side: str, count: int) -> tuple[str, ...]:
    """Name outcomes that came with no names of their own."""
    return (side,) if count == 1 else tuple(f"{side} {at + 1}" for at in range(count))


@dataclass(frozen=True, kw_only=True)
class BasisWords:
    """What sentences and reports say about one kind of data."""

    rows: str  # follows their number, or stands alone where there is none
    error: str = "sampling error"
    alternative: str = "pairing"  # what could differ while each outcome stayed the same
    why_not_known: str
    why_none_may_show: str = "separately fitted models would look the same"
    method: str
    limit: str


class Basis(StrEnum):
    """What the data are, which decides the question that they answer and the error they have."""

    DRAWS = "draws"  # simulated, with Monte Carlo error
    PATIENTS = "patients"  # observed, a row each or counted by state, with sampling error
    PROBABILITIES = "probabilities"  # states with stated probabilities, and no error to go by
    MOMENTS = "moments"  # stated means, SDs and a correlation, taken as jointly normal
    MARGINS = "margins"  # a paper's numbers of patients with each outcome, but not with both
    EFFECTS = "effects"  # each outcome's estimate and standard error, as in an effects table

    @property
    def is_observed(self) -> bool:
        """Patients describe themselves. Of other values, only the analyst knows the target."""
        return self in (Basis.PATIENTS, Basis.MARGINS, Basis.EFFECTS)

    @property
    def words(self) -> BasisWords:
        return _WORDS[self]


_ANOTHER_PAIRING = "but another pairing would change the conclusion"
_WORDS = {
    Basis.DRAWS: BasisWords(
        rows="draws",
        error="Monte Carlo error",
        why_not_known=f"the draws show none, {_ANOTHER_PAIRING}",
        method="It was calculated in each draw, from that draw's own outcomes.",
        limit="The joint results have only the dependence that the model behind the draws has. "
        "Separately fitted models have none, by assumption.",
    ),
    Basis.PATIENTS: BasisWords(
        rows="patients",
        why_not_known=f"the patients show none, {_ANOTHER_PAIRING}",
        why_none_may_show="more patients might show some",
        method="It was calculated for each patient, from that patient's own outcomes.",
        limit="The dependence is that seen in these patients, so it has sampling error.",
    ),
    Basis.PROBABILITIES: BasisWords(
        rows="stated probabilities",
        why_not_known=f"the table has none, {_ANOTHER_PAIRING}",
        method="Its distribution was taken from the stated probability of each combination of "
        "outcomes.",
        limit="The dependence is that of the stated table, and is taken as known.",
    ),
    Basis.MOMENTS: BasisWords(
        rows="assuming a joint normal",
        alternative="correlation",
        why_not_known="none is assumed, but another correlation would change the conclusion",
        method="Benefit and harm were assumed to be jointly normal, with the stated means, "
        "standard deviations and correlation.",
        limit="The correlation and the normal shape are assumptions. The mean and variance hold "
        "for any shape, but the interval and the probability do not.",
    ),
    Basis.MARGINS: BasisWords(
        rows="patients",
        alternative="table with these margins",
        why_not_known="the margins allow more than one conclusion",
        why_none_may_show="",
        method="Only the number of patients with each outcome was known, and not the number with "
        "both.",
        limit="Margins say nothing about dependence, so any association is an assumption.",
    ),
    Basis.EFFECTS: BasisWords(
        rows="stated estimates",
        alternative="set of correlations",
        why_not_known="other correlations between the outcomes would change the conclusion",
        why_none_may_show="",
        method="Each outcome was given as an estimate with its standard error in each arm. The "
        "arms were taken to be separate patients, and the net difference to be normal.",
        limit="A normal distribution is rough for an outcome with few events. The extremes of "
        "dependence are limits, which yes/no outcomes may be unable to reach.",
    ),
}


@dataclass(frozen=True, eq=False)
class Arm:
    """One arm's draws, patients or states. Row i of every array belongs together."""

    name: str
    benefit: Floats  # rows × benefits
    harm: Floats  # rows × harms
    probabilities: Floats | None = None  # importance weights or states' shares; they sum to 1
    count: float | None = None  # the patients in all, where `probabilities` came from counts
    chains: np.ndarray | None = None  # each draw's chain id
    draw_ids: np.ndarray | None = None  # numbers that give the order in which draws were sampled
    strata: np.ndarray | None = None  # for a trial: the name of each row's stratum or study
    # A value for each row, by name: a trial's baseline covariates, and draws of the settings that
    # describe a patient, such as p_both.
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    within: Mapping[str, Floats] = field(default_factory=dict)
    row_numbers: RowNumbers = FROM_ONE

    @classmethod
    def of(cls, name: str, rows: Joint) -> "Arm":
        return cls(name, rows.benefit.values.T, rows.harm.values.T, rows.probabilities, rows.count)

    @classmethod
    def of_cells(cls, name: str, cells: Floats, strata: Sequence[str] = ()) -> "Arm":
        """Make an arm of four counts or probabilities, or of four counts in each of its strata."""
        shares, count = normalise(cells, CELL_NAMES)
        benefit, harm = (np.resize(flags, (len(cells), 1)) for flags in (BENEFIT, HARM))
        return cls(
            name, benefit, harm, shares, count, strata=np.repeat(strata, 4) if strata else None
        )

    @property
    def cells(self) -> list[float]:
        """A yes/no arm's four cells: counts if it has patients, and otherwise probabilities."""
        flags = self.benefit[:, 0], self.harm[:, 0]
        return list(map(float, count_cells(*flags, self.probabilities, self.count)))

    @property
    def outcomes(self) -> Floats:
        """Return outcomes × rows, with the benefits first."""
        return np.vstack([self.benefit.T, self.harm.T])

    @property
    def is_yes_no(self) -> bool:
        return all(((side == 0) | (side == 1)).all() for side in (self.benefit, self.harm))

    def as_zeros(self, name: str) -> "Arm":
        """Return the comparator of an arm whose values are increments."""
        zeros = np.zeros_like(self.benefit), np.zeros_like(self.harm)
        return replace(self, name=name, benefit=zeros[0], harm=zeros[1])


@dataclass(frozen=True)
class StatedMoments:
    """An arm that is known only by its means and SDs."""

    name: str
    mean_benefit: float
    mean_harm: float
    sd_benefit: float
    sd_harm: float
    correlation: float | None  # None where none is assumed


@dataclass(frozen=True)
class StatedEffect:
    """One outcome in one arm of an effects table."""

    estimate: float
    standard_error: float
    patients: float | None = None  # where it is a share that was counted

    @classmethod
    def counted(cls, events: float, patients: float) -> "StatedEffect":
        share = events / patients
        return cls(share, math.sqrt(share_variance(share, patients)), patients)


@dataclass(frozen=True, eq=False)
class EffectsTable:
    """Outcomes are in the study's order, which has first those of which more is better."""

    arms: Mapping[str, Sequence[StatedEffect]]
    is_share: tuple[bool, ...]  # of patients, so that it is shown per 1,000
    correlations: Floats | None = None  # within an arm, and the same in each


@dataclass(frozen=True, eq=False)
class Parameters:
    """The model's inputs, in the same draws as the arms."""

    names: tuple[str, ...]
    values: Floats  # draws × parameters
    groups: tuple[str, ...] | None = None  # a label each; those that share one are valued together
    # Groups to value as well, each with the places of its parameters. They may overlap.
    further_groups: Mapping[str, Sequence[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Intended:
    """What the model was meant to give for one outcome."""

    mean: float | None = None
    lowest: float | None = None
    highest: float | None = None


@dataclass
class Source:
    """A file that was read; the description gives its sheet, range and rows in words."""

    path: Path
    description: str

    def __post_init__(self) -> None:
        self._stamp = self._stamp_now()  # of the file's last change, when it was read

    def __str__(self) -> str:
        return f"Read {self.path.name}: {self.description}"

    def sha256(self) -> str:
        """Return the file's digest, which must be that of the data analysed."""
        if self._stamp is None or self._stamp != self._stamp_now():
            return "Not known, as the file has changed or gone since it was read."
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _stamp_now(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.is_file() else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """Arms are in the order given. Sources and notes hold no row's values, so can be shared."""

    basis: Basis
    arms: tuple[Arm, ...] = ()
    moments: StatedMoments | None = None  # in place of arms, for Basis.MOMENTS
    margins: tuple[Margins, ...] = ()  # in place of arms, for Basis.MARGINS
    effects: EffectsTable | None = None  # in place of arms, for Basis.EFFECTS
    paired: bool = True  # row i is the same draw in every arm; never true of a trial's arms
    parameters: Parameters | None = None
    benefit_names: tuple[str, ...] = ("benefit",)
    harm_names: tuple[str, ...] = ("harm",)
    benefit_unit: str = ""
    harm_unit: str = ""
    are_increments: bool = False  # over a comparator, which was added as zeros
    qaly_weight: float = 1  # by which the benefits have been multiplied
    intended: tuple[Intended, ...] = ()  # for each outcome, benefits first
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()  # how rows were paired, and what was left out
    opening_notes: tuple[str, ...] = ()  # those of them that the first page shows
    warnings: tuple[str, ...] = ()  # what the reader must know before using the results

    @classmethod
    def of_arms(cls, basis: Basis, arms: Iterable[Arm]) -> "Study":
        """Make a study of outcomes that came with no names of their own."""
        arms = tuple(arms)
        benefits = numbered_names("benefit", arms[0].benefit.shape[1])
        harms = numbered_names("harm", arms[0].harm.shape[1])
        return cls(basis=basis, arms=arms, benefit_names=benefits, harm_names=harms)

    @classmethod
    def of_margins(cls, margins: Sequence[Margins]) -> "Study":
        """Make a trial's study. If every table is known, its patients are as good as listed."""
        if any(group.with_both is None for group in margins):
            return cls(basis=Basis.MARGINS, margins=tuple(margins), paired=False)
        arms = []
        for name in dict.fromkeys(group.name for group in margins):
            groups = [group for group in margins if group.name == name]
            cells = np.concatenate([group.table for group in groups])
            arms.append(Arm.of_cells(name, cells, [x.stratum for x in groups if x.stratum]))
        return cls(basis=Basis.PATIENTS, arms=tuple(arms), paired=False)

    @property
    def outcome_names(self) -> tuple[str, ...]:
        return self.benefit_names + self.harm_names

    @property
    def covariates(self) -> list[str]:
        return list(self.arms[0].covariates) if self.arms else []

    @cached_property
    def strata(self) -> list[str]:
        """The names of a trial's strata, if it has any."""
        rows = [name for arm in self.arms if arm.strata is not None for name in arm.strata.tolist()]
        stated = [group.stratum for group in self.margins if group.stratum is not None]
        return list(dict.fromkeys(rows + stated))

    @property
    def arm_names(self) -> list[str]:
        if self.effects:
            return list(self.effects.arms)
        if self.moments:
            return [self.moments.name]
        return list(dict.fromkeys(arm.name for arm in self.margins or self.arms))


def normalise(shares: Floats, name: str) -> tuple[Floats, float | None]:
    """Probabilities, and their total if they were given as counts."""
    total = float(shares.sum())
    counts = bool((shares == np.floor(shares)).all())
    if (counts and total > 0) or any(abs(total / whole - 1) <= _SUM_ROUNDING for whole in (1, 100)):
        return shares / total, total if counts else None
    raise InputError(
        f"{name} sum to {total:.8g}. Give whole counts that are not all 0, probabilities that sum "
        "to 1, or percentages that sum to 100.",
        NUM,
    )
