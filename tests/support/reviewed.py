"""A reviewer's copy that is open in Calc, and what its pages show."""

from dataclasses import replace

from support.reference import agrees

from jointutility.content.blocks import Number, ReportTable
from jointutility.documents.reports.spreadsheet.pages import sections_by_sheet

STALE = "Stale"
HEADLINE, OVERALL_CHECK = "Summary!A3", "Summary!A2"


def tables_of(analysis):
    summary, appendix, _ = sections_by_sheet(analysis)
    blocks = (block for _, blocks in summary + appendix for block in blocks)
    return {block.key: block for block in blocks if isinstance(block, ReportTable)}


class Reviewed:
    """An open report, and where each of its tables stands."""

    def __init__(self, book, analysis):
        self.book, self.tables = book, tables_of(analysis)
        first_cells = [row[0] for row in self.rows()]
        self.tops = {key: first_cells.index(t.caption) + 1 for key, t in self.tables.items()}

    def rows(self):
        sheets = [name for name in ("Summary", "Appendix") if name in self.book.sheets()]
        return [row for name in sheets for row in self.book.rows(f"{name}!A1:J400")]

    def shown(self):
        """Each table's header and rows as they are now."""
        rows = self.rows()
        return {
            key: [row[: len(t.header)] for row in rows[self.tops[key] :][: len(t.rows) + 1]]
            for key, t in self.tables.items()
        }

    def figures(self):
        """By their paths in the JSON."""
        return {
            entry.field: cell
            for key, (_, *rows) in self.shown().items()
            for row, entries in zip(rows, self.tables[key].rows, strict=True)
            for cell, entry in zip(row, entries, strict=True)
            if isinstance(entry, Number) and entry.field and not entry.subtracted
        }

    def change(self, **inputs):
        for name, value in inputs.items():
            self.book.set(name, float(value))
        assert self.book.errors() == {}
        return self.figures()


def assert_shows_only_what_holds(report, fresh):
    """Every cell is Stale, or else what a new report would have in its place."""
    tables = tables_of(fresh)
    for key, shown in report.shown().items():
        if key == "increments_table" and len(fresh.increments) > 1:
            # Any further rows set the two best arms against each other, which the weights choose.
            fixed = sum(1 + effect.has_joint for effect in fresh.increments)
            shown, of_the_best = shown[: 1 + fixed], shown[1 + fixed :]
            assert not any(type(cell) is float for row in of_the_best for cell in row)
            tables[key] = replace(tables[key], rows=tables[key].rows[:fixed])
        if key not in tables or len(tables[key].rows) != len(shown) - 1:
            assert not any(type(cell) is float for row in shown for cell in row), key
            continue
        for row, entries in zip(shown, [tables[key].header, *tables[key].rows], strict=True):
            if not any(type(cell) is float for cell in row) and key.startswith("sensitivity"):
                continue  # its labels name an event, over figures that are all Stale
            if key == "status_table" and set(row[1:]) == {STALE}:
                continue  # it may name the two arms that were best
            for cell, entry in zip(row, entries, strict=True):
                if isinstance(entry, Number) and entry.value is not None:
                    assert cell in (STALE, agrees(entry.value, abs=1e-7)), (key, entry)
                else:
                    assert cell in (STALE, str(entry)), (key, entry)
