"""Properties that hold for every model in the registry, and for every threshold type."""

import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, stats

from dprime.engine.calculus import jacobian
from dprime.engine.evaluation import evaluate
from dprime.errors import InputError
from dprime.models.checks import checked, probe_points
from dprime.models.multinomial import tree_totals
from dprime.models.records import model_from_record, model_record
from dprime.models.registry import FAMILIES, get_model
from dprime.models.thresholds import THRESHOLD_TYPES


def variants():
    """Each family as it comes, then with one option changed at a time."""
    for family in FAMILIES.values():
        plain = family().example()
        yield plain
        for option, choices in family.choices.items():
            if option != "threshold_type":
                yield from (
                    plain.with_options(**{option: c}) for c in choices if c != dict(plain.options)[option]
                )
        if "n_ratings" in family.sizes and family.name != "sdt_rating":
            yield family(2)
    yield get_model("sdt_cdp", n_new=1, n_old=2, threshold_type="log_distance")


def label(model):
    defaults = dict(model.family().example().options)
    return "-".join([model.name, *(str(value) for name, value in model.options if value != defaults[name])])


MODELS = list(variants())
every_model = pytest.mark.parametrize("model", MODELS, ids=label)
with_curves = pytest.mark.parametrize("model", [m for m in MODELS if m.definition.roc], ids=label)


def some_values(model, count=4):
    """Random values from the middle of each slider, held parameters included."""
    rng = np.random.default_rng(1)
    return {p.name: np.interp(rng.uniform(0.35, 0.65, count), (0, 1), p.slider) for p in model.parameters}


@every_model
def test_probabilities_sum_to_one(model):
    values = some_values(model, 30)
    flat = model.probabilities(**values).reshape(30, -1)
    assert (flat >= 0).all()
    assert tree_totals(model.definition, flat) == approx(1, abs=1e-12)
    assert np.exp(model.log_probabilities(**values)).reshape(30, -1) == approx(flat, rel=1e-10)


@every_model
def test_derivatives_match_finite_differences(model):
    point = {p.symbol: some_values(model)[p.name][0] for p in model.parameters}
    outputs, steps = model.definition.probabilities, 1e-5 * np.eye(len(point))
    exact = evaluate(jacobian(outputs, list(point)), point).reshape(len(outputs), -1)
    moved = {
        name: value + np.r_[step, -step] for (name, value), step in zip(point.items(), steps, strict=True)
    }
    up, down = np.split(evaluate(outputs, moved), 2)
    assert exact == approx((up - down).T / 2e-5, abs=2e-7)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_records_are_sound_and_searches_start_where_every_answer_is_possible(family):
    model = family().example()
    assert checked(model.definition) == model.definition
    assert (model.probabilities(**{p.name: p.initial for p in model.parameters}) > 1e-6).all()
    for p, values in zip(model.parameters, probe_points(model.parameters).T, strict=True):
        assert p.meaning and p.slider[0] <= p.initial <= p.slider[1]
        assert p.bounds[0] <= min(*p.slider, *values) and max(*p.slider, *values) <= p.bounds[1]


@every_model
def test_models_survive_json_and_pickle(model):
    assert model_from_record(json.loads(json.dumps(model_record(model)))) == model
    assert pickle.loads(pickle.dumps(model)) == model


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_density_of_random_counts_is_multinomial(family):
    model = family().example()
    values = {p.name: p.initial for p in model.parameters}
    counts = model.random(None, 40, seed=2, **values)
    trees = len(model.definition.trees)
    rows = zip(counts.reshape(trees, -1), model.probabilities(**values).reshape(trees, -1), strict=True)
    expected = sum(stats.multinomial.logpmf(row, 40, p / p.sum()) for row, p in rows)
    assert model.density(counts, log=True, **values) == approx(expected)


@with_curves
def test_curves_pass_through_the_models_points_and_enclose_their_area(model):
    values = {name: value[0] for name, value in some_values(model).items()}
    false_alarms, hits = model.roc(12001, **values)
    assert (np.diff(false_alarms) >= -1e-15).all() and (np.diff(hits) >= -1e-15).all()
    assert model.area(**values) == approx(
        integrate.trapezoid(np.r_[0, hits, 1], np.r_[0, false_alarms, 1]), abs=2e-6
    )
    if model.definition.ratings:
        x, y = model.probabilities(**values)[:, :0:-1].cumsum(axis=1)
        assert np.interp(x, false_alarms, hits) == approx(y, abs=1e-4)


@pytest.mark.parametrize(
    "model", [m for m in MODELS if m.definition.ratings == 6 and m.definition.densities], ids=label
)
def test_densities_integrate_to_the_inner_ratings(model):
    values = {name: value[0] for name, value in some_values(model).items()}
    thresholds = model.thresholds(**values)
    nodes, weights = np.polynomial.legendre.leggauss(20)
    halves = np.diff(thresholds) / 2
    heights = np.array(model.evidence(thresholds[:-1, None] + halves[:, None] * (nodes + 1), **values))
    assert heights.reshape(2, 4, 20) @ weights * halves == approx(model.probabilities(**values)[:, 1:-1])


