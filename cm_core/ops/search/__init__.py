"""The operations `search`, which finds notes and messages, and `ask`, which answers a question from them.

The daemon does the searching, with the algorithms in `cm_core.search`. The other modules here are steps around that:

- `filters` checks the arguments that narrow a search.
- `by_file` finds what is about a file or a folder of the code repository.
- `file_search` searches the files directly when the daemon cannot.
- `llm_reranking` lets a language model reorder the hits of a deep search.
- `source_checks` marks the derived notes whose sources have changed.
- `extracting` finds the sentence that answers a question, and `written_answer` has a language model write one.
"""
