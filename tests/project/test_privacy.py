"""What is private stays private, whichever way it is reached."""

import shutil
from pathlib import Path

import pytest
from support import KEY, cm, folder_of, git, ids, run, write
from support.machines import sync_all

from cm_core import BadInput, Conflict, Memory, NotFound
from cm_core.formats.exports import WRITERS

SPAN = "Lunch was fine. <private>The ocelot test was positive.</private>"


@pytest.fixture
def agent(memory):
    return Memory("project", agent=True)


def type_private(note, line="private: true"):
    file = Path(note.path)
    write(file, file.read_text().replace("---\n", f"---\n{line}\n", 1))


def is_hidden(agent, note_id):
    try:
        agent.get(note_id)
    except NotFound:
        return note_id not in ids(agent.recent(all=True))
    return False


def all_that_is_shared(memory, agent, folder):
    """With no daemon: what an agent can ask for, and each export for sharing."""
    shown = [agent.recent(all=True), agent.stats(), agent.status(), agent.tree(), agent.cleanup()]
    shown.append(memory._briefing("session", is_new=True))
    for name, writer in WRITERS.items():
        if writer.for_sharing:
            shown.append(Path(memory.export(format=name, output=folder / f"shared.{name}").path).read_text())
    return repr(shown)


@pytest.mark.small_models
def test_typing_private_into_a_source_hides_what_rests_on_it_at_once(memory, agent, place):
    source = memory.add("The test was positive.")
    insight = memory.insight("The ocelot is ill.", [source.id])
    assert "ocelot" in all_that_is_shared(memory, agent, place.folder)
    type_private(source)
    assert is_hidden(agent, insight.id)
    assert memory.get(insight.id).private
    assert "ocelot" not in all_that_is_shared(memory, agent, place.folder)


def test_search_and_context_hide_it_before_the_index_has_heard(live):
    agent = Memory(agent=True)
    source = live.add("The test was positive.")
    insight = live.insight("The ocelot is ill.", [source.id])
    spans = live.add(SPAN)
    live.index()
    assert insight.id in ids(agent.search("ocelot"))
    assert spans.id in ids(live.search("ocelot test positive"))
    type_private(source)
    assert "ocelot" not in repr([agent.search("ocelot ill").hits, agent.context("ill lunch").text])
    assert ids(agent.search("lunch"))[0] == spans.id


@pytest.mark.parametrize("how", ["delete", "forget", "by hand"])
def test_a_source_that_is_gone_counts_as_it_last_was(memory, agent, place, how):
    source = memory.add("The test was positive.")
    insight = memory.insight("The ocelot is ill.", [source.id])
    type_private(source)
    if how == "by hand":
        memory.history()
        Path(source.path).unlink()
        shutil.rmtree(place.state / "catalogs")
    else:
        if how == "delete":
            memory.delete(source.id)
        else:
            memory.forget(source.id, yes=True)
    assert is_hidden(agent, insight.id)


def test_a_source_with_no_id_in_its_file_stays_private_under_another_name(memory, agent):
    file = write(folder_of(memory) / "Result.md", "The test was positive.\n")
    source = memory.recent()[0]
    insight = memory.insight("The ocelot is ill.", [source.id])
    file = file.rename(file.with_name("Renamed.md"))
    memory.history()
    write(file, "---\nprivate: true\n" + (file.read_text()[4:] if file.read_text()[:3] == "---" else "---\nText"))
    assert is_hidden(agent, insight.id)


def test_an_earlier_version_comes_back_private(memory, agent):
    note = memory.add("The ocelot is ill.")
    public = memory.history(note.id).changes[0].commit
    memory.update(note.id, private=True, content="Changed")
    assert "stays private" in memory.restore(note.id, to=public).warnings[0]
    assert is_hidden(agent, note.id)
    assert memory.get(note.id).content == "The ocelot is ill."
    memory.update(note.id, private=False)
    assert agent.get(note.id)


def test_a_version_from_before_the_tags_comes_back_private(memory, agent):
    note = memory.add("Lunch was fine. The ocelot test was positive.")
    untagged = memory.history(note.id).changes[0].commit
    memory.update(note.id, content=SPAN)
    memory.update(note.id, content="Lunch was fine.")
    with pytest.raises(Conflict, match="private by now"):
        agent.restore(note.id, to=untagged)
    memory.restore(note.id, to=untagged)
    assert is_hidden(agent, note.id)


