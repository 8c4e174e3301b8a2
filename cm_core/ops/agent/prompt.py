"""Finds the rules, notes and messages that an agent should get along with a prompt. Most prompts get nothing."""

import re
import time

from cm_core.client import protocol
from cm_core.client.daemon import NotRunning
from cm_core.model.query import Query
from cm_core.model.results.search import Hit
from cm_core.model.vocab import DELIMITER, MAX_QUERY_CHARACTERS, MOST_HITS_WITH_PROMPT, NEEDS_REGROUNDING
from cm_core.ops.agent.prompt_rules import PromptRules
from cm_core.ops.agent.session_budget import budget_of
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.search import filters, search
from cm_core.store.local import hook_state
from cm_core.store.local.work.budget import PROMPT, RULE, Budget
from cm_core.store.workspace import Workspace
from cm_core.text import encoding, quoting, word_overlap
from cm_core.text.stopwords import STOP_WORDS

_EVENT = "UserPromptSubmit"
_TOKENS = 600
# With less of the session's budget left than this, a hit would be cut to a few words.
_LEAST_TOKENS_FOR_HITS = 250
# The daemon weighs this many candidates for each part of the prompt.
_CANDIDATES = 6
# Of a prompt that is too long, this many characters are kept at each end. Errors from between them fill the rest.
_END_LENGTH = MAX_QUERY_CHARACTERS // 3
# The middle overlaps each end by this much, so that a line which the cut goes through is read whole.
_OVERLAP = 400
# The prompt waits while the middle is read, so only this many characters are. A log ends with its failure.
_LONGEST_MIDDLE = 1_000_000
# Each line leaves this many tokens for its line break and for rounding.
_TOKENS_BETWEEN_LINES = 2
_LEAST_SECONDS_FOR_DAEMON = 0.05
# A slash command, or a shell command that starts with "!".
_COMMAND = re.compile(r"\s*(/[\w:-]+(\s|$)|!)")
# A prompt with only these words tells the agent to go on, and has no subject of its own.
_GOING_ON = (
    "yes no ok okay sure thanks thank please continue proceed go ahead stop wait done good great fine perfect "
    "sounds looks right correct try again retry next keep going lgtm yep nope ja nein "
    "danke bitte weiter mach machen los gut super passt genau nochmal klar klingt"
)


@internal_operation
def recall_for_prompt(caller: Caller, session: str, prompt: str, seconds: float) -> str:
    """Return at most three rules and hits that this session has not had yet, quoted in at most 600 tokens.

    If the daemon does not answer within `seconds`, that counts as a miss, and only the rules arrive.
    """
    deadline = time.monotonic() + seconds
    text = _shortened(encoding.clean(prompt))
    if _COMMAND.match(text) or not _has_subject(text):
        return ""
    scopes = caller.scopes()
    workspace = caller.workspace()
    budget = budget_of(caller, session)
    rules = PromptRules(caller, workspace, session, text, budget)
    hits = []
    if budget.tokens_left(PROMPT) >= _LEAST_TOKENS_FOR_HITS:
        hits = _hits_in_time(caller, workspace, scopes, budget, text, deadline)
    hits = rules.join(hits)
    most_tokens = min(_TOKENS, budget.tokens_left(PROMPT if hits else RULE))
    block, hits = _block(rules.lines(), hits, rules.suggestion(), most_tokens)
    if not block:
        return ""
    hit_ids = [hit.id for hit in hits]
    ids = [statement.id for statement in rules.statements] + hit_ids
    # A proposal is a part of a message, whose other parts may still arrive.
    keys = [statement.proposal or statement.id for statement in rules.statements] + hit_ids
    if not budget.spend(_EVENT, PROMPT if hits else RULE, ids, quoting.tokens(block), keys=keys):
        return ""
    if hits:
        search.count_as_recalled(scopes, hits)
    return block


@internal_operation
def count_missed_prompt(caller: Caller) -> None:
    """Record that a prompt got nothing because the recall failed or took too long."""
    hook_state.count_miss(caller.workspace())


