"""The sheet Workings: for each arm and increment, its moments and then its measures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from jointutility.analysis.results import FormulaResult, Result
from jointutility.analysis.run import Analysis
from jointutility.analysis.trial import PublishedTrial, Trial
from jointutility.content import terms
from jointutility.declarations import WAYS, columns
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import models
from jointutility.documents.formulas.estimates import (
    MEASURES,
    EstimateCells,
    Estimates,
)
from jointutility.documents.formulas.models import Moments, NormalUtility
from jointutility.documents.layout import Sheet
from jointutility.documents.reports.spreadsheet.inputs import (
    LONGEST_FORMULA,
    STALE,
    Guards,
    InputCells,
)
from jointutility.documents.reports.spreadsheet.rows import Held, RowCells, moments_of
from jointutility.documents.reports.spreadsheet.trials import TrialWorkings, weighted_outcomes
from jointutility.engine.conventions import Summary
from jointutility.engine.distributions import Joint

Formulas = dict[str, xl.Term]  # cells of Workings, by the JSON path of their figure

_MEASURES = {name: MEASURES[name] for name in columns(Summary)}


def mean_formulas(
    analysis: Analysis, inputs: InputCells, path: str, means: Sequence[xl.Term]
) -> Formulas:
    """The workings are in QALYs as they were read, and the results have the severity weight."""
    benefits = len(analysis.study.benefit_names)
    sides = {"benefit": list(map(inputs.with_severity, means[:benefits])), "harm": means[benefits:]}
    return {f"{path}.{x}_means[{at}]": mean for x in sides for at, mean in enumerate(sides[x])}


def outcome_formulas(
    analysis: Analysis,
    inputs: InputCells,
    result: Result,
    means: Sequence[xl.Term],
    weighted: Sequence[xl.Term],
) -> Formulas:
    """Offer a result's mean outcomes, and the part of each in its mean utility."""
    found = mean_formulas(analysis, inputs, terms.path_of(analysis, result), means)
    if result in analysis.deciding:
        outcomes = f"effects[{analysis.deciding.index(result)}].outcomes"
        for at, (mean, part) in enumerate(zip(list(found.values()), weighted, strict=True)):
            found[f"{outcomes}[{at}].mean"], found[f"{outcomes}[{at}].contribution"] = mean, part
    return found


def write_workings(
    sheet: Sheet, analysis: Analysis, inputs: InputCells, held: Held, guards: Guards
) -> Formulas:
    workings, design = _Workings(sheet, analysis, inputs, guards), analysis.design
    for result in (*analysis.arms, *analysis.increments):
        rows = held.get((terms.path_of(analysis, result), None))
        if isinstance(result.model, Joint):
            workings.write_rows(result, result.model, rows)
        elif isinstance(result, FormulaResult):
            workings.write_formula(result, rows)
    trial = TrialWorkings(sheet, analysis, inputs)
    if inputs.stated:
        workings.write_normal(analysis.arms[0], inputs.stated)
    elif isinstance(design, PublishedTrial):
        workings.write_trial(trial.of_margins(design))
    elif isinstance(design, Trial) and design.has_estimates:
        if analysis.study.covariates:
            workings.write_trial(trial.of_regressions(design))
            workings.write_unadjusted(trial.of_patients(design, held))
        elif inputs.formula is None:
            workings.write_trial(trial.of_patients(design, held))
        elif held:
            workings.write_trial(trial.of_utilities(design, held))
            workings.write_trial_plug_ins(trial.mean_outcomes)
    return workings.formulas


