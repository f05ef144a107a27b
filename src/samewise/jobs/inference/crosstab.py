"""A two-way table of linked data that allows for false and missed links."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from samewise.analysis.inference.association import first_axis
from samewise.analysis.inference.equations import summing
from samewise.analysis.inference.mixture import Mixture, bootstrap
from samewise.core.arrays import Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.jobs.inference.layout import Summary, check_alpha, laid_out
from samewise.jobs.inference.linkage import LinkedFiles
from samewise.jobs.inference.links import UsableLinks, Weights, complete, weights_for
from samewise.jobs.inference.notes import cautions, remarks
from samewise.jobs.inference.rates import Rates, link_chances, rates_of
from samewise.jobs.inference.reading import linked_files
from samewise.jobs.inference.seeds import seeded
from samewise.jobs.inference.variables import named, variables_of
from samewise.jobs.options import Names, one_of
from samewise.jobs.result import Result
from samewise.tables import TableLike

_MOST_CELLS = 5000
_AXES = {"all": (-2, -1), "rows": (-1,), "columns": (-2,)}


@dataclass(frozen=True, repr=False)
class Crosstab:
    # A row for each cell: its two values, then its count and its share, each with the ends of
    # its interval and with the naive figure.
    table: pl.DataFrame
    nobs: int
    # The share of false links that was allowed for.
    false_link_rate: float
    notes: Sequence[str]
    _title: Sequence[str]

    def _wide(self, figure: str) -> pl.DataFrame:
        rows, columns = (self.table.to_series(at).unique(maintain_order=True) for at in (0, 1))
        cells = self.table[figure].to_numpy().reshape(len(rows), -1)
        return pl.DataFrame([rows, *map(pl.Series, columns, cells.T)])

    @property
    def counts(self) -> pl.DataFrame:
        return self._wide("count")

    @property
    def shares(self) -> pl.DataFrame:
        return self._wide("share")

    def summary(self) -> Summary:
        rows = [
            [*self.table.columns[:2], "count", "interval", "naive", "share", "interval", "naive"]
        ]
        for *values, count, low, high, naive, share, least, most, seen in self.table.rows():
            counts = f"{count:,.1f}", f"{low:,.0f} to {high:,.0f}", f"{naive:,.0f}"
            rows.append(
                [*values, *counts, f"{share:.1%}", f"{least:.1%} to {most:.1%}", f"{seen:.1%}"]
            )
        return laid_out(self._title, rows, self.notes)

    def __repr__(self) -> str:
        return self.summary()


@dataclass(frozen=True)
class _Grid:
    """The table's cells: those of the values that the links have."""

    data: UsableLinks
    weights: Weights
    found: Sequence[Rows]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.found[0]), len(self.found[1])

    def titles(self) -> dict[str, pl.Series]:
        """Each cell's two values."""
        cells = np.indices(self.shape).reshape(2, -1)
        both = zip(self.data.variables, self.found, cells, strict=True)
        return {one.name: one.levels[found[at]] for one, found, at in both}

    def places(self, pairs: Pairs) -> list[Rows]:
        both = zip(self.data.variables, self.found, strict=True)
        return [np.searchsorted(found, one.codes[pairs[one.side]]) for one, found in both]

    def matrix(self, pairs: Pairs) -> csr_array:
        """Each pair's weight, in the column of its cell."""
        cells = np.ravel_multi_index(self.places(pairs), self.shape)
        return summing(cells, self.weights.of(pairs), self.shape[0] * self.shape[1]).T.tocsr()


def _grid(linkage: LinkedFiles, rows: str, columns: str, reweight: Names) -> _Grid:
    both = [named(variables_of(linkage), name, "The table") for name in (rows, columns)]
    if both[0].name == both[1].name:
        raise SamewiseError(
            f"The rows and the columns are both {both[0].name!r}. Name two columns."
        )
    data = complete(linkage, both, [one.codes >= 0 for one in both])
    found = [np.unique(one.codes[data.links[one.side]]) for one in both]
    for one, codes in zip(both, found, strict=True):
        one.check_levels(len(codes))
    if (cells := len(found[0]) * len(found[1])) > _MOST_CELLS:
        raise SamewiseError(
            f"The table would have {cells:,} cells, and may have {_MOST_CELLS:,}. Group the values."
        )
    return _Grid(data, weights_for(data, reweight), found)


