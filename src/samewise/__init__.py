"""Record linkage that needs no settings and no labels. Start with `dedupe` or `link`."""

from typing import Any

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that
# `samewise --help` does not wait for Numba and Polars.
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _public(name)
