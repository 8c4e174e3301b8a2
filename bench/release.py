"""Search and add beside an earlier commit, taking turns in one run: python -m bench.release [COMMIT]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from bench.checkouts import FIRST_RELEASE, ROOT, unpack

_SUBJECTS = ("deploys", "invoices", "sessions", "backups", "alerts", "payments", "reports", "builds", "logins", "mails")
# The daemon works out neighbours and topics after indexing, which would slow the first searches.
_SETTLE_SECONDS = 10
# Each line on standard input is a statement. The reply is the time that it took.
_WORKER = """
import sys, time
from cm_core import Memory
person, agent = Memory("bench"), Memory("bench", agent=True)
for line in sys.stdin:
    began = time.perf_counter()
    exec(line)
    print(time.perf_counter() - began, flush=True)
"""


class Version:
    """One copy of the product, with a home and a warm process of its own."""

    def __init__(self, code: Path, folder: Path) -> None:
        places = {"PYTHONPATH": code, "CM_HOME": folder / "home", "CM_STATE": folder / "state"}
        self._variables = os.environ | {name: str(place) for name, place in places.items()}
        self._variables.pop("CM_DATABASE_URL", None)
        command = [sys.executable, "-P", "-c", _WORKER]
        self.worker = subprocess.Popen(
            command, env=self._variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def call(self, statement: str) -> float:
        """Runs a statement in the warm process, and returns its seconds."""
        assert self.worker.stdin
        assert self.worker.stdout
        self.worker.stdin.write(statement + "\n")
        return float(self.worker.stdout.readline())

    def run(self, *arguments: str) -> float:
        """Runs `cm` as a new process, and returns its seconds."""
        command = [sys.executable, "-P", "-m", "cm_core", *arguments, "-w", "bench"]
        began = time.perf_counter()
        subprocess.run(command, env=self._variables, check=True, capture_output=True)
        return time.perf_counter() - began


@contextmanager
def started(code: Path, notes: int) -> Iterator[Version]:
    with tempfile.TemporaryDirectory(prefix="cm-bench-") as folder:
        # For root, Postgres runs under another account, which has to get in.
        Path(folder).chmod(0o711)
        version = Version(code, Path(folder))
        try:
            for number in range(notes):
                version.call(f"person.add({json.dumps(sentence(number))})")
            version.call("person.index()")
            yield version
        finally:
            version.run("daemon", "stop")
            version.worker.communicate()


def sentence(number: int) -> str:
    """The text of a note. The two subjects change at different rates, so that their pairs vary."""
    team, first = divmod(number, len(_SUBJECTS))
    second = number // 7 % len(_SUBJECTS)
    return f"The {_SUBJECTS[first]} of team {team} wait for the {_SUBJECTS[second]} on port {number}."


def compare(earlier: Version, current: Version, notes: int, turns: int) -> None:
    seconds: dict[str, dict[Version, list[float]]] = defaultdict(lambda: defaultdict(list))

    def take_turns(name: str, turn: int, method: Callable[..., float], *arguments: str) -> None:
        # Whichever goes second finds the machine's caches warm.
        order = (earlier, current) if turn % 2 == 1 else (current, earlier)
        for version in order:
            seconds[name][version].append(method(version, *arguments))

    for turn in range(turns):
        question = f"what do the {_SUBJECTS[turn % len(_SUBJECTS)]} of team {turn} wait for"
        take_turns("A search as a person, warm", turn, Version.call, f"person.search({question!r})")
        take_turns("A search as an agent, warm", turn, Version.call, f"agent.search({question + ' now'!r})")
        take_turns("`cm search` as a new process", turn, Version.run, "search", f"{question} today")
    for turn in range(turns):
        take_turns("An add, warm", turn, Version.call, f"person.add({sentence(notes + 2 * turn)!r})")
        take_turns("`cm add` as a new process", turn, Version.run, "add", sentence(notes + 2 * turn + 1))
    for name, by_version in seconds.items():
        before = 1000 * median(by_version[earlier])
        now = 1000 * median(by_version[current])
        print(f"| {name} | {before:.1f} | {now:.1f} | {now / before:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=FIRST_RELEASE)
    parser.add_argument("--notes", type=int, default=300)
    parser.add_argument("--turns", type=int, default=60)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        earlier_code = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cm-bench-")))
        unpack(arguments.commit, earlier_code)
        earlier = stack.enter_context(started(earlier_code, arguments.notes))
        current = stack.enter_context(started(ROOT, arguments.notes))
        time.sleep(_SETTLE_SECONDS)
        print(f"| Median, ms | {arguments.commit} | Now | Ratio |")
        compare(earlier, current, arguments.notes, arguments.turns)


if __name__ == "__main__":
    main()
