"""Prediction from parameter draws: what the template asks for, and reading the answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointutility.analysis.prediction import SDS, check_prediction, given, patients_of
from jointutility.analysis.settings import MAX_PATIENTS, Settings
from jointutility.analysis.study import ONLY_ARM, Basis, find_arm
from jointutility.declarations import Limits
from jointutility.documents import formulas as xl
from jointutility.documents import layout, theme
from jointutility.documents.formulas import Term
from jointutility.documents.layout import Book, Cell
from jointutility.documents.templates import synthetic, template
from jointutility.documents.templates.data import MAX_DRAWS, Pasted, PasteSheet, example_draws
from jointutility.documents.templates.frame import Call, Frame
from jointutility.documents.templates.inputs import (
    COMPARATOR,
    NEW,
    NOT_STATED,
    Compared,
    Inputs,
    ask,
    read_choice,
    section,
)
from jointutility.documents.templates.prediction_results import WIDTHS, PredictionResults
from jointutility.documents.templates.saved import EXAMPLE, SavedTemplate
from jointutility.documents.templates.template import Template, TemplateContents
from jointutility.engine.nonlinear import state_utilities
from jointutility.engine.predictive import Dependence
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.future import NO_ASSOCIATION, read_parameters, with_utility_of_both
from jointutility.functions.ranges import Range

NAME = "prediction"
TITLE = "Prediction: expected utility, a future group and a future patient"
MEASURES = {
    "odds_ratio": "odds ratio",
    "correlation": "correlation",
    "p_both": "probability of both",
}
GROUP_SIZES = Limits(2, MAX_PATIENTS, whole=True)

_OUTCOMES = {
    "benefit": "Benefit",
    "harm": "Harm",
    "benefit_comparator": "Comparator's benefit",
    "harm_comparator": "Comparator's harm",
}
# Each is a number on the Inputs sheet, or else a column for each arm on the Draws sheet.
_WITHIN = {"association": "association", "sd_benefit": "SD of benefit", "sd_harm": "SD of harm"}
_COLUMNS = _OUTCOMES | {
    "association": "Association (optional)",
    "association_comparator": "Comparator's association",
    "sd_benefit": "SD of benefit (optional)",
    "sd_benefit_comparator": "Comparator's SD of benefit",
    "sd_harm": "SD of harm (optional)",
    "sd_harm_comparator": "Comparator's SD of harm",
}
_NOTES = (
    f"Paste up to {MAX_DRAWS:,} draws of the parameters from cell A2, as values.",
    "They are probabilities of yes/no outcomes, or means of normal ones.",
    "Give each arm's own, never increments. For one arm, leave C and D empty.",
    "Columns E to J are for values that vary by draw or by arm.",
    "Headings belong in row 1 only. Yours may replace ours.",
    "Clear the old draws first: a shorter paste leaves the end of a longer one.",
    "While these columns are empty, the results are the synthetic example's.",
)
_USUAL_GROUP, _EXAMPLE_ODDS_RATIO = 100, 4.0
_SAME_NAME = "Give the arm and its comparator different names on the Inputs sheet."


class Within(NamedTuple):
    """A setting that describes a patient, as the add-in takes it and as a sentence gives it."""

    argument: Term
    is_given: Term
    in_words: Term


def select(contents: TemplateContents, wanted: str | None) -> TemplateContents:
    """Keep one arm, and its comparator if there is one."""
    study, settings = contents
    if study.basis is not Basis.DRAWS:
        raise InputError(
            "This template starts from draws of the parameters, and these rows are not.",
            remedy="To predict from a trial's counts, write a report with `predict`.",
        )
    template.refuse("importance weights", any(x.probabilities is not None for x in study.arms))
    template.refuse("the model's parameters", study.parameters)
    template.refuse("arms that are not paired", len(study.arms) > 1 and not study.paired)
    groups = set(settings.predict) - {1} or {_USUAL_GROUP}
    template.refuse("more than one size of group", len(groups) > 1)
    settings = replace(settings, predict=(1, *groups))
    check_prediction(study, settings)
    comparator = study.arms[find_arm(study.arm_names, settings.comparator)]
    others = [arm for arm in study.arms if arm is not comparator] or [comparator]
    if wanted is None and len(others) > 1:
        raise InputError(
            f"This template holds {comparator.name} and one other arm.",
            remedy="Choose that with `arm`.",
        )
    arm = template.only_arm(study, wanted or others[0].name)
    arms = (arm,) if arm is comparator else (arm, comparator)
    for each in arms:  # which asks for what is missing by its option, and not by its cell
        patients_of(each, study, settings)
    return TemplateContents(replace(study, arms=arms), _with_state_weights(settings))


def _with_state_weights(settings: Settings) -> Settings:
    """Of yes/no outcomes, a formula is two weights and the utility of having both."""
    if settings.formula is None:
        return settings
    utility = state_utilities(settings.formula)
    template.refuse("a utility that is not 0 for a patient with neither outcome", utility.constant)
    template.refuse("a negative weight", utility.benefit < 0 or utility.harm > 0)
    return replace(settings, w_benefit=(utility.benefit,), w_harm=(abs(utility.harm),))


def read(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    new, comparator = saved.answer("arm_name"), saved.answer("comparator") or COMPARATOR
    benefit, harm, benefit_comparator, harm_comparator = map(saved.data, _OUTCOMES)
    draws = {new or ONLY_ARM: (benefit, harm)}
    if saved.example_in_use or any(map(saved.entered, ("benefit_comparator", "harm_comparator"))):
        if (new or NEW).lower() == comparator.lower():
            raise InputError(_SAME_NAME)
        draws = {new or NEW: (benefit, harm), comparator: (benefit_comparator, harm_comparator)}
    measure, association = read_choice(saved, "measure", MEASURES), _read(saved, "association")
    if measure is None or association is None:
        raise InputError(f"The association or its measure is blank. {NO_ASSOCIATION}")
    within = {measure: association} | {name: _read(saved, name) for name in SDS}
    group = int(saved.number("group_size", kinds.within(GROUP_SIZES)))
    settings = replace(contents.settings, predict=(1, group), target="expected")
    arms, settings = read_parameters(draws, within, settings)
    if saved.text("utility_of_both"):
        both = saved.number("utility_of_both", kinds.number(""))
        settings = with_utility_of_both(settings, arms[0], both)
    return TemplateContents(replace(contents.study, arms=arms), settings)


def _read(saved: SavedTemplate, name: str) -> Range | None:
    """Return the number or the columns of a setting that describes a patient."""
    second = f"{name}_comparator"
    names = [name, second] if saved.entered(second) else [name]
    if any(map(saved.entered, names)):
        if saved.text(name):
            raise InputError(_given_twice(name))
        return Range.of(name, list(zip(*(saved.data(each).cells for each in names), strict=True)))
    if saved.text(name):
        return Range.of(name, saved[name])
    return Range.of(name, saved[EXAMPLE + name]) if saved.answer(name) else None


def _given_twice(name: str) -> str:
    return f"The {_WITHIN[name]} is on both the Inputs sheet and the Draws sheet. Clear one."


def _measure(contents: TemplateContents) -> str:
    return next((name for name in given(*contents) if name in MEASURES), "correlation")


def _columns_of(contents: TemplateContents) -> list[np.ndarray | None]:
    arm, *others = contents.study.arms
    comparator = others[0] if others else None
    columns: list[np.ndarray | None] = [arm.benefit, arm.harm]
    columns += [comparator.benefit, comparator.harm] if comparator else [None, None]
    for name in _measure(contents), *SDS:
        columns += [arm.within.get(name), comparator.within.get(name) if comparator else None]
    return columns


def _example() -> TemplateContents:
    example = template.with_settings(synthetic.two_arms(), odds_ratio=_EXAMPLE_ODDS_RATIO)
    return select(example, None)


def build(contents: TemplateContents | None) -> Book:
    frame, example = Frame(TITLE, WIDTHS), _example()
    columns = _columns_of(contents) if contents else []
    sheet = PasteSheet(frame, "Draws", list(_COLUMNS), list(_COLUMNS.values()), columns, _NOTES)
    frame.add_back_sheets((50, 16, 16, 16, 16))
    pasted = Pasted(frame, sheet)
    inputs = Inputs(frame, example, contents, pasted.example_in_use)
    compared = _ask_arms(inputs, sheet)
    model = PatientModel(inputs, pasted, sheet, contents)
    inputs.sign(NAME)

    frame.example.heading("Draws of the probabilities")
    drawn = [side for arm in example.study.arms for side in (arm.benefit, arm.harm)]
    its = example_draws(frame, list(_OUTCOMES.values()), drawn, len(drawn))
    sides = [pasted.draws(x, sheet.named[x], its[:, at]) for at, x in enumerate(_OUTCOMES)]
    of_comparator = (
        frame.define(f"{name}_if_any", xl.IF(compared.are_increments, side, ""))
        for name, side in zip(list(_OUTCOMES)[2:], sides[2:], strict=True)
    )
    call = frame.call(
        "PREDICTION_COMPARE",
        *(*sides[:2], inputs.w_benefit, inputs.w_harm, model.association.argument),
        *(model.measure_argument, model.group, *of_comparator, *(x.argument for x in model.sds)),
        *(model.both, inputs.threshold, inputs.level),
    )
    frame.require(
        "Row 1 of the Draws sheet holds headings",
        xl.COUNT(xl.INDEX(xl.cells(sheet.area), 1, 0)).equals(0),
        "Row 1 of the Draws sheet is for headings. Paste the draws from row 2.",
    )
    frame.require_calls()
    draws = call.entry("Draws", "Joint")
    pasted.require_numbers(draws * xl.IF(compared.are_increments, 4, 2), *sides)
    _cross_check(inputs, call, sides, model.both)
    frame.conclude()
    PredictionResults(inputs, call, compared, model.group).show(model.assumed(), model.valued())
    return frame.book


def _ask_arms(inputs: Inputs, sheet: PasteSheet) -> Compared:
    frame, arm = inputs.frame, inputs.ask_arm_name()
    named = inputs.question(
        "Name of the comparator, if there is one",
        "comparator",
        lambda x: "".join(x.study.arm_names[1:]),
    )
    is_pasted = _entries(xl.cells(sheet.area[:, 2:4])) > 0
    has_two = frame.work("There is a comparator", xl.OR(inputs.example_in_use, is_pasted))
    new, comparator = (
        frame.work(role, xl.IF(has_two, xl.IF(name.equals(""), role, name), ""))
        for role, name in ((NEW, arm), (COMPARATOR, named))
    )
    differ = xl.OR(xl.NOT(has_two), new.differs(comparator))
    frame.require("The arms have different names", differ, _SAME_NAME)
    alone = xl.IF(arm.equals(""), "One arm.", xl.joined(arm, "."))
    described = xl.IF(has_two, xl.joined(new, " minus ", comparator, "."), alone)
    return Compared(has_two, new, comparator, frame.work("What the results are", described))


def _entries(columns: Term) -> Term:
    return xl.COUNTA(columns) - xl.COUNTA(xl.INDEX(columns, 1, 0))


class PatientModel:
    """Asks what draws of the parameters cannot tell: how a patient's outcomes vary about them."""

    def __init__(
        self, inputs: Inputs, pasted: Pasted, sheet: PasteSheet, contents: TemplateContents | None
    ) -> None:
        frame, self._inputs, self._pasted, self._sheet = inputs.frame, inputs, pasted, sheet
        settings = contents.settings if contents else Settings(predict=(_USUAL_GROUP,))
        section(frame, "Future patients")
        size, rule = max(settings.predict), layout.within(GROUP_SIZES)
        self.group = ask(
            frame, "Size of the group, on each arm", size, "group_size", "patients", rule
        )
        frame.require(
            "The group has at least two patients",
            xl.AND(xl.ISNUMBER(self.group), self.group >= GROUP_SIZES.lowest),
            "On the Inputs sheet, enter a group of 2 or more. One patient is always shown.",
        )
        self._ask_association(getattr(settings, _measure(contents)) if contents else None)
        self.sds = [
            self._ask(f"{words}, if it is normal and not yes/no", name, getattr(settings, name))
            for name, words in _WITHIN.items()
            if name in SDS
        ]
        both = float(state_utilities(settings.formula).states[0]) if settings.formula else None
        label = "Yes/no outcomes: utility of having both, if the weights do not add"
        self.both = ask(frame, label, both, "utility_of_both", "utility", layout.any_number())
        frame.footnotes += [
            "An odds ratio of 1, or a correlation of 0, says that the outcomes are unrelated "
            "within a patient. A normal outcome needs a correlation.",
            "An association or an SD here serves every draw of both arms. If it varies, leave it "
            "blank and fill its columns on the Draws sheet.",
        ]

    def _ask_association(self, number: float | None) -> None:
        frame = self._inputs.frame
        label = "Association of benefit and harm within a patient"
        self.association = self._ask(label, "association", number, _EXAMPLE_ODDS_RATIO)
        self._measure = self._inputs.choice("Its measure", "measure", MEASURES, _measure)
        frame.require(
            "The association within a patient is given, with its measure",
            xl.AND(self.association.is_given, self._measure.differs(NOT_STATED)),
            f"Enter the association and its measure on the Inputs sheet. {NO_ASSOCIATION}",
        )
        word = xl.IF(self._measure.equals(MEASURES["p_both"]), "p_both", self._measure)
        self.measure_argument = frame.work("Measure, as an argument", word)

    def _ask(self, label: str, name: str, number: float | None, its: float | None = None) -> Within:
        """`its` is the example's value, which never stands in beside the analyst's draws."""
        frame, words = self._inputs.frame, _WITHIN[name]
        rule = layout.at_least(0) if name in SDS else layout.any_number()
        unit = "among patients" if name in SDS else "as measured below"
        yours = ask(frame, label, number, name, unit, rule)
        is_typed = yours.differs("")
        blank = xl.term("")
        if its is not None:
            row = frame.example.row([label, Cell(its, number=theme.GENERAL)])
            blank = xl.IF(
                self._inputs.example_in_use, xl.cells(row[0, 1].named(EXAMPLE + name)), ""
            )
        value = frame.work(f"The {words}, as one number", xl.IF(is_typed, yours, blank))
        first = list(_COLUMNS).index(name)
        columns = self._sheet.area[:, first : first + 2]
        is_pasted = frame.work(f"The {words} is in columns", _entries(xl.cells(columns)) > 0)
        is_once = xl.NOT(xl.AND(is_pasted, is_typed))
        frame.require(f"The {words} is given at most once", is_once, _given_twice(name))
        width = frame.work("Columns in use", xl.IF(_entries(xl.cells(columns[:, 1])) > 0, 2, 1))
        argument = xl.IF(is_pasted, self._pasted.rows_in_use(columns, width), value)
        return Within(
            frame.define(f"{name}_in_use", argument),
            xl.OR(is_pasted, value.differs("")),
            xl.IF(is_pasted, "read from each draw", xl.joined("taken as ", value)),
        )

    def assumed(self) -> Term:
        """Say what kind each outcome is, and how the two go together."""
        benefit, harm = (
            xl.IF(sd.is_given, xl.joined("normal, with its SD ", sd.in_words), "yes or no")
            for sd in self.sds
        )
        within = xl.joined(
            "Within a patient, the ", self._measure, " is ", self.association.in_words
        )
        return xl.joined("The benefit is ", benefit, ". The harm is ", harm, ". ", within, ".")

    def valued(self) -> Term:
        said = xl.joined("But having both is worth ", self.both, ".")
        return xl.IF(xl.ISNUMBER(self.both), said, "")


