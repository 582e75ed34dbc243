"""Draws for other programs. R's posterior package reads them in tests/r."""

import numpy as np
import pandas as pd
import pytest

import dprime as dp

TABLE = ("--counts", "75,25,30,20", "--model", "1ht", "--draws", 50, "--seed", 1)


def test_the_table_holds_each_chains_draws_under_their_names(rated):
    draws = rated.to_draws()
    assert draws[[".chain", ".iteration", ".draw"]].iloc[[0, 299, 300, -1]].to_numpy().tolist() == [
        [1, 1, 1], [1, 300, 300], [2, 1, 301], [4, 300, 1200],
    ]  # fmt: skip
    assert draws.columns.is_unique
    np.testing.assert_array_equal(draws[draws[".chain"] == 3]["b_d[Intercept]"], rated.draws[2, :, 0])
    own = draws["b_d[Intercept]"] + draws["r_participant[d:Intercept,p07]"]
    np.testing.assert_allclose(
        own, rated.draws_of("d", by="participant")["d[participant=p07:condition=deep]"]
    )
    assert not [name for name in rated.to_draws(effects=False) if name.startswith("r_")]


@pytest.mark.filterwarnings("ignore:::arviz")
def test_arviz_reads_the_netcdf_file(rated, tmp_path):
    arviz = pytest.importorskip("arviz")
    rated.save_draws(tmp_path / "draws.nc")
    read = arviz.from_netcdf(tmp_path / "draws.nc")
    summary = arviz.summary(read, var_names=["b_d", "d"], round_to="none")
    np.testing.assert_allclose(summary["mean"].astype(float), rated.to_draws()[summary.index].mean())
    np.testing.assert_allclose(summary["r_hat"].astype(float)[:2], rated.coefficients.rhat[:2], rtol=1e-3)
    assert read["sample_stats"]["diverging"].dtype == bool
    assert read["observed_data"]["counts"].sum() == 3840


def test_both_commands_write_the_draws(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        cli("sample", *TABLE, "--save-draws", "a.csv", "--save-draws", "a.nc", "-o", "a.dprime").status == 0
    )
    assert cli("posterior", "a.dprime", "--save-draws", "b.parquet").status == 0
    wanted = dp.load("a.dprime").to_draws()
    pd.testing.assert_frame_equal(pd.read_parquet("b.parquet"), wanted)
    np.testing.assert_array_equal(np.loadtxt("a.csv", delimiter=",", skiprows=1), wanted)
    assert (tmp_path / "a.nc").read_bytes().startswith(b"\x89HDF")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--save-draws", "draws.xlsx"], ".csv, .parquet, .nc"),
        (["--save-draws", "example.csv"], "would replace an input"),
        (["--save-draws", "a.csv", "-o", "a.csv"], "a file of its own"),
        (["--save-draws", "a.csv", "--list-priors"], "needs a posterior"),
    ],
)
def test_a_bad_place_for_the_draws_is_refused_before_sampling(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dprime.inference.bayes.run.draw", None)
    cli("example")
    assert message in cli("sample", "example.csv", "--model", "evsd", *words).err
    assert [path.name for path in tmp_path.iterdir()] == ["example.csv"]


def test_tables_keep_the_order_of_levels_where_rows_do_not_show_it(people):
    group = pd.Categorical(["old", "young"] * 4, ["young", "old"])
    posterior = dp.sample("evsd", people.assign(group=group), "d ~ group", draws=20, seed=1)
    for result in (posterior.estimates("d", by=["participant", "group"]), posterior.check()):
        assert result.to_frame()["group"].cat.categories.tolist() == ["young", "old"]
