"""Has a language model write the answer to a question from a search's hits, and checks its citations."""

import re
from typing import Any

from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.language_models import NO_ANSWER, Answer
from cm_core.model.results.search import Hit, Hits
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.derived.episodes import lessons
from cm_core.ops.search import search
from cm_core.providers.gateway import Gateway, Passage, TooLong
from cm_core.search.answers.follow_ups import Asked
from cm_core.text import llm_replies

_PASSAGE_CHARACTERS = 1200
# The model cites passages by their numbers, as in "[2]" or "[1, 3]".
_CITATION = re.compile(r" ?(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\]")


def write(caller: Caller, gateway: Gateway, asked: Asked, results: Hits) -> Answer:
    """If the model fails or cannot be believed, the result has the hits alone."""
    question = asked.completed
    hits = results.hits + _hits_on_lessons(caller, question, results.hits)
    if not hits:
        return _no_answer(hits, results.warnings)
    all_passages = provider_access.passages(caller, hits, _PASSAGE_CHARACTERS)
    passages = [passage for passage in all_passages if not passage.private]
    has_private_hits = len(passages) < len(hits)
    warnings = list(results.warnings)
    if has_private_hits:
        warnings.append(Notice(Code.PRIVATE_HITS_WITHHELD))
    if not passages:
        return hits_only(results.hits, warnings)

    texts = {"question": asked.text, "today": caller.today}
    if asked.earlier:
        texts = {"earlier-questions": "\n".join(asked.earlier)} | texts
    found_count = len(passages)
    try:
        reply, passages = _ask_with_those_that_fit(gateway, texts, passages)
    except Unavailable as error:
        return hits_only(results.hits, [*results.warnings, Notice(Code.PASSAGES_ONLY, reason=reason(error))])
    warnings += gateway.warnings
    if len(passages) < found_count:
        warnings.append(Notice(Code.FEWER_PASSAGES, shown=len(passages), found=found_count))

    text = reply["answer"]
    if not isinstance(text, str) or not text.strip():
        if len(passages) < len(hits):
            # A passage that the model has not seen may have the answer, so we cannot say that the memory has none.
            return hits_only(results.hits, warnings)
        return _no_answer(hits, warnings)

    cited, invented_count = llm_replies.positions(_cited_numbers(text, reply), len(passages))
    if not cited:
        warnings.append(Notice(Code.ANSWER_CITES_NOTHING))
        return hits_only(results.hits, warnings)
    if invented_count:
        warnings.append(Notice(Code.CITATIONS_LEFT_OUT))
    return Answer(
        answer=_with_citations_as_ids(text, passages),
        answered=True,
        citations=[passages[position].id for position in cited],
        confidence=llm_replies.number(reply.get("confidence"), 0, 1),
        hits=hits,
        warnings=warnings,
    )


def _ask_with_those_that_fit(
    gateway: Gateway, texts: dict[str, str], passages: list[Passage]
) -> tuple[dict[str, Any], list[Passage]]:
    """Returns the reply, and the passages that the model has seen. If they are too long, the worse half is left out."""
    try:
        return gateway.chat("ask", "answer", texts, passages), passages
    except TooLong:
        if len(passages) == 1:
            raise
        return _ask_with_those_that_fit(gateway, texts, passages[: len(passages) // 2])


def hits_only(hits: list[Hit], warnings: list[Notice]) -> Answer:
    """Returns a result with no text, from which the caller has to work out the answer."""
    return Answer(answer=None, answered=False, citations=[], confidence=None, hits=hits, warnings=warnings)


def _no_answer(hits: list[Hit], warnings: list[Notice]) -> Answer:
    """Returns the result which says that the memory does not have the answer."""
    return Answer(answer=NO_ANSWER, answered=False, citations=[], confidence=0.0, hits=hits, warnings=warnings)


def _hits_on_lessons(caller: Caller, question: str, known_hits: list[Hit]) -> list[Hit]:
    """Returns a hit for each lesson from a similar task that is not among the known hits."""
    lesson_ids = {lesson.id for lesson in lessons(caller, question).lessons}
    missing_ids = lesson_ids - {hit.id for hit in known_hits}
    if not missing_ids:
        return []
    episodes = search.search(caller, question, type="episode", _quiet=True)
    return [hit for hit in episodes if hit.id in missing_ids]


def _cited_numbers(text: str, reply: dict[str, Any]) -> list[Any]:
    """Returns the passage numbers that the model has cited in its text or in its list. They are not checked yet."""
    numbers = []
    for citation in _CITATION.findall(text):
        numbers += citation.split(",")
    listed = reply.get("citations")
    if isinstance(listed, list):
        numbers += listed
    return numbers


def _with_citations_as_ids(text: str, passages: list[Passage]) -> str:
    """Replaces "[2]" with the id of the second passage. A number that stands for no passage is removed."""

    def as_ids(citation: re.Match[str]) -> str:
        positions, _ = llm_replies.positions(citation[1].split(","), len(passages))
        return "".join(f" [{passages[position].id}]" for position in positions)

    return _CITATION.sub(as_ids, text).strip()
