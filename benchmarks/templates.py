"""Writing a filled template, and changing a weight in one that is open in Calc."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import xlsxwriter
from support.calc import Calc
from support.studies import study_of

from benchmarks.hosts import CALC_DRAWS, all_pairs_by_countif, weight_change
from benchmarks.tools import WEIGHTS, against, draws, seconds, table
from jointutility.analysis.settings import Settings
from jointutility.documents.templates import TEMPLATES, write_template
from jointutility.documents.templates.data import MAX_DRAWS
from jointutility.documents.templates.treatments.arms import MOST_ARMS

# With this many arms, and draws of this shape.
FILLED = (
    ("paired-draws", 1, "normal"),
    ("paired-draws", 1, "skewed"),
    ("paired-draws", 1, "tied"),
    ("paired-draws", 1, "unrelated"),
    ("treatments", 2, "normal"),
    ("treatments", 4, "normal"),
    ("treatments", 8, "normal"),
)


def sides(size, arms, shape):
    """Unrelated draws cost the most, since other pairings are then tried."""
    benefit, harm = draws(size, shape, arms)
    return benefit, np.random.default_rng(0).permutation(harm) if shape == "unrelated" else harm


def fill(name, path, benefit, harm):
    study = study_of([f"Arm {arm + 1}" for arm in range(benefit.shape[1])], benefit, harm)
    settings = Settings(wtp=WEIGHTS[:1], target="expected")
    write_template(name, path, study=study, settings=settings, force=True)


def only_the_draws(*values):
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, column in enumerate(np.hstack(values).T.tolist()):
            sheet.write_column(1, at, column)


def label(name, arms, shape):
    return f"{name}, {arms} arms" if arms > 1 else f"{name}, {shape}"


def writing(path, size):
    for name, arms, shape in FILLED:
        values = sides(size, arms, shape)
        ours, its = seconds(partial(fill, name, path, *values), partial(only_the_draws, *values))
        yield label(name, arms, shape), "XlsxWriter", ours, its


def new_weight(calc, path):
    all_pairs = all_pairs_by_countif(calc)

    def slower_weight():
        with calc.open(path) as book:
            book.set("weight_is_wtp", "No")  # so that the harm weight may change too
            return max(
                weight_change(book, name, book.get(name)) for name in ("w_benefit", "w_harm")
            )

    for name, arms, shape in FILLED:
        fill(name, path, *sides(CALC_DRAWS, arms, shape))
        yield label(name, arms, shape), "COUNTIF", slower_weight(), all_pairs
    # An effects table has a weight for each outcome, in place of the two that are changed here.
    left_out = {"effects"} | {name for name, _, _ in FILLED}
    for name, template in TEMPLATES.items():
        if template.read and name not in left_out:
            write_template(name, path, force=True)
            yield name, "COUNTIF", slower_weight(), all_pairs


def largest_treatments(calc, path, size):
    fill("treatments", path, *sides(size, MOST_ARMS, "normal"))
    with calc.open(path) as book:
        yield size, MOST_ARMS, weight_change(book, "w_benefit")


def run(sizes):
    size = min(MAX_DRAWS, max(sizes))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "template.xlsx")
        against(
            f"Writing a template of {size:,} draws, against the draws alone", writing(path, size)
        )
        with Calc(extension=True) as calc:
            title = f"A new weight in Calc, {CALC_DRAWS:,} draws, against all pairs by formula"
            against(title, new_weight(calc, path))
            rows = largest_treatments(calc, path, size)
            table(
                "A new weight in Calc, in the largest treatments",
                ["Draws", "Arms", "Seconds"],
                rows,
            )
