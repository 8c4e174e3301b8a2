"""Where users run Context Memory: on a `mac_disk`, or with a `shared_postgres`, which may be behind PgBouncer."""
