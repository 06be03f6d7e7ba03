"""Writing each report, with its whole analysis, and refusing one that is too large."""

import compileall
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from support.studies import study_of

import jointutility
from benchmarks.commands import process
from benchmarks.templates import only_the_draws
from benchmarks.tools import SHAPES, WEIGHTS, against, draws, seconds, table
from jointutility import InputError
from jointutility.analysis.run import analyse
from jointutility.analysis.settings import Settings
from jointutility.documents.reports import write_report

DRAWS = 100_000
TOO_MANY = 300_000, 4  # draws and arms
USUAL_DRAWS, MOST_DRAWS, MANY_ARMS = 10_000, 1_000_000, 10

WORD_OPTIONS = (
    *("--benefit", "qalys_{arm}", "--harm", "cost_{arm}", "--target", "expected"),
    *("--wtp", str(WEIGHTS[0]), "--force"),
)
PLAIN_SCRIPT = f"""
import io
import sys
import docx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

draws = pd.read_csv(sys.argv[1])
qalys, cost = (draws.filter(like=side).to_numpy() for side in ("qalys", "cost"))
grid, best, evpi = np.linspace(0, 50_000, 101), [], []
for wtp in grid:
    net = wtp * qalys - cost
    best.append(np.bincount(net.argmax(axis=1), minlength=net.shape[1]) / len(net))
    evpi.append(net.max(axis=1).mean() - net.mean(axis=0).max())
net = {WEIGHTS[0]} * qalys - cost

figures = [Figure((6, 3.4), layout="constrained") for _ in range(4)]
plane, curves, information, spread = (figure.add_subplot() for figure in figures)
for arm in range(1, net.shape[1]):
    plane.scatter(qalys[:, arm] - qalys[:, 0], cost[:, arm] - cost[:, 0], s=5)
curves.plot(grid, best)
information.plot(grid, evpi)
spread.hist(net[:, 1] - net[:, 0], 60)

document = docx.Document()
for figure in figures:
    picture = io.BytesIO()
    figure.savefig(picture, dpi=200)
    document.add_picture(picture)
document.save(sys.argv[2])
"""
# A process's peak starts at its parent's size, so a small parent runs it. Linux counts in KiB.
PEAK_SCRIPT = """
import resource
import subprocess
import sys

subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def report(path, benefit, harm):
    study = study_of([f"Arm {arm + 1}" for arm in range(benefit.shape[1])], benefit, harm)
    write_report(analyse(study, Settings(wtp=WEIGHTS[:1], target="expected")), path, force=True)


def writing(path, size):
    for arms, shape in [*((1, shape) for shape in SHAPES), (2, "normal"), (4, "normal")]:
        values = draws(size, shape, arms)
        ours, its = seconds(partial(report, path, *values), partial(only_the_draws, *values))
        yield f"{arms} arms" if arms > 1 else f"1 arm, {shape}", "XlsxWriter", ours, its


def refusing(path, benefit, harm):
    with suppress(InputError):
        report(path, benefit, harm)
        raise AssertionError("The report was not refused.")


def write_draws(path, size, arms):
    """Each arm costs more than the last and gains less for it, so that most are on the frontier."""
    (qalys, cost), places = draws(size, arms=arms), np.arange(arms)
    columns = [f"{side}_{arm + 1}" for side in ("qalys", "cost") for arm in places]
    values = np.hstack([qalys + 0.03 * places, cost + 400 * places**1.2])
    pd.DataFrame(values, columns=columns).to_csv(path, index=False)


def word_command(path):
    return "-m", "jointutility", "report", path, *WORD_OPTIONS, "--out", path.with_suffix(".docx")


def word_timings(path):
    for arms in 2, MANY_ARMS:
        write_draws(path, USUAL_DRAWS, arms)
        plain = process("-c", PLAIN_SCRIPT, path, path.with_suffix(".docx"))
        timings = seconds(process(*word_command(path)), plain, budget=8)
        yield f"{arms} arms", "pandas, matplotlib and python-docx, four figures", *timings


def word_peak(path):
    write_draws(path, MOST_DRAWS, MANY_ARMS)
    taken, peak = map(float, process("-c", PEAK_SCRIPT, *word_command(path))().stdout.split())
    return MOST_DRAWS, MANY_ARMS, taken, round(peak / 1e6)


def run(sizes):
    # pip does this when it installs a package, as it has for pandas.
    compileall.compile_dir(Path(jointutility.__file__).parent, quiet=1)
    size = min(DRAWS, max(sizes))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draws.csv")
        against(f"A Word report of {USUAL_DRAWS:,} draws, as a whole process", word_timings(path))
        if MOST_DRAWS in sizes:
            header = ["Draws", "Arms", "Processor seconds", "Peak resident MB"]
            table("The largest Word report, from a CSV file", header, [word_peak(path)])
        path = Path(folder, "report.xlsx")
        title = f"Writing an .xlsx report of {size:,} draws, against the draws alone"
        against(title, writing(path, size))
        rows, arms = TOO_MANY
        taken = seconds(partial(refusing, path, *draws(rows, arms=arms)))
        table("Refusing an .xlsx report", ["Draws", "Arms", "ms"], [[rows, arms, 1e3 * taken]])
