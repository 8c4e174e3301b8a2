"""Which tool calls match a pattern, and which patterns a rule's words give."""

import fnmatch
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import reminders
from cm_core.text.rules import calls, shell, subjects, triggers
from cm_core.text.rules.calls import COMMAND, PATH, Call


def running(command, branch=""):
    return Call("Bash", {"command": command}, folder="/build/shop", project="/build/shop", branch=branch)


def editing(path):
    return Call("Edit", {"file_path": path}, folder="/build/shop", project="/build/shop")


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("pip install", "X=1 sudo -u web timeout 5 .venv/bin/pip3.11 -q install a", True),
        ("pip install", "ls | xargs -n 1 python -m pip install", True),
        ("pip install", "bash -lc 'cd a; pip install b'", True),
        ("pip install", "if true; then pip \\\n install a; fi", True),
        ("pip install", "echo $(pip install a)", True),
        ("pip", "uv pip install a", False),
        ("pip", "command -v pip # ; pip install a", False),
        ("pip", 'echo "a \\"; pip install b"', False),
        ("pip", 'git commit -m "$(cat <<\'EOF\'\nSay "no\npip install a\nEOF\n)"', False),
        ("pip", "cat <<EOF > notes\nhello\nEOF\npip list", True),
        ("pip", "echo $((1 << 2))\npip list", True),
        ("git push --force|-f", "git -C api push -uf origin x", True),
        ("git push --force|-f", "git push --force-with-lease", False),
        ("git push", "git stash push", False),
        ("git push main", "git push origin fix/main", False),
        ("git branch -D", "git branch -d old", False),
        ("rm -rf", "rm -f -r build", True),
        ("rm -rf", "rm -r build", False),
        ("helm upgrade !--atomic", "helm upgrade --atomic web", False),
        ("pytest !uv", "uv run pytest", False),
        ("* --no-verify", "git commit --no-verify", True),
        ("kubectl prod", "kubectl --context=prod get pods", True),
        ("docker compose down", "docker-compose down", True),
    ],
)
def test_a_command_pattern(pattern, command, expected):
    assert running(command).matches(COMMAND, pattern) == expected


def test_the_current_branch_counts_until_the_command_leaves_it():
    assert running("git commit -m x", branch="main").matches(COMMAND, "git commit main")
    assert not running("git switch -c fix && git commit -m x", branch="main").matches(COMMAND, "git commit main")
    assert not running("git push origin fix", branch="main").matches(COMMAND, "git push main")


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("migrations/", "app/migrations/a/0001.py", True),
        ("migrations/", "migrations/../main.py", False),
        ("migrations/", "data_migrations/a.py", False),
        ("/migrations/", "app/migrations/a.py", False),
        ("build/", "/build/shop/main.py", False),
        ("build/", "/build/other/main.py", False),
        ("migrations/", "/build/worktree/migrations/a.py", True),
        ("/migrations/", "/build/worktree/migrations/a.py", False),
        ("/etc/nginx/", "/etc/nginx/nginx.conf", True),
        ("*.lock", "/elsewhere/uv.lock", True),
        ("src/**/gen/*.ts", "src/a/b/gen/api.ts", True),
        ("src/*.ts", "src/a/api.ts", False),
    ],
)
def test_a_path_pattern(pattern, path, expected):
    assert editing(path).matches(PATH, pattern) == expected


def test_a_command_that_writes_a_file_matches_its_path():
    for command in ("cd db && rm a.sql", "echo x 2>&1 >>db/a.sql", "cp a.sql db/", "sed -i s/a/b/ db/a.sql", "> db/a"):
        assert running(command).matches(PATH, "db/"), command
    for command in ("cat db/a.sql", "cp db/a.sql .", "sed s/a/b/ db/a.sql", "psql < db/a.sql"):
        assert not running(command).matches(PATH, "db/"), command


def test_no_pattern_runs_away():
    """A matcher that backtracks would not finish these in a lifetime."""
    assert not running("x " + "a" * 50_000).matches(COMMAND, "x " + "*a" * 140 + "b")
    assert not editing("a/" * 2000).matches(PATH, "**/a/" * 50 + "b")


@given(st.text("ab*", max_size=8), st.text("ab", max_size=10))
def test_a_wildcard_means_what_it_does_in_a_shell(pattern, text):
    assert calls.fits(pattern, text) == fnmatch.fnmatchcase(text, pattern)


@given(st.lists(st.text("ab \"'\\;&|>#$()\t", max_size=6), max_size=5))
def test_quoted_arguments_come_back_as_they_were(arguments):
    (command,) = shell.commands_in(shlex.join(["tool", *arguments]))
    assert command.arguments == arguments


PIECES = ["never ", "use ", "pip ", "git ", "push ", "-f ", "bash -c ", "sudo ", "<<", "a/", "before ", "not "]


@given(st.lists(st.sampled_from(PIECES + list("`'\"\\;&|>*!./,()\n ")), max_size=12).map("".join))
def test_any_text_can_be_a_rule_a_prompt_or_a_command(text):
    rule = triggers.of_rule(text)
    assert set(rule.forbidden) <= set(rule.concerned)
    assert not running("ls").matches_any([pattern for pattern in rule.concerned if pattern[0] != COMMAND])
    running(text).matches_any([*rule.concerned, (PATH, "a/"), (COMMAND, "git push -f")])
    assert subjects.closeness(subjects.of_rule(text), subjects.of_prompt("Why is the sky blue?")) == 0


def test_what_a_rule_asks_for_is_never_in_its_guard():
    rules = {
        "Never force push, use git push --force-with-lease.": "git push --force-with-lease",
        "No bare pytest, always `uv run pytest`.": "uv run pytest",
        "No, pnpm.": "pnpm install",
    }
    for rule, wanted in rules.items():
        forbidden = triggers.of_rule(rule).forbidden
        assert forbidden
        assert not running(wanted).matches_any(forbidden)


def test_the_tuning_rules_arrive_with_what_they_concern_and_with_nothing_else():
    outcomes = reminders.measure("tuning")
    assert [outcome for outcome in outcomes[reminders.CONCERNED] if not outcome.has_arrived] == []
    for kind in (reminders.INNOCENT, reminders.EVERYDAY, reminders.EVERYDAY_PROMPTS):
        assert [outcome for outcome in outcomes[kind] if outcome.has_arrived] == []
    prompts = outcomes[reminders.PROMPTS]
    assert len([outcome for outcome in prompts if outcome.has_arrived]) >= 0.9 * len(prompts)


@pytest.mark.parametrize(
    ("rule", "rejected", "wanted"),
    [
        ("dont use npm use pnpm", "npm install", "pnpm install"),
        ("never pip always uv", "pip install a", "uv add a"),
        ("kein npm nur pnpm", "npm install", "pnpm install"),
        ("We no longer use pip and have moved to uv.", "pip install a", "uv add a"),
        ("We switched from npm to pnpm.", "npm install", "pnpm install"),
        ("Wir sind von pip auf uv umgestiegen.", "pip install a", "uv add a"),
        ("Replace pip with uv everywhere.", "pip install a", "uv add a"),
        ("Prefer pnpm to npm.", "npm install", "pnpm install"),
        ("Lieber uv als pip.", "pip install a", "uv add a"),
        ("Never push from staging to main.", "git push origin main", "git fetch"),
    ],
)
def test_a_choice_between_two_programs_forbids_the_one_and_not_the_other(rule, rejected, wanted):
    patterns = triggers.of_rule(rule)
    assert running(rejected).matches_any(patterns.forbidden)
    assert not running(wanted).matches_any(patterns.concerned)
