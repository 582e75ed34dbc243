import errno
import os
import shutil
import stat
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import dprime as dp
from dprime.output.formats import EXTENSIONS

COUNTS = ("--counts", 75, 25, 30, 20, "--model", "1ht")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes or limits")


@pytest.fixture
def folder(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    examples.simulated_counts().to_csv("counts.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("name", ["a.dprime", "a.xlsx"])
def test_a_failed_write_leaves_the_earlier_file_whole(examples, tmp_path, monkeypatch, name, failure):
    def fail(_):
        raise failure

    (path := tmp_path / name).write_text("earlier")
    fits = examples.fresh("fits")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure), match=name if isinstance(failure, OSError) else None):
        fits.save(path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


@posix
def test_a_write_that_runs_out_of_room_midway(examples, tmp_path):
    examples.fresh("fits").save(tmp_path / "fits.dprime")
    (tmp_path / "copy.dprime").write_text("earlier")
    script = (
        "import resource, dprime.cli.app as app; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000));"
        "app.main(['show', 'fits.dprime', '-o', 'copy.dprime', '-o', 'small.md'])"
    )
    run = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 2 and "copy.dprime" in run.stderr and "Traceback" not in run.stderr
    assert (tmp_path / "copy.dprime").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"fits.dprime", "copy.dprime", "small.md"}


@posix
def test_links_and_permissions_are_kept(examples, folder):
    (folder / "private.csv").touch(0o600)
    (folder / "link.csv").symlink_to("private.csv")
    examples.fresh("fits").save("link.csv")
    assert (folder / "link.csv").is_symlink() and "status" in (folder / "private.csv").read_text()
    assert stat.S_IMODE((folder / "private.csv").stat().st_mode) == 0o600


@posix
def test_an_input_file_is_never_replaced(folder):
    before = (folder / "counts.csv").read_bytes()
    (folder / "link.csv").symlink_to("counts.csv")
    comparison = dp.compare(["evsd", "uvsd"], "counts.csv")
    comparison.save("comparison.dprime")
    for result in (comparison, comparison["evsd"].data, dp.load("comparison.dprime")):
        for path in ("counts.csv", f"../{folder.name}/counts.csv", "link.csv"):
            with pytest.raises(dp.InputError, match="is an input of this result"):
                result.save(path)
    assert (folder / "counts.csv").read_bytes() == before


def test_a_model_file_is_never_replaced(examples, folder):
    examples.even_steps.save("model.json")
    fits = dp.fit("model.json", "counts.csv")
    with pytest.raises(dp.InputError, match="is an input"):
        fits.save("model.json")
    fits.save("fits.json")
    fits.save("fits.json")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fits.docx", '".docx" is not a format'),
        ("fits", "no extension"),
        ("absent/fits.csv", 'no folder "absent"'),
        ("taken.csv", "is a folder"),
        ("counts.csv", "would replace an input"),
    ],
)
def test_a_bad_destination_is_refused_before_the_work(cli, folder, name, message):
    (folder / "taken.csv").mkdir()
    outcome = cli("fit", "counts.csv", "--model", "no such model", "-o", "fine.csv", "-o", name)
    assert outcome.status == 2 and message in outcome.err and not outcome.out


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks files and forbids such names")
def test_what_windows_would_not_write_is_refused_before_the_work(cli, folder):
    import _winapi

    (folder / "fits.csv").write_text("earlier")
    only_reading_is_shared = 1  # as Excel opens a file
    held = _winapi.CreateFile(
        "fits.csv", _winapi.GENERIC_READ, only_reading_is_shared, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    for name, message in (("fits.csv", "open in another program"), ("at 12:30.csv", "cannot hold :")):
        outcome = cli("fit", *COUNTS, "-o", name)
        assert outcome.status == 2 and message in outcome.err and not outcome.out
    _winapi.CloseHandle(held)
    assert cli("fit", *COUNTS, "-o", "fits.csv").status == 0


def test_one_command_writes_every_format(cli, folder):
    outcome = cli(
        "fit", *COUNTS, "--json", *(word for end in EXTENSIONS for word in ("-o", f"Fit{end.upper()}"))
    )
    assert outcome.json()["fits"][0]["estimates"]["d"]["value"] == pytest.approx(0.375)
    starts = {"DPRIME": b"PK", "XLSX": b"PK", "PDF": b"%PDF", "PNG": b"\x89PNG", "SVG": b"<?xml", "TEX": b"%"}
    assert all((folder / f"Fit.{end}").read_bytes().startswith(start) for end, start in starts.items())
    assert (folder / "Fit.JSON").read_text() == outcome.out == cli("show", "Fit.DPRIME", "--json").out


def test_show_prints_converts_and_draws(cli, examples, folder):
    (fits := examples.fresh("fits")).save("fits.dprime")
    options = ["--figure", "bars", "--where", "participant=p2", "-o", "bars.svg", "-o", "fits.csv"]
    outcome = cli("show", "fits.dprime", *options)
    assert outcome.status == 0 and outcome.out == f"{fits}\n" and (folder / "fits.csv").exists()
    texts = {node.text for node in ElementTree.parse("bars.svg").iterfind(".//{*}text")}
    assert texts >= {"uvsd · participant p2", "condition: deep", "Share of trials"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["counts.csv"], "not a saved result"),
        (["absent.dprime"], "There is no file"),
        (["fits.dprime", "--figure", "bars"], "Name its file"),
        (["fits.dprime", "--figure", "barz", "-o", "a.svg"], 'Did you mean "bars"'),
        (["fits.dprime", "--where", "p2", "-o", "a.svg"], "COL=VALUE"),
        (["fits.dprime", "-o", "fits.dprime"], "would replace an input"),
    ],
)
def test_mistakes_with_show(cli, examples, folder, arguments, message):
    shutil.copy(examples.FOLDER / "fits.dprime", folder)
    outcome = cli("show", *arguments)
    assert outcome.status == 2 and message in outcome.err
