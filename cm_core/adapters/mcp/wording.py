"""The notices that are worded otherwise for an agent, which has tools and may have no terminal."""

from cm_core.model.notice import Wording
from cm_core.model.notice_codes import Code

WORDING: Wording = {
    Code.VECTORS_PENDING: "{what} in {workspace} are found by keywords only, until their vectors are ready.",
    Code.SAVED_AS_ENDED: "The note ended on {day}, so only memory_search with as_of finds it.",
    Code.TEXT_WOULD_BE_ERASED: (
        "The new text is empty, which would erase the note's text. To remove the note, use memory_delete."
    ),
    Code.STILL_ENDED: "It ended on {day}, and no tool can change that. If it is true again, tell the user.",
    Code.OTHER_WORKSPACE: '{id} is in the workspace {workspace}. Save the new note there too, with scope "global".',
    Code.PRIVATE_TAG_REFUSED: "A tag or a property's name cannot be <private>. Leave it out.",
    Code.SUCCESSOR_REMOVED: "{id} stays superseded, and no tool can change that. If it is true again, tell the user.",
}
