"""Which steps count as the fix of an error."""

import pytest

from cm_core.model.results.work import CHANGE, COMMAND, READ, WorkStep
from cm_core.text.work.fixes import fixes_in, still_failing

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_KEY = "KeyError: 'DATABASE_URL'"


def steps_of(*lines):
    """A line is "edit PATH", "read PATH", a command that passes, or a command and its error."""
    steps = []
    for number, line in enumerate(lines):
        if isinstance(line, tuple):
            fields = {"kind": COMMAND, "command": line[0], "exit_status": 1, "error": line[1]}
        elif line.startswith(("edit ", "read ")):
            fields = {"kind": CHANGE if line.startswith("edit") else READ, "path": line.partition(" ")[2]}
        else:
            fields = {"kind": COMMAND, "command": line, "exit_status": 0}
        steps.append(WorkStep(id=f"call-{number}", at="2026-03-04T09:00:00Z", **fields))
    return steps


def fixes(*lines):
    return [(fix.error, [step.path or step.command for step in fix.steps]) for fix in fixes_in(steps_of(*lines))]


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("pytest", "pytest"),
        ("pytest tests/test_a.py", "cd /home/ada/shop && python -m pytest -q tests/test_a.py 2>&1 | tail -20"),
        ("pytest tests/test_a.py::test_b -x", "uv run pytest"),
        ("pytest tests/", "pytest tests/test_a.py"),
        ("pytest api/tests/test_a.py", "cd api && pytest tests/test_a.py"),
        ("npm test", "pnpm run test -- --runInBand"),
        ("go test ./cart/...", "go test -count=1 ./..."),
        ("python manage.py migrate", ".venv/bin/python3 manage.py migrate --noinput"),
        ("docker compose up -d", "docker-compose -f compose.yml up"),
        ("make -C api build", "timeout 60 make build"),
        ("python -c …", "python -c …"),
        ("test -f conf.py || exit 1", "test -f conf.py || exit 1"),
    ],
)
def test_a_rerun_in_other_words_confirms_the_fix(failed, passed):
    assert fixes((failed, NO_KEY), "edit conf.py", passed) == [(NO_KEY, ["conf.py", passed])]


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("pytest tests/test_a.py", "pytest tests/test_b.py"),
        ("pytest", "ruff check ."),
        ("pytest", "pytest --version"),
        ("npm run build", "npm run lint"),
        ("python load.py", "python report.py"),
        ("python manage.py migrate", "python manage.py check"),
        ("git push", "git status"),
        ("cat conf.py", "cat other.py"),
    ],
)
def test_an_unrelated_pass_mends_nothing(failed, passed):
    assert fixes((failed, NO_KEY), "edit conf.py", passed) == []


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("python load.py", "python3 load.py"),
        ("pytest", "PYTHONPATH=src pytest"),
        ("pytest", "source .venv/bin/activate && pytest"),
        ("pytest", "cd api && pytest"),
        ("pytest", "pip install pyyaml && pytest"),
        ("npm install", "npm install --legacy-peer-deps"),
        ("psql -p 5432 shop", "psql -p 5433 shop"),
    ],
)
def test_the_changed_command_can_be_the_fix(failed, passed):
    assert fixes((failed, NO_YAML), passed) == [(NO_YAML, [passed])]


@pytest.mark.parametrize("passed", ["pytest", "pytest -v --tb=short", "cd /home/ada/shop && pytest"])
def test_a_pass_with_nothing_done_is_flaky(passed):
    steps = [("pytest", NO_KEY), "read conf.py", "git status", "sleep 5", passed]
    assert fixes(*steps) == []
    assert still_failing(steps_of(*steps)) == []


@pytest.mark.parametrize("rerun", ["pytest | tail", "pytest || true", "pytest; echo $?", "pytest tests/test_b.py"])
def test_hiding_or_skipping_the_error_leaves_it_open(rerun):
    steps = steps_of(("pytest", NO_KEY), rerun)
    assert fixes_in(steps) == []
    assert still_failing(steps) == steps[:1]


def test_an_inline_script_that_passes_much_later_or_by_itself_may_be_another_script():
    reads = [f"read {number}.py" for number in range(10)]
    assert fixes(("python -c …", NO_KEY), "edit conf.py", *reads, "python -c …") == []
    assert fixes(("python -c …", NO_KEY), "python3 - <<EOF …") == []


def test_a_doubtful_pass_is_refuted_by_the_next_run():
    steps = [("pytest", NO_KEY), "edit a.py", "pytest | tail", ("pytest", NO_KEY)]
    assert fixes(*steps) == []
    assert fixes(*steps, "edit b.py", "pytest") == [(NO_KEY, ["a.py", "b.py", "pytest"])]


def test_each_error_of_a_chain_has_its_fix_without_the_looking_around():
    assert fixes(
        ("pytest", NO_YAML),
        "ls -la",
        ("grep -rn yaml src", ""),
        ("pip install yaml", "ERROR: No matching distribution found for yaml"),
        "pip install ruamel.yaml",
        ("pytest", NO_YAML),
        "pip list | grep -i yaml",
        "pip install pyyaml",
        ("pytest -x", NO_KEY),
        "read conf.py",
        "edit conf.py",
        "git diff",
        "mypy src",
        "edit conf.py",
        "pytest",
    ) == [(NO_YAML, ["pip install pyyaml", "pytest"]), (NO_KEY, ["conf.py", "pytest"])]


def test_what_never_passed_is_no_fix_and_still_fails():
    steps = steps_of(("grep x a.py", ""), ("pytest", NO_YAML), "edit a.py", ("pytest -x", NO_KEY), "edit b.py")
    assert fixes_in(steps) == []
    assert still_failing(steps) == [steps[3]]


def test_what_was_done_after_an_error_gave_way_is_no_part_of_its_fix():
    assert fixes(("pytest", NO_YAML), "uv add pyyaml", ("pytest", NO_KEY), "docker compose up -d", "pytest") == [
        (NO_YAML, ["uv add pyyaml", "pytest"]),
        (NO_KEY, ["docker compose up -d", "pytest"]),
    ]


def test_an_edit_that_breaks_the_source_only_hides_the_error():
    broken = ("pytest", "SyntaxError: '(' was never closed")
    mended = fixes(("pytest", NO_KEY), "edit a.py", broken, "edit a.py", "edit b.py", "pytest")
    assert mended[0] == (NO_KEY, ["a.py", "b.py", "pytest"])
