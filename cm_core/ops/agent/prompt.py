"""Finds the notes and messages that an agent should get along with a prompt. Most prompts get nothing."""

import re

from cm_core.client import protocol
from cm_core.client.daemon import NotRunning
from cm_core.config.home import short_hash
from cm_core.model.query import Query
from cm_core.model.results.search import Hit
from cm_core.model.vocab import MAX_QUERY_CHARACTERS, MOST_HITS_WITH_PROMPT, NEEDS_REGROUNDING
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.search import filters, search
from cm_core.store.local import hook_state
from cm_core.store.local.hook_state import HookState
from cm_core.store.workspace import Workspace
from cm_core.text import encoding, quoting, word_overlap
from cm_core.text.stopwords import STOP_WORDS

_TOKENS = 600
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
    """Return at most three hits that this session has not had yet, quoted in at most 600 tokens.

    Raises an error if the daemon does not answer within `seconds`.
    """
    text = _shortened(encoding.clean(prompt))
    if _COMMAND.match(text) or not _has_subject(text):
        return ""
    scopes = caller.scopes()
    if not scopes:
        return ""
    workspace = caller.workspace()
    hits = _relevant_hits(caller, workspace, scopes, session, text, seconds)
    if not hits:
        return ""
    quoted = _quote(hits, budget=_TOKENS)
    HookState(workspace, session).write("seen", [short_hash(hit.id) for hit in hits], append=True)
    search.count_as_recalled(scopes, hits)
    return quoted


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


def _relevant_hits(
    caller: Caller, workspace: Workspace, scopes: list[Workspace], session: str, prompt: str, seconds: float
) -> list[Hit]:
    """Asks the daemon what bears on the prompt. Derived notes whose sources have changed are left out."""
    hit_filter = filters.build(caller)
    targets = search.targets_for(workspace, scopes, hit_filter)
    request = protocol.relevant(
        notes=[target.name for target in targets.notes],
        messages=[target.name for target in targets.messages],
        query=Query(text=prompt, limit=_CANDIDATES, filter=hit_filter),
        seen=HookState(workspace, session).read("seen"),
        session=session,
        within=seconds,
    )
    try:
        hits = caller.daemon.ask(request, seconds=seconds)
    except NotRunning:
        # This starts the daemon, so that the next prompt gets an answer.
        caller.daemon.tell(protocol.session(name=session, is_open=True))
        raise
    hits = search.with_stale_marked(caller, scopes, hits)
    return [hit for hit in hits if hit.status != NEEDS_REGROUNDING]


def _quote(hits: list[Hit], *, budget: int) -> str:
    """Returns a block with one line for each hit. A hit that cannot be cut down to its share is left out."""
    frame_tokens = quoting.tokens(f"{quoting.OPENING}\n{quoting.CLOSING}")
    tokens_per_hit = (budget - frame_tokens) // MOST_HITS_WITH_PROMPT - _TOKENS_BETWEEN_LINES
    lines = []
    for hit in hits:
        label, text = quoting.of_hit(hit)
        line = quoting.line(hit.id, hit.date, text, tokens_per_hit, label)
        if quoting.tokens(line) <= tokens_per_hit:
            lines.append(line)
    return "\n".join([quoting.OPENING, *lines, quoting.CLOSING])
