-- What the hooks at a tool call can say about one workspace, in SQLite. cm_core/store/local/work/tool_index.py reads it.
-- It is a cache, and has only what an agent may see. Raise `_LAYOUT` there when this file changes.

-- The notes and conversations that have been looked at. Most notes have no hints.
CREATE TABLE IF NOT EXISTS sources (
    name TEXT PRIMARY KEY,  -- "note <id>" or "conversation <id>"
    version TEXT,           -- changes when its hints may have
    stamps BLOB             -- of the files that its hints rest on, by `marshal`
) WITHOUT ROWID;

-- `fields` is a `Hint`, by `marshal`.
CREATE TABLE IF NOT EXISTS hints (number INTEGER PRIMARY KEY, source TEXT, fields BLOB);
CREATE INDEX IF NOT EXISTS hints_by_source ON hints (source);

-- What a hint is found by.
CREATE TABLE IF NOT EXISTS lookups (
    kind TEXT,   -- named, changed, mended, quoted or note
    term TEXT,   -- a path, the rarest word of an error, or a note's id
    words TEXT,  -- of an error, all that an output must have
    rank TEXT,   -- the greatest comes first
    hint INTEGER,
    PRIMARY KEY (kind, term, words, rank, hint)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS lookups_by_hint ON lookups (hint);

-- The branches and commits that hints come from.
CREATE TABLE IF NOT EXISTS origins (source TEXT, branch TEXT, revision TEXT, at TEXT);
CREATE INDEX IF NOT EXISTS origins_by_source ON origins (source);

-- The rest has git's answers for each checkout of the project, which is known by its top folder.
CREATE TABLE IF NOT EXISTS checkouts (
    top TEXT PRIMARY KEY,
    at INTEGER,       -- when its places were last checked, in nanoseconds
    index_stamp TEXT  -- of git's index at that time
);
CREATE TABLE IF NOT EXISTS places (
    top TEXT,
    named TEXT,    -- as a hint spells it
    path TEXT,     -- what the file is called now, or was called last. It is empty if that is ambiguous
    on_disk INTEGER,
    change TEXT,   -- empty, "missing" or "moved"
    earlier TEXT,  -- the whole path that has left or was renamed
    PRIMARY KEY (top, named)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS places_by_path ON places (top, path);
CREATE TABLE IF NOT EXISTS branches (
    top TEXT, branch TEXT, revision TEXT, stamp TEXT, is_unmerged INTEGER, PRIMARY KEY (top, branch, revision)
) WITHOUT ROWID;
