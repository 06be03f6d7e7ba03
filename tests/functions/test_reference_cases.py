import json

import numpy as np
import pytest
from support.reference import agrees, labelled

from jointutility import CellError, evaluate


def cells(value):
    if isinstance(value, dict):
        return CellError(value["error"])
    return [cells(item) for item in value] if isinstance(value, list) else value


def within(entry):
    if isinstance(entry, dict):
        return pytest.approx(entry["value"], abs=entry["within"])
    return agrees(entry)


def check(case):
    name, *arguments = case["call"]
    result = evaluate(name, *cells(arguments))
    if "error" in case:
        assert result == CellError(case["error"]), case
        assert all(word.lower() in result.message.lower() for word in case["mentions"]), result
    elif "table" in case:
        for row, entries in case["table"].items():
            for key, entry in entries.items():
                assert labelled(result)[row][key] == within(entry), case
    else:
        assert np.array(result) == agrees(np.array(case["value"])), case


@pytest.mark.parametrize(
    ("file", "group"), [("worksheet", "core"), ("worksheet", "method"), ("estimates", "effects")]
)
def test_every_case(shared, file, group):
    cases = json.loads((shared / f"cases/{file}.json").read_text())
    chosen = [case for case in cases if case["group"] == group]
    assert chosen
    for case in chosen:
        check(case)
