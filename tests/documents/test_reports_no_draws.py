"""A report written without its rows gives no draw, and no patient's values, in any part."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from support.reports import analysed, parts, study, written

from jointutility import InputError
from jointutility.analysis.study import Arm, Basis, Parameters
from jointutility.cli import main
from jointutility.content.blocks import Figure
from jointutility.content.outline import exhibits

FORMATS = ".xlsx", ".docx"
PRICED = {"w_benefit": (), "w_harm": (), "wtp": (3.0,)}


def numbers_in(path, analysis):
    """In cells, text and chart caches, and in the data and axes behind Word's pictures."""
    ours = ("worksheets/", "sharedStrings", "charts/", "drawings/", "word/document", "docProps/")
    text = b" ".join(part for name, part in parts(path).items() if any(x in name for x in ours))
    pieces = re.findall(rb'>([^<]+)|(?:min val|max val|descr)="([^"]*)', text)
    shown = b" ".join(content or attribute for content, attribute in pieces)
    found = re.findall(rb"(?<![\w$])-?\d[\d,]*\.?\d*(?:[eE][-+]?\d+)?", shown)
    numbers = [float(each.replace(b",", b"")) for each in found]
    return np.array(numbers + chart_numbers(analysis))


def chart_numbers(analysis):
    values = []
    for chart in (x.chart() for x in exhibits(analysis).values() if isinstance(x, Figure)):
        values += [chart.x.lowest, chart.x.highest, chart.y.lowest, chart.y.highest]
        values += [value for series in chart.series for value in (*series.x, *series.y)]
    return [value for value in values if isinstance(value, float)]


def leaked(folder, analysis, suffix, secrets):
    numbers = numbers_in(written(folder, analysis, suffix), analysis)
    numbers = numbers[np.abs(numbers) < 1e100]  # part of a checksum, such as 7e305
    return np.isin(secrets.round(9), numbers.round(9)).sum()


def patients(values, counts=None):
    table = () if counts is None else (counts / counts.sum(), counts.sum())
    arms = (Arm(f"Arm {at}", *each, *table) for at, each in enumerate(values))
    return study(*arms, basis=Basis.PATIENTS)


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_draw_or_parameter_is_left_in_a_sheet_plane_or_trace(tmp_path, suffix):
    values = np.random.default_rng(3).normal(5, 1, (5, 300, 1))
    chains = np.repeat([1, 2], 150)
    arms = Arm("A", *values[:2], chains=chains), Arm("B", *values[2:4], chains=chains)
    source = study(*arms, parameters=Parameters(("p",), values[4]))
    increments = values[2:4] - values[:2]
    utilities = 3 * values[:4:2] - values[1:4:2]
    secrets = np.concatenate([values, increments, utilities, np.diff(utilities, axis=0)])
    assert leaked(tmp_path, analysed(source, **PRICED), suffix, secrets) >= increments.size
    assert leaked(tmp_path, analysed(source, **PRICED, with_draws=False), suffix, secrets) == 0


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("counts", [None, np.arange(1.0, 42)], ids=["a row each", "counted"])
@pytest.mark.parametrize("arms", [1, 2])
def test_no_patient_is_shown_even_as_a_quantile(tmp_path, arms, counts, suffix):
    # With 41 patients, each limit of the interval is one patient's utility.
    values = np.random.default_rng(4).normal(5, 1, (arms, 2, 41, 1))
    source, secrets = patients(values, counts), np.append(values, 3 * values[:, 0] - values[:, 1])
    assert leaked(tmp_path, analysed(source), ".xlsx", secrets) == secrets.size
    assert leaked(tmp_path, analysed(source, with_draws=False), suffix, secrets) == 0


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("settings", [{}, {"target": "expected"}, PRICED], ids=str)
@pytest.mark.parametrize(
    ("arms", "basis"), [(1, Basis.PATIENTS), (2, Basis.PATIENTS), (1, Basis.DRAWS)]
)
def test_no_rounded_figure_or_axis_comes_near_the_highest_or_lowest_patient(
    tmp_path, arms, basis, settings, suffix
):
    values = np.random.default_rng(5).normal(0, 1e9, (arms, 2, 400, 1))
    values[-1, 1, :2, 0] = 70e9, -50e9  # far from every mean, SD and variance
    source = replace(patients(values), basis=basis)
    settings = settings | {"target": "patient"} if basis is Basis.DRAWS else settings

    def near_either(**more):
        analysis = analysed(source, **settings, **more)
        sizes = np.abs(numbers_in(written(tmp_path, analysis, suffix), analysis))
        return sizes[(sizes > 40e9) & (sizes < 90e9)].tolist()

    assert near_either(with_draws=False) == []
    assert suffix == ".docx" or near_either()


def stratified(values, first):
    """So many of each arm's patients are in one stratum, and the rest are in another."""
    strata = np.where(np.arange(values.shape[2]) < first, "Few", "Many")
    source = patients(values)
    return replace(source, arms=tuple(replace(arm, strata=strata) for arm in source.arms))


def test_no_patient_of_a_stratum_is_shown(tmp_path):
    values = np.random.default_rng(4).normal(5, 1, (2, 2, 41, 1))
    source, secrets = stratified(values, 10), np.append(values, 3 * values[:, 0] - values[:, 1])
    assert leaked(tmp_path, analysed(source), ".xlsx", secrets) == secrets.size
    assert leaked(tmp_path, analysed(source, with_draws=False), ".xlsx", secrets) == 0


