"""Two installed versions use one home."""

import pytest
from support import cm, first_release, is_alive
from support.disk import copy_code


@pytest.fixture
def old(place):
    return first_release.installed()


@pytest.fixture
def later(place):
    """A version after this one, with a setting that this one lacks."""
    folder = copy_code(place.folder / "later")
    (folder / "cm_core/version.py").write_text('VERSION = "99.0.0"\n')
    settings = folder / "cm_core/config/settings.py"
    settings.write_text(settings.read_text().replace("    costs_stop:", "    costs_more: int = 1\n    costs_stop:"))
    return {"PYTHONPATH": str(folder)}


def started(env=None):
    return cm("daemon", "start", env=env)["pid"]


@pytest.mark.small_models
def test_the_daemon_of_the_first_release_is_replaced_once_and_ours_serves_both(memory, old, place):
    place.configure('[answerer]\nprovider = "openai"\nbase_url = "http://127.0.0.1:9/v1"\n[privacy]\nnames = ["Ada"]\n')
    memory.add("Releases go out on Tuesdays.")
    theirs = started(old)
    ours = started()
    assert not is_alive(theirs)
    added = cm("add", "The printer is on the third floor.", "-w", "project", env=old)
    results = cm("search", "printer", "-w", "project", env=old)
    assert results["hits"][0]["id"] == added["id"]
    assert results["warnings"] == []
    assert started(old) == ours
    assert started() == ours


@pytest.mark.small_models
def test_a_later_version_with_more_settings_serves_all_earlier_ones(old, later):
    pid = started(later)
    assert started() == pid
    assert started(old) == pid
    assert started(later) == pid


@pytest.mark.small_models
def test_an_older_version_with_other_places_says_so_and_leaves_the_daemon(memory, old, place):
    added = memory.add("The printer is on the third floor.")
    pid = started()
    results = cm("search", "printer", "-w", "project", env=old | {"CM_POSTGRES_BIN": str(place.folder)})
    assert results["hits"][0]["id"] == added.id
    assert "Upgrade" in results["warnings"][0]
    assert started() == pid


@pytest.mark.small_models
def test_a_change_of_the_settings_counts_for_an_older_version_too(old, place):
    pid = started()
    place.configure("[daemon]\nidle_minutes = 5\n")
    assert started(old) != pid
    assert started() == started(old)
