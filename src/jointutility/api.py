"""A whole analysis and its reports, from Python."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from jointutility.analysis import run
from jointutility.analysis.settings import WITHIN, Settings, as_keywords
from jointutility.analysis.study import ONLY_ARM, Arm, Basis, Study, find_arm
from jointutility.content.outline import as_data
from jointutility.engine.conventions import Floats
from jointutility.errors import InputError
from jointutility.functions.decisions import read_arms
from jointutility.functions.draws import refuse_unless_draws
from jointutility.functions.ranges import Range, align, check_indexes, columns
from jointutility.functions.tables import Values
from jointutility.functions.trial_arms import flags_as_numbers
from jointutility.text.cells import is_flag_heading
from jointutility.text.wording import quoted

File = str | PathLike[str]


def study_of(
    benefit: Values, harm: Values, rows: Literal["draws", "patients"] = "draws", **within: Values
) -> Study:
    """Make a study of values in memory: one column each, or a named column for each arm.

    The keywords are draws of the settings that describe a patient, such as `p_both`.
    """
    study = _study_of(benefit, harm, rows)
    if unknown := within.keys() - set(WITHIN):
        raise TypeError(f"study_of() got an unexpected keyword argument {min(unknown)!r}")
    outcomes = Range.of("benefit", benefit, True)
    by_arm = {
        x: _by_arm(Range.of(x, values, True), outcomes, study) for x, values in within.items()
    }
    arms = (
        replace(arm, within={name: own[at] for name, own in by_arm.items()})
        for at, arm in enumerate(study.arms)
    )
    return replace(study, arms=tuple(arms))


def _by_arm(cells: Range, outcomes: Range, study: Study) -> list[Floats]:
    """Return each arm's column, by its name if it has one. A single column serves every arm."""
    check_indexes([cells, outcomes])
    (cells,) = align([cells.as_column()])
    values, arms = cells.numbers(), study.arm_names
    if len(cells) != len(study.arms[0].benefit) or cells.width not in (1, len(arms)):
        raise InputError(f"{cells.name} needs the rows of benefit, in one column or one an arm.")
    if cells.width > 1 and cells.names:
        return [values[find_arm(cells.names, arm)] for arm in arms]
    return list(np.broadcast_to(values, (len(arms), len(cells))))


def _study_of(benefit: Values, harm: Values, rows: str) -> Study:
    if rows not in ("draws", "patients"):
        raise InputError(f"rows is {quoted(rows)}. Enter draws or patients.")
    sides = Range.of("benefit", benefit, True), Range.of("harm", harm, True)
    if any(side.as_column().width > 1 for side in sides):
        if rows == "patients":
            raise InputError(
                "A column for each arm would pair one arm's patients with another's. For a "
                "trial, use trial_compare, or read_study with the column of arms."
            )
        return Study(basis=Basis.DRAWS, arms=read_arms(*sides))
    if rows == "patients":
        paired = list(map(flags_as_numbers, columns(*sides, heading=is_flag_heading)))
    else:
        paired = columns(*sides)
    benefits, harms = (side.numbers() for side in paired)
    if rows == "draws":
        refuse_unless_draws(paired[0], [*benefits, *harms])
    elif len(paired[0]) == 1:
        raise InputError("benefit has only one patient, and a summary needs at least two.")
    study = Study.of_arms(Basis(rows), [Arm(ONLY_ARM, benefits.T, harms.T)])
    names = sides[0].names or study.benefit_names, sides[1].names or study.harm_names
    return replace(study, benefit_names=names[0], harm_names=names[1])


def analyse(
    study: Study,
    w_benefit: float | Sequence[float] = (),
    w_harm: float | Sequence[float] = (),
    **settings: Any,
) -> run.Analysis:
    """Work out everything that `jointutility compare` does. Give weights, `wtp` or `utility`.

    The keywords are the command line's settings, such as `target` and `comparator`. With
    `with_draws=False`, no report of the analysis holds row-level data.
    """
    given = {"w_benefit": w_benefit, "w_harm": w_harm, **settings}
    return run.analyse(study, Settings(**as_keywords(given)))


def analyse_template(workbook: File, **settings: Any) -> run.Analysis:
    """Analyse a filled-in template. Keywords such as `target` replace its settings."""
    from jointutility.documents import reports

    return reports.analyse_template(Path(workbook), **as_keywords(settings))


def results(analysis: run.Analysis) -> dict[str, Any]:
    """Return what `jointutility compare --json` prints."""
    return as_data(analysis)


def write_report(
    analysis: run.Analysis,
    out: File,
    *,
    style: File | None = None,
    template: File | None = None,
    force: bool = False,
) -> None:
    """Write an .xlsx or .docx report.

    `template` is your own document or workbook, whose fields are filled in. Without one the report
    has our layout, and `style` is a Word document whose look it takes.
    """
    from jointutility.documents import reports

    reports.write_report(
        analysis,
        Path(out),
        style=Path(style) if style else None,
        template=Path(template) if template else None,
        force=force,
    )
