"""Report templates to start from. Running this module writes all four into the folder given."""

import io
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from jointutility.documents import theme
from jointutility.documents.layout import Book, Cell, Sheet
from jointutility.documents.reports import needing_word_packages
from jointutility.errors import InputError
from jointutility.output import write_file


class Outline(NamedTuple):
    """A document has a paragraph for each line. "Table x" and "Figure x" are fields with captions,
    left out if the analysis lacks them. "# " starts a heading, and "[" a prompt to the authors."""

    title: str
    lines: str
    key_figures: dict[str, str]  # of a workbook: a label, and the field of a cell
    table_sheets: dict[str, str]  # of a workbook: a name, and the field of a table


_SUMMARY = """# Summary
{{ verdict }}
{% for paragraph in summary %}
{{ paragraph }}
{% endfor %}
{% for warning in warnings %}
Check: {{ warning }}
{% endfor %}
{{ definition }}
Table overview"""
_DEPENDENCE = """Table increments_table
Table unadjusted_table
{% if not settings.joint_only %}
# Dependence between outcomes
The joint results keep the dependence between outcomes, and the independent ones ignore it.
Table status_table
Table sensitivity_table
Table drivers_table
Table bounds_table
{% endif %}"""
_CLOSING = """# Methods
{{ methods }}
# Limits
{{ limits }}
Table diagnostics_table
Table record_table"""
_SETTINGS = {
    "Best on average": "{{ best }}",
    "Comparator": '{{ settings.comparator | default("–") }}',
    "Probability required for a conclusion": "{{ settings.required }}",
}


def _comparisons(measure: str, rounding: str) -> str:
    """A trial known only by its margins has no joint results, but its mean is the same anyway."""
    return (
        "{% for increment in increments %}\n"
        "{{ increment.name }} against {{ increment.comparator }}: "
        f"the mean difference in {measure} is "
        "{{ increment.joint.mean | default(increment.independent.mean) | "
        f"{rounding} | units(settings.units) }}}}. "
        "The probability that it is above {{ settings.threshold }} is "
        '{{ increment.joint.probability | percent | default("not known") }}'
        "{% if not settings.joint_only %}, and would be "
        "{{ increment.independent.probability | percent }} assuming independence{% endif %}.\n"
        "{% endfor %}"
    )


_ECONOMIC = f"""{_SUMMARY}
# Decision problem
[State the population, the comparators, the perspective and the time horizon.]
# Cost-effectiveness
Table icers_table
Table pairwise_icers_table
Table outcome_intervals_table
{_comparisons("net monetary benefit", "round")}
Figure cost_effectiveness_plane_figure
Table icer_intervals_table
Table wtp_table
Figure acceptability_figure
Table evpi_table
Table evppi_table
{_DEPENDENCE}
{_CLOSING}"""
_BENEFIT_RISK = f"""{_SUMMARY}
Figure overview_figure
Figure forest_figure
# Context
[Describe the condition, the current treatments and the source of the weights.]
# Benefits and risks
Table inputs_table
{{% if effects is defined %}}{{% for effect in effects %}}
Table effect.table
{{% endfor %}}{{% endif %}}
{_comparisons("net utility", "significant(3)")}
Table prediction_table
Figure prediction_figure
Figure weight_figure
Table patients_table
{_DEPENDENCE}
# Risk management
[Say how the risks will be monitored and reduced.]
{_CLOSING}"""
_ECONOMIC_FIGURES = _SETTINGS | {
    "Willingness to pay for a QALY": '{{ settings.wtp[0] | default("–") }}',
    "EVPI per patient, joint": '{{ evpi.joint | default("–") }}',
    "EVPI per patient, independent": '{{ evpi.independent | default("–") }}',
}
_ECONOMIC_SHEETS = {"Arms": "overview", "ICERs": "icers_table", "EVPI": "evpi_table"}
_LAST_SHEETS = {"Increments": "increments_table", "Record": "record_table"}
OUTLINES = {
    "economic": Outline(
        "Economic submission", _ECONOMIC, _ECONOMIC_FIGURES, _ECONOMIC_SHEETS | _LAST_SHEETS
    ),
    "benefit-risk": Outline(
        "Benefit-risk assessment", _BENEFIT_RISK, _SETTINGS, {"Arms": "overview"} | _LAST_SHEETS
    ),
}

_ABSENT = "This table is not part of this analysis."
_THREE_PLACES = "#,##0.000"
# Each with the lines that are kept for it, since a row does not grow to fit what is filled in.
_PARAGRAPHS = {
    "Summary": ("{{ summary }}", 8),
    "Methods": ("{{ methods }}", 13),
    "Limits": ("{{ limits }}", 6),
    "Warnings": ('{{ warnings or "None." }}', 10),
}
_LABEL_WIDTH = 40
_TABLE_COLUMNS, _TABLE_ROWS = 9, 200  # that are formatted


def starter_template(kind: str, out: Path) -> bytes:
    if out.suffix.lower() == ".xlsx":
        return _workbook(OUTLINES[kind])
    if out.suffix.lower() != ".docx":
        raise InputError(f"A starter is a .docx or an .xlsx file, and {out.name} is neither.")
    with needing_word_packages():
        return _document(OUTLINES[kind])


