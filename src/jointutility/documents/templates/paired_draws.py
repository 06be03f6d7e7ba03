"""Paired draws: one benefit and one harm, joint beside independent."""

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from jointutility.analysis.results import ASSUMED_CORRELATIONS
from jointutility.analysis.study import Arm, Basis, Intended, find_arm
from jointutility.analysis.warnings import inspect_ids
from jointutility.content import looks
from jointutility.content.blocks import Axis, Chart
from jointutility.documents import charts, theme
from jointutility.documents import formulas as xl
from jointutility.documents.charts import follow
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.formulas.models import MomentFormulas, Rows
from jointutility.documents.layout import Book, Cell, Content, NumberFormat, any_number
from jointutility.documents.templates import blocks, synthetic, template
from jointutility.documents.templates.data import MAX_DRAWS, Pasted, PasteSheet, example_draws
from jointutility.documents.templates.frame import Call, Frame
from jointutility.documents.templates.inputs import (
    NOT_STATED,
    OBSERVED,
    TARGETS,
    Compared,
    Inputs,
    read_arm,
    read_choice,
    with_unit,
)
from jointutility.documents.templates.saved import SavedTemplate
from jointutility.documents.templates.template import Template, TemplateContents
from jointutility.documents.theme import Style
from jointutility.engine.conventions import Floats
from jointutility.engine.diagnostics import HIGHEST_R_HAT, LOWEST_ESS
from jointutility.errors import InputError
from jointutility.functions.checks import CONVERGENCE_STEPS, NO_FINDINGS, read_intended
from jointutility.functions.draws import read_draw_ids, state_probabilities
from jointutility.functions.ranges import Range, columns
from jointutility.text.cells import as_label
from jointutility.text.wording import capitalised

_OPTIONAL_HEADINGS = "Chain", "Id of benefit", "Id of harm", "Weight"
HEADINGS = "Benefit", "Harm", *(f"{heading} (optional)" for heading in _OPTIONAL_HEADINGS)
NOTES = (
    f"Paste up to {MAX_DRAWS:,} draws from cell A2, as values, one draw to a row.",
    "Column A is the benefit (more is better); B is the harm or cost (more is worse).",
    "Headings belong in row 1 only. Yours may replace ours.",
    "Clear the old draws first: a shorter paste leaves the end of a longer one.",
    "Chain ids give R-hat its chains. Draw ids show whether rows are paired.",
    "Weights are for importance sampling, and sum to 1.",
    "While these columns are empty, the results are the synthetic example's.",
)
OPTIONAL = "chains", "benefit_ids", "harm_ids", "weights"
ROWS = {Basis.DRAWS: "A draw", Basis.PATIENTS: "A patient"}
ONLY_A_PATIENT = "In this template, rows of patients describe single patients, and not a mean."
_POINTS = 500
_WEIGHTS_NOTE = (
    "Results allow for the draws' weights, but the plane does not. Weighted draws have no "
    "convergence tables."
)
_NO_ICER = "For the ICER, say on the Inputs sheet that these are increments."
NAME = "paired-draws"
TITLE = "Paired draws: does their dependence matter?"

_FEWEST_NUMBERED = 20  # fewer draws may count up by chance
_BINS, _MOST_FINDINGS = 30, 14


def columns_of(given: TemplateContents | None) -> list[np.ndarray | None]:
    if given is None:
        return []
    (arm,) = given.study.arms
    return [arm.benefit, arm.harm, arm.chains, arm.draw_ids, None, arm.probabilities]


