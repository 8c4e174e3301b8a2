"""What the local models do with notes and messages after they have been saved. No save waits for it, but `index` does.

chore.py    what a chore is, and what it is given
listed.py   all chores
runner.py   runs them when a workspace's index has changed, and records which ones cannot be done

Each of the other modules is one chore.
"""
