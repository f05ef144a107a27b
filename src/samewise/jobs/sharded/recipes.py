"""What a job may ask in shards. Any other option is refused, so a new one is never passed over."""

from collections.abc import Callable
from typing import Any

from samewise.jobs.job import Job
from samewise.jobs.options import flag_of
from samewise.jobs.sharded import dedupe, link, panel
from samewise.jobs.sharded.outcome import NeedsMemory, Recipe

_RECIPES: dict[str, Callable[[Job[Any]], Recipe]] = {
    "dedupe": dedupe.recipe,
    "link": link.recipe,
    "link_panel": panel.recipe,
}
_ALLOWED = {
    *("engine", "master", "model", "save_model", "summary", "output", "progress"),
    *("id", "fields", "use", "ignore", "same", "block", "aliases", "method", "threshold"),
    *("unique_within", "resolver", "min_points", "cardinality", "keep"),
    *("false_link_cost", "missed_link_cost"),
    *("columns", "min_score", "weights", "nicknames", "fold_repeats"),
}


def recipe_for(job: Job[Any], *also_allowed: str) -> Recipe:
    for name in job.asked:
        if name not in (*_ALLOWED, *also_allowed):
            raise NeedsMemory(flag_of(name))
    return _RECIPES[job.function.__name__](job)
