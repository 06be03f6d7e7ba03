"""Filling Word templates."""

import io
import re
import shlex
import shutil
from copy import deepcopy
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm
from support.packages import differing, faults, parts, rewrite

import jointutility as ju
from jointutility.cli import main
from jointutility.documents.reports.word import plain_document
from jointutility.documents.user_templates.fields import leaves

ROOT = Path(__file__).parents[3]
DOCUMENT = "word/document.xml"
EXAMPLE = [
    str(ROOT / "workbooks/example-draws.csv"),
    *("--benefit", "response_{arm}", "--harm", "adverse_event_{arm}"),
    *("--w-benefit", "10", "--w-harm", "4", "--target", "expected"),
]


@pytest.fixture
def document():
    return plain_document()


@pytest.fixture
def fill(document, analysis, tmp_path):
    """Adds paragraphs to the document, fills it, checks that it is valid, and reads it back."""

    def filled(*paragraphs):
        for text in paragraphs:
            document.add_paragraph(text)
        document.save(template)
        ju.write_report(analysis, out, template=template)
        assert not faults(out) - faults(template)
        return docx.Document(out)

    template, out = filled.template, filled.out = tmp_path / "house.docx", tmp_path / "report.docx"
    return filled


def texts(holder):
    return [paragraph.text for paragraph in holder.paragraphs]


