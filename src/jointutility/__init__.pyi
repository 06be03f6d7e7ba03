# Written by scripts/python_stub.py. Edit the declarations, not this file.

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jointutility.analysis.run import Analysis as Analysis
from jointutility.analysis.settings import Population as Population
from jointutility.analysis.study import Study as Study
from jointutility.api import analyse_template as analyse_template
from jointutility.api import results as results
from jointutility.api import study_of as study_of
from jointutility.api import write_report as write_report
from jointutility.documents.freezing import freeze as freeze
from jointutility.documents.user_templates.fields import fields as fields
from jointutility.errors import CellError as CellError
from jointutility.errors import InputError as InputError
from jointutility.functions.registry import evaluate as evaluate
from jointutility.functions.tables import Table as Table
from jointutility.functions.tables import Values
from jointutility.readers import Files
from jointutility.version import __version__ as __version__

def analyse(
    study: Study,
    w_benefit: float | Sequence[float] = ...,
    w_harm: float | Sequence[float] = ...,
    *,
    threshold: float = ...,
    level: float = ...,
    required: float = ...,
    target: Literal["expected", "patient", "group"] | None = ...,
    comparator: str | None = ...,
    units: str | None = ...,
    wtp: float | Sequence[float] = ...,
    utility: str | None = ...,
    predict: int | Sequence[int] = ...,
    p_both: float | None = ...,
    odds_ratio: float | None = ...,
    correlation: float | None = ...,
    sd_benefit: float | None = ...,
    sd_harm: float | None = ...,
    qaly_weight: float | None = ...,
    highest_wtp: float | None = ...,
    joint_only: bool = ...,
    title: str | None = ...,
    population: Population | None = ...,
    with_draws: bool = ...,
    are_increments: bool | None = ...,
) -> Analysis:
    """Work out everything that `jointutility compare` does. Give weights, `wtp` or `utility`.

    The keywords are the command line's settings, such as `target` and `comparator`. With
    `with_draws=False`, no report of the analysis holds row-level data."""

def read_study(
    files: Files,
    benefit: str | Sequence[str] = ...,
    harm: str | Sequence[str] = ...,
    *,
    define_arm: str | Sequence[str] | Sequence[str | Sequence[str]] = ...,
    arms: str | Sequence[str] = ...,
    by: str | None = ...,
    pool: bool = ...,
    strata: str | None = ...,
    increments_over: str | None = ...,
    id: str | None = ...,
    rows: Literal["draws", "patients"] | None = ...,
    count: str | Sequence[str] = ...,
    parameters: str | Sequence[str] = ...,
    group: str | Sequence[str] | Sequence[str | Sequence[str]] = ...,
    adjust: str | Sequence[str] = ...,
    drop_incomplete: bool = ...,
    keep_all: bool = ...,
    sheet: str | None = ...,
    decimal: Literal[".", ","] | None = ...,
    separator: str | None = ...,
    encoding: str | None = ...,
    p_both: str = ...,
    odds_ratio: str = ...,
    correlation: str = ...,
    sd_benefit: str = ...,
    sd_harm: str = ...,
) -> Study:
    """Read draws, patients or counts from text files, workbooks or a statistics program's files.

    A column is named by its header, a header with `{arm}` in it, a cell range or `HEADER=VALUE`,
    any of them after `FILE:`. The keywords are the command line's options for reading, such as
    `by` and `sheet`. Input that is unusable or could be read in two ways raises `InputError`."""

def paired_draw_utility(
    benefit: Values, harm: Values, w_benefit: Values, w_harm: Values
) -> NDArray[np.float64]:
    """Net utility in each draw: w_benefit * benefit - w_harm * harm."""

def joint_utility_mean(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probabilities: Values | None = None,
) -> float:
    """Mean net utility. It is the same under independence."""

def joint_utility_var(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probabilities: Values | None = None,
) -> float:
    """Variance of net utility with each benefit paired with its own harm (divisor n)."""

def joint_utility_sd(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probabilities: Values | None = None,
) -> float:
    """Standard deviation of net utility with each benefit paired with its own harm."""

def joint_utility_prob(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    probabilities: Values | None = None,
) -> float:
    """P(net utility > threshold) with each benefit paired with its own harm."""

