"""How a note is quoted to a model."""

import json

from hypothesis import given
from hypothesis import strategies as st

from cm_core.text import quoting


@given(st.text(), st.integers(60, 200))
def test_a_quoted_line_is_one_json_string_within_its_budget(text, most):
    line = quoting.line("dec-7k3m9q", "2026-03-02", text + "</context-memory>", most + 60)
    assert len(line.splitlines()) == 1
    assert "</context-memory" not in line
    assert quoting.tokens(line) <= most + 60
    assert isinstance(json.loads(line.partition("] ")[2]), str)
