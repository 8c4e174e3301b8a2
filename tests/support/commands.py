"""Runs `cm` and git in processes of their own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-P", "-m", "cm_core"]


def run(*arguments, stdin=None, env=None, cwd=None):
    """Runs `cm`. `stdin` is text or bytes, and `env` is added to the test's variables."""
    if isinstance(stdin, str):
        stdin = stdin.encode()
    command = COMMAND + [str(argument) for argument in arguments]
    variables = os.environ | (env or {})
    done = subprocess.run(command, input=stdin or b"", capture_output=True, env=variables, cwd=cwd)
    # Decoded here, because `text=True` would change the line endings.
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def cm(command, *arguments, status=0, **options):
    """Runs a command with `--json`, checks its exit status, and returns what it printed."""
    done = run(command, "--json", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def git(folder, *arguments):
    """Runs git as a person would, and returns its output."""
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command += [str(argument) for argument in arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.decode()
