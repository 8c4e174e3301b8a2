"""Picks the part of a long text that is about another text."""

from cm_core.text import fidelity, naming, word_overlap


def closest(text: str, about: str, most_characters: int) -> str:
    """Returns a short text whole. Of a long one, the sentence with most of the words of `about`, and the next."""
    text = text.strip()
    sentences = fidelity.sentences(text)
    if len(text) > most_characters and sentences:
        shares = [word_overlap.share_kept(about, sentence) for sentence in sentences]
        best = shares.index(max(shares))
        text = " ".join(sentences[best : best + 2])
    return naming.shorten(text, most_characters)