def _shortened(prompt: str) -> str:
    """Keeps the two ends of a very long prompt, where the request stands, and the errors between them."""
    if len(prompt) <= MAX_QUERY_CHARACTERS:
        return prompt
    from cm_core.text.pasted import log_lines

    middle = prompt[_END_LENGTH - _OVERLAP : _OVERLAP - _END_LENGTH]
    errors = "\n".join(log_lines.worst_errors(middle[-_LONGEST_MIDDLE:]))
    room = MAX_QUERY_CHARACTERS - 2 * (_END_LENGTH + 1)
    return f"{prompt[:_END_LENGTH]}\n{errors[:room]}\n{prompt[-_END_LENGTH:]}"


def _has_subject(prompt: str) -> bool:
    telling_words = word_overlap.words(prompt) - STOP_WORDS - set(_GOING_ON.split())
    return bool(telling_words)


def _hits_in_time(
    caller: Caller, workspace: Workspace, scopes: list[Workspace], budget: Budget, prompt: str, deadline: float
) -> list[Hit]:
    """Returns no hits if the daemon fails or is too slow, since the rules arrive without it."""
    if not scopes:
        return []
    seconds = max(deadline - time.monotonic(), _LEAST_SECONDS_FOR_DAEMON)
    try:
        return _relevant_hits(caller, workspace, scopes, budget, prompt, seconds)
    # The hook's timer raises no ordinary exception.
    except BaseException as error:
        hook_state.log_failure(caller.home, _EVENT, error)
        hook_state.count_miss(workspace)
        return []


def _relevant_hits(
    caller: Caller, workspace: Workspace, scopes: list[Workspace], budget: Budget, prompt: str, seconds: float
) -> list[Hit]:
    """Asks the daemon what bears on the prompt. Derived notes whose sources have changed are left out."""
    hit_filter = filters.build(caller)
    targets = search.targets_for(workspace, scopes, hit_filter)
    request = protocol.relevant(
        notes=[target.name for target in targets.notes],
        messages=[target.name for target in targets.messages],
        query=Query(text=prompt, limit=_CANDIDATES, filter=hit_filter, folder=str(caller.folder)),
        seen=sorted(budget.hashed_keys),
        session=budget.session,
        compacted_at=budget.compacted_at,
        within=seconds,
    )
    try:
        hits = caller.daemon.ask(request, seconds=seconds)
    except NotRunning:
        # This starts the daemon, so that the next prompt gets an answer.
        caller.daemon.tell(protocol.session(name=budget.session, is_open=True))
        raise
    hits = search.with_stale_marked(caller, scopes, hits)
    return [hit for hit in hits if hit.status != NEEDS_REGROUNDING]


def _block(rule_lines: list[str], hits: list[Hit], suggestion: str, most_tokens: int) -> tuple[str, list[Hit]]:
    """Returns all that arrives, or an empty text, and the hits that are in it.

    The suggestion is inside the tags too, so that capture skips it.
    """
    beginning = [quoting.OPENING, *rule_lines]
    end = [suggestion, quoting.CLOSING] if suggestion else [quoting.CLOSING]
    tokens_left = most_tokens - quoting.tokens("\n".join(beginning + end))
    places = max(len(hits), MOST_HITS_WITH_PROMPT - len(rule_lines), 1)
    quoted = _quote(hits, max(tokens_left // places - _TOKENS_BETWEEN_LINES, 1))
    if rule_lines or quoted:
        return "\n".join(beginning + [line for _, line in quoted] + end), [hit for hit, _ in quoted]
    if suggestion:
        return f"<{DELIMITER}>\n{suggestion}\n{quoting.CLOSING}", []
    return "", []


def _quote(hits: list[Hit], tokens_per_hit: int) -> list[tuple[Hit, str]]:
    """Returns each hit with its line. One that cannot be cut to its share is left out, with what it may replace."""
    quoted = []
    left_out: set[str] = set()
    for hit in hits:
        line = quoting.hit_line(hit, hits, tokens_per_hit)
        if quoting.tokens(line) <= tokens_per_hit and left_out.isdisjoint(hit.rivals):
            quoted.append((hit, line))
        else:
            left_out.add(hit.id)
    return quoted
