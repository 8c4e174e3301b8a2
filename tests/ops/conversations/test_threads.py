"""Threads, which run across conversations."""


def test_the_sources_of_a_summary_may_come_from_a_generator(memory):
    said = [memory.log("We deploy on Tuesdays.", conversation="planning")]
    thread = memory.thread("Deploys", summary="We deploy on Tuesdays.", source_ids=(message.id for message in said))
    assert memory.get(thread.summary_id).source_ids == [said[0].id]
