"""What a recipe in shards gives, and what it cannot do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.progress import Progress
from samewise.engines.sharded.shards import Tables
from samewise.jobs.inputs import paths_among
from samewise.jobs.job import Job
from samewise.jobs.result import NotKept, Result
from samewise.jobs.sharded.inputs import Reader
from samewise.tables import PathLike


class NeedsMemory(SamewiseError):
    """Names what works only with all the records at hand. Each engine adds its own cure."""


@dataclass(frozen=True)
class Outcome:
    # The table's rows, in order.
    shards: Tables
    height: int
    model: Model
    summary: dict[str, Any]


# A job whose options were checked, and that any engine can run.
Recipe = Callable[[Reader, Progress], Outcome]


def files_read(job: Job[Any]) -> list[PathLike]:
    return paths_among([one.source for one in job.outputs.request.read])


@dataclass(frozen=True)
class ShardedResult(ABC):
    """The part of `Result` that a job in shards has."""

    _outcome: Outcome = field(repr=False)
    # No output may replace them.
    _inputs: Sequence[PathLike] = field(repr=False)

    @property
    def model(self) -> Model:
        return self._outcome.model

    @property
    def summary(self) -> dict[str, Any]:
        return self._outcome.summary

    @abstractmethod
    def write(self, path: PathLike) -> None: ...

    def _pieces(self) -> Tables:
        return self._outcome.shards

    def __reduce__(self) -> NoReturn:
        raise SamewiseError(
            "A result that was made in shards cannot be pickled, since its rows are not in memory. "
            "Write it, or pass on its `model` and `summary`."
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name != "_trace" and (name.startswith("_") or not hasattr(Result, name)):
            raise AttributeError(f"A result has no attribute {name!r}.")
        raise NotKept(
            f"A result that was made in shards has no `{name.lstrip('_')}`. "
            "Save the model, and run it on the rows that you want to look at."
        )


def write_outputs(job: Job[Any], result: ShardedResult) -> None:
    result.summary.update(
        estimated_precision=None,
        estimated_recall=None,
        seconds=job.clock.seconds,
        provenance=job.outputs.request.provenance(result.model),
    )
    if job.given["output"] is not None:
        with job.clock.stage("write"):
            result.write(job.given["output"])
    job.outputs.write_texts(result.model, result.summary)
