"""The providers' SDKs, and the user's Claude Code. Only the gateway may import this.

`anthropic_api.py`, `openai_api.py` and `claude_code.py` each make a call. The rest is for servers other than the
providers' own: `headers.py`, `chat_options.py` and `cut_prompts.py`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import StrEnum
from time import time
from types import ModuleType
from typing import Any

from cm_core.text import llm_replies

_NOT_IMPLEMENTED = 501
_HINTS_BY_STATUS = {
    401: "check the key",
    403: "check the key",
    404: "check the model's name and base_url",
    413: "the request is too large for it",
    _NOT_IMPLEMENTED: "check that the server offers this. llama.cpp embeds only with --embeddings",
}
# A timeout, a conflict and too many requests. Like the errors of the server itself, these may pass.
_TEMPORARY_STATUSES = (408, 409, 429)
_FIRST_SERVER_ERROR = 500
# llama.cpp reports a text that is too long to embed as an error of its own.
_STATUSES_WITH_COMPLAINT = (400, 422, _FIRST_SERVER_ERROR)
_COMPLAINT_CHARACTERS = 2000
# There is no common code for this. These are the words of OpenAI, Anthropic, llama.cpp, Ollama, vLLM and LM Studio.
_OVERFLOW = re.compile(r"(?i)context[ _](length|size|window)|prompt is too long|too large to process|n_ctx")


class Fault(StrEnum):
    """The faults that our code reacts to. Any other is a plain sentence."""

    REFUSED = "it refused"
    CUT_OFF = "its reply was cut off"
    NOT_JSON = "its reply is not the JSON that was asked for"
    TIMEOUT = "it did not answer in time"
    TOO_LONG = "the text is too long for its context"
    PERHAPS_CUT = "the text may be too long for its context, and the request to check that has failed"
    ONLY_THOUGHT = "it spent its reply on thinking"


@dataclass(frozen=True)
class Reply:
    """What a provider answered. `fault` says why a reply that was paid for is of no use.

    `cost` is set if the provider itself names one, and `seconds` if it bills speech by its duration.
    """

    value: Any
    input_tokens: int
    output_tokens: int = 0
    fault: str | None = None
    cost: float | None = None
    seconds: float | None = None
    # Whether the server let the model write more than the request allowed.
    exceeds_limit: bool = False


class Failure(Exception):
    """A request got no reply. The message never repeats what was sent."""

    def __init__(
        self, fault: str, *, is_temporary: bool = False, retry_after: float | None = None, complaint: str = ""
    ) -> None:
        super().__init__(fault)
        self.fault = fault
        # What the server has said about a request that it refused. It may quote the request, and so is never shown.
        self.complaint = complaint
        self.is_temporary = is_temporary
        # The seconds that the server has asked us to wait.
        self.retry_after = retry_after


def chat_reply(
    text: str, *, has_separate_thought: bool, fault: Fault | None, tokens: tuple[int, int], most_tokens: int
) -> Reply:
    """What a model wrote, without its thoughts. `tokens` are those of the prompt and of the reply."""
    answer = llm_replies.after_thought(text)
    has_thought = has_separate_thought or answer != text
    lacks_answer = fault is Fault.CUT_OFF or (fault is None and not answer.strip())
    if has_thought and lacks_answer:
        fault = Fault.ONLY_THOUGHT
    input_tokens, output_tokens = tokens
    return Reply(answer, input_tokens, output_tokens, fault, exceeds_limit=output_tokens > most_tokens)


@contextmanager
def errors_as_failures(sdk: ModuleType) -> Iterator[None]:
    """Raises a `Failure` for each error of the SDK, or in reading its reply. Both SDKs name their errors alike."""
    try:
        yield
    except sdk.APITimeoutError as error:
        raise Failure(Fault.TIMEOUT) from error
    except sdk.APIConnectionError as error:
        raise Failure("it cannot be reached", is_temporary=True) from error
    except sdk.APIStatusError as error:
        response = error.response
        raise status_failure(error.status_code, response.headers.get("retry-after"), response.text) from error
    except (sdk.APIError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise Failure("its reply is malformed") from error


def status_failure(status: int, retry_after: str | None, body: str = "") -> Failure:
    complaint = body[:_COMPLAINT_CHARACTERS] if status in _STATUSES_WITH_COMPLAINT else ""
    if _OVERFLOW.search(complaint):
        return Failure(Fault.TOO_LONG)
    message = f"it answered with status {status}"
    if status in _HINTS_BY_STATUS:
        message += f", so {_HINTS_BY_STATUS[status]}"
    is_temporary = status in _TEMPORARY_STATUSES or (status >= _FIRST_SERVER_ERROR and status != _NOT_IMPLEMENTED)
    return Failure(message, is_temporary=is_temporary, retry_after=_seconds(retry_after), complaint=complaint)


def _seconds(retry_after: str | None) -> float | None:
    """Reads the header Retry-After, which is a number of seconds or a date."""
    if not retry_after:
        return None
    try:
        if retry_after[0].isdigit():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after).timestamp() - time(), 0)
    except ValueError:
        return None
