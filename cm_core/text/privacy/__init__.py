"""Finds what must not be stored or sent: secrets, private spans, names and forgotten text.

`secrets` is the entrance to masking. It takes the `markup` out of a text, and asks where a secret may stand:

- `secret_formats` knows the vendors' tokens, which need no context.
- `secret_rules`, `secret_files` and `command_secrets` know places, as in a URL, a `.netrc` or a command line.
- `secret_labels` reads assignments, and `secret_sentences` reads prose. `secret_names` judges the names in both.
- `secret_tables` reads the headings of Markdown tables and of CSV.

Each place asks for some evidence from its value. `secret_values` judges that, with the vocabulary in `secret_words`.
`secret_matching` runs the finders' patterns.
"""
