"""The user's `config.toml`: the models, the daemon, and which roles a provider has."""

import hashlib
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from cm_core.model.errors import BadInput

ROLES = ("embedder", "reranker", "judge_a", "judge_b", "evaluator", "answerer", "enricher", "transcriber")
# The default of version 0.1.0. Homes have its vectors, and that version's clients still mean it.
FIRST_RELEASE_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CLAUDE_CODE = "claude-code"
_ADDRESS = r"https?://(?:[^\s/@]+@)?(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/\S*)?"
_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
# The default models: for each provider, and for the roles that only OpenAI's API can fill.
_CHAT_MODELS = {"anthropic": "claude-haiku-4-5", "openai": "gpt-5.4-mini", CLAUDE_CODE: "haiku"}
_OPENAI_ONLY = {"embedder": "text-embedding-3-small", "transcriber": "gpt-transcribe"}
# Claude Code has to start before it can ask.
_CLAUDE_CODE_TIMEOUT_SECONDS = 60.0
# These two keep a local model beside a provider, for hooks, private notes and outages.
_ROLES_WITH_LOCAL_MODEL = ("embedder", "reranker")
# The keys for that model in a table with a provider, and their names in a table without one.
_LOCAL_KEYS = {"local_model": "model", "local_query_prefix": "query_prefix", "local_passage_prefix": "passage_prefix"}
# The keys that only one role has.
_ROLE_OF_KEY = {"query_prefix": "embedder", "passage_prefix": "embedder", "minute_price": "transcriber"}
# E5 models were trained with a prefix before each text, and are known by their names.
_E5_NAME = re.compile(r"(?i)(?<![a-z0-9])e5(?![a-z0-9])")
_FINGERPRINT_LENGTH = 16
# No setting needs a number this large, and TOML would allow `inf`.
_NUMBER_LIMIT = 1e9


def prefix(kind: Literal["query", "passage"], configured: str | None, model: str) -> str:
    """What an embedder expects before each text of this kind."""
    if configured is not None:
        return configured
    return f"{kind}: " if _E5_NAME.search(Path(model).name) else ""


