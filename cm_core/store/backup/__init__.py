"""A workspace as one zip file."""
