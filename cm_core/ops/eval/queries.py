"""Adds, lists and removes the queries of the evaluation."""

from collections.abc import Sequence
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.results.eval import EvalQueries, EvalQuery
from cm_core.model.vocab import MAX_QUERY_CHARACTERS
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.eval.eval_set import SPLITS, EvalSet
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft
from cm_core.store import eval_files, note_ids
from cm_core.store.change import changing


@operation
def eval_add(caller: Caller, query: str, *, relevant: Sequence[str] = (), split: str | None = None) -> EvalQueries:
    """Add a query of your own to the evaluation. `relevant` has the ids of the notes or messages that answer it."""
    eval_set = EvalSet.for_person(caller)
    text = Draft(caller.today).text(query).strip()
    if not 0 < len(text) <= MAX_QUERY_CHARACTERS:
        raise BadInput(f"A query has 1 to {MAX_QUERY_CHARACTERS:,} characters.")
    relevant_ids = [existing_id(caller, result_id) for result_id in _as_list(relevant)]
    entry = {"text": text}
    if split:
        entry["split"] = drafts.choice("split", split, SPLITS)
    query_ids = store(eval_set, [entry], relevant_ids)
    return EvalQueries(load(caller, query_ids), [])


@operation
def eval_queries(caller: Caller) -> EvalQueries:
    """List every query of the evaluation."""
    eval_set = EvalSet.for_person(caller)
    return EvalQueries(list(eval_set.queries.values()), [])


@operation
def eval_remove(caller: Caller, ids: Sequence[str]) -> EvalQueries:
    """Remove queries from the evaluation, with their labels and scores. Returns the removed queries."""
    eval_set = EvalSet.for_person(caller)
    removed = [eval_set.query(query_id) for query_id in _as_list(ids)]
    with changing(eval_set.workspace, caller.client) as change:
        for query in removed:
            for kind in eval_files.KINDS:
                eval_files.write(change, kind, query.id, None)
        change.message = f"Remove {len(removed)} of the evaluation's queries"
    return EvalQueries(removed, change.warnings)


def store(eval_set: EvalSet, entries: list[dict[str, str]], relevant_ids: Sequence[str] = ()) -> list[str]:
    """Writes queries to their files, and returns their ids.

    An entry has a `text` or the id of a `message`, and may have an `id` and a `split`. Without a split, a new query
    joins the smaller one, and a query that exists stays where it is.
    """
    query_ids = []
    with changing(eval_set.workspace, eval_set.caller.client) as change:
        for entry in entries:
            query_id = entry.pop("id", None) or note_ids.stable_id("q", entry.get("message") or entry["text"])
            earlier = eval_files.read(change, "queries", query_id)
            query: dict[str, Any] = {"split": _smaller_split(eval_set)} | earlier | entry
            if relevant_ids:
                query["answers_named"] = True
            eval_files.write(change, "queries", query_id, query)
            if not earlier:
                eval_set.splits.append(query["split"])
            if relevant_ids:
                labels = eval_files.read(change, "labels", query_id) | dict.fromkeys(relevant_ids, True)
                eval_files.write(change, "labels", query_id, labels)
            query_ids.append(query_id)
        change.message = f"Add {len(query_ids)} to the evaluation's queries"
    return query_ids


def load(caller: Caller, query_ids: list[str]) -> list[EvalQuery]:
    """Reads queries back from their files, after they have been stored."""
    eval_set = EvalSet.for_person(caller)
    return [eval_set.queries[query_id] for query_id in query_ids]


def existing_id(caller: Caller, result_id: str) -> str:
    """The exact id of a note or message. Raises NotFound if there is none."""
    if "#" in result_id:
        return messages.get(caller, result_id).id
    _, file = lookup.find(caller, result_id)
    return file.note.id


def _smaller_split(eval_set: EvalSet) -> str:
    if eval_set.splits.count("calibration") < eval_set.splits.count("golden"):
        return "calibration"
    return "golden"


def _as_list(ids: Sequence[str]) -> list[str]:
    """Takes a single id as a list of one, and not as a sequence of characters."""
    return [ids] if isinstance(ids, str) else list(ids)