def select(contents: TemplateContents, wanted: str | None) -> TemplateContents:
    """One arm or, where the arms are paired, its increment over the comparator."""
    study, settings = contents
    has_shares = any(arm.probabilities is not None for arm in study.arms)
    template.refuse("summaries in place of draws", not study.arms)
    template.refuse(
        "counts or probabilities of states", has_shares and study.basis is not Basis.DRAWS
    )
    template.refuse("the model's parameters", study.parameters)
    if study.basis is Basis.PATIENTS and settings.target not in (None, "patient"):
        raise InputError(ONLY_A_PATIENT, remedy="Change `target`, or write a report.")
    if len(study.arms) == 1:
        return template.with_study(contents, arms=(template.only_arm(study, wanted),))
    comparator = study.arms[find_arm(study.arm_names, settings.comparator)]
    others = tuple(arm for arm in study.arms if arm is not comparator)
    if study.paired and wanted is None and len(others) == 1:
        wanted = others[0].name
    arm = template.only_arm(study, wanted)
    if arm is comparator or not study.paired:
        return template.with_settings(
            template.with_study(contents, arms=(arm,), paired=True), comparator=None
        )
    benefit, harm = arm.benefit - comparator.benefit, arm.harm - comparator.harm
    increment = replace(arm, benefit=benefit, harm=harm)
    contents = template.with_study(contents, arms=(increment,), intended=())
    return template.with_settings(contents, comparator=comparator.name, are_increments=True)


