"""Prediction, formulas, adjustment, effects tables and submissions, through each interface."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import jointutility as ju
from benchmarks.commands import process
from benchmarks.prediction import chances
from benchmarks.tools import arm_cells, draws, seconds, table

FORMULA = "B*(1-H)"
OUTCOMES = 12


def called(name, *arguments):
    def call():
        result = ju.evaluate(name, *arguments)
        assert not isinstance(result, ju.CellError), result

    return call


def from_file(path, reading, settings):
    """Return the analysis in Python, of a study that has been read, and as a whole process."""
    study, options = ju.read_study(path, **reading), []
    for name, value in (reading | settings).items():
        options += [f"--{name.replace('_', '-')}", str(value)]
    command = process("-m", "jointutility", "compare", path, *options, "--json")
    return lambda: ju.results(ju.analyse(study, **settings)), command


def of_probabilities(path, size):
    benefit, harm = chances(size)
    header, reading = (
        ["b_Old", "b_New", "h_Old", "h_New"],
        {"benefit": "b_{arm}", "harm": "h_{arm}"},
    )
    pd.DataFrame(np.hstack([benefit, harm]), columns=header).to_csv(path, index=False)
    old, new = ([side[:, [arm]].tolist() for side in (benefit, harm)] for arm in (0, 1))
    settings = {"w_benefit": 10, "w_harm": 4, "predict": 100, "odds_ratio": 3}
    in_cells = called("PREDICTION_COMPARE", *new, 10, 4, 3, "odds_ratio", 100, *old)
    yield "Prediction, two arms", in_cells, *from_file(path, reading, settings)
    in_cells = called("FORMULA_UTILITY_COMPARE", *new, FORMULA)
    yield (
        "A formula, two arms (one in cells)",
        in_cells,
        *from_file(path, reading, {"utility": FORMULA}),
    )


def of_costs(path, size):
    qalys, costs = draws(size, "skewed", arms=4)
    header = [f"{side}_{arm}" for side in ("qalys", "cost") for arm in "ABCD"]
    pd.DataFrame(np.hstack([qalys, costs]), columns=header).to_csv(path, index=False)
    reading = {"benefit": "qalys_{arm}", "harm": "cost_{arm}"}
    in_cells = called("ICER_TABLE", arm_cells(qalys), arm_cells(costs), 1.2)
    settings = {"wtp": 20_000, "qaly_weight": 1.2}
    yield "ICERs with a severity weight, four arms", in_cells, *from_file(path, reading, settings)

    patients = {"qalys": qalys[:, 0], "cost": costs[:, 0], "baseline": qalys[:, 1]}
    pd.DataFrame(patients).assign(arm=["Old", "New"] * (size // 2)).to_csv(path, index=False)
    reading = {"benefit": "qalys", "harm": "cost", "by": "arm", "rows": "patients"}
    adjusted = from_file(path, reading | {"adjust": "baseline"}, {"wtp": 20_000})
    yield "An adjusted trial", None, *adjusted


def of_effects():
    new, old = np.random.default_rng(0).uniform(0.01, 0.3, (2, OUTCOMES, 2)).tolist()
    book = Path(__file__).parents[1] / "workbooks/effects.xlsx"
    yield (
        f"An effects table ({OUTCOMES} outcomes in cells, and the template's example)",
        called("EFFECTS_COMPARE", new, old, [[1.0], [-2.0]] * (OUTCOMES // 2)),
        lambda: ju.results(ju.analyse_template(book)),
        process("-m", "jointutility", "compare", book, "--json"),
    )


def rows(path, sizes):
    cases = [
        (size, partial(each, path, size)) for size in sizes for each in (of_probabilities, of_costs)
    ]
    for size, features in [*cases, ("", of_effects)]:
        for name, *works in features():
            yield name, size, *(1e3 * seconds(work) if work else "" for work in works)


def run(sizes):
    header = ["Work", "Rows", "Cells, ms", "Python, ms", "Command line, ms"]
    with tempfile.TemporaryDirectory() as folder:
        table(
            "Each feature through each interface",
            header,
            rows(Path(folder, "rows.csv"), sizes[1:3]),
        )
