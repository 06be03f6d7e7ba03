"""The colours and line styles of charts. Nothing else spells a series' colour."""

from collections.abc import Collection
from dataclasses import dataclass

INK = "#1B2733"
GREY = "#5A6672"
# Okabe and Ito's palette, which survives colour blindness. Its yellow is too faint on white.
BLUE, VERMILION = "#0072B2", "#D55E00"
_OTHERS = "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#7F7F7F", "#882255", "#332288"


@dataclass(frozen=True)
class Look:
    """How a series is drawn. Dashes repeat what colour says, for print in black and white."""

    colour: str
    dashed: bool = False
    width: float = 2  # in points


# The joint line is wider, so that it shows around the independent one where they coincide.
JOINT = Look(BLUE, width=3)
INDEPENDENT = Look(VERMILION, dashed=True, width=1.75)
CONDITIONAL = Look("#009E73", dashed=True, width=2.25)  # independent within a patient alone
WAYS = {"joint": JOINT, "independent": INDEPENDENT}
GUIDE = Look(GREY, dashed=True, width=1.25)  # a threshold, or any other line that is not data
MARKED = Look(INK)  # a single point to draw the eye to


def arm_look(arm: int) -> Look:
    """Arms avoid the two colours that mean joint and independent."""
    return Look(_OTHERS[arm % len(_OTHERS)])


def colour_numbers(drawn: Collection[int]) -> dict[int, int]:
    """Number the arms of one chart for `arm_look`. They keep their own if each has a colour."""
    have_their_own = max(drawn) < len(_OTHERS)
    return {arm: arm if have_their_own else place for place, arm in enumerate(sorted(drawn))}
