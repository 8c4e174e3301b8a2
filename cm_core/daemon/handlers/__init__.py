"""The daemon's answers to the calls in `client/protocol.py`. `routes.py` says which handler answers which."""
