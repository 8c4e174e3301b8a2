"""Picks the sources that a thread's summary gains from the conversations which have joined since it was written."""

from cm_core.model.note import Note
from cm_core.model.results.conversations import Message
from cm_core.ops.reader import Reader
from cm_core.store import dialogue
from cm_core.text import word_overlap
from cm_core.text.stopwords import STOP_WORDS

# Each becomes an id in the header of every later version.
_MOST_PER_CONVERSATION = 12


def for_summary(reader: Reader, summary: Note) -> list[str]:
    """The ids of the messages. Of a long conversation, those are taken that share most words with the summary."""
    keywords = word_overlap.words(f"{summary.title} {summary.content}") - STOP_WORDS
    ids = []
    for conversation in reader.joined_since(summary):
        latest_first = _substantial_messages(reader, conversation)[::-1]
        latest_first.sort(key=lambda message: -len(keywords & word_overlap.words(message.text)))
        ids += [message.id for message in latest_first[:_MOST_PER_CONVERSATION]]
    return ids


def _substantial_messages(reader: Reader, conversation: str) -> list[Message]:
    from cm_core.text.work import tasks

    messages = dialogue.read(reader.workspace, dialogue.stem_of(conversation)).messages
    return tasks.without_filler(messages) if reader.tasks_of(conversation) else messages
