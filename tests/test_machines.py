"""Three machines and a remote, under random commands and hand work. bench/machines has the model and the long run."""

import io
import re
import subprocess
import sys
import tarfile

import pytest
from support import ROOT

FIRST_RELEASE = "c01a1a6"
# How the model words the faults of that release which it was built to find.
KNOWN_FAULTS = {
    "a forget erases another note that began empty": r"kept/lost after \w*sync: .*\(begun as an empty file\)",
    "an edit lands in a look-alike": r"kept/misplaced after \w*sync: \w+ of (note \d+) .* \(look-alike of \1\)",
    "a renamed note gets a second file": r"one-file/two-files after \w*sync: \S+ of (note \d+) \(added\) and \1 ",
}


def run_model(*arguments):
    command = [sys.executable, "-m", "bench.machines", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture
def first_release(tmp_path):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout does not have the commit {FIRST_RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path


def test_no_text_is_lost_misplaced_or_exposed_among_three_machines():
    done = run_model("--steps", 120, "--seeds", 1, "--index-every", 0)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.thorough
def test_nor_is_it_where_a_machine_has_an_index():
    done = run_model("--steps", 120, "--seeds", 2, "--index-every", 1)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.thorough
def test_the_model_finds_the_faults_of_the_first_release(first_release):
    checks = ["--check", "kept,one-file", "--index-every", 0]
    done = run_model("--code", first_release, "--steps", 500, "--seeds", 1, *checks)
    missed = [fault for fault, wording in KNOWN_FAULTS.items() if not re.search(wording, done.stdout)]
    assert missed == [], done.stdout + done.stderr
