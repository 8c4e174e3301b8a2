import threading

from cm_core.daemon.turns import Turns


def take_a_turn(turns, order):
    with turns.turn():
        order.append("second")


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
