"""The relations between notes.

- `relate` adds and removes relations, and marks a note as superseded.
- `neighbors` reads them: a note's neighbours, the path between two notes, and the tree of parents.
- `consolidate` groups the notes into topics, and does the daily upkeep on request.
- `web_views` gathers what the web page shows of a note and of the graph.
"""
