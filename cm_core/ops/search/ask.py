"""Answers a question from what the memory holds."""

from dataclasses import replace

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.language_models import NO_ANSWER, Answer
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.search import extracting, search, written_answer
from cm_core.ops.search.filters import Names
from cm_core.search.answers import follow_ups
from cm_core.search.answers.follow_ups import Asked
from cm_core.store.local import search_log
from cm_core.text import naming

# After a longer pause, a question is not taken to follow the one before.
_FOLLOW_UP_SECONDS = 30 * 60
# A longer text is no question to follow up on, and is cut.
_EARLIER_CHARACTERS = 500
_MOST_EARLIER = 100


@operation
def ask(caller: Caller, question: str, *, earlier: Names = None) -> Answer:
    """Answer a question from the memory. `extract` is the sentence that holds the answer, or None if there is none.

    With a language model as the `answerer`, `answer` is a text that cites its sources by id.

    A follow-up, such as "and who decided that?", is read together with the `earlier` questions, the oldest first.
    By default those are the ones that you have just asked. An empty list makes any question stand alone.
    """
    question = search.checked_text(question)
    asked = Asked.after(_earlier_questions(caller, question, earlier), question)
    found = extracting.find(caller, asked)
    _remember(caller, question)

    results = found.results
    if found.asked.earlier:
        results.warnings.append(Notice(Code.READ_AS_FOLLOW_UP, question=found.asked.earlier[0]))
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "answerer")
    if gateway:
        answer = written_answer.write(caller, gateway, found.asked, results)
    else:
        answer = written_answer.hits_only(results.hits, results.warnings)

    if answer.answer is None:
        return replace(answer, extract=found.extract, warnings=answer.warnings + found.warnings)
    # The language model has read more than one sentence, and so knows better.
    return answer if answer.answer == NO_ANSWER else replace(answer, extract=found.extract)


def _earlier_questions(caller: Caller, question: str, given: Names) -> list[str]:
    if given is None:
        if not follow_ups.may_be_follow_up(question):
            return []
        logged = search_log.questions(caller.workspace(), _asker(caller), most_seconds_apart=_FOLLOW_UP_SECONDS)
        given = logged[-_MOST_EARLIER:]
    texts = [given] if isinstance(given, str) else given
    if len(texts) > _MOST_EARLIER:
        raise BadInput(f"Give at most {_MOST_EARLIER} earlier questions, and not {len(texts):,}.")
    return [naming.shorten(search.checked_text(text), _EARLIER_CHARACTERS) for text in texts if text.strip()]


def _remember(caller: Caller, question: str) -> None:
    workspace = caller.workspace()
    if workspace.exists and caller.home.settings().eval_log_searches:
        search_log.record(workspace, question, asked_by=_asker(caller))


def _asker(caller: Caller) -> str:
    """An agent must not be shown a person's questions."""
    return f"{caller.client}, agent" if caller.is_agent else caller.client
