"""What `cm curate` reads in lock files, CI files, instruction files and commit messages."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from cm_core.formats.repository import git_log
from cm_core.formats.repository.git_log import Commit
from cm_core.formats.repository.topics import Repository

PYPROJECT = {"pyproject.toml": '[project]\ndependencies = ["Flask_Login>=0.5"]\n[tool.pytest]\n'}
PACKAGE = {"package.json": json.dumps({"dependencies": {"@vue/core": "^3"}, "scripts": {"test": "vitest"}})}
LOCKED_IN_TOML = '[[package]]\nname = "flask-login"\nversion = "0.6.3"\n'


def topics_of(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    return {topic.key: topic for topic in Repository(folder, depth=2).topics()}


@pytest.mark.parametrize(
    ("files", "command", "locked"),
    [
        (PYPROJECT | {"uv.lock": LOCKED_IN_TOML}, "`uv run pytest`", "Flask_Login 0.6.3"),
        (PYPROJECT | {"uv.lock": LOCKED_IN_TOML + "#" * 600_000, ".gitignore": "*.lock"}, "`uv sync`", "0.6.3"),
        (PYPROJECT | {"poetry.lock": LOCKED_IN_TOML}, "`poetry run pytest`", "0.6.3"),
        (PYPROJECT | {"pdm.lock": LOCKED_IN_TOML}, "`pdm install`", "0.6.3"),
        ({"api/pyproject.toml": PYPROJECT["pyproject.toml"], "uv.lock": LOCKED_IN_TOML}, "`uv sync`", "0.6.3"),
        (
            {"pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest"]\n[tool.uv]\n'},
            "`uv run --extra test pytest`",
            "pytest",
        ),
        (
            {
                "Pipfile": '[packages]\nflask = "*"\n',
                "Pipfile.lock": json.dumps({"default": {"flask": {"hashes": [], "version": "==3.1"}}}, indent=4),
            },
            "`pipenv sync --dev`",
            "flask 3.1",
        ),
        (
            PACKAGE | {"pnpm-lock.yaml": "      '@vue/core':\n        specifier: ^3\n        version: 3.5.1(x@1)\n"},
            "`pnpm run test`",
            "@vue/core 3.5.1",
        ),
        (PACKAGE | {"yarn.lock": '"@vue/core@^3":\n  version "3.5.1"\n'}, "`yarn install`", "3.5.1"),
        (PACKAGE | {"yarn.lock": '"@vue/core@npm:^3":\n  version: 3.5.1\n'}, "`yarn run test`", "3.5.1"),
        (PACKAGE | {"bun.lock": '    "@vue/core": ["@vue/core@3.5.1", ""],\n'}, "`bun run test`", "3.5.1"),
        (
            PACKAGE | {"package-lock.json": json.dumps({"packages": {"node_modules/@vue/core": {"version": "3.5.1"}}})},
            "`npm run test`",
            "3.5.1",
        ),
        ({"Cargo.toml": '[dependencies]\nflask-login = "0"', "Cargo.lock": LOCKED_IN_TOML}, "`cargo test`", "0.6.3"),
        ({"Gemfile": "gem 'rspec'\n", "Gemfile.lock": "    rspec (3.13.0)\n"}, "`bundle exec rspec`", "3.13.0"),
    ],
)
def test_the_lock_file_names_the_tool_and_the_versions(tmp_path, files, command, locked):
    topics = topics_of(tmp_path, files)
    assert command in topics["build"].text
    assert "pip " not in topics["build"].text
    assert locked in topics["dependencies"].text


def test_the_commands_of_a_workflow_include_those_of_its_own_actions(tmp_path):
    workflow = """
on: pull_request
jobs:
  test:
    strategy: {matrix: {python: [3.10, 3.11]}}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: |
          echo "x=1" >> $GITHUB_ENV
          rm *log && pytest -x
      - {run: pnpm test, working-directory: web}
      - {uses: astral-sh/ruff-action@v3, with: {args: format --check}}
  label: {steps: [{uses: actions/cache@v4}]}
"""
    action = "runs: {steps: [{run: uv sync --locked}]}"
    files = {".github/workflows/ci.yml": workflow, ".github/actions/prepare/action.yml": action}
    assert topics_of(tmp_path, files)["ci"].text.endswith(
        "Job test, for python 3.10, 3.11:\n\n```sh\nuv sync --locked\nrm *log && pytest -x\n(cd web && pnpm test)\n"
        "# action astral-sh/ruff-action format --check\n```"
    )


def test_a_job_of_gitlab_has_the_commands_that_it_inherits(tmp_path):
    pipeline = """
