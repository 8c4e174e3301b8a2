"""Finds which of some files Claude Code has in its context, from the session's transcript.

A tool hook waits for this. So the transcript is searched as bytes, and only a line that names such a file is parsed.
"""

import json
import mmap
import os
from collections.abc import Iterator

# What came before this line has been replaced by a summary. In a message's text, the quotes would be escaped.
_COMPACTION = b'"compact_boundary"'
# The attachments in which Claude Code itself hands a file to the model.
_LOADING_ATTACHMENTS = ("relevant_memories", "nested_memory", "instructions", "file")


def among(transcript: str, files: list[str]) -> set[str]:
    """Returns those of the files that have been read, written or recalled since the last compaction."""
    # A command may name a file from `~` or from another folder, so only the end of its path is compared.
    endings = {file: "/".join(file.split("/")[-2:]) for file in files if file}
    folder_names = {ending.partition("/")[0] for ending in endings.values()}
    opened: set[str] = set()
    for folder_name in folder_names:
        for line in _lines_with(transcript, os.fsencode(f"{folder_name}/")):
            named = _what_is_opened_in(line)
            opened.update(file for file, ending in endings.items() if ending in named)
    return opened


def _lines_with(transcript: str, word: bytes) -> Iterator[bytes]:
    """Yields the lines after the last compaction that have the word and the name of a Markdown file."""
    if not os.path.isfile(transcript):
        return
    try:
        with open(transcript, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            position = data.find(word, max(data.rfind(_COMPACTION), 0))
            while position >= 0:
                end = data.find(b"\n", position)
                if end < 0:
                    end = len(data)
                # Every line names the working folder, whose path may have the word too.
                if data.find(b".md", position, end) >= 0:
                    yield data[data.rfind(b"\n", 0, position) + 1 : end]
                position = data.find(word, end)
    except (OSError, ValueError):
        # An empty file cannot be mapped.
        return


def _what_is_opened_in(line: bytes) -> str:
    """Returns the paths and commands with which this line opens files. A listing or a mention opens none."""
    try:
        record = json.loads(line)
        attachment = record.get("attachment") or {}
        if attachment.get("type") in _LOADING_ATTACHMENTS:
            parts = [attachment, *attachment.get("memories", []), *attachment.get("files", [])]
            # Of the index, Claude Code hands over only the beginning.
            parts = [part for part in parts if not str(part.get("path")).endswith("/MEMORY.md")]
            return "\n".join(str(part.get("path") or part.get("filename")) for part in parts)
        inputs = [block["input"] for block in record["message"]["content"] if block["type"] == "tool_use"]
        return "\n".join(str(given.get("file_path") or given.get("command")) for given in inputs)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return ""