def rows(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def add_table(document, lines, style=None):
    table = document.add_table(len(lines), len(lines[0]), style)
    for row, line in zip(table.rows, lines, strict=True):
        for cell, text in zip(row.cells, line, strict=True):
            cell.text = text
    return table


def test_a_field_split_across_runs_takes_the_format_of_its_start(document, fill):
    paragraph = document.add_paragraph("Mean\t")
    paragraph.add_run("is {").bold = True
    paragraph.add_run("{ incre")
    paragraph._p.append(parse_xml(f'<w:proofErr {nsdecls("w")} w:type="spellStart"/>'))
    paragraph.add_run("ments[0].joint.mean }")
    paragraph.add_run("} or {{ increments[1].joint.mean | round(1) }}.").italic = True
    (filled,) = fill().paragraphs
    assert filled.text == "Mean\tis 5 or 1.0."
    assert "".join(run.text for run in filled.runs if run.bold) == "is 5"
    assert "".join(run.text for run in filled.runs if run.italic) == " or 1.0."
    assert differing(fill.template, fill.out) == {DOCUMENT}


def test_fields_in_tables_headers_and_footers(document, fill):
    section = document.sections[0]
    section.header.paragraphs[0].text = "{{ arms[0].name }}"
    section.footer.paragraphs[0].text = "{{ arms[0].n }} draws"
    add_table(document, [["Probability", "{{ increments[1].joint.probability | percent }}"]])
    filled = fill()
    assert texts(filled.sections[0].header) + texts(filled.sections[0].footer) == [
        "Usual care",
        "4 draws",
    ]
    assert rows(filled.tables[0]) == [["Probability", "50%"]]


def test_paragraphs_repeat_and_names_stay_text(fill, arm_names):
    filled = fill(
        "Arms: {% for arm in arms %}",
        "{{ arm.name }}",
        "{% if loop.first %}The comparator.{% endif %}",
        "{% endfor %}",
        "{% if icers is defined %}{{ icers }}",
        "{% else %}",
        "No ICERs.{% endif %}",
    )
    assert texts(filled) == ["Arms: ", arm_names[0], "The comparator.", *arm_names[1:], "No ICERs."]


@pytest.mark.parametrize(
    "lines",
    [
        [["{% for x in increments %}{{ loop.index }}", "{{ x.joint.mean }}{% endfor %}"]],
        [
            ["{%tr for x in increments %}", ""],
            ["{{ loop.index }}", "{{ x.joint.mean }}"],
            ["{%tr endfor %}", ""],
        ],
    ],
)
def test_rows_repeat(document, fill, lines):
    add_table(document, [["Number", "Mean"], *lines, ["End", "."]])
    assert rows(fill().tables[0]) == [["Number", "Mean"], ["1", "5"], ["2", "1"], ["End", "."]]


def test_leaving_content_out_leaves_a_valid_document(document, fill):
    add_table(document, [["{% for x in notes if false %}a", "b{% endfor %}"]])
    add_table(document, [["{% if false %}a{% endif %}"]])
    (table,) = fill().tables
    assert texts(table.cell(0, 0)) == [""]


def test_repeated_pictures_and_bookmarks_keep_their_ids_apart(document, fill):
    from matplotlib.image import imsave

    imsave(logo := io.BytesIO(), [[0, 1]])
    document.add_paragraph("{% for arm in arms %}")
    paragraph = document.add_paragraph("Logo")
    paragraph.add_run().add_picture(logo)
    for mark in 'bookmarkStart w:name="a"', "bookmarkEnd":
        paragraph._p.append(parse_xml(f'<w:{mark} w:id="7" {nsdecls("w")}/>'))
    body = fill("{% endfor %}").element
    assert len(set(body.xpath("//wp:docPr/@id"))) == 3
    assert len(body.xpath("//w:bookmarkStart | //w:bookmarkEnd")) == 2


def test_whole_tables_take_the_styles_of_the_document(document, fill):
    add_table(document, [["Our own table"]], "Light List")
    document.add_paragraph("{{ increments[0].comparison }}", "No Spacing")
    filled = fill("{{ overview | style('light grid') }}", "{{ overview.caption }}")
    _, comparison, overview = filled.tables
    assert (comparison.style.name, overview.style.name) == ("Light List", "Light Grid")
    assert comparison.cell(1, 1).paragraphs[0].style.name == "No Spacing"
    assert rows(comparison)[1][:2] == ["Mean", "5.00"]
    assert texts(filled)[-1] == "The arms compared"
    assert differing(fill.template, fill.out) == {DOCUMENT}


def test_figures_fit_their_place(document, fill):
    table = add_table(document, [["{{ increments[0].plane }}", ""]])
    table.columns[0].width = Mm(60)
    document.element.body.insert(0, deepcopy(document.add_paragraph("{{ overview_figure }}")._p))
    on_page, in_cell, again = fill().inline_shapes
    assert in_cell.width < Mm(60) < on_page.width == again.width <= Mm(160)
    assert "Harm against benefit" in in_cell._inline.docPr.get("descr")
    assert sum(name.endswith(".png") for name in parts(fill.out)) == 2


@pytest.mark.parametrize(
    ("paragraphs", "mentions"),
    [
        (
            ["{{ increments[0].joint.sdd }}"],
            r"main text.*The nearest is increments\[0\].joint.sd\.",
        ),
        (["See {{ overview }}"], "a paragraph to itself"),
        (["{{ overview | style('Ours') }}"], 'no table style "Ours"'),
        (["a {% for arm in arms %} b", "{% endfor %}"], "in the middle"),
        (["{{ verdict", "}}"], "never closed"),
        (["Nothing to fill."], "has no fields"),
    ],
)
def test_a_faulty_template_writes_nothing(fill, paragraphs, mentions):
    with pytest.raises(ju.InputError, match=mentions):
        fill(*paragraphs)
    assert not fill.out.exists()


def test_the_command_line_fills_a_template_without_draws(document, tmp_path, capsys):
    template, out = tmp_path / "house.docx", tmp_path / "report.docx"
    document.add_paragraph("{{ plane_figure | default('Withheld') }}")
    document.save(template)
    report = ["report", *EXAMPLE, "--template", str(template), "--out", str(out), "--force"]
    assert main(report) == 0
    assert len(docx.Document(out).inline_shapes) == 1
    assert main([*report, "--no-draws"]) == 0
    assert texts(docx.Document(out)) == ["Withheld"]
    assert main([*report, "--out", str(template)]) == 2
    assert main([*report, "--out", str(tmp_path / "report.xlsx")]) == 2
    assert "must end in .docx" in capsys.readouterr().err


@pytest.mark.slow
def test_every_listed_field_can_be_filled(analysis, fill):
    listed = [path for path in ju.fields(analysis) if not path.startswith(("arms[1", "arms[2"))]
    assert {"increments[0].joint.sd", "overview", "increments[1].plane"} <= set(listed)
    filled = fill(*(f"{{{{ {path} }}}}" for path in listed if not path.endswith("distribution")))
    assert "2.55" in texts(filled)  # the SD of the first increment


def test_the_command_lists_fields_with_and_without_input(capsys):
    assert main(["fields"]) == 0
    usual = capsys.readouterr().out
    assert "{{ increments[0].joint.sd }}" in usual
    assert "--all" in usual
    assert 30 <= usual.count("{{") <= 36
    assert main(["fields", *EXAMPLE, "--all"]) == 0
    assert re.search(r"\{\{ arms\[1\].name \}\} +New treatment", capsys.readouterr().out)


def word_field(instruction, *results):
    edges = [f'<w:r><w:fldChar w:fldCharType="{at}"/></w:r>' for at in ("begin", "separate", "end")]
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return "".join([edges[0], code, edges[1], *results, edges[2]])


def add_xml(document, name, content):
    document.element.body.sectPr.addprevious(
        parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")
    )


def test_a_table_of_contents_may_copy_a_heading_from_a_loop(document, fill):
    in_loop = "<w:r><w:t>{{ arm.</w:t></w:r><w:r><w:t>name }}</w:t></w:r>"
    outside = "<w:r><w:t>{{ arms[2].name }}</w:t></w:r>"
    add_xml(document, "p", word_field("TOC \\h", word_field("HYPERLINK", in_loop), outside))
    filled = fill("{% for arm in arms if arm.name == 'Usual care' %}{{ arm.name }}{% endfor %}")
    assert texts(filled) == ["…{{ version }}", "Usual care"]


def test_a_cover_page_keeps_its_value_and_not_the_property_behind_it(document, fill):
    binding = '<w:dataBinding w:xpath="/title" w:storeItemID="{6C3C8BC8}"/>'
    for text in "{{ arms[0].name }}", "The author":
        content = f"<w:sdtContent><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:sdtContent>"
        add_xml(document, "sdt", f"<w:sdtPr>{binding}</w:sdtPr>{content}")
    body = fill().element
    assert body.xpath("//w:sdt[not(.//w:dataBinding)]//w:t/text()") == ["Usual care"]
    assert body.xpath("//w:sdt[.//w:dataBinding]//w:t/text()") == ["The author"]


def test_a_dotx_makes_a_docx(document, analysis, tmp_path):
    template, out = tmp_path / "house.dotx", tmp_path / "report.docx"
    document.add_paragraph("{{ arms[0].name }}")
    document.save(template)
    rewrite(template, "[Content_Types].xml", "document.main", "template.main")
    ju.write_report(analysis, out, template=template)
    assert texts(docx.Document(out)) == ["Usual care"]  # python-docx refuses a .dotx


def test_the_example_in_the_manual(document, tmp_path, monkeypatch):
    page = (ROOT / "docs/report-templates.md").read_text(encoding="utf-8")
    typed, sentences = re.findall(r"```text\n(.*?)\n *```", page, re.DOTALL)
    for line in typed.splitlines():
        document.add_paragraph(line.strip())
    document.save(tmp_path / "house.docx")
    shutil.copytree(ROOT / "workbooks", tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(re.search(r"jointutility (report .*)", page)[1])) == 0
    report = docx.Document("report.docx")
    assert texts(report)[1:3] == [line.strip() for line in sentences.splitlines()]
    assert (len(report.tables), len(report.inline_shapes)) == (1, 1)


def test_every_path_in_the_json_is_a_field(analysis):
    found = ju.fields(analysis)
    assert [path for path, value in leaves(ju.results(analysis)) if found[path] != value] == []
