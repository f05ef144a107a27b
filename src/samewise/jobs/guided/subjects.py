"""Setting a learner to work on one table or two, or on a panel."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, ordered, places_in
from samewise.core.progress import Progress
from samewise.jobs import pipeline
from samewise.jobs.guided import answering, questions
from samewise.jobs.guided.label_file import LabelFile
from samewise.jobs.guided.sitting import Sitting, Subject
from samewise.jobs.guided.teaching import scored
from samewise.jobs.inputs import load, paths_among
from samewise.jobs.job import column_options
from samewise.jobs.labels import Labels, spelled_out
from samewise.jobs.link import chosen_cardinality
from samewise.jobs.naming import Naming
from samewise.jobs.options import several
from samewise.jobs.panel import inspecting
from samewise.jobs.panel.answers import from_labels, on_records
from samewise.jobs.panel.evidence import COMPARISONS
from samewise.jobs.panel.settings import settle
from samewise.jobs.panel.study import Study, fit, study
from samewise.jobs.preparing import Extras, prepare
from samewise.resolving import constraints
from samewise.resolving.answers import Answers
from samewise.scoring.learned import bits
from samewise.tables import TableLike, check_output
from samewise.training.features import OPINION

_FAINT = 2.0**-14


def on_tables(
    tables: Sequence[TableLike], labels: Path | None, given: Mapping[str, Any], clock: Progress
) -> Sitting:
    """`given` are keywords of `dedupe`, or for two tables of `link`."""
    link, cardinality = len(tables) == 2, chosen_cardinality(given.get("cardinality", "auto"))
    options = column_options(given)
    if labels:
        check_output(labels, paths_among([*tables, *several(given.get("aliases"))]))
    with clock.stage("read"):
        inputs = load(tables, options)
    naming = Naming(inputs, link)
    file = LabelFile(labels, naming)
    with file.held() as lines:
        extras = Extras(rows=np.concatenate(lines.rows))
    prepared = prepare(inputs, options, None, clock, link=link, extras=extras)
    with clock.stage("fit"):
        model = pipeline.fit(prepared, options, None, cardinality)[0]
    run = scored(inputs, model, prepared, clock, _FAINT)
    records, apart = run.records, run.apart

    def answers(labels: Labels) -> Answers:
        found = answering.on_records(labels, records)
        answering.check(found, inputs, records, cardinality, apart)
        return found

    with clock.stage("train"):
        pool = questions.pool_of(run)
        subject = Subject(naming, model.fields, pool, records.rows, records.records, answers)
        return Sitting(subject, file)


def _panel_answers(data: Study, labels: Labels) -> Answers:
    """A yes that the panel job could not keep is refused."""
    boards, yes = data.boards, labels.pairs.take(labels.matches)
    ends = ordered(*(data.seats.records[rows] for rows in yes))

    def refuse(wrong: Pairs, why: str) -> None:
        if wrong.size:
            both = spelled_out(wrong.take(slice(1)), [data.source], link=False)
            raise SamewiseError(f"Rows {both} cannot be labelled as one person: {why}.")

    refuse(yes.take(ends.left < 0), "one has no usable name, organization or year")
    refuse(
        yes.take(boards.orgs[ends.left] != boards.orgs[ends.right]),
        "they are in different organizations",
    )
    for rule, why in (
        (constraints.unique_within(boards.filings), "that would give them two rows in one filing"),
        (constraints.all_equal(boards.parts["suffix"].codes), "that would give them two suffixes"),
    ):
        refuse(yes.take(rule.close(boards.size, ends)[1]), why)
    return from_labels(on_records(labels, data.seats.records, boards), boards)


def on_panel(
    panel: TableLike, labels: Path | None, given: Mapping[str, Any], clock: Progress
) -> Sitting:
    """`given` are keywords of `link_panel`."""
    if labels:
        check_output(labels, paths_among([panel, *several(given.get("nicknames"))]))
    data = study(
        panel,
        settle("em", nicknames=given.get("nicknames")),
        clock,
        given.get("id"),
        given.get("columns"),
        given.get("ignore"),
        given.get("follow_mergers", False),
    )
    with clock.stage("fit"):
        model = fit(data, None)
    with clock.stage("compare"):
        pairs, chances = inspecting.scored(data, model)
    packed, odds = pairs.packed(), bits(np.append(chances, 0))

    def features(some: Pairs) -> dict[str, Any]:
        alike = np.nan_to_num(data.evidence.similarities(some).values - 0.5)
        opinion = odds[places_in(packed, some.packed())]
        return {OPINION: opinion} | dict(zip(COMPARISONS, alike, strict=True))

    with clock.stage("train"):
        boards, naming = data.boards, Naming([data.source], link=False)
        entities = constraints.unique_within(boards.filings).close(
            boards.size, pairs.take(chances >= model.threshold)
        )[0]
        pool = questions.pool_among(pairs, odds[:-1], entities, features, boards.filings)
        subject = Subject(
            naming,
            model.fields,
            pool,
            boards.rows,
            data.seats.records,
            lambda labels: _panel_answers(data, labels),
        )
        return Sitting(subject, LabelFile(labels, naming))
