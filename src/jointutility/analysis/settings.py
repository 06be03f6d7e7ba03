"""The analyst's choices: how outcomes are valued, the rule, and what numbers cannot tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, Self

import numpy as np

from jointutility.analysis.study import Arm, Basis, Study
from jointutility.declarations import (
    ANY_NUMBER,
    NOT_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Limits,
    check_options,
    converted,
    option,
    options,
)
from jointutility.engine.conventions import LEVEL, REQUIRED, THRESHOLD
from jointutility.engine.distributions import Joint, Outcomes
from jointutility.errors import InputError
from jointutility.text.wording import exact, in_words, with_unit, with_units

Target = Literal["expected", "patient", "group"]

MAX_PATIENTS = 1_000_000_000
SEVERITY_WEIGHTS = Limits(0, 10, with_ends=False)  # so that 120% is not typed as 120
LEVELS = Limits(0, 1, with_ends=False)
TARGETS: dict[Target, str] = {
    "expected": "Expected {utility} given the parameters",
    "patient": "A future patient's {utility}",
    "group": "The mean {utility} of a future group",
}
# A future patient may have an outcome that none of these had.
_OBSERVED = "The {utility} of the patients observed"


@dataclass(frozen=True)
class Utility:
    """Net utility is the weighted benefits less the weighted harms."""

    w_benefit: tuple[float, ...]
    w_harm: tuple[float, ...]
    units: str | None = None

    is_linear: ClassVar = True
    name: ClassVar = "net utility"
    sides: ClassVar = ("benefits", "harms")
    both_sides: ClassVar = "benefit and harm"
    plane: ClassVar = "Harm against benefit"
    topic: ClassVar = "Benefit and harm"
    title: ClassVar = "Benefit, harm and their dependence"

    def of(self, arm: Arm) -> Joint:
        """Return an arm's outcomes with their weights."""
        benefit = Outcomes(np.ascontiguousarray(arm.benefit.T), np.array(self.w_benefit))
        harm = Outcomes(np.ascontiguousarray(arm.harm.T), np.array(self.w_harm))
        return Joint(benefit, harm, arm.probabilities, arm.count)

    def benefit_labels(self, study: Study) -> list[str]:
        return [with_unit(name, study.benefit_unit) for name in study.benefit_names]

    def harm_labels(self, study: Study) -> list[str]:
        return [with_unit(name, study.harm_unit) for name in study.harm_names]

    def definition(self, study: Study) -> str:
        """Return a sentence such as "Net utility is 10 × response − 4 × event." """
        benefits = _weighted(self.w_benefit, self.benefit_labels(study))
        harms = _weighted(self.w_harm, self.harm_labels(study))
        return f"Net utility is {' − '.join([' + '.join(benefits), *harms]).strip()}."

    # With one benefit and one harm, a single weight sets the trade-off between them.

    @property
    def trade_off(self) -> float:
        return self.w_harm[0]

    def trade_off_name(self, study: Study) -> str:
        return f"weight of {study.harm_names[0]}"

    def at_trade_off(self, weight: float) -> Self:
        return replace(self, w_harm=(weight,))

    def break_even(self, benefit: float, harm: float) -> float:
        """Return the trade-off at which these increments have no net utility."""
        return self.w_benefit[0] * benefit / harm


class MonetaryUtility(Utility):
    """Every benefit is QALYs at one willingness to pay, and every harm is a cost."""

    name = "net monetary benefit"
    sides = ("QALYs", "costs")
    both_sides = "costs and QALYs"
    plane = "Cost against QALYs"
    topic = "Cost-effectiveness"
    title = "Cost-effectiveness, and the dependence between costs and QALYs"

    def benefit_labels(self, study: Study) -> list[str]:
        labels = super().benefit_labels(study) if len(study.benefit_names) > 1 else ["QALYs"]
        return labels if study.qaly_weight == 1 else [f"weighted {label}" for label in labels]

    def harm_labels(self, study: Study) -> list[str]:
        if len(study.harm_names) > 1:
            return super().harm_labels(study)
        return [with_unit("cost", study.harm_unit or self.units)]

    def definition(self, study: Study) -> str:
        said = (
            "Net monetary benefit is QALYs × willingness to pay − cost, at a willingness to pay "
            f"of {with_units(exact(self.trade_off), self.units)} a QALY."
        )
        if study.qaly_weight == 1:
            return said
        return f"{said} Every QALY has a severity weight of {exact(study.qaly_weight)}."

    @property
    def trade_off(self) -> float:
        return self.w_benefit[0]

    def trade_off_name(self, study: Study) -> str:
        return "willingness to pay"

    def at_trade_off(self, weight: float) -> Self:
        return replace(self, w_benefit=(weight,) * len(self.w_benefit))

    def break_even(self, benefit: float, harm: float) -> float:
        return harm / benefit


