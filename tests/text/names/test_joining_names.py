import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core.ops.entities import finding
from cm_core.text.names import directory, passages, spellings, tagging, things
from cm_core.text.names.directory import Directory, Reading
from cm_core.text.names.name import MAN, ORGANISATION, PERSON, PLACE, SYSTEM, WOMAN, Name


def person(text, **fields):
    return spellings.parse(text, PERSON)._replace(**fields)


def groups(*names):
    return sorted(sorted(name.text for name in thing.uses) for thing in things.join(names, {}).all)


@pytest.mark.parametrize(
    "names",
    [
        [person("Anna Berger"), person("Frau Berger"), person("Anna"), person("A. Berger")],
        [person("Anna Berger"), person("Annas", may_own=True), person("Anna Bergers", may_own=True)],
        [person("Müller"), person("Mueller"), person("Herr Müller")],
        [Name("Postgres", SYSTEM), Name("PostgreSQL", SYSTEM), Name("postgres", SYSTEM)],
        [Name("Kubernetes", SYSTEM), Name("k8s", SYSTEM)],
        [Name("Harlow Freight Ltd", ORGANISATION), Name("Harlow Freight", ORGANISATION), person("Harlow")],
        [Name("München", PLACE), Name("Munich", PLACE), Name("Münchens", PLACE)],
    ],
)
def test_the_spellings_of_one_thing_are_joined(names):
    assert groups(*names) == [sorted(name.text for name in names)]


@pytest.mark.parametrize(
    "names",
    [
        [person("Anna Berger"), person("Anna Schmidt")],
        [person("Frau Berger"), person("Herr Berger")],
        [person("Tom Berger", gender=MAN), person("Frau Berger")],
        [person("Andrea"), person("Andreas")],
        [Name("Java", SYSTEM), Name("JavaScript", SYSTEM)],
        [Name("MariaDB", SYSTEM), person("Maria")],
        [Name("Manchester United", ORGANISATION), Name("Manchester", PLACE)],
    ],
)
def test_namesakes_stay_two(names):
    assert len(groups(*names)) == 2


def test_a_first_name_that_two_people_have_joins_neither():
    assert groups(person("Anna Berger"), person("Anna Schmidt"), person("Anna")) == [["Anna Berger"], ["Anna Schmidt"]]


def test_one_slip_of_the_tagger_does_not_rename_a_common_name():
    assert groups(person("Woohoo Melanie"), *[person("Melanie")] * 10) == [["Melanie"], ["Woohoo Melanie"]]


ENTITIES = {
    "berger": [person("Anna Berger", gender=WOMAN), person("Anna")],
    "koch": [person("Uwe Koch"), person("Koch")],
    "notion": [Name("Notion", SYSTEM)],
    "billing": [Name("Billing API", "")],
}


@pytest.mark.parametrize(
    ("text", "found", "expected"),
    [
        ("Anna anrufen", [person("Anna")], {"berger"}),
        ("Frau Berger anrufen", [person("Frau Berger")], {"berger"}),
        ("Herr Berger hat angerufen", [person("Herr Berger")], set()),
        ("Anna Schmidt kommt. Anna mag Tee.", [person("Anna Schmidt"), person("Anna")], set()),
        ("Der Koch hat gekündigt", [], set()),
        ("Notion is down", [], {"notion"}),
        ("I have no notion of it", [], set()),
        ("The billing-api is slow", [], {"billing"}),
        ("Fix billing, API comes later", [], set()),
        ("See https://example.org/Notion/page", [], set()),
    ],
)
def test_a_note_mentions_only_whom_it_means(text, found, expected):
    joined = things.join(found, ENTITIES)
    entities = Directory(joined, [thing for thing in joined.all if thing.entity])
    reading = Reading(directory.words_of(passages.of(text)), found)
    assert {thing.entity for thing in entities.mentioned(reading)} == expected


PIECES = ["Frau", "Dr", ".", "-", "&", "s", "GmbH", "Ann", "\n", "[[", "`", "_", "\u0301", "\u200b", "ß", "名", "²"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)))
def test_any_text_can_be_read_and_joined(pieces):
    def tag_all(passage):
        tags = [tagging.Tag([0.9, 0, 0, 0], len(word) % 2, 0.5) for word in passage]
        return list(tagging.names(passage, tags))

    reading = finding.read(" ".join(pieces), tag_all)
    joined = things.join(reading.names, {"odd": [spellings.parse(" ".join(pieces), PERSON)]})
    assert all(spellings.key(name) for name in reading.names)
    assert Directory(joined, joined.all).mentioned(reading) <= set(joined.all)
