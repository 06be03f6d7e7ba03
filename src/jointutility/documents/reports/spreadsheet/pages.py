"""The sheets that people read. They show formulas, or stored values while those hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from jointutility.analysis.run import Analysis
from jointutility.content import terms
from jointutility.content.blocks import (
    Block,
    Emphasis,
    Figure,
    Number,
    Paragraph,
    Part,
    ReportTable,
)
from jointutility.content.choice import evpi_table
from jointutility.content.effects import weight_in_words
from jointutility.content.methods import RECORD
from jointutility.content.outline import sections
from jointutility.documents import formulas as xl
from jointutility.documents import theme
from jointutility.documents.formulas.models import Weights
from jointutility.documents.layout import Cell, Content, Sheet
from jointutility.documents.reports.spreadsheet.figures import CHART_COLUMNS, draw
from jointutility.documents.reports.spreadsheet.inputs import STALE, Guards, InputCells, as_typed
from jointutility.documents.reports.spreadsheet.workings import Formulas
from jointutility.errors import InputError
from jointutility.text.wording import exact

Label = str | xl.Term

STORED_MARK = "†"
CAPTION = replace(theme.TEXT, bold=True, colour=theme.NAVY)
WORDS = replace(theme.BODY, align="left", indent=1)  # clear of any figure to their left

_STALE_WORDS = f"{STALE}: the text as analysed is on the sheet Stored."
_SAME_FIGURE = 1e-6  # the share by which rounding may part a formula from the analysis

# Stored values are taken to depend on every input, except in these exhibits and fields.
_OF_THE_DATA_ALONE = {"inputs_table", "correlations_table", "baseline_table"}
_OF_THE_DATA_ALONE |= {"icers_table", "pairwise_icers_table", "quadrants_table"}
_CURVES = {"acceptability_figure", "acceptability_close_up_figure", "evpi_figure"}
_AT_ANY_PRICE = {"icer_intervals_table", "outcome_intervals_table", "icer_convergence_figure"}
_AT_ANY_PRICE |= _CURVES
# The words in these columns say what a row is, and no change alters that.
_ROW_NAMES = {"Arm", "Outcome", "Pairing", "Dependence", "Analysis"}
_AT_A_LATER_PRICE = re.compile(r"by_wtp\[[1-9]")
Page = list[tuple[str, list[Block]]]  # a sheet's sections, each under its title

_FIRST_WIDTH, _LEAST_WIDTH = 60, 11
_STALE_LOOK = replace(theme.BAD, bold=False)


@dataclass(frozen=True)
class Quotation:
    """An input that labels such as "Lower 95% limit" quote, and must follow as figures do."""

    fields: str  # a pattern for those figures' paths. If it is empty, any label may
    as_analysed: str
    now: xl.Term

    def applies_to(self, fields: Sequence[str]) -> bool:
        return not self.fields or any(re.search(self.fields, field) for field in fields)

    def in_label(self, label: xl.Term) -> xl.Term | None:
        """Return the label with its last mention of the value brought up to date, if it has one."""
        whole_number = rf"(?<![\d.,]){re.escape(self.as_analysed)}(?![.,]?\d)"
        mentions = list(re.finditer(whole_number, label.value))
        if not mentions:
            return None
        earlier = label.value[: mentions[-1].start()].count(self.as_analysed)
        return xl.SUBSTITUTE(label, self.as_analysed, self.now, earlier + 1)


def quotations(
    analysis: Analysis, inputs: InputCells, data_unchanged: xl.Term
) -> Iterator[Quotation]:
    def of_input(fields: str, cell: xl.Term) -> Quotation:
        return Quotation(fields, exact(cell.value), as_typed(cell))

    yield of_input(r"\.[Pp]robability\b", inputs.threshold)
    percent = xl.joined(100 * inputs.level, "%")
    yield Quotation(r"\.(lower|upper)$", terms.level_label(analysis), percent)
    w_benefit = inputs.w_benefit
    if inputs.wtp is not None:
        w_benefit = [inputs.wtp] * len(w_benefit)  # without the severity weight
        yield of_input(r"^by_wtp\[0\]", inputs.wtp)
    for at, weight in enumerate(Weights(w_benefit, inputs.w_harm).signed_weights):
        rounded = weight_in_words(weight.value)
        typed = xl.joined(xl.IF(weight < 0, "−", ""), as_typed(xl.ABS(weight)))
        now = xl.IF(weight.equals(weight.value), rounded, typed)
        yield Quotation(rf"^effects.*\.outcomes\[{at}\]", rounded, now)
    for size in dict.fromkeys(result.size for result in (*analysis.arms, *analysis.increments)):
        yield Quotation("", size, xl.IF(data_unchanged, size, "data edited"))


@dataclass(frozen=True)
class Display:
    stored: Sheet  # which keeps every table and sentence as analysed
    analysis: Analysis
    inputs: InputCells
    formulas: Formulas
    guards: Guards

    def words(self, text: str, otherwise: xl.Operand = _STALE_WORDS, key: str = "") -> xl.Term:
        """Show a sentence, or the note on an exhibit with this key, for as long as it holds."""
        kept = xl.cells(self.stored.paragraph(text))
        return xl.IF(self._guard(key), kept, otherwise)

    def warning(self, text: str) -> xl.Term:
        """No change hides a warning, though one may have put the matter right."""
        kept = xl.cells(self.stored.paragraph(text))
        return xl.IF(self.guards.all_unchanged, kept, xl.joined("(As analysed) ", kept))

    def table(self, table: ReportTable) -> tuple[Label, list[Label], list[list[Content]]]:
        """Return a table's caption, header and rows."""
        self.stored.skip()
        kept_caption = xl.cells(self.stored.row([table.caption], CAPTION))
        caption = self._label(table.caption, kept_caption, [])
        kept_header = xl.cells(self.stored.header(aligned(table, table.header))).entries
        header = [
            self._label(text, kept_header[at], [row[at] for row in table.rows])
            for at, text in enumerate(table.header)
        ]
        rows = []
        for row in table.rows:
            kept = xl.cells(self.stored.row(_row_as_analysed(row))).entries
            shown = [self._entry(table, *x) for x in zip(table.header, row, kept, strict=True)]
            if isinstance(row[0], str):
                shown[0] = self._label(row[0], kept[0], row)
            rows.append(shown)
        self.stored.skip()
        return caption, header, rows

    def _guard(self, key: str, field: str = "") -> xl.Term:
        if key in _OF_THE_DATA_ALONE and not self.inputs.stated:  # whose data are inputs
            return self.guards.data_unchanged
        if key in _AT_ANY_PRICE or _AT_A_LATER_PRICE.match(field):
            return self.guards.others_unchanged
        return self.guards.all_unchanged

    def _entry(
        self, table: ReportTable, heading: str, entry: str | Number, kept: xl.Term
    ) -> Content:
        if isinstance(entry, str):
            is_name = heading in _ROW_NAMES or entry in self._names
            words = entry if is_name else xl.IF(self._guard(table.key), kept, STALE)
            return Cell(words, WORDS)
        if (formula := self._formula_for(entry)) is not None:
            shown = xl.IF(self.guards.formulas_hold, formula, STALE)
            return Cell(shown, theme.FIGURE, f"{_number_format(entry)}_{STORED_MARK}")
        shown = xl.IF(self._guard(table.key, entry.field), kept, STALE)
        return Cell(shown, theme.FIGURE, f'{_number_format(entry)}"{STORED_MARK}"')

    def _formula_for(self, number: Number) -> xl.Term | None:
        """Return the figure's formula, if it has one, which must give the figure as analysed."""
        fields = [number.field, number.subtracted] if number.subtracted else [number.field]
        if number.value is None or not all(field in self.formulas for field in fields):
            return None
        formula, *subtracted = cells = [self.formulas[field] for field in fields]
        for other in subtracted:  # either may be Stale
            formula = xl.IF(xl.COUNT(formula, other).equals(2), formula - other, STALE)
        size = max((abs(cell.value) for cell in cells if isinstance(cell.value, float)), default=0)
        allowed = max(10.0**-number.decimals / 100, _SAME_FIGURE * size)
        if not isinstance(formula.value, float) or abs(formula.value - number.value) > allowed:
            raise InputError(
                f"The workbook's formula for {number.field} gives {formula.value}, but the "
                f"analysis gives {number.value}. A spreadsheet keeps only 15 digits, so the data "
                "may be too large beside their differences. If not, please report this fault.",
                remedy="Write a .docx.",
            )
        return formula

    def _label(self, text: str, kept: xl.Term, labelled: Sequence[str | Number]) -> Label:
        if text in self._names:
            return text
        fields = [entry.field for entry in labelled if isinstance(entry, Number)]
        for quotation in self._quotations:
            if quotation.applies_to(fields) and (label := quotation.in_label(kept)) is not None:
                return xl.IF(self.guards.all_unchanged, kept, xl.IFERROR(label, STALE))
        return text

    @cached_property
    def _quotations(self) -> list[Quotation]:
        return list(quotations(self.analysis, self.inputs, self.guards.data_unchanged))

    @cached_property
    def _names(self) -> set[str]:
        """No input changes these texts."""
        titles = [result.title for result in self.analysis.with_verdicts]
        arms = [*self.analysis.study.arm_names, *self.analysis.economics.names]
        return {"", *titles, *arms}


