"""Relations, links, parents and paths between notes."""

import json
import random
from itertools import pairwise

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KEY, cm, contents, eventually, folder_of, git, holders_of, ids, titles, write

from cm_core import BadInput, Memory, NotFound, StoreError
from cm_core.model import graph, relations
from cm_core.text.markdown import links


@pytest.fixture
def abc(memory):
    return [memory.add(f"Note {name}").id for name in "ABC"]


def seen(memory, note_id, **options):
    return [(other.relation, other.id) for other in memory.neighbors(note_id, **options).neighbors]


def test_a_relation_is_stored_once_and_seen_from_both_ends(memory, abc):
    a, b, _ = abc
    assert cm("relate", a, "Depends-On", b, "--weight", 0.5, "--property", "since=2024", "-w", "project")["from"] == a
    assert not memory.relate(b, "required_by", a, note="for the cache", properties={"port": 1}).created
    (entry,) = json.loads((folder_of(memory) / f"relations/{a}.json").read_text())
    assert entry["weight"] == 0.5
    assert entry["note"] == "for the cache"
    assert entry["properties"] == {"since": "2024", "port": 1}
    assert seen(memory, a) == [("depends_on", b)]
    assert seen(memory, b) == [("required_by", a)]
    memory.unrelate(b, "required_by", a)
    assert seen(memory, a) == []
    assert list((folder_of(memory) / "relations").iterdir()) == []


def test_each_of_the_24_relations_is_its_inverses_inverse():
    assert len(relations.KNOWN) == 24
    assert all(relations.inverse(relations.inverse(name)) == name for name in [*relations.KNOWN, "USES"])


def test_a_relation_of_ones_own_is_allowed_and_a_near_miss_gets_a_hint(memory, abc):
    a, b, c = abc
    assert memory.relate(a, "USES", b).warnings == []
    assert '"depends_on"' in memory.relate(a, "depend_on", c).warnings[0]
    assert seen(memory, b, relation="uses") == [("inverse:USES", a)]
    assert seen(memory, b, direction="in") == [("inverse:USES", a)]
    assert seen(memory, b, relation="USES", direction="out") == []


def test_depth_direction_and_paths_in_a_cycle(memory, abc):
    a, b, c = abc
    d = memory.add("Note D").id
    for source, target in ((a, b), (b, c), (c, a), (c, d)):
        memory.relate(source, "depends_on", target)
    forwards = memory.neighbors(a, relation="depends_on", depth=6).neighbors
    assert [(other.id, other.depth) for other in forwards] == [(b, 1), (c, 2), (d, 3)]
    assert seen(memory, a, relation="depends_on", direction="in") == [("required_by", c)]
    route = memory.path(d, a)
    assert route.path == [d, c, a]
    assert [step.relation for step in route.steps] == ["required_by", "depends_on"]
    assert memory.path(d, a, depth=1).path == []
    assert memory.path(a, memory.add("Alone").id).path == []


def test_bad_requests_change_nothing(memory, abc):
    a, b, _ = abc
    shared = Memory("global").add("Elsewhere").id
    before = contents(folder_of(memory) / ".git")
    for error, message, request in (
        (NotFound, "dec-aaaaaa", lambda: memory.relate(a, "fixes", "dec-aaaaaa")),
        (NotFound, "dec-aaaaaa", lambda: memory.neighbors("dec-aaaaaa")),
        (NotFound, "no fixes", lambda: memory.unrelate(a, "fixes", b)),
        (BadInput, "from 1 to 6", lambda: memory.neighbors(a, depth=7)),
        (BadInput, "twice", lambda: memory.relate(a, "fixes", a)),
        (BadInput, "one workspace", lambda: memory.relate(a, "fixes", shared)),
        (BadInput, "weight", lambda: memory.relate(a, "fixes", b, weight=float("nan"))),
    ):
        with pytest.raises(error, match=message):
            request()
    assert contents(folder_of(memory) / ".git") == before


