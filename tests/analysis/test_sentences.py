import json

import numpy as np
import pytest
from support.reference import agrees
from support.samples import normal_draws
from support.studies import study_of

import jointutility as ju
from jointutility.analysis import sentences
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Population, Settings
from jointutility.content.comparisons import side_by_side
from jointutility.content.outline import as_data, exhibits

EVEN = Settings((1,), (1,))


def test_a_large_gap_that_few_draws_cannot_confirm_is_not_called_small():
    analysis = analyse(study_of(["All"], [16, 17, 15, 18], [1, 2, 0.5, 2.5]), EVEN)
    assert analysis.status == "too close to call"
    assert analysis.dependence_sentence == (
        "Ignoring dependence would overstate the SD 3.9-fold. That could be chance, and only more "
        "draws would tell."
    )


def test_arms_named_by_numbers_do_not_read_as_results():
    benefit, harm = np.random.default_rng(0).normal(size=(2, 200, 3))
    benefit += [0, 0, 9]
    three = analyse(study_of(["0", "2.5", "5"], benefit, harm), EVEN)
    assert three.headline.startswith("Arm 5 is best (100% probable).")
    two = analyse(study_of(["2.5", "5"], benefit[:, 1:], harm[:, 1:]), EVEN)
    assert two.headline.startswith("Arm 5 is very probably better than Arm 2.5")


def test_best_on_average_comes_before_best_most_often():
    analysis = analyse(study_of("AB", [[1, 0]] * 3 + [[1, 8]], np.zeros((4, 2))), EVEN)
    assert analysis.decision_sentence == (
        "B has the higher expected net utility, although the probability that A is better is 75%."
    )


def test_a_threshold_leaves_the_verdicts_evpi_that_of_the_choice():
    benefit, harm = normal_draws(np.random.default_rng(1), 5000, 0.8, 0.5)
    nothing = np.zeros(5000)
    study = study_of("AB", np.column_stack([nothing, benefit]), np.column_stack([nothing, harm]))
    analysis = analyse(study, Settings((1,), (1,), threshold=0.4, target="expected"))
    evpi = analysis.choice.evpi
    assert analysis.increments[0].verdict.misstated_evpi.ratio == agrees(
        evpi.independent / evpi.joint
    )


def several(*increments, **settings):
    """Each increment is a benefit and a harm, over an arm A that has none of either."""
    benefit, harm = (
        np.column_stack([0 * side[0], *side]) for side in zip(*increments, strict=True)
    )
    study = study_of("ABCD"[: len(increments) + 1], benefit, harm)
    return analyse(study, Settings(**{"w_benefit": (1,), "w_harm": (1,)} | settings))


def test_a_rare_costly_event_is_said_to_rest_on_few_draws():
    qalys, costs = np.random.default_rng(2).normal([[2000], [500]], 1000, (2, 1000))
    qalys[:10] -= 16_000
    costs[:10] += 15_000
    (result,) = analyse(study_of(["All"], qalys, costs), EVEN).arms
    understated = 1 - ((qalys.var() + costs.var()) / (qalys - costs).var()) ** 0.5
    assert f"understate the SD by {understated:.0%}" in sentences.paragraph(result)
    assert "rests on a few extreme draws" in sentences.paragraph(result)
    (plain,) = analyse(study_of(["All"], qalys[10:].repeat(2), costs[10:].repeat(2)), EVEN).arms
    assert "extreme" not in sentences.paragraph(plain)


