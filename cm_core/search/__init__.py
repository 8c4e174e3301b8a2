"""From a query to ranked hits. Nothing here opens a file or a database: it is handed what it reads.

`documents` cuts each note into chunks when it is indexed. A query then takes these steps, which `hybrid.search` runs:

1. `query_words` and `meaning` make words and vectors of it, or of its `text.pasted.outline` if it is a report or a log.
   `query_cues` reads the dates, speakers and exact spellings in it, and `keywords` looks its words up.
2. `candidates` picks some chunks by keywords (BM25), and some by their vectors.
3. `scoring` scores those in full. A note or a message counts as its best chunk.
4. `graph_expansion` puts successors in the place of superseded notes, and lifts the neighbours of strong hits.
   `work` puts the card of a coding task in the place of its messages.
5. `reranking` merges several wordings of the query, and applies the cross-encoder in a deep search.
6. `blending` puts notes and messages into one list.
7. `rivals` puts before each hit what may have replaced it.

In place of steps 5 and 6, the prompt hook lets `prompt_relevance` decide what is good enough to show unasked.
The two things that a search is handed are a `corpus` and a `note_lookup`.
"""
