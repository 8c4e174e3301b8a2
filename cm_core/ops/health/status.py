"""Reports how a workspace is doing. None of this needs the daemon, or starts it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from cm_core.client import protocol
from cm_core.client.daemon import NotRunning
from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.model.results.daemon import DaemonStatus
from cm_core.model.results.health import Stats, Status
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health import costs, injected
from cm_core.ops.reader import Reader, reading
from cm_core.store import scan
from cm_core.store.git.repository import repositories
from cm_core.store.history import erasing, erasing_messages
from cm_core.store.local import bindings, eval_runs, failed_chores, forgotten_sentences, hook_state
from cm_core.store.workspace import Workspace

_UNKNOWN = Notice(Code.UNKNOWN)
_DAEMON_SECONDS = 10


@dataclass(frozen=True)
class _Counts:
    nodes: int = 0
    messages: int = 0
    # What still has to be indexed, and what still has to be committed.
    pending: int = 0
    uncommitted: int = 0


@operation
def status(caller: Caller, *, arrivals: bool = False) -> Status:
    """Report how many notes there are, what is still to be indexed or committed, and which files need attention.

    It also has the hooks' budget for a session. `arrivals` adds what they have told agents lately, and why.
    """
    workspace = caller.workspace()
    problems: list[Problem] = []
    counts = _Counts()
    if workspace.exists:
        forgotten_sentences.expire(workspace)
        with reading(caller, workspace) as reader:
            problems += _refresh_and_find_problems(reader)
            counts = _count(reader, problems)
    daemon = _daemon_status(caller, workspace, problems)
    capture_setting = bindings.load(caller.home)["capture"].get(workspace.name)
    warnings = eval_runs.alarm(workspace) + failed_chores.warnings(workspace) + costs.budget_warnings(caller)
    if daemon.reranker.code is Code.FAILED:
        warnings.append(Notice(Code.RERANKER_FAILED, reason=daemon.reranker.facts["reason"]))
    return Status(
        workspace=workspace.name,
        path=str(workspace.notes_path),
        nodes=counts.nodes,
        messages=counts.messages,
        pending=counts.pending,
        uncommitted=counts.uncommitted,
        # Capture is on unless it has been turned off.
        capture=capture_setting is not False,
        hook_misses=hook_state.misses(workspace),
        problems=sorted(problems, key=lambda problem: (problem.path, problem.line or 0)),
        daemon=daemon,
        warnings=warnings,
        budget=injected.budget(caller),
        arrivals=injected.arrivals(caller) if arrivals else None,
    )


@operation
def stats(caller: Caller) -> Stats:
    """Count the workspace's notes by type, status, relevance and tag."""
    workspace = caller.workspace()
    notes = []
    if workspace.exists:
        with reading(caller, workspace, refresh=True) as reader:
            notes = list(reader.notes())
    return Stats(
        workspace=workspace.name,
        nodes=len(notes),
        bytes=sum(Path(note.path).stat().st_size for note in notes),
        oldest=min((note.date for note in notes), default=None),
        newest=max((note.date for note in notes), default=None),
        types=_frequencies(note.type for note in notes),
        statuses=_frequencies(note.status for note in notes),
        relevance=_frequencies(note.relevance for note in notes),
        tags=_frequencies(chain.from_iterable(note.tags for note in notes)),
    )


def _refresh_and_find_problems(reader: Reader) -> list[Problem]:
    """Looks at every note and conversation, and returns what needs attention."""
    caller = reader.caller
    workspace = reader.workspace
    problems = list(reader.refresh())

    # A template's header is full of placeholders, which are not YAML until Obsidian fills them in.
    is_template = scan.template_rule(workspace)
    for problem in reader.statistics.problems(with_private=not caller.is_agent):
        if not is_template(problem.path):
            problems.append(problem)

    reader.dialogue.refresh(report=caller.report)
    problems += reader.dialogue.problems()
    problems += _outdated_derived_notes(reader)
    problems += _conflict_copies_in_git(workspace)
    if erasing.unfinished(workspace) or erasing_messages.is_unfinished(workspace):
        problems.append(Problem(str(workspace.path), None, Notice(Code.FORGET_INTERRUPTED)))
    return problems


def _outdated_derived_notes(reader: Reader) -> Iterator[Problem]:
    for note in reader.marked("derived"):
        file = reader.file(note)
        if not file:
            continue
        if objection := reader.reason_to_reground(file):
            yield Problem(file.note.path, None, Notice(Code.NEEDS_NEW_VERSION, objection=objection, id=file.note.id))


def _conflict_copies_in_git(workspace: Workspace) -> Iterator[Problem]:
    for repository in repositories(workspace).values():
        for file in repository.stray_refs():
            yield Problem(str(file), None, Notice(Code.CONFLICT_COPY_IN_GIT))


def _count(reader: Reader, problems: list[Problem]) -> _Counts:
    """Adds to `problems` if git cannot say what is uncommitted."""
    nodes = reader.statistics.count()
    pending = reader.statistics.pending() + reader.dialogue.pending()
    messages = sum(conversation.messages for conversation in reader.dialogue.conversations())
    try:
        uncommitted = len(reader.statistics.uncommitted())
    except Unavailable as error:
        uncommitted = 0
        notice = Notice(Code.HISTORY_UNREADABLE, reason=reason(error))
        problems.append(Problem(str(reader.workspace.path), None, notice))
    return _Counts(nodes, messages, pending, uncommitted)


def _daemon_status(caller: Caller, workspace: Workspace, problems: list[Problem]) -> DaemonStatus:
    """Asks the daemon, if one is running. Adds to `problems` what keeps it from answering."""
    try:
        names = [workspace.name] if workspace.exists else []
        return caller.daemon.ask(protocol.status(workspaces=names), seconds=_DAEMON_SECONDS)
    except BadInput as error:
        config_file = caller.home.path / "config.toml"
        problems.append(Problem(str(config_file), None, Notice(Code.SETTINGS_INVALID, error=error)))
    except NotRunning:
        pass
    except Unavailable as error:
        problems.append(Problem(str(caller.home.state), None, Notice(Code.DAEMON_UNUSABLE, reason=reason(error))))
        return DaemonStatus(postgres=_UNKNOWN, embedder=_UNKNOWN)

    # A daemon may be running with other settings. The next search replaces it.
    if pid := caller.daemon.pid():
        return DaemonStatus(pid=pid, postgres=_UNKNOWN, embedder=_UNKNOWN)
    return DaemonStatus()


def _frequencies(values: Iterable[str]) -> dict[str, int]:
    """How often each value occurs. The most frequent comes first, and equally frequent ones are in sorted order."""
    return dict(Counter(sorted(values)).most_common())
