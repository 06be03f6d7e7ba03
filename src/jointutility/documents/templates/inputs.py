"""The Inputs sheet: asking for the weights and the other choices, and reading the answers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from jointutility.analysis.settings import MonetaryUtility, Population, Settings, Target, Utility
from jointutility.analysis.study import ONLY_ARM, Basis, Study
from jointutility.analysis.warnings import LOWEST_WILLINGNESS_TO_PAY
from jointutility.declarations import Limits, options
from jointutility.documents import formulas as xl
from jointutility.documents import layout, theme
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.layout import Cell, Input, Ref, Rule, Value
from jointutility.documents.templates.frame import Frame
from jointutility.documents.templates.saved import EXAMPLE, FORMAT_VERSION, SavedTemplate
from jointutility.documents.templates.template import TemplateContents, with_settings
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.text.wording import capitalised, quoted

TARGETS: dict[Target, str] = {
    "expected": "Expected utility",
    "patient": "A future patient",
    "group": "A group",
}
OBSERVED = "The patients observed"  # a future one may have an outcome that none of them had
YES_OR_NO = {True: "Yes", False: "No"}
NOT_STATED = "not stated"

Find = Callable[[TemplateContents], Any]  # picks one answer out of a study and its settings

_EXAMPLE_SOURCE = "Synthetic example"
NEW, COMPARATOR = "New treatment", "Comparator"  # the arms of an increment, until they are named


class Compared(NamedTuple):
    """What one arm's values are. The names are empty unless they are increments."""

    are_increments: Term
    new: Term
    comparator: Term
    described: Term  # in a sentence, or nothing


def ask(
    frame: Frame,
    label: str,
    value: Value,
    name: str,
    unit: str = "",
    rule: Rule | None = None,
    source: str = "",
) -> Term:
    """An input, with a cell for the analyst to give its source in."""
    shaded = Cell(source, theme.INPUT)
    return xl.cells(frame.inputs.input(Input(label, value, name, unit, shaded, rule)))


def ask_setting(frame: Frame, name: str, chosen: Settings | Population | None) -> Term:
    """Ask for a number as it is declared. `read_inputs` reads it back by the same name."""
    declared = (options(Settings) | options(Population))[name]
    assert isinstance(declared.takes, Limits)
    value = getattr(chosen, name) if chosen else declared.default
    return ask(frame, declared.label, value, name, declared.unit, layout.within(declared.takes))


def _source_of(value: Ref) -> Ref:
    return Ref(value.sheet, value.top, layout.INPUT_HEADER.index("Source"))


def section(frame: Frame, heading: str) -> None:
    frame.inputs.heading(heading)
    label, value, unit, source = layout.INPUT_HEADER
    unit_heading = Cell(unit, replace(theme.HEADER, align="left", indent=1))
    value_heading = Cell(value, replace(theme.HEADER, align="right", indent=1))
    frame.inputs.header([label, value_heading, unit_heading, source], text_columns=4)


