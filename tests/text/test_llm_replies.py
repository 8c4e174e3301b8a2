"""Finding the JSON in what a model says."""

from hypothesis import given
from hypothesis import strategies as st

from cm_core.text import llm_replies


@given(st.text(), st.text())
def test_the_json_in_a_reply_is_found_whatever_surrounds_it(before, after):
    assert llm_replies.object_in(f'{before} {{"the key": [1]}} {after}', "the key") == {"the key": [1]}
