"""A real Dask scheduler with two workers, on loopback."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import excerpt, table

from adept_core.analysis.batch import analyze_all
from adept_core.analysis.request import Request


@pytest.fixture
def cluster(tmp_path):
    def start(*arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        extra = ["--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command + extra, cwd=tmp_path, stderr=subprocess.DEVNULL)

    file = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0") for _ in range(2)]
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_worker_leaves_the_table_complete_and_the_same(cluster, control_clip, tmp_path):
    (address, workers), first = cluster, excerpt(control_clip, 20, 60, tmp_path / "0.mp4")
    clips = [first] + [Path(shutil.copy(first, tmp_path / f"{k}.mp4")) for k in range(1, 8)]
    analyze_all(clips[:1], Request(Path()), tmp_path / "here", 1, False)
    analyze_all(
        clips, Request(Path()), tmp_path / "there", address, False, lambda done, _: done == 2 and workers[0].kill()
    )
    rows = table(tmp_path / "there/summary.csv")
    assert [(row["frames"], row["error"]) for row in rows] == [("40", "")] * 8
    assert all(table(tmp_path / f"there/{k}/trace.csv") == table(tmp_path / "here/0/trace.csv") for k in range(8))
    assert workers[0].poll() is not None