@dataclass(frozen=True)
class FormulaUtility(Utility):
    """Net utility is any formula in the outcomes, so every weight is 1."""

    formula: str = ""

    is_linear = False

    def definition(self, study: Study) -> str:
        sides = {"B": self.benefit_labels(study), "H": self.harm_labels(study)}
        meanings = [
            f"{letter}{number if len(labels) > 1 else ''} is {label}"
            for letter, labels in sides.items()
            for number, label in enumerate(labels, 1)
        ]
        formula = self.formula.strip().removeprefix("=")
        return f"Net utility is {formula}, where {in_words(meanings)}."


def _weighted(weights: Sequence[float], names: Sequence[str]) -> list[str]:
    return [f"{exact(weight)} × {name}" for weight, name in zip(weights, names, strict=True)]


@dataclass(frozen=True)
class Population:
    """Who the decision affects, for the population EVPI."""

    yearly_patients: float = option(
        None,
        "the patients each year, for the population EVPI",
        NOT_NEGATIVE,
        label="Patients each year",
        unit="patients",
    )
    years: int = option(
        None,
        "the years for which they would benefit",
        Limits(1, 200, whole=True),
        label="Years for which the evidence would be used",
        unit="years",
    )
    discount_rate: float = option(
        0.035,
        "the yearly rate for the population EVPI",
        PROBABILITY,
        label="Discount rate",
        unit="a year, such as 0.035",
    )

    def __post_init__(self) -> None:
        if None in (self.yearly_patients, self.years):
            raise InputError(
                "The population EVPI needs its patients and its years.",
                remedy="Give both `yearly_patients` and `years`.",
            )
        check_options(self)

    @property
    def discounted_patients(self) -> float:
        """The patients over all the years. The first year is not discounted."""
        factors = ((1 + self.discount_rate) ** -year for year in range(int(self.years)))
        return self.yearly_patients * sum(factors)


_within = partial(option, None, may_be_column=True)


@dataclass(frozen=True)
class Settings:
    """Give a weight for each benefit and for each harm, or else `wtp` or a formula."""

    w_benefit: tuple[float, ...] = option((), "the utility of one unit of a benefit", NOT_NEGATIVE)
    w_harm: tuple[float, ...] = option((), "the utility lost to one unit of a harm", NOT_NEGATIVE)
    threshold: float = option(
        THRESHOLD,
        "the net utility to exceed, which is not the willingness to pay",
        ANY_NUMBER,
        label="Net utility to exceed (usually 0; never the willingness to pay)",
        unit="utility",
    )
    level: float = option(
        LEVEL,
        "the coverage of central intervals",
        LEVELS,
        label="Level of the central interval",
        unit="probability",
    )
    required: float = option(
        REQUIRED,
        "the probability that a conclusion requires",
        PROBABILITY,
        label="Required probability of exceeding it",
        unit="probability",
    )
    target: Target | None = option(
        None,
        "what the draws describe: expected utility, a future patient or a group",
        tuple(TARGETS),
    )
    comparator: str | None = option(None, "the arm to subtract, if not the first", value_name="ARM")
    units: str | None = option(None, "the units of net utility, such as £ or points")
    wtp: tuple[float, ...] = option(
        (), "a willingness to pay for a QALY, in place of both weights", NOT_NEGATIVE
    )
    formula: str | None = option(
        None,
        "any utility in B and H, such as 10*B - 4*H - 3*B*H, in place of the weights",
        value_name="FORMULA",
        keyword="utility",
    )
    predict: tuple[int, ...] = option(
        (),
        "the draws are parameters: also predict one future patient (1), or the mean of a group",
        Limits(1, MAX_PATIENTS, whole=True),
        "N",
    )
    p_both: float | None = _within("the probability that a patient has both outcomes", PROBABILITY)
    odds_ratio: float | None = _within(
        "the odds ratio of benefit with harm within a patient, to predict or for a paper's margins",
        NOT_NEGATIVE,
        label="For margins: the odds ratio of benefit with harm to assume, if any",
        unit="odds ratio",
    )
    correlation: float | None = _within("the correlation within a patient", Limits(-1, 1))
    sd_benefit: float | None = _within("the benefit is normal, with this SD", NOT_NEGATIVE)
    sd_harm: float | None = _within("the harm is normal, with this SD", NOT_NEGATIVE)
    qaly_weight: float | None = option(
        None,
        "a severity weight, which multiplies the QALYs",
        SEVERITY_WEIGHTS,
        label="Severity weight on QALYs (1 for none)",
        unit="multiplier",
    )
    highest_wtp: float | None = option(None, "where the curves end", POSITIVE)
    joint_only: bool = option(False, "leave the independent results out of what is shown")
    title: str | None = option(None, "the report's title", value_name="TEXT")
    population: Population | None = None
    with_draws: bool = True  # False keeps all row-level data out of what is written
    are_increments: bool | None = None  # whether the values were increments before we read them

    def __post_init__(self) -> None:
        check_options(self)

    @cached_property
    def utility(self) -> Utility:
        if self.formula is not None:
            return FormulaUtility(self.w_benefit, self.w_harm, self.units, self.formula)
        kind = MonetaryUtility if self.wtp else Utility
        return kind(self.w_benefit, self.w_harm, self.units)

    def target_words(self, basis: Basis) -> str:
        if self.target is None:
            return "not stated"
        observed = basis is Basis.PATIENTS and self.target == "patient"
        return (_OBSERVED if observed else TARGETS[self.target]).format(utility=self.utility.name)


