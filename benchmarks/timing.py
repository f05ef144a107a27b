"""Time and peak memory of whole processes."""

import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

SAMEWISE = (sys.executable, "-m", "samewise")

# A child starts out with its parent's peak memory, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if done.returncode:
    sys.exit(done.stderr or done.returncode)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(command: Sequence[object]) -> Cost:
    launcher = [sys.executable, "-S", "-c", _LAUNCHER]
    seconds, peak = subprocess.check_output([*launcher, *map(str, command)]).split()
    return Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def in_turns(commands: Sequence[Sequence[object]], runs: int) -> list[Cost]:
    """Each command's fastest run and highest peak. A busy spell on the machine slows them all."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [
        Cost(min(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]
