"""Runs git: commits, locks, the log and remotes."""
