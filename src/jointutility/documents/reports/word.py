"""The report in Word, in our own style or an organisation's, with numbered tables and figures."""

import io
from collections import Counter
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.exceptions import OpcError
from docx.opc.oxml import serialize_part_xml
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Mm, Pt, RGBColor

from jointutility.analysis.run import Analysis
from jointutility.content import terms
from jointutility.content.blocks import Block, Chart, Emphasis, Paragraph, Part, ReportTable
from jointutility.content.outline import sections
from jointutility.documents import theme
from jointutility.documents.reports.pictures import INCHES, picture
from jointutility.errors import InputError
from jointutility.text.wording import writable

# Sizes in points, for a document that does not define these styles itself.
_STYLES = {"Title": 20, "Heading 1": 14, "Heading 2": 12, "Caption": 9}
_STYLE_PARTS = ("styles", "numbering", "settings", "webSettings", "theme", "fontTable")
_NOTES = ("footnotes", "endnotes")
_LONGEST_UNBROKEN = 16  # rows, of a table that is kept on one page
_PADDING, _WIDEST = 3, 60  # in characters


def plain_document() -> Document:
    document = docx.Document()
    # python-docx writes 14, for Word 2010, which later versions open in Compatibility Mode.
    (mode,) = document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']")
    mode.set(qn("w:val"), "15")
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(25)
    document.styles["Normal"].font.name = theme.FONT
    document.styles["Normal"].paragraph_format.space_after = Pt(6)
    for name in _STYLES:
        _format(document.styles[name], name)
    _empty(document)
    return document


def house_document(path: Path) -> tuple[Document, Any]:
    """Return the document without its text, and the style of its first table if it has one."""
    try:
        document = docx.Document(str(path))
    except (OpcError, BadZipFile, OSError, KeyError, ValueError, SyntaxError):
        raise InputError(
            f"Cannot read {path} as a Word document. Open it in Word and save it as .docx."
        ) from None
    table_style = document.tables[0].style if document.tables else None
    _inherit_headers(document)
    for name in _STYLES:
        if name not in document.styles:
            _format(document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=True), name)
    _empty(document)
    return document, table_style


def _format(style: Any, name: str) -> None:
    style.font.size, style.font.bold = Pt(_STYLES[name]), True
    style.font.color.rgb = RGBColor.from_string(theme.NAVY.removeprefix("#"))
    style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(10), Pt(4)
    style.paragraph_format.keep_with_next = True


def _inherit_headers(document: Document) -> None:
    """Only the last section is kept, and it may have its headers "same as previous"."""
    *earlier, last = document.element.xpath("//w:sectPr[not(parent::w:sectPrChange)]") or [None]
    for section in reversed(earlier):
        for reference in section.xpath("w:headerReference | w:footerReference"):
            kind = reference.tag, reference.get(qn("w:type"))
            if kind not in {(own.tag, own.get(qn("w:type"))) for own in last}:
                last.insert(0, deepcopy(reference))


def _drop_notes(part: Any) -> None:
    notes = parse_xml(part.blob)
    for note in list(notes):
        if note.get(qn("w:type")) is None:  # the typed ones are separators, which Word needs
            notes.remove(note)
    part._blob = serialize_part_xml(notes)


def _empty(document: Document) -> None:
    """Remove the text and all that came with it: pictures, comments, notes and authors."""
    body = document.element.body
    body.clear_content()
    used = set(body.xpath(".//@r:id"))  # the headers and footers
    for key, relation in list(document.part.rels.items()):
        kind = relation.reltype.rpartition("/")[2]
        if kind in _NOTES:
            _drop_notes(relation.target_part)
        elif kind not in _STYLE_PARTS and key not in used:
            del document.part.rels[key]
    package = document.part.package
    for key, relation in list(package.rels.items()):
        if relation.reltype.endswith("thumbnail"):
            del package.rels[key]
    properties = document.core_properties
    properties.author = properties.last_modified_by = properties.comments = properties.subject = ""
    properties.created = properties.modified = datetime.now(UTC)


def add_table(document: Any, table: ReportTable, style: Any, width: int) -> Any:
    """Add a table, ruled in our own way if there is no style. `width` is in EMU."""
    grid = document.add_table(3, len(table.header), style)
    grid.autofit = False
    widths = _widths(table, width)
    for column, column_width in zip(grid.columns, widths, strict=True):
        column.width = column_width
    # Formatting a cell is slow, so each row is a copy of one of these three.
    header, kept_with_next, free = blanks = [row._tr for row in grid.rows]
    numeric = [table.is_numeric(at) for at in range(len(widths))]
    for row in grid.rows:
        is_header, properties = row._tr is header, row._tr.get_or_add_trPr()
        properties.append(element("cantSplit"))
        if is_header:
            properties.append(element("tblHeader"))
        for column, cell in enumerate(row.cells):
            cell.width, paragraph = widths[column], cell.paragraphs[0]
            paragraph.add_run()
            paragraph.paragraph_format.keep_with_next = row._tr is not free
            if numeric[column]:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if style is None:
                _rule(cell, is_header)
    rows = [table.header, *table.rows]
    for at, entries in enumerate(rows):
        blank = kept_with_next if at + 1 < len(rows) <= _LONGEST_UNBROKEN else free
        filled = deepcopy(blank if at else header)
        for run, entry in zip(list(filled.iter(qn("w:r"))), entries, strict=True):
            run.text = writable(str(entry))
        grid._tbl.append(filled)
    for blank in blanks:
        grid._tbl.remove(blank)
    return grid


