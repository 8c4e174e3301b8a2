"""`cm curate` describes a code repository in a few notes."""

import json

import pytest
from support import KEY, contents, git, holders_of, run, write

from cm_core import BadInput


@pytest.fixture
def repository(place):
    files = {
        "README.md": "<img src=logo>\n\n# Shop\n\n[![ci](x)](y)\n\nSells bicycles.\n\n"
        "## Testing\n\nRun `make check` first.\n\n## Licence\n\nMIT",
        "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["flask>=3"]\n[tool.ruff]\nline-length = 99\n',
        "requirements-dev.txt": "pytest==8.1  # tests\n",
        "web/package.json": json.dumps({"dependencies": {"react": "^19"}, "scripts": {"build": "vite build"}}),
        "engine/Cargo.toml": '[package]\nname = "engine"\n[dependencies]\nserde = { version = "1.10" }\n',
        "proxy/go.mod": "module x/proxy\n\ngo 1.22\n\nrequire (\n\tgithub.com/a/chi v5.0.1\n\tx/y v1 // indirect\n)\n",
        "Makefile": "check: lint\n\tpytest -q\n",
        "CONTRIBUTING.md": f"# Rules\n\nCommits are imperative. Token: {KEY}",
        ".github/workflows/ci.yml": "on: [push]\njobs:\n  test:\n    steps:\n      - run: make check\n",
        "docs/adr/0001-redis.md": "# Use Redis\n\nDate: 2024-01-05\n\n"
        "## Status\n\nAccepted\n\nSuperceded by [ADR-0002](0002.md)",
        "docs/adr/0002-valkey.md": "# Use Valkey\n\n* Status: accepted\n* Date: 2025-02-01\n\nFor its licence.",
        ".gitignore": "generated/\n",
        "generated/package.json": json.dumps({"dependencies": {"leftover": "1"}}),
        ".env": "NAME=platypus",
    }
    for name, text in files.items():
        write(place.folder / "shop" / name, text)
    git(place.folder / "shop", "init", "-q")
    return place.folder / "shop"


def test_curate_writes_a_handful_of_related_notes(memory, repository, place):
    before = contents(repository)
    notes = {note.title.removeprefix("shop: "): memory.get(note.id) for note in memory.curate(repository).nodes}
    expected = {
        "purpose and layout": ["Sells bicycles.", "`docs/adr/`"],
        "dependencies": ["flask>=3", "pytest==8.1", "react ^19", "serde 1.10", "github.com/a/chi v5.0.1"],
        "how to build and test": ["`make check` runs `pytest -q`", "npm run build", "cargo test", "`make check` first"],
        "conventions": ["line-length = 99", "Commits are imperative."],
        "continuous integration": ["push", "```sh\nmake check\n```"],
        "Use Redis": [],
        "Use Valkey": ["licence"],
    }
    assert {title: [w for w in expected[title] if w in note.content] for title, note in notes.items()} == expected
    assert notes["Use Redis"].status == "superseded"
    assert notes["Use Redis"].valid_until == "2025-01-31"
    assert len(notes["purpose and layout"].relations) == 6
    assert contents(repository) == before
    assert not [word for word in (KEY, "platypus", "leftover") if holders_of(word, place.home)]


def test_curating_again_renews_and_does_not_duplicate(memory, repository):
    assert [note.title for note in memory.curate(repository, focus="testing").nodes] == ["shop: how to build and test"]
    memory.curate(repository)
    assert memory.curate(repository).nodes == []
    write(repository / "requirements-dev.txt", "hypothesis\n")
    (repository / ".github/workflows/ci.yml").unlink()
    assert len(memory.curate(repository, dry_run=True).nodes) == 1
    assert memory.status().nodes == 7
    done = run("curate", "-w", "project", cwd=repository).stdout
    assert "Renewed dep-" in done
    assert "Removed wf-" in done
    assert memory.status().nodes == 6
    with pytest.raises(BadInput, match="no focus"):
        memory.curate(repository, focus="weather")


def commit(repository, message, path):
    write(repository / path, message)
    git(repository, "add", path)
    git(repository, "-c", "user.name=A", "-c", "user.email=a@b", "commit", "-qm", message, "--date=2025-03-04T12:00")
    return git(repository, "rev-parse", "HEAD").strip()


def test_reverts_and_fixes_become_notes_which_a_shallow_clone_leaves_alone(memory, repository, place):
    git(repository, "remote", "add", "origin", "https://example.org/shop")
    commit(repository, "Fix the race between two checkouts", "cart.py")
    cached = commit(repository, "Cache prices in Redis", "prices.py")
    commit(repository, "Fix typo in the price list", "prices.py")
    why = f"Stale prices were charged for an hour. Token: {KEY}"
    reverting = commit(
        repository, f'Revert "Cache prices in Redis"\n\nThis reverts commit {cached}.\n\n{why}', "prices.py"
    )

    notes = {note.title: memory.get(note.id) for note in memory.curate(repository, focus="history").nodes}
    assert list(notes) == ["Reverted: Cache prices in Redis", "Fix the race between two checkouts"]
    revert = notes["Reverted: Cache prices in Redis"]
    assert revert.date == "2025-03-04"
    assert [
        word for word in ("Stale prices", "`prices.py`", cached[:8], reverting[:8]) if word not in revert.content
    ] == []
    assert not holders_of(KEY, place.home)
    memory.curate(repository)
    assert memory.curate(repository).nodes == []

    write(repository / ".git/shallow", f"{reverting}\n")
    assert memory.curate(repository).removed == []
