"""The life of one note: saving, reading, changing, merging and deleting it."""
