"""What a note says when a path that it names has left the repository or was renamed."""

import random
import shutil

import pytest
from support import cm, git, ids, run
from support.claude_code import Conversation
from support.code_project import Project, count_git_calls
from support.mcp_client import connected

from cm_core import Memory
from cm_core.store.project import file_history
from cm_core.store.project.checkout import Checkout
from cm_core.store.project.work_tree import WorkTree

FILES = ("src/cart.py", "src/tax.py", "src/legacy/a.py", "src/legacy/b.py", "src/utils.py", "tests/utils.py")


@pytest.fixture
def project(place):
    return Project(place.folder / "shop", *FILES)


@pytest.fixture
def fate(place, project):
    """Returns a function that gives the missing and the moved ones of some paths."""

    def of(*paths, folder=project.folder):
        caveats = Checkout(WorkTree.around(folder), place.state, is_hurried=False).caveats(paths)
        return caveats.missing_paths, caveats.moved_paths

    return of


def test_a_file_has_left_once_it_is_deleted_and_is_back_once_it_is_restored(project, fate):
    assert fate("src/cart.py") == ([], {})
    (project.folder / "src/cart.py").unlink()
    assert fate("src/cart.py") == (["src/cart.py"], {})
    project.commit()
    assert fate("src/cart.py", "cart.py", f"{project.folder}/src/cart.py") == (["src/cart.py"], {})
    project.git("revert", "--no-edit", "HEAD")
    assert fate("src/cart.py", "cart.py") == ([], {})


def test_what_this_line_of_history_never_had_has_not_left(project, fate):
    project.switch("-b", "trial")
    project.write("src/trial.py", "src/scratch.py")
    project.commit()
    project.remove("src/scratch.py")
    project.commit()
    assert fate("src/scratch.py") == (["src/scratch.py"], {})
    project.switch("main")
    assert fate("src/trial.py", "src/scratch.py", "src/planned.py", "/elsewhere/src/cart.py") == ([], {})
    project.git("merge", "--no-ff", "--no-edit", "trial")
    assert fate("src/trial.py", "src/scratch.py") == (["src/scratch.py"], {})


def test_a_file_that_has_come_to_be_ignored_has_not_left(project, fate):
    project.remove("src/tax.py", "src/legacy")
    project.commit()
    assert fate("src/tax.py", "src/legacy") == (["src/legacy", "src/tax.py"], {})
    (project.folder / "src/.gitignore").write_text("tax.py\nlegacy/\n")
    assert fate("src/tax.py", "src/legacy", "src/legacy/a.py") == ([], {})


def test_renames_are_followed_from_the_index_through_a_chain_to_a_deletion(project, fate):
    project.move("src/cart.py", "src/basket.py")
    assert fate("src/cart.py") == ([], {"src/cart.py": "src/basket.py"})
    project.change("src/basket.py", 0, "edited too")
    project.commit()
    project.move("src/basket.py", "shop/order.py")
    project.commit()
    # Another file takes the name in the middle of the chain.
    project.write("src/basket.py")
    project.commit()
    assert fate("cart.py", "src/basket.py") == ([], {"src/cart.py": "shop/order.py"})
    project.remove("shop/order.py")
    project.commit()
    assert fate("src/cart.py") == (["src/cart.py"], {})


def test_a_folder_moves_and_leaves_although_its_bytecode_stays(project, fate):
    project.move("src/legacy", "attic")
    project.commit()
    (project.folder / "src/legacy/__pycache__").mkdir(parents=True)
    assert fate("src/legacy", "src/legacy/a.py") == ([], {"src/legacy": "attic", "src/legacy/a.py": "attic/a.py"})
    shutil.rmtree(project.folder / "attic")
    assert fate("src/legacy") == (["src/legacy"], {})


def test_a_bare_name_has_left_only_when_no_file_has_it(project, fate):
    project.remove("src/utils.py")
    project.move("src/tax.py", "billing/tax.py")
    project.commit()
    assert fate("utils.py", "tax.py") == ([], {})
    project.remove("tests/utils.py")
    assert fate("utils.py") == (["utils.py"], {})


def test_a_name_is_neither_an_option_nor_a_pattern(project, fate):
    odd_names = ["--output=x.py", ":(glob)a.py", "src/[ct]a*.py"]
    assert fate(*odd_names) == ([], {})
    project.write(*odd_names)
    project.commit()
    project.remove(*odd_names)
    project.commit()
    assert fate(*odd_names) == (sorted(odd_names), {})


