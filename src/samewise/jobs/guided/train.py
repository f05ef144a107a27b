"""Compare every recipe on a user's labels, tune the best, and run the job with it."""

from typing import Any

from samewise.jobs.dedupe import dedupe
from samewise.jobs.link import link
from samewise.jobs.result import Result
from samewise.tables import TableLike


def train(left: TableLike, right: TableLike | None = None, **options: Any) -> Result:
    """`dedupe` of one table or `link` of two, with the method "tuned" and the same options.

    The result's summary has each recipe's `cross_validation` and each feature's `importance`.
    """
    options = {"method": "tuned"} | options
    return dedupe(left, **options) if right is None else link(left, right, **options)
