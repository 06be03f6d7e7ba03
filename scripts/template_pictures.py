"""Draw the manual's pictures of the templates: python scripts/template_pictures.py

Needs LibreOffice, pdftoppm, and Calibri or Carlito. Calc has our extension, so figures are live.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from jointutility.documents.templates import write_template

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.calc import Calc  # noqa: E402

# What is typed into each template. The trial is the paper that docs/trials.md describes.
TYPED = {
    "paired-draws": {},
    "treatments": {},
    "trial": {
        "your_arms": [
            ["Usual care", "New treatment"],
            *[[None, None]] * 4,
            *([180, 180], [81, 106], [52, 63]),
        ],
        "benefit_name": "Response",
        "harm_name": "Adverse event",
        "Inputs!D6": "Synthetic paper",  # the source of the weights
    },
}
ABOVE_THE_FOOTER, MARGIN, COLOURS = 0.94, 12, 96


def first_page(pages: Path) -> Image.Image:
    """Without its footer and its margins."""
    subprocess.run(["pdftoppm", "-png", "-singlefile", "-r", "140", pages, pages], check=True)
    page = Image.open(f"{pages}.png").convert("RGB")
    page = page.crop((0, 0, page.width, int(ABOVE_THE_FOOTER * page.height)))
    return ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), MARGIN, "white")


with tempfile.TemporaryDirectory() as folder, Calc(extension=True) as calc:
    for name, typed in TYPED.items():
        workbook, pages = Path(folder, f"{name}.xlsx"), Path(folder, f"{name}.pdf")
        write_template(name, workbook)
        with calc.open(workbook) as book:
            for place, value in typed.items():
                book.set(place, value)
            book.save(pages)
        picture = first_page(pages).quantize(COLOURS, Image.Quantize.FASTOCTREE)
        picture.save(ROOT / f"docs/images/{name}.png", optimize=True)
