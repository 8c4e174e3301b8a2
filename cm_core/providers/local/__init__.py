"""The models that run on this machine.

`models.py` prepares one: `hub.py` fetches its files, `model_files.py` reads what they say, and `conversion.py` converts
them. `encoder.py` runs it, for `embedder.py` with its `pooling.py` and for `reranker.py`. `entailment.py` runs the
NLI model, and `name_tagger.py` finds names with the embedder.
"""
