"""Run work on every core. Kernels and Polars release the GIL, so plain threads are enough."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

# Small enough that a batch's working arrays stay in the processor's cache.
BATCH = 1 << 16
_MOST = ContextVar[int | None]("threads", default=None)


def thread_count() -> int:
    return _MOST.get() or pl.thread_pool_size()


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """By default there are as many as Polars uses."""
    token = _MOST.set(threads or _MOST.get())
    try:
        yield
    finally:
        _MOST.reset(token)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item; results keep the items' order."""
    items, threads = list(items), thread_count()
    if len(items) < 2 or threads < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads, initializer=_MOST.set, initargs=(threads,))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def batches(count: int, size: int = BATCH) -> list[slice]:
    """Slices that cover `count` items; one empty slice for none, so results keep their shape."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]
