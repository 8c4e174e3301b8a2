"""Finds what should arrive with a prompt. Most prompts get nothing."""

import re

from cm_core.client import protocol
from cm_core.client.daemon import NotRunning
from cm_core.config.home import short_hash
from cm_core.model.query import Query
from cm_core.model.vocab import MAX_QUERY_CHARACTERS, NEEDS_REGROUNDING
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.search import filters, search
from cm_core.store.local import hook_state
from cm_core.store.local.hook_state import HookState
from cm_core.text import encoding, quoting, word_overlap
from cm_core.text.stopwords import STOP_WORDS

_TOKENS = 600
_COMMAND = re.compile(r"\s*(/[\w:-]+(\s|$)|!)")
_GOING_ON = (
    "yes no ok okay sure thanks thank please continue proceed go ahead stop wait done good great fine perfect "
    "sounds looks right correct try again retry next keep going lgtm yep nope ja nein "
    "danke bitte weiter mach machen los gut super passt genau nochmal klar klingt"
)


@internal_operation
def recall_for_prompt(caller: Caller, session: str, prompt: str, seconds: float) -> str:
    """At most three hits and 600 tokens, none of which this session has had. Raises if there is no answer in time."""
    text = encoding.clean(prompt)
    if len(text) > MAX_QUERY_CHARACTERS:
        # The request stands before or after what was pasted.
        text = f"{text[: MAX_QUERY_CHARACTERS // 2]}\n{text[-MAX_QUERY_CHARACTERS // 2 :]}"
    if (
        _COMMAND.match(text)
        or not word_overlap.words(text) - STOP_WORDS - set(_GOING_ON.split())
        or not (scopes := caller.scopes())
    ):
        return ""
    own, wanted = caller.workspace(), filters.build(caller)
    state = HookState(own, session)
    notes, messages = ([each.name for each in group] for group in search.places(own, scopes, wanted))
    query = Query(text=text, limit=6, filter=wanted)
    request = protocol.relevant(
        notes=notes, messages=messages, query=query, seen=state.read("seen"), session=session, within=seconds
    )
    try:
        hits = caller.daemon.ask(request, seconds=seconds)
    except NotRunning:
        caller.daemon.tell(protocol.session(name=session, is_open=True))
        raise
    if not (hits := [hit for hit in search.vetted(caller, scopes, hits) if hit.status != NEEDS_REGROUNDING]):
        return ""
    each = (_TOKENS - quoting.tokens(f"{quoting.OPENING}\n{quoting.CLOSING}")) // 3 - 2
    lines = [quoting.line(hit.id, hit.date, text, each, label) for hit in hits for label, text in [quoting.of_hit(hit)]]
    state.write("seen", [short_hash(hit.id) for hit in hits], append=True)
    search.count_as_recalled(scopes, hits)
    return "\n".join([quoting.OPENING, *(line for line in lines if quoting.tokens(line) <= each), quoting.CLOSING])


@internal_operation
def count_missed_prompt(caller: Caller) -> None:
    hook_state.count_miss(caller.workspace())
