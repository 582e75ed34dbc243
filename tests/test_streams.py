"""The command line as a process of its own, whose output goes to a pipe or a file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import dprime as dp

COUNTS = ["--counts", "18", "2", "3", "17"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, **streams):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}  # which a pipe has on Windows
    return subprocess.run([sys.executable, "-m", "dprime", *words], env=environment, **streams)


@pytest.mark.parametrize(
    ("words", "stream", "text"),
    [
        (["measures", *COUNTS], "stdout", "d′"),
        (["report", "--help"], "stdout", "meta-d′"),
        (["check", "数据.csv"], "stderr", '"数据.csv"'),
    ],
)
def test_redirected_output_is_utf8_whatever_the_locale(words, stream, text):
    assert text in getattr(run(*words, capture_output=True), stream).decode("utf-8")


def test_a_star_is_not_taken_for_the_folders_files():
    Path("trials.csv").write_text("stimulus,response\nold,old\nold,new\nnew,new\nnew,old\nnew,*\n")
    done = run("check", "t*.csv", "--missing", "*", "--json", capture_output=True)
    assert b'"rows_used": 4' in done.stdout, done.stderr


def test_files_are_written_after_the_reader_has_gone():
    reader, writer = os.pipe()
    os.close(reader)
    outputs = ["-o", "report.dprime", "--export", "all", "--format", "csv"]
    done = run("report", *COUNTS, "-m", "evsd", "--no-hierarchical", *outputs, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0
    assert dp.load("report.dprime").text and any(Path("all").rglob("*.csv"))


def test_output_that_cannot_be_written_is_an_error_after_the_files_are_saved():
    Path("closed.txt").touch()
    with Path("closed.txt").open() as for_reading:
        words = ["simulate", "-m", "1ht", "--trials", "9", "--json", "-o", "trials.csv"]
        done = run(*words, stdout=for_reading, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and Path("trials.csv").stat().st_size
    assert done.stderr.splitlines()[-1].startswith("Error: The output could not be printed")
