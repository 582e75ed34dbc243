import json
import os
import subprocess
import sys
import time
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import suppress
from multiprocessing import get_context

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dprime as dp
from dprime.engine.threads import run_all, stop_flag
from dprime.output.strict_json import dumps
from dprime.planning.execution import jobs, workers
from dprime.planning.execution.seeds import Purpose, Replicates


def recovered(**running):
    return dumps(
        dp.recover("1ht", trials=60, sd={"d": 0.3}, participants=4, **{"replicates": 400} | running).to_dict()
    )


class Counting(Executor):
    """Computes here, and is interrupted or breaks after some batches."""

    def __init__(self, lasts=10**6, error=KeyboardInterrupt):
        self.lasts, self.error, self.batches = lasts, error, 0

    def submit(self, function, *arguments):
        if self.batches == self.lasts:
            raise self.error
        self.batches += 1
        done = Future()
        done.set_result(function(*arguments))
        return done


def test_one_job_and_two_print_the_same(cli, recovery_words, recovery_output):
    assert cli(*recovery_words, "--jobs", 2).out == recovery_output
    assert cli(*recovery_words, "--seed", 2).out != recovery_output


def test_worker_processes_print_the_same_and_a_dead_one_is_replaced(
    cli, recovery_words, recovery_output, monkeypatch
):
    submit, killed = workers.LocalWorkers.submit, []

    def submit_and_kill(self, *arguments):
        future = submit(self, *arguments)
        if self.pool._processes and not killed:
            killed.append(next(iter(self.pool._processes.values())))
            killed[0].terminate()
        return future

    monkeypatch.setattr(workers, "_CELLS_FOR_PROCESSES", 0)
    monkeypatch.setattr(workers.LocalWorkers, "submit", submit_and_kill)
    assert cli(*recovery_words, "--jobs", 2).out == recovery_output
    assert not killed[0].is_alive()


@pytest.mark.parametrize(("cells", "in_this_process"), [(800_000, True), (800_001, False)])
def test_a_small_run_gets_threads_and_a_large_one_processes_of_one_thread(cells, in_this_process):
    with workers.LocalWorkers(2, cells) as local:
        first, second = (local.submit(os.getpid).result() for _ in range(2))
        assert (first, second == first) == (os.getpid(), in_this_process)
        for name in () if in_this_process else ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
            assert local.submit(os.getenv, name).result() == "1"


def test_leaving_a_run_stops_the_loops_on_its_threads():
    stop, deadline = stop_flag(), time.monotonic() + 60

    def loop():
        while not stop[0] and time.monotonic() < deadline:
            time.sleep(0.01)

    with workers.LocalWorkers(2, 0) as local:
        local.submit(int)
        batch = local.submit(run_all, [loop], stop)
        while not batch.running():
            time.sleep(0.01)
    assert isinstance(batch.exception(), CancelledError)


WITH_BUSY_AND_IDLE_WORKERS = """
import os, time
from dprime.planning.execution.workers import LocalWorkers
with LocalWorkers(2, 10**9) as local:
    local.submit(int)
    busy = local.submit(time.sleep, 300)
    print(local.submit(os.getpid).result(), flush=True)
    busy.result()
"""


