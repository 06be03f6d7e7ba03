"""Draw the manual's pictures of reports: python scripts/report_picture.py

Needs LibreOffice Writer, pdftoppm, and Calibri or Carlito.
"""

import subprocess
import tempfile
from pathlib import Path

import jointutility as ju
from jointutility.content import prediction
from jointutility.documents.reports.pictures import picture

ROOT = Path(__file__).parents[1]
# From the title to the foot of the figure, in pixels at this resolution.
CROP = "-r", "90", "-x", "70", "-y", "90", "-W", "604", "-H", "672"

study = ju.read_study(ROOT / "workbooks/example-draws.csv", "response_{arm}", "adverse_event_{arm}")
analysis = ju.analyse(study, 10, 4, target="expected")
with tempfile.TemporaryDirectory() as folder:
    report = Path(folder, "report.docx")
    ju.write_report(analysis, report, template=ROOT / "report-templates/benefit-risk.docx")
    profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
    convert = "--headless", "--convert-to", "pdf", "--outdir", folder
    subprocess.run(["soffice", profile, *convert, report], check=True)
    pages, image = report.with_suffix(".pdf"), ROOT / "docs/images/report-template"
    subprocess.run(["pdftoppm", "-png", "-singlefile", *CROP, pages, image], check=True)

spreads = prediction.figure(ju.analyse(study, 10, 4, predict=[1, 100], odds_ratio=4)).chart()
(ROOT / "docs/images/three-spreads.png").write_bytes(picture(spreads))
