"""The inbox of `cm review`: what waits for a decision, and the answers.

inbox.py        lists the open items, each as a `Question`
questions.py    what is asked about each kind of item, and what accepting it does
thread_questions.py  the same for the threads that the daemon proposes
answering.py    accepts and dismisses
undo.py         lists the answers, and takes one back
summary.py      the line with which the briefing mentions the inbox

pairs.py        the rivals and duplicates that the daemon has found
near_copies.py  those that their wording gives away, which needs no daemon
type_proposals.py  the older thoughts that read like a task, a date or an idea
stale.py        the notes that name a path which has left the repository, or have not changed for long
"""
