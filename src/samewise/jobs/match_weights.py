"""What a model learned, as a table."""

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.model import Model


def match_weights(model: Model) -> pl.DataFrame:
    """For each level of each comparison: `m`, `u`, and its weight in `bits`.

    The bits are log2(m / u) on a value of usual frequency, or a logistic model's coefficient.
    """
    if not isinstance(model, Model):
        raise SamewiseError(f"match_weights takes `result.model`, not a {type(model).__name__}.")
    learned = model.regression if model.method == "logistic" else None
    bits = {one.name: one.bits for one in (learned.coefficients if learned else model.fit.weights)}
    rows = [
        (one.field, one.comparison, *level)
        for one in model.fit.weights
        for level in zip(
            one.levels, one.chances["alone"].m, one.chances["alone"].u, bits[one.name], strict=True
        )
    ]
    return pl.DataFrame(rows, ["field", "comparison", "level", "m", "u", "bits"], orient="row")
