"""Settings for all the tests."""

import os

import pytest
from hypothesis import HealthCheck, settings

FULL = os.environ.get("GPUPRIM_TEST_FULL") == "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300 if FULL else 25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with GPUPRIM_TEST_FULL=1")


def pytest_runtest_setup(item):
    if item.get_closest_marker("full") and not FULL:
        pytest.skip("runs only with GPUPRIM_TEST_FULL=1")


def pytest_sessionfinish(session, exitstatus):
    """A run in which all was skipped is itself a skip, for CTest."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter is not None and reporter.stats.get("skipped") and not reporter.stats.get("passed"):
        session.exitstatus = 77