def test_shallow_partial_and_sparse_clones_say_what_they_know(place, project, fate):
    project.remove("src/cart.py")
    project.move("src/tax.py", "src/vat.py")
    project.write("src/other.py")
    project.commit()
    project.git("config", "uploadpack.allowFilter", "true")
    clones = {"shallow": "--depth=1", "partial": "--filter=blob:none", "sparse": "--sparse"}
    for name, option in clones.items():
        git(place.folder, "clone", "--quiet", option, f"file://{project.folder}", name)
    paths = ("src/cart.py", "src/tax.py", "src/legacy", "src/utils.py")
    whole_story = (["src/cart.py"], {"src/tax.py": "src/vat.py"})
    assert fate(*paths, folder=place.folder / "partial") == whole_story
    assert fate(*paths, folder=place.folder / "sparse") == whole_story
    assert fate(*paths, folder=place.folder / "shallow") == ([], {})
    git(place.folder / "shallow", "fetch", "--quiet", "--unshallow")
    assert fate(*paths, folder=place.folder / "shallow") == whole_story


def test_a_long_history_is_read_over_several_calls(place, project, monkeypatch):
    project.remove("src/cart.py")
    project.commit()
    project.commit()
    monkeypatch.setattr(file_history, "_COMMITS_PER_CALL", 1)
    monkeypatch.setattr("cm_core.store.project.checkout._SECONDS", 0)
    checkouts = [Checkout(WorkTree.around(project.folder), place.state, is_hurried=False) for _ in range(2)]
    assert [checkout.caveats(["src/cart.py"]).missing_paths for checkout in checkouts] == [[], ["src/cart.py"]]


def test_git_is_asked_only_about_a_missing_file_and_only_once(place, project, fate, monkeypatch):
    project.remove("src/cart.py")
    project.commit()
    calls = count_git_calls(place.folder, monkeypatch)
    fate("src/tax.py", "src/legacy", "README.md")
    assert calls() == []
    fate("src/cart.py", "src/never.py", "tax.py")
    assert not any("src/" in call for call in calls())
    assert fate("src/cart.py", "src/never.py", "tax.py") == (["src/cart.py"], {})
    assert calls() == []
    project.commit()
    calls()
    fate("tax.py")
    assert calls() == []


def test_a_damaged_cache_is_made_anew_and_a_missing_git_says_nothing(place, project, fate, monkeypatch):
    project.remove("src/cart.py")
    fate("src/cart.py")
    for file in (place.state / "projects").iterdir():
        file.write_bytes(b"no database" * 100)
    assert fate("src/cart.py") == (["src/cart.py"], {})
    project.commit()
    monkeypatch.setenv("PATH", "")
    assert fate("src/cart.py") == ([], {})


def test_after_any_work_each_file_is_found_where_it_is(project, fate):
    """The cache follows HEAD forwards and backwards, and is compared with a plain record of what was done."""
    chance = random.Random(16)
    states = [{path: path for path in FILES}]
    for step in range(14):
        now = dict(states[-1])
        path = chance.choice([path for path in now.values() if path])
        action = chance.choice(["move", "move", "move", "remove", "add", "back"])
        if action == "back" and len(states) > 1:
            project.git("reset", "--quiet", "--hard", "HEAD^")
            states.pop()
        else:
            new_path = None if action == "remove" else f"folder{step % 3}/file{step}.py"
            if action == "remove":
                project.remove(path)
            elif action == "move":
                project.move(path, new_path)
            else:
                project.write(new_path)
            if action in ("move", "remove"):
                now = {first: new_path if last == path else last for first, last in now.items()}
            if new_path:
                now[new_path] = new_path
            project.commit()
            states.append(now)
        missing = sorted(first for first, last in states[-1].items() if last is None)
        moved = {first: last for first, last in states[-1].items() if last and last != first}
        assert fate(*states[-1]) == (missing, moved)


