"""Measures how names are found, proposed and linked, and what search gains by it: python -m bench.layers.entities"""

import argparse
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench import datasets
from bench.datasets import Collection, Question
from bench.home import temporary_home
from bench.measuring import RANKS, mean_recalls, print_row, recall_at_ranks, share
from cm_core import FullNote, Memory
from cm_core.config.home import Home
from cm_core.ops.entities import finding
from cm_core.providers.local import models, name_tagger
from cm_core.text import naming
from cm_core.text.names import spellings, words
from cm_core.text.names.name import LABELS

_SETS = Path(__file__).with_name("entity_sets")
_CHANGES = Path(__file__).parents[1] / "changes"
_MARK = re.compile(r"\[([^\[\]|]+)\|([pols]\d*)\]")
_LABEL_OF_LETTER = dict(zip("pols", LABELS, strict=True))
_NOTES_OF_A_RECURRING_NAME = 3


class Mark(NamedTuple):
    text: str
    # As "p1", or only the letter.
    thing: str

    @property
    def label(self) -> str:
        return _LABEL_OF_LETTER[self.thing[0]]


@dataclass(frozen=True)
class MarkedNotes:
    language: str
    # Both by the id of the note.
    texts: dict[str, str]
    marks: dict[str, list[Mark]]
    questions: list[Question]

    def notes_of_things(self) -> dict[str, set[str]]:
        notes = defaultdict(set)
        for note_id, marks in self.marks.items():
            for mark in marks:
                if len(mark.thing) > 1:
                    notes[mark.thing].add(note_id)
        return notes

    def things_called(self, name: str) -> set[str]:
        keys = words.keys(spellings.parse(name, LABELS[0]).text)
        marks = [mark for of_note in self.marks.values() for mark in of_note]
        return {mark.thing for mark in marks if words.keys(mark.text) in (keys, (*keys[:-1], f"{keys[-1]}s"))}


def read_set(file: Path) -> MarkedNotes:
    stored = tomllib.loads(file.read_text(encoding="utf-8"))
    language = stored["language"]
    marked = {f"{language}-{number}": text for number, text in enumerate(stored["notes"])}
    return MarkedNotes(
        language,
        {note_id: _MARK.sub(r"\1", text) for note_id, text in marked.items()},
        {note_id: [Mark(*mark) for mark in _MARK.findall(text)] for note_id, text in marked.items()},
        [Question(text, frozenset([f"{language}-{number}"]), kind) for kind, text, number in stored["questions"]],
    )


def measure_names(notes: MarkedNotes, tagger: name_tagger.NameTagger, *, shows_errors: bool) -> None:
    """A name counts as found only with exactly its words."""
    are_found, are_right, are_labelled = [], [], []
    for note_id, text in notes.texts.items():
        wanted = {words.keys(mark.text): mark.label for mark in notes.marks[note_id]}
        found = {words.keys(name.text): name.label for name in finding.read(text, tagger.names).names}
        are_found += [keys in found for keys in wanted]
        are_right += [keys in wanted for keys in found]
        are_labelled += [found[keys] == label for keys, label in wanted.items() if keys in found]
        if shows_errors and found != wanted:
            print(f"  {text}: {found}")
    print_row(notes.language, share(are_found), share(are_right), share(are_labelled))


def measure_proposals(notes: MarkedNotes, part: str) -> None:
    memory = _filled(f"{part}-{notes.language}", notes.texts)
    notes_of = notes.notes_of_things()
    proposed: set[str] = set()
    are_right, are_labelled, joins_are_right, links_are_right, are_linked = [], [], [], [], []
    for entity_id in _accept_all(memory):
        entity = memory.get(entity_id)
        assert isinstance(entity, FullNote)
        meant = notes.things_called(entity.title).intersection(notes_of)
        # A second proposal for one thing is a wrong one.
        are_right.append(len(meant) == 1 and not meant & proposed)
        if not are_right[-1]:
            continue
        proposed |= meant
        (thing,) = meant
        are_labelled.append(entity.properties["label"] == _LABEL_OF_LETTER[thing[0]])
        joins_are_right += [thing in notes.things_called(alias) for alias in entity.properties.get("aliases", [])]
        linked = {neighbor.id for neighbor in memory.neighbors(entity_id).neighbors}.intersection(notes.texts)
        links_are_right += [note_id in notes_of[thing] for note_id in linked]
        are_linked += [note_id in linked for note_id in notes_of[thing]]
    are_proposed = [thing in proposed for thing, ids in notes_of.items() if len(ids) >= _NOTES_OF_A_RECURRING_NAME]
    outcomes = (are_proposed, are_right, are_labelled, joins_are_right, are_linked, links_are_right)
    print_row(notes.language, *map(share, outcomes))


