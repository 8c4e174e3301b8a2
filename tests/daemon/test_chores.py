"""What the chores leave in the daemon."""

import subprocess
import sys

HEAVY = [
    "cm_core.search.subjects.finding",
    "cm_core.ops.derived.model_check",
    "cm_core.providers.local.entailment",
    "cm_core.text.thoughts.day_forms",
]


def test_the_daemon_starts_without_what_only_a_chore_with_work_needs():
    code = "import sys, cm_core.daemon.server; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "cm_core.daemon.chores.listed" in imported
    assert [name for name in HEAVY if name in imported] == []
