"""`search --file`: the notes and the conversations about a path."""

import pytest
from support import cm, ids, run
from support.code_project import Project
from support.transcripts import Transcript

from cm_core import BadInput, Memory
from cm_core.model.notice_codes import Code


@pytest.fixture
def project(place):
    return Project(place.folder / "shop", "src/cart.py", "src/tax.py", "src/utils.py", "tests/utils.py", "src2/a.py")


def test_a_path_can_be_given_in_any_form(project):
    memory = Memory(folder=project.folder)
    texts = ["Totals: src/cart.py:12.", "`cart.py` rounds.", f"See {project.folder}/src/cart.py"]
    about_cart = {memory.add(text).id for text in texts}
    about_tax = memory.add("Rates are in src/tax.py").id
    memory.add("It is in utils.py, or in src2/a.py, or at https://example.com/src/cart.py")

    below = Memory(folder=project.folder / "src")
    for path in ("src/cart.py", "cart.py", "./cart.py", "../src/cart.py", "cart.py:3", project.folder / "src/cart.py"):
        assert set(ids(below.search(file=path))) == about_cart, path
    assert set(ids(memory.search(file="cart.py"))) == about_cart
    assert set(ids(memory.search(file="src/"))) == {*about_cart, about_tax}
    assert ids(memory.search(file="src/utils.py")) == []
    assert ids(memory.search("anything", file="src/none.py")) == []
    assert [hit["id"] for hit in cm("search", "--file", "src/tax.py", cwd=project.folder)["hits"]] == [about_tax]


@pytest.mark.small_models
def test_a_query_is_narrowed_too_when_the_files_are_searched(project, monkeypatch):
    monkeypatch.setenv("CM_DATABASE_URL", f"postgresql:///none?host={project.folder}")
    memory = Memory(folder=project.folder)
    note = memory.add("Totals are rounded in src/cart.py")
    memory.add("Rates are rounded in src/tax.py")
    project.remove("src/cart.py")
    hits = memory.search("rounded", file="src/cart.py")
    assert [(hit.id, hit.missing_paths) for hit in hits] == [(note.id, ["src/cart.py"])]
    assert Code.SEARCHED_FILES in [warning.code for warning in hits.warnings]


def test_listing_starts_no_daemon(memory):
    note = memory.add("Totals are in src/cart.py")
    memory.stop_daemon()
    assert ids(memory.search(file="src/cart.py")) == [note.id]
    assert not memory.status().daemon.pid


def test_a_search_needs_a_query_or_a_path(memory):
    assert run("search").returncode == 2
    for path in (None, " ", "a" * 5000):
        with pytest.raises(BadInput):
            memory.search(file=path)


def test_without_a_repository_a_path_is_what_the_note_spells(memory, place):
    note = memory.add("Totals are in src/cart.py")
    for path in ("src/cart.py", "src", place.folder / "src/cart.py"):
        assert ids(memory.search(file=path)) == [note.id]


def test_a_file_is_found_under_its_old_and_its_new_name_and_after_it_has_left(project):
    memory = Memory(folder=project.folder)
    old = memory.add("Totals are in src/cart.py").id
    project.move("src/cart.py", "src/basket.py")
    project.commit()
    project.move("src/basket.py", "shop/order.py")
    new = memory.add("Discounts are in shop/order.py").id
    for path in ("shop/order.py", "src/cart.py", "src/basket.py", "shop"):
        assert set(ids(memory.search(file=path))) == {old, new}, path
    project.commit()
    project.remove("shop")
    assert memory.search(file="src/cart.py")[0].missing_paths == ["src/cart.py"]


def test_filters_and_privacy_apply(project):
    memory = Memory(folder=project.folder)
    agent = Memory(folder=project.folder, agent=True)
    bug = memory.add("src/cart.py loses cents", type="bug").id
    private = memory.add("Ada wrote src/cart.py badly", private=True).id
    memory.add("Rounding. <private>It is in src/cart.py</private>")
    outdated = memory.add("src/cart.py uses floats").id
    memory.update(outdated, status="outdated")
    assert set(ids(memory.search(file="src/cart.py"))) == {bug, private}
    assert ids(memory.search(file="src/cart.py", type="bug")) == [bug]
    assert ids(memory.search(file="src/cart.py", kind="message")) == []
    assert set(ids(agent.search(file="src/cart.py", all=True))) == {bug, outdated}


def test_a_query_ranks_among_what_is_about_the_file_and_a_rival_comes_along(live, project):
    memory = Memory(folder=project.folder)
    rounding = memory.add("Totals are rounded half to even in src/cart.py.").id
    timeout = memory.add("The request timeout of the gateway is 30 seconds.", source="src/cart.py", source_date="2024")
    memory.add("Tax is rounded half up in src/tax.py.")
    assert ids(memory.search("how do we round?", file="src/cart.py"))[0] == rounding
    assert set(ids(memory.search("how do we round?", file="src/cart.py"))) <= {rounding, timeout.id}

    later = memory.add("The request timeout of the gateway is 60 seconds.")
    memory.index()
    hits = memory.search(file="src/cart.py")
    assert ids(hits) == [later.id, timeout.id, rounding]
    assert hits[1].rivals == [later.id]


def test_conversations_follow_the_notes_and_name_their_branch(live, place, project):
    memory = Memory(folder=project.folder)
    project.switch("-b", "cents")
    changing = Transcript(place.folder, project.folder, branch="cents", start="2026-03-01T10:00")
    changing.user("The cart loses cents").edit("src/cart.py").assistant("The total was a float, and is now a Decimal.")
    reading = Transcript(place.folder, project.folder, start="2026-04-01T10:00")
    reading.user("How is tax added?").read("src/cart.py").assistant("The tax is added to each line of the cart.")
    other = Transcript(place.folder, project.folder, start="2026-05-01T10:00")
    other.user("The tax loses cents").edit("src/tax.py").assistant("The rate was a float, and is now a Decimal.")
    for transcript in (changing, reading, other):
        memory.import_(transcript.file)
    notes = [memory.add(f"Fact {number} about src/cart.py", type="api").id for number in range(4)]
    project.move("src/cart.py", "src/basket.py")

    hits = memory.search(file="src/basket.py", limit=4)
    assert set(ids(hits[:2])) < set(notes)
    assert [(hit.conversation, hit.unmerged_branch) for hit in hits[2:]] == [(changing.id, "cents"), (reading.id, None)]
    assert [hit.conversation for hit in memory.search(file="src", kind="message", since="2026-05")] == [other.id]
    ranked = memory.search("which float lost cents?", file="src/basket.py", kind="message")
    assert (ranked[0].conversation, ranked[0].unmerged_branch) == (changing.id, "cents")
    assert other.id not in [hit.conversation for hit in ranked]
