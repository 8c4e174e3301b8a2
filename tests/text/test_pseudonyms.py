"""Names, addresses and numbers are replaced before a provider sees a text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.text.privacy.pseudonyms import Pseudonyms


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Jörg Müller, Joerg, MUELLER, Müllers, jörg_muller, JörgMüller", "N N, N, N, Ns, N_N, NN"),
        ("Will will ask Dr. van Dam and 田中さん", "N will ask Dr. van N and Nさん"),
        ("a.b+c@mail.example.org, +49 (0)30 1234-567, 0171/2345678, (425) 111-1111.", "E, P, P, P."),
        ("Tel.0171 2345678/0172 7654321, 4155552671, (415)-555-2671, _+49\u202f171 2345678_", "Tel.P/P, P, P, _P_"),
        ("MCDONALD, Lukasz OBrien, @joergmueller", "N, N N, @N"),
        ("On 02.03.2026 10:30, v0.12.3456 of 2026-03-02 used 10.0.0.1:8080 and 0x1234567", None),
    ],
)
def test_what_is_hidden(text, hidden):
    people = Pseudonyms(b"key", ["Jörg Müller", "Dr. Will van Dam", "田中", "McDonald", "Łukasz O'Brien"])
    assert re.sub(r"([NEP])(?:AME|MAIL|HONE)_[A-Z2-7]{6}", r"\1", people.hide(text)) == (hidden or text)


@given(st.lists(st.sampled_from(["Ada", "Lovelace", "ada@example.com", "+49 30 1234567", "and", "Adam", "'s", "\n"])))
def test_a_reply_gets_back_what_was_hidden_and_pseudonyms_are_stable(words):
    text = ", ".join(words)
    people = Pseudonyms(b"key", ["Ada Lovelace"])
    hidden = people.hide(text)
    assert people.restore(hidden) == text
    assert not re.search(r"\bAda\b|Love|@|1234", hidden)
    assert hidden == Pseudonyms(b"key", ["Other", "Lovelace, Ada"]).hide(text)
