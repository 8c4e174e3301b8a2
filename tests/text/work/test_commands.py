"""A command is kept without the texts and scripts that it carries, and tells which files it has touched."""

import random
import shlex

import pytest
from support import KEY

from cm_core.formats.transcripts.reader import Did
from cm_core.model.results.work import WorkStep
from cm_core.ops.conversations.step_checks import steps_of, texts_of
from cm_core.ops.notes.drafts import Draft
from cm_core.text.work.commands import without_bulk
from cm_core.text.work.effects import CommandLine


@pytest.mark.parametrize(
    "command",
    [
        "cd web && CI=1 npm test -- --watch=false 2>&1 | tail -20",
        "python -m pytest -c pytest.ini -k 'cart and not slow' tests/ > /tmp/out.txt",
        'git commit -m "Count the items"',
        "sed -n '10,40p' cart.py",
        "echo $PATH && grep -rn 'def total' src 2>/dev/null",
        "bash -c 'cd web && npm test'",
        "pytest | tail -3; echo done",
        "echo $((1 << 2))",
        "python train.py -c small.toml",
        "find . -name '*.py' -exec ruff check {} \\;",
    ],
)
def test_a_plain_command_stays_as_it_is(command):
    assert without_bulk(command) == command


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cat > a.py <<'EOF'\nx = 1\n  EOF\ny = 2\nEOF\npytest", "cat > a.py <<'EOF'; pytest"),
        ("cat <<-END >a\n\tx\n\tEND\nls", "cat <<-END >a; ls"),
        ("cat > a <<EOF\nnever ended", "cat > a <<EOF"),
        ("git commit -m \"$(cat <<'EOF'\nIt's (done\nEOF\n)\" && git push", "git commit -m … && git push"),
        ("python3 -c 'print(1)' && pytest", "python3 -c … && pytest"),
        ("docker exec web node --eval='1'", "docker exec web node --eval=…"),
        ("perl -pi -e 's/a/b/' a.pl", "perl -pi -e … a.pl"),
        ("sed -i '' 's/a/b/' a.py", "sed -i '' … a.py"),
        ("bash -c 'a; b'", "bash -c …"),
        ("echo x = 1 >> a.py", "echo … >> a.py"),
        ("printf '%s' text | sudo tee /etc/a", "printf … | sudo tee /etc/a"),
        ("python -c 'a<<b\nc'\npytest", "python -c …; pytest"),
        ("psql <<< 'select 1'", "psql <<< …"),
        ("# Why not\nmake \\\n  all &&\n  ls", "make all && ls"),
    ],
)
def test_bulk_is_left_out(command, kept):
    assert without_bulk(command) == kept


CARRIERS = [
    "cat > f.py <<'EOF'\n{raw}\nEOF",
    'python - <<"PY" > out\n{raw}\nPY',
    "tee a <<A; tee b <<B\n{raw}\nA\n{raw}\nB",
    "git commit -m \"$(cat <<'EOF'\n{raw}\nEOF\n)\"",
    "python3.12 -u -c {quoted}",
    "uv run python -c {double}",
    "timeout 5 node -e {double}",
    "ruby -ne {quoted} f",
    "php -r {quoted}",
    "awk {double} f",
    "sed -i -e {quoted} -e {double} f.py",
    "sed -i.bak {double} f.py",
    "echo {double} > f",
    "echo -e {quoted} >>f",
    "> f echo {quoted}",
    "printf {quoted} | tee -a f",
    "{{ echo {quoted}; echo {double}; }} > f",
    "for i in 1 2; do echo {double}; done > f",
    "cat > f <<< {quoted}",
    "TEXT={double}; echo $TEXT > f",
    "patch -p1 < <(echo {quoted})",
    "ssh host {nested}",
    "sudo sh -c {nested}",
]
PIECES = ["BULK", "BULK", " ", "\n", "'", '"', "\\", ";", "|", "&&", "#", "(", ")", ">", "<<", "é", "x = 1", "-"]


