"""What each kind of template declares about itself, and help with choosing what it can hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Study, find_arm
from jointutility.documents.layout.sheets import Book
from jointutility.documents.templates.saved import SavedTemplate
from jointutility.errors import InputError


class TemplateContents(NamedTuple):
    """What a template holds: an analyst's data and choices, or its example's."""

    study: Study
    settings: Settings


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    build: Callable[[TemplateContents | None], Book]  # with None, it opens on its example
    # The part of a study that `build` is to hold, given the one arm that the user asked for, if
    # any. It refuses what does not fit.
    select: Callable[[TemplateContents, str | None], TemplateContents] | None = None
    # Adds the data to what every template holds: the settings, and the outcomes' names and units.
    read: Callable[[SavedTemplate, TemplateContents], TemplateContents] | None = None
    needs_addin: bool = True
    holds: tuple[str, ...] = ()  # which of the settings that most templates have no place for


def refuse(obstacle: str, is_present: object) -> None:
    if is_present:
        raise InputError(f"This template cannot hold {obstacle}. Write a report instead.")


def only_arm(study: Study, wanted: str | None) -> Arm:
    """Return the arm that a template of one arm is to hold."""
    if wanted is None and len(study.arms) > 1:
        raise InputError(
            f"This template holds one arm, and the data have {', '.join(study.arm_names)}.",
            remedy="Choose one with `arm`.",
        )
    return study.arms[find_arm(study.arm_names, wanted)]


def with_study(contents: TemplateContents, **changes: object) -> TemplateContents:
    return contents._replace(study=replace(contents.study, **changes))  # type: ignore[arg-type]


def with_settings(contents: TemplateContents, **changes: object) -> TemplateContents:
    return contents._replace(settings=replace(contents.settings, **changes))  # type: ignore[arg-type]
