"""A term of a formula, and the operators that join terms."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from jointutility.documents import theme
from jointutility.documents.formulas import values
from jointutility.documents.formulas.values import CannotEvaluate, Rule, is_array, simplest
from jointutility.documents.layout import Formula, Ref, literal
from jointutility.documents.layout.cells import Content
from jointutility.documents.layout.sheets import Sheet

# How tightly a term holds together, for deciding on brackets.
_COMPARISON, _TEXT, _SUM, _PRODUCT, _POWER, _WHOLE = range(6)


def _operator(sign: str, binding: int, rule: Rule) -> Callable[["Term", "Operand"], "Term"]:
    """Declare an operator by its sign, how tightly it binds, and what it does to two values."""
    apply = {_COMPARISON: values.compare, _TEXT: values.cell_by_cell}.get(
        binding, values.arithmetic
    )

    def between(left: "Term", other: "Operand") -> "Term":
        right = term(other)
        text = f"({left})" if left.binding < binding else str(left)
        text += sign + (f"({right})" if right.binding <= binding else str(right))
        return combined(text, apply(rule, left.value, right.value), [left, right], binding=binding)

    return between


@dataclass(frozen=True, eq=False)
class Term(Formula):
    """Part or all of a formula. The value of a range is a 2-D array."""

    binding: int = _WHOLE
    ref: Ref | None = None

    __add__ = _operator("+", _SUM, operator.add)
    __sub__ = _operator("-", _SUM, operator.sub)
    __mul__ = _operator("*", _PRODUCT, operator.mul)
    __truediv__ = _operator("/", _PRODUCT, operator.truediv)
    __pow__ = _operator("^", _POWER, operator.pow)
    __gt__ = _operator(">", _COMPARISON, operator.gt)
    __ge__ = _operator(">=", _COMPARISON, operator.ge)
    __lt__ = _operator("<", _COMPARISON, operator.lt)
    __le__ = _operator("<=", _COMPARISON, operator.le)
    equals = _operator("=", _COMPARISON, operator.eq)
    differs = _operator("<>", _COMPARISON, operator.ne)

    def __getitem__(self, at: tuple[int | slice, int | slice]) -> "Term":
        return cells(self.place[at])

    @property
    def place(self) -> Ref:
        assert self.ref, "only cells have a place"
        return self.ref

    @property
    def entries(self) -> list["Term"]:
        """List the cells of this range, row by row."""
        rows, columns = range(self.place.height), range(self.place.width)
        return [self[row, column] for row in rows for column in columns]

    def __radd__(self, other: float) -> "Term":
        return term(other) + self

    def __rsub__(self, other: float) -> "Term":
        return term(other) - self

    def __rmul__(self, other: float) -> "Term":
        return term(other) * self

    def __rtruediv__(self, other: float) -> "Term":
        return term(other) / self

    def __neg__(self) -> "Term":
        """A spreadsheet negates before all else, even a power."""
        text = f"-({self})" if self.binding < _WHOLE else f"-{self}"
        return combined(text, values.arithmetic(operator.neg, self.value), [self])

    def reads(self, text: "Operand") -> "Term":
        """Calc finds text in an add-in's table unequal to any other until it is joined."""
        return joined(self, "").equals(text)

    def __bool__(self) -> bool:
        raise TypeError("A term is decided in the spreadsheet. Use IF, or ask for its value.")


Operand = Term | float | str


def cells(ref: Ref) -> Term:
    return Term(str(ref), ref.value if ref.is_one_cell else ref.values, ref=ref)


def this_row(ref: Ref | Term) -> Term:
    """Refer to these columns' cells in the row of a formula that is to be filled down.

    Whatever is made of it is such a formula too, with a value for every row. Give it to
    `Sheet.columns` or `Sheet.fill`, which write it once however long the column is.
    """
    ref = ref.place if isinstance(ref, Term) else ref
    return Term(ref.first_row_address, ref.values, filled_down=True)


def step(sheet: Sheet, label: Content, content: Content, number: str = theme.SCALED) -> Term:
    """Write a row of a label and a figure, and return the figure's cell."""
    return cells(sheet.row([label, content], number=number)[0, 1])


def term(operand: Operand) -> Term:
    if isinstance(operand, Term):
        return operand
    if isinstance(operand, str):
        text = literal(operand)
        return Term(text, operand, binding=_TEXT if '"&"' in text else _WHOLE)
    if isinstance(operand, bool):
        return Term(str(operand).upper(), operand)
    return Term(repr(float(operand)).removesuffix(".0").upper(), float(operand))


def one_if(condition: Term) -> Term:
    """Turn TRUE and FALSE into 1 and 0, as spreadsheets do: --(A1>0)."""
    negated = -condition
    return -negated


def as_number(operand: Term) -> Term:
    """Turn a comparison into 1 or 0, and leave any other term as it is."""
    return one_if(operand) if operand.binding == _COMPARISON else operand


def total(parts: Sequence[Term]) -> Term:
    """Add with plus signs, which work cell by cell on ranges as SUM does not."""
    return reduce(operator.add, parts)


def joined(*parts: Operand) -> Term:
    concatenate = values.unless_error(lambda a, b: values.as_text(a) + values.as_text(b))

    return reduce(_operator("&", _TEXT, concatenate), map(term, parts))


def combined(
    text: str,
    value: Any,
    by_cell: Sequence[Term],
    whole: Sequence[Term] = (),
    binding: int = _WHOLE,
) -> Term:
    """Make a term from some that it takes a cell at a time, and some that it takes as ranges."""
    filled_down = any(each.filled_down for each in by_cell)
    spread = any(is_array(each.value) and not each.filled_down for each in by_cell)
    if any(each.filled_down for each in whole) or (filled_down and spread):
        raise CannotEvaluate(f"{text} mixes a filled-down row with a whole range.")
    # Unless it is an array formula, Excel takes one cell of a range where it expects one.
    array = spread or any(each.array for each in (*by_cell, *whole))
    return Term(text, value if filled_down else simplest(value), array, filled_down, binding)
