"""Every word that a report would show."""

from jointutility.content.blocks import Paragraph, Part, ReportTable
from jointutility.content.outline import sections


def everything_said(analysis):
    for section, blocks in (each for part in Part for each in sections(analysis, part)):
        yield section.title
        for block in blocks:
            if isinstance(block, Paragraph):
                yield block.text
            elif isinstance(block, ReportTable):
                yield from (block.caption, *block.header, *block.notes)
                yield from (str(cell) for row in block.rows for cell in row)
            else:
                chart = block.chart()
                yield from (chart.title, chart.alt_text, chart.x.title, chart.y.title)
                yield from (series.name for series in chart.series if series.is_listed)
