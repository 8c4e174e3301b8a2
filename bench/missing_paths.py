"""What it costs a search to say that a path has left the repository: python -m bench.missing_paths

The repository has 30,000 files and 25,000 commits. The same search is timed from inside it and from outside.
"""

import argparse
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.home import temporary_home
from bench.measuring import print_row
from cm_core import Memory

_FILES = 30_000
_COMMITS = 25_000
_COMMITS_PER_DELETION = 20
_HITS = 5
_RUNS = 100
_FIRST_SECOND = 1_500_000_000


def _path(number: int) -> str:
    return f"package{number % 200}/module{number % 37}/file{number}.py"


def _write(number: int, version: int) -> str:
    content = f"{number} {version}\n"
    return f"M 100644 inline {_path(number)}\ndata {len(content)}\n{content}\n"


def _history(files: int, commits: int) -> Iterator[str]:
    """Yields the input of `git fast-import`. Files are deleted from the last one down."""
    chance = random.Random(0)
    for commit in range(commits):
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {_FIRST_SECOND + commit} +0000\ndata 0\n"
        if commit == 0:
            yield from (_write(number, commit) for number in range(files))
        elif commit % _COMMITS_PER_DELETION == 0:
            files -= 1
            yield f"D {_path(files)}\n"
        else:
            yield _write(chance.randrange(files), commit)


def _make_repository(folder: Path, files: int, commits: int) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    stream = "".join(_history(files, commits)).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, check=True)
    subprocess.run(["git", "checkout", "--quiet", "main"], cwd=folder, check=True)


def _milliseconds(memory: Memory, query: str) -> float:
    began = time.perf_counter()
    memory.search(query, limit=_HITS)
    return 1000 * (time.perf_counter() - began)


def measure(files: int, commits: int) -> None:
    with temporary_home() as folder:
        _make_repository(folder / "project", files, commits)
        inside = Memory("shop", folder=folder / "project")
        outside = Memory("shop", folder=folder)
        last_deleted = files - (commits - 1) // _COMMITS_PER_DELETION
        for number in range(_HITS):
            inside.add(f"Invoice rounding, step {number}, is done in {_path(number)}.")
            inside.add(f"Password hashing, step {number}, was done in {_path(last_deleted + number)}.")
        inside.index()

        print_row(f"With {files:,} files and {commits:,} commits", "Inside, ms", "Outside, ms", "Ratio")
        _milliseconds(outside, "password hashing")
        print_row("The first search that meets a missing file", f"{_milliseconds(inside, 'password hashing'):.0f}")
        for label, query in (("Every file is there", "invoice rounding"), ("Five have left", "password hashing")):
            pairs = [(_milliseconds(inside, query), _milliseconds(outside, query)) for _ in range(_RUNS)]
            within, without = [median(times) for times in zip(*pairs, strict=True)]
            print_row(label, f"{within:.1f}", f"{without:.1f}", f"{within / without:.2f}")
        if not all(hit.missing_paths for hit in inside.search("password hashing", limit=_HITS)):
            raise SystemExit("The hits do not name their missing files.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=_FILES)
    parser.add_argument("--commits", type=int, default=_COMMITS)
    arguments = parser.parse_args()
    measure(arguments.files, arguments.commits)
