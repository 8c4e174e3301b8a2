"""Watches the files, and updates the index when one changes."""
