"""Properties of headers, chunks, search terms and dates."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cm_core import BadInput
from cm_core.text import chunks, dates, encoding, terms
from cm_core.text.markdown import header

text = st.text().map(encoding.clean)
value = st.one_of(text.filter(bool), st.lists(text.filter(bool), min_size=1, max_size=3))
ENTRIES = [
    "# a comment\n",
    "version: 1.10\n",
    "on: 'yes' # why\n",
    "list:\n  - a\n  - b\n",
    "note: |\n  two\n  lines\n",
    "\n",
]
TARGETS = ["", "tags: [a]\n", "tags:\n- a\n- b\n", "tags:\n", "tags: >\n  folded\n", 'tags: "a"\n']
markdown = st.lists(
    st.one_of(
        text, st.sampled_from(["\n", "\n\n", "# Head\n", "```\n", "- item\n", "Ann: hi\n", "Word. " * 90, "語" * 400])
    )
).map("".join)


@given(st.dictionaries(st.sampled_from(["title", "tags", "source"]), value, min_size=1), text)
def test_a_header_comes_back_as_written_here_and_in_other_yaml_readers(values, body):
    written = header.render(values) + body
    read = header.read(written)
    assert read.values == values
    assert written[read.body :] == body
    assert yaml.load(written[read.start : read.end], yaml.BaseLoader) == values


@given(st.permutations(ENTRIES), st.integers(0, 6), st.sampled_from(TARGETS), value, st.sampled_from(["\n", "\r\n"]))
def test_a_splice_keeps_every_other_entry(entries, at, target, new, newline):
    before = f"---\n{''.join([*entries[:at], target, *entries[at:]])}---\nBody\n".replace("\n", newline)
    after = header.splice(before, {"tags": new})
    assert header.read(after).values == header.read(before).values | {"tags": new}
    assert all(entry.replace("\n", newline) in after for entry in [*entries, "---\nBody\n"])


@given(st.lists(st.one_of(text, st.sampled_from([*ENTRIES, "---\n", "a: [", "b: *x\n", '"', "\t"]))).map("".join))
def test_any_header_can_be_read(source):
    whole = "---\n" + source
    assert header.read(whole).body <= len(whole)


@given(markdown)
def test_chunks_hold_every_character_once_and_fit(source):
    pieces = chunks.split(source)
    assert "".join("".join(pieces).split()) == "".join(source.split())
    assert all(len(piece.encode()) <= chunks.LONGEST for piece in pieces)


@given(text)
def test_a_text_holds_the_words_of_itself_as_a_query(source):
    held = terms.count(source)[0]
    assert all(any(term in held for term, _ in word.shares) for word in terms.query_words(source))


@given(st.binary())
def test_any_bytes_become_storable_text(data):
    assert b"\0" not in encoding.clean(encoding.decode(data)[0]).encode()


@given(st.dates().filter(lambda day: day.year >= 1000))
def test_a_day_is_read_in_each_common_form(day):
    forms = (day.isoformat(), f"{day.day}.{day.month}.{day.year}", f"{day:%B} {day.day}, {day.year}", f"{day:%d %b %Y}")
    assert {dates.parse(form) for form in forms} == {dates.Period(day.isoformat(), day.isoformat())}


def test_an_ambiguous_date_is_refused_with_both_readings():
    with pytest.raises(BadInput, match=r"2026-02-03.*2026-03-02"):
        dates.parse("2/3/2026")
