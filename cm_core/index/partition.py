"""The part of the index that holds one workspace's notes, or its messages: documents, chunks and postings.

The documents are also kept in memory, for filters and results. One thread at a time changes them. Whoever
holds `lock`, alone or shared, sees memory and Postgres in the same state, and sees neither change.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
from psycopg import sql

from cm_core.index.database import Connection, Database, stored_query
from cm_core.index.read_cache import ReadCache
from cm_core.index.shared_lock import SharedLock
from cm_core.search import documents
from cm_core.search.documents import Analysis, Document, Postings, chunk_key
from cm_core.text.term_variants import Vocabulary

# A row of the table `postings` holds one term's postings for a block of 256 documents. So a search reads few rows,
# and a change to one note rewrites only short ones.
_BLOCK_BITS = 8
# How a posting is stored in such a row.
_POSTING = np.dtype("<i8")
# The tables whose keys depend on how documents were cut into chunks. Vectors are keyed by text, and do not.
_RECIPE_TABLES = ("documents", "chunks", "postings", "centroids")
_ALL_TABLES = (*_RECIPE_TABLES, "vectors")
_DELETE_CENTROIDS = "DELETE FROM centroids WHERE shelf = %s AND number = ANY(%s)"
# While the cache is filled, a change waits for one such step at most.
_TERMS_PER_STEP = 200
_DOCUMENTS_PER_STEP = 200

# The postings of one block, by term.
_Block = dict[str, list[int]]


class Partition:
    """Making one registers it in the database if it is new, and loads its documents."""

    def __init__(self, database: Database, workspace: str) -> None:
        self.database = database
        self.lock = SharedLock()
        self.cache = ReadCache()
        # By their numbers.
        self.documents: dict[int, Document] = {}
        self.by_path: dict[str, Document] = {}
        self.by_id: dict[str, Document] = {}
        # The numbers of the documents that have each of the `Document.labels`.
        self.by_label: dict[str, set[int]] = defaultdict(set)
        # The same for `Document.days`.
        self.by_day: dict[str, set[int]] = defaultdict(set)
        self.vocabulary = Vocabulary()
        self.chunk_count = 0
        self.word_count = 0
        # Rises with every change.
        self.version = 0
        with database.connection() as connection, connection.transaction():
            self.id = _register(connection, database.home_key, workspace)
            self._load(connection)
        self._last_number = max(self.documents, default=0)

    def number_for(self, path: str) -> int:
        """The number of the document at this path, or a new number if there is none."""
        if path in self.by_path:
            return self.by_path[path].number
        self._last_number += 1
        return self._last_number

    def replace(self, paths: Collection[str], analyses: Sequence[Analysis]) -> None:
        """Takes out the documents at these paths, and puts in the new ones, in one step."""
        old_documents = [self.by_path[path] for path in paths if path in self.by_path]
        old_numbers = [document.number for document in old_documents]
        new_terms = set(chain.from_iterable(analysis.postings for analysis in analyses))
        with self.database.connection() as connection:
            # Searches go on while the rows are written. Only the commit needs the lock.
            connection.execute("BEGIN")
            try:
                old_terms = self._delete_documents(connection, old_numbers)
                self._replace_postings(connection, old_terms, analyses)
                self._insert_documents(connection, analyses)
            except BaseException:
                connection.rollback()
                raise
            with self.lock:
                # Until the lock was taken, an old document could still get its centroid.
                connection.execute(_DELETE_CENTROIDS, (self.id, old_numbers))
                connection.commit()
                self.cache.discard(old_numbers, chain(new_terms, *old_terms.values()))
                for document in old_documents:
                    self._remove_from_memory(document)
                for analysis in analyses:
                    self._add_to_memory(analysis.document)
                self.vocabulary.add(new_terms)
                self.version += 1

    def clear(self) -> None:
        """Removes everything, the vectors too."""
        with self.lock, self.database.connection() as connection, connection.transaction():
            _delete_rows(connection, self.id, _ALL_TABLES)
            self.drop_cache()
            for document in list(self.documents.values()):
                self._remove_from_memory(document)
            self.version += 1

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        """The postings of those terms that some chunk has. The caller holds the lock."""
        known_terms = self.vocabulary.terms.intersection(terms)
        by_term = self.cache.postings.get(known_terms, self._fetch_postings)
        return {term: Postings(np.frombuffer(packed, _POSTING)) for term, packed in by_term.items() if packed}

    def texts(self, numbers: Collection[int]) -> dict[int, list[str]]:
        """The texts of the chunks of these documents. The caller holds the lock."""
        return self.cache.texts.get(numbers, self.fetch_texts)

    def fetch_texts(self, numbers: list[int]) -> dict[int, list[str]]:
        """Like `texts`, but it keeps nothing in memory."""
        return dict(self._fetch("texts", numbers=numbers))

    @property
    def wants_cache_filled(self) -> bool:
        """Whether the cache lacks much that there is room for."""
        cache = self.cache
        lacks_postings = cache.postings.lacks_much_of(len(self.vocabulary.terms))
        return lacks_postings or cache.texts.lacks_much_of(len(self.documents))

    def fill_cache(self) -> None:
        """Reads postings and texts before any search needs them, as far as there is room."""
        cache = self.cache
        with self.lock.shared():
            terms = list(self.vocabulary.terms)
            numbers = list(self.documents)
        for start in range(0, len(terms), _TERMS_PER_STEP):
            with self.lock.shared():
                if self.cache is cache and cache.postings.has_much_room:
                    cache.postings.get(terms[start : start + _TERMS_PER_STEP], self._fetch_postings)
        for start in range(0, len(numbers), _DOCUMENTS_PER_STEP):
            with self.lock.shared():
                if self.cache is cache and cache.texts.has_much_room:
                    self.texts(self.documents.keys() & numbers[start : start + _DOCUMENTS_PER_STEP])

    def drop_cache(self) -> None:
        """This needs no lock: a search that is under way goes on with the old cache, or fills the new one."""
        self.cache = ReadCache()

    def _fetch_postings(self, terms: list[str]) -> dict[str, bytes]:
        return dict(self._fetch("postings", terms=terms))

    def _fetch(self, query_name: str, **values: object) -> list[Any]:
        with self.database.connection() as connection:
            return connection.execute(
                stored_query(query_name), {"partition": self.id, **values}, binary=True
            ).fetchall()

    def _load(self, connection: Connection) -> None:
        for (about,) in connection.execute("SELECT about FROM documents WHERE shelf = %s", [self.id]):
            self._add_to_memory(Document.from_json(json.loads(about)))
        term_rows = connection.execute("SELECT DISTINCT term FROM postings WHERE shelf = %s", [self.id])
        self.vocabulary.add(term for (term,) in term_rows)

    def _add_to_memory(self, document: Document) -> None:
        self.documents[document.number] = document
        self.by_path[document.path] = document
        if not document.path.endswith(documents.WITH_SPANS):
            self.by_id[document.note.id] = document
        for label in document.labels:
            self.by_label[label].add(document.number)
        for day in document.days:
            self.by_day[day].add(document.number)
        self.chunk_count += document.chunks
        self.word_count += document.words

    def _remove_from_memory(self, document: Document) -> None:
        del self.documents[document.number]
        del self.by_path[document.path]
        if self.by_id.get(document.note.id) is document:
            del self.by_id[document.note.id]
        for label in document.labels:
            self.by_label[label].discard(document.number)
        for day in document.days:
            self.by_day[day].discard(document.number)
        self.chunk_count -= document.chunks
        self.word_count -= document.words

    def _delete_documents(self, connection: Connection, numbers: list[int]) -> dict[int, list[str]]:
        """Deletes documents with their chunks. Returns the terms that each had, by its number."""
        if not numbers:
            return {}
        key_ranges = [(self.id, chunk_key(number, 0), chunk_key(number + 1, 0)) for number in numbers]
        connection.cursor().executemany("DELETE FROM chunks WHERE shelf = %s AND key >= %s AND key < %s", key_ranges)
        query = "DELETE FROM documents WHERE shelf = %s AND number = ANY(%s) RETURNING number, terms"
        return dict(connection.execute(query, (self.id, numbers)).fetchall())

    def _replace_postings(
        self, connection: Connection, old_terms: dict[int, list[str]], analyses: Iterable[Analysis]
    ) -> None:
        """Rewrites each row of postings in which a deleted or a new document has a term."""
        take_rows = "DELETE FROM postings WHERE shelf = %s AND term = ANY(%b) AND block = %s RETURNING term, packed"
        for block_number, block in _changed_blocks(old_terms, analyses).items():
            old_rows = connection.execute(take_rows, (self.id, list(block), block_number), binary=True, prepare=False)
            for term, packed in old_rows:
                stored = np.frombuffer(packed, _POSTING).tolist()
                block[term] += [posting for posting in stored if documents.number_of_posting(posting) not in old_terms]
            columns = {"term": "text", "block": "int4", "packed": "bytea"}
            self._copy(connection, "postings", columns, _posting_rows(block_number, block))

    def _insert_documents(self, connection: Connection, analyses: Sequence[Analysis]) -> None:
        document_columns = {"number": "int4", "about": "text", "terms": "text[]"}
        self._copy(connection, "documents", document_columns, _document_rows(analyses))
        chunk_columns = {"key": "int8", "hash": "bytea", "text": "text"}
        self._copy(connection, "chunks", chunk_columns, _chunk_rows(analyses))

    def _copy(
        self, connection: Connection, table: str, column_types: dict[str, str], rows: Iterable[Sequence[object]]
    ) -> None:
        """Inserts rows in bulk, each with this partition's id before it."""
        columns = sql.SQL(", ").join(sql.Identifier(name) for name in column_types)
        statement = sql.SQL("COPY {} (shelf, {}) FROM STDIN (FORMAT BINARY)").format(sql.Identifier(table), columns)
        with connection.cursor().copy(statement) as copy:
            copy.set_types(["int4", *column_types.values()])
            for row in rows:
                copy.write_row((self.id, *row))


