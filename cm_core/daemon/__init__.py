"""The background process of one home. It holds the index and the models, and answers `client/protocol.py`."""
