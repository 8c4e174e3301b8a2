"""Looks at everything that the memory needs, and says what to do about each finding."""

import os
import re
import shutil
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from cm_core.index.postgres import binaries
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Check, Diagnosis
from cm_core.ops.agent import setup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health import indexing, status
from cm_core.providers.local import models
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import known_backups
from cm_core.store.git import commit_queue, hand_edits
from cm_core.store.git.repository import repositories
from cm_core.store.local import hook_state
from cm_core.text.naming import shorten

_OLDEST_GIT = (2, 30)
_LOW_BYTES, _FULL_BYTES, _OLD_BACKUP_DAYS, _SHOWN = 2e9, 5e7, 14, 10


@operation
def doctor(caller: Caller, *, fix: bool = False) -> Diagnosis:
    """Without `fix`, nothing is downloaded and no note is changed.

    With it, waiting commits and downloads are made, the workspace is closed to others, and the daemon starts anew.
    """
    checks = []
    for name, (look, mend) in _PARTS.items():
        found, fixed = _looked(name, look, caller), None
        if fix and mend and any(each.state != "ok" for each in found):
            try:
                fixed = mend(caller)
            except (ContextMemoryError, OSError) as error:
                found = [replace(each, state="broken", detail=f"{reason(error)}.") for each in found[:1]]
            else:
                found = _looked(name, look, caller)
        checks += [replace(found[0], fixed=fixed), *found[1:]]
    return Diagnosis(all(each.state != "broken" for each in checks), checks)


# A state, what was found, and the remedy.
Findings = Iterator[tuple[str, str, str | None]]


def _looked(name: str, look: Callable[[Caller], Findings], caller: Caller) -> list[Check]:
    try:
        return [Check(name=name, state=state, detail=detail, remedy=remedy) for state, detail, remedy in look(caller)]
    except (ContextMemoryError, OSError) as error:
        return [
            Check(name=name, state="broken", detail=f"{reason(error)}.", remedy="Mend that, then run cm doctor again.")
        ]


def _python(caller: Caller) -> Findings:
    yield "ok", f"{sys.version.split()[0]}, at {sys.executable}.", None


def _git(caller: Caller) -> Findings:
    said = (
        subprocess.run(["git", "--version"], capture_output=True, text=True, check=False).stdout
        if shutil.which("git")
        else ""
    )
    if (version := tuple(map(int, re.findall(r"\d+", said)[:2]))) >= _OLDEST_GIT:
        yield "ok", f"{said.strip()}.", None
    else:
        found = f"{said.strip()} is too old" if version else "It is not on the PATH"
        yield "broken", f"{found}. Notes are saved, and their commits wait.", "Install git 2.30 or newer."


def _settings(caller: Caller) -> Findings:
    remote = [role for role in caller.home.settings().roles if role.provider != "local"]
    named = ", ".join(f"{role.name} ({role.model})" for role in remote)
    yield (
        "ok",
        f"A provider has these roles: {named}." if remote else "No provider is set, so no text leaves this machine.",
        None,
    )
    for role in (each for each in remote if each.key_variable and not os.environ.get(each.key_variable)):
        yield "warning", f"The {role.name} has no key here.", f"Set {role.key_variable}."


def _store(caller: Caller) -> Findings:
    if not (workspace := caller.workspace()).exists:
        yield "optional", f"The workspace {workspace.name} has no notes yet.", "cm add saves the first."
        return
    found = status.status(caller)
    yield "ok", f"{workspace.notes_path}: {found.nodes:,} notes and {found.messages:,} messages.", None
    if not os.access(workspace.notes_path, os.W_OK):
        yield "broken", f"{workspace.notes_path} cannot be written to.", "Make it writable."
    for warning in found.warnings:
        yield "warning", warning, None
    for problem in found.problems[:_SHOWN]:
        yield "warning", problem.path + f", line {problem.line}" * bool(problem.line), problem.message
    if len(found.problems) > _SHOWN:
        yield "warning", f"{len(found.problems) - _SHOWN} more files need a look.", "cm status lists them."


def _history(caller: Caller) -> Findings:
    if not (workspace := caller.workspace()).exists:
        yield "optional", "There is none yet.", None
        return
    try:
        for repository in (each for each in repositories(workspace).values() if each.exists):
            # git takes a sync service's copy of a ref for damage. The store's check names those.
            commits_only = sorted(set(repository.refs().values())) if repository.stray_refs() else []
            repository.run("fsck", "--no-dangling", "--no-progress", *commits_only)
    except Unavailable as error:
        remedy = "The notes are not affected. Restore a backup under another name, or move .git away to start anew."
        yield "broken", f"{shorten(reason(error), 300)}.", remedy
        return
    if queued := len(commit_queue.queued(workspace)):
        yield "warning", f"{queued} commits are waiting for git.", "cm doctor --fix makes them, or says why it cannot."
    else:
        yield "ok", "git finds it whole.", None


def _commit(caller: Caller) -> str | None:
    if not (workspace := caller.workspace()).exists:
        return None
    if refusal := hand_edits.commit_in(workspace):
        raise Unavailable(refusal[0])
    return "Committed what was waiting."


