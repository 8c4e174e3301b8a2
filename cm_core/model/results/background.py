"""What a language model has done in the background."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class ModelAction:
    """One thing that the model has done. `kind` is superseded, kept_both or insight."""

    # That of the inbox's item, or of the insight.
    id: str
    kind: str
    # The action in one line.
    text: str
    # The ids of the notes and messages that it rests on.
    sources: list[str]
    model: str
    at: str


@dataclass(frozen=True, kw_only=True)
class ModelActions:
    """The actions that still stand, or those that were just undone, the latest first."""

    actions: list[ModelAction]
    # What is switched on for this workspace: "rivals", "distill", both or neither.
    switched_on: list[str]
    warnings: list[Notice]
