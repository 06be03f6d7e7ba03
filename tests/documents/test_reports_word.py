import hashlib
import os
import re
from dataclasses import replace

import docx
import numpy as np
import pytest
from openxml_audit import OpenXmlValidator
from support.reports import HOSTILE, STUDIES, analysed, hostile, parts, study, written

from jointutility import InputError
from jointutility.analysis.study import Arm, Basis, Source
from jointutility.documents.reports import write_report


def all_text(path):
    document = docx.Document(path)
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    return "\n".join(item.text for item in (*document.paragraphs, *cells))


@pytest.mark.parametrize("name", ["priced", "weighted", "yes/no patients"])
def test_the_file_is_valid(tmp_path, name):
    assert OpenXmlValidator().validate(written(tmp_path, analysed(name), ".docx")).errors == []


def test_text_from_a_file_stays_text(tmp_path):
    path = written(tmp_path, hostile(), ".docx")
    assert all(name.replace("\x07", "") in all_text(path) for name in HOSTILE)
    assert OpenXmlValidator().validate(path).errors == []


def test_no_draws_leaves_out_the_scatter_plot(tmp_path):
    def scatters(**settings):
        path = written(tmp_path, analysed("two harms", **settings), ".docx")
        shapes = docx.Document(path).inline_shapes
        return sum("Harm against benefit" in shape._inline.docPr.get("descr") for shape in shapes)

    assert (scatters(), scatters(with_draws=False)) == (1, 0)


def test_word_records_what_was_done_and_no_more(tmp_path):
    (source := tmp_path / "draws.csv").write_text("anything")
    sources = (Source(source, "30 rows"),)
    text = all_text(
        written(
            tmp_path,
            analysed(replace(STUDIES["three arms"], sources=sources), comparator="B"),
            ".docx",
        )
    )
    for words in (
        hashlib.sha256(b"anything").hexdigest(),
        "Read as benefits",
        "A minus B",
        "Monte Carlo",
        "R-hat",
    ):
        assert words in text
    assert "EVPI" not in text
    assert str(tmp_path) not in text
    few = study(
        Arm("All", np.array([[1.0], [0], [1]]), np.array([[0.0], [0], [1]])), basis=Basis.PATIENTS
    )
    text = all_text(written(tmp_path, analysed(few), ".docx"))
    assert "Sparse cells" in text
    assert not re.search("Monte Carlo|EVPI|minus comparator", text)


def test_a_house_style_gives_its_look_and_none_of_its_text(tmp_path):
    house = docx.Document()
    house.styles["Normal"].font.name = "Garamond"
    house.styles["Caption"].delete()
    house.sections[0].header.paragraphs[0].text = "Agency header"
    house.add_comment(
        house.add_paragraph().add_run("secret draft"), "secret comment", "secret author"
    )
    house.add_table(1, 1, "Light Shading")
    house.add_section()  # whose header is the same as the previous one's
    house.save(style := tmp_path / "house.docx")
    path = written(tmp_path, analysed("one arm"), ".docx", style=style)
    report = docx.Document(path)
    assert report.styles["Normal"].font.name == "Garamond"
    assert report.sections[0].header.paragraphs[0].text == "Agency header"
    assert report.tables[0].style.name == "Light Shading"
    assert not any(b"secret" in part for part in parts(path).values())
    assert OpenXmlValidator().validate(path).errors == []
    with pytest.raises(InputError, match="is an input"):
        write_report(analysed("one arm"), style, style=style, force=True)
    style.write_text("not Word")
    with pytest.raises(InputError, match="as a Word document"):
        written(tmp_path, analysed("one arm"), ".docx", style=style)


def test_a_file_that_has_changed_since_it_was_read_gets_no_digest(tmp_path):
    (path := tmp_path / "draws.csv").write_text("as analysed")
    analysis = analysed(replace(STUDIES["three arms"], sources=(Source(path, "30 rows"),)))
    path.write_text("edited")
    os.utime(path, (0, 0))  # two writes may fall within one tick of the clock
    text = all_text(written(tmp_path, analysis, ".docx"))
    assert "has changed" in text and hashlib.sha256(b"edited").hexdigest() not in text
