"""Makes notes of documents.

`ingest` is the operation. `finding` lists the files, and `ingested_files` says which of them need to be read. `header`
and the caller's `choices` give a note its header. `writing` saves the notes.
"""