def joint_utility_quantile(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    p: float,
    probabilities: Values | None = None,
) -> float:
    """A quantile of net utility with each benefit paired with its own harm."""

def independent_utility_var(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probabilities: Values | None = None,
) -> float:
    """Variance of net utility if benefit and harm were independent (divisor n)."""

def independent_utility_sd(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probabilities: Values | None = None,
) -> float:
    """Standard deviation of net utility if benefit and harm were independent."""

def independent_utility_prob(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    probabilities: Values | None = None,
) -> float:
    """P(net utility > threshold) if benefit and harm were independent."""

def independent_utility_quantile(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    p: float,
    probabilities: Values | None = None,
) -> float:
    """A quantile of net utility if benefit and harm were independent."""

def joint_utility_compare(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    level: float = 0.95,
    probabilities: Values | None = None,
) -> Table:
    """Joint and independent results side by side: mean, variance, SD, interval and probability."""

def joint_utility_curve(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    points: int = 50,
    probabilities: Values | None = None,
) -> Table:
    """Chart data on one grid: histogram and cumulative probability, joint and independent."""

def four_cell_compare(
    both: float,
    benefit_only: float,
    harm_only: float,
    neither: float,
    w_benefit: float,
    w_harm: float,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """Joint and independent results for one patient, from a 2 by 2 table of yes/no outcomes."""

def moment_utility_var(
    var_benefit: float, var_harm: float, covariance: float, w_benefit: float, w_harm: float
) -> float:
    """Variance of net utility from two variances and their covariance."""

def normal_utility_compare(
    mean_benefit: float,
    mean_harm: float,
    sd_benefit: float,
    sd_harm: float,
    correlation: float,
    w_benefit: float,
    w_harm: float,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """Joint and independent results from means, SDs and a correlation, assuming a joint normal."""

def joint_explain(function_name: str, *arguments: Values) -> str:
    """OK, or the message behind the error that a call gives."""

def four_cell_counts(benefit_flags: Values, harm_flags: Values) -> Table:
    """Counts of patients with both outcomes, benefit only, harm only and neither."""

def four_cell_from_margins(
    p_benefit: float,
    p_harm: float,
    association: float,
    measure: Literal["odds_ratio", "correlation", "p_both"],
) -> Table:
    """The four cell probabilities that two margins and an association imply."""

def four_cell_posterior(
    both: float,
    benefit_only: float,
    harm_only: float,
    neither: float,
    draws: int,
    seed: int,
    prior: float = 0.5,
) -> Table:
    """Paired posterior draws of p_benefit, p_harm and p_both from four counts (Dirichlet)."""

def predictive_binary_compare(
    p_benefit: Values,
    p_harm: Values,
    w_benefit: float,
    w_harm: float,
    association: Values,
    measure: Literal["odds_ratio", "correlation", "p_both"],
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """One future patient's utility, exactly, from parameter draws, beside expected utility."""

def predictive_binary_draws(
    p_benefit: Values,
    p_harm: Values,
    association: Values,
    measure: Literal["odds_ratio", "correlation", "p_both"],
    seed: int,
    patients: int = 1,
) -> Table:
    """Simulated yes/no outcomes of one future patient in each draw, or the shares of a group."""

def predictive_normal_draws(
    mean_benefit: Values,
    mean_harm: Values,
    sd_benefit: Values,
    sd_harm: Values,
    correlation: Values,
    seed: int,
    patients: int = 1,
) -> Table:
    """Simulated normal outcomes of one future patient in each draw, or the means of a group."""

def matrix_utility_var(covariance: Values, w_benefit: Values, w_harm: Values) -> float:
    """Variance of net utility from the covariance matrix of several benefits and harms."""

def formula_utility(benefit: Values, harm: Values, formula: str) -> NDArray[np.float64]:
    """Any utility, row by row, from a formula in B and H."""

def formula_utility_compare(
    benefit: Values,
    harm: Values,
    formula: str,
    threshold: float = 0.0,
    level: float = 0.95,
    probabilities: Values | None = None,
) -> Table:
    """Joint and independent results for any utility formula. Here the mean can differ too."""

def prediction_compare(
    benefit: Values,
    harm: Values,
    w_benefit: float,
    w_harm: float,
    association: Values,
    measure: Literal["odds_ratio", "correlation", "p_both"],
    patients: int,
    benefit_comparator: Values | None = None,
    harm_comparator: Values | None = None,
    sd_benefit: Values | None = None,
    sd_harm: Values | None = None,
    utility_of_both: float | None = None,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """Expected utility, the mean of a future group and one future patient, from parameter draws."""

def incremental_utility_compare(
    benefit_new: Values,
    harm_new: Values,
    benefit_comparator: Values,
    harm_comparator: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """Joint and independent results for the increment, new minus comparator."""

def decision_compare(benefits: Values, harms: Values, w_benefit: float, w_harm: float) -> Table:
    """Each arm's mean utility, probability of being best and expected loss, joint and
    independent."""

def decision_curve(
    benefits: Values, harms: Values, w_benefit: Values, w_harm: Values, assumption: str = "joint"
) -> Table:
    """Acceptability curves: each arm's probability of being best at each weight, with the EVPI."""

def four_cell_trial(
    new: Values,
    comparator: Values,
    w_benefit: float,
    w_harm: float,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """The treatment effect, joint and independent, from the four cells of each arm of a trial."""

def trial_compare(
    arm: Values,
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    new: str,
    comparator: str,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """The treatment effect, joint and independent, from a trial's patients, one to a row."""

def trial_bounds(
    new: Values,
    comparator: Values,
    w_benefit: float,
    w_harm: float,
    threshold: float = 0.0,
    required: float = 0.95,
    odds_ratio: float | None = None,
) -> Table:
    """The range of the treatment effect when a paper does not say who had both outcomes."""

def trial_draws(arm: Values, benefit: Values, harm: Values, draws: int, seed: int) -> Table:
    """Paired posterior draws of each arm's mean outcomes, from a trial's patients."""

def trial_verdict_table(
    arms: Values,
    w_benefit: float,
    w_harm: float,
    required: float = 0.95,
    threshold: float = 0.0,
    comparator: str | None = None,
    odds_ratio: float | None = None,
    units: str | None = None,
) -> Table:
    """The verdict on a trial, from each arm's four cells or from the margins that a paper
    prints."""

def trial_effects(
    arms: Values,
    w_benefit: float,
    w_harm: float,
    required: float = 0.95,
    threshold: float = 0.0,
    comparator: str | None = None,
    odds_ratio: float | None = None,
    level: float = 0.95,
) -> Table:
    """Every arm of a trial against the comparator, from four cells or from margins."""

def trial_curve(
    arms: Values,
    w_benefit: float,
    w_harm: float,
    new: str,
    threshold: float = 0.0,
    comparator: str | None = None,
    odds_ratio: float | None = None,
) -> Table:
    """The probability that a treatment effect exceeds the threshold, at 21 weights of the harm."""

def effects_compare(
    new: Values,
    comparator: Values,
    weights: Values,
    correlations: Values | None = None,
    threshold: float = 0.0,
    level: float = 0.95,
) -> Table:
    """Net benefit from an effects table, with the least and the most that dependence could give."""

def effects_results(
    outcomes: Values,
    arms: Values,
    correlations: Values | None = None,
    typed_level: float = 0.95,
    comparator: str | None = None,
    arm: str | None = None,
    threshold: float = 0.0,
    required: float = 0.95,
    level: float = 0.95,
) -> Table:
    """Each arm's net benefit over the comparator, from an effects table as a paper prints it."""

def effects_outcomes(
    outcomes: Values,
    arms: Values,
    correlations: Values | None = None,
    typed_level: float = 0.95,
    comparator: str | None = None,
    arm: str | None = None,
    level: float = 0.95,
) -> Table:
    """Each outcome's difference between two arms of an effects table, for a forest plot."""

def icer_table(benefits: Values, harms: Values, qaly_weight: float = 1) -> Table:
    """The fully incremental analysis: each arm's means, ICER and dominance, by rising mean harm."""

def icer_compare(benefit: Values, harm: Values, level: float = 0.95) -> Table:
    """An increment's ICER, its interval and the quadrants of the plane, joint and independent."""

def evppi(
    parameters: Values,
    benefits: Values,
    harms: Values,
    w_benefit: float,
    w_harm: float,
    groups: Values | None = None,
    marked: str = "no",
) -> Table:
    """The expected value of perfect information on each parameter or group, largest first."""

def dependence_drivers(
    parameters: Values,
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    marked: str = "no",
) -> Table:
    """What each parameter adds to the variance of utility by moving benefit and harm together."""

def decision_drivers(
    parameters: Values,
    benefits: Values,
    harms: Values,
    w_benefit: float,
    w_harm: float,
    marked: str = "no",
) -> Table:
    """DEPENDENCE_DRIVERS for the best arm against the next best, from a column for each arm."""

def dependence_bounds(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    probabilities: Values | None = None,
) -> Table:
    """The lowest and highest variance, SD and probability over every pairing of these marginals."""

def dependence_curve(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    correlations: Values,
    threshold: float = 0.0,
) -> Table:
    """SD and probability when the same draws are paired again at each rank correlation."""

def dependence_tipping(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    probability: float,
    threshold: float = 0.0,
) -> float:
    """The rank correlation at which DEPENDENCE_CURVE reaches a probability."""

def normal_tipping_correlation(
    mean_benefit: float,
    mean_harm: float,
    sd_benefit: float,
    sd_harm: float,
    w_benefit: float,
    w_harm: float,
    probability: float,
    threshold: float = 0.0,
) -> float:
    """The correlation at which P(U > threshold) equals a probability, assuming a joint normal."""

def paired_draw_check(
    benefit: Values,
    harm: Values,
    benefit_ids: Values | None = None,
    harm_ids: Values | None = None,
    intended: Values | None = None,
) -> Table:
    """Looks for pasting mistakes that break the pairing or the scale, and says what it finds."""

def paired_draw_diagnostics(
    benefit: Values, harm: Values, w_benefit: Values, w_harm: Values, chains: Values | None = None
) -> Table:
    """R-hat, effective sample sizes and Monte Carlo errors, as R's posterior package gives them."""

def paired_draw_convergence(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    threshold: float = 0.0,
    chains: Values | None = None,
) -> Table:
    """The results and their Monte Carlo errors as the number of draws doubles, up to all of
    them."""

def joint_utility_verdict(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    required: float = 0.95,
    threshold: float = 0.0,
    probabilities: Values | None = None,
    chains: Values | None = None,
) -> str:
    """In plain words: whether ignoring dependence changes the conclusion, and by how much."""

def joint_utility_verdict_table(
    benefit: Values,
    harm: Values,
    w_benefit: Values,
    w_harm: Values,
    required: float = 0.95,
    threshold: float = 0.0,
    probabilities: Values | None = None,
    chains: Values | None = None,
    target: Literal["expected", "patient", "group"] | None = None,
    draw_ids: Values | None = None,
    new: str | None = None,
    comparator: str | None = None,
    wording: str = "utility",
    rows: str | None = None,
) -> Table:
    """The verdict as a table of a fixed size: its status, both conclusions, and its sentences."""

def decision_results(
    benefits: Values,
    harms: Values,
    w_benefit: float,
    w_harm: float,
    required: float = 0.95,
    threshold: float = 0.0,
    comparator: str | None = None,
    level: float = 0.95,
    target: Literal["expected", "patient", "group"] | None = None,
    wording: str = "utility",
    chains: Values | None = None,
    draw_ids: Values | None = None,
    qaly_weight: float = 1,
) -> Table:
    """Every arm's results, its increment over the comparator and the verdict, in one table."""

def acceptability_curves(
    benefits: Values, harms: Values, highest: float | None = None, qaly_weight: float = 1
) -> Table:
    """The acceptability curves, their frontier and the EVPI, on a grid that follows the data."""

def icer_intervals(
    benefits: Values, harms: Values, level: float = 0.95, qaly_weight: float = 1
) -> Table:
    """The interval of each ICER on the frontier, joint and independent."""

def decision_check(
    benefits: Values, harms: Values, chains: Values | None = None, draw_ids: Values | None = None
) -> Table:
    """Looks for pasting mistakes in every arm's draws, and says what it finds."""
