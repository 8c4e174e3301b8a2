"""How long masking takes: python -m bench.masking_speed [OTHER]

OTHER is a checkout of another commit. Its times are taken in turns with ours, and all are processor time.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench import masking
from bench.measuring import print_row
from cm_core.text.privacy import secrets

_ROOT = Path(__file__).parent.parent
_ROUNDS = 21
_SHORT_LENGTH = 5000
_GROWTH = 10

# What every command has loaded before it masks is left out.
_FIRST_USE = """
import bisect, dataclasses, re, sys, time, typing, cm_core.text
text = sys.stdin.read()
began = time.thread_time()
from cm_core.text.privacy import secrets
secrets.mask(text)
print(1000 * (time.thread_time() - began))
"""
_NOTES = {
    "A plain note": "Deploys run on Tuesdays.",
    "With a path and a link": "Fixed src/components/navigation/header.tsx.\nSee https://example.org/issues/12",
    "With a commit's hash": masking.filled("The fault came with {h40}."),
    "With words such as key": "The tests pass, and the cache key is the path.\nThe author agreed.",
    "With a password": "The database password is hunter22",
    "With a vendor's token": masking.filled("use ghp_{a36}"),
}


def _first_use(checkout: Path, text: str) -> float:
    """The milliseconds that a new process takes for the import and one text."""
    variables = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""}
    printed = subprocess.check_output(
        [sys.executable, "-c", _FIRST_USE], input=text.encode(), cwd=checkout, env=variables
    )
    return float(printed)


def _compare_with(other: Path) -> None:
    manual = "".join(page.read_text() for page in sorted(_ROOT.glob("docs/*.md")))
    print_row("Text", "Other, ms", "This, ms", "Ratio")
    for name, text in (_NOTES | {f"The manual, {len(manual) // 1000} kB": manual}).items():
        pairs = [(_first_use(other, text), _first_use(_ROOT, text)) for _ in range(_ROUNDS)]
        theirs, ours = (median(times) for times in zip(*pairs, strict=True))
        print_row(name, f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.2f}")


def _least_seconds(text: str) -> float:
    times = []
    for _ in range(3):
        began = time.thread_time()
        secrets.mask(text)
        times.append(time.thread_time() - began)
    return min(times)


def _measure_growth() -> None:
    """Repeats the first two thirds of each hard line, so that patterns begin to match again and again."""
    lines = masking.lines_of("tuning")
    ratios = []
    for line in lines["secrets"] + lines["harmless"]:
        whole = masking.unmarked(masking.filled(line))
        unit = whole[: len(whole) * 2 // 3]
        short = unit * (_SHORT_LENGTH // len(unit))
        ratios.append(_least_seconds(short * _GROWTH) / _least_seconds(short))
    print_row("Repetitive texts", f"Time for {_GROWTH} times the length: median", "Worst")
    print_row(len(ratios), f"{median(ratios):.1f}", f"{max(ratios):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", nargs="?", type=Path, metavar="OTHER")
    arguments = parser.parse_args()
    if arguments.other:
        _compare_with(arguments.other.resolve())
    _measure_growth()


if __name__ == "__main__":
    main()
