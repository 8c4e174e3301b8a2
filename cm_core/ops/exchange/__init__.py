"""Brings material into a workspace, and writes a workspace out.

- `documents/` makes notes of documents, and `curate` makes notes about a code repository. Both write through
  `generated_notes`, which updates such notes without overwriting a person's edits.
- `import_` brings in what another tool or another home has kept. `import_dialogue` stores its messages and steps, and
  `import_writer` merges the rest with what is there.
- `history_import` brings in a coding agent's history, as `history_plan` and `history_workspaces` decide.
  `history_offer` proposes that when a session starts, and `auto_memory` follows Claude Code's own notes afterwards.
- `export` writes a workspace to files. `export_contents` collects what goes into them.

The file formats themselves are read and written in `cm_core/formats`.
"""
