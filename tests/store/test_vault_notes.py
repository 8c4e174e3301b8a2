"""A vault's dates, links, drawings, comments and excluded files, whether it is attached, imported or ingested."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import contents, samples, write

from cm_core.text.markdown import links, note_dates
from cm_core.text.markdown.note_dates import PeriodicNotes

CASES = Path(__file__).parents[1] / "data/cases"
WAYS = ["attach", "import", "ingest"]


def vault_of(case, place):
    return shutil.copytree(CASES / case / "vault", place.folder / "vault")


def bring_in(memory, vault, way):
    if way == "attach":
        return memory.init(path=vault)
    if way == "zip":
        files = {f"Brain/{file.relative_to(vault)}": file.read_bytes() for file in vault.rglob("*.*") if file.is_file()}
        return memory.import_(write(vault.with_suffix(".zip"), samples.zipped(files)))
    return memory.import_(vault) if way == "import" else memory.ingest(vault)


@pytest.mark.parametrize("way", [*WAYS, "zip"])
def test_notes_have_their_days_and_drafts_stay_out(memory, place, way):
    vault = vault_of("daily-dates", place)
    write(vault / ".obsidian/plugins/periodic-notes/data.json", '{"daily": {"enabled": true, "format": "MM-DD-YY"}}')
    write(vault / ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Drafts/", "/\\.old\\./", "/(/"]}))
    for name in ("03-04-25.md", "Drafts/Plan.md", "Plan.old.md"):
        write(vault / name, f"Walked, says {name}")
    bring_in(memory, vault, way)
    assert sorted(hit.date for hit in memory.recent()) == ["2025-03-04", "2025-03-16", "2025-03-22", "2025-03-28"]


@pytest.mark.parametrize("way", WAYS)
def test_drawings_pictures_and_comments_are_not_shown_and_files_stay(memory, place, way):
    vault = vault_of("blobs", place)
    write(vault / "Roof.md", "%%\n# Secret\n%%\n# Roof %%secret%%\nIt leaks.")
    before = contents(vault)
    bring_in(memory, vault, way)
    assert {hit.title: hit.snippet for hit in memory.recent()} == {
        "Garden sketch": "Pond by the shed [Left out: drawing]",
        "Sink": 'The valve is under the sink. [Left out: picture "photo"]',
        "Roof": "# Roof It leaks.",
    }
    assert contents(vault) == before


def test_the_index_and_the_context_have_only_what_is_shown(live, place):
    vault = vault_of("blobs", place)
    write(vault / "Move.md", "The pond moves on <del>3 May</del> 9 May. %%secret%%")
    live.import_(vault)
    assert live.index().chunks <= 6
    shown = [live.search("when does the pond move")[0].snippet, live.context("When does the pond move?").text]
    assert all("~~3 May~~ 9 May" in text and "secret" not in text for text in shown)


@pytest.mark.parametrize("way", ["import", "ingest"])
def test_a_draft_and_a_conflict_copy_do_not_pass_for_the_plan(memory, place, way):
    bring_in(memory, vault_of("excluded-and-conflicts", place), way)
    assert [hit.snippet for hit in memory.recent() if hit.status == "active"] == ["The walnut plan costs 29 euros."]


def test_links_are_found_and_code_in_a_list_has_none(memory, place):
    memory.init(path=vault_of("links", place))
    hub = memory.get(next(hit.id for hit in memory.recent() if hit.title == "Hub"))
    assert sorted(relation.title for relation in hub.relations) == ["Plan (old)", "Roof"]
    assert hub.tags == []


@pytest.mark.parametrize(
    "text",
    [
        "[a](<Roof.md#Tiles> 'title')",
        "[a](Roof)",
        "[a][r]\n\n[r]: Roof.md",
        "[a](obsidian://open?vault=v&file=Roof)",
        "- a\n\n\t[[Roof]]",
        "> ```\n> [[A]]\n\n[[Roof]]",
        "``a ` [[A]]`` \\[[B]] f[x](c) [d](https://e.org/D.md) [e](e.png) [[Roof]]\n\n    [[F]]",
    ],
)
def test_each_form_of_link(text):
    assert list(links.find(text, {})) == ["roof"]


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("Standup 16.3.2025.md", "2025-03-16"),
        ("journals/2025_03_16.md", "2025-03-16"),
        ("Sonntag, 16. März 2025.md", "2025-03-16"),
        ("March 16th, 2025.md", "2025-03-16"),
        ("202503161030 Idea.md", "2025-03-16"),
        ("2025/03-March/16.md", "2025-03-16"),
        ("2025-03-16 (conflicted copy 2026-01-01).md", "2025-03-16"),
        ("2025-W11.md", "2025-03-10"),
        ("2025-Q2.md", "2025-04-01"),
        ("03-04-2025.md", None),
        ("31.02.2025.md", None),
        ("Release 1.2.3.2025.md", None),
        ("Plan (conflicted copy 2026-01-01).md", None),
    ],
)
def test_a_name_gives_its_day_only_if_that_is_clear(path, day):
    assert note_dates.in_path(path) == day


FORMATS = {"DD-MM-YYYY": "%d-%m-%Y", "MM-DD-YYYY": "%m-%d-%Y", "YYYY/MMMM/[Day] DD ddd": "%Y/%B/Day %d %a"}


@given(st.dates().filter(lambda day: day.year >= 1000), st.sampled_from(sorted(FORMATS)))
def test_a_name_in_the_vaults_format_gives_its_day(day, moment_format):
    path = f"Daily/{day:{FORMATS[moment_format]}}.md"
    assert note_dates.in_path(path, [PeriodicNotes("Daily/", moment_format)]) == day.isoformat()
