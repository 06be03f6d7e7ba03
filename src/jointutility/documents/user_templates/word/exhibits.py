"""Putting tables and figures into a user's document.

They are drawn as in our own reports, in a scratch document, and only their XML is moved across.
"""

from functools import cached_property
from itertools import count
from typing import Any

from lxml import etree

from jointutility.documents.office.package import (
    Element,
    Package,
    add_child,
    discard,
    set_text,
    tag,
    whole_number,
)
from jointutility.documents.user_templates.fields import Exhibit, FigureField, TableField
from jointutility.documents.user_templates.sandbox import STEPS_A_WORD_CELL, Budget
from jointutility.documents.user_templates.word.markers import (
    W,
    discard_if_blank,
    paragraph_of,
    shown_in,
)
from jointutility.errors import InputError
from jointutility.text.wording import fold, listed, quoted, writable

_EMBED = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"
_EMU_A_TWIP = 635
# In twips, which are twentieths of a point.
_USUAL_WIDTH, _NARROWEST, _CELL_MARGINS, _COLUMN_GAP = 9_000, 1_000, 240, 720
_FIRST_PICTURE_ID = 1_000_001  # clear of those that Word counts up from 1, in any part


class ExhibitWriter:
    """Drawing is slow, so it is not done again however often a loop asks for the same thing."""

    def __init__(self, package: Package, budget: Budget) -> None:
        self._package, self._budget = package, budget
        self._tables: dict[tuple[int, str | None, int], Element] = {}
        self._drawings: dict[FigureField, tuple[Element, bytes]] = {}
        self._picture_links: dict[tuple[FigureField, str], str] = {}
        self._picture_ids = count(_FIRST_PICTURE_ID)

    def put(self, exhibit: Exhibit, run: Element, part: str) -> None:
        """Put a table or a figure at the run that held its field."""
        if not run.tag.startswith(W):
            raise InputError("Save the template as a Word Document, not as Strict Open XML.")
        width = max(self._room_at(run), _NARROWEST) * _EMU_A_TWIP
        if isinstance(exhibit, FigureField):
            run.append(self._picture(exhibit, width, part))
            return
        paragraph = paragraph_of(run)
        if next(shown_in(paragraph), None) is not None:
            raise InputError("A table needs a paragraph to itself. Move the text around the field.")
        table = self._table(exhibit, width)
        for style in paragraph.iterfind(f"{W}pPr/{W}pStyle"):
            for properties in table.iter(f"{W}pPr"):
                properties.insert(0, self._budget.copy(style))
        paragraph.addprevious(table)
        if exhibit.table.notes:
            set_text(add_child(run, "t"), writable(" ".join(exhibit.table.notes)))
        else:
            discard_if_blank(paragraph)

    @cached_property
    def _scratch(self) -> Any:
        import docx

        return docx.Document()

    def _table(self, field: TableField, width: int) -> Element:
        from jointutility.documents.reports.word import add_table

        style = self._style_named(field.style) if field.style else self._usual_style
        key = id(field.table), style, width
        if key not in self._tables:
            self._budget.spend(len(field.table.rows) * len(field.table.header) * STEPS_A_WORD_CELL)
            stand_in = self._scratch.styles["Table Grid"] if style else None
            table = _taken(add_table(self._scratch, field.table, stand_in, width)._tbl)
            for reference in table.iter(f"{W}tblStyle"):
                reference.set(f"{W}val", style)
            self._tables[key] = table
        return self._budget.copy(self._tables[key])

    def _picture(self, field: FigureField, width: int, part: str) -> Element:
        if field not in self._drawings:
            self._drawings[field] = self._draw(field)
        drawing, png = self._drawings[field]
        if (field, part) not in self._picture_links:
            self._picture_links[field, part] = self._package.add_picture(part, png)
        drawing = self._budget.copy(drawing)
        drawing.find(".//{*}blip").set(_EMBED, self._picture_links[field, part])
        drawing.find(".//{*}docPr").set("id", str(next(self._picture_ids)))
        for size in drawing.iterfind(".//*[@cx]"):
            scale = min(1, width / int(size.get("cx")))
            for side in "cx", "cy":
                size.set(side, str(round(int(size.get(side)) * scale)))
        return drawing

    def _draw(self, field: FigureField) -> tuple[Element, bytes]:
        """Draw a figure at its full size, and return its XML and its PNG."""
        from jointutility.documents.reports.word import add_picture

        holder = self._scratch.add_paragraph()
        add_picture(holder, field.chart, _USUAL_WIDTH * _EMU_A_TWIP)
        drawing = _taken(holder._p.find(f".//{W}drawing"))
        link = drawing.find(".//{*}blip").get(_EMBED)
        return drawing, self._scratch.part.related_parts[link].blob

    @cached_property
    def _table_styles(self) -> dict[str, str]:
        """Map ids to names, for every table style but Word's default, which has no look."""
        return {
            style.get(f"{W}styleId"): name.get(f"{W}val")
            for styles in self._related("styles")
            for style in styles.iterfind(f"{W}style[@{W}type='table']")
            for name in style.iterfind(f"{W}name")
            if style.get(f"{W}default") not in ("1", "true")
        }

    @cached_property
    def _usual_style(self) -> str | None:
        """Return the document's default table style, or else the first that a table uses."""
        chosen = [
            e for root in self._related("settings") for e in root.iter(f"{W}defaultTableStyle")
        ]
        used = self._package.xml(self._package.main_part).iter(f"{W}tblStyle")
        ids = (reference.get(f"{W}val") for reference in [*chosen, *used])
        return next((each for each in ids if each in self._table_styles), None)

    def _style_named(self, wanted: str) -> str:
        for style_id, name in self._table_styles.items():
            if fold(wanted).replace("-", "") == fold(name).replace("-", ""):
                return style_id
        raise InputError(
            f"The template has no table style {quoted(wanted)}. Word saves a style only once it "
            f"has been used. It has: {listed(map(quoted, self._table_styles.values())) or 'none'}."
        )

    def _related(self, kind: str) -> list[Element]:
        package = self._package
        return [package.xml(part) for part in package.related(package.main_part, kind)]

    def _room_at(self, run: Element) -> int:
        """Return the width of the cell, text box or column that holds a run, in twips."""
        for holder in run.iterancestors(f"{W}tc", "{*}anchor", "{*}inline"):
            if tag(holder) == "tc":
                return _cell_width(holder) - _CELL_MARGINS
            return whole_number(holder.find("{*}extent"), "cx", 0) // _EMU_A_TWIP - _CELL_MARGINS
        # A section's layout is stored at its end.
        own = paragraph_of(run).findall(f"{W}pPr/{W}sectPr")
        following = run.xpath("following::w:sectPr[1]", namespaces={"w": W.strip("{}")})
        last = self._package.xml(self._package.main_part).findall(f"{W}body/{W}sectPr")
        return next(map(_text_width, [*own, *following, *last]), _USUAL_WIDTH)


