"""How often the prompt hook brings the right note, and how often anything at all for other prompts.

python -m bench.prompts DATA
"""

import argparse
import time
from pathlib import Path
from statistics import mean

from bench import datasets
from bench.home import temporary_home
from cm_core import Memory

_WRAPPED = {
    "de": "Ich bin wieder am Schreibtisch. Den Entwurf von gestern habe ich gelesen. {} Antworte bitte kurz.",
    "en": "I am back at my desk. I have read yesterday's draft. {} Please keep the answer short.",
}
_EVERY = 3


def measure(data: Path, language: str) -> None:
    """Half of the articles that are asked about are left out, so that their questions have no answer here."""
    collection, articles = datasets.xquad(data, language, language), datasets.xquad_articles(data)
    asked_about = sorted({articles[name] for question in collection.questions for name in question.evidence})
    memory = Memory(f"prompts-{language}", agent=True)
    kept = {name: text for name, text in collection.texts.items() if articles[name] not in asked_about[::2]}
    id_of = {name: memory.add(text).id for name, text in kept.items()}
    memory.index()
    memory._briefing("opening", is_new=True)
    while (state := memory.status().daemon.reranker) != "ready":
        if state.startswith("failed"):
            raise SystemExit(f"The cross-encoder {state}")
        time.sleep(0.5)
    for label, form in (("alone", "{}"), ("inside three other sentences", _WRAPPED[language])):
        right, noise = [], []
        for question in collection.questions[::_EVERY]:
            injected = memory._recall_for_prompt(f"{time.time()}", form.format(question.text), 30)
            (name,) = question.evidence
            right.append(id_of[name] in injected) if name in id_of else noise.append(bool(injected))
        print(
            f"| {language}, {label} | {mean(right):.0%} of {len(right)} | {mean(noise):.0%} of {len(noise)} |",
            flush=True,
        )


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
