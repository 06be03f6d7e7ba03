"""The reviewer's copy of formulas, predictions, adjustments, effects tables and submissions."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from scipy import stats
from support.reference import agrees
from support.reports import STUDIES, counted, study, written
from support.reviewed import HEADLINE, OVERALL_CHECK, STALE, assert_shows_only_what_holds
from support.workbooks import assert_stored_values_are_real

from jointutility import InputError
from jointutility.analysis.effects import OutcomeRow, study_of_effects
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.analysis.study import Arm, Basis, StatedEffect

RNG = np.random.default_rng(11)
PRODUCT = "10*B - 4*H - 3*B*H"
WEIGHTS = {"w_benefit": (3.0,), "w_harm": (2.0,)}


def parameter_draws(**within):
    """Two arms' probabilities. Each keyword gives the range of a column."""
    arms = []
    for name in "AB":
        columns = {setting: RNG.uniform(*ends, 80) for setting, ends in within.items()}
        arms.append(Arm(name, *RNG.uniform(0.35, 0.55, (2, 80, 1)), within=columns))
    return study(*arms)


def with_baseline(source):
    def of(arm, shift):
        baseline = RNG.normal(shift + arm.benefit[:, 0], 0.3)
        return replace(
            arm, covariates={"baseline": baseline, "age": RNG.normal(60, 9, len(baseline))}
        )

    return replace(source, arms=tuple(of(arm, at / 5) for at, arm in enumerate(source.arms)))


def effects(correlations=None, events=30, first_is_better=True):
    rows = [
        OutcomeRow(
            "Walking",
            first_is_better,
            2,
            {"Old": StatedEffect(1, 0.2), "New": StatedEffect(1.5, 0.3)},
        ),
        OutcomeRow(
            "Bleeding",
            False,
            9,
            {"Old": StatedEffect.counted(0, 200), "New": StatedEffect.counted(events, 300)},
            True,
        ),
        OutcomeRow("Pain", False, 1, {"Old": StatedEffect(4, 0.1), "New": StatedEffect(3.8, 0.1)}),
    ]
    source, settings = study_of_effects(rows, correlations, Settings())
    return source, {"w_benefit": settings.w_benefit, "w_harm": settings.w_harm}


CORRELATIONS = np.array([[1, 0.3, -0.5], [0.3, 1, 0.1], [-0.5, 0.1, 1]])
PATIENTS, PREDICT = STUDIES["measured patients"], {"predict": (1, 20)}
SEVERE = {"wtp": (20_000.0, 30_000.0), "qaly_weight": 1.2, "units": "£"}
FORMULA = {"formula": PRODUCT, "target": "expected"}
CASES = {
    "formula": (STUDIES["three arms"], FORMULA),
    "formula, one arm": (STUDIES["two of each"], FORMULA | {"formula": "B1*H2 - MAX(B2, H1)/9"}),
    "formula, weighted": (STUDIES["weighted"], FORMULA),
    "formula, unpaired": (STUDIES["unpaired"], FORMULA),
    "formula, measured trial": (PATIENTS, {"formula": PRODUCT}),
    "formula, counted trial": (STUDIES["counted trial"], {"formula": PRODUCT}),
    "formula, expected of counts": (STUDIES["counts"], FORMULA),
    "formula, strata": (STUDIES["measured in strata"], {"formula": PRODUCT}),
    "formula, predicted": (parameter_draws(), PREDICT | {"formula": PRODUCT, "odds_ratio": 3.0}),
    "both given": (parameter_draws(p_both=(0.12, 0.3)), PREDICT | WEIGHTS),
    "yes/no correlated": (parameter_draws(), PREDICT | WEIGHTS | {"correlation": 0.3}),
    "normal and yes/no": (
        parameter_draws(sd_benefit=(1, 2)),
        PREDICT | WEIGHTS | {"correlation": 0.4},
    ),
    "normal": (
        parameter_draws(),
        PREDICT | WEIGHTS | {"sd_benefit": 1, "sd_harm": 2, "correlation": -0.5},
    ),
    "predicted counts": (STUDIES["counted trial"], PREDICT | WEIGHTS),
    "adjusted": (with_baseline(PATIENTS), WEIGHTS),
    "adjusted yes/no": (with_baseline(STUDIES["yes/no patients"]), WEIGHTS),
    "adjusted in strata": (with_baseline(STUDIES["measured in strata"]), WEIGHTS),
    "adjusted and severe": (with_baseline(PATIENTS), {"wtp": (3.0,), "qaly_weight": 1.2}),
    "effects": effects(),
    "effects, correlated": effects(CORRELATIONS),
    "effects, all harms": effects(first_is_better=False),
    "severe": (STUDIES["priced"], SEVERE | {"target": "expected"}),
}


