"""Ties a note to its sources, and checks that it keeps to them."""

from collections.abc import Iterable

from cm_core.client import protocol
from cm_core.model import vocab
from cm_core.model.errors import BadInput, ContextMemoryError, NotFound, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change
from cm_core.text import chunks, date_mentions, fidelity, naming
from cm_core.text.markdown.header import Value

Ids = str | Iterable[str] | None

_DAEMON_SECONDS = 0.3
# As many as the model embeds in that time.
_SENTENCES, _PASSAGES = 4, 6
_BY_WORDS, _BY_MEANING = 0.5, 0.35


def listed(ids: Ids) -> list[str]:
    return [name for each in (ids.split(",") if isinstance(ids, str) else ids or ()) if (name := str(each).strip())]


def resolve(reader: Reader, ids: list[str]) -> Sources:
    """Unknown sources are refused. A derived one brings its own sources along."""
    found = reader.sources(ids)
    unknown = [each for each in ids if each in found.missing or ("#" not in each and not reader.note(each))]
    if unknown:
        raise NotFound(
            f'The source "{naming.shorten(unknown[0], 200)}" is not in the workspace {reader.workspace.name}. '
            "Give the ids of notes, or of messages as <conversation>#<message_id>."
        )
    if not found.messages and not found.notes:
        raise BadInput("These sources do not reach down to any original. Name the messages or notes themselves.")
    found.ids = [each for each in found.ids if each not in found.missing]
    return found


def anchor(change: Change, found: Sources) -> None:
    """A source with no id in its file would get another one with a rename, and its privacy would be lost."""
    for note in found.notes:
        if file := change.load(note.id, scan=False):
            change.anchor(file)


def header(found: Sources, type_name: str) -> dict[str, Value]:
    values: dict[str, Value] = {"source_ids": found.ids, **({"private": True} if found.is_private else {})}
    if vocab.type_named(type_name).is_derived:
        values |= {"confidence": "medium", "derived": True, "as_of": found.as_of, "sources_revision": found.revision}
    return values


def doubts(caller: Caller, text: str, found: Sources) -> list[Notice]:
    """Warnings about a derived text. It is kept all the same."""
    warnings, whole = [], "\n".join(found.texts)
    days = {caller.today, *(day_of(m.at) for m in found.messages), *(n.date for n in found.notes)}
    # A note may well say on which day something was said.
    dated = " ".join([whole, *(days if any(each.first in days for each in date_mentions.stated(text)) else ())])
    if invented := fidelity.unsupported(text, dated):
        warnings.append(Notice(Code.NOT_IN_SOURCES, details=", ".join(invented[:8])))
    if reversed_ := fidelity.reversal(text, whole):
        warnings.append(Notice(Code.NEGATION_DIFFERS, sentence=naming.shorten(reversed_, 80)))
    if padding := fidelity.padding(text, whole):
        warnings.append(Notice(Code.LOOKS_PADDED, why=padding))
    if loose := [each for each in fidelity.sentences(text) if fidelity.support(each, whole) < _BY_WORDS][:_SENTENCES]:
        passages = [piece for source in found.texts for piece in chunks.split(source[:20_000])]
        best = sorted(passages, key=lambda piece: -fidelity.support(" ".join(loose), piece))[:_PASSAGES]
        try:
            rows = caller.daemon.ask(protocol.closeness(texts=loose, others=best), seconds=_DAEMON_SECONDS)
            loose = [sentence for sentence, row in zip(loose, rows, strict=True) if max(row) < _BY_MEANING]
            warnings += (Notice(Code.UNSUPPORTED_SENTENCE, sentence=naming.shorten(each, 80)) for each in loose)
        except ContextMemoryError as error:
            shown = naming.shorten(loose[0], 80)
            warnings.append(Notice(Code.MEANING_NOT_CHECKED, sentence=shown, reason=reason(error)))
    return warnings
