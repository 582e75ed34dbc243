"""The command and the code are taken from the page, and run."""

import base64
import hashlib
import html
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import dprime as dp


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(page):
    return [
        html.unescape(text) for text in re.findall(r"<pre><code>(.*?)</code></pre>", page, re.DOTALL)[-2:]
    ]


def again(cli, report):
    """The results of the command and of the code, without the cost of their pages."""
    words = shlex.split(report.command)
    assert (words[0], words[-2:]) == ("dprime", ["-o", "report.html"])
    outcome = cli(*words[1:-1], "again.dprime")
    assert outcome.status == 0, outcome.err
    names = {}
    exec(report.code.removesuffix('report.save("report.html")'), names)
    return dp.load("again.dprime"), names["report"]


def assert_same_numbers(first, second):
    assert first.text == second.text
    for name in first.tables.keys() - {"inputs"}:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], obj=name)


def test_the_command_writes_the_same_page(cli, awkward):
    outcome = cli(*shlex.split(printed(awkward.html)[0])[1:])
    assert outcome.status == 0, outcome.err
    assert Path("report.html").read_bytes() == awkward.html.encode()


def test_the_code_writes_the_same_page(awkward):
    exec(printed(awkward.html)[1], {})
    assert Path("report.html").read_bytes() == awkward.html.encode()


def test_every_input_has_its_hash(awkward, raw_folder):
    hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in raw_folder.iterdir()}
    assert awkward.tables["inputs"].set_index("file")["SHA-256"].to_dict() == hashes
    assert all(value in awkward.html for value in hashes.values())


@pytest.mark.parametrize(
    "data", [[75, 25, 30, 20], dp.from_counts(noise=[25, 15, 7, 3], signal=[5, 10, 15, 20])]
)
def test_typed_counts(cli, data):
    report = dp.report(data, correction="loglinear", title='-"It\'s" \\ mine')
    for other in again(cli, report):
        assert_same_numbers(report, other)
        assert other.settings == report.settings


def test_a_frame_and_model_objects_travel_with_the_page(cli, trials):
    frame = trials.rename(columns={"participant": "who"})
    data = dp.read(frame.assign(rating=frame["rating"] > 3), participant="who")
    Path("mine.eqn").write_text("s hit d\ns hit (1-d)*g\ns miss (1-d)*(1-g)\nn fa g\nn cr (1-g)\n")
    models = {"wide": dp.Rival(dp.evsd(dist="logistic"), restrict="d > 0"), "own": dp.get_model("mine.eqn")}
    report = dp.report(data, by="condition", models=models, priors="d ~ normal(1, 2)", draws=30, seed=3)
    Path("mine.eqn").unlink()
    links = re.findall(r'download="([^"]+)" href="data:application/octet-stream;base64,([^"]+)"', report.html)
    assert (
        [name for name, _ in links]
        == list(report.tables["inputs"]["file"])
        == ["model-2.json", "report-data.csv"]
    )
    for name, content in links:
        Path(name).write_bytes(base64.b64decode(content))
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() in report.html
    for other in again(cli, report):
        assert_same_numbers(report, other)


def test_confidence_from_a_frame_stays_confidence(cli, trials):
    own = trials[trials["participant"] == "p01"]
    frame = own.assign(response=own["rating"] > 3, confidence=(own["rating"] - 3.5).abs() + 0.5)
    report = dp.report(frame.drop(columns="rating"))
    report.export(".", "csv")
    assert "metad" in report.comparison.names
    for other in again(cli, report):
        assert_same_numbers(report, other)


@pytest.mark.parametrize(
    ("name", "options", "by"),
    [
        ("shared_lures", {}, "study"),
        ("three_classes", {"signal": "target", "noise": ["lure", "foil"]}, "stimulus"),
    ],
)
def test_a_frame_with_a_shared_class_travels_with_the_page(cli, cases, name, options, by):
    report = dp.report(dp.read(pd.read_csv(cases / f"{name}.csv"), **options), by=by)
    written = report.export(".", "csv")
    assert len({path.name for path in written}) == len(written)
    for other in again(cli, report):
        assert_same_numbers(report, other)


def test_the_seed_matters_and_is_fixed_by_default(trials):
    first, second, third = (dp.report(trials, models="evsd", draws=20, seed=seed) for seed in (None, 1, 2))
    assert (first.posterior.draws == second.posterior.draws).all()
    assert (first.posterior.draws != third.posterior.draws).any()


def test_a_saved_report_keeps_its_hashes_after_the_data_are_gone(trials):
    trials.to_csv("trials.csv", index=False)
    report = dp.report("trials.csv", "saved.dprime", models="evsd", draws=20)
    inputs = report.tables["inputs"]
    Path("trials.csv").unlink()
    loaded = dp.load("saved.dprime")
    assert_same_numbers(report, loaded)
    pd.testing.assert_frame_equal(loaded.tables["inputs"], inputs)


def test_the_page_has_a_command_for_each_shell_only_where_they_differ():
    usual, special = (
        dp.report([75, 25, 30, 20], models="evsd", title=title) for title in ("5 & 10", "$5 & 10")
    )
    assert '--title "5 & 10"' in printed(usual.html)[0] and "cmd.exe" not in usual.html
    commands = dict(
        re.findall(r"(?s)<p>In ([^<]*):</p>\s*<pre><code>.*?--title (.*?) -", html.unescape(special.html))
    )
    assert commands == {
        "a Unix shell, PowerShell 7 and Windows PowerShell": "'$5 & 10'",
        "cmd.exe": '"$5 & 10"',
    }