def case(name, source=None, **changes):
    own, settings = CASES[name]
    return analyse(source or own, Settings(**settings | changes))


def with_first_value(source, arm, value):
    benefit = source.arms[arm].benefit.copy()
    benefit[0, 0] = value
    arms = list(source.arms)
    arms[arm] = replace(arms[arm], benefit=benefit)
    return replace(source, arms=tuple(arms))


def live(report, pattern):
    """Return the figures whose paths match, of which there must be some, and none stale."""
    found = {path: x for path, x in report.figures().items() if re.search(pattern, path)}
    assert found
    assert [path for path, figure in found.items() if figure == STALE] == []
    return found


@pytest.mark.parametrize("name", CASES)
def test_stored_values_are_what_the_formulas_give(plain_calc, tmp_path, name):
    assert_stored_values_are_real(plain_calc, written(tmp_path, case(name)), tmp_path)


@pytest.mark.parametrize("with_draws", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_after_a_change_nothing_is_shown_that_a_new_report_would_not_show(review, name, with_draws):
    analysis = case(name, with_draws=with_draws)
    settings, report = analysis.settings, review(analysis)
    assert report.book.get(OVERALL_CHECK).startswith("OK")
    assert STALE not in report.figures().values()
    inputs = changes = {"threshold": 0.25, "level": 0.8}
    if settings.wtp:
        inputs = inputs | {"w_benefit": 2 * settings.wtp[0], "qaly_weight": 1.7}
        changes = changes | {"wtp": (2 * settings.wtp[0], *settings.wtp[1:]), "qaly_weight": 1.7}
    elif not settings.formula:
        inputs, changes = inputs | {"w_harm": 7}, changes | {"w_harm": (7, *settings.w_harm[1:])}
    report.change(**inputs)
    assert_shows_only_what_holds(report, case(name, with_draws=with_draws, **changes))
    if with_draws or not settings.formula:
        live(report, r"^(arms|increments)\[\d\]\.(joint\.(mean|sd)|plug_in)|^effects.*contribution")


@pytest.mark.parametrize(
    ("formula", "by_hand"),
    [
        ("-B^2 + 2^-H - -H", lambda b, h: b**2 + 2**-h + h),
        ("0 - B^2 - -(H^2)", lambda b, h: h**2 - b**2),
        ("2^B^2 - 2^(H^2)/(1 + B)/2", lambda b, h: (2**b) ** 2 - 2 ** (h**2) / (1 + b) / 2),
        ("=50%*b − (h − b)", lambda b, h: 1.5 * b - h),
        (
            "MAX(B > H, 0.5) + IF(H, B <> 0.3)",
            lambda b, h: np.maximum(b > h, 0.5) + (h > 0) * (b != 0.3),
        ),
        ("B + H > 0.3", lambda b, h: 1.0 * (np.round(10 * (b + h)) > 3)),
        (
            "IF(B > 0, MIN(LN(B), -1), -9) + SQRT(ABS(-H))*EXP(1E-1)",
            lambda b, h: np.clip(np.log(b + 1e-300), -9, -1) + h**0.5 * np.exp(0.1),
        ),
        ("7", lambda b, h: 7 + 0 * b),
    ],
)
def test_a_formula_means_in_each_draw_what_it_does_in_the_analysis(review, formula, by_hand):
    source = STUDIES["one arm"]
    book = review(analyse(source, Settings(formula=formula, target="expected"))).book
    benefit, harm = source.arms[0].outcomes[:, ::-1]
    book.set("Draws!B4", np.transpose([benefit, harm]).tolist())
    assert np.ravel(book.rows("Draws!D4:D63")) == pytest.approx(by_hand(benefit, harm), abs=1e-12)


def test_a_formulas_joint_results_and_plug_in_follow_a_draw(review):
    report = review(case("formula"))
    report.book.set("Draws!B4", 2_000.0)
    outcomes = np.array([x.outcomes for x in with_first_value(CASES["formula"][0], 0, 2_000).arms])
    utility, plug_in = (
        10 * b - 4 * h - 3 * b * h for b, h in (outcomes.swapaxes(0, 1), outcomes.mean(axis=2).T)
    )
    found, gain = report.figures(), utility[1] - utility[0]
    assert found["increments[0].joint.sd"] == agrees(gain.std())
    assert found["increments[0].joint.lower"] == agrees(np.quantile(gain, 0.025))
    assert found["increments[0].joint.probability"] == agrees(np.mean(gain > 1e-9))
    assert found["increments[0].plug_in"] == agrees(plug_in[1] - plug_in[0])
    are_best = utility > utility.max(axis=0) - 1e-9
    assert found["decision[0].p_best.joint"] == agrees(np.mean(are_best[0] / are_best.sum(axis=0)))
    assert found["increments[0].independent.mean"] == found["arms[0].independent.sd"] == STALE
    assert report.book.get(HEADLINE).startswith("A has the highest")


def test_a_formula_offers_no_weight_to_change(tmp_path):
    names = openpyxl.load_workbook(written(tmp_path, case("formula"))).defined_names
    assert "threshold" in names
    assert not {"w_benefit", "w_harm"} & set(names)


def test_a_formula_that_is_too_long_for_a_worksheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="too long for a worksheet"):
        written(tmp_path, case("formula", formula="+".join("BH" * 490)))


