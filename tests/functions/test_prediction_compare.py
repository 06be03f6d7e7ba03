"""How PREDICTION_COMPARE reads its cells. documents/test_prediction_template.py has its figures."""

import pytest

from jointutility import InputError, prediction_compare

BENEFIT, HARM = ["Response", 0.6, 0.7, 0.5, 0.8], ["Event", 0.1, 0.2, 0.05, 0.25]
COMPARATOR = {
    "benefit_comparator": ["Response", 0.4, 0.5, 0.4, 0.6],
    "harm_comparator": ["Event", 0.1, 0.1, 0.05, 0.2],
}


def compare(**changes):
    usual = {"benefit": BENEFIT, "harm": HARM, "w_benefit": 10, "w_harm": 4, "patients": 50}
    return prediction_compare(**usual | {"association": 0, "measure": "correlation"} | changes)


def test_it_gives_the_methods_worked_examples():
    variances = compare()["Expected utility: Variance"]
    assert list(variances.values()) == pytest.approx([0.65, 0.65, 1.35])
    known = compare(benefit=[0.6] * 2, harm=[0.2] * 2, association=0.08, measure="p_both")
    assert list(known["Patient: Variance"].values()) == pytest.approx([29.76, 26.56, 26.56])
    assert known["Group: Variance", "Joint"] == pytest.approx(29.76 / 50)
    normal = {"benefit": [12] * 2, "harm": [3] * 2, "sd_benefit": 4, "sd_harm": 2}
    table = compare(**normal, w_benefit=1, w_harm=2, association=0.6)
    assert list(table["Patient: Variance"].values()) == pytest.approx([12.8, 32, 32])


def test_one_row_gives_each_arm_its_own_value():
    table = compare(**COMPARATOR, sd_benefit=[[1, 2]], sd_harm=[[3, 5]], association=[[0.5, 0]])
    within = table["Patient: Variance", "Joint"] - table["Expected utility: Variance", "Joint"]
    assert within == pytest.approx(100 * (1 + 4) + 16 * (9 + 25) - 2 * 40 * 0.5 * 1 * 3)


@pytest.mark.parametrize("both", [6, 6.00001, -1e20])
def test_any_utility_of_both_reaches_the_mean(both):
    table = compare(association=0.05, measure="p_both", utility_of_both=both)
    assert table["Patient: Mean", "Joint"] == pytest.approx(5.9 + 0.05 * (both - 6), rel=1e-12)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"association": None}, "association is blank.*never assumed"),
        ({"association": [None] * 5}, "association is blank.*never assumed"),
        ({"association": 1.5}, "association is 1.5"),
        ({"association": ["r", 0, 0, -2, 0]}, "association row 4 is -2"),
        ({"association": [0, 0, 0, 0]}, "same rows"),
        ({"association": 0.07, "measure": "p_both"}, "row 4 is not attainable"),
        ({"harm": ["Event", 0.1, 0.2, 5, 0.25]}, "row 4 is 5.*sd_harm"),
        ({"sd_harm": -1}, "sd_harm is -1"),
        ({"sd_harm": 1, "utility_of_both": 2}, "for yes/no outcomes"),
        ({"benefit": [1, 0, 1, 1], "harm": [0, 0, 1, 0]}, "as patients' outcomes are"),
        ({"benefit_comparator": COMPARATOR["benefit_comparator"]}, "or neither"),
        (COMPARATOR | {"association": ["r", 0, 0, 0, 0]}, "1 column, for 2 arms"),
    ],
)
def test_a_mistake_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        compare(**changes)
