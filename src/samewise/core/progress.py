"""Timing a job's stages, and telling whoever is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

# Told the stage, and how many of its steps are done out of how many (0 when they are not counted).
Watcher = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Progress:
    watcher: Watcher = lambda _stage, _done, _steps: None
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.watcher(name, 0, 0)
        started = perf_counter()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + perf_counter() - started, 3)
