"""Compares the local judges with the public labels: python -m bench.layers.evaluation.judges DATA [SET ...]

The pairs are search's first five hits for each question, and `cm eval judge` scores them.
"""

from collections.abc import Sequence
from unittest import mock

from bench.datasets import Question
from bench.layers.evaluation import trial
from bench.layers.evaluation.trial import Trial
from bench.measuring import print_row
from cm_core.config.home import Home
from cm_core.model.errors import Unavailable
from cm_core.ops.caller import Caller
from cm_core.ops.eval import metrics
from cm_core.ops.eval.eval_set import EvalSet
from cm_core.ops.eval.local_judges import LocalJudges
from cm_core.providers.local.pins import ENTAILMENT_MODEL


def _print_agreement(name: str, judge: str, verdicts: Sequence[bool | None], truths: Sequence[bool]) -> None:
    """A result with no verdict counts as not relevant, as it does in the figures."""
    pairs = [(bool(verdict), truth) for verdict, truth in zip(verdicts, truths, strict=True)]
    found = pairs.count((True, True))
    precision = found / max(verdicts.count(True), 1)
    shares = [metrics.kappa(pairs) or 0, precision, found / sum(truths), verdicts.count(None) / len(pairs)]
    print_row(name, judge, *[f"{share:.2f}" for share in shares])


def _compare(name: str, place: Trial, questions: Sequence[Question], second: str) -> None:
    by_id = place.begin(questions, labelled=False)
    judged = place.memory.eval_judge()
    judgements = EvalSet(Caller.of_task(Home.find(), place.folder.name, "bench")).judgements
    results = [(query_id, result_id) for query_id in by_id for result_id in judgements.results_of(query_id)]
    truths = [result_id in place.answers(by_id[query_id]) for query_id, result_id in results]

    for title, judge, threshold in zip(("reranker", second), judged.judges, judged.thresholds, strict=True):
        verdicts = [judgements.scores(*result).get(judge, 0) >= threshold for result in results]
        _print_agreement(name, f"{title}, at {threshold}", verdicts, truths)
    _print_agreement(name, f"reranker and {second}", [judgements.verdict(*result) for result in results], truths)

    by_judges = place.memory.eval_run()
    between = judged.kappa if judged.recalibrated_kappa is None else judged.recalibrated_kappa
    print(f"  {len(results)} pairs, kappa between the judges {between:.2f}")
    print(f"  precision@5 {by_judges.precision_at_5:.2f}, truly {sum(truths) / len(truths):.2f}")
    print(f"  nDCG@10 {by_judges.ndcg_at_10:.2f}, truly {place.true_ndcg(questions):.2f}")
    print("  warnings:", *[warning.code.json_name for warning in by_judges.warnings])


def _compare_without_nli(name: str, place: Trial, questions: Sequence[Question]) -> None:
    ask = LocalJudges.scores

    def scores(judges: LocalJudges, model: str, query: str, passages: list[str]) -> list[float]:
        if model == ENTAILMENT_MODEL:
            raise Unavailable("it is left out")
        return ask(judges, model, query, passages)

    with mock.patch.object(LocalJudges, "scores", scores):
        _compare(name, place, questions, "cosine")


def main() -> None:
    options = trial.arguments(__doc__, queries=40).parse_args()
    print_row("Set", "Judge", "Kappa", "Precision", "Recall", "Disputed")
    with trial.home_with_kept_scores(options.keep):
        for name in options.sets or trial.SETS:
            collection = trial.collection_of(name, options)
            place = Trial(collection)
            questions = collection.questions[: options.queries]
            _compare(name, place, questions, "NLI")
            _compare_without_nli(name, place, questions)


if __name__ == "__main__":
    main()
