"""Anthropic's Messages API."""

import anthropic

from cm_core.config.settings import Role
from cm_core.providers.remote import Reply, errors_as_failures

# By the reason why the model stopped. Any other means that the reply is incomplete.
_FAULTS = {"refusal": "it refused", "end_turn": None, "stop_sequence": None}


def chat(role: Role, api_key: str, instructions: str, text: str, most_tokens: int) -> Reply:
    address = role.base_url or "https://api.anthropic.com"
    client = anthropic.Anthropic(api_key=api_key, base_url=address, timeout=role.timeout_seconds, max_retries=0)
    with errors_as_failures(anthropic), client:
        reply = client.messages.create(
            model=role.model, max_tokens=most_tokens, system=instructions, messages=[{"role": "user", "content": text}]
        )
        answer = "".join(block.text for block in reply.content if block.type == "text")
        fault = _FAULTS.get(reply.stop_reason or "end_turn", "its reply was cut off")
        return Reply(answer, int(reply.usage.input_tokens), int(reply.usage.output_tokens), fault)