def keep_only(database: Database, workspaces: list[str]) -> None:
    """Removes this home's partitions of all other workspaces."""
    # The partition of a workspace's messages has its name, a "#" and a suffix.
    query = "DELETE FROM shelves WHERE home = %s AND split_part(workspace, '#', 1) != ALL(%s) RETURNING shelf"
    with database.connection() as connection, connection.transaction():
        for (partition_id,) in connection.execute(query, (database.home_key, workspaces)).fetchall():
            _delete_rows(connection, partition_id, _ALL_TABLES)


def _register(connection: Connection, home: str, workspace: str) -> int:
    """Returns the partition's id, and makes one if it is new. What was indexed by another recipe is deleted."""
    # The update changes nothing. Without it, a row that exists would not be returned.
    query = """INSERT INTO shelves (home, workspace, recipe) VALUES (%s, %s, %s)
               ON CONFLICT (home, workspace) DO UPDATE SET home = excluded.home RETURNING shelf, recipe"""
    ((partition_id, recipe),) = connection.execute(query, (home, workspace, documents.RECIPE))
    if recipe != documents.RECIPE:
        _delete_rows(connection, partition_id, _RECIPE_TABLES)
        connection.execute("UPDATE shelves SET recipe = %s WHERE shelf = %s", (documents.RECIPE, partition_id))
    return int(partition_id)


