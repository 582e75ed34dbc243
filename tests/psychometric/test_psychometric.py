"""Psychometric functions, against published values, SciPy and simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

import dprime as dp
from benchmarks import psychometric as benchmark
from benchmarks.psychometric import EXAMPLE, LEVELS, WIDTH, YES_NO, blocks

CURVES = {
    "normal": stats.norm,
    "logistic": stats.logistic,
    "gumbel_min": stats.gumbel_l,
    "gumbel_max": stats.gumbel_r,
}
QUIET = {"intensity": "level", "seed": 1, "progress": False}


def model(m=2, **options):
    return dp.get_model("psychometric", m=m, **options)


def fitted(data, m=2, restrict=(), **options):
    return dp.fit(model(m, **options), data, restrict=restrict, intensity="level").to_frame().iloc[0]


def staircase(rng, trials=300, step=None):
    """Simulated: two down and one up, for threshold 40 and spread 12. Without `step`, no level recurs."""
    level, run, rows = 80.0, 0, []
    for _ in range(trials):
        right = rng.random() < 0.5 + 0.49 * stats.norm.cdf(level, 40, 12)
        rows.append((level, int(right)))
        run = (run + 1) % 2 if right else 0
        level += (step or rng.uniform(3, 7)) * (-(run == 0) if right else 1)
    return pd.DataFrame(rows, columns=["level", "correct"])


@pytest.fixture(scope="module")
def group():
    """Simulated trials of 10 participants, with thresholds of 60 in the left eye and 80 in the right."""
    rng = np.random.default_rng(0)
    person, eye, level, _ = np.indices((10, 2, 6, 30)).reshape(4, -1)
    threshold = 60 + 20 * eye + stats.zscore(rng.normal(size=10))[person] * 10
    right = rng.random(len(eye)) < 0.25 + 0.73 * stats.norm.cdf(20 * level + 20, threshold, 15)
    columns = {"participant": person, "eye": np.array(["left", "right"])[eye], "level": 20 * level + 20}
    return pd.DataFrame(columns | {"correct": right * 1})


@pytest.mark.parametrize(
    ("last", "restrict", "expected"),
    [
        (90, (), {"threshold": 0.004648, "spread": 0.001416, "lapse": 0, "g2": 5.933}),
        (87, (), {"threshold": 0.004559, "spread": 0.001329, "lapse": 0.0165, "g2": 9.900}),
        (87, "lapse = 0", {"threshold": 0.004698, "spread": 0.001957, "g2": 26.422}),
    ],
)
def test_check_values(last, restrict, expected):
    row = fitted(blocks(2, [*EXAMPLE[:-1], last]), restrict=restrict)
    for name, value in expected.items():
        assert row[name] == approx(value, abs={"lapse": 5e-5, "g2": 5e-4}.get(name, 5e-7))
    assert (row["status"], row["df"]) == ("boundary" if last == 90 else "ok", 10 + bool(restrict))


@pytest.mark.parametrize(
    ("m", "counts", "threshold", "width"),
    [
        (2, EXAMPLE, [0.004624, 0.004251, 0.004932], [0.004698, 0.003464, 0.005959]),
        (1, YES_NO, [0.004610, 0.004351, 0.004817], [0.004951, 0.003910, 0.005889]),
    ],
)
def test_the_posterior_agrees_with_psignifit(m, counts, threshold, width):
    """Its version 4.3 gave these means and 95% limits."""
    posterior = dp.sample(model(m), blocks(m, counts), **QUIET)
    ours = posterior.estimates(["threshold", "spread"]).summary[["mean", "lower", "upper"]].to_numpy()
    for own, theirs in zip(ours * [[1], [WIDTH]], (threshold, width), strict=True):
        assert own == approx(theirs, abs=0.15 * (theirs[2] - theirs[1]))
    assert posterior.status == "converged"
    assert list(posterior.coefficients.parameter) == ["threshold", "spread", *["guess"] * (m == 1), "lapse"]


@pytest.mark.parametrize("axis", ["linear", "log"])
@pytest.mark.parametrize("dist", CURVES)
def test_the_maximum_and_thresholds_at_any_performance_match_scipy(dist, axis):
    row = fitted(blocks(1, YES_NO), 1, dist=dist, axis=axis, performance=[0.2, 0.707, 0.95])
    scale = np.log if axis == "log" else np.asarray

    def chance(x, threshold, spread, guess, lapse):
        return guess + (1 - guess - lapse) * CURVES[dist].cdf(scale(x), scale(threshold), spread)

    ours = row[["threshold", "spread", "guess", "lapse"]].to_numpy(float)
    unit = np.array([*ours[:2], 0.1, 0.1])
    best = optimize.minimize(
        lambda z: -stats.binom.logpmf(YES_NO, 90, chance(LEVELS, *z * unit)).sum(),
        [1.1, 1.2, 0.4, 0.3],
        bounds=[(0.1, 5), (0.1, 5), (1e-9, 5), (1e-9, 5)],
    )
    assert row["loglik"] == approx(-best.fun, abs=1e-4)
    for name, level in {"threshold_20": 0.2, "threshold_70_7": 0.707, "threshold_95": 0.95}.items():
        assert chance(row[name], *ours) == approx(level, abs=1e-9)
        assert row[f"{name}_lower"] < row[name] < row[f"{name}_upper"]


def test_a_performance_that_the_curve_may_not_reach():
    data, high = blocks(2, [*EXAMPLE[:-1], 87]), model(performance="0.75, 0.96, 0.999")
    assert np.isnan(dp.fit(high, data, intensity="level").to_frame()["threshold_99_9"][0])
    posterior = dp.sample(high, data, **QUIET)
    draws, found = (
        posterior.draws_of(),
        posterior.estimates(["threshold_75", "threshold_96", "threshold_99_9"]),
    )
    reached = stats.norm.ppf(0.46 / (0.5 - draws["lapse"]), draws["threshold"], draws["spread"])
    assert found.summary["mean"][1] == approx(np.nanmean(reached)) and np.isnan(found.summary["mean"][2])
    assert f"{np.isnan(reached).mean():.2%}" in found.notes[0]


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.floats(-9, 9), st.sampled_from(["linear", "log"]), st.sampled_from([1, 2]), st.integers(0, 1000))
def test_the_unit_of_intensity_changes_no_conclusion(power, axis, m, seed):
    data, unit = benchmark.simulated(m, 0.01, np.random.default_rng(seed), LEVELS, 90), 10**power
    both = [data, data.assign(level=data.level * unit)]
    first, second = (fitted(one, m, axis=axis, performance=0.8) for one in both)
    assert (second["status"], second["g2"]) == (first["status"], approx(first["g2"], abs=1e-5))
    names = [name + part for name in ("threshold", "threshold_80") for part in ("", "_lower", "_upper")]
    assert second[names].to_numpy(float) == approx(first[names].to_numpy(float) * unit, rel=1e-3)
    posteriors = [dp.sample(model(m, axis=axis), one, **QUIET) for one in both]
    first, second = (own.estimates("threshold").summary.iloc[0] for own in posteriors)
    assert list(second / unit) == approx(list(first), abs=0.5 * first["sd"])
    assert not posteriors[1].unidentified


@pytest.mark.parametrize("unit", [1e-3, 1e5])
def test_conditions_over_participants(group, unit):
    data = group.assign(level=group.level * unit)
    posterior = dp.sample(model(4), data, "threshold ~ eye", **QUIET)
    assert posterior.status == "converged"
    assert str(posterior.specification.formulas["spread"]) == "spread ~ eye + (eye | participant)"
    effect = posterior.contrast("threshold").summary.iloc[0] / unit
    assert 14 < effect["lower"] < 20 < effect["upper"] < 26
    spread = posterior.estimates("sd(threshold[Intercept] | participant)").summary.iloc[0] / unit
    assert 4 < spread["lower"] < 10 < spread["upper"] < 25
    pooled = dp.fit(model(4), data, "threshold ~ eye", intensity="level").to_frame().iloc[0]
    assert pooled["threshold:eye=right"] / unit == approx(20, abs=4)


@pytest.mark.parametrize("step", [None, 5])
def test_staircases(step):
    data = staircase(np.random.default_rng(3), step=step)
    posterior, row = dp.sample(model(), data, **QUIET), fitted(data)
    found = posterior.estimates("threshold").summary.iloc[0]
    assert 28 < found["lower"] < 40 < found["upper"] < 52
    assert 28 < row["threshold_lower"] < 40 < row["threshold_upper"] < 52
    assert posterior.dispersion == 1


@pytest.mark.parametrize(("rho", "widest"), [(0, 1.25), (0.04, 3)])
def test_intervals_of_fits_hold_whether_or_not_blocks_vary(rho, widest):
    rng = np.random.default_rng(1)
    data = pd.concat([benchmark.simulated(2, rho, rng, LEVELS, 90).assign(study=k) for k in range(400)])
    ours, plain = (
        dp.fit(model(), data, "study", intensity="level", intervals="wald", independent_trials=off).estimates
        for off in (False, True)
    )
    covered = [
        np.mean(abs(own.value - benchmark.THRESHOLD)[:, 0] < (own.upper - own.value)[:, 0])
        for own in (ours, plain)
    ]
    assert covered[0] >= 0.925 and (covered[1] < 0.75) == (rho > 0)
    assert 1 < np.nanmedian((ours.upper - ours.lower)[:, 0] / (plain.upper - plain.lower)[:, 0]) < widest


def test_the_widening_is_that_of_a_quasi_binomial_fit_where_counts_are_ample():
    levels, rng = np.repeat([-0.5, 0.5], 10), np.random.default_rng(2)
    data = blocks(1, rng.binomial(500, stats.norm.cdf(levels + rng.normal(0, 0.2, 20))), levels, 500)
    fits = dp.fit(model(1), data, restrict="guess = lapse = 0", intensity="level")
    p = np.repeat(fits.probabilities[:, 0], 10)
    pearson = (np.square(data.yes - 500 * p) / (500 * p * (1 - p))).sum() / 18
    plain = dp.fit(model(1), data, restrict="guess = lapse = 0", intensity="level", independent_trials=True)
    assert np.square(fits.estimates.se / plain.estimates.se)[0, :2] == approx(pearson, rel=0.01)

    trials = pd.DataFrame({"block": np.repeat(range(20), 500), "level": np.repeat(levels, 500)})
    trials["response"] = (np.arange(500) < data.yes.to_numpy()[:, None]).ravel() * 1
    again = dp.sample(model(1), trials, restrict="guess = lapse = 0", **QUIET)
    assert again.dispersion == approx(fits.dispersion[0])
    limits = again.estimates("threshold").summary.iloc[0][["lower", "upper"]]
    assert list(limits) == approx([fits.estimates.lower[0, 0], fits.estimates.upper[0, 0]], abs=0.03)


def test_blocks_that_vary_make_no_difference_between_conditions():
    rng = np.random.default_rng(4)
    parts = [
        benchmark.simulated(2, 0.04, rng, LEVELS, 90).assign(study=k // 2, eye="lr"[k % 2]) for k in range(80)
    ]
    rivals = {"same": "psychometric; threshold ~ 1", "apart": "psychometric; threshold ~ eye"}
    shared = {"formulas": "* ~ 1", "restrict": "lapse = 0.02", "intensity": "level", "options": {"m": 2}}
    ours, plain = (
        dp.compare(rivals, pd.concat(parts), "study", independent_trials=off, **shared).tests[0].p
        for off in (False, True)
    )
    assert np.mean(ours < 0.05) <= 0.1 and np.mean(plain < 0.05) > 0.25


def test_posteriors_are_compared_at_one_dispersion(group):
    one = group[group.participant < 3].drop(columns="participant")
    same, apart = (
        dp.sample(model(4), one, [f, "* ~ 1"], **QUIET) for f in ("threshold ~ 1", "threshold ~ eye")
    )
    assert same.dispersion != apart.dispersion
    found = dp.compare({"same": same, "apart": apart}, seed=1)
    assert 3 < found.log_bayes_factor("apart", "same")[0] < 40
    assert found.validations[1].elpd > found.validations[0].elpd


def test_a_marginal_likelihood_matches_quadrature():
    posterior = dp.sample(model(), blocks(2, EXAMPLE), restrict=["spread = 0.0014", "lapse = 0.01"], **QUIET)
    grid = np.linspace(0.003, 0.006, 601)
    p = 0.5 + 0.49 * stats.norm.cdf(LEVELS, grid[:, None], 0.0014)
    kernel = (np.log(p) @ EXAMPLE + np.log1p(-p) @ np.subtract(90, EXAMPLE)) / posterior.dispersion
    area = np.trapezoid(np.exp(kernel - kernel.max()) * stats.norm.pdf(grid, 0.0055, 0.0045), grid)
    assert posterior.marginal_likelihood().log_value == approx(kernel.max() + np.log(area), abs=0.03)


def test_saving_drawing_and_simulating_a_result(group, tmp_path):
    chosen = model(4, performance=0.75, intensity="level")
    for result in (
        dp.fit(chosen, group, "eye"),
        dp.sample(chosen, group, "threshold ~ eye", seed=1, progress=False),
    ):
        result.save(tmp_path / "result.dprime")
        loaded = dp.load(tmp_path / "result.dprime")
        assert str(loaded) == str(result)
        axes = loaded.plot("curve").axes[0]
        observed = group.groupby(["eye", "level"]).correct.mean()
        points = [one.get_offsets() for one in axes.collections if len(one.get_offsets()) == 6]
        curves = [line.get_xydata().T for line in axes.lines if len(line.get_xdata())]
        for eye, own, curve in zip(("left", "right"), points, curves, strict=True):
            assert list(own[:, 1]) == approx(list(observed[eye]))
            assert np.interp(observed[eye].index, *curve) == approx(observed[eye], abs=0.06)
    assert len(result.plot("curve", by="participant").axes) == 10
    again = (
        dp.simulate(dp.fit(chosen, group), seed=1).astype({"level": float}).groupby("level").correct.mean()
    )
    assert list(again) == approx(list(group.groupby("level").correct.mean()), abs=0.07)


@pytest.mark.parametrize("m", [1, 3])
def test_a_planned_study_is_read_like_a_real_one(m):
    values = {"threshold": 0.2, "spread": 0.1, "lapse": 0.02} | ({"guess": 0.05} if m == 1 else {})
    planned = model(m, levels=[-0.2, 0, 0.1, 0.2, 0.3, 0.6])
    trials = dp.simulate(planned, values, trials=20_000, seed=1)
    by_column, by_levels = dp.fit(model(m), trials, intensity="intensity"), dp.fit(planned, trials)
    assert by_column.g2 == approx(by_levels.g2)
    assert by_column.estimates.value[0, :2] == approx([0.2, 0.1], abs=0.01)


def test_every_command_takes_the_intensity(cli, tmp_path):
    blocks(2, EXAMPLE).to_csv(path := tmp_path / "blocks.csv", index=False)
    words = [path, "--model", "psychometric", "--intensity", "level", "--option", "m=2"]
    assert "0.004648" in cli("fit", *words).out
    assert cli("sample", *words, "--json").json()["study"]["intensity"] == "level"
    assert "normal(0.0055, 0.0045)" in cli("sample", *words, "--list-priors").out
    assert "5.933" in cli("compare", *words, "--model", "psychometric; dist=logistic").out
    assert "5.933" in cli("bootstrap", *words, "--replicates", 100, "--jobs", 1).out


def test_yes_no_needs_no_m_and_catch_trials_count_on_a_log_axis():
    data = blocks(1, [9, *YES_NO], np.r_[0, LEVELS])
    row = dp.fit(dp.get_model("psychometric", axis="log"), data, intensity="level").to_frame().iloc[0]
    assert row["df"] == 10 and row["guess"] > fitted(data[1:], 1, axis="log")["guess"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"m": None}, "needs m, the number of alternatives"),
        ({}, {"intensity": None}, "needs the column that holds"),
        ({"level": [f"{k} ms" for k in range(13)]}, {}, 'holds "0 ms"'),
        ({"level": 1}, {}, "several intensities"),
        ({"level": LEVELS - 0.002}, {"axis": "log"}, "which a log axis cannot"),
        ({}, {"performance": 0.4}, "between chance"),
        ({}, {"performance": "most"}, "takes up to 100 numbers"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(dp.InputError, match=message):
        dp.fit(model(**{"intensity": "level"} | options), blocks(2, EXAMPLE).assign(**change))


def test_other_models_take_no_intensity():
    with pytest.raises(dp.InputError, match="strength_by"):
        dp.fit("sdt_mafc", blocks(2, EXAMPLE), intensity="level")


def test_answers_that_fall_or_jump_are_reported():
    falling = dp.priors(model(1), blocks(1, YES_NO[::-1]), intensity="level").to_dict()
    assert "falls" in falling["data"]["warnings"][0]
    jumping = fitted(blocks(1, 90 * (LEVELS > 0.004)), 1)
    assert jumping["status"] == "no_finite_estimate" and "jump" in jumping["notes"]


def test_yes_no_trials_need_no_class_of_stimulus(cli, tmp_path):
    said = (np.arange(90) < np.array(YES_NO)[:, None]).ravel()
    trials, path = (
        pd.DataFrame({"level": np.repeat(LEVELS, 90), "response": said * 1}),
        tmp_path / "trials.csv",
    )
    g2 = fitted(blocks(1, YES_NO), 1)["g2"]
    assert dp.fit("psychometric", trials, intensity="level").g2[0] == approx(g2)
    assert fitted(dp.read(trials, categories=["yes", "no"]), None)["g2"] == approx(g2)
    words = [path, "--model", "psychometric", "--intensity", "level"]
    trials.to_csv(path, index=False)
    assert f"{g2:.3f}" in cli("compare", *words, "--model", "psychometric; dist=logistic").out
    trials.assign(response=np.where(said, "f", "j")).to_csv(path, index=False)
    assert "--option m=" in cli("fit", *words).err
    assert f"{g2:.3f}" in cli("fit", *words, "--option", "m=1", "--scale", "j,f").out
