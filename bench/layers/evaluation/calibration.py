"""Sets bad weights, and lets calibration mend them: python -m bench.layers.evaluation.calibration DATA [SET ...]

The figures are nDCG@10 by the public labels, on other questions than those that calibration has seen.
"""

from bench.layers.evaluation import trial
from bench.layers.evaluation.trial import Trial
from bench.measuring import print_row

_BAD_WEIGHTS: dict[str, dict[str, float]] = {
    "vectors only": {"keyword": 0},
    "keywords only": {"vector": 0},
    "drowned by a bonus": {"vector": 0.01, "keyword": 0, "speaker": 9},
}
_CHECKED_QUESTIONS = 80


def main() -> None:
    parser = trial.arguments(__doc__, queries=40)
    parser.add_argument("--labels", choices=["public", "judges"], action="append", help="default: both")
    parser.add_argument("--weights", choices=list(_BAD_WEIGHTS), action="append", help="default: all")
    options = parser.parse_args()
    print_row("Set", "Labels", "Weights", "Default", "Bad", "Calibrated", "Chosen", "Reported gain", "Warnings")
    with trial.home_with_kept_scores(options.keep):
        for name in options.sets or trial.SETS:
            collection = trial.collection_of(name, options)
            place = Trial(collection)
            seen = collection.questions[: options.queries]
            unseen = collection.questions[options.queries :][:_CHECKED_QUESTIONS]
            default = place.true_ndcg(unseen)
            for title in options.weights or _BAD_WEIGHTS:
                weights = _BAD_WEIGHTS[title]
                place.set_weights(weights)
                bad = place.true_ndcg(unseen)
                for labels in options.labels or ["public", "judges"]:
                    place.set_weights(weights)
                    place.begin(seen, labelled=labels == "public")
                    if labels == "judges":
                        place.memory.eval_judge()
                    result = place.memory.eval_calibrate(apply=True)
                    figures = [f"{value:.3f}" for value in (default, bad, place.true_ndcg(unseen))]
                    codes = " ".join(warning.code.json_name for warning in result.warnings)
                    print_row(name, labels, title, *figures, result.best, f"{result.gain:+.3f}", codes)


if __name__ == "__main__":
    main()
