"""Damages search, and lets a month of additions pass: python -m bench.layers.evaluation.drift DATA [SET ...]

The loss is that of nDCG@10 by the public labels. The month is LoCoMo's: the golden set asks about the first third of a
conversation, and the rest of it arrives day by day, between the same people and on the same subjects.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import fmean

from bench.datasets import Collection, Question
from bench.home import import_messages
from bench.layers.evaluation import trial
from bench.layers.evaluation.trial import Trial
from bench.measuring import print_row
from cm_core import FullNote
from cm_core.text import dates

_WEIGHTS: dict[str, dict[str, float]] = {
    "a harmless change of weights": {"keyword": 0.8},
    "no keywords": {"keyword": 0},
    "no vectors": {"vector": 0},
    "drowned by a bonus": {"vector": 0.01, "keyword": 0, "speaker": 9},
}
_WRONG_PREFIX = '[embedder]\nquery_prefix = "A recipe for plum cake with yeast, butter and cinnamon. "\n'
# The limit for an alarm was chosen with the first one in view.
_CONVERSATION = 1
_DAYS = 30
_EVERY_NTH_ANSWER_LOST = 3


def _begin(place: Trial, questions: Sequence[Question], labels: str) -> None:
    place.begin(questions, labelled=labels == "public", split="golden")
    if labels == "judges":
        place.memory.eval_judge()
    place.memory.eval_drift()


def _let_a_day_pass(place: Trial) -> None:
    for file in (place.folder / "eval/runs").glob("*.json"):
        run = json.loads(file.read_bytes())
        run["at"] = dates.stamp(datetime.fromisoformat(run["at"]) - timedelta(days=1))
        file.write_text(json.dumps(run), encoding="utf-8")


def _damage(name: str, place: Trial, questions: Sequence[Question], labels: str) -> None:
    _begin(place, questions, labels)
    _let_a_day_pass(place)
    sound = place.true_ndcg(questions)
    runs = place.folder / "eval/runs"
    baseline = set(runs.iterdir())

    def report(title: str) -> None:
        drift = place.memory.eval_drift()
        print_row(name, labels, title, f"{sound - place.true_ndcg(questions):.3f}", drift.drifted, *drift.changed)
        for file in set(runs.iterdir()) - baseline:
            file.unlink()

    for title, weights in _WEIGHTS.items():
        place.set_weights(weights)
        report(title)
    place.set_weights({})

    config = place.folder.parent / "config.toml"
    config.write_text(_WRONG_PREFIX, encoding="utf-8")
    try:
        report("a wrong query prefix")
    finally:
        config.unlink()

    answers = sorted({answer for question in questions for answer in place.answers(question) if "#" not in answer})
    notes = [place.memory.get(answer) for answer in answers[::_EVERY_NTH_ANSWER_LOST]]
    if lost := [note.path for note in notes if isinstance(note, FullNote)]:
        for path in lost:
            shutil.move(path, f"{path}.away")
        try:
            report("a third of the answers lost")
        finally:
            for path in lost:
                shutil.move(f"{path}.away", path)


def _month(collection: Collection, count: int, labels: str) -> None:
    cut = len(collection.messages) // 3
    early_ids = {message["id"] for message in collection.messages[:cut]}
    questions = [question for question in collection.questions if question.evidence <= early_ids][:count]
    place = Trial(replace(collection, name=f"month-{labels}", messages=collection.messages[:cut]))
    if place.memory.status().messages > cut:
        raise SystemExit(f"The month has passed in {place.folder}. Delete that folder.")
    _begin(place, questions, labels)

    later = collection.messages[cut:]
    for day in range(_DAYS):
        _let_a_day_pass(place)
        import_messages(place.memory, later[day * len(later) // _DAYS : (day + 1) * len(later) // _DAYS])
        place.memory.eval_drift()
    runs = place.memory.eval_history().runs
    plain_drops = [
        fmean(run.ndcg_at_10 for run in runs[:day][-7:]) - runs[day].ndcg_at_10 for day in range(1, len(runs))
    ]
    print(f"A month with {labels} labels, {len(questions)} queries, from {cut} to {len(collection.messages)} messages")
    print(f"  alarms: {sum(run.drifted for run in runs)}")
    print(f"  with new hits counted as not relevant, nDCG@10 goes from {runs[0].ndcg_at_10} to {runs[-1].ndcg_at_10}")
    print(f"  and its largest drop against a week's mean is {max(plain_drops):.3f}")

    place.set_weights(_WEIGHTS["drowned by a bonus"])
    print(f"  damage on the last day is noticed: {place.memory.eval_drift().drifted}", flush=True)


def main() -> None:
    parser = trial.arguments(__doc__, queries=40)
    parser.add_argument("--labels", choices=["public", "judges"], action="append", help="default: both")
    parser.add_argument("--only", choices=["damage", "month"])
    options = parser.parse_args()
    print_row("Set", "Labels", "Change", "Loss", "Alarm", "Cause")
    with trial.home_with_kept_scores(options.keep):
        for name in options.sets or trial.SETS:
            collection = trial.collection_of(name, options, _CONVERSATION)
            for labels in options.labels or ["public", "judges"]:
                if options.only != "month":
                    _damage(name, Trial(collection), collection.questions[: options.queries], labels)
                if options.only != "damage" and collection.messages:
                    _month(collection, options.queries, labels)


if __name__ == "__main__":
    main()
