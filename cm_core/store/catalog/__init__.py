"""A SQLite cache of every file's header and links. With it, `get` and `add` need neither the daemon nor a scan."""
