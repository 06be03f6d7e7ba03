"""The data of the treatments template: each arm's draws, their moments, and the parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointutility.analysis.settings import with_qaly_weight
from jointutility.analysis.study import Arm, Basis, Parameters, find_arm
from jointutility.analysis.warnings import SWAPPED, signs_of_swap
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.formulas.models import MomentFormulas, Moments
from jointutility.documents.layout import Cell, Content
from jointutility.documents.templates import blocks, template
from jointutility.documents.templates.data import MAX_DRAWS, Pasted, PasteSheet, example_draws
from jointutility.documents.templates.frame import Call, Frame
from jointutility.documents.templates.inputs import NOT_STATED, TARGETS, Inputs
from jointutility.documents.templates.saved import EXAMPLE, SavedTemplate
from jointutility.documents.templates.template import TemplateContents
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.decisions import ArmDraws
from jointutility.functions.draws import read_draw_ids
from jointutility.functions.economics import read_groups, read_parameters
from jointutility.functions.ranges import Range, align

MOST_PARAMETERS = 250

_PROMPT = (
    f"Optional. Paste up to {MOST_PARAMETERS} of the model's inputs here as values, with their "
    "names in row 1, and the same draws in the same rows as the benefits and harms."
)
MOST_ARMS = 8

_SIDES = {
    "benefit": ("benefits", "QALYs or other benefit (more is better)"),
    "harm": ("harms", "cost or other harm (more is worse)"),
}
_IDS = {"chains": "Chain", "draw_ids": "Draw id"}
_ID_NOTES = (
    "Leave this sheet empty unless the draws come from a Markov chain sampler.",
    "Paste each draw's chain and its number from cell A2, in the same rows as the draws.",
    "With them, the Monte Carlo error allows for autocorrelation.",
)


class ParameterSheets:
    """After `use`, `draws` and `groups` are those in use, and `count` the number of parameters."""

    def __init__(self, frame: Frame, given: Parameters | None) -> None:
        self._frame = frame
        names, columns = (given.names, list(given.values.T)) if given else ((), [])
        headings = [*names, *[None] * (MOST_PARAMETERS - len(names))]
        self._sheet = sheet = PasteSheet(
            frame, "Parameters", ["parameters"], headings, columns, [_PROMPT]
        )
        sheet.area.sheet.prompt(sheet.area[0, 0], _PROMPT)  # since the note is far to the right
        self.entered = area = xl.cells(sheet.named["parameters"])

        groups = frame.sheet("Groups", (46, 34), "Groups of parameters")
        groups.note("Optional. Parameters that you give the same label are valued together.")
        groups.note("The names come from row 1 of the Parameters sheet.")
        groups.skip()
        labels = _group_labels(given) if given else []
        labels += [""] * (MOST_PARAMETERS - len(labels))
        rows: list[list[Content]] = [
            [xl.joined(xl.INDEX(area, 1, column), ""), Cell(label, theme.INPUT)]
            for column, label in enumerate(labels, 1)
        ]
        self._labels = groups.table(["Parameter", Cell("Group", theme.HEADER)], rows)[:, 1]

    def use(self, pasted: Pasted, example: Parameters) -> None:
        frame, area = self._frame, self.entered
        frame.example.heading("Draws: parameters")
        its = example_draws(frame, example.names, list(example.values.T), len(example.names))
        frame.workings.heading("Parameters")
        named = frame.work("Names on the Parameters sheet", xl.COUNTA(xl.INDEX(area, 1, 0)))
        yours = pasted.rows_in_use(area.place, columns=xl.MAX(1, named))
        either = xl.IF(pasted.example_in_use, xl.cells(its.named(EXAMPLE + "parameters")), yours)
        self.draws = frame.define("parameters_in_use", either)
        self.count = frame.work("Parameters in use", xl.COUNTA(xl.INDEX(self.draws, 1, 0)))
        labels = xl.cells(self._labels.named("parameter_groups"))
        self.groups = frame.define("groups_in_use", xl.IF(pasted.example_in_use, "", labels))
        beside = xl.COUNTA(xl.cells(self._sheet.beside))
        frame.require(
            "Every parameter has a name, and no more draws than the arms",
            (xl.COUNTA(area) + beside).equals(xl.COUNTA(yours)),
            f"The Parameters sheet takes up to {MOST_PARAMETERS} columns from A, each with a name "
            "in row 1, and no more rows than the Benefits sheet. Paste its draws again.",
        )


def read_parameter_sheets(saved: SavedTemplate, benefits: Range, draws: int) -> Parameters | None:
    if not (
        saved.entered("parameters") or (saved.example_in_use and EXAMPLE + "parameters" in saved)
    ):
        return None
    parameters = read_parameters(saved.data("parameters"), benefits, draws)
    labels = Range.of("groups", saved["parameter_groups"])
    if saved.example_in_use or not labels.used_height():
        return parameters
    return replace(parameters, groups=read_groups(labels, parameters.names))


class Increment(NamedTuple):
    """One arm minus the comparator. Unless it is `used`, the arm is the comparator itself."""

    used: Term
    arm: Term  # its column
    label: Term


class PastedArms:
    """`draws` are the benefits and the harms with their headings, and `bodies` without."""

    def __init__(
        self, frame: Frame, example: TemplateContents, given: TemplateContents | None
    ) -> None:
        self.frame = frame
        arms = given.study.arms if given else ()
        headings = [*(arm.name for arm in arms), *[None] * (MOST_ARMS - len(arms))]
        sheets = [
            PasteSheet(
                frame, name.capitalize(), [name], headings, _draws(arms, side), _notes(meaning)
            )
            for side, (name, meaning) in _SIDES.items()
        ]
        self.parameters = ParameterSheets(frame, given.study.parameters if given else None)
        ids = [arms[0].chains, arms[0].draw_ids] if arms else []
        id_sheet = PasteSheet(frame, "Ids", list(_IDS), list(_IDS.values()), ids, _ID_NOTES)
        frame.add_back_sheets((50, *[14] * 12))
        self.pasted = pasted = Pasted(frame, *sheets, id_sheet, others=self.parameters.entered)
        self.inputs = Inputs(frame, example, given, pasted.example_in_use, weighs_qalys=True)
        self.target = self.inputs.ask_target()
        self.has_evpi = frame.work(
            "The least expected loss is the EVPI",
            xl.OR(self.target.equals(TARGETS["expected"]), self.target.equals(NOT_STATED)),
        )
        # Blank columns would cost as much to carry to the add-in as draws do.
        filled = (
            xl.IF(xl.COUNTA(*(xl.cells(sheet.area[:, at]) for sheet in sheets)) > 0, at + 1, 1)
            for at in range(MOST_ARMS)
        )
        width = frame.work("Last column in use", xl.MAX(*filled))
        self.draws, self.bodies = [], []
        for (side, (name, _)), sheet in zip(_SIDES.items(), sheets, strict=True):
            frame.example.heading(f"Draws: {name}")
            columns = _draws(example.study.arms, side)
            its = example_draws(frame, example.study.arm_names, columns, MOST_ARMS)
            self.draws.append(pasted.draws(name, sheet.area, its, width))
            self.bodies.append(pasted.body(f"{name}_draws", sheet.area, its, width))
        frame.workings.heading("Optional columns")
        self.chains, self.draw_ids = (pasted.optional(name, id_sheet.named[name]) for name in _IDS)
        assert example.study.parameters
        self.parameters.use(pasted, example.study.parameters)
        self._name_arms()
        inputs = self.inputs
        qalys = xl.IF(inputs.is_weighted, "weighted QALYs", "QALYs")
        self.gain = frame.work("What the benefit is called", inputs.worded(qalys, "benefit"))
        self.loss = frame.work("What the harm is called", inputs.worded("cost", "harm"))

    def _name_arms(self) -> None:
        frame = self.frame
        frame.workings.heading("Arms")
        rows = [
            [xl.IFERROR(xl.joined(xl.INDEX(x, 1, arm + 1), ""), "") for x in self.draws]
            for arm in range(MOST_ARMS)
        ]
        names = xl.cells(frame.workings.table(["Name over the benefits", "Over the harms"], rows))
        self.names = names[:, 0]
        self.number = frame.work("Number of arms", xl.COUNTA(xl.INDEX(self.draws[0], 1, 0)))
        self.count = frame.work("Number of draws", xl.COUNT(xl.INDEX(self.bodies[0], 0, 1)))
        frame.require(
            "The Benefits and Harms sheets name the same arms in the same order",
            xl.AND(*(names[arm, 0].equals(names[arm, 1]) for arm in range(MOST_ARMS))),
            "Row 1 of the Benefits sheet and of the Harms sheet must name the same arms, in the "
            "same order.",
        )

    def choose_comparator(self, chosen: Term) -> None:
        frame = self.frame
        frame.workings.heading("The comparator")
        # MATCH on the names themselves would take a * or ? in one for a wildcard.
        rows = [[name.equals(xl.joined(chosen, ""))] for name in self.names.entries]
        is_chosen = xl.cells(frame.workings.table(["Is the one chosen"], rows))
        found = xl.IF(chosen.equals(""), 1, xl.IFERROR(xl.MATCH(True, is_chosen, 0), 0))
        found = frame.work("Column found, or 0", found)
        frame.require(
            "The comparator is one of the arms",
            found > 0,
            "The comparator is not one of the arms. Choose it again on the Inputs sheet.",
        )
        self.comparator = frame.work("Column of the comparator", xl.MAX(1, found))
        # As it was typed: a dose that is joined into text takes the local decimal sign.
        self.comparator_name = frame.work("Its name", xl.INDEX(self.draws[0], 1, self.comparator))
        frame.workings.heading("Increments")
        frame.workings.header(["Comparison", "In use", "Column"])
        self.increments = [self._increment(place) for place in range(1, MOST_ARMS)]

    def _increment(self, place: int) -> Increment:
        sheet = self.frame.workings
        row = sheet.reserve(1, 3)
        used = xl.cells(sheet.put(row[0, 1], self.number > place))
        column = xl.IF(used, xl.IF(self.comparator > place, place, place + 1), self.comparator)
        arm = xl.cells(sheet.put(row[0, 2], column, number="0"))
        label = xl.joined(xl.INDEX(self.names, arm), " minus ", self.comparator_name)
        return Increment(used, arm, xl.cells(sheet.put(row[0, 0], xl.IF(used, label, ""))))

    def columns(self, arm: Operand) -> list[Term]:
        """An arm's benefits and harms, without their headings or any severity weight."""
        return [xl.INDEX(body, 0, arm) for body in self.bodies]

    def within(self, line: Term) -> Term:
        """Cut a row or column to the number of arms: hosts pad the rest in different ways."""
        return xl.span(line[0, 0], xl.INDEX(line, self.number))


