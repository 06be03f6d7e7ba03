"""The prediction template's Results sheet, which has a column for each of three questions."""

from collections.abc import Sequence
from dataclasses import replace

from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart, Series
from jointutility.documents import charts, theme
from jointutility.documents import formulas as xl
from jointutility.documents.charts import follow
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.layout import Cell, Content, NumberFormat, Ref
from jointutility.documents.templates import blocks
from jointutility.documents.templates.frame import NO_RESULT, Call
from jointutility.documents.templates.inputs import Compared, Inputs, with_unit
from jointutility.engine.predictive import SIMULATIONS, Dependence
from jointutility.functions.future import QUESTIONS

WIDTHS = 60, 22, 22, 22

_ASKS = (
    "How good is the treatment on average? Choose by this.",
    "What would a future trial or clinic of this size see?",
    "What may happen to the next person treated?",
)
_LOOKS = dict(zip(Dependence, (looks.JOINT, looks.CONDITIONAL, looks.INDEPENDENT), strict=True))
_NAME_ABOVE, _SPACING = 0.33, 0.19  # as shares of a question's row in the chart
_LEAST_CHANGE = 0.01  # in an SD, that is worth tracing to its source
_SIGNED_PERCENT = "+0%;-0%;0%"
_SEPARATE = (
    "A difference is between separate patients on the two arms, so it does not say how many would "
    "gain by switching."
)


