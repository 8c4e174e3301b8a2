"""The day and the time that a task or a date names."""

from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from bench.layers import thought_examples
from cm_core.text.thoughts import schedule

WORDS = (
    "am bis by on the in next last of um at halb war 31. 29.2. 0 24 99 3/13 12:30 kw 53 uhr pm may freitag ende monat"
)


def test_the_tuning_examples_get_their_days():
    examples = thought_examples.dated("tuning")
    found = {example.text: schedule.read(example.text, example.type, example.said) for example in examples}
    assert found == {example.text: example.due for example in examples}


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8), st.datetimes(), st.sampled_from(schedule.TYPES))
def test_any_words_give_a_real_day_or_none(words, said, kind):
    due = schedule.read(" ".join(words), kind, said)
    assert due is None or datetime.fromisoformat(due)
