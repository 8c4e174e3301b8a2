"""OpenAI, and the servers that speak its API. Chat Completions, since most of those know nothing newer."""

from typing import Any

import openai

from cm_core.config.settings import Role
from cm_core.providers.remote import Reply, translated

_FAULTS = {"length": "its reply was cut off", "content_filter": "it refused"}


def chat(role: Role, key: str, instructions: str, text: str, most_tokens: int) -> Reply:
    limit: dict[str, Any] = (
        {"max_tokens": most_tokens} if role.base_url else {"max_completion_tokens": most_tokens, "store": False}
    )
    with translated(openai), _client(role, key) as client:
        reply = client.chat.completions.create(
            model=role.model,
            messages=[{"role": "system", "content": instructions}, {"role": "user", "content": text}],
            **limit,
        )
        choice, usage = reply.choices[0], reply.usage
        fault = "it refused" if choice.message.refusal else _FAULTS.get(choice.finish_reason)
        said = str(choice.message.content or "")
        if usage is None:
            return Reply(said, (len(instructions) + len(text)) // 3, len(said) // 3, fault)
        return Reply(said, int(usage.prompt_tokens), int(usage.completion_tokens), fault)


def embed(role: Role, key: str, texts: list[str]) -> Reply:
    with translated(openai), _client(role, key) as client:
        reply = client.embeddings.create(model=role.model, input=texts)
        vectors = [[*map(float, each.embedding)] for each in sorted(reply.data, key=lambda each: each.index)]
        is_whole = len(vectors) == len(texts) and len({*map(len, vectors)}) == 1 and all(map(any, vectors))
        tokens = int(reply.usage.prompt_tokens) if reply.usage else sum(map(len, texts)) // 3
        return Reply(vectors, tokens, 0, None if is_whole else "its reply is malformed")


def transcribe(role: Role, key: str, audio: bytes, media_type: str) -> Reply:
    suffix = media_type.partition("/")[2].removeprefix("x-").replace("mpeg", "mp3")
    with translated(openai), _client(role, key) as client:
        reply = client.audio.transcriptions.create(model=role.model, file=(f"audio.{suffix}", audio, media_type))
        tokens = (int(getattr(reply.usage, name, 0) or 0) for name in ("input_tokens", "output_tokens"))
        return Reply(reply.text.strip(), next(tokens), next(tokens))


def _client(role: Role, key: str) -> openai.OpenAI:
    address = role.base_url or "https://api.openai.com/v1"
    return openai.OpenAI(api_key=key, base_url=address, timeout=role.timeout_seconds, max_retries=0)
