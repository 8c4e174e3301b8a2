"""A notice names `cm` in a way that works in a shell."""

import os

from support import ROOT, write

from cm_core.config import launcher

NOTICE = 'The rule "Run cm index daily" holds. To switch it off, run: cm capture off'


def test_a_notice_has_the_whole_path_unless_this_cm_is_on_the_path(place, monkeypatch):
    for name in launcher.environment():
        monkeypatch.delenv(name)
    ours = place.folder / "ours/cm"
    ours.parent.mkdir()
    ours.symlink_to(ROOT / "scripts/cm")
    another = write(place.folder / "another/cm", "#!/bin/sh\n")
    another.chmod(0o755)
    in_full = NOTICE.replace("run: cm", f"run: {launcher.shell_command()}")

    monkeypatch.setenv("PATH", os.pathsep.join([str(ours.parent), str(another.parent)]))
    assert launcher.runnable(NOTICE) == NOTICE
    monkeypatch.setenv("PATH", os.pathsep.join([str(another.parent), str(ours.parent)]))
    assert launcher.runnable(NOTICE) == in_full
    assert launcher.runnable(in_full) == in_full

    monkeypatch.setenv("CM_HOME", "/my notes")
    assert f"run: CM_HOME='/my notes' {ROOT}/scripts/cm capture off" in launcher.runnable(NOTICE)
