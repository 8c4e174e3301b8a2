import re

import pytest
from support import folder_of, write

from cm_core import BadInput, Memory, StoreError
from cm_core.config.home import Home
from cm_core.search.weights import Weights


def set_line(folder, line):
    file = folder / "memory.toml"
    key = line.split()[0]
    write(file, re.sub(rf"(?m)^{key} = .*", line, file.read_text()))


@pytest.mark.parametrize("value", ['"1"', "'1'", "1.0"])
def test_the_format_may_be_written_in_another_way(memory, value):
    note = memory.add("The cache holds 2 GB.")
    set_line(folder_of(memory), f"format = {value}")
    assert Memory("project").get(note.id).title == note.title


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('format = "2"', "has store format 2.*Upgrade"),
        ('format = "one"', 'memory.toml: "format" must be a whole number'),
        ("format = 0", '"format" must be a whole number above 0'),
        ("format = [1]", '"format" must be a whole number'),
        ("id = [1]", 'memory.toml: "id" must be text'),
    ],
)
def test_a_wrong_value_in_the_settings_of_a_workspace_is_named(memory, line, cause):
    set_line(folder_of(memory), line)
    with pytest.raises(StoreError, match=cause):
        Memory("project").status()


def test_a_remote_of_a_later_format_in_quotes_is_not_merged(machines):
    later, ours = machines
    set_line(later.folder, 'format = "2"')
    later.git("commit", "--all", "--message", "Upgrade")
    later.git("push", "origin", "HEAD:main")
    with pytest.raises(StoreError, match="The remote has store format 2"):
        ours.sync()


@pytest.mark.parametrize(("table", "cause"), [("rrf", '"ranking" must be a table'), ({"graph": "1"}, "without quotes")])
def test_wrong_weights_are_named(place, table, cause):
    with pytest.raises(BadInput, match=cause):
        Weights.of(table, place.folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[daemon]\nidle_minutes = "30"', '"daemon.idle_minutes" must be a number above 0, without quotes'),
        ('[costs]\nstop = "true"', '"costs.stop" must be true or false, without quotes'),
        ('[embedder]\nprovider = "openai"\nlocal_model = 5', '"embedder.local_model" must be text in quotes'),
        ('[answerer]\nprovider = ["openai"]', '"answerer.provider" must be openai or'),
    ],
)
def test_a_wrong_value_in_the_settings_of_the_home_is_named(place, text, cause):
    place.configure(text)
    with pytest.raises(BadInput, match=cause):
        Home.find().settings()
