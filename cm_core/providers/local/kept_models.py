"""Remembers which prepared model a home last used, so that it can keep that one until another is ready.

Each role, "embedder" or "reranker", has a small file in the state folder.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, replace

from cm_core.config.home import Home
from cm_core.config.settings import FIRST_RELEASE_EMBEDDER, Settings
from cm_core.model.errors import BadInput
from cm_core.providers.local import models
from cm_core.providers.local.models import Model
from cm_core.store import files

# The settings that belong to each role's model. The first is its name.
_FIELDS = {
    "embedder": ("embedder_model", "embedder_query_prefix", "embedder_passage_prefix"),
    "reranker": ("reranker_model",),
}


@dataclass(frozen=True)
class KeptModel:
    """A prepared model, with the settings under which it was used."""

    model: Model
    settings: Settings
    # False if it merely lies in the cache, which several homes share.
    is_known_to_be_used: bool = True


def name_of(role: str, settings: Settings) -> str:
    return str(getattr(settings, _FIELDS[role][0]))


def configured(role: str, home: Home, settings: Settings) -> Model | None:
    """The model that the settings name, if it is prepared already."""
    try:
        return models.prepared(name_of(role, settings), home.cache)
    except BadInput:
        return None


def remember(role: str, home: Home, kept: KeptModel) -> None:
    record = {
        "folder": kept.model.folder.name,
        "settings": {field: getattr(kept.settings, field) for field in _FIELDS[role]},
    }
    file = home.state / f"{role}.json"
    data = json.dumps(record).encode()
    # Neither a full disk nor a state folder that has just been deleted should stop the model.
    with suppress(OSError):
        if home.state.is_dir() and files.read(file) != data:
            files.write(file, data)


def last_used(role: str, home: Home, settings: Settings) -> list[KeptModel]:
    """The model that this home last used, if the cache still has it.

    The first release kept no record. Without one, these are the models that it may have used, the likeliest first.
    """
    try:
        record = json.loads((home.state / f"{role}.json").read_bytes())
        model = models.in_folder(home.cache / "models" / record["folder"])
        earlier_settings = replace(settings, **record["settings"])
    except (OSError, ValueError, KeyError, TypeError):
        return _of_first_release(role, home, settings)
    return [KeptModel(model, earlier_settings)] if model else []


def _of_first_release(role: str, home: Home, settings: Settings) -> list[KeptModel]:
    possible_settings = [settings]
    if role == "embedder":
        possible_settings.append(replace(settings, embedder_model=FIRST_RELEASE_EMBEDDER))
    candidates = []
    for earlier_settings in possible_settings:
        with suppress(BadInput):
            if model := models.prepared_by_first_release(name_of(role, earlier_settings), home.cache):
                candidates.append(KeptModel(model, earlier_settings, is_known_to_be_used=False))
    return candidates


def stand_in(role: str, home: Home, settings: Settings) -> KeptModel | None:
    """What can serve while the configured model is missing.

    A model that this home may never have used stands in only for a default, or for another copy of itself.
    """
    name = name_of(role, settings)
    for kept in last_used(role, home, settings):
        if kept.is_known_to_be_used or name in (name_of(role, kept.settings), name_of(role, Settings())):
            return kept
    return None