def every_starter() -> dict[str, bytes]:
    """Return each starter's content, by its file name."""
    files = [Path(kind + ending) for kind in OUTLINES for ending in (".docx", ".xlsx")]
    return {file.name: starter_template(file.stem, file) for file in files}


def _document(outline: Outline) -> bytes:
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Pt

    from jointutility.documents.reports.word import add_caption, plain_document

    document = plain_document()
    document.core_properties.title = outline.title
    document.styles["Normal"].paragraph_format.space_before = Pt(6)
    table_text = document.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    table_text.base_style, table_text.font.size = document.styles["Normal"], Pt(9)
    footer = "{{ title }}. Calculated with jointutility {{ version }}."
    document.sections[0].footer.paragraphs[0].add_run(footer).font.size = Pt(8)
    add, captions = document.add_paragraph, Counter[str]()
    add(outline.title, "Title")
    for line in outline.lines.splitlines():
        kind, _, rest = line.partition(" ")
        if kind == "#":
            add(rest, "Heading 1")
        elif kind in ("Table", "Figure"):
            captions[kind] += 1
            add("{% if " + rest + " is defined %}")
            add_caption(add(style="Caption"), kind, captions[kind], "{{ " + rest + ".caption }}")
            add("{{ " + rest + " }}", "Table Text" if kind == "Table" else "Normal")
            add("{% endif %}")
        elif line.startswith("["):
            add().add_run(line).italic = True
        else:
            add(line)
    document.save(content := io.BytesIO())
    return content.getvalue()


def _workbook(outline: Outline) -> bytes:
    book = Book(outline.title)
    _summary(book.sheet("Summary", (80, 26)), outline)
    for name, field in outline.table_sheets.items():
        _table_sheet(book.sheet(name, [_LABEL_WIDTH], landscape=True), field)
    return book.to_bytes()


def _summary(sheet: Sheet, outline: Outline) -> None:
    sheet.title(outline.title)
    sheet.paragraph("{{ verdict }}", theme.ANSWER, lines=5)
    sheet.paragraph("{{ definition }}", lines=2)
    sheet.header(["Key figure", "Value"])
    figure = replace(theme.BODY, align="right", wrap=False)
    for label, field in outline.key_figures.items():
        cell = sheet.row([label, Cell(field, figure, _THREE_PLACES)])[0, 1]
        _format_when(sheet, cell.corners, f"ABS(N(B{cell.top + 1}))>=100", num_format=theme.COUNT)
    sheet.row(["Warnings, listed below", Cell("{{ warnings | length }}", figure, theme.COUNT)])
    for heading, (field, lines) in _PARAGRAPHS.items():
        sheet.heading(heading)
        sheet.paragraph(field, replace(theme.TEXT, valign="top"), lines=lines)


def _table_sheet(sheet: Sheet, field: str) -> None:
    """A table takes the formats of the cells that it fills, so whole columns are formatted."""
    book, holds_sentences = sheet.book, field == "record_table"
    if holds_sentences:
        sheet.native.set_column(0, 0, 16, book.format(theme.TEXT))
        sheet.native.set_column(1, 1, 110, book.format(replace(theme.TEXT, wrap=True)))
        sheet.native.set_default_row(32)
    else:
        figures = book.format(replace(theme.TEXT, align="right"), _THREE_PLACES)
        sheet.native.set_column(0, 0, _LABEL_WIDTH, book.format(theme.TEXT))
        sheet.native.set_column(1, _TABLE_COLUMNS, 20, figures)
    sheet.row(["{{ " + field + f'.caption | default("{_ABSENT}")' + " }}"], theme.HEADING)

    # The table's width is not known yet, so a heading's colours appear with its text.
    plain = replace(theme.HEADER, colour=theme.INK, fill=None)
    top = sheet.row(["{{ " + field + ' | default("") }}'], plain, lines=2).top
    others = book.format(plain if holds_sentences else replace(plain, align="right"))
    for column in range(1, _TABLE_COLUMNS + 1):
        sheet.native.write_blank(top, column, None, others)
    colours = {"font_color": theme.WHITE, "bg_color": theme.NAVY}
    _format_when(sheet, (top, 0, top, _TABLE_COLUMNS), f'A{top + 1}<>""', **colours)

    # A column of large figures needs fewer decimals, but a probability among them does not.
    body = top + 1, 1, _TABLE_ROWS, _TABLE_COLUMNS
    size, largest = f"ABS(N(B{top + 2}))", "MAX(MAX(B:B),-MIN(B:B))"
    for least, shown in (1_000, theme.COUNT), (100, "#,##0.0"):
        condition = f"AND({largest}>={least},OR({size}=0,{size}>1))"
        _format_when(sheet, body, condition, num_format=shown)
    _format_when(sheet, body, f"AND({largest}>0,{largest}<0.01)", num_format="0.000000")


def _format_when(sheet: Sheet, corners: tuple[int, ...], condition: str, **look: str) -> None:
    """The condition is written for the first cell."""
    shown = sheet.book.native.add_format(look)
    rule = {"type": "formula", "criteria": f"={condition}", "format": shown, "stop_if_true": True}
    sheet.native.conditional_format(*corners, rule)


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    for name, content in every_starter().items():
        write_file(folder / name, content, force=True)
