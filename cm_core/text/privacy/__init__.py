"""Finds what must not be stored or sent: secrets, private spans, names and forgotten text."""
