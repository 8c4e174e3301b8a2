"""How well threads are proposed, and conversations for a thread.

python -m bench.layers.threads [--tuning] [--data FOLDER]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from bench import datasets
from bench.home import import_messages, temporary_home
from bench.layers import recurring_subjects
from bench.layers.recurring_subjects import NO_SUBJECT, Labelled
from bench.measuring import print_row, share
from cm_core import InboxItem, Memory
from cm_core.model.subjects import LEAST_CONVERSATIONS

# A proposed thread is right if at least this share of its conversations have one subject.
_LEAST_PURITY = 0.75
# A thread that exists has the first of its subject's conversations.
_CONVERSATIONS_IN_THREAD = 2
_COLUMNS = {
    "right": "Proposed threads that are right",
    "found": "Subjects that get one",
    "members": "Their conversations that it names",
    "join right": "Proposed joins that are right",
    "join found": "Conversations that get theirs",
    "join silent": "Silence for those of no thread",
}

Outcomes = dict[str, list[bool]]


def measure_new_threads(name: str, conversations: list[Labelled], outcomes: Outcomes) -> None:
    memory = Memory(name)
    recurring_subjects.bring_in(memory, conversations)
    subject_of = {conversation.name: conversation.subject for conversation in conversations}
    recurring = _recurring(conversations)
    named: dict[str, list[str]] = {}
    for item in _about_threads(memory):
        subject, count = Counter(subject_of[conversation] for conversation in item.ids).most_common(1)[0]
        is_right = subject in recurring and subject not in named and count >= _LEAST_PURITY * len(item.ids)
        outcomes["right"].append(is_right)
        if is_right:
            named[subject] = item.ids
    outcomes["found"] += [subject in named for subject in recurring]
    outcomes["members"] += [one.name in named[one.subject] for one in conversations if one.subject in named]


def measure_joins(name: str, conversations: list[Labelled], outcomes: Outcomes) -> None:
    """Each subject but the last gets a thread with its label as the title. The last one's must join none."""
    memory = Memory(name)
    thread_of = {}
    joined = set()
    for subject in _recurring(conversations)[:-1]:
        first = [one.name for one in conversations if one.subject == subject][:_CONVERSATIONS_IN_THREAD]
        thread_of[subject] = memory.thread(subject.capitalize(), conversations=first).id
        joined.update(first)
    if not thread_of:
        return
    proposed = set()
    # The inbox shows only so many at a time.
    while joins := [item for item in _about_threads(memory) if item.ids[-1] in thread_of.values()]:
        for item in joins:
            proposed.add(tuple(item.ids))
            memory.review_dismiss(item.id)
    right = {(one.name, thread_of[one.subject]) for one in conversations if one.subject in thread_of}
    outcomes["join right"] += [pair in right for pair in proposed]
    outcomes["join found"] += [pair in proposed for pair in right if pair[0] not in joined]
    proposed_names = {conversation for conversation, _ in proposed}
    outcomes["join silent"] += [one.name not in proposed_names for one in conversations if one.subject not in thread_of]


def show_after_import(name: str, messages: Iterable[dict[str, str]]) -> None:
    """Prints what the inbox lists, and how many proposals there are if each is dismissed."""
    memory = Memory(name)
    import_messages(memory, messages)
    listed = items = _about_threads(memory)
    total = 0
    while items:
        total += len(items)
        for item in items:
            memory.review_dismiss(item.id)
        items = _about_threads(memory)
    print(f"\n{name}: {len(memory.conversations().conversations)} conversations, {len(listed)} listed, {total} in all")
    for item in listed:
        print(" ", item.effect)


def _recurring(conversations: list[Labelled]) -> list[str]:
    counts = Counter(conversation.subject for conversation in conversations)
    return [subject for subject, count in counts.items() if count >= LEAST_CONVERSATIONS and subject != NO_SUBJECT]


def _about_threads(memory: Memory) -> list[InboxItem]:
    return [item for item in memory.review().items if item.kind == "thread"]


def _as_one_workspace(messages_by_name: Mapping[str, Iterable[dict[str, str]]]) -> Iterable[dict[str, str]]:
    for name, messages in messages_by_name.items():
        for message in messages:
            yield message | {"conversation": f"{name}-{message['conversation']}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="leave the held-out sets out")
    parser.add_argument("--data", type=Path, help="a folder with locomo/ and memora/, to list what an import brings")
    arguments = parser.parse_args()
    print_row("Set", *_COLUMNS.values())
    with temporary_home():
        for side in ["tuning"] if arguments.tuning else ["tuning", "held-out"]:
            for kind in ("chats", "coding"):
                outcomes: Outcomes = {column: [] for column in _COLUMNS}
                for name, conversations in recurring_subjects.workspaces(f"{side}-{kind}").items():
                    measure_new_threads(f"{side}-{name}", conversations, outcomes)
                    measure_joins(f"{side}-{name}", conversations, outcomes)
                print_row(f"{kind.capitalize()}, {side}", *(share(outcomes[column]) for column in _COLUMNS))
        if arguments.data:
            locomo = {one.name: one.messages for one in datasets.locomo_messages(arguments.data / "locomo")}
            show_after_import("locomo", _as_one_workspace(locomo))
            people = json.loads((arguments.data / "memora/changes.json").read_bytes())
            show_after_import("memora", _as_one_workspace({name: one["messages"] for name, one in people.items()}))


if __name__ == "__main__":
    main()
