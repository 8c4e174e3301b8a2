"""Which sentences can answer a question, and which questions lean on earlier ones."""

from dataclasses import dataclass

import pytest

from cm_core.search.answers import follow_ups, lines
from cm_core.search.answers.follow_ups import Asked
from cm_core.text.privacy.private_spans import without_private


@dataclass
class Written:
    content: str
    title: str = "Runbook"
    type = "fact"
    properties = {"owner": "Ada", "git_branch": "main"}  # noqa: RUF012


@pytest.mark.parametrize(
    "question",
    ["and who decided that?", "Why?", "What about staging?", "How much does it cost?", "Und bis wann?", "Wer war das?"],
)
def test_a_question_with_no_subject_is_a_follow_up(question):
    assert follow_ups.is_follow_up(question)


@pytest.mark.parametrize(
    "question",
    [
        "Who is my dentist?",
        "?",
        "Is there a staging server?",
        "Wann ist das nächste Konzert?",
        "Gibt es im Hotel einen Parkplatz?",
        "Which tests does the nightly build skip when it runs on Windows?",
    ],
)
def test_any_other_stands_alone(question):
    assert Asked.after(["Why did we leave Redis?"], question) == Asked(question)


def test_a_follow_up_reaches_back_to_the_question_that_named_the_subject():
    asked = Asked.after(["Who owns billing?", "Where is the office?", "How big is it?"], "And who found it?")
    assert asked.earlier == ("Where is the office?", "How big is it?")
    assert asked.completed == "office big: who found it?"


@pytest.mark.parametrize(
    ("earlier", "question"),
    [
        ("Who treats my <private>gout</private>?", "And since when?"),
        ("Who treats my <private>gout", "What about Ada?"),
        ("Who treats my knee?", "What about <private>my gout</private>?"),
        ("Who treats my knee?", "And <private>my gout</private>?"),
        ("And <private>my gout</private>?", "And on Friday?"),
    ],
)
def test_a_completed_question_keeps_private_words_inside_their_tags(earlier, question):
    completed = Asked.after(["Who is my doctor?", earlier], question).completed
    assert "gout" not in without_private(completed)


def test_a_private_span_does_not_join_two_sentences():
    note = Written("Ada has the key. <private>The code is 4711.</private> Bo mends the door.")
    assert [line.plain for line in lines.of_note(None, note)][-2:] == ["The code is 4711.", "Bo mends the door."]


def test_each_line_carries_what_it_needs_to_be_understood():
    table = "| Name | Port |\n| --- | --- |\n| Mail | 25 |"
    text = f"## Ports\n\nWhich is free? Use **8443**.\n\n{table}\n\nRun:\n\n```\nmake *\n```"
    assert [line.by_itself for line in lines.of_note(None, Written(text))] == [
        "Runbook: owner: Ada",
        "Runbook, Ports: Which is free? Use 8443.",
        "Runbook, Ports, Name; Port: Mail; 25",
        "Runbook, Ports: Run: make *",
    ]
