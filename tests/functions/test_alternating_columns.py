"""A model's sheet whose columns run Cost A, QALY A, Cost B, QALY B."""

from itertools import permutations, product

import numpy as np
import pytest

from jointutility.errors import CellError
from jointutility.functions import FUNCTIONS, evaluate

OF_ARMS = [
    name for name, each in FUNCTIONS.items() if "benefits" in [x.name for x in each.arguments]
]
STYLES = [("Cost {}", "QALY {}"), ("{} costs", "{} QALYs"), ("cost_{}", "effect_{}")]


def model(arms, seed=0):
    rng = np.random.default_rng(seed)
    steps = np.arange(len(arms))
    costs = rng.normal(1_000 + 500 * steps**2, 100, (40, len(arms)))
    return costs, rng.normal(5 + steps, 0.3, (40, len(arms)))


def cells(header, values):
    return [list(header), *values.tolist()]


def alternating(arms, style=STYLES[0]):
    header = [pattern.format(arm) for arm in arms for pattern in style]
    return cells(header, np.stack(model(arms), axis=2).reshape(40, -1))


def part(block, start, stop):
    return [row[start:stop] for row in block]


def call(name, benefits, harms):
    function = FUNCTIONS[name]
    given = dict(zip([x.name for x in function.arguments], function.example, strict=False))
    given |= {"benefits": benefits, "harms": harms}
    if "parameters" in given:
        given["parameters"] = cells(["Price"], model("AB")[0][:, :1])
    return evaluate(name, *given.values())


@pytest.mark.parametrize("name", OF_ARMS)
@pytest.mark.parametrize("arms", ["AB", "ABCD"])
def test_ranges_from_the_first_column_to_the_last_give_what_copies_give(name, arms):
    block, (costs, qalys) = alternating(arms), model(arms)
    copied = call(name, cells(arms, qalys), cells(arms, costs))
    assert isinstance(copied, list)
    assert call(name, part(block, 1, None), part(block, 0, -1)) == copied


@pytest.mark.parametrize("style", [*STYLES, ("Kosten {}", "Nutzen {}")])
@pytest.mark.parametrize("order", [1, -1])
def test_either_outcome_may_come_first_under_any_name(style, order):
    block = [row[::order] for row in alternating("ABC", style)]
    ranges = [part(block, 1, None), part(block, 0, -1)][::order]
    costs, qalys = (side.mean(axis=0) for side in model("ABC"))
    _, *rows = evaluate("ICER_TABLE", *ranges)
    assert [row[0] for row in rows] == list("ABC")
    assert [row[5] for row in rows[1:]] == pytest.approx(np.diff(costs) / np.diff(qalys))


@pytest.mark.parametrize("style", STYLES)
def test_every_other_selection_of_as_many_columns_is_refused_with_the_way(style):
    block = alternating("ABCD", style)
    for width, first, second in product(range(2, 9), range(7), range(7)):
        is_whole_arms = abs(first - second) == 1 and width % 2 and min(first, second) % 2 == 0
        is_given_twice = first == second and width == 2  # which DECISION_CHECK finds
        if max(first, second) + width > 8 or is_whole_arms or is_given_twice:
            continue
        ranges = part(block, first, first + width), part(block, second, second + width)
        found = evaluate("ICER_TABLE", *ranges)
        assert isinstance(found, CellError), (width, first, second)
        assert "If the columns alternate" in found.message, (width, first, second)


def test_costs_given_as_the_benefits_are_refused():
    block = alternating("AB")
    found = evaluate("ICER_TABLE", part(block, 0, -1), part(block, 1, None))
    assert found.message.startswith('The benefits start at "Cost A"')


def test_one_block_given_twice_is_found_whatever_its_headers():
    block = alternating("AB", ("Kosten {}", "Nutzen {}"))
    assert "given twice" in evaluate("DECISION_CHECK", block, block)[1][0]


@pytest.mark.parametrize("seed", range(20))
def test_clean_columns_are_left_alone_in_any_order(seed):
    names = ["Low cost", "Cost sharing", "Benefit plan", "Early response", "C", "E", "Usual care"]
    rng = np.random.default_rng(seed)
    arms = rng.choice(names, rng.integers(2, 5), replace=False).tolist()
    costs, qalys = model(arms, seed)
    means = np.column_stack([qalys.mean(axis=0), costs.mean(axis=0)])
    for (cost, qaly), order in product([("{}", "{}"), *STYLES], permutations(range(len(arms)))):
        harms = cells([cost.format(arms[at]) for at in order], costs[:, order])
        found = evaluate("ICER_TABLE", cells(map(qaly.format, arms), qalys), harms)
        assert isinstance(found, list), (arms, found.message)
        assert np.array([row[1:3] for row in found[1:]]) == pytest.approx(means)


def test_in_calc(calc):
    costs, qalys = (side.mean(axis=0) for side in model("ABC"))
    with calc.new() as book:
        book.set("A1", alternating("ABC"))
        book.set_array_formula("H1:N4", "=ICER_TABLE(B1:F41,A1:E41)")
        icers = [icer for (icer,) in book.rows("M3:M4")]
    assert icers == pytest.approx(np.diff(costs) / np.diff(qalys))
