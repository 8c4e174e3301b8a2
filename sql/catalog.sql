-- The catalog of one workspace, in SQLite. It is a cache of the files: on any change here it is made anew.

CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- A row stays, with no stamp, when its file is gone, so that the indexer learns of the deletion.
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY,
    sequence INTEGER NOT NULL,  -- rises with every change of a row
    stamp TEXT,                 -- what stat said when the file was read
    revision TEXT,
    problems TEXT,              -- JSON: path, line, code and facts of each
    -- The rest is for notes only.
    claimed_id TEXT,            -- differs from id where an older file has the same
    id TEXT,
    digest TEXT,                -- of title and text
    touched TEXT,               -- orders `recent`
    note TEXT,                  -- JSON, without the text and the properties
    indexed TEXT                -- the revision whose keywords and vectors are in Postgres
);
CREATE INDEX IF NOT EXISTS files_by_sequence ON files (sequence);
CREATE INDEX IF NOT EXISTS files_by_claimed_id ON files (claimed_id);
CREATE INDEX IF NOT EXISTS files_by_id ON files (id);
CREATE INDEX IF NOT EXISTS files_by_digest ON files (digest);
CREATE INDEX IF NOT EXISTS files_by_touched ON files (touched);
CREATE INDEX IF NOT EXISTS files_that_are_copies ON files (path) WHERE claimed_id != id;

-- What is known of the notes that have no file any more, by id and by path. Other notes may still rest on them.
CREATE TABLE IF NOT EXISTS departed (
    name TEXT PRIMARY KEY,
    private INTEGER,
    moved_to TEXT  -- its path now, if it was only renamed and has another id for that
);

-- What a note can be looked up by, beside its id, each as `kind:value`.
CREATE TABLE IF NOT EXISTS marks (mark TEXT, path TEXT, PRIMARY KEY (mark, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS marks_by_path ON marks (path);

-- The entries of the files in relations/. Either end may be missing.
CREATE TABLE IF NOT EXISTS relations (
    path TEXT, source TEXT, relation TEXT, target TEXT, weight REAL, note TEXT, properties TEXT
);
CREATE INDEX IF NOT EXISTS relations_by_path ON relations (path);
CREATE INDEX IF NOT EXISTS relations_by_source ON relations (source, relation);
CREATE INDEX IF NOT EXISTS relations_by_target ON relations (target, relation);

CREATE TABLE IF NOT EXISTS links (
    path TEXT,
    target TEXT,    -- as typed, but folded
    name TEXT,      -- its last part
    property TEXT,  -- empty for a link in the text
    resolved TEXT,  -- the path that it leads to, if any
    PRIMARY KEY (path, target)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_name ON links (name);
CREATE INDEX IF NOT EXISTS links_by_resolved ON links (resolved);

-- Both kinds, between notes that exist.
CREATE VIEW IF NOT EXISTS edges AS
SELECT source, relation, target, weight, note, properties FROM relations
WHERE EXISTS (SELECT 1 FROM files WHERE id = source) AND EXISTS (SELECT 1 FROM files WHERE id = target)
UNION ALL
SELECT here.id, 'links_to', there.id, 1.0, property, '{}'
FROM links JOIN files here ON here.path = links.path JOIN files there ON there.path = resolved;

-- The rest is worked out in the background, from the vectors.
CREATE TABLE IF NOT EXISTS nearest (
    id TEXT PRIMARY KEY,
    basis TEXT,  -- the note's revision and the model
    others TEXT  -- JSON: [[id, similarity]], the nearest first
);
CREATE TABLE IF NOT EXISTS topics (id TEXT PRIMARY KEY, centre TEXT, place INTEGER);

-- The files in dialogue/, by the stem of their names.
CREATE TABLE IF NOT EXISTS conversations (
    stem TEXT PRIMARY KEY, stamp TEXT, name TEXT, messages INTEGER, first TEXT, last TEXT, title TEXT, speakers TEXT,
    problems TEXT
);
CREATE TABLE IF NOT EXISTS uuids (uuid TEXT, stem TEXT, PRIMARY KEY (stem, uuid)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uuids_by_uuid ON uuids (uuid);
-- As in `files`, a row stays, with no note, when its segment is gone.
CREATE TABLE IF NOT EXISTS segments (
    path TEXT PRIMARY KEY, stem TEXT, sequence INTEGER, revision TEXT, messages INTEGER, note TEXT, indexed TEXT
);
CREATE INDEX IF NOT EXISTS segments_by_stem ON segments (stem);
CREATE INDEX IF NOT EXISTS segments_by_sequence ON segments (sequence);
