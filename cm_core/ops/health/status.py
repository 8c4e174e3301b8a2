"""Says how a workspace is doing. None of this needs the daemon, or starts it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from cm_core.client import protocol
from cm_core.client.daemon import NotRunning
from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.daemon import DaemonStatus
from cm_core.model.results.health import Problem, Stats, Status
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health import costs
from cm_core.ops.reader import Reader, reading
from cm_core.store import scan
from cm_core.store.git.repository import repositories
from cm_core.store.history import erasing, erasing_messages
from cm_core.store.local import bindings, eval_runs, forgotten_sentences, hook_state
from cm_core.store.workspace import Workspace

_UNKNOWN = Notice(Code.UNKNOWN)
_DAEMON_SECONDS = 10


@operation
def status(caller: Caller) -> Status:
    """How many notes there are, what is still to be indexed or committed, and which files need a look."""
    workspace = caller.workspace()
    problems: list[Problem] = []
    nodes = messages = pending = uncommitted = 0
    if workspace.exists:
        forgotten_sentences.expire(workspace)
        with reading(caller, workspace) as reader:
            problems += reader.refresh()
            # A template's header is full of placeholders, which are not YAML until Obsidian fills them in.
            templates, condition = scan.template_folders(workspace), reader.statistics
            found = condition.problems(with_private=not caller.is_agent)
            problems += (problem for problem in found if not problem.path.startswith(templates))
            (segments := reader.dialogue).refresh(report=caller.report)
            problems += [*segments.problems(), *_ungrounded(reader), *_stray_refs(workspace)]
            nodes, pending = condition.count(), condition.pending() + segments.pending()
            messages = sum(each.messages for each in segments.conversations())
            if erasing.unfinished(workspace) or erasing_messages.is_unfinished(workspace):
                problems.append(Problem(str(workspace.path), None, Notice(Code.FORGET_INTERRUPTED)))
            try:
                uncommitted = len(condition.uncommitted())
            except Unavailable as error:
                problems.append(
                    Problem(str(workspace.path), None, Notice(Code.HISTORY_UNREADABLE, reason=reason(error)))
                )
    daemon = _daemon(caller, workspace, problems)
    return Status(
        workspace=workspace.name,
        path=str(workspace.notes_path),
        nodes=nodes,
        messages=messages,
        pending=pending,
        uncommitted=uncommitted,
        capture=bindings.load(caller.home)["capture"].get(workspace.name) is not False,
        hook_misses=hook_state.misses(workspace),
        problems=sorted(problems, key=lambda problem: (problem.path, problem.line or 0)),
        daemon=daemon,
        warnings=eval_runs.alarm(workspace) + costs.overrun(caller),
    )


@operation
def stats(caller: Caller) -> Stats:
    """What the workspace holds, by type, status, relevance and tag."""
    notes = []
    if (workspace := caller.workspace()).exists:
        with reading(caller, workspace, refresh=True) as reader:
            notes = list(reader.notes())
    return Stats(
        workspace=workspace.name,
        nodes=len(notes),
        bytes=sum(Path(note.path).stat().st_size for note in notes),
        oldest=min((note.date for note in notes), default=None),
        newest=max((note.date for note in notes), default=None),
        types=_counted(note.type for note in notes),
        statuses=_counted(note.status for note in notes),
        relevance=_counted(note.relevance for note in notes),
        tags=_counted(tag for note in notes for tag in note.tags),
    )


def _stray_refs(workspace: Workspace) -> Iterator[Problem]:
    message = Notice(Code.CONFLICT_COPY_IN_GIT)
    for repository in repositories(workspace).values():
        yield from (Problem(str(file), None, message) for file in repository.stray_refs())


def _ungrounded(reader: Reader) -> Iterator[Problem]:
    for file in map(reader.file, reader.marked("derived")):
        if file and (objection := reader.reason_to_reground(file)):
            yield Problem(file.note.path, None, Notice(Code.NEEDS_NEW_VERSION, objection=objection, id=file.note.id))


def _counted(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(sorted(values)).most_common())


def _daemon(caller: Caller, workspace: Workspace, problems: list[Problem]) -> DaemonStatus:
    try:
        names = [workspace.name] if workspace.exists else []
        return caller.daemon.ask(protocol.status(workspaces=names), seconds=_DAEMON_SECONDS)
    except BadInput as error:
        problems.append(
            Problem(str(caller.home.path / "config.toml"), None, Notice(Code.SETTINGS_INVALID, error=error))
        )
    except NotRunning:
        pass
    except Unavailable as error:
        problems.append(Problem(str(caller.home.state), None, Notice(Code.DAEMON_UNUSABLE, reason=reason(error))))
        return DaemonStatus(postgres=_UNKNOWN, embedder=_UNKNOWN)
    # It may run with other settings, and is then replaced by the next search.
    pid = caller.daemon.pid()
    return DaemonStatus(pid=pid, postgres=_UNKNOWN, embedder=_UNKNOWN) if pid else DaemonStatus()
