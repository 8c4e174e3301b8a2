"""OpenAI, and the servers that speak its API. It uses Chat Completions, since most of those know nothing newer."""

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam

from cm_core.config.settings import Role
from cm_core.providers.remote import Failure, Fault, Reply, chat_options, chat_reply, errors_as_failures, headers
from cm_core.providers.remote.chat_options import Options
from cm_core.providers.reply_schemas import Schema

# By the reason why the model stopped.
_FAULTS = {"length": Fault.CUT_OFF, "content_filter": Fault.REFUSED}
# Where other servers put a model's thoughts.
_THOUGHT_FIELDS = ("reasoning", "reasoning_content")
# For an estimate, where a server does not report the tokens.
_CHARACTERS_PER_TOKEN = 3


def chat(role: Role, api_key: str, instructions: str, text: str, most_tokens: int, schema: Schema | None) -> Reply:
    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": text},
    ]
    options = chat_options.first(role, most_tokens)
    if schema:
        options["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    with errors_as_failures(openai), _client(role, api_key) as client:
        reply = _complete(client, role, messages, options)
        choice = reply.choices[0]
        answer = str(choice.message.content or "")
        tokens = (_estimated_tokens([instructions, text]), min(_estimated_tokens([answer]), most_tokens))
        if reply.usage:
            tokens = (int(reply.usage.prompt_tokens), int(reply.usage.completion_tokens))
        return chat_reply(
            answer,
            has_separate_thought=_has_separate_thought(reply),
            fault=Fault.REFUSED if choice.message.refusal else _FAULTS.get(choice.finish_reason),
            tokens=tokens,
            most_tokens=most_tokens,
        )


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
        file = (f"audio.{suffix}", audio, media_type)
        reply = client.audio.transcriptions.create(model=role.model, file=file, response_format="json")
        # A model reports either tokens or a duration.
        input_tokens = int(getattr(reply.usage, "input_tokens", 0) or 0)
        output_tokens = int(getattr(reply.usage, "output_tokens", 0) or 0)
        seconds = float(getattr(reply.usage, "seconds", 0) or 0)
        return Reply(reply.text.strip(), input_tokens, output_tokens, seconds=seconds or None)


def _complete(
    client: openai.OpenAI, role: Role, messages: list[ChatCompletionMessageParam], options: Options
) -> ChatCompletion:
    """Sends the request, and again with other options for as long as the server complains of one."""
    refused = []
    while True:
        try:
            with errors_as_failures(openai):
                return client.chat.completions.create(model=role.model, messages=messages, extra_body=options)
        except Failure as failure:
            refused.append(options)
            untried = [other for other in chat_options.alternatives(options, failure.complaint) if other not in refused]
            if not untried:
                raise
            options = untried[0]


def _has_separate_thought(reply: ChatCompletion) -> bool:
    """OpenAI only counts the thoughts, and other servers send them."""
    details = reply.usage.completion_tokens_details if reply.usage else None
    if details and details.reasoning_tokens:
        return True
    return any(getattr(reply.choices[0].message, field, None) for field in _THOUGHT_FIELDS)


def _client(role: Role, api_key: str) -> openai.OpenAI:
    address = role.base_url or "https://api.openai.com/v1"
    client = openai.OpenAI(api_key=api_key, base_url=address, timeout=role.timeout_seconds, max_retries=0)
    if role.base_url:
        # The SDK has taken these from the environment, where they are meant for OpenAI.
        client.admin_api_key = None
        client.organization = None
        client.project = None
    headers.confine(client, role)
    return client


def _estimated_tokens(texts: list[str]) -> int:
    return sum(len(text) for text in texts) // _CHARACTERS_PER_TOKEN


def _are_usable(vectors: list[list[float]], expected_count: int) -> bool:
    """Whether there is a vector for each text, all have one length, and none is all zeros."""
    lengths = {len(vector) for vector in vectors}
    return len(vectors) == expected_count and len(lengths) == 1 and all(any(vector) for vector in vectors)
