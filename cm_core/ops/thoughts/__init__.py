"""Loose thoughts, saved with no structure, and the entities that they name."""
