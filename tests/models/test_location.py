"""Where a detection model's criterion is measured from, and the roles of parameters."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import dprime as dp
from dprime.models.records import model_from_record, model_record
from dprime.models.registry import FAMILIES
from dprime.models.thresholds import THRESHOLD_TYPES

OWN_VALUES = {
    "evsd": {},
    "uvsd": {"sdratio": 1.4},
    "dpsd": {"Ro": 0.3, "Rn": 0.1, "sdratio": 1.2},
    "mixture": {"attention": 0.7, "d_unattended": 0.3},
    "metad": {"mratio": 0.7},
}
THRESHOLDS = np.array([-1.5, -0.4, 0.6])


def separation(d, sdratio=1, **_):
    return d * math.sqrt((1 + sdratio**2) / 2)


def test_yes_no_estimates_have_their_closed_form():
    fit = dp.fit(dp.sdt_yn(location="signal"), [80, 20, 30, 70]).to_frame().iloc[0]
    hits, false_alarms = stats.norm.ppf([0.8, 0.3])
    assert [fit["d"], fit["criterion"]] == pytest.approx([hits - false_alarms, -hits], abs=1e-6)


@pytest.mark.parametrize("name", ["evsd", "uvsd", "dpsd"])
def test_d_moves_only_the_noise(name):
    model = dp.get_model(name, n_ratings=4, location="signal")
    weak, strong = model.probabilities(d=[0.5, 2], criterion=-0.4, delta1=0, delta2=0, **OWN_VALUES[name])
    np.testing.assert_allclose(weak[1], strong[1], rtol=1e-12)
    assert strong[0, 0] > weak[0, 0] + 0.2


@pytest.mark.parametrize("dist", ["normal", "gumbel_min"])
@pytest.mark.parametrize("name", OWN_VALUES)
def test_it_is_the_usual_model_on_a_shifted_axis(name, dist):
    usual, moved = (dp.get_model(name, n_ratings=4, dist=dist, location=at) for at in ("criterion", "signal"))
    values = {"d": 1.3, **OWN_VALUES[name]}
    shift, x = separation(**values), np.linspace(-3, 2, 11)
    here = values | moved.parameters_for(THRESHOLDS, **values)
    there = here | {"criterion": here["criterion"] + shift}
    assert here["criterion"] == pytest.approx(THRESHOLDS[1])
    np.testing.assert_allclose(moved.thresholds(**here), THRESHOLDS)
    np.testing.assert_allclose(moved.probabilities(**here), usual.probabilities(**there))
    np.testing.assert_allclose(moved.evidence(x, **here), usual.evidence(x + shift, **there))
    np.testing.assert_allclose(moved.roc(**here), usual.roc(**there), atol=1e-12)
    assert moved.area(**here) == pytest.approx(usual.area(**there))


@pytest.mark.parametrize("ratings", [4, 5])
@pytest.mark.parametrize("kind", THRESHOLD_TYPES)
def test_the_signal_lies_at_zero_and_the_noise_below_it(kind, ratings):
    model = dp.uvsd(ratings, threshold_type=kind, location="signal")
    values = {p.name: 0.2 for p in model.parameters} | {"d": 1.3, "sdratio": 1.4}
    thresholds = model.thresholds(**values)
    expected = np.diff(stats.norm([[-separation(1.3, 1.4)], [0]], [[1], [1.4]]).cdf([-99, *thresholds, 99]))
    np.testing.assert_allclose(model.probabilities(**values), expected)
    np.testing.assert_allclose(model.probabilities(d=1.3, sdratio=1.4, thresholds=thresholds), expected)


@pytest.mark.parametrize("name", OWN_VALUES)
def test_densities_thresholds_and_the_roc_agree_with_the_probabilities(name):
    model = dp.get_model(name, location="signal")
    values = {"d": 1.3, "thresholds": THRESHOLDS, **OWN_VALUES[name]}
    probabilities = model.probabilities(**values)
    for rating in (1, 2):  # the outer ratings also hold what is recollected
        x = np.linspace(THRESHOLDS[rating - 1] + 1e-9, THRESHOLDS[rating] - 1e-9, 201)
        areas = integrate.simpson(model.evidence(x, **values), x=x)
        np.testing.assert_allclose(areas, probabilities[:, rating], rtol=1e-6)
    false_alarms, hits = probabilities[:, :0:-1].cumsum(axis=1)
    np.testing.assert_allclose(np.interp(false_alarms, *model.roc(2001, **values)), hits, atol=1e-3)


def test_the_roles_of_the_built_in_parameters():
    def having(role):
        models = (family().example() for family in FAMILIES.values())
        return {(m.name, p.name) for m in models for p in m.parameters if getattr(p, role)}

    sensitivity, shape, response = map(having, ("is_sensitivity", "is_shape", "maps_responses"))
    assert {name for name, _ in sensitivity} == set(FAMILIES) - {"binomial"}
    assert {("dpsd", "d"), ("dpsd", "Ro"), ("ght", "dn"), ("sdt_cdp", "drec")} <= sensitivity
    assert {("uvsd", "sdratio"), ("dpsd", "Ro"), ("mixture", "attention")} <= shape
    assert not response & (sensitivity | shape)


def test_a_users_roles_are_saved_with_the_model():
    @dp.define_model(dp.real("d", is_sensitivity=True), dp.positive("s", is_shape=True), dp.real("c"))
    def own(d, s, c):
        no = {"noise": dp.pnorm(c), "signal": dp.pnorm((c - d) / s)}
        return {name: [p, 1 - p] for name, p in no.items()}

    roles = [(p.is_sensitivity, p.is_shape) for p in model_from_record(model_record(own)).parameters]
    assert roles == [(True, False), (False, True), (False, False)]
