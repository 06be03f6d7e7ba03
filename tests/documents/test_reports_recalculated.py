"""The reviewer's copy, changed and recalculated in Calc without the add-in."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from support import brute
from support.reference import agrees
from support.reports import COUNTS, ROWS, STUDIES, analysed, counted, study, written
from support.reviewed import HEADLINE, OVERALL_CHECK, STALE, assert_shows_only_what_holds
from support.trials import cell_patients, estimates_by_hand
from support.workbooks import assert_stored_values_are_real

from jointutility.analysis.settings import Population
from jointutility.analysis.study import Arm, Basis
from jointutility.content.blocks import Figure, Paragraph
from jointutility.content.outline import SECTIONS

CHANGES = (3, 1, 0), (2, 3, Fraction(1, 10)), (0, 1, Fraction(-3, 10)), (1, 0, 0)


def in_tenths(values):
    return [[Fraction(round(10 * value), 10) for value in row] for row in values]


def by_brute_force(name, w_benefit, w_harm, threshold):
    """Each measure of each arm, and of each increment of paired draws, by its path."""
    source = ROWS[name]
    sides = {f"arms[{at}]": (arm.benefit, arm.harm) for at, arm in enumerate(source.arms)}
    first, *others = source.arms
    for at, arm in enumerate(others if source.paired else []):
        sides[f"increments[{at}]"] = arm.benefit - first.benefit, arm.harm - first.harm

    def utility(benefit, harm):
        gain = np.dot(benefit, [w_benefit, 2][: len(benefit)])
        return gain - np.dot(harm, [w_harm, 2][: len(harm)])

    counts = {"weighted": COUNTS.tolist(), "yes/no patients": [1] * 40}.get(name)
    return {
        f"{path}.{side.lower()}.{measure.lower()}": float(value)
        for path, (benefit, harm) in sides.items()
        for side, measures in brute.comparison(
            in_tenths(benefit), in_tenths(harm), utility, threshold, Fraction(95, 100), counts
        ).items()
        for measure, value in measures.items()
    }


@pytest.mark.parametrize("name", ROWS)
def test_formulas_follow_the_weights(review, name):
    also_stored = {
        "two of each": ("independent.probability",),
        "weighted": ("joint.lower", "joint.upper"),
    }
    stored = ("independent.lower", "independent.upper", *also_stored.get(name, ()))
    report = review(analysed(name))
    for w_benefit, w_harm, threshold in CHANGES:
        found = report.change(w_benefit=w_benefit, w_harm=w_harm, threshold=threshold)
        changed = (w_benefit, w_harm, threshold) != CHANGES[0]
        assert (STALE in report.book.get(HEADLINE)) == changed
        assert report.book.get(OVERALL_CHECK).startswith(STALE if changed else "OK")
        for path, value in by_brute_force(name, w_benefit, w_harm, threshold).items():
            is_left_out = len(ROWS[name].arms) > 1 and path.startswith("arms") and "prob" in path
            if path in found or not (is_left_out or path.endswith("variance")):
                is_stale = changed and path.endswith(stored)
                assert found[path] == (STALE if is_stale else agrees(value, abs=1e-9)), path


def test_the_choice_among_arms_follows_the_weights(review):
    arms = ROWS["three arms"].arms
    benefits = in_tenths(np.hstack([arm.benefit for arm in arms]))
    harms = in_tenths(np.hstack([arm.harm for arm in arms]))
    report = review(analysed("three arms", population=Population(1, 1)))  # which asks for the EVPI
    for w_benefit, w_harm in (2, 3), (0, 1), (1, 0), (0, 0):
        found = report.change(w_benefit=w_benefit, w_harm=w_harm)
        p_best, losses = brute.decision(benefits, harms, w_benefit, w_harm, independent=False)
        for at in range(3):
            assert found[f"decision[{at}].p_best.joint"] == agrees(float(p_best[at]))
            loss = found[f"decision[{at}].expected_loss.joint"]
            assert loss == agrees(float(losses[at]), abs=1e-9)
            assert found[f"decision[{at}].p_best.independent"] == STALE
        assert found["evpi.joint"] == agrees(float(min(losses)), abs=1e-9)
        best = [arm.name for arm, loss in zip(arms, losses, strict=True) if loss == min(losses)]
        verb = "has" if len(best) == 1 else "share"
        assert report.book.get(HEADLINE).startswith(f"{' and '.join(best)} {verb} the highest")


@pytest.mark.parametrize(
    ("comparator", "names"),
    [(None, ("The new treatment", "The comparator")), ("Usual care", ("New", "Usual care"))],
)
def test_the_first_sentence_follows_one_arm_of_increments(review, comparator, names):
    increments = study(replace(ROWS["one arm"].arms[0], name="New"))
    report = review(analysed(increments, are_increments=True, comparator=comparator))
    for w_harm, best in zip((0, 30), names, strict=True):
        report.change(w_harm=w_harm)
        assert report.book.get(HEADLINE).startswith(f"{best} has the highest")


def test_after_a_change_no_sentence_or_chart_passes_for_current(review):
    analysis = analysed("priced", threshold=30_000.0)
    report = review(analysis)
    report.change(w_benefit=50_000, threshold=0)
    blocks = [block for section in SECTIONS for block in section.blocks(analysis)]
    sentences = {block.text for block in blocks if isinstance(block, Paragraph)}
    shown = [row[0] for row in report.rows()]
    assert not sentences & set(shown)
    assert any(cell.startswith("(As analysed) Check:") for cell in shown)
    charts = sum(isinstance(block, Figure) for block in blocks)
    assert shown.count("Stale: the chart below is for the inputs as analysed.") == charts


def test_a_new_willingness_to_pay_leaves_the_economic_results_standing(review):
    arms = STUDIES["priced"].arms
    qalys, costs = (np.hstack([getattr(arm, side) for arm in arms]) for side in ("benefit", "harm"))
    report = review(analysed("priced"))
    before = report.shown()
    for wtp, best in (5_000, "A"), (25_000, "C"), (60_000, "D"):
        found, net = report.change(w_benefit=wtp), wtp * qalys - costs
        evpi = net.max(axis=1).mean() - net.mean(axis=0).max()
        assert found["by_wtp[0].evpi.joint"] == agrees(evpi, abs=1e-6)
        patients = sum(500 / 1.035**year for year in range(10))
        assert found["by_wtp[0].population_evpi.joint"] == agrees(evpi * patients, abs=1e-3)
        assert found["by_wtp[0].decision[2].p_best.joint"] == agrees(np.mean(net.argmax(1) == 2))
        assert report.book.get(HEADLINE).startswith(f"{best} has the highest expected net monetary")
        now = report.shown()
        assert now["evpi_table"][1][0] == f"£{wtp:,}"
        assert now["evpi_table"][2] == before["evpi_table"][2]
        assert now["icers_table"] == before["icers_table"]
    steps = (costs[:, 3] - costs[:, 2]).mean(), (qalys[:, 3] - qalys[:, 2]).mean()
    assert found["icers[3].icer"] == agrees(steps[0] / steps[1])
    report.book.set("Draws!B4", 600.0)  # which changes the frontier
    found = report.figures()
    assert found["icers[0].benefit"] == agrees(np.append(qalys[1:, 0], 600).mean())
    assert found["icers[3].icer"] == report.shown()["icers_table"][1][-1] == STALE


@pytest.mark.parametrize(
    ("name", "with_draws"),
    [(name, True) for name in STUDIES]
    + [(name, False) for name in ("priced", "two harms", "measured patients", "counted trial")],
)
def test_after_a_change_nothing_is_shown_that_a_new_report_would_not_show(review, name, with_draws):
    analysis = analysed(name, with_draws=with_draws)
    settings, report = analysis.settings, review(analysis)
    if settings.wtp:
        inputs, weights = {"w_benefit": 45_000}, {"wtp": (45_000.0, 30_000.0)}
    else:
        inputs = {"w_benefit": 5, "w_harm": 7}
        weights = {
            "w_benefit": (5.0, *settings.w_benefit[1:]),
            "w_harm": (7.0, *settings.w_harm[1:]),
        }
    for rule in {}, {"threshold": -0.25, "level": 0.8}:
        found = report.change(**inputs, **rule)
        fresh = analysed(name, with_draws=with_draws, **weights, **rule)
        assert_shows_only_what_holds(report, fresh)
        moments = [path for path in found if path.endswith((".mean", ".sd", "_means[0]"))]
        always_live = [path for path in moments if not path.startswith("by_wtp[1]")]
        assert always_live
        assert [path for path in always_live if found[path] == STALE] == []


@pytest.mark.parametrize(
    "name", ["unpaired", "measured patients", "moments", "margins", "weighted"]
)
def test_any_kind_of_study_follows_a_new_willingness_to_pay(review, name):
    def at(wtp):
        return analysed(name, w_benefit=(), w_harm=(), wtp=(wtp,))

    report = review(at(3.0))
    found = report.change(w_benefit=0.5)
    assert_shows_only_what_holds(report, at(0.5))
    assert found["arms[0].joint.mean"] != STALE


@pytest.mark.parametrize("name", STUDIES)
def test_stored_values_are_what_the_formulas_give(plain_calc, tmp_path, name):
    assert_stored_values_are_real(plain_calc, written(tmp_path, analysed(name)), tmp_path)


def test_the_counts_of_a_trial_can_be_changed(review):
    report = review(analysed("counted trial"))
    rows = report.book.rows("Tables!C1:C30")
    report.book.set(f"Tables!C{rows.index([0.0]) + 1}", 35.0)
    arms = counted("A", 16, 104, 24, 56), counted("B", 40, 90, 35, 70)
    fresh = analysed(study(*arms, basis=Basis.PATIENTS), target="expected")
    assert_shows_only_what_holds(report, fresh)

    rows = [np.hstack(cell_patients(cells)) for cells in ([40, 90, 35, 70], [16, 104, 24, 56])]
    mean, error, freedom = estimates_by_hand(rows, np.array([3, -1]), 1)
    found = report.figures()
    assert found["increments[0].joint.sd"] == agrees(error)
    assert found["increments[0].joint.lower"] == agrees(stats.t.ppf(0.025, freedom, mean, error))
    report.book.set("Tables!C7", [[1.0], [0.0], [0.0], [0.0]])
    assert set(report.figures().values()) == {STALE}


TRIALS = [name for name, x in STUDIES.items() if len(x.arm_names) > 1 and x.basis.is_observed]


@pytest.mark.parametrize("with_draws", [True, False])
@pytest.mark.parametrize("name", TRIALS)
def test_a_treatment_effect_follows_the_weights_threshold_and_level(review, name, with_draws):
    analysis = analysed(name, with_draws=with_draws)
    report, settings = review(analysis), analysis.settings
    for w_benefit, w_harm, threshold, level in (
        (5, 7, -0.25, 0.8),
        (0, 1, 0, 0.999),
        (0, 0, -1, 0.5),
    ):
        rule = {"threshold": threshold, "level": level}
        found = report.change(w_benefit=w_benefit, w_harm=w_harm, **rule)
        weights = {"w_benefit": (w_benefit,), "w_harm": (w_harm, *settings.w_harm[1:])}
        fresh = analysed(name, with_draws=with_draws, **weights, **rule)
        for at, effect in enumerate(fresh.increments):
            for side in ("joint", "independent") if effect.has_joint else ("independent",):
                for measure in "mean", "sd", "lower", "upper", "probability":
                    expected = getattr(getattr(effect, side), measure)
                    assert found[f"increments[{at}].{side}.{measure}"] == agrees(expected, abs=1e-9)


def test_a_small_trial_has_welchs_fractional_degrees_of_freedom(review):
    rng = np.random.default_rng(3)
    old, new = rng.normal(size=(2, 3, 1)), rng.normal(1, 2, size=(2, 4, 1))
    report = review(analysed(study(Arm("A", *old), Arm("B", *new), basis=Basis.PATIENTS)))
    found = report.change(w_benefit=2, level=0.9)
    utilities = (2 * arm[0, :, 0] - arm[1, :, 0] for arm in (new, old))
    welch = stats.ttest_ind(*utilities, equal_var=False)
    assert welch.df % 1 > 0.2
    limits = found["increments[0].joint.lower"], found["increments[0].joint.upper"]
    assert limits == agrees(tuple(welch.confidence_interval(0.9)))
    assert found["increments[0].joint.probability"] == agrees(
        stats.t.cdf(welch.statistic, welch.df)
    )


def test_a_huge_trial_keeps_its_interval(review):
    arms = counted("A", 2e7, 3e7, 1e7, 4e7), counted("B", 2e7, 3e7 + 9e3, 1e7, 4e7)
    source = study(*arms, basis=Basis.PATIENTS)
    found = review(analysed(source)).change(w_harm=2)
    expected = analysed(source, w_harm=(2.0,)).increments[0].joint
    assert found["increments[0].joint.upper"] == pytest.approx(expected.upper, rel=1e-6)
    assert found["increments[0].joint.probability"] == pytest.approx(expected.probability, rel=1e-6)


def test_a_count_in_one_stratum_changes_every_stratums_share(review):
    source = STUDIES["yes/no in strata"]
    report, first = review(analysed(source)), source.arms[0]
    report.book.set("Tables!C7", report.book.get("Tables!C7") + 20)  # both, in its first stratum
    more = Arm(
        first.name,
        *(np.vstack([side, np.ones((20, 1))]) for side in (first.benefit, first.harm)),
        strata=np.append(first.strata, [first.strata[0]] * 20),
    )
    fresh = analysed(replace(source, arms=(more, source.arms[1])))
    assert_shows_only_what_holds(report, fresh)
    assert report.figures()["increments[0].joint.upper"] == agrees(fresh.increments[0].joint.upper)


def test_a_yes_no_outcome_that_is_edited_into_another_leaves_no_number_standing(review):
    report = review(analysed("measured in strata"))
    report.book.set("Draws!C4", 2.0)
    assert set(report.figures().values()) == {STALE}


def test_the_counts_of_one_table_can_be_changed(review):
    report = review(analysed("counts"))
    report.book.set("Tables!C7", [[1.0], [2.0], [3.0], [4.0]])
    found = report.figures()
    assert found["arms[0].joint.probability"] == agrees(0.3)
    assert found["arms[0].independent.probability"] == agrees(0.3)
    assert found["arms[0].joint.mean"] == agrees(0.5)
    assert not any("200 patients" in str(row[0]) for row in report.book.rows("Summary!A1:A80"))
    report.book.clear("Tables!C7")
    assert set(report.figures().values()) == {STALE}


def test_every_measure_of_a_normal_model_is_live(review):
    report = review(analysed("moments"))
    found = report.change(w_benefit=1, w_harm=2, correlation=0.6)
    for measure, expected in {
        "variance": (12.8, 32),
        "lower": (-1.0121803246126513, -5.087230594797422),
        "probability": (0.9532337436554534, 0.8555778168267576),
    }.items():
        pair = found[f"arms[0].joint.{measure}"], found[f"arms[0].independent.{measure}"]
        assert pair == agrees(expected)
    assert [path for path, x in found.items() if x == STALE and ".bounds." not in path] == []
    found = report.change(sd_benefit=0, sd_harm=0)
    assert (found["arms[0].joint.probability"], found["moments.sd_harm"]) == (1, 0)


def test_an_edited_draw_makes_the_independent_probability_stale(review):
    report = review(analysed("one arm"))
    before = report.figures()
    report.book.set("Draws!B10", report.book.get("Draws!B10") + 6)
    after = report.figures()
    assert after["arms[0].joint.mean"] == agrees(before["arms[0].joint.mean"] + 3 * 6 / 60)
    assert after["arms[0].independent.probability"] == STALE


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda book: book.set("Draws!B64", [[9.0, 1.0]] * 5), "added or removed"),
        (lambda book: book.clear("Draws!B34:C63"), "added or removed"),
        (lambda book: book.clear("w_harm"), "blank or not allowed"),
        (lambda book: book.set("w_benefit", -2.0), "blank or not allowed"),
        (lambda book: book.set("level", "high"), "blank or not allowed"),
    ],
    ids=["longer", "shorter", "blank", "negative", "text"],
)
def test_what_the_formulas_cannot_follow_leaves_no_number_standing(review, edit, words):
    book = review(analysed("one arm")).book
    edit(book)
    assert words in book.get(OVERALL_CHECK)
    cells = [cell for row in book.rows("Summary!A1:J80") for cell in row]
    assert all(type(cell) is str for cell in cells)


def test_weights_of_draws_that_no_longer_add_up_leave_no_number_standing(review):
    report = review(analysed("weighted"))
    report.book.set("Draws!B4", 0.5)
    assert set(report.figures().values()) == {STALE}


def test_without_the_draws_the_moments_stay_live(review):
    draws = np.random.default_rng(1).normal(5, 1, (4, 300, 1))
    source = study(Arm("A", *draws[:2]), Arm("B", *draws[2:]))
    found = review(analysed(source, with_draws=False)).change(w_benefit=7)
    benefit, harm = draws[2:] - draws[:2]
    assert found["increments[0].joint.variance"] == agrees((7 * benefit - harm).var())
    assert found["increments[0].joint.probability"] == STALE


def test_a_table_too_long_to_cross_with_itself_is_searched_as_draws_are(review):
    rng = np.random.default_rng(2)
    (benefit, harm), counts = rng.normal(size=(2, 300, 1)), rng.integers(1, 5, 300)
    shares = counts / counts.sum()
    arm = replace(counted("All", *counts), benefit=benefit, harm=harm)
    found = review(analysed(study(arm, basis=Basis.PATIENTS))).change(w_benefit=0.5, threshold=1)
    above = 0.5 * benefit - harm.T > 1
    assert found["arms[0].independent.probability"] == agrees(shares @ above @ shares)
