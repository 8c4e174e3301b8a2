"""How an import grows with the size of a chat export: python -m bench.importing DATA [--megabytes 30 300]"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
import uuid
from itertools import pairwise
from pathlib import Path
from typing import Any

from bench import datasets, processes
from bench.home import temporary_home
from bench.measuring import print_row
from cm_core import Memory

_TURNS = 40
_QUESTION_LENGTH = 120
# Conversations begin within about a year and a half from November 2023. In Unix time.
_FIRST_MOMENT = 1.7e9
_SECONDS_SPANNED = 50_000_000


def write_export(file: Path, data: Path, megabytes: int) -> None:
    """Writes an export as ChatGPT does. A question is the start of an XQuAD paragraph, and an answer two paragraphs."""
    paragraphs = list(datasets.xquad(data, "en", "en").texts.values())
    chance = random.Random(1)
    with file.open("w") as stream:
        separator = "["
        while stream.tell() < megabytes * 1e6:
            stream.write(separator + json.dumps(_conversation(paragraphs, chance)))
            separator = ","
        stream.write("]")


def _conversation(paragraphs: list[str], chance: random.Random) -> dict[str, Any]:
    ids = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(_TURNS + 1)]
    mapping = {}
    for turn, (parent_id, message_id) in enumerate(pairwise(ids)):
        if turn % 2 == 0:
            role = "user"
            text = chance.choice(paragraphs)[:_QUESTION_LENGTH]
        else:
            role = "assistant"
            text = "\n\n".join(chance.sample(paragraphs, 2))
        message = {"id": message_id, "author": {"role": role}, "content": {"parts": [text]}}
        mapping[message_id] = {"parent": parent_id, "message": message}
    began = _FIRST_MOMENT + chance.randrange(_SECONDS_SPANNED)
    return {"id": ids[0], "create_time": began, "mapping": mapping, "current_node": ids[-1]}


def measure(data: Path, megabytes: int) -> None:
    with temporary_home() as folder:
        file = folder / "conversations.json"
        write_export(file, data, megabytes)
        began = time.perf_counter()
        count, import_peak = _import(file)
        stored = time.perf_counter() - began
        memory = Memory("chats")
        # A search waits for all keywords, but not for the vectors of a bulk import.
        assert memory.search("Super Bowl", kind="message").hits
        searchable = time.perf_counter() - began
        daemon_peak = processes.megabytes(int(memory.status().daemon.pid or 0), "VmHWM")
        print_row(megabytes, f"{count:,}", f"{stored:.0f}", f"{searchable:.0f}", import_peak, daemon_peak)


def _import(file: Path) -> tuple[int, int]:
    """Runs `cm import`. Returns the number of messages, and the process's peak memory in megabytes."""
    command = [sys.executable, "-m", "cm_core", "import", str(file), "-w", "chats", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as importer:
        assert importer.stdout is not None
        count = json.load(importer.stdout)["messages"]
        _, _, usage = os.wait4(importer.pid, 0)
    return count, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[30, 300])
    arguments = parser.parse_args()
    print("| MB | Messages | Stored, s | Searchable, s | Peak of the import, MB | Peak of the daemon, MB |")
    for megabytes in arguments.megabytes:
        measure(arguments.data / "xquad", megabytes)


if __name__ == "__main__":
    main()