def test_several_arms_have_the_definite_before_the_doubtful_and_the_decisions_own_evpi():
    rng = np.random.default_rng(3)
    increments = normal_draws(rng, 2000, 0.6, 1.47), normal_draws(rng, 2000, 0.8, 0.9)
    analysis = several(*increments, target="expected", population=Population(100, 1))
    (b_benefit, b_harm), (c_benefit, c_harm) = increments
    joint = np.array([0 * b_harm, b_benefit - b_harm, c_benefit - c_harm])
    crossed = [np.subtract.outer(benefit, harm) for benefit, harm in increments]
    knowing = np.maximum(0, np.maximum(*crossed)).mean(), joint.max(axis=0).mean()
    ratio = (knowing[0] - joint[1].mean()) / (knowing[1] - joint[1].mean())
    assert analysis.status == "too close to call"
    assert analysis.headline == (
        f"B is best ({np.mean(joint.argmax(axis=0) == 1):.0%} probable). Ignoring dependence would "
        f"overstate the EVPI {ratio:.2g}-fold. Only more draws would tell if it changes the "
        "conclusion for B against A."
    )
    said = json.dumps(as_data(analysis), default=str).replace('"status": "too close', "")
    assert "too close" not in said.lower()


def test_a_gap_that_could_be_chance_does_not_hide_a_finding_in_another_arm():
    rng = np.random.default_rng(4)
    benefit, noise = rng.normal(size=(2, 60))
    weak = benefit - 9, noise + (0.22 - np.polyfit(benefit, noise, 1)[0]) * benefit
    analysis = several(normal_draws(rng, 60, 0.9, 9), weak)
    assert analysis.increments[1].verdict.status == "too close to call"
    assert analysis.status == "changes the uncertainty"
    assert analysis.dependence_sentence.endswith("changes the uncertainty for B against A.")


def test_the_best_arm_is_named_at_each_price():
    noise = np.random.default_rng(5).normal(size=(4, 200))
    cheap = 0.1 + noise[0] / 1e4, 1000 + noise[1]
    dear = 0.2 + noise[2] / 1e4, 3500 + noise[3]
    prices = 20_000, 22_000, 30_000
    analysis = several(cheap, dear, w_benefit=prices[:1], wtp=prices, units="£")
    assert analysis.headline.startswith(
        "At £20,000 a QALY, B is best (100% probable). At £22,000, B is best (100% probable). At "
        "£30,000, C is best (100% probable). At £20,000 a QALY, dependence between"
    )


def test_the_figures_of_a_verdict_stand_in_a_table():
    rng = np.random.default_rng(6)
    benefit, harm = normal_draws(rng, 1000, 0.6, 0.5)
    one = analyse(study_of(["All"], benefit, harm), Settings(wtp=(1,), target="expected"))
    label, joint, independent, _ = side_by_side(one, one.arms[0], "overview").rows[-1]
    assert (label, joint.value) == ("EVPI", agrees(np.maximum(harm - benefit, 0).mean()))
    assert f"the EVPI {independent.value / joint.value:.2g}-fold" in one.headline
    three = several((benefit + 1, harm), normal_draws(rng, 1000, 0.6, 2))
    assert "C minus B" in [row[0] for row in exhibits(three)["increments_table"].rows]


def trial_verdict(*arms, **options):
    block = [list(row) for row in zip(*arms, strict=True)]
    return dict(ju.trial_verdict_table(block, 10, 8, **options).rows)


def test_an_assumed_odds_ratio_is_not_stated_as_a_finding_among_several_arms():
    margins = {"Ctl": (60, 45, 22), "A": (150, 78, 38), "B": (60, 33, 10)}
    arms = [(name, *[None] * 4, *counts, None) for name, counts in margins.items()]
    assert trial_verdict(*arms, odds_ratio=5)["Dependence"] == (
        "Assuming an odds ratio of 5, ignoring dependence changes the conclusion for A against Ctl."
    )
    assert "ssuming" not in trial_verdict(*arms)["Headline"]


@pytest.mark.parametrize(("arms", "patients"), [(2, 20), (2, 200), (3, 50)])
def test_a_trial_of_independent_outcomes_seldom_has_a_finding_without_a_caution(arms, patients):
    rng, cells = np.random.default_rng(7), np.outer([0.5, 0.5], [0.3, 0.7]).ravel()
    findings = unqualified = 0
    for _ in range(100):
        counts = rng.multinomial(patients, cells, arms).tolist()
        found = trial_verdict(*((f"Dose {at}", *own) for at, own in enumerate(counts)))
        if found["Status"].startswith("changes"):
            findings += 1
            unqualified += "association behind that could be chance" not in found["Dependence"]
    assert unqualified <= 3 < findings


