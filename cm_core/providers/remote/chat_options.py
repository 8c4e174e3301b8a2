"""The options of a request for Chat Completions, about which servers disagree.

The limit of a reply has two names. OpenAI's newer models refuse the old one, also behind a proxy, while Ollama ignores
the new one and writes without limit. So another server gets both, and then goes without whatever it refuses by name.
"""

import re
from typing import Any

from cm_core.config.settings import Role

Options = dict[str, Any]

_OLD_LIMIT = "max_tokens"
_NEW_LIMIT = "max_completion_tokens"
# OpenAI and Ollama heed the first, and llama.cpp and vLLM the second.
_WITHOUT_THINKING: Options = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
# Tells a complaint about a name from one about its value.
_UNKNOWN_NAME = re.compile(r"(?i)unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|not permitted")


def first(role: Role, most_tokens: int) -> Options:
    if not role.base_url:
        effort = {} if role.thinking else {"reasoning_effort": "none"}
        return {_NEW_LIMIT: most_tokens, "store": False, **effort}
    limits = {_OLD_LIMIT: most_tokens, _NEW_LIMIT: most_tokens}
    return limits if role.thinking else limits | _WITHOUT_THINKING


def alternatives(refused: Options, complaint: str) -> list[Options]:
    """What may satisfy a server that has complained about these options, the likeliest first. All keep a limit."""
    named = [name for name in _WITHOUT_THINKING if name in refused and name in complaint]
    if named:
        return [_without(refused, *named)]
    most_tokens = refused.get(_OLD_LIMIT) or refused[_NEW_LIMIT]
    others = _without(refused, _OLD_LIMIT, _NEW_LIMIT)
    return [others | {name: most_tokens} for name in _limits_to_try(complaint)]


def _limits_to_try(complaint: str) -> list[str]:
    if _OLD_LIMIT in complaint and _NEW_LIMIT in complaint:
        # It asks for one in place of the other, or for only one of them.
        return [_NEW_LIMIT, _OLD_LIMIT]
    if _NEW_LIMIT in complaint:
        return [_OLD_LIMIT]
    if _OLD_LIMIT in complaint and _UNKNOWN_NAME.search(complaint):
        return [_NEW_LIMIT]
    return []


def _without(options: Options, *names: str) -> Options:
    return {name: value for name, value in options.items() if name not in names}
