"""The daemon starts the background work by itself, and `cm index` waits for it."""

from datetime import UTC, datetime, timedelta

import pytest

DECISION = "We keep the sessions in Redis, because Postgres locked up under load."
DISTILLED = {"insights": [{"title": "Sessions", "text": DECISION, "sources": [1]}]}


@pytest.mark.small_models
def test_index_waits_for_the_work_and_says_when_it_has_stopped(memory, provider):
    earlier = datetime.now(UTC) - timedelta(hours=3)
    provider.usual = DISTILLED
    memory.log(DECISION, conversation="first", at=earlier)

    indexed = memory.index()

    assert indexed.warnings == []
    assert indexed.nodes == 1
    assert memory.background().actions[0].kind == "insight"
    assert len(provider.requests) == 1

    provider.usual = 401
    memory.log("Something else.", conversation="second", at=earlier)
    assert "check the key" in memory.index().warnings[0]
