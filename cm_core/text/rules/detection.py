"""Finds the sentences in which a user lays down a rule."""

import re

from cm_core.text.pasted import sentences
from cm_core.text.privacy.private_spans import without_private

_CUE = re.compile(r"(?i)\b(?:always|never|from now on|immer|nie|niemals|ab jetzt)\b")


def stated_rules(prompt: str) -> list[str]:
    """Returns the sentences of a user's message that lay down a rule, as they were typed."""
    return [sentence for sentence in sentences.split(without_private(prompt)) if _CUE.search(sentence)]
