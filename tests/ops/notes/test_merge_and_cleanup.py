"""Merging two notes, and finding those that need attention."""

from pathlib import Path

from support import folder_of, ids, write


def test_merge_keeps_both_texts_and_all_relations(memory):
    kept = memory.add("One", tags="a")
    gone = memory.add("Two", title="Second", tags="b", private=True)
    source = memory.add("See [[Second]]").id
    target = memory.add("Target").id
    child = memory.add("Child", parent=gone.id).id
    for relation in ((source, "fixes", gone.id), (gone.id, "USES", target), (kept.id, "related_to", gone.id)):
        memory.relate(*relation)
    memory.merge(kept.id, gone.id)
    note = memory.get(kept.id)
    assert note.content == "One\n\n## Second\n\nTwo"
    assert note.tags == ["a", "b"]
    assert note.private is True
    assert {(n.relation, n.id) for n in note.relations} == {
        ("fixed_by", source),
        ("linked_from", source),
        ("USES", target),
    }
    assert memory.get(child).parent == kept.id
    assert memory.restore(gone.id).id == gone.id


def test_cleanup_lists_each_kind_and_marks_only_when_asked(live, place):
    folder = folder_of(live)
    # Moved in whole: if the watcher saw it empty first, filling it would count as an edit of today.
    old = write(place.folder / "old.md", "---\nid: old\nupdated: 2020-01-01\n---\nThe fax is in the hall.")
    old.rename(folder / "old.md")
    expired = live.add("Parking is free.", valid_until="2021").id
    twins = [live.add(f"The request timeout of the gateway is {n} seconds.").id for n in (30, 60)]
    same = [live.add(f"{start} the linter before every single commit to main.").id for start in ("Run", "Please run")]
    gone = live.add("Soon gone")
    live.relate(twins[0], "fixes", gone.id)
    Path(gone.path).unlink()
    review = live.cleanup()
    assert ids(review.stale) == ["old"]
    assert ids(review.expired) == [expired]
    assert review.marked == []
    assert [{pair.id, pair.other} for pair in review.contradictions + review.duplicates] == [set(twins), set(same)]
    assert [(pair.id, pair.other) for pair in review.dangling] == [(twins[0], gone.id)]
    assert "old" in ids(review.orphaned)
    assert live.cleanup(older_than="50y").stale == []
    live.unrelate(twins[0], None, gone.id)
    review = live.cleanup(older_than="1y", auto_mark=True)
    assert review.marked == ["old"]
    assert review.dangling == []
    assert live.get("old").status == "outdated"
