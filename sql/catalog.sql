-- The catalog of one workspace, in SQLite. It is a cache of the files, kept by cm_core/store/catalog/.
-- It needs no migrations: after any change to this file, even to a comment, every catalog is made anew.

-- Single values. `identity` and `dialogue` are random, and are set once all notes or all conversations have been read.
-- `topics` says for which state of the workspace the topics were worked out.
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- One row for each file. It stays, with no stamp, when its file is gone, so that the indexer learns of the deletion.
-- Raise this number when a header is read in another way: 2.
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY,
    sequence INTEGER NOT NULL,  -- rises with every change of a row
    stamp TEXT,                 -- what stat said when the file was read
    revision TEXT,              -- the start of git's name for its bytes
    problems TEXT,              -- JSON: path, line, sentence, code and facts of each
    -- The rest is for notes only.
    claimed_id TEXT,            -- the id in its header, or else the one that its path gives
    id TEXT,                    -- the same, unless an older file claims that too
    digest TEXT,                -- a hash of title and text, to find exact repeats
    touched TEXT,               -- when it last changed, by us or by hand
    note TEXT,                  -- JSON, without the text and the properties. Its title is as a reader sees it
    indexed TEXT,               -- the revision whose keywords and vectors are in Postgres
    compared INTEGER            -- set once its rivals and duplicates have been looked for
);
CREATE INDEX IF NOT EXISTS files_by_sequence ON files (sequence);
CREATE INDEX IF NOT EXISTS files_by_claimed_id ON files (claimed_id);
CREATE INDEX IF NOT EXISTS files_by_id ON files (id);
CREATE INDEX IF NOT EXISTS files_by_digest ON files (digest);
CREATE INDEX IF NOT EXISTS files_by_touched ON files (touched);
CREATE INDEX IF NOT EXISTS files_to_compare ON files (touched) WHERE compared IS NULL AND note IS NOT NULL;
CREATE INDEX IF NOT EXISTS files_that_are_copies ON files (path) WHERE claimed_id != id;

-- The notes that have no file any more. Other notes may still be private through them.
CREATE TABLE IF NOT EXISTS departed (
    name TEXT PRIMARY KEY,  -- its id or its path, or `path:revision` for a file that may be a copy of it
    private INTEGER,
    moved_to TEXT           -- its path now, if it was only renamed and got another id by that
);

