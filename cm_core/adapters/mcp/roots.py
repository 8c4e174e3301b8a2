"""Finds the project of a client that has started us outside of one, from the folders that it calls its roots."""

import os
from urllib.parse import unquote, urlsplit

import anyio
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult
from pydantic import ValidationError

from cm_core.config.deadlines import stretched
from cm_core.memory import Memory
from cm_core.model.errors import ContextMemoryError
from cm_core.model.vocab import GLOBAL

# From this version of MCP on, a server sends no requests. It answers with a question, and the client calls again.
_FIRST_VERSION_WITH_QUESTIONS = "2026-07-28"
_QUESTION = "roots"
_SECONDS_FOR_ANSWER = 3


def leads_to_no_project() -> bool:
    """Whether nothing has chosen a workspace: neither the variable, nor the folder that we have been started in."""
    return not os.environ.get("CM_WORKSPACE") and not _is_in_project(None)


class Roots:
    """The client is asked at each call, since the user may have opened another project."""

    def __init__(self) -> None:
        # The first root that has a workspace of its own.
        self.project_folder: str | None = None
        self._is_silent = False

    async def ask(self, context: Context) -> InputRequiredResult | None:
        """Updates `project_folder`, or returns the question that the client has to answer first."""
        capabilities = context.client_capabilities
        if capabilities is None or capabilities.roots is None or self._is_silent:
            return None
        if (context.protocol_version or "") < _FIRST_VERSION_WITH_QUESTIONS:
            answer = await self._request(context)
        elif context.input_responses is None:
            return InputRequiredResult(input_requests={_QUESTION: ListRootsRequest()})
        else:
            answer = context.input_responses.get(_QUESTION)
        if isinstance(answer, ListRootsResult):
            self.project_folder = await anyio.to_thread.run_sync(_first_project, answer)
        return None

    async def _request(self, context: Context) -> object:
        try:
            with anyio.fail_after(stretched(_SECONDS_FOR_ANSWER)):
                return await context.session.send_request(ListRootsRequest(), ListRootsResult)
        except TimeoutError:
            # Otherwise every call would wait as long.
            self._is_silent = True
        except (MCPError, ValidationError):
            pass
        return None


def _first_project(answer: ListRootsResult) -> str | None:
    for root in answer.roots:
        address = urlsplit(str(root.uri))
        folder = unquote(address.path, errors="surrogateescape")
        if address.netloc in ("", "localhost") and os.path.isdir(folder) and _is_in_project(folder):
            return folder
    return None


def _is_in_project(folder: str | None) -> bool:
    try:
        return Memory(folder=folder).workspace != GLOBAL
    except ContextMemoryError:
        # The tool meets the same error, and reports it.
        return True