def test_a_clear_association_in_a_trial_has_no_caution():
    found = trial_verdict(("Old", 40, 10, 10, 40), ("New", 42, 12, 8, 38))
    assert found["Status"] == "changes the uncertainty"
    assert "chance" not in found["Headline"]


def test_a_cell_gives_no_figure_for_an_evpi_that_stands_in_no_table():
    said = trial_verdict(("C", 10, 30, 5, 55), ("N", 22, 46, 3, 29))["Dependence"]
    assert said.startswith("Ignoring dependence changes the uncertainty") and "EVPI" not in said
    sample = normal_draws(np.random.default_rng(8), 100_000, 0.12, 1.7)
    found = dict(ju.joint_utility_verdict_table(*sample, 1, 1, target="expected").rows)
    assert found["Dependence"].endswith("overstate the EVPI.")


def test_a_gap_in_the_evpi_that_is_within_its_error_needs_more_data():
    rng = np.random.default_rng(10)
    benefit, noise = rng.normal(size=(2, 1000))
    harm = noise + (0.11 - np.polyfit(benefit, noise, 1)[0]) * benefit
    losses = np.maximum(harm - benefit - 1, 0)
    apart = np.maximum(np.subtract.outer(harm, benefit) - 1, 0).mean()
    assert 0.1 * losses.mean() < apart - losses.mean() < 1.96 * losses.std() / 1000**0.5
    analysis = several((benefit + 1, harm), target="expected", population=Population(100, 1))
    assert analysis.status == "too close to call"
    assert f"EVPI by {apart / losses.mean() - 1:.0%}. That could be chance" in analysis.headline
    assert "Seeing no dependence" not in sentences.paragraph(analysis.increments[0])


def test_noise_in_the_evpi_of_independent_draws_does_not_ask_for_more_data():
    rng = np.random.default_rng(10)
    runs = (several(normal_draws(rng, 1000, 0, 3.5), target="expected") for _ in range(100))
    assert sum(run.status == "too close to call" for run in runs) <= 5


@pytest.mark.parametrize(("events", "is_said"), [(8, True), (100, False)])
def test_the_caution_on_extreme_draws_goes_by_their_number_in_a_long_run(events, is_said):
    qalys, costs = np.random.default_rng(2).normal([[2000], [1000]], 1000, (2, 5000))
    qalys[:events] -= 16_000
    costs[:events] += 15_000
    (result,) = analyse(study_of(["All"], qalys, costs), EVEN).arms
    assert result.verdict.misstated_sd
    assert ("a few extreme draws" in sentences.paragraph(result)) == is_said


def test_a_factor_that_rounds_to_100_is_written_in_full():
    # The SD is 0.01418 joint, and √(1 + 0.98582²) = 1.4042 or 99.03 times that if independent.
    for share, factor in (0.98582, "99-fold"), (0.98592, "100-fold"):
        benefit = np.tile([9.0, 11.0], 200)
        analysis = analyse(study_of(["All"], benefit, share * benefit - 5), EVEN)
        assert f"overstate the SD {factor}" in analysis.dependence_sentence


def test_a_choice_between_two_arms_that_turns_on_the_price_says_so():
    noise = np.random.default_rng(5).normal(size=(2, 200))
    increment = 0.1 + noise[0] / 1e4, 1000 + noise[1]
    turns = several(increment, w_benefit=(), wtp=(20_000, 5_000), units="£")
    assert turns.headline.startswith(
        "At £20,000 a QALY, B is best (100% probable). At £5,000, A is best (100% "
        "probable). At £20,000 a QALY, dependence between"
    )
    holds = several(increment, w_benefit=(), wtp=(20_000, 30_000), units="£")
    assert "At £30,000, B is best (100% probable)" in holds.headline
