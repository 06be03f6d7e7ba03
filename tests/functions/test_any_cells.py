"""Whatever is in the cells, a function gives finite results or one of our own messages."""

import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reference import column

import jointutility
from jointutility import CellError, evaluate
from jointutility.functions import FUNCTIONS

NUMBERS = st.sampled_from([0.0, 1.0, 0.5, 2.0, -1.0, 1e-300, 5e-324, 1e308, 1e15]) | st.floats(
    -9, 9
)
CELLS = (
    NUMBERS
    | st.sampled_from([None, "", True, "A", "B", "5%", "independent", "p_both", "correlation"])
    | st.sampled_from([CellError("#N/A"), math.nan, math.inf])
    | st.text(max_size=3)
)
RANGES = st.integers(0, 3).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=5)
)


def mutated(example):
    """Mostly valid calls reach further into a function than wholly random ones."""
    if isinstance(example, list):
        rows = st.tuples(*(st.tuples(*map(mutated, row)) for row in example))
        return st.one_of(*[st.just(example)] * 3, rows, rows, RANGES, CELLS)
    return st.integers(0, 9).flatmap(
        lambda pick: [NUMBERS, NUMBERS, CELLS][pick] if pick < 3 else st.just(example)
    )


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_evaluate_never_raises_or_gives_nan(function):
    optional = [st.none() | st.none() | CELLS | RANGES] * (
        len(function.arguments) - len(function.example)
    )

    @settings(max_examples=120, derandomize=True, deadline=None, database=None)
    @given(st.tuples(*map(mutated, function.example), *optional))
    def check(arguments):
        result = evaluate(function.name, *arguments)
        rows = result if isinstance(result, list) else [[result]]
        assert len(set(map(len, rows))) == 1
        for cell in (cell for row in rows for cell in row):
            assert type(cell) in (float, str, CellError)
            assert math.isfinite(cell) if isinstance(cell, float) else "Internal" not in repr(cell)
            assert not isinstance(cell, CellError) or cell.message

    check()


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_each_declaration_is_complete(function):
    assert not isinstance(evaluate(function.name, *function.example), CellError)
    assert function.name.lower() in jointutility.__all__
    assert all(
        0 < len(text) < 255 for text in [function.summary, *(a.help for a in function.arguments)]
    )


SLIPS = """
from jointutility import evaluate
c = [[0.5], [0.6]]
arms = [["A", "B"], [1.0, 2.0]]
many = [[0.5]] * 2_000_000
for call in [
    ("JOINT_UTILITY_VAR", many, many, 1, 1),
    ("JOINT_UTILITY_VAR", [[0.5] * 16_384] * 1_000_000, c, 1, 1),
    ("JOINT_UTILITY_VAR", c, c, many[:101], 1),
    ("JOINT_UTILITY_CURVE", c, c, 1, 1, 1e9),
    ("FOUR_CELL_POSTERIOR", 1, 2, 3, 4, 1e10, 1),
    ("PREDICTIVE_BINARY_DRAWS", c, c, 1, "odds_ratio", 1, 1e12),
    ("DECISION_CURVE", arms, arms, many[:100_000], 1),
    ("DECISION_CURVE", *[arms[:1] + arms[1:] * 100_000] * 2, many[:10_000], 1, "independent"),
    ("DECISION_COMPARE", *[[[f"Arm {k}" for k in range(51)], [1.0] * 51]] * 2, 1, 1),
    ("DEPENDENCE_CURVE", c, c, 1, 1, many[:100_000]),
    ("FORMULA_UTILITY", c, c, "B+" * 16_000),
]:
    print(evaluate(*call).message)
"""


def test_a_typing_slip_is_refused_under_a_cap_on_memory_and_processor_time():
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    ran = subprocess.run(
        [sys.executable, "-c", SLIPS], capture_output=True, text=True, preexec_fn=cap
    )
    assert ["limit" in line for line in ran.stdout.splitlines()] == [True] * 11, ran


def test_the_most_that_may_be_asked_for_works():
    assert len(evaluate("FOUR_CELL_POSTERIOR", 1, 2, 3, 4, 1_048_575, 1)) == 1_048_576
    group = evaluate("PREDICTIVE_BINARY_DRAWS", column([0.5, 0.6]), 0.1, 1, "odds_ratio", 1, 1e9)
    assert group[2] == pytest.approx([0.6, 0.1], abs=1e-3)
