"""Frames a second of the web page's graph with 2,000 notes: python -m bench.page [SCREENSHOT]"""

import random
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.home import temporary_home
from cm_core import Memory

_NOTES = 2000
# Each note links to two others in its group, and now and then to one anywhere.
_GROUP_SIZE = 80
_CHANCE_OF_FAR_LINK = 0.1
_COUNT_FRAMES = Path(__file__).with_name("count_frames.js")


def write_notes(folder: Path) -> None:
    chance = random.Random(1)
    for number in range(_NOTES):
        group_start = number - number % _GROUP_SIZE
        targets = [group_start + chance.randrange(_GROUP_SIZE) for _ in range(2)]
        far_target = chance.randrange(_NOTES)
        if chance.random() < _CHANCE_OF_FAR_LINK:
            targets.append(far_target)
        (folder / f"n{number}.md").write_text(" ".join(f"[[n{target}]]" for target in targets))


def main() -> None:
    with temporary_home(), sync_playwright() as playwright:
        folder = Path(Memory("graph").init().path)
        write_notes(folder)
        exported = Memory("graph").export("html", folder.parent.parent / "graph.html")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"file://{exported.path}")
        settling, zooming, idle = page.evaluate(_COUNT_FRAMES.read_text())
        if sys.argv[1:]:
            page.screenshot(path=sys.argv[1])
    print(f"Frames a second: {settling} while it settles, {zooming} while zooming, {idle} with nothing to draw.")


if __name__ == "__main__":
    main()
