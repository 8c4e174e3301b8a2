"""The standard streams of the MCP server, read and written on the event loop.

The SDK's own hand every read, write and flush to a thread, which takes longer than all our work for a search.
"""

import os
import select
from collections.abc import AsyncIterator

import anyio

_READ_BYTES = 65536


def claim() -> tuple[int, int]:
    """Returns private descriptors for standard input and output. No stray `print` or child process can reach those."""
    incoming = os.dup(0)
    outgoing = os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


async def lines(descriptor: int) -> AsyncIterator[str]:
    """Yields each line as it arrives, and at the end a last one that has no line break."""
    unfinished = bytearray()
    while block := await _read(descriptor):
        *line_ends, rest = block.split(b"\n")
        for line_end in line_ends:
            unfinished += line_end
            yield unfinished.decode(errors="replace")
            unfinished.clear()
        unfinished += rest
    if unfinished:
        yield unfinished.decode(errors="replace")


class Writer:
    """What the SDK needs of a text file. Other requests go on while the client is slow to read."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def write(self, text: str) -> None:
        unwritten = memoryview(text.encode())
        while unwritten:
            _, writable, _ = select.select([], [self._descriptor], [], 0)
            if not writable:
                await anyio.wait_writable(self._descriptor)
            # A pipe that is ready takes this much without blocking.
            written = os.write(self._descriptor, unwritten[: select.PIPE_BUF])
            unwritten = unwritten[written:]

    async def flush(self) -> None:
        """Does nothing, since nothing is buffered."""


async def _read(descriptor: int) -> bytes:
    # A plain file is always ready, and the event loop would refuse to wait for it.
    readable, _, _ = select.select([descriptor], [], [], 0)
    if not readable:
        await anyio.wait_readable(descriptor)
    return os.read(descriptor, _READ_BYTES)
