"""Splitting Markdown at its headings."""

from hypothesis import given
from hypothesis import strategies as st

from cm_core.text.markdown import structure


@given(st.lists(st.sampled_from(["# A", "## B", "## C", "### D", "```", "text", "", "#tag"]), min_size=1))
def test_sections_lose_no_line(lines):
    joined = "\n".join(text for _, text in structure.sections("\n".join(lines)))
    assert joined.split() == " ".join(lines).split()
