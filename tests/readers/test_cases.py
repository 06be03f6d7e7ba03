"""The reference command lines, whose answers were worked out apart from this package."""

import json
from pathlib import Path

import pytest

from jointutility.cli import main

CASES = Path(__file__).parents[3] / "shared/cases"
FOLDERS = {"files": "files", "pitfalls": "files/pitfalls", "commands": "."}


def cases():
    for name, folder in FOLDERS.items():
        if not (path := CASES / f"{name}.json").exists():
            yield pytest.param(folder, None, id=name)  # skipped by the `shared` fixture
            continue
        for case in json.loads(path.read_text(encoding="utf-8")):
            yield pytest.param(folder, case, id=f"{case.get('group', name)}: {case['about']}")


def assert_contains(found, expected):
    if isinstance(expected, dict) and set(expected) == {"value", "within"}:
        assert found == pytest.approx(expected["value"], abs=expected["within"])
    elif isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(found[key], value)
    elif isinstance(expected, list):
        for each, value in zip(found, expected, strict=True):
            assert_contains(each, value)
    elif expected is None or isinstance(expected, str):
        assert found == expected
    else:
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(("folder", "case"), list(cases()))
def test_case(shared, monkeypatch, capsys, folder, case):
    monkeypatch.chdir(shared / folder)
    status = main(["compare", "--json", *case["args"]])
    printed = capsys.readouterr()
    if words := case.get("refuse") or (status and case.get("or_refuse")):
        assert status == 2
        assert all(word.lower() in printed.err.lower() for word in words), printed.err
        return
    assert status == 0, printed.err
    output = json.loads(printed.out)
    assert_contains(output, case.get("json", {}))
    for part in "arms", "increments":
        found = {entry["name"]: entry for entry in output[part]}
        expected = case.get(part, {})
        if "*" in expected:
            (found["*"],) = found.values()
        elif expected and part == "arms" and folder != FOLDERS["files"]:
            assert list(found) == list(expected)
        assert_contains(found, expected)
