"""Comparing arms, a column each: increments, the best arm, and the acceptability curve."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from os.path import commonprefix
from typing import Annotated

import numpy as np

from jointutility.analysis import checks
from jointutility.analysis.results import decision_notes
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import SEVERITY_WEIGHTS, Settings
from jointutility.analysis.study import Arm, Basis, Study, check_arm_count
from jointutility.declarations import WAYS, labelled
from jointutility.engine.conventions import Floats
from jointutility.engine.decision import MAX_SEARCHES
from jointutility.engine.distributions import Joint
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds
from jointutility.functions.draws import orient, outcomes, refuse_total_row, refuse_unless_draws
from jointutility.functions.kinds import ARMS, EVENT, RESPONSE, column, settings_of
from jointutility.functions.ranges import MAX_DRAWS, Range, align
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import Table, compare
from jointutility.text.cells import as_label, as_number, is_heading
from jointutility.text.wording import fold, has_word, quoted

MAX_ARM_CELLS = 10 * MAX_DRAWS  # draws × arms, which keeps a call under 2 GB
_HEADER = "One column an arm, under a header row that names the arms."
_ALTERNATE = (
    "If the columns alternate, select from the first benefit column to the last, and from the "
    "first cost or harm column to the last."
)
# Whole words for a benefit, then for a harm. They are only ever grounds for refusing.
_OUTCOME_WORDS = "qalys?|effects?|effectiveness|benefits?|lys?|responses?", "costs?|harms?|aes?"
_LIMIT = f"The limit is {MAX_ARM_CELLS:,} draws × arms."
GROUP = "Arms and decisions"
MAX_WEIGHTS = 10_001

_CURVE = f"One of the two weights is a range of up to {MAX_WEIGHTS:,} values."

QalyWeight = Annotated[
    float, kinds.within(SEVERITY_WEIGHTS, "A severity weight, which multiplies the benefits.")
]


@dataclass(frozen=True)
class ArmDraws:
    benefits: Annotated[Range, kinds.Kind(f"Benefit in each draw. {_HEADER} {_LIMIT}")]
    harms: Annotated[Range, kinds.Kind(f"Harm or cost in the same draws. {_ALTERNATE}")]

    def study(self, most_cells: int = MAX_ARM_CELLS, qaly_weight: float = 1) -> Study:
        """`most_cells` limits draws × arms, and `qaly_weight` multiplies the benefits."""
        draws, arms = self.benefits.used_height() - 1, self.benefits.used_width()
        if draws * arms > most_cells:
            limit = f"the limit is {most_cells // arms:,} draws"
            raise InputError(f"With {arms} arms, {limit}. Give fewer.", NUM)
        found = read_arms(self.benefits, self.harms)
        if qaly_weight != 1:
            found = tuple(replace(arm, benefit=qaly_weight * arm.benefit) for arm in found)
        return Study(basis=Basis.DRAWS, arms=found)


def read_arms(benefits: Range, harms: Range) -> tuple[Arm, ...]:
    """Return the arms, in the order of the benefits."""
    benefits, harms = align([benefits, harms], heading=lambda _: False)
    if benefits.width != harms.width or benefits.width < 2:
        raise InputError(
            f"benefits has {benefits.width} columns and harms has {harms.width}. "
            "Give both a column for each arm, and at least two arms."
        )
    check_arm_count(benefits.width)
    named = [cells.names for cells in (benefits, harms) if cells.names]
    if _has_header(benefits, harms) and not named:
        named = [tuple(map(as_label, cells.row(0))) for cells in (benefits, harms)]
        benefits, harms = replace(benefits, skipped=1), replace(harms, skipped=1)
    elif not benefits.from_python:
        raise InputError(
            "benefits and harms must each start with a header row that names the arms, above the "
            "draws. Include it in both ranges."
        )
    if not named:
        named = [tuple(str(arm + 1) for arm in range(benefits.width))]
    step = 2 if _alternate(named[0], named[-1]) else 1
    named = [header[::step] for header in named]
    for header in named:
        _refuse_both_outcomes(header)
    # Where only one range has names, its columns are in the order of the other's.
    names, order = _match(named[0], named[-1])
    benefit, harm = benefits.numbers()[::step], harms.numbers()[::step][order]
    refuse_total_row(benefits, [*benefit, *harm])
    _refuse_draw_numbers(names, benefit, harm)
    outcomes = [np.array(arm) for arm in zip(benefit, harm, strict=True)]
    causes = [found.cause for found in checks.derived_arms(names, outcomes)]
    if cause := next(iter(causes), checks.undiscounted_arm(names)):
        raise InputError(f"{cause} Select only the treatments' columns.")
    # A header that is only an arm's name says nothing about the outcome.
    headers = [(own, named[-1][at]) for own, at in zip(named[0], order, strict=True)]
    if names != list(named[0]) and (cause := checks.headed_as_increments(headers, outcomes)):
        raise InputError(f"{cause} Add a column of zeros for it to both ranges.")
    return tuple(map(Arm, names, benefit[..., np.newaxis], harm[..., np.newaxis]))


def _alternate(benefits: tuple[str, ...], harms: tuple[str, ...]) -> bool:
    """Tell whether the ranges lie one column apart, so that every other column is their own."""
    overlap = benefits[1:] == harms[:-1] or harms[1:] == benefits[:-1]
    # The same names in another order are the same arms, and not the same columns.
    if not overlap or set(map(fold, benefits)) == set(map(fold, harms)):
        return False
    if len(benefits) % 2 == 0:
        raise InputError(f"The headers overlap, and do not name the same arms. {_ALTERNATE}")
    if has_word(benefits[0], "costs?") and has_word(harms[0], "qalys?"):
        raise InputError(f"The benefits start at {quoted(benefits[0])}. {_ALTERNATE}")
    return True


def _refuse_both_outcomes(header: tuple[str, ...]) -> None:
    """In one range, "Cost A" and "QALYs A" would be taken for two arms."""
    benefits, harms = (
        {_without(name, words): name for name in header if has_word(name, words)}
        for words in _OUTCOME_WORDS
    )
    for arm, benefit in benefits.items():
        if arm in harms:
            both = _listed((benefit, harms[arm]))
            raise InputError(f"One range holds both outcomes of an arm: {both}. {_ALTERNATE}")


def _without(name: str, words: str) -> str:
    return fold(re.sub(words, "", name, flags=re.IGNORECASE))


def _refuse_draw_numbers(names: list[str], benefits: Floats, harms: Floats) -> None:
    """Selected with both outcomes, they would be an arm, and often the best."""
    for name, benefit, harm in zip(names, benefits, harms, strict=True):
        is_in_both = len(benefit) >= checks.ENOUGH_ROWS and np.array_equal(benefit, harm)
        if is_in_both and (np.diff(np.sort(benefit)) == 1).all():
            raise InputError(
                f"{quoted(name)} holds the number of each draw, and is not an arm. Leave that "
                "column out of the benefits and the harms."
            )


def _has_header(benefits: Range, harms: Range) -> bool:
    first = [*benefits.row(0), *harms.row(0)]
    if len(benefits) < 2:
        return False
    if all(map(is_heading, first)):
        return True
    # Numbers such as doses name arms only when both ranges give the very same ones.
    if not all(as_number(cell, ".") is not None or _is_name(cell) for cell in first):
        return False
    labels = [as_label(cell) for cell in first]
    own, others = labels[: benefits.width], labels[benefits.width :]
    has_text = any(isinstance(cell, str) for cell in first)
    same = sorted(own) == sorted(others) if has_text else own == others
    return same and len(set(own)) == len(own) and (has_text or not benefits.from_python)


def _is_name(cell: object) -> bool:
    """Text, even None or a band such as 18-64, which would be no heading by itself."""
    return isinstance(cell, str) and bool(cell.strip())


def _match(benefits: tuple[str, ...], harms: tuple[str, ...]) -> tuple[list[str], list[int]]:
    """Arm names, and the harm column of each. "QALYs A" goes with "Cost A"."""
    keys = [[fold(name) for name in header] for header in (benefits, harms)]
    for argument, header in ("benefits", benefits), ("harms", harms):
        if len(set(map(fold, header))) < len(header):
            raise InputError(
                f"The header of {argument} names an arm twice: {_listed(header)}. "
                "Give each column its arm's name."
            )
    names = list(benefits)
    if set(keys[0]) != set(keys[1]):
        (b_start, b_keys, b_end), (h_start, h_keys, h_end) = _split(benefits), _split(harms)
        keys = [[fold(key) for key in side] for side in (b_keys, h_keys)]
        start, end = _shared(b_start[::-1], h_start[::-1])[::-1], _shared(b_end, h_end)
        names = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", f"{start}{key}{end}".strip()) for key in b_keys]
    if set(keys[0]) != set(keys[1]) or len(set(keys[0])) < len(names):
        raise InputError(
            f"The headers do not name the same arms: benefits has {_listed(benefits)} and harms "
            f"has {_listed(harms)}. Use the same names in both. {_ALTERNATE}"
        )
    names = [name or full for name, full in zip(names, benefits, strict=True)]
    return names, [keys[1].index(key) for key in keys[0]]


def _split(header: tuple[str, ...]) -> tuple[str, list[str], str]:
    """Return what all the names start with, what differs, and what they all end with."""
    start = commonprefix(header)
    rest = [name[len(start) :] for name in header]
    end = commonprefix([name[::-1] for name in rest])[::-1]
    return start, [name[: len(name) - len(end)] for name in rest], end


def _shared(a: str, b: str) -> str:
    """The whole words with which both begin: part of the arm's name, not of the outcome's."""
    return a if a == b else re.sub(r"[\W_]?[^\W_]*$", "", commonprefix([a, b]))


def _listed(header: tuple[str, ...]) -> str:
    return ", ".join(quoted(name, 24) for name in header[:8])


@worksheet_function(
    GROUP, RESPONSE, EVENT, column(0.5, 0.55, 0.52, 0.6), column(0.05, 0.08, 0.04, 0.1), 10.0, 4.0
)
def incremental_utility_compare(
    benefit_new: Annotated[Range, kinds.Kind("Benefit of the new treatment in each draw.")],
    harm_new: Annotated[Range, kinds.Kind("Harm or cost of the new treatment in the same draws.")],
    benefit_comparator: Annotated[
        Range, kinds.Kind("Benefit of the comparator in the same draws.")
    ],
    harm_comparator: Annotated[
        Range, kinds.Kind("Harm or cost of the comparator in the same draws.")
    ],
    weights: kinds.OutcomeWeights,
    reported: kinds.Reported,
) -> Table:
    """Joint and independent results for the increment, new minus comparator.

    Independent cuts benefits from harms and keeps the arms paired. "SD if arms unpaired" shows
    what cutting that pairing would do as well.
    """
    ranges = benefit_new, harm_new, benefit_comparator, harm_comparator
    each = [weights.w_benefit, weights.w_harm] * 2
    aligned = align(list(map(orient, ranges, each)))
    sides = list(map(outcomes, aligned, each, ["w_benefit", "w_harm"] * 2))
    refuse_unless_draws(aligned[0], [values for side in sides for values in side.values])
    arms = Arm.of("Comparator", Joint(sides[2], sides[3])), Arm.of("New", Joint(sides[0], sides[1]))
    analysis = analyse(Study.of_arms(Basis.DRAWS, arms), settings_of(weights, reported))
    (increment,) = analysis.increments
    unpaired = analysis.sd_if_unpaired(increment)
    extra = [("SD if arms unpaired", unpaired.joint, unpaired.independent)]
    return compare(increment, {"Draws": increment.n}, extra)


@worksheet_function(GROUP, *ARMS, 10.0, 4.0)
def decision_compare(arms: ArmDraws, weights: kinds.Weights) -> Table:
    """Each arm's mean utility, probability of being best and expected loss, joint and independent.

    Choose by the mean: the arm that is most often best need not be best on average. Over
    parameter draws, the smallest expected loss is the EVPI.
    """
    found = analyse(arms.study(), settings_of(weights)).choice
    assert found is not None
    return Table.of([labelled(arm, separator=" ") for arm in found.arms], found.notes)


@worksheet_function(GROUP, *ARMS, column(1.0, 2.0, 4.0, 10.0), 4.0)
def decision_curve(
    arms: ArmDraws,
    w_benefit: Annotated[
        Floats, kinds.numbers(f"Utility of one unit of benefit. {_CURVE}", MAX_WEIGHTS, 0)
    ],
    w_harm: Annotated[
        Floats, kinds.numbers(f"Utility lost to one unit of harm. {_CURVE}", MAX_WEIGHTS, 0)
    ],
    assumption: Annotated[
        str,
        kinds.choice(
            "Either joint or independent. For two arms, independent has a limit of "
            f"{MAX_SEARCHES:,} weights × draws.",
            *WAYS,
        ),
    ] = "joint",
) -> Table:
    """Acceptability curves: each arm's probability of being best at each weight, with the EVPI.

    Best is the arm with the highest mean. EVPI has its meaning only over parameter draws. With more
    than 15 arms, a curve that would take over about five seconds is refused. That happens when
    many arms tie, or are each best at some weight.
    """
    vary_harm = len(w_harm) > 1
    if vary_harm and len(w_benefit) > 1:
        raise InputError("w_benefit and w_harm are both ranges. Give one of them a single value.")
    grid = w_harm if vary_harm else w_benefit
    settings = Settings((w_benefit[0],), (1.0,)) if vary_harm else Settings((1.0,), (w_harm[0],))
    economics = analyse(arms.study(), settings).economics
    names, decision = economics.names, economics.one_curve(grid, vary_harm, assumption != "joint")
    best = [" = ".join(compress(names, tied)) for tied in decision.best.tolist()]
    columns = grid.tolist(), *decision.p_best.T.tolist(), best, decision.evpi.tolist()
    rows = list(zip(*columns, strict=True))
    return Table(("Weight", *names, "Best", "EVPI"), rows, decision_notes(decision))