class PredictionResults:
    def __init__(self, inputs: Inputs, call: Call, compared: Compared, group: Term) -> None:
        self._inputs, self._frame, self._call = inputs, inputs.frame, call
        self._compared, frame = compared, inputs.frame
        frame.workings.heading("The three questions")
        self._size = xl.IFERROR(xl.FIXED(group, 0), "the")
        names = (
            xl.joined("Expected ", inputs.utility),
            xl.joined("The mean of ", self._size, " patients"),
            xl.term("One patient"),
        )
        self._names = [frame.work(*each) for each in zip(QUESTIONS, names, strict=True)]
        # The spreads may differ a hundredfold, so each column has its own precision.
        self._formats = self._precisions("sd", [10 * sd for sd in self._figures("SD")])

    def _figures(self, measure: str, way: Dependence = Dependence.JOINT) -> list[Term]:
        return [self._call.entry(f"{question}: {measure}", way.label) for question in QUESTIONS]

    def _precisions(self, name: str, sizes: Sequence[Term]) -> list[NumberFormat]:
        keys = "expected", "group", "patient"
        return [self._frame.precision(f"{x}_{name}", y) for x, y in zip(keys, sizes, strict=True)]

    def _row(
        self, label: Operand, figures: Sequence[Term], formats: Sequence[NumberFormat]
    ) -> list[Content]:
        return [label, *map(self._frame.shown, figures, formats)]

    def show(self, assumed: Term, valued: Term) -> None:
        """`assumed` describes a patient's outcomes, and `valued` any utility of having both."""
        inputs, frame, sheet = self._inputs, self._frame, self._frame.results
        above = xl.IFERROR(xl.joined("probability above ", inputs.threshold), "probability")
        figures: dict[Operand, blocks.Formatted] = {
            xl.joined(f"{question}: ", above): (probability, theme.PERCENT)
            for question, probability in zip(QUESTIONS, self._figures("Probability"), strict=True)
        }
        used = xl.joined("Draws used: ", xl.FIXED(self._call.entry("Draws", "Joint"), 0), ".")
        described = blocks.sentences(self._compared.described, frame.guarded(used))
        instruction = "Paste your draws on the Draws sheet, then fill in the Inputs sheet."
        inputs.formula_in_words = blocks.sentences(inputs.formula_in_words, frame.guarded(valued))
        blocks.open_with(inputs, described, instruction, self._headline(), figures)
        sheet.row([frame.guarded(assumed)], theme.TEXT)[0, 0].named("assumed")
        self._side_by_side(Dependence.JOINT)
        separate = xl.IF(self._compared.are_increments, _SEPARATE, "")
        sheet.note(blocks.sentences(separate, "A tie is not counted as above."))
        charts.place(sheet, self._chart(), rows=19)
        self._where_dependence_lies()
        sheet.heading("The same results with less dependence", new_page=True)
        self._side_by_side(Dependence.CONDITIONAL)
        self._side_by_side(Dependence.INDEPENDENT)
        sheet.note(
            "Patients' means and variances are exact, as is all else for one yes/no patient."
        )
        sheet.note(
            f"Other intervals and probabilities of patients come from {SIMULATIONS:,} simulations "
            "with a fixed seed, so a probability is within 0.005."
        )

    def _headline(self) -> Term:
        inputs, compared = self._inputs, self._compared
        expected, group, patient = self._figures("Probability")
        apart, _, _ = self._figures("Probability", Dependence.INDEPENDENT)
        margin = xl.IF(inputs.threshold.equals(0), "", xl.joined(" by over ", inputs.threshold))
        beats = xl.joined(compared.new, " beats ", compared.comparator, margin, " in expected ")
        event = xl.IF(
            compared.are_increments,
            xl.joined(beats, inputs.utility),
            xl.joined("expected ", inputs.utility, " is above ", inputs.threshold),
        )
        is_met = expected >= inputs.required
        decision = xl.joined(
            *("The probability that ", event, " is ", _percent(expected), ", which "),
            *(xl.IF(is_met, "meets", "is short of"), " the required ", 100 * inputs.required, "%."),
        )
        turned = xl.joined(
            *("Ignoring dependence would make it ", _percent(apart), ", which "),
            xl.IF(is_met, "falls short.", "meets that."),
        )
        dependence = xl.IF(is_met.equals(apart >= inputs.required), "", turned)
        future = xl.joined(
            *("For the mean of ", self._size, " future patients"),
            *(xl.IF(compared.are_increments, " on each arm", ""), ", the probability is "),
            *(_percent(group), ". For one, it is ", _percent(patient), "."),
        )
        said = {"The decision": decision, "Dependence": dependence, "Future patients": future}
        return blocks.sentences(*(self._frame.work(*each) for each in said.items()))

    def _side_by_side(self, way: Dependence) -> None:
        inputs, sheet = self._inputs, self._frame.results
        heading = xl.joined(
            with_unit(inputs.utility_heading, inputs.units), ": ", way.label.lower()
        )
        sheet.skip()
        sheet.header(
            [
                heading,
                *(Cell(x, replace(theme.HEADER, align="right"), lines=2) for x in self._names),
            ]
        )
        if way is Dependence.JOINT:
            style = replace(theme.BODY, align="right", italic=True)
            sheet.row(["The question that it answers", *(Cell(ask, style) for ask in _ASKS)])
        written = []
        for measure, label, _ in blocks.measures(inputs):
            formats = (
                [theme.PERCENT] * len(QUESTIONS) if measure == "Probability" else self._formats
            )
            written.append(sheet.row(self._row(label, self._figures(measure, way), formats)))
        replace(written[0], height=len(written)).named(f"{way.value}_results")

    def _where_dependence_lies(self) -> None:
        frame = self._frame
        joint, conditional, apart = (self._figures("Variance", way) for way in Dependence)
        between, within, changes, shares = [], [], [], []
        for at in range(len(QUESTIONS)):
            between.append(blocks.beyond_rounding(conditional[at] - apart[at], apart[at]))
            within.append(blocks.beyond_rounding(joint[at] - conditional[at], apart[at]))
            changes.append(xl.SQRT(apart[at] / joint[at]) - 1)
            share = within[at] / (joint[at] - apart[at])
            share = xl.IF(between[at] * within[at] < 0, "the two offset", xl.ABS(share))
            shares.append(xl.IF(xl.ABS(changes[at]) < _LEAST_CHANGE, NO_RESULT, share))
        formats = self._precisions("variance", list(map(xl.MAX, joint, apart)))
        rows = [
            self._row("Variance, independent", apart, formats),
            self._row("Added by dependence between the draws", between, formats),
            self._row("Added by dependence within a patient", within, formats),
            self._row("Variance, joint", joint, formats),
            self._row(
                "Ignoring dependence would change the SD by",
                [xl.ROUND(change, 2) for change in changes],  # or a sheet would show -0%
                [_SIGNED_PERCENT] * len(changes),
            ),
            self._row(
                "Share of that which arises within a patient",
                shares,
                [theme.WHOLE_PERCENT] * len(shares),
            ),
        ]
        frame.results.skip()
        frame.results.table(["Where the dependence lies", *self._names], rows).named("dependence")
        frame.results.note(
            "Joint keeps all the dependence. Conditionally independent keeps only that between "
            "the draws. Independent has none."
        )

    def _chart(self) -> Chart:
        """Each question has a row, numbered down from -1, with an interval for each way."""
        frame, inputs = self._frame, self._inputs
        rows = [-1.0 - at for at in range(len(QUESTIONS))]
        bottom, top = rows[-1] - 0.5, rows[0] + 0.5

        def points(title: str, xs: Sequence[Term], ys: Sequence[float]) -> Ref:
            return frame.plotted(title, {"Utility": xs, "Height": list(map(xl.term, ys))})

        guide = points("Threshold", [inputs.threshold] * 2, [bottom, top])
        series: list[Series] = [follow("Threshold", guide[:, 0], guide[:, 1], looks.GUIDE, "line")]
        for place, (way, look) in enumerate(_LOOKS.items()):
            heights = [row + _NAME_ABOVE - _SPACING * (place + 1.2) for row in rows]
            lower, upper = self._figures("Lower", way), self._figures("Upper", way)
            for at, question in enumerate(QUESTIONS):
                ends = points(f"{question}: {way.label}", [lower[at], upper[at]], [heights[at]] * 2)
                series.append(
                    follow(way.label, ends[:, 0], ends[:, 1], look, "line", in_legend=not at)
                )
            means = points(f"Means: {way.label}", self._figures("Mean", way), heights)
            series.append(
                follow(way.label, means[:, 0], means[:, 1], look, "estimates", in_legend=False)
            )
        left = xl.MIN(
            inputs.threshold, *(x for way in Dependence for x in self._figures("Lower", way))
        )
        labels = points("Names", [left] * len(rows), [row + _NAME_ABOVE for row in rows])
        for at, name in enumerate(QUESTIONS):
            x, y = labels[at, 0], labels[at, 1]
            series.append(follow(name, x, y, looks.MARKED, "text", in_legend=False))
        return Chart(
            "scatter",
            "The three spreads: means and central intervals",
            blocks.titled(inputs, "Net benefit", with_unit(inputs.utility_heading, inputs.units)),
            Axis("", bottom, top, has_scale=False, step=1),
            "The mean and the central interval of expected utility, a group's mean and one "
            "patient, on one axis. The fewer the patients, the wider the spread.",
            series,
        )


def _percent(probability: Term) -> Term:
    """A simulation cannot show certainty, so the ends are never written as 0% or 100%."""
    written = xl.joined(xl.FIXED(100 * probability, 1), "%")
    return xl.IF(
        probability > 0.999, "over 99.9%", xl.IF(probability < 0.001, "under 0.1%", written)
    )
