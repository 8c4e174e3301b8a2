"""Where the user has reversed a rule, that message is the rule's rival, even if the daemon has found no pair."""

from dataclasses import replace

from cm_core.model.pair import rivals_first
from cm_core.model.query import Filter
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.reader import Reader, reading
from cm_core.ops.rules.proposals import Proposal, open_proposals
from cm_core.store import answers
from cm_core.store.workspace import Workspace
from cm_core.text.naming import shorten

_SNIPPET_CHARACTERS = 400


def by_reversed_id(reader: Reader) -> dict[str, Proposal]:
    """The open proposals that reverse a rule, by the id of that note or message. Dismissed pairs are left out."""
    answered = answers.answered(reader.workspace)
    reversals = {}
    for proposal in open_proposals(reader):
        earlier = proposal.reverses
        if earlier and not answers.is_pair_answered(answered, earlier.id, proposal.message_ids[0]):
            reversals[earlier.id] = proposal
    return reversals


def before_hits(caller: Caller, workspace: Workspace, hits: list[Hit], hit_filter: Filter) -> list[Hit]:
    """Marks each hit on a reversed rule, and puts the reversal before it if the filter admits messages."""
    with reading(caller, workspace) as reader:
        reversals = by_reversed_id(reader)
    by_id = {hit.id: hit for hit in hits}
    if reversals.keys().isdisjoint(by_id):
        return hits
    for hit in hits:
        proposal = reversals.get(hit.id)
        if proposal is None or proposal.message_ids[0] in (hit.id, *hit.rivals):
            continue
        later = by_id.get(proposal.message_ids[0]) or hit_on_message(caller, proposal.message_ids[0], proposal.text)
        if not replace(hit_filter, since=None).admits_time(later.at or ""):
            continue
        by_id[hit.id] = replace(by_id[hit.id], rivals=[later.id, *hit.rivals])
        if hit_filter.wants_messages:
            by_id[later.id] = replace(later, score=max(later.score, hit.score))

    def rivals_among_hits(hit_id: str) -> list[str]:
        return [rival_id for rival_id in by_id[hit_id].rivals if rival_id in by_id]

    return [by_id[hit_id] for hit_id in rivals_first([hit.id for hit in hits], rivals_among_hits)]


def hit_on_message(caller: Caller, message_id: str, snippet: str = "") -> Hit:
    """Returns the hit for a message that comes along as a rival. By default, its snippet is how it begins."""
    message = messages.get(caller, message_id)
    return Hit(
        id=message.id,
        kind="message",
        title=message.title,
        type=message.type,
        tags=[],
        status=message.status,
        date=message.date,
        workspace=message.workspace,
        path=message.path,
        snippet=snippet or shorten(message.text, _SNIPPET_CHARACTERS),
        channels=["rival"],
        conversation=message.conversation,
        message_id=message.message_id,
        speaker=message.speaker,
        at=message.at,
    )
