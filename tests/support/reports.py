"""Small studies of every kind, and ways to read the reports written from them."""

import re
import zipfile
from dataclasses import replace

import numpy as np

from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Population, Settings
from jointutility.analysis.study import Arm, Basis, Parameters, StatedMoments, Study
from jointutility.documents.reports import write_report
from jointutility.engine.trial import Margins

RNG = np.random.default_rng(10)
HOSTILE = ["=1+1", "https://example.org/x", '<b>&\x07"$x^2$ {0} Sheet1!A1']
COUNTS = RNG.integers(0, 9, 40)
CELLS = np.array([[1.0], [1], [0], [0]]), np.array([[1.0], [0], [1], [0]])


def tenths(rows, columns=1):
    """Heavily tied, at the threshold too, and inexact in binary."""
    return RNG.integers(0, 7, (rows, columns)) / 10


def yes_no(rows, columns=1):
    return 1.0 * (tenths(rows, columns) > 0.25)


def study(*arms, basis=Basis.DRAWS, **others):
    names = {
        f"{side}_names": tuple(f"{side}{at}" for at in range(getattr(arms[0], side).shape[1]))
        for side in ("benefit", "harm")
    }
    paired = basis is Basis.DRAWS or len(arms) == 1
    return Study(**{"basis": basis, "arms": arms, "paired": paired} | names | others)


def counted(name, *counts):
    return Arm(name, *CELLS, np.array(counts) / sum(counts), sum(counts))


def in_strata(benefit, harm, **sizes):
    """Each arm has so many mild and so many severe patients, in no order."""
    arms = []
    for name, counts in sizes.items():
        strata = RNG.permutation(np.repeat(["Mild", "Severe"], counts))
        arms.append(Arm(name, benefit(len(strata)), harm(len(strata)), strata=strata))
    return study(*arms, basis=Basis.PATIENTS)


def priced_arms():
    """B is dominated. One parameter drives the QALYs and the costs of C and D."""
    driver, other = RNG.normal(size=(2, 300, 1))
    arms = [
        Arm(
            name,
            qalys + RNG.normal(0.1 * slope * driver, 0.1),
            cost + RNG.normal(900 * slope * driver, 500),
        )
        for name, qalys, cost, slope in (
            ("A", 5.0, 9_000, 0),
            ("B", 4.9, 12_000, 0),
            ("C", 5.2, 12_500, 1),
            ("D", 5.3, 15_500, 2),
        )
    ]
    return study(*arms, parameters=Parameters(("driver", "other"), np.hstack([driver, other])))


ROWS = {
    "one arm": study(Arm("All", tenths(60), tenths(60))),
    "three arms": study(*(Arm(name, 1000 + tenths(30), tenths(30)) for name in "ABC")),
    "two harms": study(*(Arm(name, tenths(30), tenths(30, 2)) for name in "AB")),
    "two benefits": study(Arm("All", tenths(30, 2), tenths(30))),
    "two of each": study(Arm("All", tenths(30, 2), tenths(30, 2))),
    "weighted": study(*(Arm(name, tenths(40), tenths(40), COUNTS / COUNTS.sum()) for name in "AB")),
    "unpaired": study(
        Arm("A", tenths(20), tenths(20)), Arm("B", tenths(9), tenths(9)), paired=False
    ),
    "yes/no patients": study(
        *(Arm(name, yes_no(40), yes_no(40)) for name in "AB"), basis=Basis.PATIENTS
    ),
    "measured patients": study(
        Arm("A", tenths(30), tenths(30)), Arm("B", tenths(25), tenths(25)), basis=Basis.PATIENTS
    ),
}
STUDIES = ROWS | {
    "counts": study(counted("All", 16, 104, 24, 56), basis=Basis.PATIENTS),
    "counted trial": study(
        counted("A", 16, 104, 24, 56), counted("B", 40, 90, 0, 70), basis=Basis.PATIENTS
    ),
    "yes/no harms": study(
        *(Arm(name, yes_no(40), yes_no(40, 2)) for name in "AB"), basis=Basis.PATIENTS
    ),
    "probabilities": study(
        Arm("All", *CELLS, np.array([0.08, 0.52, 0.12, 0.28])), basis=Basis.PROBABILITIES
    ),
    "moments": Study(basis=Basis.MOMENTS, moments=StatedMoments("All", 12, 3, 4, 2, -0.2)),
    "margins": Study(
        basis=Basis.MARGINS,
        margins=(Margins("A", 200, 90, 30), Margins("B", 190, 110, 50, 198)),
        paired=False,
    ),
    "priced": priced_arms(),
    "priced increments": study(Arm("All", tenths(50), 20_000 * tenths(50))),
}
STUDIES |= {
    "margins alone": STUDIES["margins"],
    "a table and margins": Study(
        basis=Basis.MARGINS,
        margins=(Margins("A", 20, 9, 3, with_both=2), Margins("B", 19, 11, 0)),
        paired=False,
    ),
    "margins in strata": Study(
        basis=Basis.MARGINS,
        margins=(
            Margins("A", 12, 9, 3, stratum="Mild"),
            Margins("A", 40, 11, 8, 37, stratum="Severe"),
            Margins("B", 9, 2, 4, stratum="Severe"),
            Margins("B", 30, 26, 9, stratum="Mild"),
        ),
        paired=False,
    ),
    "measured in strata": in_strata(tenths, yes_no, A=(14, 30), B=(25, 12), C=(20, 20)),
    "yes/no in strata": in_strata(yes_no, yes_no, A=(14, 30), B=(25, 12)),
}
_PRICED = {"wtp": (20_000.0, 30_000.0), "units": "£", "population": Population(500, 10, 0.035)}
_SETTINGS = {
    "priced": _PRICED,
    "priced increments": _PRICED,
    "margins": {"odds_ratio": 3.0},
    "margins in strata": {"odds_ratio": 0.4},
    "counted trial": {"target": "expected"},
}


def analysed(source, **changes):
    """Of a study, or of one of STUDIES by its name. The first weights are 3 and 1."""
    settings = _SETTINGS.get(source, {}) if isinstance(source, str) else {}
    source = STUDIES.get(source, source)
    usual = Settings(target="patient" if source.basis is Basis.PATIENTS else "expected")
    if "wtp" not in settings:
        w_benefit = (3.0, 2.0)[: len(source.benefit_names)]
        usual = replace(usual, w_benefit=w_benefit, w_harm=(1.0, 2.0)[: len(source.harm_names)])
    return analyse(source, replace(usual, **settings | changes))


def hostile():
    arms = (Arm(name, tenths(20), tenths(20)) for name in HOSTILE)
    source = study(*arms, benefit_names=(HOSTILE[0],), harm_names=(HOSTILE[2],))
    return analysed(source, units="=A1", title="=1+1")


def written(folder, analysis, suffix=".xlsx", **options):
    path = folder / f"report{suffix}"
    write_report(analysis, path, force=True, **options)
    return path


def parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name) for name in package.namelist()}


def without_evpi(headline):
    """A headline gives the EVPI only beside a table of it, and a report's opens with the price."""
    headline = re.sub(r"^At \S+ a QALY, ", "", headline)
    headline = re.sub(r"would \w+ the EVPI .*?\. |changes the uncertainty for .*?\. ", "", headline)
    return re.sub(r" and \w+ the EVPI (by \d+%|\S+-fold)", "", headline).replace(", ", " and ")
