"""The formula for a pasted bug report, stack trace or log. docs/search.md shows it as a table.

Half of it asks whether a note matches any one of the telling lines, which more text cannot dilute. The other half asks
whether the note is about the same as the whole.
"""

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.query_cues import QueryCues
from cm_core.search.query_words import PastedLines
from cm_core.search.scoring.batch import Batch, Rating
from cm_core.search.scoring.quotations import Quotations
from cm_core.search.scoring.similarities import Similarities

# The vector channel: the similarity of the nearest line of the focus, and of the gist, to each place. They add up to 1.
_FOCUS_CHUNK = 0.40
_FOCUS_OPENING = 0.10
_GIST_DOCUMENT = 0.30
_GIST_OPENING = 0.20
# However much else the text is about, a chunk keeps this share of its similarity to one line.
_ONE_LINE_ALONE = 0.75
# Only the focus is embedded. A chunk that has another line word for word would have about this similarity to it.
_SIMILARITY_OF_SAME_LINE = 0.7

# The keyword channel: the coverage of the line that is covered best, a quotation, and BM25 in the whole note.
_BEST_LINE = 0.35
_QUOTATION = 0.20
_WORDS_DOCUMENT = 0.35
_VERBATIM = 0.05
# For an error code or a program's identifier from an error or the focus, such as ECONNRESET.
_CODE = 0.10
# A line with less IDF than this many of the rarest words is too common to count in full.
_RAREST_WORDS_IN_FULL_LINE = 3
# In a message, a word that is present is worth this much. One mention in a note of average length is too.
_WORTH_OF_A_MENTION = 0.45
# Only this many chunks are read for quotations: those that cover a line best.
_READ_FOR_QUOTATIONS = 40


def rate(batch: Batch, cues: QueryCues, lines: PastedLines) -> Rating:
    in_window = batch.words_around(1, 1)
    in_chunk = _best_line(batch, lines, batch.words_around(0, 0))
    best_line = _best_line(batch, lines, in_window)
    quotation = _quotations(batch, lines, in_chunk)
    verbatim, has_code = cues.spellings_in(batch.texts, in_chunk)
    # A run of messages has many subjects, so only the window says what one message is about.
    in_whole = _WORTH_OF_A_MENTION * in_window if batch.has_messages else batch.words_in_document
    spellings = _QUOTATION * quotation + _VERBATIM * verbatim + _CODE * has_code.astype(np.float32)
    other_words = spellings + _WORDS_DOCUMENT * (in_whole @ batch.keywords.shares)
    keyword = _BEST_LINE * best_line + other_words
    # Two errors of one kind share half of their words. Only most of a line shows that it is the same error.
    same_line = best_line**3

    similarity = np.zeros_like(keyword)
    # Until a chunk has its vector, its keyword score stands in for its similarity.
    vector = keyword
    if similarities := batch.similarities:
        similarity = similarities.chunk.max(axis=1)
        to_one_line = np.maximum(similarity, _SIMILARITY_OF_SAME_LINE * np.maximum(same_line, quotation))
        embedded = np.maximum(_vector_score(batch, similarities), _ONE_LINE_ALONE * to_one_line)
        vector = np.where(similarities.is_embedded, embedded, vector)
    strength = vector + _BEST_LINE * same_line + other_words
    return Rating(vector, keyword, similarity, fit=similarity + in_chunk + quotation, strength=strength)


def _quotations(batch: Batch, lines: PastedLines, coverage: Floats) -> Floats:
    """For each chunk, how surely it quotes one of the errors."""
    certainties = np.zeros_like(coverage)
    errors = [line.text for line in lines.outline.lines if line.severity]
    if not errors:
        return certainties
    quotations = Quotations(errors)
    least_coverage = np.sort(coverage)[-_READ_FOR_QUOTATIONS:][0]
    for row in np.flatnonzero((coverage >= least_coverage) & (coverage > 0)):
        certainties[row] = quotations.in_text(batch.texts[row])
    return certainties


def _best_line(batch: Batch, lines: PastedLines, credit: Floats) -> Floats:
    """For each chunk, the highest coverage that any one line has by these words. A mere detail counts for less."""
    rarity = batch.keywords.rarity
    idfs = lines.words * rarity.idfs
    totals = np.maximum(idfs.sum(axis=1), _RAREST_WORDS_IN_FULL_LINE * rarity.highest_idf)
    shares = idfs * (np.minimum(lines.emphasis, 1) / totals)[:, None]
    best: Floats = (credit @ shares.T).max(axis=1)
    return best


def _vector_score(batch: Batch, similarities: Similarities) -> Floats:
    if batch.has_messages:
        whole = similarities.window
        opening = similarities.chunk
    else:
        whole = similarities.of_centroids(batch.centroids())[batch.document_rows]
        opening = similarities.opening
    score: Floats = (
        _FOCUS_CHUNK * _nearest_of_focus(similarities.chunk)
        + _FOCUS_OPENING * _nearest_of_focus(opening)
        + _GIST_DOCUMENT * whole[:, 0]
        + _GIST_OPENING * opening[:, 0]
    )
    return score


def _nearest_of_focus(similarities: Floats) -> Floats:
    """The first column is the gist's. It stands in where there is no focus."""
    if similarities.shape[1] == 1:
        return similarities[:, 0]
    nearest: Floats = similarities[:, 1:].max(axis=1)
    return nearest
