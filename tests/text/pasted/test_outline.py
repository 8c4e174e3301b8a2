"""Which parts of a pasted text carry it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pasted import ERROR, ci_log, report

from cm_core.text.pasted import outline
from cm_core.text.pasted.outline import Kind

TITLE = "Invoice totals are off by one cent"


@pytest.mark.parametrize(
    "query",
    [
        "retry_after_ms",
        "What failed on 8 May 2023 at 14:30?",
        "commit a1b2c3d4 failed",
        "When do we deploy?\nAnd who approves it?",
        "TypeError: unhashable type",
        "\n<!-- nothing -->\n12:00:01\n",
    ],
)
def test_a_question_or_some_keywords_are_searched_as_they_are(query):
    assert outline.of(query) is None


def test_one_logged_error_loses_what_changes():
    assert outline.of(f"2026-03-17 15:48:10 {ERROR} at 0x7f3a2b1c").focus == (f"{ERROR} at",)


@pytest.mark.parametrize(
    "text",
    [
        f"# {TITLE}\n\n{report()}",
        f"{TITLE}\n\n{report()}",
        f"{TITLE}\r\n\r\n" + report().replace("\n", "\r\n"),
        f"{TITLE}\nEvery second invoice shows another sum than the cart.",
        f"Title: {TITLE}\n{report()}",
        f"Can you take a look at this issue?\n\n{TITLE}\n\n{report()}",
        f"A customer sent us this:\n\n# {TITLE}\n\n{report()}",
    ],
)
def test_the_title_is_found_however_a_report_was_pasted(text):
    assert outline.of(text).focus[0] == TITLE


def test_a_template_and_its_fields_stay_out_of_the_gist():
    pasted = outline.of(f"Hi all,\n\n{report('The sum differs from the cart.')}")
    assert pasted.gist == "The sum differs from the cart."
    assert "- My machine: Windows 11" in pasted.texts(Kind.DETAIL)


@pytest.mark.parametrize(
    "paste",
    [
        lambda log: log,
        lambda log: f"CI is red, can you take a look?\n\n{log}",
        lambda log: f"Warum schlägt der Job fehl?\n```\n{log}\n```",
        lambda log: log.replace("\n", " "),
        lambda log: json.dumps(log),
    ],
)
def test_the_one_error_is_the_focus_of_a_log(paste):
    assert outline.of(paste(ci_log(ERROR))).focus == (ERROR,)


def test_a_request_right_after_a_log_is_kept():
    request = "Is this the same as the problem with the invoice archive?"
    assert outline.of(f"{ci_log(ERROR)}\n{request}").focus == (ERROR, request)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Postgres runs out of connections:\n```\nretry=3\n```", "Postgres runs out of connections"),
        ("## Redis eviction\nmax_keys=1\nttl=2", "Redis eviction"),
        ("- [ ] Umlaute in Excel reparieren\n- [ ] v2.3.1\nsrc/a.py", "Umlaute in Excel reparieren"),
        ("你好，\n我在整理文档。最大连接数是多少？\nmax_connections=5", "最大连接数是多少？"),
    ],
)
def test_the_writers_own_label_task_or_question_is_not_taken_for_a_template(text, subject):
    assert subject in outline.of(text).focus


def test_repeats_of_one_error_take_one_place():
    repeats = [f"Error: the replica of the shard {name} cannot be reached from this node" for name in "abcdef"]
    assert outline.of("\n".join([*repeats[:3], ERROR, *repeats[3:]])).focus == (repeats[0], ERROR)


PIECES = ["```", "# ", "\n", "\n\n", "Error: ", "12:00:01 ", "/tmp/a/", "<!--", "-->", "word ", "?", ":", "\x1b[0m"]


@given(st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=8)), max_size=60), st.integers(1, 30))
def test_any_text_has_a_bounded_outline_with_something_to_search_for(pieces, repeats):
    pasted = outline.of("".join(pieces) * repeats)
    if pasted is not None:
        assert 0 < len(pasted.gist.strip()) <= 500
        assert len(pasted.focus) <= 4
        assert all(text.strip() for text in pasted.focus)
        assert set(pasted.focus) <= {line.text for line in pasted.lines}
