"""How work on Spark ends when it fails or is interrupted."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar
from uuid import uuid4

from py4j.protocol import Py4JJavaError
from pyspark import inheritable_thread_target
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from samewise.core.errors import SamewiseError

T = TypeVar("T")

# What Spark's report of a failure contains, and what to say instead.
_CAUSES = {
    r"(?m)^samewise\.core\.errors\.SamewiseError: (.*)": r"\1",
    r"ModuleNotFoundError: No module named '(\w+)": (
        r"Spark's workers cannot import \1. Install it there, or ship the environment with "
        "--archives: see docs/spark.md."
    ),
    r"(No space left on device|Disk quota exceeded|File too large)": (
        r"Spark cannot write its temporary files: \1. Set TMPDIR to a larger disk, or on a "
        "cluster, spark.local.dir."
    ),
    r"OutOfMemoryError|\bMemoryError|Python worker exited unexpectedly": (
        "A Spark worker ran out of memory, or was killed. Give each core more memory, or use "
        "fewer cores: see docs/spark.md."
    ),
}


def _explained(work: Callable[[], T]) -> T:
    try:
        return work()
    except (PySparkException, Py4JJavaError) as error:
        report = str(error)
        for pattern, message in _CAUSES.items():
            # Of chained errors, the last says the most.
            if found := list(re.finditer(pattern, report)):
                raise SamewiseError(found[-1].expand(message)) from error
        raise


def supervised(session: SparkSession, work: Callable[[], T]) -> T:
    """Do `work`. A failure that the user can cure is a plain error, and Ctrl-C cancels the jobs.

    It has a thread of its own, because a signal breaks the call to Java that it interrupts.
    """
    context, tag = session.sparkContext, f"samewise-{uuid4().hex}"

    @inheritable_thread_target(session)
    def tagged() -> T:
        context.addJobTag(tag)
        return _explained(work)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(tagged)
        try:
            result: T = future.result()
            return result
        finally:
            # The thread may be between two jobs, and start the next.
            while not future.done():
                context.cancelJobsWithTag(tag)
                wait([future], timeout=0.2)