def test_workers_end_with_a_parent_that_is_terminated():
    command = [sys.executable, "-c", WITH_BUSY_AND_IDLE_WORKERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        worker = int(parent.stdout.readline())
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.terminate()

    def is_alive(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() != psutil.STATUS_ZOMBIE

    assert worker in [child.pid for child in children]
    deadline = time.monotonic() + 30
    while (left := list(filter(is_alive, children))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in left:
        child.kill()
    assert not left


def test_every_kind_of_study_runs_on_a_users_executor(tree_file):
    small = {"replicates": 20, "seed": 1}
    frame = dp.simulate("1ht", trials=100, participants=3, seed=1)
    studies = [
        lambda **where: dp.recover(tree_file, trials=100, **small, **where),
        lambda **where: dp.bootstrap("1ht", frame, kind="participants", test="d = 0", **small, **where),
        lambda **where: dp.mimicry(["1ht", "evsd"], frame, "participant", resample=True, **small, **where),
        lambda **where: dp.power(
            "1ht", test="g = 0.4", sd={"g": 1}, participants=5, trials=50, **small, **where
        ),
    ]
    with ProcessPoolExecutor(1, get_context("spawn")) as processes, ThreadPoolExecutor(3) as threads:
        for study in studies:
            places = ({"jobs": 1}, {"executor": processes}, {"executor": threads})
            assert len({dumps(study(**where).to_dict()) for where in places}) == 1


def test_posteriors_do_not_depend_on_the_workers():
    settings = {"trials": 40, "estimator": "sample", "draws": 50, "replicates": 3, "seed": 1}
    with ThreadPoolExecutor(2) as threads:
        both = [
            dp.recover("binomial", **settings, **where).estimates
            for where in ({"jobs": 1}, {"executor": threads})
        ]
    assert np.array_equal(*both)
    assert len(np.unique(both[0])) == 6


def test_a_replicate_does_not_depend_on_its_batch_or_on_how_many_follow():
    few, many = (dp.recover("evsd", ratings=3, trials=80, replicates=n, seed=1).estimates for n in (30, 700))
    assert np.array_equal(few, many[:30], equal_nan=True)


@given(
    st.integers(0, 2**70),
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=2, unique=True),
)
def test_each_replicate_and_purpose_has_numbers_of_its_own(seed, places):
    def numbers(some, purpose=Purpose.RESPONSES):
        return [
            generator.integers(2**31, size=3).tobytes()
            for generator in Replicates(seed, *np.array(some).T).generators(purpose)
        ]

    assert numbers(places) == numbers(places[::-1])[::-1]
    assert len({*numbers(places), *numbers(places, Purpose.EFFECTS)}) == 2 * len(places)


def test_an_interrupted_command_is_resumed(cli, recovery_words, recovery_output, tmp_path, monkeypatch):
    words, computed = [*recovery_words, "--jobs", 1, "--resume", tmp_path / "run"], []

    def compute(batch):
        computed.append(batch.start)
        if len(computed) == 4:
            raise KeyboardInterrupt
        return jobs.compute(batch)

    monkeypatch.setattr("dprime.planning.execution.running.compute", compute)
    stopped = cli(*words)
    assert (stopped.status != 0, stopped.out) == (True, "")
    assert cli(*words).out == recovery_output
    assert computed == [0, 250, 500, 750, 750, 1000, 1250, 1500, 1750]


def test_a_killed_command_is_resumed(cli, recovery_words, recovery_output, tmp_path):
    words = [*recovery_words, "--resume", str(tmp_path)]
    with subprocess.Popen(
        [sys.executable, "-m", "dprime", *words, "--jobs", "1"], stdout=subprocess.DEVNULL
    ) as run:
        while run.poll() is None and not any(tmp_path.glob("batch-*")):
            time.sleep(0.002)
        run.kill()
    assert any(tmp_path.glob("batch-*"))
    assert cli(*words, "--jobs", 2).out == recovery_output


def test_damaged_batches_are_computed_again_and_the_seed_is_remembered(tmp_path):
    first = recovered(resume=tmp_path)
    kept = sorted(tmp_path.glob("batch-*"))
    kept[0].write_bytes(kept[0].read_bytes()[:-40])
    kept[1].write_bytes(b"")
    kept[2].unlink()
    again = Counting()
    assert recovered(resume=tmp_path, executor=again) == first == recovered(seed=json.loads(first)["seed"])
    assert again.batches == 3


def test_a_folder_of_another_run_is_left_alone(tmp_path):
    dp.recover("1ht", {"d": 0.5}, trials=60, replicates=9, seed=1, resume=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    changes = [
        ({"values": {"d": 0.51}}, "model, design"),
        ({"seed": 2}, "seed"),
        ({"replicates": 8}, "replicates"),
    ]
    for change, message in changes:
        with pytest.raises(dp.InputError, match=message):
            dp.recover("1ht", **{"trials": 60, "replicates": 9, "seed": 1, "resume": tmp_path} | change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    (tmp_path / "settings.json").unlink()
    with pytest.raises(dp.InputError, match="holds other files"):
        recovered(resume=tmp_path)


def test_a_broken_executor_keeps_what_it_finished(tmp_path):
    with pytest.raises(dp.InputError, match="Run it again"):
        recovered(seed=1, resume=tmp_path, executor=Counting(3, BrokenExecutor))
    rest = Counting()
    assert recovered(resume=tmp_path, executor=rest) == recovered(seed=1)
    assert rest.batches == 5


def test_a_terminal_shows_progress_beside_clean_json(cli, recovery_words, recovery_output, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    outcome = cli(*recovery_words)
    assert outcome.out == recovery_output
    assert "Recovering" in outcome.err


def test_the_place_to_run_is_given_once():
    with pytest.raises(dp.InputError, match="only one of"):
        recovered(jobs=2, executor=Counting())
    with pytest.raises(dp.InputError, match="Executor"):
        recovered(executor=4)
