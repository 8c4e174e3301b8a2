"""Finds the tasks of coding conversations, and shows each as its card.

- `card_documents` makes one document of a task, which is indexed beside the messages.
- `card_matches` scores those documents for a query, and `file_names` finds the files that a query names.
- `card_results` makes results of the cards, and puts them in the place of their tasks' messages.
- `with_prompt` decides which cards are good enough to arrive unasked.
"""
