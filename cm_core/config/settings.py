"""The user's `config.toml`: the models, the daemon, and which roles a provider has."""

import hashlib
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_args

from cm_core.model.errors import BadInput

ROLES = ("embedder", "reranker", "judge_a", "judge_b", "evaluator", "answerer", "enricher", "transcriber")
_ADDRESS = r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/\S*)?"
_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_CHAT_MODELS = {"anthropic": "claude-haiku-4-5", "openai": "gpt-5.4-mini"}
_OPENAI_ONLY = {"embedder": "text-embedding-3-small", "transcriber": "gpt-4o-mini-transcribe"}


@dataclass(frozen=True, kw_only=True)
class Role:
    """A table that has the key `provider`. Prices are euros for a million tokens."""

    name: str
    provider: str
    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    timeout_seconds: float = 20.0
    input_price: float | None = None
    output_price: float | None = None
    send_audio: bool = False

    @property
    def key_variable(self) -> str | None:
        """The provider's own key is never sent to another address unasked."""
        return self.api_key_env or (None if self.base_url else _KEY_VARIABLES.get(self.provider))

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii((self.provider, self.model, self.base_url)).encode()).hexdigest()[:16]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The field `daemon_idle_minutes` is the key `idle_minutes` of the table `daemon`."""

    embedder_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    embedder_query_prefix: str | None = None
    embedder_passage_prefix: str | None = None
    reranker_model: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    backup_folder: str | None = None
    daemon_idle_minutes: float = 30.0
    daemon_commit_after_seconds: float = 20.0
    costs_budget: float = 10.0
    costs_stop: bool = False
    privacy_names: tuple[str, ...] = ()
    eval_log_searches: bool = True
    roles: tuple[Role, ...] = ()

    @classmethod
    def of(cls, tables: dict[str, Any], file: Path) -> "Settings":
        known = {setting.name: setting.type for setting in fields(cls) if setting.name != "roles"}
        values: dict[str, Any] = {"roles": ()}
        for table, entries in tables.items():
            if not isinstance(entries, dict):
                raise BadInput(f'{file}: "{table}" must be a table, such as [embedder] with model = "..." below it.')
            if table in ROLES and ("provider" in entries or table not in ("embedder", "reranker")):
                # The local model stays, for hooks, private notes and outages.
                local = {
                    key: entries[key] for key in ("local_model", "query_prefix", "passage_prefix") if key in entries
                }
                values["roles"] += (_role(file, table, {k: v for k, v in entries.items() if k not in local}),)
                entries = {key.removeprefix("local_"): value for key, value in local.items()}
            for key, value in entries.items():
                if (kind := known.get(f"{table}_{key}")) is None:
                    names = ", ".join(name.replace("_", ".", 1) for name in known)
                    raise BadInput(
                        f'{file}: there is no setting "{table}.{key}". The settings are {names}, '
                        f"and with a provider, the tables {', '.join(ROLES)}."
                    )
                values[f"{table}_{key}"] = _checked(file, f"{table}.{key}", kind, value)
        return cls(**values)

    def remote(self, role: str) -> Role | None:
        return next((each for each in self.roles if each.name == role and each.provider != "local"), None)

    def judge(self, which: str) -> Role:
        """With no key, the cross-encoder is the first judge, and the embedder's similarity the second."""
        usual = self.reranker_model if which == "a" else self.embedder_model
        given = next((each for each in self.roles if each.name == f"judge_{which}"), None)
        if given and given.model:
            return given
        return Role(name=f"judge_{which}", provider="local", model=self.reranker_model if given else usual)


def _role(file: Path, name: str, entries: dict[str, Any]) -> Role:
    providers = ["openai", *["anthropic"] * (name not in _OPENAI_ONLY), *["local"] * name.startswith("judge")]
    if (provider := entries.get("provider")) not in providers:
        raise BadInput(f'{file}: "{name}.provider" must be {" or ".join(providers)}.')
    known = {setting.name: setting.type for setting in fields(Role) if setting.name != "name"}
    if unknown := sorted(entries.keys() - known):
        hint = " A key belongs in an environment variable." * ("key" in unknown[0])
        raise BadInput(f'{file}: there is no setting "{name}.{unknown[0]}". A role has {", ".join(known)}.{hint}')
    given = {key: _checked(file, f"{name}.{key}", known[key], value) for key, value in entries.items()}
    if "base_url" in given and not re.fullmatch(_ADDRESS, given["base_url"]):
        raise BadInput(f'{file}: "{name}.base_url" must be an address such as "http://localhost:11434/v1".')
    given.setdefault("model", _OPENAI_ONLY.get(name) or _CHAT_MODELS.get(provider, ""))
    return Role(name=name, **given)


def _checked(file: Path, name: str, kind: Any, value: Any) -> Any:
    if float in (kind, *get_args(kind)):
        may_be_zero = name.endswith(("price", "budget"))
        is_right = type(value) in (int, float) and (0 < value < 1e9 or (may_be_zero and value == 0))
        wanted = "a number of 0 or more" if may_be_zero else "a number above 0"
    elif kind is bool:
        is_right, wanted = isinstance(value, bool), "true or false"
    elif kind == tuple[str, ...]:
        is_right, wanted = isinstance(value, list) and all(isinstance(each, str) for each in value), "a list of texts"
    else:
        is_right, wanted = isinstance(value, str), "text in quotes"
    if not is_right:
        raise BadInput(f'{file}: "{name}" must be {wanted}.')
    return tuple(value) if isinstance(value, list) else value
