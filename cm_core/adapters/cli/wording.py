"""The notices that are worded otherwise for someone at a terminal, who can be told a flag."""

from cm_core.model.notice import Wording
from cm_core.model.notice_codes import Code

WORDING: Wording = {
    Code.NO_SUCH_KIND: '"{kind}" is no kind. Use note or message; types such as decision go in --type.',
    Code.SAVED_AS_ENDED: "The note ended on {day}, so only --all and --as-of find it.",
    Code.TEXT_WOULD_BE_ERASED: (
        "The new text is empty, which would erase the note's text. If you mean it, add --allow-empty."
    ),
    Code.STILL_ENDED: 'It ended on {day}. To make it current, add --valid-until "".',
    Code.OTHER_WORKSPACE: "{id} is in the workspace {workspace}. Save the new note there too: -w {workspace}.",
    Code.PRIVATE_TAG_REFUSED: (
        "A tag or a property's name cannot be <private>. Put that in the text, or give --private."
    ),
    Code.NOT_DELETED: (
        "{id} is not deleted. For an earlier version, give --to COMMIT; cm history {id} lists them.{namesakes}"
    ),
    Code.PREVIEW_OUTDATED: (
        "{id} is another note than the preview showed. Nothing was erased. Look again, without --yes."
    ),
    Code.COPIES_REMAIN: (
        "The copies still hold the text. Forget them by their ids; for backups, repeat this with --copies."
    ),
    Code.FOLDER_OF_EARLIER_SKILL: (
        "{home}/{folder} belongs to the earlier Context Memory skill, and is left as it is. "
        'To take over its notes, run: cm import "{home}/{folder}" -w "{workspace}" -p "{home}"'
    ),
    Code.REPOSITORY_USES_OTHER_WORKSPACE: (
        "Work inside {folder} uses the workspace {workspace}. To curate into that, add -w {workspace}."
    ),
}