def aligned(table: ReportTable, header: Sequence[Label]) -> list[Content]:
    """A heading stands to the left over words, as they do."""
    over_words = replace(theme.HEADER, align="left", indent=WORDS.indent)
    return [
        label if table.is_numeric(at) or not at else Cell(label, over_words)
        for at, label in enumerate(header)
    ]


def _row_as_analysed(row: Sequence[str | Number]) -> list[Content]:
    first, *others = row
    return [first if isinstance(first, str) else _as_analysed(first), *map(_as_analysed, others)]


def _as_analysed(entry: str | Number) -> Content:
    if isinstance(entry, str):
        return Cell(entry, WORDS)
    value = str(entry) if entry.value is None else entry.value
    return Cell(value, theme.FIGURE, _number_format(entry))


def _number_format(number: Number) -> str:
    if "e" in str(number):
        return theme.SCIENTIFIC
    return f"{theme.COUNT}.{'0' * number.decimals}".rstrip(".")


def sections_by_sheet(analysis: Analysis) -> tuple[Page, Page, Page]:
    """Return the sections of the sheets Summary, Appendix and Record."""
    summary: Page = []
    appendix: Page = []
    methods: Page = []
    for part in Part:
        for section, blocks in sections(analysis, part):
            if part is Part.METHODS or section is RECORD:
                methods.append((section.title, blocks))
            elif part is Part.APPENDIX:
                appendix.append((section.title, blocks))
            else:
                summary.append(("" if part is Part.OPENING else section.title, blocks))
    _tabulate_evpi(analysis, summary)
    return summary, appendix, methods


