"""Choosing where a job runs."""

import sys
from collections.abc import Sequence

from samewise.core.errors import SamewiseError


def on_spark(tables: Sequence[object], engine: str, master: str | None) -> bool:
    # Whoever holds a Spark DataFrame has imported the library already.
    spark = sys.modules.get("pyspark.sql")
    distributed = any(spark and isinstance(table, spark.DataFrame) for table in tables)
    if engine == "local" and (distributed or master):
        raise SamewiseError(
            "--master and Spark DataFrames are for the engine `spark`. Leave out --engine local, "
            "or pass the rows themselves, as frame.toArrow() gives them."
        )
    return engine == "spark" or distributed or bool(master)
