"""Trains the adapter in `cm_core/providers/local/adapter.npz`. It needs PyTorch, which nothing else here does.

    python -m devtools.adapter

`examples.py` makes labelled pairs of the statements in `bench/changes/`, and `network.py` is the cross-encoder with the
adapter in it. A run takes about half an hour on one core. Check the result with `python -m bench.rivals --tuning`.
"""
