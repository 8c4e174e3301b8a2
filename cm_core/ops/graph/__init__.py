"""The relations between notes."""