def measure_search(collection: Collection) -> None:
    """Asks each question before and after every proposal has been accepted."""
    memory = _filled(collection.name, collection.texts)
    before = _recalls(memory, collection.questions)
    entities = _accept_all(memory)
    after = _recalls(memory, collection.questions)
    name = f"{collection.name}, {len(collection.texts)} notes, {len(entities)} entities"
    for kind in before:
        changes = [" → ".join(pair) for pair in zip(mean_recalls(before[kind]), mean_recalls(after[kind]), strict=True)]
        print_row(name, kind, len(before[kind]), *changes)


def with_distractors(sets: list[MarkedNotes], part: str) -> Collection:
    """Adds the notes about changed facts, whose questions are of the kind "ordinary"."""
    texts = {note_id: text for notes in sets for note_id, text in notes.texts.items()}
    questions = [question for notes in sets for question in notes.questions]
    for file in sorted(_CHANGES.glob("notes-tuning-*.toml")):
        for pair in tomllib.loads(file.read_text(encoding="utf-8"))["pairs"]:
            note_id = f"other-{len(texts)}"
            texts[note_id] = pair["earlier"]
            if "question" in pair:
                questions.append(Question(pair["question"], frozenset([note_id]), "ordinary"))
    return Collection(part, texts, questions)


def _filled(workspace: str, texts: Mapping[str, str]) -> Memory:
    memory = Memory(workspace)
    folder = Path(memory.init().path)
    for note_id, text in texts.items():
        title = naming.default_title(text)
        header = f"id: {note_id}\ntitle: {json.dumps(title, ensure_ascii=False)}\ntype: reference"
        (folder / f"{note_id}.md").write_text(f"---\n{header}\n---\n{text}\n", encoding="utf-8")
    memory.index()
    return memory


def _accept_all(memory: Memory) -> list[str]:
    """Returns the ids of the entities."""
    entity_ids = []
    while items := [item for item in memory.review().items if item.kind == "entity"]:
        entity_ids += [memory.review_accept(item.id).notes[-1] for item in items]
    return entity_ids


def _recalls(memory: Memory, questions: list[Question]) -> dict[str, list[list[float]]]:
    by_kind = defaultdict(list)
    for question in questions:
        hits = [hit.id for hit in memory.search(question.text, limit=max(RANKS))]
        by_kind[question.kind or "all"].append(recall_at_ranks(question.evidence, hits))
    return by_kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the tuning notes, and show the tagger's errors")
    parser.add_argument("--data", type=Path, help="a folder with xquad/, whose questions are then asked too")
    arguments = parser.parse_args()
    part = "tuning" if arguments.tuning else "held-out"
    sets = [read_set(file) for file in sorted(_SETS.glob(f"{part}-*.toml"))]
    with temporary_home():
        tagger = name_tagger.NameTagger(models.prepare(name_tagger.EMBEDDER, Home.find().cache, lambda step: None))
        print_row("Language", "Names found", "Finds that are right", "Right label")
        for notes in sets:
            measure_names(notes, tagger, shows_errors=arguments.tuning)
        print_row("Language", "Proposed", "Right proposals", "Right label", "Right joins", "Linked", "Right links")
        for notes in sets:
            measure_proposals(notes, part)
        print_row("Set", "Kind", "Questions", *[f"Recall@{rank}" for rank in RANKS])
        measure_search(with_distractors(sets, part))
        if arguments.data:
            measure_search(datasets.xquad(arguments.data / "xquad", "de", "de"))


if __name__ == "__main__":
    main()
