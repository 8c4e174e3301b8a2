"""The copies that Dropbox, iCloud, Syncthing and Obsidian Sync make of a file that changed in two places."""

import json
import shutil

import pytest
from support import folder_of, ids, write

from cm_core import Memory
from cm_core.text import conflict_copies

PLAN = "The walnut plan is for small teams, is billed each month, and costs {} euros.\n"
NAMES = [
    "Plan (Ada's conflicted copy 2026-03-01).md",
    "Plan (In Konflikt stehende Kopie von Ada 2026-03-01).md",
    "Plan 2.md",
    "Plan.sync-conflict-20260301-101500-ABCDEFG.md",
    "Plan (Conflicted copy Laptop 202603011015).md",
    "Plan-DESKTOP-4F7K2QX.md",
]


@pytest.mark.parametrize("name", NAMES)
def test_it_is_marked_named_by_status_and_as_private_as_its_original(memory, name):
    original = write(folder_of(memory) / "Plan.md", PLAN.format(29))
    copy = write(original.with_name(name), PLAN.format(24))
    assert {hit.path: hit.status for hit in memory.recent(all=True)}[str(copy)] == "conflict_copy"
    assert [problem.path for problem in memory.status().problems] == [str(copy)]
    write(original, "---\nprivate: true\n---\n" + PLAN.format(29))
    assert Memory("project", agent=True).recent(all=True).hits == []


@pytest.mark.parametrize("name", NAMES[1:3])
@pytest.mark.parametrize("header", ["", "id: plan\n"])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_it_stays_private_when_its_original_goes_by_hand(memory, name, header, is_renamed):
    original = write(folder_of(memory) / "Plan.md", f"---\n{header}private: true\n---\n{PLAN.format(29)}")
    write(original.with_name(name), f"---\n{header}---\n{PLAN.format(24)}")
    chapter = write(original.with_name("Plan 3.md"), "In which the quokka sets out for Zanzibar.\n")
    memory.history()
    if is_renamed:
        shutil.copy(original, original.with_name("Prices.md"))
    original.unlink()
    for _ in ("before the commit", "after it"):
        assert [hit.path for hit in Memory("project", agent=True).recent(all=True)] == [str(chapter)]
        memory.history()


def test_a_forget_of_another_note_does_not_make_it_public(memory):
    original = write(folder_of(memory) / "Plan.md", f"---\nprivate: true\n---\n{PLAN.format(29)}")
    write(original.with_name(NAMES[0]), PLAN.format(24))
    memory.history()
    original.unlink()
    memory.forget(memory.add("The quokka sleeps under the stairs.").id, yes=True)
    assert Memory("project", agent=True).recent(all=True).hits == []


@pytest.mark.parametrize(
    "mark",
    [
        " (SFConflict ada@example.org 2026-03-01-10-15-00)",
        "_Laptop_Mar-01-101500-2026_Conflict",
        " [conflicted]",
        ".conflict1",
    ],
)
def test_the_marks_of_other_services_are_known(mark):
    assert conflict_copies.original_of(f"My_Plan{mark}.md") == "My_Plan.md"


def test_a_numbered_note_with_a_text_of_its_own_is_none(memory):
    write(folder_of(memory) / "Chapter.md", PLAN.format(29))
    write(folder_of(memory) / "Chapter 2.md", "In which the quokka sets out for Zanzibar.\n")
    assert [hit.status for hit in memory.recent()] == ["active", "active"]


def test_it_ranks_below_its_original_and_is_never_injected(live):
    folder = folder_of(live)
    write(folder / ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Drafts/"]}))
    original = write(folder / "Plan.md", PLAN.format(29))
    write(folder / "Drafts/Plan.md", PLAN.format(19))
    write(folder / NAMES[3], PLAN.format(24))
    live.index()
    hits = live.search("walnut plan")
    assert hits[0].path == str(original)
    assert all(hit.status == "conflict_copy" for hit in hits if "24" in hit.snippet)
    injected = live.context("What does the walnut plan cost?").text
    assert "29 euros" in injected
    assert "24 euros" not in injected
    assert "19 euros" not in injected


def test_the_copy_of_a_note_with_an_id_never_takes_that_id(memory):
    note = memory.add(PLAN.format(29))
    copy = shutil.copy(note.path, note.path.replace(".md", ".sync-conflict-20260301-101500-ABCDEFG.md"))
    assert memory.get(note.id).path == note.path
    (other,) = (hit for hit in memory.recent(all=True) if hit.path == copy)
    memory.merge(note.id, other.id)
    assert ids(memory.recent(all=True)) == [note.id]
    assert memory.status().problems == []


def test_it_survives_an_export_and_an_import(memory, place):
    write(folder_of(memory) / "Plan.md", PLAN.format(29))
    write(folder_of(memory) / NAMES[0], PLAN.format(24))
    again = Memory("again")
    assert again.import_(memory.export(format="json", output=place.folder / "all.json").path).skipped == []
    assert len(again.recent(all=True)) == 2
    assert len(again.recent()) == len(memory.recent())


@pytest.mark.parametrize(
    "name", ["main (Ada's conflicted copy 2026-03-01)", "main 2", "main.sync-conflict-20260301-101500-ABCDEFG"]
)
def test_one_among_gits_refs_breaks_nothing(memory, name):
    note = memory.add("Text")
    gone = memory.add("The quokka sleeps under the stairs.")
    heads = folder_of(memory) / ".git/refs/heads"
    stray = write(heads / name, (heads / "main").read_text())
    assert Memory("again").restore_backup(memory.backup().path).nodes == 2
    assert [problem.path for problem in memory.status().problems] == [str(stray)]
    assert memory.forget(gone.id, yes=True).erased
    assert memory.history(note.id).changes
