"""The workbooks that an analyst fills in, and reading one that has been filled in.

A kind of template is a package with a `Template`, and a line in TEMPLATES.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jointutility.analysis.prediction import check_prediction
from jointutility.analysis.settings import Settings, with_weights
from jointutility.analysis.study import Source, Study
from jointutility.documents.templates import (
    effects,
    four_cell,
    paired_draws,
    prediction,
    treatments,
    trial,
    what_if,
    worked_examples,
)
from jointutility.documents.templates.inputs import read_inputs
from jointutility.documents.templates.saved import SavedTemplate
from jointutility.documents.templates.template import Template, TemplateContents, refuse, with_study
from jointutility.errors import InputError
from jointutility.output import write_file

_FOR_DRAWS = paired_draws.TEMPLATE, treatments.TEMPLATE, prediction.TEMPLATE
_FOR_SUMMARIES = (
    trial.TEMPLATE,
    effects.TEMPLATE,
    four_cell.TEMPLATE,
    four_cell.CALCULATOR,
    what_if.TEMPLATE,
)
TEMPLATES = {each.name: each for each in (*_FOR_DRAWS, *_FOR_SUMMARIES, worked_examples.TEMPLATE)}

# A template that cannot hold one of these refuses it, or it would answer another question.
_FURTHER_SETTINGS = {
    "formula": "a utility formula",
    "predict": "this prediction",
    "qaly_weight": "a severity weight",
    "highest_wtp": "curves that end at a chosen willingness to pay",
    "joint_only": "the joint results alone",
}
_EXAMPLE = "The template has not been filled in, so these results are for its synthetic example."


def find_template(name: str) -> Template:
    if name not in TEMPLATES:
        raise InputError(f'There is no template "{name}". Choose {", ".join(TEMPLATES)}.')
    return TEMPLATES[name]


def write_template(
    name: str,
    path: Path | str,
    *,
    study: Study | None = None,
    settings: Settings | None = None,
    arm: str | None = None,
    force: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Write a template that opens on its example, or else on a study and its settings.

    `arm` chooses among the study's arms, for a template that holds one. Neither the study's own
    files nor `inputs` are ever replaced.
    """
    template, contents = find_template(name), None
    if study and settings:
        contents = _selected(template, TemplateContents(study, settings), arm)
        inputs = [*inputs, *(source.path for source in study.sources)]
    elif study or settings:
        raise InputError("To fill a template, give both a study and its settings.")
    write_file(Path(path), template.build(contents).to_bytes(), force=force, inputs=inputs)


def _selected(template: Template, contents: TemplateContents, arm: str | None) -> TemplateContents:
    if template.select is None:
        others = ", ".join(name for name, each in TEMPLATES.items() if each.select)
        raise InputError(f"The {template.name} template holds no data of yours. Choose {others}.")
    study, settings = contents
    sides = [side for each in study.arms for side in (each.benefit, each.harm)]
    weights = settings.w_benefit + settings.w_harm
    refuse("several benefits or harms", len(weights) > 2 or any(x.shape[1] > 1 for x in sides))
    refuse("an adjustment for covariates", study.covariates)
    for name, words in _FURTHER_SETTINGS.items():
        refuse(words, getattr(settings, name) and name not in template.holds)
    if "predict" not in template.holds:
        check_prediction(study, settings)  # which refuses a patient's settings that have no use
    if not all(np.isfinite(side).all() for side in sides):
        raise InputError("A template cannot hold missing or infinite values.")
    return template.select(TemplateContents(study, with_weights(settings, study)), arm)


def read_template(path: Path | str) -> TemplateContents:
    """The study and the settings in a saved template, by the rules that its formulas follow."""
    saved = SavedTemplate(Path(path))
    template = TEMPLATES.get(saved.kind)
    if template is None or template.read is None:
        raise saved.no_template()
    try:
        contents = template.read(saved, read_inputs(saved))
    except InputError as error:
        cause = f"{saved.path.name}: {error.cause}"
        raise InputError(cause, error.code, remedy=error.remedy) from None
    source = Source(saved.path, f"the {template.name} template")
    warnings = [_EXAMPLE] if saved.example_in_use else []
    return with_study(contents, sources=(source,), warnings=(*warnings, *contents.study.warnings))
