"""At the start of a session: follows the auto memory, and offers once to import what the client has kept before."""

import os
import shlex
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from cm_core.config.deadlines import stretched
from cm_core.config.home import absolute
from cm_core.formats.histories.clients import HISTORIES
from cm_core.formats.histories.history import History, Transcript
from cm_core.formats.messages import Said
from cm_core.formats.transcripts.compression import open_transcript
from cm_core.formats.transcripts.lines import Lines
from cm_core.formats.transcripts.reader import Did
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.store import dialogue, steps
from cm_core.store.local import bindings, capture_switch, hook_state
from cm_core.store.local.work import followed_memory
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

# The session waits, so the search for a conversation that we lack ends after this time.
_SECONDS_TO_LOOK = 0.25
_LINES_TO_LOOK_AT = 300
_SECONDS_FOR_LOCK = 0.5
_SECONDS_BETWEEN_TRIES = 0.02
# What the section `briefed` of the bindings says about a project. The second leaves the auto memory still to offer.
_OFFERED = "offered"
_NO_CONVERSATIONS = "no conversations"


def at_session_start(caller: Caller, session: str, client: str) -> list[Notice]:
    """Returns the offer, or nothing. It never fails, since the briefing matters more."""
    try:
        workspace = caller.workspace()
        history = HISTORIES.get(client)
        if followed_memory.is_following(workspace) and _is_free_soon(workspace):
            _follow_memory(caller, workspace, history)
        return _offer(caller, workspace, session, history) if history else []
    except (ContextMemoryError, OSError) as error:
        hook_state.log_failure(caller.home, "Looking at the client's history", error)
        return []


def _is_free_soon(workspace: Workspace) -> bool:
    """A long change, such as an ingest, must not hold up the briefing. The next session then catches up."""
    deadline = time.monotonic() + _SECONDS_FOR_LOCK
    while workspace.is_being_changed():
        if time.monotonic() > deadline:
            return False
        time.sleep(_SECONDS_BETWEEN_TRIES)
    return True


def _follow_memory(caller: Caller, workspace: Workspace, history: History | None) -> None:
    from cm_core.ops.exchange import auto_memory

    # Not every folder that uses `global` is the project that has been imported.
    project = bindings.for_folder(caller.home, caller.folder).name
    is_same_project = project == workspace.name and project != GLOBAL
    auto_memory.follow(caller, history.memory_folder_of(caller.folder) if history and is_same_project else None)


def _offer(caller: Caller, workspace: Workspace, session: str, history: History) -> list[Notice]:
    project = caller.folder if workspace.name == GLOBAL else workspace.name
    # No workspace can have such a name.
    key = f"{history.name}:{project}"
    state = bindings.load(caller.home)["briefed"].get(key)
    if state == _OFFERED or not capture_switch.is_on(workspace):
        return []
    kinds = []
    if state != _NO_CONVERSATIONS:
        files = [file for file in history.files_near(caller.folder) if not file.stem.endswith(session)]
        if files and _Search(caller, workspace, history).finds_something_new(files):
            kinds.append("earlier conversations")
        elif files:
            bindings.save(caller.home, "briefed", {key: _NO_CONVERSATIONS})
    if _has_new_memory(workspace, history.memory_folder_of(caller.folder)):
        kinds.append("auto memory")
    if not kinds:
        return []
    bindings.save(caller.home, "briefed", {key: _OFFERED})
    command = _command(caller, workspace, history)
    return [Notice(Code.HISTORY_CAN_BE_IMPORTED, what=" and ".join(kinds), client=history.title, command=command)]


def _command(caller: Caller, workspace: Workspace, history: History) -> str:
    """The user's shell need not have the variables with which the client was started."""
    words = ["cm", "import", history.name]
    if (caller.folder / history.name).exists():
        words.append("--history")
    if workspace.name != bindings.for_folder(caller.home, caller.folder).name:
        words += ["-w", workspace.name]
    if folder := os.environ.get(history.folder_variable):
        return f"{history.folder_variable}={shlex.quote(str(absolute(folder)))} {shlex.join(words)}"
    return shlex.join(words)


def _has_new_memory(workspace: Workspace, folder: Path | None) -> bool:
    if folder is None or followed_memory.is_following(workspace) or not any(folder.glob("*.md")):
        return False
    from cm_core.ops.exchange import auto_memory

    return auto_memory.has_something_new(workspace, folder, capture_switch.pauses(workspace))


class _Search:
    """Looks for a transcript of this project from which an import would bring something."""

    def __init__(self, caller: Caller, workspace: Workspace, history: History) -> None:
        self._caller = caller
        self._workspace = workspace
        self._history = history
        self._project = bindings.for_folder(caller.home, caller.folder).name
        self._pauses = capture_switch.pauses(workspace)
        self._tombstones = dialogue.tombstones(workspace)
        self._stems_with_messages = dialogue.listing(workspace).keys()
        self._stems_with_steps = steps.listing(workspace).keys()

    def finds_something_new(self, files: Iterable[Path]) -> bool:
        deadline = time.monotonic() + stretched(_SECONDS_TO_LOOK)
        for file in files:
            with suppress(BadInput, OSError):
                transcript = self._history.describe(file)
                if transcript and self._is_of_this_project(transcript) and self._has_something_new(transcript):
                    return True
            if time.monotonic() > deadline:
                break
        return False

    def _is_of_this_project(self, transcript: Transcript) -> bool:
        if transcript.folder is None:
            return False
        if self._project == GLOBAL:
            return transcript.folder == self._caller.folder
        return bindings.for_folder(self._caller.home, transcript.folder).name == self._project

    def _has_something_new(self, transcript: Transcript) -> bool:
        """Version 0.1.0 kept a conversation's messages, and not its steps."""
        stem = dialogue.stem_of(transcript.conversation)
        is_forgotten = dialogue.tombstone(transcript.conversation) in self._tombstones
        # The hooks have seen such a session, and keep it by themselves.
        is_hooked = hook_state.beginning(self._caller.home, transcript.conversation) is not None
        if is_forgotten or is_hooked or stem in self._stems_with_steps:
            return False
        for item in _first_items(transcript):
            if isinstance(item, Said):
                if stem not in self._stems_with_messages and not self._is_paused(item.at):
                    return True
            elif not self._is_paused(item.step.at):
                return True
        return False

    def _is_paused(self, at: str | None) -> bool:
        try:
            moment = datetime.fromisoformat(at or "").timestamp()
        except ValueError:
            return bool(self._pauses)
        # A message's time is cut to the second.
        return any(pause.overlaps(moment, moment + 1) for pause in self._pauses)


def _first_items(transcript: Transcript) -> Iterator[Said | Did]:
    """Yields the messages and the tool calls in a transcript's first lines."""
    lines = Lines(transcript.conversation)
    with open_transcript(transcript.path) as stream:
        for data in islice(stream, _LINES_TO_LOOK_AT):
            with suppress(BadInput):
                yield from lines.read(encoding.text_of(data)).contents
