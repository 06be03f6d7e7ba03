"""An analyst's own utility, such as 10*B - 4*H - 3*B*H, as a worksheet formula."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Term
from jointutility.engine.formula import Operation, outcome_names, parse

_TIE_DECIMALS = 12

_COMPARISONS: dict[str, Callable[[Term, xl.Operand], Term]] = {
    "=": Term.equals,
    "<>": Term.differs,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATIONS: dict[str, Callable[..., Term]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "NEGATE": operator.neg,
    "ABS": xl.ABS,
    "EXP": xl.EXP,
    "LN": xl.LN,
    "SQRT": xl.SQRT,
    # These take single cells, any of which may be an error in a branch that IF does not take.
    "MIN": xl.numeric("MIN", lambda *numbers: reduce(np.minimum, numbers)),
    "MAX": xl.numeric("MAX", lambda *numbers: reduce(np.maximum, numbers)),
}


def translated(formula: str, benefits: int, outcomes: Sequence[Term]) -> Term:
    """Return the formula in these outcomes, which are single cells with the benefits first."""
    names = outcome_names(benefits, len(outcomes) - benefits)
    cells = dict(zip(names, outcomes, strict=True))
    steps = parse(formula, names)
    stack: list[Term] = []
    for at, step in enumerate(steps):
        if not isinstance(step, Operation):
            stack.append(cells[step] if isinstance(step, str) else xl.term(step))
            continue
        is_calculated = any(isinstance(x, Operation) for x in steps[at - step.operands : at])
        stack[-step.operands :] = [_applied(step.name, stack[-step.operands :], is_calculated)]
    utility = xl.as_number(stack[0])
    if not any(isinstance(step, str) for step in steps):  # a constant must fill its column too
        return utility + 0 * outcomes[0]
    return utility


def _applied(name: str, operands: Sequence[Term], is_calculated: bool) -> Term:
    numbers = list(map(xl.as_number, operands))
    if name == "IF":
        return xl.IF(operands[0], numbers[1], numbers[2] if len(numbers) == 3 else 0)
    if name not in _COMPARISONS:
        return _OPERATIONS[name](*numbers)
    left, right = numbers
    if is_calculated:  # so that 0.1 + 0.2 ties with 0.3, as it does in the analysis
        return _COMPARISONS[name](xl.ROUND(left - right, _TIE_DECIMALS), 0)
    return _COMPARISONS[name](left, right)
