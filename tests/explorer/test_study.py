"""From dropped files to the report. The page's numbers are checked against the library's own."""

import io
import shlex
import zipfile

import pandas as pd
import psutil
import pytest

import dprime as dp
from dprime.data.counting.options import Options
from dprime.explorer import background

from .driving import write_study


def download(explorer, label):
    with explorer.page.expect_download() as started:
        explorer.click(label)
    return started.value


def drag_in(explorer, path):
    session = explorer.page.context.new_cdp_session(explorer.page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 30, "data": dragged})
    explorer.until("state.view === 'study'")


def fit_all(explorer):
    explorer.click("Fit all")
    explorer.settle()
    assert explorer.texts("#comparison .flag") == []
    return explorer.rows("rivals"), explorer.rows("groups")


def add_rival(explorer, name):
    explorer.page.select_option("#add-rival", label=explorer.texts(f"#add-rival :text-matches('{name}')")[0])


def test_from_a_folder_to_the_report(explorer, tmp_path, monkeypatch):
    folder = write_study(tmp_path / "my study")
    (folder / "._ann.csv").write_bytes(b"\x00\x05")
    drag_in(explorer, folder)
    explorer.answer("Signal trials: 2")
    assert explorer.texts("#size") == ["4 participants."]
    explorer.pick("depth", "a condition")
    assert "within participants" in explorer.page.text_content("#design")
    for name in ("evsd", "uvsd"):
        add_rival(explorer, name)

    monkeypatch.chdir(tmp_path)
    expected = dp.compare(["evsd", "uvsd"], dp.read(folder, signal=2), by=["participant", "depth"])
    rivals, groups = fit_all(explorer)
    assert [[row[name] for name in ("Model", "df", "AIC", "BIC")] for row in rivals] == [
        [row.model, str(row.df), f"{row.aic:.1f}", f"{row.bic:.1f}"]
        for row in expected.to_frame().itertuples()
    ]
    assert [row["G²"] for row in groups] == [f"{g2:.2f}" for g2 in expected["evsd"].g2]
    explorer.click("Status")
    worst = explorer.rows("groups")[0]
    assert worst["Status"].startswith("⚠ No finite estimate") and "dee" in worst["Group"]
    explorer.click("d")
    explorer.click("d")
    values = [row["d"] for row in explorer.rows("groups")]
    assert values == [*sorted(values[:-1], key=float, reverse=True), "–"]

    explorer.page.select_option("#listed-rival", label="uvsd")
    chosen = explorer.rows("groups")[1]
    explorer.click(chosen["Group"])
    explorer.until("state.fit")
    assert (explorer.texts("#group :checked"), explorer.texts("#g2")) == ([chosen["Group"]], [chosen["G²"]])
    explorer.back()
    assert explorer.rows("groups")[1] == chosen

    explorer.pick("Model for the hierarchical fit", "evsd")
    explorer.click("Make the report")
    explorer.click("Ratings")  # it goes on while the page is used
    explorer.back()
    explorer.until("state.report.progress?.phase === 'Drawing the page' || !state.report.isPending")
    explorer.until("!state.report.isPending")
    assert explorer.texts("#report .flag") == []
    assert "my study" in explorer.page.frame_locator("iframe").locator("h1").text_content()
    assert explorer.violations() == []

    download(explorer, "All results (.dprime)").save_as("saved.dprime")
    saved, variables = dp.load("saved.dprime"), {}
    command, code = explorer.texts("#report code")
    exec(code.replace('report.save("report.html")', ""), variables)
    pd.testing.assert_frame_equal(saved.posterior.to_frame(), variables["report"].posterior.to_frame())
    assert command == variables["report"].command
    assert shlex.split(command)[:5] == ["dprime", "report", "my study", "--signal", "2"]
    page = download(explorer, "The page (.html)").path().read_text("utf-8")
    assert page.startswith("<!doctype html>") and "dprime-" not in page  # the temporary folder
    with zipfile.ZipFile(download(explorer, "Tables (.zip)").path()) as tables:
        for name, table in variables["report"].tables.items():
            assert len(pd.read_csv(io.BytesIO(tables.read(f"tables/{name}.csv")))) == len(table)

    explorer.pick("depth", "summed over")
    assert explorer.page.locator("#rivals, iframe").count() == 0
    explorer.back()
    assert explorer.page.locator("#rivals, iframe").count() == 2


