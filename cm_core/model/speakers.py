"""Tells people from machines by what a message's speaker is called. Case, punctuation and versions do not count."""

import re
from functools import lru_cache

_USERS = frozenset(("user", "human"))
# Machines that take part in a conversation without being the one that the user talks to.
_HELPERS = frozenset(("subagent", "system", "tool", "function"))
# Whatever stands before one of these, it is a machine: "Support Bot".
_KINDS = frozenset(("assistant", "assistent", "ai", "ki", "bot", "chatbot", "agent", "model", "modell", "llm", "gpt"))
_PRODUCTS = frozenset(
    """
    aider anthropic bard chatgpt claude cline codex copilot cursor deepseek gemini gemma grok haiku kimi llama mistral
    mixtral ollama openai opus perplexity qwen slackbot sonnet windsurf
    """.split()  # noqa: SIM905
)
# These say which make or size a product is: "GitHub Copilot", "Claude Code".
_QUALIFIERS = frozenset(
    """
    bing call chat cli code coder desktop flash github google instruct large latest le max medium meta microsoft mini
    nano output preview pro prompt result small the thinking turbo ultra
    """.split()  # noqa: SIM905
)
_MACHINE_WORDS = _HELPERS | _KINDS | _PRODUCTS
# A version or a size, as in "gpt-4o" and "llama3:8b", with the letter that belongs to it.
_VERSION = re.compile(r"(?:\b[a-z])?\d[\d.]*[a-z]?\b|\d+", re.IGNORECASE)
_JOINED_KIND = re.compile(r"(?<=[a-z])(?=Bot|AI|GPT|Agent|Assistant)")
_WORD = re.compile(r"[^\W\d_]+")
_NAMES_REMEMBERED = 1024


def is_user(speaker: str) -> bool:
    """Whether it is the one whom an assistant works for. A speaker with a name may be anybody."""
    return speaker.lower() in _USERS


def is_role(word: str) -> bool:
    """Whether a word in lower case says what part someone has, and so is also an ordinary word."""
    return word in _USERS or word in _HELPERS or word in _KINDS


def is_machine(speaker: str) -> bool:
    """Claude and Support Bot are machines. Claude Monet, Jean-Claude and Ai Weiwei are not."""
    words = _words(speaker)
    return _names_only_machine(words) or bool(words and words[-1] in _KINDS)


def is_assistant(speaker: str) -> bool:
    """Whether it is the machine that the user talks to, and not a subagent, a tool or the system."""
    return is_machine(speaker) and _HELPERS.isdisjoint(_words(speaker))


def names_nobody(speaker: str) -> bool:
    """Whether no part of it can be a person's name."""
    return is_user(speaker) or _names_only_machine(_words(speaker))


def _names_only_machine(words: tuple[str, ...]) -> bool:
    telling_words = set(words) - _QUALIFIERS
    return bool(telling_words) and telling_words <= _MACHINE_WORDS


@lru_cache(_NAMES_REMEMBERED)
def _words(speaker: str) -> tuple[str, ...]:
    words: list[str] = []
    for word in _WORD.findall(_VERSION.sub(" ", speaker.replace("A.I.", "AI"))):
        is_known = word.lower() in _MACHINE_WORDS
        words += [word] if is_known else _JOINED_KIND.split(word)
    return tuple(word.lower() for word in words)
