import json

import numpy as np
import pytest
from support.reference import agrees, data_set

from jointutility.cli import main

DRAWS = "b,h\n0.6,0.1\n0.7,0.2\n0.5,0.05\n0.8,0.25\n"
ARMS = "b_A,b_B,h_A,h_B\n1,0,0,0\n1,0,0,0\n1,0,0,0\n1,8,0,0\n"
WEIGHTS = "--w-benefit", "10", "--w-harm", "4"
ONE = "--benefit", "b", "--harm", "h", *WEIGHTS
EACH = "--benefit", "b_{arm}", "--harm", "h_{arm}", "--rows", "draws", *WEIGHTS


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "draws.csv").write_text(DRAWS)
    (tmp_path / "arms.csv").write_text(ARMS)

    def run(*arguments, status=0):
        found, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert found == status, printed.err
        return (
            json.loads(printed.out)
            if "--json" in arguments and not status
            else printed.out + printed.err
        )

    return run


def assert_subset(found, expected):
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_subset(found[key], value)
        else:
            assert found[key] == agrees(value), key


def test_three_arms_agree_with_r(run, shared):
    _, r = data_set(shared, "savi_brennan")
    columns = (
        "--benefit",
        "effect_{arm}",
        "--harm",
        "cost_{arm}",
        "--w-benefit",
        r["k0"],
        "--w-harm",
        1,
    )
    output = run(
        "compare",
        shared / "data/savi_brennan/draws.csv",
        *columns,
        "--target",
        "expected",
        "--json",
    )
    for kind, key in ("arms", "moments_per_arm"), ("increments", "moments_incremental"):
        assert [entry["name"] for entry in output[kind]] == list(r[key]["value"])
        for entry, e in zip(output[kind], r[key]["value"].values(), strict=True):
            lower, upper = (e["quantiles_U_type7"][p] for p in ("0.025", "0.975"))
            joint = {
                "mean": e["mean_U"],
                "variance": e["var_U_divisor_n"],
                "lower": lower,
                "upper": upper,
            }
            assert_subset(entry["joint"], joint | {"probability": e["p_U_gt_0"]})
            assert entry["independent"]["variance"] == agrees(e["var_U_independent"] * 0.9999)
    at = r["k"].index(r["k0"])
    assert output["evpi"]["joint"] == agrees(r["bcea_evpi"]["value"][at])
    p_best = {arm["name"]: arm["p_best"]["joint"] for arm in output["decision"]}
    assert p_best == agrees({arm: curve[at] for arm, curve in r["bcea_p_best"]["value"].items()})


def test_chain_ids_reach_the_diagnostics(run, shared):
    _, r = data_set(shared, "posterior_eight_schools")
    path = shared / "data/posterior_eight_schools/draws.csv"
    output = run("compare", path, "--benefit", "mu", "--harm", "tau", *WEIGHTS, "--json")
    assert output["arms"][0]["diagnostics"]["Harm"]["R-hat"] == agrees(
        r["posterior_1_7_0"]["value"]["tau"]["rhat"]
    )
    assert any("R-hat" in warning for warning in output["warnings"])


def test_the_text_has_both_variances_and_says_what_it_read(run):
    text = run("compare", "draws.csv", *ONE)
    assert ["Variance", "0.650", "1.350", "-0.700"] in [line.split() for line in text.splitlines()]
    assert "Read draws.csv" in text


def test_evpi_needs_parameter_draws(run):
    unstated = run("compare", "arms.csv", *EACH)
    assert "not stated" in unstated
    assert "although the probability that A is better is 75%" in unstated
    assert "EVPI" not in unstated + run("compare", "arms.csv", *EACH, "--target", "patient")
    expected = "compare", "arms.csv", *EACH, "--target", "expected"
    assert "EVPI" not in run(*expected)  # nobody asked what research would be worth
    assert run(*expected, "--json")["evpi"]["joint"] == 7.5


def test_the_verdict_is_about_increments_over_the_comparator(run):
    output = run("compare", "arms.csv", *EACH, "--comparator", "b", "--threshold", "0", "--json")
    (increment,) = output["increments"]
    assert (increment["name"], increment["comparator"], increment["joint"]["mean"]) == (
        "A",
        "B",
        -10,
    )
    assert output["verdict"].startswith("B has the higher expected net utility")
    assert not any("verdict" in arm for arm in output["arms"])


