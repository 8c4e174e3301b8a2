"""What `cm doctor` checks, and how it repairs some of it.

To add a check, write a function that yields each `Finding`, and list it in `PARTS` at the end of this file.
"""

import os
import re
import shutil
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cm_core.config.settings import CLAUDE_CODE, Role
from cm_core.formats.histories.codex import codex_folder
from cm_core.formats.readers import ocr
from cm_core.index.postgres import binaries
from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice_codes import Code
from cm_core.ops.agent import claude_settings, hook_upgrade
from cm_core.ops.agent.clients import codex
from cm_core.ops.caller import Caller
from cm_core.ops.health import hook_activity, indexing, status
from cm_core.providers import claude_program, daily_calls
from cm_core.providers.local import kept_models, models
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import known_backups
from cm_core.store.git import commit_queue, hand_edits
from cm_core.store.git.repository import repositories
from cm_core.store.local import hook_state
from cm_core.store.local.work import hooked_sessions
from cm_core.store.workspace import Workspace
from cm_core.text.naming import shorten
from cm_core.text.plural import counted

# "optional" is for something that is not there yet and need not be. Only "broken" makes the diagnosis fail.
State = Literal["ok", "optional", "warning", "broken"]

_OLDEST_GIT = (2, 30)
_LOW_DISK_BYTES = 2_000_000_000
_FULL_DISK_BYTES = 50_000_000
_OLD_BACKUP_DAYS = 14
_SECONDS_PER_DAY = 24 * 60 * 60
_MAX_PROBLEMS_SHOWN = 10
_MAX_GIT_ERROR_CHARACTERS = 300
_DOWNLOAD_REMEDY = "The first search does that, and so does cm doctor --fix."


@dataclass(frozen=True)
class Finding:
    """`detail` says what was found, and `remedy` what the user can do about it."""

    state: State
    detail: str
    remedy: str | None = None


@dataclass(frozen=True)
class Part:
    """Something that the memory needs. `repair` runs for `--fix`, and returns a sentence about what it did."""

    name: str
    check: Callable[[Caller], Iterator[Finding]]
    repair: Callable[[Caller], str | None] | None = None


def _check_python(caller: Caller) -> Iterator[Finding]:
    version = sys.version.split()[0]
    yield Finding("ok", f"{version}, at {sys.executable}.")


def _check_git(caller: Caller) -> Iterator[Finding]:
    version_line = ""
    if shutil.which("git"):
        version_line = subprocess.run(["git", "--version"], capture_output=True, text=True, check=False).stdout.strip()
    major_and_minor = re.findall(r"\d+", version_line)[:2]
    version = tuple(int(number) for number in major_and_minor)
    if version >= _OLDEST_GIT:
        yield Finding("ok", f"{version_line}.")
    else:
        problem = f"{version_line} is too old" if version else "It is not on the PATH"
        yield Finding("broken", f"{problem}. Notes are saved, and their commits wait.", "Install git 2.30 or newer.")


def _check_settings(caller: Caller) -> Iterator[Finding]:
    settings = caller.home.settings()
    remote_roles = [role for role in settings.roles if role.provider != "local"]
    if not remote_roles:
        yield Finding("ok", "No provider is set, so no text leaves this machine.")
        return
    names = ", ".join(f"{role.name} ({role.model})" for role in remote_roles)
    yield Finding("ok", f"A provider has these roles: {names}.")
    for role in remote_roles:
        if role.key_variable and not os.environ.get(role.key_variable):
            yield Finding("warning", f"The {role.name} has no key here.", f"Set {role.key_variable}.")
    yield from _check_claude_code([role for role in remote_roles if role.provider == CLAUDE_CODE])
    for limit in daily_calls.in_force(settings):
        if daily_calls.used(caller.home, limit) >= limit.calls:
            problem = f"Today's {limit.calls} {limit.counter} calls are used up."
            yield Finding("warning", problem, f"Wait until tomorrow, or raise {limit.setting}.")


def _check_claude_code(roles: list[Role]) -> Iterator[Finding]:
    roles_by_program = {claude_program.find(role): role for role in roles}
    for program, role in roles_by_program.items():
        if program is None:
            remedy = f"Install it, or give its path as command in [{role.name}]."
            yield Finding("warning", "Claude Code was not found.", remedy)
        elif claude_program.is_logged_in(program) is False:
            yield Finding("warning", "Claude Code is not logged in.", "Run claude auth login.")


