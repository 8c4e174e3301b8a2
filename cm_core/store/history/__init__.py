"""Follows a note through git's history, erases it from there, and merges two histories.

Git knows paths and bytes, but not which files are one note. So everything here starts from a `VersionGraph`
(`version_graph`), which links each version of a file (`versions`) to the versions that it came from. `commit_reader`
gets the commits from git, and `graph_builder` makes the links. `lineage` picks one note's versions out of the graph.

To forget a note, `tombstones` names its versions, and `erasure_plan` works out which versions those names cover on
this machine. `erasing` removes the files, and has `rewrite` take the versions out of the commits, in the separate
`rewrite_process`. `erasing_messages` does the same for messages and steps. `withhold_ignored` uses `rewrite` to keep
ignored notes out of a push.

To sync, `pairing` decides which of our files is which of the remote's, and `merge_commits` writes the result. Where
both sides changed a file, `merge_resolver` decides, and merges its text with `merge_notes`. `merge_repairs` moves
notes out of the way before a merge, and mends relations and privacy after it.
"""