def _cell_width(cell: Element) -> int:
    table = next(cell.iterancestors(f"{W}tbl"), cell)
    grid = table.findall(f"{W}tblGrid/{W}gridCol")
    first = sum(map(_span, cell.itersiblings(f"{W}tc", preceding=True)))
    return sum(_number(column, ".", "w", 0) for column in grid[first : first + _span(cell)])


def _span(cell: Element) -> int:
    return _number(cell, f"{W}tcPr/{W}gridSpan", "val", 1)


def _text_width(section: Element) -> int:
    margins = sum(_number(section, f"{W}pgMar", side, 0) for side in ("left", "right", "gutter"))
    width = _number(section, f"{W}pgSz", "w", _USUAL_WIDTH + margins) - margins
    columns = max(_number(section, f"{W}cols", "num", 1), 1)
    return (width - _COLUMN_GAP * (columns - 1)) // columns


def _number(element: Element, path: str, attribute: str, default: int) -> int:
    return whole_number(element.find(path), W + attribute, default)


def _taken(element: Element) -> Element:
    """Take an element out of the scratch document, without python-docx's classes."""
    copy = etree.fromstring(etree.tostring(element), etree.XMLParser(remove_blank_text=True))
    etree.cleanup_namespaces(copy)
    discard(element)
    return copy
