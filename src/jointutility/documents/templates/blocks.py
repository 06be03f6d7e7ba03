"""Blocks of the Results sheet, and parts of charts, that more than one template has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointutility.analysis.verdict import Status
from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart, Series
from jointutility.declarations import WAYS
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.charts import LiveAxis, follow
from jointutility.documents.formulas import Operand, Term, models
from jointutility.documents.formulas.models import Criteria, Measures, Moments, Weights
from jointutility.documents.layout import Cell, Content, NumberFormat, Ref
from jointutility.documents.layout.sheets import Sheet
from jointutility.documents.templates.frame import NO_RESULT, TOLERANCE, Call, Frame, Labelled
from jointutility.documents.templates.inputs import Inputs, with_unit
from jointutility.engine.conventions import CUMULATIVE_ROUNDING, ROUNDING

# The rows of JOINT_UTILITY_VERDICT_TABLE that make its headline, or that it has no need to repeat.
_NOT_DETAILS = "Status", "Joint", "Independent", "Headline", "Decision", "Dependence", "Threshold"
WIDTHS = 66, 15, 15, 15, 15
SIDES = "Joint", "Independent", "Difference"

Row = tuple[Operand, Sequence[Term], NumberFormat]  # a label, results and their format
Formatted = tuple[Term, NumberFormat]
Column = tuple[Sequence[Term], NumberFormat]

# Without rules, so that the rows of a list that are not in use leave no trace. A row does not
# grow when longer names are pasted, so they shrink to fit.
LISTED, LISTED_NAME = replace(theme.TEXT, align="right"), replace(theme.TEXT, shrink=True)

_BANNER = "Synthetic example"
_KEY_FIGURE = replace(theme.ANSWER, size=14, align="right")
ORIGIN = Series("Origin", [0], [0], looks.GUIDE, "points", in_legend=False)

Limits = list[tuple[Term, Term]]  # the lowest and the highest benefit, then harm


class ShownVerdict(NamedTuple):
    status: Term
    headline: Term
    details: Term


def from_addin(table: Call) -> ShownVerdict:
    """The headline is joined from its halves, since a host cuts an entry at 254 characters."""
    status, decision, dependence = (
        table.entry(item, "Value") for item in ("Status", "Decision", "Dependence")
    )
    items = [item for item in table.column("Item").value.ravel() if item not in _NOT_DETAILS]
    details = sentences(*(table.entry(item, "Value") for item in items))
    return ShownVerdict(xl.joined(status, ""), sentences(decision, dependence), details)


def status_in_words(status: Term) -> Term:
    """Show a status as a committee should read it."""
    return xl.IF(status.equals(Status.TOO_CLOSE.value), Status.TOO_CLOSE.in_words, status)


def sentences(first: Operand, *others: Operand) -> Term:
    """Join sentences, any of which may be empty."""
    return xl.TRIM(xl.joined(first, *(part for each in others for part in (" ", each))))


def open_with(
    inputs: Inputs,
    described: Operand,
    instruction: str,
    headline: Term,
    figures: Mapping[Operand, Formatted] | Mapping[str, Formatted],
    status: Term | None = None,
    lines: int = 6,
) -> None:
    """Whose data these are, the decision with its key figures, and what it describes."""
    frame, sheet = inputs.frame, inputs.frame.results
    banner = f"{_BANNER}, not your results. {instruction}"
    line = sheet.reserve(1, len(sheet.widths))
    sheet.put(line[0, 0], xl.IF(inputs.example_in_use, banner, "Your data."), theme.TEXT)
    sheet.highlight(line, {_BANNER: theme.WARNING})
    sheet.skip()
    sheet.header([Cell("The decision", lines=4), *figures])
    frame.workings.heading("The opening")
    if status is not None:
        frame.work("What ignoring dependence does", frame.guarded(status, NO_RESULT), "status")
    words = xl.IFERROR(frame.work("The decision in words", headline), "No results.")
    answer = xl.IF(frame.ready, words, xl.joined("No results: ", frame.problem))
    shown = (replace(frame.shown(*figure), style=_KEY_FIGURE) for figure in figures.values())
    row = sheet.row([answer, *shown], theme.ANSWER, lines=lines)
    row[0, 0].named("conclusion")
    row[0, 1:].named("key_figures")
    sheet.row([described], replace(theme.TEXT, bold=True))
    sheet.row([inputs.formula_in_words], theme.TEXT)


def describe(arm: Term, target: Operand) -> Term:
    return sentences(arm, xl.joined("Target: ", target, "."))


def share_precision(frame: Frame, mean: Term, sds: Term) -> None:
    """From now on, `frame.utility_format` shows the SD to three figures, and the rest alike."""
    largest = xl.MAX(sds)
    frame.workings.skip()
    frame.utility_format = frame.precision("utility", xl.IF(largest > 0, 10 * largest, mean))


def probability_heading(inputs: Inputs) -> Term:
    return xl.IFERROR(xl.joined("Probability above ", inputs.threshold), "Probability")


def probabilities(
    inputs: Inputs, comparison: Labelled, new: Operand = ""
) -> dict[Operand, Formatted]:
    """They are the `new` arm's, and say so, as the decision may give its comparator's."""
    is_better = xl.AND(xl.LEN(new) > 0, inputs.threshold.equals(0))
    better = xl.joined("Probability ", new, " is better")
    heading = xl.IFERROR(xl.IF(is_better, better, probability_heading(inputs)), "Probability")
    heading = inputs.frame.work("Heading of the probabilities", heading)
    headings = (xl.joined(heading, ", ", way) for way in WAYS)
    figures = comparison.row("Probability").entries
    return {x: (figure, theme.PERCENT) for x, figure in zip(headings, figures, strict=False)}


def table(frame: Frame, header: Sequence[Content], rows: Iterable[Row]) -> Ref:
    frame.results.skip()
    body = [[label, *(frame.shown(x, number) for x in xs)] for label, xs, number in rows]
    return frame.results.table(header, body)


def list_table(
    frame: Frame,
    first: Operand,
    lines: Sequence[tuple[Term, Term]],
    columns: Mapping[Operand, Column],
    sheet: Sheet | None = None,
) -> Ref:
    """Write a list whose length depends on the data. Each line is its use and its name."""
    rows = []
    for at, (used, name) in enumerate(lines):
        row = [Cell(frame.guarded(xl.IF(used, name, "")), LISTED_NAME)]
        for figures, number in columns.values():
            row.append(Cell(frame.guarded(xl.IF(used, figures[at], "")), LISTED, number))
        rows.append(row)
    return (sheet or frame.results).table([first, *columns], rows)


def table_across(
    frame: Frame, first: Operand, items: Sequence[tuple[Term, Term]], rows: Iterable[Row]
) -> Ref:
    """Write a table with a column for each item, so that those not in use leave no gap.

    Each item is its use and its name. Returns the columns, with their names.
    """
    uses = [used for used, _ in items]
    body = []
    for label, figures, number in rows:
        # Words have two lines, and a figure that is too long shrinks.
        are_words = number == theme.GENERAL
        style = replace(LISTED, wrap=are_words, shrink=not are_words)
        shown = (frame.guarded(xl.IF(*each, "")) for each in zip(uses, figures, strict=False))
        cells = (Cell(x, style, number, lines=2 if are_words else 1) for x in shown)
        body.append([Cell(label, LISTED_NAME), *cells])
    names = (frame.guarded(xl.IF(used, name, "")) for used, name in items)
    frame.results.skip()
    table = frame.results.table([Cell(first, lines=3), *names], body)
    return replace(table, top=table.top - 1, height=table.height + 1)[:, 1:]


def icer(inputs: Inputs, gain: Term, cost: Term) -> tuple[Term, Term]:
    """Return an increment's ICER, or why it has none, and how to read it.

    A `gain` or `cost` that is only rounding must already be 0.
    """
    dominance = xl.IF(gain.equals(cost), "Equal", xl.IF(gain > cost, "Dominant", "Dominated"))
    is_ratio = (xl.SIGN(gain) * xl.SIGN(cost)).equals(1)
    gained = inputs.worded("cost per QALY gained", "harm per benefit gained")
    lost = inputs.worded("saving per QALY lost", "harm saved per unit lost")
    reading = xl.IF(is_ratio, xl.IF(gain > 0, gained, lost), NO_RESULT)
    return xl.IF(is_ratio, cost / gain, dominance), reading


def beyond_rounding(figure: Term, size: Term) -> Term:
    """`size` is that of the numbers from which the figure was worked out."""
    return xl.IF(xl.ABS(figure) > ROUNDING * size, figure, 0)


def interval(inputs: Inputs) -> Term:
    return xl.IFERROR(xl.joined(100 * inputs.level, "% interval"), "Interval")


def measures(inputs: Inputs) -> list[tuple[str, Operand, NumberFormat]]:
    """The main rows of every comparison: their labels there, ours, and their formats."""
    frame = inputs.frame
    return [
        ("Mean", "Mean", frame.utility_format),
        ("SD", "Standard deviation", frame.utility_format),
        ("Lower", xl.joined(interval(inputs), ", lower limit"), frame.utility_format),
        ("Upper", xl.joined(interval(inputs), ", upper limit"), frame.utility_format),
        ("Probability", probability_heading(inputs), theme.PERCENT),
    ]


def weights(inputs: Inputs) -> Weights:
    return Weights([inputs.w_benefit], [inputs.w_harm])


def criteria(inputs: Inputs) -> Criteria:
    tie = inputs.frame.work("Share of a figure that may be rounding", ROUNDING)
    shortfall = inputs.frame.work("Rounding in a cumulative probability", CUMULATIVE_ROUNDING)
    weights = [inputs.w_benefit], [inputs.w_harm]
    return Criteria(*weights, inputs.threshold, inputs.level, tie, shortfall)


def plain_comparison(
    frame: Frame, moments: Moments, joint: Measures, independent: Measures
) -> Labelled:
    """Lay out plain formulas for each measure as the add-in lays out a comparison."""
    sheet, terms = frame.workings, moments.variance_terms
    rows: dict[str, tuple[Operand, Operand]] = {
        "SD" if name == "sd" else name.capitalize(): (joint[name], independent[name])
        for name in joint
    }
    rows |= {
        "Mean": (moments.mean, moments.mean),
        "Benefit term": (terms[0, 0], terms[0, 0]),
        "Harm term": (terms[1, 1], terms[1, 1]),
        "Covariance term": (terms[0, 1], 0),
    }
    top = sheet.header(["Measure", *SIDES])
    for label, both_ways in rows.items():
        row = sheet.row([label, *both_ways, None])
        difference = xl.cells(row[0, 1]) - xl.cells(row[0, 2])
        sheet.put(row[0, 3], xl.IFERROR(difference, NO_RESULT))
    return Labelled(xl.cells(replace(top, height=len(rows) + 1)))


def side_by_side(frame: Frame, inputs: Inputs, comparison: Labelled, subject: Operand = "") -> None:
    """`subject` follows the name of the utility in the heading."""
    share_precision(frame, comparison.entry("Mean", "Joint"), comparison.row("SD")[0, :2])
    heading = with_unit(xl.joined(inputs.utility_heading, subject), inputs.units)
    both_ways_table(inputs, heading, comparison).named("comparison")


def both_ways_table(inputs: Inputs, heading: Term, comparison: Labelled) -> Ref:
    rows = [(ours, comparison.row(its).entries, number) for its, ours, number in measures(inputs)]
    return table(inputs.frame, [heading, *SIDES], rows)


def variance_split(
    frame: Frame, comparison: Labelled, benefit: Operand = "benefit", harm: Operand = "harm"
) -> None:
    scale = frame.precision("variance", xl.MAX(comparison.row("Variance")[0, :2]))
    labels: dict[str, tuple[Operand, NumberFormat]] = {
        "Benefit term": (_label("From the ", benefit), scale),
        "Harm term": (_label("From the ", harm), scale),
        "Covariance term": ("From their covariance, which independence drops", scale),
        "Variance": ("Variance", scale),
        "Correlation": (_label("Correlation of ", benefit, " and ", harm), theme.CORRELATION),
    }
    rows = [(ours, comparison.row(its).entries, number) for its, (ours, number) in labels.items()]
    table(frame, ["Where the variance comes from", *SIDES], rows).named("variance_split")


def _label(*parts: Operand) -> Operand:
    is_fixed = all(isinstance(part, str) for part in parts)
    return "".join(map(str, parts)) if is_fixed else xl.joined(*parts)


def details(frame: Frame, text: Term) -> None:
    """Show the verdict's other sentences, under a heading only if there are any."""
    said = frame.work("The verdict's other sentences", frame.guarded(text))
    frame.results.heading(xl.IF(said.equals(""), "", "Further findings"))
    frame.results.paragraph(said, replace(theme.TEXT, valign="top"), lines=6).named("details")


