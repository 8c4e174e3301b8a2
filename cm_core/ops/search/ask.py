"""Answers a question from what the memory holds."""

import re
from dataclasses import replace

from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.language_models import Answer
from cm_core.model.results.search import Hit
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived.episodes import lessons
from cm_core.ops.search import search
from cm_core.text import llm_replies

_HITS, _CHARACTERS = 8, 1200
_NO_ANSWER = "The memory has no answer to this."
_CITATION = re.compile(r" ?(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\]")


@operation
def ask(caller: Caller, question: str) -> Answer:
    """With an answerer, a text that cites its sources by id. Without one, or when it fails, the best passages."""
    found = search.search(caller, question, limit=_HITS)
    plain = Answer(answer=None, answered=False, citations=[], confidence=None, hits=found.hits, warnings=found.warnings)
    if (gateway := provider_access.gateway(caller.home, caller.workspace().name, "answerer")) is None:
        return plain
    hits = found.hits + _lessons(caller, question, found.hits)
    passages = [each for each in provider_access.passages(caller, hits, _CHARACTERS) if not each.private]
    warnings = found.warnings + [Notice(Code.PRIVATE_HITS_WITHHELD)] * (len(passages) < len(hits))
    nothing = replace(plain, answer=_NO_ANSWER, confidence=0.0, hits=hits, warnings=warnings)
    if not passages:
        return replace(plain, warnings=warnings) if hits else nothing
    try:
        reply = gateway.chat("ask", "answer", {"question": question, "today": caller.today}, passages)
    except Unavailable as error:
        return replace(plain, warnings=[*found.warnings, Notice(Code.PASSAGES_ONLY, reason=reason(error))])
    warnings += gateway.warnings
    if not isinstance(text := reply["answer"], str) or not text.strip():
        # A private note may have the answer.
        return nothing if len(passages) == len(hits) else replace(plain, warnings=warnings)
    inline = [number for numbers in _CITATION.findall(text) for number in numbers.split(",")]
    listed = reply.get("citations")
    cited, invented = llm_replies.positions(inline + (listed if isinstance(listed, list) else []), len(passages))
    if not cited:
        warnings.append(Notice(Code.ANSWER_CITES_NOTHING))
        return replace(plain, warnings=warnings)
    warnings += [Notice(Code.CITATIONS_LEFT_OUT)] * bool(invented)

    def by_id(found: re.Match[str]) -> str:
        return "".join(f" [{passages[n].id}]" for n in llm_replies.positions(found[1].split(","), len(passages))[0])

    confidence = llm_replies.number(reply.get("confidence"), 0, 1)
    answer = _CITATION.sub(by_id, text).strip()
    return replace(
        nothing, answer=answer, answered=True, citations=[passages[n].id for n in cited], confidence=confidence
    )


def _lessons(caller: Caller, question: str, hits: list[Hit]) -> list[Hit]:
    wanted = {lesson.id for lesson in lessons(caller, question).lessons} - {hit.id for hit in hits}
    return (
        [hit for hit in search.search(caller, question, type="episode", _quiet=True) if hit.id in wanted]
        if wanted
        else []
    )