@dataclass(frozen=True, kw_only=True)
class Role:
    """One of the `ROLES`, from a table that has the key `provider`. Prices are euros for a million tokens."""

    name: str
    provider: str
    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    timeout_seconds: float = 20.0
    input_price: float | None = None
    output_price: float | None = None
    send_audio: bool = False
    # The program of the provider claude-code.
    command: str | None = None
    # The environment variable that holds more headers for the server.
    headers_env: str | None = None
    # False asks the server not to let the model think.
    thinking: bool = True
    # True asks the server to hold the model to the schema of each reply.
    force_json: bool = False
    query_prefix: str | None = None
    passage_prefix: str | None = None
    # Euros for a minute of speech.
    minute_price: float | None = None

    @property
    def key_variable(self) -> str | None:
        """The environment variable that holds the API key, if one is to be sent."""
        if self.api_key_env:
            return self.api_key_env
        if self.base_url:
            # The provider's own key is never sent to another address unasked.
            return None
        return _KEY_VARIABLES.get(self.provider)

    @property
    def fingerprint(self) -> str:
        """Tells this model from others, such as in the key of its stored vectors."""
        identity = ascii((self.provider, self.model, self.base_url))
        identity += prefix("passage", self.passage_prefix, self.model)
        return hashlib.sha256(identity.encode()).hexdigest()[:_FINGERPRINT_LENGTH]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is named for a table and a key: `daemon_idle_minutes` is `idle_minutes` in `[daemon]`."""

    embedder_model: str = "ibm-granite/granite-embedding-107m-multilingual"
    embedder_query_prefix: str | None = None
    embedder_passage_prefix: str | None = None
    reranker_model: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    backup_folder: str | None = None
    daemon_idle_minutes: float = 30.0
    daemon_commit_after_seconds: float = 20.0
    costs_budget: float = 10.0
    costs_stop: bool = False
    costs_daily_claude_calls: int = 100
    background_rivals: bool = False
    background_distill: bool = False
    background_daily_calls: int = 50
    background_backlog_days: float = 7.0
    background_wait_minutes: float = 5.0
    background_workspaces: tuple[str, ...] | None = None
    hooks_session_tokens: int = 10_000
    privacy_names: tuple[str, ...] = ()
    eval_log_searches: bool = True
    fidelity_use_model: bool = True
    roles: tuple[Role, ...] = ()

    @classmethod
    def of(cls, tables: dict[str, Any], file: Path) -> "Settings":
        """Checks the tables of a config.toml. `file` is only named in errors."""
        roles = []
        values = {}
        for table, entries in tables.items():
            if not isinstance(entries, dict):
                raise BadInput(f'{file}: "{table}" must be a table, such as [embedder] with model = "..." below it.')
            if _describes_role(table, entries):
                role_entries = {key: value for key, value in entries.items() if key not in _LOCAL_KEYS}
                roles.append(_role(file, table, role_entries))
                for key in _LOCAL_KEYS.keys() & entries.keys():
                    # Here, so that an error names the key as the file has it.
                    _checked(file, f"{table}.{key}", str, entries[key])
                entries = {name: entries[key] for key, name in _LOCAL_KEYS.items() if key in entries}
            for key, value in entries.items():
                values[f"{table}_{key}"] = _setting(file, table, key, value)
        return cls(roles=tuple(roles), **values)

    def remote(self, role: str) -> Role | None:
        """The role with this name, if a provider fills it."""
        configured = self._role_named(role)
        if configured and configured.provider != "local":
            return configured
        return None

    @property
    def has_background_model(self) -> bool:
        """Whether the user has asked for background work by a model, and has named one."""
        is_wanted = self.background_rivals or self.background_distill
        return is_wanted and self.remote("answerer") is not None

    def background_work(self, workspace: str) -> list[str]:
        """What the model is to do unasked in this workspace: "rivals", "distill", both or neither."""
        is_included = self.background_workspaces is None or workspace in self.background_workspaces
        if not is_included or not self.has_background_model:
            return []
        switches = {"rivals": self.background_rivals, "distill": self.background_distill}
        return [kind for kind, is_on in switches.items() if is_on]

    def judge_model(self, which: str) -> str | None:
        """The model of judge "a" or "b". None if that judge is not set."""
        configured = self._role_named(f"judge_{which}")
        if configured is None:
            return None
        # A local judge that names no model is the cross-encoder.
        return configured.model or self.reranker_model

    def _role_named(self, name: str) -> Role | None:
        return next((role for role in self.roles if role.name == name), None)


def _describes_role(table: str, entries: dict[str, Any]) -> bool:
    if table in _ROLES_WITH_LOCAL_MODEL:
        return "provider" in entries
    return table in ROLES


def _setting(file: Path, table: str, key: str, value: Any) -> Any:
    """Checks one key that is a field of `Settings`, and returns its value."""
    types = {field.name: field.type for field in fields(Settings) if field.name != "roles"}
    field_type = types.get(f"{table}_{key}")
    if field_type is None:
        names = ", ".join(name.replace("_", ".", 1) for name in types)
        raise BadInput(
            f'{file}: there is no setting "{table}.{key}". The settings are {names}, '
            f"and with a provider, the tables {', '.join(ROLES)}."
        )
    return _checked(file, f"{table}.{key}", field_type, value)


def _role(file: Path, name: str, entries: dict[str, Any]) -> Role:
    providers = _providers_for(name)
    provider = entries.get("provider")
    if provider == CLAUDE_CODE and name in _OPENAI_ONLY:
        raise BadInput(f'{file}: Claude Code cannot embed or transcribe, so "{name}.provider" must be openai.')
    if provider not in providers:
        raise BadInput(f'{file}: "{name}.provider" must be {" or ".join(providers)}.')
    types = {field.name: field.type for field in fields(Role) if field.name != "name"}
    if unknown_keys := sorted(entries.keys() - types):
        message = f'{file}: there is no setting "{name}.{unknown_keys[0]}". A role has {", ".join(types)}.'
        if "key" in unknown_keys[0]:
            message += " A key belongs in an environment variable."
        raise BadInput(message)
    for key in entries:
        if _ROLE_OF_KEY.get(key, name) != name:
            raise BadInput(f'{file}: remove "{name}.{key}". Only the {_ROLE_OF_KEY[key]} has that setting.')
    values = {key: _checked(file, f"{name}.{key}", types[key], value) for key, value in entries.items()}
    if "base_url" in values and not re.fullmatch(_ADDRESS, values["base_url"]):
        raise BadInput(f'{file}: "{name}.base_url" must be an address such as "http://localhost:11434/v1".')
    if "force_json" in values and provider != "openai":
        raise BadInput(f'{file}: "{name}.force_json" is only for the provider openai.')
    if provider == CLAUDE_CODE:
        _check_claude_code_role(file, name, values)
        values.setdefault("timeout_seconds", _CLAUDE_CODE_TIMEOUT_SECONDS)
    elif "command" in values:
        raise BadInput(f'{file}: "{name}.command" is only for the provider {CLAUDE_CODE}.')
    values.setdefault("model", _OPENAI_ONLY.get(name) or _CHAT_MODELS.get(provider, ""))
    return Role(name=name, **values)


def _check_claude_code_role(file: Path, name: str, values: dict[str, Any]) -> None:
    for key in ("base_url", "api_key_env", "headers_env"):
        if key in values:
            raise BadInput(f'{file}: remove "{name}.{key}". Claude Code uses its own address and login.')
    if "thinking" in values:
        raise BadInput(f'{file}: remove "{name}.thinking". It is not for Claude Code.')
    command = values.get("command", "")
    # A relative path would name another program in each project.
    if "/" in command and not command.startswith(("/", "~/")):
        raise BadInput(f'{file}: "{name}.command" must be a program\'s name or its full path.')


def _providers_for(role: str) -> list[str]:
    providers = ["openai"]
    if role not in _OPENAI_ONLY:
        providers += ["anthropic", CLAUDE_CODE]
    if role.startswith("judge"):
        providers.append("local")
    return providers


def _checked(file: Path, name: str, field_type: Any, value: Any) -> Any:
    """Returns the value if it suits the type of its field. A list becomes a tuple."""
    if field_type is float or float in get_args(field_type):
        is_number = type(value) in (int, float)
        if name.endswith(("price", "budget")):
            is_right = is_number and 0 <= value < _NUMBER_LIMIT
            wanted = "a number of 0 or more"
        else:
            is_right = is_number and 0 < value < _NUMBER_LIMIT
            wanted = "a number above 0"
    elif field_type is int:
        is_right = type(value) is int and 0 <= value < _NUMBER_LIMIT
        wanted = "a whole number of 0 or more"
    elif field_type is bool:
        is_right = isinstance(value, bool)
        wanted = "true or false"
    elif field_type in (tuple[str, ...], tuple[str, ...] | None):
        is_right = isinstance(value, list) and all(isinstance(item, str) for item in value)
        wanted = "a list of texts"
    else:
        is_right = isinstance(value, str)
        wanted = "text in quotes"
    if not is_right:
        if isinstance(value, str) and field_type in (float, float | None, int, bool):
            wanted += ", without quotes"
        raise BadInput(f'{file}: "{name}" must be {wanted}.')
    return tuple(value) if isinstance(value, list) else value
