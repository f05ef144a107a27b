"""The steps that linking, inspecting and tuning a panel share: read, arrange and fit."""

from collections.abc import Mapping
from dataclasses import dataclass

from samewise.core.model import Blocking, Field, Model
from samewise.core.progress import Progress
from samewise.fields.member import BOARD_MEMBER
from samewise.jobs.inputs import Input, Opened, identify, open_tables
from samewise.jobs.labels import Labels, read_labels
from samewise.jobs.options import Names, Options, names
from samewise.jobs.panel.answers import from_labels, on_records
from samewise.jobs.panel.boards import Boards, Seats, arrange
from samewise.jobs.panel.columns import find_roles
from samewise.jobs.panel.evidence import FIELD, Evidence, gather
from samewise.jobs.panel.fitting import fit_em, fit_logistic
from samewise.jobs.panel.settings import Settings, check_forms
from samewise.resolving.answers import Answers
from samewise.tables import TableLike

# Boards have no bearing on each other, so they are worked on in spans of about this many records.
SPAN = 1 << 15


@dataclass(frozen=True)
class Study:
    """A panel that is read, cleaned and ready to be compared."""

    source: Input
    roles: dict[str, str]
    boards: Boards
    seats: Seats
    evidence: Evidence
    settings: Settings
    # The labels that bound the result, between records.
    labels: Labels | None = None
    fold_repeats: bool = False


def roles_in(
    headers: list[str], settings: Settings, columns: Mapping[str, str] | None, ignore: Names
) -> dict[str, str]:
    before = settings.saved.fields[0].left[0] if settings.saved else {}
    mapped = {role: name for role, name in before.items() if name in headers} | dict(columns or {})
    return find_roles(headers, mapped, names(ignore))


def study(
    panel: TableLike | Opened,
    settings: Settings,
    progress: Progress,
    id: str | None,
    columns: Mapping[str, str] | None,
    ignore: Names,
    follow_mergers: bool,
) -> Study:
    check_forms(id=id, columns=columns, ignore=ignore)
    with progress.stage("read"):
        opened = [panel] if isinstance(panel, Opened) else open_tables([panel])
        (source,) = identify(opened, Options(id, ignore=names(ignore)))
    roles = roles_in(source.columns, settings, columns, ignore)
    with progress.stage("clean"):
        boards, seats = arrange(source.stored, roles, source.identities[:, 0], follow_mergers)
        evidence = gather(boards, settings.nicknames)
    return Study(source, roles, boards, seats, evidence, settings)


def read_answers(panel: Study, labels: TableLike) -> Answers:
    bound = on_records(read_labels(labels, panel.source), panel.seats.records, panel.boards)
    return from_labels(bound, panel.boards)


def fit(panel: Study, answers: Answers | None, limit: int | None = None) -> Model:
    """The model for these settings: the saved one, or one learned from records before `limit`."""
    boards, evidence, settings = panel.boards, panel.evidence, panel.settings
    limit = boards.size if limit is None else limit
    learned = settings.saved.fit if settings.saved else fit_em(boards, evidence, limit, answers)
    regression = settings.saved.regression if settings.saved else None
    if settings.method == "logistic" and not regression:
        regression = fit_logistic(boards, evidence, limit, answers, learned)
    return Model(
        "panel",
        (Field(FIELD, BOARD_MEMBER.name, (panel.roles,)),),
        learned,
        Blocking(),
        settings.threshold,
        "one-to-one",
        method=settings.method,
        additive=settings.additive,
        regression=regression,
        nicknames=settings.nicknames,
    )
