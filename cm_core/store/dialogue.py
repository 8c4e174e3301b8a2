"""Stores the original messages of conversations, in files of JSON Lines that are only appended to.

A conversation has one file for each machine: `dialogue/<year>/<month>/<stem>.<machine>.jsonl`. The stem is the
conversation's name in a form that any file system can hold. The folder is a git repository of its own.
"""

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
from cm_core.model.problem import Problem
from cm_core.model.results.conversations import Message, message_record
from cm_core.store import files, note_ids, scan
from cm_core.store.git import locks
from cm_core.store.git.repository import Repository
from cm_core.store.local import machine_name
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text import dates, encoding

FOLDER = "dialogue"
# The folder within it that has the steps. It is another repository.
STEPS = "steps"
# How every line that we write begins and ends.
_LINE_START = '{"conversation": '
_LINE_END = "}}"
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PORTABLE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_MAX_SLUG_CHARACTERS = 40
# A lock of git's that is older than this was left by a process that died.
_STALE_LOCK_SECONDS = 60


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
    """The lock for writing messages. It is not the notes' lock, so that a hook does not wait for a long change."""
    return files.locked(workspace.home.path / ".locks" / f".{workspace.name}.dialogue")


def stem_of(conversation: str) -> str:
    """How a conversation's files are named: by its name if any file system can hold that, else by a slug and a hash."""
    if _PORTABLE_NAME.fullmatch(conversation) and not _RESERVED_ON_WINDOWS.fullmatch(conversation):
        return conversation
    hyphenated = re.sub(r"[^a-z0-9]+", "-", conversation.lower())
    slug = hyphenated[:_MAX_SLUG_CHARACTERS].strip("-")
    return f"{slug}~{short_hash(conversation)}"


def listing(workspace: Workspace, stems: Collection[str] | None = None) -> dict[str, list[Path]]:
    """The files of these conversations, or of all, by stem. It reads every folder, so ask for many at once."""
    return listing_below(workspace, root(workspace), stems)


def listing_below(workspace: Workspace, folder: Path, stems: Collection[str] | None) -> dict[str, list[Path]]:
    """Like `listing`, for any folder that holds years and months."""
    files_by_stem: dict[str, list[Path]] = {}
    for month in sorted(folder.glob("[0-9]*/[0-9]*/")):
        if not scan.is_direct(workspace, month.relative_to(workspace.path).as_posix()):
            continue
        for name in sorted(os.listdir(month)):
            stem, _, rest = name.partition(".")
            is_wanted = stems is None or stem in stems
            if stem and is_wanted and rest.endswith(".jsonl") and scan.stamp_of(month / name):
                files_by_stem.setdefault(stem, []).append(month / name)
    return files_by_stem


def read(workspace: Workspace, stem: str, paths: Sequence[Path] | None = None) -> Transcript:
    """Read one conversation. Pass its files as `paths` if they have been listed already."""
    if paths is None:
        paths = listing(workspace, [stem]).get(stem, [])
    parts = [_read_file(file) for file in paths]
    problems = []
    for part in parts:
        problems.extend(part.problems)
    # The machine that has the most messages knows their order best, so its file comes first.
    parts.sort(key=lambda part: len(part.messages), reverse=True)
    by_id: dict[str, Message] = {}
    for part in parts:
        for message in part.messages:
            by_id.setdefault(message.message_id, message)
    messages = sorted(by_id.values(), key=lambda message: message.at)
    return Transcript(messages, problems)


def parse(data: bytes, path: str = "") -> Iterator[tuple[int, str, Message | None]]:
    """For each line that is not blank: its number, its text, and its message, or None if it is no message."""
    text = encoding.clean(encoding.text_of(data))
    for number, raw_line in enumerate(text.split("\n"), 1):
        if line := raw_line.strip():
            yield number, line, _parse_line(line, path)


def message_of(
    conversation: str, name: str, speaker: str, text: str, at: str, metadata: dict[str, object], path: str = ""
) -> Message:
    """A message with its id. `name` is its id within the conversation."""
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
    """Add messages of one conversation to this machine's file, and return that file. The caller holds the lock.

    `paths` are the conversation's files so far. A new one goes into the folder for the month of `first_at`.
    """
    file = file_of_this_machine(workspace, root(workspace), messages[0].conversation, first_at, paths)
    append_lines(workspace, file, [json.dumps(message_record(message), ensure_ascii=False) for message in messages])
    return file


def append_lines(workspace: Workspace, file: Path, lines: Sequence[str]) -> None:
    """Add lines to a file, which may be new, and wait until they are on the disk."""
    if not scan.is_direct(workspace, workspace.relative(file)):
        raise StoreError(f"{file} is behind a symbolic link. Make it a real folder or file.")
    new_lines = "".join(f"{line}\n" for line in lines).encode()
    earlier_text, stored_as = encoding.decode(files.read(file) or b"")
    if earlier_text and stored_as.codec == "utf-8":
        _append_bytes(file, new_lines)
    else:
        # The file is new, or an editor has saved it in another encoding. Two encodings must not mix.
        earlier_lines = (earlier_text.rstrip("\r\n") + "\n").lstrip()
        files.write(file, earlier_lines.encode() + new_lines)


