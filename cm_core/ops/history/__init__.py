"""Git as memory: the operations `history`, `restore`, `forget`, `sync`, `backup` and `restore_backup`.

The first three find their note with `past_notes`. The modules `forget_*` and `sync_pull` are steps of those
operations. The work on git's history itself is done in `cm_core.store.history`.
"""
