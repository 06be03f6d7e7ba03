"""From the ranges of one arm's draws to its study, and on to its results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from jointutility.analysis.checks import total_row
from jointutility.analysis.results import RowsResult
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import ONLY_ARM, Arm, Basis, Study, normalise
from jointutility.engine.conventions import Floats
from jointutility.engine.distributions import Joint, Outcomes
from jointutility.engine.prediction import counted_from
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.kinds import MAX_OUTCOMES, settings_of
from jointutility.functions.ranges import MAX_DRAWS, Range, align, columns, one_column

Chains = Annotated[
    Range | None,
    kinds.optional_range(
        "The chain id of each draw, or the number of equally long chains stacked one under "
        "another, which is 1 for a single chain."
    ),
]


@dataclass(frozen=True)
class Draws:
    """One arm's draws, or its states if they are given probabilities."""

    benefit: kinds.Benefit
    harm: kinds.Harm
    weights: kinds.OutcomeWeights

    def aligned(self, *beside: Range | None) -> tuple[Joint, list[Range]]:
        """Return the rows as equally likely, and every range as it was aligned."""
        w_benefit, w_harm = self.weights.w_benefit, self.weights.w_harm
        others = [each.as_column() for each in beside if each is not None]
        ranges = align([orient(self.benefit, w_benefit), orient(self.harm, w_harm), *others])
        sides = outcomes(ranges[0], w_benefit, "w_benefit"), outcomes(ranges[1], w_harm, "w_harm")
        return Joint(*sides), [*ranges[:2], *map(one_column, ranges[2:])]

    def joint(self, probabilities: Range | None = None) -> Joint:
        return self._checked(probabilities)[0]

    def study(
        self,
        probabilities: Range | None = None,
        chains: Range | None = None,
        draw_ids: Range | None = None,
    ) -> Study:
        beside = [ids for ids in (chains, draw_ids) if ids is not None and len(ids.cells) > 1]
        joint, ranges = self._checked(probabilities, *beside)
        by_name = {cells.name: cells for cells in ranges}
        ids = sampler_ids(by_name.get("chains", chains), by_name.get("draw_ids"), len(joint))
        basis = Basis.DRAWS if joint.draws else Basis.PROBABILITIES
        return Study.of_arms(basis, [replace(Arm.of(ONLY_ARM, joint), **ids)])

    def result(self, probabilities: Range | None = None, **settings: Any) -> RowsResult:
        return only_result(self.study(probabilities), settings_of(self.weights, **settings))

    def _checked(self, probabilities: Range | None, *beside: Range) -> tuple[Joint, list[Range]]:
        joint, ranges = self.aligned(probabilities, *beside)
        if probabilities is not None:
            return Joint(joint.benefit, joint.harm, *state_probabilities(ranges[2])), ranges
        refuse_unless_draws(ranges[0], [*joint.benefit.values, *joint.harm.values])
        return joint, ranges


def refuse_unless_draws(cells: Range, columns: Sequence[Floats]) -> None:
    """A summary of one draw has an SD of 0 and a probability of 0 or 1, and looks like a result."""
    if len(cells) == 1:
        raise InputError(
            f"{cells.name} has only one draw, and a summary needs at least two. If it is worked "
            "out in the formula, as in B2:B1001-A2:A1001, enter the formula with Ctrl+Shift+Enter "
            "or put the differences in a column of their own."
        )
    refuse_total_row(cells, columns)


def refuse_total_row(cells: Range, columns: Sequence[Floats]) -> None:
    """A function never drops a row. Less certain signs are left to PAIRED_DRAW_CHECK."""
    if (row := total_row(columns)) is not None:
        raise InputError(
            f"Row {row + cells.first_row} of {cells.name} is the total of the other rows, not a "
            "draw. Select the ranges without it."
        )


def orient(cells: Range, weights: Floats) -> Range:
    """A single row is draws, unless it has a weight for each cell."""
    return cells if 1 < len(weights) == cells.used_width() else cells.as_column()


def outcomes(cells: Range, weights: Floats, weights_name: str) -> Outcomes:
    if cells.width != len(weights):
        raise InputError(
            f"The columns of {cells.name} ({cells.width}) do not match the values of "
            f"{weights_name} ({len(weights)}). Give one weight for each column."
        )
    side = Outcomes(cells.numbers(), weights)
    # Not every platform reports an overflow, and one here would go on to a plausible probability.
    if not np.isfinite(side.points).all():
        raise OverflowError
    return side


def limit_outcomes(benefit: Range, harm: Range) -> None:
    """Limit the outcomes of a function that has no weights, whose number would limit them."""
    if max(benefit.width, harm.width) > MAX_OUTCOMES:
        raise InputError(f"benefit and harm have a limit of {MAX_OUTCOMES} columns each.", NUM)


def state_probabilities(cells: Range) -> tuple[Floats, float | None]:
    return normalise(one_column(cells).numbers(0)[0], cells.name)


def per_draw(*parameters: tuple[Range, float, float]) -> tuple[Floats, range]:
    """Parameters × draws, from ranges with their limits, and the numbers of their rows.

    One cell stands for every draw.
    """
    lists = [cells for cells, _, _ in parameters if len(cells.cells) > 1]
    aligned = {cells.name: cells for cells in columns(*lists)} if lists else {}
    values = [aligned.get(cells.name, cells).numbers(*limits)[0] for cells, *limits in parameters]
    first_row = max((cells.first_row for cells in aligned.values()), default=1)
    return np.array(np.broadcast_arrays(*values)), counted_from(first_row)


def only_result(study: Study, settings: Settings) -> RowsResult:
    (result,) = analyse(study, settings).deciding
    assert isinstance(result, RowsResult)
    return result


def sampler_ids(chains: Range | None, draw_ids: Range | None, draws: int) -> dict[str, Any]:
    """Return an arm's chains and draw ids. A number of chains says that the rows are in order."""
    numbers = None if draw_ids is None else read_draw_ids(draw_ids)
    # Ids that start again, in chains that were not given, give no order.
    if numbers is not None and chains is None and len(np.unique(numbers)) < draws:
        numbers = None
    if numbers is None and chains is not None and len(chains.cells) == 1:
        numbers = np.arange(1.0, draws + 1)
    return {"chains": None if chains is None else _chain_ids(chains, draws), "draw_ids": numbers}


def _chain_ids(chains: Range, draws: int) -> np.ndarray:
    """Read the ids from a column beside the draws, or make them from the number of chains."""
    if len(chains.cells) > 1:
        return chains.labels()
    count = kinds.whole("", 1, MAX_DRAWS).decode(chains)
    if draws % count:
        raise InputError(
            f"chains is {count:,}, but {draws:,} draws do not divide into that many equal "
            "chains. Give the chain id of each draw.",
            NUM,
        )
    return np.repeat(np.arange(count), draws // count)


def read_draw_ids(cells: Range) -> np.ndarray | None:
    """Return the order of sampling, or None if the ids are text."""
    labels = cells.labels()
    return None if labels.dtype == object else labels
