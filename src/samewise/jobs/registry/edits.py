"""What a command asks to be changed among a store's records."""

from dataclasses import dataclass, field, replace

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.inputs import Input
from samewise.jobs.previous import earlier_ids, read_previous
from samewise.jobs.recognising import RELATED, row_likeness
from samewise.jobs.registry.arrivals import Arrivals, Reading, arrivals, exported_sources
from samewise.jobs.registry.background import background
from samewise.jobs.registry.cells import compared_columns, table_of
from samewise.jobs.registry.keys import NUMBER_BITS
from samewise.jobs.registry.schema import LABELS, RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.tables import TableLike, as_text


@dataclass(frozen=True)
class Edit:
    """Each table has the columns of the stored records or labels."""

    # New records, and new versions of stored ones, which have those records' numbers.
    arriving: pl.DataFrame = field(default_factory=RECORDS.empty)
    # The stored versions that they replace, and the records that go.
    replaced: pl.DataFrame = field(default_factory=RECORDS.empty)
    removed: pl.DataFrame = field(default_factory=RECORDS.empty)
    labels: pl.DataFrame = field(default_factory=LABELS.empty)
    refit: bool = False

    @property
    def counts(self) -> dict[str, int]:
        return {
            "added": self.arriving.height - self.replaced.height,
            "updated": self.replaced.height,
            "removed": self.removed.height,
            "labels": self.labels.height,
        }

    @property
    def strangers(self) -> pl.DataFrame:
        """The replaced records whose new versions are about something else."""
        return self.replaced.join(
            self.arriving.filter(pl.col("entity").is_null()), "number", "semi"
        )

    @property
    def lost(self) -> pl.DataFrame:
        return pl.concat([self.removed, self.strangers])


def related(sql: Sql, state: State, old: pl.Series, new: pl.Series) -> pl.Series:
    before, after = (table_of(cells, state.columns) for cells in (old, new))
    others = background(sql, state).table
    return pl.Series(row_likeness(before, after, others, compared_columns(state)) >= RELATED)


def edit_for(sql: Sql, state: State, records: pl.DataFrame) -> Edit:
    """What it takes for the store to hold these records."""
    known = sql.select(RECORDS, "id", "number", "digest", id=records["id"])
    both = records.join(known, "id", "left", suffix="_stored", maintain_order="left")
    new = both.filter(pl.col("number").is_null())
    if state.numbered + new.height >= 1 << NUMBER_BITS:
        raise SamewiseError("A registry takes a billion records at most. Start another.")
    new = new.with_columns(number=state.numbered + pl.int_range(pl.len()))
    changed = both.filter(pl.col("digest") != pl.col("digest_stored")).sort("number")
    replaced = sql.select(RECORDS, number=changed["number"].to_numpy()).sort("number")
    if changed.height:
        # An id that has passed to something else takes no entity id along.
        alike = related(sql, state, replaced["cells"], changed["cells"])
        changed = changed.with_columns(entity=replaced["entity"].set(~alike, None))
    arriving = pl.concat([RECORDS.empty(), changed, new], how="diagonal")
    return Edit(arriving.select(RECORDS.schema.names()), replaced)


def with_previous_ids(
    edit: Edit, state: State, new: Arrivals, previous: TableLike, given: Input
) -> Edit:
    """The edit, with the entity ids that an earlier output gave its records."""
    if edit.arriving.is_empty():
        return edit
    if state.batch:
        raise SamewiseError("--previous is for a registry's first batch. Leave it out.")
    inputs = [replace(given, id_column=new.id_column)]
    earlier = read_previous(previous, "entity_id", inputs)
    assert earlier
    cells = [name for name in given.table.columns if name != new.id_column]
    ids = earlier_ids(earlier, inputs, pl.int_range(given.table.height, eager=True), cells)
    entities = ids.head(given.table.height).filter(new.records["id"].is_not_null())
    return replace(edit, arriving=edit.arriving.with_columns(entity=entities))


def without_the_absent(sql: Sql, edit: Edit, records: pl.DataFrame, source: str | None) -> Edit:
    """The edit, with the removal of the source's records that a snapshot lacks."""
    held = sql.select(RECORDS, "number", "id", source=pl.Series([source or ""]))
    absent = held.join(records, "id", "anti")["number"].to_numpy()
    return replace(edit, removed=sql.select(RECORDS, number=absent))


def ids_in(given: Input, state: State, reading: Reading) -> pl.Series:
    """The records that a table names: in a column of ids, or by being them."""
    column = reading.id or state.id_column or "record_id"
    if column not in given.table.columns:
        return arrivals(given, state, reading).records["id"].drop_nulls()
    ids = as_text(given.table.get_column(column)).alias("").replace("", None)
    if not state.id_column:
        return ids.drop_nulls()
    sources = exported_sources(given.table, state)
    if sources is not None and not reading.source:
        return ((sources + ":").fill_null("") + ids).drop_nulls()
    return reading.qualified(ids.drop_nulls())


def named_records(sql: Sql, ids: pl.Series) -> pl.DataFrame:
    found = sql.select(RECORDS, id=ids.unique())
    if len(unknown := ids.filter(~ids.is_in(found["id"].implode()))):
        others = f", nor {len(unknown) - 1:,} of the others" if len(unknown) > 1 else ""
        raise SamewiseError(
            f"The registry has no record {unknown[0]!r}{others}, so nothing was removed. Give "
            "records' ids, not entities', and the --source that they were added with."
        )
    return found
