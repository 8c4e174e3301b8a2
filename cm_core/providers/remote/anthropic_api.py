"""Anthropic's Messages API."""

import anthropic

from cm_core.config.settings import Role
from cm_core.providers.remote import Fault, Reply, chat_reply, errors_as_failures, headers

# By the reason why the model stopped. Any other means that the reply is incomplete.
_FAULTS = {"refusal": Fault.REFUSED, "end_turn": None, "stop_sequence": None}


def chat(role: Role, api_key: str, instructions: str, text: str, most_tokens: int) -> Reply:
    with errors_as_failures(anthropic), _client(role, api_key) as client:
        reply = client.messages.create(
            model=role.model,
            max_tokens=most_tokens,
            system=instructions,
            messages=[{"role": "user", "content": text}],
            thinking=anthropic.omit if role.thinking else {"type": "disabled"},
        )
        return chat_reply(
            "".join(block.text for block in reply.content if block.type == "text"),
            has_separate_thought=any(block.type == "thinking" for block in reply.content),
            fault=_FAULTS.get(reply.stop_reason or "end_turn", Fault.CUT_OFF),
            tokens=(int(reply.usage.input_tokens), int(reply.usage.output_tokens)),
            most_tokens=most_tokens,
        )


def _client(role: Role, api_key: str) -> anthropic.Anthropic:
    # With a key given, the SDK looks for no token or profile.
    address = role.base_url or "https://api.anthropic.com"
    client = anthropic.Anthropic(api_key=api_key, base_url=address, timeout=role.timeout_seconds, max_retries=0)
    headers.confine(client, role)
    return client
