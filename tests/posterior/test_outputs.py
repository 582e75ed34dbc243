import warnings

import matplotlib
import numpy as np
import pytest
from scipy import stats

import dprime as dp
from dprime.inference.posterior.curves import hit_rates
from dprime.output.figures.registry import kinds
from dprime.output.strict_json import dumps


@pytest.fixture(scope="module")
def arviz():
    matplotlib.use("agg")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield pytest.importorskip("arviz")
    matplotlib.pyplot.close("all")


def test_arviz_summarises_the_datatree_as_we_do(rated, arviz):
    summary = arviz.summary(rated.to_arviz(), var_names=["b_d", "sd_participant", "d"], round_to="none")
    ours = rated.coefficients.set_index(["kind", "parameter", "term"]).sort_index()
    for name, key in {
        "b_d[condition=shallow]": ("fixed", "d", "condition=shallow"),
        "sd_participant[criterion:Intercept]": ("sd", "criterion", "Intercept"),
        "d[condition=deep]": ("fixed", "d", "Intercept"),
    }.items():
        theirs = summary.loc[name, ["mean", "ess_bulk", "r_hat"]].astype(float).tolist()
        assert theirs == pytest.approx(ours.loc[key, ["mean", "ess_bulk", "rhat"]].tolist(), rel=0.01)


@pytest.mark.filterwarnings("ignore:::arviz")
def test_arviz_plots_the_datatree(one_table, varying_d, arviz):
    tree = varying_d.to_arviz(predictive=True)
    assert tree["posterior"]["r_participant"].sel(participant_level="c").shape == (4, 1000, 1)
    assert tree["posterior_predictive"]["counts"].shape[2:] == tree["observed_data"]["counts"].shape == (8, 4)
    assert len(arviz.summary(tree)) == 3 + 8 + 3
    assert arviz.plot_trace(one_table.to_arviz(), var_names=["d"]) is not None
    assert arviz.plot_forest(tree, var_names=["r_participant"]) is not None
    assert arviz.plot_energy(tree) is not None