def _notes(meaning: str) -> list[str]:
    return [
        f"Paste each arm's {meaning}, as values.",
        f"Give 2 to {MOST_ARMS} columns from A, with the arms' names in row 1.",
        f"Give up to {MAX_DRAWS:,} draws. A row is the same draw in every column.",
        "The Benefits and Harms sheets need the same names, in the same order.",
        "Clear the old draws first: a shorter paste leaves the end of a longer one.",
        "Until you paste something, the results are the synthetic example's.",
    ]


def _draws(arms: Sequence[Arm], side: str) -> list[np.ndarray]:
    return [getattr(arm, side) for arm in arms]


def select(contents: TemplateContents, arm: str | None) -> TemplateContents:
    study, settings = contents
    if arm is not None:
        raise InputError("The treatments template holds every arm.", remedy="Leave out `arm`.")
    parameters = len(study.parameters.names) if study.parameters else 0
    template.refuse("patients, only a model's draws", study.basis is not Basis.DRAWS)
    template.refuse("weighted draws", any(each.probabilities is not None for each in study.arms))
    template.refuse("arms that are not paired", not study.paired)
    template.refuse(f"more than {MOST_PARAMETERS} parameters", parameters > MOST_PARAMETERS)
    if not 2 <= len(study.arms) <= MOST_ARMS:
        raise InputError(
            f"This template holds 2 to {MOST_ARMS} arms, and the data have {len(study.arms)}. "
            "Choose other columns or another template, or write a report."
        )
    comparator = study.arm_names[find_arm(study.arm_names, settings.comparator)]
    # The sheet applies the severity weight, so it must hold the QALYs without it.
    unweighted = with_qaly_weight(study, replace(settings, qaly_weight=None))
    return TemplateContents(unweighted, replace(settings, comparator=comparator))