class Inputs:
    """The settings as terms. The example's answers and names never label the analyst's data.

    A template that needs to know the target, or whether values are increments, goes on to ask.
    """

    def __init__(
        self,
        frame: Frame,
        example: TemplateContents,
        given: TemplateContents | None,
        example_in_use: Term,
        unnamed: tuple[Operand, Operand] | None = None,
        *,
        weighs_qalys: bool = False,
    ) -> None:
        """`unnamed` is what to call the outcomes while the analyst has not named them."""
        self.frame, self._example, self._given = frame, example, given
        self.example_in_use = example_in_use
        self._settings = (given or example).settings
        self._wtp_asked, self._population_asked = 1, False
        self._ask(unnamed, weighs_qalys)

    def _ask(self, unnamed: tuple[Operand, Operand] | None, weighs_qalys: bool) -> None:
        """Ask about one benefit and one harm. A template of more has questions of its own."""
        frame = self.frame
        self._ask_weights()
        self._ask_decision_rule()
        if weighs_qalys:
            self._ask_qaly_weight()
        self._ask_names(unnamed or ("Benefit", "Harm"))
        cost = xl.IF(self.is_wtp, "", xl.joined(self.written(self.w_harm), " × "))
        gain = xl.joined(self.written(self.w_benefit), " × ", self.benefit)
        if weighs_qalys:
            severity = xl.joined(" × a severity weight of ", self.qaly_weight)
            gain = xl.joined(gain, xl.IF(self.is_weighted, severity, ""))
        formula = xl.joined(self.utility_heading, " = ", gain, " − ", cost, self.harm, ".")
        self.formula_in_words = frame.work("The utility in words", xl.IFERROR(formula, ""))

    @staticmethod
    def written(weight: Term) -> Term:
        """Write a weight as it was typed, but with its thousands marked."""
        return xl.IF(weight.equals(xl.INT(weight)), xl.FIXED(weight, 0), xl.joined(weight, ""))

    def worded(self, in_money: Operand, otherwise: Operand) -> Term:
        """Choose the words that suit a willingness to pay, or those that suit other weights."""
        return xl.IF(self.is_wtp, in_money, otherwise)

    def _ask_qaly_weight(self) -> None:
        frame = self.frame
        asked = ask_setting(frame, "qaly_weight", self._settings)
        is_blank = xl.COUNTA(asked).equals(0)
        frame.require(
            "The severity weight is a number above 0, or blank",
            xl.OR(is_blank, xl.AND(xl.ISNUMBER(asked), asked > 0)),
            "On the Inputs sheet, enter a severity weight above 0, such as 1.2, or leave it blank.",
        )
        self.qaly_weight = frame.work("Severity weight in use", xl.IF(is_blank, 1, asked))
        self.is_weighted = frame.work("The QALYs are weighted", self.qaly_weight.differs(1))
        frame.require(
            "A severity weight goes with a willingness to pay",
            xl.OR(self.is_wtp, xl.NOT(self.is_weighted)),
            "A severity weight needs a willingness to pay. On the Inputs sheet, clear it, or "
            "answer Yes to the question below the weights.",
        )

    def _ask_weights(self) -> None:
        frame, settings = self.frame, self._settings
        source = "" if self._given else _EXAMPLE_SOURCE
        section(frame, "Net utility = benefit weight × benefit − harm weight × harm")
        self.w_benefit, self.w_harm = (
            ask(frame, label, weights[0], name, "utility per unit", layout.at_least(0), source)
            for label, weights, name in (
                ("Benefit weight, or willingness to pay", settings.w_benefit, "w_benefit"),
                ("Harm weight (1 for a cost)", settings.w_harm, "w_harm"),
            )
        )
        question = "Is the benefit weight a willingness to pay, and the harm a cost?"
        given, rule = YES_OR_NO[bool(settings.wtp)], layout.one_of(list(YES_OR_NO.values()))
        answer = ask(frame, question, given, "weight_is_wtp", "choose from the list", rule)
        frame.require(
            "The question below the weights is answered Yes or No, or left blank",
            xl.OR(*(answer.equals(each) for each in [*YES_OR_NO.values(), ""])),
            "On the Inputs sheet, answer Yes or No to the question below the weights.",
        )
        frame.workings.heading("Labels in use")
        self.is_wtp = frame.work("The weight is a willingness to pay", answer.equals("Yes"))
        names = MonetaryUtility.name, Utility.name
        self.utility = frame.work("Name of the utility", xl.IF(self.is_wtp, *names))
        heading = xl.IF(self.is_wtp, *map(capitalised, names))
        self.utility_heading = frame.work("As a heading", heading)

    def _ask_decision_rule(self) -> None:
        frame, settings = self.frame, self._settings
        self.threshold, self.required, self.level = (
            ask_setting(frame, name, settings) for name in ("threshold", "required", "level")
        )
        numbers = self.w_benefit, self.w_harm, self.threshold, self.required, self.level
        frame.require(
            "The weights, threshold, required probability and level are numbers",
            xl.COUNT(*numbers).equals(len(numbers)),
            "Enter a number for both weights, the net utility to exceed, the required probability "
            "and the level, on the Inputs sheet.",
        )
        frame.require(
            "Neither weight is negative",
            xl.MIN(self.w_benefit, self.w_harm) >= 0,
            "Enter weights of 0 or more on the Inputs sheet. The harm is subtracted for you.",
        )
        frame.require(
            "The required probability and the level lie between 0 and 1",
            xl.AND(self.required >= 0, self.required <= 1, self.level > 0, self.level < 1),
            "Enter a required probability and a level from 0 to 1, such as 0.95, on the Inputs "
            "sheet.",
        )
        frame.require(
            "With a willingness to pay, the weight of the cost is 1",
            xl.OR(xl.NOT(self.is_wtp), self.w_harm.equals(1)),
            "With a willingness to pay, the harm is a cost and its weight is 1. On the Inputs "
            "sheet, enter 1, or answer No to the question below the weights.",
        )
        self._advise_on_weights()

    def _advise_on_weights(self) -> None:
        frame, example = self.frame, self._example.settings
        least = frame.work(
            "Least threshold that looks like a willingness to pay", LOWEST_WILLINGNESS_TO_PAY
        )
        # Health economists call the willingness to pay "the threshold".
        slip = frame.work(
            "The threshold looks like one",
            xl.AND(self.w_harm.equals(1), self.threshold >= xl.MAX(least, self.w_benefit / 4)),
        )
        advice = xl.joined(
            *("The net utility to exceed is ", xl.FIXED(self.threshold, 0), ", but it is not the "),
            "willingness to pay. Enter that as the benefit weight, and 0 as the net utility to "
            "exceed.",
        )
        if_meant = " If you do mean it, answer No to the question below the weights."
        frame.require(
            "The willingness to pay has not been typed as the net utility to exceed",
            xl.NOT(xl.AND(slip, self.is_wtp)),
            xl.joined(advice, if_meant),
        )
        # A small willingness to pay is too like a real margin to stop the results.
        is_near = xl.AND(self.is_wtp, self.threshold > 0, self.threshold >= self.w_benefit / 4)
        frame.advise(
            "The net utility to exceed is a plausible margin", xl.NOT(xl.OR(slip, is_near)), advice
        )
        untouched = xl.AND(
            self.w_benefit.equals(example.w_benefit[0]),
            self.w_harm.equals(example.w_harm[0]),
            xl.cells(_source_of(self.w_benefit.place)).equals(_EXAMPLE_SOURCE),
        )
        frame.advise(
            "The weights belong with the data in use",
            xl.OR(self.example_in_use, xl.NOT(untouched)),
            "The weights are still the example's. Enter yours, with a source, on the Inputs sheet.",
        )

    def _ask_names(self, unnamed: tuple[Operand, Operand]) -> None:
        self.frame.example.heading("What the example describes")
        section(self.frame, "What your data describe")
        self.benefit = self._ask_outcome("benefit", "benefit", "better", unnamed[0])
        self.harm = self._ask_outcome("harm", "harm or cost", "worse", unnamed[1])
        self.units = self.question("Unit of net utility", "units", lambda x: x.settings.units)

    def _ask_outcome(self, side: str, words: str, more_is: str, unnamed: Operand) -> Term:
        """Return its name with its unit."""

        def name(contents: TemplateContents) -> str:
            return str(getattr(contents.study, f"{side}_names")[0])

        label, unit = f"Name of the {words} (more is {more_is})", attrgetter(f"study.{side}_unit")
        # Our own heading over a column of draws gives way to the field's word.
        is_ours = xl.AND(self.is_wtp, xl.term(unnamed).equals(side.capitalize()))
        unnamed = xl.IF(is_ours, "QALYs" if side == "benefit" else "Cost", unnamed)
        named = self.question(label, f"{side}_name", name, unnamed)
        return with_unit(named, self.question(f"Unit of the {words}", f"{side}_unit", unit))

    def ask_arm_name(self) -> Term:
        """Ask for the name of a template's one arm, which is empty if it has none."""

        def name(contents: TemplateContents) -> str:
            return next((each for each in contents.study.arm_names if each != ONLY_ARM), "")

        return self.question("Name of the arm", "arm_name", name)

    def ask_target(self, implied: Term | None = None) -> Term:
        """One of the labels in TARGETS, or NOT_STATED. `implied` stands in for no answer."""
        target = self.choice("Target", "target", TARGETS, lambda x: x.settings.target)
        if implied is not None:
            in_use = xl.IF(target.equals(NOT_STATED), implied, target)
            target = self.frame.work("Target in use", in_use)
        self.frame.footnotes += [
            "Expected utility: values are parameter draws, as from a probabilistic sensitivity "
            "analysis. They leave out variation between patients.",
            "A future patient: values are one patient's outcomes. A group: they are the mean "
            "outcomes of a future group.",
        ]
        self.frame.advise(
            "The target is stated",
            target.differs(NOT_STATED),
            "State the target on the Inputs sheet: expected utility, a future patient or a group.",
        )
        return target

    def ask_increments(self) -> Compared:
        """Ask whether a template's one arm is an increment, and over which comparator."""
        work, arm = self.frame.work, self.ask_arm_name()
        label = "Are the values increments (that arm minus a comparator)?"
        answer = self.choice(label, "increments", YES_OR_NO, lambda x: x.settings.are_increments)
        named = self.question(
            "If so, the comparator", "comparator", lambda x: x.settings.comparator
        )
        are_increments = work("They are increments", answer.equals("Yes"))
        new, comparator = (
            work(role, xl.IF(are_increments, xl.IF(name.equals(""), role, name), ""))
            for role, name in ((NEW, arm), (COMPARATOR, named))
        )
        alone = xl.IF(arm.equals(""), "", xl.joined(arm, "."))
        described = xl.IF(are_increments, xl.joined(new, " minus ", comparator, "."), alone)
        return Compared(are_increments, new, comparator, work("What the values are", described))

    def choice(self, label: str, name: str, choices: Mapping[Any, str], find: Find) -> Term:
        """A question that is answered from a list. `find` gives a key of `choices`, or None."""

        def chosen(contents: TemplateContents) -> str:
            key = find(contents)
            if key is not None and key not in choices:
                raise InputError(f'{name} is "{key}". Choose {", ".join(map(str, choices))}.')
            return choices.get(key, "")

        answer = self.question(label, name, chosen, NOT_STATED, list(choices.values()))
        self.frame.require(
            f"The answer to “{label}” is from its list",
            xl.OR(*(answer.equals(each) for each in [*choices.values(), NOT_STATED])),
            f"On the Inputs sheet, answer “{label}” from its list.",
        )
        return answer

    def question(
        self,
        label: str,
        name: str,
        find: Find,
        unanswered: Operand = "",
        choices: list[str] | None = None,
    ) -> Term:
        """The answer in use: the analyst's, or else the example's while its data are in use."""
        frame, rule = self.frame, layout.one_of(choices) if choices else None
        given = find(self._given) if self._given else None
        unit = "choose from the list" if choices else "text"
        yours = ask(frame, label, given or None, name, unit, rule)
        shown = Cell(find(self._example) or None, replace(theme.BODY, wrap=False))
        its = xl.cells(frame.example.row([label, shown])[0, 1].named(EXAMPLE + name))
        fallback = xl.IF(self.example_in_use, its, unanswered)
        return frame.work(label, xl.joined(xl.IF(yours.equals(""), fallback, yours), ""))

    def target_argument(self, target: Term) -> Term:
        """The target as the worksheet functions take it."""
        word: Operand = ""
        for key, label in reversed(TARGETS.items()):
            word = xl.IF(target.equals(label), key, word)
        return self.frame.work("Target, as an argument", word)

    def wording_argument(self) -> Term:
        return self.frame.work("Wording, as an argument", xl.IF(self.is_wtp, "monetary", "utility"))

    def ask_further_wtp(self, count: int) -> list[Term]:
        values = [*self._settings.wtp, *[None] * (self._wtp_asked + count)]
        first, self._wtp_asked = self._wtp_asked, self._wtp_asked + count
        label = "A further willingness to pay, if any"
        asked = [
            ask(self.frame, label, values[at], f"wtp_{at + 1}", "per QALY", layout.at_least(0))
            for at in range(first, self._wtp_asked)
        ]
        self.frame.require(
            "Each further willingness to pay is a number, or blank",
            xl.AND(xl.COUNT(*asked).equals(xl.COUNTA(*asked)), xl.MIN(*asked) >= 0),
            "On the Inputs sheet, a further willingness to pay is not a number of 0 or more.",
        )
        return asked

    def ask_population(self) -> Term:
        """The patients over all the years, discounted after the first, or else empty text."""
        frame, given, self._population_asked = self.frame, self._settings.population, True
        yearly, years, rate = (ask_setting(frame, name, given) for name in options(Population))
        is_blank = xl.COUNTA(yearly, years).equals(0)
        in_range = xl.AND(
            yearly >= 0, years >= 1, years.equals(xl.INT(years)), rate >= 0, rate <= 1
        )
        frame.require(
            "The population is given in full, or not at all",
            xl.IF(is_blank, True, xl.AND(xl.COUNT(yearly, years, rate).equals(3), in_range)),
            "For the population, enter the yearly patients, a whole number of years and a discount "
            "rate such as 0.035 on the Inputs sheet, or leave the first two blank.",
        )
        discounted = xl.IF(rate > 0, (1 - (1 + rate) ** -years) * (1 + rate) / rate, years)
        return frame.work("Patients, discounted", xl.IF(is_blank, "", yearly * discounted))

    def sign(self, kind: str) -> None:
        """End the sheet: say which template this is, and keep what only a report uses."""
        frame, sheet = self.frame, self.frame.inputs
        settings = self._settings
        if frame.footnotes:
            sheet.skip()
        for line in frame.footnotes:
            sheet.note(line)
        further = len(settings.wtp[self._wtp_asked :]) if self._given else 0
        while f"wtp_{self._wtp_asked + further + 1}" in frame.earlier_names:
            further += 1
        has_population = settings.population or "yearly_patients" in frame.earlier_names
        population = has_population and not self._population_asked
        title = settings.title or "report_title" in frame.earlier_names
        if title or further or population:
            section(frame, "For a report made from this file")
        if title:
            ask(frame, "Title", settings.title, "report_title", "text")
        if further:
            self.ask_further_wtp(further)
        if population:
            self.ask_population()
        sheet.heading("About this file")
        for label, value, name in (
            ("Template", kind, "template_kind"),
            ("Format version", FORMAT_VERSION, "template_format"),
        ):
            shown = Cell(value, theme.FIGURE, theme.GENERAL)
            sheet.row([label, shown])[0, 1].named(name)


