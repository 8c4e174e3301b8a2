"""Keeps the prepared rules of a workspace up to date. `store/local/prepared_rules.py` says what they are for."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from cm_core.config.home import make_folder
from cm_core.model.errors import ContextMemoryError, StoreError
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.store import dialogue, scan
from cm_core.store.local import file_stamps, guard_file, hook_state, prepared_rules
from cm_core.store.local.file_stamps import Stamps
from cm_core.store.local.guard_file import Patterns
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.prepared_rules import Prepared, Reminder
from cm_core.store.workspace import SETTINGS, Workspace
from cm_core.text import quoting

# Beside the folders, these decide which notes there are, and which are templates.
_DECIDING_FILES = (SETTINGS, scan.IGNORE_FILE, ".obsidian/app.json", ".obsidian/templates.json")
# It changes with every session, and has no rules.
_RECORDS = "records/"
_FRAME = (quoting.OPENING, quoting.CLOSING)


def reminders(caller: Caller) -> list[Reminder]:
    """Returns the rules and the proposals of the caller's workspace, and then the rules of `global`."""
    return prepared_rules.reminders_of(prepared_scopes(caller))


def prepared_scopes(caller: Caller) -> list[Prepared]:
    """Returns the rules of the caller's workspace, and then those of `global` unless that is damaged."""
    workspace = caller.workspace()
    of_global = []
    if workspace.name != GLOBAL:
        with suppress(ContextMemoryError):
            of_global = [_prepared(caller, Workspace.open(caller.home, GLOBAL))]
    return [_prepared(caller, workspace), *of_global]


def _prepared(caller: Caller, workspace: Workspace) -> Prepared:
    """Returns a workspace's rules as an agent may see them now. They are worked out only if something has changed."""
    state = str(workspace.home.state)
    if unchanged := prepared_rules.load(state, workspace.name):
        return unchanged
    if not workspace.exists and not workspace.home.state.exists():
        # Merely reading a memory that is not there creates nothing.
        return _without_rules(workspace)
    caller = caller.as_agent()
    stamps = catch_up_with_folders(caller, workspace)
    if workspace.name != GLOBAL:
        # A rule in `global` closes a proposal that says the same. Its file has just been brought up to date.
        file_of_global = prepared_rules.file_of(state, GLOBAL)
        stamps[file_of_global] = file_stamps.stamp_of(file_of_global)
    reserved = None
    with suppress(OSError):
        make_folder(workspace.home.state)
        reserved = prepared_rules.reserve(state, workspace.name)
    try:
        began = time.time_ns()
        rules, files_read = _work_out(caller, workspace)
        stamps_of_files = {file: file_stamps.stamp_of(file) for file in files_read}
        # The stamp of a file that has changed meanwhile may be newer than what was read from it.
        settled_before = began - file_stamps.CLOCK_TICK_NANOSECONDS
        is_settled = all(file_stamps.changed_at(stamp) < settled_before for stamp in stamps_of_files.values())
        if reserved and is_settled:
            with suppress(OSError):
                prepared_rules.save(reserved, rules, stamps | stamps_of_files)
    finally:
        if reserved:
            with suppress(OSError):
                os.unlink(reserved)
    return rules


def _work_out(caller: Caller, workspace: Workspace) -> tuple[Prepared, set[str]]:
    """Returns the rules, and the files that they rest on."""
    if not workspace.exists:
        return _without_rules(workspace), set()
    from cm_core.ops.agent import loadable_notes
    from cm_core.ops.rules.reminders import Collector

    with reading(caller, workspace) as reader:
        loadable_notes.record(reader)
        collector = Collector(reader)
        collected = collector.rules() + collector.proposals()
        refusals = [collector.refusal(rule_id, patterns) for rule_id, patterns in _guards(workspace).items()]
    rules = Prepared(reminders=collected, refusals=refusals, frame=_FRAME, local=str(workspace.local))
    return rules, collector.files_read | {str(guard_file.location(workspace))}


def _without_rules(workspace: Workspace) -> Prepared:
    return Prepared(reminders=[], refusals=[], frame=_FRAME, local=str(workspace.local))


def _guards(workspace: Workspace) -> dict[str, Patterns]:
    """A damaged file of guards blocks nothing, and does not keep the rules from arriving."""
    try:
        return guard_file.load(workspace)
    except StoreError as error:
        hook_state.log_failure(workspace.home, "Reading the guards", error)
        return {}


def catch_up_with_folders(caller: Caller, workspace: Workspace) -> Stamps:
    """Lets the catalog see the files that have come or gone, and returns the stamps that would show the next one.

    A look at every file is slow in a large workspace, so it is taken only if a folder has changed since the last.
    """
    state = HookState(workspace)
    recorded: Stamps = {}
    with suppress(ValueError, TypeError):
        recorded = dict(json.loads("".join(state.read("folders"))))
    if recorded and file_stamps.are_unchanged(recorded):
        return recorded
    stamps = _folder_stamps(workspace)
    if workspace.exists:
        changed_paths = [path for path, stamp in stamps.items() if recorded.get(path) != stamp]
        has_note_folder = any(not Path(path).is_relative_to(dialogue.root(workspace)) for path in changed_paths)
        with reading(caller, workspace, refresh=has_note_folder) as reader:
            reader.dialogue.refresh()
    state.write("folders", [json.dumps(stamps)])
    return stamps


def _folder_stamps(workspace: Workspace) -> Stamps:
    stamps = {}
    paths = [f"{workspace.home.path}/.bindings.json"]
    for root in workspace.roots().values():
        paths += [f"{root}/{name}" for name in _DECIDING_FILES]
    for path in paths:
        stamps[path] = file_stamps.stamp_of(path)

    is_ignored = scan.ignore_rule(workspace)
    folders = [(str(root), prefix) for prefix, root in workspace.roots().items()]
    while folders:
        folder, prefix = folders.pop()
        stamps[folder] = file_stamps.stamp_of(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False) or entry.name.startswith("."):
                    continue
                path = f"{prefix}{entry.name}/"
                if path != _RECORDS and not is_ignored(path):
                    folders.append((entry.path, path))
    return stamps