def test_the_band_is_made_of_each_draws_curve(rated):
    false_alarms = np.array([0.01, 0.2, 0.7])
    for labels, by in (
        ({"condition": "deep"}, None),
        ({"participant": "p02", "condition": "deep"}, "participant"),
    ):
        thinned = rated.draws_of(["d", "sdratio"], by=by, at=labels).iloc[np.arange(1000) * 1200 // 1000]
        d, s = thinned.to_numpy().T[..., None]
        wanted = stats.norm.cdf((d * np.sqrt((1 + s**2) / 2) + stats.norm.ppf(false_alarms)) / s)
        np.testing.assert_allclose(hit_rates(rated.draw_set, labels, false_alarms), wanted, atol=3e-4)


@pytest.mark.parametrize("kind", ["roc", "bars", "estimates", "participants", "traces", "priors"])
def test_each_figure_of_a_posterior_shows_something(varying_d, kind):
    figure = varying_d.plot(kind)
    figure.draw_without_rendering()
    assert figure.axes and all(axes.has_data() for axes in figure.axes)


def test_the_roc_is_the_default_and_shows_the_observed_point(one_table):
    assert kinds(one_table) == ("roc", "bars", "estimates", "traces", "priors")
    assert [[0.6, 0.75]] in [line.get_xydata().tolist() for line in one_table.plot().axes[0].lines]


def test_every_result_is_saved_loaded_and_drawn(varying_d, people, tmp_path):
    pooled = dp.sample("evsd", people, "* ~ 1", seed=1)
    results = [
        varying_d.priors,
        varying_d.estimates(by="participant"),
        varying_d.contrast("d - 1"),
        varying_d.predict(by="participant", draws=50),
        varying_d.check(draws=50),
        varying_d.cross_validate(),
        dp.compare_posteriors({"varying": varying_d, "pooled": pooled}, draws=100, refits=0),
        pooled.marginal_likelihood(draws=100),
    ]
    for result in results:
        result.save(tmp_path / "result.dprime")
        loaded = dp.load(tmp_path / "result.dprime")
        assert (repr(loaded), dumps(loaded.to_dict())) == (repr(result), dumps(result.to_dict()))
        assert result is results[-1] or loaded.plot().axes[0].has_data()


COUNTS = ["sample", "--counts", "75", "25", "30", "20", "--seed", "1"]


def test_priors_are_listed_without_sampling(cli):
    found = cli(
        *COUNTS, "-m", "1ht", "--prior", "d ~ normal(-1, 2)", "--list-priors", "--predict", "--json"
    ).json()
    assert [(p["prior"], p["source"]) for p in found["priors"]] == [
        ("normal(-1, 2)", "user"),
        ("normal(0, 1)", "default"),
    ]
    assert "coefficients" not in found and found["predictions"]["source"] == "prior"


def test_sample_answers_questions_and_posterior_answers_them_again(cli, tmp_path):
    saved, table, figure = (tmp_path / name for name in ("1ht.dprime", "table.csv", "figure.svg"))
    questions = ["--contrast", "g - d", "--check", "--marginal-likelihood", "--cross-validate", "--json"]
    first = cli(*COUNTS, "-m", "1ht", *questions, "-o", saved).json()
    assert cli("posterior", saved, *questions).json() == first
    assert first["contrasts"][0]["mean"] == pytest.approx(
        first["estimates"][1]["mean"] - first["estimates"][0]["mean"]
    )
    alone = cli("posterior", saved, "--contrast", "g - d", "-o", table, "--plot", "traces", "-o", figure)
    assert "Coefficients" not in alone.out and "p_direction" in table.read_text(encoding="utf-8-sig")
    assert "Chain 1" in figure.read_text(encoding="utf-8")
    cli(*COUNTS, "-m", "evsd", "-o", tmp_path / "normal.dprime")
    models = cli("posterior", saved, tmp_path / "normal.dprime", "--json").json()["models"]
    assert [model["model"] for model in models] == ["1ht", "normal"]
    assert models[0]["log_marginal"] == first["marginal_likelihood"]["log_marginal"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--contrast", "dd"], 'Did you mean "d"'),
        (["--at", "lag"], "--at takes a column and its values"),
        (["--leave-out", "item"], 'no column "item"'),
        (["--plot", "traces"], "add -o traces.pdf"),
        (["--plot", "trace", "-o", "trace.pdf"], 'Did you mean "traces"'),
        (["--list-priors", "--check"], "needs a posterior"),
    ],
)
def test_a_bad_question_is_refused_before_sampling(cli, monkeypatch, options, message):
    monkeypatch.setattr("dprime.inference.sample.sample", lambda *_, **__: pytest.fail("It sampled."))
    outcome = cli(*COUNTS, "-m", "1ht", *options)
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err


def test_participants_are_listed_and_drawn_from_a_file(cli, people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    figure = ["--plot", "participants", "-o", tmp_path / "people.svg"]
    found = cli(
        "sample",
        tmp_path / "people.csv",
        "-m",
        "evsd",
        "--draws",
        50,
        "--by",
        "participant",
        *figure,
        "--json",
    )
    assert [row["where"]["participant"] for row in found.json()["chosen_estimates"]] == list("abcdefgh") * 3
    assert "participant" in (tmp_path / "people.svg").read_text(encoding="utf-8")


def test_the_groups_of_the_arnold_data_differ_in_guessing(cli, shared_data):
    model = ["-m", shared_data / "models" / "2htsm.eqn", "--restrict", "D1 = D2 = D3; d1 = d2; a = g"]
    design = [
        "-f",
        "* ~ group + (1 | p | participant)",
        "--contrast",
        "g",
        "--check",
        "--draws",
        300,
        "--seed",
        1,
    ]
    found = cli("sample", shared_data / "arnold2013_source_monitoring.csv", *model, *design, "--json").json()
    (contrast,) = found["contrasts"]
    assert contrast["contrast"] == "g[group=retrieval] - g[group=encoding]" and contrast["lower"] > 0
    assert min(found["check"]["p"].values()) > 0.1
