import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

# Kernels run with bounds checks here, and so need a cache apart from that of real runs.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent.parent / ".pytest_cache" / "numba")

import pytest
from hypothesis import settings
from servers import postgres, postgres_url  # noqa: F401
from stores import registry, store  # noqa: F401

from samewise.jobs.demo import messy_people

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.register_profile("thorough", deadline=None, max_examples=2000)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(scope="session")
def people():
    """A messy table, and who each of its rows is."""
    return messy_people(3000, seed=1)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"]))
    chromium = next(found, None) or pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def command(tmp_path):
    """Runs `samewise` in a folder of its own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "samewise", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def secret(tmp_path_factory):
    """A file with a fixed secret, so that encodings are the same in every run."""
    path = tmp_path_factory.mktemp("secret") / "key"
    path.touch(0o600)
    path.write_text(sha256(b"for the tests").hexdigest())
    return path