def _tabulate_evpi(analysis: Analysis, summary: Page) -> None:
    """A sentence goes stale, so an EVPI that only a sentence gives needs a table too."""
    keys = [table.key for table in _tables(summary)]
    if not analysis.has_evpi or analysis.is_trial or "evpi_table" in keys:
        return
    for _, blocks in summary:
        if any(getattr(block, "key", "") == "expected_loss_table" for block in blocks):
            blocks.append(evpi_table(analysis))


def _tables(page: Page) -> Iterator[ReportTable]:
    return (block for _, blocks in page for block in blocks if isinstance(block, ReportTable))


def widths(page: Page) -> list[float]:
    """Sentences wrap in the first column. Each other column fits its longest figure or word."""
    rows = [row for table in _tables(page) for row in (table.header, *table.rows)]
    _, *columns = zip_longest([""] * CHART_COLUMNS, *rows, fillvalue="")
    words = [" ".join(map(str, column)).split() for column in columns]
    longest = [max(map(len, each), default=0) for each in words]
    return [_FIRST_WIDTH, *(max(_LEAST_WIDTH, length + 4) for length in longest)]


def write_record(sheet: Sheet, page: Page) -> None:
    """The record says what was done, so nothing in it goes stale."""
    sheet.header(["Item", "As analysed"], text_columns=2)
    for title, blocks in page:
        for block in blocks:
            if isinstance(block, Paragraph):
                sheet.row([title, block.text])
            elif isinstance(block, ReportTable):
                for row in block.rows:
                    sheet.row(list(map(str, row)))