include: [{local: /ci/base.yml}, {template: Security/SAST.gitlab-ci.yml}]
default: {before_script: [uv sync]}
.lint: &lint {stage: check, script: [ruff check]}
lint: {<<: *lint}
test: {extends: .migrated, script: [!reference [.lint, script], pytest]}
"""
    files = {".gitlab-ci.yml": pipeline, "ci/base.yml": ".migrated: {before_script: alembic upgrade head}"}
    assert topics_of(tmp_path, files)["ci"].text == (
        "## .gitlab-ci.yml\n\nJob lint, in stage check:\n\n```sh\nuv sync\nruff check\n```\n\n"
        "Job test, in stage test:\n\n```sh\nalembic upgrade head\nruff check\npytest\n```"
    )


@pytest.mark.parametrize(
    "text",
    [
        ".0: &0 [x]\n" + "".join(f".{n + 1}: &{n + 1} [*{n}, *{n}, *{n}]\n" for n in range(40)) + "a: {script: *40}",
        "include: .gitlab-ci.yml\na: {script: x}",
        "a: {extends: a, script: x}",
        "[not, a, table]",
    ],
    ids=["aliases", "includes itself", "extends itself", "list"],
)
def test_a_pipeline_that_cannot_be_understood_is_quoted(tmp_path, text):
    assert text in topics_of(tmp_path, {".gitlab-ci.yml": text})["ci"].text


def test_each_instruction_file_says_which_agents_load_it(tmp_path):
    files = {
        "AGENTS.md": "Use uv.",
        "README.md": "Sells bicycles.",
        "CONTRIBUTING.md": "Sign your commits.",
        "docs/git.md": "Rebase. See @../CONTRIBUTING.md.",
        "docs/other.md": "Only mentioned.",
        ".env": "NAME=platypus",
        ".claude/rules/api.md": "---\npaths: [api/**]\n---\nValidate input.",
        ".cursorrules": "Use uv.",
        ".github/copilot-instructions.md": "Be brief.",
        "CLAUDE.local.md": "My sandbox is at home.",
    }

    def loaded_by(topics):
        return {key: topic.loaded_by for key, topic in topics.items() if topic.source}

    assert loaded_by(topics_of(tmp_path, files))[".cursorrules"] == ("claude-code", "codex")
    topics = topics_of(
        tmp_path, {"CLAUDE.md": "Read @docs/git.md and @.env, not `@docs/other.md`.", ".cursorrules": ""}
    )
    assert loaded_by(topics) == {
        "CLAUDE.md": ("claude-code",),
        "docs/git.md": ("claude-code",),
        "CONTRIBUTING.md": ("claude-code",),
        ".claude/rules/api.md": ("claude-code",),
        "AGENTS.md": ("codex",),
        ".github/copilot-instructions.md": (),
    }
    assert topics[".claude/rules/api.md"].text == "For `api/**`:\n\nValidate input."
    assert "conventions" not in topics

    (tmp_path / "CLAUDE.md").unlink()
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert loaded_by(topics_of(tmp_path, {}))["AGENTS.md"] == ("claude-code", "codex")


def commits(*messages, paths=("cart.py",)):
    """The latest comes first."""
    made = []
    for number, message in enumerate(messages):
        subject, _, body = message.partition("\n\n")
        made.append(Commit(f"{number + 1:x}" * 40, "2026-01-01", subject, body, list(paths)))
    return made


def titles_from(log):
    return [topic.title for topic in git_log.topics(log, exists=lambda path: True)]


@pytest.mark.parametrize(
    ("message", "is_kept"),
    [
        ("fix(cart): round the tax once per order", True),
        ("[PAY-12] cart: Prevent a second charge on retry", True),
        ("Fix rounding\n\nFloats lost a cent on orders with more than ten lines.", True),
        ("Fix links\n\nA path with a space was cut at that space, so the link was dead.", True),
        ("Fix typo in the error message", False),
        ("fix tests", False),
        ("Fix the broken links again", False),
        ("fix(deps): update dependency vite to v7", False),
        ("Fix it\n\nSigned-off-by: Ada Lovelace of the Analytical Engine Company <ada@example.org>", False),
        ("Pair errors with their fixes", False),
        ("Add a prefix to every table", False),
    ],
)
def test_only_a_fix_that_tells_something_is_kept(message, is_kept):
    assert bool(titles_from(commits(message))) == is_kept


def test_a_revert_counts_only_while_it_holds():
    fix = "Fix the race in the cart"
    revert = f'Revert "{fix}"'
    assert titles_from(commits(revert, fix)) == [f"Reverted: {fix}"]
    for again in (
        f'Revert "{revert}"\n\nThis reverts commit 2222222.',
        f'Reapply "{fix}"\n\nThis reverts commit 2222222.',
    ):
        assert titles_from(commits(again, revert, fix)) == [fix]


@given(st.lists(st.sampled_from(["\x1e", "\x1f", "\0", "\n", "a" * 40, 'Revert "', '"', "Fix the cart for good", "é"])))
def test_no_output_of_git_breaks_the_reading(pieces):
    good = "\x1e" + "\x1f".join(["b" * 40, "2026-01-01", "Fix the race in the cart", "", "\0\ncart.py\0"])
    assert "Fix the race in the cart" in titles_from(git_log.parse(("".join(pieces) + good).encode()))
