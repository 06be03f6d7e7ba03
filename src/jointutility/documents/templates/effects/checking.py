"""The comparison that is shown, worked out again in plain formulas from the cells as typed."""

import numpy as np

from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Term
from jointutility.documents.layout import LongColumn, Ref
from jointutility.documents.templates import blocks
from jointutility.documents.templates.effects.entry import OUTCOMES, EffectsInputs
from jointutility.documents.templates.frame import Call
from jointutility.functions.effect_rows import (
    ARM_COLUMNS,
    OUTCOME_COLUMNS,
    PER_CENT,
    WORSE,
    TypedAs,
)


def cross_check(inputs: EffectsInputs, typed: Term, net: Call) -> None:
    frame, entry = inputs.frame, net.only_entry
    new, new_errors = _weighted_arm(inputs, typed, "The arm shown", entry("Arm's number"))
    old, old_errors = _weighted_arm(inputs, typed, "The comparator", entry("Comparator's number"))
    frame.workings.heading("Net benefit by native formulas")
    errors = new_errors, old_errors
    widest = frame.work("Highest variance", xl.total([xl.SUM(x) ** 2 for x in errors]))
    narrowest = xl.total([xl.MAX(2 * xl.MAX(x) - xl.SUM(x), 0) ** 2 for x in errors])
    independent = xl.total([xl.SUMPRODUCT(x, x) for x in errors])
    means = xl.SUMPRODUCT(xl.ABS(new)) + xl.SUMPRODUCT(xl.ABS(old))
    size, squared = blocks.scales(frame, means, xl.SQRT(widest))
    frame.cross_check("Net benefit", entry("Mean"), xl.SUM(new) - xl.SUM(old), size)
    ends = entry("SD, least favourable"), entry("SD, most favourable")
    for label, sd, native in (
        ("Variance, independent", entry("SD, independent"), independent),
        ("Lowest variance", xl.MIN(*ends), narrowest),
        ("Highest variance", xl.MAX(*ends), widest),
    ):
        frame.cross_check(label, sd**2, native, squared)


def _weighted_arm(inputs: EffectsInputs, typed: Term, title: str, arm: Term) -> tuple[Term, Term]:
    """Return an arm's estimates and their standard errors, each times its outcome's weight."""
    work, sheet = inputs.frame.work, inputs.frame.workings
    sheet.heading(f"{title}, by native formulas")
    before = work("Columns before its own", len(OUTCOME_COLUMNS) + (arm - 1) * len(ARM_COLUMNS))
    width = work("Standard errors in an interval", 2 * xl.NORM_S_INV((1 + inputs.typed_level) / 2))
    top = sheet.next_row
    written: list[Ref] = []

    def column(heading: str, content: LongColumn) -> Term:
        """Add a column beside the others, and refer to its cell in the same row."""
        sheet.next_row = top
        written.append(sheet.columns([heading], [content], left=len(written)))
        return xl.this_row(written[-1])

    row = column("Outcome", np.arange(1, OUTCOMES + 1))
    _, more_is, weight, typed_as = (
        xl.INDEX(typed, row, at + 1) for at in range(len(OUTCOME_COLUMNS))
    )
    value, patients, error, lower, upper = (
        column(heading, xl.N(xl.INDEX(typed, row, before + at)))
        for at, heading in enumerate(ARM_COLUMNS, 1)
    )
    signed = column("Weight", xl.IF(xl.TRIM(more_is).equals(WORSE), -1, 1) * xl.N(weight))
    is_percentage = xl.TRIM(typed_as).equals(TypedAs.PERCENTAGE.value)
    whole = column("Out of", xl.IF(patients > 0, patients, xl.IF(is_percentage, PER_CENT, 1)))
    mean = column("Estimate", value / whole)
    adjusted = column("With half an event", (value + 0.5) / (whole + 1))
    counted = xl.SQRT((adjusted * (1 - adjusted) + mean * (1 - mean) / (patients - 1)) / patients)
    stated = (error + (upper - lower) / width) / whole
    error = column("Its standard error", xl.IF(patients > 0, counted, stated))
    column("Weighted estimate", signed * mean)
    column("Weighted error", xl.ABS(signed) * error)
    return xl.cells(written[-2]), xl.cells(written[-1])