@dataclass
class _Workings:
    sheet: Sheet
    analysis: Analysis
    inputs: InputCells
    guards: Guards
    formulas: Formulas = field(default_factory=dict)

    def write_rows(self, result: Result, joint: Joint, rows: RowCells | None) -> None:
        """Without the rows, there are formulas only for what follows from their moments."""
        self.sheet.heading(result.title)
        labels = terms.outcome_labels(self.analysis)
        moments = Moments(self.sheet, self.inputs, moments_of(joint, rows), labels)
        self._offer_means(result, moments)
        put = self._table_of_measures(result)
        for side, variance in moments.variances.items():
            mean = put(side, "mean", moments.mean)
            if rows and side == "joint":  # which keeps its digits where the parts would cancel
                variance = rows.variance_of(rows.utility, mean)
            put(side, "sd", xl.SQRT(put(side, "variance", variance)))
        if rows:
            for end, limit in rows.interval(self.inputs).items():
                put("joint", end, limit)
            above = rows.mean_of(self.inputs.is_above(rows.outcomes, rows.sizes))
            crossed = rows.independent_probability(self.inputs, put("joint", "probability", above))
            if crossed is not None:
                if rows.sorted_copy:  # which is stored, and so holds only for the data as analysed
                    crossed = xl.IF(self.guards.data_unchanged, crossed, STALE)
                put("independent", "probability", crossed)

    def write_formula(self, result: FormulaResult, rows: RowCells | None) -> None:
        """Nothing but the plug-in value follows from moments, and independence needs all pairs."""
        self.sheet.heading(result.title)
        self._write_plug_in(result, moments_of(result.rows, rows).means)
        if rows is None:
            return
        error = float(result.model.tolerance.max())
        rounding = xl.step(self.sheet, "Largest rounding error (stored)", error, theme.SCIENTIFIC)
        put = self._table_of_measures(result)
        mean = put("joint", "mean", rows.mean_of(rows.utility))
        put("joint", "sd", xl.SQRT(put("joint", "variance", rows.variance_of(rows.utility, mean))))
        for end, limit in rows.interval(self.inputs).items():
            put("joint", end, limit)
        is_above = rows.utility - rounding > self.inputs.threshold_plus_rounding
        put("joint", "probability", rows.mean_of(xl.one_if(is_above)))

    def write_trial_plug_ins(self, mean_outcomes: Mapping[str, Sequence[xl.Term]]) -> None:
        for result in (*self.analysis.arms, *self.analysis.increments):
            if result.is_estimate:
                self.sheet.heading(f"{result.title}: the plug-in value")
                self._write_plug_in(result, () if result.comparator else mean_outcomes[result.name])

    def _write_plug_in(self, result: Result, means: Sequence[xl.Term | float]) -> None:
        """An increment's is the difference of its arms', and not the formula at a difference."""
        analysis, path = self.analysis, terms.path_of(self.analysis, result)
        if result in analysis.increments:
            arms = map(analysis.study.arm_names.index, (result.name, str(result.comparator)))
            new, comparator = (self.formulas[f"arms[{at}].plug_in"] for at in arms)
            value = new - comparator
        else:
            kept = "" if isinstance(means[0], xl.Term) else " (stored)"
            labels = [f"Mean of {label}{kept}" for label in terms.outcome_labels(analysis)]
            cells = [xl.step(self.sheet, *each) for each in zip(labels, means, strict=True)]
            self.formulas |= mean_formulas(analysis, self.inputs, path, cells)
            value = self.inputs.utility(cells)
        label = "Plug-in: the utility of the means"
        self.formulas[f"{path}.plug_in"] = xl.step(self.sheet, label, xl.IFERROR(value, "–"))

    def write_normal(self, result: Result, stated: models.StatedCells) -> None:
        self.sheet.heading(result.title)
        normal = NormalUtility(self.sheet, self.inputs, stated)
        self.formulas |= {f"moments.{name}": cell for name, cell in stated._asdict().items()}
        self._offer_means(result, normal.moments)
        put = self._table_of_measures(result)
        for side, correlation in ("joint", stated.correlation), ("independent", xl.term(0)):
            put(side, "mean", normal.mean)
            sd = put(side, "sd", xl.SQRT(put(side, "variance", normal.variance(correlation))))
            for measure, formula in normal.measures(sd).items():
                put(side, measure, formula)

    def write_trial(self, arms: Iterable[Estimates]) -> None:
        """Write each arm's expected utility, and then the treatment effects."""
        by_name = {}
        for at, (arm, estimates) in enumerate(zip(self.analysis.arms, arms, strict=True)):
            by_name[arm.name] = estimates
            if not arm.is_estimate:  # it describes one patient
                self._write_estimates(f"expected[{at}]", estimates)
            else:
                self._offer_means(arm, self._write_estimates(f"arms[{at}]", estimates))
        for at, effect in enumerate(self.analysis.increments):
            self.sheet.heading(f"{effect.title}: the treatment effect")
            difference = by_name[effect.name].minus(by_name[str(effect.comparator)])
            self._offer_means(effect, self._write_estimates(f"increments[{at}]", difference))

    def write_unadjusted(self, arms: Iterable[Estimates]) -> None:
        self.sheet.heading("From here on, the patients without the adjustment")
        by_name = dict(zip(self.analysis.study.arm_names, arms, strict=True))
        for at, result in enumerate(self.analysis.deciding):
            self.sheet.heading(f"{result.title}: unadjusted")
            estimates, path = by_name[result.name], f"unadjusted[{at}]"
            if result.comparator:
                estimates = estimates.minus(by_name[result.comparator])
            means = self._write_estimates(path, estimates).means
            self.formulas |= mean_formulas(self.analysis, self.inputs, path, means)

    def _write_estimates(self, path: str, estimates: Estimates) -> EstimateCells:
        cells = estimates.write(self.sheet, self.inputs, weighted_outcomes(self.analysis))
        for side, measures in cells.measures.items():
            self.formulas |= {f"{path}.{side}.{name}": cell for name, cell in measures.items()}
        return cells

    def _offer_means(self, result: Result, cells: Moments | EstimateCells) -> None:
        if self.inputs.formula is None:
            means = cells.means, cells.weighted_means
            self.formulas |= outcome_formulas(self.analysis, self.inputs, result, *means)

    def _table_of_measures(self, result: Result) -> Callable[[str, str, xl.Term], xl.Term]:
        """Write an empty table, and return a function that fills one cell and offers it."""
        path = terms.path_of(self.analysis, result)
        self.sheet.skip()
        empty = [[label, None, None] for label in _MEASURES.values()]
        body = self.sheet.table(["Measure", "Joint", "Independent"], empty)

        def put(side: str, measure: str, formula: xl.Term) -> xl.Term:
            at = body[list(_MEASURES).index(measure), 1 + WAYS.index(side)]
            if len(str(formula)) <= LONGEST_FORMULA:  # or else its figure is stored
                number = theme.PROBABILITY if measure == "probability" else theme.SCALED
                formula = xl.cells(self.sheet.put(at, formula, number=number))
                self.formulas[f"{path}.{side}.{measure}"] = formula
            return formula

        return put
