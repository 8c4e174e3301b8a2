"""Reads a code repository for `cm curate`, and answers in a few notes what a newcomer to it would ask.

topics.py            says which notes there are. Start here
topic.py             what becomes one note, and the pieces of Markdown that it is made of
files.py             lists and reads the project's own files
overview.py          the README, and the layout of the folders
manifests.py         dependencies and scripts, from files such as pyproject.toml
lock_files.py        which package manager is in use, and which versions it has locked
pipelines.py         the commands that continuous integration runs
instructions.py      the files that instruct coding agents, and which agent loads which
decision_records.py  architecture decision records
git_log.py           the reverts and fixes among the latest commits
"""