def _permissions(caller: Caller) -> Findings:
    """What we create is owner-only. A clone has its umask's modes."""
    folder = caller.workspace().path
    if folder.exists() and folder.stat().st_mode & 0o077 and caller.home.path.stat().st_mode & 0o011:
        yield "warning", f"Other users can open {folder}.", "cm doctor --fix closes it."
    else:
        yield "ok", "Only you can open the workspace.", None


def _close(caller: Caller) -> str:
    (folder := caller.workspace().path).chmod(stat.S_IMODE(folder.stat().st_mode) & 0o700)
    return f"Closed {folder} to other users."


def _is_downloaded(caller: Caller) -> tuple[bool, bool]:
    return binaries.is_at_hand(caller.home), models.is_prepared(
        caller.home.settings().embedder_model, caller.home.cache
    )


def _postgres(caller: Caller) -> Findings:
    where = (
        "The server in CM_DATABASE_URL" if caller.home.database_url else f"The private cluster in {caller.home.state}"
    )
    if not all(downloaded := _is_downloaded(caller)):
        found = "It is started once the model is there" if downloaded[0] else "It is not downloaded yet"
        yield "optional", f"{found}.", "The first search does that, and so does cm doctor --fix."
    elif (state := indexing.start_daemon(caller).postgres).code is Code.READY:
        yield "ok", f"{where} is ready.", None
    else:
        yield (
            "broken",
            f"{where} has {state}.",
            "Until that is mended, search reads the files. The index is safe to delete.",
        )


def _model(caller: Caller) -> Findings:
    name = caller.home.settings().embedder_model
    if not all(downloaded := _is_downloaded(caller)):
        found = "is loaded once Postgres is there" if downloaded[1] else "is not downloaded yet"
        yield "optional", f"{name} {found}.", "The first search does that, and so does cm doctor --fix."
    elif (state := indexing.start_daemon(caller).embedder).code is Code.READY:
        yield "ok", f"{name} is ready.", None
    else:
        yield (
            "broken",
            f"{name} has {state}.",
            f"Delete its folder in {caller.home.cache / 'models'}, then run cm doctor --fix.",
        )


def _start_anew(caller: Caller) -> str:
    indexing.stop_daemon(caller)
    started = indexing.start_daemon(caller)
    if failed := next((state for state in (started.postgres, started.embedder) if state.code is not Code.READY), None):
        raise Unavailable(f"The start has {failed}")
    indexing.index(caller)
    return "Started the daemon anew, and brought the index up to date."


def _hooks(caller: Caller) -> Findings:
    is_plugin, programs = setup.installed()
    if gone := [each for each in programs if not os.access(each, os.X_OK)]:
        yield "broken", f"Claude Code's hooks run {gone[0]}, which is gone.", "Run cm setup claude-code."
    elif is_plugin and programs:
        yield "warning", "Both the plugin and cm setup have added hooks.", "Run cm setup claude-code --undo."
    elif is_plugin or programs:
        yield "ok", f"Claude Code has them from {'the plugin' if is_plugin else 'cm setup'}.", None
    else:
        yield "optional", "Claude Code's user settings have none of ours.", "cm setup claude-code adds them."
    if failures := hook_state.recent_failures(caller.home):
        remedy = f"{hook_state.failures_log(caller.home)} lists them. Delete that file to clear this warning."
        yield "warning", f"Failures in the last seven days: {len(failures)}. The latest: {failures[-1]}", remedy


def _backups(caller: Caller) -> Findings:
    if not (made := known_backups(caller.workspace())):
        yield "optional", "There is none.", "cm backup writes one, and [backup] folder in config.toml one a day."
        return
    newest = max(made, key=lambda file: file.stat().st_mtime)
    lacking = read_manifest(newest)["lacking"]
    is_old = (days := int(time.time() - newest.stat().st_mtime) // 86400) > _OLD_BACKUP_DAYS
    yield (
        "warning" if is_old else "ok",
        f"The newest is {days} days old: {newest}",
        "Run cm backup." if is_old else None,
    )
    if lacking:
        yield "optional", f"It lacks {lacking:,} of the workspace's files.", "cm backup names them, and says why."


def _disk(caller: Caller) -> Findings:
    places = (caller.home.path, caller.home.state, caller.home.cache)
    existing = (next(each for each in (place, *place.parents) if each.exists()) for place in places)
    free, where = min((shutil.disk_usage(each).free, each) for each in existing)
    state = "broken" if free < _FULL_BYTES else "warning" if free < _LOW_BYTES else "ok"
    yield state, f"{free / 1e9:.2f} GB are free at {where}.", None if state == "ok" else "Make room there."


_PARTS: dict[str, tuple[Callable[[Caller], Findings], Callable[[Caller], str | None] | None]] = {
    "Python": (_python, None),
    "git": (_git, None),
    "Settings": (_settings, None),
    "Disk space": (_disk, None),
    "Store": (_store, None),
    "History": (_history, _commit),
    "Permissions": (_permissions, _close),
    "Postgres": (_postgres, _start_anew),
    "Model": (_model, None),
    "Hooks": (_hooks, None),
    "Backups": (_backups, None),
}
