"""Measures search on the labelled queries."""

import os

from cm_core.model.results.eval import Evaluation
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval.eval_set import ALL_SPLITS, SPLITS, EvalSet
from cm_core.ops.eval.measuring import measure_split
from cm_core.ops.health import indexing
from cm_core.ops.notes import drafts


@operation
def eval_run(
    caller: Caller, *, split: str | None = None, deep: bool = False, beir: str | os.PathLike[str] | None = None
) -> Evaluation:
    """Measure search on the labelled queries: on all of them, or on those of one `split`.

    With `beir`, measure it on that folder's public data set instead. The set is indexed apart from your notes.
    """
    if beir is not None:
        from cm_core.ops.eval.beir import run_on_beir

        return run_on_beir(caller, caller.locate(beir), split or "test", deep)
    eval_set = EvalSet.for_person(caller)
    indexing.update_index(caller)
    split = drafts.choice("split", split or ALL_SPLITS, (*SPLITS, ALL_SPLITS))
    return measure_split(eval_set, split, deep=deep).evaluation
