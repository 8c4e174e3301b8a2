"""How often the prompt hook brings the right note, and how often anything at all for other prompts.

python -m bench.prompts DATA [SET ...]
"""

import argparse
import uuid
from dataclasses import replace
from pathlib import Path

from bench import datasets
from bench.home import load_cross_encoder, temporary_home
from bench.measuring import print_row, share
from cm_core import Memory

_SETS = ("xquad", "technical", "seamonkey")
_WRAPPED = {
    "de": "Ich bin wieder am Schreibtisch. Den Entwurf von gestern habe ich gelesen. {} Antworte bitte kurz.",
    "en": "I am back at my desk. I have read yesterday's draft. {} Please keep the answer short.",
}
# Only every third question is asked, to save time.
_QUESTION_STEP = 3
# Far more than a hook has, so that the machine's speed does not change the result.
_SECONDS_FOR_A_PROMPT = 30


def measure_xquad(data: Path, language: str) -> None:
    collection = datasets.xquad(data, language, language)
    memory = Memory(f"prompts-{language}", agent=True)
    texts = _without_half_of_the_answers(collection, datasets.xquad_articles(data))
    id_of = {name: memory.add(text).id for name, text in texts.items()}
    memory.index()
    load_cross_encoder(memory)
    for label, form in (("alone", "{}"), ("inside three other sentences", _WRAPPED[language])):
        right = []
        noise = []
        for question in collection.questions[::_QUESTION_STEP]:
            arrived = injected(memory, form.format(question.text))
            (name,) = question.evidence
            if name in id_of:
                right.append(id_of[name] in arrived)
            else:
                noise.append(bool(arrived))
        print_row(f"{language}, {label}", share(right), share(noise))


def measure_by_kind(collection: datasets.Collection) -> None:
    """Sends each question as a prompt, and prints a row for each kind and side."""
    memory = Memory(f"prompts-{collection.name}", agent=True)
    id_of = {name: memory.add(text).id for name, text in collection.texts.items()}
    memory.index()
    load_cross_encoder(memory)
    questions = [*collection.questions, *collection.unanswerable]
    arrived = {question: injected(memory, question.text) for question in questions}
    for label, members in datasets.groups(questions).items():
        right = []
        noise = []
        for question in members:
            if question.evidence:
                right.append(any(id_of[name] in arrived[question] for name in question.evidence))
            else:
                noise.append(bool(arrived[question]))
        print_row(f"{collection.name}: {label}", share(right), share(noise))


def injected(memory: Memory, prompt: str) -> str:
    """What the hook adds to the first prompt of a new session."""
    return memory._recall_for_prompt(uuid.uuid4().hex, prompt, _SECONDS_FOR_A_PROMPT)


def _whole_repeats(data: Path) -> datasets.Collection:
    collection = datasets.gitbugs(data / "gitbugs")
    return replace(collection, questions=[question for question in collection.questions if question.kind == "report"])


def _without_half_of_the_answers(collection: datasets.Collection, article_of: dict[str, str]) -> dict[str, str]:
    """Leaves out half of the articles that are asked about, so that their questions have no answer."""
    asked_about: set[str] = set()
    for question in collection.questions:
        asked_about.update(article_of[name] for name in question.evidence)
    left_out = sorted(asked_about)[::2]
    return {name: text for name, text in collection.texts.items() if article_of[name] not in left_out}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/ and gitbugs/")
    parser.add_argument("sets", nargs="*", help=f"default: {' '.join(_SETS)}")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out prompts unasked")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder, for the next run")
    arguments = parser.parse_args()
    for name in arguments.sets:
        if name not in _SETS:
            parser.error(f"There is no set {name}.")
    print("| Question | The right note arrives | Anything arrives where nothing fits |")
    with temporary_home(arguments.keep):
        for name in arguments.sets or _SETS:
            if name == "xquad":
                for language in _WRAPPED:
                    measure_xquad(arguments.data / "xquad", language)
            else:
                collection = datasets.technical() if name == "technical" else _whole_repeats(arguments.data)
                measure_by_kind(collection.for_tuning() if arguments.tuning else collection)


if __name__ == "__main__":
    main()
