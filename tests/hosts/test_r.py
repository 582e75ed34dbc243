"""dprime from R, by reticulate. DPRIME_RSCRIPT names an Rscript, and then nothing here may skip."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dprime as dp

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
PACKAGES = ("reticulate", "posterior", "tibble", "nanoparquet")


@pytest.fixture(scope="module")
def rscript():
    if named := os.environ.get("DPRIME_RSCRIPT"):
        return named
    found, check = shutil.which("Rscript"), ";".join(f"library({name})" for name in PACKAGES)
    if not found or subprocess.run([found, "-e", check], capture_output=True).returncode:
        pytest.skip(f"R is not installed with the packages {', '.join(PACKAGES)}")
    return found


@pytest.fixture
def run_r(rscript, tmp_path, monkeypatch):
    """Runs code in an empty folder, and gives what it printed. Any warning of R's is an error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETICULATE_PYTHON", sys.executable)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")

    def run(*code):
        Path("script.R").write_text("\n".join(["options(warn = 2)", *code]), "utf-8")
        done = subprocess.run([rscript, "script.R"], capture_output=True, encoding="utf-8", timeout=500)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout

    return run


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"))


def test_the_manuals_page(run_r, cli):
    (command,) = blocks("from-r.md", "bash")
    assert cli(*shlex.split(command)[1:]).status == 0
    printed = run_r(*blocks("from-r.md", "r"), (HERE / "after_manual.R").read_text("utf-8"))
    assert "d[condition=deep] - d[condition=shallow]" in printed
    assert "<html" in Path("report.html").read_text("utf-8")

    trials = pd.read_csv(dp.example())
    trials["condition"] = pd.Categorical(trials.condition, ["shallow", "deep"])
    in_python = dp.fit("uvsd", trials, by=["participant", "condition"]).to_frame()
    in_r = pd.read_csv("estimates.csv")
    assert in_r.condition.tolist() == in_python.condition.tolist()
    assert in_r.d.tolist() == pytest.approx(in_python.d.tolist())


def test_what_r_users_write(run_r):
    assert run_r((HERE / "conversions.R").read_text("utf-8")).endswith("done\n")


def test_the_tutorials_steps_in_r(run_r, shared_data):
    """The packages' tables are rebuilt from the public data, with the columns that their manuals list."""
    pratte, arnold = "pratte2010_rating_trials.csv", "arnold2013_source_monitoring.csv"
    run_r(
        f'public <- read.csv("{(shared_data / pratte).as_posix()}")',
        """prm09 <- with(public, data.frame(cond = as.numeric(stimulus == "old"), sub = participant - 1,
                                            item = item - 1, lag = lag_centered, resp = rating - 1))""",
        "data <- function(...) invisible()",
        *blocks("tutorials/recognition.md", "r"),
        f'public <- read.csv("{(shared_data / arnold).as_posix()}", stringsAsFactors = TRUE)',
        "arnold2013 <- data.frame(subject = public$participant, age = 21:68, public[-1])",
        'save(arnold2013, file = "arnold2013.RData")',
    )
    pd.testing.assert_frame_equal(pd.read_csv(Path("data", pratte)), pd.read_csv(shared_data / pratte))
    model, restrict = shared_data / "models" / "2htsm.eqn", "D1 = D2 = D3; d1 = d2; a = g"
    from_r, from_text = (
        dp.sample(model, data, "* ~ group + (1 | p | participant)", restrict, draws=20, seed=1).draws
        for data in ("arnold2013.RData", shared_data / arnold)
    )
    assert (from_r == from_text).all()
