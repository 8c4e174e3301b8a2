"""OpenAI, and the servers that speak its API. It uses Chat Completions, since most of those know nothing newer."""

from typing import Any

import openai

from cm_core.config.settings import Role
from cm_core.providers.remote import Reply, errors_as_failures

# By the reason why the model stopped.
_FAULTS = {"length": "its reply was cut off", "content_filter": "it refused"}
# For an estimate, where a server does not report the tokens.
_CHARACTERS_PER_TOKEN = 3


def chat(role: Role, api_key: str, instructions: str, text: str, most_tokens: int) -> Reply:
    options: dict[str, Any] = {"max_completion_tokens": most_tokens, "store": False}
    if role.base_url:
        # Other servers may know only the older name, and refuse what they do not know.
        options = {"max_tokens": most_tokens}
    with errors_as_failures(openai), _client(role, api_key) as client:
        reply = client.chat.completions.create(
            model=role.model,
            messages=[{"role": "system", "content": instructions}, {"role": "user", "content": text}],
            **options,
        )
        choice = reply.choices[0]
        fault = "it refused" if choice.message.refusal else _FAULTS.get(choice.finish_reason)
        answer = str(choice.message.content or "")
        if reply.usage is None:
            return Reply(answer, _estimated_tokens([instructions, text]), _estimated_tokens([answer]), fault)
        return Reply(answer, int(reply.usage.prompt_tokens), int(reply.usage.completion_tokens), fault)


def embed(role: Role, api_key: str, texts: list[str]) -> Reply:
    with errors_as_failures(openai), _client(role, api_key) as client:
        reply = client.embeddings.create(model=role.model, input=texts)
        vectors = []
        for item in sorted(reply.data, key=lambda item: item.index):
            vectors.append([float(value) for value in item.embedding])
        tokens = int(reply.usage.prompt_tokens) if reply.usage else _estimated_tokens(texts)
        fault = None if _are_usable(vectors, len(texts)) else "its reply is malformed"
        return Reply(vectors, tokens, fault=fault)


def transcribe(role: Role, api_key: str, audio: bytes, media_type: str) -> Reply:
    # The server tells the format by the file's name.
    subtype = media_type.partition("/")[2]
    suffix = subtype.removeprefix("x-").replace("mpeg", "mp3")
    with errors_as_failures(openai), _client(role, api_key) as client:
        reply = client.audio.transcriptions.create(model=role.model, file=(f"audio.{suffix}", audio, media_type))
        # Some models report a duration instead of tokens.
        input_tokens = int(getattr(reply.usage, "input_tokens", 0) or 0)
        output_tokens = int(getattr(reply.usage, "output_tokens", 0) or 0)
        return Reply(reply.text.strip(), input_tokens, output_tokens)


def _client(role: Role, api_key: str) -> openai.OpenAI:
    address = role.base_url or "https://api.openai.com/v1"
    return openai.OpenAI(api_key=api_key, base_url=address, timeout=role.timeout_seconds, max_retries=0)


def _estimated_tokens(texts: list[str]) -> int:
    return sum(len(text) for text in texts) // _CHARACTERS_PER_TOKEN


def _are_usable(vectors: list[list[float]], expected_count: int) -> bool:
    """Whether there is a vector for each text, all have one length, and none is all zeros."""
    lengths = {len(vector) for vector in vectors}
    return len(vectors) == expected_count and len(lengths) == 1 and all(any(vector) for vector in vectors)