def _check_disk_space(caller: Caller) -> Iterator[Finding]:
    folders = [_nearest_existing(folder) for folder in (caller.home.path, caller.home.state, caller.home.cache)]
    free_bytes, fullest = min((shutil.disk_usage(folder).free, folder) for folder in folders)
    detail = f"{free_bytes / 1e9:.2f} GB are free at {fullest}."
    if free_bytes < _FULL_DISK_BYTES:
        yield Finding("broken", detail, "Make room there.")
    elif free_bytes < _LOW_DISK_BYTES:
        yield Finding("warning", detail, "Make room there.")
    else:
        yield Finding("ok", detail)


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _check_store(caller: Caller) -> Iterator[Finding]:
    workspace = caller.workspace()
    if not workspace.exists:
        yield Finding("optional", f"The workspace {workspace.name} has no notes yet.", "cm add saves the first.")
        return
    report = status.status(caller)
    notes = counted(report.nodes, "note")
    messages = counted(report.messages, "message")
    yield Finding("ok", f"{workspace.notes_path}: {notes} and {messages}.")
    if not os.access(workspace.notes_path, os.W_OK):
        yield Finding("broken", f"{workspace.notes_path} cannot be written to.", "Make it writable.")
    for warning in report.warnings:
        yield Finding("warning", warning)
    for problem in report.problems[:_MAX_PROBLEMS_SHOWN]:
        place = f"{problem.path}, line {problem.line}" if problem.line else problem.path
        yield Finding("warning", place, problem.message)
    not_shown = len(report.problems) - _MAX_PROBLEMS_SHOWN
    if not_shown > 0:
        yield Finding("warning", f"{not_shown} more files need a look.", "cm status lists them.")


def _check_history(caller: Caller) -> Iterator[Finding]:
    workspace = caller.workspace()
    if not workspace.exists:
        yield Finding("optional", "There is none yet.")
        return
    try:
        _run_git_fsck(workspace)
    except Unavailable as error:
        remedy = "The notes are not affected. Restore a backup under another name, or move .git away to start anew."
        yield Finding("broken", f"{shorten(reason(error), _MAX_GIT_ERROR_CHARACTERS)}.", remedy)
        return
    if waiting := commit_queue.queued(workspace):
        remedy = "cm doctor --fix makes them, or says why it cannot."
        yield Finding("warning", f"{len(waiting)} commits are waiting for git.", remedy)
    else:
        yield Finding("ok", "git finds no damage in it.")


def _run_git_fsck(workspace: Workspace) -> None:
    """Raises Unavailable if one of the workspace's repositories is damaged."""
    for repository in repositories(workspace).values():
        if not repository.exists:
            continue
        # git takes a sync service's conflict copy of a ref for damage. The check of the store reports such copies,
        # so here git is then told to start from the real refs' commits alone.
        start_commits = sorted(set(repository.refs().values())) if repository.stray_refs() else []
        repository.run("fsck", "--no-dangling", "--no-progress", *start_commits)


def _commit_what_waits(caller: Caller) -> str | None:
    workspace = caller.workspace()
    if not workspace.exists:
        return None
    if refusals := hand_edits.commit_in(workspace):
        raise Unavailable(refusals[0])
    return "Committed what was waiting."


def _check_permissions(caller: Caller) -> Iterator[Finding]:
    """A workspace that we create is open to its owner only. One that was cloned has the modes of the user's umask."""
    folder = caller.workspace().path
    is_open_to_others = folder.exists() and folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    # Others reach it only if they can pass through the home.
    if is_open_to_others and caller.home.path.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH):
        yield Finding("warning", f"Other users can open {folder}.", "cm doctor --fix closes it.")
    else:
        yield Finding("ok", "Only you can open the workspace.")


def _close_to_others(caller: Caller) -> str:
    folder = caller.workspace().path
    folder.chmod(folder.stat().st_mode & stat.S_IRWXU)
    return f"Closed {folder} to other users."


@dataclass(frozen=True)
class _Downloads:
    """What has been downloaded. Starting the daemon fetches the rest, so a check starts it only if it has both."""

    postgres: bool
    model: bool


