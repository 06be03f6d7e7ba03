"""A four-cell table: yes/no benefit and harm in the same patients.

Its figures are plain formulas. The template adds the add-in's verdict and expected utility to
them, and the calculator, which needs no add-in, works the verdict out for itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from jointutility.analysis.sentences import AMONG_OBSERVED, FOR_WHOM
from jointutility.analysis.study import ONLY_ARM, Arm, Basis
from jointutility.analysis.trial import CELL_KEYS
from jointutility.content.blocks import Axis, Chart
from jointutility.documents import charts, theme
from jointutility.documents import formulas as xl
from jointutility.documents.charts import LiveAxis
from jointutility.documents.formulas import Operand, Term, models
from jointutility.documents.formulas.models import Measures, Moments, Rows
from jointutility.documents.layout import (
    Book,
    Cell,
    Content,
    Ref,
    Sheet,
    any_number,
    at_least,
    one_of,
)
from jointutility.documents.templates import blocks, synthetic, template
from jointutility.documents.templates.blocks import ShownVerdict, from_addin
from jointutility.documents.templates.data import typed
from jointutility.documents.templates.frame import NO_RESULT, Frame
from jointutility.documents.templates.inputs import OBSERVED, TARGETS, Inputs, ask, section
from jointutility.documents.templates.plain_verdict import (
    EvidenceCells,
    PlainRule,
    TailCells,
    VerdictSentences,
)
from jointutility.documents.templates.saved import YOURS, SavedTemplate
from jointutility.documents.templates.template import Template, TemplateContents
from jointutility.engine.evidence import INTERVAL, TEST
from jointutility.engine.prediction import PRIOR
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.prediction import CELL_LABELS
from jointutility.text.wording import capitalised

FLAGS = (1, 1), (1, 0), (0, 1), (0, 0)  # benefit and harm, in the order of CELL_LABELS

_SUM_ROUNDING = 1e-4
_ODDS_RATIO, _CORRELATION, _BOTH = _MEASURES = "odds ratio", "correlation", "probability of both"
_POSTERIOR_DRAWS = 2_000
NAME, CALCULATOR_NAME = "four-cell", "four-cell-calculator"
TITLE = "Four-cell table: one patient's benefit and harm"
CALCULATOR_TITLE = "Four-cell calculator: one patient's benefit and harm"


class SpreadCells(NamedTuple):
    """The four states with some probabilities, and what follows from those."""

    probabilities: Term
    correlation: Term  # text where an outcome does not vary
    variance: Term
    sd: Term
    tails: TailCells


class TableModel:
    def __init__(self, frame: Frame, inputs: Inputs, table: Sequence[Term]) -> None:
        self.frame, self.inputs, work = frame, inputs, frame.work
        frame.workings.heading("The table")
        self.total = total = work("Total", xl.SUM(*table))
        self.counted = work("The cells are counts", xl.AND(*(xl.INT(x).equals(x) for x in table)))
        self._criteria = blocks.criteria(inputs)
        self._write_states()
        frame.workings.heading("Joint")
        shares = self.column("Probability", [cell / total for cell in table])
        rows = Rows([self.benefits, self.harms], shares)
        moments = Moments(frame.workings, self._criteria, rows.moments())
        # These are exactly 1 where everyone has the outcome, as a sum of shares need not be.
        self.p_benefit = p_b = work("Probability of benefit", (table[0] + table[1]) / total)
        self.p_harm = p_h = work("Probability of harm", (table[0] + table[2]) / total)
        self.sds = work("Product of their SDs", xl.SQRT(p_b * (1 - p_b) * p_h * (1 - p_h)))
        self.both_vary = work(
            "Both outcomes vary, and count", self.sds * inputs.w_benefit * inputs.w_harm > 0
        )
        self.mean = work("Mean net utility", self._criteria.utility([p_b, p_h]))
        self.joint = self._spread(shares)

        frame.workings.heading("Independent")
        products = [(p_b if b else 1 - p_b) * (p_h if h else 1 - p_h) for b, h in FLAGS]
        self.independent = self._spread(self.column("Probability", products))
        self.ends = [
            self.with_both("At the lowest association", xl.MAX(0, p_b + p_h - 1)),
            self.with_both("At the highest association", xl.MIN(p_b, p_h)),
        ]
        frame.workings.heading("Joint and independent")
        joint = self._measures("joint", self.joint)
        independent = self._measures("independent", self.independent)
        self.comparison = blocks.plain_comparison(frame, moments, joint, independent)

    def require_a_table(self, table: Sequence[Term]) -> None:
        allowed = self.frame.work("Rounding allowed in a total of probabilities", _SUM_ROUNDING)
        sums_to_one = (xl.ABS(self.total / whole - 1) <= allowed for whole in (1, 100))
        self.frame.require(
            "The cells are counts, probabilities or percentages",
            xl.AND(xl.MIN(*table) >= 0, self.total > 0, xl.OR(self.counted, *sums_to_one)),
            "Give whole counts that are not all 0, probabilities that sum to 1, or percentages "
            "that sum to 100. None can be negative.",
        )

    def column(self, heading: str, formulas: Sequence[Operand]) -> Term:
        """Write a figure for each state."""
        rows = zip(CELL_LABELS, formulas, strict=True)
        return xl.cells(self.frame.workings.table(["State", heading], rows)[:, 1])

    def _write_states(self) -> None:
        sheet, criteria = self.frame.workings, self._criteria
        sheet.heading("The four states")
        states = sheet.table(
            ["State", "Benefit", "Harm", "Net utility", "Above", "Below"],
            [[label, *flags] for label, flags in zip(CELL_LABELS, FLAGS, strict=True)],
        )
        for row in range(states.height):
            outcomes = xl.cells(states[row, 1:3]).entries
            sheet.put(states[row, 3], criteria.utility(outcomes))
            sheet.put(states[row, 4], criteria.is_above(outcomes), number=theme.GENERAL)
            sheet.put(states[row, 5], criteria.is_below(outcomes), number=theme.GENERAL)
        self.labels, self.benefits, self.harms, self.utilities, above, below = (
            xl.cells(states[:, at]) for at in range(states.width)
        )
        self.sides = TailCells(above, below)

    def with_both(self, title: str, p_both: Term) -> SpreadCells:
        """Write the table with the same margins and this probability of both outcomes."""
        self.frame.workings.heading(title)
        both, p_b, p_h = self.frame.work("Probability of both", p_both), self.p_benefit, self.p_harm
        cells = both, p_b - both, p_h - both, 1 - p_b - p_h + both
        return self._spread(self.column("Probability", [xl.MAX(0, cell) for cell in cells]))

    def _spread(self, p: Term) -> SpreadCells:
        work, rows = self.frame.work, Rows([self.benefits, self.harms], p)
        covariance = p[0, 0] - self.p_benefit * self.p_harm
        correlation = work("Correlation", xl.IF(self.sds > 0, covariance / self.sds, "none"))
        variance = work("Variance", rows.variance_of(self.utilities, self.mean))
        above = work("Probability above the threshold", rows.mean_of(self.sides.above))
        below = work("Probability below it", rows.mean_of(self.sides.below))
        return SpreadCells(
            p, correlation, variance, work("SD", xl.SQRT(variance)), TailCells(above, below)
        )

    def _measures(self, name: str, spread: SpreadCells) -> Measures:
        rows = Rows([self.benefits, self.harms], spread.probabilities)
        cumulative = self.column(f"Cumulative, {name}", rows.cumulative(self.utilities))
        return models.interval_of_states(self._criteria, self.utilities, cumulative) | {
            "variance": spread.variance,
            "sd": spread.sd,
            "probability": spread.tails.above,
            "correlation": spread.correlation,
        }


def tipping_correlation(model: TableModel, rule: PlainRule) -> Term:
    """With the margins fixed, a probability is a straight line in the correlation."""
    work, required = model.frame.work, model.inputs.required
    model.frame.workings.heading("The tipping correlation")
    lowest, highest = (end.correlation for end in model.ends)
    first, last = (
        work(f"Probability of the likelier side at the {name}", rule.likelier(end.tails))
        for name, end in zip(("lowest", "highest"), model.ends, strict=True)
    )
    crossing = lowest + (highest - lowest) * (required - first) / (last - first)
    crosses = xl.AND(model.both_vary, rule.meets(first).differs(rule.meets(last)))
    return work("Tipping correlation", xl.IF(crosses, crossing, "none"), "tipping_correlation")


def plain_verdict(model: TableModel, rule: PlainRule, tipping: Term) -> ShownVerdict:
    frame, counted = model.frame, model.counted
    frame.workings.heading("Evidence of dependence")
    correlation = frame.work("Correlation, or 0", xl.N(model.joint.correlation))
    stated, sampled = rule.stated_evidence(correlation), _sampled(model, rule, correlation)
    evidence = EvidenceCells(
        *(xl.IF(counted, *either) for either in zip(sampled, stated, strict=True))
    )
    status = rule.status(model.both_vary, evidence, [end.tails for end in model.ends])
    wording = VerdictSentences(frame, model.inputs, rule)
    bases = Basis.PATIENTS, Basis.PROBABILITIES
    unknown = xl.IF(counted, *(basis.words.why_not_known for basis in bases))
    whom = xl.IF(counted, *map(capitalised, (AMONG_OBSERVED, FOR_WHOM["patient"])))
    decision = wording.decision(model.mean, whom)
    headline = xl.joined(decision, " ", wording.dependence(status, evidence, unknown))
    caution = xl.joined(
        "Seeing no dependence is not evidence of independence. ", wording.tipping(tipping)
    )
    shows_some = xl.OR(evidence.dependence, rule.sd_misstated)
    return ShownVerdict(status, headline, xl.IF(shows_some, "", caution))


def _sampled(model: TableModel, rule: PlainRule, correlation: Term) -> EvidenceCells:
    """This is `engine.evidence.Evidence` for four states, whose ranks are their values."""
    work, n = model.frame.work, model.total
    test = work("Standard errors in a test at the 1% level", TEST)
    interval = work("Standard errors in a 95% interval", INTERVAL)
    cubes = (1 - 2 * model.p_benefit) * (1 - 2 * model.p_harm) / model.sds
    skewness = work(
        "Skewness of the correlation under independence",
        xl.IF(model.sds > 0, xl.MAX(0, xl.IF(correlation < 0, -1, 1) * cubes / xl.SQRT(n)), 0),
    )
    root = xl.SQRT(xl.MAX(0, n - 1))
    correlated = work(
        "The counts show a correlation",
        xl.ABS(correlation) * root > test + skewness * (test**2 - 1) / 6,
    )
    gap_shown = work(
        "The counts show a gap in the probability", (rule.gap - 0.5 / n) * root > test * model.sds
    )

    def could_be_required(name: str, tails: TailCells) -> Term:
        p = work(
            f"{name} probability to reach", xl.MAX(model.inputs.required, rule.unlikelier(tails))
        )
        within = xl.ABS(rule.likelier(tails) - p) <= interval * xl.SQRT(p * (1 - p) / n)
        return work("That is in Wilson's interval", within)

    borderline = xl.OR(
        could_be_required("Joint", model.joint.tails),
        could_be_required("Independent", model.independent.tails),
    )
    return EvidenceCells(xl.OR(correlated, gap_shown), gap_shown, borderline)


class OtherAssociations:
    """The same margins, at the ends of what they allow and at an association that is supposed."""

    def __init__(self, model: TableModel) -> None:
        self._model, frame = model, model.frame
        section(frame, "What if the association were different, with the same margins?")
        self._value = ask(frame, "Association", 2, "association", "as measured", any_number())
        self._measure = ask(
            frame, "Measure", _ODDS_RATIO, "measure", "choose from the list", one_of(_MEASURES)
        )
        frame.workings.heading("The association that is supposed")
        p_b, p_h, value = model.p_benefit, model.p_harm, self._value
        from_odds_ratio = models.both_at_odds_ratio(frame.workings, p_b, p_h, value)
        candidates = {
            _ODDS_RATIO: xl.IF(value >= 0, from_odds_ratio, -1),
            _CORRELATION: p_b * p_h + value * model.sds,
            _BOTH: value,
        }
        table = xl.cells(frame.workings.table(["Measure", "P(both)"], candidates.items()))
        both = frame.work("P(both)", xl.INDEX(table[:, 1], xl.MATCH(self._measure, table[:, 0], 0)))
        lowest, highest = (end.probabilities[0, 0] for end in model.ends)
        within = xl.ROUND(xl.MEDIAN(lowest, both, highest) - both, 12).equals(0)
        self._attainable = frame.work(
            "The margins can attain it", xl.IFERROR(xl.AND(xl.ISNUMBER(value), within), False)
        )
        self._supposed = model.with_both("At that association", xl.IF(self._attainable, both, 0))

    def show(self) -> None:
        model, frame = self._model, self._model.frame

        def figures(spread: SpreadCells) -> list[Term]:
            return [spread.probabilities[0, 0], spread.correlation, spread.sd, spread.tails.above]

        supposed = [xl.IF(self._attainable, x, NO_RESULT) for x in figures(self._supposed)]
        rows: list[tuple[Operand, list[Term]]] = [
            ("The lowest association", figures(model.ends[0])),
            ("Independent", figures(model.independent)),
            ("The highest association", figures(model.ends[1])),
            ("Joint, as given", figures(model.joint)),
            (xl.joined("If the ", self._measure, " were ", self._value), supposed),
        ]
        above = blocks.probability_heading(model.inputs)
        formats = theme.PERCENT, theme.CORRELATION, frame.utility_format, theme.PERCENT
        frame.results.skip()
        frame.results.table(
            ["Other tables with the same margins", "P(both)", "Correlation", "SD", above],
            [[label, *map(frame.shown, values, formats)] for label, values in rows],
        ).named("associations")
        advice = xl.IF(
            self._attainable, "", "That association is not attainable with these margins. "
        )
        frame.results.note(
            frame.guarded(xl.joined(advice, "Set the last row on the Inputs sheet."))
        )


class FuturePatient:
    """A future patient's table is the mean of the counts' Dirichlet posterior."""

    def __init__(self, model: TableModel, table: list[Term]) -> None:
        self._model, frame = model, model.frame
        section(frame, "Future patients, from the posterior of the counts")
        self.prior = ask(frame, "Prior count in each cell", PRIOR, "prior", "patients", at_least(0))
        frame.require(
            "The prior count is a number of 0 or more",
            xl.AND(xl.ISNUMBER(self.prior), self.prior >= 0),
            f"Enter a prior count of 0 or more on the Inputs sheet. The usual one is {PRIOR}.",
        )
        frame.workings.heading("A future patient: the same workings, with the prior")
        with_prior = model.column("Count with the prior", [cell + self.prior for cell in table])
        self._predicted = TableModel(frame, model.inputs, with_prior.entries).comparison

    def show(self) -> None:
        frame, inputs, counted = self._model.frame, self._model.inputs, self._model.counted
        heading = xl.joined(inputs.utility_heading, " of a future patient, predicted from counts")
        rows: list[blocks.Row] = [
            (ours, [xl.IF(counted, x, NO_RESULT) for x in self._predicted.row(its).entries], number)
            for its, ours, number in blocks.measures(inputs)
        ]
        blocks.table(frame, [heading, *blocks.SIDES], rows).named("prediction")
        note = xl.IF(
            counted,
            "A future patient may have outcomes not seen here, so each cell gains the prior count.",
            "Probabilities are taken as known, so the table above is already a future patient's.",
        )
        frame.results.note(frame.guarded(note))


class Posterior:
    """Expected utility, from the add-in's draws of the counts' posterior."""

    def __init__(self, model: TableModel, table: list[Term], prior: Term) -> None:
        self._model, frame, inputs = model, model.frame, model.inputs
        seed = ask(frame, "Seed of the posterior draws", 1, "seed", "whole number", any_number())
        sheet = frame.sheet("Posterior", (24, 24, 24), "Posterior draws")
        call = partial(frame.call, when=model.counted)
        drawn: list[Operand] = [*table, _POSTERIOR_DRAWS, seed, prior]
        draws = call("FOUR_CELL_POSTERIOR", *drawn, height=_POSTERIOR_DRAWS + 1, sheet=sheet).result
        settings = inputs.w_benefit, inputs.w_harm, inputs.threshold, inputs.level
        self._expected = call("JOINT_UTILITY_COMPARE", draws[:, 0], draws[:, 1], *settings)

    def show(self) -> None:
        frame, inputs = self._model.frame, self._model.inputs
        heading = xl.joined("Expected ", inputs.utility, ": the mean over all such patients")
        blocks.both_ways_table(inputs, heading, self._expected).named("expected_utility")
        note = xl.IF(
            self._model.counted,
            f"Expected utility varies only with the unknown probabilities: {_POSTERIOR_DRAWS:,} "
            "Dirichlet draws, so its mean reflects the prior.",
            "Expected utility needs counts: probabilities do not say how much evidence there is.",
        )
        frame.results.note(frame.guarded(note))


def build(given: TemplateContents | None, *, with_addin: bool = True) -> Book:
    frame = Frame(TITLE if with_addin else CALCULATOR_TITLE, blocks.WIDTHS)
    frame.add_back_sheets((50, 16, 16))
    example_in_use, table = _ask_table(frame, given)
    inputs = Inputs(frame, synthetic.FOUR_CELL, given, example_in_use)
    arm = inputs.ask_arm_name()
    model = TableModel(frame, inputs, table)
    model.require_a_table(table)
    sds = model.comparison.row("SD")[0, :2]
    rule = PlainRule(frame, inputs, model.joint.tails, model.independent.tails, sds)
    tipping = tipping_correlation(model, rule)
    others, patient, posterior = OtherAssociations(model), FuturePatient(model, table), None
    if with_addin:
        _cross_check(model, table)
        verdict = _addins_verdict(model, table)
        posterior = Posterior(model, table, patient.prior)
        frame.require_calls()
    else:
        verdict = plain_verdict(model, rule, tipping)
    inputs.sign(NAME if with_addin else CALCULATOR_NAME)
    frame.conclude()

    figures = blocks.probabilities(inputs, model.comparison) | {
        "Required": (inputs.required, theme.PERCENT),
        "Patients": (xl.IF(model.counted, model.total, "not given"), theme.COUNT),
    }
    observed = xl.IFERROR(model.counted, True)
    target = xl.IF(observed, OBSERVED, TARGETS["patient"])
    described = blocks.describe(xl.IF(arm.equals(""), "", xl.joined(arm, ".")), target)
    instruction = "Enter your table and weights on the Inputs sheet."
    blocks.open_with(inputs, described, instruction, verdict.headline, figures, verdict.status)
    whose = xl.IF(observed, " of the patients observed", " of a patient")
    blocks.side_by_side(frame, inputs, model.comparison, whose)
    patient.show()
    frame.results.skip()
    charts.place(frame.results, _state_chart(model), _association_chart(model, rule), rows=18)
    frame.results.note(
        "Independent multiplies the two margins. Difference is joint minus independent."
    )
    blocks.details(frame, verdict.details)
    frame.results.new_page()
    others.show()
    _show_states(model)
    blocks.variance_split(frame, model.comparison)
    if posterior:
        posterior.show()
    return frame.book


def _ask_table(frame: Frame, given: TemplateContents | None) -> tuple[Term, list[Term]]:
    counts = given.study.arms[0].cells if given else [None] * 4
    yours = _two_by_two(frame.inputs, "Your table: counts of patients, or probabilities", counts)
    its = _two_by_two(frame.example, "Counts of patients", synthetic.FOUR_CELL_COUNTS)
    entries = {
        name: (xl.cells(mine.named(YOURS + name)), example)
        for name, mine, example in zip(CELL_KEYS, yours, its, strict=True)
    }
    return typed(frame, entries)


def _two_by_two(sheet: Sheet, heading: str, values: Sequence[float | None]) -> list[Ref]:
    """Return the four cells, in the order of the worksheet functions."""
    style = replace(theme.INPUT, align="right") if sheet.name == "Inputs" else theme.BODY
    shown = [Cell(value, style, theme.GENERAL) for value in values]
    sheet.heading(heading)
    body = sheet.table(
        ["Outcomes", "Harm", "No harm"], [["Benefit", *shown[:2]], ["No benefit", *shown[2:]]]
    )[:, 1:]
    sheet.validate(body, at_least(0))
    return [body[row, column] for row in (0, 1) for column in (0, 1)]


def _cross_check(model: TableModel, table: list[Term]) -> None:
    frame, inputs = model.frame, model.inputs
    settings = inputs.w_benefit, inputs.w_harm, inputs.threshold, inputs.level
    comparison = frame.call("FOUR_CELL_COMPARE", *table, *settings)
    size = frame.work("Scale of rounding in a utility", inputs.w_benefit + inputs.w_harm)
    for measure, scale in ("Mean", size), ("Variance", size**2), ("Probability", xl.term(1)):
        for side in blocks.SIDES[:2]:
            ours, native = (each.entry(measure, side) for each in (comparison, model.comparison))
            frame.cross_check(f"{measure}, {side.lower()}", ours, native, scale)


def _addins_verdict(model: TableModel, table: list[Term]) -> ShownVerdict:
    inputs = model.inputs
    utility = model.benefits, model.harms, inputs.w_benefit, inputs.w_harm
    arguments = *utility, inputs.required, inputs.threshold, model.column("As given", table)
    name, wording = "JOINT_UTILITY_VERDICT_TABLE", inputs.wording_argument()
    return from_addin(model.frame.call(name, *arguments, target="patient", wording=wording))


def _show_states(model: TableModel) -> None:
    frame = model.frame
    rows: list[list[Content]] = []
    for at, label in enumerate(CELL_LABELS):
        joint, independent = (x.probabilities[at, 0] for x in (model.joint, model.independent))
        shares = (frame.shown(p, theme.PERCENT) for p in (joint, independent, joint - independent))
        rows.append([label, frame.shown(model.utilities[at, 0], frame.utility_format), *shares])
    frame.results.skip()
    header = "Probability of each state", "Net utility", *blocks.SIDES
    frame.results.table(header, rows).named("states")


def _state_chart(model: TableModel) -> Chart:
    joint, independent = (x.probabilities.entries for x in (model.joint, model.independent))
    data = model.frame.plotted("The four states", {"Joint": joint, "Independent": independent})
    return Chart(
        "bar",
        "The four states",
        Axis("State"),
        LiveAxis("Probability", lowest=0, number=theme.WHOLE_PERCENT),
        "The probability of each of the four states, joint and independent.",
        blocks.both_ways(model.labels.place, data[:, 0], data[:, 1]),
    )


def _association_chart(model: TableModel, rule: PlainRule) -> Chart:
    def points(*spreads: SpreadCells) -> list[tuple[Term, Term]]:
        return [(xl.N(each.correlation), rule.likelier(each.tails)) for each in spreads]

    marks = points(model.joint, model.independent)
    return blocks.against_correlation(model.frame, model.inputs, points(*model.ends), marks)


def select(contents: TemplateContents, wanted: str | None) -> TemplateContents:
    template.refuse("summaries in place of patients", not contents.study.arms)
    arm = template.only_arm(contents.study, wanted)
    if not arm.is_yes_no:
        raise InputError(
            "A four-cell table needs outcomes that are 1 or 0. For others, use paired-draws."
        )
    return template.with_study(contents, arms=(arm,))


def read(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    given = [kinds.number("", 0).decode(saved.data(name)) for name in CELL_KEYS]
    arm = Arm.of_cells(saved.answer("arm_name") or ONLY_ARM, np.array(given))
    basis = Basis.PATIENTS if arm.count else Basis.PROBABILITIES
    contents = template.with_study(contents, basis=basis, arms=(arm,))
    if arm.count:
        contents = _with_prediction(saved, contents)
    return template.with_settings(contents, target="patient", are_increments=False)


def _with_prediction(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    """Counts describe the patients observed, so a report sets a future patient beside them."""
    prior = saved.number("prior", kinds.number("", 0)) if saved.text("prior") else PRIOR
    if prior != PRIOR:
        warning = (
            f"The prediction here adds {PRIOR} to each count. The template adds {prior:g}, so its "
            "prediction differs."
        )
        contents = template.with_study(contents, warnings=(warning,))
    return template.with_settings(contents, predict=(1,))


TEMPLATE = Template(NAME, TITLE, build, select, read)
CALCULATOR = Template(
    CALCULATOR_NAME,
    CALCULATOR_TITLE,
    partial(build, with_addin=False),
    select,
    read,
    needs_addin=False,
)
