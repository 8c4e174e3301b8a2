"""Has a language model turn a conversation into insights."""

from typing import Any

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Message
from cm_core.model.results.language_models import Distilled
from cm_core.model.results.notes import Added
from cm_core.model.vocab import CONFIDENCES
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add
from cm_core.ops.reader import reading
from cm_core.providers.gateway import Passage
from cm_core.store.workspace import Workspace
from cm_core.text import llm_replies, naming

# The model is shown the conversation in windows of this size, one in each call.
_WINDOW_CHARACTERS = 24_000
_MESSAGE_CHARACTERS = 4_000
_REPLY_TOKENS = 4_000
_TITLE_CHARACTERS = 120


@operation
def distill(caller: Caller, conversation: str) -> Distilled:
    """Have a language model find the insights in a conversation, and save them.

    Each insight names the messages that it rests on, and is checked against them. A second run continues after the
    last message that an insight cites.
    """
    all_messages = messages.messages(caller, conversation).messages
    workspace = caller.workspace()
    gateway = provider_access.gateway(caller.home, workspace.name, "answerer")
    if gateway is None:
        raise Unavailable(
            "Distilling needs a language model, as [answerer] in config.toml. "
            "Without one, read the conversation with cm log, and save what follows with cm insight."
        )

    windows = _windows(_not_yet_distilled(caller, workspace, all_messages))
    insights: list[Reference] = []
    warnings: list[Notice] = []
    for done, window in enumerate(windows):
        caller.report(Progress("Distilling", done, len(windows)))
        try:
            reply = gateway.chat("distill", "insights", {}, window, most_tokens=_REPLY_TOKENS)
        except Unavailable as error:
            saved_so_far = f" The {len(insights)} insights so far are saved." if insights else ""
            raise Unavailable(f"Distilling stopped, because {reason(error)}.{saved_so_far} Run it again.") from error
        for proposal in llm_replies.objects(reply["insights"]):
            try:
                added = _save_insight(caller, proposal, window, gateway.role.model)
            except BadInput as error:
                warnings.append(Notice(Code.INSIGHT_LEFT_OUT, reason=reason(error)))
                continue
            if added.created:
                insights.append(Reference(added.id, added.title))
            for warning in added.warnings:
                warnings.append(Notice(Code.ABOUT_INSIGHT, id=added.id, warning=warning))
    return Distilled(conversation=conversation, insights=insights, warnings=warnings + gateway.warnings)


def _not_yet_distilled(caller: Caller, workspace: Workspace, all_messages: list[Message]) -> list[Message]:
    """The messages after the last one that an earlier run has cited, even in a note that is private now."""
    marks = [f"source:{message.id}" for message in all_messages]
    cited_ids: set[str] = set()
    with reading(caller.as_owner(), workspace, refresh=True) as reader:
        for note in reader.read(reader.marked(*marks)):
            if "distilled_by" in note.properties:
                cited_ids.update(note.source_ids)

    start = 0
    for position, message in enumerate(all_messages):
        if message.id in cited_ids:
            start = position + 1
    return all_messages[start:]


def _windows(conversation: list[Message]) -> list[list[Passage]]:
    """Divides the messages into runs that each fit into one call."""
    windows = []
    window: list[Passage] = []
    characters = 0
    for message in conversation:
        text = f"{message.speaker}, {day_of(message.at)}: {naming.shorten(message.text, _MESSAGE_CHARACTERS)}"
        if characters + len(text) > _WINDOW_CHARACTERS:
            windows.append(window)
            window = []
            characters = 0
        window.append(Passage(message.id, text, private=False))
        characters += len(text)
    if window:
        windows.append(window)
    return windows


def _save_insight(caller: Caller, proposal: dict[str, Any], window: list[Passage], model: str) -> Added:
    """Saves one insight from the model's reply. Raises BadInput if it is not fit to be kept."""
    positions, invented = llm_replies.positions(proposal.get("sources"), len(window))
    if invented or not positions:
        raise BadInput("it names no source, or one that does not exist")
    confidence = proposal.get("confidence")
    return add.add(
        caller,
        str(proposal.get("text") or ""),
        title=naming.shorten(str(proposal.get("title") or ""), _TITLE_CHARACTERS),
        type="insight",
        confidence=confidence if confidence in CONFIDENCES else None,
        source_ids=[window[position].id for position in positions],
        properties={"distilled_by": model},
    )
