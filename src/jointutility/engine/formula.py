"""Any utility, from a formula with Excel's precedence. No text is ever run as Python."""

import math
import re
from collections.abc import Collection
from functools import partial, reduce
from typing import NamedTuple, NoReturn

import numpy as np

from jointutility.engine.conventions import ROUNDING, Floats
from jointutility.engine.pairings import Pairs, chunks
from jointutility.engine.prediction import RowNumbers
from jointutility.errors import NUM, InputError

MAX_LENGTH = 2_000
MAX_NESTING = 32

_ARGUMENTS = {"IF": (2, 3), "MIN": (1, 255), "MAX": (1, 255)}  # the fewest and the most
_ARGUMENTS |= dict.fromkeys(["ABS", "EXP", "LN", "SQRT"], (1, 1))
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<name>[^\W\d][\w.]*)|(?P<symbol><>|<=|>=|\S)"
)
_TYPESET = str.maketrans("−–×÷", "--*/")  # as pasted from a paper

# A formula's size is the time that its operations take, where an addition is 1.
MAX_WORK = 7_500 * 2**20  # size × rows
_COSTS = {"NEGATE": 1, "ABS": 1, "+": 1, "-": 1, "*": 3}
_COSTLY = 15

_UNDEFINED = (
    "it divides by zero, overflows, or takes a log, root or power outside its domain. Guard that "
    "part with IF."
)

_COMPARISONS = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}

# Loosest first. All group from the left, and a sign binds tighter than any: -B^2 is (-B)^2.
_LEVELS = (tuple(_COMPARISONS), ("+", "-"), ("*", "/"), ("^",))


class Operation(NamedTuple):
    name: str
    operands: int


Step = float | str | Operation  # push a number, push an outcome, or combine the top of the stack


class _Token(NamedTuple):
    kind: str
    text: str
    place: int


def parse(text: str, outcomes: Collection[str]) -> list[Step]:
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Work part of it out in the sheet."
        )
    return _Parser(text, outcomes).parse()


class _Parser:
    def __init__(self, text: str, outcomes: Collection[str]) -> None:
        self._text, self._outcomes = text, outcomes
        found = _TOKEN.finditer(text.translate(_TYPESET))
        self._tokens = [_Token(str(m.lastgroup), m.group().upper(), m.start()) for m in found]
        self._tokens.append(_Token("end", "", len(text)))
        self._tokens.reverse()
        self._steps: list[Step] = []
        self._nesting = 0

    def parse(self) -> list[Step]:
        self._take("=")
        self._expression()
        if self._tokens[-1].kind != "end":
            self._fail("an operator such as + or * is needed")
        return self._steps

    def _take(self, *symbols: str) -> str | None:
        return self._tokens.pop().text if self._tokens[-1].text in symbols else None

    def _expression(self, level: int = 0) -> None:
        if level == len(_LEVELS):
            self._signed()
            return
        self._expression(level + 1)
        while operator := self._take(*_LEVELS[level]):
            self._expression(level + 1)
            self._steps.append(Operation(operator, 2))
            if operator in _COMPARISONS and self._tokens[-1].text in _COMPARISONS:
                self._fail("comparisons cannot be chained; write (0<B)*(B<1)")

    def _signed(self) -> None:
        negative = False
        while sign := self._take("+", "-"):
            if sign == "-":
                negative = not negative
        self._operand()
        if negative:
            self._steps.append(Operation("NEGATE", 1))
        while self._take("%"):
            self._steps += [100.0, Operation("/", 2)]

    def _operand(self) -> None:
        kind, text, _ = self._tokens[-1]
        if kind == "number":
            if math.isinf(float(text)):
                self._fail("this number is too large")
            self._steps.append(float(self._tokens.pop().text))
        elif text in self._outcomes:
            self._steps.append(self._tokens.pop().text)
        elif text in _ARGUMENTS:
            self._tokens.pop()
            self._steps.append(Operation(text, self._bracket(*_ARGUMENTS[text], text)))
        elif text == "(":
            self._bracket(1, 1, "a bracket")
        elif kind == "name":
            known = ", ".join([*self._outcomes, *_ARGUMENTS])
            self._fail(f"the name {text[:40]} is unknown; use numbers and {known}")
        else:
            self._fail("a number, an outcome or a bracket is needed")

    def _bracket(self, fewest: int, most: int, owner: str) -> int:
        """Read `(a, b, …)` and give the number of arguments."""
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            self._fail(f"brackets are nested more than {MAX_NESTING} deep")
        if not self._take("("):
            self._fail(f"{owner} needs an opening bracket")
        self._expression()
        arguments = 1
        while arguments < most and self._take(","):
            self._expression()
            arguments += 1
        if self._tokens[-1].text == ",":
            noun = "argument" if most == 1 else "arguments"
            self._fail(f"{owner} takes at most {most} {noun}")
        if arguments < fewest:
            self._fail(f"{owner} needs at least {fewest} arguments")
        if not self._take(")"):
            self._fail("an operator or a closing bracket is needed")
        self._nesting -= 1
        return arguments

    def _fail(self, problem: str) -> NoReturn:
        kind, text, place = self._tokens[-1]
        near = "the end" if kind == "end" else f'"{self._text[place : place + 12]}"'
        if text in (",", ";"):
            problem += ". Write decimals with a point, and separate arguments with commas"
        raise InputError(f"formula, at character {place + 1} ({near}): {problem}.")


