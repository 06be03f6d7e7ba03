"""How patients vary within one draw of the parameters, as `engine.predictive` has it in numbers."""

from collections.abc import Callable, Mapping, Sequence

from jointutility.analysis.prediction import SDS
from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Term
from jointutility.documents.formulas.models import plackett_root

Within = Mapping[str, Term]  # the settings that describe a patient, by their names


def variances(means: Sequence[Term], within: Within) -> list[Term]:
    """An outcome that has no SD is yes or no."""
    pairs = zip(means, SDS, strict=True)
    return [within[sd] ** 2 if sd in within else mean * (1 - mean) for mean, sd in pairs]


def covariance(means: Sequence[Term], within: Within) -> Term:
    if "p_both" in within:
        return within["p_both"] - means[0] * means[1]
    benefit, harm = variances(means, within)
    return within.get("correlation", xl.term(0)) * xl.SQRT(benefit * harm)


def with_both(write: Callable[[str, Term], Term], means: Sequence[Term], within: Within) -> Term:
    """Return the probability of both yes/no outcomes, from an odds ratio or a correlation."""
    if "odds_ratio" in within:
        return plackett_root(write, means[0], means[1], within["odds_ratio"])
    return means[0] * means[1] + covariance(means, within)


def four_cells(means: Sequence[Term], both: Term) -> list[Term]:
    benefit, harm = means
    return [both, benefit - both, harm - both, 1 - benefit - harm + both]
