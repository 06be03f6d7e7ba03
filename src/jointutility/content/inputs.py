"""What was entered, where that is a few numbers and not a file of rows."""

from collections.abc import Iterator
from typing import Any

from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Basis, EffectsTable, StatedMoments, Study
from jointutility.analysis.trial import CELL_KEYS
from jointutility.content import blocks, terms
from jointutility.content.blocks import Block, Number, Paragraph, Part, ReportTable, Section
from jointutility.text.wording import (
    capitalised,
    decimals_for,
    exact,
    in_words,
    share_of,
    with_unit,
)

_STATED_DECIMALS = 4


def _moments(analysis: Analysis, stated: StatedMoments) -> Iterator[Block]:
    pairs = (stated.mean_benefit, stated.sd_benefit), (stated.mean_harm, stated.sd_harm)
    rows: list[list[str | Number]] = []
    for label, side, (mean, sd) in zip(
        terms.outcome_labels(analysis), ("benefit", "harm"), pairs, strict=True
    ):
        decimals = decimals_for(sd or abs(mean), 4)
        figures = [
            Number(mean, decimals, f"moments.mean_{side}"),
            Number(sd, decimals, f"moments.sd_{side}"),
        ]
        rows.append([capitalised(label), *figures])
    yield ReportTable("inputs_table", "The means and SDs entered", ("Outcome", "Mean", "SD"), rows)
    if stated.correlation is None:
        yield Paragraph("No correlation was entered, so the joint results assume none.")
    else:
        assumed = Number(stated.correlation, blocks.CORRELATION_DECIMALS)
        yield Paragraph(f"The correlation of benefit and harm is assumed to be {assumed}.")


def assumption(analysis: Analysis) -> str:
    """Say what stands in for the dependence that margins leave out."""
    unknown = [arm.name for arm in analysis.arms if arm.basis is Basis.MARGINS]
    where = f" in {in_words(unknown)}" if len(unknown) < len(analysis.arms) else ""
    opening = f"The number of patients with both outcomes is not known{where}, so"
    if analysis.settings.odds_ratio is None:
        return f"{opening} there is no joint result, only a range."
    odds_ratio = exact(analysis.settings.odds_ratio)
    return f"{opening} the joint results assume an odds ratio of {odds_ratio} between them."


def strata_note(analysis: Analysis) -> list[str]:
    """Say why a trial's means are not those of all its patients together."""
    if not (strata := analysis.study.strata):
        return []
    return [
        f"Each arm's means are averaged over {len(strata):,} strata, weighted by each stratum's "
        "share of all the patients."
    ]


def _roles(analysis: Analysis) -> list[str]:
    """Name the outcomes by their roles, as in "benefit (response)"."""
    names = zip(("benefit", "harm"), analysis.study.outcome_names, strict=True)
    return [role if name.lower() == role else f"{role} ({name})" for role, name in names]


def _margins(analysis: Analysis) -> ReportTable:
    benefit, harm = _roles(analysis)
    headings = {
        "patients": "Patients",
        "with_benefit": f"With the {benefit}",
        "with_harm": f"With the {harm}",
        "safety_patients": "Safety population",
        "with_both": "With both",
    }
    arms = analysis.study.margins
    given = [name for name in headings if any(getattr(arm, name) is not None for arm in arms)]
    rows: list[list[str | Number]] = [
        [
            with_unit(arm.name, arm.stratum),
            *(Number(getattr(arm, name), 0, f"margins[{at}].{name}") for name in given),
        ]
        for at, arm in enumerate(arms)
    ]
    header = ["Arm", *(headings[name] for name in given)]
    return ReportTable("inputs_table", "The numbers of patients reported", header, rows)


def _four_cells(study: Study) -> list[dict[str, Any]]:
    """Return each arm's table, if the data are one yes/no benefit and one yes/no harm."""
    is_table = (
        study.basis in (Basis.PATIENTS, Basis.PROBABILITIES) and len(study.outcome_names) == 2
    )
    if not is_table or not all(arm.is_yes_no for arm in study.arms):
        return []
    return [
        {"name": arm.name, **dict(zip(CELL_KEYS, arm.cells, strict=True))} for arm in study.arms
    ]


def _tables(analysis: Analysis, tables: list[dict[str, Any]]) -> ReportTable:
    counted = analysis.study.basis is Basis.PATIENTS
    decimals = 0 if counted else _STATED_DECIMALS
    rows: list[list[str | Number]] = [
        [
            table["name"],
            *(Number(table[key], decimals, f"four_cells[{at}].{key}") for key in CELL_KEYS),
            Number(sum(table[key] for key in CELL_KEYS), decimals),
        ]
        for at, table in enumerate(tables)
    ]
    benefit, harm = _roles(analysis)
    what = "Patients" if counted else "The stated probabilities,"
    caption = f"{what} by {benefit} and {harm}"
    if analysis.study.strata:
        caption += ", in all the strata together"
    header = "Arm", "Both", "Benefit only", "Harm only", "Neither", "Total"
    return ReportTable("inputs_table", caption, header, rows)


def _effects(analysis: Analysis, table: EffectsTable) -> Iterator[Block]:
    labels = terms.outcome_labels(analysis)
    rows: list[list[str | Number]] = []
    for at, label in enumerate(labels):
        decimals = decimals_for(max(arm[at].standard_error for arm in table.arms.values()))
        for place, (name, outcomes) in enumerate(table.arms.items()):
            stated, path = outcomes[at], f"stated_effects[{place}].outcomes[{at}]"
            counts = share_of(stated.estimate * size, size) if (size := stated.patients) else ""
            figures = (
                Number(getattr(stated, field), decimals, f"{path}.{field}")
                for field in ("estimate", "standard_error")
            )
            rows.append(["" if place else label, name, counts, *figures])
    header = "Outcome", "Arm", "Events", "Estimate", "Standard error"
    yield ReportTable("inputs_table", "The effects table as entered", header, rows)
    if table.correlations is not None:
        rows = [
            [f"{at + 1}. {labels[at]}", *(Number(x, blocks.CORRELATION_DECIMALS) for x in row)]
            for at, row in enumerate(table.correlations.tolist())
        ]
        columns = "Outcome", *(str(at + 1) for at in range(len(labels)))
        yield ReportTable("correlations_table", "The correlations entered", columns, rows)


def _inputs(analysis: Analysis) -> Iterator[Block]:
    if analysis.study.effects:
        yield from _effects(analysis, analysis.study.effects)
    elif analysis.study.moments:
        yield from _moments(analysis, analysis.study.moments)
    elif analysis.study.margins:
        yield _margins(analysis)
    elif tables := _four_cells(analysis.study):
        yield _tables(analysis, tables)


def _data(analysis: Analysis) -> dict[str, object]:
    study = analysis.study
    if study.effects:
        arms = [{"name": name, "outcomes": own} for name, own in study.effects.arms.items()]
        return {"stated_effects": arms, "correlations": study.effects.correlations}
    if study.margins:
        return {"margins": study.margins, "odds_ratio": analysis.settings.odds_ratio}
    if tables := _four_cells(study):
        return {"four_cells": tables}
    return {"moments": study.moments} if study.moments else {}


SECTIONS = [Section("The data", Part.RESULTS, _inputs, _data)]
