"""What an agent is told when it starts. It is built from the files, so it does not wait for the daemon.

A session that is resumed or forked keeps its context, and the earlier briefing in it. So it is told only what is new.
"""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from cm_core.client import protocol
from cm_core.config import launcher
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.vocab import DELIMITER, SEARCH_FIRST
from cm_core.ops.agent import briefing_notices, context
from cm_core.ops.agent.context import Selection
from cm_core.ops.agent.context_block import Composed, Item
from cm_core.ops.agent.session_budget import budget_of
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.store.local import forgotten_sentences, hook_state, shown_rules
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.work import hooked_sessions
from cm_core.store.local.work.budget import BRIEFING, Budget
from cm_core.text import dates, quoting

_EVENT = "SessionStart"
_TOKENS = 1500
_TOKENS_FOR_SUBAGENT = 700
# Of a small budget, a briefing takes at most this share.
_MOST_SHARE = 0.5
# The first briefing is within so many bytes of a transcript.
_OPENING_BYTES = 200_000


@internal_operation
def briefing(caller: Caller, session: str, *, is_new: bool, kept_from: str = "") -> tuple[str, str]:
    """Return the text for the agent, and the notices that its user should see too.

    `is_new` is false when a session goes on after a compaction. `kept_from` is "resume" or "fork" if the agent has kept
    an earlier context.
    """
    budget = None
    try:
        budget = budget_of(caller, session)
        if not is_new or (budget.in_context() and not kept_from):
            budget.start_over()
        _start(caller, session, is_new=is_new)
        notices = briefing_notices.at_session_start(caller, session, is_new=is_new)
        with suppress(ContextMemoryError):
            caller.daemon.tell(protocol.session(name=session, is_open=True))
        if kept_from and not budget.has_had(_key_of_line(SEARCH_FIRST)):
            _recall_earlier_briefing(caller, budget, is_fork=kept_from == "fork")
        for_agent = _brief(caller, budget, notices, is_new=is_new)
    except (ContextMemoryError, OSError) as error:
        hook_state.log_failure(caller.home, _EVENT, error)
        notices = [briefing_notices.unwell(reason(error))]
        for_agent = _brief_on_trouble(budget or Budget(str(caller.home.state), session), notices)
    return for_agent, "\n".join(launcher.runnable(notice) for notice in notices)


@internal_operation
def subagent_briefing(caller: Caller, session: str, subagent: str) -> str:
    """Return the critical notes and the rules for a subagent, which has seen nothing of its session's briefing."""
    budget = budget_of(caller, session, subagent)
    selection = Selection(sections=(context.CRITICAL, context.RULES), is_wanted=lambda item: _is_news(item, budget))
    composed = context.compose(caller, selection, _most_tokens(budget, _TOKENS_FOR_SUBAGENT))
    if not composed.shown or not _spend(budget, "SubagentStart", composed.context.text, _keys_of(composed), composed):
        return ""
    return composed.context.text


def _start(caller: Caller, session: str, *, is_new: bool) -> None:
    """Notes when this session began, and removes what the hooks have noted about old sessions."""
    forgotten_sentences.expire_all(caller.home)
    workspace = caller.workspace()
    if is_new:
        HookState(workspace, session).write("started", [dates.stamp(datetime.now(UTC))])
        hook_state.drop_old(workspace)


def _brief(caller: Caller, budget: Budget, notices: list[str], *, is_new: bool) -> str:
    """Returns all of a briefing that is not in the agent's context, and records it."""
    shown_proposals = shown_rules.ShownProposals(str(caller.workspace().local), budget.session)
    selection = Selection(
        sections=context.STANDING,
        may_arrive=shown_proposals.allows,
        is_wanted=lambda item: _is_news(item, budget),
        session=budget.session,
    )
    if budget.has_had(_key_of_line(SEARCH_FIRST)):
        sections = tuple(section for section in context.STANDING if section is not context.PROPOSALS)
        selection = replace(selection, sections=sections)
    elif is_new:
        selection = replace(selection, sections=(*context.STANDING, context.LAST_SESSION, context.LAST_CHECKPOINT))

    most_tokens = _most_tokens(budget, _TOKENS)
    lines = _new_lines(budget, notices)
    if quoting.tokens(_opening(lines)) > most_tokens:
        # The user still sees the notices.
        lines = _new_lines(budget, [])
    opening = _opening(lines)
    # One token is for the line break after the opening.
    composed = context.compose(caller, selection, most_tokens - quoting.tokens(opening) - 1)
    text = f"{opening}\n{composed.context.text}".strip()
    keys = [_key_of_line(line) for line in lines] + _keys_of(composed)
    if not text or not _spend(budget, _EVENT, text, keys, composed):
        return ""
    shown_proposals.record(composed.proposals)
    return text


