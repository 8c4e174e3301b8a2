"""The short cut for a filter that admits much of a large corpus."""

from support import folder_of, write

from cm_core.model.query import Filter, Query
from cm_core.ops.search import file_search
from cm_core.search import candidates, keywords


def test_a_wide_filter_finds_the_same_notes_with_and_without_the_short_cut(memory, monkeypatch):
    memory.init()
    for number in range(120):
        # The lessons have the word more often, so the best chunks of all hold no bug.
        note_type, text = ("lesson", "Quokka quokka") if number % 2 else ("bug", "A quokka broke the cache again")
        write(folder_of(memory) / f"n{number}.md", f"---\ntype: {note_type}\ntitle: Note {number}\n---\n{text}.")
    monkeypatch.setattr(keywords, "_POSTINGS_READ", 10)
    monkeypatch.setattr(keywords, "_FEW_POSTINGS", 10)
    monkeypatch.setattr(keywords, "_BEST_SO_FAR", 20)

    def answers():
        caller = memory._caller
        hit_lists = []
        for text in ("quokka", "cache"):
            query = Query(text=text, limit=10, filter=Filter(today="2026-01-01", types=("bug",)))
            hit_lists.append(file_search.search(caller, query, notes_of=[caller.workspace()], messages_of=[]))
        return hit_lists

    without_short_cut = answers()
    assert [len(hits) for hits in without_short_cut] == [10, 10]
    monkeypatch.setattr(candidates, "_MANY_DOCUMENTS", 100)
    assert answers() == without_short_cut
