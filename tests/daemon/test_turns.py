import threading
import time

from support import eventually

from cm_core.daemon.turns import Turns


def take_a_turn(turns, order, name="second", **options):
    with turns.turn(**options):
        order.append(name)


def test_the_next_search_waits_for_a_short_one():
    turns = Turns(longest_seconds=3600)
    order = []
    second = threading.Thread(target=take_a_turn, args=[turns, order])
    with turns.turn():
        second.start()
        second.join(0.05)
        order.append("first")
    second.join()
    assert order == ["first", "second"]


def test_a_long_search_does_not_hold_up_the_next():
    turns = Turns(longest_seconds=0.01)
    order = []
    second = threading.Thread(target=take_a_turn, args=[turns, order])
    with turns.turn():
        second.start()
        second.join()
        order.append("first")
    assert order == ["second", "first"]


def test_searches_run_in_the_order_in_which_they_came():
    turns = Turns(longest_seconds=3600)
    order = []
    threads = [threading.Thread(target=take_a_turn, args=[turns, order, number]) for number in range(8)]
    with turns.turn():
        for thread in threads:
            before = turns.latest
            thread.start()
            eventually(lambda before=before: turns.latest is not before)
    take_a_turn(turns, order, "newcomer")
    assert order == [*range(8), "newcomer"]


def test_a_search_does_not_wait_beyond_its_deadline():
    turns = Turns(longest_seconds=3600)
    order = []
    with turns.turn():
        take_a_turn(turns, order, deadline=time.monotonic() + 0.01)
        order.append("first")
    assert order == ["second", "first"]
