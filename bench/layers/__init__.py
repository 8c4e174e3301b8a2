"""What the layers above the notes do with no provider: thoughts, entities, insights, answers, judges and threads."""
