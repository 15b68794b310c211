import subprocess
import time
from dataclasses import replace

import pytest
from distributed import Client

from dask_cluster import cluster
from mcrl_grader.classroom import grade_class
from mcrl_grader.engine.cluster import client, worker
from mcrl_grader.engine.job import Job, suite_version
from mcrl_grader.errors import UserError
from mcrl_grader.records import read_records
from mcrl_grader.sandbox.launcher import Spawner
from toy import COURSE, SOLUTION, grade_command, write_class

JOB = Job(COURSE, "toy", seed=1)
VERSION = suite_version(COURSE.assignment("toy"))


def test_killing_a_worker_changes_no_record(tmp_path, monkeypatch):
    texts = [SOLUTION, SOLUTION.replace("(1, 7)", "(1, 6)"), SOLUTION.replace("+=", "-="), ""]
    submissions = write_class(tmp_path / "in", {f"s{n:03}": texts[n % 4] for n in range(60)})
    out = tmp_path / "remote"
    with cluster(tmp_path) as dask:
        doomed, _ = dask.add_worker(), dask.add_worker(threads=2)
        with Client(dask.address) as observer:
            observer.wait_for_workers(2, timeout=60)

        with monkeypatch.context() as patch:
            patch.setattr(client, "suite_version", lambda _: "another version")
            with pytest.raises(UserError, match="no worker that accepts"):
                grade_class(COURSE, "toy", submissions, out, scheduler=dask.address)
        assert not list(read_records(out))

        command = grade_command(submissions, out, "--seed", 1, "--scheduler", dask.address)
        with subprocess.Popen(command) as run:
            while run.poll() is None and len(list(out.glob("*/*.json"))) < 5:
                time.sleep(0.01)
            doomed.kill()
            assert len(list(out.glob("*/*.json"))) < 60
    assert run.returncode == 0
    grade_class(COURSE, "toy", submissions, tmp_path / "local", seed=1)
    assert list(read_records(out)) == list(read_records(tmp_path / "local"))


def test_a_worker_needs_none_of_the_instructors_folders(tmp_path):
    elsewhere = replace(JOB, course=replace(COURSE, folder=tmp_path / "absent"))
    worker.accept("run", elsewhere, VERSION, COURSE.authored_files())
    assert worker.grade("run", ("s001", "toy.py", SOLUTION.encode())).score == 10
    worker.forget("run")


def test_a_worker_that_cannot_confine_refuses(monkeypatch):
    monkeypatch.setattr("mcrl_grader.engine.grader.launcher_for", lambda *_: Spawner())
    with pytest.raises(UserError, match="cannot be confined"):
        worker.accept("run", JOB, VERSION, COURSE.authored_files())
    with pytest.raises(worker.NotAccepted):
        worker.grade("run", ("s001", "toy.py", SOLUTION.encode()))


def test_the_seed_never_leaves_this_machine_unencrypted(monkeypatch):
    # Loopback stands in for another machine, and nothing is connected to.
    monkeypatch.setattr(client.psutil, "net_if_addrs", dict)
    monkeypatch.setattr(client, "Client", None)
    with pytest.raises(UserError, match="TLS"):
        list(client.grade_on_cluster("tcp://127.0.0.1:1", JOB, [("s001", "toy.py", b"")]))
