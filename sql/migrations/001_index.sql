-- Everything here can be made again from the files.

-- The partitions: the notes, or the messages, of one workspace of one home. Every other table starts its key with
-- the partition's id. The table is named `shelves` and that id `shelf`, because released databases have these names.
CREATE TABLE shelves (
    shelf integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    home text NOT NULL,
    workspace text NOT NULL,
    recipe integer NOT NULL,  -- how chunks and terms were made
    UNIQUE (home, workspace)
);

CREATE TABLE documents (
    shelf integer NOT NULL,
    number integer NOT NULL,
    about text NOT NULL,  -- JSON: path, header fields and sizes
    terms text[] NOT NULL,  -- says which postings to visit when the document goes
    PRIMARY KEY (shelf, number)
);

CREATE TABLE chunks (
    shelf integer NOT NULL,
    key bigint NOT NULL,  -- document << 20 | position
    hash bytea NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (shelf, key)
);
-- The planner takes a partition that is newer than its statistics for empty, and then any index that starts with
-- `shelf` looks as good as the right one. So this one does not, and queries by hash hide the other with `shelf + 0`.
CREATE INDEX chunks_by_hash ON chunks (hash);

-- Postgres' own text ranking knows no IDF. BM25 runs over these instead: 8 bytes a posting, 256 documents a row.
CREATE TABLE postings (
    shelf integer NOT NULL,
    term text COLLATE "C" NOT NULL,
    block integer NOT NULL,
    packed bytea NOT NULL,
    PRIMARY KEY (shelf, term, block)
);

-- Keyed by text, not by place, so that a rename or a small edit embeds little.
CREATE TABLE vectors (
    shelf integer NOT NULL,
    model text COLLATE "C" NOT NULL,
    hash bytea NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (shelf, model, hash)
);
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;

-- The mean of a document's vectors. The row exists once every chunk has its vector.
CREATE TABLE centroids (
    shelf integer NOT NULL,
    model text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (shelf, number, model)
);
ALTER TABLE centroids ALTER embedding SET STORAGE MAIN;
