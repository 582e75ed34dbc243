import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dprime as dp
from dprime.engine import planes
from dprime.models.registry import FAMILIES


def coefficient(posterior, parameter, term):
    table = posterior.coefficients
    (row,) = table.index[(table.parameter == parameter) & (table.term == term) & (table.kind == "fixed")]
    return posterior.draws[..., row].ravel()


def test_estimates_match_quadrature(one_table, on_grid):
    d, g, likelihood = on_grid
    weights = likelihood([75, 25, 30, 20])
    found = one_table.estimates().to_frame().set_index("quantity")
    for name, values in {"d": d, "g": g, "area": (1 + d) / 2}.items():
        mean = np.average(values, weights=weights)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
        assert found["mean"][name] == pytest.approx(mean, abs=0.1 * sd)
        assert found["sd"][name] == pytest.approx(sd, rel=0.07)
    direction = one_table.contrast("g - d - 0.1").summary.p_positive[0]
    assert direction == pytest.approx(np.average(g - d > 0.1, weights=weights), abs=0.03)


def test_conditions_are_sums_of_coefficients_through_the_link(rated):
    draws = rated.draws_of()
    shallow = coefficient(rated, "d", "Intercept") + coefficient(rated, "d", "condition=shallow")
    np.testing.assert_allclose(draws["d[condition=shallow]"], shallow)
    np.testing.assert_allclose(draws["sdratio"], np.exp(coefficient(rated, "sdratio", "Intercept")))
    np.testing.assert_allclose(draws["area[condition=shallow]"], stats.norm.cdf(shallow / 2**0.5), atol=1e-5)
    np.testing.assert_allclose(draws["threshold4"], draws["criterion"] + np.exp(draws["delta3"]))


def test_a_participant_has_its_own_intercept_and_slope(rated):
    effects = rated.problem.hierarchy.split(rated.draws).effects[0].reshape(-1, 8, 12)
    own = rated.draws_of("d")["d[condition=shallow]"] + effects[:, 0, 2] + effects[:, 1, 2]
    found = rated.estimates("d", by="participant").to_frame().set_index(["participant", "condition"])
    assert len(found) == 24
    assert found.loc[("p03", "shallow"), "mean"] == pytest.approx(own.mean())
    assert found.loc[("p03", "shallow"), ["lower", "upper"]].tolist() == pytest.approx(
        own.quantile([0.025, 0.975])
    )


def test_the_printed_posterior_says_whose_values_it_shows(rated, one_table):
    assert "For the typical participant" in repr(rated)
    assert "typical" not in repr(one_table) + repr(rated.estimates(by="participant"))


def test_compiled_and_plain_evaluation_agree(rated, monkeypatch):
    plain = rated.draws_of("area")
    monkeypatch.setattr(planes, "_WORTH_COMPILING", 0)
    monkeypatch.setattr(planes, "_ROWS_AT_ONCE", 100)
    pd.testing.assert_frame_equal(rated.draws_of("area"), plain, rtol=1e-11)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_model_reports_what_it_computes_itself(name):
    model = dp.get_model(name).example()
    definition = model.definition
    if definition.ratings:
        data = dp.from_counts(noise=[9] * definition.ratings, signal=[9] * definition.ratings)
    else:
        data = pd.DataFrame([dict.fromkeys(definition.categories, 9)])
    before = dp.priors(model, data, priors="* ~ normal(0.3, 0.3)")
    draws = before.draws_of().head(20)
    values = {p.name: draws[p.name].to_numpy() for p in before.specification.free}
    if definition.roc:
        np.testing.assert_allclose(draws["area"], model.area(**values), atol=5e-4)
    if len(definition.thresholds) > 1:
        np.testing.assert_allclose(draws.filter(like="threshold"), model.thresholds(**values))
    assert set(dict(definition.derived)) <= set(draws)
    found = before.predict(draws=50)
    np.testing.assert_allclose(found.counts.sum(axis=(1, 2)), found.observed.sum())


