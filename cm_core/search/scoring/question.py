"""The formula for a question or some keywords. docs/search.md shows it as a table.

A change here moves every ranking, so measure it with `python -m bench.quality` and `python -m bench.prompts`.
"""

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.query_cues import QueryCues
from cm_core.search.scoring.batch import Batch, Rating
from cm_core.search.scoring.similarities import Similarities

# The vector channel: the query's similarity to each place. A chunk is a sentence or two, and often does not say by
# itself what it is about. These add up to 1.
_CHUNK = 0.30
_WINDOW = 0.28
_BEST_IN_DOCUMENT = 0.42
# An answer rarely repeats its question. It gets this share of what the question before it is nearer to the query.
_QUESTION_BEFORE = 0.25
# A passage that resembles all the other candidates is near to many queries, and says little about this one.
_TYPICALITY_IN_NOTES = -0.6
_TYPICALITY_IN_MESSAGES = -0.3
_LARGEST_TYPICALITY = 0.1
# Until a chunk has its vector, the coverage of its words stands in for its similarity, at this rate.
_SIMILARITY_PER_COVERAGE = 0.6

# The keyword channel: the coverage in each place, which is the share of the query's IDF that is found there. The
# words of a question are often spread over the sentences around its answer.
_WORDS_WITH_PREVIOUS = 0.13
# Except in a dialogue this coverage is squared, since a dense text has one or two of the words by chance.
_WORDS_WINDOW = 0.20
_WORDS_DOCUMENT = 0.12
_WORDS_HEAD = 0.05
# For the query, or its identifiers, as they were typed. Stems alone cannot tell near-twins apart.
_VERBATIM = 0.15

# One or two common words are matched by chance. A query is fully specific with the IDF of this many of the rarest.
_RAREST_WORDS_FOR_SPECIFIC = 4


def rate(batch: Batch, cues: QueryCues) -> Rating:
    shares = batch.keywords.shares
    in_chunk: Floats = batch.words_around(0, 0) @ shares
    with_previous: Floats = batch.words_around(1, 0) @ shares
    in_window: Floats = batch.words_around(2, 2) @ shares
    verbatim, has_code = cues.spellings_in(batch.texts, in_chunk)
    words = (
        _WORDS_WITH_PREVIOUS * with_previous
        + _WORDS_WINDOW * np.where(batch.is_spoken(), in_window, in_window**2)
        + _WORDS_DOCUMENT * (batch.words_in_document @ shares)
        + _WORDS_HEAD * (batch.words_in_head @ shares)
    )

    similarity = np.zeros_like(in_chunk)
    own_vector: Floats = _SIMILARITY_PER_COVERAGE * with_previous
    vector = own_vector
    if similarities := batch.similarities:
        similarity = similarities.chunk[:, 0]
        own_vector = np.where(similarities.is_embedded, _own_vector_score(batch, similarities), own_vector)
        behind_best: Floats = np.where(similarities.is_embedded, batch.best_in_document(similarity) - similarity, 0)
        vector = own_vector + np.float32(_BEST_IN_DOCUMENT) * behind_best + _typicality_score(batch, similarities)

    total_idf = float(batch.keywords.weights.sum())
    specificity = min(1, total_idf / (_RAREST_WORDS_FOR_SPECIFIC * batch.keywords.rarity.highest_idf))
    # An error code or an identifier is no match by chance, even where it is the query's only word.
    specific_words = np.where(has_code, words + _VERBATIM, words * specificity)
    return Rating(
        vector=vector,
        keyword=words + _VERBATIM * verbatim,
        similarity=similarity,
        fit=similarity + in_chunk + _VERBATIM * verbatim,
        strength=own_vector + specific_words,
    )


def _typicality_score(batch: Batch, similarities: Similarities) -> Floats:
    weight = _TYPICALITY_IN_MESSAGES if batch.has_messages else _TYPICALITY_IN_NOTES
    score: Floats = weight * np.clip(similarities.typicality(), -_LARGEST_TYPICALITY, _LARGEST_TYPICALITY)
    return score


def _own_vector_score(batch: Batch, similarities: Similarities) -> Floats:
    """The vector channel's score if the chunk were the best of its document."""
    of_chunk = similarities.chunk[:, 0]
    question_is_nearer = np.maximum(similarities.previous[:, 0] - of_chunk, 0)
    score: Floats = (
        (_CHUNK + _BEST_IN_DOCUMENT) * of_chunk
        + _WINDOW * similarities.window[:, 0]
        + _QUESTION_BEFORE * np.where(batch.follows_question(), question_is_nearer, 0)
    )
    return score
