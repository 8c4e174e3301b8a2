"""Measures how well search works on the user's own notes.

The modules follow the steps of an evaluation:

1. `sampling` draws queries from conversations or the search log, and `queries` adds, lists and removes them.
2. `labelling` records which results the user finds relevant, and `judging` has two models score them.
3. `runs` measures search on those queries, and looks for better weights. `beir` measures it on a public data set.
4. `drift` repeats the measurement on the golden set, and warns when search has got worse.

They share `eval_set` (the stored queries and labels), `judgements` (what follows from the judges' scores),
`measuring` (runs the searches) and `metrics` (the arithmetic).
"""
