"""Every warning, problem and state, with its usual sentence. A new warning is a new line here.

A sentence has to suit any reader, so it may name a whole command, and never a bare flag. An adapter that can say it
better for its own reader has the code in its `wording.py`. The JSON shows the names, so a released name stays.
"""

from enum import Enum, unique


@unique
class Code(Enum):
    @property
    def json_name(self) -> str:
        return self.name.lower()

    # Searching
    NO_NOTES_YET = "The workspace {workspace} has no notes yet."
    NO_SUCH_KIND = '"{kind}" is no kind. Use note or message. A type, such as decision, has a filter of its own.'
    GLOBAL_LEFT_OUT = "The workspace global was left out. {error}"
    SEARCHED_FILES = "Searched the files by keywords only, because the index is not available: {reason}."
    SEARCHED_BY_KEYWORDS = "Searched by keywords only, because the model is not ready: {reason}."
    STILL_INDEXING = "{workspace} is still being indexed, so hits may be missing."
    VECTORS_PENDING = (
        "{what} in {workspace} are found by keywords only, until their vectors are ready. cm index waits for that."
    )
    VECTOR_DOES_NOT_FIT = "The query's vector does not fit the configured model, so the text was embedded."
    NOT_RERANKED = "The hits were not reranked, because the cross-encoder is not ready: {reason}."
    RIVALS_NOT_LOOKED_FOR = "Later statements that replace earlier ones may have been missed: {reason}."
    CHORE_FAILED = "{consequence}, because {reason}. {retry} tries again."
    CHORE_NOT_POSSIBLE = "{consequence}, because {reason}."
    RERANKER_FAILED = "The reranker is missing, so a question gets passages and no sentence: {reason}."
    RERANKED_LOCALLY = "The hits were reranked locally only, because {reason}."
    SEARCHED_WITH_LOCAL_MODEL = "Searched with the local model, because {reason}."
    PROVIDER_VECTORS_BEHIND = "Only the local vectors are current, because {reason}."
    SHOWN_AS_OF_DAY = "{matched} matched, but was not valid on {day}. {shown} was, and is shown instead."
    SHOWN_SUCCESSOR = "{matched} matched, but is superseded. Its current successor {shown} is shown instead."

    # Answers and language models
    PRIVATE_HITS_WITHHELD = "Private notes among the hits were not shown to the model."
    READ_AS_FOLLOW_UP = 'This was read as a follow-up to "{question}".'
    EXTRACT_IS_UNSURE = "This is the closest sentence, and may not answer the question."
    EXTRACT_MAY_BE_REPLACED = 'A later statement may have replaced this: "{text}" ({id}, {date}).'
    EXTRACT_MAY_REPLACE = 'An earlier statement may say otherwise: "{text}" ({id}, {date}).'
    NO_SENTENCE_PICKED = "No sentence was picked as the answer, because the cross-encoder is not ready: {reason}."
    PASSAGES_ONLY = "These are only the best passages, because {reason}."
    ANSWER_CITES_NOTHING = "The model gave an answer that cites nothing that was retrieved, so it is not shown."
    CITATIONS_LEFT_OUT = "The model also cited passages that were not retrieved. Those citations are left out."
    ANSWER_NOT_RATED = "The answer was not rated, because {reason}."
    INSIGHT_LEFT_OUT = "An insight was left out: {reason}."
    ABOUT_INSIGHT = "{id}: {warning}"
    PRICE_UNKNOWN = "The price of {model} is not known. Set input_price and output_price for it."
    MINUTE_PRICE_UNKNOWN = "The price of {model} is not known. Set minute_price, or input_price and output_price."
    REPLY_LIMIT_IGNORED = "The server of {model} has ignored the limit of {limit} tokens for a reply."
    ASKED_WITHOUT_THINKING = (
        "The {role} spent its reply on thinking, and was asked again without. "
        "To save the first call, set thinking = false in [{role}]."
    )
    FEWER_PASSAGES = "The model saw only the best {shown} of {found} passages, because its context is too small."
    BUDGET_REACHED = "The budget of {budget:g} EUR is used up. No more calls are made."
    BUDGET_EXCEEDED = "The budget of {budget:g} EUR is used up. To stop there, set stop = true in [costs]."
    BACKGROUND_NOT_UNDONE = "{id} was left as it is: {reason}."
    BACKGROUND_STOPPED = "The model's background work has stopped for now: {reason}."
    BACKGROUND_WITHOUT_MODEL = "Background work is switched on, but it needs a model as [answerer] in config.toml."
    CALLED_OVER_BUDGET = "This month's calls have cost {spent:.2f} EUR, and the budget is {budget:g} EUR. See cm costs."
    COST_NOT_LOGGED = "A call's cost was not logged: {reason}."

    # Saving and changing notes
    SAVED_AS_ENDED = "The note ended on {day}, so only a search that includes ended notes finds it."
    REPEATS_ENDED_NOTE = (
        "{id} has this title and text, and is {status}. If it is true again, supersede its successor, or update it."
    )
    REPEAT_NOT_APPLIED = (
        "{id} has this title and text, so this was not applied: {fields}. Update the note to change that."
    )
    LOOKS_LIKE_TYPO = '"{name}" was saved as a {what} of your own. Did you mean "{meant}"?'
    SIMILAR_BY_WORDING = "Similar notes were looked for by wording only: {reason}."
    TEXT_WOULD_BE_ERASED = (
        "The new text is empty, which would erase the note's text. "
        "If you mean it, pass allow_empty=True, or run cm update --allow-empty."
    )
    STILL_ENDED = "It ended on {day}. To make it current, clear its valid_until."
    TAG_STANDS_IN_TEXT = "#{tag} also stands in the text, so the note keeps that tag."
    OTHER_WORKSPACE = "{id} is in the workspace {workspace}. Save the new note there too."
    MERGE_CHANGED_STATUS = "{id} was {before}, and its text now counts as {after}."
    PROPERTY_NOT_MERGED = 'The property "{property}" of {id} was not taken over. Its history has it.'
    SUCCESSOR_REMOVED = '{id} stays superseded. If it is true again: cm update {id} --status active --valid-until ""'
    ACTIVE_AGAIN = "{id} is active again, with no last day."
    ACTIVE_AGAIN_UNTIL = "{id} is active again, until {day}."
    THOUGHTS_UNSORTED = "Some thoughts are sorted only by their wording so far, so tasks may be missing. Run cm index."
    THOUGHT_RENEWED = "{id} has this text. It is open again, and any day in it is counted anew."
    SAVED_AND_REMOVED = "It was saved earlier, and has been removed since."
    HEADER_LEFT_BROKEN = "{path}, {fault}. The header was left as it is."
    SECRET_NOT_COMMITTED = "{name} holds a secret, and is not committed. See cm status."
    COMMIT_NOT_QUEUED = "Saved, but not committed yet: {reason}."
    COMMIT_WAITING = "Saved, but not committed yet: {reason}. It will be committed once git works again."
    NOT_COMPARED_BY_MEANING = "Notes were not compared by meaning, because the index is not available: {reason}."

    # Review
    ANSWERED_BEFORE = "{id} had been {verdict} before, and nothing was changed."
    REPLACED_BY_PRIVATE = "{new} is private, so agents no longer get {old} or what replaces it."
    MERGED_AS_PRIVATE = "One of the two was private, so {id} is private with the text of both."
    PUBLIC_AGAIN = "{id} is no longer private, as before the answer."
    ANSWER_OVERRULED = "Two machines answered {id} differently. It counts as {verdict}, and the other answer is undone."
    ANSWER_OUTDATED = (
        "Two machines answered {id} differently. It counts as accepted, since that can no longer be undone."
    )

    # Private notes
    PRIVATE_TAG_REFUSED = (
        "A tag or a property's name cannot be <private>. Put that in the text, or make the whole note private."
    )
    PARTS_STAY_PUBLIC = "Its parts are notes of their own, and stay public. Ingest it again with cm ingest --private."
    PRIVATE_BY_SOURCE = "{id} stays private, because it rests on a private note or is a copy of one."
    SUCCESSOR_MADE_PRIVATE = "{new} is now private, as {old} is."
    PRIVATE_SPANS_KEPT = "The text in <private> tags is kept in the file, and is withheld from agents and providers."
    PRIVATE_SPANS_LEFT_OUT = "Text in <private> tags was left out."
    PRIVATE_BY_SPANS = "It has <private> text, so the note is private."

    # Derived notes and their sources
    NOT_IN_SOURCES = 'Fidelity: no source has {details}, in "{sentence}".'
    NEGATION_DIFFERS = 'Fidelity: "{sentence}" and its source differ by a negation.'
    LOOKS_PADDED = "Density: the text looks padded; {why}."
    UNSUPPORTED_SENTENCE = 'Fidelity: no source says anything like "{sentence}".'
    HIT_IS_UNSUPPORTED = 'The sources of {id} may not bear out "{sentence}". Read them before you rely on it.'

    # Restoring and forgetting
    RESTORED_WITH_NEW_ID = "Another note has had its id since, so this one is now {id}."
    NOT_DELETED = "{id} is not deleted. For an earlier version, name its commit; cm history {id} lists them.{namesakes}"
    STAYS_PRIVATE = "{id} stays private. To change that: cm update {id} --no-private"
    STAYS_SUPERSEDED = "{id} stays superseded."
    PREVIEW_OUTDATED = "{id} is another note than the preview showed. Nothing was erased. Look at a new preview first."
    NOT_IN_PREVIEW = "{path} stays, because it was not in the preview."
    COPIES_REMAIN = (
        "The copies still hold the text. Forget them by their ids; for backups, repeat this and include the copies."
    )
    SAME_ID_STAYS = "{path} has the same id in it. It stays, as a note of its own, without that line."
    FORGOTTEN_BEFORE = "It was forgotten before, so only backups can still be found. Forget other copies by their ids."
    CONVERSATION_CLOSED = "Nothing more of this conversation will be stored, even if it goes on."
    BACKUPS_REPLACED = "The backups in {folder} were replaced by {name}."
    SERVER_NOT_PURGED = "The server in CM_DATABASE_URL could not be reached. Run cm index once it is back."
    GIT_IS_BUSY = "Nothing can be erased while {error}."
    STASH_IN_THE_WAY = "{folder} has a git stash, which would be lost. Apply or drop it first."
    WORKTREE_IN_THE_WAY = "The git worktree {folder} holds it too. Remove that first, with git worktree remove."
    OBJECT_REMAINS = "git still holds the object {object} in {folder}: in a tag, a .keep pack or an alternate."

    # Sync and backup
    VAULT_NOT_SYNCED = "The notes in the vault {vault} are not synced. Use the vault's own means."
    PUSH_NEEDS_CONSENT = (
        "Nothing was pushed to {remote}, which still has what is forgotten here. "
        "Run cm sync --yes to erase it there, which rewrites its history."
    )
    BACKUPS_HOLD_FORGOTTEN = (
        "This machine's backups may still hold what is forgotten. cm forget ID --copies lists them."
    )
    NO_LONGER_SYNCED = "{path} is in .gitignore now. It stays on this machine, and is no longer synced."
    ERASED_HERE = "Erased here, because they are forgotten: {ids}."
    FILE_KEPT_IN_DOUBT = (
        "{path} was kept, though it may have text of a forgotten note. Look at it, and forget it too if it has."
    )
    VERSION_KEPT_IN_DOUBT = (
        "{path} was kept in the history as {name}, though it may have text of a forgotten note. "
        "Look at it with cm history {name} --diff, and forget it too if it has."
    )
    DELETED_AND_CHANGED = "{path} was deleted on one side and changed on the other, so it stays."
    FILE_CHANGED_TWICE = "Both sides changed {path}. The other version is {other}."
    NOTE_CHANGED_TWICE = "Both sides changed {id}. The other version is the note {other}."
    ID_TAKEN = "The remote has another note {id}. {path} is now {new_id}."
    PATH_TAKEN = "The remote has another note at {path}. The one from here is now {new_path}."
    PRIVATE_ON_OTHER_SIDE = "{path} has text that the other side made private, and is now private."
    ID_STILL_SHARED = "Another machine still shares {id}. {path} is now {new_id}."
    HAS_PRIVATE_TEXT = "{path} has the text of the private note {id}, and is now private too."
    SUCCESSION_CYCLE = "{newer} and {older} supersede each other. Undo one: cm unrelate {newer} supersedes {older}"
    BACKUP_LACKS_FILES = "The backup lacks {what}: {paths}{more}."
    BACKUP_INCOMPLETE = "The backup lacks some files. cm backup tells the user which."
    RESTORED_INCOMPLETE = "When this backup was made, {count:,} of the workspace's files were left out."
    REMOTES_NOT_CONNECTED = "The backup names remotes, which are not connected. If they are yours, run: {command}"

    # Import and export
    REPOSITORY_USES_OTHER_WORKSPACE = (
        "Work inside {folder} uses the workspace {workspace}. To curate into that, name it."
    )
    PARTS_JOINED = "{path} may have only {most} notes, so the last of them holds {count} parts. No text was left out."
    NOTHING_TO_CURATE = "{folder} has nothing to note."
    NOTHING_TO_CURATE_ON_FOCUS = "{folder} has nothing to note on {focus}."
    UNCHANGED = "{subject} is unchanged."
    PARTLY_READ = "{path}: {gap}"
    MARKED_AS_LEFT_OUT = "{path}: Left out, and marked in the note: {things}."
    PARTLY_IMPORTED = "{remark}"
    MESSAGES_KEPT_AS_IMPORTED = "An earlier import stored {messages} with another text. Messages are never changed."
    FILE_NAMED_LIKE_CLIENT = "This read {path}. For that coding agent's history, run: cm import {name} --history"
    NO_HISTORY = "{client} has kept nothing in {root}."
    NO_HISTORY_HERE = "{client} has kept nothing of {folder}. To bring in all projects, run: cm import {name} --all"
    HISTORY_SKIPPED_WHILE_OFF = "Capture is off in {workspace}, so its history was skipped."
    HISTORY_BEFORE_CAPTURE_ON = (
        "Capture was once off in {workspace}, and it is not known since when. "
        "So all from before it was switched on again, at {time}, is left out."
    )
    HISTORY_OFF_THE_RECORD = "What was said or noted in {workspace} while capture was off is left out."
    HISTORY_OF_VANISHED_PROJECT = "{folder} is gone, so its history has a workspace of its own: {workspace}"
    EDITED_NOTE_KEPT = "{id} is no longer in its source. It has been edited, and is kept."
    PRIVATE_NOTES_NOT_EXPORTED = "What is private is left out of {formats}: {count} of the notes."
    PRIVATE_SPANS_NOT_EXPORTED = "Text in <private> tags is left out of every format but {lossless}."
    CANVAS_OUTSIDE_VAULT = "The canvas shows its notes once it lies in {folder}."
    NOTE_NOT_EXPORTED = "{path} was left out. {problem}"
    LABELS_NOT_EXPORTED = "{path} was left out: {reason}."

    # Workspaces
    FILES_NOT_COMMITTED = "The files are not committed yet: {reason}."
    VAULT_IS_GLOBAL = "As the workspace global, this vault is part of every project's searches."
    FOLDER_NOT_LINKED = "This folder still uses the workspace {current}. To change that: cm link {workspace}"
    FOLDER_OF_EARLIER_SKILL = (
        "{home}/{folder} belongs to the earlier Context Memory skill, and is left as it is. "
        'To take over its notes, run: cm import "{home}/{folder}" -w "{workspace}"'
    )
    WORKSPACE_IS_NEW = "The workspace {workspace} does not exist yet. Its first note creates it."

    # Evaluation
    FEWER_QUERIES_DRAWN = "Only {drawn} of {wanted} could be drawn."
    FEW_MESSAGES = "There are few {length} messages."
    PRIVATE_NOTES_NOT_JUDGED = "Private notes are not shown to a provider. Label those yourself."
    JUDGE_FAILED = "Some results have no score, because {reason}. Judge again later."
    JUDGE_REPLACED = (
        "The second judge is search's own embedder, which says little, because the NLI model is missing: {reason}. "
        "Judge again later, or give your labels with cm eval label."
    )
    JUDGE_GAVE_NO_SCORE = "Some results have no score, because a judge gave none from 0 to 1."
    WEIGHTS_NOT_BETTER = (
        "On the golden set, these weights are {verdict}. Keep the current ones, or get more evidence with "
        "cm eval sample and cm eval label."
    )
    QUERIES_WITHOUT_LABEL = (
        "Queries with no relevant label are left out: {count}. If search has missed their answers, the figures are too "
        "high. Label them with cm eval label."
    )
    FEW_QUERIES = (
        "The figures rest on too few queries: {count}, where it takes {enough}. "
        "Get more with cm eval sample, and label them with cm eval label."
    )
    MANY_HITS_DISPUTED = (
        "{share:.0%} of the hits have no label, mostly because the judges disagree, and count as not relevant. "
        "Break the ties with cm eval label."
    )
    MANY_HITS_UNLABELLED = (
        "{share:.0%} of the hits have no label, and count as not relevant. "
        "Have them judged with cm eval judge, or label them with cm eval label."
    )
    RECALL_OF_FOUND_ONLY = (
        "Recall and nDCG may be too high: for {count} of the queries, only what search has found has a label. "
        "Name the answers that it misses with cm eval label QUERY_ID ID yes, or add queries with their answers "
        "with cm eval add."
    )
    JUDGES_AGREE_LITTLE = (
        "The judges agree too little to label by themselves (kappa {kappa:.2f}). Give your labels with cm eval label."
    )
    JUDGES_NOT_CHECKED = (
        "Judges alone can show a large difference, but not a small one, nor how good search is. "
        "Check them on {enough} results on which they agree, with cm eval label."
    )
    JUDGES_DIFFER_FROM_USER = (
        "The judges' labels differ too much from yours to stand in for them (kappa {kappa:.2f}). "
        "Label the rest with cm eval label."
    )
    JUDGE_ALSO_RANKS = (
        "The judge {judge} also ranks these hits, so its labels flatter them. Give your labels with cm eval label."
    )
    SEARCH_GOT_WORSE = (
        "Search has got worse: {measure} on the golden set is {now:.2f}, "
        "against {before:.2f} over the last seven days. Changed since: {changed}. See cm eval drift."
    )
    DROP_WITHIN_NOISE = (
        "The golden set is too small to say whether other queries have got worse too. "
        "Get more with cm eval sample, and label them with cm eval label."
    )
    DRIFT_NOT_MEASURED = "The golden set was not run. {error}"
    # The files of earlier runs hold only the sentences.
    LAST_RUN_GOT_WORSE = "{alarm}"
    STORED_WARNING = "{text}"

    # Problems that status lists
    HEADER_MISPLACED = "This header is read as text. It has to begin on the first line, and end with a line of ---."
    HEADER_BROKEN = "{fault}. The text is still searched."
    HOLDS_SECRET = (
        "This looks like a secret ({kind}). It is masked in results, and the file is not committed. Remove it, "
        'or add "allow_secrets: true" to the header.'
    )
    KEY_IGNORED = '"{key}" is ignored: {error}'
    NAME_HAS_PRIVATE_TEXT = (
        "Its name has text from its <private> tags, so all of it is private until you rename the file."
    )
    FILE_UNREADABLE = "{reason}."
    FOLDER_UNREADABLE = "This folder cannot be read: {reason}."
    NAME_NOT_UTF8 = "This name is not UTF-8, so it is left out. Rename it."
    LINK_BROKEN = "This symbolic link loops or leads nowhere. It is not followed."
    LINK_LOOPS = "This symbolic link loops. It is not followed."
    LINK_LEAVES_WORKSPACE = "This symbolic link leaves the workspace. It is not followed."
    LINE_IS_NO_STEP = "This line is no step, and is skipped."
    LINE_IS_NO_MESSAGE = "This line is no message, and is skipped."
    ID_USED_TWICE = (
        "The id {id} also stands in {first_path}, which is older and keeps it. This file answers to {new_id}. "
        "Remove its id line to settle that."
    )
    SYNC_CONFLICT = (
        "This is the other machine's version of {original}, from a sync. "
        "Run cm merge {original} {id} to keep both texts, or cm delete {id}."
    )
    CONFLICT_COPY = (
        "This is a sync service's conflict copy. Run cm merge {original} {id} to keep both texts, or cm delete {id}."
    )
    CONFLICT_COPY_WITHOUT_ORIGINAL = "This is a sync service's conflict copy. Rename it, or cm delete {id}."
    SUCCESSOR_GONE = (
        "The note that superseded this one is gone. If it is true again: "
        'cm update {id} --status active --valid-until ""'
    )
    LEFT_ITS_PARENT = "{id} is no longer below {parent}, since a note has only one parent."
    NEEDS_NEW_VERSION = "This needs a new version, because {objection}: cm reground {id}"
    CONFLICT_COPY_IN_GIT = (
        "This is a sync service's conflict copy, which git cannot use. Delete it, and keep .git out of that service."
    )
    FORGET_INTERRUPTED = "A cm forget was interrupted. Run it again."
    HISTORY_UNREADABLE = "The history cannot be read: {reason}."
    DAEMON_UNUSABLE = "Run cm daemon stop, because {reason}."
    SETTINGS_INVALID = "{error}"

    # The briefing at the start of an agent's session
    HISTORY_CAN_BE_IMPORTED = "To bring in this project's {what} from {client}, run: {command}"
    CAPTURE_IS_ON = (
        "Capture is on: Context Memory keeps this project's conversations, on this machine and with secrets masked. "
        "Text inside <private> tags is left out. To switch it off, run: cm capture off"
    )
    HOOKS_ADDED = (
        "Context Memory has added its new hook for {events} to {file}. "
        "To take all its hooks out, run: cm setup claude-code --undo"
    )
    HOOKS_MISSING = "Claude Code lacks our hook for {events}. To add it, run: cm setup claude-code"
    MEMORY_UNWELL = "The memory is unwell: {reason}. To see more, run: cm status"
    # These are the reasons in MEMORY_UNWELL.
    FILES_NEED_A_LOOK = "{count} of its files need a look"
    COMMITS_WAITING = "git is not taking commits"
    FORGET_UNFINISHED = "a forget was interrupted"
    POSTGRES_FAILED = "Postgres has failed"
    MODEL_FAILED = "the model has failed"

    # Connecting a client
    READING_NEEDS_APPROVAL = (
        "Claude Code asks before each search. To allow the tools that only read: cm setup claude-code --allow-reading"
    )
    CODEX_NEEDS_TRUST = "Codex skips the hooks until you trust them. It asks when you next start it, or under /hooks."
    CODEX_HOOKS_OFF = "Codex runs no hooks, because they are switched off under [features] in {file}. Take that out."
    CODEX_SERVER_KEPT = "{file} has an MCP server context-memory of your own, which is left as it is."
    NO_PROJECT_FOLDER = (
        "This was saved in the workspace global, which every project reads, because the MCP client named no project. "
        "To choose a workspace, the user can start the server as: cm mcp -w NAME"
    )

    # Guards
    GUARD_HAS_NO_HOOK = (
        "No guard can refuse anything yet, because Claude Code's user settings lack our hook for PreToolUse. "
        "To add it, run: cm setup claude-code"
    )
    GUARD_HOOKS_DISABLED = "No guard can refuse anything, because disableAllHooks is set in {file}."
    GUARD_PLUGIN_IS_OLD = "No guard can refuse anything yet, because the installed plugin is too old. Update it."
    GUARD_OUTLIVES_RULE = "The rule {id} no longer holds, and its guard is still on. To end it: cm guard {id} --off"
    GUARD_OF_PRIVATE_RULE = "The rule {id} is private, so its guard refuses a call without quoting it."

    # The states of Postgres and the models
    READY = "ready"
    STOPPED = "stopped"
    LOADING = "{task}"
    FAILED = "failed: {reason}"
    UNKNOWN = "unknown"
    NEW_MODEL_LOADING = "{old} stays in use while {new} is fetched and loaded."
    NEW_MODEL_EMBEDDING = "{old} stays in use until everything is embedded with {new}."
    EARLIER_MODEL_KEPT = "{old} stays in use, and {new} will be tried again later. It has failed: {reason}"

    # Another version has sent or stored a code that is not in this list.
    OTHER = "{sentence}"
