"""The first page, and then every section in its order: as blocks, as data and as text."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from jointutility.analysis import sentences
from jointutility.analysis.results import Result
from jointutility.analysis.run import Analysis
from jointutility.content import (
    choice,
    comparisons,
    diagnostics,
    effects,
    icers,
    inputs,
    methods,
    parameters,
    prediction,
    terms,
    trial,
)
from jointutility.content.blocks import (
    Block,
    Emphasis,
    Figure,
    Number,
    Paragraph,
    Part,
    ReportTable,
    Section,
)
from jointutility.content.comparisons import details, plug_in, side_by_side
from jointutility.content.figures import distribution_figure
from jointutility.content.icers import health_entry, icer_sentences
from jointutility.content.inputs import assumption, strata_note
from jointutility.content.methods import account, what_was_read
from jointutility.content.planes import economic_plane
from jointutility.text.wording import decimals_for

_WIDTH = 96


def _decision(analysis: Analysis) -> Iterator[Block]:
    yield Paragraph(analysis.headline, Emphasis.HEADLINE)
    yield from map(Paragraph, _summary(analysis))
    for warning in analysis.warnings:
        yield Paragraph(f"Check: {warning}", Emphasis.WARNING)
    target = terms.target_label(analysis)
    yield Paragraph(f"{terms.definition(analysis)} Target: {target[0].lower()}{target[1:]}.")
    yield _main_tables(analysis)[0]
    yield from _main_figures(analysis)[:1]


def _summary(analysis: Analysis) -> Iterator[str]:
    """Yield the paragraphs that follow the headline."""
    if analysis.is_trial:
        yield _treatment_effects(analysis)
    further = details(analysis.with_verdicts[0]) if len(analysis.with_verdicts) == 1 else []
    if terms.shows_both_ways(analysis):
        further += effects.telling_pair(analysis)
    for said in [*further, *icer_sentences(analysis)], trial.without_adjustment(analysis):
        if said:
            yield " ".join(said)
    if analysis.settings.predict:
        yield prediction.opening(analysis)
    if read := what_was_read(analysis):
        yield read


def _main_tables(analysis: Analysis) -> list[ReportTable]:
    if len(analysis.arms) == 1:
        return [side_by_side(analysis, analysis.arms[0], "overview")]
    if analysis.study.effects and terms.shows_both_ways(analysis):
        return [effects.range_table(analysis), _across_arms(analysis)]
    return [_across_arms(analysis)]


def _main_figures(analysis: Analysis) -> list[Figure]:
    """List these by their claim to the first page, which has room for one."""
    figures = [prediction.figure(analysis)] if analysis.settings.predict else []
    if analysis.economics.has_prices:
        figures.append(Figure("cost_effectiveness_plane_figure", partial(economic_plane, analysis)))
    if analysis.has_several_outcomes:
        figures += effects.forest_figure(analysis, terms.opening_result(analysis))
    return [*figures, *distribution_figure(analysis, analysis.featured, "overview_figure")]


def _other_exhibits(analysis: Analysis) -> list[Block]:
    return [*_main_tables(analysis)[1:], *_main_figures(analysis)[1:]]


def _treatment_effects(analysis: Analysis) -> str:
    said, decimals = [], max(0, terms.utility_decimals(analysis) - 1)
    for result in analysis.increments:
        said.append(sentences.treatment_effect(result, decimals))
        # With two arms the headline has said it.
        if len(analysis.increments) > 1 and not analysis.study.effects:
            said.append(sentences.probability_of_event(result))
    if analysis.study.margins:
        said.append(assumption(analysis))
    return " ".join(said)


def _across_arms(analysis: Analysis) -> ReportTable:
    decimals, rows = terms.utility_decimals(analysis), []
    for at, arm in enumerate(analysis.arms):
        row: terms.Row = {"Arm": arm.name, **_outcome_means(analysis, at)}
        mean = Number(arm.model.mean, decimals, terms.mean_path(analysis, arm))
        row[f"Mean {terms.utility_label(analysis)}"] = mean
        if not analysis.settings.utility.is_linear:
            row |= _other_means(analysis, arm)
        if analysis.settings.wtp and analysis.choice:
            row |= health_entry(analysis, 0, at)
        if choice := analysis.choice:
            row |= terms.entries(analysis, choice.arms[at], f"decision[{at}]", "p_best")
        rows.append(row)
    return terms.table("overview", "The arms compared", rows, strata_note(analysis))


def _other_means(analysis: Analysis, arm: Result) -> terms.Row:
    """Under a formula, neither independence nor the mean outcomes give the mean utility."""
    row: terms.Row = {"Plug-in": plug_in(analysis, arm)}
    if terms.shows_both_ways(analysis):
        path, decimals = terms.path_of(analysis, arm), terms.utility_decimals(analysis)
        mean = Number(arm.model.independent.mean, decimals, f"{path}.independent.mean")
        return {"Mean if independent": mean} | row
    return row


def _outcome_means(analysis: Analysis, at: int) -> terms.Row:
    labels = terms.outcome_labels(analysis)
    row: terms.Row = {}
    if len(set(labels)) == len(labels) and not analysis.has_several_outcomes:
        for label, side in zip(labels, ("benefit", "harm"), strict=True):
            means = [getattr(arm.model.moments, f"{side}_means")[0] for arm in analysis.arms]
            decimals = decimals_for(max(map(abs, means)), 4)
            row[f"Mean {label}"] = Number(means[at], decimals, f"arms[{at}].{side}_means[0]")
    return row


def _data(analysis: Analysis) -> dict[str, object]:
    return {
        "title": terms.report_title(analysis),
        "verdict": analysis.headline,
        "summary": list(_summary(analysis)),
        "status": analysis.status,
        "best": analysis.best,
        "definition": terms.definition(analysis),
        "target": analysis.settings.target or "not stated",
        "warnings": analysis.warnings,
    }


# Each part of a report takes its own sections, in this order.
SECTIONS = (
    Section("Decision", Part.OPENING, _decision, _data),
    methods.METHODS,
    *inputs.SECTIONS,
    *icers.SECTIONS,
    *comparisons.SECTIONS,
    trial.ADJUSTMENT,
    *prediction.SECTIONS,
    effects.SECTION,
    Section("The uncertainty", Part.RESULTS, _other_exhibits),
    trial.PLANE,
    *choice.SECTIONS,
    *parameters.SECTIONS,
    *comparisons.DEPENDENCE,
    *trial.SECTIONS,
    methods.LIMITS,
    *diagnostics.SECTIONS,
    methods.RECORD,
)


def sections(analysis: Analysis, part: Part) -> Iterator[tuple[Section, list[Block]]]:
    for section in SECTIONS:
        is_wanted = section.part is part and section.shown(analysis)
        if is_wanted and (blocks := list(section.blocks(analysis))):
            yield section, blocks


def exhibits(analysis: Analysis) -> dict[str, ReportTable | Figure]:
    """Every table and figure, by its key."""
    blocks = (block for section in SECTIONS for block in section.blocks(analysis))
    return {block.key: block for block in blocks if not isinstance(block, Paragraph)}


def as_data(analysis: Analysis) -> dict[str, Any]:
    """The results as dicts, lists, numbers and text: what `--json` prints."""
    return {key: plain(x) for section in SECTIONS for key, x in section.data(analysis).items()}


def plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value.value if isinstance(value, Enum) else value


def as_text(analysis: Analysis) -> str:
    shown = []
    for _, blocks in chain(sections(analysis, Part.OPENING), sections(analysis, Part.RESULTS)):
        for block in blocks:
            if isinstance(block, Paragraph):
                shown.append(_wrapped(block.text))
            elif isinstance(block, ReportTable):
                shown.append(_table(block))
    return "\n\n".join(filter(None, [*shown, _wrapped(*account(analysis))]))


def _table(table: ReportTable) -> str:
    columns = []
    for at, heading in enumerate(table.header):
        entries = [str(row[at]) for row in table.rows]
        width = max(map(len, [*entries, *heading.split()]))
        lines = textwrap.wrap(heading, max(width, 12), break_long_words=False)
        columns.append((lines, entries))
    depth = max(len(lines) for lines, _ in columns)
    padded = []
    for at, (lines, entries) in enumerate(columns):
        cells = [*[""] * (depth - len(lines)), *lines, *entries]
        width, align = max(map(len, cells)), str.rjust if table.is_numeric(at) else str.ljust
        padded.append([align(cell, width) for cell in cells])
    rows = ["  " + "  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([_wrapped(table.caption), *rows, *map(_wrapped, table.notes)])


def _wrapped(*paragraphs: str) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, paragraphs))