def test_a_broken_relation_file_is_reported_and_not_overwritten(memory, abc):
    file = write(folder_of(memory) / f"relations/{abc[0]}.json", '[{"relation": "fixes",')
    assert [problem.path for problem in memory.status().problems] == [str(file)]
    with pytest.raises(StoreError, match="not valid JSON"):
        memory.relate(abc[0], "fixes", abc[1])


def test_secrets_in_relations_and_entities_are_masked(memory, abc, place):
    memory.relate(abc[0], "USES", abc[1], note=KEY, properties={"nested": {"key": KEY}})
    memory.entity("Billing", properties={"key": KEY}, content=KEY)
    assert holders_of(KEY, place.folder) == []


def test_an_entity_exists_once_for_its_label_and_name(memory):
    first = memory.entity("Ada Lovelace", label="Person", properties={"born": 1815, "type": "author"})
    again = memory.entity("ada  lovelace", label="person", properties={"field": "maths"}, content="Wrote notes.")
    assert again.id == first.id
    assert again.created is False
    assert memory.entity("Ada Lovelace", label="Ship").created
    note = memory.get(first.id)
    assert note.properties == {"label": "Person", "born": "1815", "entity_type": "author", "field": "maths"}
    assert note.type == "entity"
    assert note.content == "Wrote notes."


def test_wikilinks_resolve_as_in_obsidian(memory):
    folder = folder_of(memory)
    for name in (
        "Plan",
        "work/Plan",
        "work/Budget",
        "home/Budget",
        "home/deep/Café",
        "Code",
        "In Table",
        "Spaced name",
    ):
        write(folder / f"{name}.md", "")
    write(folder / "AI.md", "---\naliases: [Machine minds]\n---\n")
    text = "[[plan#Goals|the plan]] [[Budget]] ![[deep/Cafe\u0301^block]] [[Machine minds]] `[[Code]]` [[Nowhere]]"
    more = "[a](../Spaced%20name.md) | [[In Table\\|x]] |"
    write(folder / "work/Start.md", f'---\nid: start\nsee: "[[home/Budget]]"\n---\n{text} {more}')

    def targets():
        return {
            memory.get(other.id).path.removeprefix(f"{folder}/")[:-3] for other in memory.neighbors("start").neighbors
        }

    expected = {"Plan", "work/Budget", "home/deep/Café", "AI", "home/Budget", "Spaced name", "In Table"}
    assert targets() == expected
    assert seen(memory, "AI") == [("linked_from", "start")]
    write(folder / "Nowhere.md", "")
    (folder / "Plan.md").unlink()
    assert targets() == expected - {"Plan"} | {"Nowhere", "work/Plan"}


def test_relating_a_file_with_no_id_survives_its_rename(memory, abc):
    file = write(folder_of(memory) / "Loose.md", "Text")
    loose = memory.recent()[0].id
    memory.relate(abc[0], "documents", loose)
    file.rename(file.with_name("Renamed.md"))
    assert seen(memory, abc[0]) == [("documents", loose)]


def test_an_agent_sees_no_private_neighbour_and_no_path_through_one(memory, abc):
    hidden = memory.add("Hidden", private=True).id
    memory.relate(abc[0], "fixes", hidden)
    memory.relate(hidden, "fixes", abc[1])
    agent = Memory("project", agent=True)
    assert seen(agent, abc[0], depth=3) == []
    assert agent.path(abc[0], abc[1]).path == []
    assert agent.get(abc[0]).relations == []