def read(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    draws = saved.data("benefits"), saved.data("harms")
    arms = ArmDraws(*draws).study().arms
    ids = {
        name: replace(align([draws[0], saved.data(name)])[1], skipped=1)
        for name in filter(saved.entered, _IDS)
    }
    chains = ids["chains"].labels() if "chains" in ids else None
    draw_ids = read_draw_ids(ids["draw_ids"]) if "draw_ids" in ids else None
    arms = tuple(replace(arm, chains=chains, draw_ids=draw_ids) for arm in arms)
    parameters = read_parameter_sheets(saved, draws[0], len(arms[0].benefit))
    contents = template.with_study(contents, arms=arms, parameters=parameters)
    if contents.settings.wtp and saved.text("highest_weight"):
        highest = saved.number("highest_weight", kinds.number("", 0))
        contents = template.with_settings(contents, highest_wtp=highest or None)
    return template.with_settings(contents, comparator=saved.text("comparator") or None)


class IncrementMoments(NamedTuple):
    benefit: Term
    harm: Term
    sd_benefit: Term
    sd_harm: Term
    covariance: Term

    @property
    def correlation(self) -> Term:
        return self.covariance / (self.sd_benefit * self.sd_harm)


class NativeMoments:
    """Each arm's and increment's moments, of weighted QALYs.

    None uses the willingness to pay, so a new value of it is quick.
    """

    def __init__(self, arms: PastedArms) -> None:
        self._arms, sheet = arms, arms.frame.workings
        sheet.heading("Moments by native formulas")
        rows = []
        for arm, name in enumerate(arms.names.entries):
            benefit, harm = map(xl.AVERAGE, arms.columns(arm + 1))
            sides = arms.inputs.qaly_weight * benefit, harm
            rows.append([name, *(xl.IF(arms.number > arm, mean, 0) for mean in sides)])
        means = xl.cells(sheet.table(["Arm", "Mean benefit", "Mean harm"], rows))
        self.benefits, self.harms = means[:, 1], means[:, 2]
        header = "Increment", "Mean benefit", "Mean harm", "SD benefit", "SD harm", "Covariance"
        table = xl.cells(sheet.table(header, map(self._of_increment, arms.increments)))
        self.increments = [
            IncrementMoments(*table[row, 1:].entries) for row in range(MOST_ARMS - 1)
        ]

    def _of_increment(self, increment: Increment) -> list[Term]:
        arms = self._arms
        new, old = arms.columns(increment.arm), arms.columns(arms.comparator)
        benefit, harm = new[0] - old[0], new[1] - old[1]
        means = []
        for side in self.benefits, self.harms:
            own, other = xl.INDEX(side, increment.arm), xl.INDEX(side, arms.comparator)
            means.append(blocks.beyond_rounding(own - other, xl.ABS(own) + xl.ABS(other)))
        weight = arms.inputs.qaly_weight
        sds = weight * xl.SQRT(xl.VAR_P(benefit)), xl.SQRT(xl.VAR_P(harm))
        covariance = weight * xl.COVARIANCE_P(benefit, harm)
        spreads = [xl.IF(increment.used, x, 0) for x in (*sds, covariance)]
        return [increment.label, *means, *spreads]

    def refuse_swap(self) -> None:
        """Stop the results if the sheets look swapped. Where the weight is not money, warn."""
        frame, inputs = self._arms.frame, self._arms.inputs
        frame.workings.heading("Whether the benefits and harms look swapped")
        sizes, gaps = [], []
        for name, means in ("benefit", self.benefits), ("harm", self.harms):
            sizes.append(frame.work(f"Largest mean {name}", xl.MAX(xl.MAX(means), -xl.MIN(means))))
            spreads = [xl.ABS(getattr(x, name)) for x in self.increments]
            spreads += [getattr(x, f"sd_{name}") for x in self.increments]
            gaps.append(
                frame.work(f"Largest mean or SD of an increment in {name}", xl.MAX(*spreads))
            )
        signs = xl.AND(inputs.w_harm.equals(1), *signs_of_swap(inputs.w_benefit, sizes, gaps))
        swapped = frame.work("They look swapped", xl.IFERROR(signs, False))
        frame.require(
            "With a willingness to pay, the Benefits and Harms sheets are the right way round",
            xl.NOT(xl.AND(swapped, inputs.is_wtp)),
            f"{SWAPPED} If they are right, answer No to the question below the weights, or in a "
            "command give --w-benefit and --w-harm in place of --wtp.",
        )
        frame.advise("The benefits do not look like costs", xl.NOT(swapped), SWAPPED)

    def check(self, decision: Call) -> None:
        arms, frame = self._arms, self._arms.frame
        weights = blocks.weights(arms.inputs)
        arms.pasted.require_numbers(2 * arms.number * decision.only_entry("Draws"), *arms.bodies)
        benefit, harm = (
            frame.work(f"Size of the {name}", xl.MAX(xl.MAX(body), -xl.MIN(body)))
            for name, body in zip(("benefits", "harms"), arms.bodies, strict=True)
        )
        sds = zip(*((x.sd_benefit, x.sd_harm) for x in self.increments), strict=True)
        spread = xl.total(weights.sides([xl.MAX(*side) for side in sds]))
        size, squared = blocks.scales(frame, xl.total(weights.sides([benefit, harm])), spread)
        for arm, ours in enumerate(decision.row("Mean").entries):
            label = xl.joined("Mean net utility of ", arms.names[arm, 0])
            native = weights.utility([self.benefits[arm, 0], self.harms[arm, 0]])
            frame.cross_check(*_only_if(arms.number > arm, label, ours, native), size)
        for increment, its in zip(arms.increments, self.increments, strict=True):
            label = xl.joined("Joint variance of ", increment.label)
            ours = xl.INDEX(decision.row("Increment: Variance, joint"), increment.arm)
            frame.workings.heading(increment.label)
            variances = its.sd_benefit**2, its.sd_harm**2
            formulas = MomentFormulas.of_two([its.benefit, its.harm], variances, its.covariance)
            native = Moments(frame.workings, weights, formulas).variances["joint"]
            frame.cross_check(*_only_if(increment.used, label, ours, native), squared)


def _only_if(used: Term, label: Term, ours: Term, native: Term) -> tuple[Term, Term, Term]:
    return xl.IF(used, label, ""), xl.IF(used, ours, ""), xl.IF(used, native, "")


def _group_labels(parameters: Parameters) -> list[str]:
    labels = list(parameters.groups or [""] * len(parameters.names))
    for label, places in parameters.further_groups.items():
        for at in places:
            template.refuse("a parameter that is in two groups", labels[at])
            labels[at] = label
    return labels
