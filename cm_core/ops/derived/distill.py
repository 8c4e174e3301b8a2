"""Has a language model turn a conversation into insights."""

from collections.abc import Iterator

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Message
from cm_core.model.results.language_models import Distilled
from cm_core.model.vocab import CONFIDENCES
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add
from cm_core.ops.reader import reading
from cm_core.providers.gateway import Passage
from cm_core.text import llm_replies, naming

_WINDOW, _MESSAGE = 24_000, 4_000


@operation
def distill(caller: Caller, conversation: str) -> Distilled:
    """Each insight names its messages, and is checked against them. A second run goes on after the last one cited."""
    said, workspace = messages.messages(caller, conversation).messages, caller.workspace()
    if (gateway := provider_access.gateway(caller.home, workspace.name, "answerer")) is None:
        raise Unavailable(
            "Distilling needs a language model, as [answerer] in config.toml. "
            "Without one, read the conversation with cm log, and save what follows with cm insight."
        )
    with reading(caller.as_owner(), workspace, refresh=True) as reader:
        citing = reader.read(reader.marked(*(f"source:{each.id}" for each in said)))
        cited = {each for note in citing if "distilled_by" in note.properties for each in note.source_ids}
    done = max((position + 1 for position, each in enumerate(said) if each.id in cited), default=0)
    windows, insights, warnings = list(_windows(said[done:])), list[Reference](), list[Notice]()
    for number, window in enumerate(windows):
        caller.report(Progress("Distilling", number, len(windows)))
        try:
            reply = gateway.chat("distill", "insights", {}, window, most_tokens=4000)
        except Unavailable as error:
            kept = f" The {len(insights)} insights so far are saved." * bool(insights)
            raise Unavailable(f"Distilling stopped, because {reason(error)}.{kept} Run it again.") from error
        for each in llm_replies.objects(reply["insights"]):
            sources, invented = llm_replies.positions(each.get("sources"), len(window))
            try:
                if invented or not sources:
                    raise BadInput("it names no source, or one that does not exist")
                added = add.add(
                    caller,
                    str(each.get("text") or ""),
                    title=naming.shorten(str(each.get("title") or ""), 120),
                    type="insight",
                    confidence=each.get("confidence") if each.get("confidence") in CONFIDENCES else None,
                    source_ids=[window[position].id for position in sources],
                    properties={"distilled_by": gateway.role.model},
                )
            except BadInput as error:
                warnings.append(Notice(Code.INSIGHT_LEFT_OUT, reason=reason(error)))
                continue
            insights += [Reference(added.id, added.title)] * added.created
            warnings += (Notice(Code.ABOUT_INSIGHT, id=added.id, warning=warning) for warning in added.warnings)
    return Distilled(conversation=conversation, insights=insights, warnings=warnings + gateway.warnings)


def _windows(said: list[Message]) -> Iterator[list[Passage]]:
    window, size = list[Passage](), 0
    for message in said:
        text = f"{message.speaker}, {day_of(message.at)}: {naming.shorten(message.text, _MESSAGE)}"
        if size + len(text) > _WINDOW:
            yield window
            window, size = [], 0
        window.append(Passage(message.id, text, private=False))
        size += len(text)
    yield from [window] * bool(window)