def _delete_rows(connection: Connection, partition_id: int, tables: Iterable[str]) -> None:
    for table in tables:
        connection.execute(sql.SQL("DELETE FROM {} WHERE shelf = %s").format(sql.Identifier(table)), [partition_id])


def _changed_blocks(old_terms: dict[int, list[str]], analyses: Iterable[Analysis]) -> dict[int, _Block]:
    """The new postings, by the numbers of their blocks. A term that only loses postings has an empty list."""
    blocks: dict[int, _Block] = defaultdict(lambda: defaultdict(list))
    for number, terms in old_terms.items():
        for term in terms:
            blocks[number >> _BLOCK_BITS].setdefault(term, [])
    for analysis in analyses:
        block = blocks[analysis.document.number >> _BLOCK_BITS]
        for term, postings in analysis.postings.items():
            block[term] += postings
    return blocks


def _posting_rows(block_number: int, block: _Block) -> Iterator[tuple[object, ...]]:
    for term, postings in block.items():
        if postings:
            yield term, block_number, np.array(sorted(postings), _POSTING).tobytes()


def _document_rows(analyses: Iterable[Analysis]) -> Iterator[tuple[object, ...]]:
    for analysis in analyses:
        about = json.dumps(asdict(analysis.document))
        yield analysis.document.number, about, list(analysis.postings)


def _chunk_rows(analyses: Iterable[Analysis]) -> Iterator[tuple[object, ...]]:
    for analysis in analyses:
        for position, text in enumerate(analysis.texts):
            yield chunk_key(analysis.document.number, position), documents.text_hash(text), text
