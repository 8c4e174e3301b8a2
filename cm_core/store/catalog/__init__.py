"""A SQLite cache of what a workspace's files say. With it, `get` and `add` need neither the daemon nor a scan.

It is in the state folder, and can be deleted at any time. Its tables are in `sql/catalog.sql`.

catalog.py          opens the catalog, refreshes it, and looks notes up
rows.py             turns one file into what the catalog records, and lists the marks by which notes are found
row_writer.py       stores those rows
shared_ids.py       decides which file keeps an id that several claim
tables.py           the queries that those modules share
edges.py            relations and links between notes
names.py            the names in each note, and the entities that it mentions
named_paths.py      the paths of a code repository that notes name
privacy.py          works out which notes are private
sources.py          follows a derived note to the originals that it rests on
segments.py         conversations, in the pieces in which they are indexed
segment_writer.py   stores a conversation as such pieces
cards.py            the tasks of coding conversations
statements.py       the rules that the user has stated in them
subjects/           the threads that the daemon proposes
topics.py           each note's nearest neighbours, and the topics that notes form
statistics.py       counts and problems, for `status` and its like
stored_problems.py  a file's problems as JSON
sqlite_file.py      where the database file is, and how it is opened
idle_connections.py the connections that the daemon keeps open
"""
