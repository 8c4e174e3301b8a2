"""The inbox: what waits for a decision, and the answers."""