@dataclass(frozen=True)
class PageWriter:
    display: Display
    best_arm: xl.Term | None  # a sentence that follows the inputs

    def write(self, sheet: Sheet, page: Page) -> None:
        """In print, a block is not split, and a heading stays with its first block."""
        for title, blocks in page:
            top = sheet.next_row
            if title:
                sheet.heading(title)
            for block in blocks:
                self._block(sheet, block)
                sheet.keep_on_one_page(top)
                top = sheet.next_row

    def _block(self, sheet: Sheet, block: Block) -> None:
        if isinstance(block, ReportTable):
            self._table(sheet, block)
        elif isinstance(block, Figure):
            self._figure(sheet, block)
        elif block.emphasis is Emphasis.HEADLINE:
            self._headline(sheet, block.text)
        elif block.emphasis is Emphasis.WARNING:
            sheet.paragraph(self.display.warning(block.text), theme.WARNING)
        else:
            _say(sheet, self.display.words(block.text), theme.TEXT)

    def _headline(self, sheet: Sheet, text: str) -> None:
        stale = f"{STALE}: the rest of the verdict was for the inputs as analysed."
        after_a_change = xl.term(stale)
        if self.best_arm is not None:
            holds = self.display.guards.formulas_hold
            after_a_change = xl.IF(holds, xl.joined(self.best_arm, f" {stale}"), stale)
        sheet.paragraph(self.display.words(text, after_a_change), theme.ANSWER, lines=4)
        sheet.paragraph(self.display.inputs.in_words, theme.NOTE)
        sheet.note(
            f"A figure marked {STORED_MARK} is stored, and says {STALE} once it is out of date. "
            "The others are formulas."
        )

    def _table(self, sheet: Sheet, table: ReportTable) -> None:
        caption, header, rows = self.display.table(table)
        sheet.row([caption], replace(CAPTION, valign="bottom"), lines=2)
        body = sheet.table(aligned(table, header), rows)
        for column in range(1, body.width):
            sheet.highlight(body[:, column], {STALE: _STALE_LOOK})
        for note in table.notes:
            _say(sheet, self.display.words(note, key=table.key), theme.NOTE)

    def _figure(self, sheet: Sheet, figure: Figure) -> None:
        """The caption stands above the chart, so that a reader learns first that it is stale."""
        chart = figure.chart()
        stale = f"{STALE}: the chart below is for the inputs as analysed."
        sheet.skip()
        words = self.display.words(chart.alt_text, stale, figure.key)
        if figure.key in _CURVES:
            moved = " The upright line stays where it was analysed."
            guards = self.display.guards
            is_moved = xl.AND(guards.others_unchanged, xl.NOT(guards.all_unchanged))
            words = xl.joined(words, xl.IF(is_moved, moved, ""))
        lines = 1 + len(chart.alt_text) // _FIRST_WIDTH + (figure.key in _CURVES)
        caption = sheet.paragraph(words, theme.NOTE, lines=lines)
        sheet.highlight(caption, {f"{STALE}:": theme.BAD})
        draw(sheet, chart, self.display.analysis.settings.threshold)


def _say(sheet: Sheet, words: xl.Term, style: theme.Style) -> None:
    """Words that have been withdrawn mislead no one, so they are only greyed."""
    sheet.highlight(sheet.paragraph(words, style), {f"{STALE}:": theme.NOTE})