def file_of_this_machine(
    workspace: Workspace, folder: Path, conversation: str, first_at: str, paths: Sequence[Path]
) -> Path:
    """The file among `paths` that this machine writes to, or a new one below `folder`, in the month of `first_at`."""
    # Two machines never append to one file, so a sync has nothing to merge.
    name = f"{stem_of(conversation)}.{machine_name.name(workspace.home)}.jsonl"
    for file in paths:
        if file.name == name:
            return file
    year = first_at[:4]
    month = first_at[5:7]
    return folder / year / month / name


def normal_time(stored_time: str) -> str:
    """A line's time in the form that we write. A person may have typed another."""
    return stored_time if _STAMP.fullmatch(stored_time) else dates.parse_time(stored_time)


def is_uuid(name: str) -> bool:
    """Whether a message's id is a UUID.

    Such an id means the same message in any conversation: a resumed one repeats the messages of the earlier one.
    """
    return bool(_UUID.fullmatch(name))


def tombstone(conversation: str, name: str | None = None) -> str:
    """The name of the file that marks a conversation, or one message of it, as forgotten.

    It is a hash, because the names may be part of what is to be forgotten.
    """
    if name is None:
        return note_ids.stable_id("conversation", conversation)
    if is_uuid(name):
        return note_ids.stable_id("message", "", name)
    return note_ids.stable_id("message", conversation, name)


def tombstones(workspace: Workspace) -> set[str]:
    """The tombstones of all forgotten conversations and messages."""
    return tombstones_below(root(workspace))


def tombstones_below(top: Path) -> set[str]:
    """The tombstones in the repository of the messages, or in that of the steps."""
    folder = top / TOMBSTONES
    return set(os.listdir(folder)) if folder.is_dir() else set()


def is_forgotten(message: Message, forgotten: set[str]) -> bool:
    """Whether the tombstone of a message, or of its conversation, is among those in `forgotten`."""
    return has_tombstone(message.conversation, message.message_id, forgotten)


def has_tombstone(conversation: str, name: str, forgotten: set[str]) -> bool:
    """Like `is_forgotten`, for the id of a message or a step."""
    if not forgotten:
        return False
    return tombstone(conversation) in forgotten or tombstone(conversation, name) in forgotten


def commit(workspace: Workspace, summary: str = "Add messages") -> None:
    """Commit whatever has changed in the conversations' folder. The caller holds the lock."""
    if not root(workspace).is_dir():
        return
    if (root(workspace) / STEPS).exists():
        ignore_steps(workspace)
    commit_all(repository(workspace), summary)


def ignore_steps(workspace: Workspace) -> None:
    """Keeps the steps out of the messages' repository, also when the first release commits to it."""
    file = root(workspace) / ".gitignore"
    patterns = (files.read_plain(file) or b"").splitlines()
    pattern = f"/{STEPS}/".encode()
    if pattern not in patterns:
        files.write(file, b"\n".join([*patterns, pattern, b""]))


def commit_all(git: Repository, summary: str) -> None:
    """Commit whatever has changed in a repository, which may be new."""
    if not git.exists:
        git.create()
    # This raises an error if git is in no state to take a commit, as during a merge.
    git.branch()
    locks.free(git.folder, older_than=_STALE_LOCK_SECONDS)
    git.run("add", "--all", "--", ".")
    if git.text("diff", "--cached", "--name-only"):
        identity = ("-c", "user.name=Context Memory", "-c", "user.email=context-memory@localhost")
        git.run(*identity, "commit", "--quiet", "--no-gpg-sign", "--message", summary)


def is_cut_off(line: str, ending: str = _LINE_END) -> bool:
    """Whether a crash interrupted the writing of this line. It was never acknowledged then, and is no problem."""
    starts_like_ours = line.startswith(_LINE_START) or _LINE_START.startswith(line)
    return starts_like_ours and not line.endswith(ending)


def _read_file(file: Path) -> Transcript:
    transcript = Transcript()
    for number, line, message in parse(files.read(file) or b"", str(file)):
        if message:
            transcript.messages.append(message)
        elif not is_cut_off(line):
            transcript.problems.append(Problem(str(file), number, Notice(Code.LINE_IS_NO_MESSAGE)))
    return transcript


def _parse_line(line: str, path: str) -> Message | None:
    try:
        stored = json.loads(line)
        conversation = encoding.clean(stored["conversation"])
        name = encoding.clean(stored["id"])
        speaker = encoding.clean(stored["speaker"])
        text = encoding.clean(stored["text"])
        at = normal_time(stored["at"])
        metadata = dict(stored.get("metadata") or {})
        if metadata and "\\u" in line:
            # An escape may stand for half an emoji.
            metadata = json.loads(encoding.clean(json.dumps(metadata, ensure_ascii=False)))
        return message_of(conversation, name, speaker, text, at, metadata, path)
    except (ValueError, KeyError, TypeError, RecursionError, BadInput):
        return None


def _append_bytes(file: Path, lines: bytes) -> None:
    with file.open("a+b") as stream:
        stream.seek(max(stream.tell() - 1, 0))
        last_byte = stream.read(1)
        if last_byte not in (b"\n", b""):
            # The last line was cut off, and the next must not be glued to it.
            lines = b"\n" + lines
        stream.write(lines)
        stream.flush()
        os.fsync(stream.fileno())
    files.settle(file)
