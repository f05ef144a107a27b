"""The `samewise` command: parse, call a job, display."""

import gc
import sys

from samewise.core.errors import SamewiseError


def main() -> None:
    # The data lives in arrays, so the cycle collector would only slow the imports and the exit.
    gc.disable()
    from samewise.cli.commands import app

    try:
        app(prog_name="samewise")
    except SamewiseError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
