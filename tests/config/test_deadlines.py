"""CM_TIME_FACTOR stretches the short time limits."""

import pytest

from cm_core.config.deadlines import stretched


def test_without_a_factor_a_limit_is_as_it_is_written(monkeypatch):
    monkeypatch.delenv("CM_TIME_FACTOR")
    assert stretched(0.3) == 0.3


def test_a_factor_multiplies_a_limit(monkeypatch):
    monkeypatch.setenv("CM_TIME_FACTOR", "2.5")
    assert stretched(2) == 5


@pytest.mark.parametrize("factor", ["", "fast", "0", "-3", "0.5", "nan", "inf", "1e30"])
def test_a_factor_that_makes_no_sense_is_ignored(monkeypatch, factor):
    monkeypatch.setenv("CM_TIME_FACTOR", factor)
    assert stretched(2) == 2
