"""`dedupe` on a standalone Spark cluster of this machine: a master, two workers, a 1 GB driver.

Prints the time, pairs and shuffled bytes, and checks the result against one machine's.
"""

import argparse
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import pyspark
from data import files, judge
from timing import measure

from samewise.tables import read_table

HOST = "127.0.0.1"
CORES = max((os.cpu_count() or 2) // 2, 1)
SPARK_CLASS = Path(pyspark.__file__).parent / "bin" / "spark-class"


@dataclass(frozen=True)
class Cluster:
    url: str
    workers: list[subprocess.Popen]
    folder: Path

    def events(self) -> list[dict]:
        """What the log of the latest job holds so far."""
        logs = sorted((self.folder / "events").glob("app-*"))
        lines = logs[-1].read_text().split("\n")[:-1] if logs else []
        return [json.loads(line) for line in lines]

    def count(self, event: str) -> int:
        return sum(one["Event"] == f"SparkListener{event}" for one in self.events())


def kill(process: subprocess.Popen) -> None:
    """A worker goes with its executor, as when their machine is lost."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def standalone(folder: Path) -> Iterator[Cluster]:
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    url, log = f"spark://{HOST}:{port}", folder / "cluster.log"
    (folder / "events").mkdir()
    (folder / "spark-defaults.conf").write_text(
        f"""
        spark.master {url}
        spark.master.rest.enabled false
        spark.driver.memory 1g
        spark.executor.memory 4g
        spark.ui.enabled false
        spark.eventLog.enabled true
        spark.eventLog.dir {folder / "events"}
        spark.eventLog.compress false
        spark.eventLog.rolling.enabled false
        """
    )
    os.environ.update(
        SPARK_HOME=str(SPARK_CLASS.parent.parent),
        SPARK_CONF_DIR=str(folder),
        SPARK_LOCAL_IP=HOST,
        SPARK_LOCAL_DIRS=str(folder),
    )
    with ExitStack() as stack:

        def start(role: str, *arguments: object) -> subprocess.Popen:
            name = f"org.apache.spark.deploy.{role.lower()}.{role}"
            command = [SPARK_CLASS, name, "--host", HOST, "--webui-port", 0, *arguments]
            with log.open("a") as file:
                process = subprocess.Popen(
                    list(map(str, command)), stdout=file, stderr=file, start_new_session=True
                )
            stack.callback(kill, process)
            return process

        def wait_for(line: str, times: int) -> None:
            deadline = perf_counter() + 300
            while log.read_text().count(line) < times:
                if perf_counter() > deadline:
                    raise SystemExit(f"The cluster did not start:\n{log.read_text()}")
                sleep(0.5)

        start("Master", "--port", port)
        wait_for("elected leader", 1)
        options = ("--cores", CORES, "--memory", "4g", "--work-dir")
        workers = [start("Worker", *options, folder / f"worker{n}", url) for n in (1, 2)]
        wait_for("Successfully registered", 2)
        yield Cluster(url, workers, folder)


def dedupe(data: Path, output: Path, *options: object) -> list[str]:
    arguments = ["dedupe", *files(data), "--id", "id", "-q", "-o", output, *options]
    return [sys.executable, "-m", "samewise", *map(str, arguments)]


def report(tool: str, cluster: Cluster, data: Path, output: Path, seconds: float) -> None:
    tasks = [one["Task Metrics"] for one in cluster.events() if "Task Metrics" in one]
    shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
    busy = sum(task["Executor Run Time"] for task in tasks) / 1000
    print(
        f"{tool}: F1 {judge(data, read_table(output)).f1:.4f}, {seconds:.1f} s, "
        f"{len(tasks):,} tasks of {busy:.0f} s in all, {shuffled / 1e6:,.0f} MB shuffled"
    )


def expect_same(what: str, one: Path, other: Path) -> None:
    if not read_table(one).equals(read_table(other)):
        raise SystemExit(f"{what}: the table differs")
    print(f"{what}: the same table")


def with_a_worker_killed(cluster: Cluster, command: list[str]) -> None:
    """Kill a worker when half as many stages are done as the job before had."""
    midway = cluster.count("StageCompleted") // 2
    for log in (cluster.folder / "events").iterdir():
        log.unlink()
    with subprocess.Popen(command) as job:
        while job.poll() is None and cluster.count("StageCompleted") < midway:
            sleep(0.5)
        kill(cluster.workers[0])
    if job.returncode or not cluster.count("ExecutorRemoved"):
        raise SystemExit("The job failed, or ended before it had lost a worker.")
    print(f"A worker was killed after {midway} of {cluster.count('StageCompleted')} stages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with `records` and `truth`")
    also = parser.add_mutually_exclusive_group()
    also.add_argument("--kill", action="store_true", help="run again, and kill a worker midway")
    also.add_argument(
        "--peer", help="a command, which is given the input, a Parquet folder and the master's URL"
    )
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with TemporaryDirectory() as scratch, standalone(Path(scratch)) as cluster:
        data, model, summary = arguments.data, Path(scratch, "m.json"), Path(scratch, "s.json")
        ours, other, peers = (Path(scratch, f"{name}.parquet") for name in ("a", "b", "c"))
        # This run also compiles the kernels, for the workers to find.
        subprocess.run(dedupe(data, other), check=True)
        print(f"One machine: F1 {judge(data, read_table(other)).f1:.4f}")

        kept = ("--save-model", model, "--summary", summary)
        seconds, memory = measure(dedupe(data, ours, "--master", cluster.url, *kept))
        report("samewise", cluster, data, ours, seconds)
        figures = json.loads(summary.read_text())
        print(f"{figures['records']:,} records, {figures['candidate_pairs']:,} pairs compared")
        print(f"{memory:.0f} MB in the driver's Python; seconds by stage: {figures['seconds']}")
        subprocess.run(dedupe(data, other, "--model", model), check=True)
        expect_same("One machine, with the cluster's model", ours, other)

        if arguments.peer:
            command = [*shlex.split(arguments.peer), *map(str, [*files(data), peers]), cluster.url]
            peer_seconds, _ = measure(command)
            report("peer", cluster, data, peers, peer_seconds)
            print(f"{peer_seconds / seconds:.2f} times as fast")
        if arguments.kill:
            with_a_worker_killed(cluster, dedupe(data, other, "--master", cluster.url))
            expect_same("With a worker killed", ours, other)


if __name__ == "__main__":
    main()
