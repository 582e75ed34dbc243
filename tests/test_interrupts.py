"""Ctrl-C on the command line."""

import time
from dataclasses import replace
from importlib import import_module

import pytest

import dprime as dp
from tests.console import interruptible, press_ctrl_c

TABLE = ("--counts", "75,25,30,20", "--model", "1ht")
ENDLESS_COMPILING = """
import threading
from dprime.cli.app import run
from dprime.engine import machine
machine._target_machine = lambda _: print("compiling", flush=True) or threading.Event().wait()
run()
"""


def test_it_does_not_wait_for_the_compiler(tmp_path):
    with interruptible("-c", ENDLESS_COMPILING, "fit", *TABLE, DPRIME_CACHE=str(tmp_path)) as process:
        assert process.stdout.readline() == "compiling\n"
        press_ctrl_c(process)
        assert (process.communicate(timeout=60)[0], process.returncode) == ("", 130)


def test_it_ends_worker_processes_quietly(tmp_path):
    words = ["recover", "-m", "1ht", "--trials", "50", "--replicates", "900000", "--jobs", "2"]
    with interruptible("-m", "dprime", *words, "--resume", tmp_path) as process:
        while process.poll() is None and len(list(tmp_path.glob("batch-*"))) < 3:
            time.sleep(0.005)
        press_ctrl_c(process)
        said = [line for line in process.communicate(timeout=60)[0].splitlines() if "Compiling" not in line]
        assert (said, process.returncode) == ([], 130)


@pytest.mark.parametrize("question", ["--marginal-likelihood", "--cross-validate"])
def test_it_keeps_the_draws_and_samples_no_more(question, cli, tmp_path, monkeypatch):
    cut_short = replace(dp.sample("1ht", [75, 25, 30, 20], draws=50, seed=1), interrupted=True)
    monkeypatch.setattr(import_module("dprime.inference.sample"), "sample", lambda *_, **__: cut_short)
    outcome = cli("sample", *TABLE, question, "-o", tmp_path / "kept.dprime")
    assert outcome.status == 130
    assert (dp.load(tmp_path / "kept.dprime").draws == cut_short.draws).all()
