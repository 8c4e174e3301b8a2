"""Postgres with pgvector: a copy of the files that can be searched, and can always be rebuilt.

A `database` has two partitions for each workspace, one for its notes and one for its messages. A `partition` holds
the documents, their chunks and the keyword postings, and `vectors` holds the chunks' embeddings. `corpus` hands both
to a search. The daemon's indexer fills them with what `document_sources` reads from the files.

A search reads from memory what it can. `read_cache` says what is kept there, and how much. The vectors are in a
`vector_copy`, which stores them as `byte_vectors`, and finds the nearest among many through a `sign_index`.

`pooler` checks a connection pooler in front of a shared server. The tables are defined in sql/migrations, and the
longer queries are in sql/queries.
"""
