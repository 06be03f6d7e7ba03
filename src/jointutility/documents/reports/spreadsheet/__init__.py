"""The reviewer's copy: the report as a workbook with no add-in, macro or array formula.

It is written in the order in which it calculates: inputs, rows, checks, workings, then the pages
that show the report's sections. The workings offer their formulas by JSON path. A figure with no
formula is stored, and is replaced by "Stale" when anything that it depends on changes.

Keep array formulas out. On opening a file, Calc leaves them uncalculated until they are looked at,
and meanwhile does not update the cells that depend on them.
"""

from collections.abc import Sequence
from dataclasses import replace

from jointutility.analysis.run import Analysis, analyse
from jointutility.analysis.study import Basis
from jointutility.content import terms
from jointutility.documents.charts import DATA_SHEET
from jointutility.documents.layout import Book, Sheet
from jointutility.documents.reports.spreadsheet import choice, effects, icers, pages, privacy, rows
from jointutility.documents.reports.spreadsheet.inputs import write_inputs
from jointutility.documents.reports.spreadsheet.pages import Display
from jointutility.documents.reports.spreadsheet.prediction import write_predictions
from jointutility.documents.reports.spreadsheet.rows import Held
from jointutility.documents.reports.spreadsheet.workings import write_workings
from jointutility.engine.distributions import Joint

_CHECK_ROW = 1  # under each sheet's title
_STRATUM_COLUMNS = 4  # on Workings, before those of a stratum's mean outcomes


def reviewers_copy(analysis: Analysis) -> bytes:
    rows.refuse_too_many(analysis)
    privacy.refuse_readable_strata(analysis)
    study, settings, as_read = analysis.study, analysis.settings, _without_severity(analysis)
    results, further, methods = pages.sections_by_sheet(analysis)
    title = terms.report_title(analysis)
    book = Book(title)

    # Sheets stand in the order in which they are made.
    summary = _sheet(book, "Summary", pages.widths(results), title)
    inputs = write_inputs(_sheet(book, "Inputs", (50, 16, 30, 14)), as_read, study.qaly_weight)
    held: Held = {}
    typed = None
    if study.effects:
        sheet = _sheet(book, "Tables", effects.table_widths(study.effects), "The effects table")
        typed = effects.write_table(
            sheet, study.effects, terms.outcome_labels(analysis), inputs.watch
        )
    elif rows.has_tables(analysis):
        sheet = _sheet(book, "Tables", rows.table_widths(analysis), "Tables of outcomes")
        held = rows.write_tables(sheet, as_read, inputs)
    appendix = _sheet(book, "Appendix", pages.widths(further)) if further else None
    pages.write_record(_sheet(book, "Record", (18, 100), "Record of the analysis"), methods)
    columns = max(len(analysis.arms), len(study.outcome_names) + _STRATUM_COLUMNS)
    workings = _sheet(book, "Workings", (56, *[18] * columns))
    checks = _sheet(book, "Checks", (72, 16, 16, 14))
    stored = _sheet(book, "Stored", pages.widths(results + further), "Results as analysed")
    stored.print_nothing()
    draw_columns = None
    if rows.has_draws(analysis):
        widths = rows.draw_widths(analysis)
        draw_columns = rows.LongColumns(_sheet(book, "Draws", widths))
        copies = None
        if any(isinstance(arm.model, Joint) for arm in analysis.arms):
            sorted_title = "Sorted copies, each starting from a value that is below them all"
            copies = rows.LongColumns(_sheet(book, "Sorted", widths, sorted_title))
        held = rows.write_draws(draw_columns, copies, as_read, inputs)
    _sheet(book, DATA_SHEET, (40, 40), "Chart data, as analysed").print_nothing()
    guards = inputs.watch.write(checks)

    workings.note("A result that is blank here has no formula. Its value is on the sheet Stored.")
    formulas = write_workings(workings, as_read, inputs, held, guards)
    if typed:
        formulas |= effects.write_effects(workings, analysis, inputs, typed)
    if settings.predict and study.basis is Basis.DRAWS:
        formulas |= write_predictions(workings, as_read, inputs, held, formulas)
    best_arm = choice.write_best_arm(workings, analysis, inputs, formulas)
    if draw_columns and choice.is_in_each_draw(analysis):
        formulas |= choice.write_best_in_each_draw(workings, draw_columns, as_read, inputs, held)
    if settings.wtp:
        formulas |= icers.write_icers(workings, analysis, inputs, formulas, guards)
        if draw_columns and study.basis is Basis.DRAWS:
            formulas |= icers.write_outcome_intervals(workings, analysis, inputs, held)
        formulas |= icers.at_first_price(analysis, inputs, formulas)

    writer = pages.PageWriter(Display(stored, analysis, inputs, formulas, guards), best_arm)
    writer.write(summary, results)
    if appendix:
        writer.write(appendix, further)
    for sheet in book.sheets.values():
        guards.show(sheet, _CHECK_ROW)
    return book.to_bytes()


def _without_severity(analysis: Analysis) -> Analysis:
    """The workbook holds the QALYs as they were read, so that their weight can be an input."""
    if analysis.study.qaly_weight == 1:
        return analysis
    return analyse(analysis.study, replace(analysis.settings, qaly_weight=None))


def _sheet(book: Book, name: str, widths: Sequence[float], title: str = "") -> Sheet:
    sheet = book.sheet(name, widths)
    sheet.title(title or name)
    sheet.skip()  # for the overall check
    return sheet