# The settings that describe a patient. Each is one number, or else a column in `Arm.within`.
WITHIN = tuple(name for name, declared in options(Settings).items() if declared.may_be_column)


def as_keywords(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return keywords for Settings from options as users give them, the population's among them."""
    keywords = converted(Settings, given)
    if population := {name: keywords.pop(name) for name in options(Population) if name in given}:
        keywords["population"] = Population(**population)
    return keywords


def with_weights(settings: Settings, study: Study) -> Settings:
    """Return the settings with their weights filled in, if they make sense for this study."""
    if settings.formula is not None:
        settings = _with_unit_weights(settings, study)
    elif settings.wtp:
        settings = _with_wtp_as_weights(settings, study)
    for side, weights, outcomes in (
        ("benefit", settings.w_benefit, study.benefit_names),
        ("harm", settings.w_harm, study.harm_names),
    ):
        if len(weights) != len(outcomes):
            raise InputError(
                f"The number of {side}s is {len(outcomes)}, and of their weights {len(weights)}.",
                remedy=f"Give one weight for each with `w_{side}`.",
            )
    return settings


def with_qaly_weight(study: Study, settings: Settings) -> Study:
    """Return the study with its QALYs multiplied by the severity weight."""
    weight = settings.qaly_weight or 1
    if weight == study.qaly_weight:
        return study
    if not settings.wtp or not study.arms or any(arm.is_yes_no for arm in study.arms):
        raise InputError(
            "A severity weight multiplies the QALYs of draws or patients, at a willingness to pay.",
            remedy="Give such rows and `wtp`, or leave out `qaly_weight`.",
        )
    factor = weight / study.qaly_weight
    arms = tuple(replace(arm, benefit=factor * arm.benefit) for arm in study.arms)
    return replace(study, arms=arms, qaly_weight=weight)


def _with_unit_weights(settings: Settings, study: Study) -> Settings:
    if settings.wtp or settings.w_benefit or settings.w_harm:
        raise InputError(
            "A formula takes the place of the weights and the willingness to pay.",
            remedy="With `utility`, leave out `w_benefit`, `w_harm` and `wtp`.",
        )
    if not study.arms:
        raise InputError(
            "A formula is applied to each draw or patient, and these data are only summaries.",
            remedy="Give `w_benefit` and `w_harm` in place of `utility`.",
        )
    ones = (1.0,) * len(study.benefit_names), (1.0,) * len(study.harm_names)
    return replace(settings, w_benefit=ones[0], w_harm=ones[1])


def _with_wtp_as_weights(settings: Settings, study: Study) -> Settings:
    """The first willingness to pay is the one in use. Several kinds of QALYs, or costs, add up."""
    weights = settings.wtp[:1] * len(study.benefit_names), (1.0,) * len(study.harm_names)
    if settings.w_benefit not in ((), weights[0]) or settings.w_harm not in ((), weights[1]):
        raise InputError(
            "The willingness to pay takes the place of both weights.",
            remedy="Give either `wtp`, or `w_benefit` and `w_harm`.",
        )
    return replace(settings, w_benefit=weights[0], w_harm=weights[1])
