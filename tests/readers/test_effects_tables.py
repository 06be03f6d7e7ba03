"""Counts of several outcomes have no reader, so they are sent to the effects template."""

import numpy as np
import pytest

from jointutility import InputError, analyse_template
from jointutility.readers import list_columns, read_study

POINTER = "jointutility template effects"
COUNTS = {"Response": (41, 58), "Nausea": (9, 21), "Rash": (0, 4)}
LONG = [
    [outcome, arm, events, 110]
    for outcome, both in COUNTS.items()
    for arm, events in zip(("Old", "New"), both, strict=True)
]
WIDE = [[outcome, old, 110, new, 110] for outcome, (old, new) in COUNTS.items()]


def notes(path):
    return " ".join(note for table in list_columns(path).tables for note in table.notes)


@pytest.mark.parametrize(
    "rows",
    [
        [["outcome", "arm", "events", "n"], *LONG],
        [["Adverse event", "Treatment", "n", "N"], *LONG],
        [["Endpoint", "Group", "r", "Total", "%"], *([*x, x[2] / 1.1] for x in LONG)],
        [["Outcome", "Old events", "Old N", "New events", "New N"], *WIDE],
        [["Effect", "n_old", "events_old", "n_new", "events_new"]]
        + [[name, n, old, n, new] for name, old, n, new, _ in WIDE],
    ],
)
def test_a_row_for_each_outcome(table, refusal, rows):
    path = table(rows)
    assert POINTER in refusal(path, "Response", "Nausea")
    assert POINTER in notes(path)


def test_a_table_with_no_columns_named(table):
    with pytest.raises(InputError, match=POINTER):
        analyse_template(table([["Outcome", "Old", "New"], ["Rash", "0/110", "4/110"]]))


def test_outcomes_are_not_taken_for_states(table, refusal):
    path = table([["outcome", "arm", "events", "n"], *LONG])
    assert POINTER in refusal(path, "outcome=Response", "outcome=Nausea", by="arm", count="events")


def test_a_row_for_each_arm_still_gives_any_two_outcomes(table, refusal):
    path = table([["arm", "n", *COUNTS], ["Old", 110, 41, 9, 0], ["New", 110, 58, 21, 4]])
    assert POINTER in refusal(path, "Response", ["Nausea", "Rash"], by="arm")
    assert POINTER in notes(path)
    assert read_study(path, "Response", "Rash", by="arm").margins[1].with_harm == 4


def clean_files(rng):
    """Yield files that use the same words for something else, with how to read each."""

    def some(low=2, high=40):
        return int(rng.integers(low, high))

    arms, by = ("Old", "New"), {"by": "arm"}
    states = [("both", 1, 1), ("benefit", 1, 0), ("harm", 0, 1), ("neither", 0, 0)]
    rows = [[arm, *state, some()] for arm in arms for state in states]
    yield [["arm", "outcome", "response", "events", "n"], *rows], by | {"count": "n"}
    rows = [[arm, f"Trial {at}", some(), some(), some(90, 200)] for at in range(4) for arm in arms]
    yield [["arm", "study", "response", "events", "n"], *rows], by | {"strata": "study"}
    rows = [[arm, some(90, 200), some(10), some(10), some(2, 9)] for arm in arms]
    yield [["arm", "n", "response", "events", "both"], *rows], by
    rows = [
        [at, arms[at % 2], str(rng.choice(["alive", "dead"])), some(0, 2), some(0, 5), some(5, 9)]
        for at in range(60)
    ]
    yield [["patient", "arm", "outcome", "response", "events", "n"], *rows], by
    rows = [[str(rng.choice(["won", "lost"])), rng.random(), 3 * rng.random()] for _ in range(80)]
    yield [["outcome", "response", "events"], *rows], {}


@pytest.mark.parametrize("seed", range(10))
def test_clean_files_are_left_alone(write, seed):
    for rows, options in clean_files(np.random.default_rng(seed)):
        path = write(rows)
        assert read_study(path, "response", "events", **options).arm_names
        assert POINTER not in notes(path)
