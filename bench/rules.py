"""How many standing instructions are proposed as rules, and how much else. It needs no provider.

python -m bench.rules [--tuning] [--chat DATA] [--speed]
"""

import argparse
import json
import time
import tomllib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

from bench import datasets
from bench.home import temporary_home
from bench.measuring import print_row
from cm_core import Memory
from cm_core.ops.reader import reading
from cm_core.ops.rules.proposals import Proposal, open_proposals

_SETS = Path(__file__).with_name("rules")
_FIRST_TIME = datetime(2026, 1, 1, tzinfo=UTC)

# For --speed. One message in 100 is a rule, and no two rules are the same.
_CONVERSATIONS = 2000
_MESSAGES_PER_CONVERSATION = 50
_MESSAGES_PER_RULE = 100
_READINGS = 7


def measure_single_messages(folder: Path, part: str) -> None:
    """Each message is a conversation of its own."""
    for kind, label in (("rules", "Standing instructions proposed"), ("remarks", "Remarks about one task proposed")):
        texts = _labelled(part, kind)
        proposed = _proposed(folder, kind, [[text] for text in texts])
        print_row(label, *_share(len(proposed), len(texts)))


def measure_conversations(folder: Path, part: str) -> None:
    conversations = [conversation["messages"] for conversation in _labelled(part, "conversations")]
    rules: set[str] = set()
    for number, messages in enumerate(conversations):
        rules.update(f"c{number}#{position}" for position, message in enumerate(messages) if message.get("rule"))
    proposed = _proposed(folder, "conversations", [_texts(messages) for messages in conversations])
    print_row("In whole conversations, proposals that are rules", *_share(len(proposed & rules), len(proposed)))
    print_row("In whole conversations, rules proposed", *_share(len(proposed & rules), len(rules)))


def measure_chat(folder: Path, data: Path) -> None:
    """Ordinary chat has next to no rules. Both people of a LoCoMo conversation count as the user."""
    people = json.loads((data / "memora" / "changes.json").read_text(encoding="utf-8"))
    memora = []
    for person in people.values():
        memora.append([message["text"] for message in person["messages"] if message["speaker"] == "user"])
    locomo = []
    for conversation in datasets.locomo(data / "locomo"):
        locomo += [_texts(session["turns"]) for session in conversation["sessions"]]
    for name, conversations in (("Memora", memora), ("LoCoMo", locomo)):
        memory = _imported(folder, name.lower(), conversations)
        # `review` would first wait until the daemon has embedded all of it.
        proposed = sum(proposal.times_said for proposal in _open_proposals(memory))
        print_row(f"Messages of {name} proposed", *_share(proposed, sum(map(len, conversations))))


def measure_speed(folder: Path) -> None:
    """Processor time, with no daemon."""
    rules = cycle(_labelled("tuning", "rules"))
    remarks = cycle(_labelled("tuning", "remarks"))
    conversations: list[list[str]] = [[] for _ in range(_CONVERSATIONS)]
    for number in range(_CONVERSATIONS * _MESSAGES_PER_CONVERSATION):
        is_rule = number % _MESSAGES_PER_RULE == 0
        text = f"{next(rules).rstrip('.')} in part{number}." if is_rule else next(remarks)
        conversations[number // _MESSAGES_PER_CONVERSATION].append(text)
    began = time.process_time()
    memory = _imported(folder, "speed", conversations)
    print_row("Import of 100,000 messages of the user", f"{time.process_time() - began:.1f} s", "")
    durations = []
    for _ in range(_READINGS):
        began = time.process_time()
        count = len(_open_proposals(memory))
        durations.append(1000 * (time.process_time() - began))
    print_row(f"Reading {count} open proposals, after a new rule", f"{durations[0]:.0f} ms", "")
    print_row(f"Reading {count} open proposals again", f"{median(durations[1:]):.0f} ms", "")


def _labelled(part: str, kind: str) -> list[Any]:
    labelled = []
    for file in sorted(_SETS.glob(f"{part}*.toml")):
        labelled += tomllib.loads(file.read_text(encoding="utf-8")).get(kind, [])
    return labelled


def _texts(messages: Iterable[dict[str, Any]]) -> list[str]:
    return [message["text"] for message in messages]


def _imported(folder: Path, name: str, conversations: list[list[str]]) -> Memory:
    """A new workspace with these messages of the user, a minute apart."""
    lines: list[str] = []
    for number, texts in enumerate(conversations):
        for position, text in enumerate(texts):
            at = (_FIRST_TIME + timedelta(minutes=len(lines))).isoformat()
            message = {"conversation": f"c{number}", "id": str(position), "speaker": "user", "at": at, "text": text}
            lines.append(json.dumps(message))
    file = folder / f"{name}.jsonl"
    file.write_text("\n".join(lines), encoding="utf-8")
    memory = Memory(name)
    memory.import_(file)
    return memory


def _proposed(folder: Path, name: str, conversations: list[list[str]]) -> set[str]:
    """The ids of the messages that the inbox shows as a rule, also as the earlier one that another reverses."""
    ids = set()
    for item in _imported(folder, name, conversations).review().items:
        if item.kind == "rule":
            ids.update(item.ids)
            ids.update(statement.id for statement in item.statements)
    return ids


def _open_proposals(memory: Memory) -> list[Proposal]:
    with reading(memory._caller, memory._caller.workspace()) as reader:
        return open_proposals(reader)


def _share(count: int, total: int) -> tuple[str, str]:
    return f"{count} of {total}", f"{count / max(total, 1):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Measure the tuning part, and not the held-out one.")
    parser.add_argument("--chat", type=Path, metavar="DATA", help="Only count the proposals in Memora and LoCoMo.")
    parser.add_argument("--speed", action="store_true", help="Only time the proposals among 100,000 messages.")
    arguments = parser.parse_args()
    part = "tuning" if arguments.tuning else "held-out"
    with temporary_home() as folder:
        if arguments.speed:
            measure_speed(folder)
        elif arguments.chat:
            measure_chat(folder, arguments.chat)
        else:
            measure_single_messages(folder, part)
            measure_conversations(folder, part)


if __name__ == "__main__":
    main()
