"""The order in which rivals are shown."""

from hypothesis import given
from hypothesis import strategies as st

from cm_core.model.pair import rivals_first

ITEMS = st.integers(0, 12)


@given(st.lists(ITEMS), st.sets(st.tuples(ITEMS, ITEMS)))
def test_every_item_comes_once_and_after_its_rivals(items, pairs):
    def rivals_of(item):
        return sorted(later for earlier, later in pairs if earlier == item and later > item)

    ordered = list(rivals_first(items, rivals_of))
    assert len(ordered) == len(set(ordered))
    assert set(items) <= set(ordered)
    for position, item in enumerate(ordered):
        assert set(rivals_of(item)) <= set(ordered[:position])


@given(st.lists(ITEMS, unique=True))
def test_items_without_rivals_keep_their_order(items):
    assert list(rivals_first(items, lambda item: [])) == items


def test_a_circle_ends():
    assert list(rivals_first([1], lambda item: [3 - item])) == [2, 1]


def test_an_endless_chain_is_followed_only_so_far():
    assert list(rivals_first([0], lambda item: [item + 1])) == list(range(100, -1, -1))
