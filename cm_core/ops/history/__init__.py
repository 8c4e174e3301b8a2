"""Git as memory: history, restoring, forgetting, sync and backups."""
