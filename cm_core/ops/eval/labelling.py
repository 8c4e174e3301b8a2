"""Asks the user which results are relevant to the evaluation's queries, and stores the answers."""

from cm_core.model.errors import BadInput
from cm_core.model.progress import Progress
from cm_core.model.results.eval import EvalQuery, Judged, Labelling, Unlabelled
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import queries
from cm_core.ops.eval.eval_set import RESULTS_PER_QUERY, EvalSet
from cm_core.ops.search import filters
from cm_core.store import eval_files
from cm_core.store.change import changing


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
        estimate = max(RESULTS_PER_QUERY - query.labels, 0)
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
    agreement = eval_set.judgements.agreement()
    return Judged(**vars(agreement), judged=0, scores=scores, warnings=change.warnings)


def _most_urgent_first(eval_set: EvalSet) -> list[EvalQuery]:
    """The queries with a result on which the judges disagree come first, and then those that lack labels."""
    judgements = eval_set.judgements

    def order(query: EvalQuery) -> tuple[bool, bool]:
        judged_ids = judgements.results_of(query.id)
        has_tiebreak = any(judgements.needs_tiebreak(query.id, result_id) for result_id in judged_ids)
        has_enough_labels = query.labels >= RESULTS_PER_QUERY
        return not has_tiebreak, has_enough_labels

    return sorted(eval_set.reviewed, key=order)


def _unlabelled_results(eval_set: EvalSet, query: EvalQuery) -> list[Unlabelled]:
    labels = eval_set.labels.get(query.id, {})
    results = []
    for hit in eval_set.hits(query, RESULTS_PER_QUERY):
        if hit.id in labels:
            continue
        tiebreak = eval_set.judgements.needs_tiebreak(query.id, hit.id)
        results.append(
            Unlabelled(
                query_id=query.id, query=query.text, id=hit.id, title=hit.title, text=hit.snippet, tiebreak=tiebreak
            )
        )
    return results
