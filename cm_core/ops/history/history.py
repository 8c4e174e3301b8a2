"""Reads git as an audit log."""

import difflib
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.results.history import Commit, History
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.history import past_notes
from cm_core.ops.history.past_notes import TracedNote
from cm_core.ops.reader import reading
from cm_core.ops.search import filters
from cm_core.store import fields
from cm_core.store.git import log
from cm_core.store.git.log import Blob, Edit, Logged
from cm_core.store.git.repository import LOCAL_REF, OWN_REFS, Repository, repositories
from cm_core.store.workspace import Workspace
from cm_core.text import dates, encoding
from cm_core.text.privacy import secrets

# A line in `earlier_history` is a time of this length, a space, and what happened.
_TIME_CHARACTERS = len("2000-01-01T00:00:00Z")


@dataclass(frozen=True)
class _LogEntry:
    """A commit, and the prefix of the repository that has it."""

    prefix: str
    logged: Logged


@operation
def history(caller: Caller, id: str | None = None, *, limit: int = 50, diff: bool = False) -> History:
    """When, who and what, newest first: for the workspace, or for one note, also a deleted one."""
    most = filters.checked_limit(limit)
    if caller.is_agent and (id is None or diff):
        raise BadInput("The history holds private text, so an agent gets only that of one note, with no diff.")
    if id is not None:
        id = id.strip()
        traced = past_notes.trace(caller, id)
        workspace = traced.workspace
        entries = _log_of_note(traced)
    else:
        workspace = caller.workspace()
        if not workspace.exists:
            return History([])
        entries = _log_of_workspace(workspace, most)
    newest = _newest_first(workspace, _one_per_commit(entries))[:most]
    commits = [_as_result(workspace, entry, with_diff=diff) for entry in newest]
    if len(commits) < most:
        commits += _before_the_import(caller, workspace, id)[: most - len(commits)]
    if caller.is_agent:
        commits = [_without_names(commit) for commit in commits]
    return History(commits)


def _log_of_note(traced: TracedNote) -> list[_LogEntry]:
    """The commits that changed a note or its relations. One commit may be listed more than once."""
    entries = []
    for note_lineage in traced.lineages:
        for logged in note_lineage.log():
            entries.append(_LogEntry(note_lineage.graph.repository.prefix, logged))
    main = traced.graphs[0].repository
    outgoing_relations = log.log(main, "HEAD", "--", relations.path_of(traced.id))
    incoming_relations = log.log(main, "HEAD", "-E", f"--grep=^(Relate|Unrelate) .* {traced.id}$")
    for logged in outgoing_relations + incoming_relations:
        entries.append(_LogEntry(main.prefix, logged))
    return entries


def _log_of_workspace(workspace: Workspace, most: int) -> list[_LogEntry]:
    past_notes.commit_hand_edits(workspace)
    entries = []
    for prefix, repository in repositories(workspace).items():
        for logged in log.log(repository, f"-{most}", "--ignore-missing", "HEAD", LOCAL_REF):
            entries.append(_LogEntry(prefix, logged))
    return entries


def _one_per_commit(entries: list[_LogEntry]) -> list[_LogEntry]:
    """Joins the entries that are of one commit into one, which has each of their edits once."""
    by_commit: dict[tuple[str, str], _LogEntry] = {}
    for entry in entries:
        key = (entry.prefix, entry.logged.commit)
        earlier_edits = by_commit[key].logged.edits if key in by_commit else []
        edits = list(dict.fromkeys(earlier_edits + entry.logged.edits))
        by_commit[key] = _LogEntry(entry.prefix, replace(entry.logged, edits=edits))
    return list(by_commit.values())


def _newest_first(workspace: Workspace, entries: list[_LogEntry]) -> list[_LogEntry]:
    """Sorts by time, and within one second by the order in git."""
    by_prefix = repositories(workspace)
    position_in_git = {}
    for prefix in {entry.prefix for entry in entries}:
        hashes = by_prefix[prefix].text("rev-list", "--topo-order", "HEAD", f"--glob={OWN_REFS}*").split()
        for position, commit_hash in enumerate(hashes):
            position_in_git[commit_hash] = position
    return sorted(entries, key=lambda entry: (-entry.logged.time, position_in_git.get(entry.logged.commit, 0)))


def _before_the_import(caller: Caller, workspace: Workspace, note_id: str | None) -> list[Commit]:
    """What the earlier skill had logged, newest first. It kept no versions, so these have no commit."""
    with reading(caller, workspace) as reader:
        files = [reader.file(note) for note in reader.marked("earlier") if note_id in (None, note.id)]
    commits = []
    for file in files:
        if file is None:
            continue
        for line in reversed(fields.ours(file.header.values).get("earlier_history", [])):
            time = line[:_TIME_CHARACTERS]
            summary = line[_TIME_CHARACTERS + 1 :]
            commits.append(
                Commit(commit="", at=time, author="earlier skill", summary=summary, paths=[file.note.path], diff=None)
            )
    return sorted(commits, key=lambda commit: commit.at, reverse=True)


def _without_names(commit: Commit) -> Commit:
    """Keeps only the summary's first word. An earlier title or file name may have words that are private by now."""
    return replace(commit, summary=commit.summary.partition(" ")[0], paths=[])


def _as_result(workspace: Workspace, entry: _LogEntry, *, with_diff: bool) -> Commit:
    repository = repositories(workspace)[entry.prefix]
    logged = entry.logged
    paths = []
    for edit in logged.edits:
        for path, _ in edit.sides:
            paths.append(encoding.clean(str(workspace.locate(entry.prefix + path))))
    return Commit(
        commit=logged.commit,
        at=dates.stamp(datetime.fromtimestamp(logged.time, UTC)),
        author=logged.author,
        summary=logged.subject,
        paths=list(dict.fromkeys(paths)),
        diff=_diff(repository, logged.edits) if with_diff else None,
    )


def _diff(repository: Repository, edits: list[Edit]) -> str:
    """The edits as a unified diff."""
    blobs: set[str] = set()
    for edit in edits:
        blobs.update(blob for _, blob in edit.sides)
    data_by_blob = dict(repository.blobs(blobs))
    lines: list[str] = []
    for edit in edits:
        old_name, old_lines = _name_and_lines(edit.before, data_by_blob)
        new_name, new_lines = _name_and_lines(edit.after, data_by_blob)
        lines.extend(difflib.unified_diff(old_lines, new_lines, old_name, new_name, lineterm=""))
    return "\n".join(lines)


def _name_and_lines(side: Blob | None, data_by_blob: dict[str, bytes]) -> tuple[str, list[str]]:
    """One side of an edit, as a diff shows it."""
    if side is None:
        return "/dev/null", []
    path, blob = side
    text = encoding.clean(encoding.text_of(data_by_blob[blob]))
    # A person may have committed a secret with git itself.
    masked, _ = secrets.mask(text)
    return encoding.clean(path), masked.splitlines()
