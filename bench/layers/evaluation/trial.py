"""A workspace with public data, in which evaluations are set up and compared with the public labels."""

import argparse
import json
import random
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import chdir, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest import mock

from bench import datasets
from bench.datasets import Collection, Question
from bench.home import import_messages, temporary_home
from cm_core import Memory
from cm_core.ops.eval import metrics
from cm_core.ops.eval.local_judges import LocalJudges

SETS = ("locomo", "de", "en")
_HELD_OUT = Path(__file__).with_name("held-out.toml")


def arguments(description: str | None, *, queries: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=_absolute, help="a folder with locomo/ and xquad/")
    parser.add_argument("sets", nargs="*", help=f"default: {' '.join(SETS)}")
    parser.add_argument("--queries", type=int, default=queries, help="how many questions are drawn")
    parser.add_argument("--tuning", action="store_true", help="use the tuning part, and not the held-out one")
    parser.add_argument("--keep", type=_absolute, help="keep the home and the judges' scores here, for the next run")
    return parser


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def collection_of(name: str, options: argparse.Namespace, conversation: int = 0) -> Collection:
    """XQuAD in one language, or one of the part's LoCoMo conversations. The questions are in a random order."""
    held_out = tomllib.loads(_HELD_OUT.read_text(encoding="utf-8"))
    if name == "locomo":
        names = [f"{each}-messages" for each in held_out["locomo"]]
        conversations = datasets.locomo_messages(options.data / "locomo")
        collection = [each for each in conversations if (each.name in names) != options.tuning][conversation]
        questions = collection.questions
    else:
        collection = datasets.xquad(options.data / "xquad", name, name)
        article_of = datasets.xquad_articles(options.data / "xquad")
        questions = []
        for question in collection.questions:
            (paragraph,) = question.evidence
            if (article_of[paragraph] in held_out["xquad"]) != options.tuning:
                questions.append(question)
    distinct = list({question.text.strip(): question for question in questions}.values())
    return replace(collection, questions=random.Random(name).sample(distinct, len(distinct)))


@contextmanager
def home_with_kept_scores(keep: Path | None) -> Iterator[None]:
    """A temporary home. The judges are slow, so each is asked only once about the same query and passage.

    It is also the current folder, so that the notes do not name the branch of a repository.
    """
    ask = LocalJudges.scores
    with temporary_home(keep) as folder, chdir(folder), closing(_Scores(folder / "scores.jsonl")) as kept:

        def scores(judges: LocalJudges, model: str, query: str, passages: list[str]) -> list[float]:
            missing = [passage for passage in passages if (model, query, passage) not in kept.known]
            for passage, score in zip(missing, ask(judges, model, query, missing) if missing else [], strict=True):
                kept.add((model, query, passage), score)
            return [kept.known[model, query, passage] for passage in passages]

        with mock.patch.object(LocalJudges, "scores", scores):
            yield


class _Scores:
    def __init__(self, path: Path) -> None:
        self._file = path.open("a+", encoding="utf-8", buffering=1)
        self._file.seek(0)
        self.known: dict[tuple[str, ...], float] = {tuple(key): score for key, score in map(json.loads, self._file)}

    def add(self, key: tuple[str, ...], score: float) -> None:
        self.known[key] = score
        self._file.write(json.dumps([key, score]) + "\n")

    def close(self) -> None:
        self._file.close()


class Trial:
    def __init__(self, collection: Collection) -> None:
        self.memory = Memory(collection.name)
        # The ids of the notes and messages, by their names in the collection.
        self._ids = {name: self.memory.add(text).id for name, text in collection.texts.items()}
        self._ids |= {each["id"]: f"{each['conversation']}#{each['id']}" for each in collection.messages}
        if collection.messages:
            import_messages(self.memory, collection.messages)
        self.memory.index()
        self.folder = Path(self.memory.status().path)
        self.set_weights({})

    def answers(self, question: Question) -> list[str]:
        return sorted(self._ids[name] for name in question.evidence)

    def set_weights(self, weights: dict[str, float]) -> None:
        file = self.folder / "memory.toml"
        rest, _, _ = file.read_text(encoding="utf-8").partition("\n[ranking]")
        table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in weights.items())
        file.write_text(f"{rest}\n[ranking]\n{table}", encoding="utf-8")

    def begin(self, questions: Sequence[Question], *, labelled: bool, split: str | None = None) -> dict[str, Question]:
        """Starts a new evaluation, with the public labels or with none. Returns the questions by query id."""
        shutil.rmtree(self.folder / "eval", ignore_errors=True)
        by_id = {}
        for question in questions:
            relevant = self.answers(question) if labelled else ()
            (query,) = self.memory.eval_add(question.text, relevant=relevant, split=split).queries
            by_id[query.id] = question
        return by_id

    def true_ndcg(self, questions: Sequence[Question]) -> float:
        """Search's nDCG@10 by the public labels."""
        values = []
        for question in questions:
            ids = [hit.id for hit in self.memory.search(question.text, limit=10, _quiet=True)]
            values.append(metrics.ndcg(ids, dict.fromkeys(self.answers(question), 1.0), 10))
        return fmean(values)
