"""A workspace's files and their git history. They are the memory itself: everything else can be made from them.

Start with `change.py`, through which notes are written, and `notefile.py`, which reads one.

workspace.py      where a workspace's files are, and how it is created
change.py         collects writes, and applies them as one commit
linking.py        steps of a change that concern relations between notes
notefile.py       reads a Markdown file as a note
note_ids.py       makes the ids of notes
note_writing.py   makes the bytes of a new or an edited note
note_problems.py  finds the mistakes in a note that `status` reports
fields.py         the header keys that Context Memory reads
privacy_line.py   decides whether a header says `private`
dialogue.py       the files of conversations
steps.py          what coding agents have done in them
answers.py        the answers that were given in `cm review`
asked.py          what the background model must not be asked again
answer_changes.py writes an answer, and puts back the files that it has changed
eval_files.py     the files of `eval/`
scan.py           lists the files of a workspace
files.py          atomic writes and locks
quick_files.py    the same for the small files that hooks share
sqlite_cache.py   opens a SQLite file that is only a cache

catalog/          a SQLite cache of what the files say
git/              runs git, and queues commits
history/          follows notes through the commits, merges them and erases them
project/          reads the user's code repository
backup/           backup archives
local/            what stays on this machine
"""
