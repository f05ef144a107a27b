"""The `samewise` command: parse, call a job, display."""

import gc
import os
import sys

from samewise.core.errors import SamewiseError


def main() -> None:
    # The data lives in arrays, so the cycle collector would only slow the imports and the exit.
    gc.disable()
    # Polars' allocator otherwise sits on freed memory, which adds a tenth to a large job's peak.
    arenas = max(1, (os.cpu_count() or 1) // 2)
    os.environ.setdefault(
        "_RJEM_MALLOC_CONF", f"narenas:{arenas},dirty_decay_ms:200,muzzy_decay_ms:0"
    )
    from samewise.cli.commands import app

    try:
        app(prog_name="samewise")
    except SamewiseError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