class _Term(NamedTuple):
    value: Floats  # not finite where undefined, which only an unused branch of IF can discard
    size: Floats  # of the operands behind it, which sets how much of it is rounding


def evaluate(
    text: str, benefit: Floats, harm: Floats, pairs: Pairs, rows: RowNumbers
) -> tuple[Floats, Floats]:
    """Return the utility of each pair, and how much of it is rounding."""
    values, sizes = _run(text, benefit, harm, pairs)
    for at in np.flatnonzero(~(np.isfinite(values) & np.isfinite(sizes)))[:1]:
        of_benefit, of_harm = rows[pairs.benefit[at]], rows[pairs.harm[at]]
        place = f"in row {of_benefit}"
        if of_benefit != of_harm:
            place = f"when independence pairs benefit row {of_benefit} with harm row {of_harm}"
        raise InputError(f"formula has no value {place}: {_UNDEFINED}", NUM)
    return values, ROUNDING * sizes


def values_at(text: str, benefit: Floats, harm: Floats) -> Floats:
    """Return the utility of each column of outcomes. It is not finite where it is undefined."""
    return _run(text, benefit, harm, own_rows(benefit.shape[1])).value


def defined_at(text: str, benefit: Floats, harm: Floats, where: str) -> Floats:
    values = values_at(text, benefit, harm)
    if not np.isfinite(values).all():
        raise InputError(f"formula has no value {where}: {_UNDEFINED}", NUM)
    return values


def own_rows(count: int, probabilities: Floats | None = None) -> Pairs:
    """Pair each row with itself, leaving out any that has no weight."""
    rows = np.arange(count) if probabilities is None else np.flatnonzero(probabilities)
    return Pairs(rows, rows, None if probabilities is None else probabilities[rows], exact=True)


def outcome_names(benefits: int, harms: int) -> list[str]:
    """Return B and H, numbered on a side that has several outcomes."""
    return [
        f"{letter}{number}" if count > 1 else letter
        for letter, count in (("B", benefits), ("H", harms))
        for number in range(1, count + 1)
    ]