def test_one_sentence_covers_several_increments(run, tmp_path):
    shared, own = np.random.default_rng(0).normal(size=(2, 5000))
    columns = [
        0 * own,
        0 * own,
        0.7 + 0.4 * shared,
        shared + 0.1 * own,
        0.01 * shared - 1,
        0.01 * shared,
    ]
    np.savetxt(
        tmp_path / "three.csv",
        np.transpose(columns),
        delimiter=",",
        header="b_A,h_A,b_B,h_B,b_C,h_C",
        comments="",
    )
    verdict = run("compare", "three.csv", *EACH, "--json")["verdict"]
    assert verdict.startswith("B is best (")
    assert "Ignoring dependence changes the conclusion for B against A." in verdict


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("compare", "absent.csv", *ONE), "absent.csv"),
        (("compare", "draws.csv", *ONE[:-2]), "--w-harm"),
        (("compare", "draws.csv", *ONE, "--harm", "b"), "one weight for each"),
        (("compare", "draws.csv", *ONE[:-1], "-4"), "0 or more"),
        (("compare", "draws.csv", *ONE[:-1], "nan"), "--w-harm"),
        (("compare", "draws.csv", *ONE[:-1], "20,000"), "decimals or thousands"),
        (("compare", "draws.csv", *ONE[:-1], "1e300"), "too large"),
        (("compare", "draws.csv", *ONE, "--level", "95"), "below 1"),
        (("compare", "arms.csv", *EACH, "--comparator", "C"), '"A" and "B"'),
        (("report", "draws.csv", *ONE, "--out", "r.xlsx"), "--target"),
        (("report", "draws.csv", *ONE, "--target", "group", "--out", "r.pdf"), ".docx"),
        (("report", "draws.csv", *ONE, "--target", "group", "--out", "no/r.xlsx"), "folder"),
        (("template", "other"), "paired-draws"),
        (("frobnicate",), "compare"),
    ],
)
def test_bad_input_gets_one_message(run, arguments, words):
    message = run(*arguments, status=2)
    assert words in message
    assert message.count("\n") == 1


def test_a_report_is_not_overwritten_unasked(run):
    arguments = "report", "draws.csv", *ONE, "--target", "expected", "--out", "r.xlsx"
    assert "Wrote r.xlsx" in run(*arguments)
    assert "--force" in run(*arguments, status=2)
    assert "Wrote r.xlsx" in run(*arguments, "--force")


def test_a_header_cannot_send_commands_to_the_terminal(run, tmp_path):
    (tmp_path / "arms.csv").write_text(ARMS.replace("_B", "_\x1b[2JB"))
    assert "\x1b" not in run("compare", "arms.csv", *EACH) + run("columns", "arms.csv")


def test_measured_patients_have_sampling_error(run, tmp_path):
    rows = np.random.default_rng(0).normal(size=(80, 2))
    lines = (f"{'AB'[at % 2]},{b},{h}" for at, (b, h) in enumerate(rows))
    (tmp_path / "trial.csv").write_text("\n".join(["arm,b,h", *lines]))
    options = "--by", "arm", "--rows", "patients", "--arms", "A", "--threshold", "-1e0"
    text = run("compare", "trial.csv", *ONE, *options)
    assert "A (40 patients)" in text
    assert "Monte Carlo" not in text


def test_importance_weights_count_for_what_they_are_worth(run, tmp_path):
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    rows[:2, 2] = 40
    np.savetxt(tmp_path / "w.csv", rows, delimiter=",", header="b,h,.log_weight", comments="")
    verdict = run("compare", "w.csv", *ONE, "--json")["arms"][0]["verdict"]
    assert "worth only 2 draws" in verdict
    assert "could be chance" in verdict


def test_willingness_to_pay_stands_for_both_weights(run):
    columns = EACH[:6]
    priced = run("compare", "arms.csv", *columns, "--wtp", 20000, "--json")
    weighted = run("compare", "arms.csv", *columns, "--w-benefit", 20000, "--w-harm", 1, "--json")
    assert priced["increments"][0]["joint"] == weighted["increments"][0]["joint"]
    text = run("compare", "arms.csv", *columns, "--wtp", 20000)
    assert "net monetary benefit" in text
    assert "utility" not in text.replace("Target: not stated", "")
    assert "--wtp" in run("compare", "arms.csv", *columns, "--wtp", 20000, *WEIGHTS, status=2)


def test_a_threshold_meant_as_willingness_to_pay_cannot_be_missed(run):
    slip = "compare", "arms.csv", *EACH[:6], "--threshold", 30000
    assert "not the willingness to pay" in run(*slip, "--wtp", 20000, status=2)
    output = run(*slip, "--w-benefit", 20000, "--w-harm", 1, "--json")
    assert "not the willingness to pay" in output["warnings"][0]
    assert "30,000" in output["verdict"]


def test_chains_stuck_at_two_constants_are_called_stuck(run, tmp_path):
    lines = (f"{chain},{chain + 0.5},{chain / 4}" for chain in (1, 2) for _ in range(600))
    (tmp_path / "stuck.csv").write_text("\n".join(["chain,b,h", *lines]))
    warnings = " ".join(run("compare", "stuck.csv", *ONE, "--json")["warnings"])
    assert "stuck" in warnings
    assert "1.000" not in warnings
