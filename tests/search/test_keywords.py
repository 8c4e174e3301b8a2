"""The arithmetic on postings gives what a plain loop over the texts gives."""

import random
from dataclasses import fields

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cm_core.model.note import Note
from cm_core.search import documents, keywords, query_words
from cm_core.search.corpus import ScannedCorpus
from cm_core.search.documents import POSITION_BITS

WORDS = ["zebra", "walrus", "otter", "lynx"]
CHUNKS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=20)
NOTES = st.lists(st.lists(CHUNKS, min_size=1, max_size=4), min_size=1, max_size=6)


def corpus_of(notes, query):
    """Each note is a list of chunks, and each chunk a list of words."""
    blank = dict.fromkeys(field.name for field in fields(Note))
    blank |= {"title": "", "tags": [], "properties": {}, "path": "", "date": "2026-01-01"}
    analyses = []
    for number, chunks in enumerate(notes, 1):
        content = "\n".join(f"Ada: {' '.join(words)}" for words in chunks)
        analyses.append(documents.analyse(number, "", Note(**blank | {"id": f"n{number}", "content": content})))
    return ScannedCorpus(analyses, query_words.of(query).terms, has_messages=False)


def keywords_of(notes, query):
    (found,) = keywords.look_up([corpus_of(notes, query)], query_words.of(query))
    return found


@given(NOTES)
def test_matches_count_each_word_in_each_chunk(notes):
    matches = keywords_of(notes, " ".join(WORDS)).matches_in(np.arange(1, len(notes) + 1))
    expected = []
    for number, chunks in enumerate(notes, 1):
        for position, words in enumerate(chunks):
            key = documents.chunk_key(number, position)
            expected += [(key, column, words.count(word)) for column, word in enumerate(WORDS) if word in words]
    assert list(zip(matches.keys, matches.columns, matches.counts, strict=True)) == expected


@given(NOTES, st.sets(st.integers(0, 8)))
def test_postings_are_cut_to_exactly_the_documents_asked_for(notes, numbers):
    for postings in corpus_of(notes, "zebra").postings(["zebra"]).values():
        kept = postings.within(np.array(sorted(numbers), np.int64))
        assert kept.keys.tolist() == [key for key in postings.keys.tolist() if key >> POSITION_BITS in numbers]


def test_common_words_that_are_not_read_in_full_still_count_for_the_best_chunks():
    chance = random.Random(1)
    shares = {"zebra": 0.1, "walrus": 0.8, "otter": 0.9, "lynx": 0.95}
    notes = []
    for _ in range(1500):
        notes.append([[word for word in WORDS if chance.random() < shares[word]] or ["mole"] for _ in range(4)])
    found = keywords_of(notes, " ".join(WORDS))

    quick = dict(zip(*found.bm25(found.weights), strict=True))
    complete = dict(zip(*found.bm25(found.weights, within=np.arange(1, 1501)), strict=True))
    best_keys = sorted(complete, key=complete.get)[-50:]
    assert sum(quick.values()) < sum(complete.values())
    assert [quick[key] for key in best_keys] == [complete[key] for key in best_keys]
