"""Says where the labels cannot support a figure, and asks for those that would.

The limits follow from what `bench.layers.evaluation.judges` measures. docs/evaluation.md lists them.
"""

from collections.abc import Collection, Mapping, Sequence

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.search import Hit
from cm_core.ops.eval import metrics
from cm_core.ops.eval.eval_set import EvalSet, labelled_id
from cm_core.ops.eval.judge_pair import JudgePair

_ENOUGH_QUERIES = 30
# A fault that concerns no more than this share of the hits or the queries is not mentioned.
_SLIGHT_SHARE = 0.2
_LEAST_KAPPA_BETWEEN_JUDGES = 0.4
_LEAST_KAPPA_WITH_USER = 0.6
# The judges count as checked once the user has labelled this many of the results on which they agree.
_ENOUGH_CHECKS = 30

# A query's id and a result's id.
_Result = tuple[str, str]


def on_count(queries: int) -> list[Notice]:
    if queries >= _ENOUGH_QUERIES:
        return []
    return [Notice(Code.FEW_QUERIES, count=queries, enough=_ENOUGH_QUERIES)]


def on_recall(eval_set: EvalSet, query_ids: Collection[str]) -> list[Notice]:
    """A relevant note that search has never found has no label, unless the user has named it."""
    pooled = [query_id for query_id in query_ids if not eval_set.has_named_answers(query_id)]
    if len(pooled) <= _SLIGHT_SHARE * len(query_ids):
        return []
    return [Notice(Code.RECALL_OF_FOUND_ONLY, count=len(pooled))]


def on_labels(eval_set: EvalSet, hits_by_query: Mapping[str, Sequence[Hit]], *, deep: bool = False) -> list[Notice]:
    """For a figure that depends on the labels of these hits."""
    judgements = eval_set.judgements
    by_judges: list[_Result] = []
    disputed = 0
    unlabelled = 0
    for query_id, hits in hits_by_query.items():
        gains = eval_set.gains(query_id)
        for hit in hits:
            result_id = labelled_id(hit, gains)
            if result_id in eval_set.labels.get(query_id, {}):
                continue
            if result_id in gains:
                by_judges.append((query_id, result_id))
            elif judgements.needs_tiebreak(query_id, result_id):
                disputed += 1
            elif not eval_set.has_named_answers(query_id):
                unlabelled += 1

    total = sum(len(hits) for hits in hits_by_query.values())
    slight = _SLIGHT_SHARE * total
    warnings = []
    if disputed + unlabelled > slight:
        share = (disputed + unlabelled) / total
        if disputed > unlabelled:
            warnings.append(Notice(Code.MANY_HITS_DISPUTED, share=share))
        else:
            warnings.append(Notice(Code.MANY_HITS_UNLABELLED, share=share))
    if len(by_judges) + disputed > slight:
        warnings += _on_judges_that_rank(eval_set, by_judges, slight, deep)
        warnings += on_agreement(judgements.pair_in_use)
        warnings += _on_agreement_with_user(eval_set)
    return warnings


def on_agreement(pair: JudgePair) -> list[Notice]:
    kappa = pair.kappa_in_use()
    if kappa is None or kappa >= _LEAST_KAPPA_BETWEEN_JUDGES:
        return []
    return [Notice(Code.JUDGES_AGREE_LITTLE, kappa=kappa)]


def _on_judges_that_rank(eval_set: EvalSet, results: list[_Result], slight: float, deep: bool) -> list[Notice]:
    """A model that has ranked the hits will also like them."""
    settings = eval_set.caller.home.settings()
    ranking_models = [settings.embedder_model]
    if deep:
        ranking_models.append(settings.reranker_model)
        if remote_reranker := settings.remote("reranker"):
            ranking_models.append(remote_reranker.model)
    pairs = [eval_set.judgements.pair_for(*result) for result in results]
    warnings = []
    for model in ranking_models:
        if sum(model in pair.judges for pair in pairs if pair) > slight:
            warnings.append(Notice(Code.JUDGE_ALSO_RANKS, judge=model))
    return warnings


def _on_agreement_with_user(eval_set: EvalSet) -> list[Notice]:
    """Two judges can agree and both be wrong, and only the user's labels show that."""
    verdicts_and_labels = []
    for query_id, labels in eval_set.labels.items():
        for result_id, label in labels.items():
            verdict = eval_set.judgements.verdict(query_id, result_id)
            if verdict is not None:
                verdicts_and_labels.append((verdict, bool(label)))
    has_both_answers = {label for _, label in verdicts_and_labels} == {True, False}
    if len(verdicts_and_labels) < _ENOUGH_CHECKS or not has_both_answers:
        return [Notice(Code.JUDGES_NOT_CHECKED, enough=_ENOUGH_CHECKS)]
    kappa = metrics.kappa(verdicts_and_labels) or 0.0
    if kappa < _LEAST_KAPPA_WITH_USER:
        return [Notice(Code.JUDGES_DIFFER_FROM_USER, kappa=kappa)]
    return []
