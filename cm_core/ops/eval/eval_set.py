"""Loads a workspace's evaluation from `eval/`: the queries, the user's labels and the judges' scores."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from cm_core.model.errors import BadInput, NotFound, StoreError
from cm_core.model.relations import SUPERSEDES
from cm_core.model.results.eval import EvalQuery
from cm_core.model.results.search import Hit, Hits
from cm_core.ops.caller import Caller
from cm_core.ops.eval.judgements import Judgements, is_valid_entry
from cm_core.ops.eval.metrics import Gains
from cm_core.ops.reader import reading
from cm_core.ops.search import search
from cm_core.search.weights import Weights
from cm_core.store import eval_files
from cm_core.text import naming

# Weights are tuned on the calibration set, and tested on the golden set.
SPLITS = ("calibration", "golden")
ALL_SPLITS = "all"
# The split of a query that an agent has had judged with texts of its own. It is not used to measure search.
UNREVIEWED = "unreviewed"
# How many of a query's first results are labelled and judged.
RESULTS_PER_QUERY = 5

_MAX_SENTENCES_SHORT = 2
_MAX_SENTENCES_MEDIUM = 5
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|\n\s*")


def length_of(text: str) -> str:
    """Whether a query is short, medium or long, by its number of sentences."""
    sentences = len(_SENTENCE_END.split(text.strip()))
    if sentences <= _MAX_SENTENCES_SHORT:
        return "short"
    if sentences <= _MAX_SENTENCES_MEDIUM:
        return "medium"
    return "long"


def labelled_id(hit: Hit, gains: Gains) -> str:
    """The id whose label counts for a hit. Until it has its own, a note has that of the one which it supersedes."""
    if hit.instead_of and hit.instead_of in gains and hit.id not in gains:
        return hit.instead_of
    return hit.id


class EvalSet:
    """`queries` and `labels` are by query id. A query's labels say, by result id, whether the result is relevant."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.workspace = caller.workspace()
        stored_queries = eval_files.load(self.workspace, "queries")
        self.labels = eval_files.load(self.workspace, "labels")
        self.judgements = Judgements(caller.home, eval_files.load(self.workspace, "judgements"), self.labels)
        # The split of every stored query, also of those that are left out of `queries`.
        self.splits = [entry.get("split") for entry in stored_queries.values()]
        self.queries = self._with_texts(stored_queries)
        self._with_named_answers = {name for name, entry in stored_queries.items() if entry.get("answers_named")}
        self._check_files()

    @classmethod
    def for_person(cls, caller: Caller) -> Self:
        """Loads the set, and refuses an agent."""
        if caller.is_agent:
            raise BadInput("Labels are the user's, and may concern private notes, so this is not open to agents.")
        return cls(caller)

    @property
    def reviewed(self) -> list[EvalQuery]:
        return [query for query in self.queries.values() if query.split != UNREVIEWED]

    def in_split(self, split: str) -> list[EvalQuery]:
        return [query for query in self.reviewed if split in (ALL_SPLITS, query.split)]

    def has_named_answers(self, query_id: str) -> bool:
        """Whether the user has said what answers the query, whatever search finds."""
        return query_id in self._with_named_answers

    def query(self, query_id: str) -> EvalQuery:
        if query_id not in self.queries:
            raise NotFound(f'There is no query "{naming.shorten(query_id, 60)}". cm eval queries lists them.')
        return self.queries[query_id]

    def hits(self, query: EvalQuery, limit: int, *, deep: bool = False, weights: Weights | None = None) -> Hits:
        """Searches for a query. The message that it was drawn from never counts as a hit."""
        numbers = list(weights.numbers().values()) if weights else []
        result = search.search(self.caller, query.text, limit=limit + 1, deep=deep, _weights=numbers, _quiet=True)
        other_hits = [self._with_predecessor(query, hit) for hit in result if hit.id != query.message]
        return replace(result, hits=other_hits[:limit])

    def gains(self, query_id: str) -> dict[str, float]:
        """By result id, 1 if it is relevant and 0 if not. The user's label counts, or else the judges' verdict."""
        relevance = {}
        for result_id in self.judgements.results_of(query_id):
            verdict = self.judgements.verdict(query_id, result_id)
            if verdict is not None:
                relevance[result_id] = verdict
        relevance |= self.labels.get(query_id, {})
        return {result_id: 1.0 if is_relevant else 0.0 for result_id, is_relevant in relevance.items()}

    def _with_predecessor(self, query: EvalQuery, hit: Hit) -> Hit:
        """Sets `instead_of` to the nearest labelled note that the hit supersedes, whichever of them has matched."""
        for note_id in self._predecessors.get(hit.id, ()):
            if note_id in self.gains(query.id):
                return replace(hit, instead_of=note_id)
        return hit

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        with reading(self.caller, self.workspace) as reader:
            return {note_id: reader.succession(note_id, SUPERSEDES) for note_id in reader.in_succession()}

    def _with_texts(self, stored: dict[str, dict[str, Any]]) -> dict[str, EvalQuery]:
        """Looks up the text of the queries that were drawn from messages.

        A query whose message has been forgotten, or is on another machine, is left out.
        """
        if not stored:
            return {}
        message_ids = [str(entry["message"]) for entry in stored.values() if entry.get("message")]
        with reading(self.caller, self.workspace) as reader:
            message_texts = {message.id: message.text for message in reader.sources(message_ids).messages}

        queries = {}
        for query_id, entry in stored.items():
            message_id = entry.get("message")
            text = str(entry.get("text") or message_texts.get(str(message_id), ""))
            if text:
                queries[query_id] = EvalQuery(
                    id=query_id,
                    text=text,
                    length=length_of(text),
                    split=str(entry.get("split")),
                    message=message_id,
                    labels=len(self.labels.get(query_id, ())),
                )
        return queries

    def _check_files(self) -> None:
        folder = f"{self.workspace.path}/eval"
        for query_id, entries in self.judgements.stored.items():
            if not all(is_valid_entry(entry) for entry in entries.values()):
                raise StoreError(f"{folder}/judgements/{query_id}.json is damaged. Delete it, and judge again.")
        for query_id, labels in self.labels.items():
            if not all(label in (True, False) for label in labels.values()):
                raise StoreError(f"{folder}/labels/{query_id}.json: each label must be true or false.")
