"""Fits texts to the limits of a provider's embedder."""

from collections.abc import Iterator

# OpenAI embeds 2,048 inputs in one request, 8,192 tokens of each and 300,000 in all. A token has at least one byte.
_INPUTS_PER_REQUEST = 2048
_BYTES_PER_INPUT = 8000
_BYTES_PER_REQUEST = 290_000


def as_input(text: str) -> str:
    """Cuts a text to the length that can be embedded. An empty one would fail the whole request."""
    start = text.encode()[:_BYTES_PER_INPUT].decode(errors="ignore")
    return start.strip() or "-"


def batches(texts: list[str], prefix: str) -> Iterator[list[str]]:
    """Groups the texts so that each group fits one request."""
    batch: list[str] = []
    batch_bytes = 0
    for text in texts:
        text_bytes = len((prefix + text).encode())
        if len(batch) == _INPUTS_PER_REQUEST or batch_bytes + text_bytes > _BYTES_PER_REQUEST:
            yield batch
            batch = []
            batch_bytes = 0
        batch.append(text)
        batch_bytes += text_bytes
    if batch:
        yield batch