def _replicated(
    grid: _Grid, naive: Floats, rates: Rates, calibrate: bool, replicates: int, seed: int
) -> tuple[Floats, float]:
    """The corrected table with its replicates under it, and the share of false links."""
    data, rng, scores = grid.data, seeded(seed), first_axis(naive)

    def values(pairs: Pairs) -> Floats:
        return np.stack([one[at] for one, at in zip(scores, grid.places(pairs), strict=True)])

    seen = values(data.links)
    decoys, pairs = data.decoys(data.variables[0].side, seen[0], rng)
    calibrated = link_chances(data, rates, calibrate, decoys, (seen, values(pairs)))
    if data.from_one_file or data.negligible(rates.overall + np.sqrt(rates.variances[0])):
        calibrated = replace(
            calibrated, chances=np.ones(seen.shape[1]), variance=0.0, influence=None
        )
    model = Mixture(calibrated, decoys, data.clusters, counting=True)
    tables = bootstrap(grid.matrix(data.links), grid.matrix(pairs), model, replicates, rng)
    return tables.reshape(-1, *grid.shape), rates.overall if data.from_one_file else calibrated.rate


def _shares(tables: Floats, axes: tuple[int, ...]) -> Floats:
    return tables / np.maximum(tables.sum(axis=axes, keepdims=True), 1e-300)


def _figures(name: str, tables: Floats, naive: Floats, alpha: float) -> dict[str, Floats]:
    low, high = np.quantile(tables[1:], [alpha / 2, 1 - alpha / 2], axis=0)
    found = {name: tables[0], f"{name}_low": low, f"{name}_high": high, f"naive_{name}": naive}
    return {header: one.ravel() for header, one in found.items()}


def crosstab(
    links: Result | TableLike,
    rows: str,
    columns: str,
    *,
    normalize: str = "all",
    rate: float | None = None,
    review: TableLike | None = None,
    calibrate: bool = True,
    reweight: Names = None,
    threshold: float | None = None,
    left: TableLike | None = None,
    right: TableLike | None = None,
    id: str | None = None,
    cardinality: str = "auto",
    evidence: Names = None,
    replicates: int = 2000,
    alpha: float = 0.05,
    seed: int = 0,
) -> Crosstab:
    """Count the links by two columns, such as `left_sex` and `right_job`, allowing for false ones.

    `links` is as for `regress`. The options are in docs/statistics.md.
    """
    axes = _AXES[one_of(normalize, list(_AXES), "normalize")]
    check_alpha(alpha)
    if not 100 <= replicates <= 20_000:
        raise SamewiseError(f"--replicates is from 100 to 20,000, not {replicates!r}.")
    linkage = linked_files(
        links, left, right, id=id, cardinality=cardinality, threshold=threshold, evidence=evidence
    )
    grid = _grid(linkage, rows, columns, reweight)
    data, rates = grid.data, rates_of(grid.data, rate, review, None)
    naive = grid.matrix(data.links).sum(axis=0).reshape(grid.shape)
    tables, false = _replicated(grid, naive, rates, calibrate, replicates, seed)

    notes = [*remarks(data, rates, false), *filter(None, [grid.weights.note])]
    if below := int((tables[0] < -0.5).sum()):
        notes.append(f"The correction took {below} of the cells below 0. They are shown as 0.")
    # No count is negative, and the links' total stays what it is.
    tables = _shares(tables.clip(0), _AXES["all"]) * naive.sum()
    table = pl.DataFrame(
        grid.titles()
        | _figures("count", tables, naive, alpha)
        | _figures("share", _shares(tables, axes), _shares(naive, axes), alpha)
    )
    title = [
        f"{data.links.size:,} links; shares of {normalize.replace('all', 'the whole')}, "
        f"with {100 * (1 - alpha):g}% intervals from {replicates:,} replicates",
        f"False links: {false:.1%}, {rates.explaining(false)}",
    ]
    for caution in cautions(data):
        warnings.warn(caution, stacklevel=2)
    return Crosstab(table, data.links.size, false, [*cautions(data), *notes], title)
