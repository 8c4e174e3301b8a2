"""Checks that Context Memory installs without a compiler on each platform. It needs uv and the network.

    python -m devtools.wheels

It only resolves, and runs nothing that was built for another platform.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.12", "3.13")
OLDEST_MACOS = "13.0"
# As uv names them.
PLATFORMS = ("aarch64-apple-darwin", "x86_64-apple-darwin", "aarch64-manylinux_2_28", "x86_64-manylinux_2_28")


class Unresolved(Exception):
    """With uv's explanation."""


def main() -> None:
    problems: list[str] = []
    for platform in PLATFORMS:
        print(f"Checking {platform}", flush=True)
        problems += wheel_problems(platform)
    print("\n".join(problems) or "Every platform has its wheels.")
    sys.exit(1 if problems else 0)


def wheel_problems(platform: str) -> Iterator[str]:
    for python, extras in product(PYTHONS, ([], ["--extra", "documents"])):
        target = ["--python-platform", platform, "--python-version", python, *extras]
        for check in (_check_pins, _check_newest):
            try:
                check(target)
            except Unresolved as error:
                yield f"{' '.join(target)}: {error}"


def _check_pins(target: list[str]) -> None:
    """What the launcher installs."""
    pins = ROOT / "constraints.txt"
    pinned = {line.partition(" ")[0] for line in pins.read_text().splitlines()}
    resolved = _resolve(*target, "--constraint", str(pins), "--only-binary", ":all:")
    if unpinned := sorted(set(resolved.split()) - pinned):
        raise Unresolved(f"constraints.txt lacks {', '.join(unpinned)}")


def _check_newest(target: list[str]) -> None:
    """What pip or `uv tool install` chooses. They prefer a newer version's source to an older one's wheel."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as newest:
        newest.write(_resolve(*target))
        newest.flush()
        _resolve(*target, "--constraint", newest.name, "--only-binary", ":all:")


def _resolve(*options: str) -> str:
    """A line such as `numpy==2.0.0` for each package."""
    command = ["uv", "pip", "compile", "pyproject.toml", "--quiet", "--no-header", "--no-annotate", *options]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "resolved.txt")
        done = subprocess.run([*command, "-o", str(output)], cwd=ROOT, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise Unresolved(done.stderr.strip())
        return output.read_text()


if __name__ == "__main__":
    main()
