"""Brings the index of hints up to date. `store/local/work/tool_index.py` says what it is for."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

from cm_core.config.home import make_folder
from cm_core.model.errors import ContextMemoryError
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.ops.rules.preparing import catch_up_with_folders
from cm_core.ops.work import from_checkout
from cm_core.ops.work.from_conversations import ConversationSources
from cm_core.ops.work.from_notes import NoteSources
from cm_core.ops.work.project_folder import ProjectFolder
from cm_core.store.local import hook_state, prepared_rules
from cm_core.store.local.work import tool_index, tool_index_writer
from cm_core.store.local.work.tool_index import Seal
from cm_core.store.local.work.tool_index_writer import Source, Writer
from cm_core.store.project.checkout import Checkout
from cm_core.store.workspace import Workspace
from cm_core.text import quoting

_SOURCES_PER_TRANSACTION = 100
_FRAME = (quoting.OPENING, quoting.CLOSING)
_NO_HINTS = Seal(frame=_FRAME, has_hints=False)


def prepare(caller: Caller, project: ProjectFolder, deadline: float, *, trusts_seal: bool) -> dict[str, Seal]:
    """Updates the indexes of the caller's workspace and of `global`, and returns their seals by their names.

    What is not done at the deadline, on the monotonic clock, is left to the next call. With `trusts_seal`, an index
    whose seal holds is left as it is.
    """
    workspace = caller.workspace()
    seals = {GLOBAL: _NO_HINTS}
    if workspace.name != GLOBAL:
        with suppress(ContextMemoryError):
            seals[GLOBAL] = _prepared(caller, Workspace.open(caller.home, GLOBAL), None, deadline, trusts_seal)
    seals[workspace.name] = _prepared(caller, workspace, project, deadline, trusts_seal)
    return seals


def ask_about_branches(caller: Caller, project: ProjectFolder, origins: Collection[tuple[str, str]]) -> None:
    """Finds out whether these branches, each with its commit, are merged."""
    workspace = caller.workspace()
    with tool_index_writer.writing(str(caller.home.state), workspace.name) as writer:
        from_checkout.update_branches(writer, project, _checkout_of(caller, workspace, project), origins)


def without_hints(caller: Caller) -> dict[str, Seal]:
    return {GLOBAL: _NO_HINTS, caller.workspace().name: _NO_HINTS}


def _prepared(
    caller: Caller, workspace: Workspace, project: ProjectFolder | None, deadline: float, trusts_seal: bool
) -> Seal:
    """An index that cannot be written has no hints. A damaged one is made anew."""
    if not workspace.exists and not workspace.home.state.exists():
        # Merely reading a memory that is not there creates nothing.
        return _NO_HINTS
    state = str(workspace.home.state)
    for _ in range(2):
        try:
            make_folder(workspace.home.state)
            seal = tool_index.load_seal(state, workspace.name)
            if seal is None or not trusts_seal:
                # If the seal holds and a hint does not, a file was changed behind the catalog's back.
                seal = _update_hints(caller.as_agent(), workspace, deadline, checks_dialogue=seal is not None)
            if seal.has_hints and project and project.is_repository:
                _update_checkout(caller, workspace, project)
            return seal
        except (OSError, sqlite3.OperationalError) as error:
            hook_state.log_failure(workspace.home, "Preparing the hints", error)
            break
        except sqlite3.DatabaseError:
            tool_index.discard(state, workspace.name)
    return _NO_HINTS


def _update_hints(caller: Caller, workspace: Workspace, deadline: float, *, checks_dialogue: bool) -> Seal:
    folder_stamps = catch_up_with_folders(caller, workspace)
    if not workspace.exists:
        tool_index.discard(workspace.home.state, workspace.name)
        with _sealing(workspace) as reserved:
            tool_index.save_seal(reserved, _NO_HINTS, folder_stamps)
        return _NO_HINTS
    with (
        tool_index_writer.writing(str(workspace.home.state), workspace.name) as writer,
        reading(caller, workspace, refresh=True) as reader,
    ):
        if checks_dialogue or not reader.dialogue.identity:
            reader.dialogue.refresh()
        with _sealing(workspace) as reserved:
            is_complete = _update_sources(reader, writer, deadline)
            seal = Seal(frame=_FRAME, has_hints=writer.has_hints())
            if is_complete:
                tool_index.save_seal(reserved, seal, folder_stamps)
    return seal


@contextmanager
def _sealing(workspace: Workspace) -> Iterator[str]:
    """Gives the block a file for the seal. A change of the catalog deletes it, so that no seal is saved after that."""
    reserved = prepared_rules.reserve(str(workspace.home.state), workspace.name)
    try:
        yield reserved
    finally:
        with suppress(OSError):
            os.unlink(reserved)


def _update_sources(reader: Reader, writer: Writer, deadline: float) -> bool:
    """Returns whether all was done in time. What is outdated goes in any case, and some of the rest is always done."""
    notes = NoteSources(reader, writer)
    conversations = ConversationSources(reader, writer)
    writer.remove(notes.outdated | conversations.outdated)
    missing = _in_turns(conversations.missing(), notes.missing())
    while batch := list(islice(missing, _SOURCES_PER_TRANSACTION)):
        writer.store(batch)
        if len(batch) == _SOURCES_PER_TRANSACTION and time.monotonic() > deadline:
            return False
    return True


def _in_turns(one: Iterator[Source], other: Iterator[Source]) -> Iterator[Source]:
    """So the latest of both kinds are there first."""
    return filter(None, chain.from_iterable(zip_longest(one, other)))


def _update_checkout(caller: Caller, workspace: Workspace, project: ProjectFolder) -> None:
    checkout = _checkout_of(caller, workspace, project)
    with tool_index_writer.writing(str(workspace.home.state), workspace.name) as writer:
        from_checkout.update_places(writer, project, checkout)
        from_checkout.update_branches(writer, project, checkout, needed=())


def _checkout_of(caller: Caller, workspace: Workspace, project: ProjectFolder) -> Checkout | None:
    return Checkout.of(workspace, Path(project.top), is_hurried=caller.is_hook)
