"""Finds the subjects that conversations keep returning to, from the vectors and the words that the index has.

- `finding` makes the proposals, with the help of the others.
- `passages` cuts a conversation into short stretches, and `keywords` picks their telling words.
- `likeness` says how alike two passages are, apart from what all of a workspace's have in common.
- `grouping` finds the groups of alike passages, and `titles` words a title for one.
- `joining` finds the passages that belong to a thread which exists.
"""
