"""How often `ask` gives the sentence with the answer, and how often it is silent where there is none.

python -m bench.layers.ask DATA [xquad] [everyday] [--held-out]
"""

import argparse
import csv
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import datasets
from bench.home import import_messages, temporary_home
from bench.measuring import print_row, share
from cm_core import Memory
from cm_core.model.notice_codes import Code
from cm_core.text import word_overlap

_SETS = Path(__file__).with_name("ask_sets")
_LANGUAGES = {"en": "english", "de": "german"}
# An extract is right if it and the labelled sentences have this share of the shorter one's words in common.
_LEAST_SHARE = 0.9


@dataclass(frozen=True)
class Case:
    kind: str
    question: str
    # What a right extract has, or None if there should be none.
    answer: str | None
    earlier: tuple[str, ...] = ()
    # Whether `answer` is a whole sentence or two, and not a few words of one.
    is_sentence: bool = False

    def is_right(self, extract: str | None) -> bool:
        if self.answer is None or extract is None:
            return self.answer is None and extract is None
        if not self.is_sentence:
            return " ".join(word_overlap.sequence(self.answer)) in " ".join(word_overlap.sequence(extract))
        shares = (word_overlap.share_kept(extract, self.answer), word_overlap.share_kept(self.answer, extract))
        return max(shares) >= _LEAST_SHARE


def xquad_cases(memory: Memory, folder: Path, language: str, *, is_held_out: bool) -> list[Case]:
    """Of the articles that are asked about, half are for tuning. Of either half, every third is not in the memory."""
    collection = datasets.xquad(folder, language, language)
    article_of = datasets.xquad_articles(folder)
    paragraphs = [next(iter(question.evidence)) for question in collection.questions]
    asked_about = sorted({article_of[paragraph] for paragraph in paragraphs}, key=int)
    left_out = asked_about[2::3]
    measured = asked_about[1::2] if is_held_out else asked_about[::2]
    for name, text in collection.texts.items():
        if article_of[name] not in left_out:
            memory.add(text)

    with (_SETS / "xquad-sentences.csv").open(newline="") as file:
        labels = list(csv.DictReader(file))
    cases = []
    for question, paragraph, label in zip(collection.questions, paragraphs, labels, strict=True):
        start, end = (int(label[f"{_LANGUAGES[language]}_{side}"]) for side in ("start", "end"))
        if article_of[paragraph] not in measured:
            continue
        if article_of[paragraph] in left_out:
            cases.append(Case("its article is left out", question.text, None))
        else:
            cases.append(Case("answerable", question.text, collection.texts[paragraph][start:end], is_sentence=True))
    return cases


def everyday_cases(memory: Memory, described: dict[str, Any]) -> list[Case]:
    for text in described["notes"]:
        memory.add(text)
    messages = []
    for number, line in enumerate(described["messages"]):
        speaker, _, text = line.partition(": ")
        messages.append({"conversation": "chat", "id": str(number), "speaker": speaker, "text": text})
    import_messages(memory, messages)

    cases = []
    for key in ("answerable", "follow_ups", "new_subjects"):
        for entry in described[key]:
            cases.append(Case(key.replace("_", " "), entry["ask"], entry["answer"], tuple(entry.get("earlier", ()))))
    cases += [Case("no answer, on another subject", question, None) for question in described["unanswerable"]]
    cases += [Case("no answer, on a known subject", question, None) for question in described["near"]]
    return cases


def measure(label: str, memory: Memory, cases: list[Case]) -> None:
    memory.index()
    for kind in dict.fromkeys(case.kind for case in cases):
        right, silent, unsure = [], [], []
        for case in cases:
            if case.kind == kind:
                answer = memory.ask(case.question, earlier=case.earlier)
                right.append(case.is_right(answer.extract.text if answer.extract else None))
                silent.append(answer.extract is None)
                unsure.append(any(warning.code is Code.EXTRACT_IS_UNSURE for warning in answer.warnings))
        print_row(f"{label}, {kind}", share(right), share(silent), share(unsure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("sets", nargs="*", default=["xquad", "everyday"])
    parser.add_argument("--held-out", action="store_true", help="for the final figures only")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder, so that the next run embeds nothing")
    arguments = parser.parse_args()

    print_row("Questions", "Right", "Silent", "Marked as unsure")
    with temporary_home(arguments.keep):
        if "xquad" in arguments.sets:
            for language in _LANGUAGES:
                memory = Memory(f"xquad-{language}")
                cases = xquad_cases(memory, arguments.data / "xquad", language, is_held_out=arguments.held_out)
                measure(f"XQuAD, {language}", memory, cases)
        if "everyday" in arguments.sets:
            for file in sorted(_SETS.glob("held-out*.toml" if arguments.held_out else "tuning*.toml")):
                for described in tomllib.loads(file.read_text(encoding="utf-8"))["memory"]:
                    memory = Memory(f"everyday-{file.stem}-{described['language']}")
                    measure(f"{file.stem}, {described['language']}", memory, everyday_cases(memory, described))


if __name__ == "__main__":
    main()
