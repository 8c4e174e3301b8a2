-- What git has said about one checkout of a code repository, in SQLite. It is kept by cm_core/store/project/.
-- It holds nothing from a note. After any change to this file, every such cache is made anew.

-- `head` names the commit that the tables describe.
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The files of HEAD.
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY) WITHOUT ROWID;

-- Every file and folder that was ever in `files` or `removals`, by the last part of its path.
CREATE TABLE IF NOT EXISTS names (name TEXT, path TEXT, PRIMARY KEY (name, path)) WITHOUT ROWID;

-- The latest commits that lead to HEAD. A later commit has a higher sequence number.
CREATE TABLE IF NOT EXISTS commits (id TEXT PRIMARY KEY, sequence INTEGER, is_read INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS unread_commits ON commits (sequence) WHERE NOT is_read;

-- The files that those commits have deleted, or renamed to `new_path`.
CREATE TABLE IF NOT EXISTS removals (
    path TEXT, sequence INTEGER, new_path TEXT, PRIMARY KEY (path, sequence)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS removals_by_new_path ON removals (new_path);

-- Other answers, as JSON. `question` is a hash of everything on which the answer depends.
CREATE TABLE IF NOT EXISTS answers (question TEXT UNIQUE, answer TEXT);
