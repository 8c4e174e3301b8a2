"""What it costs to capture a long transcript, now and in the first release: python -m bench.capture [--talk]"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from bench import checkouts
from bench.home import temporary_home
from bench.measuring import print_row
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.store.local.work import capture_jobs

_SESSION = "5b0f6c1e-7d52-4c8a-9e34-2a1f0d9b8c77"
_CALLS_PER_TASK = 12
_CALLS_PER_REMARK = 4
_PARAGRAPHS_PER_ANSWER = 8
_FAILING_SHARE = 0.3
_SOURCE_CHARACTERS = 6000
_TRACE = 'Traceback (most recent call last):\n  File "/testbed/cart.py", line {0}, in total\nKeyError: "rate{0}"'

# A line's role, its blocks, and the details of a tool's result.
_Line = tuple[str, list[dict[str, Any]], object]


def write_transcript(file: Path, megabytes: int, *, with_tools: bool = True) -> None:
    """Writes a session in which this project's own files are read and edited, and its docs are said."""
    chance = random.Random(1)
    sources = [path.read_text()[:_SOURCE_CHARACTERS] for path in sorted(checkouts.ROOT.glob("cm_core/**/*.py"))]
    paragraphs = (checkouts.ROOT / "docs/search.md").read_text().split("\n\n")
    moment = datetime(2026, 1, 1, tzinfo=UTC)
    with file.open("w") as stream:
        while stream.tell() < megabytes * 1e6:
            lines = _task(chance, sources, paragraphs) if with_tools else _talk(chance, paragraphs)
            for role, blocks, details in lines:
                moment += timedelta(seconds=1)
                record = {
                    "type": role,
                    "message": {"role": role, "content": blocks},
                    "toolUseResult": details,
                    "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
                    "timestamp": moment.isoformat(timespec="milliseconds"),
                    "cwd": "/testbed",
                    "sessionId": _SESSION,
                    "gitBranch": "main",
                }
                stream.write(json.dumps(record) + "\n")


def _talk(chance: random.Random, paragraphs: list[str]) -> Iterator[_Line]:
    yield "user", [{"type": "text", "text": chance.choice(paragraphs)}], None
    answer = "\n\n".join(chance.choices(paragraphs, k=_PARAGRAPHS_PER_ANSWER))
    yield "assistant", [{"type": "text", "text": answer}], None


def _task(chance: random.Random, sources: list[str], paragraphs: list[str]) -> Iterator[_Line]:
    yield "user", [{"type": "text", "text": chance.choice(paragraphs)}], None
    for number in range(1, _CALLS_PER_TASK + 1):
        yield from _call(chance, chance.choice(sources))
        if number % _CALLS_PER_REMARK == 0:
            yield "assistant", [{"type": "text", "text": chance.choice(paragraphs)}], None


def _call(chance: random.Random, source: str) -> Iterator[_Line]:
    call_id = f"toolu_{chance.getrandbits(96):024x}"
    tool = chance.choice(["Read", "Edit", "Bash"])
    number = chance.randrange(1000)
    arguments = {"file_path": f"/testbed/src/part{number}.py"}
    result: dict[str, Any] = {"type": "tool_result", "tool_use_id": call_id, "content": source}
    if tool == "Bash":
        arguments = {"command": f"cd /testbed && python -m pytest -q tests/test_part{number}.py"}
        if chance.random() < _FAILING_SHARE:
            result.update(content=f"Exit code 1\n{source}\n{_TRACE.format(number)}", is_error=True)
    yield "assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}], None
    yield "user", [result], {"content": source}


def _measure(code: Path, transcript: Path) -> tuple[float, float, int]:
    """Returns the seconds that the hook took, the processor's seconds for all the work, and the number of messages."""
    with temporary_home() as folder:
        event = {"hook_event_name": "Stop", "session_id": _SESSION, "transcript_path": str(transcript)}
        variables = os.environ | {"PYTHONPATH": str(code), "CM_WORKSPACE": "bench", "CM_STANDBY": "off"}
        python = [sys.executable, "-P"]
        subprocess.run([*python, "-m", "cm_core", "init"], env=variables, cwd=folder, check=True, capture_output=True)
        began = time.perf_counter()
        subprocess.run([*python, "-m", "cm_core", "hook"], input=json.dumps(event).encode(), env=variables, cwd=folder)
        hook_seconds = time.perf_counter() - began
        while capture_jobs.waiting(Home.find()):
            time.sleep(0.1)
        messages = Memory("bench").messages().total
    # The background process is no child of ours, so its work is measured in one that is.
    with temporary_home() as folder:
        variables |= {name: os.environ[name] for name in ("CM_HOME", "CM_STATE")}
        before = _processor_seconds()
        import_command = [*python, "-m", "cm_core", "import", str(transcript)]
        subprocess.run(import_command, env=variables, cwd=folder, check=True, capture_output=True)
        return hook_seconds, _processor_seconds() - before, messages


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--talk", action="store_true", help="a transcript of messages alone, all of which are kept")
    options = parser.parse_args()
    with temporary_home() as folder:
        transcript = folder / f"{_SESSION}.jsonl"
        write_transcript(transcript, options.megabytes, with_tools=not options.talk)
        first_release = folder / "first-release"
        first_release.mkdir()
        checkouts.unpack(checkouts.FIRST_RELEASE, first_release)
        print_row("Version", "The hook waits, s", "Messages after one hook", "Processor time of an import, s")
        for name, code in (("First release", first_release), ("Now", checkouts.ROOT)):
            hook_seconds, processor_seconds, messages = _measure(code, transcript)
            print_row(name, f"{hook_seconds:.2f}", messages, f"{processor_seconds:.1f}")


if __name__ == "__main__":
    main()
