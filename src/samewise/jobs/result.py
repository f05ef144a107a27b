"""What a job gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import polars as pl

from samewise.core.arrays import Bools
from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.progress import Progress
from samewise.jobs.forms import DICT
from samewise.jobs.inputs import output_index
from samewise.jobs.lasting_ids import Succession, count_events
from samewise.jobs.notes import notes
from samewise.jobs.pipeline import Run
from samewise.jobs.reporting.page import Page
from samewise.jobs.trace import Trace
from samewise.tables import Codebook, PathLike, check_output, write_table
from samewise.tables.formats import as_path
from samewise.tables.frames import to_pandas
from samewise.tables.scans import Table, in_memory, pieces

if TYPE_CHECKING:
    import pandas as pd

    from samewise.jobs.merging.merge import Merged
    from samewise.report.explanation import Explanation


class ConvergenceWarning(UserWarning):
    """The model was still changing when fitting stopped."""


class NotKept(SamewiseError, AttributeError):
    """What was asked of a result needs the whole run, and the result does not hold it."""


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `dedupe`, `link` and `link_panel` return.

    `table` is the output and `summary` the run's figures. `model` can be given to another run.
    With `previous=`, `crosswalk` says what became of each earlier id.
    """

    _table: Table
    model: Model
    summary: dict[str, Any]
    _trace: Trace
    crosswalk: pl.DataFrame | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        counts = ("records", "entities", "links", "people")
        found = (f"{name}={self.summary[name]}" for name in counts if name in self.summary)
        return f"<Result of {self.model.job}: {', '.join(found)}. See .table and .summary>"

    def __reduce__(self) -> tuple[Any, ...]:
        """What the run found is pickled. The run itself is large, and is made of closures."""
        kept = ("table", "model", "summary", "pairs", "crosswalk", "_index", "_files", "_codebook")
        state = {name: getattr(self, name) for name in kept}
        return object.__new__, (_Unpickled,), state | {"_table": self.table}

    @cached_property
    def table(self) -> pl.DataFrame:
        """What the command writes."""
        return in_memory(self._table)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The scored pairs that could matter: `left_id`, `right_id`, `probability`, `linked`."""
        found = self._trace.decided
        strengths: dict[str, Any] = {"probability": found.chances}
        if found.scores is not None:
            none = pl.Series(found.scores).clear(found.pairs.size)
            strengths = {"probability": none, "score": found.scores}
        ids = self._trace.ids(found.pairs, self.model.job == "link")
        table = pl.DataFrame(ids | strengths | {"linked": found.linked})
        return table[np.argsort(found.pairs.packed())]

    def explain(self, left: object, right: object) -> "Explanation":
        """The evidence on two records, given by their ids, and why they were or were not linked."""
        from samewise.jobs.explaining.explain import explain

        return explain(self._trace, left, right)

    def report(self, path: PathLike, *, hide_values: bool = False) -> None:
        """Write one HTML page on the run. It shows some values, unless they are hidden."""
        page, read = Page(as_path(path), hide_values), self.summary["provenance"]["read"]
        page.check([one["name"] for one in read if one["name"]])
        page.write(self._trace, self.summary)

    def _repr_html_(self) -> str:
        from samewise.jobs.reporting.report import notebook_html

        return notebook_html(self._trace, self.summary)

    def merged(self, rules: Mapping[str, str] | None = None) -> pl.DataFrame:
        """One row for each entity, and the record that each value came from.

        `rules` says for a column, or for "*", which value is kept: "common" (the default),
        "longest", "newest:COLUMN", "oldest:COLUMN" or "source:NAME".
        """
        DICT.check("rules", rules)
        return self._merged(rules or {}).table

    def _merged(self, rules: Mapping[str, str]) -> "Merged":
        from samewise.jobs.merging.merge import merge

        return merge(self._trace, self.model, self.table, rules, self.summary.get("keep", "all"))

    def draws(self, m: int = 20, *, seed: int = 0) -> list[pl.DataFrame]:
        """`m` tables like `table`, each a plausible linkage. `pool` combines their analyses."""
        from samewise.jobs.inference.draws import draws

        return draws(self._trace, m, seed)

    def _pieces(self) -> Iterable[pl.DataFrame]:
        return pieces(self._table)

    def to_pandas(self) -> "pd.DataFrame":
        """`table` as a pandas frame. If the only input was one, it has the same index."""
        return to_pandas(self.table, self._index)

    def write(self, path: PathLike) -> None:
        """Write the table, whole or not at all. The suffix picks the format."""
        check_output(path, self._files)
        self._write(path)

    def _write(self, path: PathLike) -> None:
        write_table(self._table, path, self._codebook)

    @cached_property
    def _index(self) -> Any:
        return output_index(self._trace.inputs)

    @cached_property
    def _files(self) -> list[PathLike]:
        return [one.path for one in self._trace.inputs if one.path]

    @cached_property
    def _codebook(self) -> Codebook:
        return self._trace.codebook(self.model.job == "link")


class _Unpickled(Result):
    def __getattr__(self, name: str) -> NoReturn:
        if name != "_trace":
            raise AttributeError(f"A result has no attribute {name!r}.")
        raise NotKept(
            "A result that was pickled, as from another process, keeps only its table, model, "
            "summary, pairs and crosswalk. Do this before it is pickled, or run the job again "
            "with model=result.model."
        )

    def _repr_html_(self) -> str:
        return self.table._repr_html_()


def continuing(result: Result, kept: Succession | None) -> Result:
    """The result, with the story of its ids if they were kept from an earlier one."""
    if kept is None:
        return result
    figures = result.summary | {"ids": count_events(kept.crosswalk)}
    return replace(result, summary=figures, crosswalk=kept.crosswalk)


def field_figures(model: Model) -> dict[str, Any]:
    fields = {f.name: {"kind": f.kind, "columns": f.columns} for f in model.fields}
    return {"fields": fields, "left_out": model.left_out}


def summarise(run: Run, progress: Progress, linked: Bools, **counts: int) -> dict[str, Any]:
    model = run.model
    return {
        "job": model.job,
        "records": sum(one.height for one in run.inputs),
        "candidate_pairs": run.scored.candidates,
        **counts,
        "converged": model.fit.converged,
        "iterations": model.fit.iterations,
        "threshold": model.threshold,
        **({"cardinality": model.cardinality} if model.job == "link" else {}),
        **field_figures(model),
        "blocking": [" + ".join(rule) for rule in model.blocking.rules]
        + [f"similar {name}" for name in model.blocking.searches]
        + [f"later: {' + '.join(rule)}" for rule in model.blocking.later],
        "method": model.method,
        **({"rules": model.rules} if model.rules else {}),
        **({"vetoes": model.vetoes} if model.vetoes else {}),
        **run.training,
        # The usual notes explain what the label-free model could not decide.
        "notes": [*run.training.get("notes", ()), *([] if run.weigh else notes(run, linked))],
        "seconds": progress.seconds,
    }