def _downloads(caller: Caller) -> _Downloads:
    home = caller.home
    settings = home.settings()
    model = kept_models.stand_in("embedder", home, settings) or models.prepared(settings.embedder_model, home.cache)
    return _Downloads(postgres=binaries.is_at_hand(home), model=model is not None)


def _check_postgres(caller: Caller) -> Iterator[Finding]:
    downloads = _downloads(caller)
    if not downloads.postgres:
        yield Finding("optional", "It is not downloaded yet.", _DOWNLOAD_REMEDY)
        return
    if not downloads.model:
        yield Finding("optional", "It is started once the model is there.", _DOWNLOAD_REMEDY)
        return

    home = caller.home
    server = "The server in CM_DATABASE_URL" if home.database_url else f"The private cluster in {home.state}"
    state = indexing.start_daemon(caller).postgres
    if state.code is Code.READY:
        yield Finding("ok", f"{server} is ready.")
    else:
        remedy = "Until that is mended, search reads the files. The index is safe to delete."
        yield Finding("broken", f"{server} has {state}.", remedy)


def _check_model(caller: Caller) -> Iterator[Finding]:
    model = caller.home.settings().embedder_model
    downloads = _downloads(caller)
    if not downloads.model:
        yield Finding("optional", f"{model} is not downloaded yet.", _DOWNLOAD_REMEDY)
        return
    if not downloads.postgres:
        yield Finding("optional", f"{model} is loaded once Postgres is there.", _DOWNLOAD_REMEDY)
        return

    daemon = indexing.start_daemon(caller)
    state = daemon.embedder
    if daemon.model_changes:
        for change in daemon.model_changes:
            if change.code is Code.EARLIER_MODEL_KEPT:
                yield Finding("warning", change, "Search works meanwhile. cm doctor --fix tries again now.")
            else:
                yield Finding("ok", change)
    elif state.code is Code.READY:
        yield Finding("ok", f"{model} is ready.")
    else:
        remedy = f"Delete its folder in {caller.home.cache / 'models'}, then run cm doctor --fix."
        yield Finding("broken", f"{model} has {state}.", remedy)


def _restart_daemon(caller: Caller) -> str:
    indexing.stop_daemon(caller)
    daemon = indexing.start_daemon(caller)
    for state in (daemon.postgres, daemon.embedder):
        if state.code is not Code.READY:
            raise Unavailable(f"The start has {state}")
    indexing.update_index(caller)
    return "Started the daemon anew, and brought the index up to date."


def _check_ocr(caller: Caller) -> Iterator[Finding]:
    if not ocr.is_available():
        yield Finding("optional", "Without Tesseract, cm ingest cannot read scans and photos.", ocr.HOW_TO_INSTALL)
    elif missing := ocr.missing_languages():
        yield Finding("optional", f"Tesseract lacks {missing[0]}, and misreads scans in it.", ocr.HOW_TO_INSTALL)
    else:
        yield Finding("ok", "Tesseract reads scans and photos in German and English.")


def _check_hooks(caller: Caller) -> Iterator[Finding]:
    has_plugin, hook_programs = claude_settings.installed()
    missing = [program for program in hook_programs if not os.access(program, os.X_OK)]
    if missing:
        yield Finding("broken", f"Claude Code's hooks run {missing[0]}, which is gone.", "Run cm setup claude-code.")
    elif has_plugin and hook_programs:
        yield Finding("warning", "Both the plugin and cm setup have added hooks.", "Run cm setup claude-code --undo.")
    elif has_plugin:
        yield Finding("ok", "Claude Code has them from the plugin.")
    elif missing_events := hook_upgrade.all_that_is_missing():
        detail = f"Claude Code has them from cm setup, but lacks the one for {', '.join(missing_events)}."
        yield Finding("warning", detail, "Run cm setup claude-code.")
    elif hook_programs:
        yield Finding("ok", "Claude Code has them from cm setup.")
    else:
        yield Finding("optional", "Claude Code's user settings have none of ours.", "cm setup claude-code adds them.")

    if failures := hook_state.recent_failures(caller.home):
        detail = f"Failures in the last seven days: {len(failures)}. The latest: {failures[-1]}"
        remedy = f"{hook_state.failures_log(caller.home)} lists them. Delete that file to clear this warning."
        yield Finding("warning", detail, remedy)


