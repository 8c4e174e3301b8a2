"""Rates an answer, and keeps the lesson of a poor one."""

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.language_models import Reflection
from cm_core.model.vocab import MAX_QUERY_CHARACTERS
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived.episodes import episode
from cm_core.providers.gateway import prompt
from cm_core.text import llm_replies

_POOR = 0.3
_BY_ONESELF = "Then store the task, the rating and the reflection as an episode."


@operation
def reflect(caller: Caller, query: str, answer: str, *, context: str = "") -> Reflection:
    """With an evaluator, a reward from -1 to 1, and below 0.3 an episode. Without one, the rubric to apply yourself."""
    texts = {"task": query, "answer": answer} | ({"context": context} if context.strip() else {})
    if not query.strip() or not answer.strip() or max(map(len, texts.values())) > MAX_QUERY_CHARACTERS:
        raise BadInput("Give the task and the answer to it, each with 1 to 20,000 characters.")
    rubric = prompt("rubric") + _BY_ONESELF
    if (gateway := provider_access.gateway(caller.home, caller.workspace().name, "evaluator")) is None:
        return Reflection(rubric=rubric, warnings=[])
    try:
        reply = gateway.chat("reflect", "reward", texts)
        if (reward := llm_replies.number(reply["reward"], -1, 1)) is None:
            raise Unavailable("the evaluator's reward is no number from -1 to 1")
    except Unavailable as error:
        return Reflection(rubric=rubric, warnings=[Notice(Code.ANSWER_NOT_RATED, reason=reason(error))])
    reasoning, lesson = (str(reply.get(name) or "").strip() or None for name in ("reasoning", "reflection"))
    if reward >= _POOR or not (lesson := lesson or reasoning):
        return Reflection(reward=reward, reasoning=reasoning, warnings=gateway.warnings)
    saved = episode(caller, query, reward=reward, reflection=lesson)
    warnings = gateway.warnings + saved.warnings
    return Reflection(reward=reward, reasoning=reasoning, reflection=lesson, episode=saved.id, warnings=warnings)
