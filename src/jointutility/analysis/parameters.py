"""The model's inputs: what learning each is worth, and which move benefit and harm together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointutility.analysis.study import Parameters
from jointutility.declarations import Scale, column
from jointutility.engine import information
from jointutility.engine.distributions import Joint
from jointutility.engine.information import Estimate, InformedChoice, Regression
from jointutility.errors import NUM, InputError

MIN_DRAWS = 20
MAX_PARAMETERS = 1_000
MAX_GROUP = 20
MAX_WORK = 120_000_000  # draws × (terms + arms), summed over the regressions


@dataclass(frozen=True)
class ParameterValue:
    parameter: str = column("Parameter")  # or the label of a group
    evppi: float = column("EVPPI", Scale.UTILITY)
    error: float = column("Error", Scale.UTILITY)  # the standard error and the upward bias together
    share: float | None = column("Share of EVPI", Scale.RATIO)  # None where that is 0
    within_error: bool = column("Within error")  # so the true value could be 0


@dataclass(frozen=True)
class PartialInformation:
    evpi: float
    values: tuple[ParameterValue, ...]  # largest first


@dataclass(frozen=True)
class Driver:
    """What a parameter adds to the variance of utility by moving benefit and harm together."""

    parameter: str = column("Parameter")
    term: float = column("Covariance term", Scale.VARIANCE)
    share: float | None = column("Share of variance", Scale.RATIO)  # None where that is 0
    error: float = column("Error", Scale.VARIANCE)  # a standard error
    within_error: bool = column("Within error")


@dataclass(frozen=True)
class Drivers:
    """The terms and the remainder sum to the covariance term."""

    covariance_term: float
    variance: float
    terms: tuple[Driver, ...]  # largest first, whatever the sign
    remainder: Driver


def partial_information(
    parameters: Parameters, weightings: Sequence[Sequence[Joint]]
) -> list[PartialInformation]:
    """Return the EVPPI of every parameter or group, at each weighting of the same arms."""
    _check_size(parameters)
    choices = [InformedChoice(arms) for arms in weightings]
    found: list[list[ParameterValue]] = [[] for _ in choices]
    for label, columns in _groups(parameters).items():
        regression = Regression(parameters.values.T[columns])
        for choice, values in zip(choices, found, strict=True):
            values.append(ParameterValue(label, *_figures(choice.evppi(regression), choice.evpi)))
    return [
        PartialInformation(choice.evpi, tuple(sorted(values, key=lambda x: _descending(x.evppi))))
        for choice, values in zip(choices, found, strict=True)
    ]


def dependence_drivers(parameters: Parameters, joint: Joint) -> Drivers:
    _check_size(parameters)
    terms, remainder = information.covariance_terms(
        joint, np.ascontiguousarray(parameters.values.T)
    )
    variance = 0.0 if information.is_constant(joint.utilities.values) else joint.variance

    def driver(name: str, term: Estimate) -> Driver:
        value, error, share, within_error = _figures(term, variance)
        return Driver(name, value, share, error, within_error)

    drivers = map(driver, parameters.names, terms)
    return Drivers(
        covariance_term=sum(term.value for term in terms) + remainder.value,
        variance=variance,
        terms=tuple(sorted(drivers, key=lambda each: _descending(each.term))),
        remainder=driver("Remainder", remainder),
    )


def check_work(parameters: Parameters, arms: int) -> None:
    """Refuse what would keep a spreadsheet waiting for more than a few seconds."""
    _check_size(parameters)
    draws, count = parameters.values.shape
    work = sum(information.usual_terms(size) + arms for size in _group_sizes(parameters).values())
    if draws * work > MAX_WORK:
        raise InputError(
            f"{draws:,} draws of {count:,} parameters are past the limit on work, which is "
            f"{MAX_WORK // work:,} draws for these parameters and arms. "
            "Give fewer parameters at a time, smaller groups or fewer draws.",
            NUM,
        )


def _figures(estimate: Estimate, whole: float) -> tuple[float, float, float | None, bool]:
    share = estimate.value / whole if whole else None
    return estimate.value, estimate.error, share, estimate.within_error


def _groups(parameters: Parameters) -> dict[str, list[int]]:
    """Return the columns under each label."""
    groups: dict[str, list[int]] = {}
    for at, label in enumerate(parameters.groups or parameters.names):
        groups.setdefault(label, []).append(at)
    return groups | {label: list(own) for label, own in parameters.further_groups.items()}


def _group_sizes(parameters: Parameters) -> dict[str, int]:
    """Count the parameters in each group, where a constant takes up no room."""
    return {
        label: sum(not information.is_constant(parameters.values[:, at]) for at in group)
        if group[1:]
        else 1
        for label, group in _groups(parameters).items()
    }


def _check_size(parameters: Parameters) -> None:
    draws, count = parameters.values.shape
    if draws < MIN_DRAWS:
        raise InputError(
            f"There are {draws} draws, and a regression on parameters needs at least {MIN_DRAWS}. "
            "Use 1,000 or more for results to report.",
            NUM,
        )
    if count > MAX_PARAMETERS:
        raise InputError(
            f"There are {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. Give fewer.", NUM
        )
    for label, size in _group_sizes(parameters).items():
        if size > 1:
            _check_group(label, size, draws)


def _check_group(label: str, size: int, draws: int) -> None:
    group = f'The group "{label}" has {size} parameters that vary'
    if size > MAX_GROUP:
        raise InputError(f"{group}, and the limit is {MAX_GROUP}. Split it.", NUM)
    fewest, most = information.draws_for_group(size)
    if draws < fewest:
        need = f"which need at least {fewest:,} draws, and there are {draws:,}"
        raise InputError(f"{group}, {need}. Split it, or run more draws.", NUM)
    if draws > most:
        limit = f"for which the limit is {most:,} draws"
        raise InputError(f"{group}, {limit}. Split it, or give fewer.", NUM)


def _descending(value: float) -> float:
    """Return a key that sorts by size. Ties keep their order on every machine."""
    return -float(f"{abs(value):.9e}")
