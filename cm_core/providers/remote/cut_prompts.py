"""Notices when a server has read only a part of a prompt.

Ollama drops the start of a prompt that overflows its context, instructions included, and answers the rest. The only
sign is the number of tokens that it reports. Where that number is suspect, a longer prompt is sent as a probe: a server
that cuts reports the same number again.
"""

from collections.abc import Callable
from dataclasses import replace

from cm_core.providers.remote import Failure, Fault, Reply

# Takes the user's text and the most tokens of the reply.
Ask = Callable[[str, int], Reply]

# At the end, so that the server still has the rest in its cache.
_PADDING = "\n" + "0 " * 16
# Some servers refuse a lower limit.
_PROBE_REPLY_TOKENS = 16

# What is left of a cut prompt fills the context or half of it, give or take a few tokens. Contexts have round sizes.
_TOLERANCE = 4
_BINARY_STEP = 256
_SMALLEST_BINARY_SIZE = 512
_DECIMAL_STEP = 500
_SMALLEST_OTHER_SIZE = 2000
# Prose has four or five.
_MOST_BYTES_PER_TOKEN = 6


def checked(ask: Ask, instructions: str, text: str, most_tokens: int) -> Reply:
    """Asks, and returns the reply. It has a fault if the prompt was cut. Its tokens include those of a probe."""
    reply = ask(text, most_tokens)
    prompt_bytes = len(instructions.encode()) + len(text.encode())
    if not _is_suspect(reply.input_tokens, prompt_bytes):
        return reply
    try:
        probe = ask(text + _PADDING, _PROBE_REPLY_TOKENS)
    except Failure as failure:
        # A server that refuses a prompt for its length does not cut any.
        if failure.fault is Fault.TOO_LONG:
            return reply
        return replace(reply, fault=Fault.PERHAPS_CUT)
    return replace(
        reply,
        input_tokens=reply.input_tokens + probe.input_tokens,
        output_tokens=reply.output_tokens + probe.output_tokens,
        fault=Fault.TOO_LONG if probe.input_tokens == reply.input_tokens else reply.fault,
    )


def _is_suspect(tokens: int, prompt_bytes: int) -> bool:
    if not _SMALLEST_BINARY_SIZE - _TOLERANCE <= tokens < prompt_bytes:
        return False
    if _is_near_multiple(tokens, _BINARY_STEP):
        return True
    if tokens < _SMALLEST_OTHER_SIZE - _TOLERANCE:
        return False
    return _is_near_multiple(tokens, _DECIMAL_STEP) or prompt_bytes > tokens * _MOST_BYTES_PER_TOKEN


def _is_near_multiple(number: int, step: int) -> bool:
    return abs(number - round(number / step) * step) <= _TOLERANCE
