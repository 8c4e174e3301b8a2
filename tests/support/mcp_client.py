"""Drives `cm mcp` through the SDK's own client, from tests that are not async."""

import json
import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from support import COMMAND


class Session:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def read(self, address):
        return json.loads(self.portal.call(self.client.read_resource, address).contents[0].text)

    def refusal(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected(*flags, mode="auto", command=COMMAND, **options):
    server = StdioServerParameters(command=str(command[0]), args=[*command[1:], "mcp", *flags], env=dict(os.environ))
    client = Client(server, mode=mode, client_info=Implementation(name="test-agent", version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)
