"""A published effects table: up to 12 weighted outcomes in two to four arms."""

from dataclasses import replace

from jointutility.analysis.settings import LEVELS
from jointutility.documents.layout import Book
from jointutility.documents.templates import blocks
from jointutility.documents.templates.effects.checking import cross_check
from jointutility.documents.templates.effects.entry import ARMS, OUTCOMES, EffectsInputs, ask_table
from jointutility.documents.templates.effects.results import EffectsResults
from jointutility.documents.templates.frame import Frame
from jointutility.documents.templates.saved import SavedTemplate
from jointutility.documents.templates.template import Template, TemplateContents
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.effect_rows import TypedEffects

NAME = "effects"
TITLE = "Effects table: do the benefits outweigh the risks?"


def build(_: TemplateContents | None) -> Book:
    frame = Frame(TITLE, blocks.WIDTHS)
    typed = ask_table(frame)
    inputs = EffectsInputs(frame, typed.example_in_use)
    inputs.sign(NAME)
    table = typed.outcomes, typed.arms, typed.correlations, inputs.typed_level
    compared = *table, inputs.comparator, inputs.arm
    rule = inputs.threshold, inputs.required, inputs.level
    net = frame.call("EFFECTS_RESULTS", *compared, *rule, width=ARMS)
    outcomes = frame.call("EFFECTS_OUTCOMES", *compared, inputs.level, height=1 + OUTCOMES)
    frame.require_calls()
    warning = net.only_entry("Warning")
    frame.advise("The figures look as they are said to be typed", warning.reads("none"), warning)
    cross_check(inputs, typed.outcomes, net)
    frame.conclude()
    EffectsResults(inputs, net, outcomes).show()
    return frame.book


def select(contents: TemplateContents, arm: str | None) -> TemplateContents:
    raise InputError(
        "An effects table is typed in, and cannot be filled from files. Write this template "
        "without files or options."
    )


def read(saved: SavedTemplate, contents: TemplateContents) -> TemplateContents:
    correlations = saved.data("correlations")
    table = TypedEffects(
        saved.data("outcomes"),
        saved.data("arms"),
        correlations if correlations.used_height() else None,
        saved.number("typed_level", kinds.within(LEVELS)),
    )
    settings = replace(contents.settings, comparator=saved.answer("comparator") or None)
    return TemplateContents(*table.study(settings))


TEMPLATE = Template(NAME, TITLE, build, select, read)
