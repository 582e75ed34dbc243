from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from dprime.engine.evaluation import evaluate
from dprime.engine.expression import symbol
from dprime.errors import InputError
from dprime.formulas.binding import bind
from dprime.formulas.priors import Prior, resolve_priors

FORMULAS = ["d ~ a * x + (1 + x | participant) + (1 | c)", "criterion ~ 0 + b + a + (1 | c)", "* ~ 1"]


@pytest.fixture(scope="module")
def resolve(build):
    specification, _, design = build(FORMULAS, "delta1 = delta2")
    return lambda overrides=(): resolve_priors(specification, design, overrides)


@pytest.mark.parametrize(
    ("prior", "reference"),
    [
        (Prior("normal", (1, 2)), stats.norm(1, 2)),
        (Prior("student_t", (3, 1, 2)), stats.t(3, 1, 2)),
        (Prior("cauchy", (1, 2)), stats.cauchy(1, 2)),
        (Prior("logistic", (1, 2)), stats.logistic(1, 2)),
        (Prior("exponential", (2,), unit=3), stats.expon(0, 1.5)),
        (Prior("gamma", (3, 2)), stats.gamma(3, 0, 0.5)),
        (Prior("lognormal", (-1, 0.5)), stats.lognorm(0.5, 0, np.exp(-1))),
        (Prior("normal", (0, 2), half=True), stats.halfnorm(0, 2)),
        (Prior("normal", (1, 2), half=True), stats.truncnorm(-0.5, np.inf, 1, 2)),
        (Prior("cauchy", (0, 2), half=True, unit=2), stats.halfcauchy(0, 4)),
        (Prior("student_t", (1, 0, 2), half=True), stats.halfcauchy(0, 2)),
    ],
    ids=lambda value: str(value) if isinstance(value, Prior) else "",
)
def test_distributions_match_scipy(prior, reference):
    x = reference.ppf([0.001, 0.2, 0.5, 0.9, 0.999])
    density = evaluate([prior.log_density(symbol("x"))], {symbol("x"): x})[:, 0]
    np.testing.assert_allclose(density, reference.logpdf(x), atol=1e-10)
    np.testing.assert_allclose(prior.cdf([-50, *x]), reference.cdf([-50, *x]), atol=1e-10)
    assert stats.kstest(prior.draw(np.random.default_rng(1), 3000), reference.cdf).pvalue > 0.001
    if prior.family not in ("student_t", "cauchy"):
        assert (prior.centre, prior.spread) == pytest.approx((reference.mean(), reference.std()))


def test_defaults(resolve):
    priors = resolve()
    assert [str(p) for p in priors.fixed[0].priors] == ["normal(1, 1)", *["normal(0, 2.5)"] * 3]
    assert [str(p) for p in priors.fixed[1].priors] == [*["normal(0.5, 1.5)"] * 3, "normal(0, 1.5)"]
    assert (priors.groupings[0].sds, priors.groupings[0].lkj) == ((Prior("exponential", (1,)),) * 2, (2,))
    assert set(priors.to_frame()["source"]) == {"default"}


@pytest.mark.parametrize(
    "right", ["x", "a * x", "x * z * b", "0 + a + a:x", "a:x", "x + x:z", "poly(x, 2) * a"]
)
def test_a_covariate_s_unit_and_origin_leave_the_prior_unchanged(build, right):
    specification, cells, design = build(f"d ~ {right} + (x | participant)")
    shift = 0 if right in ("a:x", "x + x:z") else 40  # without their margins, these depend on the origin
    standard = []
    for bound in (design, bind(specification, cells.assign(x=cells["x"] / 1000 + shift))):
        priors, fixed = resolve_priors(specification, bound), bound.fixed[0]
        standard.append((fixed.patterns @ priors.fixed[0].to_raw)[fixed.codes])
        slope = bound.groupings[0].effects[1].values / priors.groupings[0].scales[1]
        assert slope.std(ddof=1) == pytest.approx(1)
    np.testing.assert_allclose(*standard, atol=1e-8)


