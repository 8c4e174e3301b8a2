"""What a search finds, and in which order."""

import unicodedata

import pytest
from support import cm, folder_of, ids, titles, write

from cm_core import BadInput, Memory

OTHERS = ("Releases are tagged on Fridays.", "Die Katze schläft auf dem Sofa.", "Invoices go out by e-mail.")


@pytest.fixture
def notes(live):
    """Writes these notes among some others. Each one's id is its name."""

    def save(**texts):
        folder = folder_of(live)
        for name, text in (texts | {f"other{n}": text for n, text in enumerate(OTHERS)}).items():
            write(
                folder / f"{name}.md", text if text.startswith("---") else f"---\nid: {name}\ntitle: Note\n---\n{text}"
            )
        live.index()
        return live

    return save


def by_keyword(memory, query):
    return [hit.id for hit in memory.search(query) if "keyword" in hit.channels]


def test_a_german_question_finds_an_english_note(notes):
    hit = notes(db="We chose Postgres over MySQL for the order service.").search("Welche Datenbank nutzen wir?")[0]
    assert hit.id == "db"
    assert hit.channels == ["vector"]


def test_a_search_sees_the_write_before_it(live):
    for number in range(5):
        added = live.add(f"Ticket zebra{number} is closed")
        assert live.search(f"zebra{number}")[0].id == added.id
        live.delete(added.id)
        assert added.id not in ids(live.search(f"zebra{number}"))


def test_identifiers_are_found_in_any_spelling_and_the_exact_one_first(notes):
    spellings = {"snake": "retry_after_ms", "camel": "retryAfterMs", "words": "retry after ms"}
    memory = notes(**{name: f"The client reads {text} from the reply." for name, text in spellings.items()})
    for name, text in spellings.items():
        assert by_keyword(memory, text)[0] == name
        assert "snake" in by_keyword(memory, text)


def test_punctuation_that_matters(notes):
    terms = {"fsharp": "F#", "f": "F", "a": "3.12", "b": "12.3", "cpp": "C++", "c": "C"}
    memory = notes(**{name: f"The service is built with {term} since March." for name, term in terms.items()})
    assert {name: memory.search(term)[0].id for name, term in terms.items()} == {name: name for name in terms}


def test_a_word_in_a_property_is_found(notes):
    memory = notes(film="---\nid: film\ndirector: '[[Ridley Scott]]'\naliases: [Replikanten]\n---\nA film.")
    assert by_keyword(memory, "Ridley") == ["film"]
    assert by_keyword(memory, "Replikanten") == ["film"]


def test_a_query_is_plain_text(notes):
    memory = notes(a="To be or not to be: git push --force-with-lease")
    for query in ('"lease', "-lease", "lease:*", "lease & 50% | [x] (y", "to be or not to be", "'; DROP TABLE lease"):
        assert by_keyword(memory, query)[0] == "a"
    assert memory.search("\0*").warnings == []
    assert cm("search", "--force-with-lease")["hits"][0]["id"] == "a"


def test_one_unknown_word_does_not_hide_a_note(notes):
    memory = notes(a="The staging database is reset every night.")
    assert memory.search("When exactly is the quuxified staging database being reset?")[0].id == "a"


def test_german_forms_and_other_scripts_are_found_by_keyword(notes):
    memory = notes(
        haus="Das Haus", strasse="Die Straße", stadt="In München", tokio="東京の会議は火曜日です", cafe="Un café"
    )
    asked = {"Häuser": "haus", "Strasse": "strasse", "Muenchen": "stadt", "会議": "tokio"}
    asked[unicodedata.normalize("NFD", "café")] = "cafe"
    assert {query: by_keyword(memory, query) for query in asked} == {query: [name] for query, name in asked.items()}


def test_the_snippet_shows_a_match_at_the_end_of_a_long_note(notes):
    filler = "\n\n".join(f"Paragraph {number} is about the weather and little else." for number in range(300))
    hits = notes(long=f"{filler}\n\nThe spare key is under the flamingo.").search("flamingo")
    assert ids(hits).count("long") == 1
    assert "under the flamingo" in hits[0].snippet
    assert len(hits[0].snippet) < 500


