"""Settings for the memory allocators, which suit a process that does one job and ends."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_KIB = 900_000
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def reuse_freed_memory() -> None:
    """Allocators keep what each thread frees to that thread, which adds a fifth to a job's peak."""
    arenas = max(1, (os.cpu_count() or 1) // 2)
    # Polars' own allocator, and then the C library's, which NumPy uses.
    # A parent process that uses Polars passes its settings on; the later ones count.
    ours = f"narenas:{arenas},dirty_decay_ms:200,muzzy_decay_ms:0"
    os.environ["_RJEM_MALLOC_CONF"] = f"{os.environ.get('_RJEM_MALLOC_CONF', '')},{ours}".strip(",")
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_ARENA_MAX, arenas)
        # Memory that goes back to the system has to be cleared again for the next array.
        mallopt(_M_MMAP_THRESHOLD, 128 << 20)
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def give_back() -> None:
    """Between stages, so that what one allocator keeps does not add to the other's peak."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        from resource import RUSAGE_SELF, getrusage

        if getrusage(RUSAGE_SELF).ru_maxrss > _LARGE_KIB:
            trim(0)
