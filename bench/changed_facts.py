"""Reads the sets of changed facts: ours in `changes/`, and Memora."""

import json
import tomllib
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

CHANGE = "change"
LOOK_ALIKE = "look-alike"
DUPLICATE = "duplicate"

_FOLDER = Path(__file__).with_name("changes")
_HELD_OUT_ONE_IN = 3
_STARTS = {"earlier": datetime(2026, 3, 1, 9), "later": datetime(2026, 6, 1, 9)}


@dataclass(frozen=True)
class NotePair:
    kind: str
    # Such as "announced", "silent" or "other-scope".
    how: str
    earlier: str
    later: str
    question: str = ""


@dataclass(frozen=True)
class Notes:
    """The pairs of notes of one workspace."""

    name: str
    is_held_out: bool
    pairs: list[NotePair]


@dataclass(frozen=True)
class Value:
    """A question, the conversation with its right answer, and those with an earlier value or with a look-alike."""

    question: str
    right: str
    wrong: frozenset[str]
    kind: str = CHANGE


@dataclass(frozen=True)
class Chats:
    """The conversations of one person."""

    name: str
    is_held_out: bool
    messages: list[dict[str, str]]
    values: list[Value]


def notes() -> list[Notes]:
    workspaces = []
    for file in sorted(_FOLDER.glob("notes-*.toml")):
        if "training" in file.stem:
            continue
        pairs = [NotePair(**fields) for fields in _pairs_in(file)]
        workspaces.append(Notes(file.stem, "held-out" in file.stem, pairs))
    return workspaces


def talks() -> list[Chats]:
    people = []
    for file in sorted(_FOLDER.glob("talks-*.toml")):
        messages = []
        values = []
        for number, pair in enumerate(_pairs_in(file)):
            earlier = f"earlier-{number}"
            later = f"later-{number}"
            messages += _messages(earlier, pair["earlier"], _STARTS["earlier"] + timedelta(days=number))
            messages += _messages(later, pair["later"], _STARTS["later"] + timedelta(days=number))
            if pair["kind"] == CHANGE:
                values.append(Value(pair["question"], later, frozenset([earlier])))
            else:
                values.append(Value(pair["question"], earlier, frozenset([later]), LOOK_ALIKE))
        people.append(Chats(file.stem, "held-out" in file.stem, messages, values))
    return people


def memora(folder: Path) -> list[Chats]:
    """Memora (Uddin et al., 2026, Apache-2.0), from changes.json. Every third person is held out."""
    people = []
    for number, (name, person) in enumerate(json.loads((folder / "changes.json").read_bytes()).items(), 1):
        values = []
        for change in person["changes"]:
            values.append(Value(change["question"], change["latest"], frozenset(change["earlier"])))
        people.append(Chats(name.replace("_", "-"), number % _HELD_OUT_ONE_IN == 0, person["messages"], values))
    return people


def in_passing(chats: Chats) -> Chats:
    """Makes each conversation with a latest value one long message: all that the user says in it, and no reply."""
    latest = {value.right for value in chats.values}
    messages = [message for message in chats.messages if message["conversation"] not in latest]
    for conversation in sorted(latest):
        of_conversation = [message for message in chats.messages if message["conversation"] == conversation]
        by_user = [message for message in of_conversation if message["speaker"] == "user"]
        messages.append(by_user[0] | {"text": " ".join(message["text"] for message in by_user)})
    return replace(chats, name=f"{chats.name}-in-passing", messages=messages)


def _pairs_in(file: Path) -> list[dict[str, Any]]:
    return list(tomllib.loads(file.read_text(encoding="utf-8"))["pairs"])


def _messages(conversation: str, texts: list[str], start: datetime) -> list[dict[str, str]]:
    """The user begins, and the assistant answers."""
    messages = []
    for position, text in enumerate(texts):
        speaker = "assistant" if position % 2 else "user"
        at = (start + timedelta(minutes=position)).isoformat()
        messages.append({"conversation": conversation, "id": str(position), "speaker": speaker, "at": at, "text": text})
    return messages
