"""The server's standard streams carry lines of any length, however they are cut up on the way."""

import os
import random

import anyio
import pytest

from cm_core.adapters.mcp import streams


async def read_all(descriptor, lines):
    async for line in streams.lines(descriptor):
        lines.append(line)


@pytest.mark.parametrize("seed", range(3))
def test_what_is_written_to_a_pipe_arrives_as_the_same_lines(seed):
    chance = random.Random(seed)
    # The longest is more than a pipe holds, so the writer has to let the reader run.
    sent = ["ü€\u2028" * chance.choice([0, 1, 700, 30_000]) for _ in range(8)] + ["no line break"]
    received = []

    async def exchange():
        reading, writing = os.pipe()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read_all, reading, received)
            await streams.Writer(writing).write("\n".join(sent))
            os.close(writing)
        os.close(reading)

    anyio.run(exchange)
    assert received == sent


def test_a_plain_file_with_bytes_that_are_no_text_is_read(place):
    (place.folder / "input").write_bytes(b"one\n\xff\n")
    received = []
    with open(place.folder / "input", "rb") as file:
        anyio.run(read_all, file.fileno(), received)
    assert received == ["one", "\ufffd"]
