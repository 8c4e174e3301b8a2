"""Bringing documents and other tools' data in, and exporting ours."""
