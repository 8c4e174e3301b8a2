"""Derived notes are read by the NLI model after they have been saved."""

from pathlib import Path

import pytest
from support import cm

from cm_core import BadInput, Memory
from cm_core.config.home import Home
from cm_core.model.notice_codes import Code

SOURCE = (
    "The export was killed after 47 minutes. Priya moves it to the big runner. The new join might be the cause. "
    "<private>The invoice is still unpaid.</private>"
)
RIGHT = "Der Export wurde nach 47 Minuten abgebrochen."
GUESS = "The new join is the cause."
CAUSE = "The export was killed because the disk was full."
WITHHELD = "Die Rechnung wurde noch nicht bezahlt."


def test_the_model_names_each_sentence_that_does_not_follow(memory):
    source = memory.add(SOURCE).id
    right = memory.insight(RIGHT, source).id
    wrong = memory.insight(f"Priya moves the export to a larger runner. {CAUSE} {GUESS}", source).id
    probing = Memory("project", agent=True).insight(WITHHELD, source).id
    hypothesis = memory.add(CAUSE, type="hypothesis", source_ids=source).id
    assert memory.index().warnings == []

    assert memory.get(right).unsupported == []
    assert memory.get(hypothesis).unsupported == []
    assert cm("get", wrong, "-w", "project")["unsupported"] == [CAUSE, GUESS]
    assert memory.get(probing).unsupported == [WITHHELD]
    (warning,) = memory.search("larger runner, disk full", type="insight", limit=1).warnings
    assert CAUSE.rstrip(".") in warning
    assert "disk" not in (Path(memory.status().path) / ".cm/fidelity.json").read_text()
    assert memory.eval_add("Was the disk full?", relevant=[source]).queries[0].split == "golden"
    assert Code.HIT_IS_UNSUPPORTED not in [warning.code for warning in memory.eval_drift().warnings]

    items = {item.ids[0]: item.id for item in memory.review().items if item.kind == "unsupported"}
    assert items.keys() == {wrong, probing}
    memory.review_dismiss(items[probing])
    assert memory.get(probing).unsupported == []
    memory.review_accept(items[wrong])
    assert memory.get(wrong).status == "outdated"
    memory.review_undo(items[probing])
    assert memory.get(probing).unsupported == [WITHHELD]


def test_without_the_model_the_wording_decides_and_status_says_so(place, monkeypatch):
    cache = place.folder / "cache"
    (cache / "models").mkdir(parents=True)
    for entry in [*Home.find().cache.glob("*postgres*"), *Home.find().cache.glob("models/[!M]*")]:
        (cache / entry.relative_to(Home.find().cache)).symlink_to(entry)
    monkeypatch.setenv("CM_CACHE", str(cache))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(place.folder / "hub"))
    memory = Memory("project")
    source = memory.add(SOURCE).id
    assert memory.index().warnings == []
    assert list(cache.glob("models/M*")) == []

    wrong = memory.insight(f"The export was killed after 74 minutes. {GUESS}", source).id
    (warning,) = memory.index().warnings
    assert warning.code is Code.CHORE_FAILED
    assert "NLI model is missing" in warning
    assert memory.get(wrong).unsupported == ["The export was killed after 74 minutes."]
    assert memory.status().warnings == [warning]
    memory.delete(wrong)
    assert memory.index().warnings == memory.status().warnings == []


@pytest.mark.parametrize(("type_name", "confidence"), [("hypothesis", "low"), ("pattern", "medium")])
def test_a_conjecture_is_derived_only_if_it_has_sources(memory, type_name, confidence):
    source = memory.add("The export was killed on Monday.", source_date="2026-03-02").id
    added = memory.add("All 3 exports die when Kafka is busy.", type=type_name, source_ids=source)
    note = memory.get(added.id)
    assert (note.derived, note.as_of, note.confidence) == (True, "2026-03-02", confidence)
    assert not [warning for warning in added.warnings if "Fidelity" in warning]
    with pytest.raises(BadInput, match="reground"):
        memory.update(note.id, content="Other")
    memory.update(source, content="The export was killed on Friday.")
    assert memory.get(note.id).needs_regrounding
    assert memory.get(memory.reground(note.id, "Exports die on Fridays.").id).type == type_name

    plain = memory.add("Repositories hide the database.", type=type_name).id
    memory.update(plain, content="Repositories hide the storage.")
    assert (memory.get(plain).derived, memory.get(plain).as_of) == (False, None)
