"""Follows a note through git's history, erases it from there, and merges two histories."""
