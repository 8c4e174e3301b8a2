"""How often the prompt hook brings the right note, and how often anything at all for other prompts.

python -m bench.prompts DATA
"""

import argparse
import time
from pathlib import Path

from bench import datasets
from bench.home import load_cross_encoder, temporary_home
from bench.measuring import print_row
from cm_core import Memory

_WRAPPED = {
    "de": "Ich bin wieder am Schreibtisch. Den Entwurf von gestern habe ich gelesen. {} Antworte bitte kurz.",
    "en": "I am back at my desk. I have read yesterday's draft. {} Please keep the answer short.",
}
# Only every third question is asked, to save time.
_QUESTION_STEP = 3
# Far more than a hook has, so that the machine's speed does not change the result.
_SECONDS_FOR_A_PROMPT = 30


def measure(data: Path, language: str) -> None:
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
            new_session = str(time.time())
            injected = memory._recall_for_prompt(new_session, form.format(question.text), _SECONDS_FOR_A_PROMPT)
            (name,) = question.evidence
            if name in id_of:
                right.append(id_of[name] in injected)
            else:
                noise.append(bool(injected))
        print_row(f"{language}, {label}", _share(right), _share(noise))


def _without_half_of_the_answers(collection: datasets.Collection, article_of: dict[str, str]) -> dict[str, str]:
    """Leaves out half of the articles that are asked about, so that their questions have no answer."""
    asked_about: set[str] = set()
    for question in collection.questions:
        asked_about.update(article_of[name] for name in question.evidence)
    left_out = sorted(asked_about)[::2]
    return {name: text for name, text in collection.texts.items() if article_of[name] not in left_out}


def _share(outcomes: list[bool]) -> str:
    return f"{outcomes.count(True) / len(outcomes):.0%} of {len(outcomes)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder, for the next run")
    arguments = parser.parse_args()
    print("| Question | The right note arrives | Anything arrives where nothing fits |")
    with temporary_home(arguments.keep):
        for language in _WRAPPED:
            measure(arguments.data / "xquad", language)


if __name__ == "__main__":
    main()
