"""The sheet Parameter results: what learning each input is worth, and what drives dependence."""

from dataclasses import replace

from jointutility.content import looks
from jointutility.content.parameters import MOST_SHOWN
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.layout import NumberFormat, Ref
from jointutility.documents.templates.blocks import Column, list_table
from jointutility.documents.templates.frame import OK, Call, Frame
from jointutility.documents.templates.inputs import with_unit
from jointutility.documents.templates.treatments.arms import MOST_PARAMETERS, PastedArms
from jointutility.engine.information import ERRORS_FROM_ZERO

Shown = dict[Operand, tuple[str, NumberFormat]]
_WIDTHS = 48, 16, 13, 13, 9, 30
# Bars are drawn in text, since a chart would be printed empty where there are no parameters.
_BAR, _LONGEST_BAR = replace(theme.TEXT, size=7, colour=looks.JOINT.colour, shrink=True), 30
_REPT = xl.cellwise("REPT", lambda text, times: text * int(times))
_NONE_GIVEN = (
    "For these results, paste the model's inputs on the Parameters sheet: names in row 1, and "
    "draws in the same rows as the benefits and harms."
)


class ParameterResults:
    """Use it in order: `calculate` before the checks are concluded, and `show` after."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._sheet = frame.sheet("Parameter results", _WIDTHS, printed=True)

    def calculate(self, arms: PastedArms) -> None:
        frame, inputs, parameters = self._frame, arms.inputs, arms.parameters
        self._arms = arms
        self._given = frame.work("There are parameters", parameters.count > 0)
        valued = frame.work("They have an EVPPI", xl.AND(self._given, arms.has_evpi))
        w_benefit = frame.work("Value of an unweighted unit", inputs.w_benefit * inputs.qaly_weight)
        arguments = parameters.draws, *arms.draws, w_benefit, inputs.w_harm
        height = MOST_PARAMETERS + 2
        self._evppi = frame.call(
            "EVPPI", *arguments, parameters.groups, height=height, when=valued, essential=False
        )
        self._drivers = frame.call(
            "DECISION_DRIVERS", *arguments, height=height, when=self._given, essential=False
        )
        for subject, call in ("EVPPI", self._evppi), ("drivers of dependence", self._drivers):
            frame.advise(
                f"The {subject} can be estimated, if there are parameters",
                call.message.reads(OK),
                xl.joined(f"The {subject} cannot be estimated: ", call.message),
            )

    def show(self, decision: Call) -> None:
        frame, sheet, arms, inputs = self._frame, self._sheet, self._arms, self._arms.inputs
        sheet.note(frame.guarded(xl.IF(self._given, inputs.formula_in_words, _NONE_GIVEN)))
        sheet.heading(self._if_given("What it would be worth to learn each input (EVPPI)"))
        about = xl.IF(
            arms.has_evpi,
            "The values of separate inputs do not add up. Error is the standard error together "
            "with the upward bias.",
            "There is no EVPPI, since the target is not expected utility.",
        )
        sheet.note(self._if_given(about))
        per_patient, worth = (
            with_unit(xl.term("EVPPI per patient"), inputs.units),
            frame.utility_format,
        )
        columns: Shown = {per_patient: ("EVPPI", worth), "Error": ("Error", worth)}
        self._largest(self._evppi, columns, "Share of EVPI").named("evppi_results")

        sheet.heading(self._if_given(xl.joined("What drives the dependence", self._pair(decision))))
        offset = xl.joined(
            *("A negative term means that the input raises ", arms.gain, " and ", arms.loss),
            " together, so that they offset each other.",
        )
        sheet.note(self._if_given(offset))
        remainder = xl.INDEX(self._drivers.column("Share of variance"), arms.parameters.count + 1)
        said = xl.joined(
            *("The terms miss the covariance by ", xl.FIXED(100 * xl.ABS(remainder), 1)),
            "% of the variance. Inputs may act together, be related, or be missing.",
        )
        sheet.note(self._if_given(said))
        size = frame.precision("driver", xl.ABS(self._drivers.column("Covariance term")[0, 0]))
        columns = {"Covariance term": ("Covariance term", size), "Standard error": ("Error", size)}
        self._largest(self._drivers, columns, "Share of variance").named("driver_results")

    def _if_given(self, text: Operand) -> Term:
        return self._frame.guarded(xl.IF(self._given, text, ""))

    def _pair(self, decision: Call) -> Term:
        """The best arm and the next best, as DECISION_DRIVERS chooses them."""
        frame, arms = self._frame, self._arms
        means = arms.within(decision.row("Mean"))
        best = frame.work("Column of the best arm", xl.MATCH(xl.MAX(means), means, 0))
        rows = [
            [xl.IF(xl.AND(arms.number >= arm, best.differs(arm)), mean, "")]
            for arm, mean in enumerate(decision.row("Mean").entries, 1)
        ]
        others = xl.cells(frame.workings.table(["Means of the others"], rows))
        names = (xl.INDEX(arms.names, x) for x in (best, xl.MATCH(xl.MAX(others), others, 0)))
        return xl.joined(": ", next(names), " against ", next(names))

    def _largest(self, call: Call, shown: Shown, share: str) -> Ref:
        """`shown` has our headings, the add-in's and their formats. It sorts by the first."""
        frame, sheet = self._frame, self._sheet
        note = f"Up to {MOST_SHOWN} are shown. An estimate within two errors of 0 could be chance."
        said = xl.IF(call.message.reads(OK), note, xl.joined("No results: ", call.message))
        sheet.note(self._if_given(said))
        shown = {**shown, share.replace(" of ", " of the "): (share, theme.PERCENT)}
        columns: dict[Operand, Column] = {
            self._if_given(ours): (call.column(its).entries, number)
            for ours, (its, number) in shown.items()
        }
        rows, names = range(MOST_SHOWN), call.column("Parameter").entries
        marks = [xl.IF(_is_within_error(call, row), "Yes", "No") for row in rows]
        columns[self._if_given("Within error")] = marks, theme.PERCENT
        estimates = [call.result[row + 1, 1] for row in rows]
        lines = [(self._is_found(row, estimates[row]), names[row]) for row in rows]
        table = list_table(frame, self._if_given("Input"), lines, columns, sheet)
        for row, (found, _) in enumerate(lines):
            length = xl.ROUND(_LONGEST_BAR * xl.ABS(estimates[row] / estimates[0]), 0)
            bar = xl.IF(found, xl.joined("  ", _REPT("█", length)), "")
            sheet.put(Ref(sheet, table.top + row, table.width), frame.guarded(bar), _BAR)
        return table

    def _is_found(self, row: int, figure: Term) -> Term:
        """Test that a row is an input's, and that its figure is not missing."""
        return xl.AND(self._arms.parameters.count > row, xl.ISNUMBER(figure))


def _is_within_error(call: Call, row: int) -> Term:
    estimate = call.result[row + 1, 1]  # it follows the input's name in both tables
    return xl.ABS(estimate) <= ERRORS_FROM_ZERO * call.column("Error")[row, 0]