def add_picture(paragraph: Any, chart: Chart, width: int) -> None:
    content = io.BytesIO(picture(chart))
    shape = paragraph.add_run().add_picture(content, min(Inches(INCHES[0]), width))
    shape._inline.docPr.set("descr", writable(chart.alt_text))


def add_caption(paragraph: Any, kind: str, number: int, text: str) -> None:
    """Number a caption by a field, so that Word renumbers it inside a larger submission."""
    paragraph.add_run(f"{kind} ")
    field = element("fldSimple", instr=f" SEQ {kind} \\* ARABIC ")
    stored = paragraph.add_run(str(number))._r
    stored.addprevious(field)
    field.append(stored)
    paragraph.add_run(writable(f". {text}"))
    paragraph.paragraph_format.keep_with_next = True


def element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _widths(table: ReportTable, total: int) -> list[Emu]:
    """Figures and single words get the room they need, and longer text shares what is left."""
    needed, wanted = [], []
    for at, heading in enumerate(table.header):
        entries = [str(row[at]) for row in table.rows]
        words = [word for text in (heading, *entries) for word in text.split()]
        needed.append(min(max(map(len, words), default=0), _WIDEST // 3) + _PADDING)
        wanted.append(max(needed[-1], min(max(map(len, entries), default=0), _WIDEST) + _PADDING))
    room = total / Pt(5.2)  # in characters of the table's type
    extra = sum(wanted) - sum(needed)
    share = min(1.0, max(0.0, (room - sum(needed)) / extra)) if extra else 0.0
    sizes = [least + share * (most - least) for least, most in zip(needed, wanted, strict=True)]
    return [Emu(int(total * size / sum(sizes))) for size in sizes]


def _rule(cell: Any, is_header: bool) -> None:
    colour = (theme.INK if is_header else theme.RULE).removeprefix("#")
    borders = element("tcBorders")
    borders.append(element("bottom", val="single", sz="4", color=colour))
    cell._tc.get_or_add_tcPr().append(borders)
    paragraph = cell.paragraphs[0]
    paragraph.runs[0].bold, paragraph.runs[0].font.size = is_header, Pt(9.5)
    paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)


def submission(analysis: Analysis, style: Path | None) -> bytes:
    document, table_style = house_document(style) if style else (plain_document(), None)
    writer, title = _Writer(document, table_style), terms.report_title(analysis)
    document.core_properties.title = writable(title)[:255]
    writer.text(title, "Title")
    for part in Part:
        if part is Part.RESULTS:
            # With more arms the opening may run over, and leave its figure alone on a page.
            fits_a_page = len(analysis.arms) <= 2
            writer.text("Results", "Heading 1").paragraph_format.page_break_before = fits_a_page
        elif part is Part.APPENDIX:
            writer.text("Appendix", "Heading 1")
        for section, blocks in sections(analysis, part):
            if part is not Part.OPENING:
                writer.text(section.title, "Heading 1" if part is Part.METHODS else "Heading 2")
            for block in blocks:
                writer.block(block)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


class _Writer:
    def __init__(self, document: Any, table_style: Any) -> None:
        self._document, self._table_style = document, table_style
        self._width = document._block_width
        self._numbers: Counter[str] = Counter()
        self._after_table = False

    def block(self, block: Block) -> None:
        if isinstance(block, Paragraph):
            run = self.text("").add_run(writable(block.text))
            if block.emphasis is Emphasis.HEADLINE:
                run.bold, run.font.size = True, Pt(12)
            elif block.emphasis is Emphasis.WARNING:
                run.bold = run.italic = True
        elif isinstance(block, ReportTable):
            self._caption("Table", block.caption)
            add_table(self._document, block, self._table_style, self._width)
            self._after_table = True
            for note in block.notes:
                self.text("").add_run(writable(note)).font.size = Pt(9)
        else:
            chart = block.chart()
            self._caption("Figure", chart.alt_text)
            add_picture(self.text(""), chart, self._width)

    def text(self, text: str, style: str | None = None) -> Any:
        paragraph = self._document.add_paragraph(writable(text))
        if style:  # by its id, since python-docx would go through every style for each paragraph
            paragraph._p.style = self._document.styles[style].style_id
        elif self._after_table:
            paragraph.paragraph_format.space_before = Pt(8)
        self._after_table = False
        return paragraph

    def _caption(self, kind: str, text: str) -> None:
        self._numbers[kind] += 1
        add_caption(self.text("", "Caption"), kind, self._numbers[kind], text)
