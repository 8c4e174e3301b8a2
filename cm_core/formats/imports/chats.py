"""Conversations: the exports of ChatGPT and Claude.ai, and JSON Lines."""

from collections.abc import Iterator
from pathlib import PurePath, PurePosixPath
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats import messages
from cm_core.formats.imports import chatgpt, claude_ai, turns
from cm_core.formats.imports.records import Placed, Record, Remark, Source, convert_each, entries_in
from cm_core.formats.imports.turns import ExportedMessage, Gap, Gaps, Turn
from cm_core.formats.messages import Said
from cm_core.formats.transcripts import claude_code_subagents
from cm_core.formats.transcripts.lines import Lines
from cm_core.model.errors import BadInput
from cm_core.text.plural import counted


def export(source: Source) -> Iterator[Placed]:
    """Reads conversations from ChatGPT or Claude.ai, or a JSON list of messages in our own format."""
    reader = _ExportReader()
    with source.reading() as text:
        yield from convert_each(source, entries_in(text, "conversations", "items", "data"), reader.read)
    for record in reader.finish(PurePosixPath(source.name).name):
        yield source.label, None, record


def lines(source: Source) -> Iterator[Placed]:
    """Reads JSON Lines: our own format, and coding agents' transcripts."""
    default_conversation = PurePosixPath(source.name).stem
    reader = Lines(default_conversation)

    def convert(line: str) -> Iterator[Record]:
        for record in reader.read(line).contents:
            yield reader.in_sequence(record)

    with source.reading() as text:
        yield from convert_each(source, text, convert)
    file = PurePath(source.label)
    if claude_code_subagents.is_subagent_file(file):
        with source.open() as stream:
            last_line = claude_code_subagents.final_report(stream, file.stem, default_conversation)
        for report in last_line.contents:
            yield source.label, None, reader.in_sequence(report)


class _ExportReader:
    """Reads the conversations of one file, and collects what belongs to none of them."""

    def __init__(self) -> None:
        self._gaps = Gaps()
        # The time and the text of ChatGPT's latest instructions and memories, by their titles.
        self._standing_texts: dict[str, tuple[str, str]] = {}

    def read(self, stored: Any) -> Iterator[Said]:
        if "mapping" in stored:
            conversation_id = stored.get("conversation_id") or stored.get("id")
            title = stored.get("title")
            spoken = list(chatgpt.turns(stored, self._gaps))
        elif "chat_messages" in stored:
            conversation_id = stored.get("uuid")
            title = stored.get("name")
            spoken = list(claude_ai.turns(stored, self._gaps))
        elif "speaker" in stored:
            yield messages.ours(stored)
            return
        elif "messages" in stored:
            conversation_id = stored.get("uuid") or stored.get("id")
            title = stored.get("name") or stored.get("title")
            # With none of these, only its messages tell it from the next conversation.
            if not (conversation_id or title or stored.get("created_at")):
                conversation_id = f"chat-{short_hash(repr(stored['messages']))}"
            spoken = list(claude_ai.turns(stored, self._gaps))
        else:
            raise BadInput('this is no conversation of ChatGPT or Claude.ai, which has "mapping" or "chat_messages"')

        time = messages.time_of(stored.get("create_time") or stored.get("created_at"))
        conversation = str(conversation_id or f"chat-{short_hash(repr((title, time)))}")
        yield from _messages(spoken, conversation, title, time)
        if "mapping" in stored:
            self._keep_if_later(chatgpt.standing_texts(stored), time or "")

    def finish(self, file_name: str) -> Iterator[Record]:
        for title, (time, text) in self._standing_texts.items():
            yield turns.note((title, text), title, text, "ChatGPT", time or None)
        if things := [counted(self._gaps[kind], kind) for kind in Gap if self._gaps[kind]]:
            yield Remark(f"Left out of {file_name}: {', '.join(things)}.")

    def _keep_if_later(self, texts: dict[str, str], time: str) -> None:
        for title, text in texts.items():
            self._standing_texts[title] = max((time, text), self._standing_texts.get(title, ("", "")))


def _messages(spoken: list[Turn], conversation: str, title: object, time: str | None) -> Iterator[Said]:
    is_first = True
    for position, turn in enumerate(spoken):
        text = turn.text
        if not text.strip():
            continue
        stated_time = messages.time_of(turn.time)
        # Messages are ordered by time, and an export's times are often missing or out of step.
        time = stated_time or time if is_first else max(time or "", stated_time or "")
        metadata = {"title": title} if title and is_first else {}
        yield ExportedMessage(
            conversation=conversation,
            speaker=turn.speaker,
            text=text,
            id=str(turn.id),
            at=time or None,
            metadata=metadata,
            earlier_ids=tuple(str(earlier.id) for earlier in spoken[:position]) if turn.has_edit else (),
            own_text=turn.own_text if turn.has_edit else "",
        )
        is_first = False
