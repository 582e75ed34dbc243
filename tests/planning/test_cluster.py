"""A real Dask scheduler and two workers, which these tests start and stop on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# While the file "stall" exists, a worker that loads this stops in the batch that it begins, and says so.
STALLING = """
import time
from pathlib import Path
from distributed import WorkerPlugin

class Stall(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing" and Path("stall").exists():
            Path("stalled").touch()
            time.sleep(600)

async def dask_setup(worker):
    await worker.plugin_add(Stall(), name="stall")
"""


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not get there"
        time.sleep(0.02)


def start(stack, folder, *words):
    process = stack.enter_context(
        subprocess.Popen([sys.executable, "-m", "dask", *words, *LOOPBACK], cwd=folder)
    )
    stack.callback(process.kill)
    return process


def start_scheduler(stack, folder):
    card = folder / "scheduler.json"
    process = start(stack, folder, "scheduler", "--port", "0", "--scheduler-file", card.name)
    until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
    return process, json.loads(card.read_text())["address"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "stalling.py").write_text(STALLING)
    with ExitStack() as stack:
        _, address = start_scheduler(stack, folder)
        worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        start(stack, folder, *worker)
        victim = start(stack, folder, *worker, "--preload", "stalling.py")
        client = stack.enter_context(distributed.Client(address, timeout=300, set_as_default=False))
        client.wait_for_workers(2, timeout=300)
        yield SimpleNamespace(address=address, folder=folder, client=client, victim=victim)


def test_two_workers_print_the_same_and_each_compiles_once(cluster, cli, recovery_words, recovery_output):
    assert cli(*recovery_words, "--scheduler", cluster.address).out == recovery_output

    def preparations():
        from dprime.planning.refitting import _prepared

        return _prepared.cache_info().misses

    assert list(cluster.client.run(preparations).values()) == [1, 1]


def test_a_worker_killed_in_mid_run_changes_nothing(cluster, cli, recovery_words, recovery_output):
    (cluster.folder / "stall").touch()
    with ThreadPoolExecutor(1) as background:
        run = background.submit(cli, *recovery_words, "--scheduler", cluster.address)
        try:
            until(lambda: (cluster.folder / "stalled").exists() or run.done())
            assert not run.done()
        finally:
            cluster.victim.kill()
    assert run.result().out == recovery_output
    assert len(cluster.client.nthreads()) == 1


def test_a_run_begun_here_is_resumed_on_the_cluster(cluster, cli, recovery_words, recovery_output, tmp_path):
    cli(*recovery_words, "--resume", tmp_path)
    for path in sorted(tmp_path.glob("batch-*"))[3:]:
        path.unlink()
    assert cli(*recovery_words, "--resume", tmp_path, "--scheduler", cluster.address).out == recovery_output


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_lost_scheduler_gives_one_line(recovery_words, tmp_path, ending):
    impatient = "from dprime.planning.execution import cluster; cluster._CONNECT_SECONDS = 3"
    command = [sys.executable, "-c", f"{impatient}; from dprime.cli.app import run; run()", *recovery_words]
    with ExitStack() as stack:
        scheduler, address = start_scheduler(stack, tmp_path)
        run = stack.enter_context(
            subprocess.Popen([*command, "--scheduler", address], stderr=subprocess.PIPE, text=True)
        )
        stack.callback(run.kill)
        with distributed.Client(address, timeout=300, set_as_default=False) as client:
            until(
                lambda: (
                    client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) or run.poll()
                )
            )
        getattr(scheduler, ending)()
        *before, last = run.communicate(timeout=120)[1].splitlines()
    assert (run.returncode, before) == (
        2,
        [f"The scheduler at {address} has no workers yet. Waiting for some."],
    )
    assert last.startswith("Error: The workers stopped") and "--resume FOLDER" in last


def test_an_address_without_a_scheduler_gets_a_message(cli, recovery_words, monkeypatch):
    monkeypatch.setattr("dprime.planning.execution.cluster._CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        outcome = cli(*recovery_words, "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert outcome.status == 2
    assert "No Dask scheduler answers" in outcome.err


def test_without_dask_the_message_names_the_extra(cli, recovery_words, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert (
            "dask[distributed]"
            in cli(*recovery_words, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}").err
        )
