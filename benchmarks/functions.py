"""Every worksheet function, from arrays and from cells, on each shape of input."""

from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

import jointutility
from benchmarks.tools import SHAPES, WEIGHTS, arm_cells, draws, peak_bytes, seconds, table
from jointutility.functions import FUNCTIONS
from jointutility.text.wording import written


@cache
def inputs(size, shape):
    """{argument name: (array, cells)}"""
    benefits, harms = draws(size, shape, arms=4)
    benefit, harm = benefits[:, :1], harms[:, :1]
    shares = [(x - x.min() + 1) / (np.ptp(x) + 2) for x in (10 * benefit, harm / 300)]
    columns = {
        **dict.fromkeys(["benefit", "benefit_new", "mean_benefit"], benefit),
        **dict.fromkeys(["harm", "harm_new", "mean_harm"], harm),
        "benefit_comparator": benefits[:, 1:2],
        "harm_comparator": harms[:, 1:2],
        "p_benefit": shares[0],
        "p_harm": shares[1],
        "benefit_flags": 1.0 * (benefit > 0.4),
        "harm_flags": 1.0 * (harm > 6_000),
    }
    lists = {id(values): values.tolist() for values in columns.values()}
    found = {name: (values.copy(), lists[id(values)]) for name, values in columns.items()}
    parameters = np.hstack([benefits[:, :2], harms[:, 2:]])
    for name, values in ("benefits", benefits), ("harms", harms), ("parameters", parameters):
        found[name] = values, arm_cells(values)
    arms = [["New"], ["Usual care"]] * (size // 2)
    return found | {"arm": (np.ravel(arms), arms)}


def arguments(function, size, shape):
    """The function's example with its draws replaced, as arrays and as cells."""
    given = inputs(size, shape)
    if function.name == "JOINT_EXPLAIN":
        return [
            ["JOINT_UTILITY_VAR", *each]
            for each in arguments(FUNCTIONS["JOINT_UTILITY_VAR"], size, shape)
        ]
    if function.name == "NORMAL_TIPPING_CORRELATION":  # which has no answer at other weights
        return [function.example] * 2
    fixed = {"w_benefit": WEIGHTS[0], "w_harm": WEIGHTS[1], "draws": float(size)}
    fixed |= dict.fromkeys(["threshold", "points", "probabilities", "benefit_ids", "harm_ids"])
    fixed |= {"correlations": [np.linspace(-1, 1, 11).tolist()]}
    if function.name == "PREDICTION_COMPARE":
        given = {"benefit": given["p_benefit"], "harm": given["p_harm"]}
    if function.name == "TRIAL_DRAWS":
        fixed["draws"] = 100.0
    if function.name == "DEPENDENCE_TIPPING":
        sides = given["benefit"][0], given["harm"][0]
        fixed["probability"] = jointutility.joint_utility_prob(*sides, *WEIGHTS)
    if function.name == "DECISION_CURVE":
        fixed["w_benefit"] = [np.linspace(0, 50_000, 501).tolist()]
    pairs = [
        given[a.name]
        if a.name in given and isinstance(example, list)
        else (fixed.get(a.name, example),) * 2
        for a, example in zip(function.arguments, function.example, strict=False)
    ]
    return list(zip(*pairs, strict=True))


class Cost(NamedTuple):
    from_arrays: float  # seconds
    from_cells: float
    memory: int  # at its peak from cells, in bytes


def cost(function, size, shape):
    """None past the function's limit. Tracing memory is slow, so one shape stands for all."""
    arrays, cells = arguments(function, size, shape)
    from_arrays = partial(getattr(jointutility, function.name.lower()), *arrays)
    from_cells = partial(jointutility.evaluate, function.name, *cells)
    if isinstance(result := from_cells(), jointutility.CellError):
        assert "limit" in result.message, (function.name, result)
        return None
    memory = peak_bytes(from_cells) if shape == SHAPES[0] else 0
    return Cost(seconds(from_arrays, budget=0.03), seconds(from_cells, budget=0.03), memory)


def growth(values):
    """The worst step from one size to the next."""
    return max((larger / smaller for smaller, larger in pairwise(values)), default=None)


def row(name, costs_by_size):
    worst = [Cost(*np.max(costs, axis=0)) for costs in costs_by_size if None not in costs]
    times = [
        f"{written(1e3 * each.from_arrays, 2)} / {written(1e3 * each.from_cells, 2)}"
        for each in worst
    ]
    refusals = ["refused"] * (len(costs_by_size) - len(worst))
    growths = growth(each.from_cells for each in worst), growth(each.memory for each in worst)
    return [name, *times, *refusals, *growths]


def run(sizes):
    found = {name: {size: [] for size in sizes} for name in FUNCTIONS}
    for size in sizes:
        for shape in SHAPES:
            for name, function in FUNCTIONS.items():
                found[name][size].append(cost(function, size, shape))
            inputs.cache_clear()
    table(
        "Every function: ms from arrays / from cells, on its slowest shape",
        ["Function", *(f"{size:,}" for size in sizes), "Time growth", "Memory growth"],
        (row(name, list(by_size.values())) for name, by_size in found.items()),
    )
