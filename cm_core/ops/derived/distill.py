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
from cm_core.ops.reader import Reader, reading
from cm_core.providers.gateway import Gateway, Passage, TooLong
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

    with reading(caller.as_owner(), workspace, refresh=True) as reader:
        all_windows = windows(not_yet_distilled(reader, all_messages))
    insights: list[Reference] = []
    warnings: list[Notice] = []
    for done, window in enumerate(all_windows):
        caller.report(Progress("Distilling", done, len(all_windows)))
        try:
            proposals = propose(gateway, window)
        except Unavailable as error:
            saved_so_far = f" The {len(insights)} insights so far are saved." if insights else ""
            raise Unavailable(f"Distilling stopped, because {reason(error)}.{saved_so_far} Run it again.") from error
        for proposal in proposals:
            try:
                added = save_insight(caller, proposal, window, {"distilled_by": gateway.role.model})
            except BadInput as error:
                warnings.append(Notice(Code.INSIGHT_LEFT_OUT, reason=reason(error)))
                continue
            if added.created:
                insights.append(Reference(added.id, added.title))
            for warning in added.warnings:
                warnings.append(Notice(Code.ABOUT_INSIGHT, id=added.id, warning=warning))
    return Distilled(conversation=conversation, insights=insights, warnings=warnings + gateway.warnings)


def not_yet_distilled(reader: Reader, all_messages: list[Message]) -> list[Message]:
    """The messages after the last one that an earlier run has cited. The reader must see private notes too."""
    marks = [f"source:{message.id}" for message in all_messages]
    distilled_ids: set[str] = set()
    for note in reader.read(reader.marked(*marks)):
        if "distilled_by" in note.properties:
            distilled_ids.update(note.source_ids)

    start = 0
    for position, message in enumerate(all_messages):
        if message.id in distilled_ids:
            start = position + 1
    return all_messages[start:]


def windows(conversation: list[Message]) -> list[list[Passage]]:
    """Divides the messages into runs that each fit into one call."""
    filled = []
    window: list[Passage] = []
    characters = 0
    for message in conversation:
        text = f"{message.speaker}, {day_of(message.at)}: {naming.shorten(message.text, _MESSAGE_CHARACTERS)}"
        if characters + len(text) > _WINDOW_CHARACTERS:
            filled.append(window)
            window = []
            characters = 0
        window.append(Passage(message.id, text, private=False))
        characters += len(text)
    if window:
        filled.append(window)
    return filled


def propose(gateway: Gateway, window: list[Passage]) -> list[dict[str, Any]]:
    """Asks the model for the insights in one window. Nothing in them has been checked."""
    try:
        reply = gateway.chat("distill", "insights", {}, window, most_tokens=_REPLY_TOKENS)
    except TooLong:
        if len(window) == 1:
            raise
        middle = len(window) // 2
        return _propose_for_part(gateway, window, 0, middle) + _propose_for_part(gateway, window, middle, len(window))
    return llm_replies.objects(reply["insights"])


def _propose_for_part(gateway: Gateway, window: list[Passage], start: int, end: int) -> list[dict[str, Any]]:
    """Shows the model only a part of the window, and gives the sources their numbers in the whole of it."""
    proposals = propose(gateway, window[start:end])
    for proposal in proposals:
        positions, invented = llm_replies.positions(proposal.get("sources"), end - start)
        proposal["sources"] = [] if invented else [start + position + 1 for position in positions]
    return proposals


def cited_ids(proposal: dict[str, Any], window: list[Passage]) -> list[str]:
    """The ids of the messages that an insight cites. Raises BadInput unless it cites some, and all exist."""
    positions, invented = llm_replies.positions(proposal.get("sources"), len(window))
    if invented or not positions:
        raise BadInput("it names no source, or one that does not exist")
    return [window[position].id for position in positions]


def save_insight(caller: Caller, proposal: dict[str, Any], window: list[Passage], properties: dict[str, str]) -> Added:
    """Saves one insight from the model's reply. Raises BadInput if it is not fit to be kept."""
    confidence = proposal.get("confidence")
    return add.add(
        caller,
        str(proposal.get("text") or ""),
        title=naming.shorten(str(proposal.get("title") or ""), _TITLE_CHARACTERS),
        type="insight",
        confidence=confidence if confidence in CONFIDENCES else None,
        source_ids=cited_ids(proposal, window),
        properties=properties,
    )
