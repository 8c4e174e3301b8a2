"""Collects the queries of the evaluation, and the user's labels for them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.conversations import Message
from cm_core.model.results.eval import EvalQueries, Judged, Labelling, Unlabelled
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.eval import eval_set
from cm_core.ops.eval.eval_set import DEPTH, SPLITS, EvalSet
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.search import filters
from cm_core.store import eval_files, notefile
from cm_core.store.change import changing
from cm_core.store.local import search_log
from cm_core.text import terms

_SHARES = {"short": 0.4, "medium": 0.4, "long": 0.2}
_LEAST, _MOST, _CHARACTERS = 3, 5, 2000


@operation
def eval_sample(caller: Caller, count: int = 100, *, searches: bool = False) -> EvalQueries:
    """Draw new queries from what users said, or with `searches` from the search log. Returns them for review.

    40% have one or two sentences, 40% three to five and 20% more, and three to five come from each conversation.
    """
    known, wanted = eval_set.for_people(caller), filters.checked_limit(count)
    chance, seen = random.Random(len(known.queries)), {terms.fold(query.text) for query in known.queries.values()}
    if searches:
        logged = [text for text in search_log.queries(known.workspace) if terms.fold(text) not in seen]
        chosen = [{"text": text} for text in chance.sample(logged, min(wanted, len(logged)))]
    else:
        chosen = [{"message": message.id} for message in _drawn(_conversations(caller, seen, chance), wanted)]
    if not chosen:
        what = "logged searches" if searches else f"conversations with {_LEAST} messages of a user"
        raise BadInput(f"There are no {what} left to draw from. cm eval add takes a query of your own.")
    added = _listed(caller, store(known, chosen))
    short = [Notice(Code.FEWER_QUERIES_DRAWN, drawn=len(chosen), wanted=wanted)] * (len(chosen) < wanted)
    lengths = [query.length for query in added.queries]
    scarce = [name for name, share in _SHARES.items() if lengths.count(name) < (share - 0.1) * len(lengths)]
    return replace(added, warnings=short + [Notice(Code.FEW_MESSAGES, length=name) for name in scarce if not searches])


@operation
def eval_add(caller: Caller, query: str, *, relevant: Sequence[str] = (), split: str | None = None) -> EvalQueries:
    """Add a query of your own, with the ids of the notes or messages that answer it."""
    known, text = eval_set.for_people(caller), Draft(caller.today).text(query).strip()
    if not 0 < len(text) <= 20_000:
        raise BadInput("A query has 1 to 20,000 characters.")
    ids = [_existing(caller, each) for each in ([relevant] if isinstance(relevant, str) else relevant)]
    entry = {"text": text} | ({"split": drafts.choice("split", split, SPLITS)} if split else {})
    return _listed(caller, store(known, [entry], ids))


@operation
def eval_queries(caller: Caller) -> EvalQueries:
    """Every query of the evaluation."""
    return _listed(caller, None)


@operation
def eval_remove(caller: Caller, ids: Sequence[str]) -> EvalQueries:
    """Take queries out, with their labels. Returns them."""
    known = eval_set.for_people(caller)
    going = [known.query(each) for each in ([ids] if isinstance(ids, str) else ids)]
    with changing(known.workspace, caller.client) as change:
        for query in going:
            for kind in eval_files.KINDS:
                eval_files.write(change, kind, query.id, None)
        change.message = f"Remove {len(going)} of the evaluation's queries"
    return EvalQueries(going, change.warnings)


@operation
def eval_pending(caller: Caller, *, limit: int = 20) -> Labelling:
    """The next results to label: first those on which the judges disagree. Their scores are not shown before yours."""
    known, found = eval_set.for_people(caller), list[Unlabelled]()

    def tiebreaks(query_id: str) -> set[str]:
        judged = known.judgements.get(query_id, {}).keys() - known.labels.get(query_id, {})
        return {result for result in judged if len(known.verdicts(query_id, result)) == 2}

    ordered = sorted(known.reviewed, key=lambda query: (not tiebreaks(query.id), query.labels >= DEPTH))
    total, done = sum(max(query.labels, DEPTH) for query in ordered), sum(query.labels >= DEPTH for query in ordered)
    for position, query in enumerate(ordered):
        if len(found) >= filters.checked_limit(limit):
            break
        caller.report(Progress("Searching", position, len(ordered)))
        hits = [hit for hit in known.hits(query, DEPTH) if hit.id not in known.labels.get(query.id, {})]
        total += query.labels + len(hits) - max(query.labels, DEPTH)
        done += (not hits) - (query.labels >= DEPTH)
        found += (
            Unlabelled(
                query_id=query.id,
                query=query.text,
                id=hit.id,
                title=hit.title,
                text=hit.snippet,
                tiebreak=hit.id in tiebreaks(query.id),
            )
            for hit in hits
        )
    found.sort(key=lambda each: not each.tiebreak)
    labelled = sum(query.labels for query in ordered)
    return Labelling(pending=found[:limit], labelled=labelled, total=total, queries_done=done, queries=len(ordered))


@operation
def eval_label(caller: Caller, query_id: str, id: str, relevant: bool) -> Judged:
    """Say whether a note or message is relevant to a query. Returns what the judges gave it, and their agreement."""
    known = eval_set.for_people(caller)
    query, result = known.query(query_id), _existing(caller, id)
    if result == query.message:
        raise BadInput(f"{result} is the query itself, and never counts as its hit.")
    with changing(known.workspace, caller.client) as change:
        own = known.labels[query.id] = eval_files.read(change, "labels", query.id) | {result: bool(relevant)}
        eval_files.write(change, "labels", query.id, own)
        change.message = f"Label a result of {query.id}"
    scores = {result: known.scores(query.id, result)}
    return Judged(**vars(known.agreement()), judged=0, scores=scores, warnings=change.warnings)


def store(known: EvalSet, entries: list[dict[str, str]], relevant: Sequence[str] = ()) -> list[str]:
    """Each new one joins the smaller split, and stays there. Returns their ids."""
    ids = []
    with changing(known.workspace, known.caller.client) as change:
        for entry in entries:
            ids.append(name := entry.pop("id", None) or notefile.stable_id("q", entry.get("message") or entry["text"]))
            earlier, smaller = eval_files.read(change, "queries", name), min(SPLITS[::-1], key=known.splits.count)
            eval_files.write(change, "queries", name, query := {"split": smaller} | earlier | entry)
            known.splits += [query["split"]] * (not earlier)
            if relevant:
                eval_files.write(
                    change, "labels", name, eval_files.read(change, "labels", name) | dict.fromkeys(relevant, True)
                )
        change.message = f"Add {len(ids)} to the evaluation's queries"
    return ids


def _listed(caller: Caller, ids: list[str] | None) -> EvalQueries:
    known = eval_set.for_people(caller).queries
    return EvalQueries([known[each] for each in (known if ids is None else ids)], [])


def _existing(caller: Caller, result: str) -> str:
    return messages.get(caller, result).id if "#" in result else lookup.find(caller, result)[1].note.id


def _conversations(caller: Caller, seen: set[str], chance: random.Random) -> Iterator[list[Message]]:
    names = [each.conversation for each in messages.conversations(caller).conversations]
    for name in chance.sample(names, len(names)):
        usable = []
        for each in messages.messages(caller, name).messages:
            is_telling = len(each.text) <= _CHARACTERS and len(terms.query_words(each.text)) >= 3
            if each.speaker not in ("assistant", "system") and is_telling and terms.fold(each.text) not in seen:
                seen.add(terms.fold(each.text))
                usable.append(each)
        if len(usable) >= _LEAST:
            yield chance.sample(usable, len(usable))


def _drawn(conversations: Iterator[list[Message]], count: int) -> list[Message]:
    """Each pick has the length that lags most behind its share."""
    chosen: list[Message] = []
    lengths: list[str] = []
    for said in conversations:
        left = count - len(chosen)
        # So that the last conversation is not left with one or two.
        for _ in range(min(left if left <= _MOST else min(_MOST, left - _LEAST), len(said))):
            lag = {name: share * (len(lengths) + 1) - lengths.count(name) for name, share in _SHARES.items()}
            chosen.append(pick := max(said, key=lambda each: lag[eval_set.length_of(each.text)]))
            lengths.append(eval_set.length_of(pick.text))
            said.remove(pick)
        if len(chosen) >= count:
            break
    return chosen
