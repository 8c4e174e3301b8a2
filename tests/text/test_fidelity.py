"""Finding what a text claims and its sources do not, with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.text.fidelity import evidence, hedges, wording
from cm_core.text.fidelity.evidence import Source
from cm_core.text.fidelity.wording import SourceWording


@pytest.mark.parametrize(
    ("source", "claim", "missing"),
    [
        ("two hosts cost 1000 euros", "It costs 1,000 euros for 2 hosts.", []),
        ("with version 3.1", "It needs 3.12.", ["3.12"]),
        ("She asked for 78k", "She wants 78,000.", []),
        ("1,5 Millionen Zeilen", "Es sind 1 500 000 Zeilen.", []),
        ("Deploys go out at 14:00", "They go out at 2 pm.", []),
        ("Wir treffen uns um drei", "Das Treffen ist um 15:00.", []),
        ("Deploys go out at 14:00", "They go out at 14:30.", ["14:30"]),
        ("am 21. Februar", "Am 21.2. wird gefeiert.", []),
        ("im zweiten Stock, am 5. Mai", "Im 2. Stock, am fünften Mai.", []),
        ("ihren 85. Geburtstag", "Zum Fünfundachtzigsten.", []),
        ("um halb zwölf", "Um 11:30 Uhr.", []),
        ("It could halve the bill", "It may fall by 50%.", []),
        ("ab 1. März", "Ab dem 1.3. liefert Talwerk.", []),
        ("seit Version 3.2", "Es stürzt ab seit Version 2.3.", ["2.3"]),
        ("Sie wiegt 4,2 kg", "Sie wiegt 4200 Gramm.", []),
        ("renewed for two years", "They signed for 24 months.", []),
        ("renewed for two years", "They signed for 36 months.", ["36"]),
        ("Es kostete 149 Euro", "Es kostete knapp 150 Euro.", []),
        ("Es kostete 149 Euro", "Es kostete 150 Euro.", ["150"]),
        ("It was 55%, and is 68%", "It rose by 13 points.", []),
        ("down from 10:12 to 10:55", "It was down for 43 minutes.", []),
        ("im dritten Quartal", "Es kommt in Q3.", []),
        ("dreihundertzwanzig Pakete", "Es sind 320 Pakete.", []),
        ("two hundred forty two rows", "It has 242 rows.", []),
        ("14 Vorlagen", "Es sind vierzig Vorlagen.", ["vierzig"]),
        ("On Tuesdays and Thursdays", "2. There are two deploys a week.", []),
    ],
)
def test_numbers_are_compared_as_people_write_them(source, claim, missing):
    assert SourceWording(source).missing_numbers(claim) == missing


def test_a_claim_may_name_the_day_of_its_source():
    source = SourceWording("The release moves.", days=["2026-03-02"])
    assert source.missing_numbers("The release moved on 2 March 2026.") == []
    assert source.missing_numbers("The release moved on 9 March 2026.") != []


@pytest.mark.parametrize(
    ("claim", "missing"),
    [
        ("Use retry_after_ms with Kafka on Ada's hosts.", ["retry_after_ms", "Kafka"]),
        ("The API of the hosts is down since Monday.", []),
        ("Die Untersuchung blieb ohne Befund.", []),
        ("Die Hosts betreut Frau Kranich mit pgBackRest.", ["pgBackRest"]),
    ],
)
def test_only_what_is_surely_a_name_has_to_be_in_the_sources(claim, missing):
    assert SourceWording("Ada: the two hosts are down").missing_names(claim) == missing


@pytest.mark.parametrize(
    ("source", "claim", "is_reversed"),
    [
        ("We move the release to Tuesday.", "We do not move the release to Tuesday.", True),
        ("Tom blames the join, but has not profiled it.", "Tom blames the join.", False),
        ("Neue Trikots wurden abgelehnt.", "Neue Trikots gibt es nicht.", False),
        ("Do we move the release?", "We do not move the release.", False),
    ],
)
def test_a_negation_counts_only_in_the_same_clause(source, claim, is_reversed):
    assert SourceWording(source).is_reversed(claim) is is_reversed


def test_headings_labels_and_code_claim_nothing():
    text = "## The new plan\n\nWhat we agreed:\n\n- Ada runs it.\n\n```\nmake all now\n```\nIs it late?"
    assert wording.claims(text) == ["- Ada runs it."]


@pytest.mark.parametrize(
    ("sentence", "certain"),
    [
        ("It could be the pump, but the boiler is new.", "but the boiler is new."),
        ("Der Build ist rot, vermutlich wegen des Caches.", "Der Build ist rot"),
        ("We could not reproduce it in May.", "We could not reproduce it in May."),
    ],
)
def test_a_guess_is_left_out_of_what_is_certain(sentence, certain):
    assert hedges.without_guesses(sentence) == certain


def test_whoever_speaks_is_named_in_what_they_say():
    said = evidence.statements([Source("I'll ask my bank. It is late", r"A\1"), Source("I agree.", "user")])
    assert evidence.as_premise(said) == r"A\1: A\1 will ask A\1's bank. It is late. the user: the user agree."


WORDS = st.sampled_from(
    ["1", "0,5", "1.000", "14:30", "3.1.2026", "k", "m", "pm", "und", "hundert", "dozen", "Ada", "."]
)


@given(st.lists(WORDS | st.sampled_from(["forty", "two", "einundzwanzig", "not"]) | st.text("aZé9_-:, ", max_size=5)))
def test_a_text_has_all_its_own_numbers_and_names(words):
    text = " ".join(words)
    assert SourceWording(text).missing_numbers(f"So {text}") == []
    assert SourceWording(text).missing_names(text) == []
