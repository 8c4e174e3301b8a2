"""Finds the sentence that answers a question: searches, reads the hits' files, and has one sentence picked."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from cm_core.client import protocol
from cm_core.model.errors import ContextMemoryError, NotFound, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.conversations import FullMessage
from cm_core.model.results.language_models import Extract
from cm_core.model.results.search import Hit, Hits
from cm_core.model.vocab import NEEDS_REGROUNDING
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.derived import unsupported
from cm_core.ops.reader import reading
from cm_core.ops.search import search
from cm_core.search.answers import choice, lines
from cm_core.search.answers.choice import Choice
from cm_core.search.answers.follow_ups import Asked
from cm_core.search.answers.lines import Line
from cm_core.store.workspace import Workspace
from cm_core.text import naming

_MOST_HITS = 8
_EXTRACT_CHARACTERS = 1000
_QUOTED_CHARACTERS = 300


@dataclass(frozen=True)
class Found:
    # The question as it was understood.
    asked: Asked
    results: Hits
    line: Line | None = None
    # About that line, or about why there is none.
    warnings: list[Notice] = field(default_factory=list)

    @property
    def extract(self) -> Extract | None:
        if self.line is None:
            return None
        return Extract(naming.shorten(self.line.plain, _EXTRACT_CHARACTERS), self.line.hit.id)


def find(caller: Caller, asked: Asked, *, is_earlier: bool = False) -> Found:
    """What only looks like a follow-up is asked once more by itself.

    `is_earlier` marks a question that is only answered again for the sake of its follow-up.
    """
    last_answer = find(caller, asked.previous, is_earlier=True).line if asked.earlier else None
    found = _find(caller, asked, last_answer, is_earlier)
    stays_on_subject = found.line is not None and found.line.stands_with(last_answer)
    if asked.is_in_doubt and not stays_on_subject:
        return _find(caller, Asked(asked.text), None, is_earlier)
    if found.line is None and asked.may_stand_alone:
        alone = _find(caller, Asked(asked.text), None, is_earlier)
        return alone if alone.line and not alone.warnings else found
    return found


def _find(caller: Caller, asked: Asked, last_answer: Line | None, is_earlier: bool) -> Found:
    results = _search(caller, asked, last_answer, is_earlier)
    try:
        chosen = choice.choose(
            asked, _lines_in(caller, results.hits), last_answer, partial(_logits, caller), is_lenient=is_earlier
        )
    except ContextMemoryError as error:
        return Found(asked, results, warnings=[Notice(Code.NO_SENTENCE_PICKED, reason=reason(error))])
    if chosen is None:
        return Found(asked, results)
    if chosen.line.hit not in results.hits:
        results.hits.append(chosen.line.hit)
    return Found(asked, results, chosen.line, _warnings_about(chosen))


def _search(caller: Caller, asked: Asked, last_answer: Line | None, is_earlier: bool) -> Hits:
    """A follow-up may be about what the last answer has named, or about what stands beside that."""
    if last_answer is None:
        return search.search(caller, asked.completed, limit=_MOST_HITS, _quiet=is_earlier)
    rewordings = []
    # A query may be sent to a provider.
    if last_answer.text in [line.text for line in _lines_in(caller.as_agent(), [last_answer.hit])]:
        rewordings.append(f"{naming.shorten(last_answer.plain, _QUOTED_CHARACTERS)} {asked.text}")
    results = search.search(caller, asked.completed, limit=_MOST_HITS, also=rewordings, _quiet=is_earlier)
    if last_answer.hit.id not in [hit.id for hit in results]:
        results.hits.append(replace(last_answer.hit, score=min((hit.score for hit in results), default=0)))
    return results


def _warnings_about(chosen: Choice) -> list[Notice]:
    warnings = [] if chosen.is_sure else [Notice(Code.EXTRACT_IS_UNSURE)]
    for code, rival in ((Code.EXTRACT_MAY_BE_REPLACED, chosen.later), (Code.EXTRACT_MAY_REPLACE, chosen.earlier)):
        if rival:
            text = naming.shorten(rival.plain, _QUOTED_CHARACTERS)
            warnings.append(Notice(code, text=text, id=rival.hit.id, date=rival.hit.date))
    return warnings


def _logits(caller: Caller, pairs: list[tuple[str, str]]) -> list[float]:
    queries = [query for query, _ in pairs]
    passages = [passage for _, passage in pairs]
    return caller.daemon.call(protocol.logits(queries=queries, passages=passages, patience=caller.patience))


def _lines_in(caller: Caller, hits: list[Hit]) -> list[Line]:
    """The sentences of the hits, as the files have them now."""
    found = []
    for hit in hits:
        if hit.kind == "message":
            with suppress(NotFound):
                found += _lines_of_message(caller, hit, hits)
        else:
            found += _lines_of_note(caller, hit)
    return found


def _lines_of_note(caller: Caller, hit: Hit) -> list[Line]:
    """A derived note that is in doubt has none, since its doubted sentences would speak for those beside them."""
    with reading(caller, Workspace.open(caller.home, hit.workspace)) as reader:
        file = reader.load(hit.id, scan=False)
        if file is None or hit.status == NEEDS_REGROUNDING or reader.is_template(hit):
            return []
        if unsupported.sentences_of(reader, file.note):
            return []
    return lines.of_note(hit, file.note)


def _lines_of_message(caller: Caller, hit: Hit, all_hits: list[Hit]) -> list[Line]:
    """If the message asks something, its answer is in the next one."""
    message = messages.get(caller, hit.id)
    found = lines.of_message(hit, message.text, message.before[-1].text if message.before else "")
    if "?" in message.text and message.after and all(other.id != message.after[0].id for other in all_hits):
        reply = messages.get(caller, message.after[0].id)
        found += lines.of_message(_hit_on(reply, hit), reply.text, message.text)
    return found


def _hit_on(reply: FullMessage, question: Hit) -> Hit:
    return replace(
        question,
        id=reply.id,
        title=reply.title,
        date=reply.date,
        snippet=naming.shorten(reply.text, _QUOTED_CHARACTERS),
        message_id=reply.message_id,
        speaker=reply.speaker,
        at=reply.at,
        rivals=[],
    )
