"""Running whichever job some tables and options are meant for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from samewise.core.errors import SamewiseError
from samewise.core.keywords import options_of
from samewise.core.model_file import read_model
from samewise.jobs.dedupe import dedupe
from samewise.jobs.link import link
from samewise.jobs.options import flag_of, one_of
from samewise.jobs.panel.columns import find_roles
from samewise.jobs.panel.link import link_panel
from samewise.jobs.result import Result
from samewise.tables import TableLike, read_table
from samewise.tables.formats import as_path

_JOBS: dict[str, Callable[..., Result]] = {"dedupe": dedupe, "link": link, "panel": link_panel}
_TABLES = {"link": 2, "panel": 1}


def _is_panel(table: TableLike, options: Mapping[str, Any]) -> bool:
    if options.get("columns"):
        return True
    headers = read_table(table).columns
    try:
        find_roles(headers, {}, ())
    except SamewiseError:
        return False
    return True


def chosen_job(job: str | None, tables: Sequence[TableLike], options: Mapping[str, Any]) -> str:
    """Without `job`: the model's, `link` for two tables, `panel` for a panel, or else `dedupe`."""
    if job is None and options.get("model"):
        job = read_model(as_path(options["model"])).job
    if job is None and len(tables) == 1 and _is_panel(tables[0], options):
        job = "panel"
    job = one_of(job or ("link" if len(tables) == 2 else "dedupe"), list(_JOBS), "job")
    if len(tables) != _TABLES.get(job, len(tables)):
        needed = "two tables" if job == "link" else "one table"
        raise SamewiseError(f"The job {job} takes {needed}, not {len(tables)}.")
    for name in options:
        if name not in options_of(_JOBS[job]):
            raise SamewiseError(
                f"{job} has no {flag_of(name)}. Leave it out, or choose another --job."
            )
    return job


def run_any(job: str | None, tables: Sequence[TableLike], **options: Any) -> Result:
    return _JOBS[chosen_job(job, tables, options)](*tables, **options)
