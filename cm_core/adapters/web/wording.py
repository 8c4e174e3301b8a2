"""The notices that are worded otherwise for someone at the web page, who has buttons and no flags."""

from cm_core.model.notice import Wording
from cm_core.model.notice_codes import Code

WORDING: Wording = {
    Code.VECTORS_PENDING: "{what} in {workspace} are found by keywords only, until their vectors are ready.",
    Code.TEXT_WOULD_BE_ERASED: (
        "The new text is empty, which would erase the note's text. To remove the note, delete it."
    ),
    Code.STAYS_PRIVATE: "{id} stays private. To change that, edit the note.",
    Code.SECRET_NOT_COMMITTED: "{name} holds a secret, and is not committed. The Health page says where.",
}
