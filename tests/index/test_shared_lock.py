import threading

from support import eventually

from cm_core.index.shared_lock import SharedLock


def test_readers_hold_the_lock_together():
    lock = SharedLock()
    both_inside = threading.Barrier(2, timeout=60)

    def read():
        with lock.shared():
            both_inside.wait()

    other = threading.Thread(target=read)
    other.start()
    read()
    other.join()


def test_a_waiting_writer_goes_after_earlier_readers_and_before_later_ones():
    lock = SharedLock()
    order = []

    def enter(held, name):
        with held:
            order.append(name)

    writer = threading.Thread(target=enter, args=[lock, "writer"])
    later_reader = threading.Thread(target=enter, args=[lock.shared(), "later reader"])
    with lock.shared():
        writer.start()
        eventually(lock._entrance.locked)
        later_reader.start()
        order.append("earlier reader")
    writer.join()
    later_reader.join()
    assert order == ["earlier reader", "writer", "later reader"]
