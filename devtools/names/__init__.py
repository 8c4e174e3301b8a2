"""Trains the tagger in `cm_core/providers/local/name_tagger.npz`. Like the adapter's training, it needs PyTorch.

    python -m devtools.names

`examples.py` makes tagged sentences from `sentences.txt`, `names.toml` and the training statements in `bench/changes/`.
A run takes about ten minutes on one core. Check the result with `python -m bench.layers.entities --tuning`.
"""
