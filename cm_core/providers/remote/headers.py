"""Decides which extra headers a server gets. Left alone, both SDKs send those of the environment to any address."""

import os
from typing import Any

from cm_core.config.settings import Role
from cm_core.providers.remote import Failure


def confine(client: Any, role: Role) -> None:
    """Leaves an SDK's client with only the extra headers that are meant for the role's server."""
    if role.headers_env:
        headers = _headers_in(role.headers_env)
    elif _are_for_another_server(role):
        headers = {}
    else:
        return
    # The SDKs have no option against reading their variable. Should they rename this field, the call fails.
    client._custom_headers.clear()
    client._custom_headers.update(headers)


def _are_for_another_server(role: Role) -> bool:
    """OPENAI_CUSTOM_HEADERS goes with OPENAI_BASE_URL, which we ignore, or else with OpenAI. Likewise for Anthropic."""
    return bool(role.base_url or os.environ.get(f"{role.provider.upper()}_BASE_URL"))


def _headers_in(variable: str) -> dict[str, str]:
    lines = os.environ.get(variable, "").strip().splitlines()
    headers = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip()] = value.strip()
    if not headers:
        raise Failure(f'{variable} must hold its headers, with one "Name: value" on each line')
    return headers
