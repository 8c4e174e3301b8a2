"""Finds what the user or the assistant says in a line of Claude Code's transcript.

The format is no public contract, so what is not known is skipped. A line gives at most one message, which takes the
line's id. So reading a transcript again adds nothing twice, even if an earlier release made another text of a line.
"""

import re
from dataclasses import dataclass
from typing import Any

from cm_core.formats.transcripts.fields import as_dict, as_text, blocks_of, dicts, joined, result_text, texts_in
from cm_core.text.pasted import harness

_SKIPPED_IF = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")

# Earlier versions have no fields for the following, so only their fixed wording tells.
_REJECTION = re.compile(
    r"The user doesn't want to proceed with this tool use\.[^\n]*? the user said:\s*(.*?)"
    r"(?:\n\nNote: The user's next message may contain .*)?",
    re.DOTALL,
)
# Claude Code itself gives this reason when the user would rather chat about a question.
_WISH_TO_CLARIFY = "The user wants to clarify these questions."
_ANSWERED = "User has answered your questions: "
_QUESTION_AND_ANSWER = re.compile(r'"(.+?)"="(.*?)"(?=, "|\. You can now continue|\.?$)', re.DOTALL)
_NO_CHOICE = "(notes only)"
# A plan that was approved with "clear context" opens the next conversation, as a turn of the user's.
_PLAN_HANDED_OVER = re.compile(
    r"Implement the following plan:\n\n(?P<plan>.*?)\n+If you need specific details from before exiting plan mode"
    r".*?(?:\nUser feedback on this plan: (?P<feedback>.*))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str


def turn_in(record: dict[str, Any]) -> Turn | None:
    """Returns what is said in a line, or None if nobody says anything."""
    if any(record.get(flag) for flag in _SKIPPED_IF):
        return None
    attachment = as_dict(record.get("attachment"))
    message = as_dict(record.get("message"))
    turn = None
    if _is_queued_prompt(attachment):
        turn = _user_turn(attachment, blocks_of(attachment.get("prompt")))
    elif record["type"] == "user":
        turn = _user_turn(record, blocks_of(message.get("content")))
    elif record["type"] == "assistant" and message.get("model") != "<synthetic>":
        turn = _assistant_turn(blocks_of(message.get("content")))
    return turn if turn and turn.text else None


def _is_queued_prompt(attachment: dict[str, Any]) -> bool:
    """Whether this was sent while Claude was at work."""
    return attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt"


def _assistant_turn(blocks: list[dict[str, Any]]) -> Turn:
    """The assistant's text, and a plan that it presents. Other tool calls and its thinking are left out."""
    paragraphs = []
    for block in blocks:
        if block.get("type") == "text":
            paragraphs.append(harness.without_additions(as_text(block.get("text"))))
        elif block.get("type") == "tool_use" and block.get("name") in _PLAN_TOOLS:
            paragraphs.append(as_text(as_dict(block.get("input")).get("plan")))
    return Turn("assistant", joined(paragraphs))


def _user_turn(record: dict[str, Any], blocks: list[dict[str, Any]]) -> Turn | None:
    """What the user typed: a prompt, answers to questions, or the reason for a rejection."""
    typed = joined([harness.without_harness(text) for text in texts_in(blocks)])
    if handed_over := _PLAN_HANDED_OVER.fullmatch(typed):
        if handed_over["feedback"]:
            return Turn("user", handed_over["feedback"])
        return Turn("assistant", handed_over["plan"])
    if plan := as_text(record.get("planContent")):
        return Turn("assistant", plan)
    origin = as_dict(record.get("origin")).get("kind", "human")
    if origin != "human" or record.get("isMeta"):
        return None
    results = [block for block in blocks if block.get("type") == "tool_result"]
    return Turn("user", joined([_answers(record, results), _rejection_reason(record, results), typed]))


def _rejection_reason(record: dict[str, Any], results: list[dict[str, Any]]) -> str:
    reason = as_text(record.get("userFeedback"))
    for result in results:
        if reason or not result.get("is_error"):
            continue
        if rejection := _REJECTION.fullmatch(result_text(result)):
            reason = rejection[1]
    if reason.startswith(_WISH_TO_CLARIFY):
        return ""
    return harness.without_harness(reason)


def _answers(record: dict[str, Any], results: list[dict[str, Any]]) -> str:
    """The user's answers to AskUserQuestion, each below its question."""
    outcome = as_dict(record.get("toolUseResult"))
    # Another tool's output may have a field called "answers" too.
    is_dialog = "questions" in outcome or outcome.keys() <= {"answers", "annotations"}
    # After a timeout, Claude Code has gone on by itself.
    if not results or not is_dialog or outcome.get("afkTimeoutMs"):
        return ""
    answers = as_dict(outcome.get("answers"))
    if not answers and "questions" in outcome and result_text(results[0]).startswith(_ANSWERED):
        answers = dict(_QUESTION_AND_ANSWER.findall(result_text(results[0])))
    annotations = as_dict(outcome.get("annotations"))
    paragraphs = []
    for question, answer in answers.items():
        notes = as_text(as_dict(annotations.get(question)).get("notes"))
        paragraphs.append(_answer_below_question(question, answer, _labels(outcome, question), notes))
    paragraphs.append(as_text(outcome.get("response")))
    return joined(paragraphs)


def _answer_below_question(question: str, answer: object, labels: list[str], notes: str) -> str:
    """The question and the options are the assistant's words, so they are marked as quotations."""
    if isinstance(answer, list):
        answer = ", ".join(as_text(choice) for choice in answer)
    reply = as_text(answer)
    if reply == _NO_CHOICE:
        reply = ""
    if not reply and not notes:
        return ""
    lines = [f"> {line}" for line in question.strip().splitlines()]
    chosen, typed = _split_answer(reply, labels)
    if chosen:
        lines.append(f'"{chosen}"')
    lines += [text for text in (typed, notes) if text]
    return "\n".join(lines)


def _split_answer(reply: str, labels: list[str]) -> tuple[str, str]:
    """Returns the options that were chosen, and what was typed after them. An answer has commas between them all."""
    chosen = []
    rest = reply
    # Each option can be chosen only once.
    for _ in labels:
        for label in labels:
            if rest == label or rest.startswith(f"{label}, "):
                chosen.append(label)
                rest = rest[len(label) :].removeprefix(", ")
                break
    return ", ".join(chosen), rest


def _labels(outcome: dict[str, Any], question: str) -> list[str]:
    """The options that a question offered, the longest first."""
    for asked in dicts(outcome.get("questions")):
        if asked.get("question") == question:
            labels = [as_text(option.get("label")) for option in dicts(asked.get("options"))]
            return sorted(filter(None, labels), key=len, reverse=True)
    return []