@pytest.mark.parametrize(
    ("model", "values", "area"),
    [
        (get_model("uvsd"), {"d": 1.3, "sdratio": 2.2}, stats.norm.cdf(1.3 / math.sqrt(2))),
        (get_model("sdt_rating", dist="gumbel_min"), {"d": 1}, 1 / (1 + math.exp(-1))),
        (get_model("sdt_yn", dist="logistic"), {"d": 1}, math.e * (math.e - 2) / (math.e - 1) ** 2),
        (get_model("dpsd"), {"d": 1, "Ro": 0.3}, 0.3 + 0.7 * stats.norm.cdf(1 / math.sqrt(2))),
        (get_model("mixture"), {"d": 2, "attention": 0.6}, 0.2 + 0.6 * stats.norm.cdf(math.sqrt(2))),
        (get_model("1ht"), {"d": 0.4}, 0.7),
        (get_model("ght"), {"ds": 0.5, "dn": 0.2}, 1 - 0.5 * 0.8 / 2),
        (get_model("luce"), {"ps": 0.8, "pn": 0.3}, 0.75),
    ],
)
def test_areas_with_closed_forms(model, values, area):
    assert model.area(**values) == approx(area, abs=1e-9)


def test_the_metad_curve_depends_on_the_thresholds():
    model, thresholds = get_model("metad"), [[-1, 0.2, 1], [0, 1.4, 2]]
    by_thresholds = model.area(d=1.5, mratio=0.5, thresholds=thresholds)
    assert by_thresholds == approx(model.area(d=1.5, mratio=0.5, criterion=[0.2, 1.4]))
    assert abs(by_thresholds[0] - by_thresholds[1]) > 1e-4


@pytest.mark.parametrize("model", [m for m in MODELS if m.definition.trees[0].branches], ids=label)
def test_branches_add_up_to_their_categories(model):
    point = {p.symbol: some_values(model)[p.name][0] for p in model.parameters}
    for tree in model.definition.trees:
        sums = dict.fromkeys(tree.categories, 0)
        for branch in tree.branches:
            sums[branch.category] += evaluate([step.probability for step in branch.steps], point).prod()
        assert list(sums.values()) == approx(evaluate(tree.probabilities, point))


@pytest.mark.parametrize("threshold_type", THRESHOLD_TYPES)
@pytest.mark.parametrize("ratings", range(3, 21))
def test_thresholds_to_parameters_and_back(threshold_type, ratings):
    model = get_model("sdt_rating", n_ratings=ratings, threshold_type=threshold_type)
    if (threshold_type, ratings) == ("log_ratio", 3):
        with pytest.raises(InputError, match="at least 4"):
            model.thresholds(criterion=0)
        return
    values = {
        p.name: value
        for p, (value,) in zip(model.parameters, some_values(model, 1).values(), strict=True)
        if p.maps_responses
    }
    thresholds = model.thresholds(**values)
    assert len(thresholds) == ratings - 1 and (np.diff(thresholds) > 0).all()
    assert np.median(thresholds) == approx(values["criterion"])
    assert model.parameters_for(thresholds) == approx(values, abs=1e-8)
    assert model.probabilities(d=1, **values)[1] == approx(
        np.diff(stats.norm.cdf([-np.inf, *thresholds, np.inf], 1))
    )


@given(
    st.sampled_from(["log_distance", "log_ratio", "softmax"]),
    st.floats(-5, 5),
    st.lists(st.floats(1e-3, 8), min_size=2, max_size=9),
)
def test_free_types_place_any_rising_thresholds(threshold_type, first, gaps):
    thresholds = np.cumsum([first, *gaps])
    model = get_model("evsd", n_ratings=len(thresholds) + 1, threshold_type=threshold_type)
    assert model.thresholds(**model.parameters_for(thresholds)) == approx(thresholds, abs=1e-7)


def test_bias_is_measured_from_the_midpoint():
    found = get_model("evsd").parameters_for([0, 1, 2], d=1.2, bias=0)
    assert found["bias"] == approx(0.4)


def test_a_constrained_type_refuses_thresholds_that_it_cannot_place():
    with pytest.raises(InputError, match="log_distance"):
        get_model("sdt_rating").parameters_for([-1, 0, 3])


@pytest.mark.parametrize(
    ("name", "columns", "options"),
    [
        ("sdt_ranking", ["participant", "rank1", "rank2", "Rank3"], {"m": 3}),
        (
            "sdt_cdp",
            ["stimulus", "new1", "know2", "know3", "remember2", "remember3"],
            {"n_new": 1, "n_old": 2},
        ),
        (
            "sdt_cdp",
            ["noise:new1", "noise:guess2", "signal:know2"],
            {"n_new": 1, "n_old": 1, "guesses": True},
        ),
    ],
)
def test_sizes_come_from_category_names(name, columns, options):
    assert get_model(name).needs_categories
    assert get_model(name).adapted(categories=columns) == get_model(name, **options)