def with_unit(name: Term, unit: Term) -> Term:
    return xl.joined(name, xl.IF(unit.equals(""), "", xl.joined(" (", unit, ")")))


def read_inputs(saved: SavedTemplate) -> TemplateContents:
    """Read the settings and the outcomes' names, into a study that has no data yet."""
    # An effects table has its weights among its data.
    weights: dict[str, Any] = {
        name: (saved.number(name, kinds.number("", 0)),)
        for name in ("w_benefit", "w_harm")
        if name in saved
    }
    settings = Settings(
        **weights,
        **_numbers(saved, Settings),
        target=read_choice(saved, "target", TARGETS),
        units=saved.answer("units") or None,
        are_increments=read_choice(saved, "increments", YES_OR_NO),
        title=saved.text("report_title") or None,
        population=_read_population(saved),
    )
    if read_choice(saved, "weight_is_wtp", YES_OR_NO):
        (w_benefit,), (w_harm,) = settings.w_benefit, settings.w_harm
        if w_harm != 1:
            raise InputError(f"With a willingness to pay the harm weight is 1, not {w_harm:g}.")
        settings = replace(settings, wtp=(w_benefit, *_further_wtp(saved)))
    study = Study(
        basis=Basis.DRAWS,
        benefit_names=(saved.answer("benefit_name") or ("QALYs" if settings.wtp else "Benefit"),),
        harm_names=(saved.answer("harm_name") or ("Cost" if settings.wtp else "Harm"),),
        benefit_unit=saved.answer("benefit_unit"),
        harm_unit=saved.answer("harm_unit"),
    )
    return TemplateContents(study, settings)


