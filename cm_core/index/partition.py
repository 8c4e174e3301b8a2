"""One workspace's documents, chunks and postings in Postgres.

The documents are also kept in memory, for filters and results. One thread at a time changes them. Whoever
holds `lock` sees memory and Postgres in the same state, and sees neither change.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

import numpy as np
from psycopg import sql

from cm_core.index.database import Connection, Database
from cm_core.search import documents
from cm_core.search.documents import Analysis, Document, Postings
from cm_core.text.term_variants import Vocabulary

_BLOCK_BITS = 8
_KEYWORD_TABLES = ("documents", "chunks", "postings", "centroids")
_POSTING = np.dtype("<i8")


class Partition:
    def __init__(self, database: Database, workspace: str) -> None:
        self.database = database
        self.lock = threading.Lock()
        self.documents: dict[int, Document] = {}
        self.by_path: dict[str, Document] = {}
        self.by_id: dict[str, Document] = {}
        self.by_label: dict[str, set[int]] = defaultdict(set)
        self.vocabulary = Vocabulary()
        self.chunk_count = self.word_count = self.version = 0
        with database.connection() as connection, connection.transaction():
            self.id = _register(connection, database.home_key, workspace)
            for (about,) in connection.execute("SELECT about FROM documents WHERE shelf = %s", [self.id]):
                self._remember(Document.from_json(json.loads(about)))
            known = connection.execute("SELECT DISTINCT term FROM postings WHERE shelf = %s", [self.id])
            self.vocabulary.add(term for (term,) in known)
        self._last_number = max(self.documents, default=0)

    def number_for(self, path: str) -> int:
        if path in self.by_path:
            return self.by_path[path].number
        self._last_number += 1
        return self._last_number

    def replace(self, paths: Collection[str], analyses: Sequence[Analysis]) -> None:
        """Take out the documents at these paths, and put in the new ones, in one step."""
        old = [self.by_path[path] for path in paths if path in self.by_path]
        with self.database.connection() as connection:
            connection.execute("BEGIN")
            try:
                stale = self._delete(connection, [document.number for document in old])
                self._write_postings(connection, stale, analyses)
                self._insert(connection, analyses)
            except BaseException:
                connection.rollback()
                raise
            with self.lock:
                connection.commit()
                for document in old:
                    self._drop(document)
                for analysis in analyses:
                    self._remember(analysis.document)
                self.vocabulary.add(term for analysis in analyses for term in analysis.postings)
                self.version += 1

    def clear(self) -> None:
        with self.lock, self.database.connection() as connection, connection.transaction():
            _empty(connection, self.id, *_KEYWORD_TABLES, "vectors")
            for document in list(self.documents.values()):
                self._drop(document)
            self.version += 1

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        query = """SELECT wanted, (SELECT string_agg(packed, '' ORDER BY block) FROM postings
                                   WHERE shelf = %s AND term = wanted) FROM unnest(%b::text[]) AS wanted"""
        with self.database.connection() as connection:
            rows = connection.execute(query, (self.id, list(terms)), binary=True).fetchall()
        return {term: Postings.unpack(np.frombuffer(packed, _POSTING)) for term, packed in rows if packed}

    def _remember(self, document: Document) -> None:
        self.documents[document.number] = self.by_path[document.path] = document
        if not document.path.endswith(documents.WITH_SPANS):
            self.by_id[document.note.id] = document
        for label in document.labels:
            self.by_label[label].add(document.number)
        self.chunk_count += document.chunks
        self.word_count += document.words

    def _drop(self, document: Document) -> None:
        del self.documents[document.number], self.by_path[document.path]
        if self.by_id.get(document.note.id) is document:
            del self.by_id[document.note.id]
        for label in document.labels:
            self.by_label[label].discard(document.number)
        self.chunk_count -= document.chunks
        self.word_count -= document.words

    def _delete(self, connection: Connection, numbers: list[int]) -> dict[int, list[str]]:
        """Returns the terms that each document had."""
        if not numbers:
            return {}
        ranges = [(self.id, documents.key(number, 0), documents.key(number + 1, 0)) for number in numbers]
        connection.cursor().executemany("DELETE FROM chunks WHERE shelf = %s AND key >= %s AND key < %s", ranges)
        connection.execute("DELETE FROM centroids WHERE shelf = %s AND number = ANY(%s)", (self.id, numbers))
        query = "DELETE FROM documents WHERE shelf = %s AND number = ANY(%s) RETURNING number, terms"
        return dict(connection.execute(query, (self.id, numbers)).fetchall())

    def _write_postings(self, connection: Connection, stale: dict[int, list[str]], new: Iterable[Analysis]) -> None:
        blocks: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, terms in stale.items():
            for term in terms:
                blocks[number >> _BLOCK_BITS].setdefault(term, [])
        for analysis in new:
            block = blocks[analysis.document.number >> _BLOCK_BITS]
            for term, postings in analysis.postings.items():
                block[term] += postings
        taken = "DELETE FROM postings WHERE shelf = %s AND term = ANY(%b) AND block = %s RETURNING term, packed"
        for number, block in blocks.items():
            for term, packed in connection.execute(taken, (self.id, list(block), number), binary=True, prepare=False):
                block[term] += (p for p in np.frombuffer(packed, _POSTING).tolist() if documents.owner(p) not in stale)
            rows = ((term, number, np.array(sorted(kept), _POSTING).tobytes()) for term, kept in block.items() if kept)
            self._copy(connection, "postings", {"term": "text", "block": "int4", "packed": "bytea"}, rows)

    def _insert(self, connection: Connection, analyses: Sequence[Analysis]) -> None:
        described = ((a.document.number, json.dumps(asdict(a.document)), list(a.postings)) for a in analyses)
        self._copy(connection, "documents", {"number": "int4", "about": "text", "terms": "text[]"}, described)
        chunks = (
            (documents.key(analysis.document.number, position), documents.text_hash(text), text)
            for analysis in analyses
            for position, text in enumerate(analysis.texts)
        )
        self._copy(connection, "chunks", {"key": "int8", "hash": "bytea", "text": "text"}, chunks)

    def _copy(
        self, connection: Connection, table: str, types: dict[str, str], rows: Iterable[Sequence[object]]
    ) -> None:
        columns = sql.SQL(", ").join(map(sql.Identifier, types))
        statement = sql.SQL("COPY {} (shelf, {}) FROM STDIN (FORMAT BINARY)").format(sql.Identifier(table), columns)
        with connection.cursor().copy(statement) as copy:
            copy.set_types(["int4", *types.values()])
            for row in rows:
                copy.write_row((self.id, *row))


def keep_only(database: Database, workspaces: list[str]) -> None:
    """Remove the shelves of this home whose workspaces are gone. That of the messages has a `#` after the name."""
    query = "DELETE FROM shelves WHERE home = %s AND split_part(workspace, '#', 1) != ALL(%s) RETURNING shelf"
    with database.connection() as connection, connection.transaction():
        for (shelf,) in connection.execute(query, (database.home_key, workspaces)).fetchall():
            _empty(connection, shelf, *_KEYWORD_TABLES, "vectors")


def _register(connection: Connection, home: str, workspace: str) -> int:
    """The shelf's number. Keywords of another recipe go; vectors depend only on the text, and stay."""
    query = """INSERT INTO shelves (home, workspace, recipe) VALUES (%s, %s, %s)
               ON CONFLICT (home, workspace) DO UPDATE SET home = excluded.home RETURNING shelf, recipe"""
    ((shelf, recipe),) = connection.execute(query, (home, workspace, documents.RECIPE))
    if recipe != documents.RECIPE:
        _empty(connection, shelf, *_KEYWORD_TABLES)
        connection.execute("UPDATE shelves SET recipe = %s WHERE shelf = %s", (documents.RECIPE, shelf))
    return int(shelf)


def _empty(connection: Connection, shelf: int, *tables: str) -> None:
    for table in tables:
        connection.execute(sql.SQL("DELETE FROM {} WHERE shelf = %s").format(sql.Identifier(table)), [shelf])
