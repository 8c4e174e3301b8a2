"""Measures recall through the product: python -m bench.quality DATA [SET ...]"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import datasets
from bench.datasets import Collection
from bench.home import import_messages, temporary_home
from bench.measuring import RANKS, mean_recalls, print_row, recall_at_ranks
from cm_core import Memory

# The shares of the vector, keyword and graph channels.
_KEYWORDS_ONLY = (0, 1, 0)
# A search takes no more. Longer questions are for the prompt hook only.
_LONGEST_QUERY = 20_000
SETS: dict[str, Callable[[Path], list[Collection]]] = {
    "notes": lambda data: datasets.locomo_notes(data / "locomo"),
    "messages": lambda data: datasets.locomo_messages(data / "locomo"),
    "technical": lambda data: [datasets.technical()],
    "seamonkey": lambda data: [datasets.gitbugs(data / "gitbugs")],
    "de>de": lambda data: [datasets.xquad(data / "xquad", "de", "de")],
    "de>en": lambda data: [datasets.xquad(data / "xquad", "de", "en")],
    "en>de": lambda data: [datasets.xquad(data / "xquad", "en", "de")],
}


def recalls(collection: Collection, *, deep: bool = False, keywords: bool = False) -> list[list[float]]:
    """Saves the collection and asks its questions. Returns each question's recall at the `RANKS`."""
    memory = Memory(collection.name)
    name_of = {memory.add(text).id: name for name, text in collection.texts.items()}
    if collection.messages:
        import_messages(memory, collection.messages)
    memory.index()
    mix = _KEYWORDS_ONLY if keywords else ()
    shares = []
    for question in collection.questions:
        hits = memory.search(question.text, limit=max(RANKS), deep=deep, _mix=mix)
        if hits.warnings:
            raise SystemExit(f"The search was not whole: {hits.warnings[0]}")
        names = [hit.message_id or name_of[hit.id] for hit in hits]
        shares.append(recall_at_ranks(question.evidence, names))
    return shares


def searchable(collection: Collection) -> Collection:
    questions = [question for question in collection.questions if len(question.text) <= _LONGEST_QUERY]
    return replace(collection, questions=questions)


def _print_rows(name: str, questions: list[datasets.Question], shares: list[list[float]]) -> None:
    """Prints one row for the set, or one for each group if its questions have kinds."""
    if not any(question.kind for question in questions):
        print_row(name, len(shares), *mean_recalls(shares))
        return
    shares_of = dict(zip(questions, shares, strict=True))
    for label, members in datasets.groups(questions).items():
        print_row(f"{name}: {label}", len(members), *mean_recalls([shares_of[question] for question in members]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with locomo/, xquad/ and gitbugs/")
    parser.add_argument("sets", nargs="*", help=f"default: {' '.join(SETS)}")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder, for the next run")
    parser.add_argument("--deep", action="store_true", help="rerank with the cross-encoder")
    parser.add_argument("--keywords", action="store_true", help="with the vector channel switched off")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out questions unasked")
    arguments = parser.parse_args()
    print_row("Set", "Questions", *[f"Recall@{rank}" for rank in RANKS])
    with temporary_home(arguments.keep):
        for name in arguments.sets or SETS:
            questions = []
            shares = []
            for whole in SETS[name](arguments.data):
                collection = searchable(whole.for_tuning() if arguments.tuning else whole)
                questions += collection.questions
                shares += recalls(collection, deep=arguments.deep, keywords=arguments.keywords)
            _print_rows(name, questions, shares)


if __name__ == "__main__":
    main()
