"""The `samewise` command: parse, call a job, display."""

import gc
import os
import signal
import sys
from threading import Timer
from traceback import walk_stack
from types import FrameType

from samewise.cli import allocators
from samewise.core.errors import SamewiseError


def _stop(number: int, frame: FrameType | None) -> None:
    """Unwind, so that temporary files go. Polars raises on Ctrl-C too, and once is enough."""
    if any("llvmlite" in caller.f_code.co_filename for caller, _ in walk_stack(frame)):
        # The compiler's callbacks swallow exceptions, so try again in a moment.
        Timer(0.02, signal.raise_signal, [number]).start()
    elif not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def main() -> None:
    # The data lives in arrays, so the cycle collector would only slow the imports and the exit.
    gc.disable()
    allocators.reuse_freed_memory()
    # Our matrices are small, and idle BLAS threads spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()


def _run() -> None:
    from samewise.cli.commands import app
    from samewise.cli.display import remark
    from samewise.cli.usage import without_passwords

    try:
        try:
            app(prog_name="samewise")
        finally:
            sys.stdout.flush()
    except SamewiseError as error:
        remark(without_passwords(f"Error: {error}"))
        sys.exit(2)
    except OSError as error:
        # Else Python would try the rest of standard output again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        where = error.filename or "the output"
        remark(f"Error: {error.strerror or error}. Check {where} and the free space on its disk.")
        sys.exit(2)
