"""The part of the graph that the web page is given."""

from support import folder_of, write


def test_of_a_large_graph_a_neighbourhood_is_given(memory, monkeypatch):
    monkeypatch.setattr("cm_core.ops.graph.web_views._MAX_DOTS", 4)
    for number in range(9):
        links = f"[[n{number + 1}]]"
        if number == 5:
            links += " [[n7]] [[n8]]"
        write(folder_of(memory) / f"n{number}.md", f"---\nid: n{number}\n---\n{links}")
    picture = memory._graph_picture()
    assert picture.total == 9
    assert picture.centre == "n5"
    assert len(picture.nodes) == 4
    assert {note.id for note in memory._graph_picture(around="n1", depth=1).nodes} == {"n0", "n1", "n2"}
