"""Time jointutility through every interface, beside its peers: python -m benchmarks [SECTION...]"""

import argparse
import platform
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the hosts' harnesses

from benchmarks import (
    commands,
    economics,
    excel,
    features,
    files,
    filling,
    functions,
    hosts,
    limits,
    peers,
    prediction,
    reports,
    templates,
    trials,
)
from benchmarks.tools import SIZES

SECTIONS = {
    "peers": peers.run,
    "economics": economics.run,
    "trials": trials.run,
    "prediction": prediction.run,
    "features": features.run,
    "commands": commands.run,
    "limits": limits.run,
    "functions": functions.run,
    "hosts": hosts.run,
    "templates": templates.run,
    "reports": reports.run,
    "filling": filling.run,
    "excel": excel.run,
    "files": files.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--up-to", type=int, default=SIZES[-1], metavar="DRAWS")
options = parser.parse_args()

print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
for name in options.sections or SECTIONS:
    SECTIONS[name]([size for size in SIZES if size <= options.up_to])
