"""What a job says about its own accuracy. A default job imports only what the estimates need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from samewise.core.progress import Progress
from samewise.jobs.estimates import estimates, expected_by_row
from samewise.jobs.inputs import Input
from samewise.jobs.naming import Naming
from samewise.jobs.options import Names, names
from samewise.jobs.trace import Trace
from samewise.tables import TableLike

if TYPE_CHECKING:
    from samewise.jobs.evaluation.truth import Answered, Truth


@dataclass(frozen=True)
class Checks:
    by: Sequence[str]
    truth: "Truth | Answered | None"

    def figures(self, trace: Trace, progress: Progress) -> dict[str, Any]:
        """The estimates, and what --truth and --by ask for."""
        with progress.stage("check"):
            figures = estimates(trace)
            if self.truth or self.by:
                from samewise.jobs.evaluation import bias, comparing, linkage

                found = linkage.of_trace(trace)
                if self.truth:
                    figures["evaluation"] = comparing.compare(found, self.truth)[0]
                if self.by:
                    figures |= bias.by_group(self.by, found, self.truth, expected_by_row(trace))
        return figures


def checks_for(
    inputs: Sequence[Input], by: Names, truth: TableLike | None, *, link: bool = False
) -> Checks:
    """Refuse a bad --by or --truth before the job has done its work."""
    if not names(by) and truth is None:
        return Checks((), None)
    from samewise.jobs.evaluation.bias import group_columns
    from samewise.jobs.evaluation.truth import read_truth, truth_columns

    naming = Naming(inputs, link)
    groups = group_columns(by, naming)
    return Checks(groups, None if truth is None else read_truth(truth_columns(truth), naming))
