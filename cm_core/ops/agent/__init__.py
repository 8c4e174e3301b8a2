"""What an agent is told, and what it leaves behind."""
