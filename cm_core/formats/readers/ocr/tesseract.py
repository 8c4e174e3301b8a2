"""Runs the program Tesseract."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache

from cm_core.config import deadlines

HOW_TO_INSTALL = (
    "Install Tesseract: sudo apt install tesseract-ocr tesseract-ocr-deu, or brew install tesseract tesseract-lang."
)
SECONDS_PER_PAGE = 120

_LANGUAGES = {"deu": "German", "eng": "English"}
_SECONDS_TO_START = 20
_COLUMNS = 12
_WORD_LEVEL = "5"


class Failed(Exception):
    """Tesseract gave no result. The message is the reason, as a clause."""


@dataclass(frozen=True)
class Found:
    """A word, with its place in pixels."""

    text: str
    # From 0 to 100.
    confidence: float
    left: int
    top: int
    width: int
    height: int
    # The same for all words of a line.
    line: tuple[str, ...]
    # How much of its width a line runs through, from 0 to 1.
    struck_share: float = 0


def is_available() -> bool:
    return bool(_languages())


def missing_languages() -> list[str]:
    """The names of the languages that we read, and that Tesseract has no data for."""
    installed = _languages()
    return [name for code, name in _LANGUAGES.items() if code not in installed]


def words_in(image_file: bytes, seconds: float, *, is_one_block: bool = False) -> list[Found]:
    """With `is_one_block`, every line is read across the whole width, and nothing is skipped as a picture."""
    arguments = ["stdin", "stdout", "-l", "+".join(_languages()), "--psm", "6" if is_one_block else "3"]
    table = _run(["tesseract", *arguments, "-c", "tessedit_create_tsv=1"], image_file, seconds)
    words = []
    for row in table.split("\n"):
        cells = row.split("\t")
        if len(cells) == _COLUMNS and cells[0] == _WORD_LEVEL and cells[11].strip():
            left, top, width, height = map(int, cells[6:10])
            words.append(Found(cells[11].strip(), float(cells[10]), left, top, width, height, tuple(cells[2:5])))
    return words


def _languages() -> list[str]:
    program = shutil.which("tesseract")
    if not program:
        return []
    installed = _installed_languages(program)
    return [code for code in _LANGUAGES if code in installed]


@cache
def _installed_languages(program: str) -> list[str]:
    try:
        return _run([program, "--list-langs"], b"", _SECONDS_TO_START).split()
    except Failed:
        return []


def _run(command: list[str], given: bytes, seconds: float) -> str:
    # Its threads wait for each other by spinning, which takes minutes on a busy machine.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    timeout = deadlines.stretched(seconds)
    try:
        result = subprocess.run(command, input=given, capture_output=True, env=environment, timeout=timeout, check=True)
    except subprocess.TimeoutExpired as error:
        raise Failed("Tesseract took too long") from error
    except subprocess.CalledProcessError as error:
        raise Failed(f"Tesseract ended with status {error.returncode}") from error
    except OSError as error:
        raise Failed(f"Tesseract did not start ({error.strerror})") from error
    return result.stdout.decode(errors="replace")
