"""The file formats that come in and go out. Nothing here touches a workspace.

A new format is one function, and one line in the table of its package:

| For         | Package    | The function                       | The table       |
| ----------- | ---------- | ---------------------------------- | --------------- |
| `cm export` | `exports/` | `Contents` to pieces of text       | `WRITERS`       |
| `cm import` | `imports/` | A `Source` to records              | `IMPORTERS`     |
| `cm ingest` | `readers/` | Bytes and a file name to `Parsed`  | `all_readers()` |

Each table is in its package's `__init__.py`. `repository/` reads code repositories for `cm curate`, and `histories/`
finds a coding agent's earlier conversations, which `transcripts/` reads. The modules beside these packages read BEIR
folders for `cm eval`, and what several formats share: folders, zip archives, JSON and messages.
"""