def test_a_covariate_is_held_at_its_mean_or_where_asked(trials):
    before = dp.priors("evsd", trials, "d ~ log(lag) + (0 + lag | participant)")
    parts = before.draw_set.parts
    intercept, slope = parts.coefficients[:, :2].T
    found = before.estimates("d")
    (lag,) = found.settings.lag.astype(float)
    assert lag == pytest.approx(trials.lag.mean(), abs=1) and "At the mean of lag." in found.notes
    assert found.summary["mean"][0] == pytest.approx((intercept + slope * np.log(lag)).mean())
    own = before.draws_of("d", by="participant", at={"lag": [100, 900], "participant": "p02"})
    assert list(own) == ["d[participant=p02:lag=100]", "d[participant=p02:lag=900]"]
    np.testing.assert_allclose(
        own.iloc[:, 1], intercept + slope * np.log(900) + 900 * parts.effects[0][:, 0, 1]
    )
    assert len(before.contrast("d").names) == 1


def test_a_participant_keeps_its_own_covariate_and_its_study(trials):
    number = trials.participant.str[1:].astype(int)
    frame = pd.concat([trials.assign(participant=number + 12 * k) for k in range(2)])
    frame = frame.assign(age=20 + frame.participant, study=frame.participant % 3)
    before = dp.priors("evsd", frame, ["d ~ age + (1 | study/participant) + (1 | item)", "* ~ 1"])
    parts, names = before.draw_set.parts, [own.name for own in before.problem.design.groupings]
    study, person = (names.index(name) for name in ("study", "study:participant"))
    level = before.problem.design.groupings[person].levels.index("2:5")
    own = (
        parts.coefficients[:, :2] @ [1, 25]
        + parts.effects[study][:, 0, 2]
        + parts.effects[person][:, 0, level]
    )
    np.testing.assert_allclose(before.draws_of("d", by="participant")["d[participant=5:age=25]"], own)
    assert "typical item" in before.estimates("d", by="participant").notes[0]
    assert set(before.estimates(by="participant").names) == {"d", "area"}


def test_a_column_named_like_a_statistic_is_kept_apart(trials):
    found = dp.priors("evsd", trials.rename(columns={"condition": "mean"}), "d ~ mean").estimates("d")
    assert found.to_frame()["mean_"].tolist() == ["deep", "shallow"]
    assert found.to_dict()["estimates"][1]["where"] == {"mean": "shallow"}


def test_a_contrast_is_the_difference_of_the_draws(rated):
    effect = coefficient(rated, "d", "condition=shallow")
    found = rated.contrast()
    assert found.names == ("d[condition=shallow] - d[condition=deep]",)
    assert found.summary.iloc[0].tolist() == pytest.approx(
        [effect.mean(), effect.std(ddof=1), *np.quantile(effect, [0.025, 0.975]), 0, 1]
    )
    for by in (None, "participant"):
        pairs = rated.contrast("area", by=by)
        pd.testing.assert_frame_equal(rated.contrast(pairs.names[0], by=by).to_frame(), pairs.to_frame())


def test_arithmetic_keeps_the_usual_precedence(rated):
    draws = rated.draws_of()
    value = -draws.sdratio + 2 * (draws.criterion - 1) / draws["d[condition=deep]"] - 0.5 - 1
    found = rated.contrast("−sdratio + 2 * (criterion - 1) / d[Condition = DEEP] - .5 - 1")
    assert found.summary["mean"][0] == pytest.approx(value.mean())


