"""The Results sheet of the treatments template.

Arms go across the page, so that unused ones leave no gap. A list that goes down ends its page.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from jointutility.content import looks
from jointutility.content.blocks import Chart
from jointutility.content.choice import EVPI_CAVEAT
from jointutility.declarations import WAYS
from jointutility.documents import charts, theme
from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.layout import Cell, NumberFormat, Ref
from jointutility.documents.templates import blocks
from jointutility.documents.templates.blocks import (
    Column,
    Formatted,
    Row,
    sentences,
    status_in_words,
)
from jointutility.documents.templates.frame import NO_RESULT, Call
from jointutility.documents.templates.inputs import with_unit
from jointutility.documents.templates.treatments.arms import MOST_ARMS, NativeMoments, PastedArms
from jointutility.documents.templates.treatments.charts import POINTS, CurveCharts, plane

WIDTHS = 46, *[13] * MOST_ARMS

_ENDS = [f"{end}, {side}" for side in WAYS for end in ("Lower", "Upper")]
_DOUBT = "In doubt, joint"
_BEST, _EFFECT = "Best on average", "Effect of dependence"
_LINES: dict[Operand, int] = {_BEST: 4, _EFFECT: 2}
_RIGHT_HEADER = replace(theme.HEADER, align="right")
Lines = list[tuple[Term, Term]]  # of a list: whether each is in use, and its name
_CURVES_KEY = (
    ("━━  Joint", looks.GREY),
    ("╍╍  Independent", looks.GREY),
    ("●  Best on average", looks.INK),
    ("┆  Willingness to pay", looks.GREY),
)
_PLANE_KEY = (
    ("━━  Joint ellipse", looks.JOINT.colour),
    ("╍╍  Independent ellipse", looks.INDEPENDENT.colour),
    ("◆  Mean", looks.INK),
    ("━━  Frontier", looks.INK),
    ("╍╍  Willingness to pay", looks.GREY),
)


class WeightCall(NamedTuple):
    """DECISION_RESULTS at one benefit weight. Unless it is `used`, there are none."""

    weight: Term
    used: Term
    results: Call


class Results:
    def __init__(
        self, arms: PastedArms, moments: NativeMoments, weights: Sequence[WeightCall], icers: Call
    ) -> None:
        self._arms, self._moments, self._weights = arms, moments, weights
        self._frame, self._inputs, self._decision = arms.frame, arms.inputs, weights[0].results
        self._icers = icers
        self._others = [(each.used, xl.INDEX(arms.names, each.arm)) for each in arms.increments]
        frame, inputs = self._frame, self._inputs
        frame.workings.heading("Labels and precision of the results")
        self._utility = with_unit(inputs.utility, inputs.units)
        self._weight_name = inputs.worded("Willingness to pay", "Benefit weight")
        self._ratio_name = inputs.worded("ICER", "Harm per benefit")
        self._health = inputs.worded("net health benefit", "net utility ÷ benefit weight")
        self._loss_name = frame.work("Name of the loss", xl.IF(arms.has_evpi, "EVPI", "Least loss"))
        sds = arms.within(self._decision.row("Increment: SD, independent"))
        blocks.share_precision(frame, self._decision.row("Mean")[0, 0], sds)
        self._benefit_format, self._harm_format = map(self._precision, ("benefit", "harm"))
        largest = xl.MAX(arms.within(icers.column("ICER")))
        ratio = xl.IF(largest > 0, largest, inputs.w_benefit / inputs.w_harm)
        self._icer_format = frame.precision("icer", ratio)

    def _precision(self, side: str) -> NumberFormat:
        """Show increments to four figures, but never past the third figure of their SD."""
        steps = self._arms.within(self._icers.column(f"Incremental {side}"))
        sd = xl.MAX(*(getattr(each, f"sd_{side}") for each in self._moments.increments))
        return self._frame.precision(side, xl.MAX(xl.MAX(steps), -xl.MIN(steps), 10 * sd))

    def show(self, intervals: Call, curves: CurveCharts, patients: Term) -> None:
        """`patients` is the discounted population, or else text."""
        frame, sheet, inputs = self._frame, self._frame.results, self._inputs
        in_use = [xl.IF(each.used, each.weight, inputs.w_benefit) for each in self._weights]
        curves.cut([xl.IFERROR(weight / inputs.w_harm, 0) for weight in in_use])
        self._opening()
        self._pairwise()
        self._with_key(curves.acceptability(), "━━", _CURVES_KEY, rows=19)
        sheet.note(frame.guarded(curves.note))
        self._incremental_table()

        sheet.heading("The uncertainty in each increment", new_page=True)
        chart = plane(self._arms, self._moments, self._icers, in_use)
        self._with_key(chart, "●", _PLANE_KEY, rows=24)
        about = xl.joined(
            *("Ellipses hold ", 100 * inputs.level, "% of a normal distribution. "),
            "Below a dashed straight line, an arm beats the comparator.",
        )
        sheet.note(frame.guarded(xl.joined(blocks.thinning_note(self._arms.count, POINTS), about)))
        self._increments()
        self._intervals()
        self._icer_intervals(intervals)

        sheet.heading("Each arm on its own", new_page=True)
        self._outcomes()
        self._each_arm()

        sheet.heading("What more evidence is worth, and the decision at each value")
        charts.place(sheet, curves.evpi(), rows=16)
        no_evpi = "There is no EVPI, since the target is not expected utility."
        sheet.note(xl.IF(self._arms.has_evpi, EVPI_CAVEAT, no_evpi))
        self._each_weight(patients)

    def _least_loss(self, results: Call, side: str) -> Term:
        return xl.MIN(self._arms.within(results.row(f"Expected loss, {side}")))

    def _p_best(self, results: Call, side: str) -> Term:
        """Return the probability of being best, for the arm that is best on average."""
        means = self._arms.within(results.row("Mean"))
        return xl.INDEX(results.row(f"P(best), {side}"), xl.MATCH(xl.MAX(means), means, 0))

    def _opening(self) -> None:
        decision, inputs = self._decision, self._inputs
        figures: dict[Operand, Formatted] = {
            self._weight_name: (inputs.written(inputs.w_benefit), theme.GENERAL)
        }
        for side in WAYS:
            figures[f"P(best),\n{side}"] = self._p_best(decision, side), theme.PERCENT
        for side in WAYS:
            label = xl.joined(self._loss_name, ", ", side)
            figures[label] = self._least_loss(decision, side), self._frame.utility_format
        figures["Draws used"] = decision.only_entry("Draws"), theme.COUNT
        blocks.open_with(
            inputs,
            xl.joined("Target: ", self._arms.target, "."),
            "Paste your draws on the Benefits and Harms sheets, then fill in the Inputs sheet.",
            sentences(decision.only_entry("Decision"), decision.only_entry("Dependence")),
            figures,
            xl.joined(decision.only_entry("Status"), ""),
            lines=7,
        )

    def _unweighted(self, icer: Term) -> Term:
        inputs = self._inputs
        return xl.IF(
            inputs.is_weighted, xl.IF(xl.ISNUMBER(icer), icer * inputs.qaly_weight, icer), ""
        )

    def _in_health(self, means: Sequence[Term]) -> list[Term]:
        return [xl.IFERROR(mean / self._inputs.w_benefit, NO_RESULT) for mean in means]

    def _pairwise(self) -> None:
        arms, inputs, steps = self._arms, self._inputs, self._moments.increments
        sheet = self._frame.workings
        sheet.heading("Pairwise ICERs")
        found = [blocks.icer(inputs, step.benefit, step.harm) for step in steps]
        table = xl.cells(sheet.table(["ICER", "How to read it"], found))
        icers, means = table[:, 0].entries, self._of_increments("Mean, joint")
        unweighted = xl.IF(inputs.is_weighted, "ICER without the severity weight", "")
        rows: list[Row] = [
            (
                xl.joined("Incremental ", arms.gain),
                [x.benefit for x in steps],
                self._benefit_format,
            ),
            (xl.joined("Incremental ", arms.loss), [x.harm for x in steps], self._harm_format),
            (self._ratio_name, icers, self._icer_format),
            ("That ratio is the", table[:, 1].entries, theme.GENERAL),
            (xl.joined("Incremental ", self._utility), means, self._frame.utility_format),
            (xl.joined("Incremental ", self._health), self._in_health(means), self._benefit_format),
            (unweighted, list(map(self._unweighted, icers)), self._icer_format),
        ]
        self._against_comparator("Each arm", rows).named("pairwise_results")
        self._frame.results.note(
            "A dominant arm is at least as good on both outcomes, and a dominated one no better on "
            "either. Where the ratio is a saving, higher is better."
        )

    def _against_comparator(self, subject: Operand, rows: Sequence[Row]) -> Ref:
        first = xl.IFERROR(xl.joined(subject, " against ", self._arms.comparator_name), "")
        return blocks.table_across(self._frame, first, self._others, rows)

    def _incremental_table(self) -> None:
        frame, arms, icers = self._frame, self._arms, self._icers
        columns: dict[Operand, Column] = {
            heading: (icers.column(its).entries, number)
            for heading, its, number in (
                (xl.joined("Mean ", arms.gain), "Benefit", self._benefit_format),
                (xl.joined("Mean ", arms.loss), "Harm", self._harm_format),
                (xl.joined("Incremental ", arms.gain), "Incremental benefit", self._benefit_format),
                (xl.joined("Incremental ", arms.loss), "Incremental harm", self._harm_format),
                (self._ratio_name, "ICER", self._icer_format),
            )
        }
        unweighted = list(map(self._unweighted, icers.column("ICER").entries))
        # A space, since an empty heading would lose its colour.
        heading = xl.IF(self._inputs.is_weighted, "Unweighted ICER", " ")
        columns[heading] = unweighted, self._icer_format
        first = xl.joined("Fully incremental analysis, by rising ", arms.loss)
        lines, sheet = self._arm_lines(icers.column("Arm")), frame.results
        sheet.skip()
        table = replace(blocks.list_table(frame, first, lines, columns), width=len(WIDTHS))
        # A status runs on into the empty cell to its left.
        sheet.put(Ref(sheet, table.top - 1, table.width - 2), None, theme.HEADER)
        sheet.put(Ref(sheet, table.top - 1, table.width - 1), "Status", _RIGHT_HEADER, lines=3)
        for row, status in enumerate(icers.column("Status").entries):
            shown = frame.guarded(xl.IF(arms.number > row, status, ""))
            sheet.put(table[row, -1], shown, blocks.LISTED, theme.GENERAL)
        table.named("icer_results")

    def _arm_lines(self, names: Term) -> Lines:
        return [(self._arms.number > at, name) for at, name in enumerate(names.entries)]

    def _of_increments(self, label: str) -> list[Term]:
        row = self._decision.row(f"Increment: {label}")
        return [xl.INDEX(row, each.arm) for each in self._arms.increments]

    def _increments(self) -> None:
        utility, of = self._frame.utility_format, self._of_increments
        above = xl.joined(blocks.probability_heading(self._inputs), ", ")
        rows: list[Row] = [
            ("Mean", of("Mean, joint"), utility),
            *((f"SD, {way}", of(f"SD, {way}"), utility) for way in WAYS),
            *((xl.joined(above, way), of(f"Probability, {way}"), theme.PERCENT) for way in WAYS),
            (_EFFECT, list(map(status_in_words, of("Status"))), theme.GENERAL),
        ]
        subject = xl.joined("Incremental ", self._utility)
        self._against_comparator(subject, rows).named("increment_results")

    def _intervals(self) -> None:
        utility, of = self._frame.utility_format, self._of_increments
        both = xl.joined("Correlation of ", self._arms.gain, " and ", self._arms.loss)
        rows: list[Row] = [
            *((end, of(end), utility) for end in _ENDS),
            (both, [each.correlation for each in self._moments.increments], theme.CORRELATION),
            ("SD if arms were unpaired", of("SD if arms unpaired"), utility),
        ]
        subject = xl.joined(blocks.interval(self._inputs), " of incremental ", self._utility)
        self._against_comparator(subject, rows).named("interval_results")

    def _icer_intervals(self, intervals: Call) -> None:
        frame = self._frame
        steps = [(xl.IFERROR(x.differs(""), False), x) for x in intervals.column("Arm").entries]
        formats: dict[str, NumberFormat] = {"Against": theme.GENERAL}
        formats |= dict.fromkeys(["ICER", *_ENDS], self._icer_format) | {_DOUBT: theme.GENERAL}
        rows = [(x, intervals.column(x).entries, number) for x, number in formats.items()]
        first = xl.joined(blocks.interval(self._inputs), " of each ICER on the frontier")
        blocks.table_across(frame, first, steps, rows).named("icer_interval_results")
        frame.results.note(
            "The choice is in doubt at a willingness to pay if neither arm of the pair is better "
            "with that confidence."
        )

    def _outcomes(self) -> None:
        arms, inputs, moments = self._arms, self._inputs, self._moments
        tail = self._frame.work("Share below an interval", (1 - inputs.level) / 2)
        benefits, harms = zip(*(arms.columns(arm + 1) for arm in range(MOST_ARMS)), strict=True)
        rows: list[Row] = []
        for name, means, draws, weight, number in (
            (arms.gain, moments.benefits, benefits, inputs.qaly_weight, self._benefit_format),
            (arms.loss, moments.harms, harms, None, self._harm_format),
        ):
            rows.append((xl.joined("Mean ", name), means.entries, number))
            for end, share in ("lower", tail), ("upper", 1 - tail):
                limits = [xl.PERCENTILE_INC(column, share) for column in draws]
                limits = limits if weight is None else [weight * limit for limit in limits]
                rows.append(
                    (xl.joined("    ", blocks.interval(inputs), f", {end}"), limits, number)
                )
        health = self._in_health(self._decision.row("Mean").entries)
        rows.append((xl.joined("Mean ", self._health), health, self._benefit_format))
        first = xl.joined("Total ", arms.gain, " and ", arms.loss)
        table = blocks.table_across(self._frame, first, self._arm_lines(arms.names), rows)
        table.named("outcome_results")

    def _each_arm(self) -> None:
        frame, arms = self._frame, self._arms
        formats = {"Mean": frame.utility_format} | {f"P(best), {x}": theme.PERCENT for x in WAYS}
        formats |= {f"Expected loss, {way}": frame.utility_format for way in WAYS}
        rows = [(x, self._decision.row(x).entries, number) for x, number in formats.items()]
        first = with_unit(self._inputs.utility_heading, self._inputs.units)
        blocks.table_across(frame, first, self._arm_lines(arms.names), rows).named("arm_results")
        frame.results.note(
            xl.joined(
                *("Choose by the mean. Independent cuts every arm's ", arms.gain, " from its "),
                *(arms.loss, ", and keeps the arms paired."),
            )
        )
        frame.results.note(frame.guarded(xl.joined(self._decision.only_entry("Note"), "")))

    def _each_weight(self, patients: Term) -> None:
        frame, arms = self._frame, self._arms
        is_given = xl.AND(arms.has_evpi, xl.ISNUMBER(patients))
        has_population = frame.work("Has a population", is_given)
        largest = patients * self._least_loss(self._decision, "independent")
        population_format = frame.precision("population", largest)

        def column(results: Call) -> dict[Operand, Formatted]:
            figures: dict[Operand, Formatted] = {_BEST: (results.only_entry("Best"), theme.GENERAL)}
            for side in WAYS:
                p_best = self._p_best(results, side)
                figures[f"Its probability of being best, {side}"] = p_best, theme.PERCENT
            losses = {side: self._least_loss(results, side) for side in WAYS}
            for side, loss in losses.items():
                label = xl.joined(self._loss_name, " per patient, ", side)
                figures[label] = loss, frame.utility_format
            for side, loss in losses.items():
                total = xl.IF(has_population, patients * loss, NO_RESULT)
                figures[f"Population EVPI, {side}"] = total, population_format
            figures[_EFFECT] = status_in_words(results.only_entry("Status")), theme.GENERAL
            for arm, (used, name) in enumerate(self._arm_lines(arms.names)):
                label = xl.IF(used, xl.joined("Mean ", arms.inputs.utility, ", ", name), "")
                mean = xl.IF(used, results.row("Mean")[0, arm], "")
                figures[frame.guarded(label)] = mean, frame.utility_format
            return figures

        columns = [column(each.results) for each in self._weights]
        rows = [[Cell(x, blocks.LISTED_NAME, lines=_LINES.get(x, 1))] for x in columns[0]]
        header: list[Operand] = [self._weight_name]
        for each, figures in zip(self._weights, columns, strict=True):
            header.append(frame.guarded(xl.IF(each.used, arms.inputs.written(each.weight), "")))
            for row, (figure, number) in zip(rows, figures.values(), strict=True):
                shown = frame.guarded(xl.IF(each.used, figure, ""))
                row.append(Cell(shown, replace(blocks.LISTED, wrap=True), number))
        population = xl.IF(
            has_population,
            xl.joined("The population is ", xl.FIXED(patients, 0), " patients after discounting."),
            "For the population EVPI, enter the yearly patients and the years on the Inputs sheet.",
        )
        frame.results.note(frame.guarded(xl.IF(arms.has_evpi, population, "")))
        frame.results.skip()
        frame.results.table(header, rows).named("wtp_results")

    def _with_key(
        self, chart: Chart, symbol: str, others: Sequence[tuple[str, str]], rows: int
    ) -> None:
        """The key is in cells, since a legend would list the unused arms too."""
        frame, sheet = self._frame, self._frame.results
        beside = charts.place(sheet, chart, rows=rows, columns=len(WIDTHS) - 2)
        entries: list[tuple[Operand, str]] = [*others, ("", looks.INK)]
        for arm, (used, name) in enumerate(self._arm_lines(self._arms.names)):
            entry = xl.IF(used, xl.joined(f"{symbol}  ", name), "")
            entries.append((frame.guarded(entry), looks.arm_look(arm).colour))
        for row, (text, colour) in enumerate(entries, 2):
            sheet.put(beside[row, 0], text, replace(theme.TEXT, colour=colour, bold=True))
