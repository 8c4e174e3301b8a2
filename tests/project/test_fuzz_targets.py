"""The fuzzer's targets, on their seeds and on seeded damage to them."""

import random

import pytest

from bench.fuzz import TARGETS
from cm_core.store import dialogue

PIECES = [
    b"\n",
    b"\r\n",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b'"',
    b"[[",
    b"]",
    b"{",
    b"---\n",
    b"null",
    b"1e999",
    b"\\ud800",
]


def damaged(seed, chance):
    data = bytearray(seed.encode())
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        data[start : start + chance.randrange(6)] = chance.choice(PIECES)
    return bytes(data)


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_reads_or_refuses_damaged_input(name):
    """Each target asserts what holds for its parser, and lets any error but a refusal through."""
    target, seeds = TARGETS[name]
    chance = random.Random(1)
    for seed in seeds:
        target(seed.encode())
        for _ in range(100):
            target(damaged(seed, chance))


def test_a_message_keeps_neither_an_unread_time_nor_half_an_emoji():
    line = '{"conversation": "c", "id": "1", "speaker": "s", "at": "%s", "text": "t", "metadata": {"a": "\\ud83d"}}\n'
    # Each time is as long as a stored one.
    data = "".join(line % at for at in ("2026-01-01T00:00:00Z", "2026-01-01 10:00+01 ", "some time last week!"))
    stored, typed, unclear = (message for _, _, message in dialogue.parse(data.encode()))
    assert stored.metadata == {"a": "\ufffd"}
    assert typed.at == "2026-01-01T09:00:00Z"
    assert unclear is None