-- What a note can be looked up by, besides its id. cm_core/store/catalog/rows.py lists the marks.
-- Raise this number when they are made in another way: 5.
CREATE TABLE IF NOT EXISTS marks (mark TEXT, path TEXT, PRIMARY KEY (mark, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS marks_by_path ON marks (path);

-- The entries of the files in relations/. Either end may be missing.
CREATE TABLE IF NOT EXISTS relations (
    path TEXT, source TEXT, relation TEXT, target TEXT, weight REAL, note TEXT, properties TEXT
);
CREATE INDEX IF NOT EXISTS relations_by_path ON relations (path);
CREATE INDEX IF NOT EXISTS relations_by_source ON relations (source, relation);
CREATE INDEX IF NOT EXISTS relations_by_target ON relations (target, relation);

-- The links in the notes, such as [[Plan]].
CREATE TABLE IF NOT EXISTS links (
    path TEXT,
    target TEXT,    -- as typed, but in the form in which names are compared
    name TEXT,      -- the target's part after its last slash
    property TEXT,  -- the property that it stands in, or empty for a link in the text
    resolved TEXT,  -- the path that it leads to, if any
    PRIMARY KEY (path, target)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_name ON links (name);
CREATE INDEX IF NOT EXISTS links_by_resolved ON links (resolved);

-- What the daemon has read in each note, without its private text. Raise this number when that comes out differently: 1.
CREATE TABLE IF NOT EXISTS readings (
    path TEXT PRIMARY KEY,
    revision TEXT,
    linked INTEGER,  -- set once its mentions have been worked out
    names TEXT,      -- JSON
    words TEXT
);
CREATE INDEX IF NOT EXISTS readings_by_revision ON readings (path, revision);

-- The entities that each note mentions.
CREATE TABLE IF NOT EXISTS mentions (
    path TEXT,
    revision TEXT,
    entity TEXT,   -- its id
    removal TEXT,  -- the path of the file which, if it exists, says that the user has removed this link
    PRIMARY KEY (path, entity)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentions_by_entity ON mentions (entity);

-- Relations, links and mentions together, between notes that exist. A mention gives way to a relation or a link.
-- A + keeps SQLite from going through all relations of an entity for each of its mentions.
CREATE VIEW IF NOT EXISTS edges AS
SELECT source, relation, target, weight, note, properties FROM relations
WHERE EXISTS (SELECT 1 FROM files WHERE id = source) AND EXISTS (SELECT 1 FROM files WHERE id = target)
UNION ALL
SELECT here.id, 'links_to', there.id, 1.0, property, '{}'
FROM links JOIN files here ON here.path = links.path JOIN files there ON there.path = resolved
UNION ALL
SELECT here.id, 'mentions', entity, 1.0, '', '{}'
FROM mentions JOIN files here USING (path, revision) JOIN files there ON there.id = entity
WHERE NOT EXISTS (SELECT 1 FROM files WHERE path = removal AND stamp IS NOT NULL)
AND NOT EXISTS (SELECT 1 FROM relations WHERE source = here.id AND +target = entity)
AND NOT EXISTS (SELECT 1 FROM relations WHERE +source = entity AND target = here.id)
AND NOT EXISTS (SELECT 1 FROM links WHERE links.path = here.path AND +resolved = there.path);

-- Each note's nearest neighbours by meaning. The daemon works them out from the vectors.
CREATE TABLE IF NOT EXISTS nearest (
    id TEXT PRIMARY KEY,
    basis TEXT,  -- the note's revision and the model
    others TEXT  -- JSON: [[id, similarity]], the nearest first
);

-- The topic of each note. It is named by its most central note, and `place` ranks the notes in it, from 0.
CREATE TABLE IF NOT EXISTS topics (id TEXT PRIMARY KEY, centre TEXT, place INTEGER);

-- The files in dialogue/, by the stem of their names.
CREATE TABLE IF NOT EXISTS conversations (
    stem TEXT PRIMARY KEY, stamp TEXT, name TEXT, messages INTEGER, first TEXT, last TEXT, title TEXT, speakers TEXT,
    problems TEXT
);

-- The message ids that are UUIDs, by which a message is recognised when another conversation repeats it.
CREATE TABLE IF NOT EXISTS uuids (uuid TEXT, stem TEXT, PRIMARY KEY (stem, uuid)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uuids_by_uuid ON uuids (uuid);

-- The pieces in which conversations are indexed. As in `files`, a row stays, with no note, when its piece is gone.
CREATE TABLE IF NOT EXISTS segments (
    path TEXT PRIMARY KEY, stem TEXT, sequence INTEGER, revision TEXT, messages INTEGER, note TEXT, indexed TEXT,
    compared INTEGER
);
CREATE INDEX IF NOT EXISTS segments_by_stem ON segments (stem);
CREATE INDEX IF NOT EXISTS segments_by_sequence ON segments (sequence);
CREATE INDEX IF NOT EXISTS segments_by_revision ON segments (revision);
CREATE INDEX IF NOT EXISTS segments_to_compare ON segments (sequence) WHERE compared IS NULL AND note IS NOT NULL;

-- The pairs of which the later statement may replace or repeat the earlier. The daemon works them out.
CREATE TABLE IF NOT EXISTS pairs (
    earlier TEXT,  -- a note's id
    later TEXT,    -- a note's id, or a message's
    kind TEXT,     -- rival or duplicate
    confidence REAL,
    earlier_position INTEGER, later_document TEXT, later_position INTEGER,  -- where the two stand in the index
    earlier_revision TEXT, later_revision TEXT,  -- of a message, that of its segment
    PRIMARY KEY (earlier, later)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pairs_by_later_document ON pairs (later_document);

-- The sentences in which the user lays down a rule. Raise this number when they are found in another way: 2.
CREATE TABLE IF NOT EXISTS statements (
    segment TEXT,
    stem TEXT,
    position INTEGER,  -- of the message in its conversation
    number INTEGER,    -- of the rule in its message
    item TEXT,         -- its id in the inbox
    message TEXT,      -- the message's id
    at TEXT,
    text TEXT,
    stance TEXT,       -- JSON: the terms that it wants, rejects and chooses
    rule INTEGER,      -- the same for all statements that say the same
    opposed TEXT       -- the numbers of the rules that say the opposite, with spaces between them
);
CREATE INDEX IF NOT EXISTS statements_by_segment ON statements (segment);

-- The tasks of coding conversations. Raise this number when their cards come out differently: 2.
CREATE TABLE IF NOT EXISTS cards (
    path TEXT PRIMARY KEY,
    stem TEXT,
    number INTEGER,  -- of the task in its conversation
    last TEXT,       -- when its last message or step was
    branch TEXT,
    is_work INTEGER, -- whether it has steps or explains something, unlike a greeting
    card TEXT,       -- JSON
    messages TEXT    -- JSON: the part that each of its messages has played
);
CREATE INDEX IF NOT EXISTS cards_by_stem ON cards (stem);
CREATE INDEX IF NOT EXISTS cards_by_last ON cards (last);

-- The files of the code repository that each card names.
CREATE TABLE IF NOT EXISTS card_files (file TEXT, path TEXT, stem TEXT, PRIMARY KEY (file, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS card_files_by_stem ON card_files (stem);

-- The stretches of the latest segments and cards that have one subject each. The daemon works them out.
CREATE TABLE IF NOT EXISTS passages (
    path TEXT PRIMARY KEY,
    basis TEXT,   -- the document's revision and the model
    facts TEXT,   -- JSON: where each stands, and its keywords
    vectors BLOB
);

-- The subjects that conversations return to, and the conversations that fit a thread, the most useful first.
CREATE TABLE IF NOT EXISTS thread_proposals (kind TEXT, proposal TEXT);
