"""Measures how well search works on the user's own notes.

The modules follow the steps of an evaluation:

1. `sampling` draws queries from conversations or the search log, and `queries` adds, lists and removes them.
2. `labelling` records which results the user finds relevant, and `judging` has two models score them.
   Those on this machine are asked through `local_judges`, and one of them runs in the process of `nli_judge`.
3. `runs` measures search on those queries, and `beir` on a public data set. `calibration` looks for better weights.
4. `drift` repeats the measurement on the golden set, and warns when search has got worse. `baseline` compares it with
   the `snapshot` of each earlier run.

They share `eval_set` (the stored queries and labels), `judgements` (the judges' scores), `judge_pair` (what follows
from those), `measuring` (runs the searches), `metrics` (the arithmetic) and `caveats` (what the labels cannot support).
"""
