"""Measures how well search works on the user's own notes."""
