"""The values that cross layers. The public ones mirror the JSON of the command line, field for field.

Days are `YYYY-MM-DD`, in the user's time zone. Times are `YYYY-MM-DDTHH:MM:SSZ`, in UTC. Both compare as text.
"""

import importlib
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cm_core.model.exchange import Exported, Flaw, Imported, Ingested, Skipped, Validated, Written
    from cm_core.model.found import Hit, Hits, Neighbor, Note, Progress, Report
    from cm_core.model.layers import (
        Context,
        Conversation,
        Conversations,
        FullMessage,
        Item,
        Items,
        Kept,
        Lesson,
        Lessons,
        Logged,
        Message,
        Messages,
        Recalled,
        Regrounded,
        Session,
        Thought,
        Thread,
        Threads,
    )
    from cm_core.model.measuring import (
        Agreement,
        Answer,
        Calibration,
        Costs,
        Distilled,
        Drift,
        Drifts,
        EvalQueries,
        EvalQuery,
        Evaluation,
        Judged,
        Labelling,
        Reflection,
        Spending,
        Unlabelled,
    )
    from cm_core.model.notes import (
        Added,
        Branch,
        Deleted,
        FullNote,
        Neighbors,
        Reference,
        Related,
        Route,
        Step,
        Topic,
        Topics,
        Tree,
        Unrelated,
        Updated,
    )
    from cm_core.model.running import (
        Capture,
        Check,
        DaemonStatus,
        Diagnosis,
        Edit,
        Indexed,
        Initialised,
        Linked,
        Location,
        Locations,
        Problem,
        Setup,
        Stats,
        Status,
    )
    from cm_core.model.upkeep import Backup, Commit, Consolidated, Copy, Finding, Forgotten, History, Review, Synced
    from cm_core.model.viewing import Dot, Picture, Setting, Transcription, View

__all__ = [
    "Added",
    "Agreement",
    "Answer",
    "Backup",
    "Branch",
    "Calibration",
    "Capture",
    "Check",
    "Commit",
    "Consolidated",
    "Context",
    "Conversation",
    "Conversations",
    "Copy",
    "Costs",
    "DaemonStatus",
    "Deleted",
    "Diagnosis",
    "Distilled",
    "Dot",
    "Drift",
    "Drifts",
    "Edit",
    "EvalQueries",
    "EvalQuery",
    "Evaluation",
    "Exported",
    "Finding",
    "Flaw",
    "Forgotten",
    "FullMessage",
    "FullNote",
    "History",
    "Hit",
    "Hits",
    "Imported",
    "Indexed",
    "Ingested",
    "Initialised",
    "Item",
    "Items",
    "Judged",
    "Kept",
    "Labelling",
    "Lesson",
    "Lessons",
    "Linked",
    "Location",
    "Locations",
    "Logged",
    "Message",
    "Messages",
    "Neighbor",
    "Neighbors",
    "Note",
    "Picture",
    "Problem",
    "Progress",
    "Recalled",
    "Reference",
    "Reflection",
    "Regrounded",
    "Related",
    "Report",
    "Review",
    "Route",
    "Session",
    "Setting",
    "Setup",
    "Skipped",
    "Spending",
    "Stats",
    "Status",
    "Step",
    "Synced",
    "Thought",
    "Thread",
    "Threads",
    "Topic",
    "Topics",
    "Transcription",
    "Tree",
    "Unlabelled",
    "Unrelated",
    "Updated",
    "Validated",
    "View",
    "Written",
    "as_json",
]


if not TYPE_CHECKING:
    _PARTS = ("found", "running", "notes", "layers", "upkeep", "exchange", "measuring", "viewing")

    def __getattr__(name: str) -> Any:
        """Making a dataclass takes a millisecond, and a search or a hook needs only the first few."""
        for part in _PARTS if name in __all__ else ():
            if found := getattr(importlib.import_module(f"{__name__}.{part}"), name, None):
                return found
        raise AttributeError(name)


def as_json(result: Any) -> Any:
    """A result as plain lists and dictionaries. A field such as `from_` loses the underscore that Python needs."""
    if is_dataclass(result):
        return {name.removesuffix("_"): as_json(value) for name, value in vars(result).items()}
    return [*map(as_json, result)] if isinstance(result, list) else result
