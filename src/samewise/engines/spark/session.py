"""Finding or starting a Spark session."""

import atexit
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile, mkdtemp
from typing import IO

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from samewise.core.errors import SamewiseError

# Spark runs a task on each core, so a task has no use for threads of its own.
_ONE_THREAD = {
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
}
_STDERR = 2
_BANNER = re.compile(r"WARN|^Picked up|^Using Spark")


def _settings(master: str | None) -> dict[str, str]:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        # Started by spark-submit, whose settings stand.
        return _ONE_THREAD | ({"spark.master": master} if master else {})
    settings = {
        "spark.master": master or "local[*]",
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    if settings["spark.master"].startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        # Left to itself, Spark puts shuffled records where any user of the machine can read them.
        private = mkdtemp(prefix="samewise-")
        atexit.register(shutil.rmtree, private, ignore_errors=True)
        settings |= {
            "spark.local.dir": private,
            "spark.authenticate": "true",
            # Here the driver is the workers too.
            "spark.driver.memory": f"{1024 + 512 * (os.cpu_count() or 1)}m",
        }
    return _ONE_THREAD | settings


@contextmanager
def _stderr_to(file: IO[bytes]) -> Iterator[None]:
    """Also for the processes that start meanwhile, for as long as they run."""
    original = os.dup(_STDERR)
    os.dup2(file.fileno(), _STDERR)
    try:
        yield
    finally:
        os.dup2(original, _STDERR)
        os.close(original)


def _start(master: str | None) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.appName("samewise").config(map={**_settings(master)})
    # Java prints banners, and stack traces for the tasks that are cancelled.
    with TemporaryFile() as log, _stderr_to(log), warnings.catch_warnings():
        # No row goes through pandas.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        try:
            return builder.getOrCreate()
        except Py4JJavaError as error:
            cause = str(error.java_exception.getMessage())
        except PySparkException as error:
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
            cause = next((line for line in lines if not _BANNER.search(line)), str(error))
    raise SamewiseError(
        f"Spark did not start: {cause.partition(chr(10))[0].rstrip('.')}. "
        "Check --master, and that Java 17 or later is installed."
    )


def session_for(tables: Sequence[object], master: str | None) -> SparkSession:
    """The tables' own session, or else the active one, or else a new one."""
    theirs = (table.sparkSession for table in tables if isinstance(table, DataFrame))
    session = next(theirs, None) or SparkSession.getActiveSession() or _start(master)
    if "connect" in type(session).__module__:
        raise SamewiseError(
            "Spark Connect has no RDDs, which samewise runs on. Use a classic session, as "
            "spark-submit gives."
        )
    if master not in (None, session.sparkContext.master):
        raise SamewiseError(
            f"A Spark session is already running on {session.sparkContext.master}. "
            "Leave out --master, or stop that session first."
        )
    return session
