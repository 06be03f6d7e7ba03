"""The steps on Workings from a trial's patients, margins or regressions to its arms' estimates."""

from collections.abc import Iterator, Mapping, Sequence

from jointutility.analysis.designs import Stratum
from jointutility.analysis.run import Analysis
from jointutility.analysis.trial import PublishedTrial, Trial
from jointutility.content import terms
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas.estimates import (
    Estimates,
    Group,
    MarginCells,
    allowance,
    of_patients,
)
from jointutility.documents.formulas.models import Criteria, MomentFormulas, Moments, Pair
from jointutility.documents.layout import Sheet
from jointutility.documents.reports.spreadsheet.rows import Held, RowCells, moments_of
from jointutility.engine.estimates import Estimates as Fitted
from jointutility.text.wording import with_unit


class TrialWorkings:
    """Each method that begins with "of" writes the arms in turn, and yields their estimates."""

    def __init__(self, sheet: Sheet, analysis: Analysis, criteria: Criteria) -> None:
        self._sheet, self._criteria, self._settings = sheet, criteria, analysis.settings
        self._names, self._outcomes = analysis.study.arm_names, weighted_outcomes(analysis)
        self.mean_outcomes: dict[str, list[xl.Term]] = {}  # under a formula, by arm

    def of_patients(self, trial: Trial, held: Held) -> Iterator[Estimates]:
        sizes, shares = self._patients(trial, held)
        for at, (name, strata) in enumerate(zip(self._names, trial.strata, strict=True)):
            groups = []
            for stratum, share in shares.items():
                patients, rows = sizes[stratum][at], held.get((f"arms[{at}]", stratum))
                title = with_unit(name, stratum)
                self._sheet.heading(f"{title}: its patients, with divisor n")
                observed = self._moments(moments_of(strata[stratum], rows))
                self._sheet.heading(f"{title}: its means, and their variances")
                moments = self._moments(of_patients(observed, patients, trial.is_yes_no))
                groups.append(Group(_label(stratum), share, patients - 1, moments))
            yield self._arm(name, groups)

    def of_utilities(self, trial: Trial, held: Held) -> Iterator[Estimates]:
        """Under a formula, each patient's utility is the one outcome."""
        sizes, shares = self._patients(trial, held)
        for at, name in enumerate(self._names):
            groups, parts = [], []
            for stratum, share in shares.items():
                patients, rows = sizes[stratum][at], held[f"arms[{at}]", stratum]
                self._sheet.heading(
                    f"{with_unit(name, stratum)}: its mean, and that mean's variance"
                )
                moments = self._moments(self._of_utility(rows, patients))
                groups.append(Group(_label(stratum), share, patients - 1, moments))
                parts.append([share * rows.mean_of(outcome) for outcome in rows.outcomes])
            self.mean_outcomes[name] = list(map(xl.total, zip(*parts, strict=True)))
            yield self._arm(name, groups)

    def _of_utility(self, rows: RowCells, patients: xl.Term) -> MomentFormulas:
        """What reversing a yes/no outcome does to utility takes the place of its weight."""
        unseen = []
        for at, flipped in rows.flipped.items():
            share = xl.step(
                self._sheet, f"Share with outcome {at + 1}", rows.mean_of(rows.outcomes[at])
            )
            added = allowance(share, patients) * rows.mean_of((flipped - rows.utility) ** 2)
            unseen.append(xl.step(self._sheet, "Its allowance for unseen events", added / patients))

        def variance(_: Pair, means: list[xl.Term]) -> xl.Term:
            return xl.total([rows.variance_of(rows.utility, means[0]) / (patients - 1), *unseen])

        return MomentFormulas([rows.mean_of(rows.utility)], variance, has_independent=False)

    def of_regressions(self, trial: Trial) -> Iterator[Estimates]:
        """The intercepts and their covariances are stored, and are the same at any weights."""
        for at, name in enumerate(self._names):
            groups = []
            for stratum, share in trial.shares.items():
                fitted = trial.adjusted(at, stratum)
                self._sheet.heading(
                    f"{with_unit(name, stratum)}: adjusted means, and their variances"
                )
                freedom = self._stored("Residual degrees of freedom", fitted.errors[0].freedom)
                groups.append(
                    Group(_label(stratum), share, freedom, self._moments(_stored(fitted)))
                )
            yield self._arm(name, groups)

    def _patients(
        self, trial: Trial, held: Held
    ) -> tuple[dict[Stratum, list[xl.Term]], dict[Stratum, xl.Term]]:
        def count(arm: int, stratum: Stratum) -> xl.Operand:
            rows = held.get((f"arms[{arm}]", stratum))
            if rows and rows.states:
                return xl.SUM(rows.states.counts)
            if rows and rows.probabilities is None:
                return rows.count
            return trial.strata[arm][stratum].effective_size

        places = range(len(self._names))
        return self._sizes({key: [count(at, key) for at in places] for key in trial.shares})

    def of_margins(self, trial: PublishedTrial) -> Iterator[Estimates]:
        counts = {x: [arm.strata[x].patients for arm in trial.published] for x in trial.shares}
        sizes, shares = self._sizes(counts)
        odds_ratio = self._settings.odds_ratio
        for at, (name, arm) in enumerate(zip(self._names, trial.published, strict=True)):
            groups = []
            for stratum, share in shares.items():
                margins, both = arm.strata[stratum], None
                title = with_unit(name, stratum)
                self._sheet.heading(f"{title}: its margins")
                cells = MarginCells(
                    sizes[stratum][at],
                    self._stored("Share with the benefit", margins.shares[0]),
                    self._stored("Safety population", margins.at_risk),
                    self._stored("Share with the harm", margins.shares[1]),
                )
                if margins.with_both is not None:
                    both = self._stored("Share with both", margins.both_range[0])
                elif odds_ratio is not None:
                    label = "Share with both, at the odds ratio assumed"
                    both = self._stored(label, margins.both_at(odds_ratio))
                self._sheet.heading(f"{title}: its means, and their variances")
                moments = self._moments(cells.moments(both))
                groups.append(Group(_label(stratum), share, cells.freedom, moments))
            yield self._arm(name, groups)

    def _sizes(
        self, counts: Mapping[Stratum, Sequence[xl.Operand]]
    ) -> tuple[dict[Stratum, list[xl.Term]], dict[Stratum, xl.Term]]:
        """Return the cells of each stratum's patients by arm, and its share of them all."""
        self._sheet.heading("Numbers of patients")
        self._sheet.header(["Stratum", *self._names])
        rows = {
            stratum: xl.cells(self._sheet.row([_label(stratum), *arms], number=theme.COUNT)[0, 1:])
            for stratum, arms in counts.items()
        }
        first, last = rows[next(iter(rows))], rows[next(reversed(rows))]
        everyone = xl.SUM(xl.span(first[0, 0], last[0, -1]))
        sizes = {stratum: row.entries for stratum, row in rows.items()}
        return sizes, {stratum: xl.SUM(row) / everyone for stratum, row in rows.items()}

    def _stored(self, label: str, value: float) -> xl.Term:
        return xl.step(self._sheet, f"{label} (stored)", value, theme.GENERAL)

    def _moments(self, formulas: MomentFormulas) -> Moments:
        return Moments(self._sheet, self._criteria, formulas, self._outcomes)

    def _arm(self, name: str, groups: Sequence[Group]) -> Estimates:
        self._sheet.heading(f"{name}: its expected value")
        return Estimates.of_arm(self._sheet, self._criteria, groups, self._outcomes)


def _label(stratum: Stratum) -> str:
    return "All patients" if stratum is None else stratum


def _stored(fitted: Fitted) -> MomentFormulas:
    return MomentFormulas(fitted.means.tolist(), lambda pair, _: float(fitted.covariance[pair]))


def weighted_outcomes(analysis: Analysis) -> list[str]:
    """Name what the weights of `InputCells` apply to."""
    utility = analysis.settings.utility
    return terms.outcome_labels(analysis) if utility.is_linear else [utility.name]
