"""Figures, lists, counts and addresses as we write them, and names as they are compared."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

SHOWN = 5


def written(figure: float | str | None, digits: int = 4, *, padded: bool = False) -> str:
    """A figure for reading: 0.001235, 5.9 and 123,457 all keep their meaning.

    `padded` keeps trailing zeros, for a column of a table.
    """
    if figure is None or isinstance(figure, str):
        return "undefined" if figure is None else figure
    if 10 ** (digits - 1) - 0.05 <= abs(figure) < 1e15:
        return f"{figure:,.0f}"
    return f"{figure:{'#' * padded}.{digits}g}" if figure else "0"


def percent(probability: float, beside: float | None = None) -> str:
    """Write a probability with enough digits to tell it from 0, 1 and the one beside it."""
    if 0.9995 <= probability < 1 and not 0.999 <= (beside or 0) < 1:
        return "over 99.9%"
    if 0 < probability < 0.0005:
        return "under 0.1%"
    decimals = 0 if 0.1 <= probability <= 0.9 or probability in (0, 1) else 1
    while decimals < 10 and _misleads(round(probability, decimals + 2), probability, beside):
        decimals += 1
    # A half is rounded up, as a spreadsheet rounds it.
    return f"{probability + 1e-14:.{decimals}%}"


def _misleads(shown: float, probability: float, beside: float | None) -> bool:
    if math.isclose(shown, probability, abs_tol=1e-12):
        return False
    if beside is None:
        return shown in (0, 1)
    return shown in (0, 1, beside) or (shown > beside) != (probability > beside)


def exact(figure: float) -> str:
    """A value that the user gave, as they would write it."""
    return f"{figure + 0:,.10g}"


def with_unit(name: str, unit: str | None) -> str:
    """Write a name such as "cost (£)"."""
    return f"{name} ({unit})" if unit else name


def with_units(figure: str, units: str | None) -> str:
    if not units:
        return figure
    if units in ("£", "$", "€", "¥"):
        return f"-{units}{figure[1:]}" if figure.startswith("-") else units + figure
    return f"{figure} {units}"


def decimals_for(scale: float, digits: int = 3) -> int:
    """The decimal places that show so many significant digits of a figure this large."""
    if not scale or not math.isfinite(scale):
        return 0
    return min(max(0, digits - 1 - math.floor(math.log10(abs(scale)))), 15)


def in_words(items: Sequence[str]) -> str:
    """A, B and C."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def column_letters(column: int) -> str:
    """Rows and columns count from 0 in the code, and as in a spreadsheet in messages."""
    letters = ""
    while column >= 0:
        column, last = divmod(column, 26)
        letters = chr(ord("A") + last) + letters
        column -= 1
    return letters


def column_index(letters: str) -> int:
    return sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(letters.upper()[::-1])) - 1


def address(column: int, row: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def tidy(text: str) -> str:
    """Text as written, on one line."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The form in which names are compared: letter case and spacing are ignored."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def has_word(name: str, words: str) -> bool:
    """Look for a whole word that fits the pattern, also in responseRate and response_rate."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|_", " ", name)
    return bool(re.search(rf"\b({words})\b", spaced, re.IGNORECASE))


def quoted(text: object, longest: int = 80) -> str:
    line = tidy(str(text))
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 1]}…"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share_of(part: float, whole: float, noun: str = "") -> str:
    """Write a count as in "40 of 400 (10%)", never rounding a few to 0% or most to 100%."""
    percent = 100 * part / whole if whole else 0
    shown = "under 1" if 0 < percent < 1 else "over 99" if 99 < percent < 100 else f"{percent:.0f}"
    total = counted(round(whole), noun) if noun else f"{whole:,.0f}"
    return f"{part:,.0f} of {total} ({shown}%)"


def row_list(rows: Collection[int]) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listed((row + 1 for row in rows), len(rows))}"


def listed(items: Iterable[object], total: int | None = None, shown: int = SHOWN) -> str:
    """The first few items. Give `total` to spare building the rest."""
    words = [str(item) for item in islice(items, None if total is None else shown)]
    more = (len(words) if total is None else total) - shown
    if more > 0:
        words[shown:] = [f"{more:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def writable(text: str) -> str:
    """Leave out the control characters, which XML cannot hold."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "", text)
