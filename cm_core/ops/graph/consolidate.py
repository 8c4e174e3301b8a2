"""Refreshes what is derived from the notes and their use, and shows the topics."""

from collections import Counter

from cm_core.client import protocol
from cm_core.model.errors import Unavailable, reason
from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.graph import Topic, Topics
from cm_core.model.results.history import Consolidated
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import drift
from cm_core.ops.reader import reading
from cm_core.store.local import usage
from cm_core.store.workspace import Workspace


@operation
def consolidate(caller: Caller) -> Consolidated:
    """Do now what the daemon does about once a day. The golden set is run, if there is one."""
    workspace = caller.workspace()
    recalls = usage.apply_recalls(workspace) if workspace.exists else 0
    found = topics(caller)
    warnings = found.warnings or drift.check_if_labelled(caller)
    return Consolidated(workspace=workspace.name, recalls=recalls, topics=len(found.topics), warnings=warnings)


@operation
def topics(caller: Caller) -> Topics:
    """Groups of notes that are related, alike or recalled together, the largest first."""
    if not (workspace := caller.workspace()).exists:
        return Topics([], [])
    warnings, found = await_neighbours(caller, workspace), []
    with reading(caller, workspace, refresh=True) as reader:
        for ids in reader.topics(renew=True):
            if notes := list(filter(None, map(reader.note, ids))):
                counts = Counter(tag for note in notes for tag in note.tags)
                tags = [tag for tag, count in counts.most_common(3) if count > 1]
                members = [Reference(note.id, note.title) for note in notes]
                found.append(Topic(id=notes[0].id, title=notes[0].title, tags=tags, notes=members))
    return Topics(found, warnings)


def await_neighbours(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Returns a warning if the work has to go on without the notes' meaning."""
    try:
        caller.daemon.call(protocol.index(workspace=workspace.name, rebuild=False))
    except Unavailable as error:
        return [Notice(Code.NOT_COMPARED_BY_MEANING, reason=reason(error))]
    return []
