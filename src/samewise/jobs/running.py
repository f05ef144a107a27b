"""Choosing how a job is run: by the data alone, or guided by labels and conditions."""

from collections.abc import Sequence
from dataclasses import replace

from samewise.core.model import Cardinality, Model
from samewise.core.progress import Progress
from samewise.jobs import pipeline
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options


def inherited(options: Options, saved: Model | None) -> Options:
    """A saved model's `unique_within` holds, unless another is given."""
    if saved and options.unique_within is None:
        return replace(options, unique_within=saved.unique_within)
    return options


def run_job(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    progress: Progress,
    *,
    link: bool = False,
    cardinality: Cardinality | None = None,
) -> pipeline.Run:
    options = inherited(options, saved)
    if options.guidance.given or (saved and (saved.method != "em" or saved.vetoes)):
        # Imported here, so that a job without guidance does not wait for it.
        from samewise.jobs.guided.run import guided

        return guided(inputs, options, saved, progress, link, cardinality)
    return pipeline.unguided(inputs, options, saved, progress, link, cardinality)
