"""The user's code repository, which is only ever read. Start with `checkout.py`.

checkout.py      finds the repository that a workspace is about, and answers questions about it
work_tree.py     its folders, and how git is run in it
refs.py          reads its branches without starting git
branches.py      works out whether a branch is merged
file_history.py  which files HEAD has, and which were deleted or renamed on the way to it
whereabouts.py   follows a path that a note names to where the file is now
step_paths.py    turns the paths in a transcript into paths from the repository's top
cache.py         the SQLite file in which git's answers are kept
"""
