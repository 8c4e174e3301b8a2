"""Warnings, problems and states have codes, and each adapter words them for its own reader."""

import ast
import copy
import pickle
import re
import sqlite3
from contextlib import closing
from dataclasses import asdict
from string import Formatter

import pytest
from support import ROOT, cm, folder_of, run, write
from support.mcp_client import connected
from support.web_server import served

from cm_core.adapters.cli import wording as terminal
from cm_core.adapters.mcp import wording as agent
from cm_core.adapters.web import wording as page
from cm_core.model.notice_codes import Code

# A flag that is not part of a whole `cm` command.
BARE_FLAG = re.compile(r"(?<![\w-])(--[a-z]|-w )")
WHOLE_COMMAND = re.compile(r"\bcm [a-z]+[^.,;]*")


def facts_in(sentence):
    return {name for _, name, _, _ in Formatter().parse(sentence) if name}


def source_trees():
    for file in (ROOT / "cm_core").rglob("*.py"):
        yield file, ast.parse(file.read_text())


def notices_made():
    """Each `Notice(Code.X, ...)` in the source: where it stands, its code, and the names of its facts."""
    for file, tree in source_trees():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node).startswith("Notice(Code."):
                yield f"{file}:{node.lineno}", Code[node.args[0].attr], {keyword.arg for keyword in node.keywords}


def test_every_notice_is_made_with_the_facts_that_its_sentence_needs():
    made = list(notices_made())
    assert len(made) > 100
    assert [place for place, code, facts in made if facts != facts_in(code.value)] == []


def test_every_code_is_in_use():
    files = [file for file in (ROOT / "cm_core").rglob("*.py") if file.name != "wording.py"]
    used = set(re.findall(r"Code\.([A-Z_0-9]+)", "".join(file.read_text() for file in files)))
    assert {code.name for code in Code} - used == set()


@pytest.mark.parametrize("adapter", [terminal, agent, page], ids=["terminal", "agent", "page"])
def test_an_adapter_words_a_code_with_the_facts_that_it_has(adapter):
    wrong = [code for code, sentence in adapter.WORDING.items() if not facts_in(sentence) <= facts_in(code.value)]
    assert wrong == []


def test_only_the_terminal_is_told_a_bare_flag():
    sentences = [code.value for code in Code] + list(agent.WORDING.values()) + list(page.WORDING.values())
    assert [sentence for sentence in sentences if BARE_FLAG.search(WHOLE_COMMAND.sub("", sentence))] == []


def test_the_page_filters_by_codes_that_exist():
    scripts = "".join(file.read_text() for file in (ROOT / "web").rglob("*.js"))
    lists = re.findall(r"const \w+_CODES = \[(.*?)\]", scripts)
    named = set(re.findall(r'"(\w+)"', "".join(lists)))
    assert named
    assert named <= {code.json_name for code in Code}


def test_one_refusal_is_worded_for_each_reader(live):
    note = live.add("Deploys run on Tuesdays.")
    assert "add --allow-empty" in run("update", note.id, "--content", " ").stderr
    with connected() as session:
        assert "use memory_delete" in session.refusal("memory_update", id=note.id, content=" ")
    with served() as server:
        refusal = server.call("notes/update", {"id": note.id, "content": " "}, status=400)
    assert refusal["error"]["message"].endswith("To remove the note, delete it.")


def test_json_gives_the_code_of_each_warning(place):
    added = cm("add", "The old office is in Bonn.", "--valid-until", "2020-01-01", "--type", "decison")
    assert added["warning_codes"] == ["looks_like_typo", "saved_as_ended"]
    assert added["warnings"][1] == "The note ended on 2020-01-01, so only --all and --as-of find it."


def test_a_problem_keeps_its_code_in_the_catalog(memory):
    write(folder_of(memory) / "nodes/broken.md", "---\ntags: [a\n---\nText\n")
    memory.status()
    (problem,) = memory.status().problems
    assert problem.message.code is Code.HEADER_BROKEN


def test_to_a_python_program_a_warning_is_still_a_text(memory):
    added = memory.add("The old office is in Bonn.", valid_until="2020-01-01")
    (warning,) = added.warnings
    assert warning.startswith("The note ended on 2020-01-01")
    assert asdict(added)["warnings"] == [str(warning)]
    assert copy.deepcopy(warning).code is Code.SAVED_AS_ENDED
    assert pickle.loads(pickle.dumps(added)) == added


def test_braces_in_a_fact_stay_text(place):
    refusal = run("search", "deploys", "--kind", "{kind}{0}")
    assert '"{kind}{0}"' in refusal.stderr.replace("'", '"')


def test_a_problem_that_another_build_has_stored_keeps_its_sentence(memory, place):
    write(folder_of(memory) / "nodes/broken.md", "---\ntags: [a\n---\nText\n")
    (known,) = memory.status().problems
    (catalog,) = place.state.glob("catalogs/project.*.sqlite")
    with closing(sqlite3.connect(catalog)) as database, database:
        database.execute("UPDATE files SET problems = replace(problems, 'header_broken', 'brand_new')")
    (unknown,) = memory.status().problems
    assert unknown.message == known.message
    assert unknown.message.code is Code.OTHER
