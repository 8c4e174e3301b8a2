"""A note that rests on a private one is private, however its sources are tangled."""

import random

import pytest
from support import folder_of, write

from cm_core import Memory

NAMES = "abcdef"


def write_notes(memory, sources, private):
    folder = folder_of(memory)
    for day, (name, cited) in enumerate(sources.items(), 1):
        cited_ids = ", ".join(f"note-{other}" for other in cited)
        header = f"id: note-{name}\nsource_ids: [{cited_ids}]\nprivate: {str(name == private).lower()}"
        # The list asks about the notes in the order of this date.
        header += f"\nupdated: 2026-01-0{day}"
        write(folder / f"nodes/{name}.md", f"---\n{header}\n---\nThe note {name}.\n")


def seen_by_an_agent():
    return {hit.id.removeprefix("note-") for hit in Memory("project", agent=True).recent(limit=100)}


def resting_on(private, sources):
    reached = {private}
    for _ in sources:
        reached |= {name for name, cited in sources.items() if reached & set(cited)}
    return reached


@pytest.mark.parametrize("circle", [{"a": ["b", "p"], "b": ["a"]}, {"a": ["b"], "b": ["a", "p"]}])
def test_a_circle_of_sources_is_private_whichever_note_is_asked_about_first(memory, circle):
    write_notes(memory, circle | {"p": [], "other": []}, private="p")
    assert seen_by_an_agent() == {"other"}


@pytest.mark.parametrize("seed", range(20))
def test_an_agent_sees_exactly_the_notes_that_do_not_rest_on_the_private_one(memory, seed):
    draw = random.Random(seed)
    sources = {name: draw.sample(NAMES, draw.randint(0, 3)) for name in NAMES}
    write_notes(memory, sources, private="f")
    assert seen_by_an_agent() == set(NAMES) - resting_on("f", sources)