def _run(text: str, benefit: Floats, harm: Floats, pairs: Pairs) -> _Term:
    columns = [(x, pairs.benefit) for x in benefit] + [(x, pairs.harm) for x in harm]
    outcomes = dict(zip(outcome_names(len(benefit), len(harm)), columns, strict=True))
    steps = parse(text, outcomes)
    _check_work(steps, len(pairs))
    used = {name: outcomes[name] for name in steps if isinstance(name, str)}
    result = _Term(np.empty(len(pairs)), np.empty(len(pairs)))
    with np.errstate(all="ignore"):
        for chunk in chunks(len(pairs)):
            known = {name: _plain(values[rows[chunk]]) for name, (values, rows) in used.items()}
            stack: list[_Term] = []
            for step in steps:
                if isinstance(step, Operation):
                    stack[-step.operands :] = [_apply(step.name, stack[-step.operands :])]
                else:
                    stack.append(known[step] if isinstance(step, str) else _plain(np.array(step)))
            result.value[chunk], result.size[chunk] = stack[0]
    return result


def _check_work(steps: list[Step], rows: int) -> None:
    operations = [step for step in steps if isinstance(step, Operation)]
    # MIN and MAX make one comparison for each argument after the first.
    size = sum(_COSTS.get(name, _COSTLY) * max(operands - 1, 1) for name, operands in operations)
    if size * rows > MAX_WORK:
        raise InputError(
            f"formula is too long for {rows:,} rows or pairs of rows: its size is {size:,}, and "
            f"the limit is {MAX_WORK // rows:,}. Work part of it out in the sheet.",
            NUM,
        )


def _plain(value: Floats) -> _Term:
    return _Term(value, np.abs(value))


def _apply(name: str, operands: list[_Term]) -> _Term:
    if name not in _COSTS:
        # Sums and products keep an infinity or make it NaN. The rest could lose it: 1/(1/0) is 0.
        operands = [_Term(_undefined_with(value, value), size) for value, size in operands]
    a, b = operands[0], operands[-1]
    if name in _COMPARISONS:
        gap = _beyond_rounding(_apply("-", [a, b]))
        return _plain(_undefined_with(gap, _COMPARISONS[name](gap, 0)))
    match name:
        case "NEGATE":
            return _Term(-a.value, a.size)
        case "ABS":
            return _Term(np.abs(a.value), a.size)
        case "+":
            return _Term(a.value + b.value, a.size + b.size)
        case "-":
            return _Term(a.value - b.value, a.size + b.size)
        case "*":
            size = np.maximum(a.size * np.abs(b.value), b.size * np.abs(a.value))
            return _Term(a.value * b.value, size)
        case "/":
            divisor = _beyond_rounding(b)
            return _Term(a.value / divisor, a.size / np.abs(divisor))
        case "^":
            # numpy gives 1 for 0^0 and for powers of an undefined value; Excel gives an error.
            base = _beyond_rounding(a)
            broken = np.isnan(base + b.value) | ((base == 0) & (b.value == 0))
            return _plain(np.where(broken, np.nan, base**b.value))
        case "EXP":
            return _plain(np.exp(a.value))
        case "SQRT":
            return _plain(np.sqrt(_beyond_rounding(a)))
        case "LN":
            value = np.log(_beyond_rounding(a))
            return _Term(value, np.abs(value) + 1)
        case "IF":
            otherwise = b if len(operands) == 3 else _plain(np.array(0.0))
            chosen = _choose(_beyond_rounding(a) != 0, operands[1], otherwise)
            return _Term(_undefined_with(a.value, chosen.value), chosen.size)
        case _:
            return reduce(partial(_extreme, np.maximum if name == "MAX" else np.minimum), operands)


def _extreme(rule: np.ufunc, a: _Term, b: _Term) -> _Term:
    value = rule(a.value, b.value)
    return _Term(value, np.where(value == a.value, a.size, b.size))


def _choose(condition: np.ndarray, yes: _Term, no: _Term) -> _Term:
    return _Term(np.where(condition, yes.value, no.value), np.where(condition, yes.size, no.size))


def _beyond_rounding(term: _Term) -> Floats:
    """0 where only rounding is left, so that 1/(3*B - H) is an error and not 1e16."""
    only_rounding = np.abs(term.value) <= ROUNDING * term.size
    return term.value * ~only_rounding  # a product, so that an infinity is not made 0


def _undefined_with(source: Floats, value: Floats) -> Floats:
    """`value`, or NaN wherever `source` is not finite."""
    return value + 0 * source
