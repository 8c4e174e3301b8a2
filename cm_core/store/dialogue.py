"""The original messages: append-only files of JSON Lines, one for each conversation and machine."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.model.errors import BadInput, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.conversations import Message
from cm_core.model.results.health import Problem
from cm_core.store import files, notefile, scan
from cm_core.store.git import locks
from cm_core.store.git.repository import Repository
from cm_core.store.local import machine_name
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text import dates, encoding

FOLDER = "dialogue"
_OPENING = '{"conversation": '
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Transcript:
    """One conversation, merged from its files, in order of time and then of arrival."""

    messages: list[Message] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def root(workspace: Workspace) -> Path:
    return workspace.path / FOLDER


def repository(workspace: Workspace) -> Repository:
    return Repository(root(workspace) / ".git", root(workspace))


def lock(workspace: Workspace) -> AbstractContextManager[None]:
    """Apart from the notes' lock, so that a hook does not wait for a long change."""
    return files.locked(workspace.home.path / ".locks" / f".{workspace.name}.dialogue")


def stem_of(conversation: str) -> str:
    """The conversation's name where every file system can hold it, else something that stands for it."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", conversation) and not re.fullmatch(
        r"con|prn|aux|nul|(com|lpt)\d", conversation
    ):
        return conversation
    return f"{re.sub(r'[^a-z0-9]+', '-', conversation.lower())[:40].strip('-')}~{short_hash(conversation)}"


def listing(workspace: Workspace, stems: Collection[str] | None = None) -> dict[str, list[Path]]:
    """The files of these conversations, or of all. It reads every folder, so ask for many at once."""
    found: dict[str, list[Path]] = {}
    for month in sorted(root(workspace).glob("[0-9]*/[0-9]*/")):
        if scan.is_direct(workspace, month.relative_to(workspace.path).as_posix()):
            for name in sorted(os.listdir(month)):
                stem, _, rest = name.partition(".")
                if (
                    stem
                    and (stems is None or stem in stems)
                    and rest.endswith(".jsonl")
                    and scan.stamp_of(month / name)
                ):
                    found.setdefault(stem, []).append(month / name)
    return found


def read(workspace: Workspace, stem: str, paths: Sequence[Path] | None = None) -> Transcript:
    transcript, sources = Transcript(), []
    for file in listing(workspace, [stem]).get(stem, []) if paths is None else paths:
        own = []
        for number, line, message in parse(files.read(file) or b"", str(file)):
            if message:
                own.append(message)
            elif not (line.startswith(_OPENING[: len(line)]) and not line.endswith("}}")):
                # What a crash tore off was never acknowledged, and is no problem. This is something else.
                transcript.problems.append(Problem(str(file), number, Notice(Code.LINE_IS_NO_MESSAGE)))
        sources.append(own)
    unique: dict[str, Message] = {}
    # The machine that has the most knows the order best.
    for message in (message for own in sorted(sources, key=len, reverse=True) for message in own):
        unique.setdefault(message.message_id, message)
    transcript.messages = sorted(unique.values(), key=lambda message: message.at)
    return transcript


def parse(data: bytes, path: str = "") -> Iterator[tuple[int, str, Message | None]]:
    """Each line that is not blank, with its number."""
    for number, line in enumerate(encoding.clean(encoding.text_of(data)).split("\n"), 1):
        if line := line.strip():
            try:
                stored = json.loads(line)
                conversation, name, speaker, text = (
                    encoding.clean(stored[k]) for k in ("conversation", "id", "speaker", "text")
                )
                at = stored["at"] if _STAMP.fullmatch(stored["at"]) else dates.parse_time(stored["at"])
                metadata = dict(stored.get("metadata") or {})
                if metadata and "\\u" in line:
                    # An escape may stand for half an emoji.
                    metadata = json.loads(encoding.clean(json.dumps(metadata, ensure_ascii=False)))
                yield number, line, message_of(conversation, name, speaker, text, at, metadata, path)
            except (ValueError, KeyError, TypeError, RecursionError, BadInput):
                yield number, line, None


def message_of(
    conversation: str, name: str, speaker: str, text: str, at: str, metadata: dict[str, object], path: str = ""
) -> Message:
    return Message(
        id=f"{conversation}#{name}",
        conversation=conversation,
        message_id=name,
        speaker=speaker,
        at=at,
        text=text,
        metadata=metadata,
        path=path,
    )


def append(workspace: Workspace, messages: Sequence[Message], first_at: str, paths: Sequence[Path]) -> Path:
    """Add messages of one conversation to this machine's file among its `paths`. The caller holds the lock."""
    # Two machines never append to one file, so a sync has nothing to merge.
    stem, here = stem_of(messages[0].conversation), machine_name.name(workspace.home)
    own = (file for file in paths if file.name == f"{stem}.{here}.jsonl")
    file = next(own, root(workspace) / first_at[:4] / first_at[5:7] / f"{stem}.{here}.jsonl")
    if not scan.is_direct(workspace, workspace.relative(file)):
        raise StoreError(f"{file} is behind a symbolic link. Make it a real folder or file.")
    data = "".join(map(_line, messages)).encode()
    earlier, stored_as = encoding.decode(files.read(file) or b"")
    # An editor may have saved it in another encoding, and the two must not mix.
    if not earlier or stored_as.codec != "utf-8":
        files.write(file, (earlier.rstrip("\r\n") + "\n").lstrip().encode() + data)
        return file
    with file.open("a+b") as stream:
        stream.seek(max(stream.tell() - 1, 0))
        # After a torn line, the next one must not be glued to it.
        stream.write(b"\n" * (stream.read(1) not in (b"\n", b"")) + data)
        stream.flush()
        os.fsync(stream.fileno())
    return file


def is_uuid(name: str) -> bool:
    """Such an id means the same message in any conversation: a resumed one repeats the earlier one's."""
    return bool(_UUID.fullmatch(name))


def tombstone(conversation: str, name: str | None = None) -> str:
    """A hash, because the names may be part of what is to be forgotten."""
    if name is None:
        return notefile.stable_id("conversation", conversation)
    return notefile.stable_id("message", "" if is_uuid(name) else conversation, name)


def tombstones(workspace: Workspace) -> set[str]:
    folder = root(workspace) / TOMBSTONES
    return set(os.listdir(folder)) if folder.is_dir() else set()


def is_forgotten(message: Message, buried: set[str]) -> bool:
    return bool(buried) and not buried.isdisjoint(
        [tombstone(message.conversation), tombstone(message.conversation, message.message_id)]
    )


def commit(workspace: Workspace, summary: str = "Add messages") -> None:
    """The caller holds the lock."""
    if not root(workspace).is_dir():
        return
    if not (own := repository(workspace)).exists:
        own.create()
    own.branch()
    locks.free(own.folder, older_than=60)
    own.run("add", "--all", "--", ".")
    if own.text("diff", "--cached", "--name-only"):
        identity = ("-c", "user.name=Context Memory", "-c", "user.email=context-memory@localhost")
        own.run(*identity, "commit", "--quiet", "--no-gpg-sign", "--message", summary)


def _line(message: Message) -> str:
    stored = {"conversation": message.conversation, "id": message.message_id, "speaker": message.speaker}
    return (
        json.dumps(stored | {"at": message.at, "text": message.text, "metadata": message.metadata}, ensure_ascii=False)
        + "\n"
    )
