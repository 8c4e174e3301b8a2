"""A model of three machines that share a remote. `__main__` says how to run it."""
