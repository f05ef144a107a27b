"""Running the job again with the answers so far, while the review goes on."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import numpy as np

from samewise.analysis.curves import tabulate
from samewise.core.errors import SamewiseError
from samewise.core.progress import Watcher
from samewise.jobs.any_job import run_any
from samewise.jobs.guided.label_file import Lines
from samewise.jobs.naming import Naming
from samewise.jobs.options import Options
from samewise.jobs.result import Result
from samewise.jobs.review.form import shielded
from samewise.jobs.review.options import lower_threshold
from samewise.jobs.review.state import LastRun, last_run
from samewise.tables import write_table

_STOPS = (*(np.arange(1, 100) / 100).tolist(), 0.995, 0.999)


def _download(result: Result, suffix: str) -> bytes:
    """A CSV file from a browser is opened in a spreadsheet, which must run none of its values."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"result.{suffix}")
        if suffix == "csv":
            write_table(shielded(result.table), path)
            return BOM_UTF8 + path.read_bytes()
        result.write(path)
        return path.read_bytes()


@dataclass(frozen=True)
class Recipe:
    """A job, on the tables as they were read: a file that changes cannot move the rows."""

    job: str
    naming: Naming
    options: Mapping[str, Any]
    review_threshold: float | None

    def run(self, lines: Lines, threshold: float | None, progress: Watcher | None) -> LastRun:
        tables = [one.table for one in self.naming.inputs]
        labels = lines.table(self.naming) if lines.labels.pairs.size else None
        given = {**self.options, "labels": labels, "threshold": threshold, "progress": progress}
        result = run_any(self.job, tables, **given)
        least = self.review_threshold or lower_threshold(None, result.model.threshold)
        return last_run(result, lines, least)


class Runner:
    """Holds the last run, and makes the next in a thread."""

    def __init__(self, recipe: Recipe, last: LastRun) -> None:
        self._recipe, self.last, self.job = recipe, last, recipe.job
        self.runs = 1
        # What is being done, and why the last attempt failed.
        self.working: str | None = None
        self.problem: str | None = None
        self._files: dict[str, bytes] = {}

    def errors(self) -> list[dict[str, float]]:
        """The estimated errors at each threshold that may be chosen."""
        last = self.last
        return tabulate(last.curve.over({*_STOPS, last.result.model.threshold}))

    def start(self, lines: Lines, threshold: float | None, download: str | None) -> None:
        """Begin a run, unless the last one is up to date; then make a file with this suffix."""
        Options(threshold=threshold)
        if self.working:
            raise SamewiseError("The job is being run already. Try again when it is done.")
        threshold = threshold or self.last.result.model.threshold
        self.working, self.problem = "Starting", None
        Thread(target=self._work, args=(lines, threshold, download), daemon=True).start()

    def file(self, suffix: str) -> bytes:
        if (content := self._files.get(suffix)) is None:
            raise SamewiseError("The result has changed since. Ask for the download again.")
        return content

    def _work(self, lines: Lines, threshold: float, download: str | None) -> None:
        try:
            same = threshold == self.last.result.model.threshold
            if not (same and lines.says_the_same(self.last.lines)):
                self.last = self._recipe.run(lines, threshold, self._watch)
                self.runs, self._files = self.runs + 1, {}
            if download and download not in self._files:
                self.working = "Writing the file"
                self._files[download] = _download(self.last.result, download)
        except SamewiseError as error:
            self.problem = str(error)
        except BaseException:
            self.problem = "The job failed; the terminal says why. Your answers are saved."
            raise
        finally:
            self.working = None

    def _watch(self, stage: str, done: int, steps: int) -> None:
        self.working = f"Retraining: {stage}"
