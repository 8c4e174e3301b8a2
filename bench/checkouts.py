"""This checkout, and the code of an earlier commit to compare it with."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "c01a1a6"


def unpack(commit: str, folder: Path) -> None:
    """Puts the files of a commit into an empty folder."""
    packed = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "-x"], input=packed.stdout, cwd=folder, check=True)
