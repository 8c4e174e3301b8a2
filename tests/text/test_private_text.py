"""Properties of what reads <private> tags, a header's private line, and the traces of a text."""

import re

from hypothesis import given
from hypothesis import strategies as st

from cm_core.store import privacy_line
from cm_core.text.markdown import header
from cm_core.text.privacy.private_spans import only_private, without_private
from cm_core.text.privacy.text_traces import Traces

TAGS = st.sampled_from(["<private>", "</private>", "<PRIVATE why='x'>", "</Private>"])
PROSE = st.text("abcdefg ü\n.", max_size=80)
SENTENCE = st.lists(st.text("hijklmn", min_size=4, max_size=9), min_size=5, max_size=30).map(" ".join)


@given(st.lists(TAGS | st.none(), max_size=20))
def test_each_word_is_either_shown_or_hidden(parts):
    text = "".join(part or f" w{number} " for number, part in enumerate(parts))
    shown = without_private(text).split()
    hidden = only_private(text).split()
    assert sorted(shown + hidden) == sorted(re.findall(r"w\d+", text))


@given(PROSE, PROSE, PROSE, st.booleans())
def test_what_follows_an_opening_tag_is_hidden(before, inside, after, is_closed):
    text = f"{before}<private>{inside}XYZ"
    expected = before
    if is_closed:
        text += f"</private>{after}"
        expected += after
    assert without_private(text) == expected


@given(
    st.lists(st.text("ab:[]{}'\"# \t", max_size=12), max_size=4),
    st.integers(0, 4),
    st.sampled_from([" ", "", "\u00a0", "\t", "  "]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_other_line_of_a_header_makes_a_private_line_count_for_nothing(others, position, gap, newline):
    lines = ["---", *others[:position], f"private:{gap}true", *others[position:], "---", "Text"]
    text = newline.join(lines)
    assert privacy_line.says_private(text, header.read(text), None)


@given(SENTENCE, PROSE, PROSE, st.sampled_from([" ", "\n", "  "]))
def test_a_sentence_is_found_however_it_is_wrapped_or_cased(sentence, before, after, gap):
    traces = Traces.of([f"{sentence}."])
    match = traces.match(f"{before} {sentence.upper().replace(' ', gap)}. {after}")
    assert match.has_most_of_it
    assert sentence.split()[0] in match.passage.lower()
    assert traces.match(before + after) is None
