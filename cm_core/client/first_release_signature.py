"""The signature that a client of version 0.1.0 sends: a hash of the `repr` of its home and its settings."""

from dataclasses import replace

from cm_core.config.home import Home, short_hash
from cm_core.config.settings import FIRST_RELEASE_EMBEDDER, Role, Settings

# The fields that those classes had. They never change.
_FIELDS = {
    Home: "path state cache database_url postgres_bin",
    Role: "name provider model base_url api_key_env timeout_seconds input_price output_price send_audio",
    Settings: (
        "embedder_model embedder_query_prefix embedder_passage_prefix reranker_model backup_folder "
        "daemon_idle_minutes daemon_commit_after_seconds costs_budget costs_stop privacy_names eval_log_searches roles"
    ),
}


def signatures(home: Home, settings: Settings) -> set[str]:
    """Those that it may derive from the same config.toml. A model may be named there, or be its own default."""
    if embedder := settings.remote("embedder"):
        # It took the provider's prefixes for those of the local model.
        settings = replace(
            settings, embedder_query_prefix=embedder.query_prefix, embedder_passage_prefix=embedder.passage_prefix
        )
    readings = [settings, replace(settings, roles=tuple(map(_with_its_default_transcriber, settings.roles)))]
    if settings.embedder_model == Settings().embedder_model:
        readings += [replace(reading, embedder_model=FIRST_RELEASE_EMBEDDER) for reading in readings]
    return {short_hash(_repr((home, reading))) for reading in readings}


def _with_its_default_transcriber(role: Role) -> Role:
    return replace(role, model="gpt-4o-mini-transcribe") if role.name == "transcriber" else role


def _repr(value: object) -> str:
    if isinstance(value, tuple):
        items = ", ".join(_repr(item) for item in value)
        return f"({items},)" if len(value) == 1 else f"({items})"
    if names := _FIELDS.get(type(value)):
        fields = ", ".join(f"{name}={_repr(getattr(value, name))}" for name in names.split())
        return f"{type(value).__name__}({fields})"
    return repr(value)