@pytest.mark.parametrize(
    ("name", "changes", "cell", "value"),
    [
        ("formula", {"formula": "LN(B) - H"}, "Draws!B4", -1),
        ("yes/no correlated", {}, "correlation", 0.99),
        ("both given", {}, "Draws!D4", 0.9),
        ("normal and yes/no", {}, "Draws!C4", 1.5),
        ("normal and yes/no", {}, "Draws!D4", -1),
        ("adjusted", {}, "Draws!B4", 9),
        ("adjusted", {}, "Draws!D4", 9),
        ("effects", {}, "Tables!B8", 201),
        ("effects, correlated", {}, "Tables!C20", 0.9),
    ],
)
def test_what_the_formulas_cannot_follow_leaves_no_number(review, name, changes, cell, value):
    report = review(case(name, **changes))
    assert isinstance(report.book.get(cell), float)
    report.book.set(cell, float(value))
    assert "no result holds" in report.book.get(OVERALL_CHECK)
    assert set(report.figures().values()) == {STALE}


def test_a_trial_under_a_formula_follows_a_patient_and_a_count(review):
    name = "formula, measured trial"
    report = review(case(name))
    report.book.set("Draws!B4", 5.0)
    arms = (arm.outcomes for arm in with_first_value(PATIENTS, 0, 5).arms[::-1])
    welch = stats.ttest_ind(*(10 * b - 4 * h - 3 * b * h for b, h in arms), equal_var=False)
    assert report.figures()["increments[0].joint.lower"] == agrees(welch.confidence_interval().low)

    name = "formula, counted trial"
    report = review(case(name))
    report.book.set("Tables!C7", 60.0)
    edited = study(counted("A", 60, 104, 24, 56), CASES[name][0].arms[1], basis=Basis.PATIENTS)
    live(report, r"^increments\[0\]\.(joint|plug_in)")
    assert_shows_only_what_holds(report, case(name, edited))


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("formula, predicted", {"odds_ratio": 0.0}),
        ("formula, predicted", {"odds_ratio": 1.0}),
        ("both given", {}),
        ("yes/no correlated", {"correlation": -0.2}),
        ("normal and yes/no", {"correlation": -0.2}),
        ("normal", {"sd_harm": 5.0}),
    ],
)
def test_a_predicted_mean_and_sd_follow_the_association_and_a_draw(review, name, inputs):
    report = review(case(name))
    report.book.set("Draws!B4", 0.4)
    report.change(**inputs)
    way = "joint" if "formula" in name else r"\w+"
    live(report, rf"predictions\[\d\]\.{way}\.(mean|sd|variance)|expected_utility\.joint")
    assert report.figures()["increments[0].predictions[0].joint.probability"] == STALE
    assert_shows_only_what_holds(
        report, case(name, with_first_value(CASES[name][0], 0, 0.4), **inputs)
    )