def test_deleting_a_parent_moves_its_children_up_and_restore_undoes_all(memory):
    top = memory.add("Top").id
    middle = memory.add("Middle", parent=top).id
    child = memory.add("Child", parent=middle).id
    memory.relate(top, "documents", middle, note="why")
    memory.relate(middle, "USES", child)
    tree_before = memory.tree()
    neighbors_before = memory.neighbors(middle)
    memory.delete(middle)
    assert [(branch.title, branch.depth) for branch in memory.tree().tree] == [("Top", 0), ("Child", 1)]
    assert git(folder_of(memory), "ls-tree", "HEAD", "relations/") == ""
    memory.restore(middle)
    assert memory.tree() == tree_before
    assert memory.neighbors(middle) == neighbors_before


def test_a_typed_cycle_of_parents_still_shows_every_note(memory):
    for name, parent in ("ab", "ba"):
        write(folder_of(memory) / f"{name}.md", f"---\nid: {name}\nparent: {parent}\n---\n")
    assert ids(memory.tree().tree) == ["a", "b"]


def test_a_hub_has_all_its_neighbours(memory):
    folder = folder_of(memory)
    spokes = [f"n{number}" for number in range(1500)]
    for name in ["hub", *spokes]:
        write(folder / f"{name}.md", f"---\nid: {name}\n---\n")
    write(folder / "relations/hub.json", json.dumps([{"relation": "contains", "to": name} for name in spokes]))
    assert memory.neighbors("n1", depth=6, limit=5).total == 1500
    assert memory.path("n1", "n1400").path == ["n1", "hub", "n1400"]


def test_search_brings_the_neighbours_of_strong_hits_and_of_named_entities(live):
    for text in ("Lunch is at noon.", "Releases are tagged weekly.", "The logo is green."):
        live.add(text)
    bug = live.add("Checkout times out under load.")
    cure = live.add("Raise pool_size to forty.")
    owner = live.entity("Mara Quist", label="Person")
    duty = live.add("Rotate the certificates each spring.")
    live.relate(bug.id, "fixed_by", cure.id)
    live.relate(owner.id, "OWNS", duty.id)
    results = live.search("checkout times out", with_relations=True)
    assert ids(results)[:2] == [bug.id, cure.id]
    assert "graph" in results[1].channels
    assert [(other.relation, other.id) for other in results[0].relations] == [("fixed_by", cure.id)]
    assert duty.id in ids(live.search("What is Mara Quist responsible for?"))[:2]
    assert cure.id not in ids(live.search("checkout times out", type="bug"))


def test_neighbours_and_topics_come_by_themselves(live):
    food = [live.add(f"Bake the {what} in a hot oven until it is golden.").id for what in ("bread", "cake", "pie")]
    data = [
        live.add(f"The database {what} is slow because an index is missing.").id for what in ("query", "join", "view")
    ]
    eventually(lambda: set(ids(live.get(food[0]).similar)) == set(food[1:]))
    assert {frozenset(ids(topic.notes)) for topic in live.topics().topics} == {frozenset(food), frozenset(data)}
    assert live.get(data[0]).topic.id in data
    later = live.add("Bake the rolls in a hot oven until they are golden.")
    live.index()
    assert later.title in titles(live.get(food[0]).similar)


@given(st.integers(0, 10_000))
def test_paths_are_as_short_as_networkx_finds_them(seed):
    reference = networkx.relabel_nodes(networkx.gnm_random_graph(25, random.Random(seed).randint(15, 40), seed), str)
    path = graph.shortest_path(lambda n: (graph.Edge(o, "", True, 1, "", "") for o in reference[n]), "0", "1", 6)
    distance = networkx.single_source_shortest_path_length(reference, "0", 6).get("1", -1)
    assert len(path) == distance + 1
    assert all(reference.has_edge(*step) for step in pairwise(path))


@given(
    st.lists(st.one_of(st.text(), st.sampled_from(["[[", "]]", "|", "#", "](", ".md)", "`", "/", ".."]))).map("".join)
)
def test_any_text_gives_links_that_can_be_resolved(text):
    for target in links.find(text, {"see": [text]}):
        assert target
        assert links.pick(target, "a/b.md", ["a/b.md"]) in (None, "a/b.md")
