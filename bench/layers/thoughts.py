"""How well thoughts are sorted, how corrections carry over, and how often a day is right. It needs no provider.

python -m bench.layers.thoughts [--tuning]
"""

import argparse

from bench.home import temporary_home
from bench.layers import thought_examples
from bench.layers.thought_examples import Typed
from bench.measuring import print_row, share
from cm_core import FullNote, Memory
from cm_core.text.thoughts.type_keys import TYPES

_LANGUAGES = ("en", "de")


def measure_types(examples: list[Typed]) -> list[str]:
    """Returns the type that each example has got."""
    memory = Memory("types")
    saved = [memory.thought(example.text) for example in examples]
    memory.index()
    sorted_types = [_note(memory, thought.id).type for thought in saved]
    for label, types in (("On saving", [thought.type for thought in saved]), ("After `index`", sorted_types)):
        for language in _LANGUAGES:
            pairs = zip(examples, types, strict=True)
            print_row(label, language, share([found == own.type for own, found in pairs if own.language == language]))
    for name in TYPES:
        pairs = zip(examples, sorted_types, strict=True)
        print_row("After `index`", name, share([found == name for own, found in pairs if own.type == name]))
    return sorted_types


def measure_corrections(groups: list[tuple[str, list[str]]], examples: list[Typed], types_before: list[str]) -> None:
    """The first thought of every group is corrected. Then come the others, and all the examples of the types."""
    later = [(text, type_name) for type_name, texts in groups for text in texts[1:]]
    uncorrected = _sorted_in(Memory("uncorrected"), [text for text, _ in later])
    memory = Memory("corrected")
    for type_name, texts in groups:
        memory.update(memory.thought(texts[0]).id, type=type_name)
    corrected = _sorted_in(memory, [text for text, _ in later])
    for label, types in (("without", uncorrected), ("after", corrected)):
        outcomes = [found == wanted for (_, wanted), found in zip(later, types, strict=True)]
        print_row(f"Similar thoughts with the user's type, {label} one correction", share(outcomes))
    types_after = _sorted_in(memory, [example.text for example in examples])
    changed = sum(before != after for before, after in zip(types_before, types_after, strict=True))
    print_row(f"Other thoughts whose type {len(groups)} corrections change", f"{changed} of {len(examples)}")


def measure_proposals(examples: list[Typed]) -> None:
    """Each example is an older note of the type thought. Every proposal is accepted, until none is left."""
    memory = Memory("proposals")
    true_types = {memory.add(example.text, type="thought").id: example.type for example in examples}
    memory.index()
    outcomes = []
    while items := [item for item in memory.review().items if item.kind == "type"]:
        for item in items:
            memory.review_accept(item.id)
            outcomes.append(_note(memory, item.ids[0]).type == true_types[item.ids[0]])
    print_row(f"Right proposals for {len(examples)} older notes", share(outcomes))


def measure_days(part: str) -> None:
    """The note has the example's type, so that this measures the reading of days alone."""
    outcomes: dict[str, list[bool]] = {"Day right": [], "Day and time right": [], "No day where none is named": []}
    memory = Memory("days")
    for example in thought_examples.dated(part):
        saved = memory.thought(example.text, said_at=example.said.isoformat())
        memory.update(saved.id, type=example.type)
        note = _note(memory, saved.id)
        if example.due is None:
            outcomes["No day where none is named"].append(note.due is None)
            continue
        day, _, time = example.due.partition(" ")
        outcomes["Day right"].append(note.due == day)
        outcomes["Day and time right"].append((note.due, note.due_time or "") == (day, time))
    for label, results in outcomes.items():
        print_row(label, share(results))


def _note(memory: Memory, note_id: str) -> FullNote:
    note = memory.get(note_id)
    assert isinstance(note, FullNote)
    return note


def _sorted_in(memory: Memory, texts: list[str]) -> list[str]:
    ids = [memory.thought(text).id for text in texts]
    memory.index()
    return [_note(memory, note_id).type for note_id in ids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="Use the tuning part, and not the held-out one.")
    part = "tuning" if parser.parse_args().tuning else "held-out"
    examples = thought_examples.typed(part)
    with temporary_home():
        types = measure_types(examples)
        measure_corrections(thought_examples.corrected(part), examples, types)
        measure_proposals(examples)
        measure_days(part)


if __name__ == "__main__":
    main()