def test_an_agent_gets_neither_the_past_of_a_private_note_nor_any_earlier_text(memory, agent):
    hidden = memory.add("Secret", private=True)
    renamed = memory.add("Text", title="The ocelot")
    memory.update(renamed.id, title="Harmless")
    assert [change.summary for change in agent.history(renamed.id).changes] == ["Update", "Add"]
    with pytest.raises(BadInput):
        agent.history(renamed.id, diff=True)
    for _ in range(2):
        for request in (agent.history, agent.restore):
            with pytest.raises(NotFound):
                request(hidden.id)
        Path(hidden.path).unlink(missing_ok=True)


def test_a_conflict_note_follows_its_original(machines):
    a, b = machines
    note = a.memory.add("Text")
    sync_all(a, b)
    a.memory.update(note.id, content="The ocelot, from here")
    b.memory.update(note.id, content="The ocelot, from there")
    sync_all(a, b)
    assert len(a.agent.recent()) == 2
    a.memory.update(note.id, private=True)
    sync_all(a, b)
    assert a.agent.recent().hits == []
    assert b.agent.recent().hits == []
    b.memory.delete(note.id)
    assert b.agent.recent().hits == []


def test_an_insight_from_one_machine_follows_its_source_from_the_other(machines):
    a, b = machines
    source = a.memory.add("The test was positive.")
    sync_all(a, b)
    insight = b.memory.insight("The ocelot is ill.", [source.id])
    a.memory.update(source.id, private=True)
    a.memory.forget(source.id, yes=True)
    sync_all(a, b, yes=True)
    assert is_hidden(a.agent, insight.id)
    assert is_hidden(b.agent, insight.id)


@pytest.mark.parametrize("first", [0, 1])
def test_a_note_that_was_made_private_and_deleted_here_and_edited_there_stays_private(machines, first):
    a, b = machines
    note = a.memory.add("The ocelot is ill.")
    sync_all(a, b)
    a.memory.update(note.id, private=True)
    a.memory.delete(note.id)
    b.memory.update(note.id, append="More")
    sync_all(machines[first], machines[1 - first])
    assert a.memory.get(note.id)
    assert is_hidden(a.agent, note.id)
    assert is_hidden(b.agent, note.id)


def test_a_successor_and_a_merge_are_private(memory, agent):
    old = memory.add("The ocelot is ill.", private=True)
    public = memory.add("Other")
    new = memory.add("The ocelot is well.", supersedes=old.id)
    assert is_hidden(agent, new.id)
    memory.merge(public.id, new.id)
    assert is_hidden(agent, public.id)


@pytest.mark.parametrize(
    "header",
    [
        "---\nprivate:\u00a0true\n---\n",
        "---\ntitle: a: b: [\nprivate: true\n---\n",
        "---\nprivate:true\n---\n",
        "---\nPrivate: yes\n---\n",
        "\n---\nprivate: true\n---\n",
        "---\r\ntags: [a\r\nprivate: 'true'\r\n---\r\n",
        "---\nprivate: true\n",
    ],
)
def test_a_slip_in_the_header_does_not_publish_the_note(memory, agent, header):
    write(folder_of(memory) / "Slip.md", header + "The ocelot is ill.\n")
    (note,) = memory.recent()
    assert is_hidden(agent, note.id)


@pytest.mark.small_models
@pytest.mark.parametrize("text", [SPAN, "<private>The ocelot test was positive.</private> Lunch was fine."])
@pytest.mark.parametrize("command", ["add", "thought"])
def test_a_span_reaches_no_agent_title_file_name_or_commit_message(memory, agent, place, command, text):
    note = memory.get(cm(command, "-", "-w", "project", stdin=text)["id"])
    assert "ocelot" in note.content
    names = [note.title, note.path, git(folder_of(memory), "log", "--format=%B", "--name-only")]
    assert "ocelot" not in repr([names, all_that_is_shared(memory, agent, place.folder)]).lower()


