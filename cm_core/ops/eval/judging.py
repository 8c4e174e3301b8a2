"""Has two independent models, the judges, score how relevant the results of the evaluation's queries are."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cm_core.client import protocol
from cm_core.model.errors import BadInput, NotFound, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.eval import Judged
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.eval import queries
from cm_core.ops.eval.eval_set import RESULTS_PER_QUERY, UNREVIEWED, EvalSet
from cm_core.ops.eval.judgements import JUDGE_LETTERS
from cm_core.ops.notes.drafts import Draft
from cm_core.providers.gateway import Gateway, Passage
from cm_core.store import eval_files
from cm_core.store.change import changing
from cm_core.text import llm_replies, naming
from cm_core.text.privacy.private_spans import without_private

# How much of a search result a judge is shown.
_RESULT_CHARACTERS = 800
# The limits for texts that the caller supplies.
_MAX_TEXTS = 50
_TEXT_CHARACTERS = 4000
_TEXT_ID_CHARACTERS = 400
# While one judge is enough, the second still scores one result in this many.
_SPOT_CHECK_ONE_IN = 20
# A judge whose calls fail this often in a row is not asked again in the same run.
_MAX_FAILURES_IN_A_ROW = 3
_QUERIES_PER_COMMIT = 25


@operation
def eval_judge(caller: Caller) -> Judged:
    """Have the two judges score the first five results of each query.

    Scores that exist are kept. A call that fails leaves no score, so the next run tries it again.
    """
    eval_set = EvalSet.for_person(caller)
    if not eval_set.queries:
        raise BadInput("There are no queries yet. Draw some with cm eval sample.")
    run = _JudgingRun(eval_set)
    for done, query in enumerate(eval_set.reviewed):
        caller.report(Progress("Judging", done, len(eval_set.queries)))
        hits = eval_set.hits(query, RESULTS_PER_QUERY)
        run.score(query.id, query.text, provider_access.passages(caller, hits, _RESULT_CHARACTERS))
        if len(run.unsaved_queries) >= _QUERIES_PER_COMMIT:
            run.save()
    return run.finish(scores={})


@internal_operation
def judge_texts(caller: Caller, query_id: str, query: str, texts: Mapping[str, str]) -> Judged:
    """Have the two judges score texts that the caller has retrieved itself. `texts` maps an id to each text.

    The scores count towards the judges' agreement. The query joins neither the calibration set nor the golden set.
    """
    draft = Draft(caller.today)
    eval_set = EvalSet(caller)
    if not eval_files.NAME.fullmatch(draft.text(query_id)):
        raise BadInput("A query's id has 1 to 100 letters, digits, hyphens and underscores.")
    query_text = draft.text(without_private(query)).strip()
    if not query_text or not 0 < len(texts) <= _MAX_TEXTS:
        raise BadInput(f"Give a query, and 1 to {_MAX_TEXTS} texts.")
    existing = eval_set.queries.get(query_id)
    if existing and existing.text != query_text:
        raise BadInput(f"{query_id} is another query already. Use a new id.")

    run = _JudgingRun(eval_set)
    if not existing:
        queries.store(eval_set, [{"id": query_id, "text": query_text, "split": UNREVIEWED}])
    passages = [_passage(caller, draft, text_id, text) for text_id, text in texts.items()]
    run.score(query_id, query_text, passages)
    scores = {passage.id: eval_set.judgements.scores(query_id, passage.id) for passage in passages}
    return run.finish(scores)


@dataclass
class _Judge:
    """`gateway` is None for a local model, which the daemon runs."""

    model: str
    gateway: Gateway | None
    failures_in_a_row: int = 0


class _JudgingRun:
    """Asks the judges for scores, saves them, and collects what went wrong."""

    def __init__(self, eval_set: EvalSet) -> None:
        self._caller = eval_set.caller
        self._workspace = eval_set.workspace
        self._judgements = eval_set.judgements
        self._results_judged = 0
        self._warnings: list[Notice] = []
        self.unsaved_queries: set[str] = set()

        _check_independent(*self._judgements.judges)
        self._judges = []
        for letter, model in zip(JUDGE_LETTERS, self._judgements.judges, strict=True):
            gateway = provider_access.gateway(self._caller.home, self._workspace.name, f"judge_{letter}")
            self._judges.append(_Judge(model, gateway))

    def score(self, query_id: str, query: str, passages: list[Passage]) -> None:
        """Has each judge score the passages that it has not scored yet."""
        judgements = self._judgements
        _, second_judge = self._judges
        scored_ids = set()
        for judge in self._judges:
            due = [passage for passage in passages if judge.model not in judgements.scores(query_id, passage.id)]
            if judge is second_judge and judgements.mode == "single":
                due = [passage for passage in due if _is_spot_check(query_id, passage.id)]
            for result_id, score in self._ask(judge, query, due).items():
                judgements.add_score(query_id, result_id, judge.model, score)
                self.unsaved_queries.add(query_id)
                scored_ids.add(result_id)
        self._results_judged += len(scored_ids)
        judgements.recompute()

    def save(self) -> None:
        if not self.unsaved_queries:
            return
        with changing(self._workspace, self._caller.client) as change:
            for query_id in self.unsaved_queries:
                entries = eval_files.read(change, "judgements", query_id) | self._judgements.stored[query_id]
                eval_files.write(change, "judgements", query_id, entries)
            change.message = f"Judge the results of {len(self.unsaved_queries)} of the evaluation's queries"
        self.unsaved_queries.clear()

    def finish(self, scores: dict[str, dict[str, float]]) -> Judged:
        self.save()
        gateway_warnings = []
        for judge in self._judges:
            if judge.gateway:
                gateway_warnings += judge.gateway.warnings
        warnings = self._warnings + list(dict.fromkeys(gateway_warnings))
        agreement = self._judgements.agreement()
        return Judged(**vars(agreement), judged=self._results_judged, scores=scores, warnings=warnings)

    def _ask(self, judge: _Judge, query: str, passages: list[Passage]) -> dict[str, float]:
        """Returns the scores that the judge gave, by passage id. A provider is never sent a private passage."""
        if judge.gateway and any(passage.private for passage in passages):
            self._warn_once(Notice(Code.PRIVATE_NOTES_NOT_JUDGED))
            passages = [passage for passage in passages if not passage.private]
        if not passages or judge.failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
            return {}

        try:
            if judge.gateway:
                scores = _scores_from_provider(judge.gateway, query, passages)
            else:
                scores = _scores_from_local_model(self._caller, judge.model, query, passages)
        except Unavailable as error:
            judge.failures_in_a_row += 1
            self._warn_once(Notice(Code.JUDGE_FAILED, reason=reason(error)))
            return {}
        judge.failures_in_a_row = 0

        if None in scores:
            self._warn_once(Notice(Code.JUDGE_GAVE_NO_SCORE))
        return {passage.id: score for passage, score in zip(passages, scores, strict=True) if score is not None}

    def _warn_once(self, warning: Notice) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)


def _scores_from_provider(gateway: Gateway, query: str, passages: list[Passage]) -> Sequence[float | None]:
    """A score for each passage, or None where the reply has none. The reply numbers the passages from 1."""
    reply = gateway.chat("judge", "scores", {"query": query}, passages)
    scores_by_number = {}
    for rating in llm_replies.objects(reply["scores"]):
        scores_by_number[str(rating.get("passage"))] = llm_replies.number(rating.get("score"), 0, 1)
    return [scores_by_number.get(str(number)) for number in range(1, len(passages) + 1)]


def _scores_from_local_model(caller: Caller, model: str, query: str, passages: list[Passage]) -> Sequence[float]:
    texts = [passage.text for passage in passages]
    return caller.daemon.call(protocol.judge(model=model, query=query, passages=texts))


def _check_independent(first_model: str, second_model: str) -> None:
    first = _bare_model_name(first_model)
    second = _bare_model_name(second_model)
    # A date at the end makes no other model: claude-haiku-4-5-20251001 is claude-haiku-4-5.
    if first == second or first.startswith(f"{second}-2") or second.startswith(f"{first}-2"):
        raise BadInput(f"Both judges are {first}, so they are not independent. Set another model in [judge_b].")


def _bare_model_name(model: str) -> str:
    """The name without a vendor in front and without `:latest`."""
    return model.lower().rpartition("/")[2].removesuffix(":latest")


def _is_spot_check(query_id: str, result_id: str) -> bool:
    """Chooses by a hash and not at random, so that every run chooses the same results."""
    digest = hashlib.sha256(f"{query_id} {result_id}".encode()).digest()
    return int.from_bytes(digest[:4]) % _SPOT_CHECK_ONE_IN == 0


def _passage(caller: Caller, draft: Draft, text_id: str, text: str) -> Passage:
    """A caller's text, masked and shortened. It counts as private if its id is that of a private note."""
    masked_id = draft.text(text_id)[:_TEXT_ID_CHARACTERS]
    masked_text = naming.shorten(draft.text(without_private(text)), _TEXT_CHARACTERS)
    return Passage(masked_id, masked_text, private=_is_private_note(caller, text_id))


def _is_private_note(caller: Caller, note_id: str) -> bool:
    try:
        _, file = lookup.find(caller.as_owner(), note_id)
    except NotFound:
        return False
    return file.note.private
