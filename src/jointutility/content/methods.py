"""How the analysis was done: its methods and limits, and a record of it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from jointutility.analysis.run import Analysis
from jointutility.analysis.study import Basis, Study
from jointutility.analysis.trial import yes_no_outcomes
from jointutility.content import blocks, terms
from jointutility.content.blocks import Block, Paragraph, Part, Section
from jointutility.content.inputs import assumption, strata_note
from jointutility.engine.conventions import ROUNDING
from jointutility.engine.distributions import Joint
from jointutility.text.wording import counted, exact, in_words, listed, share_of
from jointutility.version import __version__

_ALLOWANCE = (
    "The variance of a yes/no outcome allows for half an event more and half a patient without "
    "one, so that a count of 0 is not taken as certainty."
)


def _methods(analysis: Analysis) -> Iterator[str]:
    study, settings = analysis.study, analysis.settings
    yield terms.definition(analysis)
    yield study.basis.words.method
    if study.basis is Basis.DRAWS and study.arms[0].probabilities is not None:
        yield "Draws were weighted by their importance weights."
    yield from _formula(analysis)
    yield from _estimates(analysis)
    if analysis.is_trial:
        yield (
            "The treatment effect is the difference in mean "
            f"{settings.utility.name}, each arm minus {settings.comparator}."
        )
    elif analysis.increments:
        yield f"Increments are each arm minus {settings.comparator}."
    elif settings.are_increments:
        yield "The values were given as increments, new minus comparator."
    if terms.shows_both_ways(analysis):
        if analysis.has_joint:
            yield "These joint results were compared with independent ones."
        yield independence(analysis)
    threshold, required = exact(settings.threshold), exact(100 * settings.required)
    yield (
        f"The conclusion was “better” if the probability of a value above {threshold} reached "
        f"{required}%, “worse” if that of a value below {threshold} did, and otherwise "
        f"“inconclusive”. Intervals are central, at {terms.level_label(analysis)}."
    )
    if analysis.featured.is_sampled and terms.shows_both_ways(analysis):
        error = study.basis.words.error
        yield (
            "Dependence was tested by permutation tests of the correlation, the rank correlation "
            "and the probability, each at the 1% level and with its null distribution "
            f"approximated. A probability's {error} was taken from Wilson's 95% interval."
        )
    if analysis.choice:
        yield "Arms that tie share the probability of being best."
    if analysis.choice and analysis.reports_evpi:
        yield "Expected loss is the mean shortfall from the best arm."
    yield f"Calculations used jointutility {__version__}."


def _formula(analysis: Analysis) -> Iterator[str]:
    if analysis.settings.utility.is_linear:
        return
    if analysis.study.basis is Basis.DRAWS and analysis.settings.predict:
        yield "The formula gave the four states' utilities, and a draw's utility is their mean."
    elif analysis.featured.may_be_parameter_draws:
        yield "Over parameter draws it is a utility of the parameters, and not of a patient."
    yield "The plug-in value is the formula at the mean outcomes, which need not be its mean."


def _estimates(analysis: Analysis) -> Iterator[str]:
    study = analysis.study
    if study.effects and any(x.patients for arm in study.effects.arms.values() for x in arm):
        yield _ALLOWANCE
    if not study.basis.is_observed or study.effects:
        return
    if study.covariates:
        yield (
            f"In each arm the outcomes were regressed on {in_words(study.covariates)}. The arm's "
            "estimates are its fitted means at the mean covariates of all the patients"
            f"{', stratum by stratum' if study.strata else ''}, and their covariance matrix comes "
            "from the residuals."
        )
    else:
        means = "outcomes" if analysis.settings.utility.is_linear else "utility"
        yield (
            f"Each arm's estimates are its observed mean {means}. Their covariance matrix is the "
            "sample covariance over the number of patients."
        )
    yield (
        "Intervals and probabilities are from Student's t distribution on Welch's degrees of "
        "freedom, which approximates the posterior under a flat prior."
    )
    if study.margins or any(yes_no_outcomes(study)):
        yield _ALLOWANCE
    yield from strata_note(analysis)
    if study.margins:
        yield f"{assumption(analysis)} Ranges are over every table that has the margins reported."
    if any(arm.safety_patients not in (None, arm.patients) for arm in study.margins):
        yield (
            "Where the safety population differs, each outcome keeps its own denominator, and the "
            "smaller population is taken to be a random part of the larger."
        )


def independence(analysis: Analysis) -> str:
    has_several = len(analysis.study.outcome_names) > 2
    if analysis.study.effects:
        return "Independent means that no outcome is correlated with any other."
    if analysis.featured.is_estimate and analysis.settings.utility.is_linear:
        estimates = f"the same estimates of {analysis.settings.utility.both_sides}"
        related = " Outcomes on one side stay related." if has_several else ""
        return f"Independent means {estimates}, with no covariance between them.{related}"
    if analysis.study.basis is Basis.MOMENTS:
        return "Independent means the same means and standard deviations with no correlation."
    benefits, harms = analysis.settings.utility.sides
    said = [
        f"Independent means pairing the {benefits} of each row with the {harms} of every row, "
        "which needs no random shuffling."
    ]
    if analysis.increments and analysis.study.paired:
        said.append(f"The arms stay paired among the {benefits}, and among the {harms}.")
    if has_several:
        said.append("Outcomes on one side stay paired.")
    return " ".join(said)


def limits(analysis: Analysis) -> Iterator[str]:
    if terms.shows_both_ways(analysis):
        yield analysis.study.basis.words.limit
    yield from analysis.design.limits()
    if analysis.is_trial:
        differences = (
            "other baseline" if analysis.study.strata or analysis.study.covariates else "baseline"
        )
        yield (
            "The treatment effect is an average, which says little about any one patient. It is "
            f"not adjusted for {differences} differences, censoring or missing outcomes."
        )
    elif analysis.settings.target == "expected" and not analysis.settings.predict:
        yield "The results leave out the variation between individual patients."
    if not analysis.settings.wtp:
        yield "The weights are fixed: uncertainty and disagreement about them are not included."
    yield "The outcomes and their association may differ in another population."


def what_was_read(analysis: Analysis) -> str:
    """Say for the first page how large each arm is, and what was assumed or left out."""
    study = analysis.study
    if study.effects:  # whose own table shows what was read
        return ""
    if study.basis.is_observed:
        return " ".join(
            [*(_patients(study, name) for name in study.arm_names), *study.opening_notes]
        )
    noun = "draw" if study.basis is Basis.DRAWS else "state"
    sizes = [f"{counted(len(arm.benefit), noun)} of {arm.name}" for arm in study.arms]
    if study.paired and sizes:
        each = f" of each of {len(sizes)} arms" if len(sizes) > 1 else ""
        sizes = [counted(len(study.arms[0].benefit), noun) + each]
    said = [f"The data are {listed(sizes, shown=len(sizes))}."] if sizes else []
    return " ".join([*said, *study.opening_notes])


def _patients(study: Study, name: str) -> str:
    """Give an arm's patients and, if there are only two outcomes, how many had a yes/no one."""
    if rows := [row for row in study.margins if row.name == name]:
        patients = sum(row.patients for row in rows)
        safety = sum(row.at_risk for row in rows)
        shares = [share_of(sum(row.with_benefit for row in rows), patients)]
        shares.append(share_of(sum(row.with_harm for row in rows), safety))
    else:
        arm = study.arms[study.arm_names.index(name)]
        patients = arm.count or len(arm.benefit)
        means = np.average(arm.outcomes, axis=1, weights=arm.probabilities)
        countable = len(means) == 2 and all(each.is_yes_no for each in study.arms)
        shares = [share_of(mean * patients, patients) for mean in means if countable]
    had = [f"{label} in {share}" for label, share in zip(study.outcome_names, shares, strict=False)]
    subject = f"{name} has" if len(study.arm_names) > 1 else "There are"
    return f"{subject} {patients:,.0f} patients{', with ' if had else ''}{listed(had)}."


