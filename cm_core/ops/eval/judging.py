"""Has two independent models, the judges, score how relevant the results of the evaluation's queries are."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from cm_core.model.errors import BadInput, NotFound, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.eval import EvalQuery, Judged
from cm_core.model.results.search import Hit
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.eval import caveats, queries
from cm_core.ops.eval.eval_set import RESULTS_PER_QUERY, UNREVIEWED, EvalSet
from cm_core.ops.eval.judge_pair import JudgePair
from cm_core.ops.eval.judgements import JUDGE_LETTERS
from cm_core.ops.eval.local_judges import LocalJudges
from cm_core.ops.notes.drafts import Draft
from cm_core.providers.gateway import Gateway, Passage
from cm_core.search.weights import Weights
from cm_core.store import eval_files
from cm_core.store.change import changing
from cm_core.store.local import failed_chores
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
# What `status` says for as long as the embedder stands in for the NLI model, and the name under which that is kept.
_WITHOUT_NLI = "The evaluation's second judge is search's own embedder"
_CHORE = "judge"


@operation
def eval_judge(caller: Caller) -> Judged:
    """Have the two judges score the first five results of each query.

    The first run downloads the second judge. Scores that exist are kept. A call that fails leaves no score, so the
    next run tries it again.
    """
    eval_set = EvalSet.for_person(caller)
    if not eval_set.queries:
        raise BadInput("There are no queries yet. Draw some with cm eval sample.")
    with closing(_JudgingRun(eval_set, eval_set.judgements.pairs[0])) as run:
        for done, query in enumerate(eval_set.reviewed):
            caller.report(Progress("Judging", done, len(eval_set.queries)))
            hits = eval_set.hits(query, RESULTS_PER_QUERY)
            if not hits:
                # Weights can be so bad that nothing is found, and `calibrate` then still needs a start.
                hits = eval_set.hits(query, RESULTS_PER_QUERY, weights=Weights())
            run.score_hits(query, hits.hits)
        return run.finish(scores={})


def judge_pool(eval_set: EvalSet, pool: Mapping[str, Sequence[Hit]]) -> list[Notice]:
    """Gets labels for more hits of each query, in the way in which it has got those that it has. Returns warnings.

    The judges score them if they have scored that query before. If the user alone has, they wait for `eval_pending`.
    """
    judgements = eval_set.judgements
    judged_ids = [query_id for query_id in pool if judgements.has_judged(query_id)]
    waiting_ids = []
    for query_id, hits in pool.items():
        if query_id in judged_ids or eval_set.has_named_answers(query_id):
            continue
        known_ids = {*eval_set.labels.get(query_id, ()), *judgements.results_of(query_id)}
        if new_ids := [hit.id for hit in hits if hit.id not in known_ids]:
            waiting_ids.append(query_id)
        for result_id in new_ids:
            judgements.add_result(query_id, result_id)
    _save(eval_set, waiting_ids, "Note unlabelled results")
    if not judged_ids:
        return []

    # Only `eval_judge` downloads the NLI model, so the stand-in goes on until that has been run.
    pair = judgements.pairs[0] if judgements.pairs[0].has_scored else judgements.pairs[-1]
    with closing(_JudgingRun(eval_set, pair)) as run:
        for done, query_id in enumerate(judged_ids):
            eval_set.caller.report(Progress("Judging", done, len(judged_ids)))
            run.score_hits(eval_set.query(query_id), pool[query_id])
        return run.warnings()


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

    with closing(_JudgingRun(eval_set, eval_set.judgements.pairs[0])) as run:
        if not existing:
            queries.store(eval_set, [{"id": query_id, "text": query_text, "split": UNREVIEWED}])
        passages = [_passage(caller, draft, text_id, text) for text_id, text in texts.items()]
        run.score(query_id, query_text, passages)
        return run.finish({passage.id: eval_set.judgements.scores(query_id, passage.id) for passage in passages})


@dataclass
class _Judge:
    """`gateway` is None for a local model, which the daemon runs."""

    model: str
    gateway: Gateway | None
    failures_in_a_row: int = 0
    # Why the last of its failed calls failed.
    failure: str | None = None


class _JudgingRun:
    """Asks the judges for scores, saves them, and collects what went wrong. It has to be closed."""

    def __init__(self, eval_set: EvalSet, pair: JudgePair) -> None:
        self._caller = eval_set.caller
        self._eval_set = eval_set
        self._judgements = eval_set.judgements
        self._local_judges = LocalJudges(eval_set.caller)
        self._results_judged = 0
        self._warnings: list[Notice] = []
        self._unsaved_queries: set[str] = set()

        _check_independent(*pair.judges)
        self._pair_number = self._judgements.pairs.index(pair)
        self._judges = []
        for letter, model in zip(JUDGE_LETTERS, pair.judges, strict=True):
            gateway = provider_access.gateway(self._caller.home, eval_set.workspace.name, f"judge_{letter}")
            self._judges.append(_Judge(model, gateway))

    def close(self) -> None:
        """The scores so far are saved even if the user has interrupted the run."""
        self._local_judges.close()
        self._save()

    @property
    def _pair(self) -> JudgePair:
        return self._judgements.pairs[self._pair_number]

    def score_hits(self, query: EvalQuery, hits: Sequence[Hit]) -> None:
        scores = partial(self._judgements.scores, query.id)
        due = [hit for hit in hits if not scores(hit.id).keys() >= set(self._pair.judges)]
        self.score(query.id, query.text, provider_access.passages(self._caller, due, _RESULT_CHARACTERS))
        if len(self._unsaved_queries) >= _QUERIES_PER_COMMIT:
            self._save()

    def score(self, query_id: str, query: str, passages: list[Passage]) -> None:
        """Has each judge score the passages that it has not scored yet."""
        first_judge, second_judge = self._judges
        is_single = self._pair.mode == "single"
        scored_ids = self._score_by(first_judge, query_id, query, passages, is_single)
        if is_single:
            passages = [passage for passage in passages if _is_spot_check(query_id, passage.id)]
        scored_ids |= self._score_by(second_judge, query_id, query, passages, is_single)
        if second_judge.failure and self._take_stand_in(second_judge.failure):
            scored_ids |= self._score_by(self._judges[1], query_id, query, passages, is_single)
        for judge in self._judges:
            if judge.failure:
                self._warn_once(Notice(Code.JUDGE_FAILED, reason=judge.failure))
        if scored_ids:
            self._results_judged += len(scored_ids)
            self._unsaved_queries.add(query_id)
            self._judgements.recompute()

    def _score_by(self, judge: _Judge, query_id: str, query: str, passages: list[Passage], alone: bool) -> set[str]:
        """Returns the ids of the passages that have got a score."""
        due = [passage for passage in passages if judge.model not in self._judgements.scores(query_id, passage.id)]
        scores = self._ask(judge, query, due)
        for result_id, score in scores.items():
            self._judgements.add_score(query_id, result_id, judge.model, score, alone=alone)
        return set(scores)

    def _take_stand_in(self, failure: str) -> bool:
        """Goes on with the next pair of judges, if there is one. `status` then says so, until the model is back."""
        if self._pair is self._judgements.pairs[-1]:
            return False
        self._pair_number += 1
        _check_independent(*self._pair.judges)
        self._judges[1] = _Judge(self._pair.judges[1], gateway=None)
        self._warnings.append(Notice(Code.JUDGE_REPLACED, reason=failure))
        failed_chores.record(self._eval_set.workspace, _CHORE, _WITHOUT_NLI, failure, retry="cm eval judge")
        return True

    def _save(self) -> None:
        _save(self._eval_set, self._unsaved_queries, "Judge the results")
        self._unsaved_queries.clear()

    def warnings(self) -> list[Notice]:
        gateway_warnings = []
        for judge in self._judges:
            if judge.gateway:
                gateway_warnings += judge.gateway.warnings
        return self._warnings + list(dict.fromkeys(gateway_warnings))

    def finish(self, scores: dict[str, dict[str, float]]) -> Judged:
        if self._pair_number == 0:
            failed_chores.clear(self._eval_set.workspace, _CHORE)
        warnings = self.warnings() + caveats.on_agreement(self._pair)
        return Judged(**vars(self._pair.agreement()), judged=self._results_judged, scores=scores, warnings=warnings)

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
                scores = self._local_judges.scores(judge.model, query, [passage.text for passage in passages])
        except Unavailable as error:
            judge.failures_in_a_row += 1
            judge.failure = reason(error)
            return {}
        judge.failures_in_a_row = 0

        if None in scores:
            self._warn_once(Notice(Code.JUDGE_GAVE_NO_SCORE))
        return {passage.id: score for passage, score in zip(passages, scores, strict=True) if score is not None}

    def _warn_once(self, warning: Notice) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)


def _save(eval_set: EvalSet, query_ids: Collection[str], what: str) -> None:
    if not query_ids:
        return
    with changing(eval_set.workspace, eval_set.caller.client) as change:
        for query_id in query_ids:
            entries = eval_files.read(change, "judgements", query_id) | eval_set.judgements.stored[query_id]
            eval_files.write(change, "judgements", query_id, entries)
        change.message = f"{what} of {len(query_ids)} of the evaluation's queries"


def _scores_from_provider(gateway: Gateway, query: str, passages: list[Passage]) -> Sequence[float | None]:
    """A score for each passage, or None where the reply has none. The reply numbers the passages from 1."""
    reply = gateway.chat("judge", "scores", {"query": query}, passages)
    scores_by_number = {}
    for rating in llm_replies.objects(reply["scores"]):
        scores_by_number[str(rating.get("passage"))] = llm_replies.number(rating.get("score"), 0, 1)
    return [scores_by_number.get(str(number)) for number in range(1, len(passages) + 1)]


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