def _check_hook_calls(caller: Caller) -> Iterator[Finding]:
    """Says nothing to someone who has no hooks of ours in Claude Code."""
    calls = hook_activity.of_claude_code(caller.home)
    if calls.are_disabled:
        yield Finding("warning", "Claude Code calls no hook, because of disableAllHooks.", "Take that setting out.")
    elif calls.unhooked_session_at:
        detail = f"Claude Code ran {_ago(calls.unhooked_session_at)}, and that session never called our hooks."
        remedy = "Start a new session, and look at /hooks in it. A setting or a flag, such as --bare, can stop them."
        yield Finding("warning", detail, remedy)
    elif calls.latest:
        yield Finding("ok", f"Claude Code last called a hook {_ago(calls.latest.at)}, for {calls.latest.event}.")
    elif calls.are_installed:
        yield Finding("optional", "The hooks have not been called yet.", "Start a new session of Claude Code.")


def _check_codex(caller: Caller) -> Iterator[Finding]:
    """Says nothing to someone who has no Codex."""
    if not codex_folder().is_dir():
        return
    try:
        installed = codex.installation()
    except BadInput as error:
        # The memory works all the same.
        yield Finding("warning", str(error), "Codex does not start with such a file either.")
        return
    gone = [program for program in installed.programs if not os.access(program, os.X_OK)]
    lacking = installed.missing if installed.has_server else ["the MCP server", *installed.missing]
    if not installed.programs:
        yield Finding("optional", "Codex has no hooks of ours.", "cm setup codex adds them.")
    elif gone:
        yield Finding("broken", f"Codex's hooks run {gone[0]}, which is gone.", "Run cm setup codex.")
    elif lacking:
        yield Finding("warning", f"Codex lacks a part of ours: {', '.join(lacking)}.", "Run cm setup codex.")
    elif installed.are_all_hooks_off:
        yield Finding("warning", "Codex's hooks are switched off.", "Take that out of [features] in its config.toml.")
    elif installed.not_run:
        detail = f"Codex skips the hooks that are not trusted, or are switched off: {', '.join(installed.not_run)}."
        yield Finding("warning", detail, "Start codex, and review them under /hooks.")
    else:
        yield _latest_call_of_codex(caller, installed.changed_at)


def _latest_call_of_codex(caller: Caller, changed_at: float) -> Finding:
    """Codex's trust ends when a hook changes, so only a call since then shows that it holds."""
    for session in hooked_sessions.latest_first(caller.home):
        if session.client == codex.Codex.name and session.at >= changed_at:
            return Finding("ok", f"Codex last called a hook {_ago(session.at)}, for {session.event}.")
    return Finding("optional", "Codex has not called the hooks lately.", "Start a session, and look at /hooks in it.")


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, length in (("day", _SECONDS_PER_DAY), ("hour", 60 * 60), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def _check_backups(caller: Caller) -> Iterator[Finding]:
    backups = known_backups(caller.workspace())
    if not backups:
        remedy = "cm backup writes one, and [backup] folder in config.toml one a day."
        yield Finding("optional", "There is none.", remedy)
        return

    newest = max(backups, key=lambda file: file.stat().st_mtime)
    files_lacking = read_manifest(newest)["lacking"]
    age_in_days = int(time.time() - newest.stat().st_mtime) // _SECONDS_PER_DAY
    detail = f"The newest is {age_in_days} days old: {newest}"
    if age_in_days > _OLD_BACKUP_DAYS:
        yield Finding("warning", detail, "Run cm backup.")
    else:
        yield Finding("ok", detail)
    if files_lacking:
        remedy = "cm backup names them, and says why."
        yield Finding("optional", f"It lacks {files_lacking:,} of the workspace's files.", remedy)


# In the order in which they are checked and shown.
PARTS = (
    Part("Python", _check_python),
    Part("git", _check_git),
    Part("Settings", _check_settings),
    Part("Disk space", _check_disk_space),
    Part("Store", _check_store),
    Part("History", _check_history, repair=_commit_what_waits),
    Part("Permissions", _check_permissions, repair=_close_to_others),
    Part("Postgres", _check_postgres, repair=_restart_daemon),
    Part("Model", _check_model),
    Part("OCR", _check_ocr),
    Part("Hooks", _check_hooks),
    Part("Hook calls", _check_hook_calls),
    Part("Codex", _check_codex),
    Part("Backups", _check_backups),
)
