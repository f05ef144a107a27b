"""From a model's blocking rules to the blockers that carry them out."""

import numpy as np

from samewise.blocking.keys import Keys, make_blocks
from samewise.blocking.passes import Everything, unite
from samewise.blocking.search import search
from samewise.core.arrays import Rows
from samewise.core.model import Blocking
from samewise.core.protocols import Blocker
from samewise.core.threads import in_parallel
from samewise.fields.records import Records

# Up to this many pairs, comparing them all is as quick as choosing among them.
FEW_PAIRS = 50_000


def blockers(
    blocking: Blocking, keys: Keys, records: Records, rows: Rows | None = None
) -> list[Blocker]:
    """Blockers over all the records, or over some `rows`, to which `keys` and the pairs refer."""
    rows = np.arange(records.shape.records) if rows is None else rows
    shape = records.shape.of(rows)
    if shape.pairs <= FEW_PAIRS and not blocking.by_user:
        return [Everything(shape)]
    rules = in_parallel(
        lambda rule: make_blocks([keys[name] for name in rule], shape, thin=not blocking.by_user),
        [rule for rule in blocking.rules if all(name in keys for name in rule)],
    )
    searched = [field for field in records.fields if field.name in blocking.searches]
    return unite(rules, [search(searched, rows, shape)] if searched else [], shape)