def test_only_the_notes_of_this_project_are_judged_by_its_repository(place, project):
    other = Project(place.folder / "other")
    text = "Prices are rounded in src/cart.py."
    memories = {
        "own": Memory(folder=project.folder),
        "named": Memory("by-name", folder=project.folder),
        "other": Memory(folder=other.folder),
        "global": Memory("global"),
    }
    notes = {name: memory.add(text) for name, memory in memories.items()}
    project.remove("src/cart.py")

    def missing(name, folder):
        return Memory(notes[name].workspace, folder=folder).get(notes[name].id).missing_paths

    assert missing("own", project.folder / "tests") == ["src/cart.py"]
    assert missing("named", project.folder) == ["src/cart.py"]
    assert missing("other", project.folder) == []
    assert missing("global", project.folder) == []
    assert missing("own", place.folder) == []


def test_the_title_and_the_source_count_and_private_text_does_not(project):
    memory = Memory(folder=project.folder)
    note = memory.add("It rounds. <private>See src/utils.py</private>", title="On src/cart.py", source="src/tax.py:3")
    project.remove("src")
    assert Memory(folder=project.folder, agent=True).get(note.id).missing_paths == ["src/cart.py", "src/tax.py"]
    memory.update(note.id, title="On rounding")
    assert memory.recent()[0].missing_paths == ["src/tax.py"]


def test_every_way_of_showing_a_note_says_so(live, place, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    note = live.add("Invoice totals are rounded half to even in src/cart.py, with the rates from src/tax.py.")
    project.remove("src/cart.py")
    project.move("src/tax.py", "src/vat.py")
    question = "How are invoice totals rounded?"

    assert cm("search", question)["hits"][0]["missing_paths"] == ["src/cart.py"]
    for command in (["search", question], ["get", note.id], ["recent"], ["ask", question]):
        shown = run(*command).stdout
        assert "No longer in the repository: src/cart.py" in shown
        assert "src/tax.py is now src/vat.py" in shown
    with connected() as session:
        assert session.call("memory_search", query=question)["hits"][0]["missing_paths"] == ["src/cart.py"]
        assert session.call("memory_get", id=note.id)["moved_paths"] == {"src/tax.py": "src/vat.py"}
        assert session.call("memory_search", file="src/vat.py")["hits"][0]["id"] == note.id
    words = "src/cart.py no longer in the repository, src/tax.py is now src/vat.py"
    assert words in Memory(folder=project.folder).context(question).text
    assert words in Conversation(place.folder, project.folder).prompt(question)


def test_the_briefing_and_the_rules_say_so(place, project):
    memory = Memory(folder=project.folder)
    critical = memory.add("Money is counted in cents in src/cart.py.", relevance="critical")
    rule = memory.add("Never run pip without updating src/tax.py.", type="convention")
    general = Memory("global").add("Never run npm while src/tax.py is open.", type="convention")
    assert "no longer" not in memory.context().text
    project.remove("src/cart.py", "src/tax.py")

    lines = {line.partition(",")[0]: line for line in memory._briefing("one", is_new=True)[0].splitlines()}
    assert '] src/cart.py no longer in the repository: "Money' in lines[f"- [{critical.id}"]
    assert "no longer" not in lines[f"- [{general.id}"]
    marked_rule = 'convention, src/tax.py no longer in the repository: "Never run pip'
    assert marked_rule in lines[f"- [{rule.id}"]
    assert marked_rule in memory._recall_for_prompt("two", "Please install requests with pip", 0.01)


def test_a_note_comes_up_in_review_until_it_is_answered_for_each_path(live, project):
    memory = Memory(folder=project.folder)
    note = memory.add("Totals are worked out in src/cart.py, src/tax.py and src/utils.py.")
    memory.add("The old importer is in src/legacy/a.py.")
    project.move("src/legacy", "attic")
    assert memory.review().items == []

    project.remove("src/cart.py", "src/tax.py")
    (item,) = memory.review().items
    assert (item.kind, item.ids) == ("stale", [note.id])
    assert "src/cart.py and src/tax.py no longer in the repository" in item.text
    memory.review_dismiss(item.id)
    memory.update(note.id, append="Still true.")
    project.git("checkout", "HEAD", "--", "src/cart.py")
    assert memory.review().items == []
    assert memory.get(note.id).missing_paths == ["src/tax.py"]

    project.remove("src/utils.py")
    (item,) = memory.review().items
    assert ": src/utils.py no longer" in item.text
    memory.review_accept(item.id)
    assert memory.get(note.id).status == "outdated"
    assert memory.review().items == []
    memory.review_undo(item.id)
    assert ids(memory.review().items) == [item.id]
