"""Fetches and runs the private Postgres server."""
