"""Trains the adapter in `cm_core/providers/local/adapter.npz`. It needs PyTorch, which nothing else here does.

    python -m devtools.adapter

`examples.py` makes labelled pairs of the statements in `bench/changes/`, and `network.py` is the cross-encoder with the
adapter in it. A run takes about 40 minutes on one core, and gives an adapter like the present one, not the same.
The weights in `cm_core/search/rivals/` were fitted to the present one, so check with `python -m bench.rivals --tuning`.
"""
