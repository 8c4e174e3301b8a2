"""Groups the notes into topics, and does the daemon's daily upkeep on request."""

from collections import Counter

from cm_core.model.note import Note, Reference
from cm_core.model.results.graph import Topic, Topics
from cm_core.model.results.history import Consolidated
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import drift
from cm_core.ops.reader import reading
from cm_core.ops.review import pairs
from cm_core.store.local import usage

_TAGS_PER_TOPIC = 3


@operation
def consolidate(caller: Caller) -> Consolidated:
    """Do now what the daemon does about once a day.

    It takes recent recalls into account, updates the topics, and runs the golden set if there is one.
    """
    workspace = caller.workspace()
    recalls = usage.apply_recalls(workspace) if workspace.exists else 0
    result = topics(caller)
    warnings = result.warnings
    # A warning means that the index is not available, and then search cannot be measured either.
    if not warnings:
        warnings = drift.check_if_labelled(caller)
    return Consolidated(workspace=workspace.name, recalls=recalls, topics=len(result.topics), warnings=warnings)


@operation
def topics(caller: Caller) -> Topics:
    """List the groups of notes that are related, alike or often recalled together. The largest comes first."""
    workspace = caller.workspace()
    if not workspace.exists:
        return Topics([], [])
    warnings = pairs.await_pairs(caller, workspace)
    groups = []
    with reading(caller, workspace, refresh=True) as reader:
        for ids in reader.topics(renew=True):
            visible_notes = [note for note in map(reader.note, ids) if note]
            if visible_notes:
                groups.append(_topic(visible_notes))
    return Topics(groups, warnings)


def _topic(notes: list[Note]) -> Topic:
    """A topic is named after its most central note, which is the first. Its tags are those that its notes share."""
    tag_counts: Counter[str] = Counter()
    for note in notes:
        tag_counts.update(note.tags)
    shared_tags = [tag for tag, count in tag_counts.most_common(_TAGS_PER_TOPIC) if count > 1]
    members = [Reference(note.id, note.title) for note in notes]
    return Topic(id=notes[0].id, title=notes[0].title, tags=shared_tags, notes=members)