def test_an_agent_may_append_to_a_note_with_a_span_and_not_replace_its_text(memory, agent):
    note = memory.add(SPAN)
    assert agent.get(note.id).content.strip() == "Lunch was fine."
    agent.update(note.id, append="Dinner too.")
    with pytest.raises(Conflict, match="cannot replace"):
        agent.update(note.id, content="Lunch was fine. Dinner too.")
    assert "ocelot" in memory.get(note.id).content
    assert "Dinner" in agent.get(note.id).content


@pytest.mark.small_models
def test_a_span_that_is_typed_later_takes_the_title_and_the_name_along(memory, agent, place):
    note = memory.add("The ocelot test was positive. Lunch was fine.")
    memory.update(note.id, content="<private>The ocelot test was positive.</private> Lunch was fine.")
    assert "ocelot" not in repr([agent.get(note.id), all_that_is_shared(memory, agent, place.folder)])


def test_the_skills_commands_see_what_mcp_sees(memory):
    note = memory.add("The ocelot is ill.", private=True)
    assert "ocelot" in run("recent", "-w", "project").stdout
    assert "ocelot" not in run("recent", "--agent", "-w", "project").stdout
    assert cm("get", note.id, "--agent", "-w", "project", status=1)["error"]["code"] == "not_found"


def test_an_insight_that_repeats_what_its_source_has_since_tagged_is_hidden(memory, agent):
    source = memory.add("Lunch was fine. The ocelot test was positive.", title="Monday")
    telling, harmless = (
        memory.insight(text, [source.id]) for text in ("The ocelot tested positive.", "Lunch is fine.")
    )
    memory.update(source.id, content=SPAN)
    assert is_hidden(agent, telling.id)
    assert not is_hidden(agent, harmless.id)


def test_a_tag_or_a_propertys_name_cannot_be_a_span(memory):
    for given in ({"tags": "<private>ocelot</private>"}, {"properties": {"<private>ocelot</private>": 1}}):
        with pytest.raises(BadInput, match="cannot be <private>"):
            memory.add("Text", **given)


def test_an_agent_does_not_renew_a_private_document(memory, agent, place):
    (note,) = memory.ingest(write(place.folder / "letter.txt", "The first letter"), private=True).nodes
    again = agent.ingest(write(place.folder / "letter.txt", "The second letter"))
    assert again.nodes == []
    assert memory.get(note.id).content == "The first letter"


def test_a_sync_and_a_backup_name_no_private_file_to_an_agent(machines):
    a, b = machines
    a.write("Ocelot.md", "---\nprivate: true\n---\nText\n")
    sync_all(a, b)
    a.remove("Ocelot.md")
    a.sync()
    b.append("Ocelot.md", "More\n")
    b.write("Ocelot key.md", f"---\nprivate: true\n---\n{KEY}\n")
    assert "Ocelot" in repr(b.memory.backup())
    assert "Ocelot" not in repr([b.agent.sync(), b.agent.backup()])


def test_a_source_that_goes_on_under_another_id_still_hides_its_insight(machines):
    a, b = machines
    a.write("Result.md", "The test was positive, and the doctor has said so twice.\n")
    sync_all(a, b)
    b.move("Result.md", "There.md")
    source = b.id_of("There.md")
    insight = b.memory.insight("The ocelot is ill.", [source])
    b.memory.delete(source)
    a.move("Result.md", "Here.md")
    a.memory.update(a.id_of("Here.md"), private=True)
    sync_all(a, b)
    assert is_hidden(a.agent, insight.id)
    assert is_hidden(b.agent, insight.id)


@pytest.mark.parametrize("first", [0, 1])
def test_a_file_that_becomes_two_notes_is_private_in_both(machines, first):
    a, b = machines
    a.write("Untitled.md", "The ocelot is ill.\n")
    sync_all(a, b)
    a.write("Untitled.md", "---\nprivate: true\n---\nSomething else.\n")
    b.move("Untitled.md", "Named.md")
    b.append("Named.md", "More\n")
    sync_all(machines[first], machines[1 - first])
    assert len(a.memory.recent()) == 2
    assert a.agent.recent().hits == []
    assert b.agent.recent().hits == []