def checked(command, output="", exit_status=0):
    step = WorkStep(id="call", at="", kind="command", command=command, exit_status=exit_status)
    return steps_of(Did(conversation="talk", step=step, output=output), Draft("2026-01-01"))


def test_no_text_gets_through_however_it_is_carried():
    chance = random.Random(1)
    for carrier in CARRIERS * 25:
        raw = "BULK " + "".join(chance.choices(PIECES, k=chance.randrange(12))) + "BULK"
        double = '"' + raw.replace("\\", "\\\\").replace('"', '\\"') + '"'
        quoted = shlex.quote(raw)
        carried = carrier.format(raw=raw, quoted=quoted, double=double, nested=shlex.quote(f"echo {quoted} > f"))
        command = chance.choice(["", "cd src && ", "ls\n"]) + carried + "\nmake check"
        steps = checked(command)
        assert "BULK" not in "".join(map(texts_of, steps)), command
        assert steps[-1].command.endswith("make check"), command


def test_any_text_gives_one_short_line():
    chance = random.Random(2)
    pieces = [*PIECES, "echo", "sed", "-i", "python", "-c", "cd", "$'", "`", "\0", "\ud800", "EOF", "x" * 90]
    for _ in range(500):
        for step in checked("".join(chance.choices(pieces, k=chance.randrange(40)))):
            assert len(step.command or "") <= 300
            assert "\n" not in (step.command or "")


def test_a_secret_is_masked_wherever_the_cut_falls():
    for padding in range(190, 310, 3):
        filler = "a " * (padding // 2)
        (step,) = checked(f"deploy {filler}{KEY}", f"Error: refused {filler}{KEY} {filler}{KEY}", 1)
        assert step.error
        assert KEY[:10] not in texts_of(step)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("greet '<private>Ada</private>'", "Error: no user Ada"),
        ("greet '<private>Ada", ""),
        ("greet", "<private>\nError: no user Ada\n</private>\nError: gave up"),
        ("greet", "Error: no user <private>Ada"),
        ("greet", "[truncated]\nError: no user Ada</private>"),
        ("greet", "<private>\n" + "line\n" * 9000 + "Error: no user Ada"),
    ],
    ids=range(6),
)
def test_private_text_is_left_out(command, output):
    assert "Ada" not in "".join(map(texts_of, checked(command, output, 1)))


def test_a_failure_behind_a_pipe_is_kept_only_where_it_is_the_commands_own():
    output = "E   KeyError: 'tax'\nFAILED tests/test_cart.py::test_total - KeyError: 'tax'\n1 failed in 0.1s"
    assert "KeyError" in checked("pytest 2>&1 | tail", output)[-1].error
    assert checked("pytest 2>&1 | tail", "test_error_page PASSED\n1 passed in 0.1s")[-1].error is None
    assert checked("cat ci.log | tail", output)[-1].error is None
    assert checked("make; cat ci.log | tail", output)[-1].error is None


@pytest.mark.parametrize(
    ("command", "output", "touched"),
    [
        ("cd src && sed -i -e 's/a/b/' -e 's/c/d/' a.py b.py", None, ["change src/a.py", "change src/b.py"]),
        ("sed -i '' 's/a/b/' a.py", None, ["change a.py"]),
        ("git mv a.py b.py", None, ["change a.py", "change b.py"]),
        ("head -n 20 a.py; sed -n 1,9p b.py | cat", None, ["read a.py", "read b.py"]),
        ("pytest > $OUT 2>/dev/null; rm *.pyc; cd $X; rm a", None, []),
        ("sed -i s/a/b/ a.py && pytest && git mv a.py b.py && ls", "1 failed", ["change a.py"]),
        ("sed -i s/a/b/ a.py && pytest", "sed: can't read a.py", []),
        ("cat a.py", "cat: a.py: No such file", []),
    ],
)
def test_the_files_that_a_command_has_touched(command, output, touched):
    files = CommandLine(command).touched_files(has_failed=output is not None, output=output or "")
    assert [f"{file.kind} {file.path}" for file in files] == touched
