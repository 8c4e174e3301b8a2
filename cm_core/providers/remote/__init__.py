"""The providers' SDKs, and the user's Claude Code. Only the gateway may import this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from types import ModuleType
from typing import Any

_HINTS_BY_STATUS = {401: "check the key", 403: "check the key", 404: "check the model's name and base_url"}
# A timeout, a conflict and too many requests. Like the errors of the server itself, these may pass.
_TEMPORARY_STATUSES = (408, 409, 429)
_FIRST_SERVER_ERROR = 500


@dataclass(frozen=True)
class Reply:
    """What a provider answered. `fault` says why a reply that was paid for is of no use.

    `cost` is set if the provider itself names one.
    """

    value: Any
    input_tokens: int
    output_tokens: int = 0
    fault: str | None = None
    cost: float | None = None


class Failure(Exception):
    """A request got no reply. The message never repeats what was sent."""

    def __init__(self, message: str, *, is_temporary: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.is_temporary = is_temporary
        # The seconds that the server has asked us to wait.
        self.retry_after = retry_after


@contextmanager
def errors_as_failures(sdk: ModuleType) -> Iterator[None]:
    """Raises a `Failure` for each error of the SDK, or in reading its reply. Both SDKs name their errors alike."""
    try:
        yield
    except sdk.APITimeoutError as error:
        raise Failure("it did not answer in time") from error
    except sdk.APIConnectionError as error:
        raise Failure("it cannot be reached", is_temporary=True) from error
    except sdk.APIStatusError as error:
        raise status_failure(error.status_code, error.response.headers.get("retry-after")) from error
    except (sdk.APIError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise Failure("its reply is malformed") from error


def status_failure(status: int, retry_after: str | None) -> Failure:
    message = f"it answered with status {status}"
    if status in _HINTS_BY_STATUS:
        message += f", so {_HINTS_BY_STATUS[status]}"
    is_temporary = status in _TEMPORARY_STATUSES or status >= _FIRST_SERVER_ERROR
    return Failure(message, is_temporary=is_temporary, retry_after=_seconds(retry_after))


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
