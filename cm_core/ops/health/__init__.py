"""Running the memory: its workspaces, its index, its costs, and what is wrong with it."""
