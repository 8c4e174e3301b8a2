"""How an ingest grows with a document's length: python -m bench.ingesting DATA [--pages 100] [--keep FOLDER]

LibreOffice (`soffice`) saves the documents in each format.
"""

import argparse
import csv
import html
import io
import random
import subprocess
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from bench import datasets
from bench.home import temporary_home
from bench.measuring import milliseconds, print_row
from cm_core import Memory

_GROWTH = 10
_REPEATS = 2
_PARAGRAPHS_ON_A_PAGE = 3
_ROWS_ON_A_PAGE = 50
# What LibreOffice makes of each source, and for HTML the filter that opens it as a text document.
_CONVERSIONS = {"html": ("docx", "odt", "rtf", "pdf", "epub"), "csv": ("xlsx", "xls", "ods"), "pptx": ("odp",)}
_FILTERS = {"html": ["--infilter=HTML (StarWriter)"]}
_WORKSPACE_NUMBERS = count()


def write_documents(folder: Path, paragraphs: list[str], pages: int) -> None:
    folder.mkdir(parents=True)
    chance = random.Random(pages)
    texts = [chance.sample(paragraphs, _PARAGRAPHS_ON_A_PAGE) for _ in range(pages)]
    (folder / "document.html").write_text(_web_page(texts))
    (folder / "document.csv").write_text(_table(texts))
    (folder / "document.pptx").write_bytes(_slides(texts))
    for source, formats in _CONVERSIONS.items():
        for suffix in formats:
            profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
            command = ["soffice", "--headless", profile, *_FILTERS.get(source, []), "--convert-to", suffix]
            subprocess.run([*command, f"document.{source}"], cwd=folder, check=True, capture_output=True)


def _web_page(texts: list[list[str]]) -> str:
    """Each page has a heading, text, a list and a table."""
    source = '<meta charset="utf-8">'
    for number, paragraphs in enumerate(texts, 1):
        source += f'<h1 style="page-break-before: always">Chapter {number}</h1>'
        source += "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
        source += "<ol><li>Due <s>4 May</s> 18 May</li><li>At most 10<sup>6</sup> rows</li></ol>"
        source += "<table border=1><tr><th>Team<th>Port<tr><td rowspan=2>Payments<td>8410<tr><td>8420</table>"
    return source


def _table(texts: list[list[str]]) -> str:
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(["Page", "Word", "Length", "Share"])
    for number, paragraphs in enumerate(texts, 1):
        words = " ".join(paragraphs).split()[:_ROWS_ON_A_PAGE]
        rows.writerows([number, word, len(word), f"{1 / len(word):.3f}"] for word in words)
    return text.getvalue()


def _slides(texts: list[list[str]]) -> bytes:
    from pptx import Presentation

    deck = Presentation()
    for number, paragraphs in enumerate(texts, 1):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text = f"Chapter {number}"
        body.text = "\n".join(paragraphs)
    data = io.BytesIO()
    deck.save(data)
    return data.getvalue()


def _ingest(file: Path, split: str) -> None:
    result = Memory(f"bench-{next(_WORKSPACE_NUMBERS)}").ingest(file, split=split)
    if result.skipped:
        raise SystemExit(f"{file}: {result.skipped[0].reason}")


def _seconds(file: Path, split: str) -> float:
    return min(milliseconds(partial(_ingest, file, split)) for _ in range(_REPEATS)) / 1000


def measure(folder: Path, data: Path, pages: int) -> None:
    paragraphs = list(datasets.xquad(data / "xquad", "en", "en").texts.values())
    short, long = folder / str(pages), folder / str(pages * _GROWTH)
    for sized in (short, long):
        if not sized.exists():
            write_documents(sized, paragraphs, int(sized.name))
    print_row("Format", f"{long.name} pages, s", f"Ratio to {short.name} pages", "Split, s", "Ratio")
    with temporary_home():
        for file in sorted(long.iterdir()):
            cells = []
            for split in ("single", "pages"):
                seconds = _seconds(file, split)
                cells += [f"{seconds:.1f}", f"{seconds / _seconds(short / file.name, split):.1f}"]
            print_row(file.suffix[1:].upper(), *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=100, help="the length of the shorter documents")
    parser.add_argument("--keep", type=Path, help="a folder in which the documents stay for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure((arguments.keep or Path(temporary)).resolve(), arguments.data, arguments.pages)


if __name__ == "__main__":
    main()
