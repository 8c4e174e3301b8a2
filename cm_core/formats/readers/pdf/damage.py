"""Notices damage within a file. pdfium reads a broken stream as far as it can, and says nothing of the rest."""

import re
import zlib

# The end of a stream's dictionary, if its data is compressed and nothing else.
_COMPRESSED = re.compile(
    rb"/Filter\s*(?:/FlateDecode|\[\s*/FlateDecode\s*\])(?:(?!endobj).){0,600}?>>\s*stream\r?\n", re.DOTALL
)
_CHUNK = 1 << 14
# The check ends after this much, so that it takes a few seconds at most.
_MOST_UNPACKED_BYTES = 500_000_000


def has_broken_stream(data: bytes) -> bool:
    """Not for an encrypted file, whose streams all look broken."""
    unpacked = 0
    end = 0
    while match := _COMPRESSED.search(data, end):
        end = data.find(b"endstream", match.end())
        if end < 0:
            return True
        stream = data[match.end() : end].rstrip(b"\r\n")
        unpacker = zlib.decompressobj()
        try:
            for start in range(0, len(stream), _CHUNK):
                unpacked += len(unpacker.decompress(stream[start : start + _CHUNK]))
                if unpacked > _MOST_UNPACKED_BYTES:
                    return False
        except zlib.error:
            return True
    return False