def _cross_check(inputs: Inputs, call: Call, sides: Sequence[Term], both: Term) -> None:
    """Work out again the mean that needs no association, from the draws' own means."""
    frame, w_benefit, w_harm = inputs.frame, inputs.w_benefit, inputs.w_harm
    frame.workings.heading("The mean by native formulas")
    beyond = xl.IF(xl.ISNUMBER(both), both - w_benefit + w_harm, 0)
    extra = frame.work("Utility of having both, beyond the weights", beyond)
    means, sizes = [], []
    for role, (benefit, harm) in (NEW, sides[:2]), (COMPARATOR, sides[2:]):
        count = xl.MAX(1, xl.COUNT(benefit))
        gain, loss = w_benefit * xl.SUM(benefit) / count, w_harm * xl.SUM(harm) / count
        together = extra * xl.SUMPRODUCT(benefit, harm) / count
        means.append(frame.work(role, gain - loss + together))
        sizes += [xl.ABS(gain), xl.ABS(loss)]
    spread = call.entry("Patient: SD", Dependence.INDEPENDENT.label)
    size = frame.work("Scale of rounding in a mean", xl.SUM(*sizes) + spread)
    ours = call.entry("Patient: Mean", Dependence.CONDITIONAL.label)
    frame.cross_check("Mean, conditionally independent", ours, means[0] - means[1], size)


TEMPLATE = Template(NAME, TITLE, build, select, read, holds=("formula", "predict"))
