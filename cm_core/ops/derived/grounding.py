"""Ties a note to its sources, and warns where its text strays from them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cm_core.client import protocol
from cm_core.model import vocab
from cm_core.model.errors import BadInput, ContextMemoryError, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change
from cm_core.text import naming
from cm_core.text.markdown.header import Value

if TYPE_CHECKING:
    from cm_core.text.fidelity.wording import SourceWording

# Several ids, as a list or as one text with commas.
Ids = str | Iterable[str] | None

# Of a derived text, this many sentences are checked.
MOST_CLAIMS = 60
# A save waits this long for the daemon to compare sentences with their sources by meaning.
_DAEMON_SECONDS = 0.3
# As many as the model embeds in that time.
_MAX_SENTENCES = 4
_MAX_PASSAGES = 6
_SOURCE_CHARACTERS = 20_000
# A sentence is supported if enough of its words are in the sources, or else if a passage is close enough in meaning.
_MIN_WORD_SUPPORT = 0.5
# Only a sentence on quite another subject falls short, since a good paraphrase can score as little as 0.15.
_MIN_CLOSENESS = 0.13
# How much a warning quotes.
_MOST_WARNINGS = 5
_DETAILS_SHOWN = 8
_SENTENCE_CHARACTERS_SHOWN = 200


def listed(ids: Ids) -> list[str]:
    """The ids as a list, without spaces around them and without empty ones."""
    if isinstance(ids, str):
        ids = ids.split(",")
    stripped = [str(item).strip() for item in ids or ()]
    return [item for item in stripped if item]


def in_full(reader: Reader, ids: list[str]) -> list[str]:
    """The same ids, with the whole id in place of each shortened one."""
    from cm_core.ops.conversations import id_prefixes

    return [id_prefixes.source_id(reader, typed) for typed in ids]


def resolve(reader: Reader, ids: list[str]) -> Sources:
    """Looks up sources by their ids, and refuses unknown ones. A derived note brings its own sources along."""
    sources = reader.sources(ids)
    if sources.missing:
        ids = in_full(reader, ids)
        sources = reader.sources(ids)
    for source_id in ids:
        is_message = "#" in source_id
        # A note that the caller may not see counts as unknown.
        if source_id in sources.missing or (not is_message and not reader.note(source_id)):
            raise NotFound(
                f'The source "{naming.shorten(source_id, 200)}" is not in the workspace {reader.workspace.name}. '
                "Give the ids of notes, or of messages as <conversation>#<message_id>."
            )
    if not sources.messages and not sources.notes:
        raise BadInput("These sources do not reach down to any original. Name the messages or notes themselves.")
    sources.ids = [source_id for source_id in sources.ids if source_id not in sources.missing]
    return sources


def anchor(change: Change, sources: Sources) -> None:
    """Writes each source note's id into its file.

    Without that, renaming the file would change the id, and the derived note would lose the privacy of its source.
    """
    for note in sources.notes:
        if file := change.load(note.id, scan=False):
            change.anchor(file)


def header(sources: Sources, type_name: str) -> dict[str, Value]:
    """The header values of a note of this type that rests on these sources."""
    values: dict[str, Value] = {"source_ids": sources.ids}
    if sources.is_private:
        values["private"] = True
    if vocab.may_be_derived(type_name):
        values["confidence"] = "low" if type_name == "hypothesis" else "medium"
        values["derived"] = True
        values["as_of"] = sources.as_of
        values["sources_revision"] = sources.revision
    return values


def doubts(caller: Caller, text: str, sources: Sources, *, is_conjecture: bool = False) -> list[Notice]:
    """Warns where a derived text adds to its sources, reverses them or is padded. The text is kept all the same.

    This is what can be told at once, and `model_check.py` does the rest later. A conjecture may add to its sources.
    """
    from cm_core.text.fidelity import padding, wording

    claims = wording.claims(text)[:MOST_CLAIMS]
    source_wording = wording_of(sources, caller.today)
    warnings = []
    for claim in claims:
        missing = [] if is_conjecture else source_wording.missing_numbers(claim) + source_wording.missing_names(claim)
        if missing:
            details = ", ".join(missing[:_DETAILS_SHOWN])
            warnings.append(Notice(Code.NOT_IN_SOURCES, details=details, sentence=shortened(claim)))
        elif source_wording.is_reversed(claim):
            warnings.append(Notice(Code.NEGATION_DIFFERS, sentence=shortened(claim)))
    del warnings[_MOST_WARNINGS:]
    if is_conjecture:
        return warnings

    if why := padding.reason(text, "\n".join(sources.texts)):
        warnings.append(Notice(Code.LOOKS_PADDED, why=why))
    # One sentence of several may well lean on the others for its subject.
    is_reworded = source_wording.support(text) < _MIN_WORD_SUPPORT
    reworded = [claim for claim in claims if is_reworded and source_wording.support(claim) == 0]
    if reworded:
        warnings += _check_by_meaning(caller, reworded[:_MAX_SENTENCES], sources)
    return warnings


def wording_of(sources: Sources, written_on: str) -> "SourceWording":
    from cm_core.text.fidelity.wording import SourceWording

    days = [written_on, *(day_of(message.at) for message in sources.messages), *(note.date for note in sources.notes)]
    return SourceWording("\n".join(sources.texts), days)


def _check_by_meaning(caller: Caller, sentences: list[str], sources: Sources) -> list[Notice]:
    """Warns about each sentence that no passage of the sources comes close to."""
    from cm_core.text import chunks
    from cm_core.text.fidelity import wording

    passages = []
    for source_text in sources.texts:
        passages += chunks.split(source_text[:_SOURCE_CHARACTERS])
    all_sentences = " ".join(sentences)
    passages.sort(key=lambda passage: -wording.support(all_sentences, passage))

    try:
        request = protocol.closeness(texts=sentences, others=passages[:_MAX_PASSAGES])
        rows = caller.daemon.ask(request, seconds=_DAEMON_SECONDS)
    except ContextMemoryError:
        # Other words are no fault, and the NLI model reads the sentences later anyway.
        return []

    warnings = []
    for sentence, closeness_to_passages in zip(sentences, rows, strict=True):
        if max(closeness_to_passages) < _MIN_CLOSENESS:
            warnings.append(Notice(Code.UNSUPPORTED_SENTENCE, sentence=shortened(sentence)))
    return warnings


def shortened(sentence: str) -> str:
    """A sentence as a warning quotes it."""
    return naming.shorten(naming.one_line(sentence).removesuffix("."), _SENTENCE_CHARACTERS_SHOWN)
