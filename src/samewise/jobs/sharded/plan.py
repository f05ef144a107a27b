"""The options of `dedupe` and `link` in shards."""

from dataclasses import dataclass

from samewise.core.model import Cardinality, Model
from samewise.jobs import pipeline as local
from samewise.jobs.job import Job, stage_options
from samewise.jobs.keywords import MatchKeywords
from samewise.jobs.options import Options
from samewise.jobs.rules import LATER
from samewise.jobs.running import inherited
from samewise.jobs.sharded.outcome import NeedsMemory


@dataclass(frozen=True)
class Plan:
    """A job's options, checked before any work is done."""

    options: Options
    saved: Model | None
    link: bool
    cardinality: Cardinality | None = None


def plan_for(job: Job[MatchKeywords], name: str, cardinality: Cardinality | None = None) -> Plan:
    options = stage_options(job)
    saved = local.saved_model(options, name)
    later = saved.blocking.later if saved and not options.block else ()
    for refused, what in (
        (options.guidance.given, f"--method {options.guidance.method}"),
        (saved and saved.method != "em", f"A model of the method {saved and saved.method}"),
        (saved and saved.vetoes, "A model with vetoes"),
        (later or any(rule.startswith(LATER) for rule in options.block), f"--block {LATER}"),
    ):
        if refused:
            raise NeedsMemory(what)
    return Plan(inherited(options, saved), saved, name == "link", cardinality)