def test_interactions_are_those_of_standardised_covariates(build):
    _, cells, design = build("d ~ x * z")
    x, z = (stats.zscore(cells[name], ddof=1) for name in "xz")
    fixed = design.fixed[0]
    np.testing.assert_allclose(
        (fixed.patterns @ fixed.to_raw)[fixed.codes], np.c_[x**0, x, z, x * z], atol=1e-9
    )


def test_the_narrowest_override_wins_in_any_order(resolve):
    texts = [
        *["criterion[b=v] ~ cauchy(0, 1)", "criterion ~ normal(0, 3)", "effects(*) ~ logistic(0, 1)"],
        *[
            "d[x:a] ~ t(3, 0, 1)",
            "delta1 ~ normal(-1, 1/2)",
            "sd(*) ~ gamma(2, 2)",
            "sd(* | c) ~ normal(0, 1)",
        ],
        *["sd(d | c) ~ half-cauchy(2)", "cor(Participant) ~ lkj(1)"],
    ]
    for order in (texts, "; ".join(texts[::-1])):
        assert list(resolve(order).to_frame()["prior"]) == [
            *["normal(1, 1)", "logistic(0, 1)", "logistic(0, 1)", "student_t(3, 0, 1)"],
            *["normal(0, 3)", "cauchy(0, 1)", "normal(0, 3)", "logistic(0, 1)", "normal(-1, 0.5)"],
            *["gamma(2, 2)", "gamma(2, 2)", "lkj(1)", "half_cauchy(0, 2)", "half_normal(0, 1)"],
        ]
    assert resolve(texts).overrides == tuple(texts)


def test_a_user_s_prior_is_in_the_covariate_s_own_unit(resolve):
    priors = resolve({"d[x]": "normal(0.002, 0.001)", "sd(d[x] | participant)": "exponential(100)"})
    slope, per_unit, grouping = priors.fixed[0].priors[2], priors.fixed[0].to_raw[2, 2], priors.groupings[0]
    assert (slope.centre * per_unit, slope.spread * per_unit) == pytest.approx((0.002, 0.001))
    assert grouping.sds[1].centre / grouping.scales[1] == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dd ~ normal(0, 1)", 'Did you mean "d"'),
        ("sdratio ~ normal(0, 1)", "held at a value"),
        ("d[a=deep] ~ normal(0, 1)", "choices are Intercept, a=shallow"),
        ("sd(d | item) ~ exponential(1)", "choices are participant and c"),
        ("sd(participant) ~ exponential(1)", r"write sd\(\* \| participant\)"),
        ("cor(c) ~ lkj(1)", "choices are participant"),
        ("effects(delta2) ~ normal(0, 1)", "applies to nothing"),
        ("d ~ exponential(1)", "no prior for a coefficient"),
        ("d ~ normal(0)", r"Write normal\(location, scale\)"),
        ("sd(d) ~ lognormal(0, 1e12)", "scale must be"),
        ("d ~ normal(0, 0)", "scale must be"),
        ("d ~ normal(0, 1); d ~ normal(0, 2)", "conflict"),
    ],
)
def test_bad_overrides(resolve, text, message):
    with pytest.raises(InputError, match=message):
        resolve(text)


TARGETS = st.lists(
    st.sampled_from(["d", "*", "sd(", "cor(", ")", "|", "c", "[x]", "[", ":", "+"]), max_size=6
)
NUMBERS = st.lists(st.sampled_from(["0", "1", "-1", "1e-12", "1e12", "1e999"]), max_size=3).map(",".join)
NAMES = st.sampled_from(
    ["normal", "half_t", "t", "lkj", "gamma", "lognormal", "logistic", "half", "half_gamma"]
)


@settings(max_examples=400)
@given(TARGETS.map("".join) | st.sampled_from(["d", "sd(d)", "cor(*)"]), NAMES, NUMBERS)
@pytest.mark.filterwarnings("error")
def test_any_text_gives_priors_or_an_input_error(resolve, target, family, numbers):
    with suppress(InputError):
        priors = resolve(f"{target} ~ {family}({numbers})")
        assert "user" in set(priors.to_frame()["source"])
        assert all(0 < prior.spread < np.inf for prior in (*priors.fixed[0].priors, *priors.groupings[0].sds))