def test_an_adjusted_effect_follows_the_weights(review):
    found = review(case("adjusted")).change(w_benefit=5, w_harm=1)
    arms = CASES["adjusted"][0].arms
    covariates = [np.column_stack(list(arm.covariates.values())) for arm in arms]
    means, variance = [], 0
    for arm, own in zip(arms, covariates, strict=True):
        x = np.column_stack([np.ones(len(own)), own - np.vstack(covariates).mean(axis=0)])
        fit, (squares,), *_ = np.linalg.lstsq(x, (5 * arm.benefit - arm.harm)[:, 0])
        means.append(fit[0])
        variance += squares / (len(x) - 3) * np.linalg.inv(x.T @ x)[0, 0]
    assert found["increments[0].joint.mean"] == agrees(means[1] - means[0])
    assert found["increments[0].joint.variance"] == agrees(variance)
    plain = [(5 * arm.benefit - arm.harm).mean() for arm in arms]
    assert found["unadjusted[0].joint.mean"] == agrees(plain[1] - plain[0])


def test_an_effects_table_can_be_retyped(review):
    report = review(case("effects, correlated"))
    report.book.set("Tables!B14", 12.0)
    live(report, r"^increments\[0\]\.(joint|independent|bounds)")
    assert_shows_only_what_holds(report, case("effects, correlated", effects(CORRELATIONS, 12)[0]))
    assert report.figures()["increments[0].joint.mean"] == agrees(2 * 0.5 - 9 * 12 / 300 + 0.2)


@pytest.mark.parametrize("with_draws", [True, False])
def test_icers_and_net_health_benefit_follow_the_severity_weight(review, with_draws):
    found = review(case("severe", with_draws=with_draws)).change(qaly_weight=1.7, w_benefit=25_000)
    (old_qalys, old_cost), _, (qalys, cost), _ = (x.outcomes for x in STUDIES["priced"].arms)
    gain, extra = (qalys - old_qalys).mean(), (cost - old_cost).mean()
    assert found["pairwise_icers[1].icer"] == found["icers[2].icer"] == agrees(extra / gain / 1.7)
    assert found["pairwise_icers[1].unweighted_icer"] == agrees(extra / gain)
    assert found["pairwise_icers[0].icer"] == "Dominated"
    health = found["pairwise_icers[1].incremental_net_health_benefit"]
    assert health == agrees(1.7 * gain - extra / 25_000)
    health = found["by_wtp[0].decision[2].net_health_benefit"]
    assert health == agrees(np.mean(1.7 * qalys - cost / 25_000))
    limit = agrees(np.quantile(1.7 * qalys, 0.975)) if with_draws else STALE
    assert found["outcome_intervals[2].benefit.upper"] == limit


def test_the_curves_outlast_a_new_willingness_to_pay_but_not_a_new_severity_weight(review):
    report = review(case("severe"))

    def curves():
        return [
            row[0]
            for row in report.rows()
            if row[0].startswith(
                ("Acceptability curves", "The expected value of perfect information (EVPI)")
            )
        ]

    before = curves()
    report.change(w_benefit=50_000)
    assert len(before) >= 2
    assert curves() == [f"{x} The upright line stays where it was analysed." for x in before]
    report.change(qaly_weight=1)
    assert curves() == []


@pytest.mark.parametrize(
    "name", ["severe", "formula", "both given", "adjusted and severe", "effects, correlated"]
)
def test_joint_only_shows_nothing_independent_before_or_after_a_change(review, name):
    def mentions(**more):
        report = review(case(name, **more))
        before = report.rows()
        report.change(threshold=1)
        return [x for row in before + report.rows() for x in row if "dependen" in str(x).lower()]

    assert mentions(joint_only=True) == []
    assert mentions()
