"""Reading a JSON list that is too large to hold."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.formats import json_stream

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(JSON, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_a_stream_reads_what_json_reads_wherever_its_blocks_end(values, block, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_BLOCK", block)
        assert list(json_stream.JsonStream(io.StringIO(json.dumps(values, indent=indent))).items()) == values