def _brief_on_trouble(budget: Budget, notices: list[str]) -> str:
    """The first line is not recorded as had, so that a resumed session gets the briefing that it has missed."""
    text = _opening(_new_lines(budget, notices))
    if text and budget.spend(_EVENT, BRIEFING, [], quoting.tokens(text)):
        return text
    return ""


def _recall_earlier_briefing(caller: Caller, budget: Budget, *, is_fork: bool) -> None:
    """Records what a kept context has been told, where the log does not know.

    A fork has a new id, names no parent, and has no transcript yet. So it is taken to have the briefing of today. Of
    a resumed session, whose log is too old or was lost, the transcript says what it has had.
    """
    opening = b"" if is_fork else _opening_of_transcript(caller, budget.session)
    if not is_fork and SEARCH_FIRST.encode() not in opening:
        return
    composed = context.compose(caller, Selection(sections=context.STANDING), _TOKENS)
    keys = [_key_of_line(SEARCH_FIRST), *(_key_of_omitted(item) for item in composed.omitted)]
    for shown in composed.shown:
        if is_fork or f"- [{shown.item.id}, ".encode() in opening:
            keys.append(_key_of_item(shown.item))
    budget.spend(_EVENT, BRIEFING, [], 0, keys=keys)


def _opening_of_transcript(caller: Caller, session: str) -> bytes:
    hooked = hooked_sessions.load(caller.home, session)
    if hooked and os.path.isfile(hooked.transcript):
        with suppress(OSError), open(hooked.transcript, "rb") as stream:
            return stream.read(_OPENING_BYTES)
    return b""


def _new_lines(budget: Budget, notices: list[str]) -> list[str]:
    return [line for line in [SEARCH_FIRST, *notices] if not budget.has_had(_key_of_line(line))]


def _opening(lines: list[str]) -> str:
    text = "\n".join(launcher.runnable(line) for line in lines)
    # A notice can quote an error, which must not be able to open a block of recalled text.
    return text.replace(f"<{DELIMITER}", "")


def _most_tokens(budget: Budget, usual: int) -> int:
    return min(usual, int(budget.limit * _MOST_SHARE), budget.tokens_left(BRIEFING))


def _is_news(item: Item, budget: Budget) -> bool:
    """What an earlier briefing has left out counts as no news, or the next would be made of that."""
    if item.id in budget.loaded and not item.later:
        return False
    if not budget.in_context():
        # This spares reading every item.
        return True
    return not budget.has_had(_key_of_omitted(item)) and not budget.has_had(_key_of_item(item))


def _spend(budget: Budget, event: str, text: str, keys: list[str], composed: Composed) -> bool:
    ids = [shown.item.id for shown in composed.shown]
    return budget.spend(event, BRIEFING, ids, quoting.tokens(text), keys=keys)


def _keys_of(composed: Composed) -> list[str]:
    """What has been given in full gets its id as a key too, so that it does not arrive again with a prompt.

    The list of rules does not count. A rule comes once more with a prompt that it concerns, which can be hours later.
    """
    keys = [_key_of_omitted(item) for item in composed.omitted]
    for shown in composed.shown:
        keys.append(_key_of_item(shown.item))
        if shown.is_whole and shown.section is not context.RULES and not shown.item.proposal:
            keys.append(shown.item.id)
    return keys


def _key_of_line(line: str) -> str:
    return f"briefed {line}"


def _key_of_item(item: Item) -> str:
    """It changes when the item's text does, or what may have replaced it."""
    return " ".join(["briefed", item.key, item.label, *(later.key for later in item.later), item.read_text()])


def _key_of_omitted(item: Item) -> str:
    return f"omitted {item.key}"