def cross_check_moments(
    frame: Frame, inputs: Inputs, comparison: Labelled, formulas: models.MomentFormulas
) -> None:
    frame.workings.heading("Moments by native formulas")
    moments = Moments(frame.workings, weights(inputs), formulas)
    means = xl.SUM(*map(xl.ABS, moments.weighted_means))
    size, squared = scales(frame, means, xl.SQRT(moments.variances["independent"]))
    frame.cross_check("Mean net utility", comparison.entry("Mean", "Joint"), moments.mean, size)
    for side, native in moments.variances.items():
        ours = comparison.entry("Variance", side.capitalize())
        frame.cross_check(f"Variance, {side}", ours, native, squared)


def scales(frame: Frame, means: Term, spread: Term) -> tuple[Term, Term]:
    """Return the sizes that rounding in a mean and in a variance is relative to."""
    size = frame.work("Scale of rounding in a mean", means + spread)
    return size, frame.work("Scale of rounding in a variance", size * (spread + TOLERANCE * size))


def thinned(frame: Frame, draws: Term, points: int) -> Term:
    """The numbers of evenly spaced draws, to fill down. With few draws, some come twice."""
    sheet = frame.chart_data
    sheet.heading("Draws shown on the plane")
    places = xl.this_row(sheet.columns(["Point"], [np.arange(points)]))
    return xl.this_row(sheet.columns(["Draw"], [xl.INT(places * draws / points) + 1]))


