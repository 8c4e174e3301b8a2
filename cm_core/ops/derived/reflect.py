"""Rates an answer, and saves the lesson of a poor one."""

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

# An answer with a reward below this is poor.
_MIN_GOOD_REWARD = 0.3
# Follows the rubric when the caller has to do the rating itself.
_STORE_IT_YOURSELF = "Then store the task, the rating and the reflection as an episode."


@operation
def reflect(caller: Caller, query: str, answer: str, *, context: str = "") -> Reflection:
    """Have the evaluator model rate the `answer` to the task `query`, with a reward from -1 to 1.

    Below 0.3, the lesson is saved as an episode. If no evaluator is set, or it fails, you get the rubric, so that you
    can rate the answer yourself.
    """
    texts = {"task": query, "answer": answer}
    if context.strip():
        texts["context"] = context
    is_too_long = any(len(text) > MAX_QUERY_CHARACTERS for text in texts.values())
    if not query.strip() or not answer.strip() or is_too_long:
        raise BadInput(f"Give the task and the answer to it, each with 1 to {MAX_QUERY_CHARACTERS:,} characters.")

    rubric = prompt("rubric") + _STORE_IT_YOURSELF
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "evaluator")
    if gateway is None:
        return Reflection(rubric=rubric, warnings=[])
    try:
        reply = gateway.chat("reflect", "reward", texts)
        reward = llm_replies.number(reply["reward"], -1, 1)
        if reward is None:
            raise Unavailable("the evaluator's reward is no number from -1 to 1")
    except Unavailable as error:
        return Reflection(rubric=rubric, warnings=[Notice(Code.ANSWER_NOT_RATED, reason=reason(error))])

    reasoning = _text_or_none(reply.get("reasoning"))
    lesson = _text_or_none(reply.get("reflection")) or reasoning
    if reward >= _MIN_GOOD_REWARD or not lesson:
        return Reflection(reward=reward, reasoning=reasoning, warnings=gateway.warnings)
    saved = episode(caller, query, reward=reward, reflection=lesson)
    warnings = gateway.warnings + saved.warnings
    return Reflection(reward=reward, reasoning=reasoning, reflection=lesson, episode=saved.id, warnings=warnings)


def _text_or_none(value: object) -> str | None:
    return str(value or "").strip() or None
