"""Prediction for a future patient or group, and utilities that are not linear."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Annotated

import numpy as np

from jointutility.analysis.results import subset_note
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import MAX_PATIENTS, Settings
from jointutility.analysis.study import CELL_NAMES, ONLY_ARM, Arm, Basis, Study
from jointutility.engine import conventions, prediction
from jointutility.engine.conventions import Floats, check_covariance, utility_variance
from jointutility.engine.distributions import Sample
from jointutility.engine.formula import evaluate, own_rows
from jointutility.engine.nonlinear import FormulaModel
from jointutility.engine.prediction import Measure, counted_from
from jointutility.engine.predictive import Dependence
from jointutility.errors import NUM, InputError
from jointutility.functions import kinds, tables
from jointutility.functions.draws import (
    limit_outcomes,
    per_draw,
    refuse_unless_draws,
    state_probabilities,
)
from jointutility.functions.kinds import EVENT, RESPONSE, column, settings_of
from jointutility.functions.ranges import Range, align, columns
from jointutility.functions.registry import worksheet_function
from jointutility.functions.tables import Column, Entry, Table
from jointutility.text.cells import is_flag_heading

GROUP = "Prediction and other utilities"
CELL_LABELS = ("Both", "Benefit only", "Harm only", "Neither")

_EACH = "One value, or one for each draw."
_FLAGS = "One row a patient: 1 or 0, TRUE or FALSE, or yes or no."
_ASSOCIATION = "How benefit and harm go together within a patient, on the scale of measure."

MeasureName = Annotated[
    Measure,
    kinds.choice(
        "What association is: odds_ratio, correlation or p_both. Independence is odds_ratio 1.",
        *("odds_ratio", "correlation", "p_both"),
    ),
]
Association = Annotated[Range, kinds.Kind(f"{_ASSOCIATION} {_EACH}")]
Patients = Annotated[
    int, kinds.whole("The size of the group whose mean outcomes are wanted.", 1, MAX_PATIENTS)
]

Formula = Annotated[
    str,
    kinds.text(
        "Utility in terms of B and H, such as 10*B - 4*H - 3*B*H. With several columns, use B1, "
        "B2, H1 and so on. It may use IF, MIN, MAX, ABS, EXP, LN and SQRT."
    ),
]


@dataclass(frozen=True)
class BinaryParameters:
    p_benefit: Annotated[Range, kinds.Kind(f"Probability of benefit. {_EACH}")]
    p_harm: Annotated[Range, kinds.Kind(f"Probability of harm. {_EACH}")]

    def with_cells(self, association: Range, measure: Measure) -> tuple[Floats, Floats]:
        """Return the three parameters of each draw, and its four cells."""
        limited = (self.p_benefit, 0, 1), (self.p_harm, 0, 1), (association, -np.inf, np.inf)
        parameters, rows = per_draw(*limited)
        return parameters, prediction.cells_from_margins(parameters, measure, rows)


@worksheet_function(GROUP, column("yes", "yes", "no", "yes", "no"), column(1.0, 0.0, 1.0, 0.0, 0.0))
def four_cell_counts(
    benefit_flags: Annotated[Range, kinds.Kind(f"Who had the benefit. {_FLAGS}")],
    harm_flags: Annotated[Range, kinds.Kind(f"Who had the harm. {_FLAGS}")],
) -> Table:
    """Counts of patients with both outcomes, benefit only, harm only and neither."""
    benefit, harm = columns(benefit_flags, harm_flags, heading=is_flag_heading)
    return _cell_table("Count", prediction.count_cells(benefit.flags(), harm.flags()))


@worksheet_function(GROUP, 0.6, 0.2, 2.0, "odds_ratio")
def four_cell_from_margins(
    p_benefit: Annotated[float, kinds.number("Probability of benefit.", 0, 1)],
    p_harm: Annotated[float, kinds.number("Probability of harm.", 0, 1)],
    association: Annotated[float, kinds.number(_ASSOCIATION)],
    measure: MeasureName,
) -> Table:
    """The four cell probabilities that two margins and an association imply.

    An association that the margins cannot attain is #NUM!, with the range that they can.
    """
    parameters = np.array([[p_benefit], [p_harm], [association]])
    return _cell_table("Probability", prediction.cells_from_margins(parameters, measure)[:, 0])


@worksheet_function(GROUP, 16.0, 104.0, 24.0, 56.0, 4.0, 1.0)
def four_cell_posterior(
    cells: kinds.FourCells,
    draws: kinds.HowManyDraws,
    seed: kinds.Seed,
    prior: Annotated[
        float, kinds.number("The prior count added to each cell.", 0)
    ] = prediction.PRIOR,
) -> Table:
    """Paired posterior draws of p_benefit, p_harm and p_both from four counts (Dirichlet).

    Two arms with the same counts and seed get the same draws. To compare arms, use FOUR_CELL_TRIAL
    or TRIAL_DRAWS.
    """
    counts = np.array(astuple(cells))
    if (counts % 1).any() or not counts.any():
        raise InputError(
            f"{CELL_NAMES} must be whole counts of patients, not all 0: probabilities do not say "
            "how much evidence there is.",
            NUM,
        )
    both, benefit_only, harm_only, _ = prediction.posterior_cells(counts, prior, draws, seed)
    margins = np.minimum([both + benefit_only, both + harm_only, both], 1)
    return Table(("p_benefit", "p_harm", "p_both"), margins.T)


@worksheet_function(GROUP, RESPONSE, EVENT, 10.0, 4.0, 2.0, "odds_ratio")
def predictive_binary_compare(
    draws: BinaryParameters,
    weights: kinds.Weights,
    association: Association,
    measure: MeasureName,
    reported: kinds.Reported,
) -> Table:
    """One future patient's utility, exactly, from parameter draws, beside expected utility.

    Joint keeps both sources of dependence. Conditionally independent keeps the draws paired but
    has no association within a patient. Independent has neither. Expected utility varies with the
    parameters alone.
    """
    (benefit, harm, _), cells = draws.with_cells(association, measure)
    arm = Arm(ONLY_ARM, benefit[:, np.newaxis], harm[:, np.newaxis], within={"p_both": cells[0]})
    settings = settings_of(weights, reported, predict=(1,))
    ((expected, found),) = analyse(Study.of_arms(Basis.DRAWS, [arm]), settings).predictions.items()
    assert expected.rows and expected.joint
    joint, unrelated = (
        settings.utility.of(Arm.of_cells(ONLY_ARM, each.mean(axis=1))).moments
        for each in (cells, prediction.unrelated_cells(benefit, harm))
    )
    rows = tables.summary_rows([*found.groups[1].values(), expected.joint])
    rows += tables.moment_rows([joint, unrelated, joint.independent, expected.rows.moments])
    spreads = list(found.spreads.values())
    between = conventions.covariance(benefit - benefit.mean(), harm - harm.mean(), None)
    within = float(found.patients.covariance.mean())
    rows += [
        ("Between-draw variance", *(each.between for each in spreads), expected.joint.variance),
        ("Within-draw variance", *(each.within for each in spreads), 0.0),
        ("Between-draw covariance", between, between, 0.0, between),
        ("Within-draw covariance", within, 0.0, 0.0, 0.0),
    ]
    stated = tables.size_setting(expected.rows) | tables.setting_entries(settings)
    rows += tables.side_by_side([stated] * 4)
    rows.append(("Target", *["One patient"] * 3, "Expected utility"))
    return Table(("Measure", *(way.label for way in Dependence), "Expected utility"), rows)


@worksheet_function(GROUP, RESPONSE, EVENT, 2.0, "odds_ratio", 1.0, 100.0)
def predictive_binary_draws(
    draws: BinaryParameters,
    association: Association,
    measure: MeasureName,
    seed: kinds.Seed,
    patients: Patients = 1,
) -> Table:
    """Simulated yes/no outcomes of one future patient in each draw, or the shares of a group."""
    parameters, cells = draws.with_cells(association, measure)
    random = prediction.stream(seed, parameters, patients)
    return _outcome_table(prediction.binary_outcomes(cells, patients, random), patients)


@worksheet_function(GROUP, column(12.0, 11.5, 12.4), column(3.0, 2.8, 3.3), 4.0, 2.0, 0.6, 1.0)
def predictive_normal_draws(
    mean_benefit: Annotated[Range, kinds.Kind(f"Mean of the benefit. {_EACH}")],
    mean_harm: Annotated[Range, kinds.Kind(f"Mean of the harm. {_EACH}")],
    sd_benefit: Annotated[Range, kinds.Kind(f"SD of the benefit between patients. {_EACH}")],
    sd_harm: Annotated[Range, kinds.Kind(f"SD of the harm between patients. {_EACH}")],
    correlation: Annotated[Range, kinds.Kind(f"Correlation of the two within a patient. {_EACH}")],
    seed: kinds.Seed,
    patients: Patients = 1,
) -> Table:
    """Simulated normal outcomes of one future patient in each draw, or the means of a group."""
    parameters, _ = per_draw(
        *((mean, -np.inf, np.inf) for mean in (mean_benefit, mean_harm)),
        *((sd, 0, np.inf) for sd in (sd_benefit, sd_harm)),
        (correlation, -1, 1),
    )
    return _outcome_table(prediction.normal_outcomes(parameters, patients, seed), patients)


def _cell_table(heading: str, values: Floats) -> Table:
    return Table(("Cell", heading), list(zip(CELL_LABELS, values.tolist(), strict=True)))


def _outcome_table(outcomes: tuple[Floats, Floats], patients: int) -> Table:
    who = "one patient" if patients == 1 else f"mean of {patients:,} patients"
    return Table((f"Benefit ({who})", f"Harm ({who})"), np.column_stack(outcomes))


@worksheet_function(GROUP, [[16.0, 4.8], [4.8, 4.0]], 1.0, 2.0)
def matrix_utility_var(
    covariance: Annotated[
        Range, kinds.Kind("The covariance matrix of all outcomes, benefits first.")
    ],
    weights: kinds.OutcomeWeights,
) -> float:
    """Variance of net utility from the covariance matrix of several benefits and harms."""
    (covariance,) = align([covariance])
    size = len(weights.w_benefit) + len(weights.w_harm)
    if (len(covariance), covariance.width) != (size, size):
        raise InputError(
            f"covariance has {len(covariance)} rows and {covariance.width} columns, but there are "
            f"{size} weights. Select a square with a row and a column for each weight."
        )
    matrix = covariance.numbers().T
    check_covariance(matrix)
    return utility_variance(matrix, weights.w_benefit, weights.w_harm)


@worksheet_function(GROUP, RESPONSE, EVENT, "10*B - 4*H - 3*B*H")
def formula_utility(benefit: kinds.Benefit, harm: kinds.Harm, formula: Formula) -> Column:
    """Any utility, row by row, from a formula in B and H.

    A formula has a limit of 2,000 characters. On a million rows it may have about 500 divisions,
    powers, comparisons and functions.
    """
    arm, (benefit, harm) = _rows(benefit, harm)
    rows = own_rows(len(arm.benefit))
    utilities = Sample(
        *evaluate(formula, arm.benefit.T, arm.harm.T, rows, arm.row_numbers), None, None
    )
    header = "Utility" if benefit.skipped else None
    return Column(utilities.without_rounding, header, single=benefit.single and harm.single)


@worksheet_function(GROUP, RESPONSE, EVENT, "10*B - 4*H - 3*B*H", 5.0)
def formula_utility_compare(
    benefit: kinds.Benefit,
    harm: kinds.Harm,
    formula: Formula,
    reported: kinds.Reported,
    probabilities: kinds.Probabilities = None,
) -> Table:
    """Joint and independent results for any utility formula. Here the mean can differ too.

    Plug-in is the formula at the means. Over parameter draws, a nonlinear formula is a utility of
    the parameters, not a patient's expected utility. From 1,000 draws, it may have about 500
    divisions, powers, comparisons and functions.
    """
    arm, (rows, *_) = _rows(benefit, harm, probabilities)
    if probabilities is None:
        refuse_unless_draws(rows, list(arm.outcomes))
    study = Study.of_arms(Basis.DRAWS if probabilities is None else Basis.PROBABILITIES, [arm])
    settings = Settings(formula=formula, **vars(reported))
    (result,) = analyse(study, settings).arms
    model = result.model
    assert result.joint and isinstance(model, FormulaModel)
    results = tables.summary_rows([result.joint, result.independent])
    results.append(("Plug-in", model.plug_in, model.plug_in))
    # The three terms add up to the variance of a linear utility only.
    results += tables.moment_rows([model.moments, model.moments.independent])[3:]
    if not model.pairs.exact:
        error = f"about {result.independent.sd / math.sqrt(len(model.pairs)):.2g} to the mean"
        results.append(("Pairs", "", f"{subset_note(model.pairs)}, and {error}."))
    target = "Over parameter draws: a utility of the parameters, not a patient's expected utility"
    stated: dict[str, Entry] = {"Threshold": reported.threshold, "Level": reported.level}
    return tables.comparison(
        results, tables.size_setting(model.outcomes) | stated | {"Target": target}
    )


def _rows(*given: Range | None) -> tuple[Arm, list[Range]]:
    """Decode the benefit, the harm and any probabilities. Also return them as they were aligned."""
    benefit, harm, *rest = aligned = align([x.as_column() for x in given if x is not None])
    limit_outcomes(benefit, harm)
    shares, count = state_probabilities(rest[0]) if rest else (None, None)
    arm = Arm(ONLY_ARM, benefit.numbers().T, harm.numbers().T, shares, count)
    return replace(arm, row_numbers=counted_from(benefit.first_row)), aligned