def read_arm(saved: SavedTemplate, contents: TemplateContents) -> tuple[str, TemplateContents]:
    """Return the arm's name, and the filling with its comparator."""
    if not contents.settings.are_increments:
        return saved.answer("arm_name") or ONLY_ARM, contents
    comparator = saved.answer("comparator") or COMPARATOR
    return saved.answer("arm_name") or NEW, with_settings(contents, comparator=comparator)


def _read_population(saved: SavedTemplate) -> Population | None:
    if not (saved.text("yearly_patients") or saved.text("years")):
        return None
    return Population(**_numbers(saved, Population))


def _numbers(saved: SavedTemplate, kind: type) -> dict[str, Any]:
    """Read each number that `ask_setting` asked for. One with no default may be left blank."""
    return {
        name: saved.number(name, kinds.within(declared.takes))
        for name, declared in options(kind).items()
        if declared.label and isinstance(declared.takes, Limits) and name in saved
        if declared.default is not None or saved.text(name)
    }


def _further_wtp(saved: SavedTemplate) -> list[float]:
    names = takewhile(saved.__contains__, (f"wtp_{number}" for number in count(2)))
    return [saved.number(name, kinds.number("", 0)) for name in names if saved.text(name)]


def read_choice(saved: SavedTemplate, name: str, choices: Mapping[Any, str]) -> Any:
    text = saved.answer(name)
    for key, label in choices.items():
        if text.lower() == label.lower():
            return key
    if text:
        raise InputError(f"{name} is {quoted(text)}. Choose {' or '.join(choices.values())}.")
    return None
