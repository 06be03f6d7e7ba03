"""Write docs/functions.md from the declarations: python scripts/function_reference.py"""

from pathlib import Path

from jointutility.errors import CellError
from jointutility.functions import FUNCTIONS, WorksheetFunction, evaluate
from jointutility.text.wording import written

PAGE = Path(__file__).parents[1] / "docs" / "functions.md"
SHOWN_ROWS = 7

QUESTIONS = {
    "What is net utility, with and without dependence?": ["JOINT_UTILITY_COMPARE"],
    "Does ignoring dependence change the conclusion?": ["JOINT_UTILITY_VERDICT"],
    "Is a new treatment better than its comparator?": ["INCREMENTAL_UTILITY_COMPARE"],
    "Which of several arms is best, and at what willingness to pay?": [
        "DECISION_COMPARE",
        "DECISION_CURVE",
    ],
    "What are the ICERs?": ["ICER_TABLE", "ICER_COMPARE"],
    "Which model inputs are worth more research?": ["EVPPI"],
    "What does a trial show, from its patients or its counts?": [
        "TRIAL_COMPARE",
        "FOUR_CELL_TRIAL",
    ],
    "What could dependence do, if it is not known?": ["DEPENDENCE_BOUNDS", "TRIAL_BOUNDS"],
    "What can a future patient or group expect?": ["PREDICTION_COMPARE"],
    "What if utility is not a weighted difference?": ["FORMULA_UTILITY_COMPARE"],
    "Are the draws pasted properly, and are there enough?": [
        "PAIRED_DRAW_CHECK",
        "PAIRED_DRAW_CONVERGENCE",
    ],
    "Why is this cell an error?": ["JOINT_EXPLAIN"],
}
# Each gives a template everything for a page or a chart in one call. Few people would type them.
FOR_TEMPLATES = (
    "JOINT_UTILITY_VERDICT_TABLE",
    "JOINT_UTILITY_CURVE",
    "DECISION_RESULTS",
    "DECISION_CHECK",
    "DECISION_DRIVERS",
    "ACCEPTABILITY_CURVES",
    "ICER_INTERVALS",
    "TRIAL_EFFECTS",
    "TRIAL_VERDICT_TABLE",
    "TRIAL_CURVE",
    "EFFECTS_RESULTS",
    "EFFECTS_OUTCOMES",
)

CONVENTIONS = """\
<!-- Written by scripts/function_reference.py. Edit the declarations, not this page. -->

Every host has the same functions, and [Python](python.md) has them in lower case.
[Cells and limits](cells.md) says how ranges are read, and [the method](method.md) has the
conventions. Brackets mark optional arguments. The examples are synthetic, and use array constants
where you would select a range.

A function that returns a table spills in Excel 365. In older Excel and in Calc, select enough cells
and enter it with Ctrl+Shift+Enter, or take one entry with `INDEX`."""


def constant(value: object) -> str:
    if isinstance(value, list):
        return "{" + ";".join(",".join(map(constant, row)) for row in value) + "}"
    return f'"{value}"' if isinstance(value, str) else f"{value:g}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def entry(cell: float | str | CellError) -> str:
    if isinstance(cell, CellError):
        return cell.code
    return written(cell if isinstance(cell, str) else round(cell, 10))


def result(function: WorksheetFunction) -> str:
    value = evaluate(function.name, *function.example)
    if not isinstance(value, list):
        return f"> {entry(value)}"
    rows = [[entry(cell) for cell in row] for row in value]
    if len(rows[0]) == 1:
        return f"> A column: {', '.join(row[0] for row in rows)}"
    header, *body = rows
    rest = "; ".join(row[0] for row in body[SHOWN_ROWS:])
    shown = table(header, body[:SHOWN_ROWS])
    return f"{shown}\n\nFurther rows: {rest}." if rest else shown


def section(function: WorksheetFunction) -> str:
    names = [
        f"{a.name}…" if a.repeats else f"[{a.name}]" if a.optional else a.name
        for a in function.arguments
    ]
    return "\n\n".join(
        [
            f"### {function.name}",
            f"`{function.name}({', '.join(names)})`",
            f"{function.summary} {function.details}".strip().replace("*", r"\*"),
            "\n".join(f"- `{a.name}`: {a.help}".replace("*", r"\*") for a in function.arguments),
            f"```\n={function.name}({', '.join(map(constant, function.example))})\n```",
            result(function),
        ]
    )


def linked(name: str) -> str:
    return f"[{name}](#{name.lower()})"


def page() -> str:
    groups: dict[str, list[WorksheetFunction]] = {}
    for function in FUNCTIONS.values():
        if function.name not in FOR_TEMPLATES:
            groups.setdefault(function.group, []).append(function)
    groups["Functions that feed the templates"] = [FUNCTIONS[name] for name in FOR_TEMPLATES]
    questions = [[asked, ", ".join(map(linked, names))] for asked, names in QUESTIONS.items()]
    blocks = ["# Worksheet functions", table(["Question", "Function"], questions), CONVENTIONS]
    for name, members in groups.items():
        contents = ", ".join(linked(function.name) for function in members)
        blocks += [f"## {name}", contents, *map(section, members)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
