"""The sheets that an effects table is typed into, and the questions that go with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from jointutility.analysis.settings import LEVELS, Settings
from jointutility.analysis.study import Basis, Study
from jointutility.documents import formulas as xl
from jointutility.documents import layout, theme
from jointutility.documents.formulas import Operand, Term
from jointutility.documents.layout import Cell, Content, Ref, Sheet, Value
from jointutility.documents.templates.data import switch
from jointutility.documents.templates.frame import Frame
from jointutility.documents.templates.inputs import Inputs, ask, ask_setting, section
from jointutility.documents.templates.saved import EXAMPLE, YOURS
from jointutility.documents.templates.template import TemplateContents
from jointutility.engine.conventions import LEVEL
from jointutility.functions.effect_rows import ARM_COLUMNS, DIRECTIONS, OUTCOME_COLUMNS, TypedAs

OUTCOMES, ARMS = 12, 4

_WIDTHS = 5, 36, 9, 9, 13, *[10] * (ARMS * len(ARM_COLUMNS))
_INSTRUCTIONS = (
    "Name two to four arms. Then give each outcome a row, and say whether more of it is better or "
    "worse.",
    "Weight: what one patient's event is worth, or one unit of a mean or rate. It is never "
    "negative, and never for a percentage point.",
    "Counts need events and patients. A Percentage (12.5, with no % sign), a Proportion (0.125) or "
    "a Mean or rate needs its standard error or both limits.",
    "Give each arm's own figures, and not differences or ratios between arms.",
)
_EXAMPLE = TemplateContents(Study(basis=Basis.EFFECTS), Settings(units="points"))
_EXAMPLE_ARMS = "Usual care", "New treatment"


def _counts(events: int, patients: int) -> list[Value]:
    return [events, patients, None, None, None]


def _estimate(value: float, error: float) -> list[Value]:
    return [value, None, error, None, None]


def _interval(value: float, lower: float, upper: float) -> list[Value]:
    return [value, None, None, lower, upper]


_EXAMPLE_ROWS: list[list[Value]] = [
    ["Response", "Better", 10, "Counts", *_counts(164, 400), *_counts(212, 400)],
    ["Admission", "Worse", 15, "Percentage", *_interval(14, 10.6, 17.4), *_interval(10, 7.1, 12.9)],
    ["Days of pain", "Worse", 0.1, "Mean or rate", *_estimate(12.4, 0.6), *_estimate(10.9, 0.6)],
    ["Nausea", "Worse", 2, "Counts", *_counts(48, 400), *_counts(88, 400)],
    ["Serious infection", "Worse", 20, "Counts", *_counts(12, 400), *_counts(22, 400)],
]


class TypedCells(NamedTuple):
    """The ranges in use: the analyst's, or else the example's."""

    example_in_use: Term
    outcomes: Term
    arms: Term
    correlations: Term


def ask_table(frame: Frame) -> TypedCells:
    sheet = frame.sheet("Effects", _WIDTHS, "Your effects table", printed=True)
    for line in _INSTRUCTIONS:
        sheet.note(line)
    arms, outcomes = _table(sheet, YOURS, theme.INPUT, (), ())
    for heading, rule in (
        ("More is", layout.one_of(DIRECTIONS)),
        ("Weight", layout.at_least(0)),
        ("Typed as", layout.one_of(list(TypedAs))),
    ):
        sheet.validate(outcomes.place[:, OUTCOME_COLUMNS.index(heading)], rule)
    sheet.validate(outcomes.place[:, len(OUTCOME_COLUMNS) :], layout.any_number())
    correlations = _ask_correlations(frame, outcomes[:, 0])
    frame.add_back_sheets((44, *_WIDTHS[1:]))
    its_arms, its_outcomes = _table(
        frame.example, EXAMPLE, theme.BODY, _EXAMPLE_ARMS, _EXAMPLE_ROWS
    )
    frame.workings.heading("Values in use")
    example_in_use = switch(frame, xl.COUNTA(arms, outcomes, correlations).equals(0))
    return TypedCells(
        example_in_use,
        frame.define("outcomes_in_use", xl.IF(example_in_use, its_outcomes, outcomes)),
        frame.define("arms_in_use", xl.IF(example_in_use, its_arms, arms)),
        correlations,
    )


def _table(
    sheet: Sheet, owner: str, style: theme.Style, arms: Sequence[str], rows: Sequence[list[Value]]
) -> tuple[Term, Term]:
    """Write the arms' names and the outcomes' rows, and return the cells of each."""
    sheet.skip()
    sheet.header(["Arm", "Name"], text_columns=2)
    names = xl.cells(_numbered(sheet, [[x] for x in arms], ARMS, 1, style).named(owner + "arms"))
    sheet.skip()
    above: list[Content] = [None] * (1 + len(OUTCOME_COLUMNS))
    for number, name in enumerate(names.entries, 1):
        above += [xl.joined(f"Arm {number}: ", name), *[None] * (len(ARM_COLUMNS) - 1)]
    sheet.row(above, replace(theme.TEXT, bold=True, colour=theme.NAVY))
    header = [*OUTCOME_COLUMNS, *ARM_COLUMNS * ARMS]
    sheet.header(["No.", *header], text_columns=1 + len(OUTCOME_COLUMNS))
    outcomes = _numbered(sheet, rows, OUTCOMES, len(header), style)
    return names, xl.cells(outcomes.named(owner + "outcomes"))


def _numbered(
    sheet: Sheet, rows: Sequence[list[Value]], height: int, width: int, style: theme.Style
) -> Ref:
    """Write numbered rows, filled out with blanks, and return them without their numbers."""
    block = sheet.reserve(height, 1 + width)
    for at in range(height):
        sheet.put(block[at, 0], at + 1, replace(theme.BODY, align="left"), theme.GENERAL)
        values = rows[at] if at < len(rows) else []
        for column, value in enumerate([*values, *[None] * (width - len(values))], 1):
            sheet.put(block[at, column], value, style, theme.GENERAL)
    return block[:, 1:]


def _ask_correlations(frame: Frame, names: Term) -> Term:
    sheet = frame.sheet(
        "Correlations", (40, *[8] * OUTCOMES), "Correlations, if you know them", printed=True
    )
    sheet.note("Leave this sheet blank, and the results show all that any correlations could do.")
    sheet.note(
        "Otherwise give every pair of outcomes, in either half of the square. Each is the "
        "correlation among one arm's patients."
    )
    sheet.skip()
    blanks = [Cell(None, theme.INPUT, theme.GENERAL)] * OUTCOMES
    rows: list[list[Content]] = [
        [xl.joined(f"{number}  ", name), *blanks] for number, name in enumerate(names.entries, 1)
    ]
    square = sheet.table(["Outcome", *map(str, range(1, OUTCOMES + 1))], rows)[:, 1:]
    sheet.validate(square, layout.between(-1, 1))
    return xl.cells(square.named(YOURS + "correlations"))


class EffectsInputs(Inputs):
    """The weights and the outcomes' names are in the table, so they are not asked for here."""

    def __init__(self, frame: Frame, example_in_use: Term) -> None:
        super().__init__(frame, _EXAMPLE, None, example_in_use)

    def _ask(self, unnamed: tuple[Operand, Operand] | None, weighs_qalys: bool) -> None:
        frame = self.frame
        frame.example.heading("What the example describes")
        section(frame, "The comparison")
        label = "Name of the comparator (blank for the first arm)"
        self.comparator = self.question(label, "comparator", lambda x: x.settings.comparator)
        label = "Name of the arm to show in detail (blank for the most favourable)"
        self.arm = self.question(label, "arm_in_detail", lambda _: None)
        self.units = self.question("Unit of the weights", "units", lambda x: x.settings.units)
        label = "Level of the intervals that you typed"
        self.typed_level = ask(
            frame, label, LEVEL, "typed_level", "probability", layout.within(LEVELS)
        )
        section(frame, "What a conclusion requires")
        self.threshold, self.required, self.level = (
            ask_setting(frame, name, None) for name in ("threshold", "required", "level")
        )
        numbers = self.threshold, self.required, self.level, self.typed_level
        frame.require(
            "The threshold, the required probability and the levels are numbers",
            xl.COUNT(*numbers).equals(len(numbers)),
            "On the Inputs sheet, enter a number for the net utility to exceed, the required "
            "probability and both levels.",
        )
        self.formula_in_words = xl.term(
            "Net benefit adds up each outcome's difference times its weight, with a minus sign "
            "where more is worse."
        )
