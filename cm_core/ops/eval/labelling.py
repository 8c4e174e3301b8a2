"""Asks the user which results are relevant to the evaluation's queries, and stores the answers."""

from contextlib import suppress

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.progress import Progress
from cm_core.model.results.eval import EvalQuery, Judged, Labelling, Unlabelled
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.eval import queries
from cm_core.ops.eval.eval_set import RESULTS_PER_QUERY, EvalSet
from cm_core.ops.search import filters
from cm_core.store import eval_files
from cm_core.store.change import changing
from cm_core.text import passages

_EXCERPT_CHARACTERS = 400


@operation
def eval_pending(caller: Caller, *, limit: int = 20) -> Labelling:
    """Return the next results for you to label, beginning with those on which the judges disagree.

    The judges' scores are left out, so that they cannot sway you. `eval_label` shows them afterwards.
    """
    eval_set = EvalSet.for_person(caller)
    ordered = _most_urgent_first(eval_set)
    pending: list[Unlabelled] = []
    # By query id. Searching stops once there are enough results, so the later queries are missing here.
    unlabelled_counts: dict[str, int] = {}
    for done, query in enumerate(ordered):
        if len(pending) >= filters.checked_limit(limit):
            break
        caller.report(Progress("Searching", done, len(ordered)))
        results = _unlabelled_results(eval_set, query)
        unlabelled_counts[query.id] = len(results)
        pending += results
    pending.sort(key=lambda result: not result.tiebreak)

    labelled = 0
    still_to_label = 0
    queries_done = 0
    for query in ordered:
        estimate = max(RESULTS_PER_QUERY - query.labels, len(_open_ids(eval_set, query)))
        unlabelled = unlabelled_counts.get(query.id, estimate)
        labelled += query.labels
        still_to_label += unlabelled
        if unlabelled == 0:
            queries_done += 1
    return Labelling(
        pending=pending[:limit],
        labelled=labelled,
        total=labelled + still_to_label,
        queries_done=queries_done,
        queries=len(ordered),
    )


@operation
def eval_label(caller: Caller, query_id: str, id: str, relevant: bool) -> Judged:
    """Say whether a note or message is relevant to a query. Returns the judges' scores for it, and their agreement."""
    eval_set = EvalSet.for_person(caller)
    query = eval_set.query(query_id)
    result_id = queries.existing_id(caller, id)
    if result_id == query.message:
        raise BadInput(f"{result_id} is the query itself, and never counts as its hit.")

    with changing(eval_set.workspace, caller.client) as change:
        labels = eval_files.read(change, "labels", query.id) | {result_id: bool(relevant)}
        eval_files.write(change, "labels", query.id, labels)
        change.message = f"Label a result of {query.id}"
    eval_set.labels[query.id] = labels

    scores = {result_id: eval_set.judgements.scores(query.id, result_id)}
    agreement = eval_set.judgements.pair_in_use.agreement()
    return Judged(**vars(agreement), judged=0, scores=scores, warnings=change.warnings)


def _most_urgent_first(eval_set: EvalSet) -> list[EvalQuery]:
    """The queries with a result on which the judges disagree come first, and then those that lack labels."""
    judgements = eval_set.judgements

    def order(query: EvalQuery) -> tuple[bool, bool]:
        judged_ids = judgements.results_of(query.id)
        has_tiebreak = any(judgements.needs_tiebreak(query.id, result_id) for result_id in judged_ids)
        has_enough_labels = query.labels >= RESULTS_PER_QUERY and not _open_ids(eval_set, query)
        return not has_tiebreak, has_enough_labels

    return sorted(eval_set.reviewed, key=order)


def _open_ids(eval_set: EvalSet, query: EvalQuery) -> list[str]:
    """The results that any weights have found, and on which neither the user nor the judges have decided."""
    gains = eval_set.gains(query.id)
    return [result_id for result_id in eval_set.judgements.results_of(query.id) if result_id not in gains]


def _unlabelled_results(eval_set: EvalSet, query: EvalQuery) -> list[Unlabelled]:
    """The first hits, and then the open results that are not among them."""
    shown = {hit.id: (hit.title, hit.snippet) for hit in eval_set.hits(query, RESULTS_PER_QUERY)}
    for result_id in _open_ids(eval_set, query):
        if result_id not in shown:
            with suppress(NotFound, BadInput):
                title, text = _title_and_text(eval_set.caller, result_id)
                shown[result_id] = title, passages.closest(text, query.text, _EXCERPT_CHARACTERS)

    results = []
    for result_id, (title, text) in shown.items():
        if result_id in eval_set.labels.get(query.id, {}):
            continue
        tiebreak = eval_set.judgements.needs_tiebreak(query.id, result_id)
        results.append(
            Unlabelled(query_id=query.id, query=query.text, id=result_id, title=title, text=text, tiebreak=tiebreak)
        )
    return results


def _title_and_text(caller: Caller, result_id: str) -> tuple[str, str]:
    if "#" in result_id:
        message = messages.get(caller, result_id)
        return message.title, message.text
    _, file = lookup.find(caller, result_id)
    return file.note.title, file.note.content
