"""Backups, each of which is a workspace as one zip file.

`archive` writes and unpacks one, and `manifest` reads what it says about itself. `ownership` tells this machine's
backups from others, `missing_notes` finds what a backup lacks, and `remotes` carries the addresses for `cm sync`.
"""