def thinning_note(draws: Term, points: int) -> Term:
    return xl.IF(
        draws > points, f"The plane shows {points} evenly spaced draws; results use all. ", ""
    )


def limits(frame: Frame, benefits: Sequence[Term], harms: Sequence[Term]) -> Limits:
    """Work out the limits of a plane that shows these ranges and the origin."""
    frame.workings.heading("The limits of the plane")
    return [
        (
            frame.work(f"Lowest {name}", xl.MIN(*side, 0)),
            frame.work(f"Highest {name}", xl.MAX(*side, 0)),
        )
        for name, side in (("benefit", benefits), ("harm", harms))
    ]


def threshold_line(inputs: Inputs, w_benefit: Term, within: Limits) -> Series:
    """Where net utility equals the threshold, cut so as not to move the axes."""
    w_b, w_h, threshold = w_benefit, inputs.w_harm, inputs.threshold
    benefits, harms = within
    xs = [
        xl.IF(w_b > 0, xl.MEDIAN(*benefits, (threshold + w_h * y) / w_b), x)
        for x, y in zip(benefits, harms, strict=True)
    ]
    ys = [
        xl.IF(w_h > 0, xl.MEDIAN(*harms, (w_b * x - threshold) / w_h), y)
        for x, y in zip(benefits, harms, strict=True)
    ]
    ends = inputs.frame.plotted("The threshold on the plane", {"Benefit": xs, "Harm": ys})
    return follow("Threshold", ends[:, 0], ends[:, 1], looks.GUIDE, "line")


