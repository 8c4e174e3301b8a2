"""Reads the conversations of `thread_sets/`, whose README describes the format, and brings them into a workspace."""

import random
import re
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from bench import coding_sessions
from bench.home import import_messages
from bench.transcripts import Transcript
from cm_core import Memory

NO_SUBJECT = "-"

_SETS = Path(__file__).parent / "thread_sets"
_NAMED_SPEAKER = re.compile(r"([A-Z][a-z]+): (.*)")
_FIRST_DAY = datetime(2026, 3, 2, 9)


@dataclass(frozen=True)
class Labelled:
    """A conversation, and the subject that it is about."""

    name: str
    subject: str
    start: datetime
    texts: list[str]
    changed: list[str]


def workspaces(file_stem: str) -> dict[str, list[Labelled]]:
    """The conversations of each workspace in a file, the earliest first."""
    by_workspace: dict[str, list[Labelled]] = {}
    conversations: list[Labelled] = []
    for line in (_SETS / f"{file_stem}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("="):
            conversations = by_workspace.setdefault(line.removeprefix("= "), [])
        elif line and not line.startswith("#"):
            conversations.append(_parse(line, len(conversations)))
    return by_workspace


def bring_in(memory: Memory, conversations: Sequence[Labelled]) -> None:
    chats = [conversation for conversation in conversations if not conversation.changed]
    if chats:
        import_messages(memory, (message for chat in chats for message in _messages(chat)))
    with tempfile.TemporaryDirectory() as folder:
        for conversation in conversations:
            if conversation.changed:
                memory.import_(_transcript(conversation, Path(folder)))


def _parse(line: str, number: int) -> Labelled:
    said, _, changed = line.partition(" | @ ")
    subject, *texts = said.split(" | ")
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, said)) if changed else f"chat-{number}"
    return Labelled(name, subject, _FIRST_DAY + timedelta(days=number), texts, changed.split())


def _messages(chat: Labelled) -> Iterator[dict[str, str]]:
    has_names = _NAMED_SPEAKER.fullmatch(chat.texts[0]) and _NAMED_SPEAKER.fullmatch(chat.texts[1])
    for position, text in enumerate(chat.texts):
        speaker = "assistant" if position % 2 else "user"
        if has_names:
            speaker, _, text = text.partition(": ")
        at = chat.start + timedelta(minutes=position)
        yield {
            "conversation": chat.name,
            "id": str(position + 1),
            "speaker": speaker,
            "at": f"{at.isoformat()}Z",
            "text": text,
        }


def _transcript(session: Labelled, folder: Path) -> Path:
    prompt, answer = session.texts
    transcript = Transcript(folder, id=session.name, branch="main", start=session.start.isoformat())
    turn = coding_sessions.Turn(prompt, answer, read=session.changed, changed=session.changed)
    coding_sessions.write_turn(transcript, turn, random.Random(session.name))
    return transcript.file