@pytest.mark.parametrize("ending", ["stop", "other inputs"])
def test_a_report_stops_at_once_and_leaves_nothing(explorer, tmp_path, monkeypatch, ending):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    explorer.drop(dp.example())
    explorer.click("Make the report")
    explorer.until("state.report.progress")
    (process,) = [psutil.Process(one.pid) for one in background.running]
    assert explorer.page.is_visible("progress") and list(tmp_path.glob("*/example.csv"))
    if ending == "stop":
        explorer.click("Stop")
    else:
        explorer.pick("condition", "a condition")
    assert explorer.texts("#make-report") == ["Make the report"]
    for _ in range(200):
        if not (process.is_running() or list(tmp_path.iterdir())):
            break
        explorer.page.wait_for_timeout(25)
    assert (process.is_running(), list(tmp_path.iterdir())) == (False, [])


def test_fitting_all_can_be_stopped(explorer):
    explorer.drop(dp.example())
    explorer.click("Fit all")
    explorer.until("state.comparison.progress")
    (process,) = [psutil.Process(one.pid) for one in background.running]
    explorer.click("Stop")
    assert explorer.texts("#fit-all") == ["Fit all"]
    assert not psutil.wait_procs([process], timeout=5)[1]
    assert not explorer.page.is_visible("#rivals")


def test_conditions_that_share_a_class(explorer, shared_data):
    explorer.drop(shared_data.parent / "cases" / "shared_lures.csv")
    explorer.pick("study", "a condition")
    assert "share the noise trials" in explorer.page.text_content("#design")
    add_rival(explorer, "evsd")
    (row,) = fit_all(explorer)[1]
    assert (row["Status"], row["d[study=deep]"], row["d[study=shallow]"]) == ("✓ Converged", "1.88", "1.23")
    explorer.click(row["Group"])
    explorer.until("state.fit")
    assert explorer.texts("#group option") == ["All data, summed", "study deep", "study shallow"]
    explorer.page.select_option("#group", label="study shallow")
    explorer.until("state.fit && state.group === 2")
    assert explorer.scene()["named"]["d"] == pytest.approx(1.2269, abs=1e-4)


def test_a_sum_over_participants_is_fitted_from_their_trials(explorer, tmp_path):
    trials = pd.read_csv(dp.example()).drop(columns="item")
    trials.loc[trials.stimulus == "new", "condition"] = "none"
    trials.to_csv(tmp_path / "lures.csv", index=False)
    expected = dp.fit("evsd", trials.query("condition != 'shallow'"), pool=True).to_frame().iloc[0]
    explorer.follow("model=evsd").drop(tmp_path / "lures.csv")
    explorer.pick("condition", "a condition")
    explorer.open_model("evsd")
    explorer.pick("Group", "condition deep")
    d = explorer.fit()["estimates"]["d"]
    assert [d["value"], d["se"]] == pytest.approx([expected.d, expected.d_se], abs=1e-6)
    assert "differences between participants" in explorer.page.text_content("#data")


def test_the_reading_is_corrected_from_the_files_own_columns_and_values(explorer):
    explorer.drop(dp.example())
    assert explorer.texts("#size") == ["12 participants and 320 items."]
    assert explorer.texts("#reading-signal option") == ["old (found)", "new", "old"]
    explorer.pick("Signal trials", "new")
    explorer.pick("Ratings, sure noise first", "6, 5, 4, 3, 2, 1")
    explorer.pick("Rows to use", "condition=deep")
    explorer.pick("Items", "none")
    explorer.pick("Participants", "all one person")
    assert explorer.texts("#size") == ["1 participant."]
    deep = pd.read_csv(dp.example()).query("condition == 'deep'")
    expected = [pd.crosstab(deep.stimulus, deep.rating).to_numpy().ravel()[::-1].tolist()]
    assert explorer.scene()["observed"] == expected

    # A reload loses the file, and the address keeps its settings.
    explorer.follow(explorer.run('return (await load("state/link")).toFragment().slice(1)'))
    assert "Open example.csv again" in explorer.page.text_content("#invitation")
    explorer.drop(dp.example())
    assert explorer.scene()["observed"] == expected
    offered = explorer.run('return Object.keys((await load("study/options")).OPTIONS)')
    assert set(offered) == set(Options.__annotations__)


