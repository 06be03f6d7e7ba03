"""The paired-draws template in Calc, where the weight is a willingness to pay."""

import re

import numpy as np
import pytest

from jointutility.documents.templates import write_template


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    write_template("paired-draws", path := tmp_path_factory.mktemp("paired") / "blank.xlsx")
    return path


@pytest.fixture
def book(calc, blank):
    answers = {"w_benefit": 20_000, "w_harm": 1, "weight_is_wtp": "Yes", "increments": "Yes"}
    with calc.open(blank) as opened:
        for name, answer in (answers | {"arm_name": "New", "comparator": "Old"}).items():
            opened.set(name, answer)
        yield opened


def paste(book, gain, cost):
    draws = np.random.default_rng(1).normal([gain, cost], [0.05, 300], (400, 2))
    book.set("Draws!A2", draws.tolist())
    return draws.T


def words(book):
    return " ".join(str(row[0]) for row in book.rows("Results!A1:A90"))


@pytest.mark.parametrize(
    ("gain", "cost", "reading"),
    [(0.1, 1_500, "cost per QALY gained"), (-0.1, -2_500, "saving per QALY lost")],
)
def test_it_gives_the_icer_in_the_fields_words(book, gain, cost, reading):
    qalys, costs = paste(book, gain, cost)
    assert book.get("icer_result") == pytest.approx(costs.mean() / qalys.mean())
    assert f"ICER ({reading})" in words(book)
    assert not re.findall(r"(?i)harm|(?<!monetary )benefit|(?<!expected )utility", words(book))


@pytest.mark.parametrize(
    ("gain", "cost", "said"), [(0.1, -900, "Dominant"), (-0.1, 900, "Dominated")]
)
def test_a_negative_ratio_is_never_shown(book, gain, cost, said):
    paste(book, gain, cost)
    assert book.get("icer_result") == said


@pytest.mark.parametrize("question", ["increments", "weight_is_wtp"])
def test_there_is_no_icer_of_totals_or_of_points(book, question):
    paste(book, 0.1, 1_500)
    book.set(question, "No")
    assert book.get("icer_result") == ""


def test_it_says_whose_probability_is_whose_where_the_comparator_wins(book):
    qalys, costs = paste(book, 0.1, 2_700)
    share = np.mean(20_000 * qalys <= costs)
    assert book.get("conclusion").startswith("Old")
    assert f"In the other {share:.1%} of the joint results, Old is at least as good" in words(book)
    paste(book, 0.1, 1_000)
    assert "In the other" not in words(book)
