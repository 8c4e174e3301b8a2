"""Reads git as an audit log."""

import difflib
from collections.abc import Callable
from dataclasses import replace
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
from cm_core.store.git.log import Edit, Logged
from cm_core.store.git.repository import LOCAL_REF, OWN_REFS, Repository, repositories
from cm_core.store.workspace import Workspace
from cm_core.text import dates, encoding
from cm_core.text.privacy import secrets

# The prefix of a repository, and one of its commits.
_Row = tuple[str, Logged]


@operation
def history(caller: Caller, id: str | None = None, *, limit: int = 50, diff: bool = False) -> History:
    """When, who and what, newest first: for the workspace, or for one note, also a deleted one."""
    most = filters.checked_limit(limit)
    if caller.is_agent and (id is None or diff):
        raise BadInput("The history holds private text, so an agent gets only that of one note, with no diff.")
    if id is not None:
        traced = past_notes.trace(caller, id := id.strip())
        workspace, rows = traced.workspace, _of_note(traced)
    elif (workspace := caller.workspace()).exists:
        rows = _of_workspace(workspace, most)
    else:
        return History([])
    edits: dict[tuple[str, str], dict[Edit, None]] = {}
    for prefix, logged in rows:
        edits.setdefault((prefix, logged.commit), {}).update(dict.fromkeys(logged.edits))
    unique = {(prefix, logged.commit): logged for prefix, logged in rows}
    ordered = sorted(unique, key=_ranking(workspace, unique))[:most]
    changes = [_commit(workspace, key[0], unique[key], list(edits[key]), diff) for key in ordered]
    if len(changes) < most:
        changes += _before_the_import(caller, workspace, id)[: most - len(changes)]
    return History([*map(_without_names, changes)] if caller.is_agent else changes)


def _of_note(traced: TracedNote) -> list[_Row]:
    main = traced.graphs[0].repository
    rows = [(each.graph.repository.prefix, logged) for each in traced.lineages for logged in each.commits()]
    held = log.log(main, "HEAD", "--", relations.path_of(traced.id))
    named = log.log(main, "HEAD", "-E", f"--grep=^(Relate|Unrelate) .* {traced.id}$")
    return rows + [("", logged) for logged in held + named]


def _of_workspace(workspace: Workspace, most: int) -> list[_Row]:
    past_notes.catch_up(workspace)
    return [
        (prefix, logged)
        for prefix, repository in repositories(workspace).items()
        for logged in log.log(repository, f"-{most}", "--ignore-missing", "HEAD", LOCAL_REF)
    ]


def _before_the_import(caller: Caller, workspace: Workspace, note_id: str | None) -> list[Commit]:
    """What the earlier skill had logged. It kept no versions, so these have no commit."""
    with reading(caller, workspace) as reader:
        found = [reader.file(note) for note in reader.marked("earlier") if note_id in (None, note.id)]
    logged = (
        Commit(commit="", at=line[:20], author="earlier skill", summary=line[21:], paths=[file.note.path], diff=None)
        for file in filter(None, found)
        for line in reversed(fields.ours(file.header.values).get("earlier_history", []))
    )
    return sorted(logged, key=lambda each: each.at, reverse=True)


def _without_names(commit: Commit) -> Commit:
    """An earlier title or file name may have words that are private by now."""
    return replace(commit, summary=commit.summary.partition(" ")[0], paths=[])


def _ranking(
    workspace: Workspace, commits: dict[tuple[str, str], Logged]
) -> Callable[[tuple[str, str]], tuple[int, int]]:
    """By time, and within one second by the order in git."""
    by_prefix = repositories(workspace)
    listed = (
        by_prefix[prefix].text("rev-list", "--topo-order", "HEAD", f"--glob={OWN_REFS}*").split()
        for prefix in {prefix for prefix, _ in commits}
    )
    place = {commit: position for names in listed for position, commit in enumerate(names)}
    return lambda key: (-commits[key].time, place.get(key[1], 0))


def _commit(workspace: Workspace, prefix: str, logged: Logged, edits: list[Edit], with_diff: bool) -> Commit:
    repository = repositories(workspace)[prefix]
    paths = (str(workspace.locate(prefix + path)) for edit in edits for path, _ in edit.sides)
    return Commit(
        commit=logged.commit,
        at=dates.stamp(datetime.fromtimestamp(logged.time, UTC)),
        author=logged.author,
        summary=logged.subject,
        paths=list(dict.fromkeys(map(encoding.clean, paths))),
        diff=_diff(repository, edits) if with_diff else None,
    )


def _diff(repository: Repository, edits: list[Edit]) -> str:
    blobs = dict(repository.blobs({blob for edit in edits for _, blob in edit.sides}))
    lines: list[str] = []
    for edit in edits:
        sides = (edit.before, edit.after)
        # A person may have committed a secret with git itself.
        texts = [secrets.mask(encoding.clean(encoding.text_of(blobs[s[1]])))[0] if s else "" for s in sides]
        names = [encoding.clean(side[0]) if side else "/dev/null" for side in sides]
        lines += difflib.unified_diff(texts[0].splitlines(), texts[1].splitlines(), names[0], names[1], lineterm="")
    return "\n".join(lines)
