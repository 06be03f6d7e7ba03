"""The Results sheet of an effects table."""

from dataclasses import replace

from jointutility.documents import charts, theme
from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Operand
from jointutility.documents.layout import Cell, Content, NumberFormat
from jointutility.documents.templates import blocks
from jointutility.documents.templates.effects import forest
from jointutility.documents.templates.effects.entry import OUTCOMES, EffectsInputs
from jointutility.documents.templates.frame import Call
from jointutility.documents.templates.inputs import with_unit
from jointutility.functions.effects import WAYS_OF_DEPENDENCE

_WAYS = (
    "With your correlations, if any",
    "If all the outcomes are independent",
    "With the least favourable dependence",
    "With the most favourable dependence",
)


class EffectsResults:
    """`net` has a column for each arm but the comparator. The first is shown in detail."""

    def __init__(self, inputs: EffectsInputs, net: Call, outcomes: Call) -> None:
        self._frame, self._inputs, self._net, self._outcomes = inputs.frame, inputs, net, outcomes
        frame, self._comparator = inputs.frame, net.only_entry("Comparator")
        frame.workings.heading("Labels of the results")
        name = net.result[0, 1]
        title = xl.joined(name, " against ", self._comparator)
        self._title = frame.work("The comparison shown", frame.guarded(title))
        is_better = xl.joined("Probability ", name, " is better")
        chance = xl.IF(inputs.threshold.equals(0), is_better, blocks.probability_heading(inputs))
        self._probability = frame.work("Its probability", frame.guarded(chance, "Probability"))
        self._net_benefit = with_unit(xl.term("Net benefit"), inputs.units)
        self._limits = [xl.joined(blocks.interval(inputs), f", {x}") for x in ("lower", "upper")]
        blocks.share_precision(frame, net.only_entry("Mean"), net.only_entry("SD, independent"))

    def show(self) -> None:
        sheet = self._frame.results
        self._opening()
        self._dependence()
        self._findings()
        sheet.skip()
        charts.place(sheet, forest.plot(self._frame, self._net, self._outcomes), rows=31)
        sheet.new_page()
        self._every_arm()
        self._every_outcome()

    def _opening(self) -> None:
        entry = self._net.only_entry
        figures: dict[Operand, blocks.Formatted] = {
            self._net_benefit: (entry("Mean"), self._frame.utility_format)
        }
        for way in WAYS_OF_DEPENDENCE[1:]:
            subject = self._probability if way == "independent" else "The same"
            figures[xl.joined(subject, f", {way}")] = entry(f"Probability, {way}"), theme.PERCENT
        blocks.open_with(
            self._inputs,
            self._frame.guarded(xl.joined("The figures are for ", self._title, ".")),
            "Enter your table on the Effects sheet.",
            blocks.sentences(entry("Decision"), entry("Dependence")),
            figures,
            xl.joined(entry("Status"), ""),
        )

    def _dependence(self) -> None:
        frame, entry = self._frame, self._net.only_entry
        rows: list[list[Content]] = [
            [
                label,
                *(
                    frame.shown(entry(row), frame.utility_format)
                    for row in ("Mean", f"Lower, {way}", f"Upper, {way}")
                ),
                frame.shown(entry(f"Probability, {way}"), theme.PERCENT),
            ]
            for way, label in zip(WAYS_OF_DEPENDENCE, _WAYS, strict=True)
        ]
        frame.results.skip()
        first = Cell("Dependence: how the outcomes go together in the same patients", lines=3)
        header: list[Content] = [first, self._net_benefit, *self._limits, self._probability]
        frame.results.table(header, rows).named("comparison")
        frame.results.note(
            "Least and most favourable are limits that real outcomes seldom reach. At one limit, "
            "the outcomes' errors may cancel altogether."
        )

    def _findings(self) -> None:
        frame, entry = self._frame, self._net.only_entry
        required = xl.joined(100 * self._inputs.required, "%")
        rest = xl.ROUND(100 * (1 - self._inputs.required), 6)
        yes = xl.IF(
            entry("Mean") > self._inputs.threshold,
            xl.joined("Yes: the probability is always ", required, " or more."),
            xl.joined(
                "Yes, and it is unfavourable: the probability is always ", rest, "% or less."
            ),
        )
        no = xl.joined("No: the correlations decide whether it is ", required, " probable.")
        neither = xl.joined("None is reached: no dependence gives the required ", required, ".")
        survives, pair = entry("Survives"), entry("Matters most")
        answer = xl.IF(survives.reads("Yes"), yes, xl.IF(survives.reads("No"), no, neither))
        frame.results.skip()
        for name, text in (
            ("survives", xl.joined("Does the conclusion survive any dependence? ", answer)),
            ("matters_most", xl.joined("The correlation that matters most: ", pair, ".")),
        ):
            frame.results.row([frame.guarded(text)], replace(theme.TEXT, bold=True)).named(name)
        together = "If those two go together in the same patients, the result is "
        advice = xl.joined(together, entry("If they go together"), ".")
        frame.results.row([frame.guarded(xl.IF(pair.reads("none"), "", advice))], theme.TEXT)

    def _every_arm(self) -> None:
        frame, net = self._frame, self._net
        utility, probability = frame.utility_format, blocks.probability_heading(self._inputs)
        shown: list[tuple[Operand, str, NumberFormat]] = [(self._net_benefit, "Mean", utility)]
        for label, end in zip(self._limits, ("Lower", "Upper"), strict=True):
            shown.append((xl.joined(label, ", independent"), f"{end}, independent", utility))
        for way in WAYS_OF_DEPENDENCE:
            shown.append((xl.joined(probability, f", {way}"), f"Probability, {way}", theme.PERCENT))
        shown.append(("The conclusion survives any dependence", "Survives", theme.GENERAL))
        rows = [(label, net.row(row).entries, number) for label, row, number in shown]
        used = map(xl.ISNUMBER, net.row("Mean").entries)
        arms = list(zip(used, net.result[0, 1:].entries, strict=True))
        heading = frame.guarded(xl.joined("Each arm against ", self._comparator), "Each arm")
        blocks.table_across(frame, heading, arms, rows).named("each_arm")

    def _every_outcome(self) -> None:
        """Each row has its own unit, and so its own precision."""
        # Not SCALED: unused rows would be General, and Calc can crash printing them once used.
        frame, rows = self._frame, []
        frame.workings.heading("The table of outcomes")
        for at in range(1, OUTCOMES + 1):
            name, kind, mean, lower, upper, weight, weighted = self._outcomes.result[at, :].entries
            is_used, is_share = xl.ISNUMBER(weight), kind.reads("share")
            unit = xl.IF(is_share, f", per {forest.PATIENTS:,} patients", "")
            scale = xl.IF(is_share, forest.PATIENTS, 1)
            precision = frame.precision(f"outcome_{at}", scale * (xl.ABS(lower) + xl.ABS(upper)))
            entries = [
                (forest.with_weight(xl.joined(name, unit), weight), theme.GENERAL),
                *((scale * figure, precision) for figure in (mean, lower, upper)),
                (weighted, frame.utility_format),
            ]
            rows.append(
                [
                    Cell(
                        frame.guarded(xl.IF(is_used, entry, "")),
                        blocks.LISTED if column else blocks.LISTED_NAME,
                        number,
                    )
                    for column, (entry, number) in enumerate(entries)
                ]
            )
        frame.results.skip()
        first = xl.joined("Each outcome: ", self._title)
        header: list[Content] = [first, "Difference", *self._limits, "Weighted part in the net"]
        frame.results.table(header, rows).named("each_outcome")
