"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager

from samewise.core.errors import SamewiseError


def how_to_install(extra: str) -> str:
    return f'Install it with: pip install ".[{extra}]", in the clone of samewise.'


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import into the advice to install an extra."""
    try:
        yield
    except ImportError as error:
        raise SamewiseError(
            f"This needs {error.name or 'a library'}, which comes with the extra `{extra}`. "
            + how_to_install(extra)
        ) from error