def titled(inputs: Inputs, general: str, title: Term, lowest: float | None = None) -> Axis:
    """Calc keeps a title's stored text for ever, so the example's must suit any data."""
    cell = inputs.frame.work("Title of an axis", xl.IF(inputs.example_in_use, general, title))
    return LiveAxis(cell.value, lowest, title_ref=cell.place)


def both_marked(x: Ref, y: Ref) -> list[Series]:
    """Mark two points. `x` and `y` have a cell for joint, and below it one for independent."""
    return [
        follow("Joint", x[0, 0], y[0, 0], looks.JOINT, "label"),
        follow("Independent", x[1, 0], y[1, 0], looks.INDEPENDENT, "label"),
    ]


def against_correlation(
    frame: Frame, inputs: Inputs, curve: Sequence[Sequence[Term]], marks: Sequence[Sequence[Term]]
) -> Chart:
    """Each point is a correlation and a probability. `marks` are joint, then independent."""

    def plotted(title: str, points: Sequence[Sequence[Term]]) -> Ref:
        correlations, probabilities = zip(*points, strict=True)
        return frame.plotted(title, {"Correlation": correlations, "Probability": probabilities})

    line, marked = plotted("At each correlation", curve), plotted("Joint, then independent", marks)
    required = plotted("Required", [(xl.term(end), inputs.required) for end in (-1, 1)])
    return Chart(
        "line",
        "Probability against correlation",
        Axis("Correlation of benefit and harm", -1, 1),
        LiveAxis("Probability, as in the decision", highest=1, number=theme.WHOLE_PERCENT),
        "The probability at each possible correlation, beside the one that is required.",
        [
            follow("At each correlation", line[:, 0], line[:, 1], looks.MARKED),
            follow("Required", required[:, 0], required[:, 1], looks.GUIDE),
            *both_marked(marked[:, 0], marked[:, 1]),
        ],
    )


def both_ways(x: Ref, joint: Ref, independent: Ref) -> list[Series]:
    return [
        follow("Joint", x, joint, looks.JOINT),
        follow("Independent", x, independent, looks.INDEPENDENT),
    ]
