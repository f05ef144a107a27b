"""The files that a job writes."""

import json
import warnings
from dataclasses import dataclass
from typing import Any

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.model_file import model_json
from samewise.core.progress import Progress
from samewise.jobs.inputs import paths_among
from samewise.jobs.merging.rules import Merging
from samewise.jobs.provenance import Request, with_contents
from samewise.jobs.reporting.page import Page
from samewise.jobs.result import ConvergenceWarning, Result
from samewise.jobs.review.options import Review
from samewise.tables import PathLike, check_distinct, check_output, replacing, write_table


def _write_text(text: str, path: PathLike) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def write_summary(summary: dict[str, Any], path: PathLike) -> None:
    _write_text(json.dumps(summary, indent=2, ensure_ascii=False), path)


@dataclass(frozen=True)
class Outputs:
    """Where a job writes. All are checked before the work, and each is replaced in one step."""

    table: PathLike | None
    model: PathLike | None
    summary: PathLike | None
    crosswalk: PathLike | None
    review: Review
    page: Page
    merging: Merging
    request: Request

    def check(self) -> None:
        """Each can be written, and replaces no input. Only a model may replace the one it read."""
        read = self.request.read
        inputs = paths_among([one.source for one in read])
        tables = [one for one in (self.table, self.merging.path, self.crosswalk) if one is not None]
        sheet = self.review.checked_sheet(inputs)
        for path in tables:
            check_output(path, inputs)
        if self.summary is not None:
            check_output(self.summary, inputs, table=False)
        if self.model is not None:
            others = paths_among([one.source for one in read if one.role != "model"])
            check_output(self.model, others, table=False)
        self.page.check(inputs)
        check_distinct([*sheet, *tables, self.summary, self.model, self.page.path])

    def write(self, result: Result, progress: Progress) -> Result:
        if self.model and result.model.method == "classifier" and not result.model.learner:
            raise SamewiseError(
                "This classifier cannot be written as JSON. Leave out save_model, or use a "
                "logistic regression, a decision tree, a forest or GradientBoostingClassifier."
            )
        # Before any writing, as an output may take the place of the model that was read.
        provenance = self.request.provenance(result.model)
        if self.summary is not None or self.page.path is not None:
            provenance = with_contents(provenance, result._trace.inputs)
        result.summary["provenance"] = provenance
        if self.review.sheet is not None:
            from samewise.jobs.review.sheet import write_sheet

            with progress.stage("write"):
                result.summary["review"] = write_sheet(result, self.review)
        if self.table is not None:
            with progress.stage("write"):
                result._write(self.table)
        if self.merging.path is not None:
            with progress.stage("merge"):
                merged = result._merged(self.merging.rules)
                write_table(merged.table, self.merging.path, merged.codebook)
        if self.crosswalk is not None and result.crosswalk is not None:
            write_table(result.crosswalk, self.crosswalk)
        if self.page.path is not None:
            with progress.stage("report"):
                self.page.write(result._trace, result.summary)
        self.write_texts(result.model, result.summary)
        return result

    def write_texts(self, model: Model, summary: dict[str, Any]) -> None:
        if self.model is not None:
            _write_text(model_json(model), self.model)
        if self.summary is not None:
            write_summary(summary, self.summary)
        if model.method == "em" and not model.fit.converged:
            warnings.warn(
                f"Fitting did not converge in {model.fit.iterations} iterations, so the "
                "probabilities are unsure. Check the result, or add more telling columns.",
                ConvergenceWarning,
                stacklevel=5,
            )
