"""An install that cannot be written to, a cache in trouble, runs at once, and no network."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from panels import simulated

import samewise as sw

PACKAGE = Path(sw.__file__).parent
# Two kernels, of which one calls the other from another file.
KERNELS = {
    "inner.py": "@kernel\ndef inner(x):\n    return x + 1\n",
    "outer.py": "from .inner import inner\n@kernel\ndef outer(x):\n    return 2 * inner(x)\n",
}
CALL = """
import sys
from samewise.kernels.compiling import when_compiling
from samewise.kernels.outer import outer
when_compiling(lambda: print("compiled", file=sys.stderr))
print(*map(outer, {values}))
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package with two more kernels, which are quick to compile."""
    shutil.copytree(PACKAGE, tmp_path / "samewise", ignore=shutil.ignore_patterns("__pycache__"))
    for name, code in KERNELS.items():
        (tmp_path / "samewise/kernels" / name).write_text("from .compiling import kernel\n" + code)
    return tmp_path


def start(folder, code, limit=None, **environment):
    def confine():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | environment,
        preexec_fn=confine if limit else None,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def call(folder, *values, **options):
    """What `outer` gives in a new process, and whether it had to be compiled."""
    out, errors = start(folder, CALL.format(values=values), **options).communicate()
    assert set(errors.split()) <= {"compiled"}, errors
    return out.strip(), bool(errors)


def test_an_install_and_a_home_that_cannot_be_written_to(install):
    # Root may write to any folder, but nobody can make one where a file is.
    for blocked in ("samewise/kernels/__pycache__", "home"):
        (install / blocked).touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(install / "home"))
    assert call(install, 1, NUMBA_CACHE_DIR="", **home) == ("4", True)
    assert not list(install.rglob("*.nbc"))


def test_a_cache_on_a_full_disk(install):
    assert call(install, 1, limit=2000) == ("4", True)
    assert not [path for path in (install / "cache").rglob("*") if path.is_file()]


def test_a_damaged_or_outdated_cache_is_replaced(install):
    call(install, 1)
    for path in (install / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:100])
    assert [call(install, 1) for _ in "12"] == [("4", True), ("4", False)]
    inner = install / "samewise/kernels/inner.py"
    inner.write_text(inner.read_text().replace("x + 1", "x + 100"))
    assert call(install, 1) == ("202", True)


def test_runs_that_fill_one_cache_at_once(install):
    runs = [start(install, CALL.format(values=[value])) for value in (1, 1.25, 1j)]
    assert [run.communicate()[0] for run in runs] == ["4\n", "4.5\n", "(2+2j)\n"]
    assert call(install, 1, 1.25, 1j) == ("4 4.5 (2+2j)", False)


INTERRUPTED = """
import signal, sys
from llvmlite.binding import ExecutionEngine
from samewise.cli import main

def find(engine, module, find=ExecutionEngine._find_module_ptr):
    ExecutionEngine._find_module_ptr = find
    signal.raise_signal(signal.SIGINT)
    return find(engine, module)

ExecutionEngine._find_module_ptr = find
sys.argv[1:] = ["demo"]
main()
"""


def test_ctrl_c_while_the_compiler_calls_back(tmp_path):
    run = start(tmp_path, INTERRUPTED)
    _compiling, *others = run.communicate()[1].splitlines()
    assert (others, run.returncode) == ([], 128 + signal.SIGINT)


def test_two_runs_to_one_output_leave_one_whole(tmp_path, people):
    runs = []
    for rows in (2000, 3000):
        people[0].head(rows).write_parquet(tmp_path / f"{rows}.parquet")
        job = [sys.executable, "-m", "samewise", "dedupe", f"{rows}.parquet", "-qo", "out.csv"]
        runs.append(subprocess.Popen(job, cwd=tmp_path, stderr=subprocess.PIPE))
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 2
    assert pl.read_csv(tmp_path / "out.csv").height in (2000, 3000)
    assert len(list(tmp_path.iterdir())) == 3


WATCHED = """
import os, socket, sys

def refuse(event, _):
    if event.startswith("socket.") and event != "socket.gethostname":
        print("socket", flush=True)
        os._exit(0)

sys.addaudithook(refuse)
from samewise.cli import main
for command in {commands}:
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as end:
        assert not end.code, command
print("done", flush=True)
socket.socket()
"""


def test_no_job_opens_a_socket(tmp_path, people):
    people[0].head(300).write_csv(tmp_path / "a.csv")
    people[0][200:500].write_parquet(tmp_path / "b.parquet")
    simulated(10)[0].write_csv(tmp_path / "boards.csv")
    commands = [
        "dedupe a.csv -o out.xlsx --report dedupe.html --save-model model.json",
        "link a.csv b.parquet -o links.csv --report link.html",
        "panel boards.csv -o linked.csv --report panel.html",
        "demo --rows 300",
    ]
    cache = os.environ["NUMBA_CACHE_DIR"]
    run = start(tmp_path, WATCHED.format(commands=commands), NUMBA_CACHE_DIR=cache)
    out, errors = run.communicate()
    # The last word shows that the hook does notice a socket.
    assert out.split()[-2:] == ["done", "socket"], errors