def read(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    names = ["benefit", "harm", *filter(saved.entered, OPTIONAL)]
    given = dict(zip(names, columns(*map(saved.data, names)), strict=True))
    ids = {name: cells for name, cells in given.items() if name.endswith("_ids")}
    labels = {name: cells.labels() for name, cells in ids.items()}
    for check, finding in inspect_ids(labels, given["benefit"].first_row):
        if check == "Ids differ" or "chains" not in given:
            raise InputError(finding)
    name, contents = read_arm(saved, contents)
    arm = Arm(
        name,
        given["benefit"].numbers().T,
        given["harm"].numbers().T,
        _read_weights(given["weights"]) if "weights" in given else None,
        chains=given["chains"].labels() if "chains" in given else None,
        draw_ids=read_draw_ids(next(iter(ids.values()))) if ids else None,
    )
    benefit_name, harm_name = (
        saved.answer(f"{side}_name") or as_label(given[side].row(0)[0]) for side in names[:2]
    )
    intended = read_intended(Range.of("intended", saved["intended"]), 2)
    return template.with_study(
        contents,
        basis=read_choice(saved, "row_kind", ROWS) or Basis.DRAWS,
        arms=(arm,),
        benefit_names=(benefit_name,),
        harm_names=(harm_name,),
        intended=intended if set(intended) != {Intended()} else (),
    )


def _read_weights(cells: Range) -> Floats:
    probabilities, count = state_probabilities(cells)
    if count not in (None, 1):
        raise InputError(
            "The weights on the Draws sheet must sum to 1. Divide each by their total."
        )
    return probabilities


def charts_side_by_side(
    inputs: Inputs, curve: Call, sides: tuple[Term, Term], draws: Term, is_weighted: Term
) -> None:
    frame = inputs.frame
    frame.results.skip()
    distributions = _distributions(inputs, curve)
    plane = _plane(frame, inputs, sides, draws)
    charts.place(frame.results, distributions, plane, rows=16)
    pairs = inputs.worded("draw of QALYs with every cost", "benefit with every harm")
    note = xl.joined("Independent pairs every ", pairs, ". Difference is joint minus independent.")
    frame.results.note(xl.joined(frame.guarded(blocks.thinning_note(draws, _POINTS)), note))
    frame.results.note(xl.IF(is_weighted, _WEIGHTS_NOTE, ""))


def other_pairings(
    frame: Frame, inputs: Inputs, utility: Sequence[Term], verdict: Call, possible: Term
) -> None:
    """Show the results at other rank correlations, but only where no dependence shows."""
    frame.workings.heading("Other pairings")
    said = verdict.entry("Other pairings", "Value")
    wanted = frame.work(
        "No dependence shows", xl.IFERROR(xl.AND(possible, xl.LEN(said) > 0), False)
    )
    rows = [[correlation] for correlation in ASSUMED_CORRELATIONS]
    assumed = xl.cells(frame.workings.table(["Rank correlation"], rows))
    arguments, height = (*utility, assumed, inputs.threshold), len(rows) + 1
    curve = frame.call("DEPENDENCE_CURVE", *arguments, height=height, when=wanted, essential=False)
    sds, probabilities = curve.column("SD"), curve.column("Probability")
    bold, right = replace(theme.TEXT, bold=True), replace(theme.TEXT, align="right")

    def if_wanted(value: Operand, style: Style, number: NumberFormat = theme.GENERAL) -> Cell:
        return Cell(frame.guarded(xl.IF(wanted, value, "")), style, number)

    headings = (if_wanted(x, replace(bold, align="right")) for x in ("SD", "Probability"))
    frame.results.row([if_wanted("If the same draws were paired differently", bold), *headings])
    table = frame.results.reserve(len(rows), 3).named("other_pairings")
    for row, correlation in enumerate(assumed.entries):
        label = xl.joined("At a rank correlation of ", correlation)
        frame.results.put(table[row, 0], if_wanted(label, theme.TEXT))
        frame.results.put(table[row, 1], if_wanted(sds[row, 0], right, frame.utility_format))
        frame.results.put(table[row, 2], if_wanted(probabilities[row, 0], right, theme.PERCENT))


def _show_bounds(frame: Frame, inputs: Inputs, ends: Call) -> None:
    rows: list[blocks.Row] = [
        ("Standard deviation", ends.row("SD").entries, frame.utility_format),
        (blocks.probability_heading(inputs), ends.row("Probability").entries, theme.PERCENT),
    ]
    header = "Bounds over every possible pairing", "Lowest", "Joint", "Independent", "Highest"
    blocks.table(frame, header, rows)


def _outcome_names(inputs: Inputs) -> dict[str, Term]:
    """Return what to call the outcomes, by their labels in the add-in's tables."""
    cost = with_unit(xl.term("Cost"), inputs.units)
    return {
        "Benefit": inputs.worded("QALYs", inputs.benefit),
        "Harm": inputs.worded(cost, inputs.harm),
    }


def _explain_probability(inputs: Inputs, compared: Compared, comparison: Call) -> None:
    """The decision may give the comparator's probability, beside key figures for the new arm."""
    rest = 1 - comparison.entry("Probability", "Joint")
    said = xl.joined(
        *("The probabilities above are those of ", compared.new, ". In the other "),
        *(xl.FIXED(100 * rest, 1), "% of the joint results, ", compared.comparator),
        " is at least as good.",
    )
    is_behind = xl.OR(rest > 0.5, comparison.entry("Mean", "Joint") < 0)
    is_needed = xl.AND(compared.are_increments, inputs.threshold.equals(0), is_behind)
    inputs.frame.results.row([inputs.frame.guarded(xl.IF(is_needed, said, ""))], theme.TEXT)


def _show_outcomes(inputs: Inputs, compared: Compared, comparison: Call) -> None:
    """Show each outcome's mean and SD, and the ICER of increments in money."""
    frame, means = inputs.frame, []
    rows: list[blocks.Row] = []
    for side, name in _outcome_names(inputs).items():
        mean, sd = (comparison.entry(f"{side} {x}", "Joint") for x in ("mean", "SD"))
        means.append(frame.work(f"{side}, beyond rounding", blocks.beyond_rounding(mean, sd)))
        number = frame.precision(side.lower(), xl.MAX(xl.ABS(mean), 10 * sd))
        rows.append((name, [means[-1], sd], number))
    first = xl.IF(compared.are_increments, "Each outcome's increment", "Each outcome")
    blocks.table(frame, [first, "Mean", "SD"], rows).named("outcome_results")
    icer, reading = blocks.icer(inputs, *means)
    label = xl.IF(xl.ISNUMBER(icer), xl.joined("ICER (", reading, ")"), "ICER")
    label = xl.IF(compared.are_increments, label, _NO_ICER)
    shown = xl.IF(compared.are_increments, icer, "")
    cells = [frame.guarded(inputs.worded(each, "")) for each in (label, shown)]
    bold = replace(theme.TEXT, bold=True)
    row = frame.results.row([cells[0], Cell(cells[1], replace(bold, align="right"))], bold)
    row[0, 1].named("icer_result")


def monte_carlo_error(inputs: Inputs, convergence: Call, diagnostics: Call) -> None:
    frame = inputs.frame
    last = xl.MAX(1, xl.COUNT(convergence.column("Draws")))  # the step with every draw
    utility = frame.utility_format
    rows = []
    for label, its, number in (
        ("Mean", "mean", utility),
        ("Standard deviation, joint", "SD", utility),
        ("Standard deviation, joint minus independent", "SD gap", utility),
        ("Probability, joint", "probability", theme.PERCENT),
        ("Probability, joint minus independent", "probability gap", theme.PERCENT),
    ):
        columns = map(convergence.column, (capitalised(its), f"MCSE {its}"))
        rows.append((label, [xl.INDEX(column, last) for column in columns], number))
    blocks.table(frame, ["Monte Carlo error", "Estimate", "Standard error"], rows)
    frame.results.skip()
    formats = theme.CORRELATION, theme.COUNT, theme.COUNT, theme.SCALED
    first = "Convergence (ESS is effective sample size)"
    names = _outcome_names(inputs) | {"Utility": inputs.utility_heading}
    body: list[list[Content]] = [
        [name, *map(frame.shown, diagnostics.row(its).entries, formats)]
        for its, name in names.items()
    ]
    frame.results.table([first, "R-hat", "Bulk ESS", "Tail ESS", "Error of mean"], body)


def pairing_checks(frame: Frame, findings: Call) -> None:
    frame.checks.heading("Pairing checks")
    checks, found = (findings.column(heading).entries for heading in ("Check", "Finding"))
    for check, finding in zip(checks, found, strict=True):
        text = frame.guarded(xl.IF(check.reads(""), "", xl.joined(check, ". ", finding)))
        frame.checks.paragraph(text, replace(theme.TEXT, valign="top"), lines=3)


def _distributions(inputs: Inputs, curve: Call) -> Chart:
    frame = inputs.frame
    names = "Bin middle", "Joint histogram", "Independent histogram"
    data = frame.plotted("Distributions", {name: curve.column(name).entries for name in names})
    return Chart(
        "line",
        "The two distributions",
        blocks.titled(inputs, "Net benefit", with_unit(inputs.utility_heading, inputs.units)),
        Axis("Probability in each bin", lowest=0),
        "The joint and the independent distribution of net utility, on the same bins.",
        blocks.both_ways(data[:, 0], data[:, 1], data[:, 2]),
    )


def _plane(frame: Frame, inputs: Inputs, sides: tuple[Term, Term], draws: Term) -> Chart:
    names, numbers = _outcome_names(inputs), blocks.thinned(frame, draws, _POINTS)
    benefit, harm = (xl.INDEX(side, numbers + 1, 1) for side in sides)
    data = frame.plotted("Benefit–harm plane", {"Benefit": benefit, "Harm": harm})
    limits = blocks.limits(frame, [xl.cells(data[:, 0])], [xl.cells(data[:, 1])])
    return Chart(
        "scatter",
        "The plane",
        blocks.titled(inputs, "Benefit or QALYs", names["Benefit"]),
        blocks.titled(inputs, "Harm or cost", names["Harm"]),
        "Harm against benefit in paired draws. Net utility exceeds the threshold below the line.",
        [
            follow("Paired draws", data[:, 0], data[:, 1], looks.JOINT),
            blocks.threshold_line(inputs, inputs.w_benefit, limits),
            blocks.ORIGIN,
        ],
    )


def build(given: TemplateContents | None) -> Book:
    frame, example = Frame(TITLE, blocks.WIDTHS), select(synthetic.two_arms(), None)
    names = "benefit", "harm", *OPTIONAL
    sheet = PasteSheet(frame, "Draws", names, HEADINGS, columns_of(given), NOTES)
    frame.add_back_sheets((50, 16, 16, 16))
    pasted = Pasted(frame, sheet)
    headings = xl.INDEX(xl.cells(sheet.area), 1, 1), xl.INDEX(xl.cells(sheet.area), 1, 2)
    inputs = Inputs(frame, example, given, pasted.example_in_use, headings)
    compared, target = inputs.ask_increments(), inputs.ask_target()
    rows = inputs.choice(
        "Is a row a draw, or an observed patient?", "row_kind", ROWS, lambda x: x.study.basis
    )
    are_patients = frame.work("The rows are patients", rows.equals(ROWS[Basis.PATIENTS]))
    frame.example.heading("Draws: New treatment minus Usual care")
    (its_arm,) = example.study.arms
    its = example_draws(frame, HEADINGS[:2], [its_arm.benefit.round(4), its_arm.harm.round(4)], 2)
    benefit = pasted.draws("benefit", sheet.area[:, 0], its[:, 0])
    harm = pasted.draws("harm", sheet.area[:, 1], its[:, 1])
    frame.workings.heading("Optional columns")
    chains, *ids, weights = (pasted.optional(name, sheet.named[name]) for name in OPTIONAL)
    is_weighted = frame.work("The draws have weights", xl.COUNTA(weights) > 1)
    draw_ids = pasted.first_given("draw_ids", *ids)
    intended = _ask_intended(frame, given.study.intended if given else ())
    inputs.sign(NAME)

    arguments, threshold = (benefit, harm, inputs.w_benefit, inputs.w_harm), inputs.threshold
    comparison = frame.call("JOINT_UTILITY_COMPARE", *arguments, threshold, inputs.level, weights)
    verdict_table = frame.call(
        "JOINT_UTILITY_VERDICT_TABLE",
        *(*arguments, inputs.required, threshold, weights, chains, inputs.target_argument(target)),
        *(draw_ids, compared.new, compared.comparator, inputs.wording_argument()),
        xl.IF(are_patients, "patients", "draws"),
    )
    verdict = blocks.from_addin(verdict_table)
    bounds = frame.call("DEPENDENCE_BOUNDS", *arguments, threshold, weights)
    curve = frame.call("JOINT_UTILITY_CURVE", *arguments, _BINS, weights)
    unweighted = xl.NOT(is_weighted)
    diagnostics = frame.call("PAIRED_DRAW_DIAGNOSTICS", *arguments, chains, when=unweighted)
    steps, height = (*arguments, threshold, chains), CONVERGENCE_STEPS + 1
    convergence = frame.call("PAIRED_DRAW_CONVERGENCE", *steps, height=height, when=unweighted)
    intended = frame.define("intended_in_use", xl.IF(is_weighted, "", intended))
    checked = benefit, harm, *ids, intended
    findings = frame.call("PAIRED_DRAW_CHECK", *checked, height=_MOST_FINDINGS + 1)
    draws = comparison.only_entry("States" if is_weighted.value else "Draws")

    headings = xl.INDEX(benefit, 1, 1), xl.INDEX(harm, 1, 1)
    frame.require(
        "Row 1 of the Draws sheet holds headings",
        xl.AND(xl.COUNTA(*headings).equals(2), xl.COUNT(*headings).equals(0)),
        "Cells A1 and B1 of the Draws sheet need headings. Paste the draws from row 2.",
    )
    _require_outcome(frame, benefit, are_patients)
    are_of_draws = xl.AND(xl.NOT(are_patients), xl.ROUND(xl.SUM(weights), 4).equals(1))
    frame.require(
        "Any weights are those of draws, and sum to 1",
        xl.IF(is_weighted, are_of_draws, True),
        "The weights in column F of the Draws sheet must sum to 1, and the rows must be draws. "
        "Divide each weight by their total. For counts of patients, use the four-cell template.",
    )
    frame.require_calls()
    pasted.require_numbers(draws * 2, benefit, harm)
    frame.require(
        "Rows of patients describe single patients",
        xl.OR(xl.NOT(are_patients), target.equals(TARGETS["patient"]), target.equals(NOT_STATED)),
        f"{ONLY_A_PATIENT} Clear the target, or write a report.",
    )
    flags = xl.SUM(*(xl.COUNTIF(side, flag) for side in (benefit, harm) for flag in (0, 1)))
    flags = frame.work("Values that are 1 or 0", flags)
    frame.advise(
        "Yes/no rows are said to be patients, or draws",
        xl.OR(flags < 2 * draws, rows.differs(NOT_STATED)),
        "Every value is 1 or 0, as patients' outcomes are. Say what a row is on the Inputs sheet.",
    )
    _advise(frame, findings, diagnostics, is_weighted)
    bodies = [pasted.below_headings(sheet.area[:, at]) for at in (0, 1, -1)]
    moments = _native_moments(benefit, harm, is_weighted, bodies)
    blocks.cross_check_moments(frame, inputs, comparison, moments)
    frame.conclude()

    figures = blocks.probabilities(inputs, comparison, compared.new) | {
        "Required": (inputs.required, theme.PERCENT),
        "Draws used": (draws, theme.COUNT),
    }
    instruction = "Paste your draws on the Draws sheet, then fill in the Inputs sheet."
    described = blocks.describe(compared.described, xl.IF(are_patients, OBSERVED, target))
    blocks.open_with(inputs, described, instruction, verdict.headline, figures, verdict.status)
    _explain_probability(inputs, compared, comparison)
    _show_outcomes(inputs, compared, comparison)
    blocks.side_by_side(frame, inputs, comparison)
    charts_side_by_side(inputs, curve, (benefit, harm), draws, is_weighted)
    blocks.details(frame, verdict.details)
    frame.results.new_page()
    blocks.variance_split(
        frame, comparison, inputs.worded("QALYs", "benefit"), inputs.worded("cost", "harm")
    )
    _show_bounds(frame, inputs, bounds)
    monte_carlo_error(inputs, convergence, diagnostics)
    frame.results.skip()
    other_pairings(frame, inputs, arguments, verdict_table, unweighted)
    pairing_checks(frame, findings)
    return frame.book


def _require_outcome(frame: Frame, benefit: Term, are_patients: Term) -> None:
    """A model's sheet often starts with the number of each draw, which is pasted with the rest."""
    count = frame.work("Numbers in column A", xl.COUNT(benefit))
    first, last = xl.INDEX(benefit, 2, 1), xl.INDEX(benefit, count + 1, 1)
    # The ends, the mean and the variance of consecutive numbers, which no outcome has by chance.
    counts_up = xl.AND(
        xl.NOT(are_patients),
        count >= _FEWEST_NUMBERED,
        (last - first).equals(count - 1),
        (2 * xl.AVERAGE(benefit)).equals(first + last),
        xl.ROUND(12 * xl.VAR_P(benefit) / (count**2 - 1), 9).equals(1),
    )
    frame.require(
        "Column A of the Draws sheet is not the number of each draw",
        xl.NOT(xl.IFERROR(counts_up, False)),
        "Column A of the Draws sheet counts the draws. Paste the benefit in A and the harm in B.",
    )


def _ask_intended(frame: Frame, given: Sequence[Intended]) -> Term:
    sheet = frame.inputs
    sheet.heading("Optional: what the model was meant to give")
    header = "Outcome", "Intended mean", "Lowest valid value", "Highest valid value"
    rows: list[list[Content]] = [
        [side, *(Cell(value, theme.INPUT, theme.GENERAL) for value in astuple(each))]
        for side, each in zip(HEADINGS, given or [Intended()] * 2, strict=False)
    ]
    intended = sheet.table(header, rows)[:, 1:]
    sheet.validate(intended, any_number())
    return xl.cells(intended.named("intended"))


def _native_moments(
    benefit: Term, harm: Term, is_weighted: Term, bodies: Sequence[Term]
) -> MomentFormulas:
    """`bodies` are the columns of benefit, harm and weight, without their headings."""
    *sides, weights = bodies
    plain = Rows([benefit, harm]).moments()
    weighted = Rows(sides, weights / xl.SUM(weights)).moments()
    return MomentFormulas(
        [xl.IF(is_weighted, *pair) for pair in zip(weighted.means, plain.means, strict=True)],
        lambda *at: xl.IF(is_weighted, weighted.covariance(*at), plain.covariance(*at)),
    )


def _advise(frame: Frame, findings: Call, diagnostics: Call, is_weighted: Term) -> None:
    frame.advise(
        "The pairing checks find nothing",
        findings.column("Check")[0, 0].reads(NO_FINDINGS),
        findings.column("Finding")[0, 0],
    )
    r_hat, *sizes = (diagnostics.entry("Utility", x) for x in ("R-hat", "Bulk ESS", "Tail ESS"))
    frame.advise(
        f"R-hat of net utility is at most {HIGHEST_R_HAT}, and its effective sample sizes at "
        f"least {LOWEST_ESS}",
        xl.IF(is_weighted, True, xl.AND(r_hat <= HIGHEST_R_HAT, xl.MIN(*sizes) >= LOWEST_ESS)),
        "The draws may not have converged, or are too few: see R-hat and the effective sample "
        "sizes on the Results sheet.",
    )


TEMPLATE = Template(NAME, TITLE, build, select, read)