def test_a_small_stratum_is_refused_in_a_workbook_and_leaves_no_trace_in_word(tmp_path):
    values = np.random.default_rng(4).normal(5, 1, (2, 2, 41, 1))
    analysis = analysed(stratified(values, 2), with_draws=False)
    with pytest.raises(InputError, match=r"Arm 0 \(Few\).*only 2 patients.*docx"):
        written(tmp_path, analysis)
    secrets = np.append(values, values[:, :, :2].mean(axis=2))
    assert leaked(tmp_path, analysis, ".docx", secrets) == 0


def with_columns(source, field, name, columns):
    arms = (replace(x, **{field: {name: own}}) for x, own in zip(source.arms, columns, strict=True))
    return replace(source, arms=tuple(arms))


@pytest.mark.parametrize("kind", ["adjusted", "predicted", "formula", "formula for a trial"])
def test_no_covariate_column_of_sds_or_formulas_utility_is_left(tmp_path, kind):
    values = np.random.default_rng(9).normal(5, 1, (2, 3, 41, 1))
    source, secrets, settings = patients(values[:, :2]), values[:, 2, :, 0], {}
    if kind in ("predicted", "formula"):
        arms = tuple(replace(arm, chains=np.ones(41)) for arm in source.arms)
        source = replace(source, basis=Basis.DRAWS, paired=True, arms=arms)
    if kind == "adjusted":
        source = with_columns(source, "covariates", "baseline", secrets)
    elif kind == "predicted":
        source = with_columns(source, "within", "sd_benefit", secrets)
        settings = {"predict": (1,), "sd_harm": 1.0, "correlation": 0.5}
    else:
        settings = {"formula": "B*H", "w_benefit": (), "w_harm": ()}
        # As with weights, a limit of parameter draws may be one draw's utility.
        secrets, settings["level"] = values[:, 0] * values[:, 1], 0.93
    secrets = np.append(secrets, values[:, :2])
    assert leaked(tmp_path, analysed(source, **settings), ".xlsx", secrets) == secrets.size
    assert leaked(tmp_path, analysed(source, **settings, with_draws=False), ".xlsx", secrets) == 0


def test_a_covariate_that_picks_out_one_patient_is_refused():
    source = patients(np.random.default_rng(9).normal(5, 1, (2, 2, 41, 1)))
    source = with_columns(source, "covariates", "diabetes", np.eye(41)[:2])
    with pytest.raises(InputError, match=r"covariates.*single out one patient"):
        analysed(source, with_draws=False)


def test_only_a_four_cell_table_keeps_its_counts(tmp_path):
    def sheets(name):
        return openpyxl.load_workbook(written(tmp_path, analysed(name, with_draws=False)))

    assert "Tables" in sheets("yes/no patients")
    assert not {"Tables", "Draws", "Sorted"} & set(sheets("yes/no harms").sheetnames)


def with_events(*rows):
    """A measured benefit, and a yes/no harm for each set of rows."""
    harms = np.transpose([np.isin(np.arange(30), each) for each in rows]).astype(float)
    return Arm("A", np.random.default_rng(6).normal(50, 10, (30, 1)), harms)


@pytest.mark.parametrize(
    ("arm", "words"),
    [
        (Arm("A", *np.random.default_rng(7).normal(size=(2, 9, 1))), "only 9 patients"),
        (replace(with_events([1]), harm=812.5 * with_events([1, 2]).harm), "all but one or two"),
        (with_events([4]), "single out one patient"),
        (with_events(range(29)), "single out one patient"),
        (with_events(range(10), range(11)), "single out one patient"),
    ],
    ids=["small arm", "two costs", "one event", "one without", "events that differ in one"],
)
def test_an_arm_whose_moments_give_a_patient_away_is_refused(arm, words):
    source = study(arm, basis=Basis.PATIENTS)
    with pytest.raises(InputError, match=words):
        analysed(source, with_draws=False)
    assert analysed(source).headline


@pytest.mark.parametrize("events", [[[]], [[1, 2]], [range(10), range(10)], [range(9), range(12)]])
def test_ordinary_events_are_not_refused(events):
    assert analysed(study(with_events(*events), basis=Basis.PATIENTS), with_draws=False).headline


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_with_a_small_arm_writes_nothing_and_says_how_to_go_on(tmp_path, capsys, suffix):
    values = np.random.default_rng(8).normal(50, 10, (42, 2)).round(1)
    arms = ["A"] * 20 + ["B"] * 20 + ["C"] * 2
    rows = [f"P{at},{arms[at]},{score},{burden}" for at, (score, burden) in enumerate(values)]
    data, out = tmp_path / "trial.csv", tmp_path / f"report{suffix}"
    data.write_text("\n".join(["patient,arm,score,burden", *rows]))
    options = "--by arm --benefit score --harm burden --w-benefit 1 --w-harm 1 --no-draws"
    command = ["report", str(data), *options.split(), "--out", str(out)]
    assert main(command) == 2
    assert re.search(r'"C" has only 2 patients.*--arms', capsys.readouterr().err, re.DOTALL)
    assert not out.exists()
    assert main([*command, "--arms", "A", "--arms", "B"]) == 0