def test_title_and_tags_weigh_more_relevance_a_little_and_age_nothing(live):
    body = live.add("Lunch is at noon, and someone mentioned Kafka there.", title="Office")
    title = live.add("Lunch is at noon, and someone mentioned queues there.", title="Kafka")
    tag = live.add("Lunch is at noon, and someone mentioned it there.", title="Office", tags="kafka")
    assert ids(live.search("kafka"))[-1] == body.id
    assert {title.id, tag.id} < set(ids(live.search("kafka")))
    before = live.search("kafka")[-1].score
    live.update(body.id, source_date="1999")
    assert live.search("kafka")[-1].score == before
    live.update(body.id, relevance="critical")
    after = next(hit.score for hit in live.search("kafka") if hit.id == body.id)
    assert after > before
    assert after - before < 0.05


def test_filters(live):
    old = live.add("Cache keys expire", type="bug", tags="role/ops,cache", source_date="2.3.2020")
    new = live.add("Cache values expire", type="lesson", tags="cache")
    for options in ({"type": "bug"}, {"tag": "role"}, {"tag": ["cache", "Role:Ops"]}, {"until": "March 2020"}):
        assert ids(live.search("cache", **options)) == [old.id]
    assert ids(live.search("cache", since="2021")) == [new.id]
    assert ids(live.search("cache", type="idea")) == []


def test_an_agent_never_gets_a_private_note(live):
    added = live.add("My salary is confidential", private=True)
    agent = Memory(agent=True)
    assert ids(live.search("salary")) == [added.id]
    assert ids(agent.search("salary")) == []
    assert ids(agent.recent()) == []
    assert agent.add("My salary is confidential too").similar == []


@pytest.mark.small_models
def test_global_is_searched_too_and_other_projects_are_not(memory):
    shared = Memory("global").add("I prefer tabs for indentation", title="Mine")
    Memory("other").add("They use tabs for indentation", title="Theirs")
    memory.add("Indentation is checked in CI", title="Ours")
    assert sorted(titles(memory.search("indentation"))) == ["Mine", "Ours"]
    assert memory.get(shared.id).workspace == "global"


def test_a_search_creates_nothing(memory, place):
    assert memory.search("anything").warnings == ["The workspace project has no notes yet."]
    assert not place.home.exists()
    assert not place.state.exists()


@pytest.mark.parametrize(
    ("message", "options"),
    [("empty", {"query": " "}), ("20,000", {"query": "x" * 20_001}), ("limit", {"query": "x", "limit": 0})],
)
def test_bad_queries_are_refused_by_name(memory, message, options):
    with pytest.raises(BadInput, match=message):
        memory.search(**options)


def test_a_note_is_found_by_its_id_and_by_its_file_name(live):
    added = live.add("Releases go out on Tuesdays.")
    write(folder_of(live) / "Ada Lovelace.md", "# Letters\nShe wrote many.")
    live.index()
    assert live.search(added.id)[0].id == added.id
    best = live.search("Lovelace")[0]
    assert by_keyword(live, "Lovelace") == [best.id]


def test_compounds_are_found_by_their_parts_and_a_typo_is_forgiven(notes):
    memory = notes(
        whole="Die Datenbankverbindung bricht ab.", parts="Die Nummer der Rechnung fehlt.", rare="We run Kubernetes."
    )
    asked = {"Verbindung": "whole", "Datenbanken": "whole", "Rechnungsnummer": "parts", "kuberentes": "rare"}
    assert {query: by_keyword(memory, query) for query in asked} == {query: [name] for query, name in asked.items()}


def test_rewordings_are_merged_and_a_score_is_explained(notes):
    memory = notes(a="The zeppelin is in hangar two.", b="Das Luftschiff wird morgen gewartet.")
    assert set(ids(memory.search("zeppelin", also=["Luftschiff"], limit=2))) == {"a", "b"}
    (hit,) = cm("search", "zeppelin hangar", "--also", "where is the zeppelin", "--deep", "--explain", "--limit", 1)[
        "hits"
    ]
    assert {"vector", "keyword", "rewordings", "reranker"} <= hit["explanation"].keys()
    assert hit["id"] == "a"
    assert sum(hit["explanation"].values()) == pytest.approx(hit["score"], abs=0.001)


def test_channel_weights_and_rank_fusion_are_settings(notes):
    memory = notes(db="We chose Postgres as our database.")
    file = folder_of(memory) / "memory.toml"
    settings = file.read_text()
    write(file, settings + "[ranking]\nvector = 0\n")
    assert ids(memory.search("Welche Datenbank?")) == []
    write(file, settings + '[ranking]\nfusion = "rrf"\n')
    assert memory.search("Postgres", explain=True)[0].explanation == {"vector": 0.7, "keyword": 0.3}
    write(file, settings + '[ranking]\nfusion = "best"\n')
    with pytest.raises(BadInput, match="rrf"):
        memory.search("Postgres")