def test_pairs_differ_in_one_column_and_stay_within_a_participant(trials):
    frame = trials.assign(half=np.where(trials.participant < "p07", "early", "late"))
    frame = frame[(frame.participant != "p01") | (frame.condition == "deep")]
    before = dp.priors("evsd", frame, "d ~ condition * half + (1 | participant)")
    assert len(before.contrast("d").names) == 4
    assert before.contrast("d", between="half", at={"condition": "deep"}).names == (
        "d[condition=deep:half=late] - d[condition=deep:half=early]",
    )
    assert before.contrast("d", by="participant").settings.participant.tolist() == [
        f"p{n:02}" for n in range(2, 13)
    ]
    with pytest.raises(dp.InputError, match="No two conditions within a participant"):
        before.contrast("d", between="half", by="participant")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.estimates("sdration"), 'Did you mean "sdratio"'),
        (lambda p: p.estimates(by="item"), 'No formula uses "item"'),
        (lambda p: p.estimates(at={"condition": "depe"}), 'Did you mean "deep"'),
        (lambda p: p.estimates(at="deep"), "at maps columns to values"),
        (lambda p: p.estimates(3), "no quantity"),
        (lambda p: p.contrast("sdratio"), "sdratio does not depend on any condition"),
        (lambda p: p.contrast("d - 1"), r"several values here. Name one, such as d\[condition=deep\]"),
        (lambda p: p.contrast("d[deep] - 1"), "Write the column too"),
        (lambda p: p.contrast("sdratio[condition=deep]"), "does not depend on condition"),
        (lambda p: p.contrast("sdratio / 0"), "divides by zero"),
        (lambda p: p.contrast("1 + 1"), "names from 1 to"),
        (lambda p: p.contrast("sdratio - 1", between="condition"), "between goes with a name"),
        (lambda p: p.contrast("__import__('os')"), "not expected here"),
    ],
)
def test_bad_questions_get_a_message(rated, ask, message):
    with pytest.raises(dp.InputError, match=message):
        ask(rated)


PIECES = [
    "d",
    "sdratio",
    "area",
    "thresholds",
    "[condition=deep]",
    "[",
    "]",
    "=",
    ":",
    "0",
    "1e999",
    "`",
    *"()+-*/ ;",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=7).map("".join))
def test_any_text_is_a_contrast_or_an_input_error(rated, text):
    try:
        found = rated.contrast(text)
    except dp.InputError:
        return
    assert np.isfinite(found.summary.to_numpy()).all()


def test_sds_and_correlations_are_quantities(rated):
    parts = rated.problem.hierarchy.split(rated.draws)
    sd, correlation = parts.sds[0][..., 0].ravel(), parts.correlations[0].ravel()
    name = "cor(d, d[condition=shallow] | participant)"
    for typed in (
        "correlations",
        name,
        "cor(d[condition=shallow],d)",
        "cor(d[Intercept, condition=shallow]|participant)",
    ):
        np.testing.assert_array_equal(rated.draws_of(typed)[name], correlation)
        assert rated.contrast(typed).summary.p_positive.item() == (correlation > 0).mean()
    assert rated.estimates("sds").summary["mean"][0] == pytest.approx(sd.mean())
    found = rated.contrast("log(sd(d | participant)) - exp(criterion)").summary["mean"].item()
    assert found == pytest.approx((np.log(sd) - np.exp(rated.draws_of("criterion").criterion)).mean())
    for text, message in [
        ("log(sdratio - 9)", "log of a value below zero"),
        ("sqrt(d)", 'no function "sqrt"'),
    ]:
        with pytest.raises(dp.InputError, match=message):
            rated.contrast(text)


def test_gaps_and_thresholds_are_printed_on_request(rated):
    estimates, coefficients = (section.table for section in rated.sections()[-2:])
    assert list(estimates.quantity.unique()) == ["d", "criterion", "sdratio", "area"]
    assert set(coefficients.parameter) == {"d", "criterion", "sdratio"}
    assert {"delta1", "threshold1"} <= {row["quantity"] for row in rated.to_dict()["estimates"]}


def test_a_long_table_that_is_saved_is_not_also_printed(cli, rated, tmp_path):
    rated.save(saved := tmp_path / "rated.dprime")
    asked = ["posterior", saved, "--by", "participant"]
    assert "p12" in cli(*asked).out and "p12" not in cli(*asked, "-o", tmp_path / "each.csv").out
    assert len(pd.read_csv(tmp_path / "each.csv")) > 100


def test_by_default_a_participant_has_slopes_and_the_typical_item(trials):
    before = dp.priors("uvsd", trials, "d ~ condition")
    assert {"criterion[condition=deep]", "sdratio[condition=deep]"} <= set(before.draws_of())
    assert "typical item" in before.estimates("d", by="participant").notes[0]
