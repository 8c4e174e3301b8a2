"""The findings and the score of `cm validate`."""

from support import cm, folder_of, write


def test_validate_names_the_notes_behind_each_finding(memory):
    assert memory.validate().score == 0
    good = {"tags": "a", "confidence": "high", "source_date": "2026-01-01"}
    first, second = (memory.add(f"A note that says enough to be of use, number {n}.", **good).id for n in range(2))
    memory.relate(first, "depends_on", second)
    assert memory.validate().score == 100
    assert memory.validate().findings == []
    folder = folder_of(memory)
    write(folder / "a.md", "---\nid: a\ntitle: Twin\nsource_ids: [chat#1]\n---\n[[Nowhere]] ![[photo.png]]")
    write(folder / "b.md", '---\nid: b\ntitle: Twin\ntags: "open\n---\nShort')
    write(folder / f"relations/{second}.json", '[{"relation": "fixes", "to": "gone"}]')
    findings = {
        finding["check"]: [note["id"] for note in finding["notes"]]
        for finding in cm("validate", "-w", "project")["findings"]
    }
    both = (
        "duplicate_title",
        "too_little_content",
        "missing_tags",
        "unknown_confidence",
        "no_source_date",
        "no_relations",
    )
    alone = {"broken_header": ["b"], "dangling_relation": [second], "missing_source": ["a"], "broken_link": ["a"]}
    assert findings == dict.fromkeys(both, ["a", "b"]) | alone  # noqa: RUF024
    for note_id in (first, second):
        memory.update(note_id, status="outdated")
    memory.delete("a")
    memory.delete("b")
    assert "nothing_active" in [finding.check for finding in memory.validate().findings]
