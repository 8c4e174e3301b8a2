"""The daemon's memory with both models loaded, beside an earlier commit, on Linux: python -m bench.memory [COMMIT]"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench import datasets
from bench.checkouts import FIRST_RELEASE, ROOT, unpack
from bench.processes import megabytes, processor_seconds
from bench.release import Version, started

# The daemon works out neighbours after indexing, and hands free memory back every few seconds.
_SETTLE_SECONDS = 5
_ONE_DEEP_SEARCH_IN = 10
# In characters. Several times the models' window, and short enough to keep the run short.
_LONGEST_QUERY = 4000


def measure(version: Version, texts: list[str], questions: list[str]) -> dict[str, float]:
    for text in texts:
        version.call(f"person.add({text!r})")
    version.call("person.index()")
    # The index is loaded by a new daemon, as it is on any day but the first.
    version.run("daemon", "stop")
    version.call("person.search('first', deep=True)")
    pid = daemon_pid(version)
    figures = {"Processor time until the first deep search, with Postgres, ms": 1000 * processor_seconds(pid)}
    for number, question in enumerate(questions):
        version.call(f"person.search({question!r}, deep={number % _ONE_DEEP_SEARCH_IN == 0})")
    time.sleep(_SETTLE_SECONDS)
    version.call("assert person.status().daemon.reranker == 'ready'")
    figures["Resident after the searches, MB"] = megabytes(pid, "VmRSS")
    figures["Of that, not backed by a file, MB"] = megabytes(pid, "RssAnon")
    figures["Resident at the peak, MB"] = megabytes(pid, "VmHWM")
    return figures


def daemon_pid(version: Version) -> int:
    with tempfile.NamedTemporaryFile("r") as file:
        version.call(f"print(person.status().daemon.pid, file=open({file.name!r}, 'w'), flush=True)")
        return int(json.load(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=FIRST_RELEASE)
    arguments = parser.parse_args()
    collection = datasets.technical()
    texts = list(collection.texts.values())
    questions = [question.text[:_LONGEST_QUERY] for question in collection.for_tuning().questions[::2]]
    with ExitStack() as stack:
        earlier_code = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cm-bench-")))
        unpack(arguments.commit, earlier_code)
        before = measure(stack.enter_context(started(earlier_code, notes=0)), texts, questions)
        now = measure(stack.enter_context(started(ROOT, notes=0)), texts, questions)
    print(f"| {len(texts)} notes, {len(questions)} searches | {arguments.commit} | Now | Ratio |")
    for name in now:
        print(f"| {name} | {before[name]:.0f} | {now[name]:.0f} | {now[name] / before[name]:.2f} |")


if __name__ == "__main__":
    main()