def test_data_of_another_task_bring_their_model_and_rivals(explorer, shared_data):
    explorer.drop(shared_data / "gronlund2009_lineups.csv")
    assert explorer.run("return state.model.page.id") == "lineup"
    assert sum(explorer.scene()["observed"][0]) == dp.read(shared_data / "gronlund2009_lineups.csv").trials
    assert "lineup; rule = ensemble" in explorer.texts("#hierarchical option")


def test_a_message_names_the_field_that_settles_it(explorer, shared_data):
    explorer.drop(shared_data.parent / "cases" / "aborted_run")
    label = "Leave out files that hold no trials"
    assert f"“{label}”" in explorer.texts("#reading .flag")[0]
    explorer.page.get_by_label(label).check()
    explorer.settle()
    assert explorer.page.is_visible("#fit-all")


def test_a_slider_asks_for_bins_and_the_file_stays_as_it_was_opened(explorer, tmp_path):
    trials = pd.read_csv(dp.example()).head(320)
    answers = trials.rating.gt(3).map({True: "old", False: "new"})
    sliders = trials[["stimulus"]].assign(response=answers, confidence=trials.index / 3.2)
    sliders.to_csv(tmp_path / "slider.csv", index=False)
    explorer.drop(tmp_path / "slider.csv")
    (tmp_path / "slider.csv").write_text("saved since")
    explorer.answer("A slider’s bins: 3")
    assert len(explorer.scene()["observed"][0]) == 12


def test_a_model_file_with_equal_parameters(explorer, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "2htm.eqn").write_bytes((shared_data / "models" / "2htm.eqn").read_bytes())
    hit, miss, alarm, rejection = dp.get_model("2htm.eqn").definition.categories
    (tmp_path / "c.csv").write_text(
        f"participant,{hit},{miss},{alarm},{rejection}\n<b>a,80,20,30,70\nb,9,3,2,9\n"
    )
    explorer.upload(tmp_path / "2htm.eqn", tmp_path / "c.csv")
    explorer.click("Next group")
    assert explorer.fit()["status"] == "not_identified"
    explorer.click("Make equal…")
    explorer.page.locator("dialog").get_by_label("Dn", exact=True).select_option(label="= Do")
    explorer.click("Done")
    assert explorer.texts("#status") == []
    explorer.type("Dn", 0.2)
    assert explorer.scene()["named"]["Do"] == 0.2
    assert explorer.fit()["status"] == "ok"
    assert explorer.scene()["named"] == pytest.approx({"Do": 0.5, "Dn": 0.5, "g": 0.6}, abs=1e-5)
    assert any(text.endswith("Do 0.500, g 0.600") for text in explorer.texts("#likelihood text"))
    explorer.type("g", 0.5)
    explorer.click("Hold g in a fit")
    assert explorer.fit()["g2"] == pytest.approx(2.6807, abs=1e-4)
    assert explorer.run_code()["fit"].g2[0] == pytest.approx(2.6807, abs=1e-4)

    explorer.click("Your study")
    assert fit_all(explorer)[1][0]["G²"] == "2.68"
    assert explorer.page.locator("main b").count() == 0
    explorer.click("Make the report")
    explorer.until("!state.report.isPending")
    words = shlex.split(explorer.page.text_content("#report-command"))
    assert words[2:5] == ["c.csv", "--model", "2htm.eqn; g = 0.5; Dn = Do"]
