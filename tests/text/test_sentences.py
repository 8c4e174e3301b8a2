"""Cutting written text into sentences."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.text import sentences

WRAPPED = "The importer accepts files of up to fifty megabytes, and refuses all\nlarger ones."


@pytest.mark.parametrize(
    "expected",
    [
        ["Am 3. Juni kommt Dr. Berg, z. B. mit dem Zug.", "Es ist ihr 40. Besuch."],
        ["It was down on October 9.", "Around 320 orders were lost."],
        ["Version 3.1 is out.", "Is it good?", 'He said "yes."', "Fine"],
        ["J. A. Hobson wrote on trade, tax etc. in 1902.", "Few read it."],
        ["that works.", "ship it"],
        ["Sie kam im 19. Jahrhundert.", "Es kostet 5 Mio. Euro."],
        [WRAPPED, "That is all."],
    ],
)
def test_only_the_end_of_a_sentence_parts_a_text(expected):
    assert sentences.split(" ".join(expected)) == expected


def test_headings_items_and_turns_stand_alone():
    lines = ["# Plan", "1. Open the valve", f"- {WRAPPED.splitlines()[0]}", "- Close it", "Ada: yes", "Ben: no"]
    assert sentences.split("\n".join(lines)) == lines


@given(st.text('ab A1.?!\n -"。'))
def test_the_sentences_stand_in_the_text_and_lose_no_word(text):
    found = sentences.split(text)
    assert all(sentence in text for sentence in found)
    assert re.findall(r"\w+", " ".join(found)) == re.findall(r"\w+", text)