def account(analysis: Analysis) -> list[str]:
    """List the sources, and the notes on reading that the first page does not have."""
    notes = [note for note in analysis.notes if note not in analysis.study.opening_notes]
    return [*map(str, analysis.study.sources), *notes]


def _entries(analysis: Analysis) -> Iterator[tuple[str, str]]:
    yield "Target", terms.target_label(analysis)
    for source in analysis.study.sources:
        yield "Source", f"{source.path.name}: {source.description}"
        yield "SHA-256", source.sha256()
    if analysis.study.sources:
        outcomes = analysis.study.benefit_names, analysis.study.harm_names
        for side, names in zip(analysis.settings.utility.sides, outcomes, strict=True):
            yield f"Read as {side}", ", ".join(names)
    yield "Rows used", "; ".join(f"{arm.name}: {arm.size}" for arm in analysis.arms)
    for note in analysis.notes:
        yield "Reading", note
    if not analysis.settings.with_draws:
        yield "Draws", "Withheld: this copy holds no row-level data."
    if rows := analysis.arms[0].rows:
        yield "Conventions", _conventions(rows, terms.shows_both_ways(analysis))
    yield "Software", f"jointutility {__version__}"


def _conventions(model: Joint, both_ways: bool) -> str:
    quantiles = "A quantile is the smallest value whose cumulative probability reaches it."
    if model.draws:
        quantiles = "Quantiles are as PERCENTILE.INC."
        if both_ways:
            quantiles += " Independent ones use n evenly spaced values of the n² sorted pairs."
    return (
        f"Variances have divisor n. {quantiles} A value equal to the threshold is not above it, "
        f"and a difference below {ROUNDING:g} of its operands is a tie."
    )


def _record_data(analysis: Analysis) -> dict[str, object]:
    study = analysis.study
    return {
        "methods": " ".join(_methods(analysis)),
        "limits": list(limits(analysis)),
        "settings": analysis.settings,
        "benefit_names": study.benefit_names,
        "harm_names": study.harm_names,
        "sources": [{"file": str(each.path), "read": each.description} for each in study.sources],
        "notes": analysis.notes,
        "version": __version__,
    }


def _prose(sentences: Callable[[Analysis], Iterable[str]], analysis: Analysis) -> list[Block]:
    return [Paragraph(" ".join(sentences(analysis)))]


def _record(analysis: Analysis) -> Iterator[Block]:
    rows = list(_entries(analysis))
    yield blocks.ReportTable("record_table", "How the analysis was done", ("Item", "Entry"), rows)


RECORD = Section("Record", Part.APPENDIX, _record, _record_data)
METHODS = Section("Methods", Part.METHODS, partial(_prose, _methods))
LIMITS = Section("Limits", Part.METHODS, partial(_prose, limits))
