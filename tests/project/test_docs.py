"""The links, commands, settings and examples in the docs work."""

import json
import os
import re
import subprocess
import sys
import tomllib

from support import COMMAND, ROOT, write

from cm_core.config.settings import Settings
from cm_core.search.weights import Weights
from devtools.references import commands

PAGES = [ROOT / "README.md", ROOT / "SKILL.md", *ROOT.glob("docs/*.md")]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", file.read_text().lower())
                assert anchor in [heading.replace(" ", "-") for heading in headings], f"{page.name}: #{anchor}"
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[2:])


def blocks(language, *names):
    pages = [ROOT / f"docs/{name}.md" for name in names] or PAGES
    code_blocks = []
    for page in pages:
        code_blocks += re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())
    return code_blocks


def test_every_command_in_the_docs_is_one_that_cm_takes():
    known = dict(commands())
    for page in PAGES:
        for line in re.findall(r"(?:`|^ *|&& )(?:scripts/)?cm ([a-z][^`\n#|&]*)", page.read_text(), re.MULTILINE):
            words = re.sub(r"\"[^\"]*\"?|'[^']*'", "", line).split()
            command = known.get(" ".join(words[:2])) or known[words[0]]
            flags = {"--help"}
            for parameter in command.params:
                flags.update(parameter.opts, parameter.secondary_opts)
            assert {word for word in words if re.fullmatch("--?[a-z][a-z-]*", word)} <= flags, f"{page.name}: {line}"


def test_the_settings_in_the_docs_are_valid():
    for block in blocks("toml"):
        tables = tomllib.loads(block)
        if "ranking" in tables:
            assert Weights.of(tables["ranking"], ROOT) == Weights()
        else:
            Settings.of(tables, ROOT)


def test_the_examples_in_the_docs_run(live, place, monkeypatch):
    write(place.folder / "bin/cm", f'#!/bin/sh\nexec {" ".join(COMMAND)} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{place.folder}/bin:{os.environ['PATH']}")
    for topic in ("sessions", "the cache for sessions", "where sessions are kept"):
        live.log(f"Where do we keep {topic} since March?", conversation="c")
    script = "".join(blocks("sh", "concepts", "obsidian", "running"))
    script += "".join(blocks("sh", "evaluation")).replace("cm eval label", "yes | cm eval label")
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "is shown instead" in done.stderr
    assert "Precision@5" in done.stdout
    assert "Nothing is broken" in done.stdout
    (example,) = blocks("python", "interfaces")
    assert "Tuesdays" in subprocess.check_output([sys.executable, "-c", example], text=True)


def test_the_plugin_has_no_version_that_would_hold_back_its_updates():
    assert "version" not in json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    assert "version" not in json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"][0]
